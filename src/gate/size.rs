//! How large the run's change is.

use std::collections::HashSet;

use anyhow::Result;

use super::Context;
use super::suite::old_tests::{Tool, is_setting, supports_tests};
use crate::parse::code::paths::is_lock_file;
use crate::rules::run::Size;

/// None without git, and where neither the verdict nor a state asks for it.
pub fn of_change(context: &Context) -> Result<Option<Size>> {
    let workflow = context.workflow;
    if workflow.steps_file().is_none()
        && workflow.states().iter().all(|state| state.skip_under.is_none())
    {
        return Ok(None);
    }
    let Ok((trees, start, now)) = context.span() else {
        return Ok(None);
    };
    let mut size = Size::default();
    let work: HashSet<&String> = context.work().map(|change| &change.path).collect();
    if work.is_empty() {
        return Ok(Some(size));
    }
    for (path, added, removed) in trees.line_counts(start, now)? {
        if !work.contains(&path) {
            continue;
        }
        size.files += 1;
        size.added += added;
        size.removed += removed;
        if is_lock_file(&path) {
            size.lock_files += 1;
            size.lock_lines += added + removed;
        }
        // Rust's tests may be in any file.
        size.may_have_changed_tests |=
            supports_tests(&path) || is_setting(Tool::TestRunner, &path) || path.ends_with(".rs");
    }
    Ok(Some(size))
}
