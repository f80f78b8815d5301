//! Copilot CLI, headless.

use std::process::Command;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::hosts::headless::harness::Harness;
use crate::hosts::headless::{Assignment, Role, Turn, output};
use crate::hosts::install as hooks;
use crate::project::system::environment;
use crate::project::system::process::Captured;
use crate::rules::workflow::Agent;

/// Each has Copilot load a folder's hooks, servers or extensions, though the folder is not trusted.
const TRUSTING_VARIABLES: [&str; 4] = [
    "COPILOT_ALLOW_ALL",
    "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS",
    "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP",
    "GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS",
];
const NOT_FOR_A_READER: [&str; 4] =
    ["hooks", "trustedFolders", "installedPlugins", "enabledPlugins"];

pub fn command(assignment: &Assignment, harness: &Harness) -> Result<Command> {
    let mut command = crate::hosts::headless::program("copilot");
    command.args(["--output-format", "json", "--no-ask-user"]);
    command.args(assignment.model.iter().flat_map(|model| ["--model", model]));
    match &assignment.role {
        Role::Reader => as_reader(&mut command, harness)?,
        Role::Reviewer { .. } => {
            add_hooks(&mut command, harness)?;
            command.env_remove("COPILOT_ALLOW_ALL").arg("--deny-tool=write");
        }
        Role::Worker(rights) => {
            add_hooks(&mut command, harness)?;
            command.arg("--allow-all-tools");
            command.args(rights.web.then_some("--allow-all-urls"));
            command.args(rights.commands.is_none().then_some("--allow-all-paths"));
        }
    }
    Ok(command)
}

/// A plugin's hooks need no trust in the folder.
fn add_hooks(command: &mut Command, harness: &Harness) -> Result<()> {
    let mut hooks = json!({});
    harness.add_hooks(Agent::Copilot, &mut hooks)?;
    harness.write("hooks.json", &hooks.to_string())?;
    harness
        .write("plugin.json", &json!({ "name": "agnt-run", "hooks": "hooks.json" }).to_string())?;
    command.args(["--plugin-dir", harness.folder().as_str()]);
    Ok(())
}

/// No flag keeps Copilot from running hooks or from saving the session. So a reader gets a home of its own,
/// with copies of the files that hold the login and the providers.
fn as_reader(command: &mut Command, harness: &Harness) -> Result<()> {
    let own =
        hooks::user_folder(Agent::Copilot).context("cannot tell the home folder; set HOME")?;
    if may_have_hidden_provider() && !own.join("providers.json").exists() {
        bail!(
            "Copilot hides COPILOT_PROVIDER_* from its hooks; name the provider in providers.json, or unset COPILOT_MODEL"
        );
    }
    for name in ["config.json", "settings.json", "providers.json"] {
        let path = own.join(name);
        let settings =
            hooks::read_settings(&path).with_context(|| format!("cannot read {path}"))?;
        if let Some(Value::Object(mut settings)) = settings {
            settings.retain(|key, _| !NOT_FOR_A_READER.contains(&key.as_str()));
            harness.write(name, &Value::from(settings).to_string())?;
        }
    }
    command.env("COPILOT_HOME", harness.folder());
    for name in TRUSTING_VARIABLES {
        command.env_remove(name);
    }
    // GPT models know `grep` as `rg`.
    command.args(["--available-tools=view,glob,grep,rg", "--disallow-temp-dir"]);
    command.args(["--no-custom-instructions", "--disable-builtin-mcps", "--no-remote-export"]);
    Ok(())
}

/// A reader that lacks the session's provider would send the diff to GitHub instead. Of the variables that choose
/// a provider, Copilot shows its hooks only the model.
fn may_have_hidden_provider() -> bool {
    let is_set = |name| environment::var(name).is_some();
    is_set("COPILOT_CLI") && is_set("COPILOT_MODEL") && !is_set("COPILOT_PROVIDER_BASE_URL")
}

pub fn read(captured: &Captured) -> Turn {
    let events = output::events(captured);
    let has_result = output::of_type(&events, "result").next().is_some();
    let failure =
        match output::of_type(&events, "session.error").next_back().map(|event| &event["data"]) {
            _ if has_result && output::has_succeeded(captured) => None,
            Some(error) => Some(output::api_failure(
                error["statusCode"].as_u64(),
                &output::text(&error["message"]),
            )),
            None => Some(output::no_result("copilot", captured)),
        };
    let messages = || output::of_type(&events, "assistant.message");
    let said = messages()
        .map(|message| output::text(&message["data"]["content"]))
        .rfind(|text| !text.is_empty());
    Turn {
        text: said.unwrap_or_default(),
        model_turns: Some(messages().count() as u64),
        failure,
        ..Turn::default()
    }
}
