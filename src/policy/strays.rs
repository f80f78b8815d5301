//! Which changes to the tree are held against the owner.

use std::collections::BTreeSet;

use super::{Scope, Trace};
use crate::run::{Excuse, Memory, StrayKind};

/// One file that differs between two trees. Content is git's mode and object id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Relative to the project's root.
    pub path: String,
    /// Git's own name for it, which need not be UTF-8.
    pub git_path: Vec<u8>,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// What the hook saw during this visit.
pub struct Witnessed {
    /// The most that any of the owner's calls could have done.
    pub trace: Trace,
    pub by_other_sessions: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stray {
    pub change: Change,
    pub kind: StrayKind,
}

/// A test runner updates these by itself, and leaves them alone on the next run.
const LOCK_FILES: [&str; 9] = [
    "Cargo.lock",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "uv.lock",
    "poetry.lock",
    "go.sum",
    "Gemfile.lock",
];

/// Changes that the state forbids and that nothing on record excuses.
pub fn find(scope: &Scope, memory: &Memory, since_start: &[Change], in_visit: &[Change]) -> Vec<Stray> {
    let of_kind = |changes: &[Change], kind| {
        let is_stray = |change: &&Change| {
            scope.forbids(&change.path) == Some(kind)
                && memory.excuse_for(&change.path, change.after.as_deref()).is_none()
        };
        let strays = changes.iter().filter(is_stray).map(|change| Stray { change: change.clone(), kind });
        strays.collect::<Vec<_>>()
    };
    [of_kind(since_start, StrayKind::Protected), of_kind(in_visit, StrayKind::OutsideScope)].concat()
}

impl Witnessed {
    /// Why this stray is plainly not the owner's doing, if it is not.
    pub fn excuse(&self, stray: &Stray) -> Option<Excuse> {
        let path = &stray.change.path;
        let is_lock_file = LOCK_FILES.contains(&path.rsplit('/').next().unwrap_or(path));
        match self.trace {
            _ if self.by_other_sessions.contains(path) => Some(Excuse::OtherSession),
            Trace::Read | Trace::Write => Some(Excuse::OwnerRanNothing),
            Trace::Check if is_lock_file && stray.kind == StrayKind::OutsideScope => Some(Excuse::ByProduct),
            Trace::Check | Trace::Opaque => None,
        }
    }

    /// Whether the stray would be a by-product if the gate's commands wrote it again. An existing
    /// file that the owner may have edited would not, or a formatter would launder the edit.
    pub fn may_be_by_product(&self, stray: &Stray, memory: &Memory) -> bool {
        stray.kind == StrayKind::OutsideScope
            && (stray.change.before.is_none()
                || self.trace <= Trace::Check
                || memory.by_products.contains(&stray.change.path))
    }
}
