//! The command and its descendants, none of which outlives it, not even one that left its process
//! group.

use std::fs;
use std::io;
use std::time::Duration;

use anyhow::{Result, ensure};
use signal_hook::iterator::Signals;

use crate::project::system::platform;

/// Shorter than the time that agnt gives this process to end.
const GRACE: Duration = Duration::from_millis(200);

pub struct Family {
    ending_signals: Signals,
}

impl Family {
    /// Orphans become this process's children. That also lets it read their memory under Yama.
    pub fn adopt() -> Result<Self> {
        // SAFETY: a plain system call.
        ensure!(
            unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) } == 0,
            io::Error::last_os_error()
        );
        Ok(Self { ending_signals: Signals::new(platform::ENDING_SIGNALS)? })
    }

    /// Gives the child's exit code. If a signal ended it, one ends this process too.
    pub fn wait_for(mut self, child: u32) -> u8 {
        std::thread::spawn(move || {
            // The command is in this process group, so it got the signal as well.
            self.ending_signals.forever().next();
            std::thread::sleep(GRACE);
            kill_children();
        });
        let status =
            std::iter::from_fn(|| reap(0)).find(|(pid, _)| *pid == child).map(|(_, status)| status);
        while reap(libc::WNOHANG).is_some() {
            kill_children();
            std::thread::sleep(Duration::from_millis(1));
        }
        match status {
            Some(status) if libc::WIFEXITED(status) => libc::WEXITSTATUS(status) as u8,
            // SAFETY: a plain system call.
            _ => unsafe { libc::raise(libc::SIGKILL) as u8 },
        }
    }
}

/// A child that ended and its status, or 0 for none yet. None when no child is left.
fn reap(options: i32) -> Option<(u32, i32)> {
    let mut status = 0;
    loop {
        // SAFETY: the call writes one integer.
        let pid = unsafe { libc::waitpid(-1, &mut status, options) };
        if pid >= 0 {
            return Some((pid.cast_unsigned(), status));
        }
        if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
            return None;
        }
    }
}

fn kill_children() {
    for pid in processes().filter(|pid| is_member(*pid)) {
        // SAFETY: a plain system call.
        unsafe { libc::kill(pid.cast_signed(), libc::SIGKILL) };
    }
}

pub fn processes() -> impl Iterator<Item = u32> {
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

pub fn is_member(pid: u32) -> bool {
    let mut ancestors =
        std::iter::successors(platform::parent_of(pid), |pid| platform::parent_of(*pid));
    ancestors.any(|ancestor| ancestor == std::process::id())
}
