//! Keeps the run's baselines on today's ground.

use anyhow::{Context, Result};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::trees::Trees;
use super::{ground, people};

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
    /// None from an earlier release.
    #[serde(default)]
    pub ground: Option<String>,
}

impl Baseline {
    pub fn take(trees: &Trees) -> Result<Self> {
        take_baseline(trees)
    }

    /// For a `tree` that was not taken from the checkout as a run began, and lies on `commit`.
    pub fn of(trees: &Trees, tree: String, commit: Option<String>) -> Result<Self> {
        let ground = commit.clone().map_or_else(|| trees.empty_tree(), Ok)?;
        Ok(Self { tree, commit, reflog_length: 0, ground: Some(ground) })
    }

    pub fn into_origin(self) -> Origin {
        origin(self)
    }
}

/// Pins the ignore rules and the branches, and takes the tree that a run would begin with.
pub fn take_baseline(trees: &Trees) -> Result<Baseline> {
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
    Ok(Baseline { tree, commit, reflog_length, ground: Some(ground) })
}

pub fn origin(baseline: Baseline) -> Origin {
    let anchors = baseline.ground.map(|ground| {
        let start = Anchor { tree: baseline.tree.clone(), ground: ground.clone() };
        Anchors {
            commit: baseline.commit.clone(),
            visit: start.clone(),
            start,
            ground,
            ..Anchors::default()
        }
    });
    Origin {
        visit_tree: baseline.tree.clone(),
        start_tree: baseline.tree,
        base_commit: baseline.commit.clone(),
        seen_commit: baseline.commit,
        reflog_length: baseline.reflog_length,
        anchors,
    }
}

/// An earlier release moved the baselines themselves, so they stand on the commit that it had reached.
pub fn anchors_of(trees: &Trees, origin: &Origin) -> Result<Anchors> {
    if let Some(anchors) = &origin.anchors {
        return Ok(anchors.clone());
    }
    let commit = origin.base_commit.as_ref().and_then(|commit| trees.git.commit(commit));
    let ground = match (&commit, &origin.base_commit) {
        (Some(commit), _) => commit.clone(),
        // It kept its trees from `git gc`, and not that commit.
        (None, Some(_)) => origin.start_tree.clone(),
        (None, None) => trees.empty_tree()?,
    };
    let anchor = |tree: &String| Anchor { tree: tree.clone(), ground: ground.clone() };
    let (start, visit) = (anchor(&origin.start_tree), anchor(&origin.visit_tree));
    Ok(Anchors { commit, start, visit, ground, ..Anchors::default() })
}

/// Moves the baselines past what pulls, merges and switches of branch have brought, or taken back.
/// Gives the run's own commits under `HEAD`.
pub fn follow_upstream(
    trees: &Trees,
    memory: &mut Memory,
    mark: &Mark,
    visit: usize,
) -> Result<Vec<Commit>> {
    let (Some(mut origin), Some(now)) = (memory.origin.clone(), &mark.tree) else {
        return Ok(Vec::new());
    };
    let mut anchors = anchors_of(trees, &origin)?;
    let found = ground::find(trees, &anchors, origin.reflog_length, mark.commit.as_deref(), now);
    let found =
        found.map_err(|error| match anchors.commit.as_ref().filter(|first| trees.git.commit(first).is_none()) {
            Some(_) => {
                error.context("the commit that the run began on was rewritten and pruned, so a new run has to begin")
            }
            None => error,
        })?;
    let (ground, moved_links) =
        trees.with_followed_submodules(&found.merged.tree, mark.commit.as_deref())?;
    let as_edit = |link: Change| {
        (link.path, Edit { before: link.before, after: link.after, follows_agent: false })
    };
    anchors.moved_links = moved_links.into_iter().map(as_edit).collect();
    anchors.copied = found
        .copied
        .into_iter()
        .chain(anchors.copied)
        .collect::<IndexSet<_>>()
        .into_iter()
        .take(8)
        .collect();
    memory.unfinished = trees.unfinished();
    if ground != anchors.ground {
        let moved = |anchor: &Anchor| trees.merge(&anchor.ground, &anchor.tree, &ground);
        let (start, in_visit) = (moved(&anchors.start)?, moved(&anchors.visit)?);
        note_conflicts(
            &mut anchors,
            [found.merged.conflicts, start.conflicts, in_visit.conflicts].concat(),
        );
        (origin.start_tree, origin.visit_tree) = (start.tree, in_visit.tree);
        carry_excuses(trees, memory, &anchors.ground, &ground)?;
        list_brought(memory, trees.changes(&anchors.start.tree, &origin.start_tree)?, visit);
    }
    for baseline in [&origin.start_tree, &origin.visit_tree] {
        people::recognise(trees, memory, baseline, now, visit)?;
    }
    origin.base_commit =
        (anchors.commit.is_some() || ground != anchors.start.ground).then_some(found.merged.tree);
    origin.seen_commit.clone_from(&mark.commit);
    origin.anchors = Some(Anchors { ground, has_own_commits: !found.own.is_empty(), ..anchors });
    memory.origin = Some(origin);
    Ok(found.own)
}

fn note_conflicts(anchors: &mut Anchors, conflicts: Vec<Change>) {
    let earlier = std::mem::take(&mut anchors.conflicts);
    for change in conflicts {
        let edit = Edit { before: change.before, after: change.after, follows_agent: false };
        if earlier.get(&change.path).is_none_or(|edits| !edits.contains(&edit)) {
            anchors.conflicts_in_visit.insert(change.path.clone());
        }
        let edits = anchors.conflicts.entry(change.path).or_default();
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
    let is_edited_and_gone =
        |change: &Change| change.after.is_none() && memory.edits.contains_key(&change.path);
    if trees.changes(from, to)?.iter().any(is_edited_and_gone) {
        for (old, new) in trees.moves(from, to)? {
            let [old, new] =
                [old, new].map(|path| trees.project_path(&String::from_utf8_lossy(&path)));
            for edit in memory.edits.get(&old).cloned().unwrap_or_default() {
                let edits = memory.edits.entry(new.clone()).or_default();
                edits.extend((!edits.contains(&edit)).then_some(edit));
            }
        }
    }
    let as_excused = |change: Change| {
        Some(Change { after: memory.excused.get(&change.path)?.content.clone(), ..change })
    };
    let excused: Vec<Change> =
        trees.changes(from, to)?.into_iter().filter_map(as_excused).collect();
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

pub fn moved_links(memory: &Memory, is_in_visit: bool) -> impl Iterator<Item = Change> {
    memory.moved_links(is_in_visit)
}

/// The tree at which some steps were added, on today's ground.
pub fn start_of_steps(trees: &Trees, memory: &Memory, tree: &str) -> Result<String> {
    let anchors = memory.origin.as_ref().and_then(|origin| origin.anchors.as_ref());
    match anchors.and_then(|anchors| Some((&anchors.rests.get(tree)?.ground, &anchors.ground))) {
        Some((then, now)) => Ok(trees.merge(then, tree, now)?.tree),
        None => Ok(tree.to_owned()),
    }
}

pub fn others_edits<'a>(memory: &'a Memory, path: &str) -> Vec<&'a [Edit]> {
    memory.others_edits(path)
}
