//! When a run has used what its workflow allows.

use jiff::Timestamp;

use crate::rules::run::{Run, Spend};
use crate::rules::workflow::Workflow;

pub fn exhausted(workflow: &Workflow, run: &Run, calls: u64, now: Timestamp) -> Option<Spend> {
    let budget = workflow.budget;
    let spent = &run.spent;
    let model_turns = run.model_turns(workflow);
    [
        (Spend::Stops, spent.stops >= budget.stops),
        (Spend::ToolCalls, calls.saturating_sub(spent.calls_before) >= budget.tool_calls),
        (Spend::Time, budget.time.is_some_and(|time| spent.elapsed(now) >= time.0)),
        (Spend::Cost, budget.cost_usd.is_some_and(|cost| spent.cost_usd >= cost)),
        (Spend::ModelTurns, model_turns.is_some_and(|turns| spent.limited_turns() >= turns)),
    ]
    .into_iter()
    .find_map(|(spend, is_spent)| is_spent.then_some(spend))
}
