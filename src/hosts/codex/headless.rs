//! Codex, headless.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use crate::hosts::headless::harness::Harness;
use crate::hosts::headless::{Assignment, READER_SYSTEM_PROMPT, Role, Turn, output};
use crate::hosts::install as hooks;
use crate::hosts::install::entries::TIMEOUT_SECONDS;
use crate::project::system::process::Captured;
use crate::rules::workflow::Agent;

/// Given with `-c`, since `--disable` refuses a feature that this version of Codex does not know.
const READER_SETTINGS: &[&str] = &[
    "approval_policy=\"never\"",
    "notify=[]",
    "developer_instructions=\"\"",
    "project_doc_max_bytes=0",
    "include_permissions_instructions=false",
    "skills.include_instructions=false",
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "features.sleep_tool=false",
    "features.hooks=false",
    "features.plugins=false",
    "features.apps=false",
    "features.tool_suggest=false",
    "features.multi_agent=false",
    "features.multi_agent_v2=false",
    "features.goals=false",
    "features.memories=false",
    "features.view_image=false",
    "features.image_generation=false",
    "features.shell_snapshot=false",
];

pub fn command(assignment: &Assignment, harness: &Harness) -> Result<Command> {
    let (sandbox, web) = match &assignment.role {
        Role::Reviewer { .. } | Role::Reader => ("read-only", false),
        Role::Worker(rights) if rights.commands.is_none() => ("danger-full-access", rights.web),
        Role::Worker(rights) => ("workspace-write", rights.web),
    };
    let mut command = crate::hosts::headless::program("codex");
    command.args(["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox]);
    match assignment.role {
        Role::Reader => as_reader(&mut command, assignment.folder),
        Role::Reviewer { .. } | Role::Worker(_) => add_hooks(&mut command, harness)?,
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

fn add_hooks(command: &mut Command, harness: &Harness) -> Result<()> {
    // Codex skips a hook that nobody has reviewed. Unlike `--trust`, this flag ends with the process.
    command.args(["--enable", "hooks", "--dangerously-bypass-hook-trust"]);
    for (event, line) in harness.commands(Agent::Codex)? {
        // A JSON string is a TOML string.
        let handler =
            format!("type=\"command\",command={},timeout={TIMEOUT_SECONDS}", Value::from(line));
        command.args([
            "-c",
            &format!("hooks.{event}=[{{hooks=[{{{handler},onFailure=\"block\"}}]}}]"),
        ]);
    }
    Ok(())
}

/// Codex reads files only through its shell, so the sandbox is all that keeps a reader from writing.
fn as_reader(command: &mut Command, folder: &Utf8Path) {
    // A command that one of the user's rules allows would run outside the sandbox.
    command.args(["--ephemeral", "--ignore-rules"]);
    command.args(READER_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    command.args(["-c", &format!("instructions={}", Value::from(READER_SYSTEM_PROMPT))]);
    // Servers can be switched off only by name. One from a file that Codex does not load still needs a transport.
    let servers: Vec<String> = mcp_servers(folder)
        .into_iter()
        .map(|(name, transport)| {
            format!("{}={{enabled=false,{transport}=\"none\"}}", Value::from(name))
        })
        .collect();
    command.args(["-c", &format!("mcp_servers={{{}}}", servers.join(","))]);
}

/// Each server that Codex may find from this folder, with the key that gives its transport.
fn mcp_servers(folder: &Utf8Path) -> BTreeMap<String, &'static str> {
    let shared =
        hooks::user_folder(Agent::Codex).into_iter().chain([Utf8PathBuf::from("/etc/codex")]);
    let mut servers = BTreeMap::new();
    for layer in shared.chain(folder.ancestors().map(|folder| folder.join(".codex"))) {
        // Codex itself reports a file that it cannot read.
        let Ok(Some(settings)) = hooks::read_settings(&layer.join("config.toml")) else {
            continue;
        };
        for (name, server) in settings["mcp_servers"].as_object().into_iter().flatten() {
            if let Some(transport) =
                ["command", "url"].into_iter().find(|key| server.get(key).is_some())
            {
                servers.entry(name.clone()).or_insert(transport);
            }
        }
    }
    servers
}

pub fn read(captured: &Captured) -> Turn {
    let events = output::events(captured);
    let items: Vec<&Value> =
        output::of_type(&events, "item.completed").map(|event| &event["item"]).collect();
    let is_call = |item: &&&Value| {
        !["agent_message", "reasoning", "error"].iter().any(|kind| item["type"] == *kind)
    };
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
