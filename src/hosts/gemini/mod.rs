//! Gemini CLI.

pub mod headless;

use serde_json::Value;

use super::{Act, Event, EventKind, Host, Payload, PlanSource, Reply, StopEvent, shape, todos};
use crate::parse::shell::Dialect;
use crate::rules::policy::{Action, ToolCall};

/// The outer option says whether the payload is this host's.
pub fn read(payload: &Payload) -> Option<Option<Event>> {
    let is_stamped = payload.has("timestamp") && payload.has("transcript_path");
    let plan_source = approved_plan_file(payload).map(PlanSource::File);
    let kind = match payload.text("hook_event_name")?.as_str() {
        "SessionStart" if is_stamped => {
            Some(EventKind::SessionStart { follows_clear: payload.is("source", "clear") })
        }
        "SessionEnd" if is_stamped => {
            Some(EventKind::SessionEnd { by_clear: payload.is("reason", "clear") })
        }
        "BeforeAgent" => Some(EventKind::Prompt(payload.text("prompt").unwrap_or_default())),
        "BeforeTool" => tool_call(payload).map(EventKind::Tool),
        "AfterTool" => plan_source.is_some().then(|| EventKind::PlanApproved(String::new())),
        "AfterAgent" => Some(EventKind::Stop(StopEvent {
            words: payload.text("prompt_response"),
            follows_block: payload.flag("stop_hook_active"),
            ..StopEvent::default()
        })),
        _ => return None,
    };
    let todo_edits = match &kind {
        Some(EventKind::Tool(call)) if call.name == "write_todos" => {
            todos::whole_list(payload, "todos", "description")
        }
        _ => Vec::new(),
    };
    Some(kind.zip(payload.text("session_id")).map(|(kind, session)| Event {
        host: Host::Gemini,
        session,
        cwd: payload.text("cwd"),
        kind,
        plan_source,
        todo_edits,
    }))
}

fn approved_plan_file(payload: &Payload) -> Option<String> {
    if !payload.is("tool_name", "exit_plan_mode") {
        return None;
    }
    let shown = payload.object("tool_response").text("returnDisplay")?;
    shown.strip_prefix("Plan approved: ").map(str::to_owned)
}

fn tool_call(payload: &Payload) -> Option<ToolCall> {
    let (name, input) = (payload.text("tool_name")?, payload.object("tool_input"));
    let action = match name.as_str() {
        "write_file" | "replace" => input.edit(&["file_path"]),
        "run_shell_command" => input.shell(Dialect::Bash, input.text("dir_path")),
        "read_file" | "read_many_files" | "get_internal_docs" => Action::Read,
        "grep_search" | "search_file_content" => Action::Search,
        "glob" | "list_directory" => Action::List,
        "web_fetch" | "google_web_search" => Action::Web,
        "invoke_agent" | "activate_skill" => Action::Delegate,
        "ask_user"
        | "write_todos"
        | "enter_plan_mode"
        | "exit_plan_mode"
        | "update_topic"
        | "complete_task"
        | "list_background_processes"
        | "read_background_output" => Action::Plumbing,
        _ if name.starts_with("tracker_") => Action::Plumbing,
        "read_mcp_resource" | "list_mcp_resources" => Action::Mcp,
        _ if name.starts_with("mcp_") || payload.has("mcp_context") => Action::Mcp,
        _ => Action::Unknown,
    };
    Some(ToolCall { name, action })
}

pub fn write(kind: &EventKind, reply: Reply) -> Value {
    let json = match (&reply.act, kind) {
        (Act::Context(text), EventKind::SessionStart { .. }) => {
            shape::context("SessionStart", text)
        }
        (Act::Context(text), EventKind::Prompt(_)) => shape::context("BeforeAgent", text),
        (Act::Context(text), EventKind::PlanApproved(_)) => shape::context("AfterTool", text),
        (Act::Nothing | Act::Context(_) | Act::Permit, _) => shape::nothing(),
        (Act::Deny(reason) | Act::Block(reason), _) => shape::block(reason),
        (Act::Ask(reason), _) => shape::block(&shape::unasked(reason)),
    };
    shape::with_message(json, reply.to_user)
}
