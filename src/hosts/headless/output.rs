//! What the clients' outputs have in common: JSON Lines, and failures that pass or last.

use serde_json::Value;

use super::Failure;
use crate::parse::patterns::pattern;
use crate::project::system::process::{Captured, Ending};
use crate::report::text::ending;

/// These come with status 429 too, and no pause cures them.
const SPENT: [&str; 5] =
    ["insufficient_quota", "usage limit", "daily quota", "quota_exceeded", "billing"];
const PASSING: [&str; 12] = [
    "rate limit",
    "overloaded",
    "high demand",
    "at capacity",
    "unavailable",
    "connect",
    "timed out",
    "timeout",
    "fetch failed",
    "network",
    "error sending request",
    "try again",
];

/// What a client printed, with the lines that are JSON objects.
pub struct Output<'a> {
    program: &'a str,
    pub captured: &'a Captured,
    pub events: Vec<Value>,
}

impl<'a> Output<'a> {
    pub fn new(program: &'a str, captured: &'a Captured) -> Self {
        let lines = captured.stdout.lines().filter_map(|line| serde_json::from_str(line).ok());
        Self { program, captured, events: lines.filter(Value::is_object).collect() }
    }

    pub fn all(&self, kind: &'static str) -> impl DoubleEndedIterator<Item = &Value> {
        self.events.iter().filter(move |event| event["type"] == kind)
    }

    pub fn last(&self, kind: &'static str) -> Option<&Value> {
        self.all(kind).next_back()
    }

    pub fn has_succeeded(&self) -> bool {
        self.captured.ending == Ending::Exited(0)
    }

    /// For a client that reported neither an end nor an error: a bad flag, a missing login, a
    /// crash.
    pub fn no_result(&self) -> Failure {
        let Captured { stdout, stderr, ending: how, .. } = self.captured;
        let said = if stderr.trim().is_empty() { stdout } else { stderr };
        Failure::Lasting(format!("{} {how} without a result: {}", self.program, ending(said)))
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An error that the client reported. Without an HTTP status, its words have to tell.
pub fn api_failure(status: Option<u64>, message: &str) -> Failure {
    let in_words = pattern!(r"(?:status|http|code)\W{1,3}([45]\d\d)\b");
    let words = message.to_lowercase();
    let said = match status.filter(|status| !words.contains(&status.to_string())) {
        Some(status) => format!("{} (HTTP {status})", ending(message)),
        None => ending(message),
    };
    let says = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
    match status.or_else(|| in_words.captures(&words)?[1].parse().ok()) {
        _ if says(&SPENT) => Failure::Lasting(said),
        Some(408 | 429 | 500..) => Failure::Passing(said),
        None if says(&PASSING) => Failure::Passing(said),
        _ => Failure::Lasting(said),
    }
}
