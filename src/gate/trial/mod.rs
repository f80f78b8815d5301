//! Trials: a command run on any tree, with some files laid over it, in a confined copy of the
//! project.

mod before;
mod cache;
pub mod hindrance;
mod runner;
pub mod tour;
mod touring;
pub mod workspace;

use std::collections::BTreeSet;
use std::slice;
use std::time::{Duration, Instant};

use anyhow::Result;

pub use self::cache::Cache;
use self::runner::Runner;
pub use self::touring::Code;
use super::command::Ran;
use super::steps::proof::Work;
use super::steps::proof::before::selection;
use super::suite::old_tests::Restoration;
use super::suite::test_run::{self, TestRun};
use super::{Context, sources};
use crate::parse::code::FileChange;
use crate::parse::code::manifests;
use crate::parse::code::overlay::Overlay;
use crate::parse::code::paths::is_test_path;
use crate::parse::suite::names;
use crate::parse::suite::probes::Selection;
use crate::project::system;
use crate::report::text;
use crate::rules::changes::{Author, Change};
use crate::rules::run::TrialRun;
use crate::rules::workflow::{Check, Exec, TestOptions};

/// One starting tree, what has changed since, and the copy in which either is tried.
pub struct Trial<'a> {
    pub context: &'a Context<'a>,
    pub start: String,
    pub changes: Vec<Change>,
    pub work: Work,
    now: String,
    runner: Runner<'a>,
    /// The keys of the runs that this has given, in order.
    given: Vec<String>,
}

/// A command, as the project runs it.
#[derive(Clone, Copy)]
pub struct Suite<'a> {
    pub exec: &'a Exec,
    pub options: &'a TestOptions,
    /// In the checkout.
    pub took: Duration,
}

/// The files that a command is tried on.
#[derive(Clone)]
pub struct Variant {
    tree: String,
    overlay: Overlay,
    /// For the log.
    name: String,
    /// What its results are kept under.
    identity: String,
}

/// The tests that are wanted; none for all.
pub type Tests<'a> = Option<&'a BTreeSet<&'a str>>;

impl<'a> Suite<'a> {
    pub fn plain(exec: &'a Exec, took: Duration) -> Self {
        static PLAIN: TestOptions = TestOptions::PLAIN;
        Self { exec, options: &PLAIN, took }
    }

    /// It has not run in the checkout, so its own limit is all that is known of its length.
    pub fn untimed(exec: &'a Exec) -> Self {
        Self::plain(exec, exec.launch.timeout.0)
    }
}

impl Variant {
    pub fn of_tree(tree: &str, name: &str) -> Self {
        Self::new(tree, Overlay::default(), name)
    }

    pub fn new(tree: &str, overlay: Overlay, name: &str) -> Self {
        let identity = system::digest(&[format!("{tree}{overlay:?}").as_bytes()]);
        Self { tree: tree.to_owned(), overlay, name: name.to_owned(), identity }
    }
}

impl<'a> Trial<'a> {
    pub fn since(context: &'a Context, check: &'a Check, start: &str) -> Result<Self> {
        let (trees, _, now) = context.span()?;
        let mut changes = trees.changes(start, now)?;
        changes.retain(|change| context.author(change).does_the_job());
        let (texts, unread) = sources::read(context, &changes)?;
        Ok(Self {
            context,
            start: start.to_owned(),
            changes,
            work: Work::new(texts, unread),
            now: now.to_owned(),
            runner: Runner::new(context, check),
            given: Vec::new(),
        })
    }

    /// From the run's start. None without git.
    pub fn of_run(context: &'a Context, check: &'a Check) -> Result<Option<Self>> {
        let Ok((_, start, _)) = context.span() else {
            return Ok(None);
        };
        Self::since(context, check, start).map(Some)
    }

    pub fn log_path(&self) -> Option<String> {
        self.runner.log_path()
    }

    /// Says that a trial was wanted, and that none can run on this machine.
    pub fn note(&self) -> Option<String> {
        self.runner.unavailable.as_ref().map(|why| format!("nothing was tried in a copy: {why}"))
    }

    /// The changed texts, but for those that a person has answered for.
    pub fn agents_changes(&self) -> Vec<FileChange> {
        let is_excused = |change: &&Change| self.context.author(change) != Author::Agent;
        let excused: BTreeSet<&String> =
            self.changes.iter().filter(is_excused).map(|change| &change.path).collect();
        self.work.changes.iter().filter(|change| !excused.contains(&change.path)).cloned().collect()
    }

    pub fn had_tests(&self) -> bool {
        let files = self.context.span().and_then(|(trees, _, _)| trees.files(&self.start));
        files.map_or(true, |files| {
            files.iter().any(|path| is_test_path(path) || path.ends_with(".rs"))
        })
    }

    /// The copy has today's packages. If the run changed those, a failure on the starting code may
    /// be its doing.
    pub fn has_packages_of_start(&self) -> bool {
        !self
            .changes
            .iter()
            .any(|change| manifests::changes_packages(&change.path, self.work.change(&change.path)))
    }

    pub fn at_start(&mut self, suite: &Suite, tests: Tests) -> TrialRun {
        self.run_old(&self.starting_code(), suite, tests)
    }

    /// A failure is not kept, since its cause may be mended in an ignored file.
    pub fn today_as_a_whole(&mut self, suite: &Suite) -> TrialRun {
        let run = self.run_all(&self.today(), suite);
        if !run.has_succeeded {
            self.context.trials.forget(slice::from_ref(&run.key));
        }
        run
    }

    /// Shows whether a failure in a copy is the copy's fault. If it fails, no earlier result is
    /// relied on again.
    pub fn as_it_is(&mut self, suite: &Suite, tests: Tests) -> TrialRun {
        let run = self.run_old(&self.today(), suite, tests);
        if !run.has_passed(tests) {
            self.forget();
        }
        run
    }

    /// What a failure in a copy may be due to. If the starting code did without the same things,
    /// the fault is the change's.
    pub fn hindrance_among(
        &mut self,
        hindrances: &BTreeSet<String>,
        suite: &Suite,
    ) -> Option<String> {
        if hindrances.is_empty() {
            return None;
        }
        let start = self.at_start(suite, None);
        let done_without = hindrance::of_run(&start);
        hindrances.iter().find(|why| !start.has_succeeded || !done_without.contains(*why)).cloned()
    }

    /// `what` is put back, in words.
    pub fn restored(
        &mut self,
        suite: &Suite,
        restoration: &Restoration,
        what: &str,
    ) -> Result<TrialRun> {
        let whole = self.changes.iter().filter(|change| restoration.whole.contains(&change.path));
        let undone: Vec<Change> =
            whole.map(|change| Change { after: change.before.clone(), ..change.clone() }).collect();
        let tree = self.context.trees()?.edited(&self.now, &undone)?;
        let variant = Variant::new(
            &tree,
            Overlay(restoration.texts.clone()),
            &format!("today's code, with {what}"),
        );
        let began = Instant::now();
        let run = self.run_all(&variant, suite);
        if run.has_succeeded || !self.context.go_alone(began, run.has_timed_out) {
            return Ok(run);
        }
        self.context.trials.forget(&[run.key]);
        Ok(self.run_all(&variant, suite))
    }

    /// For a check that has `copy`. This is its own result, so it is not kept.
    pub fn check_today(&mut self, exec: &Exec) -> Result<TestRun> {
        let today = self.today();
        let mut run = || self.runner.run(&today, exec, &TestOptions::PLAIN, &Selection::default());
        let began = Instant::now();
        let first = run();
        let ran = first.as_ref().ok().map(|tested| &tested.ran);
        if ran.is_some_and(|ran| ran.verdict().is_passed())
            || !self.context.go_alone(began, ran.is_some_and(Ran::has_timed_out))
        {
            return first;
        }
        run()
    }

    /// For results that turned out to say nothing, so that the next gate tries again.
    pub fn forget(&mut self) {
        self.forget_from(0);
    }

    fn forget_from(&mut self, first: usize) {
        self.context.trials.forget(&self.given.split_off(first));
    }

    pub fn starting_code(&self) -> Variant {
        Variant::of_tree(&self.start, "the starting code")
    }

    fn today(&self) -> Variant {
        Variant::of_tree(&self.now, "today's code")
    }

    /// The files that define the tests today need not be those of this variant.
    fn run_old(&mut self, variant: &Variant, suite: &Suite, tests: Tests) -> TrialRun {
        let Some(tests) = tests else {
            return self.run_all(variant, suite);
        };
        let mut selection = selection(tests, &self.work);
        selection.paths.clear();
        if tests.iter().any(|name| names::file_of(name).is_none()) {
            selection.files.clear();
        }
        let run = self.run(variant, suite, Some(tests), &selection);
        // A runner that finds none of the selected tests fails, and may keep the one that has them
        // from starting.
        let reported = run.by_name();
        let lacks_some = tests.iter().any(|name| !reported.contains_key(name));
        if lacks_some && run.tests_asked.is_some() && run.untried.is_none() && !run.has_succeeded {
            return self.run_all(variant, suite);
        }
        run
    }

    pub fn run_all(&mut self, variant: &Variant, suite: &Suite) -> TrialRun {
        self.run(variant, suite, None, &Selection::default())
    }

    /// Every kept result comes through here.
    fn run(
        &mut self,
        variant: &Variant,
        suite: &Suite,
        tests: Tests,
        selection: &Selection,
    ) -> TrialRun {
        let key = system::digest(&[
            variant.identity.as_bytes(),
            test_run::suite_key(suite.exec).as_bytes(),
        ]);
        self.given.push(key.clone());
        if let Some(run) = self.context.trials.find(&key, tests) {
            return run;
        }
        let today = self.today();
        let run = match self.runner.run_in_proportion(variant, &today, suite, selection) {
            Ok(tested) => results(tested),
            Err(error) => TrialRun { untried: Some(format!("{error:#}")), ..TrialRun::default() },
        };
        let asked = tests.filter(|_| !selection.is_everything());
        let tests_asked = asked.map(|tests| tests.iter().map(|name| (*name).to_owned()).collect());
        let run = TrialRun { key, tests_asked, ..run };
        log::debug!(
            "`{}` on {}: {}",
            suite.exec.command,
            variant.name,
            run.untried.as_ref().unwrap_or(&run.ending)
        );
        self.context.trials.keep(&run);
        run
    }
}

fn results(tested: TestRun) -> TrialRun {
    let untried = tested.ran.inconclusive().map(|finding| finding.summary);
    let is_read = tested.tally.is_ok() && untried.is_none();
    let cases = tested.cases();
    let tally = tested.tally.unwrap_or_default();
    let has_succeeded = tested.ran.has_succeeded();
    TrialRun {
        untried,
        has_timed_out: tested.ran.has_timed_out(),
        lacks_program: tested.ran.was_not_found(),
        has_succeeded,
        is_whole: is_read && tally.broken == 0,
        lacks_coverage: tally.lacks_coverage(),
        passed: tally.passed,
        failed: tally.failed,
        broken: tally.broken,
        cases,
        complaints: if has_succeeded { Default::default() } else { tested.complaints },
        build_errors: tested.build_errors,
        refusals: tested.refusals,
        ending: tested.ran.ending.to_string(),
        output: text::without_copy(&tested.ran.excerpt),
        ..TrialRun::default()
    }
}
