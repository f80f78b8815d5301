//! Marks a stop that has not been answered yet. If its hook dies after a move, the agent never hears of the new state.

use std::fs;

use anyhow::Result;

use super::{Project, files};
use crate::project::system::platform;
use crate::rules::run::Run;

const UNSENT: &str = "unsent";

impl Project {
    /// The hook's process, the run, and how many moves it had made.
    fn unsent(&self) -> Option<(u32, String, usize)> {
        serde_json::from_slice(&fs::read(self.vault.join(UNSENT)).ok()?).ok()
    }

    /// Says whether an earlier stop moved the run, and died before its reply.
    pub fn begin_reply(&self, run: &Run) -> Result<bool> {
        let earlier = self.unsent().filter(|(_, id, _)| *id == run.id);
        if earlier.as_ref().is_some_and(|(process, ..)| platform::is_alive(*process)) {
            return Ok(false);
        }
        let moves = earlier.map_or(run.history.len(), |(_, _, moves)| moves);
        files::replace(
            &self.in_vault(UNSENT)?,
            &serde_json::to_vec(&(std::process::id(), &run.id, moves))?,
        )?;
        Ok(moves < run.history.len())
    }

    pub fn end_reply(&self) {
        if self.unsent().is_some_and(|(process, ..)| process == std::process::id()) {
            fs::remove_file(self.vault.join(UNSENT)).ok();
        }
    }
}
