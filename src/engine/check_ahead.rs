//! The checks that run before the agent's own `agnt check`, and are kept for its stop.
//!
//! They run in the process that will run the stop's gate: the hook in a session, and else `agnt
//! run`, which the hook asks through a file. A host gives its hooks other variables than that has.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::stop::wait_for_gate;
use super::{Opened, open, trees};
use crate::gate::{self, Gate, Purpose, Watch};
use crate::project::store::Project;
use crate::rules::run::Run;

const POLL: Duration = Duration::from_millis(50);

/// If it fails, the command runs the checks itself, and says what is wrong.
pub fn for_hook(project: &Project, run: &Run, watch: &Watch) {
    let checked = if run.is_driven() { ask_driver(project, watch) } else { check(project, watch) };
    checked.unwrap_or_else(log_failure);
}

/// Answers the hooks of an agent, for as long as its `turn` takes.
pub fn during<T>(project: &Project, watch: &Watch, turn: impl FnOnce() -> T) -> T {
    let is_over = AtomicBool::new(false);
    let should_stop = || is_over.load(Ordering::Relaxed) || (watch.should_stop)();
    let watch = Watch { should_stop: &should_stop, ..*watch };
    thread::scope(|scope| {
        let server = scope.spawn(|| {
            while !should_stop() {
                if project.is_check_wanted() {
                    check(project, &watch).unwrap_or_else(log_failure);
                    project.drop_check_wanted().unwrap_or_else(log_failure);
                }
                thread::park_timeout(POLL);
            }
        });
        let ended = catch_unwind(AssertUnwindSafe(turn));
        is_over.store(true, Ordering::Relaxed);
        server.thread().unpark();
        ended.unwrap_or_else(|panic| resume_unwind(panic))
    })
}

fn log_failure(error: anyhow::Error) {
    log::debug!("nothing is kept for the stop: {error:#}");
}

fn ask_driver(project: &Project, watch: &Watch) -> Result<()> {
    project.want_check()?;
    while project.is_check_wanted() {
        if !project.is_at_work() || watch.is_past_deadline() || (watch.should_stop)() {
            project.drop_check_wanted()?;
            bail!("`agnt run` did not answer");
        }
        thread::sleep(POLL);
    }
    Ok(())
}

fn check(project: &Project, watch: &Watch) -> Result<()> {
    let Some(_gate_lock) = wait_for_gate(project, watch)? else {
        return Ok(());
    };
    let Opened::Active(held) = open(project)? else {
        return Ok(());
    };
    let trees = trees(project, &held.run).context("there is no git repository")?;
    let trees = Some(&trees);
    let gate = Gate { project, workflow: &held.workflow, trees, purpose: Purpose::DryRun, watch };
    match gate::mark(project, trees) {
        (mark, None) => gate.check_ahead(&held.run, mark),
        (_, Some(fault)) => bail!(fault),
    }
}
