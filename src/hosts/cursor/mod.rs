//! Cursor, as its documentation describes it.

pub mod headless;

use serde_json::{Value, json};

use super::{Act, Event, EventKind, Host, Payload, Reply, StopEvent, shape};
use crate::parse::shell::Dialect;
use crate::rules::policy::{Action, ToolCall};

/// The outer option says whether the payload is this host's.
pub fn read(payload: &Payload) -> Option<Option<Event>> {
    payload.has("cursor_version").then(|| {
        Some(Event {
            host: Host::Cursor,
            session: payload.text("conversation_id")?,
            cwd: payload
                .text("cwd")
                .filter(|cwd| !cwd.is_empty())
                .or_else(|| payload.first("workspace_roots")),
            kind: kind(payload)?,
            plan_source: None,
            todo_edits: Vec::new(),
        })
    })
}

fn kind(payload: &Payload) -> Option<EventKind> {
    Some(match payload.text("hook_event_name")?.as_str() {
        "sessionStart" => EventKind::SessionStart { follows_clear: false },
        "sessionEnd" => EventKind::SessionEnd { by_clear: false },
        "beforeSubmitPrompt" => EventKind::Prompt(payload.text("prompt").unwrap_or_default()),
        "preToolUse" => EventKind::Tool(tool_call(payload)?),
        "stop" if payload.is("status", "aborted") => EventKind::Interrupt,
        "stop" if payload.is("status", "completed") => EventKind::Stop(StopEvent {
            follows_block: payload.number("loop_count").is_some_and(|count| count > 0),
            ..StopEvent::default()
        }),
        _ => return None,
    })
}

fn tool_call(payload: &Payload) -> Option<ToolCall> {
    let (name, input) = (payload.text("tool_name")?, payload.object("tool_input"));
    let action = match name.as_str() {
        "Write" | "Edit" | "StrReplace" | "Delete" => input.edit(&["file_path", "path"]),
        "Shell" => input.shell(Dialect::Bash, input.text("working_directory")),
        "Read" => Action::Read,
        "Grep" => Action::Search,
        "Glob" | "List" => Action::List,
        "WebFetch" | "WebSearch" => Action::Web,
        "Task" => Action::Delegate,
        "TodoWrite" | "AskQuestion" => Action::Plumbing,
        _ if name.starts_with("MCP:") => Action::Mcp,
        _ => Action::Unknown,
    };
    Some(ToolCall { name, action })
}

pub fn write(kind: &EventKind, reply: Reply) -> Value {
    let deny = |reason: &str| json!({ "permission": "deny", "agent_message": reason, "user_message": reason });
    match (&reply.act, kind) {
        (Act::Context(text), EventKind::SessionStart { .. } | EventKind::Prompt(_)) => {
            json!({ "additional_context": text })
        }
        (Act::Nothing | Act::Context(_) | Act::Permit, _) => shape::nothing(),
        (Act::Deny(reason), _) => deny(reason),
        (Act::Ask(reason), _) => deny(&shape::unasked(reason)),
        (Act::Block(reason), _) => json!({ "followup_message": reason }),
    }
}
