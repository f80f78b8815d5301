//! Where snapshots are kept: a folder that borrows the repository's objects, and needs no ref and
//! no lock of git's.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

use super::{Checkout, Trees};
use crate::project::git::Git;
use crate::project::store::files;
use crate::project::system::scratch::Scratch;

const SETTINGS: [&str; 13] = [
    // By these, git would take a file for unchanged without looking.
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "core.safecrlf=false",
    // None of the user's upkeep is meant for this store.
    "maintenance.auto=false",
    "gc.auto=0",
    // These only save time and memory.
    "index.skipHash=true",
    "core.looseCompression=1",
    "core.bigFileThreshold=8m",
];

impl Trees {
    pub fn new(checkout: &Checkout, prefix: &str, vault: &Utf8Path) -> Self {
        Self {
            git: Git::at(&checkout.top),
            checkout: checkout.clone(),
            prefix: prefix.to_owned(),
            home: vault.join("trees"),
            lasting_home: None,
            objects: vault.join("trees/objects"),
            stamps: super::Stamps { folder: vault.join("stamps"), may_write: true },
            _scratch: None,
            known: Mutex::default(),
        }
    }

    /// The same view, with every write sent to a temporary folder: a sandbox may keep the git
    /// directory read-only, and a mere look should leave nothing in it.
    pub fn detached(mut self) -> Result<Self> {
        let scratch = Scratch::new()?;
        let home = scratch.path().to_owned();
        self.lasting_home = Some(std::mem::replace(&mut self.home, home.clone()));
        let kept = std::mem::replace(&mut self.objects, home.join("objects"));
        if kept.exists() {
            self.borrow(&kept)?;
        }
        self.stamps.may_write = false;
        Ok(Self { _scratch: Some(scratch), ..self })
    }

    /// Git with the snapshots in sight.
    pub(super) fn store(&self) -> Result<Git> {
        fs::create_dir_all(&self.objects)
            .with_context(|| format!("cannot make {}", self.objects))?;
        let borrowed = quoted(&self.checkout.common_dir().join("objects"));
        let git = self.git.set(&SETTINGS).without_hooks(&self.checkout.git_dir);
        Ok(git
            .with("GIT_OBJECT_DIRECTORY", &self.objects)
            .with("GIT_ALTERNATE_OBJECT_DIRECTORIES", borrowed)
            // Or glibc hands zlib's buffers back after each object, which is a quarter of the time
            // to write it.
            .with("MALLOC_TRIM_THRESHOLD_", "8000000"))
    }

    /// False if there is none, as in a repository to which nothing has been added.
    pub(super) fn copy_persons_index(&self, to: impl AsRef<Path>) -> bool {
        copy_index(self.in_git_dir("index").as_std_path(), to.as_ref()).is_ok()
    }

    pub(super) fn spare_index(&self) -> Result<(TempDir, Git)> {
        let folder = self.spare_folder()?;
        let git = self.store()?.with("GIT_INDEX_FILE", folder.path().join("index"));
        Ok((folder, git))
    }

    pub(super) fn spare_folder(&self) -> Result<TempDir> {
        fs::create_dir_all(&self.home)?;
        Ok(tempfile::Builder::new().prefix("spare-").tempdir_in(&self.home)?)
    }

    pub(super) fn find(&self, name: &str) -> Option<Utf8PathBuf> {
        [&self.home]
            .into_iter()
            .chain(&self.lasting_home)
            .map(|home| home.join(name))
            .find(|path| path.exists())
    }

    /// What [`Self::keep`] wrote, or nothing.
    pub(super) fn pinned(&self, name: &str) -> String {
        self.find(name).and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default()
    }

    pub(super) fn in_git_dir(&self, name: &str) -> Utf8PathBuf {
        self.checkout.git_dir.join(name)
    }

    pub(super) fn keep(&self, name: &str, text: &str) -> Result<()> {
        let folder = self.spare_folder()?;
        let spare = folder.path().join("text");
        let kept = fs::write(&spare, text).and_then(|()| fs::rename(&spare, self.home.join(name)));
        kept.with_context(|| format!("cannot write {}", self.home.join(name)))
    }

    /// Lets the store see the objects of another.
    pub(super) fn borrow(&self, objects: &Utf8Path) -> Result<()> {
        let list = self.objects.join("info/alternates");
        let line = quoted(objects) + "\n";
        if fs::read_to_string(&list).is_ok_and(|listed| listed.contains(&line)) {
            return Ok(());
        }
        fs::create_dir_all(self.objects.join("info"))?;
        Ok(files::append(&list, line.as_bytes()).map(drop)?)
    }

    /// Copies what `tree` has beyond `ground` into the store. Git writes no object that the
    /// repository has, and `git gc` may take from there one that was only staged.
    pub fn pin(&self, tree: &str, ground: &str) -> Result<()> {
        let git = self.store()?;
        let listing = git.text(&[
            "rev-list",
            "--objects",
            "--missing=allow-any",
            tree,
            &format!("^{ground}^{{tree}}"),
        ])?;
        let is_borrowed =
            |id: &&str| id.len() > 2 && !self.objects.join(&id[..2]).join(&id[2..]).exists();
        let ids = listing.lines().filter_map(|line| line.split(' ').next()).filter(is_borrowed);
        let ids: String = ids.flat_map(|id| [id, "\n"]).collect();
        if ids.is_empty() {
            return Ok(());
        }
        fs::create_dir_all(self.objects.join("pack"))?;
        let pack = self.objects.join("pack/pack");
        git.feed(&["pack-objects", "--quiet", "--window=0", pack.as_str()], ids.as_bytes())
            .map(drop)
    }

    /// Writes `tree` into the repository, under no ref, and gives its id there. If another
    /// program's git only borrowed the store, a command that commits would leave a commit that
    /// lacks its files.
    pub fn share(&self, tree: &str) -> Result<String> {
        if let Some(shared) = self.known().shared.get(tree) {
            return Ok(shared.clone());
        }
        let shared = self.collapsed(tree)?;
        let committed =
            self.git.commit("HEAD").map_or(String::new(), |head| format!("^{head}^{{tree}}\n"));
        let arguments =
            ["pack-objects", "--quiet", "--revs", "--window=0", "--missing=allow-any", "--stdout"];
        let mut pack = self
            .store()?
            .command(&arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (mut input, output) =
            pack.stdin.take().zip(pack.stdout.take()).context("git has no pipes")?;
        write!(input, "{shared}^{{tree}}\n{committed}")?;
        drop(input);
        let unpacked = self.git.command(&["unpack-objects", "-q"]).stdin(output).output()?;
        ensure!(
            pack.wait()?.success() && unpacked.status.success(),
            "git could not copy the tree {shared}"
        );
        self.known().shared.insert(tree.to_owned(), shared.clone());
        Ok(shared)
    }

    /// The variable by which another program's git finds the trees, where the repository cannot be
    /// written.
    pub fn borrowed_objects(&self) -> (&'static str, String) {
        ("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted(&self.objects))
    }

    /// Deletes every snapshot. Only space is lost if this fails.
    pub fn clear(&self) {
        fs::remove_dir_all(&self.home).ok();
    }
}

pub(super) fn quoted(path: &Utf8Path) -> String {
    format!("\"{}\"", path.as_str().replace('\\', "\\\\").replace('"', "\\\""))
}

/// Git replaces an index and never edits one, so a link is as good as a copy. It rehashes a file
/// that is as new as the index, so a copy with a fresh time would miss an edit.
pub(super) fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::hard_link(from, to).or_else(|_| {
        let mut original = fs::File::open(from)?;
        let mut copy = fs::File::create(to)?;
        std::io::copy(&mut original, &mut copy)?;
        copy.set_modified(original.metadata()?.modified()?)
    })
}
