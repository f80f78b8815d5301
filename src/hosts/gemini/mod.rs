//! Gemini CLI.

mod draft;
mod headless;
mod settings;

use serde_json::Value;

use super::{
    Action, Agent, Dialect, Event, EventKind, Host, Payload, Replies, StopEvent, ToolCall, replies,
    todos,
};

pub static HOST: Host = Host {
    agent: Agent::Gemini,
    programs: &["gemini"],
    headless: &headless::CLIENT,
    installation: &settings::INSTALLATION,
    shell_variable: "GEMINI_CLI",
    recognises,
    read,
    replies: Replies { context, deny: replies::block, ..replies::USUAL },
    unwrap_prompt: |prompt| {
        prompt.split("\n--- Content from referenced files ---").next().unwrap_or(prompt)
    },
    plan_draft: draft::action,
    ..super::USUAL
};

fn recognises(payload: &Payload) -> bool {
    match payload.text("hook_event_name").unwrap_or_default().as_str() {
        "SessionStart" | "SessionEnd" => payload.has("timestamp") && payload.has("transcript_path"),
        name => ["BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"].contains(&name),
    }
}

fn read(payload: &Payload) -> Option<Event> {
    let plan_path = approved_plan_file(payload);
    let kind = match payload.text("hook_event_name")?.as_str() {
        "SessionStart" => EventKind::SessionStart { follows_clear: payload.is("source", "clear") },
        "SessionEnd" => EventKind::SessionEnd { by_clear: payload.is("reason", "clear") },
        "BeforeAgent" => EventKind::Prompt(payload.text("prompt").unwrap_or_default()),
        "BeforeTool" => EventKind::Tool(tool_call(payload)?),
        "AfterTool" if plan_path.is_some() => EventKind::PlanApproved(String::new()),
        "AfterAgent" => EventKind::Stop(StopEvent {
            words: payload.text("prompt_response"),
            follows_block: payload.flag("stop_hook_active"),
            ..StopEvent::default()
        }),
        _ => return None,
    };
    let todo_edits = match &kind {
        EventKind::Tool(call) if call.name == "write_todos" => {
            todos::whole_list(payload, "todos", "description")
        }
        _ => Vec::new(),
    };
    Some(Event { plan_path, todo_edits, ..Event::new(&HOST, payload, "session_id", kind)? })
}

fn approved_plan_file(payload: &Payload) -> Option<String> {
    if !payload.is("tool_name", "exit_plan_mode") {
        return None;
    }
    let shown = payload.object("tool_response").text("returnDisplay")?;
    shown.strip_prefix("Plan approved: ").map(str::to_owned)
}

fn tool_call(payload: &Payload) -> Option<ToolCall> {
    let name = payload.text("tool_name")?;
    let input = payload.object("tool_input");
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

fn context(kind: &EventKind, text: &str) -> Value {
    let event = match kind {
        EventKind::SessionStart { .. } => "SessionStart",
        EventKind::Prompt(_) => "BeforeAgent",
        EventKind::PlanApproved(_) => "AfterTool",
        _ => return Value::Null,
    };
    replies::context(event, text)
}
