//! The tests in the changed files at one moment, and whether there came to be fewer.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::definitions::{self, Test};
use super::paths::{self, Collected, Language};
use super::source::Source;
use super::{FileChange, Finding, rust};

pub struct Suite<'a> {
    pub files: Vec<File<'a>>,
}

pub struct File<'a> {
    pub path: &'a str,
    pub language: Language,
    pub source: Source<'a>,
    /// Empty if no runner would collect the file.
    pub tests: Vec<Test>,
}

impl<'a> Suite<'a> {
    /// The suite before and after the changes.
    pub fn pair(changes: &'a [FileChange]) -> (Self, Self) {
        let before = Self::new(changes, |change| change.before.as_deref());
        let mut after = Self::new(changes, |change| change.after.as_deref());

        // Moving tests to a file that nothing loads removes them. A file that was there all along
        // is given the benefit of the doubt, and so is an odd name where such names are the custom.
        let is_odd = |file: &File| paths::collected(file.path, file.language) != Collected::Yes;
        let customary: HashSet<Language> = (before.files.iter())
            .filter(|file| is_odd(file) && !file.tests.is_empty())
            .map(|file| file.language)
            .collect();
        let existed: HashSet<&str> = before.files.iter().map(|file| file.path).collect();
        let modules = rust::Modules::new(changes, &after);
        for file in &mut after.files {
            let is_loaded = match file.language {
                Language::Rust => existed.contains(file.path) || modules.reaches(file.path),
                language => !is_odd(file) || customary.contains(&language),
            };
            if !is_loaded {
                file.tests.clear();
            }
        }
        (before, after)
    }

    fn new(changes: &'a [FileChange], text: fn(&FileChange) -> Option<&str>) -> Self {
        let files = changes.iter().filter_map(|change| {
            let path = change.path.as_str();
            let language = paths::language(path)?;
            if paths::collected(path, language) == Collected::No {
                return None;
            }
            let source = Source::new(text(change)?, language);
            let tests = definitions::tests(&source, language);
            Some(File { path, language, source, tests })
        });
        Self { files: files.collect() }
    }

    pub fn file(&self, path: &str) -> Option<&File<'a>> {
        self.files.iter().find(|file| file.path == path)
    }

    /// Whether every test in `later` of this one's name was here already. Names repeat across modules.
    pub fn has_all_named(&self, later: &Suite, test: &Test) -> bool {
        let count = |suite: &Suite| suite.tests().filter(|(_, other)| other.name == test.name).count();
        count(self) >= count(later)
    }

    pub fn tests(&self) -> impl Iterator<Item = (&File<'a>, &Test)> {
        (self.files.iter()).flat_map(|file| file.tests.iter().map(move |test| (file, test)))
    }
}

impl File<'_> {
    /// A test's text without comments and layout.
    pub fn body(&self, test: &Test) -> String {
        self.source.bare[test.span.clone()].split_whitespace().collect()
    }

    /// The test that `offset` lies in.
    pub fn test_at(&self, offset: usize) -> Option<&Test> {
        let started = self.tests.partition_point(|test| test.span.start <= offset);
        let test = self.tests[..started].last();
        test.filter(|test| test.span.contains(&offset))
    }
}

pub fn defines_tests(path: &str, text: &str) -> bool {
    paths::language(path).is_some_and(|language| {
        paths::collected(path, language) != Collected::No
            && !definitions::tests(&Source::new(text, language), language).is_empty()
    })
}

pub fn fewer(before: &Suite, after: &Suite) -> Option<Finding> {
    let (old, new) = (before.tests().count(), after.tests().count());
    let cases = |suite: &Suite| {
        let cases = suite.tests().map(|(_, test)| test.cases);
        cases.fold(0, usize::saturating_add)
    };
    // Folding several tests into one table keeps every case.
    if new >= old || cases(after) >= cases(before) {
        return None;
    }
    let (mut gone, mut others) = (before.tests().collect(), after.tests().collect());
    cancel(&mut gone, &mut others, |&(file, t)| (file.path, &t.name));
    cancel(&mut gone, &mut others, |&(_, test)| &test.name);
    let gone = gone.iter();
    Some(Finding::Fewer {
        before: old,
        after: new,
        gone: gone.map(|(file, test)| format!("{}: {}", file.path, test.name)).collect(),
    })
}

/// Removes pairs with the same key, one from each list.
pub fn cancel<T, K: Hash + Eq>(left: &mut Vec<T>, right: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let count = |items: &[T]| {
        let mut counts = HashMap::<K, usize>::new();
        for item in items {
            *counts.entry(key(item)).or_default() += 1;
        }
        counts
    };
    let (in_left, in_right) = (count(left), count(right));
    for (items, mut others) in [(left, in_right), (right, in_left)] {
        items.retain(|item| match others.get_mut(&key(item)) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        });
    }
}
