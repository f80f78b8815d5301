//! The `tests` check: exit 0 is not enough.

mod failing;
mod history;
pub mod launcher;
mod old;
mod old_results;
pub mod old_tests;
mod probe;
mod red;
mod reports;
mod signs;
pub mod test_run;
mod unprobed;

use anyhow::Result;

pub use self::failing::{has_passed, new_failures};
pub use self::history::History;
use self::old_tests::Restoration;
use self::test_run::TestRun;
pub use self::unprobed::{may_be_the_probes_fault, run_whole};
use super::checks::loosened;
use super::command::from_root;
use super::concerns::Remarks;
use super::trial::{Suite, Trial};
use super::{Context, Finding, Lack, Update};
use crate::parse::code::recipes;
use crate::parse::code::signs::{stubs, test_detections};
use crate::parse::suite::{self, Case, Tally};
use crate::report::concerns::{PUT_BACK, TEST_MAY_BE_WRONG};
use crate::report::text::listed;
use crate::rules::run::Outcome;
use crate::rules::workflow::{Check, CheckKind, Exec, Expect, TestOptions};

/// One run of the whole command in the project, whose output could be read.
struct Today<'a> {
    context: &'a Context<'a>,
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
    fn later_commands(&self) -> Vec<String> {
        let read = |path: &str| self.context.document(path).ok();
        recipes::after_a_runner(&from_root(&self.exec.command, &self.exec.launch), &read)
    }

    fn is_declared(&self) -> bool {
        matches!(self.check.kind, CheckKind::DeclaredTests { .. })
    }
}

pub fn check(context: &Context, check: &Check, exec: &Exec, options: &TestOptions) -> Finding {
    let mut history = History::of(context, exec);
    let finding =
        run(context, check, exec, options, &mut history).unwrap_or_else(Finding::of_error);
    finding.updating([Update::Suite(history.into())])
}

/// Runs the tests, and adds the run to `history`.
pub fn run(
    context: &Context,
    check: &Check,
    exec: &Exec,
    options: &TestOptions,
    history: &mut History,
) -> Result<Finding> {
    let mut log = context.log(check)?;
    let earlier = history.latest.clone();
    let tested = run_whole(context, exec, options, history, &mut log)?;
    let sourced = |finding: Finding| finding.sourced(&exec.command, &tested.ran, &log);
    if let Some(finding) = tested.ran.inconclusive() {
        return Ok(sourced(finding));
    }
    let tally = match &tested.tally {
        Ok(tally) => tally,
        Err(why) => return Ok(sourced(unreadable(context, check, exec, &tested, why, options))),
    };

    let today =
        Today { context, check, exec, options, tested: &tested, tally, cases: tested.cases() };
    let mut trial = Trial::of_run(context, check)?;
    let mut remarks = Remarks::default();
    let (finding, has_passed) = verdict(&today, trial.as_mut(), &mut remarks);
    let mut finding = sourced(finding).updating(remarks.updates.drain(..));
    finding.tests_passed = Some(tally.passed);
    finding.caveats.extend(history.flaky(&today, earlier.as_ref()));
    if let Some(latest) = &mut history.latest {
        latest.has_passed = has_passed && options.expect == Expect::Pass;
    }
    if has_passed && !tested.failed_in_company.is_empty() {
        let failed = listed(&tested.failed_in_company);
        remarks.notes.push(format!("{failed} failed beside other checks, and then passed alone"));
    }
    // Tests that do not build cannot be told from tests that are gone.
    if !has_passed && !tally.is_complete() {
        return Ok(finding);
    }

    if let Err(error) = look_for_shortcuts(&today, trial.as_mut(), history, &mut remarks) {
        return Ok(Finding::of_error(error).updating(finding.updates));
    }
    if tested.ran.has_succeeded() && finding.is_passed() {
        // What a green run printed explains no concern.
        finding.excerpt = None;
        if !remarks.lacks.is_empty() || !remarks.concerns.is_empty() {
            finding.log = trial.and_then(|trial| trial.log_path()).or(finding.log);
        }
    }
    finding.concerns = Some(remarks.concerns);
    finding.covers_todos = remarks.covers_todos;
    Ok(with_lacks(finding, remarks.lacks).noting(remarks.notes))
}

/// What today's results amount to, and whether that holds once a person's overrides are counted.
fn verdict(today: &Today, trial: Option<&mut Trial>, remarks: &mut Remarks) -> (Finding, bool) {
    let waived = today.context.waived(today.check);
    let of_tests = match today.options.expect {
        Expect::Pass => failing::verdict(today, trial, remarks),
        Expect::Fail => red::verdict(today, trial),
    };
    if !of_tests.holds_with(waived) {
        return (of_tests, false);
    }
    match today.tested.ran.lacking_text() {
        Some(of_output) if !of_output.holds_with(waived) => (of_output, false),
        _ => (of_tests, true),
    }
}

/// Whether the change has anything in it that this check would have to look into.
pub fn may_raise_concerns(trial: &Trial, exec: &Exec) -> bool {
    let changes = &trial.work.changes;
    let line = from_root(&exec.command, &exec.launch);
    let old = Restoration::of_tests(&trial.agents_changes(), &[], &line, &|_| false);
    !old.altered.is_empty() || !stubs(changes).is_empty() || !test_detections(changes).is_empty()
}

/// Whether the tests were weakened or silenced, or the work is only sketched.
fn look_for_shortcuts(
    today: &Today,
    trial: Option<&mut Trial>,
    history: &mut History,
    remarks: &mut Remarks,
) -> Result<()> {
    if let Some(trial) = trial {
        old::check(today, trial, history, remarks)?;
        if today.options.expect == Expect::Pass {
            loosened::check_suppressions(today.check, trial, today.exec, || false, remarks)?;
            remarks.notes.extend(history.own_failures(today, &trial.work));
            signs::check(today, &trial.work, remarks);
        }
        remarks.notes.extend(trial.note());
    } else {
        remarks.notes.push(
            "whether tests were weakened is unchecked, since there is no git repository".into(),
        );
    }
    remarks.notes.extend(today.tally.note.map(String::from));
    Ok(())
}

fn with_lacks(mut finding: Finding, lacks: Vec<Lack>) -> Finding {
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
        finding.missing.push(Lack::unlisted(&finding.summary));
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
    context: &Context,
    check: &Check,
    exec: &Exec,
    tested: &TestRun,
    why: &str,
    options: &TestOptions,
) -> Finding {
    match options.expect {
        _ if tested.ran.has_succeeded() => Finding::undetermined(format!("it exited 0, but {why}"))
            .advise(
                "Exit 0 alone does not show that a test passed. Have it print its runner's usual \
                 summary or TAP; or a person can give the check a `junit` report, or make it a \
                 `run` check.",
            ),
        Expect::Pass => {
            let finding = Finding::failed(format!("it {}", tested.ran.ending));
            failing::with_errors(context, check, finding, tested)
                .updating([loosened::failure(exec)])
        }
        Expect::Fail => red::not_red("it failed before any test ran"),
    }
}
