//! What the repository knows of its worktrees' runs, also once a worktree is removed.

use std::fs;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;

use super::{Project, files, witness};
use crate::project::git::{Checkout, Git};
use crate::project::system;

const RUN_COPIES: &str = "agnt/worktree-runs";

/// The folder of the worktrees that `agnt run` makes.
pub fn home(checkout: &Checkout) -> Utf8PathBuf {
    format!("{}.agnt", checkout.top).into()
}

impl Project {
    pub fn has_had_run(&self) -> bool {
        self.vault.join(witness::NAME).exists()
    }

    /// The tops of those that `agnt run` made, and left before their run began.
    pub fn worktrees_without_run(&self) -> Vec<Utf8PathBuf> {
        let Some(checkout) = &self.checkout else {
            return Vec::new();
        };
        let mut tops = self.worktree_tops();
        tops.retain(|top| {
            let inner = Self::at(top);
            top.starts_with(home(checkout))
                && top.exists()
                && !inner.has_had_run()
                && !inner.is_at_work()
        });
        tops
    }

    /// This one's too.
    pub(super) fn worktree_tops(&self) -> Vec<Utf8PathBuf> {
        let listing = self
            .checkout
            .as_ref()
            .and_then(|checkout| Git::at(&checkout.top).ask(&["worktree", "list", "--porcelain"]))
            .unwrap_or_default();
        listing
            .lines()
            .filter_map(|line| line.strip_prefix("worktree "))
            .map(Utf8PathBuf::from)
            .collect()
    }

    /// An empty stand-in for this project, in which a run outlasts the worktree. None in the main
    /// checkout.
    pub fn new_run_copy(&self, id: &str) -> Result<Option<Self>> {
        let Some(checkout) =
            self.checkout.as_ref().filter(|checkout| checkout.git_dir != checkout.common_dir())
        else {
            return Ok(None);
        };
        let copies = files::make_private_folder(&checkout.common_dir(), RUN_COPIES)?;
        let root = copies.join(self.prefix()).join(id);
        if root.exists() {
            fs::remove_dir_all(&root).with_context(|| format!("cannot replace {root}"))?;
        }
        fs::create_dir_all(&root).with_context(|| format!("cannot make {root}"))?;
        Ok(Some(Self::new(root, None)))
    }

    pub fn run_copy(&self, id: &str) -> Option<Self> {
        let root = system::real(&self.run_copies_folder()?.join(id))?;
        Some(Self::new(root, None))
    }

    /// The runs that [`Self::run_copy`] has, oldest first.
    pub fn copied_runs(&self) -> Vec<String> {
        let entries =
            self.run_copies_folder().into_iter().flat_map(|folder| files::entries(&folder));
        let copies = entries.filter(|entry| entry.path().join(".agnt").is_dir());
        let mut ids: Vec<String> = copies.map(|entry| entry.file_name().to_owned()).collect();
        ids.sort();
        ids
    }

    fn run_copies_folder(&self) -> Option<Utf8PathBuf> {
        Some(self.in_repository(RUN_COPIES)?.join(self.prefix()))
    }
}
