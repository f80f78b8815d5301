//! Runs a check's command on other trees: the start, and today's code with old tests or settings.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Bench;
use super::before::{Suite, Trial};
use super::test_run::{self, TestRun};
use crate::changes::{Author, Change};
use crate::code::FileChange;
use crate::code::overlay::Overlay;
use crate::old_tests::Restoration;
use crate::proof::before::selection;
use crate::run::CopyRun;
use crate::system::{self, process::Ending};
use crate::workflow::Check;

/// A gate needs four for a check at most, and those of the start are kept besides.
const MOST_KEPT: usize = 12;

pub struct Copies<'a> {
    pub trial: Trial<'a>,
    pub suite: Suite<'a>,
}

/// The tests that are wanted; none for all.
pub type Tests<'a> = Option<&'a BTreeSet<&'a str>>;

impl<'a> Copies<'a> {
    /// None without git.
    pub fn new(bench: &Bench, check: &'a Check, suite: Suite<'a>) -> Result<Option<Self>> {
        let Ok((_, start, _)) = bench.span() else {
            return Ok(None);
        };
        Ok(Some(Self { trial: Trial::since(bench, check, start)?, suite }))
    }

    /// The changed texts, but for those that a person has answered for.
    pub fn agents_changes(&self, bench: &Bench) -> Vec<FileChange> {
        let is_excused = |change: &&Change| bench.author(change) != Author::Agent;
        let excused: BTreeSet<&String> =
            self.trial.changes.iter().filter(is_excused).map(|change| &change.path).collect();
        self.trial.work.changes.iter().filter(|change| !excused.contains(&change.path)).cloned().collect()
    }

    pub fn at_start(&mut self, bench: &mut Bench, tests: Tests) -> CopyRun {
        let start = self.trial.start.clone();
        self.run(bench, &start, &Overlay::default(), tests, "the starting code")
    }

    /// As [`Self::at_start`], in today's environment.
    pub fn at_start_anew(&mut self, bench: &mut Bench, tests: Tests) -> CopyRun {
        let key = self.key(&self.trial.start, &Overlay::default());
        bench.job.copy_runs.retain(|run| run.key != key);
        self.at_start(bench, tests)
    }

    fn key(&self, tree: &str, overlay: &Overlay) -> String {
        system::digest(&[format!("{tree}{overlay:?}{}", test_run::suite_key(self.suite.exec)).as_bytes()])
    }

    /// Shows whether a failure in a copy is the copy's fault.
    pub fn as_it_is(&mut self, bench: &mut Bench, tests: Tests) -> Result<CopyRun> {
        let now = bench.span()?.2.to_owned();
        Ok(self.run(bench, &now, &Overlay::default(), tests, "today's code"))
    }

    /// `what` is put back, in words.
    pub fn restored(&mut self, bench: &mut Bench, restoration: &Restoration, what: &str) -> Result<CopyRun> {
        let (trees, _, now) = bench.span()?;
        let whole = self.trial.changes.iter().filter(|change| restoration.whole.contains(&change.path));
        let undone: Vec<Change> =
            whole.map(|change| Change { after: change.before.clone(), ..change.clone() }).collect();
        let (tree, overlay) = (trees.edited(now, &undone)?, Overlay(restoration.texts.clone()));
        Ok(self.run(bench, &tree, &overlay, None, &format!("today's code, with {what}")))
    }

    fn run(&mut self, bench: &mut Bench, tree: &str, overlay: &Overlay, tests: Tests, code: &str) -> CopyRun {
        let key = self.key(tree, overlay);
        let has_them = |run: &CopyRun| match (&run.tests_asked, tests) {
            (None, _) => true,
            (Some(asked), Some(tests)) => tests.iter().all(|name| asked.contains(*name)),
            (Some(_), None) => false,
        };
        let runs = &mut bench.job.copy_runs;
        let run = match runs.iter().position(|run| run.key == key && has_them(run)) {
            Some(index) => runs.remove(index),
            None => match self.run_anew(bench, tree, overlay, tests, code) {
                Ok(run) => CopyRun { key, ..run },
                Err(error) => return CopyRun { untried: Some(format!("{error:#}")), ..CopyRun::default() },
            },
        };
        let runs = &mut bench.job.copy_runs;
        runs.push(run.clone());
        runs.drain(..runs.len().saturating_sub(MOST_KEPT));
        // A runner that finds none of the selected tests fails, and may keep the one that has them from starting.
        let reported = run.by_name();
        let lacks_some = tests.into_iter().flatten().any(|name| !reported.contains_key(name));
        if lacks_some && run.tests_asked.is_some() && run.untried.is_none() && !run.has_succeeded {
            return self.run(bench, tree, overlay, None, code);
        }
        run
    }

    fn run_anew(&mut self, bench: &Bench, tree: &str, overlay: &Overlay, tests: Tests, code: &str) -> Result<CopyRun> {
        self.trial.check_out(bench, tree)?;
        self.trial.write(overlay)?;
        // The files that define the tests today need not be those of another tree.
        let mut selection = tests.map(|tests| selection(tests, &self.trial.work)).unwrap_or_default();
        selection.paths.clear();
        if tests.into_iter().flatten().any(|name| crate::suite::names::file_of(name).is_none()) {
            selection.files.clear();
        }
        let tested = self.trial.run(bench, &self.suite.for_a_copy(), self.suite.options, &selection, code)?;
        // A missing program may be installed by the next gate, so that result is not kept. A time-out would only recur.
        if let Some(finding) = tested.ran.inconclusive().filter(|_| tested.ran.ending != Ending::TimedOut) {
            anyhow::bail!(finding.summary);
        }
        let asked = tests.filter(|_| !selection.is_everything());
        Ok(CopyRun {
            tests_asked: asked.map(|tests| tests.iter().map(|name| (*name).to_owned()).collect()),
            ..results(tested)
        })
    }
}

fn results(tested: TestRun) -> CopyRun {
    let is_read = tested.tally.is_ok() && tested.ran.inconclusive().is_none();
    let (cases, tally) = (tested.cases(), tested.tally.unwrap_or_default());
    let has_succeeded = tested.ran.has_succeeded();
    CopyRun {
        untried: tested.ran.inconclusive().map(|finding| finding.summary),
        has_succeeded,
        is_whole: is_read && tally.broken == 0,
        lacks_coverage: tally.lacks_coverage(),
        passed: tally.passed,
        failed: tally.failed,
        broken: tally.broken,
        cases,
        complaints: if has_succeeded { Default::default() } else { tested.complaints },
        ..CopyRun::default()
    }
}
