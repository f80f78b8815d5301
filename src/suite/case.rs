//! One test's result, by its full name.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

const MOST_CASES: usize = 200_000;
const MOST_NAME_BYTES: usize = 1_000;
const MOST_MESSAGE_BYTES: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// With its file, package and groups, as far as the runner tells them.
    pub name: String,
    pub outcome: Outcome,
    /// The first line of a failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// A test that is reported more than once counts with the greatest of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Skip,
    Pass,
    Fail,
}

/// Results in the order in which they were first reported, each name once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cases(IndexMap<String, (Outcome, Option<String>)>);

impl Cases {
    pub fn record(&mut self, name: &str, outcome: Outcome) {
        let name = bounded(name, MOST_NAME_BYTES);
        let has_room = self.0.len() < MOST_CASES;
        match self.0.get_mut(name) {
            Some(known) => known.0 = known.0.max(outcome),
            None if has_room && !name.is_empty() => drop(self.0.insert(name.to_owned(), (outcome, None))),
            None => {}
        }
    }

    /// Records a failure with its message. The first message stays.
    pub fn fail(&mut self, name: &str, message: &str) {
        self.record(name, Outcome::Fail);
        let first_line = message.lines().map(str::trim).find(|line| !line.is_empty());
        if let (Some(known), Some(line)) = (self.0.get_mut(bounded(name, MOST_NAME_BYTES)), first_line) {
            known.1.get_or_insert_with(|| bounded(line, MOST_MESSAGE_BYTES).to_owned());
        }
    }

    /// Takes over `other`, with `prefix` before each of its names.
    pub fn add(&mut self, prefix: &str, other: Self) {
        for (name, (outcome, message)) in other.0 {
            let name = format!("{prefix}{name}");
            match message {
                Some(message) => self.fail(&name, &message),
                None => self.record(&name, outcome),
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn to_vec(&self) -> Vec<Case> {
        self.0.clone().into_iter().map(|(name, (outcome, message))| Case { name, outcome, message }).collect()
    }
}

fn bounded(text: &str, most: usize) -> &str {
    let text = text.trim();
    &text[..text.floor_char_boundary(most)]
}
