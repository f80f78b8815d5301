//! Copilot CLI, in both of its spellings.

mod headless;
mod settings;
mod sql;
pub mod vscode;

use serde_json::{Value, json};

use super::{
    Act, Action, Agent, Cap, Dialect, Event, EventKind, Host, Payload, Replies, Reply, StopEvent,
    ToolCall, replies, wrappers,
};
use crate::parse::shell;

pub static HOST: Host = Host {
    agent: Agent::Copilot,
    programs: &["copilot"],
    headless: &headless::CLIENT,
    installation: &settings::INSTALLATION,
    // A subagent's `COPILOT_AGENT_SESSION_ID` is not its parent's, so the id proves nothing.
    shell_variable: "COPILOT_CLI",
    recognises: |payload| payload.has("timestamp"),
    read: |payload| {
        let session = if payload.has("parent_agent_id") { "parent_agent_id" } else { "session_id" };
        let event = Event::new(&HOST, payload, session, pascal_kind(payload)?)?;
        Some(with_todos(event, payload, "tool_input"))
    },
    replies: Replies { context, print, ..replies::USUAL },
    unwrap_prompt: |prompt| wrappers::without_preamble(prompt, "[[PLAN]]", "\nMy request:"),
    block_cap: || Some(Cap { blocks: 8, calls_reset_it: false }),
    refusal_skips_later_hooks: true,
    ..super::USUAL
};

/// The spelling under which a hook was registered picks the shape of its payloads.
pub static IN_CAMEL_CASE: Host = Host {
    recognises: |payload| payload.has("sessionId"),
    read: |payload| {
        let event = Event::new(&IN_CAMEL_CASE, payload, "sessionId", camel_kind(payload)?)?;
        Some(with_todos(event, payload, "toolArgs"))
    },
    replies: Replies {
        deny: |reason| json!({ "permissionDecision": "deny", "permissionDecisionReason": reason }),
        ..HOST.replies
    },
    ..HOST
};

/// Copilot's list is a table, which the agent changes in SQL.
fn with_todos(mut event: Event, payload: &Payload, input_key: &str) -> Event {
    if matches!(&event.kind, EventKind::Tool(call) if call.name == "sql") && !payload.is_subagents()
    {
        let bare = payload.text(input_key);
        let query = input(payload, input_key, &bare).text("query");
        event.todo_edits = sql::edits(&query.unwrap_or_default());
    }
    event
}

/// A tool's arguments may be JSON in a string.
fn input<'a>(payload: &Payload<'a>, key: &str, bare: &'a Option<String>) -> Payload<'a> {
    bare.as_deref().and_then(Payload::parse).unwrap_or_else(|| payload.object(key))
}

fn pascal_kind(payload: &Payload) -> Option<EventKind> {
    Some(match payload.text("hook_event_name")?.as_str() {
        "PreToolUse" => EventKind::Tool(tool_call(payload, "tool_name", "tool_input")?),
        _ if payload.is_subagents() => return None,
        "SessionStart" => EventKind::SessionStart { follows_clear: false },
        "UserPromptSubmit" => EventKind::Prompt(payload.text("prompt").unwrap_or_default()),
        "PostToolUse" => EventKind::PlanApproved(approved_plan(payload)?),
        "Stop" => stop(payload),
        "SessionEnd" => EventKind::SessionEnd { by_clear: false },
        _ => return None,
    })
}

/// The tool also succeeds when the person asks for changes.
fn approved_plan(payload: &Payload) -> Option<String> {
    let result = payload.object("tool_result").text("text_result_for_llm")?;
    if !payload.is("tool_name", "exit_plan_mode") || !result.starts_with("Plan approved") {
        return None;
    }
    payload.object("tool_input").text("summary")
}

/// These payloads do not name their event.
fn camel_kind(payload: &Payload) -> Option<EventKind> {
    Some(if payload.has("toolName") && !payload.has("toolResult") {
        EventKind::Tool(tool_call(payload, "toolName", "toolArgs")?)
    } else if payload.has("stopReason") && !payload.has("agentName") {
        stop(payload)
    } else if payload.has("source") {
        EventKind::SessionStart { follows_clear: false }
    } else {
        EventKind::Prompt(payload.text("prompt")?)
    })
}

fn stop(payload: &Payload) -> EventKind {
    EventKind::Stop(StopEvent {
        follows_block: payload.flag("stop_hook_active"),
        ..StopEvent::default()
    })
}

fn tool_call(payload: &Payload, name_key: &str, input_key: &str) -> Option<ToolCall> {
    let name = payload.text(name_key)?;
    let bare = payload.text(input_key);
    let input = input(payload, input_key, &bare);
    let action = match name.to_lowercase().as_str() {
        "write" | "create" | "edit" | "apply_patch" | "str_replace_editor" => {
            if input.has("path") {
                input.edit(&["path"])
            } else {
                Action::Edit(shell::patch_paths(
                    &input.text("input").or(bare.clone()).unwrap_or_default(),
                ))
            }
        }
        "bash" | "powershell" => input.shell(dialect(&name, cfg!(windows)), None),
        "read" | "view" => Action::Read,
        "grep" | "rg" => Action::Search,
        "glob" => Action::List,
        "webfetch" | "web_fetch" | "websearch" | "web_search" => Action::Web,
        "agent" | "task" | "skill" => Action::Delegate,
        "stop_bash" | "stop_powershell" => Action::EndProcess,
        "askuserquestion"
        | "ask_user"
        | "report_intent"
        | "todowrite"
        | "update_todo"
        | "sql"
        | "read_bash"
        | "list_bash"
        | "read_powershell"
        | "list_powershell"
        | "read_agent"
        | "list_agents"
        | "task_complete"
        | "exit_plan_mode"
        | "fetch_copilot_cli_documentation"
        | "session_store_sql"
        | "write_agent" => Action::Plumbing,
        // Copilot names an MCP tool `SERVER-TOOL`.
        other if other.contains('-') || other.starts_with("mcp_") => Action::Mcp,
        _ => Action::Unknown,
    };
    Some(ToolCall { name, action })
}

/// Under the Pascal spelling, Copilot calls its shell tool `Bash` also on Windows, where that tool
/// runs PowerShell.
fn dialect(tool: &str, is_on_windows: bool) -> Dialect {
    if tool.eq_ignore_ascii_case("powershell") || (tool == "Bash" && is_on_windows) {
        return Dialect::PowerShell;
    }
    Dialect::Bash
}

fn context(kind: &EventKind, text: &str) -> Value {
    match kind {
        EventKind::SessionStart { .. } | EventKind::Prompt(_) | EventKind::PlanApproved(_) => {
            json!({ "additionalContext": text })
        }
        _ => Value::Null,
    }
}

/// Copilot shows no `systemMessage`, but does show a line of progress before the reply. A refusal
/// goes without, since a client that did not know such lines would let the call through.
fn print(json: Value, reply: &Reply) -> Option<String> {
    let json = replies::with_message(json, reply)?;
    Some(match (&reply.to_user, &reply.act) {
        (Some(message), Act::Nothing | Act::Context(_)) => {
            format!("{}\n{json}", json!({ "type": "progress", "message": message }))
        }
        _ => json,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_the_tool_called_bash_is_powershell() {
        assert_eq!(dialect("Bash", true), Dialect::PowerShell);
        assert_eq!(dialect("Bash", false), Dialect::Bash);
        assert_eq!(dialect("bash", true), Dialect::Bash);
        assert_eq!(dialect("powershell", false), Dialect::PowerShell);
    }
}
