//! Everything that is particular to Unix. `windows.rs` is its twin.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

pub use super::output::OutputFiles;

pub const ENDING_SIGNALS: &[i32] = &[libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
pub const PROGRAM_ENDINGS: &[&str] = &[""];

const HAS_PROC: bool = cfg!(any(target_os = "linux", target_os = "android"));

/// Its stdin closes when agnt dies, however it dies, and it then ends the group.
const WATCHER: &str = "trap '' INT TERM HUP; read group || exit; read _; \
    kill -s TERM -- -$group || exit; sleep 1; kill -s KILL -- -$group";

static IGNORES_HANGUP: AtomicBool = AtomicBool::new(false);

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
        if IGNORES_HANGUP.load(Ordering::Relaxed) {
            // SAFETY: `signal` may be called between fork and exec. The project's tests may count
            // on the default.
            unsafe {
                command.pre_exec(|| {
                    libc::signal(libc::SIGHUP, libc::SIG_DFL);
                    Ok(())
                })
            };
        }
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

/// Ignored and not caught, so that a `git` in this process group inherits it.
pub fn ignore_hangup() {
    IGNORES_HANGUP.store(true, Ordering::Relaxed);
    // SAFETY: a plain system call.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
}

pub fn is_alive(pid: u32) -> bool {
    // SAFETY: signal 0 only asks whether the process exists.
    let exists = pid.cast_signed() > 0 && unsafe { libc::kill(pid.cast_signed(), 0) } == 0;
    let is_zombie = || status_fields(pid).is_some_and(|fields| fields.starts_with('Z'));
    (exists && !is_zombie())
        || (!exists && io::Error::last_os_error().raw_os_error() == Some(libc::EPERM))
}

/// From the parent upwards.
pub fn ancestors() -> impl Iterator<Item = u32> {
    let parent = std::os::unix::process::parent_id();
    std::iter::successors(Some(parent), |pid| parent_of(*pid)).take_while(|pid| *pid > 1).take(64)
}

pub fn parent_of(pid: u32) -> Option<u32> {
    if !HAS_PROC {
        return ps::parent_of(pid);
    }
    status_fields(pid)?.split(' ').nth(1)?.parse().ok()
}

fn status_fields(pid: u32) -> Option<String> {
    let line = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(line.rsplit_once(") ")?.1.to_owned())
}

pub fn was_started_with(pid: u32, entry: &str) -> bool {
    if !HAS_PROC {
        return ps::was_started_with(pid, entry);
    }
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    environment.split(|byte| *byte == 0).any(|known| known == entry.as_bytes())
}

/// Whether the process is `name`, or an interpreter that runs it.
pub fn runs_program(pid: u32, name: &str) -> bool {
    let (line, separator) = match HAS_PROC {
        true => (fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default(), '\0'),
        false => (ps::command_line(pid), ' '),
    };
    let words = line.split(separator).take_while(|word| *word != "-c");
    let mut words = words.filter(|word| !word.starts_with('-')).take(2);
    words.any(|word| word.rsplit('/').next().is_some_and(|file| file.starts_with(name)))
}

/// What `ps` says of a process, in options that mean the same on macOS and Linux.
mod ps {
    use std::process::{Command, Stdio};

    pub fn parent_of(pid: u32) -> Option<u32> {
        column(pid, "ww", "ppid=").parse().ok()
    }

    pub fn command_line(pid: u32) -> String {
        column(pid, "ww", "command=")
    }

    /// The environment follows the arguments, which must not pass for it.
    pub fn was_started_with(pid: u32, entry: &str) -> bool {
        let with_environment = column(pid, "eww", "command=");
        if !with_environment.contains(entry) {
            return false;
        }
        let environment = with_environment.strip_prefix(&command_line(pid)).unwrap_or_default();
        environment.split(' ').any(|known| known == entry)
    }

    /// Empty if the process is gone, or a sandbox keeps `ps` from starting.
    fn column(pid: u32, flags: &str, name: &str) -> String {
        // Not from PATH, which the agent sets.
        let mut ps = Command::new("/bin/ps");
        let output =
            ps.args([flags, "-o", name, "-p", &pid.to_string()]).stdin(Stdio::null()).output();
        output
            .map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned())
            .unwrap_or_default()
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn ps_tells_a_childs_parent_arguments_and_environment() {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", "read line", "ARGUMENT=1"]).env_clear().env("SESSION", "one");
            let mut child = shell.stdin(Stdio::piped()).spawn().unwrap();
            let pid = child.id();
            assert_eq!(parent_of(pid), Some(std::process::id()));
            assert_eq!(command_line(pid), "/bin/sh -c read line ARGUMENT=1");
            let entries = ["SESSION=one", "SESSION=on", "ARGUMENT=1"];
            assert_eq!(entries.map(|entry| was_started_with(pid, entry)), [true, false, false]);
            child.wait().unwrap();
            assert_eq!(parent_of(pid), None);
        }
    }
}

pub fn is_root() -> bool {
    // SAFETY: a plain system call.
    unsafe { libc::geteuid() == 0 }
}

pub fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// They differ after any write, also one that puts the time of modification back.
pub fn write_times(file: &fs::Metadata) -> [i64; 4] {
    use std::os::unix::fs::MetadataExt;
    [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()]
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsString::from_vec(bytes.to_vec()).into()
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Makes `program` available under the name `link`.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    symlink(program, link)
}

/// Runs `command` in place of this process, and so returns only if that fails.
pub fn become_program(command: &mut Command) -> io::Result<u8> {
    Err(command.exec())
}

/// A program, or a folder, that is the user's alone.
pub fn make_private(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

/// For making a file that is the user's alone.
pub fn private_file() -> fs::OpenOptions {
    let mut options = fs::OpenOptions::new();
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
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
