//! Fetches an approved plan that an event only points to, and dispatches it ahead of that event.

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::Call;
use crate::hosts::plans::{self, PlanSource};
use crate::hosts::{Act, Event, EventKind, Reply};
use crate::project::store::{files, transcript};
use crate::report::text::plain;

const MOST_PLAN_BYTES: u64 = 1 << 20;

pub fn dispatch_with_plan(call: &Call) -> Result<Reply> {
    let has_plan = matches!(&call.event.kind, EventKind::PlanApproved(plan) if !plan.is_empty());
    let Some(source) = call.event.plan_source.as_ref().filter(|_| !has_plan) else {
        return call.dispatch();
    };
    let of_plan = match approved_plan(call, source) {
        Ok(Some(plan)) => dispatch_plan(call, plan)?,
        Ok(None) => Reply::default(),
        // The event itself must still be judged.
        Err(error) => Reply::tell(plain(&format!(
            "agnt: if you approved a plan, the work is not held to it: {error:#}"
        ))),
    };
    if matches!(call.event.kind, EventKind::PlanApproved(_)) {
        return Ok(of_plan);
    }
    let reply = of_plan.to_user.into_iter().fold(call.dispatch()?, Reply::and_tell);
    Ok(if reply.act == Act::Nothing { Reply { act: of_plan.act, ..reply } } else { reply })
}

fn dispatch_plan(call: &Call, plan: String) -> Result<Reply> {
    let event =
        Event { kind: EventKind::PlanApproved(plan), plan_source: None, ..call.event.clone() };
    call.with_event(&event).dispatch()
}

fn approved_plan(call: &Call, source: &PlanSource) -> Result<Option<String>> {
    match source {
        PlanSource::File(path) => {
            plan_in_file(path.as_ref()).map(Some).with_context(|| format!("cannot read {path}"))
        }
        PlanSource::CodexTranscript(path) => {
            Ok(plans::in_codex_transcript(&transcript::ending(path.as_ref())?))
        }
        PlanSource::ClaudeTranscript(path) => plan_after_clear(call, path.as_ref()),
    }
}

fn plan_in_file(path: &Utf8Path) -> Result<String> {
    files::read_text(path, MOST_PLAN_BYTES)?.context("there is no such file")
}

/// The transcript does not exist yet as the session starts, so a later event has to look.
fn plan_after_clear(call: &Call, path: &Utf8Path) -> Result<Option<String>> {
    let (project, session) = (&call.project, call.event.session.as_str());
    let is_due = match call.event.kind {
        EventKind::SessionStart { follows_clear: true } => {
            project.mark_cleared(session, call.via)?;
            false
        }
        // It can come before the session's first message.
        EventKind::SettingsChanged(_) => false,
        EventKind::SessionEnd { .. } => true,
        // Claude Code writes the transcript in batches, which a quick first event can overtake.
        _ => {
            project.is_marked_cleared(session, call.via)
                && transcript::beginning(path)
                    .map_or(true, |text| plans::has_claudes_first_message(&text))
        }
    };
    if !is_due || !project.take_cleared_mark(session, call.via)? {
        return Ok(None);
    }
    Ok(plans::in_claude_transcript(&transcript::beginning(path)?))
}
