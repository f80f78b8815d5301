//! Keeps the run's baselines on today's ground.

use anyhow::{Context, Result};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::{Trees, ground, people};
use crate::project::system;
use crate::rules::changes::Change;
use crate::rules::changes::history::Commit;
use crate::rules::run::{Anchor, Anchors, Edit, Excuse, Mark, Memory, Origin};

/// The baselines carry the facts; these only name some files for the report.
pub const MOST_LISTED: usize = 30;

/// What a run would begin with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    pub tree: String,
    pub commit: Option<String>,
    pub reflog_length: usize,
    #[serde(default)]
    pub ground: String,
    /// In seconds since 1970.
    #[serde(default)]
    pub taken_at: i64,
}

impl Baseline {
    /// Pins the ignore rules and the branches, and takes a snapshot.
    pub fn take(trees: &Trees) -> Result<Self> {
        let (tree, history) = std::thread::scope(|scope| {
            let history = scope.spawn(|| (trees.git.head(), trees.git.reflog("HEAD").len()));
            (trees.begin().and_then(|()| trees.snapshot()), history.join())
        });
        let (commit, reflog_length) = history.ok().context("reading the reflog failed")?;
        // A git that is too old explains any other failure.
        let commit = commit?;
        let tree = tree?;
        let ground = ground::at_start(trees, commit.as_deref())?;
        trees.pin(&tree, &ground)?;
        Ok(Self { tree, commit, reflog_length, ground, taken_at: system::now().as_second() })
    }

    /// For a `tree` that was not taken from the checkout as a run began, and lies on `commit`.
    pub fn of(trees: &Trees, tree: String, commit: Option<String>) -> Result<Self> {
        let ground = commit.clone().map_or_else(|| trees.empty_tree(), Ok)?;
        Ok(Self { tree, commit, reflog_length: 0, ground, taken_at: 0 })
    }

    pub fn into_origin(self) -> Origin {
        let Self { tree, commit, reflog_length, ground, taken_at: began_at } = self;
        let start = Anchor { tree: tree.clone(), ground: ground.clone() };
        Origin {
            start_tree: tree.clone(),
            visit_tree: tree,
            base_commit: commit.clone(),
            seen_commit: commit.clone(),
            reflog_length,
            anchors: Anchors {
                commit,
                began_at,
                visit: start.clone(),
                start,
                ground,
                ..Anchors::default()
            },
        }
    }
}

/// Moves the baselines past what pulls, merges and switches of branch have brought, or taken back.
/// Gives the run's own commits under `HEAD`. The `mark` loses what upstream has begun to ignore.
pub fn follow_upstream(
    trees: &Trees,
    memory: &mut Memory,
    mark: &mut Mark,
    visit: usize,
) -> Result<Vec<Commit>> {
    let (Some(mut origin), Some(now)) = (memory.origin.clone(), &mut mark.tree) else {
        return Ok(Vec::new());
    };
    let anchors = &mut origin.anchors;
    let is_pruned = |first: &String| trees.git.commit(first).is_none();
    let found =
        match ground::find(trees, anchors, origin.reflog_length, mark.commit.as_deref(), now) {
            Err(error) if anchors.commit.as_ref().is_some_and(is_pruned) => {
                return Err(error.context(
                    "the commit that the run began on was rewritten and pruned, so a new run has \
                     to begin",
                ));
            }
            found => found?,
        };
    let (ground, moved_links) =
        trees.with_followed_submodules(&found.merged.tree, mark.commit.as_deref())?;
    anchors.moved_links = moved_links.into_iter().map(as_edit).collect();
    let copied: IndexSet<_> = found.copied.into_iter().chain(anchors.copied.drain(..)).collect();
    anchors.copied = copied.into_iter().take(8).collect();
    memory.unfinished = trees.unfinished();
    if ground != anchors.ground {
        log::debug!(
            "what lies between {} and {ground} came from upstream, and is no work of this run",
            anchors.ground
        );
        let moved = |anchor: &Anchor| trees.merge(&anchor.ground, &anchor.tree, &ground);
        let start = moved(&anchors.start)?;
        let in_visit = moved(&anchors.visit)?;
        note_conflicts(
            anchors,
            [found.merged.conflicts, start.conflicts, in_visit.conflicts].concat(),
        );
        (origin.start_tree, origin.visit_tree) = (start.tree, in_visit.tree);
        carry_excuses(trees, memory, &anchors.ground, &ground)?;
        list_brought(memory, trees.changes(&anchors.start.tree, &origin.start_tree)?, visit);
        if trees.follow_ignore_rules(&anchors.start.ground, &ground)? {
            *now = trees.snapshot()?;
            for baseline in [&mut origin.start_tree, &mut origin.visit_tree] {
                *baseline = trees.without_ignored(baseline, &ground, now)?;
            }
        }
    }
    for baseline in [&origin.start_tree, &origin.visit_tree] {
        people::recognise(trees, memory, baseline, now, visit)?;
    }
    origin.base_commit =
        (anchors.commit.is_some() || ground != anchors.start.ground).then_some(found.merged.tree);
    origin.seen_commit.clone_from(&mark.commit);
    anchors.ground = ground;
    anchors.has_own_commits = !found.own.is_empty();
    memory.origin = Some(origin);
    Ok(found.own)
}

fn as_edit(change: Change) -> (String, Edit) {
    (change.path, Edit { before: change.before, after: change.after, follows_agent: false })
}

fn note_conflicts(anchors: &mut Anchors, conflicts: Vec<Change>) {
    let earlier = std::mem::take(&mut anchors.conflicts);
    for (path, edit) in conflicts.into_iter().map(as_edit) {
        if earlier.get(&path).is_none_or(|edits| !edits.contains(&edit)) {
            anchors.conflicts_in_visit.insert(path.clone());
        }
        let edits = anchors.conflicts.entry(path).or_default();
        edits.extend((!edits.contains(&edit)).then_some(edit));
    }
    anchors.conflicts_in_visit.retain(|path| anchors.conflicts.contains_key(path));
}

/// A person's edit stays theirs when git merges upstream's into the same file, or renames it.
fn carry_excuses(trees: &Trees, memory: &mut Memory, from: &str, to: &str) -> Result<()> {
    memory.excused.retain(|_, excused| excused.why != Excuse::Upstream);
    if memory.excused.is_empty() && memory.edits.is_empty() {
        return Ok(());
    }
    let brought = trees.changes(from, to)?;
    let is_edited_and_gone =
        |change: &Change| change.after.is_none() && memory.edits.contains_key(&change.path);
    if brought.iter().any(is_edited_and_gone) {
        for (old, new) in trees.moves(from, to)? {
            let [old, new] = [old, new].map(|path| trees.path_of(&path));
            for edit in memory.edits.get(&old).cloned().unwrap_or_default() {
                let edits = memory.edits.entry(new.clone()).or_default();
                edits.extend((!edits.contains(&edit)).then_some(edit));
            }
        }
    }
    let as_excused = |change: Change| {
        Some(Change { after: memory.excused.get(&change.path)?.content.clone(), ..change })
    };
    let excused: Vec<Change> = brought.into_iter().filter_map(as_excused).collect();
    if excused.is_empty() {
        return Ok(());
    }
    let before = trees.edited(from, &excused)?;
    for change in trees.changes(&before, &trees.merge(from, &before, to)?.tree)? {
        memory.excused.entry(change.path).and_modify(|excused| excused.content = change.after);
    }
    Ok(())
}

fn list_brought(memory: &mut Memory, mut brought: Vec<Change>, visit: usize) {
    brought.retain(|change| !memory.excused.contains_key(&change.path));
    brought.sort_by_key(|change| !memory.scripts.contains(&change.path));
    for change in brought.into_iter().take(MOST_LISTED) {
        memory.excuse(&change.path, change.after, Excuse::Upstream, visit);
    }
}

/// The tree at which some steps were added, on today's ground.
pub fn start_of_steps(trees: &Trees, memory: &Memory, tree: &str) -> Result<String> {
    match memory
        .anchors()
        .and_then(|anchors| Some((&anchors.rests.get(tree)?.ground, &anchors.ground)))
    {
        Some((then, now)) => Ok(trees.merge(then, tree, now)?.tree),
        None => Ok(tree.to_owned()),
    }
}
