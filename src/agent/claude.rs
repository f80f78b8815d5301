//! Claude Code, headless.

use std::process::Command;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::{Assignment, Failure, Role, Turn, VIA};
use crate::report::text::ending;
use crate::system::environment;
use crate::system::process::Captured;

#[derive(Deserialize)]
struct Outcome {
    subtype: String,
    is_error: bool,
    result: Option<String>,
    structured_output: Option<serde_json::Value>,
    total_cost_usd: Option<f64>,
    num_turns: Option<u64>,
    api_error_status: Option<u16>,
}

pub fn command(assignment: &Assignment) -> Result<Command> {
    // With `args` no shell is started, so it does not matter whether that would be PowerShell.
    let (program, arguments) = (environment::own_program()?, ["hook", "--via", VIA]);
    let hook = json!({ "type": "command", "command": program, "args": arguments, "onFailure": "block" });
    let hooks = json!([{ "hooks": [hook] }]);
    let events = json!({ "PreToolUse": hooks, "PreSkillShellCommand": hooks, "PermissionRequest": hooks });
    // Settings given here outrank the files, so no file can switch the hook off.
    let settings = json!({ "disableAllHooks": false, "hooks": events });
    let mut command = super::program("claude");
    command.args(["-p", "--output-format", "json", "--settings", &settings.to_string()]);
    // Otherwise the process can end, or wait ten minutes, with work still going on.
    command.env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    command.args(assignment.model.iter().flat_map(|model| ["--model", model]));
    let mut tools: Vec<String> = ["Read", "Glob", "Grep"].map(str::to_owned).into();
    match &assignment.role {
        Role::Reviewer { .. } | Role::Reader => {
            command.args(["--permission-mode", "default", "--disallowedTools", "Write,Edit,NotebookEdit"]);
        }
        Role::Worker(rights) => {
            command.args(["--permission-mode", "acceptEdits"]);
            command.args(rights.model_turns.iter().flat_map(|turns| ["--max-turns".into(), turns.to_string()]));
            command.args(
                rights.cost_usd.iter().flat_map(|cost| ["--max-budget-usd".into(), format!("{:.4}", cost.max(0.0001))]),
            );
            tools.extend(["WebFetch", "WebSearch"].into_iter().filter(|_| rights.web).map(str::to_owned));
            // What this syntax cannot spell is granted by the PermissionRequest hook instead.
            let is_plain = |words: &&String| !words.contains([',', '(', ')', '|', '&', ';', '$', '*', '\n']);
            match &rights.commands {
                Some(commands) => {
                    tools.extend(commands.iter().filter(is_plain).map(|words| format!("Bash({words}:*)")))
                }
                None => tools.push("Bash".into()),
            }
        }
    }
    command.args(["--allowedTools", &tools.join(",")]);
    Ok(command)
}

pub fn read(output: &Captured) -> Turn {
    let last = output.stdout.lines().rev().find_map(|line| serde_json::from_str::<Outcome>(line).ok());
    let Some(outcome) = last.or_else(|| serde_json::from_str(&output.stdout).ok()) else {
        let said = ending(&format!("{}{}", output.stdout, output.stderr));
        return Turn {
            failure: Some(Failure::Lasting(format!("claude {} without a result: {said}", output.ending))),
            ..Turn::default()
        };
    };
    let text = outcome.structured_output.map(|value| value.to_string()).or(outcome.result).unwrap_or_default();
    // At a limit that agnt set, the work so far still gets its gate.
    let is_failure = outcome.is_error && !outcome.subtype.starts_with("error_max_");
    let failure = is_failure.then(|| match outcome.api_error_status {
        Some(400..=407 | 409..=428) => Failure::Lasting(ending(&text)),
        _ if text.contains("/login") => Failure::Lasting(ending(&text)),
        _ => Failure::Passing(if text.is_empty() { outcome.subtype } else { ending(&text) }),
    });
    Turn { text, cost_usd: outcome.total_cost_usd, model_turns: outcome.num_turns, failure, ..Turn::default() }
}
