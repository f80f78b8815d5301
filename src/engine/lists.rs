//! The lists of `each` and `checklist` checks: the agent can drop no item, and a person can.

use anyhow::Result;

use super::{trees, update};
use crate::gate::{self, Gate, Purpose, Watch};
use crate::project::store::{Held, Project};
use crate::rules::machine::is_paused;
use crate::rules::policy::Trace;
use crate::rules::run::Run;
use crate::rules::workflow::CheckKind;

/// Notes the items of the lists of the state just entered, before the agent goes to work.
pub fn read(project: &Project, held: Held, watch: &Watch) -> Result<Held> {
    read_lists(project, held, watch, false)
}

/// As [`read`], where the process that entered the state did not get that far.
pub fn read_late(project: &Project, held: Held) -> Result<Held> {
    read_lists(project, held, &Watch::UNWATCHED, true)
}

fn read_lists(project: &Project, held: Held, watch: &Watch, is_late: bool) -> Result<Held> {
    if !held.run.visit.has_unread_lists {
        return Ok(held);
    }
    // Only the trees can show what the agent has dropped meanwhile.
    let trees = if is_late { trees(project, &held.run) } else { None };
    let workflow = &held.workflow;
    let gate = Gate { project, workflow, trees: trees.as_ref(), purpose: Purpose::Claim, watch };
    let (memory, has_worked) = gate.read_lists(&held.run)?;
    if has_worked {
        // A host lets a call through when its hook dies, so that call was neither judged nor
        // counted.
        project.count_call(Trace::Opaque)?;
    }
    if (watch.should_stop)() {
        return Ok(held);
    }
    let updated = update(project, &held.run, |latest, _| {
        latest.run.memory.seen = memory.seen;
        latest.run.memory.late_lists = memory.late_lists;
        latest.run.visit.has_unread_lists = false;
        Ok(latest.run.rev == held.run.rev)
    })?;
    Ok(updated.unwrap_or(held))
}

fn is_resting(run: &Run) -> bool {
    is_paused(run) || run.turn.parked.is_some()
}

/// A task that a person takes off a checklist, while the agent is not at work, is no longer
/// required. So this reads the lists as the run comes to rest, and compares them as it goes on.
pub fn follow(project: &Project, before: &Run, held: &mut Held) {
    let run = &mut held.run;
    let has_left_pause = is_paused(before) && !is_paused(run);
    if is_resting(before) == is_resting(run) && !has_left_pause {
        return;
    }
    let was_idle = before
        .turn
        .parked
        .as_ref()
        .is_some_and(|parked| parked.effects == project.tally().effects());
    let earlier = std::mem::take(&mut run.job.lists_at_rest);
    for check in held.workflow.checks() {
        let CheckKind::Checklist(pattern) = &check.kind else {
            continue;
        };
        // A list that cannot be read now is the gate's business.
        let Some(tasks) = gate::checklist_tasks(project, pattern) else {
            continue;
        };
        if (was_idle || has_left_pause)
            && let Some(earlier) = earlier.get(pattern)
        {
            gate::forget_removed(run.memory.seen_by(&check.id), earlier, &tasks);
        }
        if is_resting(run) {
            run.job.lists_at_rest.insert(pattern.clone(), tasks);
        }
    }
}
