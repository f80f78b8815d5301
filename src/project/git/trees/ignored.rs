//! The ignore rules of a run: those that it began with, and those that other people's commits bring.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;

use super::nested::Submodule;
use super::{Blob, Trees};
use crate::project::git::{self, ignore};

const LARGEST_RULES: usize = 1 << 20;

impl Trees {
    /// Adds to the rules of a run that has begun.
    pub fn also_ignore(&self, rules: &str) -> Result<()> {
        let Some(pinned) = self.find("ignore") else {
            return Ok(());
        };
        self.keep("ignore", &(fs::read_to_string(pinned)? + rules))
    }

    /// Takes in the `.gitignore` files that changed from the `first` ground to today's, which hold
    /// nothing of the agent's. False if the rules are still those of the start.
    pub fn follow_ignore_rules(&self, first: &str, ground: &str) -> Result<bool> {
        let changes = self.changes(first, ground)?;
        let (paths, objects): (Vec<&str>, Vec<&str>) = changes
            .iter()
            .filter(|change| change.path.rsplit('/').next() == Some(".gitignore"))
            .filter_map(|change| {
                let (_, id) = change.after.as_ref()?.split_once(' ')?;
                Some((str::from_utf8(&change.git_path).ok()?, id))
            })
            .unzip();
        let pinned = self.pinned("ignore");
        if pinned.is_empty() || (paths.is_empty() && !ignore::has_brought(&pinned)) {
            return Ok(false);
        }
        let texts = self.read(&objects, LARGEST_RULES)?.into_iter().map(|blob| match blob {
            Blob::Bytes(bytes) => bytes,
            Blob::TooLarge | Blob::Absent => Vec::new(),
        });
        let files: Vec<_> = paths.into_iter().map(str::to_owned).zip(texts).collect();
        self.keep("ignore", &ignore::with_brought(&pinned, &files)).map(|()| true)
    }

    /// `tree` without the untracked files that the rules now leave out of the snapshot `now`.
    pub fn without_ignored(&self, tree: &str, ground: &str, now: &str) -> Result<String> {
        let (_folder, git) = self.spare_index()?;
        git.bytes(&["read-tree", tree])?;
        let listing = git.bytes(&["ls-files", "-z", "--cached", "--ignored", &self.rules()])?;
        let ignored: BTreeSet<&[u8]> = git::entries(&listing).collect();
        let untracked = self.changes(ground, tree)?.into_iter();
        let untracked: BTreeSet<Vec<u8>> = untracked
            .filter(|change| change.before.is_none() && ignored.contains(&change.git_path[..]))
            .map(|change| change.git_path)
            .collect();
        let mut gone = self.changes(tree, now)?;
        gone.retain(|change| change.after.is_none() && untracked.contains(&change.git_path));
        self.edited(tree, &gone)
    }

    /// The files that count only because they are tracked, by git's paths.
    pub fn tracked_though_ignored(&self) -> Result<Vec<Vec<u8>>> {
        let listing =
            self.git.bytes(&["ls-files", "-z", "--cached", "--ignored", &self.rules()])?;
        Ok(git::entries(&listing).map(<[u8]>::to_vec).collect())
    }

    fn rules(&self) -> String {
        self.find("ignore")
            .map_or("--exclude-standard".to_owned(), |rules| format!("--exclude-from={rules}"))
    }

    /// From the top of the checkout. A folder stands for all that is in it.
    pub fn ignored(&self) -> Result<Vec<String>> {
        let opened = self.opened_repositories();
        let spare = (!opened.is_empty()).then(|| self.spare_index()).transpose()?;
        if let Some((folder, git)) = &spare {
            self.copy_persons_index(folder.path().join("index"));
            self.open_repositories(git, &opened)?;
        }
        let git = spare.as_ref().map_or(&self.git, |(_, git)| git);
        let mut paths =
            git.paths(&["ls-files", "-z", "--others", "--ignored", "--directory", &self.rules()])?;

        // Git also lists a folder that is not ignored itself but holds only what is.
        let parents: Vec<String> = paths
            .windows(2)
            .filter(|pair| pair[0].ends_with('/') && pair[1].starts_with(&pair[0]))
            .map(|pair| pair[0].clone())
            .collect();
        paths.retain(|path| {
            !parents.contains(path) || self.checkout.top.join(path).join(".gitignore").exists()
        });
        paths.dedup_by(|later, earlier| {
            earlier.ends_with('/') && later.starts_with(earlier.as_str())
        });
        for Submodule { path: folder, trees, .. } in self.submodules()? {
            paths.extend(trees.ignored()?.iter().map(|path| format!("{folder}/{path}")));
        }
        Ok(paths.into_iter().map(|path| path.trim_end_matches('/').to_owned()).collect())
    }
}
