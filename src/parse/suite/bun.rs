//! `bun test`: one count per line, closed by `Ran N tests across M files`.

use std::mem::take;

use super::case::{Message, Outcome};
use super::results::is_script_path;
use super::tally::{Tally, Total, raise};
use super::text::{before_duration, counted};

#[derive(Default)]
pub struct Bun {
    run: Tally,
    file: String,
    /// Bun prints a failure's error before its name.
    error: Option<Message>,
    /// A long run repeats its failed and skipped tests at the end, without their files.
    is_repeating: bool,
    is_running: bool,
}

impl Bun {
    pub fn line(&mut self, indent: usize, text: &str, total: &mut Total) {
        if let Some((count, label)) = counted(text) {
            match label {
                "pass" => self.run.passed = count,
                "fail" => self.run.failed = count,
                "skip" | "todo" => raise(&mut self.run.skipped, count),
                "filtered out" => self.run.deselected = count,
                "error" | "errors" => self.run.broken = count,
                "tests failed:" | "tests skipped:" | "tests todo:" => self.is_repeating = true,
                _ => {}
            }
        } else if indent > 0 {
            // Only the counts are indented.
        } else if text.starts_with("bun test v") {
            *self = Self { is_running: true, ..Self::default() };
        } else if text.starts_with("Bailed out after ") {
            total.trouble("Bun stopped before its last test");
        } else if let Some(name) = text.strip_prefix("(fail) ").or(text.strip_prefix("✗ ")) {
            self.run.name(before_duration(name).unwrap_or(name));
            self.record(name, Outcome::Fail);
        } else if let Some(name) = text.strip_prefix("(pass) ").or(text.strip_prefix("✓ ")) {
            self.record(name, Outcome::Pass);
        } else if let Some(name) = text.strip_prefix("(skip) ").or(text.strip_prefix("(todo) ")) {
            self.record(name, Outcome::Skip);
        } else if let Some(file) = text.strip_suffix(':').filter(|file| is_script_path(file)) {
            self.file = format!("{} > ", file.trim_start_matches("::group::"));
        } else if text.starts_with("error: regex \"") && text.contains(" matched 0 tests") {
            self.is_running = false;
            let skipping = text.rsplit_once("(skipping ");
            let count = skipping.and_then(|(_, rest)| counted(rest));
            raise(&mut total.seen().deselected, count.map_or(0, |(n, _)| n));
        } else if let Some((_, rest)) = text.strip_prefix("Ran ").and_then(counted)
            && (rest.starts_with("test across ") || rest.starts_with("tests across "))
        {
            let mut run = take(self).run;
            // A file that does not load is counted both as an error and as a failure.
            let tests = run.failed.saturating_sub(run.broken);
            run.failed = tests.max(run.failed.min(run.failing.len() as u64));
            if run.passed == 0 && run.failed == 0 {
                // A run that bails out prints no counts.
                run.failed = run.failing.len() as u64;
            }
            total.add_run(run);
        } else if let Some(message) = &mut self.error {
            message.push(text);
        } else if self.is_running
            && text.split_once(": ").is_some_and(|(kind, _)| kind.ends_with("rror"))
        {
            self.error.insert(Message::default()).push(text.trim_start_matches("error: "));
        }
    }

    pub fn finish(&mut self, total: &mut Total) {
        if self.is_running && !self.file.is_empty() {
            total.add_unfinished("Bun");
        }
    }

    fn record(&mut self, name: &str, outcome: Outcome) {
        let name = format!("{}{}", self.file, before_duration(name).unwrap_or(name));
        match (outcome, self.error.take()) {
            _ if self.is_repeating => {}
            (Outcome::Fail, Some(error)) => self.run.cases.fail(&name, &error.text),
            _ => self.run.cases.record(&name, outcome),
        }
    }
}
