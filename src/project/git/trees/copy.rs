//! Writes a tree into a folder of its own, and lists what no tree holds.

use std::fs;
use std::path::Path;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::store::quoted;
use super::{LINK, Trees, index_entry};
use crate::project::git::Git;
use crate::project::system::scratch;
use crate::rules::changes::Change;

/// Git LFS then writes the files that it has, and leaves the others as pointers, as the checkout
/// does.
const NO_DOWNLOADS: [&str; 2] = ["lfs.url=file:///dev/null", "lfs.skipdownloaderrors=true"];

/// A folder that holds one tree at a time.
pub struct CopyFolder {
    path: Utf8PathBuf,
    /// That of the last time. Files that are the same keep their times, so that builds stay
    /// incremental.
    index: Utf8PathBuf,
    persons_index: Utf8PathBuf,
    git: Git,
    /// Its own git directory, since projects ask git for their version and their files.
    git_files: Vec<(&'static str, Vec<u8>)>,
}

impl CopyFolder {
    /// Makes it hold `tree` and nothing else.
    pub fn write(&self, trees: &Trees, tree: &str) -> Result<()> {
        fs::create_dir_all(&self.path)?;
        // No other process uses this index, so a lock on it was left by a kill.
        fs::remove_file(format!("{}.lock", self.index)).ok();
        let hidden =
            trees.hidden()?.into_iter().flat_map(|path| index_entry(None, tree.len(), &path));
        let tree = trees.rebuilt(tree, hidden.collect(), &[])?;
        self.clean(&self.index)?;
        // Other programs read this index too, and some need its checksum.
        let read_tree = [
            "-c",
            "index.skipHash=false",
            "read-tree",
            "--reset",
            "-u",
            "--no-recurse-submodules",
            &tree,
        ];
        self.git.set(&NO_DOWNLOADS).with("GIT_INDEX_FILE", &self.index).bytes(&read_tree)?;
        self.write_git_dir()
    }

    /// Whatever a trial did to the last one is undone.
    fn write_git_dir(&self) -> Result<()> {
        let git_dir = self.path.join(".git");
        match git_dir.symlink_metadata() {
            Ok(found) if !found.is_dir() => fs::remove_file(&git_dir)?,
            _ => scratch::remove_folder(git_dir.as_std_path())?,
        }
        for name in ["objects/info", "refs", "info"] {
            fs::create_dir_all(git_dir.join(name))?;
        }
        for (name, bytes) in &self.git_files {
            fs::write(git_dir.join(name), bytes)?;
        }
        fs::copy(&self.index, git_dir.join("index"))?;
        Ok(())
    }

    /// Leaves only files that the person has added to git.
    pub fn keep_only_tracked(&self) -> Result<()> {
        // The first also reaches into submodules.
        self.clean(&self.index)?;
        self.clean(&self.persons_index)
    }

    fn clean(&self, index: &Utf8Path) -> Result<()> {
        self.git.with("GIT_INDEX_FILE", index).bytes(&["clean", "-ffdxq"]).map(drop)
    }
}

impl Trees {
    /// `tree` is any of the repository's, whose id shows the kind of hash.
    pub fn copy_folder(&self, path: &Utf8Path, index: &Utf8Path, tree: &str) -> Result<CopyFolder> {
        Ok(CopyFolder {
            path: path.to_owned(),
            index: index.to_owned(),
            persons_index: self.in_git_dir("index"),
            git: self
                .store()?
                .in_folder(path)
                .with("GIT_DIR", &self.checkout.git_dir)
                .with("GIT_WORK_TREE", path),
            git_files: self.git_files(tree)?,
        })
    }

    /// A git directory that has the checkout's refs, and only borrows its objects.
    fn git_files(&self, tree: &str) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let head = match self.git.branch_ref() {
            Some(branch) => format!("ref: {branch}\n"),
            None => self.git.commit("HEAD").unwrap_or_default() + "\n",
        };
        let common = self.checkout.common_dir();
        let alternates =
            format!("{}\n{}\n", quoted(&common.join("objects")), quoted(&self.objects));
        let mut config = String::from("[gc]\nauto = 0\n[maintenance]\nauto = false\n");
        if tree.len() == 64 {
            config += "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
        }
        let mut files = vec![
            ("HEAD", head.into()),
            (
                "packed-refs",
                self.git.bytes(&["for-each-ref", "--format=%(objectname) %(refname)"])?,
            ),
            ("config", config.into()),
            ("objects/info/alternates", alternates.into()),
        ];
        for name in ["shallow", "info/exclude"] {
            files.extend(fs::read(common.join(name)).map(|bytes| (name, bytes)));
        }
        Ok(files)
    }

    /// Writes the `after` side of each change under `folder`, at git's path and through the user's
    /// filters.
    pub fn write_files(&self, changes: &[Change], folder: &Path) -> Result<()> {
        let entry =
            |change: &Change| Some(index_entry(Some(change.after.as_ref()?), 0, &change.git_path));
        let (_folder, git) = self.spare_index()?;
        git.feed(
            &["update-index", "-z", "--index-info"],
            &changes.iter().filter_map(entry).flatten().collect::<Vec<_>>(),
        )?;
        git.bytes(&["checkout-index", "--all", &format!("--prefix={}/", folder.display())])
            .map(drop)
    }

    /// What the checkout has and `tree` has no copy of, from the top of the checkout.
    pub fn left_out(&self, tree: &str) -> Result<Vec<String>> {
        let folders = self.store()?.paths(&["ls-tree", "-r", "-d", "-z", tree])?;
        let links = folders
            .iter()
            .filter_map(|entry| Some(entry.strip_prefix(LINK)?.split_once('\t')?.1.to_owned()));
        Ok(self.ignored()?.into_iter().chain(links).collect())
    }
}
