//! A reading that was made for a waiting command. That gate may store nothing, and the stop must not pay again.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Project, files};
use crate::run::{Reading, Run};

const FILE: &str = "reading.json";

#[derive(Serialize, Deserialize)]
struct Kept {
    run: String,
    reading: Reading,
}

impl Project {
    pub fn keep_reading(&self, run: &Run, reading: &Reading) -> Result<()> {
        let kept = Kept { run: run.id.clone(), reading: reading.clone() };
        files::replace_private(&self.in_vault(FILE)?, &serde_json::to_vec(&kept)?)
    }

    /// If it cannot be read, the reader is asked again.
    pub fn kept_reading(&self, run: &Run) -> Option<Reading> {
        let kept: Kept = serde_json::from_slice(&files::read(&self.vault.join(FILE), 16 << 20).ok()??).ok()?;
        (kept.run == run.id).then_some(kept.reading)
    }
}
