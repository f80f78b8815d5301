//! What one gate leaves for the next: baselines, and facts that must not be unlearned.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::rules::changes::Change;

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
    /// The checks whose command first made its list only after the agent had changed files.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub late_lists: BTreeSet<String>,
    /// How many tests each command ran last, and on which tree, for runners that name no test that
    /// passes.
    pub tests_ran: BTreeMap<String, (u64, String)>,
    pub declared_test: Option<String>,
    pub receipt_scope: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification: Option<Verification>,
    /// Caveats about what a commit of the work will lack, or a worktree's branch have too much of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmergeable: Vec<String>,
    /// How the latest agent command ended, unless it exited 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crash: Option<String>,
    pub excused: BTreeMap<String, Excused>,
    /// What people did to each file while the agent rested, oldest first.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub edits: BTreeMap<String, Vec<Edit>>,
    /// Some of the files of which the latest snapshot has no copy.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub uncopied: BTreeMap<String, Uncopied>,
    /// What git was in the middle of at the latest gate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<Unfinished>,
    /// At the start, no test or its settings named `$AGNT_BASE` or `$AGNT_TREE`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tests_ignore_trees: bool,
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

/// The commands by which a receipt says that the work will be verified, and the work that it was
/// written on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verification {
    pub commands: Vec<String>,
    /// What looks like a command, and cannot be run as one that has to exit 0.
    pub unclear: Vec<String>,
    pub mark: super::Mark,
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
    /// The trees at those moments, with all that has come from upstream since.
    pub start_tree: String,
    pub visit_tree: String,
    /// What `HEAD` would be without the run's own commits: a commit, or the tree that several merge
    /// to.
    pub base_commit: Option<String>,
    /// `HEAD` at the latest gate. Only scripts read it.
    pub seen_commit: Option<String>,
    /// The length of `HEAD`'s reflog at the start; later entries tell which commits were made here.
    pub reflog_length: usize,
    #[serde(default)]
    pub anchors: Anchors,
}

/// What the baselines are worked out from. They are never built on one another, so whatever git
/// does and undoes, they depend only on where it stands now.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Anchors {
    /// `HEAD` at the start.
    pub commit: Option<String>,
    /// In seconds since 1970.
    pub began_at: i64,
    pub start: Anchor,
    pub visit: Anchor,
    /// By tree: where the agent came to rest, was paused, or was given more steps.
    pub rests: BTreeMap<String, Rest>,
    /// The latest ground: [`Origin::base_commit`], with the files of submodules in it.
    pub ground: String,
    pub has_own_commits: bool,
    /// The commits whose work a squash or a rebase has brought without them.
    pub copied: Vec<String>,
    /// The submodules that stand at another commit than the ground records: now, and when the visit
    /// began.
    pub moved_links: BTreeMap<String, Edit>,
    pub links_at_visit: BTreeMap<String, Edit>,
    /// The sides of conflicts that the baselines could not take in.
    pub conflicts: BTreeMap<String, Vec<Edit>>,
    pub conflicts_in_visit: BTreeSet<String>,
}

/// A snapshot, and the ground that it stood on.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub tree: String,
    pub ground: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rest {
    pub ground: String,
    pub reflog_length: usize,
    /// Those that are newer than the run.
    pub stashes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unfinished {
    Merge,
    Rebase,
}

/// A change to one file, from one content to another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub before: Option<String>,
    pub after: Option<String>,
    /// `before` was the agent's.
    pub follows_agent: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Uncopied {
    TooLarge,
    Unreadable,
}

impl Unfinished {
    pub fn name(self) -> &'static str {
        match self {
            Self::Merge => "merge",
            Self::Rebase => "rebase",
        }
    }
}

impl Origin {
    pub fn begin_visit(&mut self, tree: &str) {
        self.visit_tree = tree.to_owned();
        let anchors = &mut self.anchors;
        anchors.visit = Anchor { tree: tree.to_owned(), ground: anchors.ground.clone() };
        anchors.conflicts_in_visit.clear();
        anchors.links_at_visit.clone_from(&anchors.moved_links);
    }

    /// Whether a pull, a merge or a switch of branch has brought anything.
    pub fn has_moved(&self) -> bool {
        self.anchors.start.tree != self.start_tree
    }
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
    /// None without git.
    pub fn anchors(&self) -> Option<&Anchors> {
        Some(&self.origin.as_ref()?.anchors)
    }

    /// The submodules that have been moved: since the start, or since the visit began.
    pub fn moved_links(&self, is_in_visit: bool) -> impl Iterator<Item = Change> {
        let moved = self.anchors().into_iter().flat_map(move |anchors| {
            anchors.moved_links.iter().filter(move |(path, link)| {
                !is_in_visit || anchors.links_at_visit.get(*path) != Some(link)
            })
        });
        moved.map(|(path, link)| Change {
            path: path.clone(),
            git_path: path.clone().into_bytes(),
            before: link.before.clone(),
            after: link.after.clone(),
        })
    }

    /// Other people's edits of one file that its baseline lacks: people's own, and each side of a
    /// conflict.
    pub fn others_edits(&self, path: &str) -> Vec<&[Edit]> {
        let sides = self.anchors().and_then(|anchors| anchors.conflicts.get(path));
        let sides = sides.into_iter().flatten().map(std::slice::from_ref);
        sides.chain(self.edits.get(path).map(Vec::as_slice)).collect()
    }

    pub fn seen_by(&mut self, check: &crate::rules::workflow::CheckId) -> &mut Vec<String> {
        self.seen.entry(check.key()).or_default()
    }

    /// Whether evidence from one of these trees is evidence of the other.
    pub fn are_alike(&self, one: Option<&String>, other: Option<&String>) -> bool {
        let is_listed =
            |tree: Option<&String>| tree.is_some_and(|tree| self.alike_trees.contains(tree));
        one == other || (is_listed(one) && is_listed(other))
    }

    pub fn excuse(&mut self, path: &str, content: Option<String>, why: Excuse, visit: usize) {
        self.excused.insert(path.to_owned(), Excused { content, why, visit });
        if why == Excuse::ByProduct {
            self.by_products.insert(path.to_owned());
        }
    }
}
