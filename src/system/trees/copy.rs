//! Writes a tree into a folder of its own, and lists what no tree holds.

use anyhow::Result;
use camino::Utf8Path;

use super::{SUBMODULE, Trees, wary};
use crate::system::git;

impl Trees {
    /// Makes `folder` hold `tree` and nothing else. With the `index` of the last time, files that are
    /// the same keep their times, so that builds stay incremental.
    pub fn write_copy(&self, tree: &str, folder: &Utf8Path, index: &Utf8Path) -> Result<()> {
        let git = (self.git.in_folder(folder))
            .with("GIT_DIR", &self.checkout.git_dir)
            .with("GIT_WORK_TREE", folder)
            .with("GIT_INDEX_FILE", index);
        wary(&git, &["clean", "-ffdxq"], &[])?;
        wary(&git, &["read-tree", "--reset", "-u", "--no-recurse-submodules", tree], &[]).map(drop)
    }

    /// The ignored files and folders and the submodules, from the top of the checkout.
    pub fn left_out(&self, tree: &str) -> Result<Vec<String>> {
        let rules = format!("--exclude-from={}", self.home.join("ignore"));
        let ignored = self.git.bytes(&["ls-files", "-z", "--others", "--ignored", "--directory", &rules])?;
        let folders = self.git.bytes(&["ls-tree", "-r", "-d", "-z", tree])?;
        let submodules = git::entries(&folders).filter(|entry| entry.starts_with(SUBMODULE.as_bytes()));
        let submodules = submodules.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1));
        let mut paths: Vec<String> =
            git::entries(&ignored).chain(submodules).map(|path| String::from_utf8_lossy(path).into_owned()).collect();
        // Git also lists a folder that is not ignored itself but holds only what is.
        let parents: Vec<String> = paths
            .windows(2)
            .filter(|pair| pair[0].ends_with('/') && pair[1].starts_with(&pair[0]))
            .map(|pair| pair[0].clone())
            .collect();
        paths.retain(|path| !parents.contains(path) || self.checkout.top.join(path).join(".gitignore").exists());
        paths.dedup_by(|later, earlier| earlier.ends_with('/') && later.starts_with(earlier.as_str()));
        Ok(paths.into_iter().map(|path| path.trim_end_matches('/').to_owned()).collect())
    }
}
