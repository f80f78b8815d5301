//! `agnt restore`: undoes a stray, and keeps a copy. It writes nothing to the git directory.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{active, trees};
use crate::gate::{self, Gate, Purpose, Watch};
use crate::project::git::{Trees, is_copied};
use crate::project::store::{Project, files};
use crate::project::system::platform;
use crate::report::text::listed;
use crate::rules::changes::Change;
use crate::rules::policy::strays::Stray;
use crate::rules::run::{Excuse, Memory, Record, Run, StrayKind};

/// `paths` are files or folders, from the project's root. Returns a line for each file restored.
pub fn restore(project: &Project, paths: &[String]) -> Result<Vec<String>> {
    let held = active(project)?;
    let trees = trees(project, &held.run).map(Trees::detached).transpose()?;
    let gate = Gate {
        project,
        workflow: &held.workflow,
        trees: trees.as_ref(),
        purpose: Purpose::DryRun,
        watch: &Watch::UNWATCHED,
    };
    let (mark, fault) = gate::mark(project, trees.as_ref());
    if let Some(fault) = fault {
        bail!("{fault}");
    }
    let (strays, memory) = gate::strays(&gate, &held.run, mark)?;
    refuse_other_paths(paths, &strays)?;
    let trees = trees.context("there is no git repository")?;
    let top = project.checkout.as_ref().context("there is no git repository")?.top.as_std_path();
    // A file that stands where a folder was, or the other way round, goes with what it displaced.
    let chosen = strays.iter().filter(|stray| {
        let own = &stray.change.path;
        paths.iter().any(|path| is_under(own, path) || is_under(path, own))
    });
    let mut undoings: Vec<Change> =
        chosen.map(|stray| undoing(&held.run, &memory, stray)).collect::<Result<_>>()?;
    // No snapshot had such a file, so it may well be older than the run.
    let ignored = trees.tracked_though_ignored()?;
    let staged = undoings
        .iter()
        .filter(|change| change.after.is_none() && ignored.contains(&change.git_path));
    let staged: Vec<&String> = staged.map(|change| &change.path).collect();
    ensure!(
        staged.is_empty(),
        "nothing was restored: the only fault of {} is being added to git. Undo that with `git rm \
         --cached PATH`, which keeps the file",
        listed(staged)
    );
    // What was added goes first, since it may stand where an old file has to come back.
    undoings.sort_by_key(|change| change.after.is_some());
    // Nothing is touched until every old file lies ready, so a full disk or a lost object costs
    // nothing.
    let ready = tempfile::Builder::new()
        .prefix("restoring-")
        .tempdir_in(project.folder(&held.run.folder())?)
        .context("nothing was restored")?;
    trees.write_files(&undoings, ready.path()).context("nothing was restored")?;
    let mut lines = Vec::new();
    for change @ Change { path, .. } in &undoings {
        let name = platform::path_from_bytes(&change.git_path);
        let to = top.join(&name);
        let mut folders = to.ancestors().skip(1).take_while(|folder| *folder != top);
        ensure!(!folders.any(Path::is_symlink), "{path} is behind a link, so it is left as it is");
        let copy = swap(project, &held.run, change, &ready.path().join(&name), &to)
            .with_context(|| format!("{path} is left as it is"))?;
        let done = if change.after.is_some() { "restored" } else { "removed" };
        let kept = copy.as_ref().map_or(String::new(), |copy| format!("; a copy is in {copy}"));
        lines.push(format!("{done} {path}{kept}"));
        project.log(&held.run, Record::FileRestored { path: path.clone(), copy })?;
    }
    Ok(lines)
}

fn is_under(path: &str, folder: &str) -> bool {
    Path::new(path).starts_with(folder)
}

fn refuse_other_paths(paths: &[String], strays: &[Stray]) -> Result<()> {
    let strays: Vec<&String> = strays.iter().map(|stray| &stray.change.path).collect();
    let Some(path) = paths.iter().find(|path| !strays.iter().any(|it| is_under(it, path))) else {
        return Ok(());
    };
    let others = match strays.is_empty() {
        true => "There are none now.".to_owned(),
        false => format!("Those are: {}.", listed(strays)),
    };
    bail!(
        "nothing was restored: `{path}` is not a stray, and agnt undoes only changes that the \
         state does not allow. {others}"
    )
}

/// The change that takes a stray back.
fn undoing(run: &Run, memory: &Memory, stray: &Stray) -> Result<Change> {
    let change = &stray.change;
    // If a person changed the file before the agent did, their version is the one to go back to.
    let theirs = memory.excused.get(&change.path).filter(|excused| {
        excused.why != Excuse::Upstream
            && (stray.kind == StrayKind::Protected || excused.visit == run.history.len())
    });
    let content = theirs.map_or(&change.before, |excused| &excused.content);
    if content.as_ref().is_some_and(|content| !is_copied(content)) {
        let advice = match memory.uncopied.get(&change.path) {
            Some(_) => {
                "was too large to copy, or could not be read. Undo the change another way, or \
                 claim `blocked`"
            }
            None => {
                "is a repository of its own. Put it back at its earlier commit with git, and \
                 commit that if the move was committed"
            }
        };
        bail!("nothing was restored: `{}` {advice}", change.path);
    }
    Ok(Change { before: change.after.clone(), after: content.clone(), ..change.clone() })
}

/// Puts `from` in the place of `to` in one step, or only takes `to` away. Gives the path of the
/// copy that is kept.
fn swap(
    project: &Project,
    run: &Run,
    change: &Change,
    from: &Path,
    to: &Path,
) -> Result<Option<String>> {
    let mut kept = None;
    if let Ok(found) = to.symlink_metadata() {
        let name = format!(
            "{}/restored/{}",
            run.folder(),
            change.path.replace("../", "").replace(".agnt/", "agnt/")
        );
        let (folder, file) = name.rsplit_once('/').context("a file has a folder")?;
        let copy = files::free_name(&project.folder(folder)?.join(file))?;
        match change.after.is_none() || found.is_dir() {
            true => fs::rename(to, &copy),
            false => fs::hard_link(to, &copy).or_else(|_| fs::copy(to, &copy).map(drop)),
        }
        .context("no copy of it can be kept")?;
        project.recall_secrets_of(run);
        kept = Some(project.relative(&project.mask_stored(&copy)?.unwrap_or(copy)));
    }
    if change.after.is_some() {
        fs::create_dir_all(to.parent().context("a file has a folder")?)?;
        fs::rename(from, to)?;
    }
    Ok(kept)
}
