//! Rehearses jj's commands. Its working copy is a commit, which a bookmark may name and a push send.

use anyhow::Result;

use super::{Committing, Rehearsal, Revision, write_tree};
use crate::parse::shell::{JjAction, JjSource, Refspec};
use crate::project::git::Git;

const BOOKMARKS: &str = "refs/heads/";

struct Tip {
    name: String,
    revision: Revision,
    /// The commit at its destination, if that is known.
    there: Option<String>,
}

impl Rehearsal<'_> {
    pub(super) fn act_as_jj(&mut self, action: &JjAction, git: &Git) -> Result<()> {
        if self.working_copy.is_none() {
            git.bytes(&["add", "--all"])?;
            self.working_copy = Some(write_tree(git)?);
        }
        match action {
            JjAction::Commit => self.head = self.working_copy(),
            JjAction::Bookmark { names, revision } => {
                for name in names {
                    let target = self.revisions(revision).swap_remove(0);
                    self.made.insert(format!("{BOOKMARKS}{name}"), target);
                }
            }
            JjAction::Push { remote, sources } => {
                self.push_as_jj(remote.as_deref().unwrap_or("origin"), sources)?;
            }
        }
        Ok(())
    }

    fn push_as_jj(&mut self, remote: &str, sources: &[JjSource]) -> Result<()> {
        let mut tips = Vec::new();
        for source in sources {
            tips.extend(self.tips(source, remote)?);
        }
        // Of a stack that reaches the working copy, the lower bookmarks leave no work behind.
        let files = self.working_copy().files;
        let sends_all = tips.iter().any(|tip| tip.revision.files == files);
        let checked_out = if sends_all { files } else { self.head.files.clone() };
        for Tip { name, revision, there } in tips {
            self.sent.push(self.sending(&name, revision, there.as_deref(), &checked_out)?);
        }
        Ok(())
    }

    fn tips(&self, source: &JjSource, remote: &str) -> Result<Vec<Tip>> {
        let bookmarks = match source {
            JjSource::Revision(revisions) => return Ok(self.unnamed_tips(revisions)),
            JjSource::Bookmark(pattern) => {
                let refspec =
                    Refspec { source: format!("{BOOKMARKS}{pattern}"), destination: None };
                self.expand(&refspec, remote)?.into_iter().map(|found| found.source).collect()
            }
            JjSource::BookmarksAt(revisions) => match self.bookmarks_at(revisions) {
                Some(bookmarks) => bookmarks,
                None => return Ok(self.unnamed_tips("@")),
            },
        };
        Ok(bookmarks.iter().filter_map(|bookmark| self.tip_of(bookmark, remote)).collect())
    }

    /// None if the push only deletes the bookmark, or the remote has it as it is.
    fn tip_of(&self, bookmark: &str, remote: &str) -> Option<Tip> {
        let git = &self.trees.git;
        let name = bookmark.strip_prefix(BOOKMARKS)?.to_owned();
        let revision = match self.made.get(bookmark) {
            Some(made) => made.clone(),
            None => self.as_jj_will_have(git.commit(bookmark)?),
        };
        let there = git.commit(&format!("refs/remotes/{remote}/{name}"));
        (revision.commit.is_some() || revision.tip != there).then_some(Tip {
            name,
            revision,
            there,
        })
    }

    fn unnamed_tips(&self, revisions: &str) -> Vec<Tip> {
        let tips = self.revisions(revisions).into_iter();
        tips.map(|revision| Tip { name: revisions.to_owned(), revision, there: None }).collect()
    }

    /// By their full names, with those that the line has set. None if jj cannot be asked.
    fn bookmarks_at(&self, revisions: &str) -> Option<Vec<String>> {
        let names = self.trees.checkout.jj()?.bookmarks(revisions)?;
        let mut names: Vec<String> =
            names.iter().map(|name| format!("{BOOKMARKS}{name}")).collect();
        names.retain(|name| !self.made.contains_key(name));
        names.extend(self.made.keys().filter(|name| name.starts_with(BOOKMARKS)).cloned());
        Some(names)
    }

    /// At least one: what jj cannot name is taken for the working copy.
    fn revisions(&self, revisions: &str) -> Vec<Revision> {
        let known = match revisions {
            "@" => Some(self.working_copy()),
            "@-" => Some(self.head.clone()),
            name => self.made.get(&format!("{BOOKMARKS}{name}")).cloned(),
        };
        if let Some(known) = known {
            return vec![known];
        }
        match self.trees.checkout.jj().and_then(|jj| jj.commits(revisions)) {
            Some(commits) if !commits.is_empty() => {
                commits.into_iter().map(|commit| self.as_jj_will_have(commit)).collect()
            }
            _ => vec![self.working_copy()],
        }
    }

    /// Each of jj's commands first takes the latest edits into the working-copy commit.
    fn as_jj_will_have(&self, commit: String) -> Revision {
        let current = self.trees.checkout.jj().and_then(|jj| jj.commits("@"));
        match current.is_some_and(|current| current.contains(&commit)) {
            true => self.working_copy(),
            false => Revision::of(commit),
        }
    }

    fn working_copy(&self) -> Revision {
        Revision {
            files: self.working_copy.clone().unwrap_or_else(|| self.head.files.clone()),
            tip: self.head.tip.clone(),
            commit: Some(Committing::Chosen),
        }
    }
}
