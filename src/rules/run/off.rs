//! A person has switched agnt off in a checkout.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Off {
    pub until: Option<Timestamp>,
    /// The run that was paused for it, and goes on afterwards.
    pub paused_run: Option<String>,
}

impl Off {
    pub fn is_over(&self, now: Timestamp) -> bool {
        self.until.is_some_and(|until| until <= now)
    }
}
