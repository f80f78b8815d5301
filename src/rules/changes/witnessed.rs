//! What the hook saw, for the changes of which neither commits nor turns tell.

use std::collections::BTreeSet;

use super::Change;
use crate::parse::code::paths::is_lock_file;
use crate::rules::run::{Excuse, Memory, StrayKind};

/// The most that a call could do to the tree. It tells later whether a stray can be the owner's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trace {
    #[default]
    Read,
    /// Writes only to files that were named and judged.
    Write,
    /// Runs one of the state's own check commands.
    Check,
    Opaque,
}

/// During this visit.
pub struct Witnessed {
    /// The most that any of the owner's calls could have done.
    pub trace: Trace,
    pub by_other_sessions: BTreeSet<String>,
}

impl Witnessed {
    /// Why a change is plainly not the owner's doing, if it is not. `forbidden` is what the state
    /// holds against it, and so against any write that the hook would have seen.
    pub fn excuse(&self, change: &Change, forbidden: Option<StrayKind>) -> Option<Excuse> {
        match (self.trace, forbidden) {
            _ if self.by_other_sessions.contains(&change.path) => Some(Excuse::OtherSession),
            (Trace::Read | Trace::Write, Some(_)) => Some(Excuse::OwnerRanNothing),
            // A test runner updates these by itself, and leaves them alone on the next run.
            (Trace::Check, Some(StrayKind::OutsideScope)) if is_lock_file(&change.path) => {
                Some(Excuse::ByProduct)
            }
            _ => None,
        }
    }

    /// Whether a stray would be a by-product if the gate's commands wrote it again. An existing
    /// file that the owner may have edited would not, or a formatter would launder the edit.
    pub fn may_be_by_product(&self, change: &Change, kind: StrayKind, memory: &Memory) -> bool {
        kind == StrayKind::OutsideScope
            && (change.before.is_none()
                || self.trace <= Trace::Check
                || memory.by_products.contains(&change.path))
    }
}
