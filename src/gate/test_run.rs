//! Runs a test command, in the project or in a copy, and reads its results.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::{Instant, SystemTime};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::Bench;
use super::command::{Log, Ran, from_root};
use super::probe::{self, Probe};
use crate::run::SuiteRun;
use crate::store::files;
use crate::suite::probes::Selection;
use crate::suite::{Complaints, Reader, Tally, read_junit, strip_colour};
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
    let places: Vec<_> = match &options.junit {
        Some(path) => vec![root.join(path), folder.join(path)],
        None if probe.is_some() => surefire_folders(&folder),
        None => Vec::new(),
    };
    let stale = junit_files(&places);
    let (mut reader, mut complaints) = (Reader::default(), Complaints::default());
    let ran = bench.execute(command, &exec.launch, Some(log), &mut |line| {
        reader.line(line);
        if matches!(place, Place::Copy(..)) {
            complaints.line(&strip_colour(line));
        }
    });
    let reported = read_fresh_junit(&places, &stale);
    let tally = match (&options.junit, reader.finish()) {
        (Some(path), _) => reported.map_err(|error| format!("its JUnit report {path} {error:#}")),
        (None, None) => Err("its output is in no test format that agnt can read".to_owned()),
        (None, Some(mut tally)) => {
            tally.cases.add("", reported.unwrap_or_default().cases);
            tally.cases.add("", probe.map(|probe| probe.cases(root)).unwrap_or_default());
            Ok(tally)
        }
    };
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
        Place::ProjectByName => Probe::attach(command, None).map(Some),
        Place::Copy(workspace, selection) => Probe::attach(command, Some((workspace, selection))).map(Some),
    }
}

/// Maven prints no test that passed, and always writes them here.
fn surefire_folders(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    if !folder.join("pom.xml").is_file() {
        return Vec::new();
    }
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    let modules = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders: Vec<Utf8PathBuf> = modules.flat_map(|module| surefire_folders(module.path())).collect();
    folders.push(folder.join("target/surefire-reports"));
    folders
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
