//! Confines a command: it writes only in given folders, and reaches only the servers that it
//! started.
//!
//! The threat is an accident, not an attacker. The command runs under `agnt confined`, which sets
//! up what the operating system offers.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[path = "linux/mod.rs"]
mod system;

#[cfg(target_os = "macos")]
#[path = "macos.rs"]
mod system;

#[cfg(not(any(
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")),
    target_os = "macos"
)))]
mod system {
    pub fn run(_: &super::Rules, _: std::process::Command) -> anyhow::Result<u8> {
        anyhow::bail!("agnt has no way to do that on this system")
    }
}

#[cfg(any(target_os = "macos", test))]
mod seatbelt;
mod self_test;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

pub use self::self_test::why_unavailable;
use super::environment;
use super::scratch::Scratch;

const VERB: &str = "confined";
/// As a shell's, for a command that cannot be run.
const NOT_STARTED: u8 = 126;

#[derive(Serialize, Deserialize)]
struct Rules {
    /// Real paths.
    writable: Vec<Utf8PathBuf>,
    /// Gets a line for each server that the command was kept from.
    refusals: Utf8PathBuf,
}

/// The surroundings of one command.
pub struct Confinement {
    rules: Rules,
    temporary: Utf8PathBuf,
    _scratch: Scratch,
}

impl Confinement {
    /// The command may write in `folders`, and in a temporary folder of its own.
    pub fn to(folders: &[Utf8PathBuf]) -> Result<Self> {
        let scratch = Scratch::new()?;
        // Short, since the path of a socket in it may have about a hundred bytes.
        let temporary = scratch.path().join("t");
        fs::create_dir(&temporary)?;
        let mut writable = vec![temporary.clone()];
        for folder in folders {
            writable.push(super::real(folder).with_context(|| format!("{folder} is gone"))?);
        }
        Ok(Self {
            rules: Rules { writable, refusals: scratch.path().join("refusals") },
            temporary,
            _scratch: scratch,
        })
    }

    pub fn temporary_folder(&self) -> &Utf8Path {
        &self.temporary
    }

    pub fn wrap(&self, command: &Command) -> Result<Command> {
        let mut wrapped = Command::new(own_program()?);
        wrapped.arg(VERB).arg(serde_json::to_string(&self.rules)?);
        wrapped.arg(command.get_program()).args(command.get_args());
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => wrapped.env(name, value),
                None => wrapped.env_remove(name),
            };
        }
        if let Some(folder) = command.get_current_dir() {
            wrapped.current_dir(folder);
        }
        Ok(wrapped)
    }

    /// The addresses that the command was kept from, where the system tells.
    pub fn refusals(&self) -> BTreeSet<String> {
        // There is no file until something is refused.
        fs::read_to_string(&self.rules.refusals)
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }
}

/// An upgrade may replace the file while a long run goes on. Linux can still start the old one.
fn own_program() -> Result<Utf8PathBuf> {
    match cfg!(target_os = "linux") {
        true => Ok("/proc/self/exe".into()),
        false => environment::own_program(),
    }
}

/// The exit code, if this process was started by this module.
pub fn run_as_helper() -> Option<u8> {
    let mut arguments = std::env::args_os().skip(1);
    let ended = match arguments.next()?.to_str()? {
        VERB => confine(arguments),
        self_test::VERB => self_test::attempt(arguments),
        _ => return None,
    };
    Some(ended.unwrap_or_else(|error| {
        eprintln!("{error:#}");
        NOT_STARTED
    }))
}

fn confine(mut arguments: impl Iterator<Item = OsString>) -> Result<u8> {
    let rules = serde_json::from_slice(
        arguments.next().context("no rules were given")?.as_encoded_bytes(),
    )?;
    let mut command = Command::new(arguments.next().context("no command was given")?);
    command.args(arguments);
    system::run(&rules, command)
}
