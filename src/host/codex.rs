//! Codex. One key that it does not know voids a whole reply.

use serde_json::Value;

use super::{Act, Event, EventKind, Host, Payload, Reply, claude, shape};
use crate::policy::{Action, ToolCall};
use crate::shell;

/// The outer option says whether the payload is this host's.
pub fn read(payload: &Payload) -> Option<Option<Event>> {
    let is_codex =
        payload.has("turn_id") || payload.text("transcript_path").is_some_and(|path| path.contains("rollout-"));
    is_codex.then(|| {
        let mut event = claude::read(payload)?;
        event.host = Host::Codex;
        if let EventKind::Tool(call) = &mut event.kind {
            own_tool(call, payload);
        }
        Some(event)
    })
}

fn own_tool(call: &mut ToolCall, payload: &Payload) {
    call.action = match call.name.as_str() {
        "apply_patch" => {
            let patch = payload.object("tool_input").text("command").or_else(|| payload.text("tool_input"));
            Action::Edit(shell::patch_paths(&patch.unwrap_or_default()))
        }
        "view_image" => Action::Read,
        "web_search" => Action::Web,
        "update_plan" | "request_user_input" | "tool_search" | "list_agent_models" => Action::Plumbing,
        name if name.ends_with("spawn_agent") => Action::Delegate,
        name if name.starts_with("collaboration") => Action::Plumbing,
        _ => return,
    };
}

pub fn write(kind: &EventKind, reply: Reply) -> Value {
    let json = match (&reply.act, kind) {
        (Act::Context(text), EventKind::SessionStart { .. }) => shape::context("SessionStart", text),
        (Act::Context(text), EventKind::Prompt(_)) => shape::context("UserPromptSubmit", text),
        (Act::Nothing | Act::Context(_) | Act::Permit, _) => shape::nothing(),
        (Act::Deny(reason), _) => shape::permission("deny", reason),
        (Act::Ask(reason), _) => shape::permission("deny", &shape::unasked(reason)),
        (Act::Block(reason), _) => shape::block(reason),
    };
    shape::with_message(json, reply.to_user)
}
