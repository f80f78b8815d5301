//! The `file` and `changed` checks.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;

use crate::gate::{Bench, Finding};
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

pub fn check(bench: &Bench, path: &str, contains: &[String]) -> Result<Finding> {
    let project = bench.gate.project;
    let bytes = match files::read(&project.root.join(path), 256 << 20) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => {
            return Ok(
                Finding::failed(format!("{path} does not exist")).advise(format!("Write {path}."))
            );
        }
        Err(why) => return Ok(Finding::failed(format!("{path} cannot be read: {why}"))),
    };
    let text =
        encoding::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned());
    let lacks: Vec<String> =
        contains.iter().filter(|wanted| !text.contains(*wanted)).cloned().collect();
    Ok(if text.trim().is_empty() {
        Finding::failed(format!("{path} is empty"))
    } else if is_old(bench, path) {
        Finding::failed(format!("{path} is as it was when the run began"))
            .advise("It has to be written during this run.")
    } else if !lacks.is_empty() {
        Finding::failed(format!("{path} lacks what it must contain")).lacking(lacks)
    } else {
        Finding::passed(format!(
            "written during this run ({})",
            count(text.lines().count() as u64, "line")
        ))
    })
}

/// Where git knows the old content, a `touch` is not a write. Elsewhere only the time can tell.
fn is_old(bench: &Bench, path: &str) -> bool {
    let is_changed = bench.changes.iter().flatten().any(|change| change.path == path);
    let was_in_tree = || bench.span().is_ok_and(|(trees, start, _)| trees.has_file(start, path));
    let has_old_time = bench
        .memory
        .old_files
        .get(path)
        .is_some_and(|old| Some(*old) == written_at(bench.gate.project, path));
    !is_changed && !path.starts_with(handoff::FOLDER) && (has_old_time || was_in_tree())
}

pub fn changed(bench: &Bench, globs: &Globs) -> Result<Finding> {
    bench.span()?;
    let paths: Vec<&str> = bench
        .work()
        .map(|change| change.path.as_str())
        .filter(|path| globs.matches(path))
        .collect();
    Ok(match globs.unmatched(&paths).as_slice() {
        [] => Finding::passed(format!("{} changed", count(paths.len() as u64, "file"))),
        unmatched => Finding::failed("no file has changed that matches")
            .lacking(unmatched.iter().map(|glob| (*glob).to_owned())),
    })
}
