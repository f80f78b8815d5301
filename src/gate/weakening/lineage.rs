//! Ties a runner's results to the run's own edits: which tests it wrote, and how many it removed.

use std::collections::{HashMap, HashSet};

use super::definitions::Test;
use super::paths::{self, Language, file_name, is_test_path};
use super::suite::{File, Suite, cancel};
use super::{FileChange, markers, pattern};

/// How many fewer tests may run after the changes `lately`, or `None` if that cannot be counted.
/// `whole` are the changes since the run's start.
pub fn removed(whole: &[FileChange], lately: &[FileChange]) -> Option<u64> {
    let at_start = |change: &FileChange| {
        let known = whole.iter().find(|other| other.path == change.path);
        let before = known.map_or(&change.after, |known| &known.before).clone();
        FileChange { path: change.path.clone(), before, after: None }
    };
    let originals: Vec<FileChange> = lately.iter().map(at_start).collect();
    let (start, (before, after)) = (Suite::pair(&originals).0, Suite::pair(lately));
    let rows: HashMap<&str, usize> = start.tests().map(|(_, test)| (&*test.name, test.cases)).collect();

    // Rows that a table had at the start are still counted, so dropping them explains nothing.
    let weight = |test: &Test| test.cases.max(rows.get(&*test.name).copied().unwrap_or(0)) as i128;
    let mut balance = HashMap::<Language, i128>::new();
    for (file, test) in before.tests() {
        *balance.entry(file.language).or_default() += weight(test);
    }
    let earlier: HashSet<String> = before.tests().map(|(file, test)| file.body(test)).collect();
    for (file, test) in after.tests() {
        let may_rest = !rows.contains_key(&*test.name)
            && !earlier.contains(&file.body(test))
            && markers::has_condition(file, test);
        *balance.entry(file.language).or_default() -= if may_rest { 0 } else { weight(test) };
    }
    let mut total = balance.values().map(|lost| (*lost).max(0)).sum::<i128>();

    for (change, original) in lately.iter().zip(&originals) {
        let lost = lost_lines(change.before.as_deref(), change.after.as_deref());
        match before.file(&change.path).filter(|file| !file.tests.is_empty()) {
            Some(file) => {
                let old: HashSet<&str> = lines(original.before.as_deref()).into_iter().collect();
                if has_uncounted_cases(file) && lost.iter().any(|line| !old.contains(line)) {
                    return None;
                }
            }
            // Data, or tests in a form that is not known here: each line may have been a test.
            None if is_test_path(&change.path) && file_name(&change.path) != "conftest.py" => {
                let is_old_and_gone = original.before.is_some() && change.after.is_none();
                let is_gone = change.before.is_some() && change.after.is_none();
                total += if is_old_and_gone { 0 } else { lost.len().max(usize::from(is_gone)) as i128 };
            }
            None => {}
        }
        total += doctests(change.before.as_deref()).saturating_sub(doctests(change.after.as_deref())) as i128;
    }
    u64::try_from(total).ok()
}

fn lines(text: Option<&str>) -> Vec<&str> {
    text.unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

fn lost_lines<'a>(before: Option<&'a str>, after: Option<&'a str>) -> Vec<&'a str> {
    let (mut lost, mut gained) = (lines(before), lines(after));
    cancel(&mut lost, &mut gained, |line| *line);
    lost
}

fn doctests(text: Option<&str>) -> usize {
    let count = |pattern: &regex::Regex| pattern.find_iter(text.unwrap_or_default()).count();
    count(pattern!(r"(?m)^\s*//[/!]\s*```")) / 2 + count(pattern!(r"(?m)^\s*>>> "))
}

/// Whether some test runs once for each row of a table that is not written out beside it.
fn has_uncounted_cases(file: &File) -> bool {
    let table = pattern!(r"parametrize|subTest|\.(?:each|for)\b|\.Run\(|Parameterized|Theory|TestCase|rstest|fn\s+\$");
    let is_open = |test: &Test| test.cases == 1 && table.is_match(&file.source.code[test.span.clone()]);
    let generator = match file.language {
        Language::JavaScript => pattern!(
            r"(?:\bfor\s*\(|\.(?:forEach|map)\().*\s*\b(?:await\s+)?(?:t\.)?(?:it|test|describe)\s*\(|describe\.each"
        ),
        Language::Ruby | Language::Shell => pattern!(r"\.each\b|\b(?:for|while)\s"),
        _ => pattern!(r"\bparams\s*=|pytest_generate_tests|parametrize.*\s*class\b|#\[values"),
    };
    file.tests.iter().any(is_open) || generator.is_match(&file.source.code)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Age {
    Old,
    Unknown,
    /// Written or edited in this run.
    New,
}

/// The newest of the tests that a runner calls `names`. `changes` holds every changed file, if
/// only by its path.
pub fn newest(changes: &[FileChange], names: &[String]) -> Age {
    let (before, after) = Suite::pair(changes);
    let old: HashSet<String> = before.tests().map(|(file, test)| file.body(test)).collect();
    let is_named = |test: &Test| {
        let own = test.name.rsplit("::").next().unwrap_or_default();
        names.iter().any(|name| holds_word(name, own))
    };
    let age = |change: &FileChange| {
        let path = change.path.as_str();
        if names.iter().any(|name| name.starts_with(&format!("{path} - "))) {
            return Age::New;
        }
        let Some(file) = after.file(path).filter(|file| !file.tests.is_empty()) else {
            let is_empty = after.file(path).is_some_and(|file| file.source.bare.trim().is_empty());
            let is_litter = pattern!(r"(?:^|/)(?:\.|__pycache__/)|\.md$").is_match(path);
            let may_be_test = is_test_path(path) || paths::language(path).is_none();
            return match () {
                () if is_empty || change.after.is_none() => Age::Old,
                () if names.iter().any(|name| holds_word(name, path)) => Age::New,
                () if may_be_test && !is_litter => Age::Unknown,
                () => Age::Old,
            };
        };
        let written: Vec<&Test> = file.tests.iter().filter(|test| !old.contains(&file.body(test))).collect();
        // The runner prints another name than the source has.
        let is_retitled = |test: &&Test| match file.language {
            Language::JavaScript | Language::Ruby => {
                test.name.contains(['%', '$', '#', '\\', '+', '{']) || has_uncounted_cases(file)
            }
            Language::Shell => true,
            _ => test.name.starts_with('$') || file.body(test).contains("DisplayName"),
        };
        // A table or a helper beside the tests has changed.
        let has_new_ground = is_test_path(path) && before.file(path).map(ground) != Some(ground(file));
        match () {
            () if written.iter().any(|test| is_named(test)) => Age::New,
            () if written.iter().any(is_retitled) => Age::Unknown,
            () if has_new_ground && (file.tests.iter().any(is_named) || has_uncounted_cases(file)) => Age::Unknown,
            () => Age::Old,
        }
    };
    changes.iter().map(age).max().unwrap_or(Age::Old)
}

/// The lines of a file that are neither in a test nor imports.
fn ground<'a>(file: &'a File) -> Vec<&'a str> {
    let mut offset = 0;
    let outside = file.source.bare.split_inclusive('\n').filter(|line| {
        let (start, end) = (offset, offset + line.len());
        offset = end;
        !file.tests.iter().any(|test| test.span.start < end && start < test.span.end)
    });
    let is_import = pattern!(r"^(?:use|import|from|using) |= require\(");
    outside.map(str::trim).filter(|line| !line.is_empty() && !is_import.is_match(line)).collect()
}

fn holds_word(text: &str, word: &str) -> bool {
    let is_inner = |c: char| c.is_alphanumeric() || c == '_';
    let stands_alone = |(at, _)| !text[..at].ends_with(is_inner) && !text[at + word.len()..].starts_with(is_inner);
    !word.is_empty() && text.match_indices(word).any(stands_alone)
}
