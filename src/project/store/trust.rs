//! What a person has allowed in a repository. It is kept in the git directory, which no clone
//! brings and all worktrees share.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::Result;
use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::{Project, Source, files, provenance, upgrade};
use crate::project::git::Git;
use crate::project::system;
use crate::report::notice::Untrusted;

const TRUSTED: &str = "agnt/trusted";
/// The digests of workflows that are trusted word for word, one to a line. A person's trust also
/// covers later edits, so what no person gave is kept apart.
const VERBATIM: &str = "agnt/trusted-verbatim";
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

fn tracked_workflows(top: &Utf8Path) -> Vec<String> {
    let arguments = [&["ls-files", "-z", "--"], &WORKFLOWS[..]].concat();
    // Without the list, less is trusted, and the person is told of that when it matters.
    Git::at(top).paths(&arguments).unwrap_or_default()
}

/// `file` is from the top of the checkout, and counts, or an agent could have `init` write a
/// workflow in a new folder and copy it over another. Line endings differ between checkouts.
fn digest_of_file(file: &str, text: &str) -> String {
    digest(&format!("{file}\0{}", text.replace("\r\n", "\n")))
}

impl Project {
    /// Whether a person or the repository's own hook has trusted anything here.
    pub fn has_any_trust(&self) -> bool {
        self.was_trusted() || self.in_repository(VERBATIM).is_some_and(|path| path.exists())
    }

    /// The text that `HEAD` has for a file, unless that version was made here.
    pub fn as_fetched(&self, path: &Utf8Path) -> Option<String> {
        let top = &self.checkout.as_ref()?.top;
        let file = path.strip_prefix(top).ok()?.as_str().replace('\\', "/");
        provenance::as_fetched(&Git::at(top), &file)
    }

    /// Trusts the checkout's workflows in the very words in which they were fetched.
    pub fn trust_as_fetched(&self) -> Result<()> {
        let Some(checkout) = &self.checkout else {
            return Ok(());
        };
        let files = tracked_workflows(&checkout.top);
        let digests = files.iter().filter_map(|file| {
            Some(digest_of_file(file, &self.as_fetched(&checkout.top.join(file))?))
        });
        self.trust_verbatim(&digests.collect::<Vec<_>>())
    }

    fn digest_of(&self, source: &Source) -> String {
        digest_of_file(&format!("{}{}", self.prefix(), source.file), &source.text)
    }

    fn trust_verbatim(&self, new: &[String]) -> Result<()> {
        let Some(checkout) = &self.checkout else {
            return Ok(());
        };
        if new.is_empty() {
            return Ok(());
        }
        let path = checkout.common_dir().join(VERBATIM);
        let mut digests = fs::read_to_string(&path).unwrap_or_default();
        digests.extend(new.iter().map(|digest| format!("{digest}\n")));
        files::make_private_folder(&checkout.common_dir(), "agnt")?;
        files::replace(&path, digests.as_bytes())
    }

    fn was_trusted(&self) -> bool {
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
            return self.distrust_without_person(source);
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

    fn distrust_without_person(&self, source: &Source) -> Option<Untrusted> {
        let file = source.file.clone();
        let Ok(digests) = fs::read_to_string(self.in_repository(VERBATIM)?) else {
            return self.may_track(&file).then_some(Untrusted::Cloned { file });
        };
        let digest = self.digest_of(source);
        (!digests.lines().any(|known| known == digest)).then_some(Untrusted::Edited { file })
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
        let tracked = tracked_workflows(&checkout.top);
        let others = tracked
            .iter()
            .filter_map(|file| Source::read(&checkout.top.join(file), file).transpose());
        let sources: Vec<Source> =
            self.all_workflows().into_iter().chain(others).flatten().collect();
        self.trust_only(&sources)
    }

    /// For a workflow that `init` wrote for an agent. Where it is not the repository's only one,
    /// trust like a person's would also cover the agent's edits of the others.
    pub fn trust_written(&self, source: &Source) -> Result<()> {
        let has_others = self.has_any_trust()
            || self.checkout.as_ref().is_some_and(|it| !tracked_workflows(&it.top).is_empty());
        if self.was_trusted() || !has_others {
            return self.trust_only(std::slice::from_ref(source));
        }
        self.trust_verbatim(&[self.digest_of(source)])
    }

    fn trust_only(&self, sources: &[Source]) -> Result<()> {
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
