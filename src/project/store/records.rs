//! Small records in the vault, which one hook leaves for the next. A damaged one counts as none.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Project, files};
use crate::project::system::{self, platform, secrets};
use crate::rules::run::{Job, NoReading, Off, Reading, Run};

/// A person has switched agnt off in this checkout.
const OFF: &str = "off.json";
const READING: &str = "reading.json";
/// What the hook found for the agent's `agnt check`.
const CHECKED: &str = "checked.json";
/// A hook waits for `agnt run` to make that record.
const CHECK_WANTED: &str = "check-wanted";
/// A stop that has not been answered yet: the hook's process, the run, and how many moves it had
/// made.
const UNSENT: &str = "unsent";
type Unsent = (u32, String, usize);

/// What came of asking the reader for a waiting command. That gate may store nothing, and the next
/// must not pay again.
#[derive(Serialize, Deserialize)]
pub struct KeptReading {
    run: String,
    pub reading: Option<Reading>,
    pub no_reading: Option<NoReading>,
}

impl Project {
    pub(super) fn read_record<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        files::read_json(&self.vault.join(name), files::MOST_STORED)
    }

    pub(super) fn write_record(&self, name: &str, record: &impl Serialize) -> Result<()> {
        files::replace_private(&self.in_vault(name)?, &serde_json::to_vec(record)?)
    }

    pub(super) fn drop_record(&self, name: &str) -> Result<bool> {
        files::remove(&self.vault.join(name))
    }

    /// Also when its time is over.
    pub fn off_record(&self) -> Option<Off> {
        self.read_record(OFF)
    }

    pub fn record_off(&self, off: &Off) -> Result<()> {
        self.write_record(OFF, off)
    }

    /// Of two hooks that find the time over, only one gets true.
    pub fn drop_off_record(&self) -> Result<bool> {
        self.drop_record(OFF).context("cannot switch agnt on")
    }

    pub fn keep_reading(&self, run: &Run, job: &Job) -> Result<()> {
        let kept = KeptReading {
            run: run.id.clone(),
            reading: job.reading.clone(),
            no_reading: job.no_reading.clone(),
        };
        self.write_record(READING, &kept)
    }

    pub fn kept_reading(&self, run: &Run) -> Option<KeptReading> {
        self.read_record(READING).filter(|kept: &KeptReading| kept.run == run.id)
    }

    pub fn keep_checked<T: Serialize + DeserializeOwned>(
        &self,
        run: &Run,
        checked: &T,
    ) -> Result<()> {
        self.recall_secrets_of(run);
        self.write_record(CHECKED, &secrets::masked_record(checked)?)
    }

    pub fn checked<T: DeserializeOwned>(&self) -> Option<T> {
        self.read_record(CHECKED)
    }

    pub fn drop_checked(&self) -> Result<()> {
        self.drop_record(CHECKED).map(drop)
    }

    pub fn want_check(&self) -> Result<()> {
        self.write_record(CHECK_WANTED, &())
    }

    pub fn is_check_wanted(&self) -> bool {
        self.vault.join(CHECK_WANTED).exists()
    }

    pub fn drop_check_wanted(&self) -> Result<()> {
        self.drop_record(CHECK_WANTED).map(drop)
    }

    /// Says whether an earlier stop moved the run and died before its reply, so that the agent
    /// never heard of the new state.
    pub fn begin_reply(&self, run: &Run) -> Result<bool> {
        let moves = match self.read_record::<Unsent>(UNSENT).filter(|(_, id, _)| *id == run.id) {
            Some((process, ..)) if platform::is_alive(process) => return Ok(false),
            Some((.., moves)) => moves,
            None => run.history.len(),
        };
        self.write_record(UNSENT, &(std::process::id(), &run.id, moves))?;
        Ok(moves < run.history.len())
    }

    pub fn end_reply(&self) {
        if self
            .read_record(UNSENT)
            .is_some_and(|(process, ..): Unsent| process == std::process::id())
        {
            self.drop_record(UNSENT).ok();
        }
    }

    /// Marks a session that began by clearing the context, until its transcript has been searched
    /// for a plan.
    pub fn mark_cleared(&self, session: &str, via: &str) -> Result<()> {
        self.write_record(&cleared_mark(session, via), &())
    }

    pub fn is_marked_cleared(&self, session: &str, via: &str) -> bool {
        self.vault.join(cleared_mark(session, via)).exists()
    }

    /// Of hooks that run side by side, only one gets true.
    pub fn take_cleared_mark(&self, session: &str, via: &str) -> Result<bool> {
        self.drop_record(&cleared_mark(session, via))
    }
}

/// A file of its own, so that a tool call pays one `stat` to learn that there is none. Each
/// registration of the hook has one, since a run listens to only one of them.
fn cleared_mark(session: &str, via: &str) -> String {
    format!("cleared-{}", system::short_digest(format!("{session}\0{via}")))
}
