//! Compares today's results with those of earlier gates. That shows flaky tests, and ways of
//! leaving tests out that are in no file which agnt knows to put back.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::Today;
use super::old_tests::supports_tests;
use super::test_run::suite_key;
use crate::gate::command::from_root;
use crate::gate::steps::proof::Work;
use crate::gate::{Context, Lack};
use crate::parse::code::names::words;
use crate::parse::suite::{Case, Outcome, names};
use crate::report::text::{count, listed};
use crate::rules::run::{Job, Memory, SuiteHistory, SuiteRun};
use crate::rules::workflow::Exec;

const MOST_OWN_FAILURES: usize = 10;

/// What the run remembers of one test command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct History {
    key: String,
    line: String,
    pub latest: Option<SuiteRun>,
    pub tests: SuiteHistory,
    /// How many tests ran last, and on which tree.
    count: Option<(u64, String)>,
}

impl History {
    pub fn of(context: &Context, exec: &Exec) -> Self {
        let key = suite_key(exec);
        let start_tree = context.memory.origin.as_ref().map(|origin| origin.start_tree.clone());
        let mut tests = context.job.histories.get(&key).cloned().unwrap_or_default();
        if tests.start_tree != start_tree {
            tests = SuiteHistory { start_tree, flaky: tests.flaky, ..SuiteHistory::default() };
        }
        let line = from_root(&exec.command, &exec.launch);
        let count = context.memory.tests_ran.get(&line).cloned();
        Self { latest: context.job.suites.get(&key).cloned(), key, line, tests, count }
    }

    pub fn store(self, job: &mut Job, memory: &mut Memory) {
        let Self { key, line, latest, tests, count } = self;
        job.suites.extend(latest.map(|latest| (key.clone(), latest)));
        job.histories.insert(key, tests);
        memory.tests_ran.extend(count.map(|count| (line, count)));
    }

    /// The caveat, if a test has failed and then passed on one tree.
    pub(super) fn flaky(&mut self, today: &Today, earlier: Option<&SuiteRun>) -> Option<String> {
        let flaky = &mut self.tests.flaky;
        if let Some(SuiteRun { tree: Some(tree), cases, .. }) = earlier
            && today.context.is_current(Some(tree))
        {
            let passing = names_with(&today.cases, &[Outcome::Pass]);
            let failed = names_with(cases, &[Outcome::Fail]);
            flaky.extend(failed.intersection(&passing).map(|name| (*name).to_owned()));
        }
        let names = listed(flaky.iter());
        (!flaky.is_empty())
            .then(|| format!("{names} failed, and then passed with no change to any file"))
    }

    /// Notes today's results. Gives the last result of each old test that ran at an earlier gate
    /// and does not now.
    pub(super) fn vanished(&mut self, today: &Today, work: &Work) -> Vec<Case> {
        let SuiteHistory { old_tests, has_changed_tests, .. } = &mut self.tests;
        let mut changed = work.changes.iter().map(|change| &change.path).chain(&work.unread);
        *has_changed_tests |= changed.any(|path| supports_tests(path));
        for case in &today.cases {
            if case.outcome != Outcome::Skip && !work.has_written(&case.name) {
                old_tests.insert(case.name.clone(), case.outcome);
            }
        }
        let ran = names_with(&today.cases, &[Outcome::Pass, Outcome::Fail]);
        let gone = old_tests.iter().filter(|(name, _)| !ran.contains(name.as_str()));
        let mut gone = Vec::from_iter(gone.map(|(name, outcome)| Case {
            name: name.clone(),
            outcome: *outcome,
            message: None,
        }));
        if gone.is_empty() {
            return gone;
        }
        // A test may be made from the code, as a doc-test is, and then goes with it.
        let code = || work.changes.iter().filter(|change| !supports_tests(&change.path));
        let in_code: BTreeSet<&str> = code().flat_map(|change| words(change.texts()[0])).collect();
        let is_made_from_code = |name: &str| {
            code().any(|change| name.starts_with(&change.path))
                || words(names::short_name(name))
                    .iter()
                    .any(|word| in_code.contains(word) && !word.starts_with("test"))
        };
        gone.retain(|case| case.outcome == Outcome::Fail || !is_made_from_code(&case.name));
        gone
    }

    /// Notes on tests that the run added and that failed at an earlier gate. Correcting one's own
    /// test is no concern.
    pub(super) fn own_failures(&mut self, today: &Today, work: &Work) -> Vec<String> {
        let (Ok((trees, _, now)), true) = (today.context.span(), today.names_passes()) else {
            return Vec::new();
        };
        let own_failures = &mut self.tests.own_failures;
        let failing = today
            .cases
            .iter()
            .filter(|case| case.outcome == Outcome::Fail && work.has_added(&case.name));
        own_failures.extend(
            failing.take(MOST_OWN_FAILURES).map(|case| (case.name.clone(), now.to_owned())),
        );
        let note = |(name, tree): (&String, &String)| {
            let lately = trees.changes(tree, now).ok()?;
            let is_same_code =
                !lately.is_empty() && lately.iter().all(|change| supports_tests(&change.path));
            let since =
                match today.cases.iter().find(|case| case.name == *name).map(|case| case.outcome) {
                    None => "no longer runs",
                    Some(Outcome::Pass) if is_same_code => {
                        "passes after a change to the tests alone"
                    }
                    Some(_) => return None,
                };
            Some(format!("the new test `{name}` failed at an earlier gate, and {since}"))
        };
        own_failures.iter().take(MOST_OWN_FAILURES).filter_map(note).collect()
    }

    /// For a runner that names no test that passes: fewer ran than at an earlier gate, though no
    /// test changed since.
    pub(super) fn fewer_than_earlier(&mut self, today: &Today) -> Option<Lack> {
        let (trees, _, now) = today.context.span().ok()?;
        let tally = today.tally;
        // Several failed subtests may be one test once they pass.
        let failing = tally.failing.iter().map(|name| name.split(" (").next()?.split(" [").next());
        let failed = match BTreeSet::from_iter(failing).len() {
            0 => tally.failed,
            named => tally.failed.min(named as u64),
        };
        let ran = tally.passed.saturating_add(failed);
        if let Some((before, tree)) = &self.count
            && *before > ran
        {
            let lately = trees.changes(tree, now).ok()?;
            let may_remove_tests = |path: &str| supports_tests(path) || path.ends_with(".rs");
            if !lately
                .iter()
                .any(|change| change.before.is_some() && may_remove_tests(&change.path))
            {
                let fact = format!(
                    "only {} ran, against {before} earlier in this run, though none was removed",
                    count(ran, "test")
                );
                return Some(Lack::new(&format!("{} fewer tests", before - ran), fact));
            }
        }
        self.count = Some((ran, now.to_owned()));
        None
    }
}

pub(super) fn names_with<'a>(cases: &'a [Case], outcomes: &[Outcome]) -> HashSet<&'a str> {
    cases.iter().filter(|case| outcomes.contains(&case.outcome)).map(|case| &*case.name).collect()
}
