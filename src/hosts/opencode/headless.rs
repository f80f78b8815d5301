//! OpenCode, headless.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::hosts::headless::{
    self, Assignment, Client, Harness, Output, READER_SYSTEM_PROMPT, Role, Turn, VIA, api_failure,
    place, push, text,
};
use crate::project::system::environment;

pub static CLIENT: Client = Client { prepare, read, reports_cost: true, ..headless::USUAL };

/// Merged over the user's files.
const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
const READER: &str = "agnt-reader";

fn prepare(command: &mut Command, assignment: &Assignment) -> Result<Option<Harness>> {
    let harness = Harness::new()?;
    let given = environment::var(CONFIG)
        .map(|text| jsonc_parser::parse_to_serde_value::<Value>(&text, &Default::default()));
    let mut config =
        given.transpose().with_context(|| format!("cannot read {CONFIG}"))?.unwrap_or(json!({}));
    command.args(["run", "--format", "json", "--dir", assignment.folder.as_str()]);
    command.args(assignment.model_arguments());
    match assignment.role {
        Role::Reader => as_reader(command, &mut config),
        Role::Reviewer { .. } => {
            add_hook(command, &mut config, &harness)?;
            *place(&mut config, "permission.edit") = "deny".into();
        }
        Role::Worker(_) => {
            add_hook(command, &mut config, &harness)?;
            command.arg("--auto");
        }
    }
    command.env(CONFIG, config.to_string());
    Ok(Some(harness))
}

fn add_hook(command: &mut Command, config: &mut Value, harness: &Harness) -> Result<()> {
    push(config, "plugin", harness.write("agnt.js", include_str!("opencode.js"))?.as_str().into());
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
    *place(config, &format!("agent.{READER}")) =
        json!({ "prompt": READER_SYSTEM_PROMPT, "permission": permission });
    *place(config, "share") = "disabled".into();
    *place(config, "snapshot") = false.into();
    *place(config, "lsp") = false.into();
    // With no title, it would ask the model for one.
    command.args(["--pure", "--agent", READER, "--title", READER]).env("OPENCODE_DB", ":memory:");
}

fn read(output: &Output) -> Turn {
    let steps = || output.all("step_finish");
    let ends_well = output.events.last().is_some_and(|last| last["type"] != "error");
    let failure = match output.last("error").map(|event| &event["error"]) {
        _ if output.has_succeeded() && ends_well => None,
        Some(error) => {
            let message = error["data"]["message"].as_str().unwrap_or(text(&error["name"]));
            Some(api_failure(error["data"]["statusCode"].as_u64(), message))
        }
        None => Some(output.no_result()),
    };
    Turn {
        text: output.last("text").map_or("", |event| text(&event["part"]["text"])).into(),
        cost_usd: steps().filter_map(|step| step["part"]["cost"].as_f64()).reduce(|a, b| a + b),
        model_turns: Some(steps().count() as u64),
        failure,
        ..Turn::default()
    }
}
