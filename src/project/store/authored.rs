//! The files that the agent's calls set out to write, each with what it held before. No snapshot
//! has an ignored file, so this is how a gate learns of a change to one.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;

use super::{Project, files};
use crate::project::system;

const AUTHORED: &str = "authored";
const MOST_READ: u64 = 4 << 20;

impl Project {
    pub fn note_authored(&self, paths: &[String]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let entry =
            |path: &String| format!("{} {path}\0", self.fingerprint(path).unwrap_or_default());
        let entries: String = paths.iter().map(entry).collect();
        files::append(&self.in_vault(AUTHORED)?, entries.as_bytes())?;
        Ok(())
    }

    /// Each path with its fingerprint before the first write, if it existed.
    pub fn authored(&self) -> BTreeMap<String, Option<String>> {
        let entries = fs::read_to_string(self.vault.join(AUTHORED)).unwrap_or_default();
        let mut first = BTreeMap::new();
        for (before, path) in entries.split('\0').filter_map(|entry| entry.split_once(' ')) {
            first.entry(path.to_owned()).or_insert((!before.is_empty()).then(|| before.to_owned()));
        }
        first
    }

    pub fn forget_authored(&self) {
        self.drop_record(AUTHORED).ok();
    }

    /// It differs when the file's content does. None if there is no such file.
    pub fn fingerprint(&self, path: &str) -> Option<String> {
        let path = self.root.join(path);
        let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
        let content = match files::read(&path, MOST_READ) {
            Ok(Some(bytes)) => bytes,
            _ => format!("{} {:?}", file.len(), file.modified().ok()).into_bytes(),
        };
        Some(system::short_digest(content))
    }
}
