//! What a test run amounted to.

use super::case::{Cases, Outcome};
use super::coverage;
use super::runners::gradle::Build;
use super::text::{bounded, counts};

const MAX_NAMES: usize = 1_000;
const MAX_TROUBLES: usize = 20;
const MAX_NAME_BYTES: usize = 500;
/// How most runners' words for an outcome begin.
const USUAL_WORDS: [(&str, Outcome); 3] =
    [("pass", Outcome::Pass), ("fail", Outcome::Fail), ("skip", Outcome::Skip)];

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
    /// What the runner gives, beside failed tests, as a reason to fail: it stopped early, coverage
    /// is too low, an error belongs to no test. Each is a clause such as "pytest stopped at the
    /// first failure".
    pub troubles: Vec<String>,
    /// What the person should know of how far these counts can be trusted.
    pub note: Option<&'static str>,
    /// Every test that the runner named, whatever became of it.
    pub cases: Cases,
    /// What it takes to complete Gradle's output from its reports.
    pub(super) gradle: Build,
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
        self.note = self.note.or(other.note);
        for name in &other.failing {
            self.name(name);
        }
        self.cases.add("", other.cases);
    }

    /// Whether tests ran, and every one that there is got its turn.
    pub fn is_complete(&self) -> bool {
        self.broken == 0 && self.troubles.is_empty() && self.ended() > 0
    }

    /// How many tests have an outcome.
    pub(super) fn ended(&self) -> u64 {
        self.passed.saturating_add(self.failed).saturating_add(self.skipped)
    }

    /// Whether a failure may have kept later tests from running.
    pub fn may_be_cut_short(&self) -> bool {
        self.failed > 0 && self.troubles.iter().any(|trouble| trouble != coverage::TROUBLE)
    }

    /// For a runner that was told to stop at a failure, and whose output does not show that it did.
    pub fn stop_at_failure(&mut self) {
        if self.failed > 0 && !self.may_be_cut_short() {
            self.trouble("the runner is set to stop at a failure");
        }
    }

    pub fn lacks_coverage(&self) -> bool {
        self.troubles.iter().any(|trouble| trouble == coverage::TROUBLE)
    }

    pub(super) fn count(&mut self, outcome: Outcome, by: u64) {
        let count = match outcome {
            Outcome::Pass => &mut self.passed,
            Outcome::Fail => &mut self.failed,
            Outcome::Skip => &mut self.skipped,
        };
        raise(count, by);
    }

    /// Adds the counts of a summary such as `1 failed, 2 passed`. `own_words` are how the runner's
    /// other words for an outcome begin.
    pub(super) fn with_counts(mut self, summary: &str, own_words: &[(&str, Outcome)]) -> Self {
        for (count, label) in counts(summary) {
            let label = label.to_lowercase();
            let mut words = own_words.iter().chain(&USUAL_WORDS);
            if let Some((_, outcome)) = words.find(|(start, _)| label.starts_with(start)) {
                self.count(*outcome, count);
            }
        }
        self
    }

    /// For a runner that counts all tests, and not those that passed.
    pub(super) fn out_of(mut self, all: u64) -> Self {
        self.passed = all.saturating_sub(self.failed).saturating_sub(self.skipped);
        self
    }

    /// Counts one test, and names it if it failed.
    pub(super) fn count_test(&mut self, name: &str, outcome: Outcome) {
        self.count(outcome, 1);
        if outcome == Outcome::Fail {
            self.name(name);
        }
    }

    /// Counts one test, and keeps its result.
    pub(super) fn report(&mut self, name: &str, outcome: Outcome, message: &str) {
        self.count_test(name, outcome);
        self.cases.report(name, outcome, message);
    }

    /// Notes the name of a failed test without counting it.
    pub(super) fn name(&mut self, name: &str) {
        add_once(&mut self.failing, name, MAX_NAMES);
    }

    /// Names a failed test, whose message follows.
    pub(super) fn open_failure(&mut self, name: &str) {
        self.name(name);
        self.cases.open_failure(name);
    }

    pub(super) fn trouble(&mut self, trouble: &str) {
        add_once(&mut self.troubles, trouble, MAX_TROUBLES);
    }
}

fn add_once(list: &mut Vec<String>, text: &str, most: usize) {
    let text = bounded(text, MAX_NAME_BYTES);
    if !text.is_empty() && list.len() < most && !list.iter().any(|known| known == text) {
        list.push(text.into());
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

    pub fn stopped_early(&mut self, runner: &str) {
        self.trouble(&format!("{runner} stopped before its last test"));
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
