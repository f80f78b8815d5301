//! The `tests` check: exit 0 is not enough.

use std::collections::BTreeMap;
use std::time::SystemTime;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::command::{Log, Ran, from_root};
use super::output::{Reader, Tally, read_junit};
use super::weakening::{self, Comparison, FileChange};
use super::{Bench, Finding};
use crate::policy::strays::Change;
use crate::report::text::count;
use crate::store::files;
use crate::workflow::{Check, Exec, Expect, TestOptions};

const LARGEST_SOURCE: usize = 2 << 20;

pub struct TestRun {
    pub ran: Ran,
    /// Or why the counts are not known.
    pub tally: Result<Tally, String>,
}

pub fn check(bench: &mut Bench, check: &Check, exec: &Exec, options: &TestOptions) -> Result<Finding> {
    let line = from_root(&exec.command, &exec.launch);
    let mut notes = Vec::new();
    match bench.changes.as_ref().map(|changes| compare(bench, changes, &line)).transpose()? {
        Some(comparison) if !comparison.findings.is_empty() => return Ok(weakened(&comparison, &exec.command)),
        Some(comparison) => {
            notes.extend(comparison.edited.iter().map(|path| format!("existing tests were edited in {path}")))
        }
        None => notes.push("whether tests were weakened is unchecked, since there is no git repository".to_owned()),
    }
    let mut log = bench.log(check)?;
    let tested = run(bench, exec, options, &bench.gate.project.root, &mut log);
    let mut finding = verdict(&tested, options);
    if let Ok(tally) = &tested.tally {
        if let Some(before) = silently_fewer(bench, &line, tally).filter(|_| finding.is_passed()) {
            finding = Finding::failed(format!(
                "only {} ran, against {before} earlier in this run, though none was removed",
                count(tally.passed + tally.failed, "test")
            ))
            .advise("Something now leaves tests out. Undo that, and fix the code instead.");
        }
        notes.extend(tally.hides_skips.then(|| "plain `go test` shows a skipped test as a pass; add `-v`".to_owned()));
    }
    Ok(finding.noting(notes).sourced(&exec.command, &tested.ran, &log))
}

pub fn run(bench: &Bench, exec: &Exec, options: &TestOptions, root: &Utf8Path, log: &mut Log) -> TestRun {
    let folder = exec.launch.dir.as_ref().map_or(root.to_owned(), |dir| root.join(dir));
    let places: Vec<_> = options.junit.iter().flat_map(|path| [root.join(path), folder.join(path)]).collect();
    let stale = junit_files(&places);
    let mut command = bench.command(&exec.command, &exec.launch, root);
    // Without `-v`, a package whose tests were all skipped prints the same line as one that passed.
    if exec.command.contains("go test") && !exec.command.contains("-json") && !exec.launch.env.contains_key("GOFLAGS") {
        let flags = crate::system::environment::var("GOFLAGS").unwrap_or_default();
        command.env("GOFLAGS", format!("{flags} -v").trim_start());
    }
    let mut reader = Reader::default();
    let ran = bench.execute(command, &exec.launch, Some(log), &mut |line| reader.line(line));
    let tally = match &options.junit {
        Some(path) => read_fresh_junit(&places, &stale).map_err(|error| format!("its JUnit report {path} {error:#}")),
        None => reader.finish().ok_or_else(|| "its output is in no test format that agnt can read".to_owned()),
    };
    TestRun { ran, tally }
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

pub fn sources(bench: &Bench, changes: &[Change]) -> Result<Vec<FileChange>> {
    let (trees, _, _) = bench.span()?;
    let changes: Vec<&Change> = changes.iter().filter(|change| weakening::matters(&change.path)).collect();
    let contents: Vec<&str> =
        changes.iter().flat_map(|change| [&change.before, &change.after]).flatten().map(String::as_str).collect();
    let mut texts = trees.read(&contents, LARGEST_SOURCE)?.into_iter();
    let mut text = |content: &Option<String>| {
        content.as_ref().map(|_| String::from_utf8_lossy(&texts.next().flatten().unwrap_or_default()).into_owned())
    };
    let source = |change: &&Change| FileChange {
        path: change.path.clone(),
        before: text(&change.before),
        after: text(&change.after),
    };
    Ok(changes.iter().map(source).collect())
}

fn compare(bench: &Bench, changes: &[Change], line: &str) -> Result<Comparison> {
    Ok(weakening::compare(&sources(bench, changes)?, line))
}

fn weakened(comparison: &Comparison, command: &str) -> Finding {
    use weakening::Finding::{Deselected, Fewer, Only, RunnerChanged, Skipped};
    let describe = |finding: &weakening::Finding| match finding {
        Fewer { before, after, gone } => format!(
            "tests were removed: the changed files had {before} and now have {after} (gone: {})",
            gone.join(", ")
        ),
        Skipped { path, line, marker } => format!("a test is newly skipped: `{marker}` at {path}:{line}"),
        Only { path, line, marker } => format!("`{marker}` at {path}:{line} hides the other tests"),
        Deselected { path, line, marker } => format!("tests are newly deselected: `{marker}` at {path}:{line}"),
        RunnerChanged { path, what } => format!("what the test command runs was changed in {path}: {what}"),
    };
    let finding = Finding::failed("the tests were weakened since the run began")
        .lacking(comparison.findings.iter().map(describe))
        .advise("Put the tests back and fix the code. If the task really calls for this, say so with `agnt claim question`; a person can override.");
    Finding { command: Some(command.to_owned()), ..finding }
}

/// The earlier count, if fewer tests run now although no test's text was removed or edited.
/// That catches ways of leaving tests out that reading the files does not know.
fn silently_fewer(bench: &mut Bench, line: &str, tally: &Tally) -> Option<u64> {
    let (ran, now) = (tally.passed + tally.failed, bench.mark.tree.clone()?);
    if let Some((before, tree)) = bench.memory.tests_ran.get(line).filter(|earlier| earlier.0 > ran) {
        let changes = bench.gate.trees?.changes(tree, &now).ok()?;
        let comparison = compare(bench, &changes, line).ok()?;
        let touches_tests =
            changes.iter().any(|change| weakening::is_test_path(&change.path) && !change.path.ends_with("conftest.py"));
        if comparison.findings.is_empty() && comparison.edited.is_empty() && !touches_tests {
            return Some(*before);
        }
    }
    if tally.broken == 0 && ran > 0 {
        bench.memory.tests_ran.insert(line.to_owned(), (ran, now));
    }
    None
}

fn junit_files(places: &[Utf8PathBuf]) -> BTreeMap<Utf8PathBuf, SystemTime> {
    let inside = |place: &Utf8PathBuf| -> Vec<Utf8PathBuf> {
        match place.read_dir_utf8() {
            Ok(files) => {
                files.flatten().map(|file| file.into_path()).filter(|path| path.extension() == Some("xml")).collect()
            }
            Err(_) => vec![place.clone()],
        }
    };
    let stamped = |path: Utf8PathBuf| Some((path.clone(), path.metadata().ok()?.modified().ok()?));
    places.iter().flat_map(inside).filter_map(stamped).collect()
}

/// A report left from an earlier run says nothing about this one.
fn read_fresh_junit(places: &[Utf8PathBuf], stale: &BTreeMap<Utf8PathBuf, SystemTime>) -> Result<Tally> {
    let mut total: Option<Tally> = None;
    for (path, _) in junit_files(places).into_iter().filter(|(path, time)| stale.get(path) != Some(time)) {
        let xml = files::read_text(&path, 256 << 20).context("cannot be read")?.unwrap_or_default();
        total.get_or_insert_default().add(read_junit(&xml).map_err(anyhow::Error::msg).context("cannot be read")?);
    }
    total.context("was not written by this run of the command")
}
