//! The kinds of machine that a sandbox can stand for.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use crate::sandbox::Sandbox;

const NOBODY: u32 = 65534;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Machine {
    /// Trials run: confined, or where that cannot be had, as after `agnt trust --unconfined`.
    Any,
    /// This one, as it is.
    This,
    /// This one, for a user who is not root.
    Unprivileged,
    #[cfg(target_os = "linux")]
    WithoutLandlock,
}

impl Machine {
    pub fn prepare(self, command: &mut Command, project: &Path) {
        match self {
            Self::Any if project.join(".git").is_dir() && !can_confine() => {
                fs::create_dir_all(project.join(".git/agnt")).unwrap();
                fs::write(project.join(".git/agnt/unconfined"), "").unwrap();
            }
            Self::Unprivileged if is_root() => _ = command.uid(NOBODY).gid(NOBODY),
            // SAFETY: the function makes only system calls.
            #[cfg(target_os = "linux")]
            Self::WithoutLandlock => _ = unsafe { command.pre_exec(hide_landlock) },
            _ => {}
        }
    }
}

pub fn can_confine() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        let mut sandbox = Sandbox::bare();
        sandbox.machine = Machine::This;
        !sandbox.try_sh("git init -q && agnt doctor").stdout.contains("cannot be confined")
    });
    *ANSWER
}

fn is_root() -> bool {
    // SAFETY: a plain system call.
    unsafe { libc::geteuid() == 0 }
}

impl Sandbox {
    /// From here on its commands are run by a user who is not root, and who owns all that is in it now.
    pub fn hand_to_a_user(&mut self) {
        self.machine = Machine::This;
        if is_root() {
            // The build folder may be closed to that user.
            self.sh(&format!("cp -L ../bin/agnt ../agnt && mv ../agnt ../bin/agnt && chown -R {NOBODY}:{NOBODY} .."));
        }
        self.machine = Machine::Unprivileged;
    }
}

/// Makes the call that starts every use of Landlock fail, as it does on a kernel without it.
#[cfg(target_os = "linux")]
fn hide_landlock() -> std::io::Result<()> {
    let instruction =
        |code: u32, jf: u8, k: u32| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(
            libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K,
            1,
            libc::SYS_landlock_create_ruleset as u32,
        ),
        instruction(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        instruction(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the kernel copies the program during the call.
    let is_set = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
            && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) == 0
    };
    if is_set { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}
