//! What came of asking the reader for a waiting command. That gate may store nothing, and the next must not pay again.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Project, files};
use crate::rules::run::{Job, NoReading, Reading, Run};

const FILE: &str = "reading.json";

#[derive(Serialize, Deserialize)]
pub struct KeptReading {
    run: String,
    pub reading: Option<Reading>,
    pub no_reading: Option<NoReading>,
}

impl Project {
    pub fn keep_reading(&self, run: &Run, job: &Job) -> Result<()> {
        let kept = KeptReading {
            run: run.id.clone(),
            reading: job.reading.clone(),
            no_reading: job.no_reading.clone(),
        };
        files::replace_private(&self.in_vault(FILE)?, &serde_json::to_vec(&kept)?)
    }

    /// If it cannot be read, the reader is asked again.
    pub fn kept_reading(&self, run: &Run) -> Option<KeptReading> {
        let kept: KeptReading =
            serde_json::from_slice(&files::read(&self.vault.join(FILE), 16 << 20).ok()??).ok()?;
        (kept.run == run.id).then_some(kept)
    }
}
