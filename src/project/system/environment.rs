//! What the environment says about who is running agnt, and where.

use std::ffi::OsString;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::platform;

/// Set for every process that agnt starts as an agent: the run's id, its role, and its hook's name.
pub const RUN: &str = "AGNT_RUN";
pub const ROLE: &str = "AGNT_ROLE";
pub const VIA: &str = "AGNT_VIA";
/// Set for a check's command, which runs code that the agent may have written.
pub const GATE: &str = "AGNT_GATE";
/// For `setup`: the project in the checkout that a worktree or a copy was made from.
pub const CHECKOUT: &str = "AGNT_CHECKOUT";

pub fn var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Of all variables but those that a shell sets, or that Claude Code changes during a session.
pub fn digest() -> String {
    const PASSING: [&str; 6] = ["_", "SHLVL", "PWD", "OLDPWD", "CLAUDE_EFFORT", "AGNT_LOG"];
    let is_lasting = |(name, _): &(OsString, _)| PASSING.iter().all(|passing| name != passing);
    let mut variables = Vec::from_iter(std::env::vars_os().filter(is_lasting));
    variables.sort();
    super::digest(&[format!("{variables:?}").as_bytes()])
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
pub fn path_with_own_program() -> Result<OsString> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let own = own_program()?;
    let found = find_program("agnt").and_then(|found| super::real(&found));
    let first = own.parent().filter(|_| found.as_ref() != Some(&own)).map(Into::into);
    Ok(std::env::join_paths(first.into_iter().chain(std::env::split_paths(&path)))?)
}

pub fn home() -> Option<Utf8PathBuf> {
    var("HOME").or_else(|| var("USERPROFILE")).map(Into::into)
}

/// Where a path leads that a shell in `cwd` is given.
pub fn absolute(cwd: &Utf8Path, path: &str) -> Utf8PathBuf {
    let below_home = path.strip_prefix("~/").or((path == "~").then_some(""));
    below_home.and_then(|rest| Some(home()?.join(rest))).unwrap_or_else(|| cwd.join(path))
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

pub fn is_reviewer() -> bool {
    var(ROLE).is_some_and(|role| role == "reviewer" || role == "reader")
}

pub fn is_started_by_agnt() -> bool {
    var(RUN).is_some() || var(GATE).is_some()
}

pub fn descends_from_run(id: &str) -> bool {
    let entry = format!("{RUN}={id}");
    platform::ancestors().any(|pid| platform::was_started_with(pid, &entry))
}
