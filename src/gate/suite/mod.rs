//! The `tests` check: exit 0 is not enough.

mod failing;
mod history;
pub mod launcher;
mod old;
mod old_results;
pub mod old_tests;
pub mod probe;
mod red;
pub mod reports;
mod signs;
pub mod test_run;
mod unprobed;

use anyhow::Result;

pub use self::failing::{has_passed, new_failures};
use self::test_run::TestRun;
pub use self::unprobed::{may_be_the_probes_fault, run_confirmed};
use super::checks::loosened;
use super::command::from_root;
use super::concerns::{self, Doubts};
use super::trial::{Suite, Trial};
use super::{Bench, Finding};
use crate::parse::code::recipes;
use crate::parse::suite::{self, Case, Tally};
use crate::report::concerns::{PUT_BACK, TEST_MAY_BE_WRONG};
use crate::rules::run::Outcome;
use crate::rules::workflow::{Check, CheckKind, Exec, Expect, TestOptions};

/// One run of the whole command in the project, whose output could be read.
struct Today<'a> {
    check: &'a Check,
    exec: &'a Exec,
    options: &'a TestOptions,
    tested: &'a TestRun,
    tally: &'a Tally,
    cases: Vec<Case>,
}

impl Today<'_> {
    fn suite(&self) -> Suite<'_> {
        Suite { exec: self.exec, options: self.options, took: self.tested.took }
    }

    fn names_passes(&self) -> bool {
        self.tally.passed == 0 || self.cases.iter().any(|case| case.outcome == suite::Outcome::Pass)
    }

    /// Those that a failing test keeps from running.
    fn later_commands(&self, bench: &Bench) -> Vec<String> {
        let read = |path: &str| bench.document(path).ok();
        recipes::after_a_runner(&from_root(&self.exec.command, &self.exec.launch), &read)
    }

    fn is_declared(&self) -> bool {
        matches!(self.check.kind, CheckKind::DeclaredTests { .. })
    }
}

pub fn check(
    bench: &mut Bench,
    check: &Check,
    exec: &Exec,
    options: &TestOptions,
) -> Result<Finding> {
    let mut log = bench.log(check)?;
    let earlier = bench.job.suites.get(&test_run::suite_key(exec)).cloned();
    let tested = test_run::run_whole(bench, exec, options, &mut log)?;
    let tally = match (&tested.tally, tested.ran.inconclusive()) {
        (_, Some(finding)) => return Ok(finding.sourced(&exec.command, &tested.ran, &log)),
        (Err(why), _) => {
            return Ok(unreadable(bench, check, exec, &tested, why, options).sourced(
                &exec.command,
                &tested.ran,
                &log,
            ));
        }
        (Ok(tally), None) => tally,
    };
    let today = Today { check, exec, options, tested: &tested, tally, cases: tested.cases() };
    let mut trial = Trial::of_run(bench, check)?;
    let mut doubts = Doubts::default();
    let finding = match options.expect {
        Expect::Pass => failing::verdict(bench, &today, trial.as_mut(), &mut doubts),
        Expect::Fail => red::verdict(bench, &today, trial.as_mut()),
    };
    let waived = bench.job.failures_of(&check.id).waived.clone();
    let holds = |finding: &Finding| finding.clone().less_waived(&waived).outcome.holds();
    let mut finding = tested
        .ran
        .lacking_text()
        .filter(|lacking| holds(&finding) && !holds(lacking))
        .unwrap_or(finding);
    let has_passed = holds(&finding);
    if let Some(suite) = bench.job.suites.get_mut(&test_run::suite_key(exec)) {
        suite.has_passed = has_passed && options.expect == Expect::Pass;
    }
    finding = Finding {
        tests_passed: Some(tally.passed),
        ..finding.sourced(&exec.command, &tested.ran, &log)
    };
    finding.caveats.extend(history::flaky(bench, &today, earlier.as_ref()));
    // Tests that do not build cannot be told from tests that are gone.
    if !has_passed && !tally.is_complete() {
        return Ok(finding);
    }
    match &mut trial {
        Some(trial) => weigh_change(bench, &today, trial, &mut doubts)?,
        None => doubts.notes.push(
            "whether tests were weakened is unchecked, since there is no git repository".into(),
        ),
    }
    doubts.notes.extend(trial.as_ref().and_then(Trial::note));
    doubts.notes.extend(
        tally
            .hides_skips
            .then(|| "plain `go test` shows a skipped test as a pass; add `-v`".into()),
    );
    if tested.ran.has_succeeded() && finding.is_passed() {
        // What a green run printed explains no concern.
        finding.excerpt = None;
        if !doubts.lacks.is_empty() || !doubts.concerns.is_empty() {
            finding.log = trial.and_then(|trial| trial.log_path()).or(finding.log);
        }
    }
    concerns::settle(
        bench,
        check,
        with_lacks(finding, doubts.lacks).noting(doubts.notes),
        doubts.concerns,
    )
}

fn weigh_change(
    bench: &mut Bench,
    today: &Today,
    trial: &mut Trial,
    doubts: &mut Doubts,
) -> Result<()> {
    old::doubt(bench, today, trial, doubts)?;
    if today.options.expect == Expect::Pass {
        loosened::doubt_suppressions(bench, today.check, trial, today.exec, false, doubts)?;
        doubts.notes.extend(history::own_failures(bench, today, &trial.work));
        signs::doubt(bench, today, &trial.work, doubts);
    }
    Ok(())
}

fn with_lacks(mut finding: Finding, lacks: Vec<super::Lack>) -> Finding {
    if lacks.is_empty() {
        return finding;
    }
    if finding.is_passed() {
        finding = Finding {
            outcome: Outcome::Failed,
            summary: "the tests were weakened since the run began".into(),
            ..finding
        };
    } else if finding.missing.is_empty() {
        finding.missing.push(super::Lack::unlisted(&finding.summary));
    }
    let has_way_out =
        finding.advice.as_ref().is_some_and(|advice| advice.contains(TEST_MAY_BE_WRONG));
    finding.with(lacks).advise(if has_way_out {
        "Put back the tests that were weakened."
    } else {
        PUT_BACK
    })
}

fn unreadable(
    bench: &mut Bench,
    check: &Check,
    exec: &Exec,
    tested: &TestRun,
    why: &str,
    options: &TestOptions,
) -> Finding {
    match options.expect {
        _ if tested.ran.has_succeeded() => Finding::undetermined(format!("it exited 0, but {why}")).advise(
            "Exit 0 alone does not show that a test passed. Have it print its runner's usual summary or TAP; \
             or a person can give the check a `junit` report, or make it a `run` check.",
        ),
        Expect::Pass => {
            loosened::note_failure(bench, exec);
            failing::with_errors(bench, check, Finding::failed(format!("it {}", tested.ran.ending)), tested)
        }
        Expect::Fail => red::not_red("it failed before any test ran"),
    }
}
