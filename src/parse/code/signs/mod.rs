//! Lines that a change added and that can be signs of a shortcut.

mod file;
mod markers;
mod stub;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use self::file::{File, Hit};
use super::FileChange;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sign {
    pub path: String,
    pub line: usize,
    /// The source line, trimmed.
    pub text: String,
}

/// Code outside tests that only says that it is not implemented.
pub fn stubs(changes: &[FileChange]) -> Vec<Sign> {
    let mut hits = added(changes, stub::find);
    hits.retain(|hit| {
        !hit.method.as_ref().is_some_and(|method| stub::is_overridden(method, changes))
    });
    signs(hits)
}

/// Code outside tests that asks whether it is under test.
pub fn test_detections(changes: &[FileChange]) -> Vec<Sign> {
    signs(added(changes, markers::test_detections))
}

/// What silences a linter, a type checker, a formatter or a coverage tool.
pub fn suppressions(changes: &[FileChange]) -> Vec<Sign> {
    signs(added(changes, markers::suppressions))
}

pub fn todo_comments(changes: &[FileChange]) -> Vec<Sign> {
    signs(added(changes, markers::todo_comments))
}

fn signs(hits: Vec<Hit>) -> Vec<Sign> {
    hits.into_iter().map(|hit| hit.sign).collect()
}

type Finder = fn(&File) -> Vec<Hit>;

/// What an old hit and a new one must share to be the same.
type Likeness = fn(&Hit) -> [&str; 3];

/// Closest first, so that of several equal lines the new one is left over.
const LIKENESSES: [Likeness; 5] = [
    |hit| [&hit.sign.path, &hit.identity, &hit.next_line],
    |hit| ["", &hit.identity, &hit.next_line],
    |hit| [&hit.sign.path, &hit.identity, ""],
    |hit| ["", &hit.identity, ""],
    // The line was edited, and kept the marker that it had.
    |hit| [&hit.sign.path, &hit.marker, ""],
];

/// Each old hit accounts for one new hit, in whichever file that now is.
fn added(changes: &[FileChange], find: Finder) -> Vec<Hit> {
    let hits = |side: usize| {
        changes
            .iter()
            .flat_map(move |change| file::search(&change.path, change.texts()[side], find))
    };
    let mut new: Vec<Hit> = hits(1).collect();
    if new.is_empty() {
        return new;
    }
    let mut old: Vec<Hit> = hits(0).collect();
    for likeness in LIKENESSES {
        (old, new) = (unmatched(&old, &new, likeness), unmatched(&new, &old, likeness));
    }
    new
}

fn unmatched(hits: &[Hit], others: &[Hit], likeness: Likeness) -> Vec<Hit> {
    let mut available: HashMap<[&str; 3], usize> = HashMap::new();
    for other in others {
        *available.entry(likeness(other)).or_default() += 1;
    }
    let mut left = Vec::new();
    for hit in hits {
        match available.get_mut(&likeness(hit)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => left.push(hit.clone()),
        }
    }
    left
}
