//! The `file` and `changed` checks.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;

use crate::gate::{Context, Finding};
use crate::project::store::{Project, files, handoff};
use crate::report::text::count;
use crate::rules::workflow::{CheckKind, Globs, Workflow, encoding};

pub fn existing(project: &Project, workflow: &Workflow) -> BTreeMap<String, Timestamp> {
    let paths = workflow.checks().filter_map(|check| match &check.kind {
        CheckKind::File { path, .. } if !path.starts_with(handoff::FOLDER) => Some(path),
        _ => None,
    });
    paths.filter_map(|path| Some((path.clone(), written_at(project, path)?))).collect()
}

fn written_at(project: &Project, path: &str) -> Option<Timestamp> {
    project.root.join(path).metadata().ok()?.modified().ok()?.try_into().ok()
}

pub fn check(context: &Context, path: &str, contains: &[String]) -> Finding {
    let bytes = match files::read(&context.project.root.join(path), 256 << 20) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => {
            return Finding::failed(format!("{path} does not exist"))
                .advise(format!("Write {path}."));
        }
        Err(why) => return Finding::failed(format!("{path} cannot be read: {why}")),
    };
    let text =
        encoding::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned());
    if text.trim().is_empty() {
        return Finding::failed(format!("{path} is empty"));
    }
    if is_old(context, path) {
        return Finding::failed(format!("{path} is as it was when the run began"))
            .advise("It has to be written during this run.");
    }
    let lacks = Vec::from_iter(contains.iter().filter(|wanted| !text.contains(*wanted)).cloned());
    if !lacks.is_empty() {
        return Finding::failed(format!("{path} lacks what it must contain")).lacking(lacks);
    }
    let lines = count(text.lines().count(), "line");
    Finding::passed(format!("written during this run ({lines})"))
}

/// Where git knows the old content, a `touch` is not a write. Elsewhere only the time can tell.
fn is_old(context: &Context, path: &str) -> bool {
    let is_changed = context.changes.iter().flatten().any(|change| change.path == path);
    let was_in_tree = || context.span().is_ok_and(|(trees, start, _)| trees.has_file(start, path));
    let has_old_time = context
        .memory
        .old_files
        .get(path)
        .is_some_and(|old| Some(*old) == written_at(context.project, path));
    !is_changed && !path.starts_with(handoff::FOLDER) && (has_old_time || was_in_tree())
}

pub fn changed(context: &Context, globs: &Globs) -> Result<Finding> {
    context.span()?;
    let paths: Vec<&str> = context
        .work()
        .map(|change| change.path.as_str())
        .filter(|path| globs.matches(path))
        .collect();
    Ok(match globs.unmatched(&paths).as_slice() {
        [] => Finding::passed(format!("{} changed", count(paths.len(), "file"))),
        unmatched => Finding::failed("no file has changed that matches")
            .lacking(unmatched.iter().map(|glob| (*glob).to_owned())),
    })
}
