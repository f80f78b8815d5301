//! `agnt uninstall --all`: the hooks, the plugin, and all that agnt has stored.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use crate::hosts::install::{self, Site, Survey};
use crate::project::git::Checkout;
use crate::project::store::owned::{IdleCopies, entries};
use crate::project::store::{EXCLUDE_RULES, Project, files};
use crate::project::system::environment;
use crate::report::text::{listed, one_line};

/// What was removed, and what could not be. One failure does not keep the rest in place.
pub fn everything(project: &Project) -> Result<Vec<Result<String>>> {
    let cache_folder = environment::cache_folder().map(|cache| cache.join("agnt"));
    let copies =
        refuse_while_at_work(project, cache_folder.as_deref()).context("nothing was removed")?;
    let mut results = Vec::new();
    for host in install::agents() {
        results.push(hooks(Ok(Site::of_project(host, project)), project));
        results.push(hooks(Site::of_user(host), project));
        let survey = Survey::of(host, project);
        results.extend([plugin(&survey, project), status_line(&survey)]);
    }
    results.extend(records(project));
    results.extend(cache_folder.zip(copies).map(|(folder, copies)| cache(&folder, &copies)));
    Ok(results.into_iter().filter_map(Result::transpose).collect())
}

/// The hooks, the records and the cache are shared, so work in any worktree or project would lose
/// them.
fn refuse_while_at_work(project: &Project, cache: Option<&Utf8Path>) -> Result<Option<IdleCopies>> {
    ensure!(
        !project.is_batch_running(),
        "`agnt run --tasks` is at work in this repository. Let it finish, or stop it"
    );
    if let Some(root) = project.checkout_at_work() {
        bail!("a gate or `agnt run` is at work in {root}; `agnt cancel` there ends it");
    }
    cache.map(|cache| IdleCopies::lock(&cache.join("copies"))).transpose()
}

fn hooks(site: Result<Site>, project: &Project) -> Result<Option<String>> {
    let site = site?;
    let file = project.relative(&site.path);
    let was_there = site.uninstall().with_context(|| format!("{file} is left as it is"))?;
    Ok(was_there.then(|| format!("{}: removed agnt's hooks from {file}", site.host.name())))
}

/// Only the client knows all the places in which it keeps a plugin.
fn plugin(survey: &Survey, project: &Project) -> Result<Option<String>> {
    let host = survey.host.name();
    let commands = survey.plugin_removal();
    commands.iter().try_for_each(|arguments| client(host, arguments, project))?;
    Ok((!commands.is_empty()).then(|| format!("{host}: removed the plugin")))
}

fn client(host: &str, arguments: &[&str], project: &Project) -> Result<()> {
    let failed = format!("`{host} {}` failed", arguments.join(" "));
    let program = environment::find_program(host)
        .with_context(|| format!("{failed}: `{host}` is not on PATH"))?;
    let output = Command::new(program)
        .args(arguments)
        .current_dir(&project.root)
        .stdin(Stdio::null())
        .output();
    let output = output.with_context(|| failed.clone())?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{failed}: {}", one_line(&said, 400));
    Ok(())
}

/// The person wrote that line, perhaps with more in it.
fn status_line(survey: &Survey) -> Result<Option<String>> {
    match survey.status_line_file() {
        Some(file) => {
            bail!("`statusLine` in {file} still runs `agnt statusline`; take that out by hand")
        }
        None => Ok(None),
    }
}

/// They hold a workflow that someone wrote, and work that `restore` undid, so nothing goes without
/// a copy.
fn records(project: &Project) -> Vec<Result<Option<String>>> {
    let folder = project.root.join(".agnt");
    let is_folder = folder.is_dir() && !folder.is_symlink();
    let own = if is_folder { project.own_files() } else { Vec::new() };
    let kept = match back_up(project, &own) {
        Ok(Some(kept)) => format!("; a copy is in {kept}, until the system clears that away"),
        Ok(None) => String::new(),
        Err(error) => {
            return vec![Err(error.context(
                ".agnt/ and the records are left as they are, since no copy could be kept",
            ))];
        }
    };
    let in_git =
        project.checkout.as_ref().map_or(Ok(None), |checkout| git_records(project, checkout));
    if own.is_empty() {
        let left = is_folder
            .then(|| "left .agnt/ as it is, since nothing in it is this program's".to_owned());
        return vec![Ok(left), in_git.map(|removed| removed.map(|removed| removed + &kept))];
    }
    vec![remove_from(&folder, ".agnt/", &own).map(|removed| Some(removed + &kept)), in_git]
}

/// Copies `own`, and the originals of its masked files, to a folder that only the person can read.
fn back_up(project: &Project, own: &[Utf8PathBuf]) -> Result<Option<Utf8PathBuf>> {
    let originals = project.originals();
    if own.is_empty() && !originals.is_dir() {
        return Ok(None);
    }
    let kept: Utf8PathBuf =
        tempfile::Builder::new().prefix("agnt-removed-").tempdir()?.keep().try_into()?;
    crate::project::system::platform::make_private(kept.as_std_path())?;
    for path in own {
        copy(path, &kept.join(path.strip_prefix(project.root.join(".agnt"))?))?;
    }
    if originals.is_dir() {
        copy(&originals, &kept.join("unmasked"))?;
    }
    Ok(Some(kept))
}

fn copy(from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    let kind = from.symlink_metadata()?.file_type();
    if kind.is_dir() {
        for entry in from.read_dir_utf8()? {
            let entry = entry?;
            copy(entry.path(), &to.join(entry.file_name()))?;
        }
    } else if kind.is_file() {
        fs::create_dir_all(to.parent().context("a file has a folder")?)?;
        fs::copy(from, to)?;
    }
    Ok(())
}

/// Removes `own`, and `folder` too if that leaves it empty. Says which it was.
fn remove_from(folder: &Utf8Path, shown: &str, own: &[Utf8PathBuf]) -> Result<String> {
    for path in own {
        let removed = if path.symlink_metadata()?.is_dir() {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        };
        removed.with_context(|| format!("cannot remove {path}"))?;
        for parent in path.ancestors().skip(1).take_while(|parent| parent.starts_with(folder)) {
            // It fails for a folder that holds anything.
            fs::remove_dir(parent).ok();
        }
    }
    let left = entries(folder);
    if left.is_empty() {
        return Ok(format!("removed {shown}"));
    }
    let names = listed(left.iter().filter_map(|path| path.file_name()));
    Ok(format!("removed this program's files from {shown}, and left the others ({names})"))
}

/// Other worktrees keep their runs.
fn git_records(project: &Project, checkout: &Checkout) -> Result<Option<String>> {
    // Opening the snapshots also drops the refs that the first release kept.
    project.trees();
    project.mark_no_run();
    let exclude = checkout.git_dir.join("info/exclude");
    if let Some(rules) =
        fs::read_to_string(&exclude).ok().filter(|rules| rules.contains(EXCLUDE_RULES))
    {
        files::replace(&exclude, rules.replace(EXCLUDE_RULES, "").as_bytes())?;
    }
    let folder = checkout.git_dir.join("agnt");
    if !folder.exists() {
        return Ok(None);
    }
    fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {folder}"))?;
    Ok(Some("removed agnt's records from the git directory".into()))
}

fn cache(folder: &Utf8Path, copies: &IdleCopies) -> Result<Option<String>> {
    if copies.folders.is_empty() {
        // Gates may have cleared every copy away. This fails for a folder that holds anything.
        fs::remove_dir(folder.join("copies")).and_then(|()| fs::remove_dir(folder)).ok();
        return Ok(None);
    }
    remove_from(folder, folder.as_str(), &copies.folders).map(Some)
}
