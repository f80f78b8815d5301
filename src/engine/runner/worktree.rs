//! A new branch in a worktree of its own, for a run that must leave the checkout alone.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::progress::Progress;
use crate::gate::worktree as workspace;
use crate::project::git::{self, Checkout, Git};
use crate::project::store::{Project, files, worktrees};
use crate::project::system::process::{self, Ending, Job};
use crate::project::system::{self, environment, secrets, signal};
use crate::report::text::{ending, indent, listed, one_line};
use crate::rules::run::Worktree;
use crate::rules::workflow::Workflow;

/// Git cannot add two worktrees to one repository at the same moment.
static ADDING: Mutex<()> = Mutex::new(());
const SETUP_TIMEOUT: Duration = Duration::from_secs(3600);
/// In the worktree's own git directory, so that it does not outlast the worktree.
const READY: &str = "ready.json";

/// A worktree as it was once it had been set up.
#[derive(Serialize, Deserialize)]
struct Ready {
    worktree: Worktree,
    fingerprint: String,
}

/// Makes the worktree, and gives the project in it. It stands beside the checkout, where the
/// checkout's own test runners and watchers do not look. `on_named` is told its top and its branch
/// first.
pub fn add(
    project: &Project,
    title: &str,
    on_named: &dyn Fn(&Utf8Path, &str) -> Result<()>,
) -> Result<(Project, Worktree)> {
    let checkout = checkout_of(project)?;
    let git = Git::at(&checkout.top);
    git.head()?.context("a worktree needs a commit to start from")?;
    let _adding = ADDING.lock();
    let home = worktrees::home(checkout);
    let slug = slug(&secrets::mask(title));
    let mut name = slug.clone();
    let mut number = 1;
    while home.join(&name).exists() || git.commit(&format!("refs/heads/agnt/{name}")).is_some() {
        number += 1;
        name = format!("{slug}-{number}");
    }
    let branch = format!("agnt/{name}");
    let top = home.join(&name);
    on_named(&top, &branch)?;
    // A folder that was deleted by hand is still registered.
    git.bytes(&[
        "worktree",
        "add",
        "--quiet",
        "--force",
        "--no-track",
        "-b",
        &branch,
        top.as_str(),
        "HEAD",
    ])?;
    let root = top.join(project.prefix());
    std::fs::create_dir_all(&root)?;
    Ok((Project::at(&root), Worktree { branch, checkout: checkout.top.clone(), task: None }))
}

/// For one in which no run has begun. Git keeps the branch if it has a commit of its own.
pub fn discard(project: &Project, top: &Utf8Path, branch: &str) -> Result<()> {
    let git = Git::at(&checkout_of(project)?.top);
    let _adding = ADDING.lock();
    // Either may not have been made. What stays only costs the next worktree its name.
    git.bytes(&["worktree", "remove", "--force", "--force", top.as_str()]).ok();
    git.bytes(&["branch", "--delete", branch]).ok();
    Ok(())
}

/// Whether removing it would lose nothing: no file, not even an ignored one, and no commit.
pub fn holds_nothing_new(project: &Project, top: &Utf8Path, branch: &str) -> bool {
    let git = Git::at(top);
    let status = git.bytes(&[
        "status",
        "--porcelain",
        "--ignored",
        "--untracked-files=normal",
        "--ignore-submodules=none",
    ]);
    status.is_ok_and(|status| status.is_empty())
        && git.branch().as_deref() == Some(branch)
        && Git::at(&project.root).is_ancestor(&format!("refs/heads/{branch}"), "HEAD")
}

/// Lets a later start of the batch use the worktree, should this one be killed before the run has
/// begun.
pub fn note_ready(inner: &Project, worktree: &Worktree) -> Result<()> {
    let ready = Ready { worktree: worktree.clone(), fingerprint: fingerprint(inner)? };
    files::replace(&inner.in_vault(READY)?, &serde_json::to_vec(&ready)?)
}

/// The worktree, if it was set up for this task and nobody has worked in it since.
pub fn left_ready(inner: &Project, task: &str) -> Option<Worktree> {
    let bytes = std::fs::read(inner.in_vault(READY).ok()?).ok()?;
    let ready: Ready = serde_json::from_slice(&bytes).ok()?;
    let is_untouched =
        !inner.has_had_run() && fingerprint(inner).is_ok_and(|now| now == ready.fingerprint);
    (is_untouched && ready.worktree.task.as_deref() == Some(task)).then_some(ready.worktree)
}

/// Changes with the branch, the commit, and every file that git would show as changed or new.
fn fingerprint(inner: &Project) -> Result<String> {
    let top = &checkout_of(inner)?.top;
    let git = Git::at(top);
    let arguments = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=all",
        "--",
        ":!*.agnt/*",
    ];
    let status = git.bytes(&arguments)?;
    let mut text = format!("{:?} {:?}", git.branch(), git.commit("HEAD"));
    for entry in git::entries(&status) {
        let path = top.as_std_path().join(system::platform::path_from_bytes(&entry[3..]));
        text += &format!(
            "{path:?} {:?}",
            path.symlink_metadata().and_then(|file| file.modified()).ok()
        );
    }
    Ok(system::digest(&[text.as_bytes()]))
}

/// Runs `setup`, and copies the installed packages that are still missing. A worktree that this
/// fails in is removed.
pub fn prepare(
    project: &Project,
    inner: &Project,
    worktree: &Worktree,
    workflow: &Workflow,
    progress: &Progress,
) -> Result<()> {
    let top = &checkout_of(inner)?.top;
    workspace::prepare_python(inner, &worktree.checkout)?;
    if let Some(line) = &workflow.setup {
        progress.print(&format!("setting up {}: {}", worktree.branch, one_line(line, 200)));
        if let Err(error) = set_up(project, inner, worktree, line) {
            discard(project, top, &worktree.branch)?;
            return Err(error);
        }
    }
    let brought = workspace::bring_packages(&worktree.checkout, top)?;
    if !brought.is_empty() {
        progress.print(&format!("copied {} from the checkout", listed(brought)));
    }
    Ok(())
}

fn set_up(project: &Project, inner: &Project, worktree: &Worktree, line: &str) -> Result<()> {
    let mut command = process::shell(line);
    workspace::redirect(&mut command, inner, &worktree.checkout);
    command.current_dir(&inner.root).envs([("CI", "true"), (environment::GATE, "1")]);
    // An installer would point the active environment at this worktree.
    command.env(environment::CHECKOUT, &project.root).env_remove("VIRTUAL_ENV");
    let job = Job {
        command,
        stdin: None,
        deadline: Instant::now() + SETUP_TIMEOUT,
        should_stop: &signal::was_asked_to_end,
    };
    let mut output = Vec::new();
    let how = job.stream(&mut |bytes| {
        output.drain(..output.len().saturating_sub(1 << 16));
        output.extend_from_slice(bytes);
    });
    if how != Ending::Exited(0) {
        let output = indent(&ending(&String::from_utf8_lossy(&output)), "  | ");
        bail!("`setup` {how}, so no run began: {}\n{output}", one_line(line, 200));
    }
    Ok(())
}

/// Whether the checkout has changes that a new worktree will lack.
pub fn has_uncommitted_changes(project: &Project) -> bool {
    Git::at(&project.root)
        .ask(&["status", "--porcelain", "--untracked-files=no", "--", ":/", ":(exclude).agnt"])
        .is_some()
}

fn checkout_of(project: &Project) -> Result<&Checkout> {
    project.checkout.as_ref().context("a worktree needs a git repository")
}

fn slug(title: &str) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug: String =
        words.take(5).collect::<Vec<_>>().join("-").to_lowercase().chars().take(40).collect();
    if slug.is_empty() { "task".into() } else { slug.trim_end_matches('-').to_owned() }
}
