//! A task that a person takes off a checklist, while the agent is not at work, is no longer required.

use crate::gate;
use crate::run::{Halt, Run};
use crate::store::{Held, Project};
use crate::workflow::CheckKind;

fn is_paused(run: &Run) -> bool {
    matches!(run.halt, Some(Halt::Paused { .. }))
}

fn is_resting(run: &Run) -> bool {
    is_paused(run) || run.turn.parked.is_some()
}

/// Reads the lists as the run comes to rest, and compares them as it goes on.
pub fn follow(project: &Project, before: &Run, held: &mut Held) {
    let run = &mut held.run;
    let has_left_pause = is_paused(before) && !is_paused(run);
    if is_resting(before) == is_resting(run) && !has_left_pause {
        return;
    }
    let was_idle = before.turn.parked.as_ref().is_some_and(|parked| parked.effects == project.tally().effects());
    let earlier = std::mem::take(&mut run.job.lists_at_rest);
    for check in held.workflow.checks() {
        let CheckKind::Checklist(pattern) = &check.kind else {
            continue;
        };
        // A list that cannot be read now is the gate's business.
        let Some(tasks) = gate::checklist_tasks(project, pattern) else {
            continue;
        };
        if let Some(earlier) = earlier.get(pattern).filter(|_| was_idle || has_left_pause) {
            gate::forget_removed(run.memory.seen_by(&check.id), earlier, &tasks);
        }
        if is_resting(run) {
            run.job.lists_at_rest.insert(pattern.clone(), tasks);
        }
    }
}
