//! The files in the checkout that `agnt run` itself writes to, which are no change of the agent's.

use std::fs;

use anyhow::{Context, Result, bail};
use camino::Utf8PathBuf;

use crate::project::git::{self, Git};
use crate::project::store::{Project, files};
use crate::project::system::platform;

/// Keeps them from git too, until it is dropped, since an agent's `git add -A` would commit them.
pub struct OwnLog {
    exclude: Utf8PathBuf,
    rules: String,
}

impl OwnLog {
    pub fn hide(project: &Project) -> Result<Option<Self>> {
        let (Some(checkout), Some(trees)) = (&project.checkout, project.trees()) else {
            return Ok(None);
        };
        let output = platform::OutputFiles::find().context("cannot tell where the output goes")?;
        if output.is_empty() {
            return Ok(None);
        }
        let listing = Git::at(&checkout.top).bytes(&[
            "ls-files",
            "-z",
            "-t",
            "--cached",
            "--others",
            "--exclude-standard",
        ])?;
        let mut rules = String::new();
        for entry in git::entries(&listing).map(String::from_utf8_lossy) {
            let (tag, path) = entry.split_at(2);
            if !output.contains(checkout.top.join(path).as_std_path()) {
                continue;
            }
            if tag != "? " {
                bail!(
                    "the output goes to {path}, which git tracks, so it would count as the agent's \
                     change; choose another file"
                );
            }
            rules += &format!("\n# agnt run is writing to this\n/{}\n", git::literal_pattern(path));
        }
        if rules.is_empty() {
            return Ok(None);
        }
        let exclude = files::make_folder(&checkout.common_dir(), "info")?.join("exclude");
        files::append(&exclude, rules.as_bytes())?;
        trees.also_ignore(&rules)?;
        Ok(Some(Self { exclude, rules }))
    }
}

impl Drop for OwnLog {
    /// If this fails, or never runs, git only goes on ignoring the log.
    fn drop(&mut self) {
        if let Ok(text) = fs::read_to_string(&self.exclude) {
            fs::write(&self.exclude, text.replace(&self.rules, "")).ok();
        }
    }
}
