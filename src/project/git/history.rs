//! Asks git about commits.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Git, content, entries};
use crate::rules::changes::history::{Commit, Files, Step};

impl Git {
    /// Newest first. `of` is `HEAD`, or `--all` for every branch and worktree, one after the other.
    pub fn reflog(&self, of: &str) -> Vec<Step> {
        let log = self.ask(&["log", "--walk-reflogs", "--format=%H %gD %gs", of, "--"]);
        let step = |line: &str| {
            let mut words = line.splitn(3, ' ');
            let commit = words.next()?.to_owned();
            let reference = words.next()?.rsplit_once("@{")?.0.to_owned();
            Some(Step { reference, commit, why: words.next().unwrap_or_default().to_owned() })
        };
        let mut steps: Vec<Step> = log.unwrap_or_default().lines().filter_map(step).collect();
        steps.sort_by(|one, other| one.reference.cmp(&other.reference));
        steps
    }

    /// The commits under `tips` and under none of `known`, parents first.
    pub fn commits(&self, tips: &[&str], known: &[&str]) -> Result<Vec<Commit>> {
        let options = ["--topo-order", "--reverse", "--format=%H%x00%P%x00%ce%x00%ct"];
        let commit = |line: &str| {
            let mut fields = line.split('\0').map(str::to_owned);
            Some(Commit {
                id: fields.next()?,
                parents: fields.next()?.split_whitespace().map(str::to_owned).collect(),
                committer: fields.next()?,
                committed_at: fields.next()?.parse().unwrap_or_default(),
                ..Commit::default()
            })
        };
        Ok(self.walk(tips, known, &options)?.lines().filter_map(commit).collect())
    }

    /// The ids of [`Self::commits`], and if asked, less those that a remote branch has.
    pub fn unfetched(
        &self,
        tips: &[&str],
        known: &[impl Borrow<str>],
        trusts_remotes: bool,
    ) -> Result<BTreeSet<String>> {
        let options: &[&str] = if trusts_remotes { &["--not", "--remotes"] } else { &[] };
        Ok(self.walk(tips, known, options)?.lines().map(str::to_owned).collect())
    }

    /// The latest `most` commits on any branch or under `tips` that `heads` lack, newest first and
    /// each with its parents: as many merges, and then as many that are none.
    pub fn unmerged(
        &self,
        tips: &[&str],
        heads: &[String],
        most: usize,
    ) -> Result<Vec<(String, Vec<String>)>> {
        let most = format!("--max-count={most}");
        let list =
            |kind| self.walk(tips, heads, &[&most, kind, "--parents", "--branches", "--remotes"]);
        let listing = list("--merges")? + &list("--no-merges")?;
        let commit = |line: &str| {
            let mut ids = line.split(' ').map(str::to_owned);
            Some((ids.next()?, ids.collect()))
        };
        Ok(listing.lines().filter_map(commit).collect())
    }

    fn walk(&self, tips: &[&str], known: &[impl Borrow<str>], options: &[&str]) -> Result<String> {
        let known = known.iter().flat_map(|commit| ["^", commit.borrow(), "\n"]);
        let input: String = tips.iter().flat_map(|commit| [commit, "\n"]).chain(known).collect();
        let listing = self.feed(
            &[&["rev-list", "--ignore-missing", "--stdin"], options].concat(),
            input.as_bytes(),
        )?;
        Ok(String::from_utf8_lossy(&listing).into_owned())
    }

    /// A merge has those that are like none of its parents'.
    pub fn files_of(&self, commits: &[impl Borrow<str>]) -> Result<BTreeMap<String, Files>> {
        let input: String = commits.iter().flat_map(|commit| [commit.borrow(), "\n"]).collect();
        let listing = self.feed(
            &["diff-tree", "--stdin", "-r", "-c", "--raw", "-z", "--root", "--no-renames"],
            input.as_bytes(),
        )?;
        let mut entries = entries(&listing);
        let mut found = BTreeMap::new();
        let mut commit = String::new();
        while let Some(entry) = entries.next().map(String::from_utf8_lossy) {
            match entry.split(' ').collect::<Vec<_>>()[..] {
                // The modes and then the ids, each with the parents' first, and a status.
                ref fields @ [_, _, .., id, _] => {
                    let mode = fields[fields.len() / 2 - 1];
                    let files: &mut Files = found.entry(commit.clone()).or_default();
                    files.extend(entries.next().map(|path| (path.to_vec(), content(mode, id))));
                }
                _ => commit = entry.into_owned(),
            }
        }
        Ok(found)
    }

    /// Where `one` meets what `others` would merge to.
    pub fn merge_bases(&self, one: &str, others: &[&str]) -> Vec<String> {
        let listing = self.ask(&[&["merge-base", "--all", one], others].concat());
        listing.unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// Leaves out each commit that lies under another.
    pub fn independent(&self, mut commits: Vec<String>) -> Result<Vec<String>> {
        if commits.len() > 1 {
            let names: Vec<&str> = commits.iter().map(String::as_str).collect();
            let kept = self.text(&[&["merge-base", "--independent"], &names[..]].concat())?;
            commits.retain(|commit| kept.contains(commit));
        }
        Ok(commits)
    }

    /// The latest commit under `tip` that a remote branch has, which may be `tip` itself.
    pub fn last_pushed(&self, tip: &str) -> Result<Option<String>> {
        let listing =
            self.text(&["rev-list", "--boundary", "--topo-order", tip, "--not", "--remotes"])?;
        if listing.is_empty() {
            return Ok(Some(tip.to_owned()));
        }
        let pushed = listing.lines().filter_map(|line| line.strip_prefix('-')).map(str::to_owned);
        Ok(self.independent(pushed.collect())?.into_iter().next())
    }

    /// In seconds since 1970.
    pub fn commit_time(&self, commit: &str) -> Option<i64> {
        self.ask(&["log", "-1", "--format=%ct", commit, "--"])?.parse().ok()
    }

    pub fn is_on_a_branch(&self, commit: &str) -> bool {
        self.text(&["rev-list", "--max-count=1", commit, "--not", "--branches"])
            .is_ok_and(|rest| rest.is_empty())
    }

    /// The e-mail address that a commit made here would have.
    pub fn committer(&self) -> Option<String> {
        let identity = self.ask(&["var", "GIT_COMMITTER_IDENT"])?;
        Some(identity.rsplit_once('<')?.1.split_once('>')?.0.to_owned())
    }
}
