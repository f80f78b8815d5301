//! The `steps` check: each step that was asked for has a proof that holds.

mod checks;
mod commands;
mod lines;
mod settle;
mod suites;

use anyhow::Result;

use super::{Bench, Finding};
use crate::lists::{self, List};
use crate::report::steps as wording;
use crate::report::text::count;
use crate::request::proofs::{self, Sheet};
use crate::request::{self, Listed};
use crate::run::{Basis, Halt, Job, Outcome, StepSource};
use crate::store::Project;
use crate::workflow::{Check, StepsOptions, Workflow};

/// The run's own record is read by every tool call, and the job has all of them.
const MOST_NAMED: usize = 10;

pub fn check(bench: &mut Bench, check: &Check, options: &StepsOptions) -> Result<Finding> {
    if let Some(steps) = bench.job.oversized {
        let finding = Finding::failed(wording::oversized(steps));
        return Ok(Finding { halt: Some(Halt::TooManySteps { steps }), ..finding });
    }
    let sheet = match read_sheet(bench.gate.project, &options.file, &bench.job) {
        Ok(sheet) => sheet,
        Err(why) => {
            return Ok(Finding::failed(format!("{} cannot be read: {why}", options.file)).advise("Write it anew."));
        }
    };
    let set_aside = settle::set_aside(bench, &sheet);
    let is_planned = bench.gate.workflow.checks().any(|check| check.kind.steps().is_some_and(|steps| steps.only_lists));
    if is_planned && bench.job.steps.iter().all(|step| set_aside.iter().any(|aside| aside.list == step.list)) {
        take_from_plan(bench);
    }
    if options.only_lists {
        return Ok(listed(&bench.job, options));
    }
    if bench.job.steps.is_empty() {
        return Ok(too_few(&bench.job, options).unwrap_or(Finding::new(Outcome::Skipped, "no steps were listed")));
    }
    let (ruled, log) = lines::weigh(bench, check, options, &sheet, &set_aside)?;
    let unsettled = settle::settle(bench, check, ruled, set_aside)?;
    let job = &mut bench.job;
    let held = job.held().filter(|step| !step.is_late).count();
    job.most_held = Some(held.max(job.most_held.unwrap_or(0)));
    Ok(too_few(job, options).unwrap_or_else(|| Finding { log, ..finding(job, unsettled) }))
}

fn finding(job: &Job, unsettled: settle::Unsettled) -> Finding {
    if !job.has_steps() {
        return Finding::new(Outcome::Skipped, "the list was set aside");
    }
    let lacking: Vec<String> = job.lacking().map(wording::line).collect();
    let basis = Some(if job.held().next().is_some() { Basis::Proven } else { Basis::AgentsWord });
    match (lacking.is_empty(), unsettled.awaits_judge) {
        (true, true) => {
            Finding::new(Outcome::NotRun, "a model weighs the reasons when all else holds and the work is claimed")
        }
        (true, false) => Finding { basis, ..Finding::passed(wording::progress(job)) },
        (false, _) => {
            let mut finding = Finding::failed(wording::progress(job)).lacking(lacking);
            finding.missing.truncate(MOST_NAMED);
            Finding { halt: unsettled.halt, ..finding }
        }
    }
}

fn too_few(job: &Job, options: &StepsOptions) -> Option<Finding> {
    let listed = job.required().count();
    (listed < options.min).then(|| {
        Finding::failed(format!(
            "{} lists {}, and needs at least {}",
            options.file,
            count(listed as u64, "step"),
            options.min
        ))
        .advise("Write the steps there as a numbered list, each a change that can be shown to be done.")
    })
}

/// A plan that has numbered steps need not have them copied.
fn take_from_plan(bench: &mut Bench) {
    if let Some(list) = bench.document(".agnt/work/plan.md").ok().and_then(|plan| lists::in_plan(&plan)) {
        request::add_steps(&mut bench.job, Listed { source: StepSource::Agent, list, file: None }, None);
    }
}

fn listed(job: &Job, options: &StepsOptions) -> Finding {
    let summary = format!("{} listed", count(job.steps.len() as u64, "step"));
    too_few(job, options).unwrap_or(Finding { basis: Some(Basis::AgentsWord), ..Finding::passed(summary) })
}

fn read_sheet(project: &Project, file: &str, job: &Job) -> Result<Sheet> {
    let text = project.steps_text(file)?;
    Ok(proofs::read(&text.unwrap_or_default(), &job.steps))
}

/// Takes up the steps that the agent has appended. A file that cannot be read is the check's business.
pub fn pin_listed(project: &Project, workflow: &Workflow, job: &mut Job) {
    let Some(Ok(sheet)) = workflow.steps_file().map(|file| read_sheet(project, file, job)) else {
        return;
    };
    if !sheet.own_steps.is_empty() {
        let list = List { items: sheet.own_steps, has_boxes: false };
        request::add_steps(job, Listed { source: StepSource::Agent, list, file: None }, None);
    }
}
