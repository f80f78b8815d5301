//! Judges each old test by what became of it, and by its results on the final and on the starting
//! code.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Today;
use super::failing::new_failures;
use super::history::names_with;
use super::old_tests::{self, Fate, OnFinalCode, Restoration, Severity, Start, Tool};
use crate::gate::concerns::{Remarks, concern_or};
use crate::gate::trial::Trial;
use crate::parse::code::definitions::tests_in;
use crate::parse::shell;
use crate::parse::suite::{Case, Outcome, names};
use crate::report::concerns as wording;
use crate::rules::concern::ConcernKind;

#[derive(Default)]
pub struct OldResults {
    pub on_final_code: Vec<Case>,
    /// Those of them that may have failed only because they were confined.
    pub hindered: BTreeSet<String>,
    /// All tests of the starting code, where some are missing from those above.
    pub whole_start: Vec<Case>,
    /// The last result of tests that have stopped running for no cause in the tests' files.
    pub vanished: Vec<Case>,
    /// The run had changed the tests' files at some gate, so one of those may be its own.
    pub may_be_written: bool,
}

struct Row<'a> {
    name: &'a str,
    fate: Fate,
    result: OnFinalCode<'a>,
}

pub(super) fn check(
    today: &Today,
    trial: &mut Trial,
    restoration: &Restoration,
    results: OldResults,
    remarks: &mut Remarks,
) {
    let mut rows = rows(today, &results, trial);
    let is_unbuilt =
        |row: &Row| row.result == OnFinalCode::DoesNotBuild && row.fate == Fate::Changed;
    if rows.iter().any(is_unbuilt) && old_tests::keeps_every_line(&trial.work.changes, restoration)
    {
        rows.retain(|row| !is_unbuilt(row));
    }
    let starts = starts(today, trial, &rows, results.may_be_written);
    rows.retain(|row| starts.contains_key(row.name));
    let mut untried = untried(today, trial, &results, &starts);
    // That a test no longer runs is a fact, whatever it does in a copy.
    let still_run = rows.iter().filter(|row| matches!(row.fate, Fate::Unchanged | Fate::Changed));
    untried.extend(still_run.map(|row| row.name).filter(|name| results.hindered.contains(*name)));
    rows.retain(|row| !untried.contains(row.name));
    add_untried(trial, restoration, &untried, remarks);

    let mut facts = BTreeMap::new();
    let mut unbuilt = BTreeMap::<&str, u64>::new();
    for row @ Row { name, fate, result } in &rows {
        let start = match starts[name] {
            Start::Fails if !trial.has_packages_of_start() || results.hindered.contains(*name) => {
                Start::Unknown
            }
            start => start,
        };
        if is_unbuilt(row) && (start != Start::Fails || !trial.work.has_edited(name)) {
            *unbuilt.entry(names::package_of(name)).or_default() += 1;
            continue;
        }
        let passes = *result == OnFinalCode::Passes;
        let severity = old_tests::rule(*fate, start, passes, today.context.takes_reasons());
        let kind = ConcernKind::OldTest(*fate, start, passes);
        let (_, _, of_its_kind) =
            facts.entry(kind.to_string()).or_insert((kind, severity, Vec::new()));
        of_its_kind.push(((*name).to_owned(), wording::old_test(name, *fate, start, *result)));
    }
    for (kind, severity, facts) in facts.into_values() {
        remarks.add_all(severity, kind, facts);
    }
    let unbuilt = unbuilt.into_iter().map(|(package, tests)| {
        (package.to_owned(), wording::unbuilt(package, tests, &restoration.altered))
    });
    remarks.add_all(
        concern_or(today.context, Severity::Note),
        ConcernKind::Unbuilt,
        unbuilt.collect(),
    );
}

/// Leaves out the tests that fail today too, which are judged as such.
fn rows<'a>(today: &Today, results: &'a OldResults, trial: &Trial) -> Vec<Row<'a>> {
    let reported: HashSet<&str> = results.on_final_code.iter().map(|case| &*case.name).collect();
    let unbuilt = results.whole_start.iter().filter(|case| !reported.contains(&*case.name));
    let old: Vec<&Case> = results.on_final_code.iter().chain(unbuilt).collect();
    let row = |(case, fate): (&'a Case, Fate)| Row {
        name: &case.name,
        fate: if today.names_passes() || fate == Fate::Skipped { fate } else { Fate::Changed },
        result: match case.outcome {
            _ if !reported.contains(&*case.name) => OnFinalCode::DoesNotBuild,
            Outcome::Fail => OnFinalCode::Fails(case.message.as_deref()),
            Outcome::Pass | Outcome::Skip => OnFinalCode::Passes,
        },
    };
    let mut rows = Vec::from_iter(
        old_tests::fates(&old, &today.cases, &trial.work.changes).into_iter().map(row),
    );
    let mut judged: HashSet<&str> = rows.iter().map(|row| row.name).collect();
    let skipped = names_with(&today.cases, &[Outcome::Skip]);
    for Case { name, .. } in results.vanished.iter().filter(|case| judged.insert(&case.name)) {
        let fate = match () {
            () if skipped.contains(&**name) => Fate::Skipped,
            () if today.names_passes() => Fate::Removed,
            // It failed at an earlier gate, and this runner names no test that passes.
            () => continue,
        };
        rows.push(Row { name, fate, result: OnFinalCode::NotRun });
    }
    let failing: HashSet<String> =
        new_failures(today.tally, &[]).named.into_iter().map(|case| case.name).collect();
    rows.retain(|row| !failing.contains(row.name));
    rows
}

/// What each row did on the starting code, where that matters. A test that was not there is left
/// out: it is made from new code or data, or the run wrote it.
fn starts<'a>(
    today: &Today,
    trial: &mut Trial,
    rows: &[Row<'a>],
    may_be_written: bool,
) -> BTreeMap<&'a str, Start> {
    let open: BTreeSet<&str> =
        rows.iter().filter(|row| row.result != OnFinalCode::Passes).map(|row| row.name).collect();
    let run = if open.is_empty() {
        Default::default()
    } else {
        trial.at_start(&today.suite(), Some(&open))
    };
    let results = run.by_name();

    let may_be_cut_short =
        run.failed > 0 && today.later_commands().iter().any(|command| shell::starts_tests(command));
    // A case that is named after the code may be an old one under a new name.
    let running = names_with(&today.cases, &[Outcome::Pass, Outcome::Fail]);
    let lost = results.keys().filter(|name| !running.contains(*name));
    let lost_rows: HashSet<&str> = lost.map(|name| names::without_parameters(name)).collect();
    let start = |row: &Row| match results.get(row.name).map(|case| case.outcome) {
        _ if !open.contains(row.name) => Some(Start::Unknown),
        Some(Outcome::Pass) => Some(Start::Passes),
        None if !today.names_passes() && run.passed > 0 => Some(Start::Passes),
        None if run.untried.is_some() => Some(Start::Unknown),
        // An ignored file or the environment hides a test in the copy as well.
        None | Some(Outcome::Skip) if row.result == OnFinalCode::NotRun && !may_be_written => {
            Some(Start::Unknown)
        }
        None if run.is_whole
            && (may_be_cut_short || lost_rows.contains(names::without_parameters(row.name))) =>
        {
            Some(Start::Unknown)
        }
        None if run.is_whole => None,
        _ => Some(Start::Fails),
    };
    rows.iter().filter_map(|row| Some((row.name, start(row)?))).collect()
}

/// The tests that pass in the project, and in no copy of it.
fn untried<'a>(
    today: &Today,
    trial: &mut Trial,
    results: &'a OldResults,
    starts: &BTreeMap<&'a str, Start>,
) -> BTreeSet<&'a str> {
    let passing = names_with(&today.cases, &[Outcome::Pass]);
    let failed_twice =
        starts.iter().filter(|(_, start)| **start == Start::Fails).map(|(name, _)| *name);
    let skipped = names_with(&results.on_final_code, &[Outcome::Skip]);
    let mut suspect: BTreeSet<&str> =
        failed_twice.chain(skipped).filter(|name| passing.contains(name)).collect();
    if !suspect.is_empty() {
        let control = trial.as_it_is(&today.suite(), Some(&suspect));
        let passing = control.passed_names();
        suspect.retain(|name| !passing.contains(name));
    }
    suspect
}

/// Such a test is in doubt if its own file was altered, or any data or helper.
fn add_untried(
    trial: &Trial,
    restoration: &Restoration,
    untried: &BTreeSet<&str>,
    remarks: &mut Remarks,
) {
    if untried.is_empty() {
        return;
    }
    let altered =
        restoration.altered.iter().filter(|path| !old_tests::is_setting(Tool::TestRunner, path));
    let old_text = |path: &String| trial.work.change(path).map_or("", |change| change.texts()[0]);
    let altered: Vec<(&String, bool)> =
        altered.map(|path| (path, tests_in(path, old_text(path)).is_empty())).collect();
    let fact = |name: &&str| {
        let (path, _) = altered.iter().find(|(path, is_shared)| {
            *is_shared || old_text(path).contains(names::own_name(name))
        })?;
        Some(((*name).to_owned(), wording::untried(name, path)))
    };
    remarks.add_all(
        concern_or(trial.context, Severity::Note),
        ConcernKind::Untried,
        untried.iter().filter_map(fact).collect(),
    );
}
