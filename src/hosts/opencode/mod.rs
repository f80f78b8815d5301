//! OpenCode, through the plugin that `agnt run` gives it. That sends only tool calls.

mod headless;

use super::install::{self, Installation};
use super::{Action, Agent, Dialect, Event, EventKind, Host, Payload, Replies, ToolCall, replies};
use crate::parse::shell;

pub static HOST: Host = Host {
    agent: Agent::Opencode,
    programs: &["opencode"],
    headless: &headless::CLIENT,
    installation: &Installation {
        why_impossible: Some(
            "OpenCode has no hook that can hold a stop, so there is nothing to install. Use `agnt \
             run --agent opencode TASK`.",
        ),
        ..install::USUAL
    },
    shell_variable: "OPENCODE",
    recognises: |payload| payload.has("sessionID"),
    read: |payload| Event::new(&HOST, payload, "sessionID", EventKind::Tool(tool_call(payload)?)),
    replies: Replies {
        block: replies::deny,
        print: |json, _| (!json.is_null()).then(|| json.to_string()),
        ..replies::USUAL
    },
    ..super::USUAL
};

fn tool_call(payload: &Payload) -> Option<ToolCall> {
    let name = payload.text("tool")?;
    let input = payload.object("args");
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
