//! The transition table: every move that a run may make.

use super::{State, StateId, StateKind, Workflow};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    pub from: StateId,
    pub to: StateId,
    pub kind: EdgeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EdgeKind {
    Complete,
    Fail,
    /// From the brink of acceptance back to a state whose checks no longer hold.
    LastLook,
}

impl Workflow {
    pub fn table(&self) -> Vec<Edge> {
        let mut edges = Vec::new();
        for state in self.states() {
            let edge = |to, kind| Edge { from: state.id, to, kind };
            edges.extend(state.on_complete.map(|to| edge(to, EdgeKind::Complete)));
            edges.extend(state.on_fail.map(|to| edge(to, EdgeKind::Fail)));
            if exits(state).any(|to| self[to].kind == StateKind::Final) {
                let others = self.states().iter().filter(|other| other.id != state.id);
                let gated = others.filter(|other| !other.checks.is_empty());
                edges.extend(gated.map(|other| edge(other.id, EdgeKind::LastLook)));
            }
        }
        edges
    }

    /// The states of a run in which every gate passes, in order.
    pub fn main_path(&self) -> Vec<StateId> {
        let mut path = vec![self.initial];
        while let Some(next) = path.last().and_then(|last| self[*last].on_complete) {
            if path.contains(&next) {
                break;
            }
            path.push(next);
        }
        path
    }

    /// `start` and every state that can follow it.
    pub(super) fn reachable_from(&self, start: StateId) -> Vec<StateId> {
        let mut seen = vec![false; self.states.len()];
        let mut found = Vec::new();
        let mut pending = vec![start];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut seen[id.0], true) {
                found.push(id);
                pending.extend(exits(&self[id]));
            }
        }
        found
    }
}

fn exits(state: &State) -> impl Iterator<Item = StateId> {
    state.on_complete.into_iter().chain(state.on_fail)
}
