//! Tries tests and commands on the starting code, with today's tests laid over it.
//!
//! A failure there counts only if it is the code's. So unless the runner says that a name is
//! missing which the run added, the test must also pass in the same copy with today's code in it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Suite, Trial, Variant, hindrance};
use crate::gate::steps::proof::before::{self, Attempt, Failure};
use crate::gate::steps::proof::product::{self, Earlier, Now};
use crate::gate::suite::old_tests::{Tool, is_setting};
use crate::parse::code::overlay::Overlay;
use crate::parse::code::paths::{is_test_path, language};
use crate::parse::code::{recipes, settings};
use crate::parse::suite::names;
use crate::rules::changes::Change;
use crate::rules::run::{Before, TrialRun, View};
use crate::rules::workflow::Exec;

const MOST_ROUNDS: usize = 12;
/// With more than these, the runner probably cannot run one test alone.
const MOST_HANGS: usize = 3;
const OTHER_PACKAGES: &str =
    "the run changed the packages, and the starting code fails its own tests with today's";
const NOT_IN_A_COPY: &str = "it does not pass in a copy of the project, even with today's code";

/// What one set of tests did on the starting code.
#[derive(Default)]
struct Found<'a> {
    results: BTreeMap<&'a str, Before>,
    /// Untried for a hang or a hindrance, which may have been another test's.
    clouded: BTreeSet<&'a str>,
    has_hung: bool,
}

impl Trial<'_> {
    /// The starting tree with today's test files in it, and the sources that are rewritten on top.
    fn with_tests(&self, exec: &Exec, tests: &[&str]) -> Result<Variant> {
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
        let is_laid =
            |path: &str| is_test(path) || needs_dependencies && settings::lists_dependencies(path);
        let laid: Vec<Change> =
            self.changes.iter().filter(|change| is_laid(&change.path)).cloned().collect();
        let tree = self.context.trees()?.edited(&self.start, &laid)?;
        Ok(Variant::new(&tree, overlay, "the starting code, with today's tests"))
    }

    pub fn has_changed_only_tests(&self, exec: &Exec) -> Result<bool> {
        Ok(self.with_tests(exec, &[])?.tree == self.now)
    }

    fn is_new(&self, path: &str) -> bool {
        self.changes.iter().any(|change| change.path == path && change.before.is_none())
    }

    /// Today's code, to show that the copy can run what `start` has. That stands as long as `start`
    /// does.
    fn control(&self, start: &Variant, overlay: Overlay) -> Variant {
        Variant { identity: format!("control of {}", start.identity), overlay, ..self.today() }
    }

    /// What each of these tests, which pass now, does on the starting code. A result stands until
    /// the tests change.
    pub fn tests(&mut self, suite: &Suite, tests: &[&str]) -> Result<Vec<Before>> {
        let start = self.with_tests(suite.exec, tests)?;
        if start.tree == self.now || tests.is_empty() {
            return Ok(vec![Before::Passes; tests.len()]);
        }
        let mut found = self.try_tests(suite, &start, &tests.iter().copied().collect());
        let is_untried = |name: &&str| {
            matches!(found.results[name], Before::Untried(_)) && !found.clouded.contains(name)
        };
        let untried: BTreeSet<&str> = tests.iter().copied().filter(is_untried).collect();
        if !untried.is_empty() {
            // The fault may be a passing one, and this gate may be the last.
            self.runner.start_afresh();
            found.results.extend(self.try_tests(suite, &start, &untried).results);
        }
        let mut hangs = 0;
        for name in found.clouded.iter().filter(|_| tests.len() > 1) {
            let alone = self.try_tests(suite, &start, &[*name].into());
            found.results.extend(alone.results);
            hangs += usize::from(alone.has_hung);
            if hangs == MOST_HANGS {
                break;
            }
        }
        Ok(tests.iter().map(|name| found.results[name].clone()).collect())
    }

    fn try_tests<'t>(
        &mut self,
        suite: &Suite,
        start: &Variant,
        tests: &BTreeSet<&'t str>,
    ) -> Found<'t> {
        let first_given = self.given.len();
        let mut found = Found::default();
        let mut pending = tests.clone();
        let mut overlay = start.overlay.clone();
        // With what the run in which each failed was kept from.
        let mut unexplained = BTreeMap::new();
        let mut why_left = "it did not run there".to_owned();
        for _ in 0..MOST_ROUNDS {
            let run = self.run_tests(
                &Variant::new(&start.tree, overlay.clone(), &start.name),
                suite,
                &pending,
            );
            if let Some(why) = run.untried.as_ref().filter(|_| run.cases.is_empty()) {
                found.has_hung = run.has_timed_out;
                why_left = why.clone();
                break;
            }
            let dir = suite.exec.launch.dir.as_deref();
            let attempt = Attempt { cases: &run.cases, build_errors: &run.build_errors, dir };
            let (results, is_worth_another) =
                before::read(&attempt, &pending, &mut overlay, &self.work);
            let cases = run.by_name();
            let hindrances = hindrance::of_run(&run);
            for (name, result) in results {
                pending.remove(name);
                let before = match result {
                    Ok(before) => before,
                    Err(Failure::MissingName) => Before::Fails,
                    Err(Failure::Unexplained) => {
                        let Some(why) =
                            cases.get(name).and_then(|case| hindrance::in_message(&run, case))
                        else {
                            unexplained.insert(name, hindrances.clone());
                            continue;
                        };
                        Before::Untried(why)
                    }
                };
                found.results.insert(name, before);
            }
            if let Some(why) = run.untried {
                found.has_hung = run.has_timed_out;
                why_left = why;
                break;
            }
            if pending.is_empty() || !is_worth_another {
                break;
            }
        }
        found.results.extend(pending.iter().map(|name| (*name, Before::Untried(why_left.clone()))));
        if found.has_hung {
            found.clouded = pending;
        }
        if !unexplained.is_empty() && self.is_broken_by_packages(suite) {
            found.results.extend(
                unexplained.into_keys().map(|name| (name, Before::Untried(OTHER_PACKAGES.into()))),
            );
        } else if !unexplained.is_empty() {
            let control = self.control(start, Overlay::default());
            let control = self.run_tests(&control, suite, &unexplained.keys().copied().collect());
            let passed = control.passed_names();
            for (name, hindrances) in unexplained {
                if passed.contains(name) && !hindrances.is_subset(&hindrance::of_run(&control)) {
                    found.clouded.insert(name);
                }
                found
                    .results
                    .insert(name, of_failure(&hindrances, &control, passed.contains(name)));
            }
        }
        if found.results.values().any(|before| matches!(before, Before::Untried(_))) {
            self.forget_from(first_given);
        }
        found
    }

    /// A package that was only added leaves the starting code as it was, which its own tests show.
    fn is_broken_by_packages(&mut self, suite: &Suite) -> bool {
        if self.has_packages_of_start() {
            return false;
        }
        let start = self.at_start(suite, None);
        start.failed > 0 || start.broken > 0
    }

    fn run_tests(&mut self, variant: &Variant, suite: &Suite, tests: &BTreeSet<&str>) -> TrialRun {
        self.run(variant, suite, Some(tests), &before::selection(tests, &self.work))
    }

    /// What commands that exit 0 now do on the starting code, each with the new scripts that it
    /// names.
    pub fn commands(&mut self, commands: &[Suite]) -> Result<Vec<Before>> {
        let starts =
            commands.iter().map(|command| Ok((self.with_tests(command.exec, &[])?, command)));
        let starts: Vec<(Variant, &Suite)> = starts.collect::<Result<_>>()?;
        Ok(self.try_commands(&starts, &Overlay::default()))
    }

    /// A line that runs only in trials may leave files, so each gets the copy as it was.
    pub fn alone_today(&mut self, command: &Suite) -> Now {
        self.runner.start_afresh();
        let run = self.today_as_a_whole(command);
        self.runner.start_afresh();
        let hindrance = hindrance::of_run(&run).pop_first();
        match (run.exit(), hindrance) {
            (Before::Passes, _) => Now::Holds { view: run.view(), was_so_already: false },
            (Before::Untried(why), _) | (Before::Fails, Some(why)) => Now::Untried(why),
            (Before::Fails, None) => {
                Now::Fails { why: product::failure(&run.view()), is_the_products_fault: false }
            }
        }
    }

    /// For a line that holds today. It gets the new tests and data that it names, or a missing one
    /// would pass for a failure, but no other tests, or any line that ran the suite would prove any
    /// step.
    pub fn alone_at_start(&mut self, command: &Suite) -> Result<Earlier> {
        let words: Vec<&str> = command
            .exec
            .command
            .split(|c: char| c.is_whitespace() || "\"'<>;|&()=".contains(c))
            .collect();
        let is_named =
            |change: &Change| words.iter().any(|word| word.trim_start_matches("./") == change.path);
        let named = self
            .changes
            .iter()
            .filter(|change| change.before.is_none() && is_named(change))
            .cloned();
        let (programs, laid): (Vec<Change>, Vec<Change>) = named
            .partition(|change| language(&change.path).is_some() && !is_test_path(&change.path));
        let start = Variant::of_tree(
            &self.context.trees()?.edited(&self.start, &laid)?,
            "the starting code",
        );
        self.runner.start_afresh();
        let run = self.run_all(&start, command);
        self.runner.start_afresh();
        let lacks_its_program = !programs.is_empty();
        let by_packages = product::by_packages(&run.output)
            .filter(|_| !self.has_packages_of_start() && !lacks_its_program);
        let result = match (run.exit(), by_packages) {
            (Before::Fails, Some(untried)) => untried,
            (Before::Fails, None) => {
                of_failure(&hindrance::of_run(&run), &self.today_as_a_whole(command), true)
            }
            (other, _) => other,
        };
        Ok(Earlier { result, view: Some(run.view()), lacks_its_program })
    }

    /// Of a command that [`Self::commands`] has tried.
    pub fn view_at_start(&mut self, command: &Suite) -> Result<View> {
        let start = self.with_tests(command.exec, &[])?;
        Ok(self.run_all(&start, command).view())
    }

    /// As [`Self::commands`] for one command, with `files` laid over both trees and nothing else.
    pub fn command_with(&mut self, command: &Suite, files: Overlay) -> Before {
        let start = Variant::new(&self.start, files.clone(), "the starting code");
        self.try_commands(&[(start, command)], &files).remove(0)
    }

    /// All run on their starts first, so that they share checkouts. `today` is laid over today's
    /// code.
    fn try_commands(&mut self, starts: &[(Variant, &Suite)], today: &Overlay) -> Vec<Before> {
        let at_start: Vec<TrialRun> =
            starts.iter().map(|(start, suite)| self.run_all(start, suite)).collect();
        let mut found = Vec::new();
        for ((start, suite), run) in starts.iter().zip(at_start) {
            if run.exit() != Before::Fails {
                found.push(run.exit());
                continue;
            }
            let control = self.run_all(&self.control(start, today.clone()), suite);
            let before = of_failure(&hindrance::of_run(&run), &control, control.has_succeeded);
            if before != Before::Fails {
                self.context.trials.forget(&[run.key, control.key]);
            }
            found.push(before);
        }
        found
    }
}

/// What a failure on the starting code is worth.
fn of_failure(
    hindrances: &BTreeSet<String>,
    control: &TrialRun,
    passes_in_control: bool,
) -> Before {
    let of_control = hindrance::of_run(control);
    if passes_in_control {
        return hindrances
            .difference(&of_control)
            .next()
            .cloned()
            .map_or(Before::Fails, Before::Untried);
    }
    Before::Untried(match (&control.untried, of_control.first()) {
        (Some(why), _) if !control.lacks_program => why.clone(),
        (_, Some(why)) => format!("{NOT_IN_A_COPY}; {why}"),
        (_, None) => NOT_IN_A_COPY.into(),
    })
}
