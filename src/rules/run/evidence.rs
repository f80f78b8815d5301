//! What a gate found.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Halt;
use crate::rules::workflow::{Check, CheckId};

/// The work at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// None without git.
    pub tree: Option<String>,
    pub commit: Option<String>,
    /// A digest of the files in `.agnt/work/`.
    pub handoff: String,
    /// The owner's tool calls so far, and those among them that could change something.
    pub calls: u64,
    pub effects: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub check: CheckId,
    pub name: String,
    pub basis: Basis,
    pub outcome: Outcome,
    pub summary: String,
    /// The things that are lacking, by name; a long list is cut.
    pub missing: Vec<String>,
    pub missing_count: u64,
    /// What to do about it.
    pub advice: Option<String>,
    /// Worth a person's eye, though it decides nothing.
    pub notes: Vec<String>,
    /// What keeps an acceptance from being plain: each concern with its reason, and flaky tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
    /// Nothing but concerns stands in its way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_only_concerns: bool,
    pub excerpt: Option<String>,
    pub command: Option<String>,
    pub log: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests_passed: Option<u64>,
    /// A failure that the agent can do no more about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halt: Option<Halt>,
    #[serde(flatten)]
    pub mark: Mark,
    pub time: Timestamp,
    pub millis: u64,
}

/// How far a result can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Proven,
    Judgement,
    AgentsWord,
    Person,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    Undetermined,
    AwaitingApproval,
    /// Its `when` matched no change.
    Skipped,
    Waived,
    /// It did not pass, and has `warn`.
    Warned,
    /// An earlier check did not pass, or this kind is not tried here.
    NotRun,
}

/// A change that the state does not allow. It fails the gate whatever the checks say.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "breach", rename_all = "snake_case")]
pub enum Breach {
    Stray { path: String, kind: StrayKind, content: Option<String> },
    TooManyFiles { limit: u64, found: u64 },
    TooManyLines { limit: u64, found: u64 },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StrayKind {
    OutsideScope,
    Protected,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub mark: Mark,
    pub evidence: Vec<Evidence>,
    pub breaches: Vec<Breach>,
    /// Why the gate itself could not do its work.
    pub fault: Option<String>,
    pub last_look: bool,
}

impl Mark {
    /// Without a tree, any call that could have changed something counts as a change.
    pub fn is_same_work(&self, other: &Self) -> bool {
        self.tree == other.tree
            && self.handoff == other.handoff
            && (self.tree.is_some() || self.effects == other.effects)
    }
}

impl Outcome {
    pub fn holds(self) -> bool {
        matches!(self, Self::Passed | Self::Skipped | Self::Waived | Self::Warned)
    }
}

impl Verdict {
    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Evidence> {
        self.evidence.iter().filter(move |evidence| evidence.outcome == outcome)
    }

    pub fn has(&self, outcome: Outcome) -> bool {
        self.with(outcome).next().is_some()
    }

    pub fn has_failed(&self) -> bool {
        self.has(Outcome::Failed) || !self.breaches.is_empty()
    }

    /// Whether each of `checks` is shown to hold. Silence about one is not enough.
    pub fn proves<'a>(&self, checks: impl IntoIterator<Item = &'a Check>) -> bool {
        let shown = |check: &Check| self.evidence.iter().any(|evidence| evidence.check == check.id);
        self.fault.is_none()
            && self.breaches.is_empty()
            && self.evidence.iter().all(|evidence| evidence.outcome.holds())
            && checks.into_iter().all(shown)
    }

    /// How many things are lacking; fewer than last time is progress.
    pub fn missing_count(&self) -> u64 {
        let of_checks = self.with(Outcome::Failed).map(|evidence| evidence.missing_count.max(1));
        of_checks.sum::<u64>() + self.breaches.len() as u64
    }
}
