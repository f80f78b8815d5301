//! Gemini CLI, headless.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::hosts::headless::{
    self, Assignment, Client, Failure, Harness, Output, READER_SYSTEM_PROMPT, Role, Turn,
    api_failure, place, push, text,
};
use crate::hosts::{Agent, install};
use crate::project::system::process::Ending;
use crate::project::system::{environment, platform};

pub static CLIENT: Client = Client { prepare, read, ..headless::USUAL };

const TURN_LIMIT: i32 = 53;
/// Gemini sends this text, and then the command with its arguments exactly as they were given.
const PROMPT_COMMAND: &str =
    "prompt = \"Your instructions follow the line that starts with a slash.\"\n";

/// Without the list of trusted folders, Gemini skips the project's settings, which would outrank
/// the reader's. The last three are where it saves sessions.
const NOT_FOR_A_READER: [&str; 5] =
    ["trustedFolders.json", "GEMINI.md", "tmp", "history", "projects.json"];

fn prepare(command: &mut Command, assignment: &Assignment) -> Result<Option<Harness>> {
    assignment.require_hooks(Agent::Gemini)?;
    let mut harness = Harness::new()?;
    let mut settings = match assignment.role {
        Role::Reader => as_reader(command, assignment, &harness)?,
        Role::Reviewer { .. } | Role::Worker(_) => hooked_settings(&harness)?,
    };
    let mode = match &assignment.role {
        // With nobody to ask, this mode offers only the tools that read.
        Role::Reviewer { .. } | Role::Reader => "default",
        Role::Worker(rights) => {
            if let Some(turns) = rights.model_turns {
                *place(&mut settings, "model.maxSessionTurns") = turns.into();
            }
            "yolo"
        }
    };
    // A start hook of the user's that adds context keeps the preamble from working. Then `@word`
    // should at least not attach whichever file has a similar name.
    *place(&mut settings, "context.fileFiltering.enableRecursiveFileSearch") = false.into();
    harness.write(".gemini/settings.json", &settings.to_string())?;
    harness.write(&format!(".gemini/commands/{}.toml", harness.name()), PROMPT_COMMAND)?;
    // Gemini takes every `@` in a prompt for a file to attach, but not in the arguments of a custom
    // command. The command's name is random, so that no command in the project can take its place.
    harness.preamble = format!("/{}\n", harness.name());
    command.env("GEMINI_CLI_HOME", harness.folder());
    command.args(["--skip-trust", "--approval-mode", mode, "--output-format", "stream-json"]);
    command.args(assignment.model_arguments());
    Ok(Some(harness))
}

fn hooked_settings(harness: &Harness) -> Result<Value> {
    let mut settings = lend_home(harness, &[])?;
    harness.add_hooks(Agent::Gemini, &mut settings)?;
    // In CI, Gemini hides from its hooks every variable that it does not know.
    for name in [environment::RUN, environment::ROLE, environment::VIA] {
        push(&mut settings, "security.environmentVariableRedaction.allowed", name.into());
    }
    Ok(settings)
}

/// Returns the reader's settings.
fn as_reader(command: &mut Command, assignment: &Assignment, harness: &Harness) -> Result<Value> {
    let mut settings = lend_home(harness, &NOT_FOR_A_READER)?;
    let survey = assignment.survey(Agent::Gemini);
    // The project may choose the provider and the model.
    for keys in ["security.auth.selectedType", "model.name"] {
        if let Some((_, value)) = survey.setting(&format!("/{}", keys.replace('.', "/"))) {
            *place(&mut settings, keys) = value.clone();
        }
    }
    for (keys, value) in [
        ("tools", json!({ "core": ["read_file", "glob", "grep_search"] })),
        ("hooksConfig.enabled", json!(false)),
        ("skills.enabled", json!(false)),
        ("experimental.enableAgents", json!(false)),
        ("context.includeDirectoryTree", json!(false)),
        ("context.includeDirectories", json!([])),
        // A long diff is given as a file in the run's folder, which git ignores.
        ("context.fileFiltering.respectGitIgnore", json!(false)),
        ("security.folderTrust.enabled", json!(true)),
    ] {
        *place(&mut settings, keys) = value;
    }
    command.env_remove("GEMINI_CLI_TRUST_WORKSPACE").env_remove("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    command.env("GEMINI_SYSTEM_MD", harness.write("system.md", READER_SYSTEM_PROMPT)?);
    // An empty list would allow every server, so this names one that does not exist.
    command.args(["--extensions", "none", "--allowed-mcp-server-names", harness.name()]);
    Ok(settings)
}

/// Gemini takes no hook from a flag, and system settings only from files that root owns. So the
/// process gets a home of links to the user's own, but for what is withheld, the commands, and the
/// settings, which are returned.
fn lend_home(harness: &Harness, withheld: &[&str]) -> Result<Value> {
    let own = install::user_folder(Agent::Gemini)?;
    std::fs::create_dir_all(harness.folder().join(".gemini/commands"))?;
    let inside =
        own.read_dir_utf8().into_iter().flatten().flatten().map(camino::Utf8DirEntry::into_path);
    let home = own.parent().unwrap_or(&own);
    let shared = inside
        .filter(|path| !matches!(path.file_name(), Some("settings.json" | "commands")))
        .filter(|path| !withheld.iter().any(|name| path.ends_with(name)))
        .chain([home.join(".env"), home.join(".agents")]);
    for path in shared.filter(|path| path.exists()) {
        let link = harness.folder().join(path.strip_prefix(home)?);
        platform::symlink(path.as_std_path(), link.as_std_path())
            .with_context(|| format!("cannot link to {path}"))?;
    }
    let path = own.join("settings.json");
    Ok(install::read_settings(&path)
        .with_context(|| format!("cannot read {path}"))?
        .unwrap_or(json!({})))
}

fn read(output: &Output) -> Turn {
    let events = &output.events;
    let after_tools =
        events.rsplit(|event| event["type"] == "tool_result").next().unwrap_or_default();
    let said = after_tools
        .iter()
        .filter(|event| event["type"] == "message" && event["role"] == "assistant");
    let rounds = events
        .windows(2)
        .filter(|pair| pair[0]["type"] == "tool_use" && pair[1]["type"] == "tool_result");
    Turn {
        text: said.map(|message| text(&message["content"])).collect(),
        model_turns: Some(rounds.count() as u64 + 1),
        failure: failure(output),
        ..Turn::default()
    }
}

fn failure(output: &Output) -> Option<Failure> {
    let status = match output.captured.ending {
        // At a limit that agnt set, the work so far still gets its gate.
        Ending::Exited(TURN_LIMIT) => return None,
        // It exits with the HTTP status, of which Unix keeps one byte.
        Ending::Exited(code @ 144..=255) => Some(code as u64 + 256),
        Ending::Exited(code @ 400..=599) => Some(code as u64),
        _ => None,
    };
    let Some(result) = output.last("result") else {
        return Some(output.no_result());
    };
    (!output.has_succeeded()).then(|| api_failure(status, text(&result["error"]["message"])))
}
