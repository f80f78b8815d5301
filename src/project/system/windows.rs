//! Everything that is particular to Windows. `unix.rs` is its twin.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject};

pub const ENDING_SIGNALS: &[i32] = &[signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM];
pub const PROGRAM_ENDINGS: &[&str] = &[".exe", ".cmd", ".bat"];

/// A child and everything that it starts. Dropping this ends them all.
pub struct Group(Box<dyn ChildWrapper>);

impl Group {
    pub fn spawn(command: Command) -> io::Result<Self> {
        CommandWrap::from(command).wrap(JobObject).spawn().map(Self)
    }

    pub fn stdin(&mut self) -> Option<ChildStdin> {
        self.0.stdin().take()
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
    }

    /// Windows has no gentler way.
    pub fn ask_to_end(&mut self) {
        self.0.start_kill().ok();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.0.kill().ok();
    }
}

/// Windows ends a process with its console, whatever the process wants.
pub fn ignore_hangup() {}

/// None are known.
pub struct OutputFiles;

impl OutputFiles {
    pub fn find() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn is_empty(&self) -> bool {
        true
    }

    pub fn contains(&self, _path: &Path) -> bool {
        false
    }
}

/// In doubt the owner lives, since `/agnt:resume` can still take its run over.
pub fn is_alive(pid: u32) -> bool {
    let listing = Command::new("tasklist")
        .args(["/NH", "/FO", "CSV", "/FI", &format!("PID eq {pid}")])
        .output();
    let listing = listing.ok().filter(|listing| listing.status.success());
    listing.is_none_or(|listing| {
        String::from_utf8_lossy(&listing.stdout).contains(&format!("\"{pid}\""))
    })
}

/// Another process's parent and environment are not open to agnt here.
pub fn ancestors() -> impl Iterator<Item = u32> {
    std::iter::empty()
}

pub fn was_started_with(_pid: u32, _entry: &str) -> bool {
    false
}

pub fn runs_program(_pid: u32, _name: &str) -> bool {
    false
}

pub fn is_root() -> bool {
    false
}

pub fn is_program(path: &Path) -> bool {
    path.is_file()
}

/// The standard library does not give the time of the last change here.
pub fn write_times(file: &std::fs::Metadata) -> [u64; 2] {
    use std::os::windows::fs::MetadataExt;
    [file.last_write_time(), file.creation_time()]
}

/// Git for Windows writes every path as UTF-8.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// A symbolic link would need Developer Mode, so a folder gets a junction and a file is copied.
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    let target = link.parent().unwrap_or(link).join(target);
    if target.is_file() {
        return std::fs::copy(target, link).map(drop);
    }
    junction::create(target, link)
}

/// Makes `program` available under the name `link`. A symbolic link would need Developer Mode.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    let link = link.with_extension("exe");
    std::fs::hard_link(program, &link).or_else(|_| std::fs::copy(program, &link).map(drop))
}

/// Windows cannot replace a process, so this one waits, and gives the exit code.
pub fn become_program(command: &mut Command) -> io::Result<u8> {
    Ok(command.status()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}

/// Without the `\\?\` prefix, which git does not take.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let path = std::fs::canonicalize(path)?;
    let plain = path
        .to_str()
        .and_then(|text| text.strip_prefix(r"\\?\"))
        .filter(|rest| !rest.starts_with("UNC"));
    Ok(plain.map_or_else(|| path.clone(), PathBuf::from))
}

/// A folder cannot be opened for syncing here; NTFS journals the rename.
pub fn sync_folder(_folder: &Path) -> io::Result<()> {
    Ok(())
}

/// The standard library has no way to do this for a console, so keys typed ahead still count here.
pub fn discard_typed_input() {}

/// The user's own folders are private already, and no bit marks a program.
pub fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn private_file() -> std::fs::OpenOptions {
    std::fs::OpenOptions::new()
}
