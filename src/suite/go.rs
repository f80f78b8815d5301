//! `go test`, plain, with `-v` and with `-json`.
//!
//! A test with subtests counts through them: it passes even when every one of them is skipped.

use std::collections::HashMap;

use serde::Deserialize;

use super::case::{Cases, Outcome};
use super::tally::{Total, raise};
use super::text::{before_duration, is_duration};
use crate::code::pattern;

const MAX_OPEN: usize = 10_000;
const MAX_DEPTH: usize = 32;
const MAX_NAME_BYTES: usize = 1_000;

#[derive(Default)]
pub struct Go {
    /// Tests with subtests that have yet to report, by package and name, and whether any test
    /// below them failed. The empty name stands for the package itself.
    parents: HashMap<(String, String), bool>,
    /// Text output names a test before its subtests, so it waits here until they are through.
    waiting: Vec<(String, Outcome)>,
    /// Text output names a package after its tests.
    unplaced: Cases,
    /// The test that text output last named, whose lines follow.
    speaker: Option<String>,
    /// What each test logged last. Go does not set a failure's line apart from the others.
    last_logged: HashMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: Option<String>,
}

impl Go {
    pub fn line(&mut self, line: &str, text: &str, total: &mut Total) {
        if let Some(result) = text.strip_prefix("--- ") {
            self.text_result(result, total);
        } else if line.starts_with("{\"Time\":") || line.starts_with("{\"Action\":") {
            self.event(line, total);
        } else if let Some(package) = line.strip_prefix("ok  \t") {
            self.place(package, total);
            let reported = self.end_package("").is_some();
            let status = package.split('\t').nth(1).unwrap_or_default();
            let time = status.split(' ').next().unwrap_or_default();
            if is_duration(time) || time == "(cached)" {
                let tally = total.seen();
                if !reported && !package.contains("[no tests to run]") {
                    raise(&mut tally.passed, 1);
                    tally.hides_skips = true;
                }
            }
        } else if let Some(package) = line.strip_prefix("FAIL\t") {
            self.place(package, total);
            self.fail_package("", total);
        } else if line.starts_with("?   \t") || line == "no packages to test" {
            total.seen();
        } else if let Some(announced) = line.strip_prefix("=== ") {
            self.speaker = announced.split_whitespace().nth(1).map(str::to_owned);
        } else if line.starts_with(' ') {
            self.logged(text);
        }
    }

    fn logged(&mut self, text: &str) {
        let Some(test) = self.speaker.as_ref().filter(|test| test.len() <= MAX_NAME_BYTES) else {
            return;
        };
        // testify leaves the first line empty, and has a table follow.
        if let Some(head) = pattern!(r"^(?:\S+\.go:\d+:|Error:)\s+").find(text)
            && self.last_logged.len() < MAX_OPEN
        {
            let message = &text[head.end()..];
            self.last_logged.insert(test.clone(), message[..message.floor_char_boundary(MAX_NAME_BYTES)].to_owned());
        }
    }

    fn text_result(&mut self, result: &str, total: &mut Total) {
        let (outcome, name) = match before_duration(result).and_then(|r| r.split_once(": ")) {
            Some(("PASS", name)) => (Outcome::Pass, name),
            Some(("FAIL", name)) => (Outcome::Fail, name),
            Some(("SKIP", name)) => (Outcome::Skip, name),
            _ => return,
        };
        let is_above = |parent: &str| name.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'));
        while let Some((test, outcome)) = self.waiting.pop_if(|(test, _)| !is_above(test)) {
            self.record("", &test, outcome, total);
        }
        self.speaker = Some(name.to_owned());
        if self.waiting.len() < MAX_DEPTH && name.len() <= MAX_NAME_BYTES {
            self.waiting.push((name.into(), outcome));
        } else {
            self.record("", name, outcome, total);
        }
    }

    fn event(&mut self, line: &str, total: &mut Total) {
        // Most events only carry output, and are not worth parsing.
        if line.contains("\"Action\":\"output\"") {
            return;
        }
        let Ok(event) = serde_json::from_str::<Event>(line) else {
            return;
        };
        let outcome = match event.action.as_str() {
            "pass" => Outcome::Pass,
            "fail" => Outcome::Fail,
            "skip" => Outcome::Skip,
            _ => return,
        };
        total.seen();
        match event.test {
            Some(test) => self.record(&event.package, &test, outcome, total),
            None if outcome == Outcome::Fail => self.fail_package(&event.package, total),
            None => _ = self.end_package(&event.package),
        }
    }

    /// Takes a test's result, after those of its subtests.
    fn record(&mut self, package: &str, test: &str, outcome: Outcome, total: &mut Total) {
        let failed_below = self.parents.remove(&(package.into(), test.into()));
        let message = self.last_logged.remove(test).unwrap_or_default();
        let tally = total.seen();
        if failed_below.is_none() || (outcome, failed_below) == (Outcome::Fail, Some(false)) {
            match package {
                "" if outcome == Outcome::Fail => self.unplaced.fail(test, &message),
                "" => self.unplaced.record(test, outcome),
                _ => tally.cases.record(&format!("{package}::{test}"), outcome),
            }
        }
        match (outcome, failed_below) {
            (Outcome::Pass, None) => raise(&mut tally.passed, 1),
            (Outcome::Skip, None) => raise(&mut tally.skipped, 1),
            (Outcome::Fail, None | Some(false)) => tally.fail(test),
            _ => {}
        }
        let ends = test.match_indices('/').map(|(end, _)| end).take(MAX_DEPTH);
        for end in std::iter::once(0).chain(ends) {
            let key = (package.to_owned(), test[..end].to_owned());
            let fits = self.parents.len() < MAX_OPEN && package.len() + end <= MAX_NAME_BYTES;
            if fits || self.parents.contains_key(&key) {
                *self.parents.entry(key).or_default() |= outcome == Outcome::Fail;
            }
        }
    }

    /// Whether any test of the package failed, or `None` if none reported.
    fn end_package(&mut self, package: &str) -> Option<bool> {
        let failed = self.parents.remove(&(package.into(), String::new()))?;
        self.parents.retain(|(owner, _), _| owner != package);
        Some(failed)
    }

    /// A package that fails without a failed test did not build, or crashed.
    fn fail_package(&mut self, package: &str, total: &mut Total) {
        if self.end_package(package) != Some(true) {
            total.add_broken();
        }
    }

    pub fn finish(&mut self, total: &mut Total) {
        self.place("", total);
    }

    /// `line` is a package's closing line, from its name on.
    fn place(&mut self, line: &str, total: &mut Total) {
        while let Some((test, outcome)) = self.waiting.pop() {
            self.record("", &test, outcome, total);
        }
        if !self.unplaced.is_empty() {
            let prefix = line.split_whitespace().next().map_or(String::new(), |package| format!("{package}::"));
            total.seen().cases.add(&prefix, std::mem::take(&mut self.unplaced));
        }
    }
}
