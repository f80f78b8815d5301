//! Runs a test command, in the project or in a copy, and reads its results.

use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use camino::Utf8Path;

use super::Bench;
use super::command::{Log, Ran, from_root};
use super::probe::{self, Probe};
use super::reports::Reports;
use crate::run::SuiteRun;
use crate::suite::probes::Selection;
use crate::suite::{Complaints, Reader, Tally, strip_colour};
use crate::system::process;
use crate::workflow::{Exec, Span, TestOptions};
use crate::workspace::Workspace;

pub struct TestRun {
    pub ran: Ran,
    /// Or why the counts are not known.
    pub tally: Result<Tally, String>,
    /// Gathered only in a copy.
    pub complaints: Complaints,
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// Just as the workflow gives the command.
    Project,
    /// With probes, so that passing tests are named too.
    ProjectByName,
    Copy(&'a Workspace, &'a Selection),
}

/// Runs the tests in the project, and keeps each one's result for the steps.
pub fn run_by_name(bench: &mut Bench, exec: &Exec, options: &TestOptions, log: &mut Log) -> Result<TestRun> {
    let began = Instant::now();
    let tested = run(bench, exec, options, Place::ProjectByName, log)?;
    let suite = SuiteRun {
        tree: bench.mark.tree.clone(),
        cases: tested.tally.as_ref().map_or(Vec::new(), |tally| tally.cases.to_vec()),
        is_whole: tested.ran.inconclusive().is_none() && tested.tally.as_ref().is_ok_and(|tally| tally.broken == 0),
        has_passed: super::tests::verdict(&tested, options).is_passed(),
        millis: began.elapsed().as_millis() as u64,
    };
    bench.job.suites.insert(suite_key(exec), suite);
    Ok(tested)
}

pub fn suite_key(exec: &Exec) -> String {
    format!("{} {:?}", from_root(&exec.command, &exec.launch), exec.launch.env)
}

pub fn run(bench: &Bench, exec: &Exec, options: &TestOptions, place: Place, log: &mut Log) -> Result<TestRun> {
    let (root, mut command) = match place {
        Place::Project | Place::ProjectByName => {
            (&bench.gate.project.root, bench.command(&exec.command, &exec.launch, &bench.gate.project.root))
        }
        Place::Copy(workspace, _) => {
            let mut command = bench.command(&workspace.turned(&exec.command), &exec.launch, &workspace.root);
            workspace.redirect(&mut command);
            (&workspace.root, command)
        }
    };
    let folder = exec.launch.dir.as_ref().map_or(root.to_owned(), |dir| root.join(dir));
    let probe = instruct(bench, &mut command, exec, place, &folder)?;
    let reports = Reports::watch(root, &folder, options.junit.as_deref());
    let (mut reader, mut complaints) = (Reader::default(), Complaints::default());
    let ran = bench.execute(command, &exec.launch, Some(log), &mut |line| {
        reader.line(line);
        if matches!(place, Place::Copy(..)) {
            complaints.line(&strip_colour(line));
        }
    });
    let tally = reports.tally(reader.finish(), probe.map(|probe| probe.cases(root)).unwrap_or_default());
    Ok(TestRun { ran, tally, complaints })
}

fn instruct(
    bench: &Bench,
    command: &mut Command,
    exec: &Exec,
    place: Place,
    folder: &Utf8Path,
) -> Result<Option<Probe>> {
    let names_go = exec.command.contains("go test");
    let is_plain = matches!(place, Place::Project);
    if is_plain && (!names_go || exec.command.contains("-json") || exec.launch.env.contains_key("GOFLAGS")) {
        return Ok(None);
    }
    // The variable would hide what `go env -w` has stored.
    if process::variable(command, "GOFLAGS").is_none() && (names_go || folder.join("go.mod").exists()) {
        let asking = bench.command("go env GOFLAGS", &exec.launch, &bench.gate.project.root);
        let stored = bench.job(asking, Span::minutes(1)).capture().stdout;
        command.env("GOFLAGS", Some(stored.trim()).filter(|flags| flags.starts_with('-')).unwrap_or_default());
    }
    match place {
        // Without `-v`, a package whose tests were all skipped prints the same line as one that passed.
        Place::Project => {
            probe::append(command, "GOFLAGS", "-v");
            Ok(None)
        }
        Place::ProjectByName => Probe::attach(command, None, &Selection::default()).map(Some),
        Place::Copy(workspace, selection) => Probe::attach(command, Some(workspace), selection).map(Some),
    }
}
