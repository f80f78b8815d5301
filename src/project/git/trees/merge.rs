//! Merges trees, away from the checkout. `git merge-tree` can do so only from git 2.45 on.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;

use super::{Blob, Trees};
use crate::project::git;
use crate::rules::changes::Change;

const MOST_BYTES: usize = 8 << 20;

#[derive(Clone, Default)]
pub struct Merged {
    pub tree: String,
    /// Their changes that the tree lacks, in whole or in part.
    pub conflicts: Vec<Change>,
}

impl Trees {
    /// `ours`, with what `theirs` changed since `base`. Where the two conflict, ours stands.
    pub fn merge(&self, base: &str, ours: &str, theirs: &str) -> Result<Merged> {
        if base == ours || base == theirs || ours == theirs {
            return Ok(Merged {
                tree: if base == ours { theirs } else { ours }.to_owned(),
                conflicts: Vec::new(),
            });
        }
        let by_path = |to| -> Result<BTreeMap<Vec<u8>, Change>> {
            Ok(self
                .changes(base, to)?
                .into_iter()
                .map(|change| (change.git_path.clone(), change))
                .collect())
        };
        let our_changes = by_path(ours)?;
        let their_changes = by_path(theirs)?;
        let mut taken = Vec::new();
        let mut conflicts = Vec::new();
        let mut carried = Vec::new();
        for (path, their) in &their_changes {
            let Some(our) = our_changes.get(path) else {
                taken.push(their.clone());
                continue;
            };
            if our.after == their.after {
                continue;
            }
            // An edit follows its file to where the other side has moved it.
            let (our, their) = match (&our.after, &their.after) {
                (None, _) => {
                    (self.moves(base, ours)?.get(path).map_or(our, |to| &our_changes[to]), their)
                }
                (_, None) => (
                    our,
                    self.moves(base, theirs)?.get(path).map_or(their, |to| &their_changes[to]),
                ),
                _ => (our, their),
            };
            let before = &their_changes[path].before;
            let place = if their.git_path == *path { our } else { their };
            if their.git_path != *path {
                taken.push(their_changes[path].clone());
            }
            let (after, is_clean) = self.merge_file(before, &our.after, &their.after)?;
            carried.push(Change { after, ..place.clone() });
            conflicts.extend((!is_clean).then(|| Change {
                before: before.clone(),
                after: their.after.clone(),
                ..place.clone()
            }));
        }
        // A folder has to go before a file can take its place, and a later entry wins.
        taken.sort_by_key(|change| change.after.is_some());
        Ok(Merged { tree: self.edited(ours, &[taken, carried].concat())?, conflicts })
    }

    /// Whether `edit`, made to a file as [`Self::merge`] left it, is at the place of that conflict.
    pub fn meets_conflict(&self, edit: &Change, conflict: &Change) -> Result<bool> {
        if conflict.after.is_none() {
            return Ok(edit.after.is_none());
        }
        let (their_way, _) = self.merge_file(&conflict.before, &conflict.after, &edit.before)?;
        let (both, is_clean) = self.merge_file(&edit.before, &edit.after, &their_way)?;
        Ok(!is_clean || both == edit.after)
    }

    /// From each renamed file's old path to its new one, as git has them.
    pub fn moves(&self, from: &str, to: &str) -> Result<BTreeMap<Vec<u8>, Vec<u8>>> {
        let listing = self.compare(&[
            "diff-tree",
            "-r",
            "-z",
            "-M",
            "--diff-filter=R",
            "--name-status",
            from,
            to,
        ])?;
        let entries: Vec<&[u8]> = git::entries(&listing).collect();
        Ok(entries.chunks_exact(3).map(|entry| (entry[1].to_vec(), entry[2].to_vec())).collect())
    }

    /// The content, and whether all of theirs is in it.
    fn merge_file(
        &self,
        base: &Option<String>,
        ours: &Option<String>,
        theirs: &Option<String>,
    ) -> Result<(Option<String>, bool)> {
        let (Some(our), Some(their)) = (ours, theirs) else {
            return Ok((ours.clone(), false));
        };
        let contents: Vec<&str> =
            [ours, theirs, base].into_iter().flatten().map(String::as_str).collect();
        let folder = self.spare_folder()?;
        let mut blobs = self.read(&contents, MOST_BYTES)?.into_iter();
        for name in ["ours", "theirs", "base"] {
            match blobs.next().unwrap_or(Blob::Bytes(Vec::new())) {
                Blob::Bytes(bytes) if !bytes.contains(&0) => {
                    fs::write(folder.path().join(name), bytes)?
                }
                _ => return Ok((ours.clone(), false)),
            }
        }
        let git = self.store()?;
        let files = ["ours", "base", "theirs"]
            .map(|name| folder.path().join(name).to_string_lossy().into_owned());
        let merge = |option: &str| {
            git.bytes(&["merge-file", "--stdout", option, &files[0], &files[1], &files[2]])
        };
        // It fails with the number of conflicts.
        let (text, is_clean) = merge("--quiet")
            .map(|text| (text, true))
            .or_else(|_| merge("--ours").map(|text| (text, false)))?;
        let id =
            String::from_utf8(git.feed(&["hash-object", "-w", "--no-filters", "--stdin"], &text)?)?;
        let mode = if base.as_ref().is_none_or(|base| base[..6] != our[..6]) { our } else { their };
        Ok((Some(format!("{} {}", &mode[..6], id.trim_end())), is_clean))
    }
}
