//! Confinement by Seatbelt. It does not tell what it refused.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Rules, seatbelt};

pub fn run(rules: &Rules, command: Command) -> Result<u8> {
    let netstat = Command::new("/usr/sbin/netstat")
        .arg("-an")
        .output()
        .context("netstat cannot be started")?;
    ensure!(netstat.status.success(), "netstat cannot list the open ports");
    let open_ports = seatbelt::open_ports(&String::from_utf8_lossy(&netstat.stdout));
    let mut sandbox = Command::new("/usr/bin/sandbox-exec");
    for (index, folder) in rules.writable.iter().enumerate() {
        sandbox.arg("-D").arg(format!("W{index}={folder}"));
    }
    sandbox.arg("-p").arg(seatbelt::profile(rules.writable.len(), &open_ports));
    Err(sandbox.arg(command.get_program()).args(command.get_args()).exec())
        .context("sandbox-exec cannot be started")
}
