//! Vitest: the `Tests` line, and the `FAIL` headings before it.

use std::mem::take;

use super::tally::{Tally, Total, raise};
use super::text::{counted, number};

#[derive(Default)]
pub struct Vitest {
    run: Tally,
    /// Under `Failed Tests`. The same headings under `Failed Suites` name files and hooks.
    in_failed_tests: bool,
}

impl Vitest {
    pub fn line(&mut self, text: &str, total: &mut Total) {
        if text.starts_with('⎯') {
            let title = text.trim_matches(['⎯', ' ']);
            if let Some((count, _)) = title.strip_prefix("Failed Suites ").and_then(number) {
                self.run.broken = count;
            } else if title.starts_with("Failed Tests ") {
                self.in_failed_tests = true;
            }
        } else if let Some(name) = text.strip_prefix("FAIL ") {
            if self.in_failed_tests {
                self.run.name(name);
            }
        } else if text.starts_with("No test files found, exiting") {
            total.seen();
        } else if let Some(counts) = text.strip_prefix("Tests  ") {
            self.summary(counts, total);
        }
    }

    fn summary(&mut self, text: &str, total: &mut Total) {
        let counts = match text.rsplit_once(" (") {
            Some((counts, all)) if matches!(number(all), Some((_, ")"))) => counts,
            _ if text == "no tests" => "",
            _ => return,
        };
        let mut run = take(self).run;
        for (count, label) in counts.split('|').filter_map(counted) {
            match label {
                "passed" => run.passed = count,
                "failed" => run.failed = count,
                "skipped" | "todo" | "expected fail" => raise(&mut run.skipped, count),
                _ => {}
            }
        }
        total.add_run(run);
    }
}
