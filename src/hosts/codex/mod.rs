//! Codex. One key that it does not know voids a whole reply.

pub mod headless;

use serde_json::Value;

use super::plans::{CODEX_APPROVAL, PlanSource};
use super::{Act, Event, EventKind, Host, Payload, Reply, claude, shape, todos};
use crate::parse::shell;
use crate::rules::policy::{Action, ToolCall};

/// The outer option says whether the payload is this host's.
pub fn read(payload: &Payload) -> Option<Option<Event>> {
    let is_codex = payload.has("turn_id")
        || payload.text("transcript_path").is_some_and(|path| path.contains("rollout-"));
    is_codex.then(|| {
        let mut event = claude::read(payload)?;
        event.host = Host::Codex;
        event.plan_source = plan_source(&event.kind, payload);
        if matches!(&event.kind, EventKind::Tool(call) if call.name == "update_plan") {
            event.todo_edits = todos::whole_list(payload, "plan", "step");
        }
        match (&mut event.kind, &event.plan_source) {
            (EventKind::Tool(call), _) => own_tool(call, payload),
            (EventKind::Prompt(codexs_words), Some(PlanSource::File(_))) => codexs_words.clear(),
            _ => {}
        }
        Some(event)
    })
}

/// Either way of approving a plan is a prompt. The one that clears the context names a file.
fn plan_source(kind: &EventKind, payload: &Payload) -> Option<PlanSource> {
    let EventKind::Prompt(prompt) = kind else {
        return None;
    };
    if prompt == CODEX_APPROVAL {
        return payload.text("transcript_path").map(PlanSource::CodexTranscript);
    }
    let path =
        prompt.strip_prefix("Read the approved plan at ")?.strip_suffix(" and implement it.")?;
    path.ends_with("approved-plan.md").then(|| PlanSource::File(path.to_owned()))
}

fn own_tool(call: &mut ToolCall, payload: &Payload) {
    call.action = match call.name.as_str() {
        "apply_patch" => {
            let patch =
                payload.object("tool_input").text("command").or_else(|| payload.text("tool_input"));
            Action::Edit(shell::patch_paths(&patch.unwrap_or_default()))
        }
        "view_image" => Action::Read,
        "web_search" => Action::Web,
        "update_plan"
        | "request_user_input"
        | "tool_search"
        | "list_agent_models"
        | "request_user_input_async"
        | "send_message_to_user_async"
        | "clocksleep" => Action::Plumbing,
        name if name.ends_with("spawn_agent") => Action::Delegate,
        name if name.starts_with("collaboration") => Action::Plumbing,
        _ => return,
    };
}

pub fn write(kind: &EventKind, reply: Reply) -> Value {
    let json = match (&reply.act, kind) {
        (Act::Context(text), EventKind::SessionStart { .. }) => {
            shape::context("SessionStart", text)
        }
        (Act::Context(text), EventKind::Prompt(_)) => shape::context("UserPromptSubmit", text),
        (Act::Nothing | Act::Context(_) | Act::Permit, _) => shape::nothing(),
        (Act::Deny(reason), _) => shape::permission("deny", reason),
        (Act::Ask(reason), _) => shape::permission("deny", &shape::unasked(reason)),
        (Act::Block(reason), _) => shape::block(reason),
    };
    shape::with_message(json, reply.to_user)
}
