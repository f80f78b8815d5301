//! gotestsum: the tests that it lists at the end, and its `DONE` line. It may pass on `go test`'s
//! output too.

use super::go::{Go, PANICKED};
use super::*;

#[derive(Default)]
pub struct Gotestsum {
    go: Go,
    /// What `go test`'s own lines came to, which the summary may have to replace.
    of_go: Total,
    run: Tally,
    is_listing: bool,
    /// The test that was last listed as failed, with its package. Subtests come before their
    /// parent.
    latest: String,
}

impl Output for Gotestsum {
    fn line(&mut self, printed: Printed, total: &mut Total) {
        let line = printed.line;
        if let Some(counts) = line.strip_prefix("DONE ")
            && pattern!(r"\d tests?\b.* in \S+s$").is_match(counts)
        {
            return self.summary(counts, total);
        }
        self.is_listing |= matches!(line, "=== Skipped" | "=== Failed" | "=== Errors");
        if !self.is_listing {
            return self.go.line(printed, &mut self.of_go);
        }
        if line.starts_with("=== ") {
            self.run.cases.close_failure();
        }
        if line.starts_with("panic: ") {
            self.run.trouble(PANICKED);
        }
        if let Some(test) = line.strip_prefix("=== FAIL: ") {
            self.failed_test(test);
        } else {
            self.run.cases.extend_failure(&pattern!(r"^\s*\S+\.go:\d+: ").replace(line, ""));
        }
    }

    fn finish(&mut self, total: &mut Total) {
        self.go.finish(&mut self.of_go);
        if let Some(of_go) = take(&mut self.of_go).into_tally() {
            total.seen().add(of_go);
        }
    }
}

impl Gotestsum {
    /// Reads `tax TestTable/two (0.00s)`. A package that fails by itself has no test.
    fn failed_test(&mut self, text: &str) {
        let mut words = text.split(' ');
        let package = words.next().unwrap_or_default();
        let test = words.next().unwrap_or_default();
        if test.is_empty() {
            return raise(&mut self.run.broken, 1);
        }
        let name = if package == "." { test.to_owned() } else { format!("{package}::{test}") };
        if !self.latest.starts_with(&format!("{name}/")) {
            self.run.count_test(test, Fail);
            self.run.cases.open_failure(&name);
            self.latest = name;
        }
    }

    /// Reads `5 tests, 1 skipped, 2 failures, 1 error in 2.2s`. A test with subtests counts beside
    /// them.
    fn summary(&mut self, counts: &str, total: &mut Total) {
        let mut run = take(&mut self.run);
        self.is_listing = false;
        self.latest.clear();
        if let Some(verbose) =
            take(&mut self.of_go).into_tally().filter(|tally| tally.cases.has_a_pass())
        {
            return total.add_run(verbose);
        }
        let failures = count_of(counts, "failure").saturating_sub(run.broken);
        run.skipped = count_of(counts, "skipped");
        run.passed = count_of(counts, "test").saturating_sub(failures).saturating_sub(run.skipped);
        // `--hide-summary` leaves out the lists.
        if run.failed == 0 {
            run.failed = failures;
        }
        run.broken = run.broken.max(count_of(counts, "error").min(1));
        total.add_run(run);
    }
}
