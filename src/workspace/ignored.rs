//! Brings into the copy what git ignores and the tests may need.

use std::fs;

use anyhow::Result;
use camino::Utf8Path;

use super::{Tenancy, Workspace, cargo};
use crate::policy::CACHES;
use crate::system::platform;

/// A larger file is linked, since it is a program or data, and names no path.
const LARGEST_COPIED: u64 = 1 << 20;
const MOST_FOLDER_BYTES: u64 = 64 << 20;
const MOST_FOLDER_FILES: usize = 5_000;

const LEFT_BEHIND: [&str; 9] = [".agnt", ".claude", ".git", ".cache", ".vite", ".vite-temp", ".turbo", ".tox", ".nox"];

/// `path` is from the top of the checkout.
pub fn bring(workspace: &Workspace, path: &str) -> Result<()> {
    let (from, to) = (workspace.checkout.join(path), workspace.copy.join(path));
    // The tree that was checked out has this itself. What it has no copy of is an empty folder in it.
    let is_taken = to.symlink_metadata().is_ok() && !to.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    if is_taken || path.split('/').any(is_left_behind) {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(&workspace.copy))?;
    if from.is_file() {
        fs::remove_dir(&to).ok();
    }
    if cargo::is_build_folder(&from) {
        fs::create_dir_all(cargo::build_folder(workspace))?;
        return Ok(platform::symlink(cargo::build_folder(workspace).as_std_path(), to.as_std_path())?);
    }
    if from.file_name() == Some("node_modules") || from.join("pyvenv.cfg").is_file() {
        return mirror_folder(workspace, &from, &to, is_package);
    }
    if !from.is_symlink() && is_vendored(&from) {
        return mirror_folder(workspace, &from, &to, is_vendored_package);
    }
    if from.is_symlink() || !from.is_dir() || is_portable(workspace, &from) {
        return mirror(workspace, &from, &to, |_| false);
    }
    Ok(())
}

/// Copies `path` if it is a folder of installed packages that is not there yet. Nothing small is linked,
/// since an agent may install and remove packages in it.
pub fn copy_packages(workspace: &Workspace, path: &str) -> Result<bool> {
    let (from, to) = (workspace.checkout.join(path), workspace.copy.join(path));
    let holds_packages =
        from.file_name() == Some("node_modules") || from.join("pyvenv.cfg").is_file() || is_vendored(&from);
    if !holds_packages || to.symlink_metadata().is_ok() {
        return Ok(false);
    }
    mirror_folder(workspace, &from, &to, |_| false).map(|()| true)
}

fn is_left_behind(name: &str) -> bool {
    LEFT_BEHIND.contains(&name) || CACHES.contains(&name)
}

/// Other people's code is linked. All around it is copied, for that is where the paths to the
/// checkout are, and where tools write.
fn is_package(folder: &Utf8Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    let parent = folder.parent().and_then(Utf8Path::file_name).unwrap_or_default();
    let is_store = matches!(name, ".pnpm" | ".bun" | ".deno" | ".store");
    // No package's name has a dot in front. Such a folder is a tool's own, as `.bin` and `.prisma` are.
    let is_around_packages = name.starts_with(['@', '.']) && !is_store;
    let is_own_install = folder.join("direct_url.json").exists();
    (matches!(parent, "node_modules" | "site-packages" | "share" | "include") || parent.starts_with('@'))
        && !is_around_packages
        && !is_own_install
}

/// Where Composer, Bundler and Mix install packages.
fn is_vendored(folder: &Utf8Path) -> bool {
    let has_beside = |manifest: &str| folder.with_file_name(manifest).is_file();
    match folder.file_name() {
        Some("vendor") => folder.is_dir() && (has_beside("composer.json") || has_beside("Gemfile")),
        Some("deps") => folder.is_dir() && has_beside("mix.exs"),
        _ => folder.is_dir() && folder.ends_with("vendor/bundle"),
    }
}

/// Composer's loader finds the project from its own real path, so it has to lie in the copy.
fn is_vendored_package(folder: &Utf8Path) -> bool {
    folder.parent().is_some_and(is_vendored) && !matches!(folder.file_name(), Some("composer" | "bin"))
}

fn mirror(workspace: &Workspace, from: &Utf8Path, to: &Utf8Path, is_linked: fn(&Utf8Path) -> bool) -> Result<()> {
    // What cannot be read is of no use to the tests either.
    let Ok(found) = from.symlink_metadata() else {
        return Ok(());
    };
    if found.is_symlink() {
        let target = workspace.turned(from.read_link_utf8()?.as_str());
        platform::symlink(target.as_ref(), to.as_std_path())?;
    } else if (found.is_dir() && is_linked(from))
        || (found.is_file() && found.len() > LARGEST_COPIED && is_linkable(from))
    {
        platform::symlink(from.as_std_path(), to.as_std_path())?;
    } else if found.is_dir() {
        mirror_folder(workspace, from, to, is_linked)?;
    } else if found.is_file()
        && found.len() <= MOST_FOLDER_BYTES
        && let Ok(bytes) = fs::read(from)
    {
        fs::write(
            to,
            String::from_utf8(bytes).map_or_else(|error| error.into_bytes(), |text| workspace.turned(&text).into()),
        )?;
        fs::set_permissions(to, found.permissions())?;
    } else if found.is_file() && matches!(workspace.tenancy, Tenancy::Worktree) {
        platform::symlink(from.as_std_path(), to.as_std_path())?;
    }
    Ok(())
}

/// A test may write to a database or a log, and would do so through a link.
fn is_linkable(file: &Utf8Path) -> bool {
    platform::is_program(file.as_std_path())
        || matches!(file.extension(), Some("so" | "dylib" | "dll" | "pyd" | "node"))
}

fn mirror_folder(
    workspace: &Workspace,
    from: &Utf8Path,
    to: &Utf8Path,
    is_linked: fn(&Utf8Path) -> bool,
) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in from.read_dir_utf8().into_iter().flatten().flatten().filter(|entry| !is_left_behind(entry.file_name()))
    {
        mirror(workspace, entry.path(), &to.join(entry.file_name()), is_linked)?;
    }
    Ok(())
}

/// Whether a folder is small, and older than the run, so that it cannot hold a build of the new code.
fn is_portable(workspace: &Workspace, folder: &Utf8Path) -> bool {
    let (mut pending, mut files, mut bytes) = (vec![folder.to_owned()], 0, 0);
    while let Some(folder) = pending.pop() {
        for entry in
            folder.read_dir_utf8().into_iter().flatten().flatten().filter(|entry| !is_left_behind(entry.file_name()))
        {
            let Ok(found) = entry.metadata() else {
                return false;
            };
            (files, bytes) = (files + 1, bytes + found.len());
            let is_new = found.is_file() && found.modified().is_ok_and(|time| time > workspace.run_began);
            if is_new || files > MOST_FOLDER_FILES || bytes > MOST_FOLDER_BYTES {
                return false;
            }
            pending.extend(found.is_dir().then(|| entry.into_path()));
        }
    }
    true
}
