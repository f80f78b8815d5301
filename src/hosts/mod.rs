//! One folder for each agent, with all that is particular to it. Other code asks its
//! description, a [`Host`].
//!
//! docs/development.md says how to add one.

mod claude;
mod codex;
mod copilot;
mod cursor;
pub mod doctor;
mod event;
mod gemini;
pub mod headless;
pub mod install;
mod opencode;
mod payload;
mod replies;
pub mod session;
#[cfg(test)]
mod tests;
mod todos;
mod wrappers;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

pub use self::event::{Act, Event, EventKind, Reply, StopEvent};
use self::payload::Payload;
use self::replies::Replies;
pub use self::replies::{refuse_unread, render};
use crate::parse::shell::Dialect;
use crate::project::store::Project;
use crate::project::system::environment;
use crate::rules::policy::{Action, ToolCall};
use crate::rules::workflow::Agent;

pub const MAX_EVENT_BYTES: u64 = 64 << 20;
/// The registration that names no other.
pub const PLUGIN: &str = "plugin";
pub const DEFAULT_AGENT: Agent = Agent::Claude;

/// The first that recognises a payload reads it. Claude Code, the last, takes all others. Some hosts also run the hooks that were
/// registered for Claude Code, so only the payload tells.
static DIALECTS: [&Host; 8] = [
    &opencode::HOST,
    &cursor::HOST,
    &copilot::vscode::HOST,
    &gemini::HOST,
    &copilot::IN_CAMEL_CASE,
    &copilot::HOST,
    &codex::HOST,
    &claude::HOST,
];

pub fn of(agent: Agent) -> &'static Host {
    match agent {
        Agent::Claude => &claude::HOST,
        Agent::Codex => &codex::HOST,
        Agent::Gemini => &gemini::HOST,
        Agent::Copilot => &copilot::HOST,
        Agent::Cursor => &cursor::HOST,
        Agent::Opencode => &opencode::HOST,
    }
}

fn all() -> impl Iterator<Item = &'static Host> {
    <Agent as clap::ValueEnum>::value_variants().iter().copied().map(of)
}

pub struct Host {
    pub agent: Agent,
    /// The names of its program, the preferred one first.
    pub programs: &'static [&'static str],
    headless: &'static headless::Client,
    installation: &'static install::Installation,

    /// Set in its agent's shell. Required: it is how agnt tells that shell from a person's.
    shell_variable: &'static str,
    session_variable: Option<&'static str>,
    process_variable: Option<&'static str>,
    /// Names the folder in which the session began.
    folder_variable: Option<&'static str>,
    /// Says that a person sits at it.
    attended_variable: Option<&'static str>,

    recognises: fn(&Payload) -> bool,
    /// None for anything that is not a whole event of a kind that agnt acts on.
    read: fn(&Payload) -> Option<Event>,
    replies: Replies,
    /// A prompt without what only this host puts round it.
    unwrap_prompt: fn(&str) -> &str,
    /// Gets the event's `plan_path`, and the name of the registration.
    fetch_plan: fn(&Event, &Utf8Path, &Project, &str) -> Result<Option<String>>,
    /// See [`Event::as_plan_draft`].
    plan_draft: fn(&Action, &Utf8Path, &Utf8Path) -> Option<Action>,
    /// From the project's root, a run's registration and a settings file that has just changed:
    /// the file that would now switch that run's hooks off.
    pub disarming_file: fn(&Utf8Path, &str, &Utf8Path) -> Option<Utf8PathBuf>,
    pub block_cap: fn() -> Option<Cap>,
    /// It sends agnt's own reasons back as prompts.
    pub echoes_reasons: bool,
    pub refusal_skips_later_hooks: bool,
    /// With the plugin.
    pub has_slash_commands: bool,
}

/// How many refused stops in a row a host honours.
pub struct Cap {
    pub blocks: u32,
    pub calls_reset_it: bool,
}

/// What holds for a host that does not say otherwise.
const USUAL: Host = Host {
    agent: DEFAULT_AGENT,
    programs: &[],
    headless: &headless::USUAL,
    installation: &install::USUAL,
    shell_variable: "",
    session_variable: None,
    process_variable: None,
    folder_variable: None,
    attended_variable: None,
    recognises: |_| false,
    read: |_| None,
    replies: replies::USUAL,
    unwrap_prompt: |prompt| prompt,
    fetch_plan: |_, path, _, _| event::plan_in_file(path),
    plan_draft: |_, _, _| None,
    disarming_file: |_, _, _| None,
    block_cap: || None,
    echoes_reasons: true,
    refusal_skips_later_hooks: false,
    has_slash_commands: false,
};

impl Host {
    pub fn is_installed(&self) -> bool {
        self.program().is_some()
    }

    /// On Windows, npm installs a client as a `.cmd` file, which a bare name does not find.
    fn program(&self) -> Option<Utf8PathBuf> {
        self.programs.iter().find_map(|name| environment::find_program(name))
    }
}

pub fn parse(bytes: &[u8]) -> Option<Event> {
    let text = String::from_utf8_lossy(bytes);
    let Some(payload) = Payload::parse(text.trim_start_matches('\u{feff}')) else {
        log::debug!("the input is no JSON object");
        return None;
    };
    let host = DIALECTS.iter().find(|host| (host.recognises)(&payload))?;
    let name = host.agent.name();
    let Some(mut event) = (host.read)(&payload) else {
        log::debug!(
            "read as from {name}, it has an unknown event name, or lacks a field such as the session"
        );
        return None;
    };
    if let EventKind::Prompt(text) = &mut event.kind {
        *text = wrappers::typed_words((host.unwrap_prompt)(text));
    }
    Some(event)
}
