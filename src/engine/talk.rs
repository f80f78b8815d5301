//! What the person says, on its way into a run.

use anyhow::Result;
use camino::Utf8Path;

use super::{mark, step, update};
use crate::gate;
use crate::machine::Input;
use crate::request::{self, Talk, proofs};
use crate::run::{Halt, Job, Part, PartKind, Step};
use crate::store::{Held, Project, files};
use crate::workflow::Workflow;

const MOST_BYTES: u64 = 4 << 20;

/// Adds `part` to `talk`. A file that it names is looked for from `cwd`.
pub fn say(project: &Project, cwd: &Utf8Path, talk: &mut Talk, part: Part) {
    talk.add(part, &|name| project.named_file(cwd, name));
}

pub fn said(project: &Project, cwd: &Utf8Path, part: Part) -> Talk {
    let mut talk = Talk::default();
    say(project, cwd, &mut talk, part);
    talk
}

/// The job that a run of `workflow` would begin with.
pub fn job_of(workflow: &Workflow, talk: Talk) -> Job {
    let mut job = Job::default();
    request::take_up(&mut job, if workflow.steps_file().is_some() { talk } else { talk.without_steps() }, None);
    job
}

/// When the talk took place, which tells what its steps' proofs are compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Said {
    Now,
    /// Work on it may be in the tree already.
    Earlier,
}

pub fn hear(project: &Project, held: Held, talk: Talk, when: Said) -> Result<Held> {
    if talk.parts.is_empty() {
        return Ok(held);
    }
    // An answer is no new work, and nothing that is said in a pause is gated.
    let is_aside = matches!(held.run.halt, Some(Halt::Question { .. } | Halt::Paused { .. }));
    let talk = if is_aside || held.workflow.steps_file().is_none() { talk.without_steps() } else { talk };
    let tree = (talk.listed.is_some() && when == Said::Now).then(|| mark(project, &held.run));
    let start_tree = tree.filter(|mark| !held.run.is_untouched(mark)).and_then(|mark| mark.tree);
    let heard = update(project, &held.run, |held, records| {
        let mut job = held.run.job.clone();
        // A run from before there were jobs.
        if let (true, Some(task)) = (job.request.is_empty(), &held.run.task) {
            job.request.push(Part::new(PartKind::Prompt, task));
        }
        if talk.listed.is_some() {
            // The agent's own steps have taken the next numbers.
            gate::pin_listed(project, &held.workflow, &mut job);
        }
        request::take_up(&mut job, talk, start_tree);
        if job.steps.len() > held.run.job.steps.len() {
            complete_steps(project, &held.workflow, &job.steps)?;
        }
        step(held, records, Input::Heard(Box::new(job)));
        Ok(Some(()))
    })?;
    Ok(heard.map_or(held, |(held, ())| held))
}

/// Adds to the steps file the steps that it lacks.
pub fn complete_steps(project: &Project, workflow: &Workflow, steps: &[Step]) -> Result<()> {
    let Some(file) = workflow.steps_file() else {
        return Ok(());
    };
    let text = files::read_text(&project.root.join(file), MOST_BYTES)?;
    if text.as_ref().is_some_and(|text| proofs::with_steps(Some(text), steps).trim_end() == text.trim_end()) {
        return Ok(());
    }
    list_steps(project, workflow, steps, text.as_deref())
}

/// The steps file, if it is about this job: the agent may have begun on its proofs before the run did.
pub fn steps_begun(project: &Project, workflow: &Workflow, job: &Job) -> Option<String> {
    let text = files::read_text(&project.root.join(workflow.steps_file()?), MOST_BYTES).ok()??;
    text.contains(&job.steps.first()?.text).then_some(text)
}

/// Writes the steps file: `text`, and then the steps that it lacks.
pub fn list_steps(project: &Project, workflow: &Workflow, steps: &[Step], text: Option<&str>) -> Result<()> {
    let Some((folder, name)) =
        workflow.steps_file().filter(|_| !steps.is_empty()).and_then(|file| file.rsplit_once('/'))
    else {
        return Ok(());
    };
    files::replace(&project.folder(folder)?.join(name), proofs::with_steps(text, steps).as_bytes())
}
