//! Codex. One key that it does not know voids a whole reply.

mod headless;
mod trust;

use anyhow::Result;
use camino::Utf8Path;
use serde_json::Value;

use super::install::{self, Installation, Layer};
use super::{
    Action, Agent, Event, EventKind, Host, Payload, Replies, ToolCall, claude, environment, event,
    replies, todos, wrappers,
};
use crate::parse::shell;
use crate::project::store::{Project, transcript};

/// What Codex sends when the person approves a plan and keeps the conversation.
const APPROVAL: &str = "Implement the plan.";

pub static HOST: Host = Host {
    agent: Agent::Codex,
    programs: &["codex"],
    headless: &headless::CLIENT,
    installation: &INSTALLATION,
    shell_variable: "CODEX_THREAD_ID",
    session_variable: Some("CODEX_SESSION_ID"),
    recognises,
    read,
    replies: Replies { context, ..replies::USUAL },
    unwrap_prompt: |prompt| {
        wrappers::without_preamble(
            prompt,
            "# Context from my IDE setup:",
            "## My request for Codex:",
        )
    },
    fetch_plan,
    echoes_reasons: false,
    ..super::USUAL
};

static INSTALLATION: Installation = Installation {
    shows_status: true,
    // Codex warns at every start about more than three seconds here.
    further_events: &[("SessionEnd", None, 3)],
    moved_folder: || environment::var("CODEX_HOME").map(Into::into),
    next_step: [
        Some(
            "Codex skips them until you trust this project and approve them: start `codex` here \
             and type /hooks.",
        ),
        Some("Codex skips them until you approve them: start `codex` and type /hooks."),
    ],
    survey: |survey| {
        survey.read(Layer::User, &["config.toml", "hooks.json"]);
        survey.read(Layer::Project, &[".codex/config.toml", ".codex/hooks.json"]);
    },
    switches: &[("/features/hooks", false), ("/features/codex_hooks", false)],
    default_seconds: 600,
    why_skipped: trust::why_skipped,
    plugin_removal: |name, _| vec!["plugin", "remove", name],
    ..install::USUAL
};

/// Only the transcript's own name tells, since Claude Code's folder is named after the project.
fn recognises(payload: &Payload) -> bool {
    let path = payload.text("transcript_path").unwrap_or_default();
    payload.has("turn_id")
        || path.rsplit(['/', '\\']).next().is_some_and(|name| name.contains("rollout-"))
}

fn read(payload: &Payload) -> Option<Event> {
    let mut event = Event::new(&HOST, payload, "session_id", claude::read(payload)?.kind)?;
    match &mut event.kind {
        EventKind::Tool(call) => {
            own_tool(call, payload);
            if call.name == "update_plan" {
                event.todo_edits = todos::whole_list(payload, "plan", "step");
            }
        }
        EventKind::Prompt(prompt) if prompt == APPROVAL => {
            event.plan_path = payload.text("transcript_path");
            event.approves_plan = event.plan_path.is_some();
        }
        EventKind::Prompt(prompt) => {
            event.plan_path = approved_file(prompt);
            if event.plan_path.is_some() {
                prompt.clear();
            }
        }
        _ => {}
    }
    Some(event)
}

/// An approval that clears the context is a prompt in Codex's words, which names a file.
fn approved_file(prompt: &str) -> Option<String> {
    let path =
        prompt.strip_prefix("Read the approved plan at ")?.strip_suffix(" and implement it.")?;
    path.ends_with("approved-plan.md").then(|| path.to_owned())
}

/// Of a transcript it is the latest plan, unless that has been approved before.
fn fetch_plan(event: &Event, path: &Utf8Path, _: &Project, _: &str) -> Result<Option<String>> {
    if !event.approves_plan {
        return event::plan_in_file(path);
    }
    let ending = transcript::ending(path)?;
    let latest = Payload::lines_with(&ending, "\"item_completed\"")
        .map(|entry| entry.object("payload").object("item"))
        .rfind(|item| item.is("type", "Plan") || is_approval(item));
    Ok(latest.and_then(|item| item.text("text")))
}

fn is_approval(item: &Payload) -> bool {
    item.is("type", "UserMessage")
        && item.objects("content").iter().any(|part| part.is("text", APPROVAL))
}

fn own_tool(call: &mut ToolCall, payload: &Payload) {
    call.action = match call.name.as_str() {
        "apply_patch" => {
            let patch =
                payload.object("tool_input").text("command").or_else(|| payload.text("tool_input"));
            Action::Edit(shell::patch_paths(&patch.unwrap_or_default()))
        }
        "view_image" => Action::Read,
        "web_search" => Action::Web,
        "update_plan"
        | "request_user_input"
        | "tool_search"
        | "list_agent_models"
        | "request_user_input_async"
        | "send_message_to_user_async"
        | "clocksleep" => Action::Plumbing,
        name if name.ends_with("spawn_agent") => Action::Delegate,
        name if name.starts_with("collaboration") => Action::Plumbing,
        _ => return,
    };
}

fn context(kind: &EventKind, text: &str) -> Value {
    match kind {
        EventKind::SessionStart { .. } => replies::context("SessionStart", text),
        EventKind::Prompt(_) => replies::context("UserPromptSubmit", text),
        _ => Value::Null,
    }
}
