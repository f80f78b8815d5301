//! Tells the run's own commits from everyone else's.

use std::collections::{BTreeMap, BTreeSet};

use super::Change;

/// One that no branch or tag had when the run began.
#[derive(Debug, Clone, Default)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    /// An e-mail address.
    pub committer: String,
    pub committed_at: i64,
    pub was_fetched: bool,
}

/// An entry of a reflog.
#[derive(Debug, Clone)]
pub struct Step {
    pub reference: String,
    pub commit: String,
    pub why: String,
}

/// What a commit leaves in each file that it changes, by git's path.
pub type Files = BTreeMap<Vec<u8>, Option<String>>;

pub fn contents(changes: Vec<Change>) -> Files {
    changes.into_iter().map(|change| (change.git_path, change.after)).collect()
}

/// All that lies under some heads, apart from the run's own commits.
#[derive(Debug, Default)]
pub struct Layers {
    /// Commits with nothing of the run's under them.
    pub bases: Vec<String>,
    /// Other people's commits on top of the run's, as ranges, oldest first.
    pub on_top: Vec<(String, String)>,
    /// All the new commits under those heads, oldest first.
    pub commits: Vec<Commit>,
}

impl Step {
    fn action(&self) -> &str {
        self.why.split(": ").next().unwrap_or_default()
    }

    /// False if it points at a commit that was there already.
    pub fn made_commit(&self) -> bool {
        let action = self.action();
        let result = self.why.split_once(": ").map_or("", |(_, result)| result);
        let is_forward = ["Fast-forward", "fast-forward", "forced-update", "storing "]
            .iter()
            .any(|word| result.starts_with(word));
        let only_moves = self.reference.starts_with("refs/remotes/")
            || ["checkout", "reset", "clone", "branch", "Branch", "push", "update by push", ""]
                .contains(&action)
            || action.starts_with("fetch")
            || ["(start)", "(finish)", "(abort)", "(reset)"]
                .iter()
                .any(|step| action.contains(step))
            || is_forward && !action.starts_with("commit");
        !only_moves
    }

    pub fn fetched_commit(&self) -> bool {
        let is_from_here = self.action().split(' ').any(|word| word == ".");
        ["fetch", "pull"].iter().any(|action| self.why.starts_with(action))
            && !(is_from_here || self.made_commit() || self.rewrites())
    }

    /// jj writes the same entry whether it has made a commit, rewritten one or only moved to one.
    pub fn is_by_jj(&self) -> bool {
        self.why == "export from jj"
    }

    pub fn pushed_commit(&self) -> bool {
        self.why == "update by push"
    }

    /// Whether a rebase made its commit from another.
    pub fn is_replay(&self) -> bool {
        ["(pick)", "(continue)"].iter().any(|step| self.action().contains(step))
    }

    /// Whether the commits before it may have been replaced by copies.
    pub fn rewrites(&self) -> bool {
        ["(start)", "(finish)", "(amend)", "reset"].iter().any(|step| self.action().contains(step))
            || self.is_by_jj()
    }
}

impl Commit {
    /// For one that no reflog says was made here: a reflog goes with its worktree, and can be
    /// expired or switched off. `me` is who commits here, if git knows.
    pub fn is_own(&self, me: Option<&str>, has_reflog: bool) -> bool {
        let is_mine = me.is_none_or(|me| me == self.committer);
        if has_reflog { is_mine && !self.was_fetched } else { is_mine || !self.was_fetched }
    }
}

/// `commits` has parents before their children.
pub fn layers(commits: &[Commit], own: &BTreeSet<String>, heads: &[String]) -> Layers {
    let mut under_heads: BTreeSet<&String> = heads.iter().collect();
    for commit in commits.iter().rev() {
        if under_heads.contains(&commit.id) {
            under_heads.extend(&commit.parents);
        }
    }
    let mut layers = Layers::default();
    let mut carry_own_work = BTreeSet::new();
    for commit in commits.iter().filter(|commit| under_heads.contains(&commit.id)) {
        layers.commits.push(commit.clone());
        let is_own = own.contains(&commit.id);
        if !is_own && !commit.parents.iter().any(|parent| carry_own_work.contains(parent)) {
            continue;
        }
        carry_own_work.insert(&commit.id);
        layers.bases.extend(
            commit.parents.iter().filter(|parent| !carry_own_work.contains(parent)).cloned(),
        );
        match (commit.parents.as_slice(), layers.on_top.last_mut()) {
            ([parent], Some((_, last))) if !is_own && last == parent => last.clone_from(&commit.id),
            ([parent], _) if !is_own => layers.on_top.push((parent.clone(), commit.id.clone())),
            _ => {}
        }
    }
    layers.bases.extend(heads.iter().filter(|head| !carry_own_work.contains(head)).cloned());
    let mut seen = BTreeSet::new();
    layers.bases.retain(|base| seen.insert(base.clone()));
    layers
}

/// What remote branches held before someone forced them elsewhere. `steps` are newest first for
/// each reference, and `at_start` fills in for a clone, which writes no reflog for them.
pub fn withdrawn<'a>(
    steps: &'a [Step],
    at_start: &dyn Fn(&str) -> Option<&'a str>,
) -> Vec<&'a str> {
    let is_forced = |step: &Step| {
        step.reference.starts_with("refs/remotes/") && step.why.ends_with(": forced-update")
    };
    let earlier = |(index, step): (usize, &Step)| match steps.get(index + 1) {
        Some(earlier) if earlier.reference == step.reference => Some(earlier.commit.as_str()),
        _ => at_start(&step.reference).filter(|old| {
            steps.iter().all(|other| other.reference != step.reference || other.commit != *old)
        }),
    };
    steps.iter().enumerate().filter(|(_, step)| is_forced(step)).filter_map(earlier).collect()
}

/// Of unmerged commits, each with its parents and before them, those whose work is likeliest to be
/// in `changed`.
pub fn likely_sources<'a>(
    commits: &'a [(String, Vec<String>, Files)],
    changed: &Files,
) -> Vec<&'a String> {
    let mut ranks: BTreeMap<&String, u8> = BTreeMap::new();
    for (id, parents, files) in commits.iter().rev() {
        let rank = if files.iter().any(|(path, content)| changed.get(path) == Some(content)) {
            3
        } else if !files.is_empty() && files.keys().all(|path| changed.contains_key(path)) {
            2
        } else if parents.iter().any(|parent| ranks.contains_key(parent)) {
            // It may only merge, or take back, what an earlier commit of its branch did.
            1
        } else {
            continue;
        };
        ranks.insert(id, rank);
    }
    let mut sources: Vec<&String> =
        commits.iter().map(|(id, ..)| id).filter(|id| ranks.contains_key(id)).collect();
    sources.sort_by_key(|id| std::cmp::Reverse(ranks[id]));
    sources
}
