//! Events from a session that does not own the run, and how it may come to.

use anyhow::Result;

use super::{Call, owned, talk, tool};
use crate::engine;
use crate::hosts::{EventKind, Reply};
use crate::project::store::Held;
use crate::project::system::environment;
use crate::report::{brief, notice, steps};
use crate::rules::policy::{Decision, Scope, Seat, ToolCall, Trace};
use crate::rules::run::{Owner, Presence, Status};
use crate::rules::workflow::StartMode;

pub fn respond(call: &Call, held: Held) -> Result<Reply> {
    let Some(owner) = held.run.owner.clone() else {
        return match call.event.kind {
            EventKind::Prompt(_) | EventKind::PlanApproved(_) => {
                talk::keep(call).and_then(|_| take(call, held, false))
            }
            EventKind::Tool(_) | EventKind::Stop(_) => take(call, held, false),
            EventKind::SessionStart { .. } => {
                Ok(Reply::tell(notice::started(&held.workflow, &held.run)))
            }
            _ => Ok(Reply::default()),
        };
    };
    match &call.event.kind {
        EventKind::SessionStart { follows_clear: true } if is_same_person(call, &owner) => {
            take(call, held, false)
        }
        EventKind::SessionStart { .. } => {
            call.sign_in();
            Ok(if engine::has_left(&owner) {
                Reply::tell(notice::orphaned(&held.run))
            } else {
                Reply::default()
            })
        }
        EventKind::Tool(tool) => tool_call(call, held, &owner, tool),
        EventKind::Prompt(_) | EventKind::PlanApproved(_) => {
            talk::keep(call).map(|_| Reply::default())
        }
        EventKind::Stop(_) => stop(call, held, &owner),
        _ => Ok(Reply::default()),
    }
}

/// `/clear` gives the same process a new session id.
fn is_same_person(call: &Call, owner: &Owner) -> bool {
    let now = call.as_owner();
    owner.host == now.host
        && owner.via == now.via
        && owner.pid == now.pid
        && owner.presence != Presence::Gone
}

fn tool_call(call: &Call, held: Held, owner: &Owner, tool: &ToolCall) -> Result<Reply> {
    let (project, run) = (&call.project, &held.run);
    let ruling = call.decide(Seat::Bystander, tool);
    if ruling.trace == Trace::Read && ruling.decision == Decision::Pass {
        return Ok(Reply::default());
    }
    // A client that the owner started from its shell is the owner's hand, under whatever session id.
    if owner
        .host
        .zip(run.session.as_ref())
        .is_some_and(|(host, session)| environment::descends_from_session(host, session))
    {
        return tool::owners(call, &held, tool, true);
    }
    let as_owner = call.would_decide(Seat::Owner(&Scope::of(&held.workflow, run)), tool);
    if !as_owner.written.is_empty() && may_take_over(call, &held, owner) {
        return take(call, held, true);
    }
    if ruling.decision == Decision::Pass
        && run.status != Status::Paused
        && let Some(refusal) = tool::hold_back_outsider(call, &held.workflow, run, &as_owner)?
    {
        return Ok(refusal);
    }
    let reply = tool::reply(&ruling.decision, None);
    if ruling.decision == Decision::Pass && ruling.may_change_project && engine::has_left(owner) {
        project.update_session(&call.event.session, |session| session.went_unguarded = true)?;
    }
    if ruling.decision != Decision::Pass || ruling.written.is_empty() {
        return Ok(reply);
    }
    project.note_others(&ruling.written)?;
    tell_once(call, &held, reply)
}

/// `agnt run` exits at every halt, so a run of its own is waiting and not abandoned.
fn may_take_over(call: &Call, held: &Held, owner: &Owner) -> bool {
    held.workflow.start != StartMode::Manual
        && held.run.status != Status::Paused
        && owner.host.is_some()
        && engine::has_left(owner)
        && !call.project.session(&call.event.session).was_cancelled
}

/// Only the tree can tell whether this session's commands changed a project whose owner has left.
fn stop(call: &Call, held: Held, owner: &Owner) -> Result<Reply> {
    let (project, id) = (&call.project, &call.event.session);
    let went_unguarded = project.update_session(id, |session| {
        session.talk.end_turn();
        if session.was_told_of.as_ref() == Some(&held.run.id) {
            session.talk.set_back();
        }
        std::mem::take(&mut session.went_unguarded)
    })?;
    if !went_unguarded {
        return Ok(Reply::default());
    }
    let run = &held.run;
    let last_seen = run.turn.parked.as_ref().or(run.verdict.as_ref().map(|verdict| &verdict.mark));
    let last_tree = last_seen.and_then(|mark| mark.tree.clone()).or(run
        .memory
        .origin
        .as_ref()
        .map(|origin| origin.visit_tree.clone()));
    if engine::mark(project, run).tree == last_tree {
        return Ok(Reply::default());
    }
    if !may_take_over(call, &held, owner) {
        return tell_once(call, &held, Reply::default());
    }
    project.count_call(Trace::Opaque)?;
    take(call, held, true)
}

fn tell_once(call: &Call, held: &Held, reply: Reply) -> Result<Reply> {
    let id = &held.run.id;
    let was_told = call
        .project
        .update_session(&call.event.session, |session| session.was_told_of.replace(id.clone()))?;
    Ok(if was_told.as_ref() == Some(id) {
        reply
    } else {
        reply.and_tell(notice::bystander(&held.run))
    })
}

fn take(call: &Call, held: Held, is_takeover: bool) -> Result<Reply> {
    let Some(mut held) =
        engine::adopt(&call.project, &held.run, &call.event.session, call.as_owner())?
    else {
        return call.dispatch();
    };
    // A stop ends a turn whose work is already in the tree.
    if !matches!(call.event.kind, EventKind::Stop(_) | EventKind::SessionStart { .. }) {
        held = engine::unpark(&call.project, held)?;
    }
    let known = held.run.job.steps.len();
    held = talk::hand_over(call, held)?;
    let holding = (held.run.job.steps.len() > known).then(|| steps::holding(&held.run.job));
    call.project
        .update_session(&call.event.session, |session| session.was_told_how_runs_begin = true)?;
    let (brief, told) =
        (brief::reminder(&held.workflow, &held.run), notice::taken_over(&held.workflow, &held.run));
    let reply = owned::briefed(owned::respond(call, held)?, Some(brief));
    Ok(is_takeover.then_some(told).into_iter().chain(holding).fold(reply, Reply::and_tell))
}
