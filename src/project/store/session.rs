//! What is remembered about a session outside any run, and when each hook last fired.

use std::fs;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Lock, Project, files, upgrade};
use crate::project::git::Baseline;
use crate::project::system;
use crate::rules::request::Talk;
use crate::rules::run::Run;
use crate::rules::todos::Todos;
use crate::rules::workflow::Agent;

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub was_told_how_runs_begin: bool,
    /// A digest of why the workflow is not trusted, as the model was last told.
    pub distrust_told: Option<String>,
    /// The run that it was told belongs to another session.
    pub was_told_of: Option<String>,
    /// Its run was cancelled, so it starts no other by itself.
    pub was_cancelled: bool,
    /// It may have changed the project this turn with no gate on it: the workflow was not trusted,
    /// or the run was another session's.
    pub went_unguarded: bool,
    /// What the person has said since this session's last run, which becomes the request of its
    /// next.
    pub talk: Talk,
    /// A plan that was approved in this turn.
    pub plan: Option<String>,
    /// What this turn should change a file for.
    pub awaited: Option<Awaited>,
    /// The agent's own list, where the hook sees its host's to-do tool.
    pub todos: Todos,
    /// The tree before this turn's first command that might change it.
    pub baseline: Option<Baseline>,
    /// When each host and registration last opened or ended a turn of this session.
    pub heard: Vec<Heard>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Awaited {
    List,
    Plan,
    /// By this registration of the hook.
    PlanSentBack {
        via: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heard {
    pub host: Agent,
    pub via: String,
    pub time: Timestamp,
}

/// The id comes from outside, so it is never used as a path.
fn file_name(id: &str) -> String {
    format!("session-{}.json", system::short_digest(id))
}

impl Project {
    /// Nothing here decides a gate, so a damaged record counts as none.
    pub fn session(&self, id: &str) -> Session {
        self.read_session(&file_name(id))
    }

    fn read_session(&self, name: &str) -> Session {
        let mut session = self.read_record(name).unwrap_or_default();
        upgrade::session(self, &mut session);
        session
    }

    /// Also says whether it changed.
    fn change_session<T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut Session) -> T,
    ) -> Result<(T, bool)> {
        let before = self.read_session(name);
        let mut session = before.clone();
        let result = change(&mut session);
        if session != before {
            self.write_record(name, &session)?;
        }
        Ok((result, session != before))
    }

    /// Under the lock, so that of two registrations of the hook only one finds a notice still due.
    pub fn update_session<T>(&self, id: &str, change: impl FnOnce(&mut Session) -> T) -> Result<T> {
        let _lock = self.lock()?;
        Ok(self.change_session(&file_name(id), change)?.0)
    }

    pub fn sessions(&self) -> Vec<Session> {
        self.session_files().map(|file| self.read_session(file.file_name())).collect()
    }

    /// A run takes charge of the tree, so no session may later begin another from an older one.
    pub fn drop_baselines(&self, lock: &Lock) -> Result<()> {
        self.update_sessions(lock, |session| session.baseline = None).map(drop)
    }

    /// Says whether any of them changed.
    pub fn update_sessions(&self, _lock: &Lock, change: impl Fn(&mut Session)) -> Result<bool> {
        let mut has_changed = false;
        for file in self.session_files() {
            has_changed |= self.change_session(file.file_name(), &change)?.1;
        }
        Ok(has_changed)
    }

    /// The titles of what the run's owner has on its own list and has not completed, cancelled or
    /// deleted.
    pub fn open_todos(&self, run: &Run) -> Vec<String> {
        run.session.as_ref().map(|id| self.session(id).todos.open_titles()).unwrap_or_default()
    }

    /// What a run leaves open is no work of the session's next.
    pub fn close_todos(&self, _lock: &Lock, run: &Run) -> Result<()> {
        let Some(id) = &run.session else {
            return Ok(());
        };
        self.change_session(&file_name(id), |session| session.todos.close_all()).map(drop)
    }

    pub fn drop_old_sessions(&self) {
        for file in self.session_files() {
            let written = file.metadata().and_then(|file| file.modified());
            if written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
                fs::remove_file(file.path()).ok();
            }
        }
    }

    fn session_files(&self) -> impl Iterator<Item = camino::Utf8DirEntry> {
        files::entries(&self.vault).filter(|file| file.file_name().starts_with("session-"))
    }
}

impl Session {
    pub fn hear(&mut self, host: Agent, via: &str) {
        self.heard.retain(|heard| heard.via != via);
        self.heard.push(Heard { host, via: via.to_owned(), time: system::now() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::run::Contract;
    use crate::rules::todos::{Edit, Item};
    use crate::rules::workflow::Workflow;

    const WORKFLOW: &str = r#"{"states": {
        "work": {"on_complete": "done", "checks": [{"run": "make"}]}, "done": {"type": "final"}}}"#;

    /// A project in which the sessions `a` and `b` each have an open item of that name.
    fn project(folder: &tempfile::TempDir) -> Project {
        let project = Project::new(folder.path().to_owned().try_into().unwrap(), None);
        for id in ["a", "b"] {
            let edit = Edit::Add(Item { id: "1".into(), title: id.into(), is_open: true });
            project.update_session(id, |session| session.todos.apply(&edit)).unwrap();
        }
        project
    }

    fn run_of(session: Option<&str>) -> Run {
        let contract =
            Contract { name: String::new(), version: 1, hash: String::new(), file: String::new() };
        let run = Run::new(
            "id".into(),
            contract,
            &Workflow::parse(WORKFLOW).ok().unwrap(),
            Timestamp::UNIX_EPOCH,
        );
        Run { session: session.map(str::to_owned), ..run }
    }

    #[test]
    fn only_the_owners_todos_count() {
        let folder = tempfile::tempdir().unwrap();
        let project = project(&folder);
        assert_eq!(project.open_todos(&run_of(Some("a"))), ["a"]);
        assert!(project.open_todos(&run_of(None)).is_empty());
    }

    #[test]
    fn the_end_of_a_run_closes_only_its_owners_todos() {
        let folder = tempfile::tempdir().unwrap();
        let project = project(&folder);
        project.close_todos(&project.lock().unwrap(), &run_of(Some("a"))).unwrap();
        assert!(project.open_todos(&run_of(Some("a"))).is_empty());
        assert_eq!(project.open_todos(&run_of(Some("b"))), ["b"]);
    }
}
