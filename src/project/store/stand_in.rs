//! The logs of gates outside a run. No start or end of a run masks them or clears them up.

use std::fs;

use camino::Utf8PathBuf;

use super::{Project, RUNS, owned};
use crate::parse::patterns::pattern;

const MOST_OLD_LOGS: usize = 10;

/// What a run that is never stored stands in for.
#[derive(Clone, Copy)]
pub enum StandIn {
    Check,
    Verify,
    Push,
}

impl StandIn {
    pub(super) const ALL: [Self; 3] = [Self::Check, Self::Verify, Self::Push];

    /// The name of its folder in `.agnt/runs/`.
    pub fn id(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Verify => "verify",
            Self::Push => "push",
        }
    }
}

impl Project {
    /// Comes before such a gate writes a log.
    pub fn prepare_logs(&self, kind: StandIn) {
        self.recall_secrets_of_checkout();
        let mut logs = self.logs_of(kind);
        logs.sort_by_cached_key(|log| log.metadata().and_then(|file| file.modified()).ok());
        for log in logs.iter().rev().skip(MOST_OLD_LOGS) {
            // Only space is lost if this fails.
            fs::remove_file(log).ok();
        }
    }

    /// Another tool may have a folder of the same name, so each file is known by its own.
    pub(super) fn logs_of(&self, kind: StandIn) -> Vec<Utf8PathBuf> {
        let folder = self.root.join(RUNS).join(kind.id());
        if folder
            .ancestors()
            .take_while(|above| *above != self.root)
            .any(|above| above.is_symlink())
        {
            return Vec::new();
        }
        let name = pattern!(r"^(\w+\.[a-z_]+(\.copy)?(-\d+)?\.log|page-[0-9a-f]+\.jpg)$");
        owned::named(&folder, name)
    }
}
