//! The `git` check: the work is in a commit, and the remote itself has that commit.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8Path;

use crate::gate::unmergeable::inner_repository;
use crate::gate::{Context, Finding, Gate, Watch};
use crate::hosts::headless::Program;
use crate::parse::patterns::pattern;
use crate::project::git::Git;
use crate::project::system::process::Ending;
use crate::report::text::{ending, short};
use crate::rules::changes::Author;
use crate::rules::run::{Mark, Run, Unfinished};
use crate::rules::workflow::{GitGoal, Span};

pub fn check(context: &Context, goal: GitGoal) -> Result<Finding> {
    let committed = committed(context)?;
    match (goal, &context.mark.commit) {
        (GitGoal::Pushed, Some(head)) if committed.is_passed() => pushed(context, head),
        _ => Ok(committed),
    }
}

fn committed(context: &Context) -> Result<Finding> {
    let no_commit = || {
        let (program, _) = Program::for_state(context.run, context.run.state(context.workflow));
        Finding::failed("this run has made no commit")
            .advise(format!("Commit the work.{}", program.commit_advice()))
    };
    if let Some(name) = context.memory.unfinished.map(Unfinished::name) {
        let unmerged =
            context.trees()?.conflicts().into_iter().map(|path| format!("{path} has a conflict"));
        let advice = format!(
            "Resolve any conflict, `git add` the file, and run `git {name} --continue`. Or give it \
             up: `git {name} --abort`."
        );
        return Ok(Finding::failed(format!("a {name} is unfinished"))
            .lacking(unmerged)
            .advise(advice));
    }
    let Some(head) = &context.mark.commit else {
        return context.span().map(|_| no_commit());
    };
    let (Some(origin), Some(anchors)) = (&context.memory.origin, context.memory.anchors()) else {
        return context.span().map(|_| no_commit());
    };
    // A merge or a rebase may be the whole job, though it adds nothing to what it brings together.
    let has_merged = anchors.commit != origin.base_commit;
    if !anchors.has_own_commits || in_commits(context, head)?.is_empty() && !has_merged {
        return Ok(no_commit());
    }
    Ok(uncommitted(context, head)?
        .unwrap_or_else(|| Finding::passed(format!("everything is in commit {}", short(head)))))
}

fn in_commits(context: &Context, head: &str) -> Result<BTreeSet<String>> {
    let trees = context.trees()?;
    let base = context.memory.origin.as_ref().and_then(|origin| origin.base_commit.clone());
    let base = base.map_or_else(|| trees.empty_tree(), Ok)?;
    Ok(trees.changes(&base, head)?.into_iter().map(|change| change.path).collect())
}

/// The commit that the world outside is asked about, or the failure that says why it does not stand
/// for the work.
pub fn commit_with_all_work<'a>(context: &'a Context) -> Result<Result<&'a str, Box<Finding>>> {
    context.span()?;
    let Some(head) = &context.mark.commit else {
        return Ok(Err(Box::new(
            Finding::failed("there is no commit yet").advise("Commit the work."),
        )));
    };
    Ok(uncommitted(context, head)?.map_or(Ok(head), |finding| Err(Box::new(finding))))
}

/// The failure for work of this run that `head` lacks. What lay about before the run is not its
/// work.
fn uncommitted(context: &Context, head: &str) -> Result<Option<Finding>> {
    let left = left_out(context, head)?;
    if left.is_empty() {
        return Ok(None);
    }
    let mut advice = "Commit them, or undo them.".to_owned();
    let root = &context.project.root;
    let mut inside = left.iter().filter(|path| !path.starts_with("../"));
    if let Some(folder) = inside.find_map(|path| inner_repository(root, path))
        && root.join(&folder).join(".git").is_dir()
    {
        advice += &format!(
            " `{folder}` is a repository of its own, so git adds none of its files. If a \
             scaffolder made it in this job, move `{folder}/.git` out of the project, run `git rm \
             --cached --ignore-unmatch {folder}`, and add the folder again."
        );
    }
    Ok(Some(Finding::failed("changes were left out of the commit").lacking(left).advise(advice)))
}

/// The files of the run's work in which `tree`, which a push would send, is not what a gate would
/// check.
pub fn unsent_work(gate: &Gate, run: &Run, mark: Mark, tree: &str) -> Result<Vec<String>> {
    left_out(&gate.caught_up(run, mark)?.context, tree)
}

fn left_out(context: &Context, head: &str) -> Result<Vec<String>> {
    let (trees, _, now) = context.span()?;
    let mut touched = in_commits(context, head)?;
    touched.extend(
        context.changes.iter().flatten().map(|change| change.path.trim_end_matches('/').to_owned()),
    );
    let mut left = trees.changes(&trees.with_submodules(head)?, now)?;
    // What a merge has brought is part of what was checked, and so must be committed too.
    left.retain(|change| {
        // A submodule that was moved stands for its files.
        Utf8Path::new(&change.path).ancestors().any(|path| touched.contains(path.as_str()))
            && !change.path.starts_with(".agnt/")
            && (context.author(change).does_the_job() || context.author(change) == Author::Upstream)
    });
    Ok(left.into_iter().map(|change| change.path).collect())
}

/// The tracking ref is a local file that anyone can move, so only the remote's own answer counts.
pub fn pushed(context: &Context, head: &str) -> Result<Finding> {
    let git = &context.trees()?.git;
    let branch = git.branch();
    let Some(remote) = git.push_remote(branch.as_deref()) else {
        return Ok(Finding::undetermined("the repository has no remote")
            .advise("A person has to add one: `git remote add origin URL`."));
    };
    let url = git.ask(&["remote", "get-url", "--push", "--", &remote]).unwrap_or(remote.clone());
    if is_this_repository(context, &url) {
        return Ok(Finding::failed(format!("the remote `{remote}` is this very repository")));
    }
    let answer = context
        .watch
        .job(git.command(&["ls-remote", "--heads", "--", &url]), Span::minutes(2))
        .capture();
    let command = Some(format!("git ls-remote --heads {remote}"));
    if answer.ending != Ending::Exited(0) {
        let finding = Finding::undetermined(format!("the remote `{remote}` could not be asked"))
            .advise("Check the network and git's credentials.");
        return Ok(Finding { command, excerpt: Some(ending(&answer.stderr)), ..finding });
    }
    let heads: Vec<(&str, &str)> =
        answer.stdout.lines().filter_map(|line| line.split_once("\trefs/heads/")).collect();
    let own = heads.iter().find(|(_, name)| Some(*name) == branch.as_deref());
    let holder = own.filter(|(commit, _)| *commit == head || git.is_ancestor(head, commit));
    let finding = match (holder.or_else(|| heads.iter().find(|(commit, _)| *commit == head)), own) {
        (Some((_, name)), _) => {
            Finding::passed(format!("`{remote}` has commit {} on `{name}`", short(head)))
        }
        (None, own) => {
            let there = own.map_or(String::new(), |(commit, name)| {
                format!("; its `{name}` is at {}", short(commit))
            });
            Finding::failed(format!(
                "commit {} is only local: `{remote}` does not have it{there}",
                short(head)
            ))
            .advise(format!("Push it: `git push -u {remote} HEAD`."))
        }
    };
    Ok(Finding { command, ..finding })
}

/// What a person has to set up before anything can be pushed, if anything. A network that is down
/// may come back.
pub fn lacking_for_push(root: &Utf8Path) -> Option<String> {
    let git = Git::at(root);
    let Some(remote) = git.push_remote(git.branch().as_deref()) else {
        return Some("the repository has no remote. Add one: `git remote add origin URL`.".into());
    };
    let rehearsal = git.command(&[
        "push",
        "--dry-run",
        "--no-verify",
        "--",
        &remote,
        "HEAD:refs/heads/agnt/rehearsal",
    ]);
    let answer = Watch::UNWATCHED.job(rehearsal, Span::minutes(1)).capture();
    let refusal = pattern!(
        r"(?im)^.*(?:could not read (?:username|password)|authentication failed|permission.* denied|error: 40[13]).*$"
    );
    let said = refusal.find(&answer.stderr)?.as_str().trim();
    Some(format!("git may not push to `{remote}` ({said}). Log it in."))
}

fn is_this_repository(context: &Context, url: &str) -> bool {
    context.project.checkout.as_ref().is_some_and(|checkout| {
        let real = |path: camino::Utf8PathBuf| path.canonicalize_utf8().ok();
        let target = checkout.top.join(url.trim_start_matches("file://"));
        let own = real(checkout.common_dir());
        own.is_some()
            && (real(target.join(".git")) == own
                || real(target.clone()) == own
                || real(target) == real(checkout.top.clone()))
    })
}
