//! Events from the session that owns the run.

use anyhow::Result;

use super::{Call, settings, stop, talk, tool};
use crate::engine;
use crate::hosts::{Act, EventKind, Reply};
use crate::project::store::Held;
use crate::report::text::clip;
use crate::report::{MOST_CHARACTERS, TAG, brief};
use crate::rules::machine::{Cue, Input};
use crate::rules::run::{Owner, Presence};

pub fn respond(call: &Call, held: Held) -> Result<Reply> {
    let (project, run) = (&call.project, &held.run);
    // With the hook registered twice, each event comes twice, and only one source may count.
    let is_heard = run.owner.as_ref().is_none_or(|owner| owner.via == call.via);
    match &call.event.kind {
        EventKind::SessionStart { .. } => session_start(call, held),
        EventKind::Permission(tool) => Ok(tool::permission(tool)),
        EventKind::SettingsChanged(path) => settings::respond(call, run, path),
        _ if !is_heard => {
            log::debug!("ignored: the run listens to another registration of the hook");
            Ok(Reply::default())
        }
        EventKind::Tool(tool) => {
            tool::owners(call, &engine::read_unread_lists(project, held)?, tool, true)
        }
        EventKind::Stop(event) => {
            stop::respond(call, engine::read_unread_lists(project, held)?, event)
        }
        EventKind::Prompt(text) => prompt(call, held, text),
        EventKind::PlanApproved(plan) => {
            project.hand_off("plan.md", plan)?;
            Ok(talk::hear(call, held)?.1)
        }
        EventKind::Interrupt => {
            engine::interrupt(project, run, Input::Interrupt).map(|_| Reply::default())
        }
        EventKind::SessionEnd { by_clear } => {
            let presence = if *by_clear { Presence::Cleared } else { Presence::Gone };
            engine::leave(project, run, presence).map(|()| Reply::default())
        }
        EventKind::Slash { .. } | EventKind::TodosEdited => Ok(Reply::default()),
    }
}

/// After compaction or a resume. A new process may also have its hooks from another source.
fn session_start(call: &Call, held: Held) -> Result<Reply> {
    call.sign_in();
    let now = call.as_owner();
    let is_same_process = |owner: &Owner| owner.pid == now.pid && owner.presence == Presence::Here;
    let held = match held.run.owner.as_ref().filter(|owner| is_same_process(owner)) {
        Some(owner) if owner.via != call.via => None,
        Some(_) => Some(held),
        None => engine::adopt(&call.project, &held.run, &call.event.session, now.clone())?,
    };
    Ok(held.map_or_else(Reply::default, |held| {
        Reply::act(Act::Context(brief::reminder(&held.workflow, &held.run)))
    }))
}

fn prompt(call: &Call, held: Held, text: &str) -> Result<Reply> {
    let was_parked = held.run.turn.parked.is_some();
    let (Held { run, workflow, .. }, added) =
        talk::hear(call, engine::unpark(&call.project, held)?)?;
    let context = match () {
        () if text.trim_start().starts_with("/agnt:") || text.contains(TAG) => None,
        () if run.status.is_halted() => Some(match &added.act {
            Act::Context(steps) => format!("{}\n\n{steps}", brief::resting(&run)),
            _ => brief::resting(&run),
        }),
        // A verb from a terminal has set the run going, and the agent has not heard of it.
        () if was_parked
            && run.turn.hush.is_none()
            && run.visit.gate_first
            && !(run.approvals.is_empty() && run.overrides.is_empty()) =>
        {
            Some(brief::go_to_gate(&run, "decision"))
        }
        () if was_parked && run.turn.hush.is_none() => {
            Some(brief::message(&workflow, &run, Cue::Entered))
        }
        () => None,
    };
    Ok(briefed(added, context))
}

/// Adds a state's brief to the reply that an agent gets as it comes into a run.
pub fn briefed(reply: Reply, brief: Option<String>) -> Reply {
    let act = match (reply.act, brief) {
        (Act::Nothing | Act::Context(_), Some(brief)) => Act::Context(brief),
        (Act::Deny(reason), Some(brief)) => {
            Act::Deny(clip(&format!("{reason}\n\n{brief}"), MOST_CHARACTERS))
        }
        (act, _) => act,
    };
    Reply { act, ..reply }
}
