//! Runs the old tests on today's code, to learn what a change to them means.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::old_results::{self, OldResults};
use super::old_tests::{self, Fate, Restoration, Severity, Start, Tool};
use super::{Today, history};
use crate::gate::Bench;
use crate::gate::checks::loosened;
use crate::gate::command::from_root;
use crate::gate::concerns::{Doubts, concern_or};
use crate::gate::steps::proof::candidates;
use crate::gate::trial::{Trial, hindrance};
use crate::parse::code::paths::language;
use crate::parse::code::recipes::is_runner_file;
use crate::parse::suite::{Case, Outcome, names};
use crate::report::text::{count, listed};
use crate::rules::run::TrialRun;
use crate::rules::workflow::Expect;

pub(super) fn doubt(
    bench: &mut Bench,
    today: &Today,
    trial: &mut Trial,
    doubts: &mut Doubts,
) -> Result<()> {
    let restoration = restoration(bench, today, trial);
    if is_judged_later(bench, today) {
        add_losses(bench, trial, &restoration, Severity::Nothing, doubts);
        return Ok(());
    }
    // The failure is waived. The tests after it did not get their turn, and so look like ones that are gone.
    if today.tally.may_be_cut_short() {
        add_losses(bench, trial, &restoration, Severity::Concern, doubts);
        return Ok(());
    }
    let mut results = OldResults {
        vanished: history::vanished(bench, today, &trial.work),
        ..OldResults::default()
    };
    results.vanished.extend(skipped_by_the_code(bench, today, trial));
    if !today.names_passes() {
        doubts.lacks.extend(history::fewer_than_earlier(bench, today));
    }
    if !restoration.altered.is_empty() {
        let mut old = trial.restored(bench, &today.suite(), &restoration, "the old tests")?;
        old.cases.retain(|case| candidates(&restoration.unplaced, &case.name).is_empty());
        let is_partial = old.broken > today.tally.broken
            || !old.has_run_tests()
            || !restoration.unplaced.is_empty();
        let start = (is_partial && old.untried.is_none())
            .then(|| trial.at_start(bench, &today.suite(), None));
        if let Some(why) = why_untried(today, &old, start.as_ref()) {
            trial.forget(bench);
            add_what_reading_finds(bench, trial, &restoration, &why, doubts);
            return Ok(());
        }
        if !today.names_passes() || today.is_declared() {
            add_losses(bench, trial, &restoration, Severity::Note, doubts);
        }
        if !today.names_passes() {
            doubt_counts(bench, today, trial, &old, is_partial, doubts);
        }
        if !is_partial && !old.has_succeeded && old.failed == 0 && today.tested.ran.has_succeeded()
        {
            doubt_other_failure(bench, today, trial, &restoration, &old, doubts)?;
        }
        results.hindered = old
            .cases
            .iter()
            .filter(|case| hindrance::may_explain(&old, case))
            .map(|case| case.name.clone())
            .collect();
        (results.on_final_code, results.whole_start) = (old.cases, start.unwrap_or_default().cases);
    }
    old_results::judge(bench, today, trial, &restoration, results, doubts);
    Ok(())
}

/// `start` is given where some of the old tests did not run. If that is so there too, the copy is at fault.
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
fn doubt_other_failure(
    bench: &mut Bench,
    today: &Today,
    trial: &mut Trial,
    restoration: &Restoration,
    old: &TrialRun,
    doubts: &mut Doubts,
) -> Result<()> {
    let (settings, earlier) =
        (loosened::old_settings(bench, trial, today.exec, Tool::TestRunner), doubts.len());
    loosened::doubt_settings(bench, trial, &today.suite(), &settings, true, doubts)?;
    // Old tests cannot be expected to cover new code.
    if doubts.len() == earlier
        && !old.lacks_coverage
        && trial.as_it_is(bench, &today.suite(), None).has_succeeded
    {
        let fact = format!(
            "behaviour changed: the command fails if {} is put back",
            listed(&restoration.altered)
        );
        doubts.add(
            concern_or(bench, Severity::Note),
            format!("fails with old tests {}", today.exec.command),
            fact,
        );
    }
    Ok(())
}

fn restoration(bench: &Bench, today: &Today, trial: &Trial) -> Restoration {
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
    Restoration::of_tests(&trial.agents_changes(bench), &unread, &line, &is_run)
}

/// Code can skip the test that calls it. Each such test is given with its result on the starting code.
fn skipped_by_the_code(bench: &mut Bench, today: &Today, trial: &mut Trial) -> Vec<Case> {
    let is_new = |word: &&str| trial.work.added().used.contains(*word);
    let skipped = today.cases.iter().filter(|case| case.outcome == Outcome::Skip);
    let skipped: BTreeSet<&str> = skipped.map(|case| &*case.name).collect();
    if skipped.is_empty()
        || !["SkipTest", "pytest", "xfail", "TestAbortedException"].iter().any(is_new)
    {
        return Vec::new();
    }
    let mut start = trial.at_start(bench, &today.suite(), Some(&skipped)).cases;
    start.retain(|case| case.outcome != Outcome::Skip && skipped.contains(&*case.name));
    start
}

/// Red tests and a declared few say little about the old ones, where the whole suite is yet to pass.
fn is_judged_later(bench: &Bench, today: &Today) -> bool {
    today.options.expect == Expect::Fail
        || (today.is_declared()
            && bench.gate.workflow.checks().any(|check| check.kind.suite().is_some()))
}

/// Where no reason can be given, each sign of a lost test fails the check.
fn add_losses(
    bench: &Bench,
    trial: &Trial,
    restoration: &Restoration,
    with_reasons: Severity,
    doubts: &mut Doubts,
) {
    let severity = if bench.takes_reasons() { with_reasons } else { Severity::Fails };
    let unread = trial
        .work
        .unread
        .iter()
        .filter(|path| restoration.altered.contains(*path) && language(path).is_some());
    let unread = unread.map(|path| format!("{path} was changed, and is too large to read"));
    for loss in old_tests::read(&trial.work.changes, restoration).losses.into_iter().chain(unread) {
        doubts.add(severity, loss.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned(), loss);
    }
}

fn add_what_reading_finds(
    bench: &Bench,
    trial: &Trial,
    restoration: &Restoration,
    why: &str,
    doubts: &mut Doubts,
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
        doubts.add(concern_or(bench, Severity::Note), format!("edited {edited:?}"), fact);
    }
    // A project that had no tests had nothing to lose.
    if !edited.is_empty() || trial.had_tests(bench) {
        add_losses(bench, trial, restoration, Severity::Concern, doubts);
    }
}

/// For a runner that names no test that passes.
fn doubt_counts(
    bench: &mut Bench,
    today: &Today,
    trial: &mut Trial,
    old: &TrialRun,
    is_partial: bool,
    doubts: &mut Doubts,
) {
    let fewer = old
        .passed
        .saturating_add(old.failed)
        .saturating_sub(today.tally.passed.saturating_add(today.tally.failed));
    let (fate, takes_reasons) =
        (if fewer > 0 { Fate::Removed } else { Fate::Changed }, bench.takes_reasons());
    let has_named_failures = old.cases.iter().any(|case| case.outcome == Outcome::Fail);
    if fewer > 0 && doubts.lacks.is_empty() && old.failed <= today.tally.failed {
        let fact = format!("{} fewer ran than with the old tests", count(fewer, "test"));
        doubts.add(old_tests::rule(fate, Start::Unknown, true, takes_reasons), fact.clone(), fact);
    }
    if is_partial {
        doubts.add(
            concern_or(bench, Severity::Note),
            "unbuilt".into(),
            "some old tests no longer build or load with the new code".into(),
        );
    } else if old.failed > today.tally.failed && !has_named_failures {
        let failed_before = trial.has_packages_of_start()
            && trial.at_start(bench, &today.suite(), None).failed >= old.failed;
        let (start, when) = if failed_before {
            (Start::Fails, "as before this run")
        } else {
            (Start::Passes, "on the new code")
        };
        let fact =
            format!("with the tests as they were, {} would fail {when}", count(old.failed, "test"));
        doubts.add(old_tests::rule(fate, start, false, takes_reasons), fact.clone(), fact);
    }
}
