//! What `agnt run` exits with.

use super::verdict;
use crate::rules::run::{Outcome, Run, Status};
use crate::rules::workflow::Workflow;

pub const ACCEPTED_WITH_CAVEAT: u8 = 15;

/// A script trusts 0 and reads no caveat. So any caveat costs the 0, but for the two that a person
/// chose. So does a step that is left for the person.
pub fn of_run(workflow: &Workflow, run: &Run) -> u8 {
    if run.status != Status::Accepted {
        return run.status.exit_code();
    }
    let mut run = run.clone();
    run.overrides.clear();
    for evidence in &mut run.evidence {
        if workflow.checks().any(|check| check.id == evidence.check && check.only_warns) {
            evidence.caveats.clear();
        }
        // Or the same choice would cost the 0 as "no check passed".
        if matches!(evidence.outcome, Outcome::Waived | Outcome::Warned) {
            evidence.outcome = Outcome::Passed;
        }
    }
    let is_finished = run.job.left_for_the_person().next().is_none();
    if is_finished && verdict::caveats(workflow, &run).is_empty() {
        0
    } else {
        ACCEPTED_WITH_CAVEAT
    }
}

/// The first task that was not accepted decides, so that a caveat hides no failure.
pub fn of_batch(codes: &[u8]) -> u8 {
    let failure = codes.iter().find(|code| !is_accepted(**code));
    failure.or(codes.iter().max()).copied().unwrap_or(0)
}

pub fn is_accepted(code: u8) -> bool {
    matches!(code, 0 | ACCEPTED_WITH_CAVEAT)
}
