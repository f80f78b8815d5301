//! Cursor, as its documentation describes it.

mod headless;

use serde_json::{Value, json};

use super::install::{self, Events, Hook, Installation};
use super::{
    Action, Agent, Dialect, Event, EventKind, Host, Payload, Replies, StopEvent, ToolCall, replies,
};

pub static HOST: Host = Host {
    agent: Agent::Cursor,
    // The second is its newer name, which other programs have too.
    programs: &["cursor-agent", "agent"],
    headless: &headless::CLIENT,
    installation: &INSTALLATION,
    shell_variable: "CURSOR_AGENT",
    session_variable: Some("CURSOR_CONVERSATION_ID"),
    recognises: |payload| payload.has("cursor_version"),
    read,
    replies: Replies {
        context: |kind, text| match kind {
            EventKind::SessionStart { .. } | EventKind::Prompt(_) => {
                json!({ "additional_context": text })
            }
            _ => Value::Null,
        },
        deny: |reason| json!({ "permission": "deny", "agent_message": reason, "user_message": reason }),
        block: |reason| json!({ "followup_message": reason }),
        // Cursor takes silence for a failure.
        print: |json, _| Some(if json.is_null() { "{}".into() } else { json.to_string() }),
        ..replies::USUAL
    },
    ..super::USUAL
};

static INSTALLATION: Installation = Installation {
    events: Events {
        start: "sessionStart",
        prompt: "beforeSubmitPrompt",
        tool: "preToolUse",
        stop: "stop",
    },
    further_events: &[("sessionEnd", None, 30)],
    entry,
    pipes_to_first_command: cfg!(windows),
    version: Some(1),
    next_step: [
        Some(
            "Cursor runs them once you trust this workspace. Its support is built from its docs, \
             and untested.",
        ),
        Some("Cursor's support is built from its docs, and untested."),
    ],
    survey: |survey| {
        survey.read(install::Layer::User, &["hooks.json"]);
        survey.read(install::Layer::Project, &[".cursor/hooks.json"]);
    },
    stop_flaw: loop_limit,
    ..install::USUAL
};

fn entry(event: &str, command: &str, timeout: u64) -> Value {
    let mut entry = json!({ "command": command, "timeout": timeout });
    if event == "stop" {
        entry["loop_limit"] = Value::Null;
    }
    entry
}

fn loop_limit(hook: &Hook) -> Option<String> {
    let limit = match hook.handler.get("loop_limit") {
        Some(Value::Null) => return None,
        limit => limit.and_then(Value::as_u64).unwrap_or(5),
    };
    Some(format!("has a loop limit of {limit}, after which a stop goes through unverified"))
}

fn read(payload: &Payload) -> Option<Event> {
    let mut event = Event::new(&HOST, payload, "conversation_id", kind(payload)?)?;
    if event.cwd.as_ref().is_none_or(String::is_empty) {
        let roots: Vec<String> = payload.get("workspace_roots").unwrap_or_default();
        event.cwd = roots.into_iter().next();
    }
    Some(event)
}

fn kind(payload: &Payload) -> Option<EventKind> {
    Some(match payload.text("hook_event_name")?.as_str() {
        "sessionStart" => EventKind::SessionStart { follows_clear: false },
        "sessionEnd" => EventKind::SessionEnd { by_clear: false },
        "beforeSubmitPrompt" => EventKind::Prompt(payload.text("prompt").unwrap_or_default()),
        "preToolUse" => EventKind::Tool(tool_call(payload)?),
        "stop" if payload.is("status", "aborted") => EventKind::Interrupt,
        "stop" if payload.is("status", "completed") => EventKind::Stop(StopEvent {
            follows_block: payload.get("loop_count") > Some(0_u64),
            ..StopEvent::default()
        }),
        _ => return None,
    })
}

fn tool_call(payload: &Payload) -> Option<ToolCall> {
    let name = payload.text("tool_name")?;
    let input = payload.object("tool_input");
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
