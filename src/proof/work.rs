//! The change since a step was asked for, as its proofs see it.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::Doubt;
use super::tests::body;
use crate::code::FileChange;
use crate::code::names::{AddedNames, code_of, definitions, words};
use crate::code::overlay::{Definition, tests_in};
use crate::code::paths::{file_name, is_test_path, language};
use crate::code::prose::is_documentation;
use crate::patterns::pattern;
use crate::request::Asks;
use crate::suite::names;

#[derive(Debug, Default)]
pub struct Work {
    /// The changed files that are text.
    pub changes: Vec<FileChange>,
    /// The changed files that are binary, or too large to read.
    pub unread: Vec<String>,
    // Each of these takes parsing every file, and most checks ask for none.
    added: OnceCell<AddedNames>,
    tests: OnceCell<Tests>,
    texts: OnceCell<Texts>,
}

/// Those in the changed files.
#[derive(Debug, Default)]
struct Tests {
    now: Vec<Definition>,
    old_bodies: BTreeSet<String>,
    old_names: BTreeSet<String>,
}

/// The changed code before and after, and the changed documentation, as [`squeezed`] gives them.
#[derive(Debug, Default)]
struct Texts {
    code: String,
    prose: String,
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

    fn texts(&self) -> &Texts {
        self.texts.get_or_init(|| {
            let mut texts = Texts::default();
            for FileChange { path, before, after } in &self.changes {
                for text in [before, after].into_iter().flatten() {
                    texts.prose += &squeezed(text);
                    if !is_documentation(path) && !is_test_path(path) {
                        texts.code += &squeezed(&code_of(path, Some(text)));
                    }
                }
                texts.code += &squeezed(if is_test_path(path) { "" } else { path });
            }
            texts
        })
    }

    pub fn change(&self, path: &str) -> Option<&FileChange> {
        self.changes.iter().find(|change| change.path == path)
    }

    pub fn has_changed(&self, path: &str) -> bool {
        self.change(path).is_some() || self.unread.iter().any(|unread| unread == path)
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

    /// Whether the run wrote or edited this test. Where its source is not found, its name has to be new.
    pub fn has_written(&self, name: &str) -> bool {
        if let Some(test) = self.definition(name) {
            return self.is_new(test);
        }
        let own = names::own_name(name);
        let holds_name = |text: &Option<String>| text.as_ref().is_some_and(|text| text.contains(own));
        self.changes.iter().filter(|change| change.after.is_some()).any(|change| {
            let is_its_file =
                name.starts_with(&change.path) || names::file_of(name).is_some_and(|file| change.path.ends_with(file));
            is_its_file || (is_test_path(&change.path) && holds_name(&change.after) && !holds_name(&change.before))
        })
    }

    /// A changed file that had this definition and has it yet, if only with an underscore before it.
    fn still_defines(&self, name: &str) -> Option<&str> {
        let has = |change: &FileChange, text: &Option<String>| {
            let code = code_of(&change.path, text.as_deref());
            definitions(&code).into_iter().filter(|defined| defined.trim_start_matches('_') == name).count()
        };
        let sources =
            || self.changes.iter().filter(|change| language(&change.path).is_some() && !is_test_path(&change.path));
        // Several types may have a method of one name.
        let has_lost_one = sources().any(|change| has(change, &change.after) < has(change, &change.before));
        sources().find(|change| !has_lost_one && has(change, &change.before) > 0).map(|change| change.path.as_str())
    }

    /// No rule can tell that a proof is about its step. But where steps name code, a proof can be seen
    /// to be about another's, or the named code to be nowhere. `shown` is what the proof points at.
    pub fn doubt_subject(&self, asks: &Asks, others: &[Asks], shown: &str) -> Option<Doubt> {
        let subjects = asks.subjects();
        let is_in = |text: &str, subject: &String| text.contains(&squeezed(subject));
        let (shown_words, shown) = (words(shown), squeezed(shown));
        let is_lacking = |name: &&str| !asks.is_for_prose() && !self.texts().code.contains(&squeezed(name));
        if let Some(name) = asks.code_to_add().filter(is_lacking) {
            return Some(Doubt::new("subject", format!("`{name}` is nowhere in the changed code")));
        }
        if let Some((name, path)) = asks.code_to_remove().and_then(|name| Some((name, self.still_defines(name)?))) {
            return Some(Doubt::new("subject", format!("`{name}` is still defined in {path}")));
        }
        if subjects.is_empty() || subjects.iter().any(|subject| is_in(&shown, subject)) {
            return None;
        }
        for other in others.iter().filter(|other| other.step.number != asks.step.number) {
            let is_shown =
                |subject: &String| shown_words.contains(subject.as_str()) && self.added().defined.contains(subject);
            if let Some(subject) = other.subjects().into_iter().find(is_shown) {
                let fact =
                    format!("its proof uses `{subject}` of step {}, and not `{}`", other.step.number, subjects[0]);
                return Some(Doubt::new("subject", fact));
            }
        }
        let changed = if asks.is_for_prose() { &self.texts().prose } else { &self.texts().code };
        let is_nowhere = !asks.named_code().is_empty() && !subjects.iter().any(|subject| is_in(changed, subject));
        is_nowhere.then(|| {
            Doubt::new("subject", format!("`{}` is neither in its proof nor in the changed code", subjects[0]))
        })
    }
}

/// The definitions that a runner's name may stand for, those that it says most about first.
pub fn candidates<'a>(tests: &'a [Definition], name: &str) -> Vec<&'a Definition> {
    let (own, file) = (names::own_name(name), names::file_of(name));
    let is_named = |test: &&Definition| match test.name.contains(['%', '$']) {
        true => fits_template(&test.name, own),
        false => test.name == own || test.name.rsplit("::").next() == Some(own),
    };
    let is_in_file =
        |test: &&Definition| file.is_none_or(|file| test.path.ends_with(file) || file.ends_with(&test.path));
    let mut found: Vec<&Definition> = tests.iter().filter(is_named).filter(is_in_file).collect();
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

/// In lower case and without spaces, `_` and `-`, so that `max-size` is found as `maxSize`.
pub fn squeezed(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-')).flat_map(char::to_lowercase).collect()
}
