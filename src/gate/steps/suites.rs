//! The test results that `test:` lines are looked up in.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use anyhow::Result;

use super::lines::Pending;
use super::proof::text::Subject;
use super::proof::{self, Held, LineResult};
use crate::gate::suite::test_run::suite_key;
use crate::gate::suite::{History, run_whole};
use crate::gate::trial::{Suite, Trial};
use crate::gate::{Context, Update, size};
use crate::parse::suite::{Case, Outcome, names};
use crate::report::text::one_line;
use crate::rules::reading;
use crate::rules::request::proofs::{self, Proof, Sheet};
use crate::rules::run::{self, Before, SuiteRun};
use crate::rules::workflow::{Check, CheckKind, Exec, Stage, TestOptions};

pub struct Suites<'a> {
    context: &'a Context<'a>,
    check: &'a Check,
    /// For the suites that had to run.
    pub updates: Vec<Update>,
    all: Vec<(Exec, TestOptions, SuiteRun)>,
    /// Which of them are the workflow's own, once they have been asked for.
    own: Option<Vec<usize>>,
}

impl<'s> Suites<'s> {
    pub fn new(context: &'s Context, check: &'s Check) -> Self {
        Self { context, check, updates: Vec::new(), all: Vec::new(), own: None }
    }

    pub fn add(&mut self, exec: Exec, options: TestOptions, run: SuiteRun) -> usize {
        self.all.push((exec, options, run));
        self.all.len() - 1
    }

    /// The workflow's suites. One that has not run on this tree, perhaps being a later state's,
    /// runs now.
    fn own(&mut self) -> Result<Vec<usize>> {
        if let Some(own) = &self.own {
            return Ok(own.clone());
        }
        let mut own = Vec::new();
        let context = self.context;
        for (exec, options) in test_commands(context) {
            let mut history = History::of(context, &exec);
            // A failure may have been a passing one, so only that of this very gate stands.
            let is_of_this_gate =
                history.latest.as_ref() != context.run.job.suites.get(&suite_key(&exec));
            let stands = history.latest.as_ref().is_some_and(|run| {
                context.is_current(run.tree.as_ref()) && (run.has_passed || is_of_this_gate)
            });
            if !stands {
                run_whole(context, &exec, &options, &mut history, &mut context.log(self.check)?)?;
                self.updates.push(Update::Suite(history.clone().into()));
            }
            own.extend(history.latest.map(|run| self.add(exec, options, run)));
        }
        Ok(self.own.insert(own).clone())
    }

    /// The workflow's suite in which all of these passed too.
    pub fn with_passing(&mut self, cases: &[&Case]) -> Result<Option<usize>> {
        let own = self.own()?;
        Ok(own.into_iter().find(|suite| {
            let passed =
                self.all[*suite].2.cases.iter().filter(|case| case.outcome == Outcome::Pass);
            let passed: BTreeSet<&String> = passed.map(|case| &case.name).collect();
            cases.iter().all(|case| passed.contains(&case.name))
        }))
    }

    pub fn named(&mut self, line: &str, subject: &Subject) -> Result<Vec<Pending>> {
        let own = self.own()?;
        let mut complaint = None;
        let mut found = Vec::new();
        for suite in &own {
            match proof::tests::resolve(&self.all[*suite].2.cases, line) {
                Ok(cases) => found.push(pending(*suite, &cases, subject)),
                Err(why) => complaint = complaint.or(why),
            }
        }
        if complaint.is_some() || found.is_empty() {
            return Ok(vec![Pending::Settled(
                complaint.map_or_else(|| self.not_found(&own, line, subject), LineResult::Fails),
            )]);
        }
        Ok(found)
    }

    fn not_found(&self, own: &[usize], line: &str, subject: &Subject) -> LineResult {
        let runs: Vec<&SuiteRun> = own.iter().map(|suite| &self.all[*suite].2).collect();
        let name = proofs::test_names(line)[0][0];
        if runs.is_empty() {
            return LineResult::Idle(
                "this workflow has no `tests` check; give the test's command with `run:`".into(),
            );
        }
        if runs.iter().any(|run| !run.is_whole) {
            return LineResult::Fails(format!(
                "`{}` did not run, since the tests do not all build, load or finish",
                one_line(name, 100)
            ));
        }
        let is_nameless = |run: &&SuiteRun| {
            run.has_passed && run.cases.iter().all(|case| case.outcome != Outcome::Pass)
        };
        if runs.iter().any(is_nameless)
            && subject.work.definition(name).is_some()
            && subject.work.has_written(name)
        {
            let case = Case { name: name.to_owned(), outcome: Outcome::Pass, message: None };
            let untried =
                Before::Untried("the test command does not name the tests that pass".into());
            return proof::tests::result(&[(&case, untried)], subject.work);
        }
        let likeness = |case: &Case| {
            strsim::normalized_levenshtein(names::own_name(name), names::own_name(&case.name))
        };
        let written = runs
            .iter()
            .flat_map(|run| &run.cases)
            .filter(|case| likeness(case) >= 0.8 && subject.work.has_written(&case.name));
        let near = written.max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
        let near = near.map_or(String::new(), |near| format!("; is it `{}`?", near.name));
        LineResult::Fails(format!("no test named `{}` ran{near}", one_line(name, 100)))
    }

    /// A step that asks for any tests needs no line.
    pub fn any_written(&mut self, subject: &Subject) -> Result<Option<LineResult>> {
        let own = self.own()?;
        let cases = own.iter().flat_map(|suite| &self.all[*suite].2.cases);
        let passed: Vec<&Case> = cases.filter(|case| case.outcome == Outcome::Pass).collect();
        // It has not chosen these tests, so they take nothing from a step that has.
        let held = proof::tests::of_written(&passed, subject.work);
        Ok(held.map(|held| LineResult::Holds(Held { grounds: Vec::new(), ..held })))
    }

    /// Nor does one that only asks to run the checks.
    pub fn checks_hold(&mut self, subject: &Subject) -> Result<Option<LineResult>> {
        let own = self.own()?;
        let commands =
            self.context.workflow.checks().filter(|check| check.kind.stage() == Stage::Command);
        let of_gate: Vec<(&Check, run::Outcome)> = commands
            .filter_map(|check| Some((check, self.context.evidence(check)?.outcome)))
            .collect();
        let is_a_check = |command: &str| {
            let execs = of_gate.iter().filter_map(|(check, _)| check.kind.exec());
            execs
                .chain(own.iter().map(|suite| &self.all[*suite].0))
                .any(|exec| exec.command.contains(command))
        };
        let has_lint = of_gate.iter().any(|(check, _)| matches!(check.kind, CheckKind::Run(_)));
        let wants_lint = subject.asks.step.text.to_lowercase().contains("lint");
        if !subject.asks.commands().all(is_a_check) || (!has_lint && (own.is_empty() || wants_lint))
        {
            return Ok(None);
        }
        let hold = of_gate.iter().all(|(_, outcome)| outcome.holds())
            && own.iter().all(|suite| self.all[*suite].2.has_passed);
        Ok(Some(match hold {
            true => LineResult::proven("the checks pass"),
            false => LineResult::Fails("it holds once the checks pass".into()),
        }))
    }

    /// What each pending test does on the starting code, by its suite and its name.
    pub fn try_before<'a>(
        &self,
        trial: &mut Trial,
        pending: impl Iterator<Item = &'a Pending> + Clone,
    ) -> Result<HashMap<(usize, String), Before>> {
        let mut found = HashMap::new();
        for (index, (exec, options, run)) in self.all.iter().enumerate() {
            let cases = pending.clone().flat_map(|line| match line {
                Pending::Tests(suite, cases) if *suite == index => cases.as_slice(),
                _ => &[],
            });
            let names =
                Vec::from_iter(cases.map(|case| case.name.as_str()).collect::<BTreeSet<_>>());
            if !names.is_empty() {
                let before = trial.tests(
                    &Suite { exec, options, took: Duration::from_millis(run.millis) },
                    &names,
                )?;
                found.extend(names.into_iter().map(|name| (index, name.to_owned())).zip(before));
            }
        }
        Ok(found)
    }
}

/// Tries each passing test that the run wrote on the starting code, so that the cache of trials has
/// it when a proof names it. The suites among `checks` have just run.
pub fn try_written_tests(context: &Context, check: &Check, checks: &[&Check]) -> Result<()> {
    let job = &context.job;
    let Some(options) = check.kind.steps() else {
        return Ok(());
    };
    let is_read = context.run.reader(options).is_some()
        && job.no_reading.is_none()
        && (job.has_steps() || !job.request.is_empty())
        && !reading::is_small(job, size::of_change(context)?.unwrap_or_default());
    let names_tests = |sheet: Sheet| {
        sheet.lines.values().flatten().any(|line| matches!(line.proof, Proof::Test(_)))
    };
    if !is_read && !super::sheet(context, options).is_ok_and(names_tests) {
        return Ok(());
    }
    let Some(mut trial) = Trial::of_run(context, check)? else {
        return Ok(());
    };
    for suite in checks.iter().filter(|check| check.kind.suite().is_some()) {
        let CheckKind::Tests(exec, options) = &suite.kind else { continue };
        let Some(run) = job.suites.get(&suite_key(exec)) else { continue };
        let passed = run.cases.iter().filter(|case| case.outcome == Outcome::Pass);
        let mut names = BTreeSet::from_iter(passed.map(|case| case.name.as_str()));
        names.retain(|name| trial.work.has_written(name));
        // The rest is then mostly the old doc-tests of a changed file, which would cost a build.
        if names.iter().any(|name| trial.work.has_edited(name)) {
            names.retain(|name| trial.work.has_edited(name));
        }
        let took = Duration::from_millis(run.millis);
        trial.tests(&Suite { exec, options, took }, &Vec::from_iter(names))?;
    }
    Ok(())
}

/// `cases` have passed in `suite`.
pub fn pending(suite: usize, cases: &[&Case], subject: &Subject) -> Pending {
    if subject.asks.kind.is_for_tests()
        && let Some(held) = proof::tests::of_written(cases, subject.work)
    {
        return Pending::Settled(LineResult::Holds(held));
    }
    Pending::Tests(suite, cases.iter().copied().cloned().collect())
}

/// Each once. Those that cover nothing of the change are left out, unless all are so.
fn test_commands(context: &Context) -> Vec<(Exec, TestOptions)> {
    let all: Vec<&Check> =
        context.workflow.checks().filter(|check| check.kind.suite().is_some()).collect();
    let covering: Vec<&Check> =
        all.iter().copied().filter(|check| context.covers_change(check)).collect();
    let mut commands: Vec<(Exec, TestOptions)> = Vec::new();
    for check in if covering.is_empty() { all } else { covering } {
        if let CheckKind::Tests(exec, options) = &check.kind
            && commands.iter().all(|(known, _)| known != exec)
        {
            commands.push((exec.clone(), options.clone()));
        }
    }
    commands
}
