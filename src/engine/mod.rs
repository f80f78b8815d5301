//! What happens at an event: a start, a stop or a verb, from lock to record.

mod check_ahead;
mod diff;
pub mod doctor;
mod dry_run;
mod ending;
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
mod stop;
pub mod switch;
pub mod talk;
mod verb;
mod waiting;

use anyhow::{Context, Result, bail};

pub use self::dry_run::{Tried, Verification, find_state, try_gate, verify};
pub use self::owner::has_left;
pub use self::restore::restore;
pub use self::shared::Shared;
pub use self::start::{Start, refuse_oversized, vouch};
pub use self::verb::{Remark, approval_subject, reset, trust, verb};
use crate::project::git::Trees;
use crate::project::store::{Found, Held, Lock, Loss, Project};
use crate::project::system;
use crate::report::text::one_line;
use crate::report::{event, verdict};
use crate::rules::machine::{self, Input, Next};
use crate::rules::run::{FORMAT, Mark, Record, Run};

/// What opening a project found.
pub enum Opened {
    /// With the run that ended last, if its state file is still there.
    Idle(Option<Box<Held>>),
    Active(Box<Held>),
    Lost(Loss),
}

impl Opened {
    /// Adopts a classic state file, if that is what was found.
    fn of(project: &Project, found: Found) -> Result<Self> {
        Ok(match found {
            Found::Run(held) if held.run.status.is_ended() => Self::Idle(Some(held)),
            Found::Run(held) => Self::Active(held),
            Found::Nothing => Self::Idle(None),
            Found::Lost(loss) => Self::Lost(loss),
            Found::Classic(_) => start::adopt_classic(project)?,
        })
    }

    /// The run, whether or not it has ended.
    fn latest(self) -> Option<Held> {
        match self {
            Self::Active(held) | Self::Idle(Some(held)) => Some(*held),
            Self::Idle(None) | Self::Lost(_) => None,
        }
    }
}

pub fn open(project: &Project) -> Result<Opened> {
    Opened::of(project, project.load()?)
}

/// As [`open`], and also notices a run whose every file was deleted.
pub fn open_warily(project: &Project) -> Result<Opened> {
    Ok(match open(project)? {
        Opened::Idle(None) if project.has_vanished_run() => Opened::Lost(Loss::Vanished),
        opened => opened,
    })
}

/// The run that has not ended, or an error that says why there is none.
pub fn active(project: &Project) -> Result<Held> {
    let held = runs::current(project)?.context("no run is active; `agnt start` begins one")?;
    if held.run.status.is_ended() {
        let label = verdict::label(&held.workflow, &held.run);
        bail!("no run is active; the last one ended as {label}");
    }
    Ok(held)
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
                "the run is stored in format {version}, and this agnt reads up to format {FORMAT}. \
                 It is left untouched and NOT verified; upgrade agnt.",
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
                ".agnt/workflow-state.json stands in `{}`, which is no working state of the \
                 workflow",
                one_line(state, 80)
            )
        }
    };
    format!(
        "the run's record is lost: {cause}. It is undetermined, and the work is NOT verified. \
         `agnt state reset` (or `/agnt:reset`) sets the files aside and starts afresh."
    )
}

/// Changes the run under the lock, and gives it as it then is. `change` sees the latest state,
/// which may be newer than `seen`, and says whether to go ahead. None if it did not, or the run has
/// ended.
fn update(
    project: &Project,
    seen: &Run,
    change: impl FnOnce(&mut Held, &mut Vec<Record>) -> Result<bool>,
) -> Result<Option<Held>> {
    update_with(project, project.trees().as_ref(), seen, change)
}

/// As [`update`], for a caller whose `trees` already know the change.
fn update_with(
    project: &Project,
    trees: Option<&Trees>,
    seen: &Run,
    change: impl FnOnce(&mut Held, &mut Vec<Record>) -> Result<bool>,
) -> Result<Option<Held>> {
    let lock = project.lock()?;
    let Found::Run(mut held) = project.load_locked(&lock)? else {
        return Ok(None);
    };
    let before = held.run.clone();
    let mut records = Vec::new();
    if before.id != seen.id || before.status.is_ended() || !change(&mut held, &mut records)? {
        return Ok(None);
    }
    lists::follow(project, &before, &mut held);
    if held.run == before && records.is_empty() {
        return Ok(Some(*held));
    }
    let has_stopped =
        records.iter().any(|it| matches!(it, Record::Halted { .. } | Record::Accepted { .. }));
    commit(project, &lock, &mut held, records)?;
    if has_stopped {
        ending::wind_up(project, trees, lock, &held, &before)?;
    } else if let Some(trees) = trees {
        pin(trees, &held.run, &before);
    }
    Ok(Some(*held))
}

fn commit(project: &Project, lock: &Lock, held: &mut Held, records: Vec<Record>) -> Result<()> {
    if logging::prepare(Some(project)) {
        records.iter().for_each(|record| log::debug!("{}", event::describe(record)));
    }
    project.commit(lock, &mut held.run, &held.source, records)
}

/// One step of the machine, on a run that is being updated.
fn step(held: &mut Held, records: &mut Vec<Record>, input: Input) -> Next {
    let step = machine::step(&held.workflow, &held.run, input, system::now());
    held.run = step.run;
    records.extend(step.records);
    step.next
}

/// A run that began without git has no baseline, whatever the folder has become since.
fn trees(project: &Project, run: &Run) -> Option<Trees> {
    run.memory.origin.as_ref()?;
    project.trees()
}

pub fn mark(project: &Project, run: &Run) -> Mark {
    crate::gate::mark(project, trees(project, run).as_ref()).0
}

/// Keeps the trees that the run has just begun to measure from. The start's was kept when it was
/// taken.
fn pin(trees: &Trees, run: &Run, before: &Run) {
    let (Some(now), Some(before)) = (run.memory.anchors(), before.memory.anchors()) else {
        return;
    };
    // The move is made, and only a `git gc` that is told to prune at once could take anything.
    for (tree, rest) in &now.rests {
        if !before.rests.contains_key(tree) {
            trees.pin(tree, &rest.ground).ok();
        }
    }
    if now.visit != before.visit {
        trees.pin(&now.visit.tree, &now.visit.ground).ok();
    }
}
