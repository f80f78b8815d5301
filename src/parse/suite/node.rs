//! `node --test`: its closing counters, and the spec reporter. Its TAP is read in `tap`.
//!
//! Node reports a file that has no tests, or does not load, as a test named after the file.
//! That is neither a pass nor a failed test, so such results are taken off the counters.

use std::mem::take;

use super::case::{Message, Outcome};
use super::results::Results;
use super::tally::{Tally, Total, raise};
use super::text::{before_duration, without_quotes};

/// Each takes a search through all the tests.
const MOST_EXPLAINED: usize = 500;

/// The lines from `tests 3` to `duration_ms 52.1`.
#[derive(Default)]
pub struct Counters(Tally);

impl Counters {
    /// Takes a line without its `# ` or `ℹ `. Returns whether it was the last counter.
    pub fn line(&mut self, text: &str) -> bool {
        let Some((label, value)) = text.split_once(' ') else {
            return false;
        };
        match (label, value.parse()) {
            ("tests", Ok(_)) => self.0 = Tally::default(),
            ("pass", Ok(count)) => self.0.passed = count,
            ("fail" | "cancelled", Ok(count)) => raise(&mut self.0.failed, count),
            ("skipped" | "todo", Ok(count)) => raise(&mut self.0.skipped, count),
            _ => {}
        }
        label == "duration_ms"
    }

    pub fn tally(self, mut results: Results) -> Tally {
        let mut run = self.0;
        run.passed = run.passed.saturating_sub(results.files.passed);
        run.failed = run.failed.saturating_sub(results.files.failed);
        run.broken = results.files.failed;
        // The counters also count each test above a failed subtest.
        if results.tests.failed > 0 {
            run.failed = run.failed.min(results.tests.failed);
        }
        run.cases = results.take_cases();
        run.failing = results.tests.failing;
        run
    }
}

#[derive(Default)]
pub struct Spec {
    results: Results,
    counters: Counters,
    /// The last line was `test at FILE`, which heads a failure repeated after the counters.
    repeating: bool,
    /// The title of that failure, and its lines so far.
    repeated: Option<(String, Message)>,
    explained: usize,
}

impl Spec {
    pub fn line(&mut self, indent: usize, text: &str, total: &mut Total) {
        let repeating = take(&mut self.repeating);
        match &mut self.repeated {
            Some((_, message)) if indent > 0 => message.push(without_quotes(text)),
            _ => self.finish(total),
        }
        if text.starts_with("test at ") {
            self.repeating = true;
        } else if text.starts_with("Could not find '") {
            total.seen();
        } else if let Some(counter) = text.strip_prefix("ℹ ") {
            if indent == 0 && self.counters.line(counter) {
                let state = take(self);
                total.add_run(state.counters.tally(state.results));
            }
        } else if let Some(name) = skipped_test(text) {
            if !repeating {
                self.results.record(indent, name, Outcome::Skip);
            }
        } else if let Some(name) = text.strip_prefix("✔ ").and_then(before_duration) {
            self.results.record(indent, name, Outcome::Pass);
        } else if let Some(name) = text.strip_prefix("✖ ").and_then(before_duration) {
            match repeating {
                true => self.repeated = Some((name.to_owned(), Message::default())),
                false => self.results.record(indent, name, Outcome::Fail),
            }
        }
    }

    pub fn finish(&mut self, total: &mut Total) {
        if let Some((title, message)) = self.repeated.take()
            && total.is_recognised()
            && self.explained < MOST_EXPLAINED
        {
            self.explained += 1;
            total.seen().cases.explain(&title, &message.text);
        }
    }
}

/// Reads `﹣ slow (1.9ms) # SKIP`. A todo test has the mark of its result, and any reason may follow the `#`.
fn skipped_test(text: &str) -> Option<&str> {
    let (result, _) = text
        .strip_prefix(['﹣', '✔', '✖', '⚠'])?
        .rsplit_once(" # ")
        .filter(|_| before_duration(text).is_none())?;
    before_duration(result.trim_start())
}
