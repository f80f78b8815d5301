//! Notes what people changed while the agent rested.

use std::collections::BTreeSet;

use anyhow::Result;

use super::baselines::{anchors_of, follow_upstream, moved_links};
use super::trees::Trees;
use crate::rules::changes::history::{Commit, Step};
use crate::rules::changes::{self, Author, Change};
use crate::rules::run::{Excuse, Mark, Memory, Rest, Run};

const MOST_STASHES: usize = 8;

/// Follows upstream, and remembers how git stood, so that what happens later can be told from what happened before.
pub fn rest(trees: &Trees, run: &mut Run, now: &Mark) -> Result<()> {
    follow_upstream(trees, &mut run.memory, now, run.history.len())?;
    let marks = [&run.turn.parked, &run.turn.hush].into_iter().flatten().map(|mark| &mark.tree);
    let in_use: BTreeSet<&String> =
        marks.chain(run.job.steps.iter().map(|step| &step.start_tree)).flatten().collect();
    let anchors = run.memory.origin.as_mut().and_then(|origin| origin.anchors.as_mut());
    if let (Some(anchors), Some(tree)) = (anchors, &now.tree) {
        anchors.rests.retain(|tree, _| in_use.contains(tree));
        let (old, stashes) = (
            trees.tips_at_start(),
            trees.git.reflog("refs/stash").into_iter().map(|step| step.commit),
        );
        let stashes = stashes
            .take_while(|stash| old.iter().all(|tip| tip.commit != *stash))
            .take(MOST_STASHES)
            .collect();
        let reflog_length = trees.git.reflog("HEAD").len();
        anchors
            .rests
            .insert(tree.clone(), Rest { ground: anchors.ground.clone(), reflog_length, stashes });
    }
    Ok(())
}

/// What changed since the agent came to [`rest`] at `then` is a person's, unless git only brought it from elsewhere.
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
    let anchors = anchors_of(trees, origin)?;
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

    let own = follow_upstream(trees, memory, now, visit)?;
    let links: Vec<Change> = moved_links(memory, false).collect();
    for link in links.into_iter().filter(|link| {
        anchors.moved_links.get(&link.path).is_none_or(|was| was.after != link.after)
    }) {
        memory.excuse(&link.path, link.after, why, visit);
    }
    let Some(origin) = memory.origin.clone() else {
        return Ok(());
    };
    let ground = anchors_of(trees, &origin)?.ground;
    let (mut untouched, mut old_ground) = (then_tree.clone(), rest.ground.clone());
    for commit in left_behind(trees, earlier, then, now)? {
        untouched = trees.merge(&commit.id, &untouched, &commit.parents[0])?.tree;
        // It may be a rebase's copy of someone else's commit, and then the ground had its work too.
        old_ground = trees.merge(&commit.id, &old_ground, &commit.parents[0])?.tree;
    }
    untouched = trees.merge(&old_ground, &untouched, &ground)?.tree;
    let is_theirs = |id: &String| since.iter().any(|step| step.made_commit() && step.commit == *id);
    for commit in
        arrived(trees, &own, then, now)?.into_iter().filter(|commit| !is_theirs(&commit.id))
    {
        untouched = trees.merge(&commit.parents[0], &untouched, &commit.id)?.tree;
    }
    let differing = |tree: &str| -> Result<BTreeSet<Vec<u8>>> {
        let changes =
            [trees.changes(&origin.start_tree, tree)?, trees.changes(&origin.visit_tree, tree)?];
        Ok(changes.into_iter().flatten().map(|change| change.git_path).collect())
    };
    let (differed, differs, put_aside) =
        (differing(&untouched)?, differing(now_tree)?, put_aside(trees, rest, earlier)?);
    for change in trees.changes(&untouched, now_tree)? {
        let sides = (differed.contains(&change.git_path), differs.contains(&change.git_path));
        if !sides.1 || !put_aside.contains(&(change.git_path.clone(), change.after.clone())) {
            changes::note_edit(memory, change, sides, why, visit);
        }
    }
    // What they committed on another branch is theirs when the agent merges it, unless it lay in the tree already.
    let lay_there = trees.changes(&origin.start_tree, &untouched)?;
    let is_elsewhere = |step: &&Step| {
        step.why.starts_with("commit: ")
            && own.iter().all(|commit| commit.id != step.commit)
            && trees.git.is_on_a_branch(&step.commit)
    };
    for step in since.iter().rev().filter(is_elsewhere) {
        let mut changes = trees.changes(&format!("{}^", step.commit), &step.commit)?;
        changes.retain(|change| {
            !lay_there
                .iter()
                .any(|old| (&old.git_path, &old.after) == (&change.git_path, &change.after))
        });
        changes
            .into_iter()
            .for_each(|change| changes::note_edit(memory, change, (false, false), why, visit));
    }
    // Their version is what `restore` goes back to.
    trees.pin(now_tree, &ground)
}

/// Those of the run's commits that are under `HEAD` now and were not then, less merges.
fn arrived<'a>(
    trees: &Trees,
    own: &'a [Commit],
    then: &Mark,
    now: &Mark,
) -> Result<Vec<&'a Commit>> {
    let Some((from, to)) =
        then.commit.as_ref().zip(now.commit.as_ref()).filter(|(from, to)| from != to)
    else {
        return Ok(Vec::new());
    };
    let arrived = trees.git.unfetched(&[to], &[from], false)?;
    Ok(own
        .iter()
        .filter(|commit| arrived.contains(&commit.id) && commit.parents.len() == 1)
        .collect())
}

/// The run's commits that a switch of branch has left where they are, newest first and less merges.
fn left_behind(trees: &Trees, steps: &[Step], then: &Mark, now: &Mark) -> Result<Vec<Commit>> {
    let both = then.commit.as_ref().zip(now.commit.as_ref());
    let Some((from, to)) = both.filter(|(from, to)| from != to && trees.git.is_on_a_branch(from))
    else {
        return Ok(Vec::new());
    };
    let was_made =
        |commit: &Commit| steps.iter().any(|step| step.made_commit() && step.commit == commit.id);
    let left = trees.git.commits(&[from], &[to])?.into_iter().rev();
    Ok(left.filter(|commit| commit.parents.len() == 1 && was_made(commit)).collect())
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
        found.extend(
            trees
                .changes(&format!("{stash}^"), &stash)?
                .into_iter()
                .map(|change| (change.git_path, change.after)),
        );
        // That parent holds the untracked files.
        commits.extend(trees.git.commit(&format!("{stash}^3")));
    }
    found.extend(
        trees
            .git
            .files_of(&Vec::from_iter(commits.iter().map(String::as_str)))?
            .into_values()
            .flatten(),
    );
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
    let mut doubtful = trees.changes(baseline, now)?;
    doubtful.retain(|change| {
        memory.edits.contains_key(&change.path)
            && changes::attribute(change, memory) == Author::Agent
    });
    let sides = doubtful.iter().flat_map(|change| {
        let edits = memory.edits[&change.path].iter().map(|edit| [&edit.before, &edit.after]);
        [[&change.before, &change.after]].into_iter().chain(edits)
    });
    let mut texts = trees.texts(sides)?.into_iter();
    for change in doubtful {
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
