//! Claude Code.

mod headless;
mod plan;
mod settings;
mod teammates;

use serde_json::{Value, json};

use super::{
    Action, Agent, Cap, Dialect, Event, EventKind, Host, Payload, Replies, StopEvent, ToolCall,
    environment, replies, todos,
};
use crate::rules::todos::{Edit, Item};

const CAP_VARIABLE: &str = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP";
const ATTENDED_VARIABLE: &str = "CLAUDE_CODE_SESSION_ATTENDED";

pub static HOST: Host = Host {
    agent: Agent::Claude,
    programs: &["claude"],
    headless: &headless::CLIENT,
    installation: &settings::INSTALLATION,
    shell_variable: "CLAUDECODE",
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    process_variable: Some("CLAUDE_PID"),
    folder_variable: Some("CLAUDE_PROJECT_DIR"),
    attended_variable: Some(ATTENDED_VARIABLE),
    recognises: |_| true,
    read,
    replies: Replies {
        context,
        ask: Some(|reason| replies::permission("ask", reason)),
        permit,
        ..replies::USUAL
    },
    fetch_plan: plan::after_clear,
    disarming_file: settings::disarming_file,
    block_cap,
    echoes_reasons: false,
    has_slash_commands: true,
    ..super::USUAL
};

/// A setting of 0 lifts it.
fn block_cap() -> Option<Cap> {
    let blocks =
        environment::var(CAP_VARIABLE).and_then(|cap| cap.trim().parse().ok()).unwrap_or(8);
    (blocks > 0).then_some(Cap { blocks, calls_reset_it: true })
}

pub fn read(payload: &Payload) -> Option<Event> {
    let kind = match payload.text("hook_event_name")?.as_str() {
        "SessionStart" => EventKind::SessionStart { follows_clear: payload.is("source", "clear") },
        "UserPromptSubmit" => EventKind::Prompt(payload.text("prompt").unwrap_or_default()),
        "UserPromptExpansion" => EventKind::Slash {
            verb: payload.text("command_name")?.strip_prefix("agnt:")?.to_owned(),
            arguments: payload.text("command_args").unwrap_or_default(),
        },
        // A skill's inline shell fires only the second of these.
        "PreToolUse" | "PreSkillShellCommand" => EventKind::Tool(tool_call(payload)?),
        "PermissionRequest" => EventKind::Permission(tool_call(payload)?),
        "PostToolUse" if payload.is("tool_name", "ExitPlanMode") => {
            let plan = ["tool_response", "tool_input"]
                .iter()
                .find_map(|key| payload.object(key).text("plan"));
            let kind = EventKind::PlanApproved(plan.filter(|plan| !plan.is_empty())?);
            return Event::new(&HOST, payload, "session_id", kind);
        }
        "PostToolUse" => EventKind::TodosEdited,
        "Stop" => EventKind::Stop(stop(payload)),
        "Interrupt" => EventKind::Interrupt,
        "SessionEnd" => EventKind::SessionEnd { by_clear: payload.is("reason", "clear") },
        "ConfigChange" => EventKind::SettingsChanged(payload.text("file_path")?),
        _ => return None,
    };
    let todo_edits = match &kind {
        EventKind::Tool(call) if call.name == "TodoWrite" => {
            todos::whole_list(payload, "todos", "content")
        }
        EventKind::TodosEdited => task_edits(payload)?,
        _ => Vec::new(),
    };
    let plan_path = payload.text("transcript_path");
    Some(Event { plan_path, todo_edits, ..Event::new(&HOST, payload, "session_id", kind)? })
}

/// The task tools, after the call: only the response has a new task's id, and tells of a refusal.
fn task_edits(payload: &Payload) -> Option<Vec<Edit>> {
    let input = payload.object("tool_input");
    let response = payload.object("tool_response");
    match payload.text("tool_name")?.as_str() {
        "TaskCreate" if !payload.is_subagents() => {
            let id = response.object("task").text("id")?;
            let item = Item { id: id.clone(), title: input.text("subject")?, is_open: true };
            Some(vec![Edit::Remove(id), Edit::Add(item)])
        }
        // A subagent may finish one of its parent's tasks.
        "TaskUpdate" if response.flag("success") => Some(vec![Edit::Update {
            id: response.text("taskId")?,
            title: input.text("subject"),
            is_open: input.text("status").as_deref().map(todos::is_open),
        }]),
        _ => None,
    }
}

fn stop(payload: &Payload) -> StopEvent {
    let tasks = payload.objects("background_tasks");
    let is_over = |task: &&Payload| {
        ["completed", "failed", "killed"].iter().any(|over| task.is("status", over))
    };
    let is_idle =
        |task: &&Payload| task.is("type", "teammate") && !teammates::is_working(payload, task);
    let (agents, shells): (Vec<_>, Vec<_>) =
        tasks.iter().filter(|task| !is_over(task) && !is_idle(task)).partition(|task| {
            ["subagent", "workflow", "teammate"].iter().any(|kind| task.is("type", kind))
        });
    StopEvent {
        words: payload.text("last_assistant_message"),
        follows_block: payload.flag("stop_hook_active"),
        in_plan_mode: payload.is("permission_mode", "plan"),
        subagent_pending: !agents.is_empty(),
        shell_pending: !shells.is_empty(),
    }
}

fn tool_call(payload: &Payload) -> Option<ToolCall> {
    let name = payload.text("tool_name")?;
    let input = payload.object("tool_input");
    let action = match name.as_str() {
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => {
            input.edit(&["file_path", "notebook_path"])
        }
        "Monitor" if !input.has("command") => Action::Web,
        "Bash" | "Monitor" => input.shell(Dialect::Bash, None),
        "PowerShell" => input.shell(Dialect::PowerShell, None),
        "Read" | "NotebookRead" | "LSP" => Action::Read,
        "Grep" => Action::Search,
        "Glob" | "LS" => Action::List,
        "WebFetch" | "WebSearch" => Action::Web,
        "EnterWorktree" | "ExitWorktree" => Action::ChangeWorktree,
        "Agent" | "Task" if input.is("isolation", "worktree") => Action::ChangeWorktree,
        "Agent" | "Task" | "Workflow" | "SendMessage" => Action::Delegate,
        "Skill" => Action::Prompt(input.text("skill").unwrap_or_default()),
        "CronCreate" | "ScheduleWakeup" => Action::Prompt(input.text("prompt").unwrap_or_default()),
        "TaskStop" | "KillShell" => Action::EndProcess,
        "AskUserQuestion" | "EnterPlanMode" | "ExitPlanMode" | "ToolSearch" | "ListAgents"
        | "TaskOutput" | "BashOutput" | "ReportFindings" | "StructuredOutput" | "McpTaskCheck"
        | "TodoWrite" | "TaskCreate" | "TaskGet" | "TaskUpdate" | "TaskList" | "CronList"
        | "CronDelete" => Action::Plumbing,
        _ if name.starts_with("mcp__") => Action::Mcp,
        _ => Action::Unknown,
    };
    Some(ToolCall { name, action })
}

pub fn context(kind: &EventKind, text: &str) -> Value {
    let event = match kind {
        EventKind::SessionStart { .. } => "SessionStart",
        EventKind::Prompt(_) => "UserPromptSubmit",
        EventKind::Slash { .. } => "UserPromptExpansion",
        EventKind::PlanApproved(_) => "PostToolUse",
        EventKind::Tool(_) => "PreToolUse",
        _ => return Value::Null,
    };
    replies::context(event, text)
}

fn permit() -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": "PermissionRequest", "decision": { "behavior": "allow" } } })
}
