//! The change since a step was asked for, as its proofs see it.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::tests::body;
use crate::parse::code::FileChange;
use crate::parse::code::definitions::{Definition, tests_in};
use crate::parse::code::names::{AddedNames, words};
use crate::parse::code::paths::{file_name, is_test_path};
use crate::parse::code::prose::{is_documentation, without_comments};
use crate::parse::patterns::pattern;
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
    now: Vec<Definition>,
    old_bodies: BTreeSet<String>,
    old_names: BTreeSet<String>,
}

impl Work {
    pub fn new(changes: Vec<FileChange>, unread: Vec<String>) -> Self {
        Self { changes, unread, ..Self::default() }
    }

    pub fn added(&self) -> &AddedNames {
        self.added.get_or_init(|| AddedNames::of(&self.changes))
    }

    fn tests(&self) -> &Tests {
        self.tests.get_or_init(|| {
            let mut tests = Tests::default();
            for FileChange { path, before, after } in &self.changes {
                tests.now.extend(tests_in(path, after.as_deref().unwrap_or_default()));
                for old in tests_in(path, before.as_deref().unwrap_or_default()) {
                    tests.old_bodies.insert(squeezed(&body(&old)));
                    tests.old_names.insert(old.name);
                }
            }
            tests
        })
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
        let candidates = candidates(&self.tests().now, name);
        candidates.iter().find(|test| self.is_new(test)).or(candidates.first()).copied()
    }

    fn is_new(&self, test: &Definition) -> bool {
        !self.tests().old_bodies.contains(&squeezed(&body(test)))
    }

    /// Whether the source shows that this test was not there at the start.
    pub fn has_added(&self, name: &str) -> bool {
        self.definition(name).is_some_and(|test| !self.tests().old_names.contains(&test.name))
    }

    pub fn has_edited(&self, name: &str) -> bool {
        self.definition(name).is_some_and(|test| self.is_new(test))
    }

    /// Whether the run wrote or edited this test. Where its source is not found, its name has to be
    /// new.
    pub fn has_written(&self, name: &str) -> bool {
        if let Some(test) = self.definition(name) {
            return self.is_new(test);
        }
        let own = names::own_name(name);
        let holds_name =
            |text: &Option<String>| text.as_ref().is_some_and(|text| text.contains(own));
        self.changes.iter().filter(|change| change.after.is_some()).any(|change| {
            let is_its_file = name.starts_with(&change.path)
                || names::file_of(name).is_some_and(|file| change.path.ends_with(file));
            is_its_file
                || (is_test_path(&change.path)
                    && holds_name(&change.after)
                    && !holds_name(&change.before))
        })
    }
}

/// The definitions that a runner's name may stand for, those that it says most about first.
pub fn candidates<'a>(tests: &'a [Definition], name: &str) -> Vec<&'a Definition> {
    let own = names::own_name(name);
    let is_named = |test: &&Definition| match test.name.contains(['%', '$']) {
        true => fits_template(&test.name, own),
        false => test.name == own || test.without_class() == own,
    };
    let mut found: Vec<&Definition> =
        tests.iter().filter(is_named).filter(|test| test.is_in_file_of(name)).collect();
    let told = words(name);
    let untold = |test: &Definition| {
        let stem = file_name(&test.path).split('.').next().unwrap_or_default();
        words(&test.name).into_iter().chain([stem]).filter(|word| !told.contains(word)).count()
    };
    let least = found.iter().map(|test| untold(test)).min();
    found.retain(|test| Some(untold(test)) == least);
    found
}

/// Whether `title` may have come from a table's `adds %i to ${other}`.
fn fits_template(template: &str, title: &str) -> bool {
    let pieces: Vec<&str> = pattern!(r"%\w|\$\{[^}]*\}|\$[\w.]+").split(template).collect();
    let rest = pieces.iter().try_fold(title, |rest, piece| Some(rest.split_once(piece)?.1));
    rest.is_some() && pieces.concat().trim().len() >= 3
}

/// In lower case and without spaces, `_` and `-`, so that a test that was only restyled is the same
/// test.
fn squeezed(text: &str) -> String {
    text.chars()
        .filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-'))
        .flat_map(char::to_lowercase)
        .collect()
}
