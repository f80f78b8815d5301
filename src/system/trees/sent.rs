//! What a line's pushes would send. Its `git add` and `git commit` are rehearsed on a spare index.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::store::copy_index;
use super::{Trees, write_tree};
use crate::shell::{GitAction, GitStep};
use crate::system::git::{self, Git};
use crate::system::{self, environment};

pub struct Sent {
    /// As a snapshot would have it.
    pub tree: String,
    /// None for the commit that is checked out, or is about to be made.
    pub other_revision: Option<String>,
    /// The latest commit under it that a remote has.
    pub base: Option<String>,
    /// Whether any of it is new to the remotes.
    pub is_new: bool,
    pub commit: Option<Committing>,
}

/// How the line's own commit chooses its files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Committing {
    AllTracked,
    Chosen,
}

impl Trees {
    /// `cwd` is where the line starts. What it does in other repositories is left out.
    pub fn sent(&self, steps: &[GitStep], cwd: &Utf8Path) -> Result<Vec<Sent>> {
        let (spare, index) = self.spare_index()?;
        // A repository has no index until something is added.
        copy_index(self.checkout.git_dir.join("index").as_std_path(), &spare.path().join("index")).ok();
        let head = self.git.commit("HEAD");
        let mut tree = head.clone().map_or_else(|| self.empty_tree(), Ok)?;
        let mut commit = None;
        let mut sent = Vec::new();
        for step in steps {
            let Some(folder) = self.folder_here(step, cwd) else { continue };
            let git = index.in_folder(folder);
            let revisions = match &step.action {
                GitAction::Stage(arguments) => {
                    // What fails here fails in the line too, and stages nothing there either.
                    git.bytes(&Vec::from_iter(arguments.iter().map(String::as_str))).ok();
                    continue;
                }
                GitAction::Commit { all } => {
                    if *all {
                        git.bytes(&["add", "--update"])?;
                    }
                    // With conflicts in the index, git makes no commit.
                    tree = write_tree(&git).unwrap_or(tree);
                    commit = Some(if *all { Committing::AllTracked } else { Committing::Chosen });
                    continue;
                }
                GitAction::CommitOnly(paths) => {
                    tree = self.with_only(&git, &tree, paths).unwrap_or(tree);
                    commit = Some(Committing::Chosen);
                    continue;
                }
                GitAction::Untold => continue,
                GitAction::Push(revisions) => revisions.clone(),
                GitAction::PushAllBranches => self.branches()?,
            };
            for revision in revisions {
                // A name that git does not know yet is a branch or a tag that the line makes.
                let is_head =
                    ["HEAD", "@"].contains(&revision.as_str()) || self.git.branch().as_ref() == Some(&revision);
                let named = if is_head { None } else { self.git.commit(&revision) };
                sent.push(match named {
                    Some(other) if commit.is_some() || Some(&other) != head.as_ref() => {
                        Sent { other_revision: Some(revision), ..self.sending(&other, Some(&other), None)? }
                    }
                    _ => self.sending(&tree, head.as_deref(), commit)?,
                });
            }
        }
        Ok(sent)
    }

    fn sending(&self, tree: &str, tip: Option<&str>, commit: Option<Committing>) -> Result<Sent> {
        let base = tip.map(|tip| self.git.last_pushed(tip)).transpose()?.flatten();
        let is_new = commit.is_some() || base.as_deref() != tip;
        Ok(Sent { tree: self.with_submodules(tree)?, other_revision: None, base, is_new, commit })
    }

    /// `tree` with the files that `paths` match as they are now.
    fn with_only(&self, git: &Git, tree: &str, paths: &[String]) -> Result<String> {
        let paths = Vec::from_iter(paths.iter().map(String::as_str));
        let with_tree = format!("--with-tree={tree}");
        let listing = git.bytes(&[&["ls-files", "-z", "--full-name", &with_tree, "--"], &paths[..]].concat())?;
        let matched: BTreeSet<&[u8]> = git::entries(&listing).collect();
        let input: Vec<u8> = matched.iter().flat_map(|path| [*path, b"\0"].concat()).collect();
        git.in_folder(&self.checkout.top).feed(&["update-index", "-z", "--add", "--remove", "--stdin"], &input)?;
        let mut changes = self.changes(tree, &write_tree(git)?)?;
        changes.retain(|change| matched.contains(change.git_path.as_slice()));
        self.edited(tree, &changes)
    }

    fn branches(&self) -> Result<Vec<String>> {
        let listing = self.git.text(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
        Ok(listing.lines().map(str::to_owned).collect())
    }

    /// Where a step runs, if that is in this checkout.
    fn folder_here(&self, step: &GitStep, cwd: &Utf8Path) -> Option<Utf8PathBuf> {
        let folder = step.folder.as_deref().unwrap_or(".");
        let folder = match folder.strip_prefix('~') {
            Some(rest) => environment::home()?.join(rest.trim_start_matches('/')),
            None => cwd.join(folder),
        };
        let folder = system::real(&folder)?;
        let top = folder.ancestors().find(|above| above.join(".git").exists())?;
        (top == self.checkout.top).then_some(folder.clone())
    }
}
