//! Brings into the copy what git ignores and the tests may need.

use std::fs;

use anyhow::Result;
use camino::Utf8Path;

use super::mirror::{MOST_BYTES, Mirror, entries_to_copy, is_left_behind, link};
use super::{Workspace, cargo, yarn};

const MOST_FOLDER_FILES: usize = 5_000;

/// `path` is from the top of the checkout.
pub fn bring(workspace: &Workspace, path: &str) -> Result<()> {
    let from = workspace.checkout.join(path);
    let to = workspace.copy.join(path);
    // The tree that was checked out has this itself. What it has no copy of is an empty folder in
    // it.
    let is_taken = to.symlink_metadata().is_ok()
        && !to.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    if is_taken || path.split('/').any(is_left_behind) || !workspace.holds(&to) {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(&workspace.copy))?;
    if from.is_file() {
        fs::remove_dir(&to).ok();
    }
    if cargo::is_build_folder(&from) {
        return link(&cargo::build_folder(workspace), &to);
    }
    if yarn::is_package_map(&from) {
        return yarn::copy_package_map(&from, &to);
    }
    let packages = Mirror {
        checkout: &workspace.checkout,
        copy: &workspace.copy,
        is_linked: is_package,
        holds_packages: true,
        links_large_files: workspace.is_confined,
    };
    if is_of_node_or_python(&from) {
        return packages.folder(&from, &to);
    }
    if !from.is_symlink() && is_vendored(&from) {
        return Mirror { is_linked: is_vendored_package, ..packages }.folder(&from, &to);
    }
    if from.is_symlink() || !from.is_dir() || is_portable(workspace, &from) {
        return Mirror { is_linked: |_| false, holds_packages: false, ..packages }
            .entry(&from, &to);
    }
    log::debug!("the ignored folder {path} is not copied: it is large, or newer than the run");
    Ok(())
}

/// Copies `path` if it is a folder of installed packages that is not there yet. Nothing small is
/// linked, since an agent may install and remove packages in it.
pub fn copy_packages(checkout: &Utf8Path, copy: &Utf8Path, path: &str) -> Result<bool> {
    let from = checkout.join(path);
    let to = copy.join(path);
    if !(is_of_node_or_python(&from) || is_vendored(&from)) || to.symlink_metadata().is_ok() {
        return Ok(false);
    }
    Mirror { checkout, copy, is_linked: |_| false, holds_packages: true, links_large_files: true }
        .folder(&from, &to)?;
    Ok(true)
}

fn is_of_node_or_python(folder: &Utf8Path) -> bool {
    folder.file_name() == Some("node_modules") || folder.join("pyvenv.cfg").is_file()
}

/// Other people's code is linked. All around it is copied, for that is where the paths to the
/// checkout are, and where tools write.
fn is_package(folder: &Utf8Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    let parent = folder.parent().and_then(Utf8Path::file_name).unwrap_or_default();
    let is_store = matches!(name, ".pnpm" | ".bun" | ".deno" | ".store");
    // No package's name has a dot in front. Such a folder is a tool's own, as `.bin` and `.prisma`
    // are.
    let is_around_packages = name.starts_with(['@', '.']) && !is_store;
    let is_own_install = folder.join("direct_url.json").exists();
    (matches!(parent, "node_modules" | "site-packages" | "share" | "include")
        || parent.starts_with('@'))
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
    folder.parent().is_some_and(is_vendored)
        && !matches!(folder.file_name(), Some("composer" | "bin"))
}

/// Whether a folder is small, and older than the run, so that it cannot hold a build of the new
/// code.
fn is_portable(workspace: &Workspace, folder: &Utf8Path) -> bool {
    let mut pending = vec![folder.to_owned()];
    let mut files = 0;
    let mut bytes = 0;
    while let Some(folder) = pending.pop() {
        for entry in entries_to_copy(&folder) {
            let Ok(found) = entry.metadata() else {
                return false;
            };
            files += 1;
            bytes += found.len();
            let is_new =
                found.is_file() && found.modified().is_ok_and(|time| time > workspace.run_began);
            if is_new || files > MOST_FOLDER_FILES || bytes > MOST_BYTES {
                return false;
            }
            pending.extend(found.is_dir().then(|| entry.into_path()));
        }
    }
    true
}
