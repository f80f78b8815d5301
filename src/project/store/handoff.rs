//! `.agnt/work/`: what one state hands to the next, and the agent's claim.

use std::fs;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Project, files};
use crate::project::git::is_of_an_editor;
use crate::project::system::{self, secrets};
use crate::rules::run::{Claim, Concern, Record, Run};

pub const FOLDER: &str = ".agnt/work";
const CLAIM: &str = "claim.json";
/// The concerns that `agnt check` has shown, which can leave nothing in the git directory.
const SHOWN: &str = "shown.json";
const MOST_FILES: usize = 2000;
const MOST_BYTES: u64 = 16 << 20;

/// A claim speaks of one visit, so one that a crash left behind cannot move the next state.
#[derive(Serialize, Deserialize)]
struct Note {
    run: String,
    moves: usize,
    #[serde(flatten)]
    claim: Claim,
}

impl Project {
    pub fn write_claim(&self, run: &Run, claim: Claim) -> Result<()> {
        self.recall_secrets_of(run);
        let claim = Claim { text: claim.text.as_deref().map(secrets::mask), ..claim };
        let note = Note { run: run.id.clone(), moves: run.history.len(), claim };
        self.write_handoff(CLAIM, &serde_json::to_string(&note)?)
    }

    pub fn claim(&self, run: &Run) -> Option<Claim> {
        let note: Note = files::read_json(&self.root.join(FOLDER).join(CLAIM), 1 << 20)?;
        (note.run == run.id && note.moves == run.history.len()).then_some(note.claim)
    }

    pub fn note_shown(&self, concerns: &[Concern]) -> Result<()> {
        let ids: Vec<&String> = concerns.iter().map(|concern| &concern.id).collect();
        self.write_handoff(SHOWN, &serde_json::to_string(&ids)?)
    }

    /// The concerns that the agent has been shown, by a gate or by `agnt check`.
    pub fn shown(&self, run: &Run) -> Vec<String> {
        let mut ids: Vec<String> =
            files::read_json(&self.root.join(FOLDER).join(SHOWN), 1 << 20).unwrap_or_default();
        ids.extend(run.job.concerns.iter().map(|concern| concern.id.clone()));
        ids
    }

    pub fn drop_claim(&self) {
        let folder = self.root.join(FOLDER);
        if !folder.is_symlink() {
            fs::remove_file(folder.join(CLAIM)).ok();
        }
    }

    /// Masked, for a text that the agent also finds in the request.
    pub fn hand_off(&self, name: &str, text: &str) -> Result<()> {
        self.recall_secrets();
        self.write_handoff(name, &secrets::mask(text))
    }

    fn write_handoff(&self, name: &str, text: &str) -> Result<()> {
        files::replace(&self.folder(FOLDER)?.join(name), text.as_bytes())
    }

    pub fn steps_text(&self, file: &str) -> Result<Option<String>> {
        files::read_text(&self.root.join(file), 4 << 20)
    }

    /// Leaves the file alone if it says that already, since an approval lapses with any change to
    /// it.
    pub fn write_steps(&self, file: &str, text: &str) -> Result<()> {
        if let Ok(Some(old)) = self.steps_text(file)
            && old.trim_end() == text.trim_end()
        {
            return Ok(());
        }
        let (folder, name) = file.rsplit_once('/').unwrap_or((FOLDER, file));
        files::replace(&self.folder(folder)?.join(name), text.as_bytes())
    }

    /// The hand-off files, from the project's root, in order.
    fn handoff_files(&self) -> Vec<String> {
        let folder = self.root.join(FOLDER);
        let mut found = Vec::new();
        list(&folder, &mut found);
        found.retain(|path| *path != folder.join(CLAIM) && *path != folder.join(SHOWN));
        found.sort();
        found.iter().map(|path| self.relative(path)).collect()
    }

    /// Those that are text, with their text.
    pub fn handoff_texts(&self) -> Vec<(String, String)> {
        let read = |path: String| {
            Some((path.clone(), files::read_text(&self.root.join(path), 1 << 20).ok()??))
        };
        self.handoff_files().into_iter().filter_map(read).collect()
    }

    pub fn handoff_digest(&self) -> String {
        let digest = |path: &String| {
            let bytes = files::read(&self.root.join(path), MOST_BYTES).ok().flatten();
            system::digest(&[path.as_bytes(), &[0], &bytes.unwrap_or_default()])
        };
        let digests: String = self.handoff_files().iter().map(digest).collect();
        system::short_digest(digests)
    }

    /// Moves the folder into the run's own as `name`, so that the next run starts empty.
    pub fn archive_handoff(&self, run: &Run, name: &str) -> Result<()> {
        self.drop_claim();
        let folder = self.root.join(FOLDER);
        if folder.is_symlink() || files::entries(&folder).next().is_some() {
            let archived = files::move_aside(&folder, &self.folder(&run.folder())?.join(name))?;
            self.recall_secrets_of(run);
            // A file of the agent's that cannot be read or replaced must not keep a run from
            // beginning or ending.
            if let Err(error) = self.mask_stored(&archived) {
                self.log(
                    run,
                    Record::Mishap {
                        what: format!("its hand-off files could not be masked: {error:#}"),
                    },
                )?;
            }
        }
        Ok(())
    }
}

fn list(folder: &Utf8Path, found: &mut Vec<Utf8PathBuf>) {
    for entry in files::entries(folder) {
        match entry.file_type() {
            _ if found.len() >= MOST_FILES => return,
            Ok(kind) if kind.is_dir() => list(entry.path(), found),
            // A person reads the plan in an editor, and approves it while that is open.
            _ if is_of_an_editor(entry.file_name()) => {}
            _ => found.push(entry.into_path()),
        }
    }
}
