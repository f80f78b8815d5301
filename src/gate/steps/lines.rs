//! Gathers the facts that the steps' lines rest on, and has each line weighed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;

use super::settle::ListSetAside;
use super::suites::Suites;
use super::{checks, commands};
use crate::gate::Bench;
use crate::gate::baselines;
use crate::gate::trial::Trial;
use crate::proof::text::{self, Subject};
use crate::proof::{self, Ruled, Weight};
use crate::report::text::one_line;
use crate::request::proofs::{Line, Proof, Sheet};
use crate::request::{self, Asks};
use crate::run::{Step, StepStatus};
use crate::suite::Case;
use crate::workflow::{Check, Exec, Globs, StepsOptions};

/// A line, as far as the code of today can settle it.
pub enum Pending {
    Weighed(Weight),
    /// Passing tests of one suite, which have yet to be tried on the starting code.
    Tests(usize, Vec<Case>),
    /// With the time that it took.
    Command(Exec, Duration, commands::Kind),
}

/// Rules on each step that is still required, by its number. Also gives the log of the trials, if any ran.
pub fn weigh(
    bench: &mut Bench,
    check: &Check,
    options: &StepsOptions,
    sheet: &Sheet,
    set_aside: &[ListSetAside],
) -> Result<(BTreeMap<usize, Ruled>, Option<String>)> {
    let is_required = |step: &&Step| {
        step.standing.status != StepStatus::Waived && set_aside.iter().all(|aside| aside.list != step.list)
    };
    let steps: Vec<Step> = bench.job.steps.iter().filter(is_required).cloned().collect();
    let (mut weights, mut log, mut suites) = (BTreeMap::new(), None, Suites::default());
    for start in steps.iter().map(|step| &step.start_tree).collect::<BTreeSet<_>>() {
        let group: Vec<Asks> = steps.iter().filter(|step| step.start_tree == *start).map(Asks::of).collect();
        let Ok((trees, run_start, _)) = bench.span() else {
            weights.extend(group.iter().map(|asks| (asks.step.number, without_git(bench, lines_of(sheet, asks)))));
            continue;
        };
        let start = start.as_ref().map(|tree| baselines::start_of_steps(trees, &bench.memory, tree)).transpose()?;
        let mut trial = Trial::since(bench, check, start.as_deref().unwrap_or(run_start))?;
        let mut weighing = Weighing { check, options, sheet, group: &group, suites: &mut suites, trial: &mut trial };
        weights.extend(group.iter().map(|asks| asks.step.number).zip(weighing.weigh(bench)?));
        log = trial.log_path().or(log);
    }
    let mut ruled = proof::rule(&Vec::from_iter(&steps), weights.into_values().collect());
    for (step, Ruled { standing, .. }) in steps.iter().zip(&mut ruled) {
        let lines = sheet.lines.get(&step.number).into_iter().flatten();
        standing.proof = lines.take(20).map(|line| one_line(&line.written, 300)).collect();
    }
    Ok((steps.iter().map(|step| step.number).zip(ruled).collect(), log))
}

fn lines_of<'a>(sheet: &'a Sheet, asks: &Asks) -> &'a [Line] {
    sheet.lines.get(&asks.step.number).map_or(&[], Vec::as_slice)
}

fn without_git(bench: &Bench, lines: &[Line]) -> Vec<Weight> {
    let unchecked = |line: &Line| Weight::Word(format!("{} (without git, agnt cannot check this)", line.written));
    lines.iter().map(|line| on_its_word(bench, &line.proof).unwrap_or_else(|| unchecked(line))).collect()
}

/// The lines that need no look at the work.
fn on_its_word(bench: &Bench, proof: &Proof) -> Option<Weight> {
    Some(match proof {
        Proof::Word(word) => Weight::Word(word.clone()),
        Proof::Blocked(why) => Weight::Blocked(why.clone()),
        Proof::Skip(quote) if request::is_quote(&bench.job, quote) => Weight::Skip(quote.clone()),
        Proof::Skip(_) => {
            Weight::Fails("the user did not type the words that its `skip:` quotes, so do the step".into())
        }
        Proof::Unreadable(cure) => Weight::Fails(format!("its line cannot be read; {cure}")),
        _ => return None,
    })
}

/// The steps that share one starting tree.
struct Weighing<'a, 'b> {
    check: &'a Check,
    options: &'a StepsOptions,
    sheet: &'a Sheet,
    group: &'a [Asks<'a>],
    suites: &'a mut Suites,
    trial: &'a mut Trial<'b>,
}

impl Weighing<'_, '_> {
    fn weigh(&mut self, bench: &mut Bench) -> Result<Vec<Vec<Weight>>> {
        let (trees, _, now) = bench.span()?;
        let in_tree = trees.files(now)?;
        let mut ever: Vec<String> =
            self.trial.changes.iter().map(|change| &change.path).chain(&in_tree).cloned().collect();
        ever.sort();
        ever.dedup();
        let task_files: Vec<String> = bench.job.task_files().map(str::to_owned).collect();
        let task_files: Vec<&str> = task_files.iter().map(String::as_str).collect();
        let named: Vec<Vec<String>> = self
            .group
            .iter()
            .map(|asks| text::named_files(asks, &ever, &bench.gate.project.prefix(), &task_files))
            .collect();
        let mut pending = Vec::new();
        for (index, asks) in self.group.iter().enumerate() {
            let subject = Subject {
                asks,
                others: self.group,
                files: &named[index],
                task_files: &task_files,
                work: &self.trial.work,
            };
            let mut lines = Vec::new();
            for line in lines_of(self.sheet, asks) {
                lines.extend(match &line.proof {
                    Proof::Test(name) => self.suites.named(bench, self.check, name, &subject)?,
                    Proof::Run(line) => {
                        vec![commands::now(bench, self.check, self.options, line, &subject, self.suites)?]
                    }
                    other => vec![Pending::Weighed(in_place(bench, self.check, other, &subject, &in_tree)?)],
                });
            }
            if lines.is_empty() {
                let by_others =
                    named.iter().enumerate().filter(|(other, _)| *other != index).flat_map(|(_, files)| files);
                let weight = match self.suites.without_line(bench, self.check, &subject)? {
                    None if !asks.is_for_tests() => subject.without_line(&Vec::from_iter(by_others)),
                    weight => weight,
                };
                lines.extend(weight.or_else(|| self.unreadable(asks)).map(Pending::Weighed));
            }
            pending.push(lines);
        }
        self.try_before(bench, pending, &task_files)
    }

    fn unreadable(&self, asks: &Asks) -> Option<Weight> {
        let remark = one_line(self.sheet.remarks.get(&asks.step.number)?, 60);
        Some(Weight::Fails(format!(
            "\"{remark}\" is no proof; a line starts with `test:`, `file:` or another key below"
        )))
    }

    /// All the tests of a suite are tried together, and so are all the commands.
    fn try_before(
        &mut self,
        bench: &mut Bench,
        pending: Vec<Vec<Pending>>,
        task_files: &[&str],
    ) -> Result<Vec<Vec<Weight>>> {
        let tests = self.suites.try_before(bench, self.trial, pending.iter().flatten())?;
        let of_steps =
            self.group.iter().zip(&pending).flat_map(|(asks, lines)| lines.iter().map(move |line| (asks, line)));
        let mut commands = commands::try_before(bench, self.trial, of_steps, self.group, task_files)?.into_iter();
        let mut weights = Vec::new();
        for (asks, lines) in self.group.iter().zip(pending) {
            let (mut own, mut tried) = (Vec::new(), Vec::new());
            for line in &lines {
                match line {
                    Pending::Weighed(weight) => own.push(weight.clone()),
                    Pending::Tests(suite, cases) => {
                        tried.extend(cases.iter().map(|case| (case, tests[&(*suite, case.name.clone())].clone())));
                    }
                    Pending::Command(..) => own.extend(commands.next()),
                }
            }
            own.extend((!tried.is_empty()).then(|| proof::tests::weigh(&tried, asks, self.group, &self.trial.work)));
            weights.push(own);
        }
        Ok(weights)
    }
}

/// The lines that need no copy.
fn in_place(bench: &mut Bench, check: &Check, proof: &Proof, subject: &Subject, in_tree: &[String]) -> Result<Weight> {
    let (root, prefix) = (format!("{}/", bench.gate.project.root), bench.gate.project.prefix());
    let own_path = |path: &str| text::in_project(path.trim_start_matches(&root), in_tree, &prefix).to_owned();
    Ok(match proof {
        Proof::File { path, text } => {
            let path = own_path(path);
            subject.file(&path, text.as_deref(), in_tree.binary_search(&path).is_ok())
        }
        Proof::Gone { text, glob } => {
            let globs = match Globs::one(&own_path(glob)) {
                Ok(globs) => globs,
                Err(why) => return Ok(Weight::Fails(why)),
            };
            let (trees, _, now) = bench.span()?;
            let mut left = text.as_ref().map_or_else(|| Ok(in_tree.to_vec()), |text| trees.files_with(now, text))?;
            left.retain(|path| globs.matches(path) && !subject.task_files.contains(&path.as_str()));
            subject.gone(text.as_deref(), &globs, &left)
        }
        Proof::Check(name) => checks::weigh(bench, check, name, subject.asks),
        other => on_its_word(bench, other).unwrap_or(Weight::Fails("its line cannot be read".into())),
    })
}
