//! What the environment says about who is running agnt, and where.

use anyhow::{Context, Result};
use camino::Utf8PathBuf;

use super::platform;
use crate::rules::workflow::Agent;

/// Set for every process that agnt starts as an agent: the run's id, its role, and its hook's name.
pub const RUN: &str = "AGNT_RUN";
pub const ROLE: &str = "AGNT_ROLE";
pub const VIA: &str = "AGNT_VIA";
/// Set for a check's command, which runs code that the agent may have written.
pub const GATE: &str = "AGNT_GATE";
/// For `setup`: the project in the checkout that a worktree or a copy was made from.
pub const CHECKOUT: &str = "AGNT_CHECKOUT";

/// Per host: the variable that marks an agent's shell, and the one that names its session.
const MARKERS: [(Agent, &str, Option<&str>); 6] = [
    (Agent::Claude, "CLAUDECODE", Some("CLAUDE_CODE_SESSION_ID")),
    (Agent::Codex, "CODEX_THREAD_ID", Some("CODEX_SESSION_ID")),
    (Agent::Gemini, "GEMINI_CLI", None),
    // A subagent's `COPILOT_AGENT_SESSION_ID` is not its parent's, so the id proves nothing.
    (Agent::Copilot, "COPILOT_CLI", None),
    (Agent::Cursor, "CURSOR_AGENT", Some("CURSOR_CONVERSATION_ID")),
    (Agent::Opencode, "OPENCODE", None),
];

pub fn var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn current_dir() -> Result<Utf8PathBuf> {
    let folder = std::env::current_dir().context("cannot tell the current folder")?;
    Utf8PathBuf::try_from(folder).context("the current folder's name is not UTF-8")
}

pub fn own_program() -> Result<Utf8PathBuf> {
    let program = std::env::current_exe().context("cannot tell where agnt is installed")?;
    Utf8PathBuf::try_from(program).context("agnt's own path is not UTF-8")
}

/// `PATH`, such that a child finds `agnt`.
pub fn path_with_own_program() -> Result<std::ffi::OsString> {
    let (path, own) = (std::env::var_os("PATH").unwrap_or_default(), own_program()?);
    let found = find_program("agnt").and_then(|found| super::real(&found));
    let first = own.parent().filter(|_| found.as_ref() != Some(&own)).map(Into::into);
    Ok(std::env::join_paths(first.into_iter().chain(std::env::split_paths(&path)))?)
}

pub fn home() -> Option<Utf8PathBuf> {
    var("HOME").or_else(|| var("USERPROFILE")).map(Into::into)
}

pub fn claude_config() -> Option<Utf8PathBuf> {
    var("CLAUDE_CONFIG_DIR").map(Into::into).or_else(|| Some(home()?.join(".claude")))
}

pub fn cache_folder() -> Option<Utf8PathBuf> {
    let named =
        ["XDG_CACHE_HOME", "LOCALAPPDATA"].into_iter().filter_map(var).map(Utf8PathBuf::from);
    // A relative path would lead into whatever folder agnt runs in.
    named.chain(home().map(|home| home.join(".cache"))).find(|folder| folder.is_absolute())
}

pub fn temporary_folders() -> Vec<Utf8PathBuf> {
    let named = ["TMPDIR", "TEMP"].into_iter().filter_map(var);
    let usual = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/folders", "/dev/shm"];
    named.map(Into::into).chain(usual.map(Into::into)).collect()
}

pub fn find_program(name: &str) -> Option<Utf8PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    let files = folders.iter().flat_map(|folder| {
        platform::PROGRAM_ENDINGS.iter().map(move |ending| folder.join(format!("{name}{ending}")))
    });
    files.filter(|file| platform::is_program(file)).find_map(|file| file.try_into().ok())
}

/// Whether a person sits at the host. Only Claude Code says so.
pub fn is_attended() -> bool {
    var("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|value| value == "1")
}

/// Whether this process was started by an agent, or by code that an agent could have written.
pub fn is_agents_shell() -> bool {
    is_started_by_agnt() || !agent_shells().is_empty()
}

/// The sessions whose shell this is, where the host says.
pub fn own_sessions() -> impl Iterator<Item = String> {
    agent_shells().into_iter().filter_map(|(_, session)| session)
}

pub fn is_reviewer() -> bool {
    var(ROLE).is_some_and(|role| role == "reviewer" || role == "reader")
}

pub fn is_started_by_agnt() -> bool {
    var(RUN).is_some() || var(GATE).is_some()
}

/// Whether this may be the shell of that very session.
pub fn is_shell_of(host: Agent, session: &str) -> bool {
    let fits = |shell: &(Agent, Option<String>)| {
        shell.0 == host && shell.1.as_ref().is_none_or(|id| id == session)
    };
    agent_shells().iter().any(fits) || descends_from_session(host, session)
}

/// Clearing the environment hides the markers from this process, but not from its ancestors.
pub fn descends_from_session(host: Agent, session: &str) -> bool {
    let variable = MARKERS.iter().find(|marker| marker.0 == host).and_then(|marker| marker.2);
    variable.is_some_and(|variable| descends_from(&format!("{variable}={session}")))
}

pub fn descends_from_run(id: &str) -> bool {
    descends_from(&format!("{RUN}={id}"))
}

fn descends_from(entry: &str) -> bool {
    platform::ancestors().any(|pid| platform::was_started_with(pid, entry))
}

/// The process of the client that fired this hook, if it can be told.
pub fn host_process(host: Agent) -> Option<u32> {
    match host {
        Agent::Claude => var("CLAUDE_PID")?.parse().ok(),
        _ => platform::ancestors().find(|pid| platform::runs_program(*pid, host.name())),
    }
}

/// The variables by which a child would take itself for part of the session that started agnt.
pub fn session_markers() -> impl Iterator<Item = &'static str> {
    let of_hosts = MARKERS.iter().flat_map(|marker| [Some(marker.1), marker.2]).flatten();
    of_hosts.chain(["CLAUDE_PID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_PROJECT_DIR"])
}

fn agent_shells() -> Vec<(Agent, Option<String>)> {
    let shell = |(agent, marker, session): &(Agent, &str, Option<&str>)| {
        let session = session.and_then(var);
        (var(marker).is_some() || session.is_some()).then_some((*agent, session))
    };
    MARKERS.iter().filter_map(shell).collect()
}
