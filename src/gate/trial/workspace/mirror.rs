//! Copies files that git does not hold, with each path into the checkout turned to the copy.

use std::fs;

use anyhow::Result;
use camino::{Utf8DirEntry, Utf8Path};

use super::{entries, turned};
use crate::project::system::platform;
use crate::rules::policy::CACHES;

pub const MOST_BYTES: u64 = 64 << 20;
/// A larger program among installed packages is linked, since it names no path and nothing writes
/// it.
const LARGEST_COPIED_PROGRAM: u64 = 1 << 20;

/// A cache from the checkout may serve old code in the copy.
const LEFT_BEHIND: [&str; 10] = [
    ".agnt",
    ".claude",
    ".git",
    ".cache",
    ".next",
    ".vite",
    ".vite-temp",
    ".turbo",
    ".tox",
    ".nox",
];

pub struct Mirror<'a> {
    pub checkout: &'a Utf8Path,
    pub copy: &'a Utf8Path,
    /// The folders that are linked and not copied.
    pub is_linked: fn(&Utf8Path) -> bool,
    /// Elsewhere a file with an execute bit may be a database.
    pub holds_packages: bool,
    /// Whether a file that is too large to copy is linked, or left out.
    pub links_large_files: bool,
}

pub fn is_left_behind(name: &str) -> bool {
    LEFT_BEHIND.contains(&name) || CACHES.contains(&name)
}

pub fn entries_to_copy(folder: &Utf8Path) -> impl Iterator<Item = Utf8DirEntry> {
    entries(folder).filter(|entry| !is_left_behind(entry.file_name()))
}

impl Mirror<'_> {
    pub fn entry(&self, from: &Utf8Path, to: &Utf8Path) -> Result<()> {
        // What cannot be read is of no use to the tests either.
        let Ok(found) = from.symlink_metadata() else {
            return Ok(());
        };
        if found.is_symlink() {
            return link(
                turned(from.read_link_utf8()?.as_str(), self.checkout, self.copy).as_ref(),
                to,
            );
        }
        if found.is_dir() {
            return if (self.is_linked)(from) { link(from, to) } else { self.folder(from, to) };
        }
        if !found.is_file() {
            return Ok(());
        }
        if self.holds_packages && found.len() > LARGEST_COPIED_PROGRAM && is_program(from) {
            return link(from, to);
        }
        if found.len() > MOST_BYTES {
            return if self.links_large_files { link(from, to) } else { Ok(()) };
        }
        let Ok(bytes) = fs::read(from) else {
            return Ok(());
        };
        match String::from_utf8(bytes) {
            Ok(text) => fs::write(to, turned(&text, self.checkout, self.copy))?,
            Err(binary) => fs::write(to, binary.into_bytes())?,
        }
        Ok(fs::set_permissions(to, found.permissions())?)
    }

    pub fn folder(&self, from: &Utf8Path, to: &Utf8Path) -> Result<()> {
        fs::create_dir_all(to)?;
        for entry in entries_to_copy(from) {
            self.entry(entry.path(), &to.join(entry.file_name()))?;
        }
        Ok(())
    }
}

pub fn link(target: &Utf8Path, link: &Utf8Path) -> Result<()> {
    Ok(platform::symlink(target.as_std_path(), link.as_std_path())?)
}

fn is_program(file: &Utf8Path) -> bool {
    platform::is_program(file.as_std_path())
        || matches!(file.extension(), Some("so" | "dylib" | "dll" | "pyd" | "node"))
}
