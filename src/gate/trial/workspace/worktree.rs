//! A worktree must be the code under test too, though the shell that started agnt was set up for
//! the checkout.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::{entries, ignored, turned, write_redirect};
use crate::project::git::{self, Git};
use crate::project::store::{Project, files};
use crate::project::system::{self, environment, process};

const PYTHON: &str = "python";
const TWIN: &str = "active-environment";
/// Holds the path of the environment that the twin stands for.
const TWIN_OF: &str = "active-environment.txt";

/// Copies the installed packages that the checkout has and the worktree lacks. Gives their folders.
pub fn bring_packages(checkout: &Utf8Path, worktree: &Utf8Path) -> Result<Vec<String>> {
    let untracked = Git::at(checkout).bytes(&["ls-files", "-z", "--others", "--directory"])?;
    let mut brought = Vec::new();
    for path in git::entries(&untracked).map(String::from_utf8_lossy) {
        let path = path.trim_end_matches('/');
        if ignored::copy_packages(checkout, worktree, path)
            .with_context(|| format!("cannot copy {path}"))?
        {
            brought.push(path.to_owned());
        }
    }
    Ok(brought)
}

/// A command that sets `PYTHONPATH` itself would switch the redirection off. So an active
/// environment that lies outside the checkout, and has it installed, gets a twin that has the
/// worktree.
fn copy_active_environment(folder: &Utf8Path, checkout: &Utf8Path, top: &Utf8Path) -> Result<()> {
    let python =
        environment::find_program("python").or_else(|| environment::find_program("python3"));
    let active = python.as_deref().and_then(|python| python.parent()?.parent());
    let Some(active) =
        active.filter(|folder| folder.join("pyvenv.cfg").exists() && !folder.starts_with(checkout))
    else {
        return Ok(());
    };
    let mut pointers = Vec::new();
    for file in
        entries(&active.join("lib")).flat_map(|it| entries(&it.path().join("site-packages")))
    {
        if matches!(file.path().extension(), Some("pth" | "py" | "egg-link"))
            && let Ok(text) = fs::read_to_string(file.path()).map(with_real_paths)
            && text.contains(checkout.as_str())
        {
            pointers.push((file.into_path(), text));
        }
    }
    let twin = folder.join(TWIN);
    if pointers.is_empty() {
        return Ok(());
    }
    ignored::copy_packages(active, &twin, "").with_context(|| format!("cannot copy {active}"))?;
    for (file, text) in pointers {
        // It may be a link to the user's own file, which this must not write through.
        files::replace(
            &twin.join(file.strip_prefix(active)?),
            turned(&text, checkout, top).as_bytes(),
        )?;
    }
    Ok(fs::write(folder.join(TWIN_OF), active.as_str())?)
}

/// A `.pth` file may name the checkout through a link.
fn with_real_paths(text: String) -> String {
    let lines = text.lines().map(|line| {
        let real = if line.starts_with('/') { system::real(line.as_ref()) } else { None };
        format!("{}\n", real.unwrap_or(line.into()))
    });
    lines.collect()
}

pub fn prepare_python(project: &Project, checkout: &Utf8Path) -> Result<()> {
    let folder = project.in_vault(PYTHON)?;
    let top = top_of(project);
    let settings = serde_json::json!({ "checkout": checkout, "copy": top, "only_redirects": true });
    write_redirect(&folder, &settings.to_string())?;
    copy_active_environment(&folder, checkout, top)
}

/// Turns each variable that leads into the checkout to the same place in the worktree, if that
/// exists.
pub fn redirect(command: &mut Command, project: &Project, checkout: &Utf8Path) {
    let top = top_of(project);
    for (name, value) in process::variables(command)
        .into_iter()
        .filter(|(_, value)| value.contains(checkout.as_str()))
    {
        let paths = std::env::split_paths(&value).map(|path| {
            let there = Utf8PathBuf::from(turned(&path.to_string_lossy(), checkout, top));
            if there.exists() { there.into() } else { path }
        });
        command.env(name, std::env::join_paths(paths).unwrap_or(value.into()));
    }
    let Ok(python) = project.in_vault(PYTHON) else {
        return;
    };
    if let Ok(active) = fs::read_to_string(python.join(TWIN_OF)) {
        for name in ["VIRTUAL_ENV", "PATH"] {
            let value = process::variable(command, name)
                .map(|value| turned(&value, active.as_ref(), &python.join(TWIN)));
            command.envs(value.map(|value| (name, value)));
        }
    }
    let earlier = process::variable(command, "PYTHONPATH");
    let folders =
        [python.clone().into()].into_iter().chain(earlier.iter().flat_map(std::env::split_paths));
    command.envs(std::env::join_paths(folders).map(|folders| ("PYTHONPATH", folders)));
    // In a shared folder, each would take the other's build or install for its own.
    for name in ["CARGO_TARGET_DIR", "UV_PROJECT_ENVIRONMENT"] {
        if process::variable(command, name)
            .is_some_and(|folder| Utf8Path::new(&folder).is_absolute())
        {
            command.env(name, python.with_file_name(name.to_lowercase()));
        }
    }
}

fn top_of(project: &Project) -> &Utf8Path {
    project.checkout.as_ref().map_or(&project.root, |checkout| &checkout.top)
}
