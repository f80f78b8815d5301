//! What is written into each host's settings, and what is found there.

use serde_json::{Map, Value};

use super::{Agent, Events, Installation, own};
use crate::hosts::{self, EventKind, PLUGIN};
use crate::rules::workflow::Span;

pub const TIMEOUT_SECONDS: u64 = 3600;

const CHECKING: &str = "agnt is checking the work";
const MISSING: &str =
    "agnt is not on PATH, so NOTHING IS ENFORCED OR VERIFIED. Install it, or remove its hooks.";

/// One of agnt's hooks, as a settings file has it.
pub struct Hook {
    pub event: String,
    /// Its group's place in the event's list, and its own in the group.
    pub place: (usize, usize),
    pub matcher: Option<String>,
    pub command: String,
    /// The name of its registration.
    pub via: String,
    pub handler: Value,
}

/// For each event, the entry to append to its list.
pub(super) fn all(host: Agent, via: &str) -> Map<String, Value> {
    let installation = super::of(host);
    let Events { start, prompt, tool, stop } = installation.events;
    let usual = [start, prompt, tool, stop].map(|event| (event, None, TIMEOUT_SECONDS));
    let mut entries = Map::new();
    for &(event, matcher, seconds) in usual.iter().chain(installation.further_events) {
        let mut command = format!("agnt hook --via {via}");
        if !installation.pipes_to_first_command {
            command = guarded(&command, warning(host, event), own::host_of(via).is_some());
        }
        let mut entry = installation.entry(event, &command, seconds);
        if let Some(matcher) = matcher {
            entry["matcher"] = matcher.into();
        }
        if event == stop && installation.shows_status {
            entry["hooks"][0]["statusMessage"] = CHECKING.into();
        }
        entries.insert(event.into(), entry);
    }
    entries
}

/// The reply to an event when there is no binary. Headless, a host shows the person nothing but the
/// model's words, so at the start the model is told too.
fn warning(host: Agent, event: &str) -> Option<Value> {
    let installation = super::of(host);
    let mut reply = if event == installation.events.start {
        let text = format!("Pass this on to the user, and do not act on it yourself. {MISSING}");
        (hosts::of(host).replies.context)(&EventKind::SessionStart { follows_clear: false }, &text)
    } else if event == installation.events.stop && !installation.quotes_stop_command {
        Value::Null
    } else {
        return None;
    };
    reply["systemMessage"] = MISSING.into();
    Some(reply)
}

impl Installation {
    pub fn entry(&self, event: &str, command: &str, seconds: u64) -> Value {
        (self.entry)(event, command, seconds * self.units_per_second)
    }
}

/// One line for a POSIX shell and for PowerShell 5.1. A settings file is shared between systems,
/// several hosts read Claude Code's, and on Windows the shell depends on the host.
///
/// To a POSIX shell the PowerShell half is a quoted word, so it must hold no single quote. To
/// PowerShell the rest is a comment. The line ends in the call of agnt, because Cursor appends the
/// event to it as a here-document.
///
/// A shell's "not found" would loop Gemini and refuse every tool on Copilot, so the line exits 0
/// without the binary, after any `warning`. A person's own hooks give that only where agnt is used.
fn guarded(hook: &str, warning: Option<Value>, is_projects: bool) -> String {
    let convert = format!(r#"ConvertTo-Json -Compress @{{ systemMessage = "{MISSING}" }}"#);
    let (posix_when_missing, powershell_when_missing) = match warning {
        None => ("exit 0".to_owned(), String::new()),
        Some(reply) if is_projects => {
            (format!("{{ echo '{reply}'; exit 0; }}"), format!(" {convert} "))
        }
        Some(reply) => (
            format!("{{ [ ! -d .agnt ] || echo '{reply}'; exit 0; }}"),
            format!(" if (Test-Path .agnt) {{ {convert} }} "),
        ),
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
    Some(words[at..].windows(2).find(|pair| pair[0] == "--via").map_or(PLUGIN, |pair| pair[1]))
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
                if let Some(command) = command
                    && let Some(via) = via(command)
                {
                    hooks.push(Hook {
                        event: event.clone(),
                        place: (group_index, index),
                        matcher: group["matcher"].as_str().map(str::to_owned),
                        command: command.to_owned(),
                        via: via.to_owned(),
                        handler: handler.clone(),
                    });
                }
            }
        }
    }
    hooks
}

/// The value of `agnt hook --timeout`, where a bare number is seconds.
pub fn parse_timeout(text: &str) -> Option<Span> {
    text.parse().or_else(|_| format!("{text}s").parse()).ok()
}

impl Hook {
    /// How long the host waits for it.
    pub(in crate::hosts) fn seconds(&self, host: &Installation) -> u64 {
        let given = self.handler["timeout"].as_f64().or(self.handler["timeoutSec"].as_f64());
        given.map_or(host.default_seconds, |given| given as u64 / host.units_per_second)
    }

    /// How long it believes that it has.
    pub fn gate_seconds(&self) -> u64 {
        let given =
            self.command.split([' ', '=', ';']).skip_while(|word| *word != "--timeout").nth(1);
        given.and_then(parse_timeout).map_or(TIMEOUT_SECONDS, |span| span.0.as_secs())
    }
}
