//! What the source shows of a change to the tests. It serves where running them cannot tell.

use std::collections::{HashMap, HashSet};

use super::restore::test_names;
use super::{Restoration, Tool, is_setting, supports_tests};
use crate::parse::code::FileChange;
use crate::parse::code::definitions::{Definition, tests_in};
use crate::parse::code::inline::tests_of;
use crate::parse::code::names::{has_word, whole_words};
use crate::parse::code::outline::{Outline, is_import};
use crate::parse::code::paths::{Language, language};
use crate::parse::code::source::Source;
use crate::parse::code::tool_settings::may_leave_tests_out;
use crate::parse::patterns::{Pattern, pattern};
use crate::parse::suite::{Case, Outcome};

/// Signs that tests were removed, skipped or left out, each as a clause.
pub fn losses(changes: &[FileChange], restoration: &Restoration) -> Vec<String> {
    let mut losses = Vec::from_iter(fewer_tests(changes));
    losses.extend(new_markers(changes));
    for change in changes.iter().filter(|change| restoration.altered.contains(&change.path)) {
        let is_configuration =
            is_setting(Tool::TestRunner, &change.path) || change.path.ends_with("conftest.py");
        if is_configuration && let Some(line) = may_leave_tests_out(change) {
            losses.push(format!("the change to `{line}` in {} may leave tests out", change.path));
        }
    }
    for what in &restoration.recipes {
        losses.push(format!("what the test command runs was changed in {what}"));
    }
    losses
}

fn all_tests(changes: &[FileChange], side: usize) -> Vec<Definition> {
    let tests = changes.iter().flat_map(|change| tests_in(&change.path, change.texts()[side]));
    tests.filter(|test| !test.is_guess).collect()
}

/// The path, name and number of cases of each test. A pattern finds those in languages that agnt
/// does not read.
fn counted_tests(changes: &[FileChange], side: usize) -> Vec<(String, String, usize)> {
    let head = pattern!(
        r#"(?m)^[ \t]*(?:(?:public )?function (test\w+)|test "([^"]+)"|TEST(?:_[A-Z]+)?\(([^)]+)\))"#
    );
    let mut tests = Vec::from_iter(
        all_tests(changes, side).into_iter().map(|test| (test.path, test.name, test.cases)),
    );
    for change in changes
        .iter()
        .filter(|change| language(&change.path).is_none() && supports_tests(&change.path))
    {
        let names = head.captures_iter(change.texts()[side]).map(|found| found.extract::<1>().1[0]);
        tests.extend(names.map(|name| (change.path.clone(), name.to_owned(), 1)));
    }
    tests
}

fn fewer_tests(changes: &[FileChange]) -> Option<String> {
    let [old, new] = [0, 1].map(|side| counted_tests(changes, side));
    // Folding several tests into one table keeps every case.
    let [old_cases, new_cases] =
        [&old, &new].map(|tests| tests.iter().map(|test| test.2).fold(0, usize::saturating_add));
    if new.len() >= old.len() || new_cases >= old_cases {
        return None;
    }
    let names: HashSet<&String> = new.iter().map(|(_, name, _)| name).collect();
    let gone = old
        .iter()
        .filter(|(_, name, _)| !names.contains(name))
        .map(|(path, name, _)| format!("{path}: {name}"));
    let gone = Vec::from_iter(gone).join(", ");
    Some(format!(
        "tests were removed: the changed files had {} and now have {} (gone: {gone})",
        old.len(),
        new.len()
    ))
}

/// All files are pooled, so that a marker which only moved is not new.
fn new_markers(changes: &[FileChange]) -> Vec<String> {
    let mut old = HashMap::<String, usize>::new();
    for (marker, _) in changes.iter().flat_map(|change| markers(change, 0)) {
        *old.entry(marker).or_default() += 1;
    }
    let mut new = Vec::new();
    for change in changes {
        for (marker, line) in markers(change, 1) {
            match old.get_mut(&marker) {
                Some(left @ 1..) => *left -= 1,
                _ => new.push(format!(
                    "a test is newly skipped or left out: `{marker}` at {}:{line}",
                    change.path
                )),
            }
        }
    }
    new
}

/// The skips and `.only`s, each with its line. One on a test that is new takes nothing away, unless
/// it hides the rest.
fn markers(change: &FileChange, side: usize) -> Vec<(String, usize)> {
    let language = language(&change.path);
    if !supports_tests(&change.path) && language != Some(Language::Rust) {
        return Vec::new();
    }
    let source = Source::new(change.texts()[side], language.unwrap_or(Language::Java));
    if !marker_pattern(language).is_match(&source.code) {
        return Vec::new();
    }
    let old_names = test_names(change, 0);
    let mut added = tests_in(&change.path, source.text);
    added.retain(|test| !old_names.contains(&test.name));
    let mut markers = Vec::new();
    for found in marker_pattern(language).find_iter(&source.code) {
        let at = found.end() - 1;
        if found.as_str().contains("only") || !added.iter().any(|test| test.span.contains(&at)) {
            markers.push((found.as_str().trim().to_owned(), source.line(at)));
        }
    }
    markers
}

fn marker_pattern(language: Option<Language>) -> &'static Pattern {
    let Some(language) = language else {
        return pattern!(
            r"\bmarkTest(?:Skipped|Incomplete)\b|@(?:module)?tag :skip\b|\bDISABLED_|\bGTEST_SKIP\b"
        );
    };
    match language {
        Language::Rust => pattern!(r"#\[ *ignore\b"),
        Language::Python => {
            pattern!(
                r"@?\b(?:pytest\.(?:mark\.)?(?:skip|xfail)\w*|unittest\.(?:skip\w*|expectedFailure)|skipTest)"
            )
        }
        Language::JavaScript => {
            pattern!(
                r"\b(?:(?:it|test|describe|this|t)\.(?:skip|todo|only|fixme)\w*|x(?:it|test|describe)\b)"
            )
        }
        Language::Go => pattern!(r"\bt\.Skip(?:f|Now)?\b"),
        Language::Java => pattern!(r"@(?:Ignore|Disabled)\w*"),
        Language::CSharp => pattern!(r"\bSkip *=|\[Ignore\b"),
        Language::Ruby | Language::Shell => {
            pattern!(r"(?m)^[ \t]*(?:skip|pending|xit|xdescribe)\b")
        }
    }
}

/// Whether every line of the old tests is still somewhere, as after a move.
pub fn keeps_every_line(changes: &[FileChange], restoration: &Restoration) -> bool {
    if !losses(changes, restoration).is_empty() {
        return false;
    }
    let [old_bodies, new_bodies] = [0, 1].map(|side| {
        let tests = all_tests(changes, side).into_iter();
        HashSet::<String>::from_iter(tests.map(|test| test.text.split_whitespace().collect()))
    });
    let mut new = sorted_lines(changes, 1).into_iter();
    old_bodies.is_subset(&new_bodies)
        && sorted_lines(changes, 0).into_iter().all(|line| new.any(|other| other == line))
}

/// The lines of the tests, without those that a move has to change.
fn sorted_lines(changes: &[FileChange], side: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    for change in changes {
        let parts = match supports_tests(&change.path) {
            true => vec![change.texts()[side]],
            false if change.path.ends_with(".rs") => tests_of(change.texts()[side]),
            false => continue,
        };
        lines.extend(
            parts.into_iter().flat_map(|part| Outline::of(&change.path, part).imports_and_code().1),
        );
    }
    lines.retain(|line| !is_import(line) && !pattern!(r"^(?:package|mod) |^\W*$").is_match(line));
    lines.sort_unstable();
    lines
}

/// The tests that the run added and that are not among the results, or only as skipped.
pub fn never_run(changes: &[FileChange], results: &[&Case]) -> Vec<Definition> {
    let old = all_tests(changes, 0);
    let old_names: HashSet<&String> = old.iter().map(|test| &test.name).collect();
    let mut added = all_tests(changes, 1);
    added.retain(|test| !old_names.contains(&test.name) && is_reported_by_its_name(test));
    if added.is_empty() {
        return added;
    }
    let ran = RanByWord::of(results);
    // If none of a file's old tests is among the results, they go by other names or are another
    // command's.
    let mut is_known_to_run = HashMap::<&str, bool>::new();
    for test in &old {
        let is_known = is_known_to_run.entry(&test.path).or_default();
        *is_known = *is_known || ran.includes(test);
    }
    added.retain(|test| !ran.includes(test) && is_known_to_run.get(&*test.path) != Some(&false));
    added
}

/// The names of the tests that ran, by each word in them. All are under the empty word.
struct RanByWord<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> RanByWord<'a> {
    fn of(results: &[&'a Case]) -> Self {
        let mut by_word = HashMap::<&str, Vec<&str>>::new();
        for case in results.iter().filter(|case| case.outcome != Outcome::Skip) {
            for word in whole_words(&case.name).chain([""]) {
                by_word.entry(word).or_default().push(&case.name);
            }
        }
        Self(by_word)
    }

    fn includes(&self, test: &Definition) -> bool {
        let is_python = test.path.ends_with(".py");
        let own = if is_python { test.without_class() } else { &test.name };
        // A method may be run through a subclass in another file.
        let may_be_elsewhere = !is_python || own != test.name;
        let with_word = |word| self.0.get(word).map_or(&[][..], Vec::as_slice);
        let fewest = whole_words(own).chain([""]).map(with_word).min_by_key(|names| names.len());
        let mut names = fewest.into_iter().flatten();
        names.any(|name| has_word(name, own) && (may_be_elsewhere || test.is_in_file_of(name)))
    }
}

fn is_reported_by_its_name(test: &Definition) -> bool {
    match language(&test.path) {
        Some(Language::JavaScript | Language::Ruby) => {
            let is_literal = ['"', '\'', '`']
                .iter()
                .any(|quote| test.text.contains(&format!("({quote}{}{quote},", test.name)));
            (is_literal || test.name.starts_with("test_"))
                && !test.name.contains(['%', '$', '#', '\\', '"', '\''])
        }
        // An example without an expected output is only compiled.
        Some(Language::Go) => !test.name.starts_with("Example"),
        Some(Language::Shell) | None => false,
        Some(_) => {
            !test.name.contains('$')
                && !test.text.contains("DisplayName")
                && !test.text.contains("Parameterized")
        }
    }
}
