//! Codex, headless.

use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::harness::Harness;
use super::hooks::entries::TIMEOUT_SECONDS;
use super::{Assignment, Role, Turn, output};
use crate::system::process::Captured;
use crate::workflow::Agent;

pub fn command(assignment: &Assignment, harness: &Harness) -> Result<Command> {
    let (sandbox, web) = match &assignment.role {
        Role::Reviewer { .. } | Role::Reader => ("read-only", false),
        Role::Worker(rights) if rights.commands.is_none() => ("danger-full-access", rights.web),
        Role::Worker(rights) => ("workspace-write", rights.web),
    };
    let mut command = super::program("codex");
    command.args(["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox]);
    // Codex skips a hook that nobody has reviewed. Unlike `--trust`, this flag ends with the process.
    command.args(["--enable", "hooks", "--dangerously-bypass-hook-trust"]);
    for (event, line) in harness.commands(Agent::Codex)? {
        // A JSON string is a TOML string.
        let handler = format!("type=\"command\",command={},timeout={TIMEOUT_SECONDS}", Value::from(line));
        command.args(["-c", &format!("hooks.{event}=[{{hooks=[{{{handler},onFailure=\"block\"}}]}}]")]);
    }
    // A login shell may set `PATH` afresh, and lose `agnt`.
    command.args(["-c", "allow_login_shell=false"]);
    if !web {
        // The search runs at the provider, where no hook sees it.
        command.args(["-c", "web_search=\"disabled\""]);
    }
    command.args(assignment.model.iter().flat_map(|model| ["--model", model])).arg("-");
    Ok(command)
}

pub fn read(captured: &Captured) -> Turn {
    let events = output::events(captured);
    let items: Vec<&Value> = output::of_type(&events, "item.completed").map(|event| &event["item"]).collect();
    let is_call = |item: &&&Value| !["agent_message", "reasoning", "error"].iter().any(|kind| item["type"] == *kind);
    let failure = match output::of_type(&events, "turn.failed").next_back() {
        Some(failed) => Some(output::api_failure(None, &output::text(&failed["error"]["message"]))),
        None if output::of_type(&events, "turn.completed").next().is_some() => None,
        None => Some(output::no_result("codex", captured)),
    };
    let said = items.iter().rfind(|item| item["type"] == "agent_message");
    Turn {
        text: said.map(|item| output::text(&item["text"])).unwrap_or_default(),
        model_turns: Some(items.iter().filter(is_call).count() as u64 + 1),
        failure,
        ..Turn::default()
    }
}
