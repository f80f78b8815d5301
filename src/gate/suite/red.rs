//! `"expect": "fail"`: a test that this run wrote has to run and fail.

use super::Today;
use super::failing::{Failures, new_failures};
use super::old_tests::supports_tests;
use crate::gate::Finding;
use crate::gate::trial::{Trial, hindrance};
use crate::parse::suite::{Case, Outcome};
use crate::report::text::count;

const WRITE_ONE: &str = "Write a test that fails because the behaviour is not there yet.";

pub fn not_red(what: &str) -> Finding {
    Finding::failed(format!("{what}, which is not a failing test")).advise(
        "The new test has to run and then fail. Mend the syntax or import error, for instance by \
         importing inside the test.",
    )
}

pub(super) fn verdict(today: &Today, trial: Option<&mut Trial>) -> Finding {
    if today.tally.broken > 0 {
        return not_red("some tests did not compile or load");
    }
    let Failures { named, unnamed } = new_failures(today.tally, &today.options.known_failures);
    let failed = (named.len() as u64 + unnamed).min(today.tally.failed);
    if failed == 0 {
        return Finding::failed(format!("no test fails ({} passed)", today.tally.passed))
            .advise(WRITE_ONE);
    }
    let finding = Finding::passed(format!("{} failed, as expected", count(failed, "test")))
        .noting(named.iter().map(|case| format!("failed: {}", case.name)));
    match trial.and_then(|trial| has_new_failure(today, trial, &named)) {
        Some(true) => finding,
        Some(false) if unnamed == 0 => {
            Finding::failed("no test that fails was written or edited in this run")
                .lacking(named.iter().map(|case| format!("an older test fails: {}", case.name)))
                .advise(WRITE_ONE)
        }
        _ => finding.noting([
            "whether a failing test was written in this run could not be told".to_owned()
        ]),
    }
}

/// None if that cannot be told.
fn has_new_failure(today: &Today, trial: &mut Trial, failing: &[Case]) -> Option<bool> {
    if failing.iter().any(|case| trial.work.has_edited(&case.name)) {
        return Some(true);
    }
    let start =
        trial.at_start(&today.suite(), Some(&failing.iter().map(|case| &*case.name).collect()));
    let results = start.by_name();
    let work = &trial.work;
    // An old test may fail now for new data, a new row or a changed helper.
    let has_changed_tests = trial.changes.iter().any(|change| supports_tests(&change.path));
    let is_new = |case: &Case| match results.get(&*case.name).map(|before| before.outcome) {
        Some(Outcome::Fail) if hindrance::may_explain(&start, results[&*case.name]) => None,
        Some(Outcome::Fail) => Some(false),
        Some(_) => Some(has_changed_tests),
        None if work.has_written(&case.name) || start.has_run_tests() => Some(true),
        None => (!has_changed_tests).then_some(false),
    };
    let found: Vec<Option<bool>> = failing.iter().map(is_new).collect();
    if found.contains(&Some(true)) { Some(true) } else { (!found.contains(&None)).then_some(false) }
}
