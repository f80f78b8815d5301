//! What a person has allowed in a repository. It is kept in the git directory, which no clone
//! brings and all worktrees share.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Project, Source, files, provenance, upgrade};
use crate::project::git::Git;
use crate::project::system;
use crate::report::notice::Untrusted;

const TRUSTED: &str = "agnt/trusted";
const UNCONFINED: &str = "agnt/unconfined";
pub(super) const WORKFLOWS: [&str; 2] =
    [":(glob)**/.agnt/workflow.json", ":(glob)**/.agnt/workflows/*.json"];

#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// Whether a command may run, by its digest. Both answers are kept, since one takes a search of
    /// the history.
    commands: BTreeMap<String, bool>,
}

impl Record {
    fn allow(&mut self, commands: impl IntoIterator<Item = String>) {
        self.commands.extend(commands.into_iter().map(|command| (digest(&command), true)));
    }

    fn allows(&self, command: &str) -> Option<bool> {
        self.commands.get(&digest(command)).copied()
    }
}

fn digest(command: &str) -> String {
    system::digest(&[command.as_bytes()])
}

impl Project {
    pub(super) fn was_trusted(&self) -> bool {
        self.in_repository(TRUSTED).is_some_and(|path| path.exists())
    }

    pub fn trusts(&self, source: &Source) -> bool {
        self.distrust(source).is_none()
    }

    /// A workflow's checks are commands, and they may have come with a clone or with a later
    /// commit.
    pub fn distrust(&self, source: &Source) -> Option<Untrusted> {
        self.checkout.as_ref()?;
        let file = source.file.clone();
        if !self.was_trusted() {
            return self.may_track(&file).then_some(Untrusted::Cloned { file });
        }
        let mut record = self.read_trust();
        let mut commands = source.workflow.commands();
        let new: BTreeSet<String> =
            commands.iter().filter(|command| record.allows(command).is_none()).cloned().collect();
        if !new.is_empty() {
            let Ok(foreign) = provenance::foreign(&self.root.join(&file), &new) else {
                return Some(Untrusted::Cloned { file });
            };
            for command in &foreign {
                log::debug!("`{command}` in {file} came in a commit of someone else");
            }
            record
                .commands
                .extend(new.iter().map(|command| (digest(command), !foreign.contains(command))));
            // Where it cannot be written, as in a sandbox, the history is searched again next time.
            self.write_trust(&record).ok();
        }
        commands.retain(|command| record.allows(command) != Some(true));
        (!commands.is_empty()).then_some(Untrusted::Changed { file, commands })
    }

    fn may_track(&self, file: &str) -> bool {
        let Ok(listing) = Git::at(&self.root).paths(&["ls-files", "-z", "--", ":(icase).agnt"])
        else {
            return true;
        };
        // Asking about the folders too catches a tracked symlink, or a submodule, in their place.
        let file = file.to_lowercase() + "/";
        listing.iter().any(|tracked| file.starts_with(&(tracked.to_lowercase() + "/")))
    }

    /// Trusts the commands that this project's workflows have now, and those of the checkout's
    /// other packages.
    pub fn trust(&self) -> Result<()> {
        let Some(checkout) = &self.checkout else {
            return Ok(());
        };
        let arguments = [&["ls-files", "-z", "--"], &WORKFLOWS[..]].concat();
        // Without the list, less is trusted, and the person is told of that when it matters.
        let tracked = Git::at(&checkout.top).paths(&arguments).unwrap_or_default();
        let others = tracked
            .iter()
            .filter_map(|file| Source::read(&checkout.top.join(file), file).transpose());
        let sources: Vec<Source> =
            self.all_workflows().into_iter().chain(others).flatten().collect();
        self.trust_only(&sources)
    }

    pub fn trust_only(&self, sources: &[Source]) -> Result<()> {
        if !self.was_trusted() {
            // It went with the trust that it was given with.
            self.set_unconfined(false)?;
        }
        let mut record = self.read_trust();
        record.allow(sources.iter().flat_map(|source| source.workflow.commands()));
        self.write_trust(&record)
    }

    /// A damaged record trusts no command.
    fn read_trust(&self) -> Record {
        let text = self
            .in_repository(TRUSTED)
            .and_then(|path| fs::read_to_string(path).ok())
            .unwrap_or_default();
        if let Ok(record) = serde_json::from_str(&text) {
            return record;
        }
        let mut record = Record::default();
        if let Some(commands) =
            self.checkout.as_ref().and_then(|checkout| upgrade::trusted_commands(checkout, &text))
        {
            record.allow(commands);
            // Where it cannot be written, it is upgraded again next time.
            self.write_trust(&record).ok();
        }
        record
    }

    fn write_trust(&self, record: &Record) -> Result<()> {
        let Some(checkout) = &self.checkout else {
            return Ok(());
        };
        files::make_private_folder(&checkout.common_dir(), "agnt")?;
        files::replace(&checkout.common_dir().join(TRUSTED), &serde_json::to_vec(record)?)
    }

    /// Whether trials may run without the operating system's confinement.
    pub fn allows_unconfined(&self) -> bool {
        self.was_trusted() && self.in_repository(UNCONFINED).is_some_and(|path| path.exists())
    }

    /// Comes after [`Self::trust`], and only ever on a person's word.
    pub fn set_unconfined(&self, is_allowed: bool) -> Result<()> {
        let Some(path) = self.in_repository(UNCONFINED) else {
            return Ok(());
        };
        if is_allowed {
            return files::replace(&path, format!("{}\n", system::now()).as_bytes());
        }
        files::remove(&path).map(drop)
    }
}
