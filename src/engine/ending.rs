//! What follows a halt or an end: the report, a worktree's commit, and `notify`.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use camino::Utf8Path;

use super::{Shared, diff, pin};
use crate::project::git::{self, Git, Trees};
use crate::project::store::batch::{TaskEnding, TaskRecord};
use crate::project::store::{Held, Lock, Project};
use crate::project::system::process::{self, Ending, Job};
use crate::project::system::{environment, secrets};
use crate::report::text::{ending, one_line};
use crate::report::{markdown, runs, verdict};
use crate::rules::run::{Diff, Record, Run, Status, ToCommit};

const TIMEOUT: Duration = Duration::from_secs(60);
/// For a machine on which git knows nobody.
const OWN_IDENTITY: [&str; 2] = ["user.name=agnt", "user.email=agnt@localhost"];

/// For a run that has just been stored as halted or ended. Only a failure to write the report is an
/// error.
pub fn wind_up(
    project: &Project,
    trees: Option<&Trees>,
    lock: Lock,
    held: &Held,
    before: &Run,
) -> Result<()> {
    let run = &held.run;
    note_mishap(
        project,
        run,
        diff::keep(project, trees, run).context("the diff could not be kept"),
    );
    std::thread::scope(|scope| {
        if run.status.is_ended() {
            scope.spawn(|| trees.map(Trees::clear));
            project.forget_authored();
            // At worst, the session's next run is asked about these items once more.
            project.close_todos(&lock, run).ok();
        } else if let Some(trees) = trees {
            pin(trees, run, before);
        }
        close(project, held)
    })?;
    // `notify` may well call agnt.
    drop(lock);
    note_mishap(project, run, conclude(project, held));
    if let Some(line) = &held.workflow.notify {
        note_mishap(project, run, notify_of_run(project, held, line));
    }
    Ok(())
}

fn note_mishap(project: &Project, run: &Run, result: Result<()>) {
    if let Err(error) = result {
        project.log(run, Record::Mishap { what: format!("{error:#}") }).ok();
    }
}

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
    let run = &held.run;
    let Some(worktree) = run.worktree() else {
        return Ok(());
    };
    if run.status == Status::Accepted {
        commit_work(project, held, &worktree.branch)
            .context("the accepted work could not be committed")?;
    }
    if run.status.is_ended()
        && let Some(key) = &worktree.task
        && let Some(record) = project.task_record(key)?
        && record.branch.as_ref() == Some(&worktree.branch)
    {
        let label = verdict::label(&held.workflow, run);
        let ending = Some(TaskEnding { run: run.id.clone(), status: run.status, label });
        project.record_task(key, &TaskRecord { ending, ..record })?;
    }
    Ok(())
}

/// Without the repository's hooks, since one that formats would make a commit that no gate has
/// seen.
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
    let mut git = Git::at(&checkout.top).without_hooks(&checkout.git_dir);
    stage(&git, &diff.to_commit)?;
    if git.branch().is_none() {
        git.bytes(&["switch", "--quiet", "--force-create", own_branch])?;
    }
    if git.bytes(&["diff", "--cached", "--quiet"]).is_err() {
        let shared = Shared::of(project, held)?;
        if git.ask(&["var", "GIT_COMMITTER_IDENT"]).is_none() {
            git = git.set(&OWN_IDENTITY);
        }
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
