//! The older state file, which has no version and no witness.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Move, Run};
use crate::rules::workflow::Workflow;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Classic {
    pub current_state: String,
    history: Option<Vec<Move>>,
    attempts: Option<BTreeMap<String, u32>>,
}

impl Classic {
    /// Puts a new run where this file stood.
    pub fn carry_into(self, run: &mut Run, workflow: &Workflow) {
        run.history = self.history.unwrap_or_default();
        run.attempts = self.attempts.unwrap_or_default();
        run.visit.passes = run.attempts.get(&self.current_state).copied().unwrap_or(0);
        // Anyone can write such a file, so the states that it skips count as visited, and their
        // checks are due at the last look.
        let skipped = workflow.main_path().into_iter().map(|id| &workflow[id].name);
        let skipped = skipped.take_while(|name| **name != self.current_state);
        for name in run.history.iter().map(|step| &step.from).chain(skipped) {
            if !run.unverified.contains(name)
                && workflow.find(name).is_some_and(|state| !state.kind.is_end())
            {
                run.unverified.push(name.clone());
            }
        }
        run.current_state = self.current_state;
    }
}
