//! Finding a project's run, and keeping it whole: locks, state file, witness, event log.

mod authored;
pub mod batch;
mod cleared;
pub mod files;
pub mod handoff;
mod job;
mod locate;
mod lock;
mod log;
mod marker;
mod named;
pub mod owned;
mod provenance;
mod reading;
mod resolve;
mod session;
mod stand_in;
mod state;
mod switch;
mod tally;
mod to_mask;
pub mod transcript;
mod trust;
mod unmasked;
mod unsent;
mod witness;
mod workflows;
pub mod worktrees;

use camino::Utf8PathBuf;

pub use self::locate::{projects, unusable_root};
pub use self::lock::Lock;
pub use self::resolve::Resolver;
pub use self::session::{Awaited, Baseline, Heard, Session};
pub use self::stand_in::StandIn;
pub use self::state::{Found, Held, Loss};
pub use self::workflows::{Source, Unusable};

use super::git::trees::{Checkout, Trees};

pub const STATE_FILE: &str = ".agnt/workflow-state.json";
pub const EXCLUDE_RULES: &str = "\n# agnt\n**/.agnt/runs/\n**/.agnt/work/\n**/.agnt/workflow-state.json*\n**/.agnt/workflow.schema.json\n";

/// A folder that holds `.agnt/`, or did when its run began.
#[derive(Debug, Clone)]
pub struct Project {
    pub root: Utf8PathBuf,
    pub checkout: Option<Checkout>,
    /// The witness, the locks and the counters: where `git clean`, a packager and an agent's tools do not go.
    /// It is its owner's alone, and the only place for what is not masked.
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
        Some(Trees::new(self.checkout.as_ref()?, &self.prefix(), &self.vault))
    }

    /// Makes the vault if need be, and returns the path of `name` in it.
    pub fn in_vault(&self, name: &str) -> anyhow::Result<Utf8PathBuf> {
        match self.checkout {
            Some(_) => {
                files::make_private_folder(self.vault.parent().unwrap_or(&self.root), "agnt")?
            }
            None => files::make_private_folder(&self.folder(".agnt/runs")?, ".witness")?,
        };
        Ok(self.vault.join(name))
    }

    /// `.agnt/.gitignore` leaves with its branch, and `git add -A` on an older one would commit the
    /// records. The run works without this, so a failure is no error.
    pub fn exclude_records(&self) {
        let Some(path) =
            self.checkout.as_ref().map(|checkout| checkout.common_dir().join("info/exclude"))
        else {
            return;
        };
        if !std::fs::read_to_string(&path).unwrap_or_default().contains(EXCLUDE_RULES) {
            let file = std::fs::OpenOptions::new().append(true).create(true).open(path);
            file.and_then(|mut file| {
                std::io::Write::write_all(&mut file, EXCLUDE_RULES.as_bytes())
            })
            .ok();
        }
    }

    /// This project in each other worktree of the repository that has it.
    pub fn in_other_worktrees(&self) -> Vec<Self> {
        let roots = self.worktree_tops().into_iter().map(|top| top.join(self.prefix()));
        let projects = roots.filter(|root| root.join(".agnt").is_dir()).map(|root| Self::at(&root));
        projects.filter(|project| project.root != self.root).collect()
    }

    /// A real folder at `relative`, made if need be.
    pub fn folder(&self, relative: &str) -> anyhow::Result<Utf8PathBuf> {
        let folder = files::make_folder(&self.root, relative)?;
        files::keep_from_git(&self.root);
        Ok(folder)
    }
}
