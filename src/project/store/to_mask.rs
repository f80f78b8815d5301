//! What has to be masked in a project: the values in its files for secrets, and what its run has
//! come across.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Project, files, upgrade};
use crate::project::git::Git;
use crate::project::system::secrets;
use crate::report::secrets::{in_settings, is_in_settings};
use crate::rules::run::Run;

const TO_MASK: &str = "to-mask.json";
const MOST_FILES: usize = 100;

#[derive(Default, Serialize, Deserialize)]
struct ToMask {
    run: String,
    /// The files for secrets that the checkout had when the run began. Their values are not copied
    /// here.
    files: BTreeSet<Utf8PathBuf>,
    /// What the witness holds, for a process that has not seen the request or lacks the variable.
    met: BTreeSet<String>,
}

impl Project {
    fn stored_to_mask(&self) -> ToMask {
        self.read_record(TO_MASK).unwrap_or_default()
    }

    /// From now on, this process masks the project's secrets.
    pub fn recall_secrets(&self) {
        self.recall(&self.stored_to_mask());
    }

    /// And those of `run`, which may be an earlier one.
    pub fn recall_secrets_of(&self, run: &Run) {
        let stored = self.stored_to_mask();
        self.recall(&stored);
        if stored.run != run.id {
            secrets::remember(&run.request().unwrap_or_default());
            upgrade::recall_listed_secrets(&self.root.join(run.folder()));
        }
    }

    /// Outside a run there is no list of the files for secrets to go by.
    pub fn recall_secrets_of_checkout(&self) {
        self.recall(&ToMask { files: self.find_settings(), ..self.stored_to_mask() });
    }

    fn recall(&self, stored: &ToMask) {
        secrets::remember_these(stored.met.iter().map(String::as_str));
        let paths: BTreeSet<Utf8PathBuf> =
            settings_in(&self.root).into_iter().chain(stored.files.clone()).collect();
        for path in paths {
            let text = files::read_text(&path, 1 << 20).ok().flatten().unwrap_or_default();
            // A database's password is often the project's name, and masking that would break every
            // path.
            let is_in_path = |secret: &str| self.root.as_str().contains(secret);
            secrets::remember_these(
                in_settings(&text).into_iter().filter(|secret| !is_in_path(secret)),
            );
        }
    }

    /// Comes before anything of `run` is written.
    pub(super) fn begin_masking(&self, run: &Run) -> Result<()> {
        self.recall_secrets_of(run);
        if self.stored_to_mask().run == run.id {
            return Ok(());
        }
        let stored =
            ToMask { run: run.id.clone(), files: self.find_settings(), met: BTreeSet::new() };
        self.recall(&stored);
        // Masking is what marks the request's secrets as met.
        secrets::mask(&run.request().unwrap_or_default());
        self.keep(stored)
    }

    /// For the run's later processes.
    pub fn keep_secrets(&self) -> Result<()> {
        let stored = self.stored_to_mask();
        if secrets::met().is_subset(&stored.met) {
            return Ok(());
        }
        self.keep(stored)
    }

    fn keep(&self, mut stored: ToMask) -> Result<()> {
        stored.met.extend(secrets::met());
        self.write_record(TO_MASK, &stored)
    }

    fn find_settings(&self) -> BTreeSet<Utf8PathBuf> {
        let Some(checkout) = &self.checkout else {
            return BTreeSet::new();
        };
        // With the ignored files, but with a folder such as node_modules as one entry.
        let listing = Git::at(&checkout.top).paths(&[
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--directory",
        ]);
        let mut found = Vec::new();
        for entry in listing.unwrap_or_default() {
            if entry.ends_with('/') {
                found.extend(settings_in(&checkout.top.join(entry)));
            } else if is_in_settings(&entry) {
                found.push(checkout.top.join(entry));
            }
        }
        found.into_iter().take(MOST_FILES).collect()
    }
}

fn settings_in(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    files::entries(folder)
        .filter(|entry| is_in_settings(entry.file_name()))
        .map(|entry| entry.into_path())
        .collect()
}
