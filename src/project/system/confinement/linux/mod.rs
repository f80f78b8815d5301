//! Confinement by Landlock for writes, and by a seccomp listener for the calls that Landlock cannot
//! judge.
//!
//! One thread restricts itself and starts the command. The rest of this process stays free, to
//! answer the listener and to end all that the command leaves behind.

mod calls;
mod family;
mod filter;
mod sockets;
mod supervisor;

use std::os::fd::OwnedFd;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use camino::Utf8PathBuf;
use landlock::{
    ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope,
    path_beneath_rules,
};

use self::supervisor::Supervisor;
use super::Rules;
use crate::project::system::environment;

const DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"];
const SHARED_MEMORY: &str = "/dev/shm";

pub fn run(rules: &Rules, mut command: Command) -> Result<u8> {
    let family = family::Family::adopt()?;
    let writable = with_system_paths(&rules.writable);
    let started = std::thread::scope(|scope| {
        let restricted = scope.spawn(|| -> Result<(OwnedFd, u32)> {
            restrict_writes(&writable)?;
            let listener = filter::install().context("seccomp gives agnt no listener")?;
            let child = command
                .spawn()
                .with_context(|| format!("{:?} cannot be started", command.get_program()))?;
            Ok((listener, child.id()))
        });
        restricted.join()
    });
    let (listener, child) =
        started.map_err(|_| anyhow!("the thread that starts the command failed"))??;
    let mut supervisor = Supervisor::new(writable, rules);
    std::thread::spawn(move || filter::answer_all(&listener, |notice| supervisor.decide(notice)));
    Ok(family.wait_for(child))
}

fn with_system_paths(own: &[Utf8PathBuf]) -> Vec<Utf8PathBuf> {
    let mut writable = own.to_vec();
    writable.extend(DEVICES.map(Utf8PathBuf::from));
    // Python's multiprocessing keeps its locks there. Some people keep their files there, too.
    let mut places =
        [environment::CHECKOUT, "HOME", "TMPDIR"].into_iter().filter_map(environment::var);
    if !places.any(|place| place.starts_with(SHARED_MEMORY)) {
        writable.push(SHARED_MEMORY.into());
    }
    // Chromium's own sandbox writes its processes' files. Root could change the kernel's settings
    // there.
    if !crate::project::system::platform::is_root() {
        writable.push("/proc".into());
    }
    writable
}

/// An older kernel applies the part that it knows. The listener covers the rest.
fn restrict_writes(writable: &[Utf8PathBuf]) -> Result<()> {
    let writes = AccessFs::from_write(ABI::V3);
    let ruleset = Ruleset::default().handle_access(writes)?.scope(Scope::Signal)?.create()?;
    let status = ruleset.add_rules(path_beneath_rules(writable, writes))?.restrict_self()?;
    ensure!(status.ruleset != RulesetStatus::NotEnforced, "this kernel has no Landlock");
    Ok(())
}
