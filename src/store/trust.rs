//! What a person has allowed in a repository. It is kept in the git directory, which no clone brings and all
//! worktrees share.

use std::fs;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;

use super::{Project, files};
use crate::system::{self, git::Git};

const TRUSTED: &str = "trusted";
const UNCONFINED: &str = "unconfined";

impl Project {
    fn trust_record(&self, name: &str) -> Option<Utf8PathBuf> {
        Some(self.checkout.as_ref()?.common_dir().join("agnt").join(name))
    }

    pub(super) fn was_trusted(&self) -> bool {
        self.trust_record(TRUSTED).is_some_and(|path| path.exists())
    }

    /// A workflow that git tracks may have come with a clone, and its checks are commands.
    pub fn trusts(&self, file: &str) -> bool {
        if self.checkout.is_none() {
            return true;
        }
        // Asking about the folders too catches a tracked symlink, or a submodule, in their place.
        let is_untracked = |listing: String| {
            !listing.split('\0').any(|tracked| {
                let tracked = tracked.to_lowercase();
                !tracked.is_empty() && (file.to_lowercase() + "/").starts_with(&(tracked + "/"))
            })
        };
        self.was_trusted()
            || Git::at(&self.root).text(&["ls-files", "-z", "--", ":(icase).agnt"]).is_ok_and(is_untracked)
    }

    pub fn trust(&self) -> Result<()> {
        let Some(checkout) = &self.checkout else {
            return Ok(());
        };
        if !self.was_trusted() {
            // It went with the trust that it was given with.
            self.set_unconfined(false)?;
        }
        let folder = files::make_folder(&checkout.common_dir(), "agnt")?;
        files::replace(&folder.join(TRUSTED), format!("{}\n", system::now()).as_bytes())
    }

    /// Whether trials may run without the operating system's confinement.
    pub fn allows_unconfined(&self) -> bool {
        self.was_trusted() && self.trust_record(UNCONFINED).is_some_and(|path| path.exists())
    }

    /// Comes after [`Self::trust`], and only ever on a person's word.
    pub fn set_unconfined(&self, is_allowed: bool) -> Result<()> {
        let Some(path) = self.trust_record(UNCONFINED) else {
            return Ok(());
        };
        if is_allowed {
            return files::replace(&path, format!("{}\n", system::now()).as_bytes());
        }
        if path.exists() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {path}"))?;
        }
        Ok(())
    }
}
