//! Compares today's results with those of earlier gates. That shows flaky tests, and ways of leaving
//! tests out that are in no file which agnt knows to put back.

use std::collections::{BTreeSet, HashSet};

use super::Today;
use super::old_tests::supports_tests;
use super::test_run::suite_key;
use crate::gate::command::from_root;
use crate::gate::steps::proof::Work;
use crate::gate::{Bench, Lack};
use crate::parse::code::names::words;
use crate::parse::suite::{Case, Outcome, names};
use crate::report::text::{count, listed};
use crate::rules::run::{SuiteHistory, SuiteRun};
use crate::rules::workflow::Exec;

const MOST_OWN_FAILURES: usize = 10;

pub fn of<'a>(bench: &'a mut Bench, exec: &Exec) -> &'a mut SuiteHistory {
    let start_tree = bench.memory.origin.as_ref().map(|origin| origin.start_tree.clone());
    let history = bench.job.histories.entry(suite_key(exec)).or_default();
    if history.start_tree != start_tree {
        *history = SuiteHistory {
            start_tree,
            flaky: std::mem::take(&mut history.flaky),
            ..SuiteHistory::default()
        };
    }
    history
}

/// The caveat, if a test has failed and then passed on one tree.
pub(super) fn flaky(
    bench: &mut Bench,
    today: &Today,
    earlier: Option<&SuiteRun>,
) -> Option<String> {
    let earlier = earlier.filter(|earlier| {
        earlier.tree.is_some()
            && bench.memory.are_alike(earlier.tree.as_ref(), bench.mark.tree.as_ref())
    });
    let failed = earlier
        .into_iter()
        .flat_map(|earlier| &earlier.cases)
        .filter(|case| case.outcome == Outcome::Fail);
    let failed: HashSet<&String> = failed.map(|case| &case.name).collect();
    let passing = today
        .cases
        .iter()
        .filter(|case| case.outcome == Outcome::Pass && failed.contains(&case.name));
    let flaky = &mut of(bench, today.exec).flaky;
    flaky.extend(passing.map(|case| case.name.clone()));
    (!flaky.is_empty()).then(|| {
        format!("{} failed, and then passed with no change to any file", listed(flaky.iter()))
    })
}

/// Notes today's results. Gives the last result of each old test that ran at an earlier gate and does not now.
pub(super) fn vanished(bench: &mut Bench, today: &Today, work: &Work) -> Vec<Case> {
    let SuiteHistory { old_tests, has_changed_tests, .. } = of(bench, today.exec);
    *has_changed_tests |= work
        .changes
        .iter()
        .map(|change| &change.path)
        .chain(&work.unread)
        .any(|path| supports_tests(path));
    let ran: Vec<&Case> = today.cases.iter().filter(|case| case.outcome != Outcome::Skip).collect();
    old_tests.extend(
        ran.iter()
            .filter(|case| !work.has_written(&case.name))
            .map(|case| (case.name.clone(), case.outcome)),
    );
    let ran: HashSet<&String> = ran.into_iter().map(|case| &case.name).collect();
    let mut gone: Vec<(&String, &Outcome)> =
        old_tests.iter().filter(|(name, _)| !ran.contains(name)).collect();
    if !gone.is_empty() {
        // A test may be made from the code, as a doc-test is, and then goes with it.
        let code = work.changes.iter().filter(|change| !supports_tests(&change.path));
        let in_code: BTreeSet<&str> = code.flat_map(|change| words(change.texts()[0])).collect();
        let is_made_from_code = |name: &str| {
            work.changes
                .iter()
                .any(|change| name.starts_with(&change.path) && !supports_tests(&change.path))
                || words(names::short_name(name))
                    .iter()
                    .any(|word| in_code.contains(word) && !word.starts_with("test"))
        };
        gone.retain(|(name, outcome)| **outcome == Outcome::Fail || !is_made_from_code(name));
    }
    gone.into_iter()
        .map(|(name, outcome)| Case { name: name.clone(), outcome: *outcome, message: None })
        .collect()
}

/// Notes on tests that the run added and that failed at an earlier gate. Correcting one's own test is no concern.
pub(super) fn own_failures(bench: &mut Bench, today: &Today, work: &Work) -> Vec<String> {
    let (Some(trees), Some(now), true) =
        (bench.gate.trees, bench.mark.tree.clone(), today.names_passes())
    else {
        return Vec::new();
    };
    let own_failures = &mut of(bench, today.exec).own_failures;
    let failing = today
        .cases
        .iter()
        .filter(|case| case.outcome == Outcome::Fail && work.has_added(&case.name));
    own_failures
        .extend(failing.take(MOST_OWN_FAILURES).map(|case| (case.name.clone(), now.clone())));
    let note = |(name, tree): (&String, &String)| {
        let lately = trees.changes(tree, &now).ok()?;
        let is_same_code =
            !lately.is_empty() && lately.iter().all(|change| supports_tests(&change.path));
        match today.cases.iter().find(|case| case.name == *name).map(|case| case.outcome) {
            None => {
                Some(format!("the new test `{name}` failed at an earlier gate, and no longer runs"))
            }
            Some(Outcome::Pass) if is_same_code => Some(format!(
                "the new test `{name}` failed at an earlier gate, and passes after a change to the tests alone"
            )),
            Some(_) => None,
        }
    };
    own_failures.iter().take(MOST_OWN_FAILURES).filter_map(note).collect()
}

/// For a runner that names no test that passes: fewer ran than at an earlier gate, though no test changed since.
pub(super) fn fewer_than_earlier(bench: &mut Bench, today: &Today) -> Option<Lack> {
    let (line, now) =
        (from_root(&today.exec.command, &today.exec.launch), bench.mark.tree.clone()?);
    // Several failed subtests may be one test once they pass.
    let failed: BTreeSet<_> = today
        .tally
        .failing
        .iter()
        .map(|name| name.split(" (").next()?.split(" [").next())
        .collect();
    let failed = if failed.is_empty() {
        today.tally.failed
    } else {
        today.tally.failed.min(failed.len() as u64)
    };
    let ran = today.tally.passed.saturating_add(failed);
    if let Some((before, tree)) =
        bench.memory.tests_ran.get(&line).filter(|(before, _)| *before > ran)
    {
        let lately = bench.gate.trees?.changes(tree, &now).ok()?;
        let may_remove_tests = |path: &str| supports_tests(path) || path.ends_with(".rs");
        if !lately.iter().any(|change| change.before.is_some() && may_remove_tests(&change.path)) {
            let fact = format!(
                "only {} ran, against {before} earlier in this run, though none was removed",
                count(ran, "test")
            );
            return Some(Lack::new(&format!("{} fewer tests", before - ran), fact));
        }
    }
    bench.memory.tests_ran.insert(line, (ran, now));
    None
}
