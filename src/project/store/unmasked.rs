//! Masks files under `.agnt/runs/` that hold someone's own text. Their originals go to the vault,
//! so nothing is lost.

use std::fs::{self, File};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::{Project, RUNS, files};
use crate::project::system::secrets;
use crate::report::secrets::{MASK, is_in_file};
use crate::rules::run::Run;

impl Project {
    /// Holds the originals, each at its path in the checkout.
    pub fn originals(&self) -> Utf8PathBuf {
        self.vault.join("unmasked")
    }

    fn original_of(&self, path: &Utf8Path) -> Utf8PathBuf {
        self.originals().join(self.prefix()).join(self.relative(path))
    }

    fn keep_original(&self, path: &Utf8Path, bytes: &[u8]) -> Result<Utf8PathBuf> {
        let original = self.original_of(path);
        let folder = original.parent().context("a file has a folder")?.strip_prefix(&self.vault)?;
        files::make_private_folder(
            &self.in_vault("")?,
            &folder.iter().collect::<Vec<_>>().join("/"),
        )?;
        files::write_synced_private(&original, bytes)?;
        Ok(original)
    }

    /// The agent is sent to this file for a long request, so it says where the rest is.
    pub(super) fn write_request(&self, run: &Run, request: &str) -> Result<()> {
        let path = self.root.join(run.request_file());
        let text = format!("{request}\n");
        let is_at = |path: &Utf8Path| {
            files::read(path, files::MOST_STORED)
                .is_ok_and(|old| old.as_deref() == Some(text.as_bytes()))
        };
        if is_at(&self.original_of(&path)) && path.exists() {
            return Ok(());
        }
        let mut masked = secrets::mask(&text);
        if masked != text {
            masked += &self.pointer(&self.keep_original(&path, text.as_bytes())?);
        }
        files::replace(&path, masked.as_bytes())
    }

    fn pointer(&self, original: &Utf8Path) -> String {
        format!(
            "\n(agnt has masked the secrets in this file. {} has it whole.)\n",
            self.relative(original)
        )
    }

    /// Masks a file, or each file in a folder. For a file that it changed, returns where the
    /// original is.
    pub fn mask_stored(&self, path: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
        let found = path.symlink_metadata().with_context(|| format!("cannot read {path}"))?;
        if found.is_dir() && path != self.vault {
            for entry in path.read_dir_utf8()?.flatten() {
                self.mask_stored(entry.path())?;
            }
        }
        // A second pass must not put the masked file in the place of its original.
        if !found.is_file() || found.len() > files::MOST_STORED || self.original_of(path).exists() {
            return Ok(None);
        }
        let bytes = fs::read(path).with_context(|| format!("cannot read {path}"))?;
        let Some(masked) = self.masked_file(path, &bytes) else {
            return Ok(None);
        };
        let original = self.keep_original(path, &bytes)?;
        if let Err(error) = files::replace(path, masked.as_bytes()) {
            fs::remove_file(original).ok();
            return Err(error);
        }
        // Runs are put in order by the time of a file.
        File::options().write(true).open(path)?.set_modified(found.modified()?)?;
        Ok(Some(original))
    }

    /// None if it holds no secret. JSON stays JSON.
    fn masked_file(&self, path: &Utf8Path, bytes: &[u8]) -> Option<String> {
        let pointer = self.pointer(&self.original_of(path));
        if is_in_file(path.as_str()) {
            return Some(format!("{MASK}\n{pointer}"));
        }
        let text = String::from_utf8_lossy(bytes);
        let masked = match path.extension() {
            _ if path.ends_with("workflow.json") => secrets::mask_workflow(&text),
            Some("json") => mask_json(&text),
            Some("jsonl") => text.split_inclusive('\n').map(mask_json).collect(),
            _ => return secrets::mask_output(bytes).map(|masked| masked + &pointer),
        };
        (masked != text).then_some(masked)
    }

    /// Deleting a run's folder deletes its originals too. Only space is lost if this fails.
    pub(super) fn drop_orphaned_originals(&self) {
        let runs = self.root.join(RUNS);
        for folder in files::entries(&self.original_of(&runs)) {
            if !runs.join(folder.file_name()).exists() {
                fs::remove_dir_all(folder.path()).ok();
            }
        }
    }
}

/// What does not parse, such as a line that a crash cut short, is masked as text.
fn mask_json(text: &str) -> String {
    let Ok(value) = serde_json::from_str::<Value>(text) else {
        return secrets::mask(text);
    };
    let masked = secrets::mask_value(value.clone(), secrets::Spare::Names);
    if masked == value { text.to_owned() } else { format!("{masked}\n") }
}
