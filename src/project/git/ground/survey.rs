//! Reads from git which commits are newer than the run, and which of those hold its own work.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::project::git::trees::{Tip, Trees};
use crate::rules::changes::history::{self, Commit, Step};
use crate::rules::changes::{self, Change};
use crate::rules::run::Anchors;

/// How many of other people's commits are searched for the run's work.
const MOST_SEARCHED: usize = 50;

pub struct Survey<'a> {
    pub trees: &'a Trees,
    pub anchors: &'a Anchors,
    pub tips_at_start: Vec<Tip>,
    /// Of every reference, newest first for each.
    pub steps: Vec<Step>,
    /// `HEAD`'s in this run. None if its reflog has been expired or switched off.
    pub in_run: Option<Vec<Step>>,
}

pub struct Graph {
    /// Parents first.
    pub commits: Vec<Commit>,
    pub own: BTreeSet<String>,
    /// The commits in which a server has squashed or rebased work of the run's, each with its tree
    /// without that work.
    pub returns: BTreeMap<String, String>,
}

impl<'a> Survey<'a> {
    pub fn new(trees: &'a Trees, anchors: &'a Anchors, reflog_length: usize, head: &str) -> Self {
        let steps = trees.git.reflog("--all");
        let of_head: Vec<&Step> = steps.iter().filter(|step| step.reference == "HEAD").collect();
        let is_current = of_head.first().is_some_and(|step| step.commit == head);
        let in_run = match of_head.len().checked_sub(reflog_length) {
            Some(count) if is_current => Some(of_head.into_iter().take(count).cloned().collect()),
            _ => None,
        };
        Self { trees, anchors, tips_at_start: trees.tips_at_start(), steps, in_run }
    }

    fn made_in_run(&self) -> impl Iterator<Item = &Step> {
        self.in_run.iter().flatten().filter(|step| step.made_commit())
    }

    /// What fetches have brought. A fetch also names what was pushed from here.
    pub fn fetched(&self) -> Vec<String> {
        let fetched =
            self.steps.iter().filter(|step| step.fetched_commit()).map(|step| step.commit.clone());
        let was_pushed = |commit: &String| {
            self.steps.iter().any(|step| step.pushed_commit() && step.commit == *commit)
        };
        fetched
            .chain(self.trees.fetched_heads().into_iter().filter(|commit| !was_pushed(commit)))
            .collect()
    }

    pub fn graph(&self, heads: &[String]) -> Result<Graph> {
        let git = &self.trees.git;
        let made: Vec<&str> = self.made_in_run().map(|step| step.commit.as_str()).collect();
        // Another worktree's commits may come back only as a server's squash.
        let latest = self
            .steps
            .chunk_by(|one, other| one.reference == other.reference)
            .map(|steps| &steps[0]);
        let pushed = latest.filter(|step| step.pushed_commit()).map(|step| step.commit.as_str());
        let tips: Vec<&str> =
            heads.iter().map(String::as_str).chain(made.iter().copied()).chain(pushed).collect();
        // Another session may have pinned the branches anew after this one had committed.
        let old = self
            .tips_at_start
            .iter()
            .map(|tip| tip.commit.as_str())
            .filter(|commit| !made.contains(commit));
        let old: Vec<&str> = old.chain(self.anchors.commit.as_deref()).collect();
        let mut commits = git.commits(&tips, &old)?;
        let named = |is_wanted: fn(&Step) -> bool| -> BTreeSet<&String> {
            self.steps.iter().filter(|step| is_wanted(step)).map(|step| &step.commit).collect()
        };
        let made_here = named(|step| step.made_commit() && !step.is_by_jj());
        let mut own: BTreeSet<String> = commits
            .iter()
            .map(|commit| commit.id.clone())
            .filter(|id| made_here.contains(id))
            .collect();
        if own.len() == commits.len() {
            return Ok(Graph { commits, own, returns: BTreeMap::new() });
        }

        let fetched = self.fetched();
        let has_reflog = self.in_run.is_some();
        let known: Vec<&str> = fetched.iter().map(String::as_str).chain(old).collect();
        let unfetched = git.unfetched(&tips, &known, !has_reflog)?;
        let me = git.committer();
        let brought = named(Step::fetched_commit);
        let mut left_from_here: BTreeSet<String> =
            named(Step::pushed_commit).into_iter().cloned().collect();
        let mut under_jj: BTreeSet<String> = named(Step::is_by_jj).into_iter().cloned().collect();
        for commit in commits.iter_mut().rev() {
            let was_pushed = left_from_here.contains(&commit.id) && !brought.contains(&commit.id);
            if was_pushed {
                left_from_here.extend(commit.parents.clone());
            }
            commit.was_fetched = !unfetched.contains(&commit.id) && !was_pushed;
            // jj has an identity of its own, and branches that no reference names.
            let is_own = if under_jj.contains(&commit.id) {
                under_jj.extend(commit.parents.clone());
                !commit.was_fetched && commit.committed_at >= self.anchors.began_at
            } else {
                commit.is_own(me.as_deref(), has_reflog)
            };
            own.extend(is_own.then(|| commit.id.clone()));
        }
        let returns = self.returns(&commits, &own)?;
        Ok(Graph { commits, own, returns })
    }

    fn returns(
        &self,
        commits: &[Commit],
        own: &BTreeSet<String>,
    ) -> Result<BTreeMap<String, String>> {
        let plain = commits.iter().filter(|commit| commit.parents.len() == 1);
        let (mut written, mut others): (Vec<&Commit>, Vec<_>) =
            plain.partition(|commit| own.contains(&commit.id));
        written.retain(|commit| {
            !self.made_in_run().any(|step| step.commit == commit.id && step.is_replay())
        });
        others.retain(|other| written.iter().any(|own| other.committed_at >= own.committed_at));
        let mut returns = BTreeMap::new();
        let (Some(first), Some(last)) = (written.first(), others.last()) else {
            return Ok(returns);
        };
        // Upstream may have renamed a file before the run's work on it landed.
        let moves = self.trees.moves(&first.parents[0], &last.parents[0])?;
        let names = |path: &Vec<u8>| {
            [Some(path), moves.get(path)].into_iter().flatten().cloned().collect::<Vec<_>>()
        };
        let ids: Vec<&str> =
            written.iter().chain(&others).map(|commit| commit.id.as_str()).collect();
        let files = self.trees.git.files_of(&ids)?;
        let overlap = |own: &Commit, other: &Commit| {
            other.committed_at >= own.committed_at
                && files.get(&own.id).zip(files.get(&other.id)).is_some_and(|(own, other)| {
                    own.keys().flat_map(names).any(|path| other.contains_key(&path))
                })
        };
        others.retain(|other| written.iter().any(|own| overlap(own, other)));
        for other in others.into_iter().rev().take(MOST_SEARCHED) {
            let related: Vec<&Commit> =
                written.iter().copied().filter(|own| overlap(own, other)).collect();
            if !self.repeats(other, &related, &names)? {
                continue;
            }
            // Both sides lose the run's work, so that what the commit did beside it remains.
            let without = |tree: &str| {
                let undo = |tree: String, own: &&Commit| {
                    anyhow::Ok(self.trees.merge(&own.id, &own.parents[0], &tree)?.tree)
                };
                related.iter().rev().try_fold(tree.to_owned(), undo)
            };
            let parent = &other.parents[0];
            returns.insert(
                other.id.clone(),
                self.trees.merge(&without(parent)?, parent, &without(&other.id)?)?.tree,
            );
        }
        Ok(returns)
    }

    /// Whether `other` does to some file what the run's commits did to it, one or all.
    fn repeats(
        &self,
        other: &Commit,
        own: &[&Commit],
        names: &dyn Fn(&Vec<u8>) -> Vec<Vec<u8>>,
    ) -> Result<bool> {
        let changes_of = |commit: &Commit| self.trees.changes(&commit.parents[0], &commit.id);
        let ours =
            own.iter().map(|commit| changes_of(commit)).collect::<Result<Vec<_>>>()?.concat();
        let mut pairs = Vec::new();
        for their in changes_of(other)? {
            let same: Vec<&Change> =
                ours.iter().filter(|our| names(&our.git_path).contains(&their.git_path)).collect();
            let ends = same.first().zip(same.last());
            let net =
                ends.map(|(first, last)| Change { after: last.after.clone(), ..(*first).clone() });
            if net.as_ref().is_some_and(|net| net.after == their.after) {
                return Ok(true);
            }
            pairs.extend(same.into_iter().cloned().chain(net).flat_map(|our| [our, their.clone()]));
        }
        let texts = self.trees.texts(pairs.iter().map(|change| [&change.before, &change.after]))?;
        Ok(texts.chunks_exact(2).any(|pair| match pair {
            [Some([a, b]), Some([c, d])] => changes::is_repeated([a, b], [c, d]),
            _ => false,
        }))
    }

    /// Whether the `first` commit still belongs under `HEAD`, though it is not among the `bases`.
    /// What the branch had at the start is no less there for being rebased or amended, and to drop
    /// it is a change. To leave it is none.
    pub fn keeps(&self, first: &String, bases: &[String]) -> bool {
        if bases.contains(first) {
            return false;
        }
        let Some(branch) = self.trees.git.branch_ref() else {
            return false;
        };
        if let Some(tip) = self.tips_at_start.iter().find(|tip| tip.name == branch) {
            return tip.was_checked_out && tip.commit == *first;
        }
        let is_renamed = self
            .steps
            .iter()
            .any(|step| step.reference == branch && step.why.starts_with("Branch: renamed"));
        // A branch that was made there, and then not set to some other branch.
        let tips = self.tips_at_start.iter().map(|tip| tip.commit.clone()).chain(self.fetched());
        self.steps.iter().any(|step| step.reference == branch && step.commit == *first)
            && (is_renamed || !tips.into_iter().any(|tip| bases.contains(&tip)))
    }

    /// What remote branches held before someone forced them elsewhere.
    pub fn withdrawn(&self) -> Vec<&str> {
        let at_start = |name: &str| {
            self.tips_at_start.iter().find(|tip| tip.name == name).map(|tip| &*tip.commit)
        };
        let mut withdrawn = history::withdrawn(&self.steps, &at_start);
        withdrawn.retain(|commit| self.trees.git.commit(commit).is_some());
        withdrawn
    }
}
