//! Finds the tests in the source that a runner's name may stand for.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;

use super::definitions::Definition;
use super::names::words;
use super::paths::file_name;
use crate::parse::patterns::pattern;
use crate::parse::suite::names;

/// A look-up takes no longer among more tests, since a gate makes one for each result.
#[derive(Debug, Default)]
pub struct Catalogue {
    /// Each group has one name in one file, and is never empty.
    groups: Vec<Vec<Definition>>,
    /// The groups, by their name alone and with each number of the classes around it.
    by_ending: HashMap<String, Vec<usize>>,
    /// The groups that are in no class, by their name.
    unclassed: HashMap<String, Vec<usize>>,
    /// The groups whose name is filled in from a table.
    templates: Vec<usize>,
}

impl Catalogue {
    pub fn new(tests: impl IntoIterator<Item = Definition>) -> Self {
        let mut groups = IndexMap::<(String, String), Vec<Definition>>::new();
        for test in tests {
            groups.entry((test.path.clone(), test.name.clone())).or_default().push(test);
        }
        let mut catalogue = Self::default();
        for (index, ((_, name), group)) in groups.into_iter().enumerate() {
            catalogue.groups.push(group);
            if name.contains(['%', '$']) {
                catalogue.templates.push(index);
                continue;
            }
            let endings = name.match_indices("::").map(|(at, mark)| &name[at + mark.len()..]);
            for ending in endings.chain([&*name]) {
                catalogue.by_ending.entry(ending.to_owned()).or_default().push(index);
            }
            if !name.contains("::") {
                catalogue.unclassed.entry(name).or_default().push(index);
            }
        }
        catalogue
    }

    /// Those that `name` says most about, beginning with the one that was given first.
    pub fn candidates(&self, name: &str) -> impl Iterator<Item = &Definition> + use<'_> {
        let told = words(name);
        let mut found = self.named(name, &told);
        if found.len() > 1 {
            let untold = |index: &usize| untold_words(&self.groups[*index][0], &told);
            let least = found.iter().map(untold).min();
            found.retain(|index| Some(untold(index)) == least);
            found.sort_unstable();
        }
        found.into_iter().flat_map(|index| &self.groups[index])
    }

    fn named(&self, name: &str, told: &BTreeSet<&str>) -> Vec<usize> {
        let own = names::own_name(name);
        let file = names::file_of(name);
        let is_in_file = |index: &usize| file.is_none_or(|file| self.groups[*index][0].is_in(file));
        let ending_in = |ending: &str| self.by_ending.get(ending).into_iter().flatten().copied();
        // Every class may have a method of this name.
        let in_told_class = told.iter().flat_map(|class| ending_in(&format!("{class}::{own}")));
        let mut found: Vec<usize> = in_told_class.filter(is_in_file).collect();
        if found.is_empty() {
            found.extend(ending_in(own));
        } else {
            found.extend(self.unclassed.get(own).into_iter().flatten());
        }
        let templates = self.templates.iter();
        found.extend(templates.filter(|index| fits_template(&self.groups[**index][0].name, own)));
        found.retain(is_in_file);
        found
    }
}

fn untold_words(test: &Definition, told: &BTreeSet<&str>) -> usize {
    let stem = file_name(&test.path).split('.').next().unwrap_or_default();
    words(&test.name).into_iter().chain([stem]).filter(|word| !told.contains(word)).count()
}

/// Whether `title` may have come from a table's `adds %i to ${other}`.
fn fits_template(template: &str, title: &str) -> bool {
    let pieces: Vec<&str> = pattern!(r"%\w|\$\{[^}]*\}|\$[\w.]+").split(template).collect();
    let rest = pieces.iter().try_fold(title, |rest, piece| Some(rest.split_once(piece)?.1));
    rest.is_some() && pieces.concat().trim().len() >= 3
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::code::definitions::tests_in;

    #[test]
    fn a_name_finds_the_tests_that_it_says_most_about() {
        let python = "def test_a(): 1\nclass TestB:\n    def test_a(s): 1\nclass TestC:\n    def test_a(s): 1\n    def test_d(s): 1\n";
        let javascript = "it('works', f);\nit('works', f);\nit.each(rows)('adds %i', f);\n";
        let files = [("test_a.py", python), ("a.test.js", javascript)];
        let catalogue = Catalogue::new(files.iter().flat_map(|(path, text)| tests_in(path, text)));
        for (name, lines) in [
            ("test_a.py::test_a[1]", &[1][..]),
            ("test_a.py::TestC::test_a", &[1, 5]),
            ("test_a.TestB.test_a", &[1, 3]),
            ("test_a.py::TestHeir::test_d", &[6]),
            ("test_b.py::TestC::test_d", &[]),
            ("a.test.js > cart > works", &[1, 2]),
            ("a.test.js > adds 2", &[3]),
        ] {
            let found = catalogue.candidates(name).map(|test| test.lines.start);
            assert_eq!(Vec::from_iter(found), lines, "{name}");
        }
    }
}
