//! What is remembered about a session outside any run, and when each hook last fired.

use std::fs;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Project, files};
use crate::request::Talk;
use crate::system;
use crate::workflow::Agent;

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub was_told_how_runs_begin: bool,
    /// The run that it was told belongs to another session.
    pub was_told_of: Option<String>,
    /// Its run was cancelled, so it starts no other by itself.
    pub was_cancelled: bool,
    /// It may have changed the project this turn with no gate on it: the workflow was not trusted, or
    /// the run was another session's.
    pub went_unguarded: bool,
    /// What the person has said since this session's last run, which becomes the request of its next.
    pub talk: Talk,
    /// A plan that was approved in this turn.
    pub plan: Option<String>,
    /// The tree before this turn's first command that might change it.
    pub baseline: Option<Baseline>,
    /// When each host and registration last opened or ended a turn of this session.
    pub heard: Vec<Heard>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    pub tree: String,
    pub commit: Option<String>,
    pub reflog_length: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heard {
    pub host: Agent,
    pub via: String,
    pub time: Timestamp,
}

/// The id comes from outside, so it is never used as a path.
fn file_name(id: &str) -> String {
    format!("session-{}.json", &system::digest(&[id.as_bytes()])[..16])
}

impl Project {
    /// Nothing here decides a gate, so a damaged record counts as none.
    pub fn session(&self, id: &str) -> Session {
        read(&self.vault.join(file_name(id)))
    }

    /// Under the lock, so that of two registrations of the hook only one finds a notice still due.
    pub fn update_session<T>(&self, id: &str, change: impl FnOnce(&mut Session) -> T) -> Result<T> {
        let _lock = self.lock()?;
        let before = self.session(id);
        let mut session = before.clone();
        let result = change(&mut session);
        if session != before {
            files::replace(&self.in_vault(&file_name(id))?, &serde_json::to_vec(&session)?)?;
        }
        Ok(result)
    }

    pub fn sessions(&self) -> Vec<Session> {
        self.session_files().map(|file| read(file.path())).collect()
    }

    /// A run takes charge of the tree, so no session may later begin another from an older one.
    pub fn drop_baselines(&self, _lock: &super::Lock) -> Result<()> {
        for file in self.session_files() {
            let mut session = read(file.path());
            if session.baseline.take().is_some() {
                files::replace(file.path(), &serde_json::to_vec(&session)?)?;
            }
        }
        Ok(())
    }

    pub fn drop_old_sessions(&self) {
        for file in self.session_files() {
            let age = file.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > KEPT_FOR) {
                fs::remove_file(file.path()).ok();
            }
        }
    }

    fn session_files(&self) -> impl Iterator<Item = camino::Utf8DirEntry> {
        let files = self.vault.read_dir_utf8().into_iter().flatten().flatten();
        files.filter(|file| file.file_name().starts_with("session-"))
    }
}

fn read(path: &camino::Utf8Path) -> Session {
    fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

impl Session {
    pub fn hear(&mut self, host: Agent, via: &str) {
        self.heard.retain(|heard| heard.via != via);
        self.heard.push(Heard { host, via: via.to_owned(), time: system::now() });
    }
}
