//! Marks sessions that began by clearing the context, until their transcript has been searched for a plan.
//! A mark is a file of its own, so that a tool call pays one `stat` to learn that there is none.

use std::{fs, io};

use anyhow::{Context, Result};

use super::{Project, files};
use crate::project::system;

/// Each registration of the hook has its own mark, since a run listens to only one of them.
fn file_name(session: &str, via: &str) -> String {
    format!("cleared-{}", &system::digest(&[session.as_bytes(), &[0], via.as_bytes()])[..16])
}

impl Project {
    pub fn mark_cleared(&self, session: &str, via: &str) -> Result<()> {
        files::replace(&self.in_vault(&file_name(session, via))?, b"")
    }

    pub fn is_marked_cleared(&self, session: &str, via: &str) -> bool {
        self.vault.join(file_name(session, via)).exists()
    }

    /// Of hooks that run side by side, only one gets true.
    pub fn take_cleared_mark(&self, session: &str, via: &str) -> Result<bool> {
        let path = self.vault.join(file_name(session, via));
        match fs::remove_file(&path) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error).with_context(|| format!("cannot remove {path}")),
        }
    }
}
