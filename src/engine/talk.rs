//! What the person says, on its way into a run.

use anyhow::Result;
use camino::Utf8Path;
use jiff::Timestamp;

use super::owner::rest;
use super::{mark, step, update};
use crate::gate;
use crate::project::store::{Held, Project};
use crate::project::system::secrets;
use crate::report::halt;
use crate::rules::machine::{Input, is_paused};
use crate::rules::request::{self, Talk, proofs};
use crate::rules::run::{Halt, Job, Part, PartKind, Step};
use crate::rules::workflow::Workflow;

const ANSWERS: &str = "answer.md";

/// Adds `part` to `talk`. A file that it names is looked for from `cwd`.
pub fn say(project: &Project, cwd: &Utf8Path, talk: &mut Talk, part: Part) {
    talk.add(part, &|name| project.named_file(cwd, name), crate::project::system::now());
}

pub fn said(project: &Project, cwd: &Utf8Path, part: Part) -> Talk {
    let mut talk = Talk::default();
    say(project, cwd, &mut talk, part);
    talk
}

/// The job that a run of `workflow` would begin with.
pub fn job_of(workflow: &Workflow, talk: Talk) -> Job {
    let mut job = Job::default();
    if workflow.steps_file().is_some() {
        request::take_up(&mut job, talk, None);
    } else {
        request::take_up(&mut job, talk.without_steps(), None);
        job.verification.clear();
    }
    remember_secrets(&job);
    job
}

/// A step or a plan may repeat a key that only another part of the request shows to be one.
fn remember_secrets(job: &Job) {
    secrets::remember(&job.request_text().unwrap_or_default());
}

/// The steps as the steps file lists them.
fn masked_steps(project: &Project, steps: &[Step]) -> Vec<Step> {
    project.recall_secrets();
    steps.iter().map(|step| Step { text: secrets::mask(&step.text), ..step.clone() }).collect()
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
    let is_question = matches!(held.run.halt, Some(Halt::Question { .. }));
    let is_typed = talk.parts.iter().all(|part| part.kind == PartKind::Prompt);
    let is_answer = is_question && is_typed && held.run.job.answered != held.run.spent.halted_at;
    let is_aside = is_answer || is_paused(&held.run);
    let talk =
        if is_aside || held.workflow.steps_file().is_none() { talk.without_steps() } else { talk };
    let tree = (talk.listed().is_some() && when == Said::Now).then(|| mark(project, &held.run));
    let now = tree.filter(|mark| !held.run.is_untouched(mark)).unwrap_or_default();
    let heard = update(project, &held.run, |held, records| {
        let mut job = held.run.job.clone();
        if is_answer {
            job.answered = held.run.spent.halted_at;
        }
        if talk.listed().is_some() {
            // The agent's own steps have taken the next numbers.
            gate::pin_listed(project, &held.workflow, &mut job);
        }
        rest(project, &mut held.run, &now);
        let is_mere_nudge = is_typed
            && !is_answer
            && !talk.parts.iter().any(|part| request::may_ask_for_work(&part.text));
        let was_read = job.was_read();
        request::take_up(&mut job, talk, now.tree);
        // "Continue" asks for nothing new, so the reading stands.
        if was_read
            && is_mere_nudge
            && let Some(reading) = &mut job.reading
        {
            reading.matter.parts = job.request.len();
        }
        if job.steps.len() > held.run.job.steps.len() {
            remember_secrets(&job);
            complete_steps(project, &held.workflow, &job)?;
        }
        step(held, records, Input::Heard(Box::new(job)));
        Ok(true)
    })?;
    Ok(heard.unwrap_or(held))
}

/// A person's words for a halted run that has no session. A fresh process must also be told what
/// they answer.
pub fn answer(project: &Project, held: Held, text: &str) -> Result<Held> {
    let earlier = project
        .handoff_texts()
        .into_iter()
        .find(|(path, _)| path.ends_with(&format!("/{ANSWERS}")));
    let asked = halt::why(&held.workflow, &held.run).unwrap_or_default();
    let entry = format!("The run halted: {asked}\nThe user answers: {text}\n");
    project.hand_off(
        ANSWERS,
        &earlier.map_or(entry.clone(), |(_, earlier)| format!("{earlier}\n{entry}")),
    )?;
    hear(project, held, said(project, &project.root, Part::new(PartKind::Prompt, text)), Said::Now)
}

/// The steps file, if it was written for this talk: the agent may have begun on it before the run
/// did.
pub fn steps_begun(
    project: &Project,
    workflow: &Workflow,
    job: &Job,
    since: Option<Timestamp>,
) -> Option<String> {
    let file = workflow.steps_file()?;
    let written =
        Timestamp::try_from(project.root.join(file).metadata().ok()?.modified().ok()?).ok()?;
    if written < since? {
        return None;
    }
    let text = project.steps_text(file).ok()??;
    // Another session may have been told of its own steps meanwhile.
    (!proofs::is_for_other_steps(&text, &masked_steps(project, &job.steps))).then_some(text)
}

/// Makes the steps file `text`, followed by the steps that it lacks.
pub fn list_steps(
    project: &Project,
    workflow: &Workflow,
    job: &Job,
    text: Option<&str>,
) -> Result<()> {
    let has_content = text.is_some() || !job.steps.is_empty() || !job.verification.is_empty();
    let (Some(file), true) = (workflow.steps_file(), has_content) else {
        return Ok(());
    };
    let steps = masked_steps(project, &job.steps);
    project
        .write_steps(file, &proofs::with_steps(text, &steps, &secrets::masked(&job.verification)?))
}

/// Adds to the steps file the steps that it lacks.
pub fn complete_steps(project: &Project, workflow: &Workflow, job: &Job) -> Result<()> {
    let text = workflow.steps_file().map(|file| project.steps_text(file)).transpose()?.flatten();
    list_steps(project, workflow, job, text.as_deref())
}
