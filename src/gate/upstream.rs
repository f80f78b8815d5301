//! Moves the run's baselines past what a pull, a rebase or a merge brought in.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::policy::strays::Change;
use crate::run::{Excuse, Memory, Origin};
use crate::system::trees::Trees;

/// The baselines carry the facts; these only name some files for the report.
const MOST_LISTED: usize = 30;

pub fn follow_upstream(trees: &Trees, memory: &mut Memory, head: Option<&str>, now: &str, visit: usize) -> Result<()> {
    let (Some(origin), Some(head)) = (&mut memory.origin, head) else {
        return Ok(());
    };
    let seen = origin.seen_commit.replace(head.to_owned());
    let mut brought = Vec::new();
    if let Some(seen) = seen.filter(|seen| seen != head)
        && let Some((base, tip)) = foreign_range(trees, origin, &seen, head)
    {
        brought = trees.changes(&base, &tip)?;
        move_baselines(trees, origin, &base, &tip, now, &brought)?;
    }
    // A merge that stopped at a conflict has brought its files, though `HEAD` has not moved yet.
    if let Some(tip) = trees.merging().filter(|tip| !own_commits(trees, origin, &trees.git.reflog(), tip).contains(tip))
        && origin.base_commit.as_ref() != Some(&tip)
        && let Some(base) = trees.git.ask(&["merge-base", head, &tip])
    {
        brought = trees.changes(&base, &tip)?;
        move_baselines(trees, origin, &base, &tip, now, &brought)?;
    }
    brought.sort_by_key(|change| !memory.scripts.contains(&change.path));
    for change in brought.into_iter().take(MOST_LISTED) {
        memory.excuse(&change.path, change.after, Excuse::Upstream, visit);
    }
    Ok(())
}

/// The newest commit under `head` that was not made here during the run, and where it branched off.
fn foreign_range(trees: &Trees, origin: &Origin, seen: &str, head: &str) -> Option<(String, String)> {
    let git = &trees.git;
    // Without a reflog, the agent's own commits could not be told from anyone else's.
    let reflog = git.reflog();
    reflog.first().filter(|entry| entry.0 == head)?;
    let mut own = own_commits(trees, origin, &reflog, head);
    let has_no_commits = origin.base_commit.as_deref() == Some(seen);
    // A switch to an older branch brings no new commit, and is no work of the run's either.
    let since = reflog.iter().take(reflog.len().saturating_sub(origin.reflog_length));
    let switched_to = since.filter(|(_, why)| why.starts_with("checkout:")).map(|(commit, _)| commit).next();
    let is_older =
        |to: &&String| *to != seen && !own.contains(*to) && git.is_ancestor(to, seen) && git.is_ancestor(to, head);
    if let Some(to) = switched_to.filter(|_| has_no_commits && !git.is_ancestor(seen, head)).filter(is_older) {
        return Some((seen.to_owned(), to.clone()));
    }
    let listing = git.ask(&["rev-list", "--topo-order", "--reverse", "--parents", head, &format!("^{seen}")])?;
    let mut tip = None;
    for line in listing.lines() {
        let commit = line.split(' ').next()?;
        match line.split(' ').any(|commit| own.contains(commit)) {
            // What is built on the run's own work, as when it was pushed and merged, carries that work.
            true => drop(own.insert(commit.to_owned())),
            false => tip = Some(commit.to_owned()),
        }
    }
    let tip = tip.filter(|tip| origin.base_commit.as_ref() != Some(tip))?;
    let is_switch = tip == head && has_no_commits;
    let base = if is_switch { seen.to_owned() } else { git.ask(&["merge-base", seen, &tip])? };
    Some((base, tip))
}

/// The commits that were made in this repository during the run, in whichever of its worktrees.
fn own_commits(trees: &Trees, origin: &Origin, reflog: &[(String, String)], tip: &str) -> BTreeSet<String> {
    let git = &trees.git;
    let made = |reflog: Vec<(String, String)>| {
        reflog.into_iter().filter(|(_, why)| !only_moves(why)).map(|(commit, _)| commit)
    };
    let mut reflog = reflog.to_vec();
    // A shorter reflog has been expired, and then every entry may be the run's.
    reflog.truncate(reflog.len().checked_sub(origin.reflog_length).unwrap_or(reflog.len()));
    // A removed worktree takes its reflog along, so a new commit is also the run's unless it was fetched.
    let (new, unfetched) = (trees.new_commits(tip, &[]), trees.new_commits(tip, &["--remotes", "FETCH_HEAD"]));
    let made_anywhere = made(git.all_reflogs()).filter(|commit| new.contains(commit));
    made(reflog).chain(made_anywhere).chain(unfetched).collect()
}

/// Whether a reflog's entry points at a commit that was there already.
fn only_moves(why: &str) -> bool {
    let action = why.split(": ").next().unwrap_or_default();
    ["checkout", "reset", "clone", "branch", "update by push", ""].contains(&action)
        || action.starts_with("fetch")
        || ["(start)", "(finish)", "(abort)"].iter().any(|step| action.contains(step))
        || ["fast-forward", "forced-update", "storing head"]
            .iter()
            .any(|end| why.to_lowercase().ends_with(&format!(": {end}")))
}

fn move_baselines(
    trees: &Trees,
    origin: &mut Origin,
    base: &str,
    tip: &str,
    now: &str,
    brought: &[Change],
) -> Result<()> {
    // Where a baseline had its own version of a file, git has merged the two, and the result is the new baseline.
    let merged: BTreeMap<_, _> =
        trees.changes(tip, now)?.into_iter().map(|change| (change.git_path, change.after)).collect();
    for tree in [&mut origin.start_tree, &mut origin.visit_tree] {
        let diverged: BTreeSet<_> = trees.changes(base, tree)?.into_iter().map(|change| change.git_path).collect();
        let rebased =
            |change: &Change| match merged.get(&change.git_path).filter(|_| diverged.contains(&change.git_path)) {
                Some(after) => Change { after: after.clone(), ..change.clone() },
                None => change.clone(),
            };
        *tree = trees.edited(tree, &brought.iter().map(rebased).collect::<Vec<_>>())?;
    }
    origin.base_commit = Some(tip.to_owned());
    Ok(())
}
