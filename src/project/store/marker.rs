//! A file beside the vault that stands for as long as a run does. It shows that a run's records
//! were deleted, and holds the room that `cancel` needs on a full disk.

use std::fs::{self, File};

use camino::Utf8PathBuf;

use super::Project;

const RESERVE: u64 = 512 << 10;

/// A run works without it, so no failure here is an error.
impl Project {
    pub(super) fn marker(&self) -> Option<Utf8PathBuf> {
        Some(self.checkout.as_ref()?.git_dir.join("agnt-run"))
    }

    pub(super) fn mark_run(&self) {
        if let Some(file) = self.marker().and_then(|marker| File::create_new(marker).ok()) {
            fs2::FileExt::allocate(&file, RESERVE).ok();
        }
    }

    pub fn mark_no_run(&self) {
        self.marker().and_then(|marker| fs::remove_file(marker).ok());
    }

    pub fn free_reserve(&self) {
        let marker = self.marker().filter(|marker| !marker.is_symlink());
        marker.and_then(|marker| File::options().write(true).truncate(true).open(marker).ok());
    }

    pub fn has_vanished_run(&self) -> bool {
        !self.has_had_run() && self.marker().is_some_and(|marker| marker.exists())
    }
}
