//! Finding a project's run, and keeping it whole: locks, state file, witness, event log.

mod archive;
mod authored;
pub mod batch;
pub mod files;
pub mod handoff;
mod job;
mod locate;
mod lock;
mod marker;
mod named;
pub mod owned;
mod provenance;
mod records;
mod resolve;
mod running;
mod session;
mod stand_in;
mod state;
mod tally;
mod to_mask;
pub mod transcript;
mod trust;
mod unmasked;
mod upgrade;
mod witness;
mod workflows;
pub mod worktrees;

use std::fs::{self, File};
use std::io::Write;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

pub use self::locate::{projects, unusable_root};
pub use self::lock::Lock;
pub use self::resolve::Resolver;
pub use self::running::Running;
pub use self::session::{Awaited, Heard, Session};
pub use self::stand_in::StandIn;
pub use self::state::{Found, Held, Loss};
pub use self::workflows::{Source, Unusable};

use super::git::{Checkout, Trees};

pub const STATE_FILE: &str = ".agnt/workflow-state.json";
const RUNS: &str = ".agnt/runs";
pub const EXCLUDE_RULES: &str = "\n# agnt\n\
    **/.agnt/runs/\n\
    **/.agnt/work/\n\
    **/.agnt/workflow-state.json*\n\
    **/.agnt/workflow.schema.json\n";

/// A folder that holds `.agnt/`, or did when its run began.
#[derive(Debug, Clone)]
pub struct Project {
    pub root: Utf8PathBuf,
    pub checkout: Option<Checkout>,
    /// The witness, the locks and the counters: where `git clean`, a packager and an agent's tools
    /// do not go. It is its owner's alone, and the only place for what is not masked.
    vault: Utf8PathBuf,
}

impl Project {
    fn new(root: Utf8PathBuf, checkout: Option<Checkout>) -> Self {
        let vault = match &checkout {
            Some(checkout) => checkout.git_dir.join("agnt"),
            None => root.join(".agnt/runs/.witness"),
        };
        Self { root, checkout, vault }
    }

    /// From the top of the checkout to the root, with a closing slash unless it is empty.
    pub fn prefix(&self) -> String {
        let below =
            self.checkout.as_ref().and_then(|checkout| self.root.strip_prefix(&checkout.top).ok());
        below.into_iter().flatten().flat_map(|folder| [folder, "/"]).collect()
    }

    pub fn trees(&self) -> Option<Trees> {
        let checkout = self.checkout.as_ref()?;
        let trees = Trees::new(checkout, &self.prefix(), &self.vault);
        if let Err(error) = upgrade::snapshots(&self.vault, checkout, &trees) {
            log::debug!("the snapshots cannot be upgraded yet: {error:#}");
        }
        Some(trees)
    }

    /// A path in the git directory that all worktrees share.
    fn in_repository(&self, relative: &str) -> Option<Utf8PathBuf> {
        Some(self.checkout.as_ref()?.common_dir().join(relative))
    }

    pub fn relative(&self, path: &Utf8Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).as_str().replace('\\', "/")
    }

    /// Makes the vault if need be, and returns the path of `name` in it.
    pub fn in_vault(&self, name: &str) -> Result<Utf8PathBuf> {
        match self.checkout {
            Some(_) => {
                files::make_private_folder(self.vault.parent().unwrap_or(&self.root), "agnt")?
            }
            None => files::make_private_folder(&self.folder(RUNS)?, ".witness")?,
        };
        Ok(self.vault.join(name))
    }

    /// `.agnt/.gitignore` leaves with its branch, and `git add -A` on an older one would commit the
    /// records. The run works without this, so a failure is no error.
    pub fn exclude_records(&self) {
        if let Some(path) = self.in_repository("info/exclude")
            && !fs::read_to_string(&path).unwrap_or_default().contains(EXCLUDE_RULES)
        {
            let file = File::options().append(true).create(true).open(path);
            file.and_then(|mut file| file.write_all(EXCLUDE_RULES.as_bytes())).ok();
        }
    }

    /// This project in each other worktree of the repository that has it.
    pub fn in_other_worktrees(&self) -> Vec<Self> {
        let roots = self.worktree_tops().into_iter().map(|top| top.join(self.prefix()));
        let projects = roots.filter(|root| root.join(".agnt").is_dir()).map(|root| Self::at(&root));
        projects.filter(|project| project.root != self.root).collect()
    }

    /// A real folder at `relative`, made if need be.
    pub fn folder(&self, relative: &str) -> Result<Utf8PathBuf> {
        let folder = files::make_folder(&self.root, relative)?;
        files::keep_from_git(&self.root);
        Ok(folder)
    }
}
