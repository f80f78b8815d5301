//! Lists the files in which existing tests were changed, for a person to look over.

use std::collections::{HashMap, HashSet};

use super::paths::{Language, is_test_path};
use super::suite::{File, Suite, cancel};
use crate::code::{FileChange, inline};

pub fn edited(changes: &[FileChange], before: &Suite, after: &Suite) -> Vec<String> {
    let (old_files, new_files) = (by_path(before), by_path(after));
    let added = changes.iter().filter(|change| change.before.is_none());
    let added: HashSet<&str> = added.filter_map(|c| c.after.as_deref()).collect();
    let edited = changes.iter().filter(|change| {
        let Some(old_text) = change.before.as_deref() else {
            return false;
        };
        if change.after.is_none() && added.contains(old_text) {
            return false;
        }
        let path = change.path.as_str();
        let (old, new) = (old_files.get(path).copied(), new_files.get(path).copied());
        let mut lost = test_lines(path, Some(old_text), old);
        let mut gained = test_lines(path, change.after.as_deref(), new);
        cancel(&mut lost, &mut gained, |line| *line);
        // An early `return` removes no line, and still guts a test.
        let (mut old_tests, mut new_tests) = (bodies(old), bodies(new));
        cancel(&mut old_tests, &mut new_tests, Clone::clone);
        !lost.is_empty() || !old_tests.is_empty()
    });
    edited.map(|change| change.path.clone()).collect()
}

fn by_path<'a>(suite: &'a Suite) -> HashMap<&'a str, &'a File<'a>> {
    suite.files.iter().map(|file| (file.path, file)).collect()
}

/// Imports are left out, because adding a test so often extends one.
fn test_lines<'a>(path: &str, text: Option<&'a str>, file: Option<&'a File>) -> Vec<&'a str> {
    let parts = match file {
        Some(file) if is_test_path(path) => vec![&*file.source.bare],
        Some(file) if file.language == Language::Rust => {
            let items = inline::test_items(&file.source).into_iter();
            items.map(|item| &file.source.bare[item]).collect()
        }
        _ => Vec::from_iter(text.filter(|_| is_test_path(path))),
    };
    let is_import = |line: &str| {
        let starts = ["use ", "import ", "from ", "using "];
        starts.iter().any(|start| line.starts_with(start)) || line.contains("= require(")
    };
    let lines = parts.into_iter().flat_map(str::lines).map(str::trim);
    lines.filter(|line| !(line.is_empty() || file.is_some() && is_import(line))).collect()
}

fn bodies(file: Option<&File>) -> Vec<String> {
    let Some(file) = file else {
        return Vec::new();
    };
    // A JavaScript test may hold others, and adding one of those is no edit.
    let leaves = file.tests.iter().enumerate().filter(|(index, test)| {
        let next = file.tests.get(index + 1);
        next.is_none_or(|next| next.span.start >= test.span.end)
    });
    leaves.map(|(_, test)| file.body(test)).collect()
}
