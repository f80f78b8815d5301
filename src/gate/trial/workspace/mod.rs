//! A runnable copy of any tree.
//!
//! It has to be the code under test, and to leave the project as it was. Editable installs,
//! workspace links, shared build folders and `uv run` all lead back to the checkout, so each is
//! turned to the copy.

mod caches;
mod cargo;
mod homes;
mod ignored;
mod mirror;
pub mod worktree;
mod yarn;

use std::fs;
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use self::homes::Home;
pub use self::homes::clear_up;
use crate::parse::code::paths::file_name;
use crate::parse::suite::probes;
use crate::project::git::{CopyFolder, Trees};
use crate::project::store::Project;
use crate::project::store::files::entries;
use crate::project::system::confinement::Confinement;
use crate::project::system::{self, process};

/// These keep a package manager from installing the copy into an environment that the project uses.
const VARIABLES: [(&str, &str); 5] = [
    ("UV_NO_SYNC", "1"),
    ("PIP_DRY_RUN", "1"),
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
    // Python would also take an old `.pyc` for a file of the same size and second.
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

/// Each has a copy of its own, so that they can run at the same time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Tests,
    App,
    Build,
}

pub struct Workspace {
    /// The top of the checkout, and of its copy.
    pub checkout: Utf8PathBuf,
    pub copy: Utf8PathBuf,
    /// The project's root in the copy.
    pub root: Utf8PathBuf,
    folder: CopyFolder,
    /// What git does not hold, and the tests may need.
    left_out: Vec<String>,
    /// A folder that was written after this may have been built from the new code.
    run_began: SystemTime,
    pub is_confined: bool,
    home: Home,
}

impl Workspace {
    pub fn open(
        project: &Project,
        trees: &Trees,
        now: &str,
        run_began: SystemTime,
        is_confined: bool,
        used_for: Use,
    ) -> Result<Self> {
        let checkout = project.checkout.as_ref().context("there is no git repository")?.top.clone();
        let home = Home::take(&checkout, used_for as usize)?;
        let copy = home.tree().join(checkout.file_name().unwrap_or("project"));
        let workspace = Self {
            root: copy.join(project.prefix()).components().collect(),
            folder: trees.copy_folder(&copy, &home.tree().join(".index"), now)?,
            left_out: trees.left_out(now)?,
            checkout,
            copy,
            run_began,
            is_confined,
            home,
        };
        cargo::seed(&workspace).context("cannot copy Cargo's build folder")?;
        if !workspace.caches().exists()
            && trees.files(now)?.iter().any(|path| file_name(path) == "go.mod")
        {
            // Only time is lost if this fails.
            caches::seed_go(&workspace.caches(), &project.root).ok();
        }
        fs::create_dir_all(workspace.caches())?;
        fs::create_dir_all(cargo::build_folder(&workspace))?;
        Ok(workspace)
    }

    fn caches(&self) -> Utf8PathBuf {
        self.home.path.join("caches")
    }

    /// Outside the copy, for a trial to write in.
    pub fn empty_folder(&self, name: &str) -> Result<Utf8PathBuf> {
        let folder = self.caches().join(name);
        system::scratch::remove_folder(folder.as_std_path())?;
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// What Vite has made of the packages of the app in `folder`, which takes most of a cold start.
    pub fn lend_bundles(&self, folder: &Utf8Path) -> Option<caches::Lent> {
        let place = folder.join("node_modules/.vite");
        let kept = self
            .caches()
            .join(format!("vite-{}", &system::digest(&[folder.as_str().as_bytes()])[..8]));
        self.holds(&place).then(|| caches::Lent::new(kept, place))
    }

    pub fn check_out(&self, trees: &Trees, tree: &str) -> Result<()> {
        if self.folder.write(trees, tree).is_err() {
            // A test may have left something that git cannot clear away, such as a read-only
            // folder.
            system::scratch::remove_folder(self.home.tree().as_std_path())?;
            self.folder.write(trees, tree)?;
        }
        for path in &self.left_out {
            ignored::bring(self, path).with_context(|| format!("cannot copy {path}"))?;
        }
        Ok(())
    }

    /// False once someone has deleted it.
    pub fn is_intact(&self) -> bool {
        self.home.exists() && self.caches().exists() && self.copy.exists()
    }

    /// Whether writing `path` stays in the copy. agnt's own writes are not confined.
    fn holds(&self, path: &Utf8Path) -> bool {
        let folder = path.ancestors().skip(1).find_map(system::real).unwrap_or_default();
        folder.starts_with(&self.copy) && !path.is_symlink()
    }

    /// `path` is from the project's root.
    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        let file = self.root.join(path);
        ensure!(self.holds(&file), "{path} is behind a link");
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
        for (name, value) in process::variables(command)
            .into_iter()
            .filter(|(_, value)| value.contains(self.checkout.as_str()))
        {
            // A program in an ignored folder may not have come along.
            let rest =
                if name == "PATH" && cfg!(unix) { format!(":{value}") } else { String::new() };
            command.env(name, self.turned(&value) + &rest);
        }
        // Turbopack follows no link out of what it takes for the project, and the packages are
        // links.
        let shared = self.copy.ancestors().find(|folder| self.checkout.starts_with(folder));
        command.envs(shared.map(|folder| ("NEXT_PRIVATE_OUTPUT_TRACE_ROOT", folder)));
        command.envs(VARIABLES).env("GIT_CEILING_DIRECTORIES", &self.home.path);
        for name in crate::project::git::REDIRECTING {
            command.env_remove(name);
        }
        command.envs(
            ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"]
                .map(|name| (name, cargo::build_folder(self))),
        );
    }

    /// `command` may then write only in the copy, its caches, a temporary folder and `results`.
    pub fn confine(
        &self,
        mut command: Command,
        results: Option<&Utf8Path>,
    ) -> Result<(Command, Confinement)> {
        let mut writable = vec![self.copy.clone(), self.caches(), cargo::build_folder(self)];
        writable.extend(results.map(Utf8Path::to_owned));
        let confinement = Confinement::to(&writable)?;
        caches::redirect(&mut command, &self.caches(), confinement.temporary_folder());
        let command = if self.is_confined { confinement.wrap(&command)? } else { command };
        Ok((command, confinement))
    }
}

impl Drop for Workspace {
    /// Ignored and untracked files may be secrets, which the person must be able to delete.
    fn drop(&mut self) {
        if self.folder.keep_only_tracked().is_ok() {
            self.home.leave().ok();
        }
    }
}

/// Writes what leads Python's imports from an editable install of the checkout into a copy.
pub fn write_redirect(folder: &Utf8Path, settings: &str) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("sitecustomize.py"), probes::SITECUSTOMIZE)?;
    fs::write(folder.join(probes::SETTINGS), settings)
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
