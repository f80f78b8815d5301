//! Which files are agnt's. Other tools have the same name, and so the same folders; a person keeps
//! scripts there.

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::{Lock, Project, StandIn, files, lock};
use crate::parse::patterns::{Pattern, pattern};
use crate::rules::workflow::{self, Workflow};

impl Project {
    /// The files and whole folders in `.agnt/` that agnt wrote or reads.
    pub fn own_files(&self) -> Vec<Utf8PathBuf> {
        let folder = self.root.join(".agnt");
        let mut own =
            named(&folder.join("runs"), pattern!(r"^\d{8}-\d{6}-[0-9a-f]{4}$|^lost-\d{10}$"));
        // A run's start empties that folder, so after one it holds nothing of another tool's.
        own.push(folder.join(if own.is_empty() { "work/shown.json" } else { "work" }));
        own.extend(named(
            &folder.join("runs"),
            pattern!(r"^\.witness$|^replaced-workflow(-\d+)?\.json$"),
        ));
        own.extend(StandIn::ALL.into_iter().flat_map(|kind| self.logs_of(kind)));
        own.extend(entries(&folder.join("workflows")).into_iter().filter(|path| is_workflow(path)));
        own.extend(entries(&folder).into_iter().filter(|path| {
            match path.file_name().unwrap_or_default() {
                "workflow.json" => is_workflow(path),
                "workflow.schema.json" => text(path).contains(r#""title": "agnt workflow""#),
                ".gitignore" => text(path).contains("/workflow-state.json*"),
                name => name.starts_with("workflow-state.json"),
            }
        }));
        let is_behind_link = |path: &Utf8Path| path.parent().is_some_and(Utf8Path::is_symlink);
        own.retain(|path| path.symlink_metadata().is_ok() && !is_behind_link(path));
        own
    }
}

/// agnt's folders among the `copies` of its cache. No gate can begin to use one until this is
/// dropped.
pub struct IdleCopies {
    pub folders: Vec<Utf8PathBuf>,
    _locks: Vec<Lock>,
}

impl IdleCopies {
    pub fn lock(copies: &Utf8Path) -> Result<Self> {
        let mut folders = named(copies, pattern!("^[0-9a-f]{16}$"));
        folders.retain(|path| path.join("lock").is_file());
        let mut locks = Vec::new();
        for folder in &folders {
            locks.push(lock::try_file(&folder.join("lock"))?.with_context(|| {
                format!(
                    "a gate of another project is using its copy in {folder}. Try again when it \
                     has ended"
                )
            })?);
        }
        folders.extend(Some(copies.join("go-build")).filter(|cache| cache.is_dir()));
        Ok(Self { folders, _locks: locks })
    }
}

/// In order, and none if there is no such folder.
pub fn entries(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut paths: Vec<_> = files::entries(folder).map(|entry| entry.into_path()).collect();
    paths.sort();
    paths
}

pub(super) fn named(folder: &Utf8Path, name: &Pattern) -> Vec<Utf8PathBuf> {
    let mut paths = entries(folder);
    paths.retain(|path| name.is_match(path.file_name().unwrap_or_default()));
    paths
}

/// One that does not load is known by the schema that `init` gave it.
fn is_workflow(path: &Utf8Path) -> bool {
    let text = text(path);
    path.extension() == Some("json")
        && (Workflow::parse(&text).is_ok() || text.contains("./workflow.schema.json"))
}

/// Empty for what cannot be read, which is then not taken for agnt's.
fn text(path: &Utf8Path) -> String {
    files::read_text(path, workflow::MAX_BYTES as u64).ok().flatten().unwrap_or_default()
}
