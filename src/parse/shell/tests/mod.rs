//! Tests of the module through its interface.

mod corpus;
mod differential;
mod effects;
mod limits;
mod lists;
mod purpose;

use super::{Command, Dialect, analyse};

#[track_caller]
fn commands(line: &str) -> Vec<Command> {
    match analyse(line, Dialect::Bash) {
        Ok(analysed) => analysed.commands,
        Err(problem) => panic!("{line:?}: {problem}"),
    }
}

/// Whether the line would pass in a read-only state.
fn only_reads(line: &str) -> bool {
    super::only_reads(line, Dialect::Bash)
}

/// Fails with every case that does not hold, and not just the first.
#[track_caller]
fn assert_each<T: std::fmt::Debug>(cases: impl IntoIterator<Item = T>, holds: impl Fn(&T) -> bool) {
    let failures: Vec<T> = cases.into_iter().filter(|case| !holds(case)).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}
