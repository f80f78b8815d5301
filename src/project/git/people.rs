//! Notes what people changed while the agent rested.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Trees, follow_upstream};
use crate::rules::changes::history::{Commit, Step, contents};
use crate::rules::changes::{self, Author, Change};
use crate::rules::run::{Excuse, Mark, Memory, Origin, Rest, Run};

const MOST_STASHES: usize = 8;

/// Follows upstream, and remembers how git stood, so that what happens later can be told from what
/// happened before.
pub fn rest(trees: &Trees, run: &mut Run, now: &Mark) -> Result<()> {
    follow_upstream(trees, &mut run.memory, &mut now.clone(), run.history.len())?;
    let marks = [&run.turn.parked, &run.turn.hush].into_iter().flatten().map(|mark| &mark.tree);
    let in_use: BTreeSet<&String> =
        marks.chain(run.job.steps.iter().map(|step| &step.start_tree)).flatten().collect();
    let (Some(Origin { anchors, .. }), Some(tree)) = (&mut run.memory.origin, &now.tree) else {
        return Ok(());
    };
    anchors.rests.retain(|tree, _| in_use.contains(tree));
    let old = trees.tips_at_start();
    let stashes = trees
        .git
        .reflog("refs/stash")
        .into_iter()
        .map(|step| step.commit)
        .take_while(|stash| old.iter().all(|tip| tip.commit != *stash))
        .take(MOST_STASHES)
        .collect();
    let reflog_length = trees.git.reflog("HEAD").len();
    anchors
        .rests
        .insert(tree.clone(), Rest { ground: anchors.ground.clone(), reflog_length, stashes });
    Ok(())
}

/// What changed since the agent came to [`rest`] at `then` is a person's, unless git only brought
/// it from elsewhere.
pub fn note_edits(
    trees: &Trees,
    memory: &mut Memory,
    then: &Mark,
    now: &Mark,
    why: Excuse,
    visit: usize,
) -> Result<()> {
    let (Some(origin), Some(then_tree), Some(now_tree)) = (&memory.origin, &then.tree, &now.tree)
    else {
        return Ok(());
    };
    let anchors = origin.anchors.clone();
    let at_start =
        Rest { ground: anchors.ground, reflog_length: origin.reflog_length, stashes: Vec::new() };
    let rest = anchors.rests.get(then_tree).unwrap_or(&at_start);
    let mut steps = trees.git.reflog("HEAD");
    steps.truncate(steps.len().saturating_sub(origin.reflog_length));
    let (since, earlier) = steps.split_at(
        steps.len().saturating_sub(rest.reflog_length.saturating_sub(origin.reflog_length)),
    );
    if then_tree == now_tree && since.is_empty() {
        return Ok(());
    }

    let mut followed = now.clone();
    let own = follow_upstream(trees, memory, &mut followed, visit)?;
    let now_tree = followed.tree.as_ref().unwrap_or(now_tree);
    let links: Vec<Change> = memory.moved_links(false).collect();
    for link in links.into_iter().filter(|link| {
        anchors.moved_links.get(&link.path).is_none_or(|was| was.after != link.after)
    }) {
        memory.excuse(&link.path, link.after, why, visit);
    }
    let Some(origin) = memory.origin.clone() else {
        return Ok(());
    };
    let ground = &origin.anchors.ground;
    // What the tree would be now, had the person only moved `HEAD`.
    let mut untouched = then_tree.clone();
    let mut old_ground = rest.ground.clone();
    let moved = then.commit.as_deref().zip(now.commit.as_deref()).filter(|(from, to)| from != to);
    for commit in left_behind(trees, earlier, moved)? {
        untouched = trees.merge(&commit.id, &untouched, &commit.parents[0])?.tree;
        // It may be a rebase's copy of someone else's commit, and then the ground had its work too.
        old_ground = trees.merge(&commit.id, &old_ground, &commit.parents[0])?.tree;
    }
    untouched = trees.merge(&old_ground, &untouched, ground)?.tree;
    if let Some((from, to)) = moved {
        let arrived = trees.git.unfetched(&[to], &[from], false)?;
        for commit in
            own.iter().filter(|commit| arrived.contains(&commit.id) && !made(since, commit))
        {
            if let [parent] = &commit.parents[..] {
                untouched = trees.merge(parent, &untouched, &commit.id)?.tree;
            }
        }
    }

    let differing = |tree: &str| -> Result<BTreeSet<Vec<u8>>> {
        let changes =
            [trees.changes(&origin.start_tree, tree)?, trees.changes(&origin.visit_tree, tree)?];
        Ok(changes.into_iter().flatten().map(|change| change.git_path).collect())
    };
    let differed = differing(&untouched)?;
    let differs = differing(now_tree)?;
    let put_aside = put_aside(trees, rest, earlier)?;
    for change in trees.changes(&untouched, now_tree)? {
        let sides = (differed.contains(&change.git_path), differs.contains(&change.git_path));
        if !sides.1 || !put_aside.contains(&(change.git_path.clone(), change.after.clone())) {
            log::debug!("{} changed while the agent rested ({why:?})", change.path);
            changes::note_edit(memory, change, sides, why, visit);
        }
    }
    // What they committed on another branch is theirs when the agent merges it, unless it lay in
    // the tree already.
    let lay_there = contents(trees.changes(&origin.start_tree, &untouched)?);
    let is_elsewhere = |step: &&Step| {
        step.why.starts_with("commit: ")
            && own.iter().all(|commit| commit.id != step.commit)
            && trees.git.is_on_a_branch(&step.commit)
    };
    for step in since.iter().rev().filter(is_elsewhere) {
        for change in trees.changes(&format!("{}^", step.commit), &step.commit)? {
            if lay_there.get(&change.git_path) != Some(&change.after) {
                changes::note_edit(memory, change, (false, false), why, visit);
            }
        }
    }
    // Their version is what `restore` goes back to.
    trees.pin(now_tree, ground)
}

/// The run's commits that a switch of branch has left where they are, newest first and less merges.
fn left_behind(trees: &Trees, steps: &[Step], moved: Option<(&str, &str)>) -> Result<Vec<Commit>> {
    let Some((from, to)) = moved.filter(|(from, _)| trees.git.is_on_a_branch(from)) else {
        return Ok(Vec::new());
    };
    let left = trees.git.commits(&[from], &[to])?.into_iter().rev();
    Ok(left.filter(|commit| commit.parents.len() == 1 && made(steps, commit)).collect())
}

fn made(steps: &[Step], commit: &Commit) -> bool {
    steps.iter().any(|step| step.made_commit() && step.commit == commit.id)
}

/// Each path and content that the run had stashed or committed by its rest.
fn put_aside(
    trees: &Trees,
    rest: &Rest,
    steps: &[Step],
) -> Result<BTreeSet<(Vec<u8>, Option<String>)>> {
    let mut commits: Vec<String> =
        steps.iter().filter(|step| step.made_commit()).map(|step| step.commit.clone()).collect();
    let mut found = BTreeSet::new();
    // It may have been dropped and pruned since.
    for stash in rest.stashes.iter().filter_map(|stash| trees.git.commit(stash)) {
        found.extend(contents(trees.changes(&format!("{stash}^"), &stash)?));
        // That parent holds the untracked files.
        commits.extend(trees.git.commit(&format!("{stash}^3")));
    }
    found.extend(trees.git.files_of(&commits)?.into_values().flatten());
    Ok(found)
}

/// A person's edits are still theirs in a file that git has put together from several branches.
pub fn recognise(
    trees: &Trees,
    memory: &mut Memory,
    baseline: &str,
    now: &str,
    visit: usize,
) -> Result<()> {
    if memory.edits.is_empty() {
        return Ok(());
    }
    let mut candidates = trees.changes(baseline, now)?;
    candidates.retain(|change| {
        memory.edits.contains_key(&change.path)
            && changes::attribute(change, memory) == Author::Agent
    });
    let sides = candidates.iter().flat_map(|change| {
        let edits = memory.edits[&change.path].iter().map(|edit| [&edit.before, &edit.after]);
        [[&change.before, &change.after]].into_iter().chain(edits)
    });
    let mut texts = trees.texts(sides)?.into_iter();
    for change in candidates {
        let whole = texts.next().flatten();
        let edits: Vec<[Vec<u8>; 2]> =
            texts.by_ref().take(memory.edits[&change.path].len()).flatten().collect();
        let edits: Vec<[&[u8]; 2]> =
            edits.iter().map(|[before, after]| [&before[..], after]).collect();
        if whole.is_some_and(|[before, after]| changes::are_explained([&before, &after], &edits)) {
            let was_paused = memory
                .excused
                .get(&change.path)
                .is_some_and(|excused| excused.why == Excuse::WhilePaused);
            let why = if was_paused { Excuse::WhilePaused } else { Excuse::BetweenTurns };
            memory.excuse(&change.path, change.after, why, visit);
        }
    }
    Ok(())
}
