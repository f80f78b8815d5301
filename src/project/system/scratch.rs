//! Temporary folders that do not outlast a kill for long.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::platform;

pub const PREFIX: &str = "agnt-tmp-";
const LOCK: &str = ".agnt-lock";

/// A folder for the user alone. It goes when this is dropped, or else at the next
/// [`clear_abandoned`].
pub struct Scratch {
    path: Utf8PathBuf,
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .tempdir()
            .context("cannot make a temporary folder")?;
        platform::make_private(folder.path())?;
        let path = platform::canonical(folder.path())?.try_into()?;
        let mut lock = File::create(folder.path().join(LOCK))?;
        fs2::FileExt::lock_exclusive(&lock)?;
        // Until it has content, the lock may not have been taken yet.
        lock.write_all(b"held")?;
        drop(folder.keep());
        Ok(Self { path, _lock: lock })
    }

    pub fn path(&self) -> &Utf8Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What is left is tried again at the next gate.
        remove_folder(self.path.as_std_path()).ok();
    }
}

/// Removes the folders of processes that were killed. Only space is lost if this fails.
pub fn clear_abandoned() {
    for entry in std::env::temp_dir().read_dir().into_iter().flatten().flatten() {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_folder && entry.file_name().to_string_lossy().starts_with(PREFIX) {
            remove_if_abandoned(&entry.path()).ok();
        }
    }
}

fn remove_if_abandoned(folder: &Path) -> io::Result<()> {
    let lock = File::open(folder.join(LOCK))?;
    if lock.metadata()?.len() == 0 {
        return Ok(());
    }
    fs2::FileExt::try_lock_exclusive(&lock)?;
    remove_folder(folder)
}

/// Also where a test has left read-only folders in it. A folder that is not there is no error.
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            make_writable(folder)?;
            fs::remove_dir_all(folder)
        }
        removed => removed,
    }
}

fn make_writable(folder: &Path) -> io::Result<()> {
    platform::make_private(folder)?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            make_writable(&entry.path())?;
        }
    }
    Ok(())
}
