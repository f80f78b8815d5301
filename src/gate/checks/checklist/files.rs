//! The files that a checklist's path or glob names.

use anyhow::{Context, Result};
use camino::Utf8Path;

use crate::rules::workflow::Globs;

/// In order. Git is not asked, since task files are often ignored.
pub fn named_by(root: &Utf8Path, pattern: &str) -> Result<Vec<String>> {
    let Some(wildcard) = pattern.find(['*', '?', '{']) else {
        return Ok(vec![pattern.to_owned()]);
    };
    if root.join(pattern).exists() {
        return Ok(vec![pattern.to_owned()]);
    }
    let globs = Globs::one(pattern).map_err(anyhow::Error::msg)?;
    let start = pattern[..wildcard].rfind('/').map_or("", |slash| &pattern[..=slash]);
    let mut folders = vec![start.to_owned()];
    let mut files = Vec::new();
    while let Some(folder) = folders.pop() {
        if !root.join(&folder).is_dir() {
            continue;
        }
        for entry in root.join(&folder).read_dir().with_context(|| format!("listing {folder}"))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = format!("{folder}{name}");
            if !entry.file_type()?.is_dir() {
                files.extend(globs.matches(&path).then_some(path));
            } else if is_worth_entering(pattern, &path, &name) {
                folders.push(path + "/");
            }
        }
    }
    files.sort();
    Ok(files)
}

/// A wildcard skips hidden folders, as in a shell, and other people's packages.
fn is_worth_entering(pattern: &str, path: &str, name: &str) -> bool {
    let is_deep_enough =
        pattern.contains("**") || path.matches('/').count() < pattern.matches('/').count();
    let is_skipped = name.starts_with('.') || name == "node_modules";
    is_deep_enough && (!is_skipped || pattern.contains(name))
}
