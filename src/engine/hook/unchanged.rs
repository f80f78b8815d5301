//! A turn that was given a plan or a list, and ends with no change that would begin a run.

use anyhow::Result;

use super::Hook;
use crate::hosts::{Act, EventKind, Reply, StopEvent};
use crate::project::store::{Awaited, Session};
use crate::report::unchanged;
use crate::rules::run::StepSource;
use crate::rules::workflow::StartMode;

/// `session` has just heard the person. Only their last word counts, since it may be "wait".
pub fn note_awaited(hook: &Hook, session: &Session) -> Result<()> {
    let has_steps = session.talk.parts.last().is_some_and(|part| part.has_steps);
    let awaited = match hook.event.kind {
        EventKind::PlanApproved(_) => Some(Awaited::Plan),
        // A prompt that approves a plan comes here after that plan.
        _ if hook.event.approves_plan && session.plan.is_some() => Some(Awaited::Plan),
        _ if has_steps => Some(Awaited::List),
        _ => None,
    };
    if awaited == session.awaited {
        return Ok(());
    }
    hook.update_session(|session| session.awaited = awaited)
}

/// For a stop that began no run.
pub fn respond(hook: &Hook, stop: &StopEvent, session: &Session) -> Result<Reply> {
    if session.awaited.is_none() && session.plan.is_none() {
        return Ok(Reply::default());
    }
    let is_due = !stop.in_plan_mode
        && !stop.shell_pending
        && !session.was_cancelled
        && would_check_steps(hook);
    hook.update_session(|session| {
        if !is_due {
            session.awaited = None;
        }
        let reply = settle(session, hook.via);
        // A plan that its own turn did not act on must not pass the gate of some later run.
        if session.awaited.is_none() && !stop.in_plan_mode {
            session.plan = None;
        }
        reply
    })
}

/// Without git, what a command changed cannot be seen.
fn would_check_steps(hook: &Hook) -> bool {
    let Ok(Some(source)) = hook.project.default_workflow() else {
        return false;
    };
    source.workflow.start == StartMode::OnChange
        && source.workflow.steps_file().is_some()
        && hook.project.checkout.is_some()
        && hook.project.trusts(&source)
}

fn settle(session: &mut Session, own_via: &str) -> Reply {
    match session.awaited.take() {
        Some(Awaited::Plan) if session.plan.is_some() => {
            session.awaited = Some(Awaited::PlanSentBack { via: own_via.to_owned() });
            Reply::act(Act::Block(unchanged::plan_sent_back()))
        }
        // A second registration hears the same stop.
        Some(Awaited::PlanSentBack { via }) if via != own_via => {
            session.awaited = Some(Awaited::PlanSentBack { via });
            Reply::default()
        }
        Some(Awaited::PlanSentBack { .. }) => Reply::tell(unchanged::PLAN_LEFT.to_owned()),
        Some(Awaited::List) => match session.talk.listed() {
            Some(listed) if listed.source == StepSource::Prompt => {
                Reply::tell(unchanged::list_left(listed.list.items.len()))
            }
            _ => Reply::default(),
        },
        Some(Awaited::Plan) | None => Reply::default(),
    }
}
