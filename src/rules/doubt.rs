//! What a proof leaves in doubt.

/// A concern about one step, before anything is known of the agent's reason.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Doubt {
    pub kind: &'static str,
    pub fact: String,
    /// The reason, where the line itself gives it.
    pub reason: Option<String>,
}

impl Doubt {
    pub fn new(kind: &'static str, fact: impl Into<String>) -> Self {
        Self { kind, fact: fact.into(), reason: None }
    }
}
