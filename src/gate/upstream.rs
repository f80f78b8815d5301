//! Moves the run's baselines past what a pull, a rebase or a merge brought in.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::policy::strays::Change;
use crate::run::{Excuse, Memory, Origin};
use crate::system::git::Git;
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
        && let Some((base, tip)) = foreign_range(&trees.git, origin, &seen, head)
    {
        brought = trees.changes(&base, &tip)?;
        move_baselines(trees, origin, &base, &tip, now, &brought)?;
    }
    // A merge that stopped at a conflict has brought its files, though `HEAD` has not moved yet.
    if let Some(tip) = trees.merging().filter(|tip| !own_commits(&trees.git, origin).contains(tip))
        && origin.base_commit.as_ref() != Some(&tip)
        && let Some(base) = trees.git.ask(&["merge-base", head, &tip])
    {
        brought = trees.changes(&base, &tip)?;
        move_baselines(trees, origin, &base, &tip, now, &brought)?;
    }
    for change in brought.into_iter().take(MOST_LISTED) {
        memory.excuse(&change.path, change.after, Excuse::Upstream, visit);
    }
    Ok(())
}

/// The newest commit under `head` that was not made here during the run, and where it branched off.
fn foreign_range(git: &Git, origin: &Origin, seen: &str, head: &str) -> Option<(String, String)> {
    // Without a reflog, the agent's own commits could not be told from anyone else's.
    git.reflog().first().filter(|entry| entry.0 == head)?;
    let mut own = own_commits(git, origin);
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
    let is_switch = tip == head && origin.base_commit.as_deref() == Some(seen);
    let base = if is_switch { seen.to_owned() } else { git.ask(&["merge-base", seen, &tip])? };
    Some((base, tip))
}

fn own_commits(git: &Git, origin: &Origin) -> BTreeSet<String> {
    let mut reflog = git.reflog();
    // A shorter reflog has been expired, and then every entry may be the run's.
    reflog.truncate(reflog.len().checked_sub(origin.reflog_length).unwrap_or(reflog.len()));
    let only_moves = |why: &str| {
        let action = why.split(": ").next().unwrap_or_default();
        ["checkout", "reset", "clone"].contains(&action)
            || ["(start)", "(finish)", "(abort)"].iter().any(|step| action.ends_with(step))
            || ((action.starts_with("pull") || action.starts_with("merge"))
                && why.to_lowercase().ends_with(": fast-forward"))
    };
    reflog.into_iter().filter(|(_, why)| !only_moves(why)).map(|(commit, _)| commit).collect()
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
