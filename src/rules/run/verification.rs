//! The things to try with which a plan ends. They are no steps: nothing has to change for them.

use serde::{Deserialize, Serialize};

use super::Shown;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct VerificationItem {
    /// From 1. It is written as V1.
    pub number: usize,
    pub text: String,
    pub detail: String,
    pub status: ItemStatus,
    /// The agent's lines.
    pub proof: Vec<String>,
    pub finding: Option<String>,
    pub caveat: Option<String>,
    pub shown: Option<Shown>,
    /// It has gone back for not being tried, which it does once.
    pub was_sent_back: bool,
    /// Its command or its line has failed at some gate.
    pub has_failed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemStatus {
    /// No gate has looked at it.
    #[default]
    Open,
    /// It keeps the gate from passing.
    Lacking,
    Run,
    Tried,
    Person,
}

/// What the reader thinks of an item that nobody has tried.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ItemOpinion {
    pub verdict: ItemVerdict,
    pub why: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemVerdict {
    /// The checks that passed do all that it asks.
    Checked,
    Try,
    Person,
}

impl ItemStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "not tried yet",
            Self::Lacking => "open",
            Self::Run => "run",
            Self::Tried => "tried",
            Self::Person => "left for you",
        }
    }
}
