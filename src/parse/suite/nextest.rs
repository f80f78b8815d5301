//! `cargo nextest run`: only its own summary counts, not the libtest output it echoes.

use super::case::{Cases, Failure, Outcome};
use super::tally::{Tally, Total, raise};
use super::text::counted;

#[derive(Default)]
pub struct Nextest {
    phase: Phase,
    /// The test whose output is being replayed, and whether that has come to its panic.
    failure: Option<Failure>,
    has_panicked: bool,
    /// Every failed try. Only the recap tells which tests failed for good.
    tries: Cases,
}

#[derive(Default, PartialEq)]
enum Phase {
    #[default]
    Idle,
    Running,
    /// After the summary of a failed run, where the tests that failed for good are listed.
    Recap,
}

impl Nextest {
    pub fn is_running(&self) -> bool {
        self.phase != Phase::Idle
    }

    pub fn line(&mut self, text: &str, total: &mut Total) {
        if let Some(rest) = text.strip_prefix("Starting ") {
            if counted(rest).is_some_and(|(_, rest)| {
                (rest.starts_with("test across ") || rest.starts_with("tests across "))
                    && rest.contains(" binar")
            }) {
                self.phase = Phase::Running;
            }
        } else if let Some(rest) = text.strip_prefix("Summary [") {
            if let Some(run) = summary(rest) {
                self.phase = match run.failed {
                    0 => Phase::Idle,
                    _ => Phase::Recap,
                };
                self.tries.close(&mut self.failure);
                // As in `1/3 tests run`.
                if rest.split(" run: ").next().is_some_and(|ran| ran.contains('/')) {
                    total.trouble("nextest stopped before its last test");
                }
                total.add_run(run);
            }
        } else if self.is_running() && text.starts_with("error: test run failed") {
            self.phase = Phase::Idle;
        } else if self.phase == Phase::Recap
            && let Some(name) = failed_test(text)
        {
            total.seen().name(name);
            let name = case_name(name);
            total.seen().cases.fail(&name, self.tries.message(&name).unwrap_or_default());
        } else if self.phase == Phase::Running {
            self.progress(text, total);
        }
    }

    fn progress(&mut self, text: &str, total: &mut Total) {
        if let Some(name) = passed_test(text) {
            self.tries.close(&mut self.failure);
            total.seen().cases.record(&case_name(name), Outcome::Pass);
        } else if let Some(name) = text.strip_prefix("SKIP [").and_then(name_after_time) {
            total.seen().cases.record(&case_name(name), Outcome::Skip);
        } else if let Some(name) = failed_test(text) {
            self.tries.close(&mut self.failure);
            (self.failure, self.has_panicked) = (Failure::of(&case_name(name)), false);
        } else if let Some(failure) = &mut self.failure {
            if self.has_panicked || text.starts_with("Error: ") {
                failure.message.push(text);
            }
            self.has_panicked |= text.contains(" panicked at ");
        }
    }

    pub fn finish(&mut self, total: &mut Total) {
        if self.phase == Phase::Running {
            total.add_unfinished("nextest");
        }
    }
}

fn case_name(printed: &str) -> String {
    printed.replacen(' ', "::", 1)
}

/// Reads `  0.019s] 3 tests run: 2 passed (1 slow), 1 failed, 1 skipped`.
fn summary(text: &str) -> Option<Tally> {
    let (_, counts) = text.split_once(" run: ")?;
    let mut run = Tally::default();
    for (count, label) in counts.split(',').filter_map(counted) {
        match label.split(" (").next() {
            Some("passed") => run.passed = count,
            Some("failed" | "exec failed" | "timed out") => raise(&mut run.failed, count),
            Some("skipped") => run.skipped = count,
            _ => {}
        }
    }
    Some(run)
}

/// Reads `TRY 2 FAIL [   0.010s] (2/3) cart tests::subtracts`.
fn failed_test(text: &str) -> Option<&str> {
    let (status, rest) = text.split_once(" [")?;
    let failed = status.split(' ').any(|word| {
        word.ends_with("FAIL")
            || word.starts_with("SIG")
            || matches!(word, "TIMEOUT" | "TMT" | "ABORT" | "ABRT" | "SEGV")
    });
    if failed { name_after_time(rest) } else { None }
}

fn passed_test(text: &str) -> Option<&str> {
    let (status, rest) = text.split_once(" [")?;
    if status.ends_with("PASS") || status == "LEAK" { name_after_time(rest) } else { None }
}

fn name_after_time(text: &str) -> Option<&str> {
    let (_, name) = text.split_once("s] ").or(text.split_once(" ] "))?;
    match name.strip_prefix('(') {
        Some(progress) => Some(progress.split_once(") ")?.1),
        None => Some(name),
    }
}
