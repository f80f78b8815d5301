//! One check's result, before it is tied to a tree and a time.

use crate::run::{Basis, Halt, Outcome};

/// More names than this help nobody, and every tool call has to read them.
const MOST_NAMES: usize = 50;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub outcome: Outcome,
    pub summary: String,
    pub missing: Vec<String>,
    pub missing_count: u64,
    pub advice: Option<String>,
    pub notes: Vec<String>,
    pub excerpt: Option<String>,
    pub command: Option<String>,
    pub log: Option<String>,
    pub tests_passed: Option<u64>,
    pub halt: Option<Halt>,
    /// Where it is not that of the check's kind.
    pub basis: Option<Basis>,
}

impl Finding {
    pub fn new(outcome: Outcome, summary: impl Into<String>) -> Self {
        Self {
            outcome,
            summary: summary.into(),
            missing: Vec::new(),
            missing_count: 0,
            advice: None,
            notes: Vec::new(),
            excerpt: None,
            command: None,
            log: None,
            tests_passed: None,
            halt: None,
            basis: None,
        }
    }

    pub fn passed(summary: impl Into<String>) -> Self {
        Self::new(Outcome::Passed, summary)
    }

    pub fn failed(summary: impl Into<String>) -> Self {
        Self::new(Outcome::Failed, summary)
    }

    pub fn undetermined(summary: impl Into<String>) -> Self {
        Self::new(Outcome::Undetermined, summary)
    }

    pub fn awaiting(summary: &str) -> Self {
        Self::new(Outcome::AwaitingApproval, summary)
    }

    pub fn lacking(mut self, missing: impl IntoIterator<Item = String>) -> Self {
        self.missing = missing.into_iter().collect();
        self.missing_count = self.missing.len() as u64;
        self.missing.truncate(MOST_NAMES);
        self.missing.iter_mut().for_each(|name| *name = crate::report::text::clip(name, 400));
        self
    }

    pub fn advise(mut self, advice: impl Into<String>) -> Self {
        self.advice = Some(advice.into());
        self
    }

    pub fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        let room = MOST_NAMES.saturating_sub(self.notes.len());
        self.notes.extend(notes.into_iter().take(room).map(|note| crate::report::text::clip(&note, 600)));
        self
    }

    pub fn is_passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }
}
