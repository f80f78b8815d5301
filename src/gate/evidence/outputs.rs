//! Tells a check's logs and reports, which differ every time, from changes that the checks must
//! see.

use camino::Utf8Path;

use crate::parse::code::paths::language;
use crate::rules::run::Memory;
use crate::rules::workflow::Workflow;

/// How often a gate runs its commands in the hope of a tree that stays still.
pub const MOST_PASSES: usize = 4;

/// Whether `path`, which has come out anew in `passes` of this gate's passes, may differ without
/// the checks running again.
///
/// A formatter comes to rest, and a person does not save in step with the checks. What is still
/// being written on a later pass is an output; a file that the project had gets one more pass to
/// show it, and source code has to show it at every gate.
pub fn is_output(
    workflow: &Workflow,
    memory: &Memory,
    path: &str,
    was_in_project: bool,
    passes: usize,
) -> bool {
    let mut reports =
        workflow.checks().filter_map(|check| check.kind.test_options()?.junit.as_ref());
    let is_junit_report = reports.any(|place| Utf8Path::new(path).starts_with(place));
    if language(path).is_some() {
        return passes >= 3;
    }
    passes >= if was_in_project { 3 } else { 2 }
        || memory.outputs.contains(path)
        || (is_junit_report && !was_in_project)
}
