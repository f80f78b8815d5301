//! Which changes to the tree are held against the owner.

use super::Scope;
use crate::rules::changes::{Author, Change, attribute};
use crate::rules::run::{Memory, StrayKind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stray {
    pub change: Change,
    pub kind: StrayKind,
}

/// The agent's changes that the state forbids.
pub fn find(
    scope: &Scope,
    memory: &Memory,
    since_start: &[Change],
    in_visit: &[Change],
) -> Vec<Stray> {
    let of_kind = |changes: &[Change], kind| {
        let is_stray = |change: &&Change| {
            scope.forbids(&change.path) == Some(kind) && attribute(change, memory) == Author::Agent
        };
        let strays =
            changes.iter().filter(is_stray).map(|change| Stray { change: change.clone(), kind });
        strays.collect::<Vec<_>>()
    };
    [of_kind(since_start, StrayKind::Protected), of_kind(in_visit, StrayKind::OutsideScope)]
        .concat()
}
