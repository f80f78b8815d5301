//! What changed in the tree while a gate's commands ran.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Sequence;
use crate::gate::Context;
use crate::gate::evidence::is_output;
use crate::parse::code::paths::language;
use crate::rules::changes::{Author, Change};
use crate::rules::policy::Scope;
use crate::rules::run::{Excuse, StrayKind};

const MOST_ALIKE_TREES: usize = 12;

impl Sequence<'_> {
    /// Moves the mark to the tree as it is now. Returns the paths whose change voids what the
    /// checks found. `past` has what each path held before each pass of this gate that changed it.
    pub(super) fn absorb_by_products(
        &mut self,
        past: &mut BTreeMap<String, Vec<Option<String>>>,
    ) -> Result<Vec<String>> {
        let context = &mut self.context;
        context.mark.handoff = context.project.handoff_digest();
        let (Some(trees), Some(before)) = (context.trees, context.mark.tree.clone()) else {
            return Ok(Vec::new());
        };
        let after = trees.snapshot()?;
        if after == before {
            return Ok(Vec::new());
        }
        let scope = Scope::of(context.workflow, context.run);
        let by_others = context.project.written_by_others();
        let earlier = context.changes.take().unwrap_or_default();
        let visit = context.run.history.len();
        let mut changed = Vec::new();
        for change in trees.changes(&before, &after)? {
            let earlier = earlier
                .binary_search_by(|other| other.git_path.cmp(&change.git_path))
                .ok()
                .map(|at| &earlier[at]);
            let was_in_project = earlier.unwrap_or(&change).before.is_some();
            let is_foreign = by_others.contains(&change.path);
            let contents = past.entry(change.path.clone()).or_default();
            contents.push(change.before.clone());
            // A log never comes back to what it was. A file that two checks fight over does.
            let passes = if contents.contains(&change.after) { 0 } else { contents.len() };
            if !is_foreign
                && is_output(
                    context.workflow,
                    &context.memory,
                    &change.path,
                    was_in_project,
                    passes,
                )
            {
                let is_plain = language(&change.path).is_none()
                    && scope.forbids(&change.path) != Some(StrayKind::Protected);
                context.memory.outputs.extend(is_plain.then(|| change.path.clone()));
            } else {
                changed.push(change.path.clone());
            }
            match scope.forbids(&change.path) {
                _ if is_foreign => {
                    context.memory.excuse(&change.path, change.after, Excuse::OtherSession, visit)
                }
                Some(StrayKind::Protected) => {}
                // A formatter's touch does not make the agent's own edit any less its work.
                None if earlier.is_some_and(|earlier| is_agents_work(context, earlier)) => {}
                _ => context.memory.excuse(&change.path, change.after, Excuse::ByProduct, visit),
            }
        }
        let alike = &mut context.memory.alike_trees;
        if changed.is_empty() {
            if !alike.contains(&before) {
                *alike = vec![before];
            }
            alike.push(after.clone());
            alike.drain(..alike.len().saturating_sub(MOST_ALIKE_TREES));
        }
        context.mark.tree = Some(after);
        self.find_changes()?;
        Ok(changed)
    }
}

/// The agent's own run of a check makes the same new files as the gate's does.
fn is_agents_work(context: &Context, change: &Change) -> bool {
    let is_generated = change.before.is_none() && context.memory.by_products.contains(&change.path);
    !is_generated && context.author(change) != Author::Check
}
