//! Runs a test command, in the project or in a copy, and reads its results.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use camino::Utf8Path;

use super::probe::Probe;
use super::reports::Reports;
use crate::gate::command::{Log, Ran, from_root, outside_a_run};
use crate::gate::trial::workspace::Workspace;
use crate::gate::{Context, Watch};
use crate::parse::suite::probes::{self, Selection};
use crate::parse::suite::{BuildErrors, Case, Complaints, Reader, Tally, strip_colour};
use crate::project::system::environment;
use crate::rules::workflow::{Exec, Span, TestOptions};

pub struct TestRun {
    pub ran: Ran,
    /// Or why the counts are not known.
    pub tally: Result<Tally, String>,
    /// Gathered only in a copy.
    pub build_errors: BuildErrors,
    pub complaints: Complaints,
    pub took: Duration,
    /// The servers that a trial was kept from.
    pub refusals: BTreeSet<String>,
    /// A probe had a hand in it.
    pub was_probed: bool,
    /// What failed in a first run beside other checks, where this is the second: tests, or the command.
    pub failed_in_company: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Project,
    ProjectWithoutProbes,
    Copy(&'a Workspace),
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
    context: &Context,
    exec: &Exec,
    options: &TestOptions,
    place: Place,
    selection: &Selection,
    log: &mut Log,
) -> Result<TestRun> {
    let (root, command, copy) = match place {
        Place::Project | Place::ProjectWithoutProbes => (
            &context.project.root,
            context.command(&exec.command, &exec.launch, &context.project.root),
            None,
        ),
        Place::Copy(workspace) => {
            let mut command =
                context.command(&workspace.turned(&exec.command), &exec.launch, &workspace.root);
            workspace.redirect(&mut command);
            command.env(environment::CHECKOUT, &context.project.root);
            (&workspace.root, command, Some(workspace))
        }
    };
    let selection = (!matches!(place, Place::ProjectWithoutProbes)).then_some(selection);
    read_results(
        context.watch,
        Started { command, root, copy, selection },
        exec,
        options,
        Some(log),
    )
}

pub struct Started<'a> {
    pub command: Command,
    pub root: &'a Utf8Path,
    pub copy: Option<&'a Workspace>,
    /// None for a run without probes.
    pub selection: Option<&'a Selection>,
}

pub fn read_results(
    watch: &Watch,
    Started { mut command, root, copy, selection }: Started,
    exec: &Exec,
    options: &TestOptions,
    log: Option<&mut Log>,
) -> Result<TestRun> {
    let folder = exec.launch.dir.as_ref().map_or(root.to_owned(), |dir| root.join(dir));
    keep_stored_options(watch, &mut command, exec, root);
    // Tests behave differently for it. The probes give it back to JavaScript's runners, which need
    // it.
    if !exec.launch.env.contains_key("CI") {
        match environment::var("CI") {
            Some(in_shell) => command.env("CI", in_shell),
            None => command.env_remove("CI"),
        };
    }
    let probe =
        selection.map(|selection| Probe::attach(&mut command, copy, selection)).transpose()?;
    let mut confinement = None;
    if let Some(workspace) = copy {
        let (confined, surroundings) =
            workspace.confine(command, probe.as_ref().map(Probe::folder))?;
        command = confined;
        confinement = Some(surroundings);
    }
    let reports = Reports::watch(root, &folder, options.junit.as_deref());
    let mut reader = Reader::default();
    let mut build_errors = BuildErrors::default();
    let mut complaints = Complaints::default();
    let began = Instant::now();
    let ran = watch.execute(command, &exec.launch, log, &mut |line| {
        reader.line(line);
        complaints.line(line, root.as_str());
        if copy.is_some() {
            build_errors.line(&strip_colour(line));
        }
    });
    let mut tally = reports
        .tally(reader.finish(), probe.as_ref().map(|probe| probe.cases(root)).unwrap_or_default());
    if let (Some(probe), Ok(tally)) = (&probe, &mut tally) {
        probe.note_early_stop(tally);
    }
    let was_probed = probe.is_some_and(|probe| probe.has_taken_hold(tally.as_ref().ok()));
    let refusals = confinement.map(|confinement| confinement.refusals()).unwrap_or_default();
    Ok(TestRun {
        ran,
        tally,
        build_errors,
        complaints,
        took: began.elapsed(),
        refusals,
        was_probed,
        failed_in_company: Vec::new(),
    })
}

/// A probe sets such a variable, which would hide what the runner has stored for it.
fn keep_stored_options(watch: &Watch, command: &mut Command, exec: &Exec, root: &Utf8Path) {
    for (name, query) in probes::stored_options(command) {
        let asking = outside_a_run(query, &exec.launch, root);
        let stored = watch.job(asking, Span::minutes(1)).capture().stdout;
        command.env(
            name,
            Some(stored.trim()).filter(|flags| flags.starts_with('-')).unwrap_or_default(),
        );
    }
}
