//! Events from a session that does not own the run, and how it may come to.

use anyhow::Result;

use super::{Hook, also_tell, owned, talk, tool};
use crate::engine::mark;
use crate::engine::owner::{adopt, has_left, unpark};
use crate::hosts::{EventKind, Reply, session};
use crate::project::store::Held;
use crate::report::{brief, notice, steps};
use crate::rules::policy::{Decision, Scope, Seat, ToolCall, Trace};
use crate::rules::run::{Owner, Presence, Status};
use crate::rules::workflow::StartMode;

pub fn respond(hook: &Hook, held: Held) -> Result<Reply> {
    log::debug!("this session does not own run {}", held.run.id);
    talk::keep(hook)?;
    match (&hook.event.kind, &held.run.owner.clone()) {
        (EventKind::SessionStart { .. }, None) => {
            Ok(Reply::tell(notice::started(&held.workflow, &held.run)))
        }
        (
            EventKind::Prompt(_)
            | EventKind::PlanApproved(_)
            | EventKind::Tool(_)
            | EventKind::Stop(_),
            None,
        ) => take(hook, held, false),
        (EventKind::SessionStart { follows_clear: true }, Some(owner))
            if is_same_person(hook, owner) =>
        {
            take(hook, held, false)
        }
        (EventKind::SessionStart { .. }, Some(owner)) => {
            hook.sign_in();
            Ok(also_tell(Reply::default(), has_left(owner).then(|| notice::orphaned(&held.run))))
        }
        (EventKind::Tool(tool), Some(owner)) => tool_call(hook, held, owner, tool),
        (EventKind::Stop(_), Some(owner)) => stop(hook, held, owner),
        _ => Ok(Reply::default()),
    }
}

/// `/clear` gives the same process a new session id.
fn is_same_person(hook: &Hook, owner: &Owner) -> bool {
    let now = hook.as_owner();
    owner.host == now.host
        && owner.via == now.via
        && owner.pid == now.pid
        && owner.presence != Presence::Gone
}

fn tool_call(hook: &Hook, held: Held, owner: &Owner, tool: &ToolCall) -> Result<Reply> {
    let Held { run, workflow, .. } = &held;
    let ruling = hook.decide(Seat::Bystander, tool);
    if ruling.is_harmless() {
        return Ok(Reply::default());
    }
    // It may change what git ignores, and only the owner's calls are counted.
    hook.project.drop_checked()?;
    // A client that the owner started from its shell is the owner's hand, under whatever session
    // id.
    if let (Some(host), Some(id)) = (owner.host, &run.session)
        && session::descends_from_session(host, id)
    {
        return tool::respond(hook, &held, tool, true);
    }
    let as_owner = hook.would_decide(Seat::Owner(&Scope::of(workflow, run)), tool);
    if !as_owner.written.is_empty() && may_take_over(hook, &held, owner) {
        return take(hook, held, true);
    }
    if ruling.decision != Decision::Pass {
        return Ok(tool::reply(&ruling, None));
    }
    if run.status != Status::Paused
        && let Some(refusal) = tool::wait_for_checks(hook, workflow, run, &as_owner, false)?
    {
        return Ok(refusal);
    }
    if ruling.may_change_project && has_left(owner) {
        hook.update_session(|session| session.went_unguarded = true)?;
    }
    if ruling.written.is_empty() {
        return Ok(Reply::default());
    }
    hook.project.note_others(&ruling.written)?;
    tell_once(hook, &held)
}

/// `agnt run` exits at every halt, so a run of its own is waiting and not abandoned.
fn may_take_over(hook: &Hook, held: &Held, owner: &Owner) -> bool {
    held.workflow.start != StartMode::Manual
        && held.run.status != Status::Paused
        && owner.host.is_some()
        && has_left(owner)
        && !hook.session().was_cancelled
}

/// Only the tree can tell whether this session's commands changed a project whose owner has left.
fn stop(hook: &Hook, held: Held, owner: &Owner) -> Result<Reply> {
    let went_unguarded = hook.update_session(|session| {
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
    let at_entry = run.memory.origin.as_ref().map(|origin| &origin.visit_tree);
    let last_tree = last_seen.and_then(|mark| mark.tree.as_ref()).or(at_entry);
    if mark(hook.project, run).tree.as_ref() == last_tree {
        return Ok(Reply::default());
    }
    if !may_take_over(hook, &held, owner) {
        return tell_once(hook, &held);
    }
    hook.project.count_call(Trace::Opaque)?;
    take(hook, held, true)
}

fn tell_once(hook: &Hook, Held { run, .. }: &Held) -> Result<Reply> {
    let told_of = hook.update_session(|session| session.was_told_of.replace(run.id.clone()))?;
    let is_new = told_of.as_ref() != Some(&run.id);
    Ok(also_tell(Reply::default(), is_new.then(|| notice::bystander(run))))
}

fn take(hook: &Hook, held: Held, is_takeover: bool) -> Result<Reply> {
    let Some(mut held) = adopt(hook.project, &held.run, &hook.event.session, hook.as_owner())?
    else {
        return hook.dispatch();
    };
    // A stop ends a turn whose work is already in the tree.
    if !matches!(hook.event.kind, EventKind::Stop(_) | EventKind::SessionStart { .. }) {
        held = unpark(hook.project, held)?;
    }
    let known = held.run.job.steps.len();
    held = talk::hand_over(hook, held)?;
    let holding = (held.run.job.steps.len() > known).then(|| steps::holding(&held.run.job));
    hook.update_session(|session| session.was_told_how_runs_begin = true)?;
    let brief = brief::reminder(&held.workflow, &held.run);
    let taken_over = is_takeover.then(|| notice::taken_over(&held.workflow, &held.run));
    let reply = owned::briefed(owned::respond(hook, held)?, Some(brief));
    Ok(also_tell(also_tell(reply, taken_over), holding))
}
