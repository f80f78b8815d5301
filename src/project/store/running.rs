//! Which checks are running now, for the status line. Each has a file, named after its process.

use std::fs;

use camino::Utf8PathBuf;

use super::{Project, files};
use crate::project::system::{self, platform};

const PREFIX: &str = "running-";

/// The check counts as running for as long as this lives.
pub struct Running(Utf8PathBuf);

impl Project {
    /// None where the vault cannot be written, as in an agent's sandbox.
    pub fn note_running(&self, name: &str) -> Option<Running> {
        let file = format!("{PREFIX}{}-{}", std::process::id(), system::short_digest(name));
        let path = self.vault.join(file);
        files::append(&path, name.as_bytes()).ok()?;
        Some(Running(path))
    }

    /// Clears away what killed gates have left.
    pub fn running(&self) -> Vec<String> {
        let mut names = Vec::new();
        for entry in files::entries(&self.vault) {
            let Some(rest) = entry.file_name().strip_prefix(PREFIX) else {
                continue;
            };
            let process = rest.split('-').next().and_then(|process| process.parse().ok());
            match process.is_some_and(platform::is_alive) {
                true => names.extend(files::read_text(entry.path(), 4096).ok().flatten()),
                false => drop(Running(entry.into_path())),
            }
        }
        names.sort();
        names
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        fs::remove_file(&self.0).ok();
    }
}
