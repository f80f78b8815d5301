//! What a test run amounted to.

use super::case::Cases;
use super::gradle::Build;

const MAX_NAMES: usize = 1_000;
const MAX_TROUBLES: usize = 20;
const MAX_NAME_BYTES: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tally {
    pub passed: u64,
    /// Tests that ran and failed.
    pub failed: u64,
    /// Skipped, ignored and todo tests, and expected failures.
    pub skipped: u64,
    /// Tests that a filter left out, where the runner says so.
    pub deselected: u64,
    /// Files or packages that did not compile, import, load or run to their end. These are not
    /// failed tests: a red phase needs a failing test, and a syntax error is not that.
    pub broken: u64,
    /// Names of failed tests as the runner prints them: no duplicates, at most 1,000.
    pub failing: Vec<String>,
    /// What the runner gives, beside failed tests, as a reason to fail: it stopped early, coverage is too low,
    /// an error belongs to no test. Each is a clause such as "pytest stopped at the first failure".
    pub troubles: Vec<String>,
    /// Set by plain `go test` package lines, where an all-skipped package looks like a pass.
    pub hides_skips: bool,
    /// Every test that the runner named, whatever became of it.
    pub cases: Cases,
    /// What it takes to complete Gradle's output from its reports.
    pub gradle: Build,
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        raise(&mut self.passed, other.passed);
        raise(&mut self.failed, other.failed);
        raise(&mut self.skipped, other.skipped);
        raise(&mut self.deselected, other.deselected);
        raise(&mut self.broken, other.broken);
        for trouble in &other.troubles {
            self.trouble(trouble);
        }
        self.gradle.add(other.gradle);
        self.hides_skips |= other.hides_skips;
        for name in &other.failing {
            self.name(name);
        }
        self.cases.add("", other.cases);
    }

    /// Whether tests ran, and every one that there is got its turn.
    pub fn is_complete(&self) -> bool {
        self.broken == 0
            && self.troubles.is_empty()
            && (self.passed > 0 || self.failed > 0 || self.skipped > 0)
    }

    /// Whether a failure may have kept later tests from running.
    pub fn may_be_cut_short(&self) -> bool {
        self.failed > 0 && self.troubles.iter().any(|trouble| trouble != super::coverage::TROUBLE)
    }

    /// For a runner that was told to stop at a failure, and whose output does not show that it did.
    pub fn stop_at_failure(&mut self) {
        if self.failed > 0 && !self.may_be_cut_short() {
            self.trouble("the runner is set to stop at a failure");
        }
    }

    pub fn lacks_coverage(&self) -> bool {
        self.troubles.iter().any(|trouble| trouble == super::coverage::TROUBLE)
    }

    /// Notes the name of a failed test without counting it.
    pub(super) fn name(&mut self, name: &str) {
        let name = name.trim();
        let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
        if !name.is_empty()
            && self.failing.len() < MAX_NAMES
            && !self.failing.iter().any(|known| known == name)
        {
            self.failing.push(name.into());
        }
    }

    pub(super) fn trouble(&mut self, trouble: &str) {
        let trouble = &trouble[..trouble.floor_char_boundary(MAX_NAME_BYTES)];
        if self.troubles.len() < MAX_TROUBLES && !self.troubles.iter().any(|known| known == trouble)
        {
            self.troubles.push(trouble.into());
        }
    }

    pub(super) fn fail(&mut self, name: &str) {
        raise(&mut self.failed, 1);
        self.name(name);
    }
}

/// Counts come from the output, so they may be as large as any number.
pub fn raise(count: &mut u64, by: u64) {
    *count = count.saturating_add(by);
}

/// A tally that exists only once some runner has been recognised.
#[derive(Default)]
pub struct Total {
    tally: Tally,
    is_recognised: bool,
}

impl Total {
    /// Marks the output as recognised.
    pub fn seen(&mut self) -> &mut Tally {
        self.is_recognised = true;
        &mut self.tally
    }

    /// A trouble alone does not make the output that of a test runner.
    pub fn trouble(&mut self, trouble: &str) {
        self.tally.trouble(trouble);
    }

    /// For a run that began and printed no closing summary.
    pub fn add_unfinished(&mut self, runner: &str) {
        self.add_broken();
        self.trouble(&format!("{runner} did not run to its end"));
    }

    /// Adds a finished run. Names gathered on the way are dropped if nothing failed in the end.
    pub fn add_run(&mut self, mut run: Tally) {
        if run.failed == 0 {
            run.failing.clear();
        }
        self.seen().add(run);
    }

    pub fn add_broken(&mut self) {
        raise(&mut self.seen().broken, 1);
    }

    pub fn is_recognised(&self) -> bool {
        self.is_recognised
    }

    pub fn into_tally(self) -> Option<Tally> {
        self.is_recognised.then_some(self.tally)
    }
}
