//! How far each task of a batch has come. It lies in the repository's git directory, and so
//! outlasts the worktrees.

use std::fs;

use anyhow::{Context, Result};
use camino::{Utf8DirEntry, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Lock, Project, files, lock};
use crate::project::system;
use crate::rules::run::Status;

const FOLDER: &str = "agnt/tasks";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskRecord {
    /// The path of the task file.
    pub list: String,
    /// The top of its worktree, from just before that is made.
    pub worktree: Option<Utf8PathBuf>,
    pub branch: Option<String>,
    /// From then on the worktree may hold someone's work, whatever has become of the run.
    pub has_begun: bool,
    pub ending: Option<TaskEnding>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TaskEnding {
    pub run: String,
    pub status: Status,
    pub label: String,
}

/// `nth` tells equal tasks apart.
pub fn key(list: &str, identity: &str, nth: usize) -> String {
    system::digest(&[format!("{list}\n{identity}\n{nth}").as_bytes()])[..24].to_owned()
}

impl Project {
    fn in_tasks(&self, name: &str) -> Result<Utf8PathBuf> {
        let checkout = self.checkout.as_ref().context("a worktree needs a git repository")?;
        Ok(files::make_private_folder(&checkout.common_dir(), FOLDER)?.join(name))
    }

    /// None while another process works on that list.
    pub fn try_lock_batch(&self, list: &str) -> Result<Option<Lock>> {
        lock::try_file(&self.in_tasks(&format!("{}.lock", key(list, "", 0)))?)
    }

    /// Whether a process works on any list.
    pub fn is_batch_running(&self) -> bool {
        self.task_files()
            .any(|file| file.path().extension() == Some("lock") && lock::is_held(file.path()))
    }

    fn task_files(&self) -> impl Iterator<Item = Utf8DirEntry> {
        self.in_repository(FOLDER).into_iter().flat_map(|folder| files::entries(&folder))
    }

    pub fn task_record(&self, key: &str) -> Result<Option<TaskRecord>> {
        let path = self.in_tasks(&format!("{key}.json"))?;
        let record = files::read(&path, 1 << 20)?.map(|bytes| serde_json::from_slice(&bytes));
        record
            .transpose()
            .with_context(|| format!("{path} is damaged; delete it to run its task again"))
    }

    pub fn record_task(&self, key: &str, record: &TaskRecord) -> Result<()> {
        files::replace_private(
            &self.in_tasks(&format!("{key}.json"))?,
            &serde_json::to_vec(record)?,
        )
    }

    pub fn forget_task(&self, key: &str) -> Result<()> {
        Ok(fs::remove_file(self.in_tasks(&format!("{key}.json"))?)?)
    }

    /// Those of all lists, with their keys.
    pub fn task_records(&self) -> Vec<(String, TaskRecord)> {
        let record = |file: Utf8DirEntry| {
            let key = file.file_name().strip_suffix(".json")?;
            Some((key.to_owned(), files::read_json(file.path(), 1 << 20)?))
        };
        self.task_files().filter_map(record).collect()
    }
}
