//! File locks. The system lets go of one when its holder dies.

use std::fs::{File, OpenOptions};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::Project;

/// Held until dropped. The lock has a file of its own, since a rename replaces the state file's
/// inode.
pub struct Lock(File);

// The standard library has methods of the same names, which would win a plain method call.
impl Project {
    /// None if there is nothing to lock yet. Works where the git directory is read-only.
    pub(super) fn lock_for_reading(&self) -> Option<Lock> {
        let file = File::open(self.vault.join("state.lock")).ok()?;
        fs2::FileExt::lock_shared(&file).ok()?;
        Some(Lock(file))
    }

    pub fn lock(&self) -> Result<Lock> {
        let file = open(&self.in_vault("state.lock")?)?;
        fs2::FileExt::lock_exclusive(&file).context("cannot lock the run's state")?;
        Ok(Lock(file))
    }

    /// None while a gate is running.
    pub fn try_lock_gate(&self) -> Result<Option<Lock>> {
        try_file(&self.in_vault("gate.lock")?)
    }

    /// None while `agnt run` is driving.
    pub fn try_lock_driver(&self) -> Result<Option<Lock>> {
        try_file(&self.in_vault("driver.lock")?)
    }

    pub fn is_gate_running(&self) -> bool {
        is_held(&self.vault.join("gate.lock"))
    }

    /// Whether a gate or `agnt run` is running in this checkout.
    pub fn is_at_work(&self) -> bool {
        self.is_gate_running() || is_held(&self.vault.join("driver.lock"))
    }

    /// This checkout, or another of the repository, in which a gate or `agnt run` is running.
    pub fn checkout_at_work(&self) -> Option<Utf8PathBuf> {
        let others =
            self.worktree_tops().into_iter().filter(|top| top.exists()).map(|top| Self::at(&top));
        [self.clone()].into_iter().chain(others).find(Self::is_at_work).map(|project| project.root)
    }
}

/// Makes no file.
pub(super) fn is_held(path: &Utf8Path) -> bool {
    File::open(path).is_ok_and(|file| fs2::FileExt::try_lock_shared(&file).is_err())
}

pub(super) fn try_file(path: &Utf8Path) -> Result<Option<Lock>> {
    let file = open(path)?;
    match fs2::FileExt::try_lock_exclusive(&file) {
        Ok(()) => Ok(Some(Lock(file))),
        Err(error) if error.raw_os_error() == fs2::lock_contended_error().raw_os_error() => {
            Ok(None)
        }
        Err(error) => Err(error).with_context(|| format!("cannot lock {path}")),
    }
}

fn open(path: &Utf8Path) -> Result<File> {
    if path.is_symlink() {
        std::fs::remove_file(path)?;
    }
    let opened = OpenOptions::new().write(true).create(true).truncate(false).open(path);
    opened.with_context(|| format!("cannot open {path}"))
}

impl Drop for Lock {
    /// A child between its fork and its exec shares the file, so closing alone might not free it.
    fn drop(&mut self) {
        fs2::FileExt::unlock(&self.0).ok();
    }
}
