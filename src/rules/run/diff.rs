//! What a run had changed when it last halted or ended. It outlasts the snapshots.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diff {
    /// The run's `rev` at that moment.
    pub rev: u64,
    pub branch: Option<String>,
    /// The tip of a worktree's branch, once it holds the accepted work.
    pub commit: Option<String>,
    pub files: Vec<ChangedFile>,
    /// Git's mode and id of each of `files` as the run left it, unless it is gone.
    pub contents: BTreeMap<String, String>,
    /// For a worktree's accepted work.
    pub to_commit: Vec<ToCommit>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToCommit {
    pub git_path: Vec<u8>,
    /// Git's mode and id of what was accepted. None for what is gone, and for what has no id yet.
    pub content: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub change: FileChange,
    pub added: u64,
    pub removed: u64,
    /// Who changed it, if not the agent.
    pub by: Option<OtherAuthor>,
    /// Its hunks. None for a file that is binary, very large, a lock file or full of secrets.
    pub hunks: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileChange {
    Added,
    Changed,
    Removed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OtherAuthor {
    Person,
    Check,
}

impl Diff {
    /// Lines added, and lines removed.
    pub fn lines(&self) -> (u64, u64) {
        self.files
            .iter()
            .fold((0, 0), |(added, removed), file| (added + file.added, removed + file.removed))
    }
}
