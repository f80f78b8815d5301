//! The tests that failed last time run first, so that another wrong claim is answered quickly.

use std::collections::BTreeSet;

use anyhow::Result;

use super::failing::failed_test;
use super::history;
use crate::gate::command::Log;
use crate::gate::test_run::{self, Place};
use crate::gate::{Bench, Finding};
use crate::patterns::pattern;
use crate::proof::{Work, before};
use crate::report::concerns::TEST_MAY_BE_WRONG;
use crate::report::text::count;
use crate::suite::probes::Selection;
use crate::suite::{Case, Outcome};
use crate::workflow::{Check, Exec, Expect, TestOptions};

/// A quicker suite is not worth starting its runner twice.
const LEAST_MILLIS: u64 = 3_000;
const MOST_TITLES: usize = 100;

/// The failure, if some of them fail yet. Only the whole suite can pass the check.
pub fn still_failing(
    bench: &mut Bench,
    check: &Check,
    exec: &Exec,
    options: &TestOptions,
    log: &mut Log,
) -> Result<Option<Finding>> {
    let Some(whole) = bench.job.suites.get(&test_run::suite_key(exec)).filter(|whole| whole.millis >= LEAST_MILLIS)
    else {
        return Ok(None);
    };
    // The runner stops at a failure, so an earlier test may be there to keep the later ones from running.
    if !whole.is_whole {
        return Ok(None);
    }
    let (whole, earlier) = (whole.cases.clone(), history::of(bench, exec).clone());
    let mut tests: BTreeSet<&str> = earlier.to_run_first.iter().map(String::as_str).collect();
    tests.retain(|name| !bench.is_waived(check, &failed_test(name)));
    tests.retain(|name| !before::selection(&[*name].into(), &Work::default()).is_everything());
    let selection = selection(&tests);
    // A test may fail only when it runs alone, so that result is never given twice for one tree.
    let is_repeat = earlier.ran_first_on.is_some()
        && bench.memory.are_alike(earlier.ran_first_on.as_ref(), bench.mark.tree.as_ref());
    if options.expect == Expect::Fail
        || selection.is_everything()
        || earlier.cannot_select
        || is_repeat
        || needs_all(bench, check)
    {
        return Ok(None);
    }
    log.write(b"[agnt] The tests that failed last time:\n");
    let tested = test_run::run(bench, exec, options, Place::Project, &selection, log)?;
    let (cases, tree) = (tested.cases(), bench.mark.tree.clone());
    let history = history::of(bench, exec);
    history.cannot_select = ran(&cases) >= ran(&whole);
    // Another kind of failure may come of running alone, as when a test rests on the one before it.
    let is_like_before =
        |case: &&Case| whole.iter().any(|before| before.name == case.name && kind(before) == kind(case));
    let failing = cases.iter().filter(|case| case.outcome == Outcome::Fail && tests.contains(&*case.name));
    let failing: Vec<&Case> = failing.collect();
    if !failing.iter().any(is_like_before) {
        log.write(b"\n[agnt] The whole suite:\n");
        return Ok(None);
    }
    history.ran_first_on = tree;
    bench.has_run_few_tests = true;
    let verb = if failing.len() == 1 { "fails" } else { "fail" };
    let summary =
        format!("{} still {verb}; the rest of the suite was not run yet", count(failing.len() as u64, "test"));
    let finding =
        Finding::failed(summary).with(failing.iter().map(|case| failed_test(&case.name))).advise(TEST_MAY_BE_WRONG);
    Ok(Some(finding.sourced(&exec.command, &tested.ran, log)))
}

/// Elsewhere a file's tests run together, since one may rest on another. Here the whole suite has the last word.
fn selection(tests: &BTreeSet<&str>) -> Selection {
    let title = |name: &&str| Some(name.rsplit_once(" > ")?.1.to_owned());
    let titles = tests.iter().map(title).collect::<Option<BTreeSet<_>>>().filter(|titles| titles.len() <= MOST_TITLES);
    Selection { titles: titles.unwrap_or_default(), ..before::selection(tests, &Work::default()) }
}

/// The type of the error, unless it is that of a failed assertion.
fn kind(case: &Case) -> Option<&str> {
    let error = pattern!(r"^[\w.]+(?:Error|Exception)\b").find(case.message.as_deref()?)?.as_str();
    (!error.contains("Assert")).then_some(error)
}

fn ran(cases: &[Case]) -> usize {
    cases.iter().filter(|case| case.outcome != Outcome::Skip).count()
}

/// A halt has to rest on the whole suite, and so do new proofs of steps.
fn needs_all(bench: &Bench, check: &Check) -> bool {
    let (run, state) = (bench.run, bench.run.state(bench.gate.workflow));
    let may_halt = (run.visit.retries >= state.retries && state.on_fail.is_none())
        || run.stall.as_ref().is_some_and(|stall| stall.count > 1);
    let has_new_proofs =
        bench.job.has_steps() && run.latest(&check.id).is_none_or(|last| last.mark.handoff != bench.mark.handoff);
    may_halt || has_new_proofs || bench.mark.tree.is_none()
}
