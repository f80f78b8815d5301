//! The project's files as they were before a lint was tried, byte for byte.
//!
//! A git snapshot would not do: it converts line endings, and there may be no repository.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use tempfile::TempDir;

use crate::parse::code::paths;
use crate::project::git::{self, Git};
use crate::project::store::Project;
use crate::project::system::platform;

/// A larger file is data, which no lint rewrites.
const LARGEST: u64 = 8 << 20;
/// Where there is no git to say what is ignored.
const INSTALLED_OR_BUILT: [&str; 4] = ["node_modules", "target", "venv", "__pycache__"];

pub struct Backup {
    top: PathBuf,
    folder: TempDir,
    files: Vec<(PathBuf, Metadata)>,
}

/// What a command did to the files.
#[derive(Default)]
pub struct Undone {
    /// Changed or deleted, and now put back.
    pub restored: Vec<String>,
    /// Sources that were written anew with the text that they had.
    pub touched: Vec<String>,
    /// Holds the versions that were replaced, since a person may have saved one of them meanwhile.
    pub replaced_in: Option<Utf8PathBuf>,
}

impl Undone {
    /// A package manager brings its lock file up to date whatever it is asked to run.
    pub fn rewritten(&self) -> Vec<String> {
        self.restored
            .iter()
            .chain(&self.touched)
            .filter(|path| !paths::is_lock_file(path))
            .cloned()
            .collect()
    }
}

impl Backup {
    pub fn take(project: &Project) -> Result<Self> {
        let top: PathBuf =
            project.checkout.as_ref().map_or(&project.root, |checkout| &checkout.top).into();
        let mut backup =
            Self { top, folder: private_folder("agnt-before-lint-")?, files: Vec::new() };
        backup.add_folder(Path::new(""))?;
        Ok(backup)
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        for name in names_in(&self.top.join(folder))? {
            let path = folder.join(name);
            let file = self.top.join(&path);
            match file.symlink_metadata() {
                Ok(found) if found.is_dir() => self.add_folder(&path)?,
                Ok(found)
                    if found.is_file()
                        && found.len() <= LARGEST
                        && fs::File::open(&file).is_ok() =>
                {
                    copy(&file, &self.folder.path().join(&path))?;
                    self.files.push((path, found));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// If this fails, the backup stays.
    pub fn restore(mut self) -> Result<Undone> {
        self.folder.disable_cleanup(true);
        let undone = self.restore_all().with_context(|| {
            format!(
                "cannot undo what the lint wrote; your files as they were are in {}",
                self.folder.path().display()
            )
        })?;
        self.folder.disable_cleanup(false);
        Ok(undone)
    }

    fn restore_all(&self) -> Result<Undone> {
        let mut undone = Undone::default();
        for (path, before) in &self.files {
            let file = self.top.join(path);
            let saved = self.folder.path().join(path);
            let name = path.to_string_lossy().into_owned();
            let now = file.symlink_metadata().ok();
            if let Some(now) = &now
                && now.permissions() == before.permissions()
                && fs::read(&file)? == fs::read(&saved)?
            {
                if now.modified()? != before.modified()? && paths::language(&name).is_some() {
                    undone.touched.push(name);
                }
                continue;
            }
            if now.is_some() {
                let folder = match &undone.replaced_in {
                    Some(folder) => folder,
                    None => undone
                        .replaced_in
                        .insert(private_folder("agnt-after-lint-")?.keep().try_into()?),
                };
                copy(&file, &folder.as_std_path().join(path))?;
                fs::remove_file(&file)?;
            }
            copy(&saved, &file)?;
            undone.restored.push(name);
        }
        Ok(undone)
    }
}

/// In a repository, every file that git does not ignore. A repository inside it comes as one
/// folder.
fn names_in(folder: &Path) -> Result<Vec<PathBuf>> {
    if folder.join(".git").exists() {
        let listing = Git::at(folder).unignored(&[])?;
        let mut names: Vec<PathBuf> =
            git::entries(&listing).map(platform::path_from_bytes).collect();
        // A file in conflict is listed for each side.
        names.dedup();
        return Ok(names);
    }
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_left_out = entry.path().is_dir()
            && (name.starts_with('.') || INSTALLED_OR_BUILT.contains(&&*name));
        if !is_left_out {
            names.push(entry.file_name().into());
        }
    }
    Ok(names)
}

fn private_folder(prefix: &str) -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix(prefix).tempdir()?;
    platform::make_private(folder.path())?;
    Ok(folder)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().context("a file has a folder")?)?;
    fs::copy(from, to)
        .with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))?;
    Ok(())
}
