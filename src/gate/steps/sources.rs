//! Steps that come into a job at its gate: the agent's own, a plan's, and the boxes that the run
//! has ticked.

use anyhow::Result;

use super::settle::ListSetAside;
use crate::gate::{Context, sources};
use crate::parse::lists::{self, List};
use crate::project::store::Project;
use crate::rules::changes::Change;
use crate::rules::request::proofs::{self, Sheet};
use crate::rules::request::{self, Listed};
use crate::rules::run::{Job, StepSource};
use crate::rules::workflow::Workflow;

pub fn read_sheet(project: &Project, file: &str, job: &Job) -> Result<Sheet> {
    let text = project.steps_text(file)?;
    Ok(proofs::read(&text.unwrap_or_default(), &job.steps))
}

/// Takes up the steps that the agent has appended. A file that cannot be read is the check's
/// business.
pub fn pin_listed(project: &Project, workflow: &Workflow, job: &mut Job) {
    let Some(Ok(sheet)) = workflow.steps_file().map(|file| read_sheet(project, file, job)) else {
        return;
    };
    // `agnt check` before a run has begun finds the person's steps only in the file that agnt
    // wrote.
    let source = if job.request.is_empty() && sheet.is_agnts {
        StepSource::Prompt
    } else {
        StepSource::Agent
    };
    if source == StepSource::Prompt && job.verification.is_empty() {
        let in_order =
            sheet.items.into_iter().zip(1..).take_while(|(item, number)| item.number == *number);
        job.verification.extend(in_order.map(|(item, _)| item));
    }
    if !sheet.own_steps.is_empty() {
        let list = List { items: sheet.own_steps, has_boxes: false };
        request::add_steps(job, Listed { source, list, file: None }, None);
    }
}

/// A plan that has numbered steps need not have them copied.
pub fn in_plan(context: &Context, set_aside: &[ListSetAside]) -> Option<Listed> {
    let mut options = context.workflow.checks().filter_map(|check| check.kind.steps());
    let has_steps =
        context.job.steps.iter().any(|step| set_aside.iter().all(|aside| aside.list != step.list));
    if has_steps || !options.any(|options| options.only_lists) {
        return None;
    }
    let list = lists::in_plan(&context.document(".agnt/work/plan.md").ok()?)?;
    Some(Listed { source: StepSource::Agent, list, file: None })
}

/// A command such as `/speckit.implement` finds its own task file. Beside a list of the person's, a
/// tick only says the same again.
pub fn ticked(context: &Context) -> Result<Vec<(String, Listed)>> {
    if context.job.steps.iter().any(|step| step.source.is_listed_by_the_person()) {
        return Ok(Vec::new());
    }
    let may_hold_tasks = |change: &&Change| {
        let path = change.path.to_ascii_lowercase();
        change.before.is_some()
            && [".md", ".markdown", ".txt", ".json"].iter().any(|ending| path.ends_with(ending))
    };
    let changes: Vec<Change> = context.work().filter(may_hold_tasks).cloned().collect();
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let ticked = sources::read(context, &changes)?.0.into_iter().filter_map(|change| {
        let [before, after] = change.texts();
        let list = lists::ticked_between(before, after)?;
        Some((change.path, Listed { source: StepSource::Ticked, list, file: None }))
    });
    Ok(ticked.collect())
}
