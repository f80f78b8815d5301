//! From a folder to the projects around it. This runs for every tool call of every session, in
//! projects without a workflow too, so it looks at names only and starts no process.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Project, RUNS, witness};
use crate::project::git::{Checkout, Git};
use crate::project::system;

const SIGNS: [&str; 4] =
    ["workflow.json", "workflows", "workflow-state.json", "runs/.witness/witness.json"];

/// The project that `folder` belongs to, if any, and then those of the checkouts further out.
/// The second kind matter only to a session that owns their run and has walked into a submodule.
pub fn projects(folder: &Utf8Path) -> (Option<Project>, Vec<Project>) {
    let folder = real(folder);
    // One for each checkout from the inside out, and one for what lies around them all.
    let mut found = Vec::new();
    let mut nearest = None;
    for ancestor in folder.ancestors() {
        if nearest.is_none() && is_root(ancestor) {
            nearest = Some(ancestor);
        }
        if let Some(checkout) = Checkout::at(ancestor) {
            found.push(in_checkout(checkout, nearest.take()));
        }
    }
    found.push(nearest.map(|root| Project::new(root.to_owned(), None)));
    (found.remove(0), found.into_iter().flatten().collect())
}

/// The project around this process, if its path is not UTF-8. Hosts pass such a path on garbled.
pub fn unusable_root() -> Option<String> {
    let folder = std::env::current_dir().ok()?;
    let mut folders = folder.ancestors().take_while(|folder| folder.to_str().is_none());
    let is_root = |folder: &&std::path::Path| {
        SIGNS.iter().any(|sign| folder.join(".agnt").join(sign).exists())
    };
    folders.find(is_root).map(|root| root.display().to_string())
}

impl Project {
    /// The project that `agnt init` in `folder` would make.
    pub fn at(folder: &Utf8Path) -> Self {
        let root = real(folder);
        let checkout = root.ancestors().find_map(Checkout::at);
        Self::new(root, checkout)
    }
}

/// The folder may have been deleted under the agent.
fn real(folder: &Utf8Path) -> Utf8PathBuf {
    folder.ancestors().find_map(system::real).unwrap_or_else(|| folder.to_owned())
}

fn is_root(folder: &Utf8Path) -> bool {
    let agnt = folder.join(".agnt");
    agnt.exists() && SIGNS.iter().any(|sign| agnt.join(sign).symlink_metadata().is_ok())
}

/// A checkout has one run, which is found from anywhere in it, and even with `.agnt/` deleted.
fn in_checkout(checkout: Checkout, nearest: Option<&Utf8Path>) -> Option<Project> {
    let active = witness::active_project(&checkout.git_dir.join("agnt"));
    let root = match (active, nearest) {
        (Some(prefix), _) if prefix.is_empty() => checkout.top.clone(),
        (Some(prefix), _) => checkout.top.join(prefix.trim_end_matches('/')),
        (None, Some(root)) if predates_checkout(root) => {
            return Some(Project::new(root.to_owned(), None));
        }
        (None, nearest) => nearest?.to_owned(),
    };
    Some(Project::new(root, Some(checkout)))
}

/// A run that began without git goes on without it after a `git init`. One that git tracks may
/// have come with a clone, and is no run of this machine's.
fn predates_checkout(root: &Utf8Path) -> bool {
    let vault = root.join(".agnt/runs/.witness");
    witness::active_project(&vault).is_some()
        && system::real(&vault).is_some_and(|real| real.starts_with(root.join(RUNS)))
        && Git::at(root)
            .text(&["ls-files", "--", ":(icase).agnt/runs"])
            .is_ok_and(|tracked| tracked.is_empty())
}
