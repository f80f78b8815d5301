//! Vitest: the `Tests` line, and the `FAIL` headings before it.

use std::mem::take;

use super::tally::{Tally, Total, raise};
use super::text::{counted, number};

#[derive(Default)]
pub struct Vitest {
    run: Tally,
    /// Under `Failed Tests`. The same headings under `Failed Suites` name files and hooks.
    in_failed_tests: bool,
    is_running: bool,
}

impl Vitest {
    pub fn line(&mut self, text: &str, total: &mut Total) {
        if text.starts_with('⎯') {
            let title = text.trim_matches(['⎯', ' ']);
            if let Some((count, _)) = title.strip_prefix("Failed Suites ").and_then(number) {
                self.run.broken = count;
            } else if title.starts_with("Failed Tests ") {
                self.in_failed_tests = true;
            } else if title == "Unhandled Errors" {
                total.trouble("Vitest caught an error that belongs to no test");
            }
        } else if let Some(name) = text.strip_prefix("FAIL ") {
            if self.in_failed_tests {
                self.run.name(name);
            }
        } else if text.starts_with("No test files found, exiting") {
            self.is_running = false;
            total.seen();
        } else if text.starts_with("RUN  v") {
            self.is_running = true;
        } else if let Some(counts) = text.strip_prefix("Test Files  ") {
            if leaves_some_out(counts) {
                total.trouble("Vitest stopped before its last test");
            }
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
        if leaves_some_out(text) {
            total.trouble("Vitest stopped before its last test");
        }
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

    pub fn finish(&mut self, total: &mut Total) {
        if self.is_running {
            total.add_unfinished("Vitest");
        }
    }
}

/// Reads `1 failed | 1 passed (5)`.
fn leaves_some_out(text: &str) -> bool {
    let Some((counts, all)) = text.rsplit_once(" (") else {
        return false;
    };
    let ended =
        counts.split('|').filter_map(counted).fold(0, |sum, (count, _)| count.saturating_add(sum));
    number(all).is_some_and(|(all, _)| ended < all)
}
