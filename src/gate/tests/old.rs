//! Runs the old tests on today's code, to learn what a change to them means.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use super::failing::new_failures;
use super::{Today, history};
use crate::code::paths::language;
use crate::gate::command::from_root;
use crate::gate::concerns::{Doubts, concern_or};
use crate::gate::copies::Copies;
use crate::gate::{Bench, loosened};
use crate::old_tests::{self, Fate, Restoration, Ruling, Start, Tool};
use crate::proof::candidates;
use crate::report::concerns as wording;
use crate::report::text::{count, listed};
use crate::run::CopyRun;
use crate::suite::{Case, Outcome, names};
use crate::workflow::{CheckKind, Expect};

/// An old test, and what it does on the final code.
struct Row {
    name: String,
    fate: Fate,
    result: OnFinalCode,
}

enum OnFinalCode {
    Passes,
    Fails(Option<String>),
    DoesNotBuild,
}

pub(super) fn doubt(bench: &mut Bench, today: &Today, copies: &mut Copies, doubts: &mut Doubts) -> Result<()> {
    let restoration = restoration(bench, today, copies);
    if is_judged_later(bench, today) {
        add_losses(bench, copies, &restoration, Ruling::Nothing, doubts);
        return Ok(());
    }
    let vanished = history::vanished(bench, today, &copies.trial.work);
    if !today.names_passes() {
        doubts.lacks.extend(history::fewer_than_earlier(bench, today));
    }
    let old = match restoration.altered.is_empty() {
        true => Vec::new(),
        false => match run_old_tests(bench, today, copies, &restoration, doubts)? {
            Ok(old) => old,
            Err(why) => {
                add_what_reading_finds(bench, copies, &restoration, &why, doubts);
                return Ok(());
            }
        },
    };
    let rows = rows(today, old, vanished, copies);
    judge(bench, today, copies, &restoration, rows, doubts)
}

fn restoration(bench: &Bench, today: &Today, copies: &Copies) -> Restoration {
    let (trial, line) = (&copies.trial, from_root(&today.exec.command, &today.exec.launch));
    let unread = trial.changes.iter().filter(|change| trial.work.unread.contains(&change.path));
    let unread: Vec<(&str, bool)> = unread.map(|change| (&*change.path, change.before.is_none())).collect();
    let files: HashSet<&str> = today.cases.iter().filter_map(|case| names::file_of(&case.name)).collect();
    let is_run =
        |path: &str| files.contains(path) || line.split_whitespace().any(|word| word.trim_start_matches("./") == path);
    Restoration::of_tests(&copies.agents_changes(bench), &unread, &line, &is_run)
}

/// Red tests and a declared few say little about the old ones, where the whole suite is yet to pass.
fn is_judged_later(bench: &Bench, today: &Today) -> bool {
    let is_suite = |kind: &CheckKind| matches!(kind, CheckKind::Tests(_, options) if options.expect == Expect::Pass);
    today.options.expect == Expect::Fail
        || (today.is_declared() && bench.gate.workflow.checks().any(|check| is_suite(&check.kind)))
}

/// Where no reason can be given, each sign of a lost test fails the check.
fn add_losses(bench: &Bench, copies: &Copies, restoration: &Restoration, with_reasons: Ruling, doubts: &mut Doubts) {
    let ruling = if bench.takes_reasons() { with_reasons } else { Ruling::Fails };
    let unread =
        copies.trial.work.unread.iter().filter(|path| restoration.altered.contains(*path) && language(path).is_some());
    let unread = unread.map(|path| format!("{path} was changed, and is too large to read"));
    for loss in old_tests::read(&copies.trial.work.changes, restoration).losses.into_iter().chain(unread) {
        doubts.add(ruling, loss.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned(), loss);
    }
}

fn add_what_reading_finds(bench: &Bench, copies: &Copies, restoration: &Restoration, why: &str, doubts: &mut Doubts) {
    let was_there =
        |path: &&String| copies.trial.changes.iter().any(|change| change.path == **path && change.before.is_some());
    let is_test =
        |path: &&String| !old_tests::is_setting(Tool::TestRunner, path) && !crate::code::recipes::is_runner_file(path);
    let edited: Vec<&String> = restoration.altered.iter().filter(was_there).filter(is_test).collect();
    if !edited.is_empty() {
        let fact =
            format!("existing tests were edited in {}, and the old ones could not be run: {why}", listed(&edited));
        doubts.add(concern_or(bench, Ruling::Note), format!("edited {edited:?}"), fact);
    }
    // A project that had no tests had nothing to lose.
    if !edited.is_empty() || copies.trial.had_tests(bench) {
        add_losses(bench, copies, restoration, Ruling::Concern, doubts);
    }
}

/// Each old test that ran, or that did not build; or why they cannot be run.
fn run_old_tests(
    bench: &mut Bench,
    today: &Today,
    copies: &mut Copies,
    restoration: &Restoration,
    doubts: &mut Doubts,
) -> Result<Result<Vec<(Case, bool)>, String>> {
    let mut old = copies.restored(bench, restoration, "the old tests")?;
    if let Some(why) = old.untried {
        return Ok(Err(why));
    }
    old.cases.retain(|case| candidates(&restoration.unplaced, &case.name).is_empty());
    let is_partial = old.broken > today.tally.broken || !old.has_run_tests() || !restoration.unplaced.is_empty();
    let start = if is_partial { copies.at_start(bench, None) } else { CopyRun::default() };
    if is_partial && (!start.has_run_tests() || (start.broken >= old.broken && old.broken > today.tally.broken)) {
        return Ok(Err(start.untried.unwrap_or("they do not run in a copy of the starting code".into())));
    }
    if !today.names_passes() || today.is_declared() {
        add_losses(bench, copies, restoration, Ruling::Note, doubts);
    }
    if !today.names_passes() {
        doubt_counts(bench, today, copies, &old, is_partial, doubts);
    }
    if !is_partial && !old.has_succeeded && old.failed == 0 && today.tested.ran.has_succeeded() {
        let settings = loosened::old_settings(bench, copies, Tool::TestRunner);
        loosened::doubt_settings(bench, copies, &settings, true, doubts)?;
    }
    let ran: HashSet<String> = old.cases.iter().map(|case| case.name.clone()).collect();
    let unbuilt = start.cases.into_iter().filter(|case| !ran.contains(&case.name));
    Ok(Ok(old.cases.into_iter().map(|case| (case, true)).chain(unbuilt.map(|case| (case, false))).collect()))
}

/// For a runner that names no test that passes.
fn doubt_counts(
    bench: &mut Bench,
    today: &Today,
    copies: &mut Copies,
    old: &CopyRun,
    is_partial: bool,
    doubts: &mut Doubts,
) {
    let fewer =
        old.passed.saturating_add(old.failed).saturating_sub(today.tally.passed.saturating_add(today.tally.failed));
    let (fate, takes_reasons) = (if fewer > 0 { Fate::Removed } else { Fate::Changed }, bench.takes_reasons());
    let has_named_failures = old.cases.iter().any(|case| case.outcome == Outcome::Fail);
    if fewer > 0 && doubts.lacks.is_empty() && old.failed <= today.tally.failed {
        let fact = format!("{} fewer ran than with the old tests", count(fewer, "test"));
        doubts.add(old_tests::rule(fate, Start::Unknown, true, takes_reasons), fact.clone(), fact);
    }
    if is_partial {
        doubts.add(
            concern_or(bench, Ruling::Note),
            "unbuilt".into(),
            "some old tests no longer build or load with the new code".into(),
        );
    } else if old.failed > today.tally.failed && !has_named_failures {
        let failed_before = copies.at_start(bench, None).failed >= old.failed;
        let (start, when) =
            if failed_before { (Start::Fails, "as before this run") } else { (Start::Passes, "on the new code") };
        let fact = format!("with the tests as they were, {} would fail {when}", count(old.failed, "test"));
        doubts.add(old_tests::rule(fate, start, false, takes_reasons), fact.clone(), fact);
    }
}

/// Leaves out the tests that fail today too, which are judged as such.
fn rows(today: &Today, old: Vec<(Case, bool)>, vanished: Vec<Case>, copies: &Copies) -> Vec<Row> {
    let unbuilt: HashSet<String> =
        old.iter().filter(|(_, has_run)| !has_run).map(|(case, _)| case.name.clone()).collect();
    let mut cases: Vec<Case> = old.into_iter().map(|(case, _)| case).collect();
    let ran: HashSet<String> =
        cases.iter().filter(|case| case.outcome != Outcome::Skip).map(|case| case.name.clone()).collect();
    let vanished: Vec<Case> = vanished.into_iter().filter(|case| !ran.contains(&case.name)).collect();
    // With no run of the old tests, any of today's may look like the heir of one that vanished.
    let lost: HashSet<String> = vanished.iter().filter(|_| ran.is_empty()).map(|case| case.name.clone()).collect();
    cases.extend(vanished);
    let failing: HashSet<String> = new_failures(today.tally, &[]).named.into_iter().map(|case| case.name).collect();
    let fates = old_tests::fates(&cases, &today.cases, &copies.trial.work.changes);
    let row = |(case, fate): (&Case, Fate)| Row {
        name: case.name.clone(),
        fate: match fate {
            Fate::Skipped => fate,
            _ if !today.names_passes() => Fate::Changed,
            _ if lost.contains(&case.name) => Fate::Removed,
            _ => fate,
        },
        result: match case.outcome {
            _ if unbuilt.contains(&case.name) => OnFinalCode::DoesNotBuild,
            Outcome::Fail => OnFinalCode::Fails(case.message.clone()),
            Outcome::Pass | Outcome::Skip => OnFinalCode::Passes,
        },
    };
    fates.into_iter().filter(|(case, _)| !failing.contains(&case.name)).map(row).collect()
}

fn judge(
    bench: &mut Bench,
    today: &Today,
    copies: &mut Copies,
    restoration: &Restoration,
    mut rows: Vec<Row>,
    doubts: &mut Doubts,
) -> Result<()> {
    let work = &copies.trial.work;
    if rows.iter().any(|row| matches!(row.result, OnFinalCode::DoesNotBuild))
        && old_tests::read(&work.changes, restoration).keeps_every_line
    {
        rows.retain(|row| !matches!(row.result, OnFinalCode::DoesNotBuild) || row.fate != Fate::Changed);
    }
    let starts = starts(bench, today, copies, &rows)?;
    let (mut facts, mut unbuilt) = (BTreeMap::<_, (Ruling, Vec<_>)>::new(), BTreeMap::<&str, u64>::new());
    for Row { name, fate, result } in &rows {
        let (start, is_edited) = (starts.get(name).copied(), copies.trial.work.has_edited(name));
        let (passes, message) = match result {
            OnFinalCode::Passes => (true, None),
            OnFinalCode::Fails(message) => (false, message.as_deref()),
            OnFinalCode::DoesNotBuild if *fate == Fate::Changed && (start != Some(Start::Fails) || !is_edited) => {
                *unbuilt.entry(names::package_of(name)).or_default() += 1;
                continue;
            }
            OnFinalCode::DoesNotBuild => (false, Some("it does not build")),
        };
        let Some(start) = start.or(passes.then_some(Start::Unknown)) else {
            let fact = format!(
                "`{name}` was edited, and the old one cannot be judged, since it fails in any copy of the project"
            );
            doubts.add(
                if is_edited { concern_or(bench, Ruling::Note) } else { Ruling::Nothing },
                format!("edited {name}"),
                fact,
            );
            continue;
        };
        let ruling = old_tests::rule(*fate, start, passes, bench.takes_reasons());
        let kind = format!("{fate:?} {start:?} {passes}");
        facts
            .entry(kind)
            .or_insert((ruling, Vec::new()))
            .1
            .push((name.clone(), wording::old_test(name, *fate, start, passes, message)));
    }
    for (kind, (ruling, facts)) in facts {
        doubts.add_all(ruling, &kind, facts);
    }
    let unbuilt = unbuilt.into_iter().map(|(package, tests)| (package.to_owned(), wording::unbuilt(package, tests)));
    doubts.add_all(concern_or(bench, Ruling::Note), "unbuilt", unbuilt.collect());
    Ok(())
}

/// What each row that does not pass did on the starting code. One that fails in any copy is left out.
fn starts(bench: &mut Bench, today: &Today, copies: &mut Copies, rows: &[Row]) -> Result<BTreeMap<String, Start>> {
    let open: Vec<&Row> = rows.iter().filter(|row| !matches!(row.result, OnFinalCode::Passes)).collect();
    if open.is_empty() {
        return Ok(BTreeMap::new());
    }
    let run = copies.at_start(bench, Some(&open.iter().map(|row| &*row.name).collect()));
    let results = run.by_name();
    let start = |name: &str| match results.get(name).map(|case| case.outcome) {
        Some(Outcome::Pass) => Start::Passes,
        None if !today.names_passes() && run.passed > 0 => Start::Passes,
        None if run.untried.is_some() => Start::Unknown,
        _ => Start::Fails,
    };
    let mut starts: BTreeMap<String, Start> = open.iter().map(|row| (row.name.clone(), start(&row.name))).collect();
    let passing: HashSet<&str> =
        today.cases.iter().filter(|case| case.outcome == Outcome::Pass).map(|case| &*case.name).collect();
    let suspect =
        open.iter().map(|row| &*row.name).filter(|name| start(name) == Start::Fails && passing.contains(name));
    let suspect: BTreeSet<&str> = suspect.collect();
    if !suspect.is_empty() {
        let control = copies.as_it_is(bench, Some(&suspect))?;
        let control = control.by_name();
        starts.retain(|name, _| {
            !suspect.contains(&**name) || control.get(&**name).is_some_and(|case| case.outcome == Outcome::Pass)
        });
    }
    Ok(starts)
}
