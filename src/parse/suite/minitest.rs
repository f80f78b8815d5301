//! Minitest, also under Rails: the failures, and then one line of counts.

use std::mem::take;

use super::case::{Failure, Outcome};
use super::tally::{Tally, Total};
use super::text::{count_of, counted, numbered};
use crate::parse::patterns::pattern;

#[derive(Default)]
pub struct Minitest {
    run: Tally,
    is_running: bool,
    /// The last line was `Failure:` or `Error:`, so this one names a test.
    after_heading: bool,
    failure: Option<Failure>,
}

impl Minitest {
    pub fn line(&mut self, text: &str, total: &mut Total) {
        let heading = numbered(text).unwrap_or(text);
        if take(&mut self.after_heading) {
            self.failed_test(text);
        } else if text == "# Running:" {
            self.is_running = true;
        } else if text.starts_with("from ")
            && text.contains("/rake_test_loader.rb:")
            && text.ends_with("<main>'")
        {
            self.load_error(text, total);
        } else if let Some((all, rest)) = counted(text)
            && (rest.starts_with("runs, ") || rest.starts_with("tests, "))
            && rest.contains(" assertions, ")
        {
            self.summary(all, rest, total);
        } else if !self.is_running {
            // The other lines are too common to mean anything by themselves.
        } else if matches!(heading, "Failure:" | "Error:" | "Skipped:") {
            self.run.cases.close(&mut self.failure);
            self.after_heading = heading != "Skipped:";
        } else if text == "Interrupted. Exiting..." {
            total.trouble("Minitest stopped before its last test");
        } else if let Some(found) = pattern!(r"^(.+#test.*) = [\d.]+ s = ([.S])$").captures(text) {
            let outcome = if &found[2] == "." { Outcome::Pass } else { Outcome::Skip };
            self.run.cases.record(&case_name(&found[1]), outcome);
        } else if let Some(failure) = &mut self.failure {
            failure.message.push(text);
        }
    }

    /// Reads `CartTest#test_subtracts [test/cart_test.rb:4]:`.
    fn failed_test(&mut self, text: &str) {
        let Some(found) = pattern!(r"^(.+#.+?)(?: \[.*:-?\d+\])?:$").captures(text) else {
            return;
        };
        let name = case_name(&found[1]);
        self.run.name(&name);
        self.failure = Failure::of(&name);
    }

    /// Rake's loader is in the backtrace several times, and outside a block only once.
    fn load_error(&self, text: &str, total: &mut Total) {
        if !self.is_running && !text.contains("block in") {
            total.add_broken();
        }
    }

    fn summary(&mut self, all: u64, counts: &str, total: &mut Total) {
        self.run.cases.close(&mut self.failure);
        let mut run = take(self).run;
        run.failed = count_of(counts, "failure").saturating_add(count_of(counts, "error"));
        // test-unit closes with the same line, but has two other words for a skip.
        run.skipped = ["skip", "pending", "omission"]
            .map(|label| count_of(counts, label))
            .into_iter()
            .fold(0, u64::saturating_add);
        run.passed = all.saturating_sub(run.failed).saturating_sub(run.skipped);
        total.add_run(run);
    }

    pub fn finish(&mut self, total: &mut Total) {
        if self.is_running {
            total.add_unfinished("Minitest");
        }
    }
}

/// A spec's method is numbered, as in `Tax#test_0001_rounds up`, and the numbers shift as specs are added.
fn case_name(printed: &str) -> String {
    match pattern!(r"^(.+)#test_\d{4}_(.*)").captures(printed) {
        Some(spec) => format!("{} > {}", &spec[1], &spec[2]),
        None => printed.replacen("#test", ".test", 1),
    }
}
