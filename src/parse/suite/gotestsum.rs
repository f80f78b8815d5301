//! gotestsum: the tests that it lists at the end, and its `DONE` line. It may pass on `go test`'s output too.

use std::mem::take;

use super::case::Failure;
use super::probes::Variable;
use super::tally::{Tally, Total, raise};
use super::text::count_of;
use crate::parse::patterns::pattern;

pub fn variables(folder: &str) -> Vec<Variable> {
    vec![Variable::Default("GOTESTSUM_JSONFILE", format!("{folder}/gotestsum.go.json"))]
}

#[derive(Default)]
pub struct Gotestsum {
    run: Tally,
    is_listing: bool,
    failure: Option<Failure>,
    /// The test that was last listed as failed, with its package. Subtests come before their parent.
    latest: String,
}

impl Gotestsum {
    /// Returns whether the line was its own. `of_go` has what `go test`'s own lines came to.
    pub fn takes(&mut self, line: &str, of_go: &mut Total, total: &mut Total) -> bool {
        if let Some(counts) = line
            .strip_prefix("DONE ")
            .filter(|rest| pattern!(r"\d tests?\b.* in \S+s$").is_match(rest))
        {
            self.summary(counts, of_go, total);
            return true;
        }
        self.is_listing |= matches!(line, "=== Skipped" | "=== Failed" | "=== Errors");
        if !self.is_listing {
            return false;
        }
        if line.starts_with("=== ") {
            self.run.cases.close(&mut self.failure);
        }
        if line.starts_with("panic: ") {
            self.run.trouble("a Go package panicked or exited before its last test");
        }
        if let Some(test) = line.strip_prefix("=== FAIL: ") {
            self.failed_test(test);
        } else if let Some(failure) = &mut self.failure {
            failure.message.push(&pattern!(r"^\s*\S+\.go:\d+: ").replace(line, ""));
        }
        true
    }

    /// Reads `tax TestTable/two (0.00s)`. A package that fails by itself has no test.
    fn failed_test(&mut self, text: &str) {
        let mut words = text.split(' ');
        let (package, test) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        if test.is_empty() {
            return raise(&mut self.run.broken, 1);
        }
        let name = if package == "." { test.to_owned() } else { format!("{package}::{test}") };
        if !self.latest.starts_with(&format!("{name}/")) {
            self.run.fail(test);
            self.failure = Failure::of(&name);
            self.latest = name;
        }
    }

    /// Reads `5 tests, 1 skipped, 2 failures, 1 error in 2.2s`. A test with subtests counts beside them.
    fn summary(&mut self, counts: &str, of_go: &mut Total, total: &mut Total) {
        self.run.cases.close(&mut self.failure);
        let mut run = take(self).run;
        if let Some(verbose) = take(of_go).into_tally().filter(|tally| tally.cases.has_a_pass()) {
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
