//! Copilot CLI, headless.

use std::process::Command;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::hosts::headless::{
    self, Assignment, Client, Harness, Output, Role, Turn, api_failure, text,
};
use crate::hosts::{Agent, environment, install};

pub static CLIENT: Client = Client { prepare, read, ..headless::USUAL };

/// Each has Copilot load a folder's hooks, servers or extensions, though the folder is not trusted.
const TRUSTING_VARIABLES: [&str; 4] = [
    "COPILOT_ALLOW_ALL",
    "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS",
    "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP",
    "GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS",
];
const NOT_FOR_A_READER: [&str; 4] =
    ["hooks", "trustedFolders", "installedPlugins", "enabledPlugins"];

fn prepare(command: &mut Command, assignment: &Assignment) -> Result<Option<Harness>> {
    assignment.require_hooks(Agent::Copilot)?;
    let harness = Harness::new()?;
    command.args(["--output-format", "json", "--no-ask-user"]);
    command.args(assignment.model_arguments());
    match &assignment.role {
        Role::Reader => as_reader(command, &harness)?,
        Role::Reviewer { .. } => {
            add_hooks(command, &harness)?;
            command.env_remove("COPILOT_ALLOW_ALL").arg("--deny-tool=write");
        }
        Role::Worker(rights) => {
            add_hooks(command, &harness)?;
            command.arg("--allow-all-tools");
            command.args(rights.web.then_some("--allow-all-urls"));
            command.args(rights.commands.is_none().then_some("--allow-all-paths"));
        }
    }
    Ok(Some(harness))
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

/// No flag keeps Copilot from running hooks or from saving the session. So a reader gets a home of
/// its own, with copies of the files that hold the login and the providers.
fn as_reader(command: &mut Command, harness: &Harness) -> Result<()> {
    let own = install::user_folder(Agent::Copilot)?;
    if may_have_hidden_provider() && !own.join("providers.json").exists() {
        bail!(
            "Copilot hides COPILOT_PROVIDER_* from its hooks; name the provider in providers.json, \
             or unset COPILOT_MODEL"
        );
    }
    for name in ["config.json", "settings.json", "providers.json"] {
        let path = own.join(name);
        let settings =
            install::read_settings(&path).with_context(|| format!("cannot read {path}"))?;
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

/// A reader that lacks the session's provider would send the diff to GitHub instead. Of the
/// variables that choose a provider, Copilot shows its hooks only the model.
fn may_have_hidden_provider() -> bool {
    let is_set = |name| environment::var(name).is_some();
    is_set("COPILOT_CLI") && is_set("COPILOT_MODEL") && !is_set("COPILOT_PROVIDER_BASE_URL")
}

fn read(output: &Output) -> Turn {
    let failure = match output.last("session.error").map(|event| &event["data"]) {
        _ if output.last("result").is_some() && output.has_succeeded() => None,
        Some(error) => Some(api_failure(error["statusCode"].as_u64(), text(&error["message"]))),
        None => Some(output.no_result()),
    };
    let messages =
        || output.all("assistant.message").map(|message| text(&message["data"]["content"]));
    Turn {
        text: messages().rfind(|said| !said.is_empty()).unwrap_or_default().into(),
        model_turns: Some(messages().count() as u64),
        failure,
        ..Turn::default()
    }
}
