//! Cursor's CLI, headless, as its documentation describes it.

use std::process::Command;

use anyhow::{Context, Result};

use crate::hosts::headless::{Assignment, Role, Turn, output};
use crate::hosts::install::{Survey, entries};
use crate::project::store::Project;
use crate::project::system::environment;
use crate::project::system::process::Captured;
use crate::rules::workflow::Agent;

pub fn command(assignment: &Assignment) -> Result<Command> {
    // `agent` is its newer name, which other programs have too.
    let is_renamed = environment::find_program("cursor-agent").is_none()
        && environment::find_program("agent").is_some();
    let mut command =
        crate::hosts::headless::program(if is_renamed { "agent" } else { "cursor-agent" });
    // Without `--trust`, a folder that Cursor has not seen before ends it with a question.
    command.args(["--print", "--trust", "--output-format", "json"]);
    command.args(assignment.model.iter().flat_map(|model| ["--model", model]));
    match assignment.role {
        Role::Reviewer { .. } | Role::Reader => command.args(["--mode", "ask"]),
        Role::Worker(_) => {
            command.arg("--force").env(environment::VIA, installed_hook(assignment)?)
        }
    };
    Ok(command)
}

/// No flag gives Cursor a hook, and without one `--force` would let it do anything.
fn installed_hook(assignment: &Assignment) -> Result<String> {
    let survey = Survey::of(Agent::Cursor, &Project::at(assignment.folder));
    let hook = survey
        .hooks()
        .into_iter()
        .find(|(_, hook)| hook.event == entries::events(Agent::Cursor).tool);
    hook.map(|(_, hook)| hook.via().to_owned())
        .context("Cursor is held to a state's limits only by installed hooks; run `agnt install cursor --user` first")
}

pub fn read(captured: &Captured) -> Turn {
    let events = output::events(captured);
    let result = output::of_type(&events, "result").next_back();
    let text = result.map(|result| output::text(&result["result"])).unwrap_or_default();
    let failure = match result {
        Some(result) => (result["is_error"] == true).then(|| output::api_failure(None, &text)),
        // On an error it prints no JSON.
        None if !captured.stderr.trim().is_empty() => {
            Some(output::api_failure(None, &captured.stderr))
        }
        None => Some(output::no_result("cursor", captured)),
    };
    Turn { text, failure, ..Turn::default() }
}
