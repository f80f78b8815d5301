//! Transactions: a start, a claim or a verb, from lock to record.

mod diff;
pub mod ending;
pub mod hook;
mod lists;
pub mod logging;
mod owner;
mod push;
pub mod remove;
mod restore;
pub mod runner;
pub mod runs;
pub mod setup;
mod shared;
mod start;
pub mod switch;
pub mod talk;
mod trial;
mod verb;
mod waiting;
mod weigh;

use anyhow::{Result, bail};

pub use self::lists::read_late as read_unread_lists;
pub use self::owner::{adopt, has_left, interrupt, leave, unpark};
pub use self::restore::restore;
pub use self::shared::Shared;
pub use self::start::{Start, baseline, has_changed_since, refuse_oversized, start, vouch};
pub use self::trial::{Tried, Verification, find_state, try_gate, verify};
pub use self::verb::{Remark, approval_subject, reset, trust, verb};
pub use self::waiting::{Waiting, hold_back, hold_back_outsider};
pub use self::weigh::{Weighed, weigh};
use crate::project::git::trees::Trees;
use crate::project::store::{Found, Held, Lock, Loss, Project};
use crate::project::system;
use crate::report::{notice, summary};
use crate::rules::machine::{self, Input, Next};
use crate::rules::run::{Record, Run};

/// How a project stands.
pub enum Standing {
    /// With the run that ended last, if its state file is still there.
    Idle(Option<Box<Held>>),
    Active(Box<Held>),
    Lost(Loss),
}

/// Loads the run, and adopts a classic state file if that is what there is.
pub fn open(project: &Project) -> Result<Standing> {
    standing(project, project.load()?)
}

/// For a tool call, which must cost the same however long the job is.
pub fn open_without_job(project: &Project) -> Result<Standing> {
    standing(project, project.load_without_job()?)
}

fn standing(project: &Project, found: Found) -> Result<Standing> {
    Ok(match found {
        Found::Run(held) if held.run.status.is_ended() => Standing::Idle(Some(held)),
        Found::Run(held) => Standing::Active(held),
        Found::Nothing => Standing::Idle(None),
        Found::Lost(loss) => Standing::Lost(loss),
        Found::Classic(_) => start::adopt_classic(project)?,
    })
}

/// As [`open`], and also notices a run whose every file was deleted.
pub fn open_warily(project: &Project) -> Result<Standing> {
    Ok(match open(project)? {
        Standing::Idle(None) if project.has_vanished_run() => Standing::Lost(Loss::Vanished),
        standing => standing,
    })
}

/// The run that has not ended, or an error that says why there is none.
pub fn active(project: &Project) -> Result<Held> {
    match open_warily(project)? {
        Standing::Active(held) => Ok(*held),
        Standing::Idle(Some(held)) => {
            bail!(
                "no run is active; the last one ended as {}",
                notice::label(&held.workflow, &held.run)
            )
        }
        Standing::Idle(None) => bail!("no run is active; `agnt start` begins one"),
        Standing::Lost(loss) => Err(Lost(loss).into()),
    }
}

/// The error of a verb that needs a run whose record is lost.
#[derive(Debug)]
pub struct Lost(pub Loss);

impl std::fmt::Display for Lost {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&lost(&self.0))
    }
}

impl std::error::Error for Lost {}

pub fn lost(loss: &Loss) -> String {
    let cause = match loss {
        Loss::Newer(version) => {
            return format!(
                "the run is stored in format {version}, and this agnt reads up to format {}. It is left untouched and NOT verified; upgrade agnt.",
                crate::rules::run::FORMAT
            );
        }
        Loss::NoWitness => ".agnt/workflow-state.json has no witness to vouch for it".to_owned(),
        Loss::DamagedWitness => "the witness in the git directory was edited or damaged".to_owned(),
        Loss::Vanished => {
            "the state file and the witness of a run that had not ended were both deleted"
                .to_owned()
        }
        Loss::ClassicState(state) => {
            format!(
                ".agnt/workflow-state.json stands in `{}`, which is no working state of the workflow",
                crate::report::text::one_line(state, 80)
            )
        }
    };
    format!(
        "the run's record is lost: {cause}. It is undetermined, and the work is NOT verified. `agnt state reset` (or `/agnt:reset`) sets the files aside and starts afresh."
    )
}

/// Changes the run under the lock. `change` sees the latest state, which may be newer than `seen`;
/// it returns none to leave things as they are, and so does this if the run has ended meanwhile.
pub fn update<T>(
    project: &Project,
    seen: &Run,
    change: impl FnOnce(&mut Held, &mut Vec<Record>) -> Result<Option<T>>,
) -> Result<Option<(Held, T)>> {
    update_with(project, project.trees().as_ref(), seen, change)
}

/// As [`update`], for a caller whose `trees` already know the change.
fn update_with<T>(
    project: &Project,
    trees: Option<&Trees>,
    seen: &Run,
    change: impl FnOnce(&mut Held, &mut Vec<Record>) -> Result<Option<T>>,
) -> Result<Option<(Held, T)>> {
    let lock = project.lock()?;
    let Found::Run(mut held) = project.load_locked(&lock)? else {
        return Ok(None);
    };
    if held.run.id != seen.id || held.run.status.is_ended() {
        return Ok(None);
    }
    let (before, mut records) = (held.run.clone(), Vec::new());
    let Some(result) = change(&mut held, &mut records)? else {
        return Ok(None);
    };
    lists::follow(project, &before, &mut held);
    let has_stopped = has_stopped(&records);
    if held.run != before || !records.is_empty() {
        save(project, trees, &lock, &mut held, Some(&before), records)?;
    }
    drop(lock);
    if has_stopped {
        ending::follow_up(project, &held);
    }
    Ok(Some((*held, result)))
}

/// One step of the machine, on a run that is being updated.
pub fn step(held: &mut Held, records: &mut Vec<Record>, input: Input) -> Next {
    let step = machine::step(&held.workflow, &held.run, input, system::now());
    held.run = step.run;
    records.extend(step.records);
    step.next
}

/// A run that began without git has no baseline, whatever the folder has become since.
pub fn trees(project: &Project, run: &Run) -> Option<Trees> {
    project.trees().filter(|_| run.memory.origin.is_some())
}

pub fn mark(project: &Project, run: &Run) -> crate::rules::run::Mark {
    crate::gate::mark(project, trees(project, run).as_ref()).0
}

fn has_stopped(records: &[Record]) -> bool {
    records.iter().any(|record| matches!(record, Record::Halted { .. } | Record::Accepted { .. }))
}

fn save(
    project: &Project,
    trees: Option<&Trees>,
    lock: &Lock,
    held: &mut Held,
    before: Option<&Run>,
    records: Vec<Record>,
) -> Result<()> {
    let has_stopped = has_stopped(&records);
    for record in &records {
        log::debug!("{}", summary::describe(record));
    }
    project.commit(lock, &mut held.run, &held.source, records)?;
    if has_stopped && let Err(error) = diff::keep(project, trees, &held.run) {
        project
            .log(
                &held.run,
                Record::Mishap { what: format!("the diff could not be kept: {error:#}") },
            )
            .ok();
    }
    let held = &*held;
    std::thread::scope(|scope| {
        match trees {
            Some(trees) if held.run.status.is_ended() => drop(scope.spawn(|| trees.clear())),
            Some(trees) => pin(trees, &held.run, before),
            None => {}
        }
        if held.run.status.is_ended() {
            project.forget_authored();
            // At worst, the session's next run is asked about these items once more.
            project.close_todos(lock, &held.run).ok();
        }
        if has_stopped { ending::close(project, held) } else { Ok(()) }
    })
}

/// Keeps the trees that the run has just begun to measure from. The start's was kept when it was taken.
fn pin(trees: &Trees, run: &Run, before: Option<&Run>) {
    let anchors = |run: &Run| run.memory.origin.as_ref().and_then(|origin| origin.anchors.clone());
    let (Some(now), Some(before)) = (anchors(run), before.and_then(anchors)) else {
        return;
    };
    let rests = now.rests.iter().filter(|(tree, _)| !before.rests.contains_key(*tree));
    for (tree, ground) in rests
        .map(|(tree, rest)| (tree, &rest.ground))
        .chain((now.visit != before.visit).then_some((&now.visit.tree, &now.visit.ground)))
    {
        // The move is made, and only a `git gc` that is told to prune at once could take anything.
        trees.pin(tree, ground).ok();
    }
}
