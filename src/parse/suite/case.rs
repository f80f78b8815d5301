//! One test's result, by its full name.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::names::file_of;
use super::text::bounded;
use crate::parse::patterns::pattern;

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
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Skip,
    Pass,
    Fail,
}

/// Results in the order in which they were first reported, each name once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cases {
    results: IndexMap<String, Case>,
    /// A failed test whose message is being printed.
    open: Option<(String, Message)>,
}

impl Case {
    fn lacks_message(&self) -> bool {
        self.outcome == Outcome::Fail && self.message.is_none()
    }
}

impl Cases {
    /// Only a failure keeps a message, and only its first.
    pub fn report(&mut self, name: &str, outcome: Outcome, message: &str) {
        let name = bounded(name, MOST_NAME_BYTES);
        if name.is_empty() || self.results.len() >= MOST_CASES && !self.results.contains_key(name) {
            return;
        }
        let case = Case { name: name.into(), outcome, message: None };
        let known = self.results.entry(name.into()).or_insert(case);
        known.outcome = known.outcome.max(outcome);
        if outcome == Outcome::Fail && known.message.is_none() {
            known.message = headline(message);
        }
    }

    pub fn record(&mut self, name: &str, outcome: Outcome) {
        self.report(name, outcome, "");
    }

    pub fn fail(&mut self, name: &str, message: &str) {
        self.report(name, Outcome::Fail, message);
    }

    /// Begins a failure whose message follows its name. It is recorded when it is closed, as it is
    /// by the next one, and when these cases are added to others.
    pub fn open_failure(&mut self, name: &str) {
        self.close_failure();
        self.open = Some((name.to_owned(), Message::default()));
    }

    pub fn has_open_failure(&self) -> bool {
        self.open.is_some()
    }

    pub fn extend_failure(&mut self, line: &str) {
        if let Some((_, message)) = &mut self.open {
            message.push(line);
        }
    }

    pub fn close_failure(&mut self) {
        if let Some((name, message)) = self.open.take() {
            self.fail(&name, &message.text);
        }
    }

    /// Gives the message to the first failure that lacks one and has this title, in whatever group.
    pub fn explain(&mut self, title: &str, message: &str) {
        let has_title = |name: &str| {
            name.strip_suffix(title).is_some_and(|rest| rest.is_empty() || rest.ends_with(" > "))
        };
        if let Some(known) =
            self.results.values_mut().find(|it| it.lacks_message() && has_title(&it.name))
        {
            known.message = headline(message);
        }
    }

    pub fn explain_last(&mut self, message: &str) {
        if let Some((_, known)) = self.results.last_mut()
            && known.lacks_message()
        {
            known.message = headline(message);
        }
    }

    /// Takes over `other`, with `prefix` before each of its names.
    pub fn add(&mut self, prefix: &str, mut other: Self) {
        other.close_failure();
        for Case { name, outcome, message } in other.results.into_values() {
            self.report(&format!("{prefix}{name}"), outcome, &message.unwrap_or_default());
        }
    }

    /// Takes over the results of a probe or a report. They replace those that were printed for the
    /// same files or tests, whose names may lack the file or join their parts in another way.
    pub fn refine(&mut self, mut exact: Self) {
        if exact.is_empty() {
            return;
        }
        let printed: HashMap<_, _> = self
            .results
            .iter()
            .map(|(name, known)| ((printed_key(name), known.outcome), known.message.clone()))
            .collect();
        let mut replaced = HashSet::new();
        for Case { name, outcome, message } in exact.results.values_mut() {
            for ending in endings(name) {
                let key = (letters(ending), *outcome);
                if let Some(printed_message) = printed.get(&key) {
                    *message = message.take().or_else(|| printed_message.clone());
                    replaced.insert(key);
                }
            }
        }
        let files: HashSet<&str> =
            exact.results.keys().filter_map(|name| file_of(name)).flat_map(endings).collect();
        self.results.retain(|name, known| {
            !replaced.contains(&(printed_key(name), known.outcome))
                && !file_of(name).is_some_and(|file| files.contains(file))
        });
        self.add("", exact);
    }

    pub fn remove(&mut self, names: &[String]) {
        self.results.retain(|name, _| !names.contains(name));
    }

    pub fn has_a_pass(&self) -> bool {
        self.results.values().any(|known| known.outcome == Outcome::Pass)
    }

    /// Empty if it has none.
    pub fn message(&self, name: &str) -> &str {
        self.results.get(name).and_then(|known| known.message.as_deref()).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.results.is_empty()
    }

    pub fn to_vec(&self) -> Vec<Case> {
        self.results.values().cloned().collect()
    }
}

/// A name from each of its parts on.
fn endings(name: &str) -> impl Iterator<Item = &str> {
    let starts = pattern!(r" > | › |::|[/.]").find_iter(name).map(|separator| separator.end());
    std::iter::once(0).chain(starts).map(|start| &name[start..])
}

/// AVA puts some words of a file's path before a title, and which it takes depends on the other
/// files.
fn printed_key(name: &str) -> String {
    letters(name.rsplit(" › ").next().unwrap_or(name))
}

fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// The first lines of a failure, gathered as a runner prints them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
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

    /// Adds to the last line, or begins the first.
    pub fn extend_line(&mut self, more: &str) {
        if self.text.len() < MOST_MESSAGE_BYTES {
            self.text.pop();
            self.text += &more[..more.floor_char_boundary(MOST_MESSAGE_BYTES)];
            self.text.push('\n');
        }
    }
}

/// Jest, Node and Rust say in their first line only that two values differ.
fn headline(message: &str) -> Option<String> {
    let mut lines =
        message.lines().map(str::trim).filter(|line| !line.is_empty()).take(MOST_MESSAGE_LINES);
    let mut headline = lines.next()?.to_owned();
    if headline.ends_with(':') {
        headline.extend(lines.next().map(|line| format!(" {line}")));
    }
    let values = lines.filter(|line| {
        pattern!(r"^(?:Expected|Received|Actual|expected|got|left|right)[a-z ]*: ").is_match(line)
    });
    headline.extend(values.map(|line| format!("; {line}")));
    Some(bounded(&headline, MOST_MESSAGE_BYTES).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_replaces_what_was_printed_of_the_same_tests_only() {
        let mut printed = Cases::default();
        let mut probed = Cases::default();
        printed.fail("cart sums", "no");
        printed.fail("adds", "of another runner");
        probed.record("a.test.js > cart > sums", Outcome::Fail);
        probed.record("b.test.js > adds", Outcome::Pass);
        printed.refine(probed);
        let cases = printed.to_vec();
        assert_eq!(
            Vec::from_iter(cases.iter().map(|case| (case.name.as_str(), case.message.as_deref()))),
            [
                ("adds", Some("of another runner")),
                ("a.test.js > cart > sums", Some("no")),
                ("b.test.js > adds", None)
            ]
        );
    }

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
