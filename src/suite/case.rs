//! One test's result, by its full name.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::code::pattern;

const MOST_CASES: usize = 200_000;
const MOST_NAME_BYTES: usize = 1_000;
const MOST_MESSAGE_BYTES: usize = 200;
/// The values that were compared are within this many lines of a failure's first.
const MOST_MESSAGE_LINES: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// With its file, package and groups, as far as the runner tells them.
    pub name: String,
    pub outcome: Outcome,
    /// The first line of a failure, and the values that it compared.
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
        if let Some((_, known @ None)) = self.0.get_mut(bounded(name, MOST_NAME_BYTES)) {
            *known = headline(message);
        }
    }

    /// Gives the message to the first failure that lacks one and has this title, in whatever group.
    pub fn explain(&mut self, title: &str, message: &str) {
        let has_title =
            |name: &str| name.strip_suffix(title).is_some_and(|rest| rest.is_empty() || rest.ends_with(" > "));
        let mut lacking = self.0.iter_mut().filter(|(_, known)| matches!(known, (Outcome::Fail, None)));
        if let Some((_, known)) = lacking.find(|(name, _)| has_title(name)) {
            known.1 = headline(message);
        }
    }

    pub fn explain_last(&mut self, message: &str) {
        if let Some((_, (Outcome::Fail, known @ None))) = self.0.last_mut() {
            *known = headline(message);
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

/// The first lines of a failure, gathered as a runner prints them.
#[derive(Default)]
pub struct Message {
    pub text: String,
    lines: usize,
}

impl Message {
    pub fn push(&mut self, line: &str) {
        if self.lines < MOST_MESSAGE_LINES {
            self.text += bounded(line, MOST_MESSAGE_BYTES);
            self.text.push('\n');
            self.lines += 1;
        }
    }
}

/// Jest, Node and Rust say in their first line only that two values differ.
fn headline(message: &str) -> Option<String> {
    let mut lines = message.lines().map(str::trim).filter(|line| !line.is_empty()).take(MOST_MESSAGE_LINES);
    let mut headline = lines.next()?.to_owned();
    if headline.ends_with(':') {
        headline.extend(lines.next().map(|line| format!(" {line}")));
    }
    let values = lines.filter(|line| pattern!(r"^(?:Expected|Received|left|right)[a-z ]*: ").is_match(line));
    headline.extend(values.map(|line| format!("; {line}")));
    Some(bounded(&headline, MOST_MESSAGE_BYTES).to_owned())
}

fn bounded(text: &str, most: usize) -> &str {
    let text = text.trim();
    &text[..text.floor_char_boundary(most)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_keeps_the_values_that_were_compared() {
        for (message, expected) in [
            ("no\n  at a.js:1", "no"),
            ("toBe\n\nExpected: 41\nReceived: 40\n  at a.js:1", "toBe; Expected: 41; Received: 40"),
            ("Not equal:\n\n40 !== 41\n  at a.js:1", "Not equal: 40 !== 41"),
            ("failed\n  left: 40\n right: 41\nnote: more", "failed; left: 40; right: 41"),
        ] {
            assert_eq!(headline(message).as_deref(), Some(expected));
        }
    }
}
