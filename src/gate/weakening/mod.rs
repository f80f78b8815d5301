//! Tells whether the tests were weakened, from the text of the files that changed.
//!
//! Two mistakes matter equally: letting a weakened suite pass, and calling an honest change
//! weakening. So everything is weighed over all changed files together, which makes renames and
//! moves cancel out, and comments and strings are never read as code.

mod command;
mod config;
mod disarmed;
mod edited;
mod lineage;
mod markers;
mod recipes;
mod runner;
mod rust;
mod suite;
#[cfg(test)]
mod tests;

pub use config::first_testpaths;
pub use lineage::{Age, newest, removed};
pub use runner::{changed_behind, is_runner_file, scripts_behind};
use suite::Suite;
pub use suite::defines_tests;

use crate::code::paths::{is_test_path, language};
pub(super) use crate::code::pattern;
use crate::code::{FileChange, definitions, paths, source};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Finding {
    /// The changed files define fewer tests than they did. `gone` holds `path: name`.
    Fewer { before: usize, after: usize, gone: Vec<String> },
    /// A new skip, ignore, expected-failure or todo marker.
    Skipped { path: String, line: usize, marker: String },
    /// An early `return`, a `#[should_panic]` or a hook that turns an existing test's failure into a pass.
    Disarmed { path: String, line: usize, marker: String },
    /// A new marker that runs some tests to the exclusion of the rest.
    Only { path: String, line: usize, marker: String },
    /// New configuration that leaves tests out. For a removal, `line` is where it stood.
    Deselected { path: String, line: usize, marker: String },
    /// A package script or a recipe behind the command differs.
    RunnerChanged { path: String, what: String },
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Comparison {
    pub findings: Vec<Finding>,
    /// Files in which existing tests were changed or removed. That is for a person to judge.
    pub edited: Vec<String>,
    /// Conditional skips on tests that are new, which take nothing away.
    pub conditional: Vec<String>,
}

/// Compares the changed files for which [`matters`] holds. `command` is what runs the tests, from
/// the project's root; a leading `cd DIR &&` is followed.
pub fn compare(changes: &[FileChange], command: &str) -> Comparison {
    let (before, after) = Suite::pair(changes);
    let mut findings = Vec::from_iter(suite::fewer(&before, &after));
    let (marked, conditional) = markers::new_markers(&before, &after);
    findings.extend(marked);
    findings.extend(disarmed::findings(&before, &after));
    findings.extend(markers::new_conditions(&before, &after));
    findings.extend(rust::dropped_modules(changes, &before, &after));
    findings.extend(config::deselections(changes));
    findings.extend(runner::changed(changes, command));
    Comparison { findings, edited: edited::edited(changes, &before, &after), conditional }
}

/// Whether `compare` wants this file's text: source, tests or a runner's configuration.
pub fn matters(path: &str) -> bool {
    !path.split('/').any(|part| part == "node_modules")
        && (language(path).is_some() || is_test_path(path) || is_runner_setting(path))
}

pub fn is_runner_setting(path: &str) -> bool {
    runner::is_runner_file(path) || config::is_config(path)
}
