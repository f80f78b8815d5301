//! Reads a state's lists before the agent can shorten them.

use std::collections::HashSet;

use anyhow::Result;

use super::checks::{checklist, each};
use super::{Context, Gate};
use crate::project::git::{Blob, Trees};
use crate::rules::changes::{Author, attribute};
use crate::rules::run::{Mark, Memory, Run};
use crate::rules::workflow::{Check, CheckKind, Globs, ItemSource, encoding};

impl Gate<'_> {
    /// A list that cannot be read yet is the gate's business.
    fn lists_now(&self, run: &Run) -> Memory {
        let context = Context::new(self, run, Mark::default());
        let mut memory = run.memory.clone();
        for check in &run.state(self.workflow).checks {
            let seen = match &check.kind {
                CheckKind::Each { source, exec, .. } => {
                    each::items(&context, check, source, &exec.launch)
                }
                CheckKind::Checklist(path) => checklist::required(&context, check, path),
                _ => continue,
            };
            if let Ok(seen) = seen {
                *memory.seen_by(&check.id) = seen;
            }
        }
        memory
    }

    /// Given trees, it also reads them as they were when the visit began, and says whether the agent has been at work since.
    pub fn read_lists(&self, run: &Run) -> Result<(Memory, bool)> {
        let mut memory = self.lists_now(run);
        let (Some(trees), Some(origin)) = (self.trees, &run.memory.origin) else {
            return Ok((memory, false));
        };
        let changes = trees.changes(&origin.visit_tree, &trees.snapshot()?)?;
        if changes.iter().all(|change| attribute(change, &run.memory) != Author::Agent) {
            return Ok((memory, false));
        }
        for check in &run.state(self.workflow).checks {
            note_lists_in(trees, &origin.visit_tree, check, &mut memory)?;
            if matches!(check.kind, CheckKind::Each { source: ItemSource::Command(_), .. }) {
                memory.late_lists.insert(check.id.key());
            }
        }
        Ok((memory, true))
    }
}

/// Makes the entries that a check's list file or checklists have in `tree` required.
pub fn note_lists_in(trees: &Trees, tree: &str, check: &Check, memory: &mut Memory) -> Result<()> {
    let (paths, parse): (_, fn(&str) -> Vec<String>) = match &check.kind {
        CheckKind::Each { source: ItemSource::File(path), .. } => (vec![path.clone()], each::parse),
        CheckKind::Checklist(pattern) => {
            let globs = Globs::one(pattern).ok();
            let mut paths = trees.files(tree)?;
            paths.retain(|path| {
                path == pattern || globs.as_ref().is_some_and(|globs| globs.matches(path))
            });
            (paths, checklist::tasks)
        }
        _ => return Ok(()),
    };
    let objects: Vec<String> = paths.iter().map(|path| trees.object_at(tree, path)).collect();
    let seen = memory.seen_by(&check.id);
    let known: HashSet<String> = seen.iter().cloned().collect();
    for blob in trees.read(&Vec::from_iter(objects.iter().map(String::as_str)), 4 << 20)? {
        let Blob::Bytes(bytes) = blob else { continue };
        let entries = parse(&encoding::decode(&bytes).unwrap_or_default());
        seen.extend(entries.into_iter().filter(|entry| !known.contains(entry)));
    }
    Ok(())
}
