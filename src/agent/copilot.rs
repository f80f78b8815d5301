//! Copilot CLI, headless.

use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::harness::Harness;
use super::{Assignment, Role, Turn, output};
use crate::system::process::Captured;
use crate::workflow::Agent;

pub fn command(assignment: &Assignment, harness: &Harness) -> Result<Command> {
    // A plugin's hooks need no trust in the folder.
    let mut hooks = json!({});
    harness.add_hooks(Agent::Copilot, &mut hooks)?;
    harness.write("hooks.json", &hooks.to_string())?;
    harness.write("plugin.json", &json!({ "name": "agnt-run", "hooks": "hooks.json" }).to_string())?;
    let mut command = super::program("copilot");
    command.args(["--output-format", "json", "--no-ask-user", "--plugin-dir", harness.folder().as_str()]);
    command.args(assignment.model.iter().flat_map(|model| ["--model", model]));
    match &assignment.role {
        Role::Reviewer { .. } | Role::Reader => command.env_remove("COPILOT_ALLOW_ALL").arg("--deny-tool=write"),
        Role::Worker(rights) => command
            .arg("--allow-all-tools")
            .args(rights.web.then_some("--allow-all-urls"))
            .args(rights.commands.is_none().then_some("--allow-all-paths")),
    };
    Ok(command)
}

pub fn read(captured: &Captured) -> Turn {
    let events = output::events(captured);
    let has_result = output::of_type(&events, "result").next().is_some();
    let failure = match output::of_type(&events, "session.error").next_back().map(|event| &event["data"]) {
        _ if has_result && output::has_succeeded(captured) => None,
        Some(error) => Some(output::api_failure(error["statusCode"].as_u64(), &output::text(&error["message"]))),
        None => Some(output::no_result("copilot", captured)),
    };
    let messages = || output::of_type(&events, "assistant.message");
    let said = messages().map(|message| output::text(&message["data"]["content"])).rfind(|text| !text.is_empty());
    Turn { text: said.unwrap_or_default(), model_turns: Some(messages().count() as u64), failure, ..Turn::default() }
}
