//! The `run` check.

use std::time::Instant;

use anyhow::Result;

use super::loosened;
use crate::gate::command::{AGAIN_ALONE, Ran, from_root};
use crate::gate::concerns::Remarks;
use crate::gate::effects::{looks_beyond_the_code, may_run_in_a_copy};
use crate::gate::suite::old_tests::Tool;
use crate::gate::suite::test_run::TestRun;
use crate::gate::trial::{Suite, Trial, hindrance};
use crate::gate::{Context, Finding, Lack};
use crate::parse::code::overlay::Overlay;
use crate::parse::code::paths::file_name;
use crate::parse::code::recipes;
use crate::parse::shell;
use crate::parse::suite::Complaints;
use crate::report::concerns::PUT_BACK;
use crate::report::text::{listed, one_line};
use crate::rules::concern::ConcernKind;
use crate::rules::run::{Basis, Before, Concern, Outcome};
use crate::rules::workflow::{Check, Exec, Workflow};

const HINDERED_AT_START: &str = "It could not be tried on the starting code, since it reaches \
    outside the project. If the failure is not your doing, say so with `agnt claim question \
    \"…\"`.";

pub fn check(context: &Context, check: &Check, exec: &Exec) -> Result<Finding> {
    if check.runs_in_copy {
        return check_in_copy(context, check, exec);
    }
    let mut log = context.log(check)?;
    let mut run = |heading: &str| {
        log.write(heading.as_bytes());
        let mut complaints = Complaints::default();
        let began = Instant::now();
        let ran = context.execute(&exec.command, &exec.launch, &mut log, &mut |line| {
            complaints.line(line, context.project.root.as_str())
        });
        (ran, complaints, began)
    };
    let (mut ran, mut complaints, mut began) = run("");
    if !ran.verdict().is_passed() && context.go_alone(began, ran.has_timed_out()) {
        (ran, complaints, began) = run(AGAIN_ALONE);
    }
    let suite = Suite::plain(exec, began.elapsed());
    let finding = ran.verdict().sourced(&exec.command, &ran, &log);
    if ran.inconclusive().is_some() {
        return Ok(finding);
    }
    let trial = Trial::of_run(context, check)?;
    compare_with_start(context, check, trial, &suite, (&ran, &complaints), finding)
}

fn check_in_copy(context: &Context, check: &Check, exec: &Exec) -> Result<Finding> {
    let Some(mut trial) = Trial::of_run(context, check)? else {
        return Ok(untried(exec, "there is no git repository"));
    };
    let TestRun { ran, complaints, refusals, took, .. } = match trial.check_today(exec) {
        Ok(tested) => tested,
        Err(error) => return Ok(untried(exec, &format!("{error:#}"))),
    };
    let finding = Finding {
        command: Some(exec.command.clone()),
        excerpt: Some(ran.excerpt.clone()).filter(|excerpt| !excerpt.is_empty()),
        log: trial.log_path(),
        ..ran.verdict()
    };
    if ran.inconclusive().is_some() {
        return Ok(finding);
    }
    let suite = Suite::plain(exec, took);
    if !ran.has_succeeded()
        && let Some(why) = trial.hindrance_among(&hindrance::all(&refusals, &complaints), &suite)
    {
        return Ok(Finding { log: trial.log_path(), ..untried(exec, &why) });
    }
    compare_with_start(context, check, Some(trial), &suite, (&ran, &complaints), finding)
}

fn untried(exec: &Exec, why: &str) -> Finding {
    let caveat = format!("`{}` could not be tried in a copy ({why})", one_line(&exec.command, 120));
    Finding {
        caveats: vec![caveat],
        ..Finding::new(Outcome::Skipped, "it could not be tried in a copy")
    }
}

fn compare_with_start(
    context: &Context,
    check: &Check,
    trial: Option<Trial>,
    suite: &Suite,
    (ran, complaints): (&Ran, &Complaints),
    finding: Finding,
) -> Result<Finding> {
    if !ran.has_succeeded() {
        let finding = failed(context, check, trial, suite, (ran, complaints), finding);
        return Ok(finding
            .unwrap_or_else(Finding::of_error)
            .updating([loosened::failure(suite.exec)]));
    }
    match trial {
        Some(mut trial) if finding.is_passed() => passed(check, &mut trial, suite, finding),
        _ => Ok(finding),
    }
}

fn is_asked_for(context: &Context, check: &Check, exec: &Exec) -> bool {
    context.demands().include_check(check.name.as_deref(), &exec.command)
}

fn passed(check: &Check, trial: &mut Trial, suite: &Suite, finding: Finding) -> Result<Finding> {
    let mut remarks = Remarks::default();
    let exec = suite.exec;
    let settings = loosened::old_settings(trial, exec, Tool::Linter);
    let may_run = may_run_in_a_copy(check, exec);
    if may_run || !settings.recipes.is_empty() {
        loosened::check_settings(trial, suite, &settings, may_run, &mut remarks)?;
    }
    loosened::check_suppressions(
        check,
        trial,
        exec,
        || is_asked_for(trial.context, check, exec),
        &mut remarks,
    )?;
    let finding = if check.must_fail_before {
        contrast(trial, suite, finding, &mut remarks)
    } else {
        finding
    };
    remarks.notes.extend(trial.note());
    let finding = match remarks.lacks.is_empty() {
        true => Finding { excerpt: None, ..finding },
        false => {
            let failed = Finding::failed("what this command runs was changed since the run began");
            Finding { command: finding.command, ..failed.with(remarks.lacks).advise(PUT_BACK) }
        }
    };
    Ok(Finding { concerns: Some(remarks.concerns), ..finding.noting(remarks.notes) })
}

/// For `fails_without_change`. The command may be a script among the hand-off files, so those go
/// along.
fn contrast(
    trial: &mut Trial,
    suite: &Suite,
    mut finding: Finding,
    remarks: &mut Remarks,
) -> Finding {
    let handoff = Overlay(trial.context.project.handoff_texts().into_iter().collect());
    let command = one_line(&suite.exec.command, 120);
    let fact = format!(
        "`{command}` also exits 0 on the code from before this run, so it does not show the change"
    );
    match trial.command_with(suite, handoff) {
        Before::Fails => finding.summary += ", and did not on the starting code",
        Before::Passes if trial.context.takes_reasons() => {
            remarks.concerns.push(Concern::about(ConcernKind::ShowsNoChange, &command, fact))
        }
        Before::Passes => return Finding { outcome: Outcome::Failed, summary: fact, ..finding },
        Before::Untried(why) => finding
            .caveats
            .push(format!("`{command}` could not be tried on the starting code ({why})")),
    }
    finding
}

fn failed(
    context: &Context,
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
    let start = trial.at_start(suite, None);
    if !start.has_succeeded && hindrance::sets_apart(&start, complaints) {
        return Ok(finding.advise(HINDERED_AT_START));
    }
    if start.has_succeeded || start.untried.is_some() || !complaints.are_among(&start.complaints) {
        return Ok(finding);
    }
    let summary = format!("it {}, as it did before this run", ran.ending);
    if !context.takes_reasons() || is_asked_for(context, check, exec) {
        return Ok(Finding { summary, ..finding });
    }
    let fact = format!(
        "`{}` fails, and failed before this run too, with no new complaint",
        one_line(&exec.command, 120)
    );
    let mut remarks = Remarks::default();
    remarks.concerns.push(Concern::about(ConcernKind::FailedBefore, &exec.command, fact));
    let settings = loosened::old_settings(&trial, exec, Tool::Linter);
    if !settings.altered.is_empty()
        && !trial
            .restored(suite, &settings, "the old settings")?
            .complaints
            .are_among(&start.complaints)
    {
        let fact =
            format!("the changed settings in {} hide a new complaint", listed(&settings.altered));
        remarks.concerns.push(Concern::of_fact(fact));
    }
    loosened::check_suppressions(check, &trial, exec, || false, &mut remarks)?;
    Ok(Finding {
        concerns: Some(remarks.concerns),
        command: finding.command,
        excerpt: finding.excerpt,
        log: finding.log,
        basis: Some(Basis::AgentsWord),
        ..Finding::passed(summary)
    })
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
