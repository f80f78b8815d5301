//! The caches that tools have to write. A trial cannot write the person's, so the copy has its own.

use std::fs;
use std::io;
use std::process::Command;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};

use crate::project::system::{environment, process};

const GO: &str = "go";
/// Go renews an entry's time when it uses one that is an hour old.
const USED_LATELY: Duration = Duration::from_secs(90 * 60);
const MOST_SEEDED_BYTES: u64 = 500_000_000;

/// Each variable, and its folder among the caches. Downloads stay where they are, and are only
/// read.
const FOLDERS: [(&str, &str); 7] = [
    ("GOCACHE", GO),
    ("GOLANGCI_LINT_CACHE", "golangci-lint"),
    ("STATICCHECK_CACHE", "staticcheck"),
    ("UV_CACHE_DIR", "uv"),
    ("CCACHE_DIR", "ccache"),
    ("ZIG_GLOBAL_CACHE_DIR", "zig"),
    ("CHROME_CONFIG_HOME", "chrome"),
];

pub fn redirect(command: &mut Command, caches: &Utf8Path, temporary: &Utf8Path) {
    command.envs(FOLDERS.map(|(name, folder)| (name, caches.join(folder))));
    command.envs(
        ["TMPDIR", "TMP", "TEMP", "GOTMPDIR", "XDG_RUNTIME_DIR"].map(|name| (name, temporary)),
    );
    // Java does not read TMPDIR.
    let java = process::variable(command, "JAVA_TOOL_OPTIONS").unwrap_or_default();
    command.env(
        "JAVA_TOOL_OPTIONS",
        format!("{java} -XX:-UsePerfData -Djava.io.tmpdir=\"{temporary}\"").trim_start(),
    );
    // sccache compiles in a server of the person's.
    if environment::find_program("sccache").is_some() {
        command.env("RUSTC_WRAPPER", "");
    }
}

/// A cache that has to lie inside the copy, from where each checkout would clear it. It is there
/// while this lives. Only time is lost if it cannot be moved.
pub struct Lent {
    kept: Utf8PathBuf,
    place: Utf8PathBuf,
}

impl Lent {
    pub fn new(kept: Utf8PathBuf, place: Utf8PathBuf) -> Self {
        fs::rename(&kept, &place).ok();
        Self { kept, place }
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        fs::rename(&self.place, &self.kept).ok();
    }
}

/// Starts Go's cache with what the suite has just used, which spares compiling the standard library
/// again.
pub fn seed_go(caches: &Utf8Path, checkout: &Utf8Path) -> io::Result<()> {
    let asked = Command::new("go").args(["env", "GOCACHE"]).current_dir(checkout).output()?;
    let persons = String::from_utf8_lossy(&asked.stdout);
    let mut lately = Vec::new();
    for folder in fs::read_dir(persons.trim())?.flatten() {
        for entry in folder.path().read_dir().into_iter().flatten().flatten() {
            let found = entry.metadata()?;
            let age = SystemTime::now().duration_since(found.modified()?).unwrap_or_default();
            if found.is_file() && age < USED_LATELY {
                lately.push((age, found.len(), folder.file_name(), entry));
            }
        }
    }
    lately.sort_by_key(|(age, ..)| *age);
    let mut total = 0;
    for (_, bytes, folder, entry) in lately {
        total += bytes;
        if total > MOST_SEEDED_BYTES {
            break;
        }
        let folder = caches.join(GO).as_std_path().join(folder);
        fs::create_dir_all(&folder)?;
        fs::copy(entry.path(), folder.join(entry.file_name()))?;
    }
    Ok(())
}
