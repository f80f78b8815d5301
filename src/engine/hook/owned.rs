//! Events from the session that owns the run.

use std::mem::ManuallyDrop;

use anyhow::Result;

use super::{Hook, stop, talk, tool};
use crate::engine::{lists, owner};
use crate::hosts::{Act, EventKind, Reply};
use crate::project::store::Held;
use crate::report::text::clip;
use crate::report::{MOST_CHARACTERS, TAG, brief};
use crate::rules::machine::{Cue, Input};
use crate::rules::run::{Presence, Record, Run, Status};

pub fn respond(hook: &Hook, held: Held) -> Result<Reply> {
    let project = hook.project;
    // With the hook registered twice, each event comes twice, and only one source may count.
    let via = held.run.owner.as_ref().map_or(hook.via, |owner| &owner.via);
    match &hook.event.kind {
        EventKind::SessionStart { .. } => return session_start(hook, held),
        EventKind::Permission(tool) => return Ok(tool::permission(project, &held, tool)),
        EventKind::SettingsChanged(path) => return Ok(settings(hook, &held.run, via, path)),
        _ if via != hook.via => log::debug!("ignored: the run listens to the registration {via}"),
        EventKind::Tool(tool) => {
            // It is only memory, and the process ends sooner than it would be freed.
            let held = ManuallyDrop::new(lists::read_late(project, held)?);
            return tool::respond(hook, &held, tool, true);
        }
        EventKind::Stop(event) => {
            return stop::respond(hook, &lists::read_late(project, held)?, event);
        }
        EventKind::Prompt(text) => return prompt(hook, held, text),
        EventKind::PlanApproved(plan) => {
            project.hand_off("plan.md", plan)?;
            return Ok(talk::hear(hook, held)?.1);
        }
        EventKind::Interrupt => {
            owner::interrupt(project, &held.run, Input::Interrupt)?;
        }
        EventKind::SessionEnd { by_clear } => {
            let presence = if *by_clear { Presence::Cleared } else { Presence::Gone };
            owner::leave(project, &held.run, presence)?;
        }
        EventKind::Slash { .. } | EventKind::TodosEdited => {}
    }
    Ok(Reply::default())
}

/// After compaction or a resume. A new process may also have its hooks from another source.
fn session_start(hook: &Hook, held: Held) -> Result<Reply> {
    hook.sign_in();
    let now = hook.as_owner();
    let held = match &held.run.owner {
        Some(owner) if owner.pid == now.pid && owner.presence == Presence::Here => {
            (owner.via == hook.via).then_some(held)
        }
        _ => owner::adopt(hook.project, &held.run, &hook.event.session, now)?,
    };
    Ok(briefed(Reply::default(), held.map(|held| brief::reminder(&held.workflow, &held.run))))
}

/// A host that applies edited settings at once could have its hooks switched off mid-run.
fn settings(hook: &Hook, run: &Run, via: &str, changed: &str) -> Reply {
    let culprit = (hook.event.host.disarming_file)(&hook.project.root, via, changed.as_ref());
    let (Some(path), false) = (culprit, run.status == Status::Paused) else {
        return Reply::default();
    };
    let path = hook.project.relative(&path);
    let reason = format!(
        "agnt: {path} would switch off the hooks that guard this run, so the change is not applied \
         to this session. The file is still edited: undo that, or pause or cancel the run first."
    );
    hook.project.log(run, Record::SettingsRefused { path }).ok();
    Reply::act(Act::Block(reason.clone())).and_tell(reason)
}

fn prompt(hook: &Hook, held: Held, text: &str) -> Result<Reply> {
    let was_parked = held.run.turn.parked.is_some();
    let (Held { run, workflow, .. }, reply) = talk::hear(hook, owner::unpark(hook.project, held)?)?;
    if text.trim_start().starts_with("/agnt:") || text.contains(TAG) {
        return Ok(reply);
    }
    let brief = if run.status.is_halted() {
        match &reply.act {
            Act::Context(steps) => format!("{}\n\n{steps}", brief::resting(&run)),
            _ => brief::resting(&run),
        }
    } else if !was_parked || run.turn.hush.is_some() {
        return Ok(reply);
    } else if run.visit.gate_first && !(run.approvals.is_empty() && run.overrides.is_empty()) {
        // A verb from a terminal has set the run going, and the agent has not heard of it.
        brief::go_to_gate(&run, "decision")
    } else {
        brief::message(&workflow, &run, Cue::Entered)
    };
    Ok(briefed(reply, Some(brief)))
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
