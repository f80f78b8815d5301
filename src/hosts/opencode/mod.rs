//! OpenCode, through the plugin that `agnt run` gives it. That sends only tool calls.

pub mod headless;

use serde_json::Value;

use super::{Act, Event, EventKind, Host, Payload, Reply, shape};
use crate::parse::shell::{self, Dialect};
use crate::rules::policy::{Action, ToolCall};

/// The outer option says whether the payload is this host's.
pub fn read(payload: &Payload) -> Option<Option<Event>> {
    payload.has("sessionID").then(|| {
        Some(Event {
            host: Host::Opencode,
            session: payload.text("sessionID")?,
            cwd: payload.text("cwd"),
            kind: EventKind::Tool(tool_call(payload)?),
            plan_source: None,
            todo_edits: Vec::new(),
        })
    })
}

fn tool_call(payload: &Payload) -> Option<ToolCall> {
    let (name, input) = (payload.text("tool")?, payload.object("args"));
    let action = match name.as_str() {
        "write" | "edit" | "multiedit" => input.edit(&["filePath"]),
        "apply_patch" | "patch" => {
            Action::Edit(shell::patch_paths(&input.text("patchText").unwrap_or_default()))
        }
        "bash" => input.shell(Dialect::Bash, input.text("workdir")),
        "read" | "lsp" => Action::Read,
        "grep" => Action::Search,
        "glob" | "list" => Action::List,
        "webfetch" | "websearch" | "codesearch" => Action::Web,
        "task" | "skill" => Action::Delegate,
        "question" | "todowrite" | "todoread" | "invalid" | "plan_enter" | "plan_exit" => {
            Action::Plumbing
        }
        // OpenCode names an MCP tool `SERVER_TOOL`.
        other if other.contains('_') => Action::Mcp,
        _ => Action::Unknown,
    };
    Some(ToolCall { name, action })
}

pub fn write(reply: Reply) -> Value {
    match reply.act {
        Act::Nothing | Act::Context(_) | Act::Permit => shape::nothing(),
        Act::Deny(reason) | Act::Block(reason) => shape::permission("deny", &reason),
        Act::Ask(reason) => shape::permission("deny", &shape::unasked(&reason)),
    }
}
