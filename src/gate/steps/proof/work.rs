//! The change since a step was asked for, as its proofs see it.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::tests::body;
use crate::parse::code::FileChange;
use crate::parse::code::catalogue::Catalogue;
use crate::parse::code::definitions::{Definition, tests_in};
use crate::parse::code::names::AddedNames;
use crate::parse::code::paths::is_test_path;
use crate::parse::code::prose::{is_documentation, without_comments};
use crate::parse::suite::names;

#[derive(Debug, Default)]
pub struct Work {
    /// The changed files that are text.
    pub changes: Vec<FileChange>,
    /// The changed files that are binary, or too large to read.
    pub unread: Vec<String>,
    // Each of these takes parsing every file, and most checks ask for none.
    added: OnceCell<AddedNames>,
    tests: OnceCell<Tests>,
}

/// Those in the changed files.
#[derive(Debug, Default)]
struct Tests {
    /// With those first that the run wrote or edited.
    now: Catalogue,
    old_bodies: HashSet<String>,
    old_names: HashSet<String>,
    /// Of each test file, its place among the changes and its new lines.
    new_lines: Vec<(usize, String)>,
}

impl Tests {
    fn of(changes: &[FileChange]) -> Self {
        let mut tests = Self::default();
        let mut now = Vec::new();
        for (index, change) in changes.iter().enumerate() {
            let [before, after] = change.texts();
            now.extend(tests_in(&change.path, after));
            for old in tests_in(&change.path, before) {
                tests.old_bodies.insert(squeezed(&body(&old)));
                tests.old_names.insert(old.name);
            }
            if is_test_path(&change.path) {
                tests.new_lines.push((index, new_lines(change)));
            }
        }
        now.sort_by_cached_key(|test| !tests.is_new(test));
        Self { now: Catalogue::new(now), ..tests }
    }

    fn is_new(&self, test: &Definition) -> bool {
        !self.old_bodies.contains(&squeezed(&body(test)))
    }
}

impl Work {
    pub fn new(changes: Vec<FileChange>, unread: Vec<String>) -> Self {
        Self { changes, unread, ..Self::default() }
    }

    pub fn added(&self) -> &AddedNames {
        self.added.get_or_init(|| AddedNames::of(&self.changes))
    }

    fn tests(&self) -> &Tests {
        self.tests.get_or_init(|| Tests::of(&self.changes))
    }

    pub fn change(&self, path: &str) -> Option<&FileChange> {
        self.changes.iter().find(|change| change.path == path)
    }

    pub fn has_changed(&self, path: &str) -> bool {
        self.change(path).is_some() || self.unread.iter().any(|unread| unread == path)
    }

    /// Whether a changed file has or had this text, other than in a test file, a comment or
    /// documentation.
    pub fn has_in_code(&self, text: &str) -> bool {
        let code = self
            .changes
            .iter()
            .filter(|change| !is_documentation(&change.path) && !is_test_path(&change.path));
        let mut sides = code.flat_map(|change| change.texts().map(|side| (&change.path, side)));
        sides.any(|(path, side)| side.contains(text) && without_comments(path, side).contains(text))
    }

    /// The source of the test that a runner calls `name`, if it is in a changed file.
    pub fn definition(&self, name: &str) -> Option<&Definition> {
        self.tests().now.candidates(name).next()
    }

    /// Whether the source shows that this test was not there at the start.
    pub fn has_added(&self, name: &str) -> bool {
        self.definition(name).is_some_and(|test| !self.tests().old_names.contains(&test.name))
    }

    pub fn has_edited(&self, name: &str) -> bool {
        self.definition(name).is_some_and(|test| self.tests().is_new(test))
    }

    /// Whether the run wrote or edited this test. Where its source is not found, its name has to be
    /// new.
    pub fn has_written(&self, name: &str) -> bool {
        if let Some(test) = self.definition(name) {
            return self.tests().is_new(test);
        }
        let file = names::file_of(name);
        let is_its_file = |change: &FileChange| {
            name.starts_with(&change.path) || file.is_some_and(|file| change.path.ends_with(file))
        };
        let own = names::own_name(name);
        let gained_name = |(index, lines): &(usize, String)| {
            lines.contains(own) && !self.changes[*index].texts()[0].contains(own)
        };
        self.changes.iter().any(|change| change.after.is_some() && is_its_file(change))
            || self.tests().new_lines.iter().any(gained_name)
    }
}

/// The lines that a file has now and had not before.
fn new_lines(change: &FileChange) -> String {
    let [before, after] = change.texts();
    let old: HashSet<&str> = before.lines().collect();
    after.lines().filter(|line| !old.contains(line)).flat_map(|line| [line, "\n"]).collect()
}

/// In lower case and without spaces, `_` and `-`, so that a test that was only restyled is the same
/// test.
fn squeezed(text: &str) -> String {
    text.chars()
        .filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-'))
        .flat_map(char::to_lowercase)
        .collect()
}
