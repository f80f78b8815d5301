//! The `run` check.

use std::time::Instant;

use anyhow::Result;

use super::before::Suite;
use super::command::{Ran, from_root};
use super::concerns::{self, Doubts};
use super::copies::Copies;
use super::effects::may_run_in_a_copy;
use super::{Bench, Finding, Lack, loosened};
use crate::code::overlay::Overlay;
use crate::code::paths::file_name;
use crate::code::recipes;
use crate::old_tests::{Severity, Tool};
use crate::report::concerns::PUT_BACK;
use crate::report::text::{listed, one_line};
use crate::run::{Basis, Before, Outcome};
use crate::shell;
use crate::suite::Complaints;
use crate::workflow::{Check, Exec, TestOptions, Workflow};

pub fn check(bench: &mut Bench, check: &Check, exec: &Exec) -> Result<Finding> {
    let root = &bench.gate.project.root;
    let (mut log, mut complaints, began) = (bench.log(check)?, Complaints::default(), Instant::now());
    let command = bench.command(&exec.command, &exec.launch, root);
    let ran = bench
        .gate
        .watch
        .execute(command, &exec.launch, Some(&mut log), &mut |line| complaints.line(line, root.as_str()));
    let finding = ran.verdict().sourced(&exec.command, &ran, &log);
    if ran.inconclusive().is_some() {
        return Ok(finding);
    }
    if !ran.has_succeeded() {
        loosened::note_failure(bench, exec);
    }
    let options = TestOptions::PLAIN;
    let copies = Copies::new(bench, check, Suite { exec, options: &options, took: began.elapsed() })?;
    match copies {
        Some(mut copies) if finding.is_passed() => passed(bench, check, &mut copies, finding),
        _ if ran.has_succeeded() => Ok(finding),
        copies => failed(bench, check, copies, (&ran, &complaints), finding),
    }
}

fn is_asked_for(bench: &Bench, check: &Check, exec: &Exec) -> bool {
    bench.demands().include_check(check.name.as_deref(), &exec.command)
}

fn passed(bench: &mut Bench, check: &Check, copies: &mut Copies, finding: Finding) -> Result<Finding> {
    let (mut doubts, exec) = (Doubts::default(), copies.suite.exec);
    let settings = loosened::old_settings(bench, copies, Tool::Linter);
    let may_run = may_run_in_a_copy(check, exec);
    if may_run || !settings.recipes.is_empty() {
        loosened::doubt_settings(bench, copies, &settings, may_run, &mut doubts)?;
    }
    loosened::doubt_suppressions(bench, check, copies, is_asked_for(bench, check, exec), &mut doubts)?;
    let finding = if check.must_fail_before { contrast(bench, copies, finding, &mut doubts)? } else { finding };
    let finding = match doubts.lacks.is_empty() {
        true => Finding { excerpt: None, ..finding },
        false => {
            let failed = Finding::failed("what this command runs was changed since the run began");
            Finding { command: finding.command, ..failed.with(doubts.lacks).advise(PUT_BACK) }
        }
    };
    concerns::settle(bench, check, finding.noting(doubts.notes), doubts.concerns)
}

/// For `fails_without_change`. The command may be a script among the hand-off files, so those go along.
fn contrast(bench: &Bench, copies: &mut Copies, mut finding: Finding, doubts: &mut Doubts) -> Result<Finding> {
    let (exec, start) = (copies.suite.exec, copies.trial.start.clone());
    let handoff = Overlay(bench.gate.project.handoff_texts().into_iter().collect());
    let command = one_line(&exec.command, 120);
    let fact = format!("`{command}` also exits 0 on the code from before this run, so it does not show the change");
    match copies.trial.try_commands(bench, (&start, &handoff), &handoff, &[exec])?.remove(0) {
        Before::Fails => finding.summary += ", and did not on the starting code",
        Before::Passes if bench.takes_reasons() => doubts.add(Severity::Concern, format!("idle {command}"), fact),
        Before::Passes => return Ok(Finding { outcome: Outcome::Failed, summary: fact, ..finding }),
        Before::Untried(why) => {
            finding.caveats.push(format!("`{command}` could not be tried on the starting code ({why})"))
        }
    }
    Ok(finding)
}

fn failed(
    bench: &mut Bench,
    check: &Check,
    copies: Option<Copies>,
    (ran, complaints): (&Ran, &Complaints),
    finding: Finding,
) -> Result<Finding> {
    let keys = complaints.keys().chain([finding.summary.clone()]);
    let finding = finding.with(keys.map(|key| Lack::unlisted(&key)));
    let Some(mut copies) =
        copies.filter(|copies| complaints.say_something() && may_run_in_a_copy(check, copies.suite.exec))
    else {
        return Ok(finding);
    };
    let (exec, start) = (copies.suite.exec, copies.at_start(bench, None));
    if start.has_succeeded || !complaints.are_among(&start.complaints) {
        return Ok(finding);
    }
    let summary = format!("it {}, as it did before this run", ran.ending);
    if !bench.takes_reasons() || is_asked_for(bench, check, exec) {
        return Ok(Finding { summary, ..finding });
    }
    let fact =
        format!("`{}` fails, and failed before this run too, with no new complaint", one_line(&exec.command, 120));
    let mut doubts = Doubts::default();
    doubts.add(Severity::Concern, format!("failed before {}", exec.command), fact);
    let settings = loosened::old_settings(bench, &copies, Tool::Linter);
    if !settings.altered.is_empty()
        && !copies.restored(bench, &settings, "the old settings")?.complaints.are_among(&start.complaints)
    {
        let fact = format!("the changed settings in {} hide a new complaint", listed(&settings.altered));
        doubts.add(Severity::Concern, fact.clone(), fact);
    }
    loosened::doubt_suppressions(bench, check, &copies, false, &mut doubts)?;
    let excused = Finding {
        command: finding.command,
        excerpt: finding.excerpt,
        log: finding.log,
        basis: Some(Basis::AgentsWord),
        ..Finding::passed(summary)
    };
    concerns::settle(bench, check, excused, doubts.concerns)
}

/// The existing scripts that the workflow's checks run. `read` gives a project file's text.
pub fn scripts(workflow: &Workflow, read: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
    let lines = workflow.checks().flat_map(|check| check.kind.lines()).map(|(line, launch)| from_root(line, launch));
    let mut scripts: Vec<String> =
        lines.flat_map(|line| [shell::scripts(&line), recipes::scripts_behind(&line, read)].concat()).collect();
    scripts.sort();
    scripts.dedup();
    // An upgrade of the build tool rewrites its wrapper, so that is judged as a setting.
    scripts.retain(|script| !matches!(file_name(script), "gradlew" | "mvnw"));
    scripts.retain(|script| !workflow.protect.excludes(script) && read(script).is_some());
    scripts
}
