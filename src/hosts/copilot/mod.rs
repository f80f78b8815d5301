//! Copilot CLI, in both of its spellings.

pub mod headless;

use serde_json::{Value, json};

use super::{Act, Event, EventKind, Host, Payload, Reply, StopEvent, shape, todos};
use crate::parse::shell::{self, Dialect};
use crate::rules::policy::{Action, ToolCall};
use crate::rules::todos::Edit;

/// The spelling under which a hook was registered picks the shape of its payloads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    Pascal,
    Camel,
}

/// The outer option says whether the payload is this host's.
pub fn read(payload: &Payload) -> Option<Option<Event>> {
    if payload.has("sessionId") {
        return Some(event(payload, Spelling::Camel, camel_kind(payload), "sessionId"));
    }
    let session = if payload.has("parent_agent_id") { "parent_agent_id" } else { "session_id" };
    payload
        .has("timestamp")
        .then(|| event(payload, Spelling::Pascal, pascal_kind(payload), session))
}

fn event(
    payload: &Payload,
    spelling: Spelling,
    kind: Option<EventKind>,
    session: &str,
) -> Option<Event> {
    let todo_edits = match &kind {
        Some(EventKind::Tool(call)) if call.name == "sql" => todo_edits(payload, spelling),
        _ => Vec::new(),
    };
    Some(Event {
        host: Host::Copilot(spelling),
        session: payload.text(session)?,
        cwd: payload.text("cwd"),
        kind: kind?,
        plan_source: None,
        todo_edits,
    })
}

fn todo_edits(payload: &Payload, spelling: Spelling) -> Vec<Edit> {
    let key = if spelling == Spelling::Camel { "toolArgs" } else { "tool_input" };
    let bare = payload.text(key);
    todos::copilot_query(
        payload,
        &bare.as_deref().and_then(Payload::parse).unwrap_or_else(|| payload.object(key)),
    )
}

fn pascal_kind(payload: &Payload) -> Option<EventKind> {
    let is_subagent = payload.has("agent_id");
    Some(match payload.text("hook_event_name")?.as_str() {
        "PreToolUse" => EventKind::Tool(tool_call(payload, "tool_name", "tool_input")?),
        _ if is_subagent => return None,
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
    let (name, bare) = (payload.text(name_key)?, payload.text(input_key));
    let input =
        bare.as_deref().and_then(Payload::parse).unwrap_or_else(|| payload.object(input_key));
    let action = match name.to_lowercase().as_str() {
        "write" | "create" | "edit" | "apply_patch" | "str_replace_editor" => {
            match input.has("path") {
                true => input.edit(&["path"]),
                false => Action::Edit(shell::patch_paths(
                    &input.text("input").or(bare.clone()).unwrap_or_default(),
                )),
            }
        }
        "bash" | "powershell" => input.shell(dialect(&name, cfg!(windows)), None),
        "read" | "view" => Action::Read,
        "grep" | "rg" => Action::Search,
        "glob" => Action::List,
        "webfetch" | "web_fetch" | "websearch" | "web_search" => Action::Web,
        "agent" | "task" | "skill" => Action::Delegate,
        "askuserquestion"
        | "ask_user"
        | "report_intent"
        | "todowrite"
        | "update_todo"
        | "sql"
        | "read_bash"
        | "stop_bash"
        | "list_bash"
        | "read_powershell"
        | "stop_powershell"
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

/// Under the Pascal spelling, Copilot calls its shell tool `Bash` also on Windows, where that tool runs PowerShell.
fn dialect(tool: &str, is_on_windows: bool) -> Dialect {
    if tool.eq_ignore_ascii_case("powershell") || (tool == "Bash" && is_on_windows) {
        return Dialect::PowerShell;
    }
    Dialect::Bash
}

/// Copilot shows no `systemMessage`, but does show a line like this before the reply. A refusal goes
/// without, since a client that did not know such lines would let the call through.
pub fn progress_line(reply: &Reply) -> Option<String> {
    let message =
        reply.to_user.as_ref().filter(|_| matches!(reply.act, Act::Nothing | Act::Context(_)))?;
    Some(format!("{}\n", json!({ "type": "progress", "message": message })))
}

pub fn write(spelling: Spelling, kind: &EventKind, reply: Reply) -> Value {
    let deny = |reason: &str| match spelling {
        Spelling::Pascal => shape::permission("deny", reason),
        Spelling::Camel => {
            json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
        }
    };
    let json = match (&reply.act, kind) {
        (
            Act::Context(text),
            EventKind::SessionStart { .. } | EventKind::Prompt(_) | EventKind::PlanApproved(_),
        ) => {
            json!({ "additionalContext": text })
        }
        (Act::Nothing | Act::Context(_) | Act::Permit, _) => shape::nothing(),
        (Act::Deny(reason), _) => deny(reason),
        (Act::Ask(reason), _) => deny(&shape::unasked(reason)),
        (Act::Block(reason), _) => shape::block(reason),
    };
    shape::with_message(json, reply.to_user)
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
