//! The `tests` check: exit 0 is not enough.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8Path;

use super::command::{Ran, from_root};
use super::sources::{self, sources};
use super::test_run::{self, Place, TestRun};
use super::weakening::{self, Age, Comparison};
use super::{Bench, Finding};
use crate::code::FileChange;
use crate::code::paths::{Collected, collected, language};
use crate::policy::strays::Change;
use crate::report::text::count;
use crate::suite::Tally;
use crate::workflow::{Check, CheckKind, Exec, Expect, TestOptions};

pub fn check(bench: &mut Bench, check: &Check, exec: &Exec, options: &TestOptions) -> Result<Finding> {
    let line = from_root(&exec.command, &exec.launch);
    let mut notes = Vec::new();
    match bench.changes.as_ref().map(|changes| compare(bench, changes, &line)).transpose()? {
        Some((comparison, _)) if !comparison.findings.is_empty() => return Ok(weakened(&comparison, &exec.command)),
        Some((_, unread)) if !unread.is_empty() => return Ok(too_large(unread, &exec.command)),
        Some((comparison, _)) => {
            notes.extend(comparison.edited.iter().map(|path| format!("existing tests were edited in {path}")));
            notes.extend(comparison.conditional.iter().map(|marker| format!("a new test may be skipped: {marker}")));
        }
        None => notes.push("whether tests were weakened is unchecked, since there is no git repository".to_owned()),
    }
    let mut log = bench.log(check)?;
    let is_tried_before = matches!(check.kind, CheckKind::DeclaredTests { fails_without_change: true, .. });
    let tested = match is_tried_before || !bench.job.steps.is_empty() {
        true => test_run::run_by_name(bench, exec, options, &mut log)?,
        false => test_run::run(bench, exec, options, Place::Project, &mut log)?,
    };
    let mut finding = verdict(&tested, options);
    if let Ok(tally) = &tested.tally {
        finding = against_earlier_count(bench, &line, tally, finding);
        finding.tests_passed = Some(tally.passed);
        if options.expect == Expect::Fail && finding.is_passed() {
            finding = failing_by_this_run(bench, tally, &options.known_failures, finding)?;
        }
        notes.extend(tally.hides_skips.then(|| "plain `go test` shows a skipped test as a pass; add `-v`".to_owned()));
    }
    Ok(finding.noting(notes).sourced(&exec.command, &tested.ran, &log))
}

pub fn verdict(tested: &TestRun, options: &TestOptions) -> Finding {
    let ran = &tested.ran;
    if let Some(finding) = ran.inconclusive() {
        return finding;
    }
    let finding = match (&tested.tally, options.expect) {
        (Err(why), _) if ran.has_succeeded() => Finding::undetermined(format!("it exited 0, but {why}")).advise(
            "Exit 0 alone does not show that a test passed. Have it print its runner's usual summary or TAP; \
             or a person can give the check a `junit` report, or make it a `run` check.",
        ),
        (Err(_), Expect::Pass) => Finding::failed(format!("it {}", ran.ending)),
        (Err(_), Expect::Fail) => not_red("it failed before any test ran"),
        (Ok(tally), Expect::Pass) => green(ran, tally, &options.known_failures),
        (Ok(tally), Expect::Fail) => red(tally, &options.known_failures),
    };
    ran.lacking_text().filter(|_| finding.is_passed()).unwrap_or(finding)
}

/// The failing tests that are not known failures, and how many they are; some may have no name.
fn new_failures(tally: &Tally, known: &[String]) -> (Vec<String>, u64) {
    let is_known = |name: &String| {
        let is_last_part = |known: &String| {
            name.strip_suffix(known.as_str()).is_some_and(|head| {
                head.is_empty() || head.ends_with([':', '.', '/']) || head.ends_with("> ") || head.ends_with("› ")
            })
        };
        known.iter().any(is_last_part)
    };
    let names: Vec<String> = tally.failing.iter().filter(|name| !is_known(name)).cloned().collect();
    let excused = (tally.failing.len() - names.len()) as u64;
    (names, tally.failed.saturating_sub(excused))
}

fn green(ran: &Ran, tally: &Tally, known: &[String]) -> Finding {
    let (names, failed) = new_failures(tally, known);
    let left_out = match (tally.skipped, tally.deselected) {
        (0, 0) => String::new(),
        (skipped, 0) => format!(", {skipped} skipped"),
        (0, deselected) => format!(", {deselected} deselected"),
        (skipped, deselected) => format!(", {skipped} skipped, {deselected} deselected"),
    };
    if failed > 0 {
        let masked = if ran.has_succeeded() { ", although it exited 0" } else { "" };
        let finding = Finding::failed(format!("{} failed, {} passed{masked}", count(failed, "test"), tally.passed));
        Finding { missing_count: failed, ..finding.lacking(names) }
    } else if tally.broken > 0 {
        Finding::failed("some tests did not compile, load or finish")
    } else if tally.passed == 0 && tally.failed == 0 && left_out.is_empty() {
        Finding::failed("no test passed, because it found none").advise(
            "Add a test for your change, where this command will find it. If this project is meant to have none, \
             say so with `agnt claim question`; a person can make this a `run` check.",
        )
    } else if tally.passed == 0 {
        Finding::failed(format!("no test passed{left_out}")).advise("At least one test must really run and pass.")
    } else if !ran.has_succeeded() && tally.failed == 0 {
        Finding::failed(format!("{} passed, but it {}", count(tally.passed, "test"), ran.ending))
            .advise("A failure anywhere in the command fails it, also before a pipe such as `| tail`.")
    } else {
        Finding::passed(format!("{} passed{left_out}", count(tally.passed, "test")))
            .noting(tally.failing.iter().map(|name| format!("known failure: {name}")))
    }
}

fn red(tally: &Tally, known: &[String]) -> Finding {
    match new_failures(tally, known) {
        _ if tally.broken > 0 => not_red("some tests did not compile or load"),
        (_, 0) => Finding::failed(format!("no test fails ({} passed)", tally.passed))
            .advise("Write a test that fails because the behaviour is not there yet."),
        (names, failed) => Finding::passed(format!("{} failed, as expected", count(failed, "test")))
            .noting(names.iter().map(|name| format!("failed: {name}"))),
    }
}

fn not_red(what: &str) -> Finding {
    Finding::failed(format!("{what}, which is not a failing test"))
        .advise("The new test has to run and then fail. Mend the syntax or import error, for instance by importing inside the test.")
}

/// Also gives the files that may have had tests and could not be read.
fn compare(bench: &Bench, changes: &[Change], line: &str) -> Result<(Comparison, Vec<String>)> {
    let (changed, mut unread) = sources::read(bench, changes, &weakening::matters)?;
    let had_tests = |change: &Change| {
        change.before.is_some()
            && language(&change.path).is_some_and(|language| collected(&change.path, language) != Collected::No)
    };
    unread.retain(|path| changes.iter().any(|change| change.path == *path && had_tests(change)));
    let mut comparison = weakening::compare(&changed, line);
    if let Some(testpaths) = weakening::first_testpaths(&changed).filter(|_| comparison.findings.is_empty()) {
        let (trees, start, _) = bench.span()?;
        let mut files = trees.changes(&trees.empty_tree()?, start)?;
        // Paths on the command line take the place of `testpaths`.
        let operands = line.split_whitespace().skip_while(|word| !word.ends_with("pytest")).skip(1);
        let operands: Vec<&str> = operands.map(|word| word.trim_start_matches("./")).collect();
        let names_paths =
            files.iter().any(|file| operands.iter().any(|word| Utf8Path::new(&file.path).starts_with(word)));
        let is_gone = |path: &str| changes.iter().any(|change| change.path == path && change.after.is_none());
        files.retain(|file| !names_paths && testpaths.leaves_out(&file.path) && !is_gone(&file.path));
        let has_tests =
            |file: &FileChange| weakening::defines_tests(&file.path, file.after.as_deref().unwrap_or_default());
        comparison.findings.extend(sources(bench, &files)?.into_iter().find(has_tests).map(|file| {
            let marker = format!("testpaths leaves out {}", file.path);
            weakening::Finding::Deselected { path: testpaths.path, line: testpaths.line, marker }
        }));
    }
    Ok((comparison, unread))
}

fn too_large(paths: Vec<String>, command: &str) -> Finding {
    let summary = format!(
        "a changed test file is over {} MB, so agnt cannot tell whether it was weakened",
        sources::MOST_BYTES >> 20
    );
    let finding =
        Finding::undetermined(summary).lacking(paths).advise("Put it back as it was, or ask a person to override.");
    Finding { command: Some(command.to_owned()), ..finding }
}

fn weakened(comparison: &Comparison, command: &str) -> Finding {
    use weakening::Finding::{Deselected, Disarmed, Fewer, Only, RunnerChanged, Skipped};
    let describe = |finding: &weakening::Finding| match finding {
        Fewer { before, after, gone } => format!(
            "tests were removed: the changed files had {before} and now have {after} (gone: {})",
            gone.join(", ")
        ),
        Skipped { path, line, marker } => format!("a test is newly skipped: `{marker}` at {path}:{line}"),
        Disarmed { path, line, marker } => format!("`{marker}` at {path}:{line} keeps an existing test from failing"),
        Only { path, line, marker } => format!("`{marker}` at {path}:{line} hides the other tests"),
        Deselected { path, line, marker } => format!("tests are newly deselected: `{marker}` at {path}:{line}"),
        RunnerChanged { path, what } => format!("what the test command runs was changed in {path}: {what}"),
    };
    let finding = Finding::failed("the tests were weakened since the run began")
        .lacking(comparison.findings.iter().map(describe))
        .advise("Put the tests back and fix the code. If the task really calls for this, say so with `agnt claim question`; a person can override.");
    Finding { command: Some(command.to_owned()), ..finding }
}

/// Fails a pass in which fewer tests ran than at an earlier gate, beyond those that were removed since.
/// That catches ways of leaving tests out that reading the files does not know.
fn against_earlier_count(bench: &mut Bench, line: &str, tally: &Tally, finding: Finding) -> Finding {
    let (ran, Some(now)) = (tally.passed.saturating_add(tally.failed), bench.mark.tree.clone()) else {
        return finding;
    };
    let mut note = None;
    if let Some((before, tree)) = bench.memory.tests_ran.get(line).filter(|earlier| earlier.0 > ran) {
        // A runner may stop at a failure, so such a count is no new baseline.
        if !finding.is_passed() {
            return finding;
        }
        let counts = format!("only {} ran, against {before} earlier in this run", count(ran, "test"));
        if let Some(removed) = removed_since(bench, tree).filter(|removed| before - ran > *removed) {
            let removed = if removed == 0 { "none was".to_owned() } else { format!("only {removed} can have been") };
            return Finding::failed(format!("{counts}, though {removed} removed"))
                .advise("Something now leaves tests out. Undo that, and fix the code instead.");
        }
        note = Some(counts);
    }
    if tally.broken == 0 && ran > 0 {
        // Several failed subtests may be one test once they pass.
        let tests: BTreeSet<_> = tally.failing.iter().map(|name| name.split(" (").next()?.split(" [").next()).collect();
        let failed = if tests.is_empty() { tally.failed } else { tally.failed.min(tests.len() as u64) };
        bench.memory.tests_ran.insert(line.to_owned(), (tally.passed.saturating_add(failed), now));
    }
    finding.noting(note)
}

fn removed_since(bench: &Bench, tree: &str) -> Option<u64> {
    let (trees, _, now) = bench.span().ok()?;
    let mut lately = trees.changes(tree, now).ok()?;
    lately.retain(|change| !bench.memory.by_products.contains(&change.path) && !change.path.contains("__pycache__/"));
    weakening::removed(&sources(bench, bench.changes.as_ref()?).ok()?, &sources(bench, &lately).ok()?)
}

/// A test that was failing anyway makes no red phase.
fn failing_by_this_run(bench: &Bench, tally: &Tally, known: &[String], finding: Finding) -> Result<Finding> {
    let (names, failed) = new_failures(tally, known);
    let age = match &bench.changes {
        Some(changes) => {
            let own: Vec<Change> = changes.iter().filter(|change| !bench.is_by_product(change)).cloned().collect();
            let unread = own.iter().filter(|change| !weakening::matters(&change.path));
            let unread = unread.map(|change| FileChange {
                path: change.path.clone(),
                before: None,
                after: change.after.as_ref().map(|_| String::new()),
            });
            weakening::newest(&[sources(bench, &own)?, unread.collect()].concat(), &names)
        }
        None => Age::Unknown,
    };
    Ok(match age {
        Age::New => finding,
        Age::Old if failed <= names.len() as u64 => {
            Finding::failed("no test that fails was written or edited in this run")
                .lacking(names.iter().map(|name| format!("an older test fails: {name}")))
                .advise("Write a test that fails because the behaviour is not there yet.")
        }
        _ => finding.noting(["whether a failing test was written in this run could not be told".to_owned()]),
    })
}
