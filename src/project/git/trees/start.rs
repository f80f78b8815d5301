//! What is pinned when a run begins, and the signs that git leaves of a merge since.

use std::fs;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use camino::Utf8Path;

use super::Trees;
use super::nested::OPENED;
use crate::project::git::ignore;
use crate::rules::run::Unfinished;

/// Where a branch, a tag or a submodule stood at the start.
pub struct Tip {
    pub commit: String,
    pub name: String,
    pub was_checked_out: bool,
}

const MERGED: &str = "merged";
const SQUASHED: &str = "squashed";
pub(super) const SUBMODULE: &str = "submodule:";

impl Trees {
    /// Takes the ignore rules and the branches as they stand now.
    pub fn begin(&self) -> Result<()> {
        let format = "--format=%(objectname) %(HEAD)%(refname)";
        let (rules, branches) = std::thread::scope(|scope| {
            let branches = scope.spawn(|| {
                self.git.ask(&[
                    "for-each-ref",
                    format,
                    "refs/heads",
                    "refs/tags",
                    "refs/remotes",
                    "refs/stash",
                ])
            });
            (ignore::rules(&self.git, &self.checkout), branches.join().ok().flatten())
        });
        let mut tips = branches.map_or(String::new(), |branches| branches + "\n");
        fs::remove_dir_all(self.home.join("nested")).ok();
        for submodule in self.submodules()? {
            tips += &format!("{} {SUBMODULE}{}\n", submodule.head, submodule.path);
        }
        self.keep("branches", &tips)?;
        self.keep("largest", "")?;
        if self.find(OPENED).is_some() {
            self.keep(OPENED, "")?;
        }
        self.known().is_at_start = true;
        let index = self.home.join("first-index");
        fs::remove_file(&index).ok();
        self.copy_persons_index(index);
        self.keep("ignore", &rules?)
    }

    pub fn tips_at_start(&self) -> Vec<Tip> {
        let tip = |line: &str| {
            let (commit, name) = line.split_once(' ')?;
            Some(Tip {
                commit: commit.to_owned(),
                name: name.trim_start_matches(['*', ' ']).to_owned(),
                was_checked_out: name.starts_with('*'),
            })
        };
        self.pinned("branches").lines().filter_map(tip).collect()
    }

    fn began_at(&self) -> Option<SystemTime> {
        self.find("branches")?.metadata().ok()?.modified().ok()
    }

    pub fn has_begun_within(&self, time: Duration) -> bool {
        self.began_at().is_some_and(|began| began.elapsed().map_or(true, |age| age < time))
    }

    /// The commits that an unfinished merge or rebase is bringing in.
    pub fn pending_heads(&self) -> Vec<String> {
        let merging = fs::read_to_string(self.in_git_dir("MERGE_HEAD")).unwrap_or_default();
        let is_rebasing = self.unfinished() == Some(Unfinished::Rebase);
        let rebasing = is_rebasing.then(|| self.git.commit("REBASE_HEAD")).flatten();
        merging.lines().map(str::to_owned).chain(rebasing).chain(self.merged_by_jj()).collect()
    }

    /// The other parents of jj's working copy, unless git has moved `HEAD` since jj last looked.
    fn merged_by_jj(&self) -> Vec<String> {
        let parents = self.checkout.jj().and_then(|jj| jj.parents_of_working_copy());
        match parents.as_deref() {
            Some([first, others @ ..]) if self.git.commit("HEAD").as_ref() == Some(first) => {
                others.to_vec()
            }
            _ => Vec::new(),
        }
    }

    /// What the last fetch brought, also from a repository that is no remote, but not from this
    /// one.
    pub fn fetched_heads(&self) -> Vec<String> {
        let listing = fs::read(self.in_git_dir("FETCH_HEAD")).unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        let from_elsewhere =
            listing.lines().filter(|line| !line.ends_with(" of .") && !line.ends_with("\t."));
        from_elsewhere.filter_map(|line| Some(line.split_once('\t')?.0.to_owned())).collect()
    }

    /// Notes a `git merge` or `git pull` of the agent's, since git keeps no lasting sign of a
    /// squash. Only the note is lost if this fails.
    pub fn note_merge(&self, is_squash: bool) {
        self.keep(if is_squash { SQUASHED } else { MERGED }, "").ok();
    }

    pub fn has_noted_plain_merge(&self) -> bool {
        self.find(MERGED).is_some_and(|file| self.is_from_run(&file))
    }

    pub fn has_squashed(&self) -> bool {
        [self.find(SQUASHED), Some(self.in_git_dir("SQUASH_MSG"))]
            .into_iter()
            .flatten()
            .any(|file| self.is_from_run(&file))
    }

    /// The commit that a squash has brought. Git names it only until that squash is committed.
    pub fn pending_squash(&self) -> Option<String> {
        let path = Some(self.in_git_dir("SQUASH_MSG")).filter(|path| self.is_from_run(path))?;
        let message = fs::read(path).ok()?;
        self.git.commit(
            String::from_utf8_lossy(&message)
                .lines()
                .find_map(|line| line.strip_prefix("commit "))?,
        )
    }

    pub fn has_written_orig_head(&self) -> bool {
        self.is_from_run(&self.in_git_dir("ORIG_HEAD"))
    }

    fn is_from_run(&self, file: &Utf8Path) -> bool {
        file.metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|time| Some(time) >= self.began_at())
    }

    pub fn unfinished(&self) -> Option<Unfinished> {
        let has = |name: &str| self.in_git_dir(name).exists();
        let rebase = (has("rebase-merge") || has("rebase-apply")).then_some(Unfinished::Rebase);
        rebase.or(has("MERGE_HEAD").then_some(Unfinished::Merge))
    }

    /// The files in which git has left a conflict. It starts no process where there has been no
    /// merge.
    pub fn conflicts(&self) -> Vec<String> {
        if !["MERGE_MSG", "AUTO_MERGE"].iter().any(|name| self.in_git_dir(name).exists()) {
            return Vec::new();
        }
        let paths = self.git.paths(&["diff-files", "-z", "--name-only", "--diff-filter=U"]);
        paths.iter().flatten().map(|path| self.project_path(path)).collect()
    }
}
