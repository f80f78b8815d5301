//! A runnable copy of any tree.
//!
//! It has to be the code under test, and to leave the project as it was. Editable installs, workspace
//! links, shared build folders and `uv run` all lead back to the checkout, so each is turned to the copy.

mod cargo;
mod ignored;
pub mod worktree;

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

use crate::store::Project;
use crate::system::trees::Trees;
use crate::system::{self, environment, platform, process};

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// These keep a package manager from installing the copy into an environment that the project uses.
const VARIABLES: [(&str, &str); 5] = [
    ("UV_NO_SYNC", "1"),
    ("PIP_DRY_RUN", "1"),
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
    // Python would also take an old `.pyc` for a file of the same size and second.
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

pub struct Workspace {
    /// The top of the checkout, and of its copy.
    pub checkout: Utf8PathBuf,
    pub copy: Utf8PathBuf,
    /// The project's root in the copy.
    pub root: Utf8PathBuf,
    home: Utf8PathBuf,
    /// What git does not hold, and the tests may need.
    left_out: Vec<String>,
    /// A folder that was written after this may have been built from the new code.
    run_began: SystemTime,
    tenancy: Tenancy,
}

enum Tenancy {
    /// The copy stays at its path for the next gate, with what was built in it.
    Kept {
        _lock: File,
    },
    /// The cache cannot be written, as in a sandbox, or another gate is using the copy.
    Passing {
        _folder: TempDir,
    },
    Worktree,
}

impl Workspace {
    pub fn open(project: &Project, trees: &Trees, now: &str, run_began: SystemTime) -> Result<Self> {
        let checkout = project.checkout.as_ref().context("there is no git repository")?.top.clone();
        let (home, tenancy) = kept_home(&checkout).or_else(|_| passing_home())?;
        let home = system::real(&home).context("the copy's folder is gone")?;
        let copy = home.join("tree").join(checkout.file_name().unwrap_or("project"));
        let workspace = Self {
            root: copy.join(project.prefix()).components().collect(),
            left_out: trees.left_out(now)?,
            checkout,
            copy,
            home,
            run_began,
            tenancy,
        };
        cargo::seed(&workspace).context("cannot copy Cargo's build folder")?;
        Ok(workspace)
    }

    pub fn check_out(&self, trees: &Trees, tree: &str) -> Result<()> {
        let index = self.home.join("tree/.index");
        fs::create_dir_all(&self.copy)?;
        // No other process uses this index, so a lock on it was left by a kill.
        fs::remove_file(self.home.join("tree/.index.lock")).ok();
        trees.write_copy(tree, &self.copy, &index)?;
        for path in &self.left_out {
            ignored::bring(self, path).with_context(|| format!("cannot copy {path}"))?;
        }
        Ok(())
    }

    /// `path` is from the project's root.
    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        let file = self.root.join(path);
        let folder = file.ancestors().skip(1).find_map(system::real).unwrap_or_default();
        ensure!(folder.starts_with(&self.copy) && !file.is_symlink(), "{path} is behind a link");
        if fs::read(&file).is_ok_and(|bytes| bytes == text.as_bytes()) {
            return Ok(());
        }
        fs::create_dir_all(file.parent().unwrap_or(&self.root))?;
        fs::write(&file, text).with_context(|| format!("cannot write {file}"))
    }

    /// `text` with each path into the checkout leading into the copy.
    pub fn turned(&self, text: &str) -> String {
        turned(text, &self.checkout, &self.copy)
    }

    pub fn redirect(&self, command: &mut Command) {
        for (name, value) in
            process::variables(command).into_iter().filter(|(_, value)| value.contains(self.checkout.as_str()))
        {
            // A program in an ignored folder may not have come along.
            let rest = if name == "PATH" && cfg!(unix) { format!(":{value}") } else { String::new() };
            command.env(name, self.turned(&value) + &rest);
        }
        command.envs(VARIABLES).env("GIT_CEILING_DIRECTORIES", &self.home);
        command.envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, cargo::build_folder(self))));
    }
}

fn turned(text: &str, checkout: &Utf8Path, copy: &Utf8Path) -> String {
    let mut pieces = text.split(checkout.as_str());
    let mut turned = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_in_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
        let is_other_path = piece.starts_with(is_in_name) || turned.ends_with(is_in_name);
        turned += if is_other_path { checkout.as_str() } else { copy.as_str() };
        turned += piece;
    }
    turned
}

fn kept_home(checkout: &Utf8Path) -> Result<(Utf8PathBuf, Tenancy)> {
    let copies = environment::cache_folder().context("there is no home folder")?.join("agnt/copies");
    ensure!(!copies.starts_with(checkout), "the cache is inside the checkout");
    let home = copies.join(&system::digest(&[checkout.as_str().as_bytes()])[..16]);
    fs::create_dir_all(&home)?;
    // Ignored files may be secrets.
    platform::make_private(copies.as_std_path())?;
    let lock = File::create(home.join("lock"))?;
    fs2::FileExt::try_lock_exclusive(&lock)?;
    lock.set_modified(SystemTime::now())?;
    drop_unused(&copies);
    Ok((home, Tenancy::Kept { _lock: lock }))
}

fn passing_home() -> Result<(Utf8PathBuf, Tenancy)> {
    let folder = tempfile::Builder::new().prefix("agnt-copy-").tempdir()?;
    platform::make_private(folder.path())?;
    Ok((folder.path().to_owned().try_into()?, Tenancy::Passing { _folder: folder }))
}

/// Only space is lost if this fails.
fn drop_unused(copies: &Utf8Path) {
    for home in copies.read_dir().into_iter().flatten().flatten() {
        let used = home.path().join("lock").metadata().and_then(|lock| lock.modified());
        if used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            fs::remove_dir_all(home.path()).ok();
        }
    }
}
