//! The work tree as git trees, written through an index and into an object store of agnt's own.

mod contents;
mod copy;
mod ignored;
mod merge;
mod nested;
mod sent;
mod snapshot;
mod stamps;
mod start;
mod store;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

pub use self::contents::Blob;
pub use self::copy::CopyFolder;
pub use self::merge::Merged;
pub use self::nested::Unrecorded;
pub use self::sent::{Committing, Sent};
use self::stamps::Stamps;
pub use self::start::Tip;
use super::{Checkout, Git, ignore};
use crate::project::git;
use crate::project::system::scratch::Scratch;
use crate::rules::changes::Change;
use crate::rules::run::Uncopied;

/// The mode of an entry whose content git does not hold: a repository, or a file that was not
/// copied.
const LINK: &str = "160000";

pub struct Trees {
    /// As the user has it. It knows none of agnt's trees.
    pub git: Git,
    checkout: Checkout,
    stamps: Stamps,
    /// From the top of the checkout to the project, with a closing slash unless it is empty.
    prefix: String,
    /// Where the index and what was pinned at the start are written.
    home: Utf8PathBuf,
    /// Where they are looked for next, in a detached view.
    lasting_home: Option<Utf8PathBuf>,
    objects: Utf8PathBuf,
    _scratch: Option<Scratch>,
    known: Mutex<Known>,
}

/// What this process has found out.
#[derive(Default)]
struct Known {
    /// The last tree that was written from the index, and the time of that index.
    written: Option<(SystemTime, String)>,
    uncopied: BTreeMap<String, Uncopied>,
    /// The run has begun and has no snapshot yet, so nothing in the checkout is the agent's.
    is_at_start: bool,
    /// What git has said of two trees, by its arguments.
    comparisons: HashMap<String, Arc<[u8]>>,
    /// The ids of the objects that were read last, and what git gave for them.
    last_read: Option<(String, Arc<Vec<u8>>)>,
    shared: HashMap<String, String>,
}

impl Trees {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Git is asked once, so `arguments` name trees and commits only by their ids.
    fn compare(&self, arguments: &[&str]) -> Result<Arc<[u8]>> {
        let key = arguments.join("\0");
        if let Some(answer) = self.known().comparisons.get(&key) {
            return Ok(answer.clone());
        }
        let answer: Arc<[u8]> = self.store()?.bytes(arguments)?.into();
        self.known().comparisons.insert(key, answer.clone());
        Ok(answer)
    }

    /// Either side may be the id of a tree or of a commit.
    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        if from == to {
            return Ok(Vec::new());
        }
        let arguments =
            ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to];
        let change = |raw: Raw| Change {
            path: self.path_of(raw.path),
            git_path: raw.path.to_vec(),
            before: raw.before,
            after: raw.after,
        };
        let mut changes: Vec<Change> = raw_diff(&self.compare(&arguments)?).map(change).collect();
        // `git add` changes neither agnt's own files nor one that was too large to copy.
        changes.retain(|change| match (change.before.as_deref(), change.after.as_deref()) {
            (None, _) => !ignore::is_bookkeeping(&change.path),
            // jj tracks this unasked, and takes it away with the commit that it landed in.
            (_, None) => !Utf8Path::new(&change.path).ends_with(".agnt/.gitignore"),
            (Some(before), Some(after)) if !is_copied(before) && is_copied(after) => {
                !self.stamp(&change.git_path).starts_with(&before[LINK.len() + 1..])
            }
            _ => true,
        });
        Ok(changes)
    }

    pub fn project_path(&self, git_path: &str) -> String {
        relative_to(&self.prefix, git_path)
    }

    pub(super) fn path_of(&self, git_path: &[u8]) -> String {
        self.project_path(&String::from_utf8_lossy(git_path))
    }

    /// Git's name for the project's file `path` in `tree`.
    pub fn object_at(&self, tree: &str, path: &str) -> String {
        format!("{tree}:{}{path}", self.prefix)
    }

    pub fn has_file(&self, tree: &str, path: &str) -> bool {
        let name = self.object_at(tree, path);
        self.store().and_then(|git| git.bytes(&["rev-parse", "--verify", "--quiet", &name])).is_ok()
    }

    /// `tree` with the `after` side of each change put in.
    pub fn edited(&self, tree: &str, changes: &[Change]) -> Result<String> {
        let entries = changes
            .iter()
            .flat_map(|change| index_entry(change.after.as_deref(), tree.len(), &change.git_path));
        self.rebuilt(tree, entries.collect(), &[])
    }

    /// `tree` with index `entries` put in, and then each of `folders`, a path and its tree, in
    /// place of what was there.
    fn rebuilt(
        &self,
        tree: &str,
        mut entries: Vec<u8>,
        folders: &[(String, String)],
    ) -> Result<String> {
        for (path, id) in folders {
            // One entry pushes out a whole folder.
            entries.extend(link_entry(id, path.as_bytes()));
            entries.extend(index_entry(None, id.len(), path.as_bytes()));
        }
        if entries.is_empty() {
            return Ok(tree.to_owned());
        }
        let (_folder, git) = self.spare_index()?;
        git.bytes(&["read-tree", tree])?;
        git.feed(&["update-index", "-z", "--index-info"], &entries)?;
        for (path, id) in folders {
            git.bytes(&["read-tree", "-i", &format!("--prefix={path}/"), id])?;
        }
        write_tree(&git)
    }

    pub fn empty_tree(&self) -> Result<String> {
        self.store()?.text(&["mktree"])
    }
}

/// `path` as seen from `prefix`; both start at the top of the checkout.
pub fn relative_to(prefix: &str, path: &str) -> String {
    let mut rest = path;
    let mut folders = prefix.split_terminator('/').peekable();
    while let Some(below) = folders.peek().and_then(|folder| rest.strip_prefix(folder)) {
        match below.strip_prefix('/') {
            Some(below) => rest = below,
            None if below.is_empty() => rest = "",
            None => break,
        }
        folders.next();
    }
    "../".repeat(folders.count()) + rest
}

/// Whether git holds the bytes behind one side of a change.
pub fn is_copied(content: &str) -> bool {
    !content.starts_with(LINK)
}

/// A partial clone lacks the files outside its sparse checkout, and must not fetch them for this.
fn write_tree(git: &Git) -> Result<String> {
    // Ids do not compress.
    git.text(&["-c", "core.looseCompression=0", "write-tree", "--missing-ok"])
}

fn index_entry(content: Option<&str>, id_length: usize, path: &[u8]) -> Vec<u8> {
    let content = content.map_or_else(|| format!("0 {}", "0".repeat(id_length)), str::to_owned);
    [content.as_bytes(), b"\t", path, b"\0"].concat()
}

fn link_entry(id: &str, path: &[u8]) -> Vec<u8> {
    index_entry(Some(&format!("{LINK} {id}")), id.len(), path)
}

struct Raw<'a> {
    before: Option<String>,
    after: Option<String>,
    is_unmerged: bool,
    path: &'a [u8],
}

fn raw_diff(output: &[u8]) -> impl Iterator<Item = Raw<'_>> {
    let mut entries = git::entries(output);
    std::iter::from_fn(move || {
        let fields = str::from_utf8(entries.next()?).ok()?.strip_prefix(':')?;
        let [mode, new_mode, id, new_id, status] = Vec::from_iter(fields.split(' '))[..] else {
            return None;
        };
        Some(Raw {
            before: git::content(mode, id),
            after: git::content(new_mode, new_id),
            is_unmerged: status == "U",
            path: entries.next()?,
        })
    })
}
