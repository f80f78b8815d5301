//! Runs a test command, in the project or in a copy, and reads its results.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use camino::Utf8Path;

use super::Bench;
use super::command::{Log, Ran, from_root};
use super::probe::Probe;
use super::reports::Reports;
use crate::run::SuiteRun;
use crate::suite::probes::Selection;
use crate::suite::{BuildErrors, Case, Complaints, Reader, Tally, strip_colour};
use crate::system::process;
use crate::workflow::{Exec, Span, TestOptions};
use crate::workspace::Workspace;

pub struct TestRun {
    pub ran: Ran,
    /// Or why the counts are not known.
    pub tally: Result<Tally, String>,
    /// Gathered only in a copy.
    pub build_errors: BuildErrors,
    pub complaints: Complaints,
    pub took: Duration,
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Project,
    Copy(&'a Workspace),
}

/// Runs the tests in the project, and keeps each one's result for the steps.
pub fn run_whole(bench: &mut Bench, exec: &Exec, options: &TestOptions, log: &mut Log) -> Result<TestRun> {
    let tested = run(bench, exec, options, Place::Project, &Selection::default(), log)?;
    let suite = SuiteRun {
        tree: bench.mark.tree.clone(),
        cases: tested.cases(),
        is_whole: tested.ran.inconclusive().is_none() && tested.tally.as_ref().is_ok_and(|tally| tally.broken == 0),
        has_passed: super::tests::has_passed(&tested, options),
        millis: tested.took.as_millis() as u64,
    };
    bench.job.suites.insert(suite_key(exec), suite);
    Ok(tested)
}

impl TestRun {
    pub fn cases(&self) -> Vec<Case> {
        self.tally.as_ref().map_or(Vec::new(), |tally| tally.cases.to_vec())
    }
}

pub fn suite_key(exec: &Exec) -> String {
    format!("{} {:?}", from_root(&exec.command, &exec.launch), exec.launch.env)
}

pub fn run(
    bench: &Bench,
    exec: &Exec,
    options: &TestOptions,
    place: Place,
    selection: &Selection,
    log: &mut Log,
) -> Result<TestRun> {
    let (root, mut command, copy) = match place {
        Place::Project => {
            (&bench.gate.project.root, bench.command(&exec.command, &exec.launch, &bench.gate.project.root), None)
        }
        Place::Copy(workspace) => {
            let mut command = bench.command(&workspace.turned(&exec.command), &exec.launch, &workspace.root);
            workspace.redirect(&mut command);
            (&workspace.root, command, Some(workspace))
        }
    };
    let folder = exec.launch.dir.as_ref().map_or(root.to_owned(), |dir| root.join(dir));
    keep_stored_go_flags(bench, &mut command, exec, &folder);
    let probe = Probe::attach(&mut command, copy, selection)?;
    let reports = Reports::watch(root, &folder, options.junit.as_deref());
    let (mut reader, mut build_errors, mut complaints) =
        (Reader::default(), BuildErrors::default(), Complaints::default());
    let began = Instant::now();
    let ran = bench.execute(command, &exec.launch, Some(log), &mut |line| {
        reader.line(line);
        complaints.line(line, root.as_str());
        if copy.is_some() {
            build_errors.line(&strip_colour(line));
        }
    });
    let tally = reports.tally(reader.finish(), probe.cases(root));
    Ok(TestRun { ran, tally, build_errors, complaints, took: began.elapsed() })
}

/// The probe sets `GOFLAGS`, which would hide what `go env -w` has stored.
fn keep_stored_go_flags(bench: &Bench, command: &mut Command, exec: &Exec, folder: &Utf8Path) {
    let may_run_go =
        exec.command.contains("go test") || exec.command.contains("gotestsum") || folder.join("go.mod").exists();
    if !may_run_go || process::variable(command, "GOFLAGS").is_some() {
        return;
    }
    let asking = bench.command("go env GOFLAGS", &exec.launch, &bench.gate.project.root);
    let stored = bench.job(asking, Span::minutes(1)).capture().stdout;
    command.env("GOFLAGS", Some(stored.trim()).filter(|flags| flags.starts_with('-')).unwrap_or_default());
}
