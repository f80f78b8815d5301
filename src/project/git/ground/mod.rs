//! Finds the ground: what the checkout would hold if the run had done nothing but pull, merge and
//! switch.

mod copied;
mod stack;
mod survey;

use anyhow::Result;

use self::stack::Stack;
use self::survey::Survey;
use super::trees::{Merged, Trees};
use crate::rules::changes::history::{self, Commit};
use crate::rules::run::Anchors;

#[derive(Default)]
pub struct Ground {
    /// A commit, or the tree that several merge to.
    pub merged: Merged,
    /// The commits under `HEAD` that hold work of the run's, oldest first.
    pub own: Vec<Commit>,
    /// The commits whose work a squash or a rebase has brought without them.
    pub copied: Vec<String>,
}

/// `now` is the snapshot, and `reflog_length` that of `HEAD`'s at the start.
pub fn find(
    trees: &Trees,
    anchors: &Anchors,
    reflog_length: usize,
    head: Option<&str>,
    now: &str,
) -> Result<Ground> {
    let pending = trees.pending_heads();
    let may_have_merged =
        trees.has_squashed() || trees.has_written_orig_head() || !anchors.copied.is_empty();
    let may_have_moved =
        head != anchors.commit.as_deref() || !pending.is_empty() || may_have_merged;
    let (Some(head), true) = (head, may_have_moved) else {
        let tree = anchors.commit.clone().map_or_else(|| trees.empty_tree(), Ok)?;
        return Ok(Ground { merged: Merged { tree, conflicts: Vec::new() }, ..Ground::default() });
    };
    let survey = Survey::new(trees, anchors, reflog_length, head);
    let heads = [vec![head.to_owned()], pending].concat();
    let graph = survey.graph(&heads)?;
    let mut layers = history::layers(&graph.commits, &graph.own, &heads);
    if layers.bases.is_empty() {
        // An orphan branch has no past to stand on but the start.
        layers.bases.extend(anchors.commit.clone());
    }
    let mut stack = Stack::new(trees).with(&layers, &graph.returns)?;
    if let Some(first) = anchors.commit.as_ref().filter(|first| survey.keeps(first, &layers.bases))
    {
        stack = stack.with_first(first, &survey.withdrawn())?;
    }
    // What the agent had squashed comes back inside its work, and was taken out with that.
    if let Some(first) = &anchors.commit
        && !graph.returns.is_empty()
    {
        let is_others = |source: &&String| {
            layers.bases.iter().any(|base| trees.git.is_ancestor(source, base))
                && !graph.returns.keys().any(|returned| trees.git.is_ancestor(returned, source))
        };
        for source in anchors.copied.iter().filter(is_others) {
            let wider = stack.clone().with_again(source, first)?;
            if copied::gain(&survey, &stack, &wider, now)? > 0 {
                stack = wider;
            }
        }
    }
    let is_own =
        |commit: &&Commit| graph.own.contains(&commit.id) || graph.returns.contains_key(&commit.id);
    let own: Vec<Commit> = layers.commits.iter().filter(is_own).cloned().collect();
    let (stack, copied) = copied::add(&survey, stack, &heads, &own, now)?;
    Ok(Ground { merged: stack.merged, own, copied })
}

/// The ground at a run's start, which may come in the middle of a merge.
pub fn at_start(trees: &Trees, head: Option<&str>) -> Result<String> {
    let heads = head.map(str::to_owned).into_iter().chain(trees.pending_heads()).collect();
    Ok(trees.with_followed_submodules(&Stack::of(trees, heads)?.merged.tree, None)?.0)
}
