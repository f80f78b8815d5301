//! What the person says: kept for the session's next run, or added to the one that it owns.
//! The agent's own to-do list is kept with the session too.

use anyhow::Result;

use super::Hook;
use crate::engine::talk::{self, Said};
use crate::gate;
use crate::hosts::{Act, Event, EventKind, Reply};
use crate::parse::lists::questions;
use crate::project::store::{Held, Session, Source};
use crate::project::system;
use crate::report::text::clip;
use crate::report::{TAG, steps};
use crate::rules::request::Talk;
use crate::rules::run::{Part, PartKind, Run};

/// More than any model can read at once.
const LONGEST_PROMPT: usize = 2_000_000;

/// None for an event that holds no words of a person's.
fn part(hook: &Hook) -> Option<Part> {
    let text = match &hook.event.kind {
        EventKind::PlanApproved(plan) => return Some(Part::new(PartKind::Plan, plan)),
        EventKind::Prompt(text) => text,
        _ => return None,
    };
    let is_echo =
        hook.event.host.echoes_reasons && text.lines().take(3).any(|line| line.contains(TAG));
    let is_typed = !text.trim().is_empty() && !text.trim_start().starts_with("/agnt:") && !is_echo;
    is_typed.then(|| Part::new(PartKind::Prompt, &clip(text, LONGEST_PROMPT)))
}

/// For a session that owns no run. Gives its record, unless no person spoke.
pub fn keep(hook: &Hook) -> Result<Option<Session>> {
    let Some(part) = part(hook) else {
        return Ok(None);
    };
    let keep = |session: &mut Session| {
        if let EventKind::PlanApproved(plan) = &hook.event.kind {
            session.plan = Some(plan.clone());
        }
        talk::say(hook.project, hook.cwd, &mut session.talk, part);
        session.clone()
    };
    hook.update_session(keep).map(Some)
}

/// Whether the event holds anything that a session keeps.
pub fn is_in(event: &Event) -> bool {
    matches!(event.kind, EventKind::Prompt(_) | EventKind::PlanApproved(_) | EventKind::Stop(_))
        || !event.todo_edits.is_empty()
}

/// From the top of a monorepo no project is in sight until a package's file is edited, and its run
/// will want the request. The record of sessions belongs to the whole checkout.
pub fn keep_for_packages(hook: &Hook) -> Result<()> {
    if !hook.project.has_package_with_workflow() {
        return Ok(());
    }
    keep(hook)?;
    keep_todos(hook);
    keep_questions(hook);
    if matches!(hook.event.kind, EventKind::Stop(_)) {
        hook.update_session(|session| session.talk.end_turn())?;
    }
    Ok(())
}

/// After a stop has been answered, since a run that begins at it takes the session's talk.
pub fn keep_questions(hook: &Hook) {
    let EventKind::Stop(stop) = &hook.event.kind else {
        return;
    };
    let asked = stop.words.as_deref().map_or(0, questions::count);
    // The verdict must reach the user whether or not this can be noted.
    hook.update_session(|session| session.talk.open_questions = asked).ok();
}

/// Whether or not there is a run, since a list is often written before the first change.
pub fn keep_todos(hook: &Hook) {
    let edits = &hook.event.todo_edits;
    if edits.is_empty() {
        return;
    }
    let apply = |session: &mut Session| edits.iter().for_each(|edit| session.todos.apply(edit));
    // The list only adds a concern, which is no reason to refuse the call.
    hook.update_session(apply).ok();
}

/// The run begins only with a change, when most hosts can tell the agent nothing, so it is told
/// now.
pub fn announce_steps(hook: &Hook, source: &Source, session: Session) -> Result<Reply> {
    let workflow = &source.workflow;
    let since = session.talk.since;
    let job = talk::job_of(workflow, session.talk);
    if let Some(count) = job.oversized {
        return Ok(Reply::tell(format!(
            "agnt: {}. Work on it will NOT be accepted; give it in parts.",
            steps::oversized(count)
        )));
    }
    if !job.has_steps() {
        return Ok(Reply::default());
    }
    hook.project.exclude_records();
    let begun = talk::steps_begun(hook.project, workflow, &job, since);
    talk::list_steps(hook.project, workflow, &job, begun.as_deref())?;
    let mut run = Run::new(String::new(), source.contract(), workflow, system::now());
    run.job = job;
    run.owner = Some(hook.as_owner());
    run.job.no_reading = gate::foresee_reader(hook.project, workflow, &run);
    Ok(Reply::act(Act::Context(steps::forewarning(workflow, &run, hook.event.host.agent))))
}

/// For the owner. The reply tells of any steps that this adds.
pub fn hear(hook: &Hook, held: Held) -> Result<(Held, Reply)> {
    let Some(part) = part(hook) else {
        return Ok((held, Reply::default()));
    };
    let known = held.run.job.steps.len();
    let was_oversized = held.run.job.oversized;
    let mut said = Talk::default();
    said.open_questions =
        hook.update_session(|session| std::mem::take(&mut session.talk.open_questions))?;
    talk::say(hook.project, hook.cwd, &mut said, part);
    let held = talk::hear(hook.project, held, said, Said::Now)?;
    let job = &held.run.job;
    let reply = match job.oversized {
        Some(count) if job.oversized != was_oversized => {
            Reply::tell(format!("agnt: {}.", steps::oversized(count)))
        }
        _ if job.steps.len() == known => Reply::default(),
        _ => {
            let terms = steps::terms(
                &held.workflow,
                job,
                held.run.expects_reader(&held.workflow),
                known == 0,
            );
            let context = format!("{TAG} {}", terms.unwrap_or_default());
            Reply::act(Act::Context(context)).and_tell(steps::holding(job))
        }
    };
    Ok((held, reply))
}

/// A session that comes to own a run brings along what it was told before.
pub fn hand_over(hook: &Hook, held: Held) -> Result<Held> {
    let mut said = hook.update_session(|session| std::mem::take(&mut session.talk))?;
    if matches!(hook.event.kind, EventKind::Slash { .. }) {
        said.recall();
    }
    talk::hear(hook.project, held, said, Said::Earlier)
}
