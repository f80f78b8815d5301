//! Tries tests and commands on the starting code, with today's tests laid over it.
//!
//! A failure there counts only if it is the code's. So unless the runner says that a name is missing
//! which the run added, the test must also pass in the same copy with today's code in it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;

use super::command::Log;
use super::test_run::{self, Place, TestRun};
use super::{Bench, effects, sources};
use crate::changes::Change;
use crate::code::overlay::Overlay;
use crate::code::paths::is_test_path;
use crate::code::{recipes, settings};
use crate::old_tests::{Tool, is_setting};
use crate::proof::Work;
use crate::proof::before::{self, Attempt, Failure};
use crate::run::Before;
use crate::suite::probes::Selection;
use crate::suite::{Outcome, names};
use crate::system;
use crate::workflow::{Check, Exec, Launch, Span, TestOptions};
use crate::workspace::Workspace;

const MOST_ROUNDS: usize = 12;
/// Old code may hang where the new code does not. This leaves room for a first build.
const LEAST_PATIENCE: Duration = Duration::from_secs(300);

/// One starting tree, and what has changed since.
pub struct Trial<'a> {
    check: &'a Check,
    pub start: String,
    pub changes: Vec<Change>,
    pub work: Work,
    workspace: Option<Workspace>,
    log: Option<Log>,
}

/// A test command, as the project runs it.
#[derive(Clone, Copy)]
pub struct Suite<'a> {
    pub exec: &'a Exec,
    pub options: &'a TestOptions,
    pub took: Duration,
}

impl Suite<'_> {
    pub fn for_a_copy(&self) -> Exec {
        let timeout = Span(self.exec.launch.timeout.0.min(LEAST_PATIENCE + self.took * 10));
        Exec { command: self.exec.command.clone(), launch: Launch { timeout, ..self.exec.launch.clone() } }
    }
}

impl<'a> Trial<'a> {
    pub fn since(bench: &Bench, check: &'a Check, start: &str) -> Result<Self> {
        let (trees, _, now) = bench.span()?;
        let mut changes = trees.changes(start, now)?;
        changes.retain(|change| bench.author(change).does_the_job());
        let (texts, unread) = sources::read(bench, &changes)?;
        Ok(Self { check, start: start.to_owned(), changes, work: Work::new(texts, unread), workspace: None, log: None })
    }

    pub fn log_path(&self) -> Option<String> {
        self.log.as_ref().map(|log| log.path.clone())
    }

    /// The starting tree with today's test files in it, and the sources that are rewritten on top.
    pub fn with_tests(&self, bench: &Bench, exec: &Exec, tests: &[&str]) -> Result<(String, Overlay)> {
        let is_test = |path: &str| {
            is_test_path(path)
                || settings::is_only_for_tests(path)
                // A project that had no tests had nothing to run them with.
                || (is_setting(Tool::TestRunner, path) || recipes::is_runner_file(path)) && self.is_new(path)
                || exec.command.split_whitespace().any(|word| word.trim_start_matches("./") == path)
                    && self.is_new(path)
                || tests
                    .iter()
                    .any(|name| names::file_of(name).is_some_and(|file| path.ends_with(file) && name.contains(" > ")))
        };
        let overlay = Overlay::new(&self.work.changes, &is_test, self.work.added());
        let needs_dependencies = settings::tests_use_new_dependency(&self.work.changes, &overlay);
        let is_laid = |path: &str| is_test(path) || needs_dependencies && settings::lists_dependencies(path);
        let laid: Vec<Change> = self.changes.iter().filter(|change| is_laid(&change.path)).cloned().collect();
        Ok((bench.span()?.0.edited(&self.start, &laid)?, overlay))
    }

    pub fn had_tests(&self, bench: &Bench) -> bool {
        let files = bench.span().and_then(|(trees, _, _)| trees.files(&self.start));
        files.map_or(true, |files| files.iter().any(|path| is_test_path(path) || path.ends_with(".rs")))
    }

    fn is_new(&self, path: &str) -> bool {
        self.changes.iter().any(|change| change.path == path && change.before.is_none())
    }

    /// What each of these tests, which pass now, does on the starting code. A result stands until the tests change.
    pub fn tests(&mut self, bench: &mut Bench, suite: &Suite, tests: &[&str]) -> Result<Vec<Before>> {
        let (tree, overlay) = self.with_tests(bench, suite.exec, tests)?;
        if tree == bench.span()?.2 {
            return Ok(vec![Before::Passes; tests.len()]);
        }
        let laid = system::digest(&[format!("{tree}{overlay:?}{}", test_run::suite_key(suite.exec)).as_bytes()]);
        let key = |name: &str| system::digest(&[laid.as_bytes(), name.as_bytes()])[..24].to_owned();
        let open: BTreeSet<&str> =
            tests.iter().copied().filter(|name| !bench.job.trials.contains_key(&key(name))).collect();
        if !open.is_empty() {
            let mut found = self.try_tests(bench, suite, (&tree, overlay), &open);
            for name in open {
                let before = match &mut found {
                    Ok(found) => found.remove(name).unwrap_or(Before::Untried("it did not run there".into())),
                    Err(error) => Before::Untried(format!("{error:#}")),
                };
                bench.job.trials.insert(key(name), before);
            }
        }
        Ok(tests.iter().map(|name| bench.job.trials[&key(name)].clone()).collect())
    }

    fn try_tests(
        &mut self,
        bench: &Bench,
        suite: &Suite,
        (tree, mut overlay): (&str, Overlay),
        tests: &BTreeSet<&str>,
    ) -> Result<BTreeMap<String, Before>> {
        let (mut found, mut pending, mut unexplained) = (BTreeMap::new(), tests.clone(), BTreeSet::new());
        self.check_out(bench, tree)?;
        for _ in 0..MOST_ROUNDS {
            self.write(&overlay)?;
            let tested = self.run_tests(bench, suite, &pending, "the starting code, with today's tests")?;
            let cases = tested.cases();
            let attempt =
                Attempt { cases: &cases, build_errors: &tested.build_errors, dir: suite.exec.launch.dir.as_deref() };
            let (results, is_worth_another) = before::read(&attempt, &pending, &mut overlay, &self.work);
            for (name, result) in results {
                pending.remove(name);
                unexplained.extend((result == Err(Failure::Unexplained)).then_some(name));
                found.insert(name.to_owned(), result.unwrap_or(Before::Fails));
            }
            if let Some(finding) = tested.ran.inconclusive() {
                found.extend(pending.iter().map(|name| ((*name).to_owned(), Before::Untried(finding.summary.clone()))));
                break;
            }
            if pending.is_empty() || !is_worth_another {
                break;
            }
        }
        if !unexplained.is_empty() {
            self.check_out(bench, bench.span()?.2)?;
            let tested = self.run_tests(bench, suite, &unexplained, "today's code")?;
            let cases = tested.cases();
            let passed: BTreeSet<&str> =
                cases.iter().filter(|case| case.outcome == Outcome::Pass).map(|case| &*case.name).collect();
            for name in unexplained.difference(&passed) {
                found.insert((*name).to_owned(), Before::Untried(NOT_IN_A_COPY.into()));
            }
        }
        Ok(found)
    }

    fn run_tests(&mut self, bench: &Bench, suite: &Suite, tests: &BTreeSet<&str>, code: &str) -> Result<TestRun> {
        self.run(bench, &suite.for_a_copy(), suite.options, &before::selection(tests, &self.work), code)
    }

    pub fn run(
        &mut self,
        bench: &Bench,
        exec: &Exec,
        options: &TestOptions,
        selection: &Selection,
        code: &str,
    ) -> Result<TestRun> {
        let (Some(workspace), Some(log)) = (&self.workspace, &mut self.log) else {
            anyhow::bail!("no tree is checked out");
        };
        log.write(format!("[agnt] `{}` on a copy of {code}:\n", exec.command).as_bytes());
        test_run::run(bench, exec, options, Place::Copy(workspace), selection, log)
    }

    pub fn check_out(&mut self, bench: &Bench, tree: &str) -> Result<()> {
        let (trees, _, now) = bench.span()?;
        if self.log.is_none() {
            self.log = Some(bench.log_ending_in(self.check, "copy.log")?);
        }
        let workspace = match self.workspace.take() {
            Some(workspace) => workspace,
            None => Workspace::open(bench.gate.project, trees, now, bench.run.started.try_into()?)?,
        };
        self.workspace.insert(workspace).check_out(trees, tree)?;
        let Some(setup) = bench.gate.workflow.setup.as_ref().filter(|line| effects::stays_local(line)) else {
            return Ok(());
        };
        // Its installers do nothing here, since the packages came along. If the rest fails, the tests will tell.
        let exec = Exec { command: setup.clone(), launch: Launch::PLAIN };
        self.run(bench, &exec, &TestOptions::PLAIN, &Selection::default(), "the project, as its `setup`").map(drop)
    }

    pub fn write(&self, overlay: &Overlay) -> Result<()> {
        let files = self.workspace.iter().flat_map(|workspace| overlay.0.iter().map(move |file| (workspace, file)));
        files.into_iter().try_for_each(|(workspace, (path, text))| workspace.write(path, text))
    }

    /// What commands that exit 0 now do on the starting code. They share one checkout of each tree.
    pub fn commands(&mut self, bench: &mut Bench, execs: &[&Exec]) -> Result<Vec<Before>> {
        let Some(first) = execs.first() else {
            return Ok(Vec::new());
        };
        let (tree, overlay) = self.with_tests(bench, first, &[])?;
        let laid = format!("{tree}{overlay:?}");
        let key =
            |exec: &Exec| system::digest(&[laid.as_bytes(), test_run::suite_key(exec).as_bytes()])[..24].to_owned();
        let open: Vec<&Exec> =
            execs.iter().copied().filter(|exec| !bench.job.trials.contains_key(&key(exec))).collect();
        let found = (self.try_commands(bench, (&tree, &overlay), &Overlay::default(), &open))
            .unwrap_or_else(|error| vec![Before::Untried(format!("{error:#}")); open.len()]);
        bench.job.trials.extend(open.into_iter().map(key).zip(found));
        Ok(execs.iter().map(|exec| bench.job.trials[&key(exec)].clone()).collect())
    }

    /// `today` is laid over today's code, on which each command that fails at the start must pass.
    pub fn try_commands(
        &mut self,
        bench: &Bench,
        start: (&str, &Overlay),
        today: &Overlay,
        execs: &[&Exec],
    ) -> Result<Vec<Before>> {
        let mut found = self.exits(bench, start, execs, "the starting code, with today's tests")?;
        let failed: Vec<&Exec> =
            execs.iter().zip(&found).filter(|(_, before)| **before == Before::Fails).map(|pair| *pair.0).collect();
        let now = self.exits(bench, (bench.span()?.2, today), &failed, "today's code")?;
        for (before, now) in found.iter_mut().filter(|before| **before == Before::Fails).zip(now) {
            if now != Before::Passes {
                *before = Before::Untried(NOT_IN_A_COPY.into());
            }
        }
        Ok(found)
    }

    /// How each command ends on one tree.
    pub fn exits(
        &mut self,
        bench: &Bench,
        (tree, overlay): (&str, &Overlay),
        execs: &[&Exec],
        code: &str,
    ) -> Result<Vec<Before>> {
        if !execs.is_empty() {
            self.check_out(bench, tree)?;
            self.write(overlay)?;
        }
        let mut found = Vec::new();
        for exec in execs {
            let ran = self.run(bench, exec, &TestOptions::PLAIN, &Selection::default(), code)?.ran;
            found.push(match ran.inconclusive() {
                Some(finding) if !ran.was_not_found() => Before::Untried(finding.summary),
                _ if ran.has_succeeded() => Before::Passes,
                _ => Before::Fails,
            });
        }
        Ok(found)
    }
}

const NOT_IN_A_COPY: &str = "it does not pass in a copy of the project, even with today's code";
