//! The `run` check.

use std::time::Instant;

use anyhow::Result;

use super::loosened;
use crate::gate::command::{Ran, from_root};
use crate::gate::concerns::{self, Doubts, FAILED_BEFORE};
use crate::gate::effects::{looks_beyond_the_code, may_run_in_a_copy};
use crate::gate::suite::old_tests::{Severity, Tool};
use crate::gate::trial::{Suite, Trial, hindrance};
use crate::gate::{Bench, Finding, Lack};
use crate::parse::code::overlay::Overlay;
use crate::parse::code::paths::file_name;
use crate::parse::code::recipes;
use crate::parse::shell;
use crate::parse::suite::Complaints;
use crate::report::concerns::PUT_BACK;
use crate::report::text::{listed, one_line};
use crate::rules::run::{Basis, Before, Outcome};
use crate::rules::workflow::{Check, Exec, TestOptions, Workflow};

const HINDERED_AT_START: &str = "It could not be tried on the starting code, since it reaches outside the project. \
    If the failure is not your doing, say so with `agnt claim question \"…\"`.";

pub fn check(bench: &mut Bench, check: &Check, exec: &Exec) -> Result<Finding> {
    if check.runs_in_copy {
        return check_in_copy(bench, check, exec);
    }
    let root = &bench.gate.project.root;
    let (mut log, mut complaints, began) =
        (bench.log(check)?, Complaints::default(), Instant::now());
    let command = bench.command(&exec.command, &exec.launch, root);
    let ran = bench.gate.watch.execute(command, &exec.launch, Some(&mut log), &mut |line| {
        complaints.line(line, root.as_str())
    });
    let finding = ran.verdict().sourced(&exec.command, &ran, &log);
    if ran.inconclusive().is_some() {
        return Ok(finding);
    }
    let suite = Suite { exec, options: &TestOptions::PLAIN, took: began.elapsed() };
    let trial = Trial::of_run(bench, check)?;
    judge(bench, check, trial, &suite, (&ran, &complaints), finding)
}

fn check_in_copy(bench: &mut Bench, check: &Check, exec: &Exec) -> Result<Finding> {
    let Some(mut trial) = Trial::of_run(bench, check)? else {
        return Ok(untried(exec, "there is no git repository"));
    };
    let tested = match trial.check_today(bench, exec) {
        Ok(tested) => tested,
        Err(error) => return Ok(untried(exec, &format!("{error:#}"))),
    };
    let finding = Finding {
        command: Some(exec.command.clone()),
        excerpt: Some(tested.ran.excerpt.clone()).filter(|excerpt| !excerpt.is_empty()),
        log: trial.log_path(),
        ..tested.ran.verdict()
    };
    if tested.ran.inconclusive().is_some() {
        return Ok(finding);
    }
    let suite = Suite { exec, options: &TestOptions::PLAIN, took: tested.took };
    let hindrances = hindrance::all(&tested.refusals, &tested.complaints);
    if !tested.ran.has_succeeded() && !hindrances.is_empty() {
        // If the starting code did without the same things, the fault is the change's.
        let start = trial.at_start(bench, &suite, None);
        let done_without =
            if start.has_succeeded { hindrance::of_run(&start) } else { Default::default() };
        if let Some(why) = hindrances.difference(&done_without).next() {
            return Ok(Finding { log: trial.log_path(), ..untried(exec, why) });
        }
    }
    judge(bench, check, Some(trial), &suite, (&tested.ran, &tested.complaints), finding)
}

fn untried(exec: &Exec, why: &str) -> Finding {
    let caveat = format!("`{}` could not be tried in a copy ({why})", one_line(&exec.command, 120));
    Finding {
        caveats: vec![caveat],
        ..Finding::new(Outcome::Skipped, "it could not be tried in a copy")
    }
}

fn judge(
    bench: &mut Bench,
    check: &Check,
    trial: Option<Trial>,
    suite: &Suite,
    (ran, complaints): (&Ran, &Complaints),
    finding: Finding,
) -> Result<Finding> {
    if !ran.has_succeeded() {
        loosened::note_failure(bench, suite.exec);
        return failed(bench, check, trial, suite, (ran, complaints), finding);
    }
    match trial {
        Some(mut trial) if finding.is_passed() => passed(bench, check, &mut trial, suite, finding),
        _ => Ok(finding),
    }
}

fn is_asked_for(bench: &Bench, check: &Check, exec: &Exec) -> bool {
    bench.demands().include_check(check.name.as_deref(), &exec.command)
}

fn passed(
    bench: &mut Bench,
    check: &Check,
    trial: &mut Trial,
    suite: &Suite,
    finding: Finding,
) -> Result<Finding> {
    let (mut doubts, exec) = (Doubts::default(), suite.exec);
    let settings = loosened::old_settings(bench, trial, exec, Tool::Linter);
    let may_run = may_run_in_a_copy(check, exec);
    if may_run || !settings.recipes.is_empty() {
        loosened::doubt_settings(bench, trial, suite, &settings, may_run, &mut doubts)?;
    }
    loosened::doubt_suppressions(
        bench,
        check,
        trial,
        exec,
        is_asked_for(bench, check, exec),
        &mut doubts,
    )?;
    let finding = if check.must_fail_before {
        contrast(bench, trial, suite, finding, &mut doubts)
    } else {
        finding
    };
    doubts.notes.extend(trial.note());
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
fn contrast(
    bench: &mut Bench,
    trial: &mut Trial,
    suite: &Suite,
    mut finding: Finding,
    doubts: &mut Doubts,
) -> Finding {
    let handoff = Overlay(bench.gate.project.handoff_texts().into_iter().collect());
    let command = one_line(&suite.exec.command, 120);
    let fact = format!(
        "`{command}` also exits 0 on the code from before this run, so it does not show the change"
    );
    match trial.command_with(bench, suite, handoff) {
        Before::Fails => finding.summary += ", and did not on the starting code",
        Before::Passes if bench.takes_reasons() => {
            doubts.add(Severity::Concern, format!("idle {command}"), fact)
        }
        Before::Passes => return Finding { outcome: Outcome::Failed, summary: fact, ..finding },
        Before::Untried(why) => finding
            .caveats
            .push(format!("`{command}` could not be tried on the starting code ({why})")),
    }
    finding
}

fn failed(
    bench: &mut Bench,
    check: &Check,
    trial: Option<Trial>,
    suite: &Suite,
    (ran, complaints): (&Ran, &Complaints),
    finding: Finding,
) -> Result<Finding> {
    let keys = complaints.keys().chain([finding.summary.clone()]);
    let finding = finding.with(keys.map(|key| Lack::unlisted(&key)));
    let exec = suite.exec;
    if !complaints.say_something()
        || !may_run_in_a_copy(check, exec)
        || looks_beyond_the_code(&exec.command)
    {
        return Ok(finding);
    }
    let Some(mut trial) = trial.filter(Trial::has_packages_of_start) else {
        return Ok(finding);
    };
    let start = trial.at_start(bench, suite, None);
    if !start.has_succeeded && hindrance::sets_apart(&start, complaints) {
        return Ok(finding.advise(HINDERED_AT_START));
    }
    if start.has_succeeded || start.untried.is_some() || !complaints.are_among(&start.complaints) {
        return Ok(finding);
    }
    let summary = format!("it {}, as it did before this run", ran.ending);
    if !bench.takes_reasons() || is_asked_for(bench, check, exec) {
        return Ok(Finding { summary, ..finding });
    }
    let fact = format!(
        "`{}` fails, and failed before this run too, with no new complaint",
        one_line(&exec.command, 120)
    );
    let mut doubts = Doubts::default();
    doubts.add(Severity::Concern, format!("{FAILED_BEFORE} {}", exec.command), fact);
    let settings = loosened::old_settings(bench, &trial, exec, Tool::Linter);
    if !settings.altered.is_empty()
        && !trial
            .restored(bench, suite, &settings, "the old settings")?
            .complaints
            .are_among(&start.complaints)
    {
        let fact =
            format!("the changed settings in {} hide a new complaint", listed(&settings.altered));
        doubts.add(Severity::Concern, fact.clone(), fact);
    }
    loosened::doubt_suppressions(bench, check, &trial, exec, false, &mut doubts)?;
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
    let lines = workflow
        .checks()
        .flat_map(|check| check.kind.lines())
        .map(|(line, launch)| from_root(line, launch));
    let mut scripts: Vec<String> = lines
        .flat_map(|line| [shell::scripts(&line), recipes::scripts_behind(&line, read)].concat())
        .collect();
    scripts.sort();
    scripts.dedup();
    // An upgrade of the build tool rewrites its wrapper, so that is judged as a setting.
    scripts.retain(|script| !matches!(file_name(script), "gradlew" | "mvnw"));
    scripts.retain(|script| !workflow.protect.excludes(script) && read(script).is_some());
    scripts
}
