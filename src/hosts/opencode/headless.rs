//! OpenCode, headless.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::hosts::headless::harness::{Harness, place, push};
use crate::hosts::headless::{Assignment, READER_SYSTEM_PROMPT, Role, Turn, VIA, output};
use crate::project::system::environment;
use crate::project::system::process::Captured;

/// Merged over the user's files.
const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
const READER: &str = "agnt-reader";

pub fn command(assignment: &Assignment, harness: &Harness) -> Result<Command> {
    let given = environment::var(CONFIG)
        .map(|text| jsonc_parser::parse_to_serde_value::<Value>(&text, &Default::default()));
    let mut config =
        given.transpose().with_context(|| format!("cannot read {CONFIG}"))?.unwrap_or(json!({}));
    let mut command = crate::hosts::headless::program("opencode");
    command.args(["run", "--format", "json", "--dir", assignment.folder.as_str()]);
    command.args(assignment.model.iter().flat_map(|model| ["--model", model]));
    match assignment.role {
        Role::Reader => as_reader(&mut command, &mut config),
        Role::Reviewer { .. } => {
            add_hook(&mut command, &mut config, harness)?;
            *place(&mut config, &["permission", "edit"]) = "deny".into();
        }
        Role::Worker(_) => {
            add_hook(&mut command, &mut config, harness)?;
            command.arg("--auto");
        }
    }
    command.env(CONFIG, config.to_string());
    Ok(command)
}

fn add_hook(command: &mut Command, config: &mut Value, harness: &Harness) -> Result<()> {
    push(
        config,
        &["plugin"],
        harness.write("agnt.js", include_str!("opencode.js"))?.as_str().into(),
    );
    let for_plugin =
        json!({ "program": environment::own_program()?, "via": VIA, "mark": harness.mark() });
    command.env("AGNT_OPENCODE", for_plugin.to_string()).env_remove("OPENCODE_PURE");
    Ok(())
}

fn as_reader(command: &mut Command, config: &mut Value) {
    // An agent's rules outrank the user's, and also OpenCode's own guard of `.env` files.
    let read =
        json!({ "*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow" });
    let permission = json!({ "*": "deny", "read": read, "glob": "allow", "grep": "allow" });
    *place(config, &["agent", READER]) =
        json!({ "prompt": READER_SYSTEM_PROMPT, "permission": permission });
    *place(config, &["share"]) = "disabled".into();
    *place(config, &["snapshot"]) = false.into();
    *place(config, &["lsp"]) = false.into();
    // With no title, it would ask the model for one.
    command.args(["--pure", "--agent", READER, "--title", READER]).env("OPENCODE_DB", ":memory:");
}

pub fn read(captured: &Captured) -> Turn {
    let events = output::events(captured);
    let steps = || output::of_type(&events, "step_finish");
    let failure = match output::of_type(&events, "error").next_back().map(|event| &event["error"]) {
        _ if output::has_succeeded(captured)
            && events.last().is_some_and(|last| last["type"] != "error") =>
        {
            None
        }
        Some(error) => {
            let message =
                error["data"]["message"].as_str().or(error["name"].as_str()).unwrap_or_default();
            Some(output::api_failure(error["data"]["statusCode"].as_u64(), message))
        }
        None => Some(output::no_result("opencode", captured)),
    };
    let said = output::of_type(&events, "text").next_back();
    Turn {
        text: said.map(|event| output::text(&event["part"]["text"])).unwrap_or_default(),
        cost_usd: steps().filter_map(|step| step["part"]["cost"].as_f64()).reduce(|a, b| a + b),
        model_turns: Some(steps().count() as u64),
        failure,
        ..Turn::default()
    }
}
