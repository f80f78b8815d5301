//! Claude Code, headless.

use std::process::Command;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::{Agent, environment};
use crate::hosts::headless::{
    self, Assignment, Client, Failure, Harness, Output, READER_SYSTEM_PROMPT, Rights, Role, Turn,
    VIA,
};
use crate::report::text::ending;

pub static CLIENT: Client = Client {
    prepare,
    read,
    reports_cost: true,
    lacking_login: || {
        headless::says_on_failure(Agent::Claude, ["auth", "status"], "\"loggedIn\": false")
            .then_some("claude auth login")
    },
    ..headless::USUAL
};

const READING_TOOLS: &str = "Read,Glob,Grep";

#[derive(Deserialize)]
struct Outcome {
    subtype: String,
    is_error: bool,
    result: Option<String>,
    total_cost_usd: Option<f64>,
    num_turns: Option<u64>,
    api_error_status: Option<u16>,
}

fn prepare(command: &mut Command, assignment: &Assignment) -> Result<Option<Harness>> {
    command.args(["-p", "--output-format", "json"]);
    // Otherwise the process can end, or wait ten minutes, with work still going on.
    command.env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    command.args(assignment.model_arguments());
    match &assignment.role {
        Role::Reader => as_reader(command),
        Role::Reviewer { .. } => {
            add_hook(command)?;
            command.args([
                "--permission-mode",
                "default",
                "--disallowedTools",
                "Write,Edit,NotebookEdit",
            ]);
            command.args(["--allowedTools", READING_TOOLS]);
        }
        Role::Worker(rights) => {
            add_hook(command)?;
            as_worker(command, rights);
        }
    }
    Ok(None)
}

fn add_hook(command: &mut Command) -> Result<()> {
    // With `args` no shell is started, so it does not matter whether that would be PowerShell.
    let program = environment::own_program()?;
    let hook = json!({ "type": "command", "command": program, "args": ["hook", "--via", VIA], "onFailure": "block" });
    let hooks = json!([{ "hooks": [hook] }]);
    let events =
        json!({ "PreToolUse": hooks, "PreSkillShellCommand": hooks, "PermissionRequest": hooks });
    // Settings given here outrank the files, so no file can switch the hook off.
    let settings = json!({ "disableAllHooks": false, "hooks": events });
    command.args(["--settings", &settings.to_string()]);
    Ok(())
}

fn as_worker(command: &mut Command, rights: &Rights) {
    command.args(["--permission-mode", "acceptEdits"]);
    if let Some(turns) = rights.model_turns {
        command.args(["--max-turns", &turns.to_string()]);
    }
    if let Some(cost) = rights.cost_usd {
        command.args(["--max-budget-usd", &format!("{:.4}", cost.max(0.0001))]);
    }
    let mut tools = vec![READING_TOOLS.to_owned()];
    tools.extend(rights.web.then(|| "WebFetch,WebSearch".into()));
    // What this syntax cannot spell is granted by the PermissionRequest hook instead.
    let is_plain =
        |words: &&String| !words.contains([',', '(', ')', '|', '&', ';', '$', '*', '\n']);
    match &rights.commands {
        Some(commands) => {
            tools.extend(commands.iter().filter(is_plain).map(|words| format!("Bash({words}:*)")))
        }
        None => tools.push("Bash".into()),
    }
    command.args(["--allowedTools", &tools.join(",")]);
}

fn as_reader(command: &mut Command) {
    // `--bare` would skip the keychain, and `--restricted` the settings files. The login may be in
    // either.
    command.args([
        "--safe-mode",
        "--no-session-persistence",
        "--system-prompt",
        READER_SYSTEM_PROMPT,
    ]);
    command.args(["--permission-mode", "dontAsk", "--tools", READING_TOOLS]);
    // This outranks a rule of the user's that allows every read.
    let settings = json!({ "permissions": { "blockReadsOutsideWorkingDirectories": true } });
    command.args(["--settings", &settings.to_string()]);
    // Otherwise `@path` in a diff attaches that file.
    command.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    // Otherwise it tries a refused key for three minutes, while the stop waits. agnt retries what
    // may pass.
    command.env("CLAUDE_CODE_MAX_RETRIES", "2");
}

fn read(Output { captured: output, .. }: &Output) -> Turn {
    let last =
        output.stdout.lines().rev().find_map(|line| serde_json::from_str::<Outcome>(line).ok());
    let Some(outcome) = last.or_else(|| serde_json::from_str(&output.stdout).ok()) else {
        let said = ending(&format!("{}{}", output.stdout, output.stderr));
        return Failure::Lasting(format!("claude {} without a result: {said}", output.ending))
            .into();
    };
    let text = outcome.result.unwrap_or_default();
    // At a limit that agnt set, the work so far still gets its gate.
    let is_failure = outcome.is_error && !outcome.subtype.starts_with("error_max_");
    let failure = is_failure.then(|| match outcome.api_error_status {
        Some(400..=407 | 409..=428) => Failure::Lasting(ending(&text)),
        _ if text.contains("/login") => Failure::Lasting(ending(&text)),
        _ => Failure::Passing(if text.is_empty() { outcome.subtype } else { ending(&text) }),
    });
    Turn {
        text,
        cost_usd: outcome.total_cost_usd,
        model_turns: outcome.num_turns,
        failure,
        ..Turn::default()
    }
}
