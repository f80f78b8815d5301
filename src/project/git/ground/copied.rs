//! A squash or a rebase brings other people's work without their commits, so only content can tell.
//!
//! It takes a sign of one as well. Without it, the agent has just made the same change as some
//! branch did.

use std::collections::BTreeSet;

use anyhow::Result;

use super::stack::Stack;
use super::survey::Survey;
use crate::rules::changes::Change;
use crate::rules::changes::history::{self, Commit, Step};

/// How far to look for what was squashed, and how many commits to try.
const MOST_UNMERGED: usize = 300;
const MOST_TRIED: usize = 8;
const MOST_MERGES_TRIED: usize = 3;

/// Adds to `stack` the work of commits outside `heads` that is in the tree `now`, and names them.
pub fn add<'a>(
    survey: &Survey,
    mut stack: Stack<'a>,
    heads: &[String],
    own: &[Commit],
    now: &str,
) -> Result<(Stack<'a>, Vec<String>)> {
    let named = survey.trees.pending_squash();
    let is_known =
        |source: &String| survey.anchors.copied.contains(source) || named.as_ref() == Some(source);
    let mut sources = [
        survey.anchors.copied.clone(),
        rewritten(survey),
        squashed(survey, &stack, heads, own, named.as_ref(), now)?,
    ]
    .concat();
    let mut seen = BTreeSet::new();
    let mut is_to_try = |source: &String| {
        seen.insert(source.clone()) && !survey.trees.git.is_ancestor(source, &heads[0])
    };
    sources.retain(&mut is_to_try);
    let mut copied = Vec::new();
    if sources.is_empty() {
        return Ok((stack, copied));
    }
    let mut graph = survey.graph(&[heads, &sources].concat())?;
    // A rebase may keep one of the branches that had been merged, and drop another that a
    // force-push has withdrawn.
    let bases =
        |source| history::layers(&graph.commits, &graph.own, std::slice::from_ref(source)).bases;
    let merged = sources.iter().map(bases).filter(|bases| bases.len() > 1).flatten();
    let merged: Vec<String> = merged.filter(is_to_try).take(MOST_TRIED).collect();
    sources.extend(merged);
    // A squash repeats its source just as a server's squash repeats the run's work. The latter
    // takes a push, and time.
    let has_pushed =
        survey.steps.iter().any(|step| step.pushed_commit() && graph.own.contains(&step.commit));
    let is_source = |commit: &&Commit| {
        !has_pushed || own.iter().any(|own| own.committed_at == commit.committed_at)
    };
    for commit in graph.commits.iter().filter(is_source) {
        graph.returns.remove(&commit.id);
    }
    loop {
        let mut best: Option<(u64, usize, Stack)> = None;
        for (index, source) in sources.iter().enumerate() {
            let layers = history::layers(&graph.commits, &graph.own, std::slice::from_ref(source));
            let wider = stack.clone().with(&layers, &graph.returns)?;
            let gain = gain(survey, &stack, &wider, now)?;
            let is_better = match &best {
                // A commit whose own changes all conflict explains as much as its parent, and opens
                // those files.
                Some((most, held, rival)) if gain == *most && !is_known(&sources[*held]) => {
                    is_known(source)
                        || support(survey, &wider, rival, now)?
                            > support(survey, rival, &wider, now)?
                }
                _ => gain > best.as_ref().map_or(0, |(most, ..)| *most),
            };
            if is_better {
                best = Some((gain, index, wider));
            }
        }
        let Some((_, index, wider)) = best else {
            return Ok((stack, copied));
        };
        stack = wider;
        copied.push(sources.remove(index));
    }
}

/// Where branches stood before they were rebased, amended or reset in this run.
fn rewritten(survey: &Survey) -> Vec<String> {
    let Some(in_run) = &survey.in_run else {
        return Vec::from_iter(survey.anchors.commit.clone());
    };
    let is_in_run = |step: &Step| {
        in_run.iter().any(|other| other.commit == step.commit && other.why == step.why)
    };
    let ends_rebase = |step: &Step| {
        step.why.contains("(finish)") && in_run.iter().any(|other| other.commit == step.commit)
    };
    let pairs = survey
        .steps
        .windows(2)
        .filter(|pair| pair[0].reference == pair[1].reference && pair[0].commit != pair[1].commit);
    let pairs =
        pairs.filter(|pair| pair[0].rewrites() && (is_in_run(&pair[0]) || ends_rebase(&pair[0])));
    let earlier: indexmap::IndexSet<&String> = pairs.map(|pair| &pair[1].commit).collect();
    earlier.into_iter().take(MOST_TRIED).cloned().collect()
}

/// The commits that a squash is likeliest to have brought.
fn squashed(
    survey: &Survey,
    stack: &Stack,
    heads: &[String],
    own: &[Commit],
    named: Option<&String>,
    now: &str,
) -> Result<Vec<String>> {
    let trees = survey.trees;
    let in_run = || survey.in_run.iter().flatten();
    let is_certain =
        trees.has_squashed() || in_run().any(|step| step.why.contains(": Squashed commit of"));
    if !is_certain && !has_merged_silently(survey, own) {
        return Ok(Vec::new());
    }
    let changed = history::contents(trees.changes(&baseline(survey, stack)?, now)?);
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    let fetched = survey.fetched();
    let old = survey
        .tips_at_start
        .iter()
        .filter(|tip| !tip.name.starts_with("refs/tags/"))
        .map(|tip| &tip.commit);
    let tips: Vec<&str> = old.chain(&fetched).map(String::as_str).collect();
    let mut unmerged = trees.git.unmerged(&tips, heads, MOST_UNMERGED)?;
    // On a weak sign, the same change in a commit made here is rather an earlier try at this job.
    let was_made_here =
        |id: &String| survey.steps.iter().any(|step| step.commit == *id && step.made_commit());
    unmerged.retain(|(id, _)| is_certain || !was_made_here(id));
    if unmerged.is_empty() {
        return Ok(Vec::new());
    }
    let mut files =
        trees.git.files_of(&Vec::from_iter(unmerged.iter().map(|(id, _)| id.as_str())))?;
    let with_files = |(id, parents): (String, Vec<String>)| {
        let files = files.remove(&id).unwrap_or_default();
        (id, parents, files)
    };
    let unmerged: Vec<_> = unmerged.into_iter().map(with_files).collect();
    // Any merge that joins two changes of a changelog looks likely, so merges have places of their
    // own.
    let is_merge =
        |id: &&String| unmerged.iter().any(|(other, parents, _)| other == *id && parents.len() > 1);
    let (merges, plain): (Vec<_>, Vec<_>) =
        history::likely_sources(&unmerged, &changed).into_iter().partition(is_merge);
    let likely =
        plain.into_iter().take(MOST_TRIED).chain(merges.into_iter().take(MOST_MERGES_TRIED));
    // A commit that no branch has any more may be the agent's, from a worktree that it has removed.
    let named = named.filter(|named| unmerged.iter().any(|(id, ..)| id == *named));
    Ok(named.into_iter().chain(likely).cloned().collect())
}

/// Once committed, a squash leaves only this: `ORIG_HEAD` at that commit's parent, and nothing in
/// the reflog to say why.
fn has_merged_silently(survey: &Survey, own: &[Commit]) -> bool {
    let trees = survey.trees;
    let Some(before) =
        trees.has_written_orig_head().then(|| trees.git.commit("ORIG_HEAD")).flatten()
    else {
        return false;
    };
    let is_other_cause = |step: &Step| {
        step.why.starts_with("cherry-pick")
            || step.why.starts_with("reset") && step.commit == before
    };
    // A pull that finds nothing new leaves the same.
    !trees.has_noted_plain_merge()
        && own.iter().any(|commit| commit.parents == [before.as_str()])
        && !survey.in_run.iter().flatten().any(is_other_cause)
}

fn baseline(survey: &Survey, stack: &Stack) -> Result<String> {
    let start = &survey.anchors.start;
    let ground = survey.trees.with_followed_submodules(&stack.merged.tree, None)?.0;
    Ok(survey.trees.merge(&start.ground, &start.tree, &ground)?.tree)
}

/// How many changed lines `wider` explains that `stack` does not. None, unless the tree has
/// each file that it brings, and half of its lines.
pub fn gain(survey: &Survey, stack: &Stack, wider: &Stack, now: &str) -> Result<u64> {
    let trees = survey.trees;
    let before = baseline(survey, stack)?;
    let after = baseline(survey, wider)?;
    let changed = history::contents(trees.changes(&before, now)?);
    let brought = trees.changes(&before, &after)?;
    if brought.is_empty() || !brought.iter().all(|change| changed.contains_key(&change.git_path)) {
        return Ok(0);
    }
    let lines = |from, to| -> Result<u64> {
        Ok(trees
            .line_counts(from, to)?
            .iter()
            .map(|(_, added, removed)| (added + removed).max(1))
            .sum())
    };
    let gain = lines(&before, now)?.saturating_sub(lines(&after, now)?);
    Ok(if gain * 2 >= lines(&before, &after)? { gain } else { 0 })
}

/// How well the tree `now` bears out the conflicts that `one` has and `other` has not.
fn support(survey: &Survey, one: &Stack, other: &Stack, now: &str) -> Result<i32> {
    let is_own = |conflict: &&Change| {
        other.merged.conflicts.iter().all(|known| known.git_path != conflict.git_path)
    };
    let conflicts: Vec<&Change> =
        one.merged.conflicts.iter().filter(is_own).take(MOST_TRIED).collect();
    if conflicts.is_empty() {
        return Ok(0);
    }
    let changes = survey.trees.changes(&baseline(survey, one)?, now)?;
    let mut votes = 0;
    for conflict in conflicts {
        votes += match changes.iter().find(|change| change.git_path == conflict.git_path) {
            Some(edit) if survey.trees.meets_conflict(edit, conflict)? => 1,
            _ => -1,
        };
    }
    Ok(votes)
}
