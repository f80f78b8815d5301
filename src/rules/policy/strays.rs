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
    let protected = since_start.iter().map(|change| (change, StrayKind::Protected));
    let outside = in_visit.iter().map(|change| (change, StrayKind::OutsideScope));
    let strays = protected.chain(outside).filter(|(change, kind)| {
        scope.forbids(&change.path) == Some(*kind) && attribute(change, memory) == Author::Agent
    });
    strays.map(|(change, kind)| Stray { change: change.clone(), kind }).collect()
}
