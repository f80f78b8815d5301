//! Today's code, with the tests or the settings of the start.

use std::collections::{BTreeMap, BTreeSet};

use super::additions::only_adds;
use super::supports_tests;
use crate::parse::code::definitions::{Definition, definitions_in, tests_in};
use crate::parse::code::inline::{is_only_tests, tests_of, with_tests_of};
use crate::parse::code::paths::{file_name, is_source};
use crate::parse::code::tool_settings::{self, Old, Tool};
use crate::parse::code::{FileChange, recipes};
use crate::parse::patterns::pattern;

#[derive(Debug, Default)]
pub struct Restoration {
    /// Files that are put back, or taken away, whole.
    pub whole: BTreeSet<String>,
    /// Files of which only a part is put back, with their text.
    pub texts: BTreeMap<String, String>,
    /// The files in which more was done than to add tests.
    pub altered: BTreeSet<String>,
    /// What differs in the package scripts and recipes behind the command.
    pub recipes: Vec<String>,
    /// Old tests for which today's code has no place, as when their source file is gone.
    pub unplaced: Vec<Definition>,
}

impl Restoration {
    /// `command` is as typed at the project's root.
    pub fn of_settings(tool: Tool, changes: &[FileChange], command: &str) -> Self {
        let behind = recipes::changed_behind(changes, command);
        let mut restoration = Self::default();
        for change in changes {
            let has_other_scripts = behind.iter().any(|(path, _)| *path == change.path);
            match tool_settings::old(tool, change, has_other_scripts) {
                Some(Old::WholeFile) => _ = restoration.whole.insert(change.path.clone()),
                Some(Old::Text(text)) => _ = restoration.texts.insert(change.path.clone(), text),
                None => continue,
            }
            restoration.altered.insert(change.path.clone());
        }
        restoration.recipes = behind.iter().map(|(path, what)| format!("{path}: {what}")).collect();
        restoration
    }

    /// The old tests, with their data and settings. `unread` are the changed files that are not
    /// text, each with whether it is new. `is_run` tells the files of tests that only the command
    /// or its results reveal.
    pub fn of_tests(
        changes: &[FileChange],
        unread: &[(&str, bool)],
        command: &str,
        is_run: &dyn Fn(&str) -> bool,
    ) -> Self {
        let mut restoration = Self::of_settings(Tool::TestRunner, changes, command);
        for (path, is_new) in unread.iter().filter(|(path, _)| supports_tests(path)) {
            restoration.whole.insert((*path).to_owned());
            restoration.altered.extend((!is_new).then(|| (*path).to_owned()));
        }
        let moves = moves(changes);
        for change in changes {
            let path = change.path.as_str();
            let [before, after] = change.texts();
            let is_rust = path.ends_with(".rs");
            let is_test = match is_rust {
                true => is_only_tests(before) || (change.before.is_none() && is_only_tests(after)),
                false => is_run(path) && !definitions_in(path, before).is_empty(),
            };
            if is_test || supports_tests(path) {
                restoration.whole.insert(path.to_owned());
                restoration.altered.extend(alters_old_tests(change).then(|| path.to_owned()));
            } else if is_rust {
                restoration.splice(change, &moves);
            }
        }
        for path in &restoration.altered {
            log::debug!("{path} is put back as it was, to see what the old tests do");
        }
        restoration
    }

    fn splice(&mut self, change: &FileChange, moves: &[(&FileChange, &str)]) {
        let path = &change.path;
        let [before, after] = change.texts();
        let [old_tests, new_tests] = [before, after].map(|text| tests_of(text).join("\n"));
        if !old_tests.is_empty() && !only_adds(path, &old_tests, &new_tests) {
            self.altered.insert(path.clone());
        }
        let moved_here = moves.iter().find(|(_, to)| to == path).map(|(from, _)| from.texts()[0]);
        let donor = moved_here.unwrap_or(before);
        let text = if change.after.is_some() { with_tests_of(after, donor) } else { String::new() };
        let placed: BTreeSet<String> =
            tests_in(path, &text).into_iter().map(|test| test.text).collect();
        let is_placed = |test: &Definition| test.is_guess || placed.contains(&test.text);
        if !moves.iter().any(|(from, _)| from.path == *path) {
            let unplaced: Vec<Definition> =
                tests_in(path, before).into_iter().filter(|test| !is_placed(test)).collect();
            self.altered.extend((!unplaced.is_empty()).then(|| path.clone()));
            self.unplaced.extend(unplaced);
        }
        self.texts.extend((text != after).then(|| (path.clone(), text)));
    }
}

fn alters_old_tests(change: &FileChange) -> bool {
    let [before, after] = change.texts();
    let is_loaded_unasked = pattern!(r"(?:^|/)(?:conftest\.py$|__mocks__/|__init__\.py$|support/)")
        .is_match(&change.path);
    match (&change.before, &change.after) {
        (None, _) if is_loaded_unasked => !after.trim().is_empty(),
        (None, _) => is_source(&change.path) && !only_adds(&change.path, "", after),
        // A line more in a file of data may be another expected result.
        (Some(_), Some(_)) if is_source(&change.path) && !before.trim().is_empty() => {
            !only_adds(&change.path, before, after)
        }
        (Some(_), _) => true,
    }
}

pub(super) fn test_names(change: &FileChange, side: usize) -> BTreeSet<String> {
    tests_in(&change.path, change.texts()[side]).into_iter().map(|test| test.name).collect()
}

/// Each deleted Rust file whose tests a new one has taken over, with that file's path.
fn moves(changes: &[FileChange]) -> Vec<(&FileChange, &str)> {
    let sources = || {
        changes
            .iter()
            .filter(|change| change.path.ends_with(".rs") && !supports_tests(&change.path))
    };
    let mut added = Vec::from_iter(
        sources().filter(|change| change.before.is_none()).map(|new| (new, test_names(new, 1))),
    );
    let mut moves = Vec::new();
    for old in sources().filter(|change| change.after.is_none()) {
        let old_names = test_names(old, 0);
        let heirs = added
            .iter()
            .enumerate()
            .filter(|(_, (_, names))| old_names.intersection(names).count() * 2 > old_names.len());
        // Tests in several files may have the same names.
        let likeness = |new: &FileChange| {
            (new.after == old.before, file_name(&new.path) == file_name(&old.path))
        };
        let heir = heirs.max_by_key(|(_, (new, _))| likeness(new)).map(|(index, _)| index);
        moves.extend(heir.map(|index| (old, &*added.swap_remove(index).0.path)));
    }
    moves
}
