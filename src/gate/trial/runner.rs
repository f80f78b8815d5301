//! Puts a variant in the copy, and runs a command there.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::workspace::{Use, Workspace};
use super::{Suite, Variant};
use crate::gate::command::Log;
use crate::gate::suite::test_run::{self, Place, TestRun};
use crate::gate::{Context, effects};
use crate::parse::suite::probes::Selection;
use crate::project::system::confinement;
use crate::project::system::process::Ending;
use crate::rules::workflow::{Check, Exec, Launch, Span, TestOptions};

/// Old code may hang where the new code does not. It gets this, and so many times what the new code
/// needs.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);
const TIMES_AS_LONG: u32 = 10;
const FIRST_BUILD: Duration = Duration::from_secs(300);

pub struct Runner<'a> {
    context: &'a Context<'a>,
    check: &'a Check,
    used_for: Use,
    workspace: Option<Workspace>,
    /// The tree in the copy, and the files that were written over it.
    checked_out: Option<(String, BTreeSet<String>)>,
    /// What today's code took in the copy, where that had to be measured.
    build_time: Option<Duration>,
    log: Option<Log>,
    /// Why no trial can run on this machine, once one was wanted.
    pub unavailable: Option<String>,
}

impl<'a> Runner<'a> {
    pub fn new(context: &'a Context, check: &'a Check) -> Self {
        Self {
            context,
            check,
            used_for: if check.runs_in_copy { Use::Build } else { Use::Tests },
            workspace: None,
            checked_out: None,
            build_time: None,
            log: None,
            unavailable: None,
        }
    }

    pub fn log_path(&self) -> Option<String> {
        self.log.as_ref().map(|log| log.path.clone())
    }

    pub fn use_for(&mut self, used_for: Use) {
        if std::mem::replace(&mut self.used_for, used_for) != used_for {
            self.workspace = None;
        }
        self.start_afresh();
    }

    pub fn start_afresh(&mut self) {
        self.checked_out = None;
    }

    /// A hang cannot be told from a first build, except by how long `today` takes in the same copy.
    pub fn run_in_proportion(
        &mut self,
        variant: &Variant,
        today: &Variant,
        suite: &Suite,
        selection: &Selection,
    ) -> Result<TestRun> {
        if variant.tree == today.tree && variant.overlay.0.is_empty() {
            return self.run_for(variant, suite, selection, FIRST_BUILD);
        }
        let tested =
            self.run_for(variant, suite, selection, self.build_time.unwrap_or_default() * 2)?;
        if tested.ran.ending != Ending::TimedOut || self.build_time.is_some() {
            return Ok(tested);
        }
        let measured = self.run_for(today, suite, selection, FIRST_BUILD)?;
        if measured.ran.ending == Ending::TimedOut {
            self.build_time = Some(Duration::ZERO);
            return Ok(measured);
        }
        self.build_time = Some(measured.took);
        self.run_for(variant, suite, selection, measured.took * 2)
    }

    fn run_for(
        &mut self,
        variant: &Variant,
        suite: &Suite,
        selection: &Selection,
        for_building: Duration,
    ) -> Result<TestRun> {
        let patience = LEAST_PATIENCE + suite.took * TIMES_AS_LONG + for_building;
        let timeout =
            Span(suite.exec.launch.timeout.0.min(Duration::from_secs(patience.as_secs())));
        let exec = Exec {
            command: suite.exec.command.clone(),
            launch: Launch { timeout, ..suite.exec.launch.clone() },
        };
        self.run(variant, &exec, suite.options, selection)
    }

    /// The copy may be deleted at any time, and a failure for that reason must not pass for a
    /// proof.
    pub fn run(
        &mut self,
        variant: &Variant,
        exec: &Exec,
        options: &TestOptions,
        selection: &Selection,
    ) -> Result<TestRun> {
        for _ in 0..2 {
            self.open()?;
            let laid = self.lay(variant);
            let tested = laid.and_then(|()| self.run_here(exec, options, selection, &variant.name));
            if self.workspace.as_ref().is_some_and(Workspace::is_intact) {
                return tested;
            }
            self.workspace = None;
            self.checked_out = None;
        }
        bail!("the copy was deleted while it was in use")
    }

    pub fn laid_out(&mut self, variant: &Variant) -> Result<&Workspace> {
        self.open()?;
        self.lay(variant)?;
        self.workspace()
    }

    fn open(&mut self) -> Result<()> {
        if self.workspace.is_some() {
            return Ok(());
        }
        let project = self.context.project;
        let is_confined = !project.allows_unconfined();
        if is_confined && let Some(why) = confinement::why_unavailable() {
            let why = format!(
                "trials cannot be confined here: {why}. `agnt trust --unconfined` lets them run \
                 anyway"
            );
            bail!(self.unavailable.insert(why).clone());
        }
        if self.log.is_none() {
            self.log = Some(self.context.log_ending_in(self.check, "copy.log")?);
        }
        let (trees, _, now) = self.context.span()?;
        self.workspace = Some(Workspace::open(
            project,
            trees,
            now,
            self.context.run.started.try_into()?,
            is_confined,
            self.used_for,
        )?);
        Ok(())
    }

    fn lay(&mut self, variant: &Variant) -> Result<()> {
        let files: BTreeSet<String> = variant.overlay.0.keys().cloned().collect();
        let earlier = self.checked_out.take();
        if !earlier.is_some_and(|(tree, written)| tree == variant.tree && written.is_subset(&files))
        {
            self.workspace()?.check_out(self.context.trees()?, &variant.tree)?;
            self.set_up()?;
        }
        for (path, text) in &variant.overlay.0 {
            self.workspace()?.write(path, text)?;
        }
        self.checked_out = Some((variant.tree.clone(), files));
        Ok(())
    }

    /// Its installers do nothing here, since the packages came along. If the rest fails, the tests
    /// will tell.
    fn set_up(&mut self) -> Result<()> {
        let Some(setup) =
            self.context.workflow.setup.as_ref().filter(|line| effects::stays_local(line))
        else {
            return Ok(());
        };
        let exec = Exec { command: setup.clone(), launch: Launch::PLAIN };
        let name = "the project, as its `setup`";
        let tested = self.run_here(&exec, &TestOptions::PLAIN, &Selection::default(), name)?;
        ensure!(tested.ran.ending != Ending::Stopped, "it was stopped");
        Ok(())
    }

    fn workspace(&self) -> Result<&Workspace> {
        self.workspace.as_ref().ok_or_else(|| anyhow::anyhow!("no copy is open"))
    }

    fn run_here(
        &mut self,
        exec: &Exec,
        options: &TestOptions,
        selection: &Selection,
        name: &str,
    ) -> Result<TestRun> {
        let (Some(workspace), Some(log)) = (&self.workspace, &mut self.log) else {
            bail!("no copy is open");
        };
        log.write(format!("[agnt] `{}` on a copy of {name}:\n", exec.command).as_bytes());
        let tested =
            test_run::run(self.context, exec, options, Place::Copy(workspace), selection, log)?;
        for server in &tested.refusals {
            log.write(
                format!("[agnt] It was kept from {server}, which it did not start.\n").as_bytes(),
            );
        }
        Ok(tested)
    }
}
