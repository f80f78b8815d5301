//! Gemini's writes of a plan that is not yet approved.
//!
//! In plan mode, `plan.md` means a file in Gemini's own folder of plans; otherwise it means one in
//! the project. Nothing that a hook can see tells the mode. So such a write passes as a script
//! does, and if it did land in the project, it begins a run at the stop and is judged at the gate.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use crate::hosts::{Action, environment};

pub fn action(action: &Action, cwd: &Utf8Path, root: &Utf8Path) -> Option<Action> {
    let Action::Edit(paths) = action else {
        return None;
    };
    let given = paths.first()?;
    let path = without_dots(&cwd.join(given));
    if is_in_plans_folder(&path, root) {
        return Some(Action::Plumbing);
    }
    (is_plan_name(given) && path.symlink_metadata().is_err()).then_some(Action::Unknown)
}

/// A setting can move that folder into the project, where its files count as any others do.
fn is_in_plans_folder(path: &Utf8Path, root: &Utf8Path) -> bool {
    let Some(folder) = environment::var("GEMINI_PLANS_DIR").map(Utf8PathBuf::from) else {
        return false;
    };
    path.parent() == Some(&folder) && !folder.starts_with(root) && !path.is_symlink()
}

/// The relative names that plan mode accepts.
fn is_plan_name(path: &str) -> bool {
    let path = path.strip_prefix("./").unwrap_or(path);
    let name = path.strip_prefix("plans/").unwrap_or(path);
    name.strip_suffix(".md").is_some_and(|stem| {
        stem.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    })
}

/// As Gemini resolves a path: by its text, since the folder may not exist yet.
fn without_dots(path: &Utf8Path) -> Utf8PathBuf {
    let mut resolved = Utf8PathBuf::new();
    for component in path.components() {
        if component == Utf8Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    resolved
}
