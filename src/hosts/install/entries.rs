//! What is written into each host's settings, and what is found there.

use serde_json::{Map, Value, json};

use crate::rules::workflow::Agent;

pub const TIMEOUT_SECONDS: u64 = 3600;

const MISSING: &str =
    "agnt is not on PATH, so NOTHING IS ENFORCED OR VERIFIED. Install it, or remove its hooks.";

/// A host's names for the events that every installation needs.
pub struct Events {
    pub start: &'static str,
    pub prompt: &'static str,
    pub tool: &'static str,
    pub stop: &'static str,
}

/// One of agnt's hooks, as a settings file has it.
#[derive(Debug, Clone)]
pub struct Hook {
    pub event: String,
    /// Its group's place in the event's list, and its own in the group.
    pub place: (usize, usize),
    pub matcher: Option<String>,
    pub command: String,
    pub handler: Value,
}

pub fn events(host: Agent) -> Events {
    let (start, prompt, tool, stop) = match host {
        Agent::Gemini => ("SessionStart", "BeforeAgent", "BeforeTool", "AfterAgent"),
        Agent::Cursor => ("sessionStart", "beforeSubmitPrompt", "preToolUse", "stop"),
        _ => ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"),
    };
    Events { start, prompt, tool, stop }
}

/// For each event, the entry to append to its list.
pub fn entries(host: Agent, via: &str) -> Map<String, Value> {
    let Events { start, prompt, tool, stop } = events(host);
    let further: &[(&str, Option<&str>, u64)] = match host {
        Agent::Claude => &[
            ("PreSkillShellCommand", None, TIMEOUT_SECONDS),
            ("PermissionRequest", Some("Bash"), TIMEOUT_SECONDS),
            // The second name is Copilot's, which also runs these hooks. A task has no id before it is made.
            (
                "PostToolUse",
                Some("ExitPlanMode|exit_plan_mode|TaskCreate|TaskUpdate"),
                TIMEOUT_SECONDS,
            ),
            ("ConfigChange", None, TIMEOUT_SECONDS),
            ("Interrupt", None, 30),
            ("SessionEnd", None, 30),
        ],
        // Codex warns at every start about more than three seconds here.
        Agent::Codex => &[("SessionEnd", None, 3)],
        Agent::Cursor => &[("sessionEnd", None, 30)],
        Agent::Gemini => {
            &[("AfterTool", Some("exit_plan_mode"), TIMEOUT_SECONDS), ("SessionEnd", None, 30)]
        }
        Agent::Copilot => {
            &[("PostToolUse", Some("exit_plan_mode"), TIMEOUT_SECONDS), ("SessionEnd", None, 30)]
        }
        Agent::Opencode => &[("SessionEnd", None, 30)],
    };
    let entry = |(event, matcher, seconds): (&str, Option<&str>, u64)| {
        // With each block, Claude Code quotes the stop hook's command to the model.
        let command =
            command(host, via, event == start || (event == stop && host != Agent::Claude));
        let mut entry = match host {
            Agent::Cursor if event == stop => {
                json!({ "command": command, "timeout": seconds, "loop_limit": null })
            }
            Agent::Cursor => json!({ "command": command, "timeout": seconds }),
            _ => group(host, &command, seconds),
        };
        if let Some(matcher) = matcher {
            entry["matcher"] = matcher.into();
        }
        (event.to_owned(), entry)
    };
    let usual = [start, prompt, tool, stop].map(|event| (event, None, TIMEOUT_SECONDS));
    usual.into_iter().chain(further.iter().copied()).map(entry).collect()
}

pub fn group(host: Agent, command: &str, seconds: u64) -> Value {
    json!({ "hooks": [{ "type": "command", "command": command, "timeout": seconds * per_second(host) }] })
}

fn per_second(host: Agent) -> u64 {
    if host == Agent::Gemini { 1000 } else { 1 }
}

/// One line for a POSIX shell and for PowerShell 5.1. A settings file is shared between systems, several hosts read
/// Claude Code's, and on Windows the shell depends on the host.
///
/// To a POSIX shell the PowerShell half is a quoted word, so it must hold no single quote. To PowerShell the rest is a
/// comment. The line ends in the call of agnt, because Cursor appends the event to it as a here-document.
///
/// A shell's "not found" would loop Gemini and refuse every tool on Copilot, so the line exits 0
/// without the binary, and `warns` has it say so.
fn command(host: Agent, via: &str, warns: bool) -> String {
    let hook = format!("agnt hook --via {via}");
    // There Cursor pipes the event into the line's first command.
    if cfg!(windows) && host == Agent::Cursor {
        return hook;
    }
    let (posix_when_missing, powershell_when_missing) = if warns {
        (
            format!(
                "{{ [ ! -d .agnt ] || echo '{}'; exit 0; }}",
                json!({ "systemMessage": MISSING })
            ),
            format!(
                r#" if (Test-Path .agnt) {{ ConvertTo-Json -Compress @{{ systemMessage = "{MISSING}" }} }} "#
            ),
        )
    } else {
        ("exit 0".to_owned(), String::new())
    };
    let powershell = format!("try {{ {hook} }} catch {{{powershell_when_missing}}}; exit 0");
    let posix = format!("command -v agnt >/dev/null || {posix_when_missing}; exec {hook}");
    format!(r"echo \' >/dev/null; : ' | Out-Null; {powershell} #'; {posix}")
}

/// The name of the registration, if the command runs `agnt hook`.
pub fn via(command: &str) -> Option<&str> {
    let words = command
        .split([' ', ';', '=', '\'', '"'])
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>();
    let is_agnt = |word: &str| matches!(word.rsplit(['/', '\\']).next(), Some("agnt" | "agnt.exe"));
    let at = words.windows(2).position(|pair| is_agnt(pair[0]) && pair[1] == "hook")?;
    Some(words[at..].windows(2).find(|pair| pair[0] == "--via").map_or("plugin", |pair| pair[1]))
}

/// Every hook in these settings that runs `agnt hook`, whoever wrote it.
pub fn found(settings: &Value) -> Vec<Hook> {
    let mut hooks = Vec::new();
    for (event, list) in settings["hooks"].as_object().into_iter().flatten() {
        for (group_index, group) in list.as_array().into_iter().flatten().enumerate() {
            let handlers =
                group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice);
            for (index, handler) in handlers.iter().enumerate() {
                let command = handler["command"].as_str().or(handler["bash"].as_str());
                hooks.extend(command.filter(|command| via(command).is_some()).map(|command| {
                    Hook {
                        event: event.clone(),
                        place: (group_index, index),
                        matcher: group["matcher"].as_str().map(str::to_owned),
                        command: command.to_owned(),
                        handler: handler.clone(),
                    }
                }));
            }
        }
    }
    hooks
}

impl Hook {
    pub fn via(&self) -> &str {
        via(&self.command).unwrap_or_default()
    }

    /// How long the host waits for it.
    pub fn seconds(&self, host: Agent) -> u64 {
        let default = match host {
            Agent::Claude | Agent::Codex => 600,
            Agent::Copilot => 30,
            _ => 60,
        };
        let given = self.handler["timeout"].as_f64().or(self.handler["timeoutSec"].as_f64());
        given.map_or(default, |given| given as u64 / per_second(host))
    }
}
