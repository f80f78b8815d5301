//! Vitest: the `Tests` line, and the `FAIL` headings before it.

use super::*;

pub const RUNNER: Runner = Runner::read_by::<Vitest>();

#[derive(Default)]
struct Vitest {
    run: Tally,
    /// Under `Failed Tests`. The same headings under `Failed Suites` name files and hooks.
    in_failed_tests: bool,
    is_running: bool,
}

impl Output for Vitest {
    fn line(&mut self, Printed { text, .. }: Printed, total: &mut Total) {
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
            read_counts(Tally::default(), counts, total);
        } else if let Some(counts) = text.strip_prefix("Tests  ")
            && (counts == "no tests" || all_of(counts).is_some())
        {
            let run = read_counts(take(self).run, counts, total);
            total.add_run(run);
        }
    }

    fn finish(&mut self, total: &mut Total) {
        if self.is_running {
            total.add_unfinished("Vitest");
        }
    }
}

/// Reads `1 failed | 1 passed (5)`.
fn read_counts(run: Tally, text: &str, total: &mut Total) -> Tally {
    let run = run.with_counts(text, &[("todo", Skip), ("expected fail", Skip)]);
    if all_of(text).is_some_and(|all| run.ended() < all) {
        total.stopped_early("Vitest");
    }
    run
}

fn all_of(counts: &str) -> Option<u64> {
    counts.strip_suffix(')')?.rsplit_once(" (")?.1.parse().ok()
}
