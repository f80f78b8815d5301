//! Where a checkout and its git directory lie, told without starting git.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use crate::project::system;

#[derive(Debug, Clone)]
pub struct Checkout {
    pub top: Utf8PathBuf,
    pub git_dir: Utf8PathBuf,
}

impl Checkout {
    pub fn at(top: &Utf8Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let git_dir = match dot_git.metadata().ok()?.is_dir() {
            true => dot_git,
            false => system::real(
                &top.join(fs::read_to_string(&dot_git).ok()?.strip_prefix("gitdir:")?.trim()),
            )?,
        };
        git_dir.join("HEAD").exists().then(|| Self { top: top.to_owned(), git_dir })
    }

    /// Read without starting git, since every run's end asks. None where refs are not kept as
    /// files.
    pub fn branch(&self) -> Option<String> {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        Some(head.trim_end().strip_prefix("ref: refs/heads/")?.to_owned())
            .filter(|name| name != ".invalid")
    }

    /// The git directory that all worktrees of the repository share.
    pub fn common_dir(&self) -> Utf8PathBuf {
        match fs::read_to_string(self.git_dir.join("commondir")) {
            Ok(relative) => self.git_dir.join(relative.trim_end()),
            Err(_) => self.git_dir.clone(),
        }
    }
}
