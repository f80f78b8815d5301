//! The `git` check: the work is in a commit, and the remote itself has that commit.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Bench, Finding};
use crate::report::text::{ending, short};
use crate::run::Excuse;
use crate::system::git::Git;
use crate::system::process::Ending;
use crate::workflow::{Agent, GitGoal, Span};

pub fn check(bench: &Bench, goal: GitGoal) -> Result<Finding> {
    let committed = committed(bench)?;
    match (goal, &bench.mark.commit) {
        (GitGoal::Pushed, Some(head)) if committed.is_passed() => pushed(bench, &bench.span()?.0.git, head),
        _ => Ok(committed),
    }
}

fn committed(bench: &Bench) -> Result<Finding> {
    let in_codex = matches!(
        crate::agent::Program::for_state(bench.run, bench.run.state(bench.gate.workflow)).0,
        crate::agent::Program::Known(Agent::Codex)
    );
    let sandbox = " If git reports a read-only file system, that is Codex's sandbox: run it again with escalated permissions, or claim `blocked` and ask the user to commit.";
    let no_commit = || {
        Finding::failed("this run has made no commit")
            .advise(format!("Commit the work.{}", if in_codex { sandbox } else { "" }))
    };
    let Some(head) = &bench.mark.commit else {
        return bench.span().map(|_| no_commit());
    };
    if in_commits(bench, head)?.is_empty() {
        return Ok(no_commit());
    }
    Ok(uncommitted(bench, head)?.unwrap_or_else(|| Finding::passed(format!("everything is in commit {}", short(head)))))
}

fn in_commits(bench: &Bench, head: &str) -> Result<BTreeSet<String>> {
    let trees = bench.span()?.0;
    let base = bench.memory.origin.as_ref().and_then(|origin| origin.base_commit.clone());
    let base = base.map_or_else(|| trees.empty_tree(), Ok)?;
    Ok(trees.changes(&base, head)?.into_iter().map(|change| change.path).collect())
}

/// The failure for work of this run that `head` lacks. What lay about before the run is not its work.
pub fn uncommitted(bench: &Bench, head: &str) -> Result<Option<Finding>> {
    let (trees, _, now) = bench.span()?;
    let mut touched = in_commits(bench, head)?;
    touched.extend(bench.changes.iter().flatten().map(|change| change.path.clone()));
    let mut left = trees.changes(head, now)?;
    // A person's edit of the run's own files is part of what was checked, and so must be committed too.
    let is_foreign = |excuse| matches!(excuse, Excuse::ByProduct | Excuse::OtherSession | Excuse::OwnerRanNothing);
    left.retain(|change| {
        touched.contains(&change.path)
            && !change.path.starts_with(".agnt/")
            && !bench.memory.excuse_for(&change.path, change.after.as_deref()).is_some_and(is_foreign)
    });
    let finding =
        Finding::failed("changes were left out of the commit").lacking(left.iter().map(|change| change.path.clone()));
    Ok((!left.is_empty()).then(|| finding.advise("Commit them, or undo them.")))
}

/// The tracking ref is a local file that anyone can move, so only the remote's own answer counts.
fn pushed(bench: &Bench, git: &Git, head: &str) -> Result<Finding> {
    let branch = git.branch();
    let Some(remote) = push_remote(git, branch.as_deref()) else {
        return Ok(Finding::undetermined("the repository has no remote")
            .advise("A person has to add one: `git remote add origin URL`."));
    };
    let url = git.ask(&["remote", "get-url", "--push", "--", &remote]).unwrap_or(remote.clone());
    if is_this_repository(bench, &url) {
        return Ok(Finding::failed(format!("the remote `{remote}` is this very repository")));
    }
    let answer = bench.job(git.command(&["ls-remote", "--heads", "--", &url]), Span::minutes(2)).capture();
    let command = Some(format!("git ls-remote --heads {remote}"));
    if answer.ending != Ending::Exited(0) {
        let finding = Finding::undetermined(format!("the remote `{remote}` could not be asked"))
            .advise("Check the network and git's credentials.");
        return Ok(Finding { command, excerpt: Some(ending(&answer.stderr)), ..finding });
    }
    let heads: Vec<(&str, &str)> = answer.stdout.lines().filter_map(|line| line.split_once("\trefs/heads/")).collect();
    let own = heads.iter().find(|(_, name)| Some(*name) == branch.as_deref());
    let holder = own.filter(|(commit, _)| *commit == head || git.is_ancestor(head, commit));
    let finding = match (holder.or_else(|| heads.iter().find(|(commit, _)| *commit == head)), own) {
        (Some((_, name)), _) => Finding::passed(format!("`{remote}` has commit {} on `{name}`", short(head))),
        (None, own) => {
            let there = own.map_or(String::new(), |(commit, name)| format!("; its `{name}` is at {}", short(commit)));
            Finding::failed(format!("commit {} is only local: `{remote}` does not have it{there}", short(head)))
                .advise(format!("Push it: `git push -u {remote} HEAD`."))
        }
    };
    Ok(Finding { command, ..finding })
}

fn push_remote(git: &Git, branch: Option<&str>) -> Option<String> {
    let of_branch = |key: &str| git.config(&format!("branch.{}.{key}", branch?));
    let chosen = of_branch("pushRemote").or_else(|| git.config("remote.pushDefault")).or_else(|| of_branch("remote"));
    chosen.filter(|remote| remote != ".").or_else(|| {
        let remotes = git.ask(&["remote"])?;
        remotes.lines().find(|remote| *remote == "origin").or(remotes.lines().next()).map(str::to_owned)
    })
}

fn is_this_repository(bench: &Bench, url: &str) -> bool {
    bench.gate.project.checkout.as_ref().is_some_and(|checkout| {
        let real = |path: camino::Utf8PathBuf| path.canonicalize_utf8().ok();
        let (target, own) = (checkout.top.join(url.trim_start_matches("file://")), real(checkout.common_dir()));
        own.is_some()
            && (real(target.join(".git")) == own
                || real(target.clone()) == own
                || real(target) == real(checkout.top.clone()))
    })
}
