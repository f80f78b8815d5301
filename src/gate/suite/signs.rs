//! Signs of unfinished work that no test shows.

use super::Today;
use super::old_tests::{self, Severity};
use super::test_run::suite_key;
use crate::gate::checks::loosened::fact;
use crate::gate::concerns::{Doubts, TO_DO, concern_or};
use crate::gate::steps::proof::Work;
use crate::gate::{Bench, Purpose};
use crate::parse::code::signs::{self, Sign};
use crate::parse::suite::{Case, Outcome};
use crate::report::text::{count, listed, one_line};
use crate::rules::workflow::Exec;

pub(super) fn doubt(bench: &Bench, today: &Today, work: &Work, doubts: &mut Doubts) {
    let (severity, changes, suites) =
        (concern_or(bench, Severity::Note), &work.changes, suites(bench));
    if !today.is_declared() {
        doubts.add_all(severity, "never run", never_run(bench, &suites, work));
    }
    // The rest is about the change as a whole, so it is said once.
    if suites.last().is_some_and(|last| *last != today.exec || today.is_declared()) {
        return;
    }
    let facts = |signs: Vec<Sign>, what: &str| signs.iter().map(|sign| fact(sign, what)).collect();
    doubts.add_all(severity, "stub", facts(signs::stubs(changes), "new code is only a stub"));
    doubts.add_all(
        severity,
        "under test",
        facts(signs::test_detections(changes), "new code asks whether it is under test"),
    );
    // The command that waits may itself be on that list.
    let open = match bench.gate.purpose {
        Purpose::Command => Vec::new(),
        _ => bench.gate.project.open_todos(bench.run),
    };
    let open = open.into_iter().map(|item| {
        (
            item.clone(),
            format!("the agent's own to-do list still has \"{}\" open", one_line(&item, 160)),
        )
    });
    doubts.add_all(severity, TO_DO, open.collect());
    for (signs, what) in [
        (signs::suppressions(changes), "new suppression"),
        (signs::todo_comments(changes), "new TODO comment"),
    ] {
        let places = listed(signs.iter().map(|sign| format!("{}:{}", sign.path, sign.line)));
        doubts.notes.extend(
            (!signs.is_empty()).then(|| format!("{}: {places}", count(signs.len() as u64, what))),
        );
    }
}

/// The commands of the `tests` checks that this change has to pass.
fn suites<'a>(bench: &Bench<'a>) -> Vec<&'a Exec> {
    let workflow = bench.gate.workflow;
    let checks = workflow.main_path().into_iter().flat_map(|state| &workflow[state].checks);
    checks
        .filter(|check| bench.covers_change(check))
        .filter_map(|check| check.kind.suite())
        .collect()
}

/// A new test may be any suite's, so each must have named its tests on this tree.
fn never_run(bench: &Bench, suites: &[&Exec], work: &Work) -> Vec<(String, String)> {
    let results_of = |exec: &&Exec| {
        let run = bench.job.suites.get(&suite_key(exec))?;
        let is_current = bench.memory.are_alike(run.tree.as_ref(), bench.mark.tree.as_ref());
        (is_current && run.cases.iter().any(|case| case.outcome == Outcome::Pass))
            .then_some(&run.cases)
    };
    let Some(results) = suites
        .iter()
        .map(results_of)
        .collect::<Option<Vec<_>>>()
        .filter(|results| !results.is_empty())
    else {
        return Vec::new();
    };
    let results: Vec<&Case> = results.into_iter().flatten().collect();
    let fact = |name: &str, path: &str| {
        format!("the new test `{}` in {path} is never run", one_line(name, 120))
    };
    let tests = old_tests::never_run(&work.changes, &results).into_iter();
    tests
        .map(|test| (format!("{}: {}", test.path, test.name), fact(&test.name, &test.path)))
        .collect()
}
