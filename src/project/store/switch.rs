//! The record that a person has switched agnt off in this checkout.

use std::fs;

use anyhow::{Context, Result};

use super::{Project, files};
use crate::rules::run::Off;

const NAME: &str = "off.json";

impl Project {
    /// Also when its time is over. A damaged record counts as none, so that doubt leaves agnt on.
    pub fn off_record(&self) -> Option<Off> {
        serde_json::from_slice(&fs::read(self.vault.join(NAME)).ok()?).ok()
    }

    pub fn record_off(&self, off: &Off) -> Result<()> {
        files::replace(&self.in_vault(NAME)?, &serde_json::to_vec(off)?)
    }

    /// Says whether there was one. Of two hooks that find the time over, only one is told so.
    pub fn drop_off_record(&self) -> Result<bool> {
        match fs::remove_file(self.vault.join(NAME)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).context("cannot switch agnt on"),
        }
    }
}
