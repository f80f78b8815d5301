//! Merges other people's commits into one tree.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::project::git::trees::{Merged, Trees};
use crate::rules::changes::history::Layers;

#[derive(Clone)]
pub struct Stack<'a> {
    trees: &'a Trees,
    pub merged: Merged,
    /// The commits that are in it with all their history.
    bases: Vec<String>,
    /// Those that are in it only in part.
    seen: BTreeSet<String>,
}

impl<'a> Stack<'a> {
    pub fn new(trees: &'a Trees) -> Self {
        Self { trees, merged: Merged::default(), bases: Vec::new(), seen: BTreeSet::new() }
    }

    pub fn of(trees: &'a Trees, bases: Vec<String>) -> Result<Self> {
        Self::new(trees).with(&Layers { bases, ..Layers::default() }, &BTreeMap::new())
    }

    /// `returns` has the commits that bring work of the run's back, each with its tree without that
    /// work.
    pub fn with(mut self, layers: &Layers, returns: &BTreeMap<String, String>) -> Result<Self> {
        for base in self.trees.git.independent(layers.bases.clone())? {
            match self.bases.is_empty() {
                true => self.merged.tree.clone_from(&base),
                false => self.add(&self.fork(&base, &[])?, &base)?,
            }
            self.bases.push(base);
        }
        if self.merged.tree.is_empty() {
            self.merged.tree = self.trees.empty_tree()?;
        }
        for (from, to) in &layers.on_top {
            if !self.seen.contains(to) {
                self.add(from, to)?;
            }
        }
        for commit in
            layers.commits.iter().rev().filter(|commit| self.seen.insert(commit.id.clone()))
        {
            if let Some(without) = returns.get(&commit.id) {
                self.merged.tree = self.trees.merge(&commit.id, &self.merged.tree, without)?.tree;
            }
        }
        Ok(self)
    }

    /// Adds what the commit that the run began on has of its own, unless upstream has `withdrawn`
    /// it. In a conflict its side stands, so that to drop that side is a change.
    pub fn with_first(mut self, first: &str, withdrawn: &[&str]) -> Result<Self> {
        let merged = self.trees.merge(&self.fork(first, withdrawn)?, first, &self.merged.tree)?;
        self.take(merged);
        self.bases.extend(withdrawn.is_empty().then(|| first.to_owned()));
        Ok(self)
    }

    /// Adds once more what `commit` has beyond `first`, though it is among the history already.
    pub fn with_again(mut self, commit: &str, first: &str) -> Result<Self> {
        let fork = Self::of(self.trees, self.trees.git.merge_bases(commit, &[first]))?.merged.tree;
        self.merged.tree = self.trees.merge(&fork, &self.merged.tree, commit)?.tree;
        Ok(self)
    }

    /// Where `commit` leaves what is here already, and `others`.
    fn fork(&self, commit: &str, others: &[&str]) -> Result<String> {
        let known: Vec<&str> =
            self.bases.iter().map(String::as_str).chain(others.iter().copied()).collect();
        Ok(Self::of(self.trees, self.trees.git.merge_bases(commit, &known))?.merged.tree)
    }

    fn add(&mut self, from: &str, to: &str) -> Result<()> {
        self.take(self.trees.merge(from, &self.merged.tree, to)?);
        Ok(())
    }

    fn take(&mut self, merged: Merged) {
        self.merged.tree = merged.tree;
        self.merged.conflicts.extend(merged.conflicts);
    }
}
