//! Steps that come into a job at its gate: the agent's own, a plan's, and the boxes that the run has ticked.

use anyhow::Result;

use crate::gate::{Bench, sources};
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

/// Takes up the steps that the agent has appended. A file that cannot be read is the check's business.
pub fn pin_listed(project: &Project, workflow: &Workflow, job: &mut Job) {
    let Some(Ok(sheet)) = workflow.steps_file().map(|file| read_sheet(project, file, job)) else {
        return;
    };
    // `agnt check` before a run has begun finds the person's steps only in the file that agnt wrote.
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
pub fn take_from_plan(bench: &mut Bench) {
    if let Some(list) =
        bench.document(".agnt/work/plan.md").ok().and_then(|plan| lists::in_plan(&plan))
    {
        request::add_steps(
            &mut bench.job,
            Listed { source: StepSource::Agent, list, file: None },
            None,
        );
    }
}

/// A command such as `/speckit.implement` finds its own task file. Beside a list of the person's, a tick only
/// says the same again.
pub fn take_ticked(bench: &mut Bench) -> Result<()> {
    if bench.job.steps.iter().any(|step| step.source.is_listed_by_the_person()) {
        return Ok(());
    }
    let may_hold_tasks = |change: &&Change| {
        let path = change.path.to_ascii_lowercase();
        change.before.is_some()
            && [".md", ".markdown", ".txt", ".json"].iter().any(|ending| path.ends_with(ending))
    };
    let changes: Vec<Change> = bench.work().filter(may_hold_tasks).cloned().collect();
    if changes.is_empty() {
        return Ok(());
    }
    for change in sources::read(bench, &changes)?.0 {
        let [before, after] = change.texts();
        if let Some(list) = lists::ticked_between(before, after) {
            request::add_steps(
                &mut bench.job,
                Listed { source: StepSource::Ticked, list, file: None },
                None,
            );
            bench.job.ticked_files.insert(change.path);
        }
    }
    Ok(())
}
