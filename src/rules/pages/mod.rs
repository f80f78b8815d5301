//! An app's pages: which to load, what a `page:` line says, and what a difference between two trees
//! amounts to.

pub mod choice;
pub mod comparison;
pub mod routes;
pub mod script;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::run::{Address, Fault, FaultKind};
use crate::parse::patterns::pattern;

/// What to do with an app, once it runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trip {
    pub pages: Vec<Address>,
    /// For further pages, by links and by routes.
    pub search: Option<choice::Search>,
    /// The keys of the faults that need no second look.
    pub known_faults: BTreeSet<String>,
    pub lines: Vec<Errand>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Errand {
    Page(script::Script),
    Command(String),
}

/// The same for one fault on any tree, whatever its ids, counts and times are.
pub fn fault_key(fault: &Fault) -> String {
    let text = pattern!(r"\b[0-9a-fA-F-]{8,}\b|\d+").replace_all(&fault.text, "0");
    // One error may be thrown on one load and caught on the next.
    let kind = if fault.kind == FaultKind::LoggedError { FaultKind::Exception } else { fault.kind };
    format!("{kind:?} {}", pattern!(r"^(?:uncaught|logs) ").replace(&text, ""))
}

/// A test may expect such words in quotes, so they count only as the system's errors are printed.
pub fn tells_of_a_write(text: &str) -> bool {
    pattern!(
        r"(?i-u)(?:^|[:\]] |\()(?:permission denied|operation not permitted|read-only file system)",
        r"|readonly database|unable to open database|\bEACCES\b|\bEPERM\b|java\.nio\.file\.AccessDenied",
        r"|kind: PermissionDenied|Access to the path",
    )
    .is_match(text)
}

pub fn tells_of_a_server(text: &str) -> bool {
    pattern!(
        r"(?i-u)connection ?refused|ECONNREFUSED|name resolution|EAI_AGAIN|fetch failed|ENOTFOUND",
        r"|can't reach database server|name or service not known",
    )
    .is_match(text)
}
