//! Makes a copy a git repository of its own, since projects ask git for their version and their files.

use std::fs;

use anyhow::Result;
use camino::Utf8Path;

use super::Trees;
use super::store::quoted;

/// The files of a git directory that has the checkout's refs, and only borrows its objects.
pub struct CopyRepository {
    files: Vec<(&'static str, Vec<u8>)>,
}

impl Trees {
    /// `tree` is any of the repository's, whose id shows the kind of hash.
    pub fn copy_repository(&self, tree: &str) -> Result<CopyRepository> {
        let refs = self.git.bytes(&["for-each-ref", "--format=%(objectname) %(refname)"])?;
        let head =
            match (self.git.ask(&["symbolic-ref", "--quiet", "HEAD"]), self.git.commit("HEAD")) {
                (Some(branch), _) => format!("ref: {branch}\n"),
                (None, commit) => commit.unwrap_or_default() + "\n",
            };
        let common = self.checkout.common_dir();
        let alternates =
            format!("{}\n{}\n", quoted(&common.join("objects")), quoted(&self.objects));
        let mut config = String::from("[gc]\nauto = 0\n[maintenance]\nauto = false\n");
        if tree.len() == 64 {
            config += "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
        }
        let mut files = vec![
            ("HEAD", head.into_bytes()),
            ("packed-refs", refs),
            ("config", config.into_bytes()),
            ("objects/info/alternates", alternates.into_bytes()),
        ];
        for name in ["shallow", "info/exclude"] {
            files.extend(fs::read(common.join(name)).map(|bytes| (name, bytes)));
        }
        Ok(CopyRepository { files })
    }
}

impl CopyRepository {
    /// Whatever a trial did to the last one is undone. `index` holds the tree in `folder`.
    pub fn write(&self, folder: &Utf8Path, index: &Utf8Path) -> Result<()> {
        let git_dir = folder.join(".git");
        remove(folder)?;
        for name in ["objects/info", "refs", "info"] {
            fs::create_dir_all(git_dir.join(name))?;
        }
        for (name, bytes) in &self.files {
            fs::write(git_dir.join(name), bytes)?;
        }
        fs::copy(index, git_dir.join("index"))?;
        Ok(())
    }
}

fn remove(folder: &Utf8Path) -> std::io::Result<()> {
    let git_dir = folder.join(".git");
    match git_dir.symlink_metadata() {
        Ok(found) if !found.is_dir() => fs::remove_file(git_dir),
        _ => crate::project::system::scratch::remove_folder(git_dir.as_std_path()),
    }
}
