//! Everything that is particular to Unix. `windows.rs` is its twin.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};

pub const ENDING_SIGNALS: &[i32] = &[libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
pub const PROGRAM_ENDINGS: &[&str] = &[""];

/// Its stdin closes when agnt dies, however it dies, and it then ends the group.
const WATCHER: &str = "trap '' INT TERM HUP; read group || exit; read _; \
    kill -s TERM -- -$group || exit; sleep 1; kill -s KILL -- -$group";

/// A child and everything that it starts. Dropping this ends them all.
pub struct Group {
    leader: Child,
    watcher: Child,
}

impl Group {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let mut watcher = Command::new("/bin/sh")
            .args(["-c", WATCHER])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        match command.process_group(0).spawn() {
            Ok(leader) => {
                if let Some(stdin) = &mut watcher.stdin {
                    writeln!(stdin, "{}", leader.id()).ok();
                }
                Ok(Self { leader, watcher })
            }
            Err(error) => {
                watcher.wait().ok();
                Err(error)
            }
        }
    }

    pub fn stdin(&mut self) -> Option<ChildStdin> {
        self.leader.stdin.take()
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.leader.try_wait()
    }

    /// Lets a program end the children that it keeps in groups of their own.
    pub fn ask_to_end(&mut self) {
        self.signal(libc::SIGTERM);
    }

    fn signal(&self, signal: i32) {
        // SAFETY: a plain system call; the group is this child's own.
        unsafe { libc::killpg(self.leader.id().cast_signed(), signal) };
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
        self.watcher.kill().ok();
        self.leader.wait().ok();
        self.watcher.wait().ok();
    }
}

pub fn is_alive(pid: u32) -> bool {
    // SAFETY: signal 0 only asks whether the process exists.
    let exists = pid.cast_signed() > 0 && unsafe { libc::kill(pid.cast_signed(), 0) } == 0;
    let is_zombie = || status_fields(pid).is_some_and(|fields| fields.starts_with('Z'));
    (exists && !is_zombie()) || (!exists && io::Error::last_os_error().raw_os_error() == Some(libc::EPERM))
}

/// From the parent upwards. Without `/proc` there is only the parent.
pub fn ancestors() -> impl Iterator<Item = u32> {
    let parent_of = |pid: &u32| status_fields(*pid)?.split(' ').nth(1)?.parse().ok();
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent_of).take_while(|pid| *pid > 1).take(64)
}

fn status_fields(pid: u32) -> Option<String> {
    let line = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(line.rsplit_once(") ")?.1.to_owned())
}

pub fn was_started_with(pid: u32, entry: &str) -> bool {
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    environment.split(|byte| *byte == 0).any(|known| known == entry.as_bytes())
}

/// Whether the process is `name`, or an interpreter that runs it.
pub fn runs_program(pid: u32, name: &str) -> bool {
    let line = fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let mut words = line.split('\0').take_while(|word| *word != "-c").filter(|word| !word.starts_with('-')).take(2);
    words.any(|word| word.rsplit('/').next().is_some_and(|file| file.starts_with(name)))
}

pub fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsString::from_vec(bytes.to_vec()).into()
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// A program, or a folder, that is the user's alone.
pub fn make_private(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

/// Makes a rename inside `folder` last through a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    fs::File::open(folder)?.sync_all()
}

/// Keys that were pressed before a question was shown are no answer to it.
pub fn discard_typed_input() {
    // SAFETY: a plain system call on standard input, which fails harmlessly if that is no terminal.
    unsafe { libc::tcflush(libc::STDIN_FILENO, libc::TCIFLUSH) };
}
