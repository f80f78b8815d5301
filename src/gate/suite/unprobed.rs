//! A suite that passes without probes has passed.

use anyhow::Result;

use super::test_run::{self, Place, TestRun};
use super::{has_passed, history, new_failures};
use crate::gate::Bench;
use crate::gate::command::Log;
use crate::parse::suite::probes::Selection;
use crate::parse::suite::{Cases, Outcome, Tally};
use crate::rules::workflow::{Exec, Expect, TestOptions};

/// Runs the whole suite in the project, and after a failure that may be a probe's doing, again without probes.
pub fn run_confirmed(
    bench: &mut Bench,
    exec: &Exec,
    options: &TestOptions,
    log: &mut Log,
) -> Result<TestRun> {
    let everything = Selection::default();
    let probed = test_run::run(bench, exec, options, Place::Project, &everything, log)?;
    let failed = failed_tests(&probed, options);
    if !may_be_the_probes_fault(&probed, options) || is_being_mended(bench, exec, &failed) {
        return Ok(probed);
    }
    log.write(b"\n[agnt] Again, without probes:\n");
    let in_a_shell = without_probes(exec, &failed);
    let plain =
        test_run::run(bench, &in_a_shell, options, Place::ProjectWithoutProbes, &everything, log)?;
    let failed_plainly = failed_tests(&plain, options);
    history::of(bench, exec).failed_by_probes =
        failed.iter().filter(|name| !failed_plainly.contains(name)).cloned().collect();
    // Only a probe may be able to tell that a known failure kept other tests from running.
    let may_be_cut_short =
        !plain.ran.has_succeeded() && !probed.tally.as_ref().is_ok_and(Tally::is_complete);
    if !has_passed(&plain, options) || may_be_cut_short {
        return Ok(probed);
    }
    log.write(b"\n[agnt] With probes once more, in case the failure came by chance:\n");
    let again = test_run::run(bench, exec, options, Place::Project, &everything, log)?;
    if !has_passed(&again, options) {
        log.write(b"\n[agnt] Without probes once more, in case the pass came by chance:\n");
        let plain = test_run::run(
            bench,
            &in_a_shell,
            options,
            Place::ProjectWithoutProbes,
            &everything,
            log,
        )?;
        return Ok(if has_passed(&plain, options) {
            with_names_from(plain, &probed, options)
        } else {
            again
        });
    }
    let mut flaky = failed;
    if flaky.is_empty() {
        flaky.push(exec.command.clone());
    }
    history::of(bench, exec).flaky.extend(flaky);
    Ok(again)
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

/// Without the `CI` that their probe sets, JavaScript's runners would write the snapshots that they are to compare.
fn without_probes(exec: &Exec, failed: &[String]) -> Exec {
    let may_be_javascript =
        failed.is_empty() || failed.iter().any(|name| !name.contains("::") && name.contains(' '));
    let mut exec = exec.clone();
    if may_be_javascript {
        exec.launch.env.entry("CI".into()).or_insert("true".into());
    }
    exec
}

/// The suite failed last time, and files have changed since. Running it twice for each attempt would double the wait.
fn is_being_mended(bench: &mut Bench, exec: &Exec, failed: &[String]) -> bool {
    let by_probes = &history::of(bench, exec).failed_by_probes;
    if !failed.is_empty() && failed.iter().all(|name| by_probes.contains(name)) {
        return false;
    }
    let Some(last) = bench.job.suites.get(&test_run::suite_key(exec)) else {
        return false;
    };
    !last.has_passed && !bench.memory.are_alike(last.tree.as_ref(), bench.mark.tree.as_ref())
}

fn failed_tests(tested: &TestRun, options: &TestOptions) -> Vec<String> {
    let failures =
        tested.tally.iter().flat_map(|tally| new_failures(tally, &options.known_failures).named);
    failures.map(|case| case.name).collect()
}

/// Without probes most runners name no test that passes. If both runs had the same tests, the names are known anyway.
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
        match case.outcome {
            Outcome::Fail if mended.contains(&case.name) => {
                tally.cases.record(&case.name, Outcome::Pass)
            }
            Outcome::Fail => tally.cases.fail(&case.name, &case.message.unwrap_or_default()),
            outcome => tally.cases.record(&case.name, outcome),
        }
    }
    plain
}

/// How many tests ran, and how many were skipped.
fn counts(tally: &Tally) -> (u64, u64) {
    (tally.passed.saturating_add(tally.failed), tally.skipped)
}
