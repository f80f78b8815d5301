//! A suite that passes without probes has passed.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::Result;

use super::test_run::{self, Place, TestRun};
use super::{History, has_passed, new_failures};
use crate::gate::Context;
use crate::gate::command::{AGAIN_ALONE, Log};
use crate::parse::suite::probes::Selection;
use crate::parse::suite::{Cases, Outcome, Tally, names};
use crate::rules::run::SuiteRun;
use crate::rules::workflow::{Exec, Expect, TestOptions};

/// Runs the whole suite in the project, and keeps each test's result for the steps.
pub fn run_whole(
    context: &Context,
    exec: &Exec,
    options: &TestOptions,
    history: &mut History,
    log: &mut Log,
) -> Result<TestRun> {
    let tested = run_confirmed(context, exec, options, history, log)?;
    let has_run_all =
        tested.tally.as_ref().is_ok_and(|tally| tally.broken == 0 && !tally.may_be_cut_short());
    history.latest = Some(SuiteRun {
        tree: context.mark.tree.clone(),
        cases: tested.cases(),
        is_whole: has_run_all && tested.ran.inconclusive().is_none(),
        has_passed: has_passed(&tested, options),
        millis: tested.took.as_millis() as u64,
    });
    Ok(tested)
}

/// After a failure that may be a probe's doing, it runs again without probes. After one that may be
/// another check's, it runs again alone. One run serves for both.
fn run_confirmed(
    context: &Context,
    exec: &Exec,
    options: &TestOptions,
    history: &mut History,
    log: &mut Log,
) -> Result<TestRun> {
    let mut run = |heading: &str, exec: &Exec, place: Place| {
        log.write(heading.as_bytes());
        test_run::run(context, exec, options, place, &Selection::default(), log)
    };

    let began = Instant::now();
    let probed = run("", exec, Place::Project)?;
    let failed = failed_tests(&probed, options);
    let culprits = || if failed.is_empty() { vec![exec.command.clone()] } else { failed.clone() };
    let after_company = |tested: TestRun| TestRun { failed_in_company: culprits(), ..tested };
    let may_be_crowded = options.expect == Expect::Pass
        && !has_passed(&probed, options)
        && !has_failed_before(history, &failed);
    let was_crowded = may_be_crowded && context.go_alone(began, probed.ran.has_timed_out());
    if !may_be_the_probes_fault(&probed, options) || is_being_mended(context, history, &failed) {
        return if was_crowded {
            run(AGAIN_ALONE, exec, Place::Project).map(after_company)
        } else {
            Ok(probed)
        };
    }
    let in_a_shell = without_probes(exec, &failed);
    let plain = run("\n[agnt] Again, without probes:\n", &in_a_shell, Place::ProjectWithoutProbes)?;
    let failed_plainly = failed_tests(&plain, options);
    history.tests.failed_by_probes =
        failed.iter().filter(|name| !failed_plainly.contains(name)).cloned().collect();
    // Only a probe may be able to tell that a known failure kept other tests from running.
    let may_be_cut_short =
        !plain.ran.has_succeeded() && !probed.tally.as_ref().is_ok_and(Tally::is_complete);
    if !has_passed(&plain, options) || may_be_cut_short {
        // The agent is to be shown only what fails alone.
        let is_other_failure = was_crowded && failed_plainly.len() < failed.len();
        return if is_other_failure { run(AGAIN_ALONE, exec, Place::Project) } else { Ok(probed) };
    }
    let heading = "\n[agnt] With probes once more, in case the failure came by chance:\n";
    let again = run(heading, exec, Place::Project)?;
    if has_passed(&again, options) {
        if was_crowded {
            return Ok(after_company(again));
        }
        history.tests.flaky.extend(culprits());
        return Ok(again);
    }
    let heading = "\n[agnt] Without probes once more, in case the pass came by chance:\n";
    let plain = run(heading, &in_a_shell, Place::ProjectWithoutProbes)?;
    if !has_passed(&plain, options) {
        return Ok(again);
    }
    Ok(with_names_from(plain, &probed, options))
}

pub fn may_be_the_probes_fault(tested: &TestRun, options: &TestOptions) -> bool {
    let has_failed = !tested.ran.has_succeeded() || !failed_tests(tested, options).is_empty();
    let was_cut_off = tested.ran.inconclusive().is_some() && !tested.ran.was_not_found();
    tested.was_probed
        && options.expect == Expect::Pass
        && has_failed
        && !was_cut_off
        && !has_passed(tested, options)
}

/// Without the `CI` that their probe sets, JavaScript's runners would write the snapshots that they
/// are to compare.
fn without_probes(exec: &Exec, failed: &[String]) -> Exec {
    let may_be_javascript = failed.is_empty() || failed.iter().any(|name| names::is_a_title(name));
    let mut exec = exec.clone();
    if may_be_javascript {
        exec.launch.env.entry("CI".into()).or_insert("true".into());
    }
    exec
}

/// The suite failed last time, and files have changed since. Running it twice for each attempt
/// would double the wait.
fn is_being_mended(context: &Context, history: &History, failed: &[String]) -> bool {
    let by_probes = &history.tests.failed_by_probes;
    if !failed.is_empty() && failed.iter().all(|name| by_probes.contains(name)) {
        return false;
    }
    history
        .latest
        .as_ref()
        .is_some_and(|last| !last.has_passed && !context.is_current(last.tree.as_ref()))
}

fn has_failed_before(history: &History, failed: &[String]) -> bool {
    let earlier = history.latest.iter().flat_map(|last| &last.cases);
    let earlier: HashSet<&String> =
        earlier.filter(|case| case.outcome == Outcome::Fail).map(|case| &case.name).collect();
    !failed.is_empty() && failed.iter().all(|name| earlier.contains(name))
}

fn failed_tests(tested: &TestRun, options: &TestOptions) -> Vec<String> {
    let failures =
        tested.tally.iter().flat_map(|tally| new_failures(tally, &options.known_failures).named);
    failures.map(|case| case.name).collect()
}

/// Without probes most runners name no test that passes. If both runs had the same tests, the names
/// are known anyway.
fn with_names_from(mut plain: TestRun, probed: &TestRun, options: &TestOptions) -> TestRun {
    let mended = failed_tests(probed, options);
    let (Ok(tally), Ok(named)) = (&mut plain.tally, &probed.tally) else {
        return plain;
    };
    if counts(tally) != counts(named) {
        return plain;
    }
    tally.cases = Cases::default();
    for case in named.cases.to_vec() {
        let outcome = if case.outcome == Outcome::Fail && mended.contains(&case.name) {
            Outcome::Pass
        } else {
            case.outcome
        };
        tally.cases.report(&case.name, outcome, &case.message.unwrap_or_default());
    }
    plain
}

/// How many tests ran, and how many were skipped.
fn counts(tally: &Tally) -> (u64, u64) {
    (tally.passed.saturating_add(tally.failed), tally.skipped)
}
