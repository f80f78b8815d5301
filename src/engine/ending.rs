//! What follows a halt or an end: the report, a worktree's commit, and `notify`.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use camino::Utf8Path;

use super::{Shared, diff};
use crate::project::git::{self, Git};
use crate::project::store::batch::{TaskEnding, TaskRecord};
use crate::project::store::{Held, Project};
use crate::project::system::process::{self, Ending, Job};
use crate::project::system::{environment, secrets};
use crate::report::text::{ending, one_line};
use crate::report::{markdown, notice, runs};
use crate::rules::run::{Diff, Record, Status, ToCommit};

const TIMEOUT: Duration = Duration::from_secs(60);
/// For a machine on which git knows nobody.
const OWN_IDENTITY: [&str; 2] = ["user.name=agnt", "user.email=agnt@localhost"];

/// Writes the report, and once the run has ended, puts its hand-off files away.
pub fn close(project: &Project, held: &Held) -> Result<()> {
    if held.run.status.is_ended() {
        project.archive_handoff(&held.run, "work")?;
    }
    project.archive(held, &markdown::report(&Shared::of(project, held)?.report()))?;
    project.keep_secrets()?;
    project.drop_old_logs();
    Ok(())
}

/// For when the lock is free again, since `notify` may well call agnt. The verdict stands whatever fails here.
pub fn follow_up(project: &Project, held: &Held) {
    let concluded = conclude(project, held);
    let notified = held.workflow.notify.as_ref().map(|line| notify_of_run(project, held, line));
    for error in [concluded.err(), notified.and_then(Result::err)].into_iter().flatten() {
        project.log(&held.run, Record::Mishap { what: format!("{error:#}") }).ok();
    }
}

/// Leaves in the repository what must outlast a worktree. After a crash it may be called again.
pub fn conclude(project: &Project, held: &Held) -> Result<()> {
    let committed = commit_and_note_task(project, held);
    let copied =
        copy_run(project, held).context("the report could not be kept outside the worktree");
    committed.and(copied)
}

/// Git deletes a worktree's ignored files with it, and so its reports.
fn copy_run(project: &Project, held: &Held) -> Result<()> {
    if held.run.status.is_live() {
        return Ok(());
    }
    let Some(copy) = project.new_run_copy(&held.run.id)? else {
        return Ok(());
    };
    project.recall_secrets_of(&held.run);
    copy.append_events(&held.run, &project.events(&held.run))?;
    if let Some(diff) = project.kept_diff(&held.run) {
        copy.keep_diff(&held.run, &diff)?;
    }
    copy.archive(held, &markdown::report(&Shared::of(project, held)?.report()))
}

/// Commits a worktree's accepted work, and notes the end of a batch's task.
fn commit_and_note_task(project: &Project, held: &Held) -> Result<()> {
    let Some(worktree) = held.run.worktree().filter(|_| held.run.status.is_ended()) else {
        return Ok(());
    };
    if held.run.status == Status::Accepted {
        commit_work(project, held, &worktree.branch)
            .context("the accepted work could not be committed")?;
    }
    let Some(key) = &worktree.task else {
        return Ok(());
    };
    let Some(record) =
        project.task_record(key)?.filter(|record| record.branch.as_ref() == Some(&worktree.branch))
    else {
        return Ok(());
    };
    let label = notice::label(&held.workflow, &held.run);
    let ending = Some(TaskEnding { run: held.run.id.clone(), status: held.run.status, label });
    project.record_task(key, &TaskRecord { ending, ..record })
}

/// Without the repository's hooks, since one that formats would make a commit that no gate has seen.
fn commit_work(project: &Project, held: &Held, own_branch: &str) -> Result<()> {
    let run = &held.run;
    let checkout = project.checkout.as_ref().context("its worktree is gone")?;
    if project.kept_diff(run).is_none_or(|diff| diff.rev != run.rev) {
        diff::keep(project, project.trees().as_ref(), run)?;
    }
    let diff = project.kept_diff(run).context("what it changed is not on record")?;
    if diff.commit.is_some() {
        return Ok(());
    }
    let git = Git::at(&checkout.top).without_hooks(&checkout.git_dir);
    stage(&git, &diff.to_commit)?;
    if git.branch().is_none() {
        git.bytes(&["switch", "--quiet", "--force-create", own_branch])?;
    }
    if git.bytes(&["diff", "--cached", "--quiet"]).is_err() {
        let shared = Shared::of(project, held)?;
        let git = if git.ask(&["var", "GIT_COMMITTER_IDENT"]).is_some() {
            git.clone()
        } else {
            git.set(&OWN_IDENTITY)
        };
        let message = runs::commit_message(&shared.workflow, &shared.run);
        // Nobody is there to unlock a key.
        commit(&git, &message, &[]).or_else(|_| commit(&git, &message, &["--no-gpg-sign"]))?;
    }
    project.keep_diff(run, &Diff { commit: git.commit("HEAD"), branch: git.branch(), ..diff })
}

fn stage(git: &Git, files: &[ToCommit]) -> Result<()> {
    // Whatever the agent left staged may be from before its last edit.
    git.bytes(&["read-tree", "--reset", "HEAD"])?;
    let paths: Vec<u8> =
        files.iter().flat_map(|file| file.git_path.iter().copied().chain([0])).collect();
    git.feed(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &paths)?;
    let listing = git.bytes(&["ls-files", "--stage", "-z"])?;
    let staged: HashSet<&[u8]> = git::entries(&listing).collect();
    for ToCommit { git_path, content } in files {
        if content.as_ref().is_some_and(|content| {
            !staged.contains(&*[content.as_bytes(), b" 0\t", git_path].concat())
        }) {
            bail!("{} has changed since it was accepted", String::from_utf8_lossy(git_path));
        }
    }
    Ok(())
}

fn commit(git: &Git, message: &str, options: &[&str]) -> Result<()> {
    let arguments = ["commit", "--quiet", "--cleanup=whitespace", "--file=-"];
    run_briefly(git.command(&[&arguments, options].concat()), message, "`git commit`")
}

fn notify_of_run(project: &Project, held: &Held, line: &str) -> Result<()> {
    let Shared { workflow, run, diff, .. } = Shared::of(project, held)?;
    let text = format!(
        "{}\nTask: {}",
        runs::verdict(&workflow, &run, diff.as_ref(), &project.root),
        runs::title(&run)
    );
    let report = project.root.join(run.folder()).join("report.md");
    notify(
        line,
        &project.root,
        run.status,
        &text,
        &[("AGNT_RUN_ID", &run.id), ("AGNT_REPORT", report.as_str())],
    )
}

pub fn notify(
    line: &str,
    root: &Utf8Path,
    status: Status,
    text: &str,
    variables: &[(&str, &str)],
) -> Result<()> {
    let mut command = process::shell(line);
    command
        .current_dir(root)
        .envs([(environment::GATE, "1"), ("AGNT_STATUS", status.name())])
        .envs(variables.to_vec());
    run_briefly(command, &(secrets::mask(text) + "\n"), "`notify`")
}

/// It also runs after Ctrl-C, so only its time limit ends it.
fn run_briefly(command: std::process::Command, input: &str, name: &str) -> Result<()> {
    let deadline = Instant::now() + TIMEOUT;
    let output =
        Job { command, stdin: Some(input.to_owned()), deadline, should_stop: &|| false }.capture();
    if output.ending != Ending::Exited(0) {
        bail!("{name} {}: {}", output.ending, one_line(&ending(&output.stderr), 400));
    }
    Ok(())
}
