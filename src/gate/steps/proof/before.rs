//! Reads one attempt to run tests on the starting code.

use std::collections::{BTreeSet, HashMap};

use super::work::Work;
use crate::parse::code::catalogue::Catalogue;
use crate::parse::code::definitions::Definition;
use crate::parse::code::names::{code_of, defined_in, words};
use crate::parse::code::overlay::Overlay;
use crate::parse::code::paths::{file_name, is_test_path, join};
use crate::parse::patterns::pattern;
use crate::parse::suite::probes::Selection;
use crate::parse::suite::{BuildErrors, Case, Outcome, names};
use crate::rules::run::Before;

/// Beyond this, a command line would be too long, and most of the suite is meant anyway.
const MOST_SELECTED: usize = 500;

pub struct Attempt<'a> {
    pub cases: &'a [Case],
    pub build_errors: &'a BuildErrors,
    /// Where the command ran, from the project's root.
    pub dir: Option<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// The test uses a name that the run added, and the runner missed that name.
    MissingName,
    /// It may as well be the copy's fault.
    Unexplained,
}

pub type Results<'a> = Vec<(&'a str, Result<Before, Failure>)>;

/// The tests of `pending` that this attempt settles, and whether the rest may get their turn in
/// another. Takes out of `overlay` what was in their way.
pub fn read<'a>(
    attempt: &Attempt,
    pending: &BTreeSet<&'a str>,
    overlay: &mut Overlay,
    work: &Work,
) -> (Results<'a>, bool) {
    let outcomes: HashMap<&str, Outcome> =
        attempt.cases.iter().map(|case| (&*case.name, case.outcome)).collect();
    let tests = Catalogue::new(overlay.definitions());
    let errors = errors(attempt, overlay);
    let unknown = &attempt.build_errors.unknown_names;
    let missing: BTreeSet<&str> = unknown
        .iter()
        .filter(|name| work.added().used.contains(*name))
        .map(String::as_str)
        .collect();
    let mut results = Results::new();
    let mut in_the_way = Vec::new();
    for name in pending {
        let blamed = tests.candidates(name).find(|test| is_blamed(test, &errors));
        let test = blamed.or_else(|| tests.candidates(name).next());
        let uses_missing = test.is_some_and(|test| !words(&test.text).is_disjoint(&missing));
        let failure = if uses_missing { Failure::MissingName } else { Failure::Unexplained };
        // A Go test that fails before its table is reached names none of its rows.
        let of_table = outcomes
            .get(names::without_parameters(name))
            .filter(|outcome| **outcome == Outcome::Fail);
        let result = match outcomes.get(name).or(of_table) {
            Some(Outcome::Pass) => Ok(passed(name, work)),
            Some(Outcome::Skip) => Ok(Before::Untried("it is skipped there".into())),
            Some(Outcome::Fail) => Err(failure),
            None if uses_missing || test.is_some_and(|test| is_blamed(test, &errors)) => {
                Err(failure)
            }
            None if tests_new_module(name, work) => Err(Failure::MissingName),
            None => continue,
        };
        if result.is_err() {
            in_the_way.extend(test);
        }
        results.push((*name, result));
    }
    // A crash, or an option such as `-x`, hides the tests after a failure.
    let failed = attempt.cases.iter().filter(|case| case.outcome == Outcome::Fail);
    in_the_way.extend(failed.filter_map(|case| tests.candidates(&case.name).next()));
    let errors: Vec<(&str, usize)> =
        errors.iter().map(|(path, line)| (path.as_str(), *line)).collect();
    let has_peeled = overlay.peel(&in_the_way, &errors, unknown);
    let is_worth_another = has_peeled || !results.is_empty() || overlay.peel_shared_values(unknown);
    (results, is_worth_another)
}

/// The compile errors that lie in the overlay's files.
fn errors(attempt: &Attempt, overlay: &Overlay) -> Vec<(String, usize)> {
    let in_overlay = |printed: &str| {
        let from_folder = join(attempt.dir.unwrap_or_default(), printed)
            .filter(|path| overlay.0.contains_key(path));
        let is_same = |path: &&String| {
            printed.ends_with(&format!("/{path}")) || path.ends_with(&format!("/{printed}"))
        };
        from_folder.or_else(|| overlay.0.keys().find(is_same).cloned())
    };
    attempt
        .build_errors
        .places
        .iter()
        .filter_map(|(path, line)| Some((in_overlay(path)?, *line)))
        .collect()
}

fn is_blamed(test: &Definition, errors: &[(String, usize)]) -> bool {
    errors.iter().any(|(path, line)| *path == test.path && test.lines.contains(line))
}

/// A test cannot pass by calling what the starting code lacks, unless other code was run in its
/// place.
fn passed(name: &str, work: &Work) -> Before {
    let text = work.definition(name).map_or("", |test| &test.text);
    let mut called = pattern!(r"(?:^|[^.\w])(\w+)\(").captures_iter(text).skip(1);
    match called.find(|call| work.added().is_only_defined_now(&call[1])) {
        Some(call) => Before::Untried(format!(
            "it passes in the copy, which lacks `{}`, so other code was run",
            &call[1]
        )),
        None => Before::Passes,
    }
}

/// Rust does not even compile the tests of a module that is new, so no error speaks of them.
fn tests_new_module(name: &str, work: &Work) -> bool {
    let Some(test) = work.definition(name).filter(|test| test.path.ends_with(".rs")) else {
        return false;
    };
    let Some(file) = work.change(&test.path).filter(|file| file.before.is_none()) else {
        return false;
    };
    let new_files =
        work.changes.iter().filter(|change| change.before.is_none() && !is_test_path(&change.path));
    let new_code: String =
        new_files.map(|change| code_of(&change.path, change.after.as_deref())).collect();
    let used = words(&test.text);
    let new_names = defined_in(&test.path, &new_code);
    let helpers = defined_in(&test.path, file.after.as_deref().unwrap_or_default());
    let uses_new_code = helpers
        .iter()
        .filter(|helper| **helper != test.name)
        .chain(&new_names)
        .any(|name| used.contains(name.as_str()));
    let is_compiled_alone =
        pattern!(r"(?:^|/)tests/[^/]+$").is_match(&test.path) && !test.path.contains("src/");
    !is_compiled_alone && !new_names.is_empty() && uses_new_code
}

/// Whatever cannot be said for every one of the tests is left open.
pub fn selection(tests: &BTreeSet<&str>, work: &Work) -> Selection {
    let file = |name: &&str| {
        let path = names::file_of(name).or(work.definition(name).map(|test| test.path.as_str()))?;
        Some(file_name(path).to_owned())
    };
    let function = |name: &&str| {
        let own = names::own_name(name);
        pattern!(r"^[A-Za-z_]\w*$").is_match(own).then(|| own.to_owned())
    };
    let all = |names: Option<BTreeSet<String>>| {
        names.filter(|names| names.len() <= MOST_SELECTED).unwrap_or_default()
    };
    let path = |name: &&str| {
        work.definition(name).map(|test| test.path.clone()).filter(|path| !path.contains(' '))
    };
    Selection {
        files: all(tests.iter().map(file).collect()),
        functions: all(tests.iter().map(function).collect()),
        paths: all(tests.iter().map(path).collect()),
    }
}
