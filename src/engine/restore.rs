//! `agnt restore`: undoes a stray, and keeps a copy. It writes nothing to the git directory.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{active, trees};
use crate::gate::{self, Gate, Purpose, Watch};
use crate::policy::strays::Stray;
use crate::report::text::listed;
use crate::run::{Memory, Record, Run, StrayKind};
use crate::store::{Project, files};
use crate::system::platform;
use crate::system::trees::Trees;

/// `paths` are files or folders, from the project's root. Returns a line for each file restored.
pub fn restore(project: &Project, paths: &[String]) -> Result<Vec<String>> {
    let held = active(project)?;
    let trees = trees(project, &held.run).map(Trees::detached).transpose()?;
    let gate = Gate {
        project,
        workflow: &held.workflow,
        trees: trees.as_ref(),
        purpose: Purpose::Trial,
        watch: &Watch::UNWATCHED,
    };
    let (mark, fault) = gate::mark(project, trees.as_ref());
    if let Some(fault) = fault {
        bail!("{fault}");
    }
    let (strays, memory) = gate::strays(&gate, &held.run, mark)?;
    let is_under = |stray: &Stray, path: &str| path.is_empty() || Path::new(&stray.change.path).starts_with(path);
    if let Some(path) = paths.iter().find(|path| !strays.iter().any(|stray| is_under(stray, path))) {
        let others = match strays.is_empty() {
            true => "There are none now.".to_owned(),
            false => format!("Those are: {}.", listed(strays.iter().map(|stray| &stray.change.path))),
        };
        bail!(
            "nothing was restored: `{path}` is not a stray, and agnt undoes only changes that the state does not allow. {others}"
        );
    }
    let trees = trees.context("there is no git repository")?;
    let mut chosen: Vec<&Stray> =
        strays.iter().filter(|stray| paths.iter().any(|path| is_under(stray, path))).collect();
    // What was added goes first, since it may stand where an old file has to come back.
    chosen.sort_by_key(|stray| stray.change.before.is_some());
    chosen.into_iter().map(|stray| restore_one(project, &trees, &held.run, &memory, stray)).collect()
}

fn restore_one(project: &Project, trees: &Trees, run: &Run, memory: &Memory, stray: &Stray) -> Result<String> {
    let change = &stray.change;
    if [&change.before, &change.after].into_iter().flatten().any(|content| content.starts_with("160000")) {
        bail!("`{}` is a repository of its own; undo the change in it with git", change.path);
    }
    // If a person changed the file before the agent did, their version is the one to go back to.
    let theirs = memory
        .excused
        .get(&change.path)
        .filter(|excused| stray.kind == StrayKind::Protected || excused.visit == run.history.len());
    let content = theirs.map_or(&change.before, |excused| &excused.content);
    let top = &project.checkout.as_ref().context("there is no git repository")?.top;
    let path = top.as_std_path().join(platform::path_from_bytes(&change.git_path));
    let is_behind_link =
        path.ancestors().skip(1).take_while(|folder| *folder != top.as_std_path()).any(Path::is_symlink);
    let copy = match path.symlink_metadata().is_ok() && !is_behind_link {
        true => {
            let name =
                format!("{}/restored/{}", run.folder(), change.path.replace("../", "").replace(".agnt/", "agnt/"));
            let (folder, file) = name.rsplit_once('/').context("a file has a folder")?;
            let copy = files::free_name(&project.folder(folder)?.join(file))?;
            fs::rename(&path, &copy)
                .with_context(|| format!("cannot keep a copy of {}, so it is left as it is", change.path))?;
            Some(project.relative(&copy))
        }
        false => None,
    };
    if let Some(content) = content {
        trees.check_out(&change.git_path, content)?;
    }
    project.log(run, Record::FileRestored { path: change.path.clone(), copy: copy.clone() })?;
    let done = if content.is_some() { "restored" } else { "removed" };
    Ok(format!("{done} {}{}", change.path, copy.map_or(String::new(), |copy| format!("; a copy is in {copy}"))))
}
