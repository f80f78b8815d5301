//! What the clients' outputs have in common: JSON Lines, and failures that pass or last.

use serde_json::Value;

use super::Failure;
use crate::parse::patterns::pattern;
use crate::project::system::process::{Captured, Ending};
use crate::report::text::ending;

/// These come with status 429 too, and no pause cures them.
const SPENT: [&str; 5] =
    ["insufficient_quota", "usage limit", "daily quota", "quota_exceeded", "billing"];
const PASSING: [&str; 13] = [
    "rate limit",
    "overloaded",
    "high demand",
    "at capacity",
    "unavailable",
    "disconnected",
    "connect",
    "timed out",
    "timeout",
    "fetch failed",
    "network",
    "error sending request",
    "try again",
];

pub fn events(output: &Captured) -> Vec<Value> {
    output
        .stdout
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .filter(Value::is_object)
        .collect()
}

pub fn of_type<'a>(
    events: &'a [Value],
    kind: &'a str,
) -> impl DoubleEndedIterator<Item = &'a Value> {
    events.iter().filter(move |event| event["type"] == kind)
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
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

/// For a client that reported neither an end nor an error: a bad flag, a missing login, a crash.
pub fn no_result(program: &str, output: &Captured) -> Failure {
    let said = if output.stderr.trim().is_empty() { &output.stdout } else { &output.stderr };
    Failure::Lasting(format!("{program} {} without a result: {}", output.ending, ending(said)))
}

pub fn has_succeeded(output: &Captured) -> bool {
    output.ending == Ending::Exited(0)
}
