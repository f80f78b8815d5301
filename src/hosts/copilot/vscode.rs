//! Copilot in VS Code, as its documentation and its source describe it. It runs the hooks of the
//! CLI and of Claude Code, with tools and replies of its own.

use serde_json::{Value, json};

use crate::hosts::{
    Action, Dialect, Event, EventKind, Host, Payload, Replies, ToolCall, claude, replies,
};
use crate::parse::shell;

pub static HOST: Host = Host {
    shell_variable: "COPILOT_AGENT",
    recognises,
    read,
    replies: Replies {
        context: claude::context,
        block,
        ask: Some(|reason| replies::permission("ask", reason)),
        ..replies::USUAL
    },
    block_cap: || None,
    refusal_skips_later_hooks: false,
    ..super::HOST
};

/// No field names it, so each event is told from the CLI's and from Gemini's by what it has.
fn recognises(payload: &Payload) -> bool {
    if !payload.has("timestamp") {
        return false;
    }
    match payload.text("hook_event_name").as_deref() {
        None => payload.has("hookEventName"),
        Some("SessionStart") => payload.is("source", "new") && payload.has("transcript_path"),
        Some("UserPromptSubmit") => payload.has("transcript_path"),
        Some("PreToolUse") => payload.has("tool_use_id"),
        Some("Stop") => !payload.has("stop_reason"),
        Some(_) => false,
    }
}

/// Its documentation has had both spellings of the common fields.
fn read(payload: &Payload) -> Option<Event> {
    let name = payload.text("hook_event_name").or_else(|| payload.text("hookEventName"))?;
    let kind = match name.as_str() {
        "SessionStart" => EventKind::SessionStart { follows_clear: false },
        "UserPromptSubmit" => EventKind::Prompt(payload.text("prompt").unwrap_or_default()),
        "PreToolUse" => EventKind::Tool(tool_call(payload)?),
        "Stop" => super::stop(payload),
        _ => return None,
    };
    let session = if payload.has("session_id") { "session_id" } else { "sessionId" };
    Event::new(&HOST, payload, session, kind)
}

fn tool_call(payload: &Payload) -> Option<ToolCall> {
    let name = payload.text("tool_name")?;
    let input = payload.object("tool_input");
    let action = match name.as_str() {
        "create_file"
        | "replace_string_in_file"
        | "insert_edit_into_file"
        | "edit_notebook_file" => input.edit(&["filePath"]),
        "multi_replace_string_in_file" => Action::Edit(
            input.objects("replacements").iter().filter_map(|one| one.text("filePath")).collect(),
        ),
        "editFiles" | "edit_files" => Action::Edit(input.get("files").unwrap_or_default()),
        "create_directory" => Action::Shell {
            line: format!(
                "mkdir -p -- {}",
                shell::quote(&input.text("dirPath").unwrap_or_default())
            ),
            dialect: Dialect::Bash,
        },
        "run_in_terminal" | "send_to_terminal" => {
            input.shell(if cfg!(windows) { Dialect::PowerShell } else { Dialect::Bash }, None)
        }
        "read_file"
        | "view_image"
        | "get_errors"
        | "get_changed_files"
        | "read_notebook_cell_output"
        | "copilot_getNotebookSummary" => Action::Read,
        "grep_search" | "semantic_search" | "search_workspace_symbols" | "test_search" => {
            Action::Search
        }
        "file_search" | "list_dir" | "read_project_structure" => Action::List,
        "fetch_webpage" | "github_repo" | "github_text_search" => Action::Web,
        "runSubagent" | "search_subagent" | "explore_subagent" | "execution_subagent" => {
            Action::Delegate
        }
        "kill_terminal" => Action::EndProcess,
        "manage_todo_list"
        | "get_terminal_output"
        | "terminal_last_command"
        | "terminal_selection"
        | "get_task_output"
        | "testFailure"
        | "tool_search"
        | "memory"
        | "vscode_askQuestions"
        | "vscode_reviewPlan"
        | "switch_agent" => Action::Plumbing,
        // It shares `apply_patch` and the names of MCP tools with the CLI.
        _ => return super::tool_call(payload, "tool_name", "tool_input"),
    };
    Some(ToolCall { name, action })
}

/// VS Code reads only the inner decision. The outer one holds a CLI that was taken for it.
fn block(reason: &str) -> Value {
    let mut reply = replies::block(reason);
    reply["hookSpecificOutput"] =
        json!({ "hookEventName": "Stop", "decision": "block", "reason": reason });
    reply
}
