//! Codex, headless.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::Result;
use camino::Utf8Path;
use serde_json::Value;

use super::{Agent, environment, install};
use crate::hosts::headless::{
    self, Assignment, Client, Harness, Output, READER_SYSTEM_PROMPT, Role, Turn, api_failure, text,
};
use crate::report::text::listed;
use crate::rules::workflow::{CommandPattern, State};

pub static CLIENT: Client = Client {
    prepare,
    read,
    lacking_login,
    caveats,
    commit_advice: " If git reports a read-only file system, that is Codex's sandbox: run it again \
        with escalated permissions, or claim `blocked` and ask the user to commit.",
    ..headless::USUAL
};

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

fn prepare(command: &mut Command, assignment: &Assignment) -> Result<Option<Harness>> {
    let harness = Harness::new()?;
    let (sandbox, web) = match &assignment.role {
        Role::Reviewer { .. } | Role::Reader => ("read-only", false),
        Role::Worker(rights) if rights.commands.is_none() => ("danger-full-access", rights.web),
        Role::Worker(rights) => ("workspace-write", rights.web),
    };
    command.args(["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox]);
    match assignment.role {
        Role::Reader => as_reader(command, assignment.folder),
        Role::Reviewer { .. } | Role::Worker(_) => add_hooks(command, &harness)?,
    }
    // A login shell may set `PATH` afresh, and lose `agnt`.
    command.args(["-c", "allow_login_shell=false"]);
    if !web {
        // The search runs at the provider, where no hook sees it.
        command.args(["-c", "web_search=\"disabled\""]);
    }
    command.args(assignment.model_arguments()).arg("-");
    Ok(Some(harness))
}

fn add_hooks(command: &mut Command, harness: &Harness) -> Result<()> {
    // Codex skips a hook that nobody has reviewed. Unlike `--trust`, this flag ends with the
    // process.
    command.args(["--enable", "hooks", "--dangerously-bypass-hook-trust"]);
    for (event, line) in harness.commands(Agent::Codex)? {
        // A JSON string is a TOML string.
        let handler = format!(
            "type=\"command\",command={},timeout={}",
            Value::from(line),
            install::TIMEOUT_SECONDS
        );
        command.args([
            "-c",
            &format!("hooks.{event}=[{{hooks=[{{{handler},onFailure=\"block\"}}]}}]"),
        ]);
    }
    Ok(())
}

/// Codex reads files only through its shell, so the sandbox is all that keeps a reader from
/// writing.
fn as_reader(command: &mut Command, folder: &Utf8Path) {
    // A command that one of the user's rules allows would run outside the sandbox.
    command.args(["--ephemeral", "--ignore-rules"]);
    command.args(READER_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    command.args(["-c", &format!("instructions={}", Value::from(READER_SYSTEM_PROMPT))]);
    // Servers can be switched off only by name. One from a file that Codex does not load still
    // needs a transport.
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
    let shared = install::user_folder(Agent::Codex).into_iter().chain(["/etc/codex".into()]);
    let mut servers = BTreeMap::new();
    for layer in shared.chain(folder.ancestors().map(|folder| folder.join(".codex"))) {
        // Codex itself reports a file that it cannot read.
        let Ok(Some(settings)) = install::read_settings(&layer.join("config.toml")) else {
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

fn read(output: &Output) -> Turn {
    let items = || output.all("item.completed").map(|event| &event["item"]);
    let calls = items().filter(|item| {
        !matches!(item["type"].as_str(), Some("agent_message" | "reasoning" | "error"))
    });
    let failure = match output.last("turn.failed") {
        Some(failed) => Some(api_failure(None, text(&failed["error"]["message"]))),
        None => output.last("turn.completed").is_none().then(|| output.no_result()),
    };
    let said = items().rfind(|item| item["type"] == "agent_message");
    Turn {
        text: said.map_or("", |item| text(&item["text"])).into(),
        model_turns: Some(calls.count() as u64 + 1),
        failure,
        ..Turn::default()
    }
}

fn lacking_login() -> Option<&'static str> {
    // Its answer leaves out keys in the environment, and other providers.
    let settings = install::user_folder(Agent::Codex)
        .map(|own| install::text_or_nothing(&own.join("config.toml")));
    if ["CODEX_API_KEY", "OPENAI_API_KEY"].iter().any(|name| environment::var(name).is_some())
        || settings.is_ok_and(|settings| settings.contains("model_provider"))
    {
        return None;
    }
    headless::says_on_failure(Agent::Codex, ["login", "status"], "Not logged in")
        .then_some("codex login")
}

fn caveats(states: &[&State], allows_all: bool) -> Vec<String> {
    let sandbox = match allows_all {
        true => "Codex runs without its sandbox.",
        false => {
            "Codex's sandbox also keeps its commands from the network, and from writing to the git \
             directory or outside the project."
        }
    };
    let hooks = "To load agnt's hook, Codex runs with its review of hooks off, so its other \
        enabled hooks run too.";
    let mut lines = vec![sandbox.to_owned(), hooks.to_owned()];
    let committing: Vec<&str> =
        states.iter().filter(|state| commits(state)).map(|state| &*state.name).collect();
    if !allows_all && !committing.is_empty() {
        let verb = if committing.len() == 1 { "has" } else { "have" };
        lines.push(format!(
            "warning: {} {verb} to commit or push, which that sandbox prevents. `--allow-all` \
             lifts it; or give the state another `agent`.",
            listed(committing)
        ));
    }
    lines
}

fn commits(state: &State) -> bool {
    let mut allowed = state.commands.allow.iter().flatten();
    allowed.any(is_commit) || state.checks.iter().any(|check| check.kind.row().needs_commit)
}

fn is_commit(pattern: &CommandPattern) -> bool {
    matches!(pattern, CommandPattern::Words(words) if words == "git" || words.starts_with("git commit") || words.starts_with("git push"))
}
