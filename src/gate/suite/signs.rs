//! Signs of unfinished work that no test shows.

use super::Today;
use super::old_tests::{self, Severity};
use super::test_run::suite_key;
use crate::gate::Context;
use crate::gate::checks::loosened::fact;
use crate::gate::concerns::{Remarks, concern_or};
use crate::gate::steps::proof::Work;
use crate::parse::code::signs::{self, Sign};
use crate::parse::suite::{Case, Outcome};
use crate::report::text::{count, listed, one_line};
use crate::rules::concern::ConcernKind;
use crate::rules::workflow::Exec;

pub(super) fn check(today: &Today, work: &Work, remarks: &mut Remarks) {
    let context = today.context;
    let severity = concern_or(context, Severity::Note);
    let changes = &work.changes;
    let suites = suites(context);
    if !today.is_declared() {
        remarks.add_all(severity, ConcernKind::NeverRun, never_run(today, &suites, work));
    }
    // The rest is about the change as a whole, so it is said once.
    if suites.last().is_some_and(|last| *last != today.exec || today.is_declared()) {
        return;
    }
    let facts = |signs: Vec<Sign>, what: &str| signs.iter().map(|sign| fact(sign, what)).collect();
    remarks.add_all(
        severity,
        ConcernKind::Stub,
        facts(signs::stubs(changes), "new code is only a stub"),
    );
    remarks.add_all(
        severity,
        ConcernKind::UnderTest,
        facts(signs::test_detections(changes), "new code asks whether it is under test"),
    );
    remarks.covers_todos = true;
    for (signs, what) in [
        (signs::suppressions(changes), "new suppression"),
        (signs::todo_comments(changes), "new TODO comment"),
    ] {
        let places = listed(signs.iter().map(|sign| format!("{}:{}", sign.path, sign.line)));
        remarks
            .notes
            .extend((!signs.is_empty()).then(|| format!("{}: {places}", count(signs.len(), what))));
    }
}

/// The commands of the `tests` checks that this change has to pass.
fn suites<'a>(context: &Context<'a>) -> Vec<&'a Exec> {
    let workflow = context.workflow;
    let checks = workflow.main_path().into_iter().flat_map(|state| &workflow[state].checks);
    checks
        .filter(|check| context.covers_change(check))
        .filter_map(|check| check.kind.suite())
        .collect()
}

/// A new test may be any suite's, so each must have named its tests on this tree.
fn never_run(today: &Today, suites: &[&Exec], work: &Work) -> Vec<(String, String)> {
    let mut results: Vec<&Case> = Vec::new();
    for key in suites.iter().map(|exec| suite_key(exec)) {
        let cases = match today.context.job.suites.get(&key) {
            _ if key == suite_key(today.exec) => &today.cases,
            Some(run) if today.context.is_current(run.tree.as_ref()) => &run.cases,
            _ => return Vec::new(),
        };
        if cases.iter().all(|case| case.outcome != Outcome::Pass) {
            return Vec::new();
        }
        results.extend(cases);
    }
    if results.is_empty() {
        return Vec::new();
    }
    let fact = |name: &str, path: &str| {
        format!("the new test `{}` in {path} is never run", one_line(name, 120))
    };
    let tests = old_tests::never_run(&work.changes, &results).into_iter();
    tests
        .map(|test| (format!("{}: {}", test.path, test.name), fact(&test.name, &test.path)))
        .collect()
}
