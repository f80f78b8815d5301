//! What the reader made of the request and the change.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{ItemOpinion, Step};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Counts the run's readings, from 1.
    pub number: u32,
    pub matter: Matter,
    /// How many steps the job had.
    pub steps: usize,
    pub opinions: Vec<Opinion>,
    /// The concerns that the request asks for, by id, each with the reader's words on it.
    pub asked_for: BTreeMap<String, String>,
    /// The ids of all the concerns that it has weighed.
    pub weighed: BTreeSet<String>,
    /// The steps that it was asked about again, and those of them under which it was shown the
    /// agent's word.
    pub heard: BTreeSet<usize>,
    pub heard_word: BTreeSet<usize>,
    /// What it held against the work in entries that could not be used.
    pub dropped: Vec<String>,
    /// On the plan's verification items, by number.
    pub items: BTreeMap<usize, ItemOpinion>,
    /// Of all readings so far.
    pub cost_usd: f64,
}

/// What there was to read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Matter {
    pub tree: Option<String>,
    /// How many parts the request had. It only ever grows.
    pub parts: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opinion {
    pub about: About,
    pub verdict: StepVerdict,
    /// Lines that agnt has yet to verify.
    pub proof: Vec<String>,
    pub why: String,
    /// It is an earlier reading's, of other code, and stands only for as long as its proof holds.
    pub is_carried: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum About {
    Number(usize),
    /// The person's words. They get their number only when a gate takes them up.
    Quote(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepVerdict {
    Done,
    Differs,
    #[serde(alias = "partial", alias = "incomplete", alias = "not_done")]
    Missing,
    Already,
    NotWork,
    Withdrawn,
    Person,
}

/// Why the workflow's reader has no say.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NoReading {
    pub why: String,
    /// What it failed on, each time. Empty if it cannot be started at all.
    pub attempts: Vec<Matter>,
}

impl Reading {
    pub fn opinion_on(&self, step: &Step) -> Option<&Opinion> {
        self.opinions.iter().find(|opinion| opinion.about.is(step))
    }
}

impl About {
    pub fn is(&self, step: &Step) -> bool {
        match self {
            Self::Number(number) => *number == step.number,
            Self::Quote(quote) => *quote == step.text,
        }
    }
}

impl StepVerdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Differs => "differs",
            Self::Missing => "missing",
            Self::Already => "already",
            Self::NotWork => "not_work",
            Self::Withdrawn => "withdrawn",
            Self::Person => "person",
        }
    }

    pub fn is_done(self) -> bool {
        matches!(self, Self::Done | Self::Differs)
    }
}
