//! OpenCode, through the plugin that `agnt run` gives it. That sends only tool calls.

mod headless;

use super::install::{self, Installation};
use super::session::{self, Variables};
use super::{
    Act, Action, Agent, Description, Dialect, Event, EventKind, Payload, Reply, ToolCall, shape,
};
use crate::parse::shell;

pub static HOST: Description = Description {
    agent: Agent::Opencode,
    programs: &["opencode"],
    headless: &headless::CLIENT,
    installation: &Installation {
        why_impossible: Some(
            "OpenCode has no hook that can hold a stop, so there is nothing to install. Use `agnt run --agent opencode TASK`.",
        ),
        ..install::USUAL
    },
    variables: Variables { shell: "OPENCODE", ..session::USUAL },
    recognises: |payload| payload.has("sessionID"),
    read: |payload| Event::new(&HOST, payload, "sessionID", EventKind::Tool(tool_call(payload)?)),
    write,
    ..super::USUAL
};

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

fn write(_: &EventKind, reply: Reply) -> Option<String> {
    let reason = match reply.act {
        Act::Nothing | Act::Context(_) | Act::Permit => return None,
        Act::Deny(reason) | Act::Block(reason) => reason,
        Act::Ask(reason) => shape::unasked(&reason),
    };
    Some(shape::permission("deny", &reason).to_string())
}
