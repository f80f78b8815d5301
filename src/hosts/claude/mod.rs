//! Claude Code.

pub mod headless;

use serde_json::{Value, json};

use super::{Act, Event, EventKind, Host, Payload, PlanSource, Reply, StopEvent, shape, todos};
use crate::parse::shell::Dialect;
use crate::rules::policy::{Action, ToolCall};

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
        "PostToolUse" if payload.is("tool_name", "ExitPlanMode") => EventKind::PlanApproved(
            payload
                .object("tool_response")
                .text("plan")
                .or_else(|| payload.object("tool_input").text("plan"))?,
        ),
        "PostToolUse" => EventKind::TodosEdited,
        "Stop" => EventKind::Stop(stop(payload)),
        "Interrupt" => EventKind::Interrupt,
        "SessionEnd" => EventKind::SessionEnd { by_clear: payload.is("reason", "clear") },
        "ConfigChange" => EventKind::SettingsChanged(payload.text("file_path")?),
        _ => return None,
    };
    let plan_source = payload.text("transcript_path").map(PlanSource::ClaudeTranscript);
    let todo_edits = match &kind {
        EventKind::Tool(call) if call.name == "TodoWrite" => {
            todos::whole_list(payload, "todos", "content")
        }
        EventKind::TodosEdited => todos::claude_task(payload)?,
        _ => Vec::new(),
    };
    Some(Event {
        host: Host::Claude,
        session: payload.text("session_id")?,
        cwd: payload.text("cwd"),
        kind,
        plan_source,
        todo_edits,
    })
}

fn stop(payload: &Payload) -> StopEvent {
    let tasks = payload.objects("background_tasks");
    let is_over = |task: &&Payload| {
        ["completed", "failed", "killed"].iter().any(|over| task.is("status", over))
    };
    let (agents, shells): (Vec<_>, Vec<_>) = tasks
        .iter()
        .filter(|task| !is_over(task))
        .partition(|task| task.is("type", "subagent") || task.is("type", "workflow"));
    StopEvent {
        words: payload.text("last_assistant_message"),
        follows_block: payload.flag("stop_hook_active"),
        in_plan_mode: payload.is("permission_mode", "plan"),
        subagent_pending: !agents.is_empty(),
        shell_pending: !shells.is_empty(),
    }
}

fn tool_call(payload: &Payload) -> Option<ToolCall> {
    let (name, input) = (payload.text("tool_name")?, payload.object("tool_input"));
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
        "AskUserQuestion" | "EnterPlanMode" | "ExitPlanMode" | "ToolSearch" | "ListAgents"
        | "TaskStop" | "TaskOutput" | "BashOutput" | "KillShell" | "ReportFindings"
        | "StructuredOutput" | "McpTaskCheck" | "TodoWrite" | "TaskCreate" | "TaskGet"
        | "TaskUpdate" | "TaskList" | "CronList" | "CronDelete" => Action::Plumbing,
        _ if name.starts_with("mcp__") => Action::Mcp,
        _ => Action::Unknown,
    };
    Some(ToolCall { name, action })
}

pub fn write(kind: &EventKind, reply: Reply) -> Value {
    let json = match (&reply.act, kind) {
        (Act::Context(text), EventKind::SessionStart { .. }) => {
            shape::context("SessionStart", text)
        }
        (Act::Context(text), EventKind::Prompt(_)) => shape::context("UserPromptSubmit", text),
        (Act::Context(text), EventKind::Slash { .. }) => {
            shape::context("UserPromptExpansion", text)
        }
        (Act::Context(text), EventKind::PlanApproved(_)) => shape::context("PostToolUse", text),
        (Act::Context(text), EventKind::Tool(_)) => shape::context("PreToolUse", text),
        (Act::Nothing | Act::Context(_), _) => shape::nothing(),
        (Act::Deny(reason), _) => shape::permission("deny", reason),
        (Act::Ask(reason), _) => shape::permission("ask", reason),
        (Act::Block(reason), _) => shape::block(reason),
        (Act::Permit, _) => json!({ "hookSpecificOutput": {
            "hookEventName": "PermissionRequest",
            "decision": { "behavior": "allow" },
        }}),
    };
    shape::with_message(json, reply.to_user)
}
