//! Signs of unfinished work that no test shows.

use super::Today;
use crate::code::signs::{self, Sign};
use crate::gate::Bench;
use crate::gate::concerns::{Doubts, concern_or};
use crate::gate::loosened::fact;
use crate::old_tests::{self, Ruling};
use crate::proof::Work;
use crate::report::text::{count, listed, one_line};
use crate::suite::Case;
use crate::workflow::{Check, CheckKind, Expect};

pub(super) fn doubt(bench: &Bench, today: &Today, work: &Work, doubts: &mut Doubts) {
    if !is_last_suite(bench, today) {
        return;
    }
    let (ruling, changes) = (concern_or(bench, Ruling::Note), &work.changes);
    let facts = |signs: Vec<Sign>, what: &str| signs.iter().map(|sign| fact(sign, what)).collect();
    doubts.add_all(ruling, "stub", facts(signs::stubs(changes), "new code is only a stub"));
    doubts.add_all(
        ruling,
        "under test",
        facts(signs::test_detections(changes), "new code asks whether it is under test"),
    );
    doubts.add_all(ruling, "never run", never_run(bench, today, work));
    let open = bench.gate.project.open_todos(bench.run).into_iter();
    let open = open
        .map(|item| (item.clone(), format!("the agent's own to-do list still has \"{}\" open", one_line(&item, 160))));
    doubts.add_all(ruling, "to do", open.collect());
    for (signs, what) in
        [(signs::suppressions(changes), "new suppression"), (signs::todo_comments(changes), "new TODO comment")]
    {
        let places = listed(signs.iter().map(|sign| format!("{}:{}", sign.path, sign.line)));
        doubts.notes.extend((!signs.is_empty()).then(|| format!("{}: {places}", count(signs.len() as u64, what))));
    }
}

/// These are about the change as a whole, and a new test may be any suite's. So they wait for the last.
fn is_last_suite(bench: &Bench, today: &Today) -> bool {
    let workflow = bench.gate.workflow;
    let covers_change = |check: &&Check| {
        check.when.as_ref().is_none_or(|when| bench.changes.iter().flatten().any(|change| when.matches(&change.path)))
    };
    let checks = workflow.main_path().into_iter().flat_map(|state| &workflow[state].checks).filter(covers_change);
    let mut suites = checks.filter_map(|check| match &check.kind {
        CheckKind::Tests(exec, options) if options.expect == Expect::Pass => Some(exec),
        _ => None,
    });
    suites.next_back().is_none_or(|last| last == today.exec && !today.is_declared())
}

fn never_run(bench: &Bench, today: &Today, work: &Work) -> Vec<(String, String)> {
    let passed = |run: &crate::run::SuiteRun| run.cases.iter().any(|case| case.outcome == crate::suite::Outcome::Pass);
    if today.is_declared()
        || bench.job.suites.values().any(|run| run.has_passed && !passed(run))
        || !today.names_passes()
    {
        return Vec::new();
    }
    let results: Vec<&Case> = bench.job.suites.values().flat_map(|run| &run.cases).collect();
    let fact = |name: &str, path: &str| format!("the new test `{}` in {path} is never run", one_line(name, 120));
    let tests = old_tests::never_run(&work.changes, &results).into_iter();
    tests.map(|test| (format!("{}: {}", test.path, test.name), fact(&test.name, &test.path))).collect()
}
