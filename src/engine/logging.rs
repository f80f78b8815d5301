//! `AGNT_LOG=debug`: what was decided and why, on stderr.

use std::io::Write;

use log::{LevelFilter, Log, Metadata, Record};

use crate::project::store::Project;
use crate::project::system::{environment, secrets};
use crate::report::text::one_line;

/// Unless this sets a level, `log::debug!` does not even evaluate its arguments.
pub fn start() {
    if environment::var("AGNT_LOG").is_some_and(|level| level.eq_ignore_ascii_case("debug"))
        && log::set_logger(&Stderr).is_ok()
    {
        log::set_max_level(LevelFilter::Debug);
    }
}

/// Whether the log is on. If so, it learns the project's secrets, which a tool call does not
/// otherwise read.
pub(super) fn prepare(project: Option<&Project>) -> bool {
    let is_on = log::max_level() == LevelFilter::Debug;
    if is_on && let Some(project) = project {
        project.recall_secrets_of_checkout();
    }
    is_on
}

struct Stderr;

impl Log for Stderr {
    /// The HTTP client's records may hold headers.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("agnt::")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            // Masking comes first, since a secret that is cut short may not be recognised.
            let text = one_line(&secrets::mask(&record.args().to_string()), 1000);
            std::io::stderr().write_all(format!("agnt debug: {text}\n").as_bytes()).ok();
        }
    }

    fn flush(&self) {}
}
