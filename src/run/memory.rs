//! What one gate leaves for the next: baselines, and facts that must not be unlearned.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// None without git.
    pub origin: Option<Origin>,
    /// Scripts that the checks run, which existed when the run began.
    pub scripts: Vec<String>,
    /// The paths of `file` checks that existed when the run began, and when they were written.
    pub old_files: BTreeMap<String, Timestamp>,
    /// Every item of a list or task of a checklist that was ever seen, by check.
    pub seen: BTreeMap<String, Vec<String>>,
    /// How many tests each command ran last, and on which tree, for runners that name no test that passes.
    pub tests_ran: BTreeMap<String, (u64, String)>,
    pub declared_test: Option<String>,
    pub receipt_scope: Option<Vec<String>>,
    pub excused: BTreeMap<String, Excused>,
    /// Every path that a check's own command has been seen to write.
    pub by_products: BTreeSet<String>,
    /// Those that come out differently every time, as logs and reports do.
    pub outputs: BTreeSet<String>,
    /// The latest trees that differ from one another only in `outputs`.
    pub alike_trees: Vec<String>,
    /// What a gate's reviewers cost, on its way to the budget.
    #[serde(skip)]
    pub unbilled_usd: f64,
}

/// What a gate hands to the run beside its verdict.
#[derive(Debug, Clone, Default)]
pub struct Learned {
    pub memory: Memory,
    pub job: super::Job,
}

/// The trees that changes are measured from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub start_tree: String,
    pub visit_tree: String,
    /// The newest commit that is not the run's own work.
    pub base_commit: Option<String>,
    /// `HEAD` when it was last examined for what came from upstream.
    pub seen_commit: Option<String>,
    /// The length of `HEAD`'s reflog at the start; later entries tell which commits were made here.
    pub reflog_length: usize,
}

/// A change that is not held against the agent, for as long as the file has this content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excused {
    /// Git's mode and object id; none for a deleted file.
    pub content: Option<String>,
    pub why: Excuse,
    /// The number of moves that the run had made.
    pub visit: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Excuse {
    ByProduct,
    Upstream,
    BetweenTurns,
    WhilePaused,
    OtherSession,
    OwnerRanNothing,
    Overridden,
}

impl Memory {
    pub fn seen_by(&mut self, check: &crate::workflow::CheckId) -> &mut Vec<String> {
        self.seen.entry(check.key()).or_default()
    }

    /// Whether evidence from one of these trees is evidence of the other.
    pub fn are_alike(&self, one: Option<&String>, other: Option<&String>) -> bool {
        let is_listed = |tree: Option<&String>| tree.is_some_and(|tree| self.alike_trees.contains(tree));
        one == other || (is_listed(one) && is_listed(other))
    }

    pub fn excuse_for(&self, path: &str, content: Option<&str>) -> Option<Excuse> {
        let excused = self.excused.get(path)?;
        (excused.content.as_deref() == content).then_some(excused.why)
    }

    pub fn excuse(&mut self, path: &str, content: Option<String>, why: Excuse, visit: usize) {
        self.excused.insert(path.to_owned(), Excused { content, why, visit });
        if why == Excuse::ByProduct {
            self.by_products.insert(path.to_owned());
        }
    }
}
