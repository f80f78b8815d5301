//! `agnt uninstall --all`: the hooks, the plugin, and all that agnt has stored.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use crate::agent::hooks::{HOSTS, Site, Survey};
use crate::report::text::one_line;
use crate::store::{EXCLUDE_RULES, Project, files};
use crate::system::environment;
use crate::system::trees::Checkout;
use crate::workflow::Agent;

/// What was removed, and what could not be. One failure does not keep the rest in place.
pub fn everything(project: &Project) -> Result<Vec<Result<String>>> {
    ensure!(
        !project.is_gate_running() && project.try_lock_driver()?.is_some(),
        "a gate or `agnt run` is at work here; `agnt cancel` ends it"
    );
    let mut results = Vec::new();
    for host in HOSTS {
        results.push(hooks(Ok(Site::of_project(host, project)), project));
        results.push(hooks(Site::of_user(host), project));
        let survey = Survey::of(host, project);
        results.extend([plugin(&survey, project), status_line(&survey)]);
    }
    results.push(folder(project));
    results.extend(project.checkout.as_ref().map(|checkout| git_records(project, checkout)));
    results.push(cache());
    Ok(results.into_iter().filter_map(Result::transpose).collect())
}

fn hooks(site: Result<Site>, project: &Project) -> Result<Option<String>> {
    let site = site?;
    let file = project.relative(&site.path);
    let was_there = site.uninstall().with_context(|| format!("{file} is left as it is"))?;
    Ok(was_there.then(|| format!("{}: removed agnt's hooks from {file}", site.host.name())))
}

/// Only the client knows all the places in which it keeps a plugin.
fn plugin(survey: &Survey, project: &Project) -> Result<Option<String>> {
    let Some((scope, name)) = survey.installed_plugin() else {
        return Ok(None);
    };
    let host = survey.host.name();
    let removal = match survey.host {
        Agent::Claude => vec!["plugin", "uninstall", name, "--scope", scope],
        Agent::Codex => vec!["plugin", "remove", name],
        _ => vec!["plugin", "uninstall", name],
    };
    client(host, &removal, project)?;
    // Any other marketplace is the person's own, and has more in it.
    if name == "agnt@agnt" {
        client(host, &["plugin", "marketplace", "remove", "agnt"], project)?;
    }
    Ok(Some(format!("{host}: removed the plugin")))
}

fn client(host: &str, arguments: &[&str], project: &Project) -> Result<()> {
    let failed = format!("`{host} {}` failed", arguments.join(" "));
    let program = environment::find_program(host).with_context(|| format!("{failed}: `{host}` is not on PATH"))?;
    let output = Command::new(program).args(arguments).current_dir(&project.root).stdin(Stdio::null()).output();
    let output = output.with_context(|| failed.clone())?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{failed}: {}", one_line(&said, 400));
    Ok(())
}

/// The person wrote that line, perhaps with more in it.
fn status_line(survey: &Survey) -> Result<Option<String>> {
    match survey.setting("/statusLine/command").filter(|_| survey.host == Agent::Claude) {
        Some((file, line)) if line.as_str().is_some_and(|line| line.contains("agnt statusline")) => {
            bail!("`statusLine` in {} still runs `agnt statusline`; take that out by hand", file.path)
        }
        _ => Ok(None),
    }
}

/// It holds a workflow that someone wrote, and copies of work that `restore` undid.
fn folder(project: &Project) -> Result<Option<String>> {
    let folder = project.root.join(".agnt");
    if !folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return Ok(None);
    }
    let kept: Utf8PathBuf = tempfile::Builder::new().prefix("agnt-removed-").tempdir()?.keep().try_into()?;
    crate::system::platform::make_private(kept.as_std_path())?;
    copy_files(&folder, &kept).context(".agnt/ is left as it is, since no copy of it could be kept")?;
    fs::remove_dir_all(&folder).context("cannot remove .agnt/")?;
    Ok(Some(format!("removed .agnt/; a copy is in {kept}, until the system clears that away")))
}

fn copy_files(from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in from.read_dir_utf8()? {
        let entry = entry?;
        let (kind, target) = (entry.file_type()?, to.join(entry.file_name()));
        if kind.is_dir() {
            copy_files(entry.path(), &target)?;
        } else if kind.is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

/// Other worktrees keep their runs.
fn git_records(project: &Project, checkout: &Checkout) -> Result<Option<String>> {
    project.trees().inspect(|trees| trees.drop_refs());
    project.mark_no_run();
    let exclude = checkout.git_dir.join("info/exclude");
    if let Some(rules) = fs::read_to_string(&exclude).ok().filter(|rules| rules.contains(EXCLUDE_RULES)) {
        files::replace(&exclude, rules.replace(EXCLUDE_RULES, "").as_bytes())?;
    }
    Ok(remove_folder(&checkout.git_dir.join("agnt"))?.then(|| "removed agnt's records from the git directory".into()))
}

fn cache() -> Result<Option<String>> {
    let Some(folder) = environment::cache_folder().map(|cache| cache.join("agnt")) else {
        return Ok(None);
    };
    Ok(remove_folder(&folder)?.then(|| format!("removed {folder}")))
}

fn remove_folder(folder: &Utf8Path) -> Result<bool> {
    if !folder.exists() {
        return Ok(false);
    }
    fs::remove_dir_all(folder).map(|()| true).with_context(|| format!("cannot remove {folder}"))
}
