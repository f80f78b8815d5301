//! What agnt found when the agent asked for `agnt check`. It stands in for running those
//! commands again, until the agent's next call that is not a read.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::sequence::{Sequence, Timed};
use super::trial;
use super::{Context, Gate, Task};
use crate::project::store::Project;
use crate::project::system::{self, environment};
use crate::rules::policy::Trace;
use crate::rules::run::{Mark, Run, Tour, TrialRun};

/// From the hook to the command itself, with a permission prompt between them.
const SHOWN_WITHIN: SignedDuration = SignedDuration::from_mins(10);

#[derive(Serialize, Deserialize)]
pub struct Checked {
    run: String,
    rev: u64,
    /// As the commands left the work.
    mark: Mark,
    time: Timestamp,
    /// A digest of the variables that the commands were given.
    environment: String,
    /// Only a gate can tell whether what they wrote voids their results.
    has_changed_tree: bool,
    /// By the check's key.
    pub(super) findings: BTreeMap<String, Timed>,
    pub(super) trials: (Vec<TrialRun>, Vec<Tour>),
}

impl Checked {
    /// The agent's shell can pipe an event to a hook of its own, with any `PATH`. So a stop takes
    /// only what was found with the variables that it would have used itself.
    pub fn for_stop(project: &Project, run: &Run, mark: &Mark) -> Option<Self> {
        let mut checked = Self::standing(project, run, mark)?;
        if checked.environment != environment::digest() {
            log::debug!("`agnt check` ran in another environment, so its results are not used");
            return None;
        }
        // The agent may have been waiting for a server.
        checked.findings.retain(|_, timed| timed.finding.outcome.holds());
        (!checked.has_changed_tree).then_some(checked)
    }

    /// For the very command that the hook has just let pass. It only shows them.
    pub fn to_show(project: &Project, run: &Run, mark: &Mark) -> Option<Self> {
        Self::standing(project, run, mark).filter(|checked| {
            checked.mark.calls == mark.calls
                && system::now().duration_since(checked.time) < SHOWN_WITHIN
        })
    }

    fn standing(project: &Project, run: &Run, mark: &Mark) -> Option<Self> {
        // `agnt run` stores the end of the agent's turn before its stop.
        let revs = run.rev.saturating_sub(run.is_driven().into())..=run.rev;
        project.checked().filter(|checked: &Self| {
            checked.run == run.id
                && revs.contains(&checked.rev)
                && mark.tree.is_some()
                && (&checked.mark.tree, &checked.mark.commit) == (&mark.tree, &mark.commit)
                && checked.mark.handoff == mark.handoff
                && project.tally().trace_since(checked.mark.calls) == Trace::Read
        })
    }
}

impl Gate<'_> {
    /// Runs the state's commands that have no side effects, and keeps what they find.
    pub fn check_ahead(&self, run: &Run, mark: Mark) -> Result<()> {
        let mut sequence = Sequence::new(Context::new(self, run, mark.clone()), &Task::State);
        if let Some(earlier) = Checked::for_stop(self.project, run, &mark) {
            sequence.take_up_checked(earlier);
        }
        self.project.drop_checked()?;
        let findings = sequence.find_ahead()?;
        trial::workspace::clear_up();
        if findings.is_empty() || (self.watch.should_stop)() {
            return Ok(());
        }
        let tree = Some(sequence.context.trees()?.snapshot()?);
        let checked = Checked {
            run: run.id.clone(),
            rev: run.rev,
            has_changed_tree: tree != mark.tree,
            mark: Mark { tree, ..mark },
            time: system::now(),
            environment: environment::digest(),
            findings,
            trials: sequence.context.trials.into_lists(),
        };
        self.project.keep_checked(run, &checked)
    }
}
