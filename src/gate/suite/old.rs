//! Runs the old tests on today's code, to learn what a change to them means.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::old_results::{self, OldResults};
use super::old_tests::{self, Fate, Restoration, Severity, Start, Tool};
use super::{History, Today};
use crate::gate::checks::loosened;
use crate::gate::command::from_root;
use crate::gate::concerns::{Remarks, concern_or};
use crate::gate::trial::{Trial, hindrance};
use crate::parse::code::catalogue::Catalogue;
use crate::parse::code::paths::language;
use crate::parse::code::recipes::is_runner_file;
use crate::parse::suite::{Case, Outcome, names};
use crate::report::text::{count, listed};
use crate::rules::concern::ConcernKind;
use crate::rules::run::{Concern, TrialRun};
use crate::rules::workflow::Expect;

pub(super) fn check(
    today: &Today,
    trial: &mut Trial,
    history: &mut History,
    remarks: &mut Remarks,
) -> Result<()> {
    let restoration = restoration(today, trial);
    if is_left_for_later(today) {
        add_losses(trial, &restoration, Severity::Nothing, remarks);
        return Ok(());
    }
    // The failure is waived. The tests after it did not get their turn, and so look like ones that
    // are gone.
    if today.tally.may_be_cut_short() {
        add_losses(trial, &restoration, Severity::Concern, remarks);
        return Ok(());
    }
    let mut results = OldResults {
        vanished: history.vanished(today, &trial.work),
        may_be_written: history.tests.has_changed_tests,
        ..OldResults::default()
    };
    results.vanished.extend(skipped_by_the_code(today, trial));
    if !today.names_passes() {
        remarks.lacks.extend(history.fewer_than_earlier(today));
    }
    if !restoration.altered.is_empty() {
        let mut old = trial.restored(&today.suite(), &restoration, "the old tests")?;
        let unplaced = Catalogue::new(restoration.unplaced.clone());
        old.cases.retain(|case| unplaced.candidates(&case.name).next().is_none());
        let is_partial = old.broken > today.tally.broken
            || !old.has_run_tests()
            || !restoration.unplaced.is_empty();
        let start =
            (is_partial && old.untried.is_none()).then(|| trial.at_start(&today.suite(), None));
        if let Some(why) = why_untried(today, &old, start.as_ref()) {
            trial.forget();
            add_what_reading_finds(trial, &restoration, &why, remarks);
            return Ok(());
        }
        if !today.names_passes() || today.is_declared() {
            add_losses(trial, &restoration, Severity::Note, remarks);
        }
        if !today.names_passes() {
            check_counts(today, trial, &old, is_partial, remarks);
        }
        if !is_partial && !old.has_succeeded && old.failed == 0 && today.tested.ran.has_succeeded()
        {
            check_other_failure(today, trial, &restoration, &old, remarks)?;
        }
        results.hindered = old
            .cases
            .iter()
            .filter(|case| hindrance::may_explain(&old, case))
            .map(|case| case.name.clone())
            .collect();
        results.on_final_code = old.cases;
        results.whole_start = start.unwrap_or_default().cases;
    }
    old_results::check(today, trial, &restoration, results, remarks);
    Ok(())
}

/// `start` is given where some of the old tests did not run. If that is so there too, the copy is
/// at fault.
fn why_untried(today: &Today, old: &TrialRun, start: Option<&TrialRun>) -> Option<String> {
    let Some(start) = start else {
        return old.untried.clone();
    };
    let is_as_broken = start.broken >= old.broken && old.broken > today.tally.broken;
    (!start.has_run_tests() || is_as_broken).then(|| {
        start.untried.clone().unwrap_or("they do not run in a copy of the starting code".into())
    })
}

/// With the old tests the command fails, though none of them does.
fn check_other_failure(
    today: &Today,
    trial: &mut Trial,
    restoration: &Restoration,
    old: &TrialRun,
    remarks: &mut Remarks,
) -> Result<()> {
    let settings = loosened::old_settings(trial, today.exec, Tool::TestRunner);
    let earlier = remarks.len();
    loosened::check_settings(trial, &today.suite(), &settings, true, remarks)?;
    // Old tests cannot be expected to cover new code.
    if remarks.len() == earlier
        && !old.lacks_coverage
        && trial.as_it_is(&today.suite(), None).has_succeeded
    {
        let fact = format!(
            "behaviour changed: the command fails if {} is put back",
            listed(&restoration.altered)
        );
        remarks.add(
            concern_or(today.context, Severity::Note),
            Concern::about(ConcernKind::OldTestsFail, &today.exec.command, fact),
        );
    }
    Ok(())
}

fn restoration(today: &Today, trial: &Trial) -> Restoration {
    let line = from_root(&today.exec.command, &today.exec.launch);
    let unread = trial.changes.iter().filter(|change| trial.work.unread.contains(&change.path));
    let unread: Vec<(&str, bool)> =
        unread.map(|change| (&*change.path, change.before.is_none())).collect();
    let files: HashSet<&str> =
        today.cases.iter().filter_map(|case| names::file_of(&case.name)).collect();
    let is_run = |path: &str| {
        files.contains(path)
            || line.split_whitespace().any(|word| word.trim_start_matches("./") == path)
    };
    Restoration::of_tests(&trial.agents_changes(), &unread, &line, &is_run)
}

/// Code can skip the test that calls it. Each such test is given with its result on the starting
/// code.
fn skipped_by_the_code(today: &Today, trial: &mut Trial) -> Vec<Case> {
    let is_new = |word: &&str| trial.work.added().used.contains(*word);
    let skipped = today.cases.iter().filter(|case| case.outcome == Outcome::Skip);
    let skipped: BTreeSet<&str> = skipped.map(|case| &*case.name).collect();
    if skipped.is_empty()
        || !["SkipTest", "pytest", "xfail", "TestAbortedException"].iter().any(is_new)
    {
        return Vec::new();
    }
    let mut start = trial.at_start(&today.suite(), Some(&skipped)).cases;
    start.retain(|case| case.outcome != Outcome::Skip && skipped.contains(&*case.name));
    start
}

/// Red tests and a declared few say little about the old ones, where the whole suite is yet to
/// pass.
fn is_left_for_later(today: &Today) -> bool {
    today.options.expect == Expect::Fail
        || (today.is_declared()
            && today.context.workflow.checks().any(|check| check.kind.suite().is_some()))
}

/// Where no reason can be given, each sign of a lost test fails the check.
fn add_losses(
    trial: &Trial,
    restoration: &Restoration,
    with_reasons: Severity,
    remarks: &mut Remarks,
) {
    let severity = if trial.context.takes_reasons() { with_reasons } else { Severity::Fails };
    let unread = trial
        .work
        .unread
        .iter()
        .filter(|path| restoration.altered.contains(*path) && language(path).is_some());
    let unread = unread.map(|path| format!("{path} was changed, and is too large to read"));
    for loss in old_tests::losses(&trial.work.changes, restoration).into_iter().chain(unread) {
        let without_line = loss.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        remarks.add(severity, Concern::with_id(without_line, loss));
    }
}

fn add_what_reading_finds(
    trial: &Trial,
    restoration: &Restoration,
    why: &str,
    remarks: &mut Remarks,
) {
    let was_there = |path: &&String| {
        trial.changes.iter().any(|change| change.path == **path && change.before.is_some())
    };
    let is_test =
        |path: &&String| !old_tests::is_setting(Tool::TestRunner, path) && !is_runner_file(path);
    let edited: Vec<&String> =
        restoration.altered.iter().filter(was_there).filter(is_test).collect();
    if !edited.is_empty() {
        let fact = format!(
            "existing tests were edited in {}, and the old ones could not be run: {why}",
            listed(&edited)
        );
        remarks.add(
            concern_or(trial.context, Severity::Note),
            Concern::about(ConcernKind::OldTestsEdited, &format!("{edited:?}"), fact),
        );
    }
    // A project that had no tests had nothing to lose.
    if !edited.is_empty() || trial.had_tests() {
        add_losses(trial, restoration, Severity::Concern, remarks);
    }
}

/// For a runner that names no test that passes.
fn check_counts(
    today: &Today,
    trial: &mut Trial,
    old: &TrialRun,
    is_partial: bool,
    remarks: &mut Remarks,
) {
    let fewer = old
        .passed
        .saturating_add(old.failed)
        .saturating_sub(today.tally.passed.saturating_add(today.tally.failed));
    let fate = if fewer > 0 { Fate::Removed } else { Fate::Changed };
    let takes_reasons = today.context.takes_reasons();
    let has_named_failures = old.cases.iter().any(|case| case.outcome == Outcome::Fail);
    if fewer > 0 && remarks.lacks.is_empty() && old.failed <= today.tally.failed {
        let fact = format!("{} fewer ran than with the old tests", count(fewer, "test"));
        remarks.add(
            old_tests::rule(fate, Start::Unknown, true, takes_reasons),
            Concern::of_fact(fact),
        );
    }
    if is_partial {
        remarks.add(
            concern_or(today.context, Severity::Note),
            Concern::new(
                ConcernKind::Unbuilt,
                "some old tests no longer build or load with the new code",
            ),
        );
    } else if old.failed > today.tally.failed && !has_named_failures {
        let failed_before = trial.has_packages_of_start()
            && trial.at_start(&today.suite(), None).failed >= old.failed;
        let (start, when) = if failed_before {
            (Start::Fails, "as before this run")
        } else {
            (Start::Passes, "on the new code")
        };
        let fact =
            format!("with the tests as they were, {} would fail {when}", count(old.failed, "test"));
        remarks.add(old_tests::rule(fate, start, false, takes_reasons), Concern::of_fact(fact));
    }
}
