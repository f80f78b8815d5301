//! Snapshots of the work tree as git trees, written through an index of agnt's own.

mod contents;
mod copy;

use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

pub use self::contents::Blob;
use super::git::{self, Git};
use super::{ignore, platform};
use crate::policy::strays::Change;

/// Settings by which git would take a file for unchanged without looking.
const WARY: [&str; 18] = [
    "-c",
    "core.fsmonitor=false",
    "-c",
    "core.ignoreStat=false",
    "-c",
    "core.splitIndex=false",
    "-c",
    "core.sparseCheckout=false",
    "-c",
    "core.trustctime=true",
    "-c",
    "core.checkStat=default",
    "-c",
    "core.safecrlf=false",
    // These two only save time, on an index and objects that are agnt's own.
    "-c",
    "index.skipHash=true",
    "-c",
    "core.looseCompression=1",
];
const SUBMODULE: &str = "160000";

#[derive(Debug, Clone)]
pub struct Checkout {
    pub top: Utf8PathBuf,
    pub git_dir: Utf8PathBuf,
}

pub struct Trees {
    pub git: Git,
    checkout: Checkout,
    /// From the top of the checkout to the project, with a closing slash unless it is empty.
    prefix: String,
    /// Holds the index and the pinned ignore rules.
    home: Utf8PathBuf,
    scratch: Option<TempDir>,
    /// The last snapshot, and the time of the index that it left.
    last: Mutex<Option<(SystemTime, String)>>,
}

impl Checkout {
    /// The git directory that all worktrees of the repository share.
    pub fn common_dir(&self) -> Utf8PathBuf {
        match fs::read_to_string(self.git_dir.join("commondir")) {
            Ok(relative) => self.git_dir.join(relative.trim_end()),
            Err(_) => self.git_dir.clone(),
        }
    }
}

impl Trees {
    pub fn new(checkout: &Checkout, prefix: &str, home: &Utf8Path) -> Self {
        Self {
            git: Git::at(&checkout.top),
            checkout: checkout.clone(),
            prefix: prefix.to_owned(),
            home: home.to_owned(),
            scratch: None,
            last: Mutex::default(),
        }
    }

    /// The same view, with every write sent to a temporary folder: a sandbox may keep the git
    /// directory read-only, and a mere look should leave nothing in it.
    pub fn detached(mut self) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("agnt-").tempdir()?;
        let home = Utf8PathBuf::try_from(scratch.path().to_owned())?;
        fs::create_dir(home.join("objects"))?;
        for name in ["index", "ignore", "branches"] {
            copy_with_time(self.home.join(name).as_std_path(), home.join(name).as_std_path()).ok();
        }
        let objects = self.checkout.common_dir().join("objects");
        self.git = self
            .git
            .with("GIT_OBJECT_DIRECTORY", home.join("objects"))
            .with("GIT_ALTERNATE_OBJECT_DIRECTORIES", format!("\"{}\"", objects.as_str().replace('\\', "/")));
        Ok(Self { home, scratch: Some(scratch), ..self })
    }

    /// The variable by which another program's git finds the trees of a detached view.
    pub fn borrowed_objects(&self) -> Option<(&'static str, Utf8PathBuf)> {
        self.scratch.as_ref().map(|_| ("GIT_ALTERNATE_OBJECT_DIRECTORIES", self.home.join("objects")))
    }

    /// Takes the ignore rules and the branches as they stand now, and forgets what was known of the files.
    pub fn begin(&self) -> Result<()> {
        fs::create_dir_all(&self.home)?;
        let rules = ignore::rules(&self.git, &self.checkout.top, &self.checkout.common_dir())?;
        let branches = self.git.ask(&["rev-parse", "--branches", "--tags"]).unwrap_or_default();
        for (name, text) in [("ignore", rules), ("branches", branches)] {
            let mut file = tempfile::NamedTempFile::new_in(&self.home)?;
            std::io::Write::write_all(&mut file, text.as_bytes())?;
            file.persist(self.home.join(name))?;
        }
        fs::remove_file(self.home.join("index")).ok();
        Ok(())
    }

    /// The id of a tree that holds every file that is not ignored, as it is now.
    pub fn snapshot(&self) -> Result<String> {
        if !self.home.join("ignore").exists() {
            self.begin()?;
        }
        // `git gc` may have dropped objects that only agnt's index knew of.
        self.snapshot_from(true).or_else(|_| self.snapshot_from(false))
    }

    fn snapshot_from(&self, trusts_own_index: bool) -> Result<String> {
        let (folder, git) = self.spare_index()?;
        let (index, kept) = (folder.path().join("index"), self.home.join("index"));
        // Git replaces an index and never edits one, so a link is as good as a copy.
        if !trusts_own_index || fs::hard_link(&kept, &index).is_err() {
            self.copy_users_index(&git, &index)?;
        }
        let rules = format!("--exclude-from={}", self.home.join("ignore"));
        let (known, new) = std::thread::scope(|scope| {
            let new = scope.spawn(|| wary(&git, &["ls-files", "-z", "--others", &rules], &[]));
            (wary(&git, &["diff-files", "-z", "--raw", "--ignore-submodules=none"], &[]), new.join())
        });
        let (known, new) = (known?, new.ok().context("listing new files failed")??);
        let (mut files, mut entries) = (Vec::new(), Vec::new());
        for raw in raw_diff(&known) {
            match raw.after_mode {
                "000000" if raw.status != "U" => entries.extend(index_entry(None, raw.before_id.len(), raw.path)),
                SUBMODULE => entries.extend(self.nested_entry(raw.path)?),
                _ => files.extend([raw.path, b"\0"].concat()),
            }
        }
        for path in git::entries(&new) {
            match path.strip_suffix(b"/") {
                Some(repository) => entries.extend(self.nested_entry(repository)?),
                None => files.extend([path, b"\0"].concat()),
            }
        }
        let written_at = || index.metadata().and_then(|index| index.modified()).ok();
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        // A gate looks again after its commands, and mostly they have changed nothing.
        if let Some((_, tree)) =
            last.as_ref().filter(|(time, _)| entries.is_empty() && files.is_empty() && Some(*time) == written_at())
        {
            return Ok(tree.clone());
        }
        if !entries.is_empty() {
            wary(&git, &["update-index", "-z", "--index-info"], &entries)?;
        }
        if !files.is_empty() {
            wary(&git, &["update-index", "-z", "--add", "--remove", "--replace", "--stdin"], &files)?;
        }
        let tree = String::from_utf8(wary(&git, &["write-tree"], &[])?)?.trim_end().to_owned();
        *last = written_at().map(|time| (time, tree.clone()));
        // Only a cache is lost if this fails.
        fs::rename(&index, &kept).ok();
        Ok(tree)
    }

    fn spare_index(&self) -> Result<(TempDir, Git)> {
        fs::create_dir_all(&self.home)?;
        let folder = tempfile::Builder::new().prefix("index-").tempdir_in(&self.home)?;
        let git = self.git.with("GIT_INDEX_FILE", folder.path().join("index"));
        Ok((folder, git))
    }

    /// The user's index knows which files are unchanged, which spares hashing them all.
    fn copy_users_index(&self, git: &Git, index: &Path) -> Result<()> {
        if copy_with_time(self.checkout.git_dir.join("index").as_std_path(), index).is_err() {
            return Ok(());
        }
        let listing = wary(git, &["ls-files", "-z", "-v"], &[])?;
        let paths = |wanted: &dyn Fn(&[u8]) -> bool| -> Vec<u8> {
            let entries = git::entries(&listing).filter(|entry| wanted(entry));
            entries.flat_map(|entry| [&entry[2..], b"\0"].concat()).collect()
        };
        let is_bookkeeping = |entry: &[u8]| {
            let holds = |part: &[u8]| entry.windows(part.len()).any(|window| window == part);
            holds(b".agnt/")
                && [&b".agnt/work/"[..], b".agnt/runs/", b".agnt/workflow-state.json"].into_iter().any(holds)
        };
        let flagged = paths(&|entry| entry[0].is_ascii_lowercase() || entry[0] == b'S');
        for (flag, paths) in [
            ("--no-assume-unchanged", &flagged),
            ("--no-skip-worktree", &flagged),
            ("--force-remove", &paths(&is_bookkeeping)),
        ] {
            if !paths.is_empty() {
                wary(git, &["update-index", "-z", flag, "--stdin"], paths)?;
            }
        }
        Ok(())
    }

    /// A repository inside this one stands as its commit, or, with changes, as their tree's id.
    fn nested_entry(&self, path: &[u8]) -> Result<Vec<u8>> {
        let nested = Git::at(self.checkout.top.as_std_path().join(platform::path_from_bytes(path)));
        let is_clean = wary(&nested, &["status", "--porcelain", "--untracked-files=normal"], &[])?.is_empty();
        let id = match nested.commit("HEAD").filter(|_| is_clean) {
            Some(commit) => commit,
            None => {
                let folder = tempfile::Builder::new().prefix("index-").tempdir_in(&self.home)?;
                let nested = nested
                    .with("GIT_INDEX_FILE", folder.path().join("index"))
                    .with("GIT_OBJECT_DIRECTORY", folder.path());
                wary(&nested, &["add", "--all"], &[])?;
                nested.text(&["write-tree"])?
            }
        };
        Ok(index_entry(Some(&format!("{SUBMODULE} {id}")), id.len(), path))
    }

    /// Either side may be a tree or a commit.
    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        if from == to {
            return Ok(Vec::new());
        }
        let diff = self.git.bytes(&["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to])?;
        let content = |mode: &str, id: &str| (mode != "000000").then(|| format!("{mode} {id}"));
        let change = |raw: Raw| Change {
            path: self.project_path(&String::from_utf8_lossy(raw.path)),
            git_path: raw.path.to_vec(),
            before: content(raw.before_mode, raw.before_id),
            after: content(raw.after_mode, raw.after_id),
        };
        Ok(raw_diff(&diff).map(change).collect())
    }

    pub fn project_path(&self, git_path: &str) -> String {
        relative_to(&self.prefix, git_path)
    }

    pub fn has_file(&self, tree: &str, path: &str) -> bool {
        self.git.bytes(&["cat-file", "-e", &format!("{tree}:{}{path}", self.prefix)]).is_ok()
    }

    /// `tree` with the `after` side of each change put in.
    pub fn edited(&self, tree: &str, changes: &[Change]) -> Result<String> {
        if changes.is_empty() {
            return Ok(tree.to_owned());
        }
        let (_folder, git) = self.spare_index()?;
        wary(&git, &["read-tree", tree], &[])?;
        let entries =
            changes.iter().flat_map(|change| index_entry(change.after.as_deref(), tree.len(), &change.git_path));
        wary(&git, &["update-index", "-z", "--index-info"], &entries.collect::<Vec<_>>())?;
        git.text(&["write-tree"])
    }

    /// Writes one file of the checkout as `content` has it, through the user's filters.
    pub fn check_out(&self, git_path: &[u8], content: &str) -> Result<()> {
        let (_folder, git) = self.spare_index()?;
        wary(&git, &["update-index", "-z", "--index-info"], &index_entry(Some(content), 0, git_path))?;
        wary(&git, &["checkout-index", "--force", "--all"], &[]).map(drop)
    }

    /// The commits under `tip` that no branch had at the beginning, and that are under none of `others`.
    pub fn new_commits(&self, tip: &str, others: &[&str]) -> std::collections::BTreeSet<String> {
        let old = fs::read_to_string(self.home.join("branches")).unwrap_or_default();
        let input = format!("{tip}\n") + &old.lines().flat_map(|commit| ["^", commit, "\n"]).collect::<String>();
        let listing =
            self.git.feed(&[&["rev-list", "--ignore-missing", "--stdin", "--not"], others].concat(), input.as_bytes());
        String::from_utf8_lossy(&listing.unwrap_or_default()).lines().map(str::to_owned).collect()
    }

    /// The commit that an unfinished merge is bringing in.
    pub fn merging(&self) -> Option<String> {
        let heads = fs::read_to_string(self.checkout.git_dir.join("MERGE_HEAD")).ok()?;
        heads.lines().next().map(str::to_owned)
    }

    pub fn empty_tree(&self) -> Result<String> {
        self.git.text(&["mktree"])
    }

    /// Refs are shared between worktrees, so each has a folder of its own under `refs/agnt/`.
    fn pins(&self) -> String {
        match self.checkout.git_dir.join("commondir").exists() {
            true => format!("refs/agnt/{}", &super::digest(&[self.checkout.git_dir.as_str().as_bytes()])[..12]),
            false => "refs/agnt/main".to_owned(),
        }
    }

    /// Keeps trees from `git gc` under these names; none lets one go.
    pub fn pin(&self, trees: &[(&str, Option<&str>)]) -> Result<()> {
        let folder = self.pins();
        let order = |(name, tree): &(&str, Option<&str>)| match tree {
            Some(tree) => format!("update {folder}/{name} {tree}\n"),
            None => format!("delete {folder}/{name}\n"),
        };
        self.git.feed(&["update-ref", "--stdin"], trees.iter().map(order).collect::<String>().as_bytes()).map(drop)
    }

    pub fn has_pins(&self) -> bool {
        self.git.ask(&["for-each-ref", "--count=1", &self.pins()]).is_some()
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

fn wary(git: &Git, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    git.feed(&[&WARY[..], arguments].concat(), input)
}

fn index_entry(content: Option<&str>, id_length: usize, path: &[u8]) -> Vec<u8> {
    let content = content.map_or_else(|| format!("0 {}", "0".repeat(id_length)), str::to_owned);
    [content.as_bytes(), b"\t", path, b"\0"].concat()
}

/// Git rehashes a file that is as new as the index, so a copy with a fresh time would miss an edit.
fn copy_with_time(from: &Path, to: &Path) -> std::io::Result<()> {
    let time = fs::metadata(from)?.modified()?;
    let mut copy = fs::File::create(to)?;
    std::io::copy(&mut fs::File::open(from)?, &mut copy)?;
    copy.set_modified(time)
}

struct Raw<'a> {
    before_mode: &'a str,
    after_mode: &'a str,
    before_id: &'a str,
    after_id: &'a str,
    status: &'a str,
    path: &'a [u8],
}

fn raw_diff(output: &[u8]) -> impl Iterator<Item = Raw<'_>> {
    let mut entries = git::entries(output);
    std::iter::from_fn(move || {
        let mut fields = std::str::from_utf8(entries.next()?).ok()?.strip_prefix(':')?.split(' ');
        Some(Raw {
            before_mode: fields.next()?,
            after_mode: fields.next()?,
            before_id: fields.next()?,
            after_id: fields.next()?,
            status: fields.next()?,
            path: entries.next()?,
        })
    })
}
