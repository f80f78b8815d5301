//! A tool call in a run. This is the hot path: it starts no process unless the command waits
//! for the checks, and syncs a file only for a visit's first opaque command.

use anyhow::Result;

use super::Call;
use crate::engine::{self, Waiting};
use crate::gate::Watch;
use crate::hosts::{Act, Host, Reply};
use crate::parse::shell::{self, GitStep};
use crate::project::store::Held;
use crate::project::system::{self, signal};
use crate::report::refusal;
use crate::rules::policy::{
    Action, Decision, Objection, Rule, Ruling, Scope, Seat, ToolCall, Trace,
};
use crate::rules::run::{Halt, Record, Run};
use crate::rules::workflow::{Span, Workflow};

/// For the owner. Only a call that would be refused pays for the look at git's conflicts.
pub fn decide<'a>(call: &Call, held: &'a Held, tool: &ToolCall) -> (Scope<'a>, Ruling) {
    let mut scope = Scope::of(&held.workflow, &held.run);
    let ruling = call.decide(Seat::Owner(&scope), tool);
    if !matches!(&ruling.decision, Decision::Deny(objection) if matches!(objection.rule, Rule::OutsideScope))
    {
        return (scope, ruling);
    }
    let anchors = held.run.memory.origin.iter().flat_map(|origin| &origin.anchors);
    scope.conflicts = call.project.trees().map(|trees| trees.conflicts()).unwrap_or_default();
    scope.conflicts.extend(anchors.flat_map(|anchors| anchors.conflicts_in_visit.iter().cloned()));
    let ruling =
        if scope.conflicts.is_empty() { ruling } else { call.decide(Seat::Owner(&scope), tool) };
    (scope, ruling)
}

/// `counts` is false for a second registration of the hook, which enforces and leaves no trace.
pub fn owners(call: &Call, held: &Held, tool: &ToolCall, counts: bool) -> Result<Reply> {
    let (project, run) = (&call.project, &held.run);
    if matches!(run.halt, Some(Halt::Paused { .. })) {
        return Ok(reply(&call.decide(Seat::Unlimited, tool).decision, None));
    }
    let (scope, mut ruling) = decide(call, held, tool);
    // Copilot calls no further hook after one has refused, so that refusal is the only one to record.
    let counts = counts
        || (matches!(call.event.host, Host::Copilot(_))
            && matches!(ruling.decision, Decision::Deny(_)));
    // Once the run has halted, reading is part of talking to the user.
    let is_talk = run.status.is_halted() && ruling.trace == Trace::Read;
    if counts && !ruling.is_free && !is_talk && !matches!(ruling.decision, Decision::Deny(_)) {
        let calls = project.call_count();
        let budget = held.workflow.budget.tool_calls;
        let visit = scope.state.limits.tool_calls.filter(|limit| {
            calls.saturating_sub(run.visit.calls_before.max(run.spent.calls_before)) >= *limit
        });
        let budget = (calls.saturating_sub(run.spent.calls_before) >= budget)
            .then_some(Rule::BudgetCalls(budget));
        let is_late =
            |time: &Span| run.status.is_live() && run.spent.elapsed(system::now()) >= time.0;
        let time = held.workflow.budget.time.filter(is_late).map(Rule::BudgetTime);
        if let Some(rule) = budget.or(time).or(visit.map(Rule::VisitCalls)) {
            ruling.decision = Decision::deny(&tool.name, rule);
        }
    }
    if let Some(waiting) =
        ruling.waiting.as_ref().filter(|_| counts && !matches!(ruling.decision, Decision::Deny(_)))
        && let Some(reason) = hold_back(call, run, tool, waiting, &ruling.shipping)?
    {
        return Ok(Reply::act(Act::Deny(reason)));
    }
    if counts {
        let (state, name) = (|| run.current_state.clone(), || tool.name.clone());
        let is_refused = matches!(ruling.decision, Decision::Deny(_));
        let trace = if is_refused { Trace::Read } else { ruling.trace };
        // A call that could change the tree must be on record, or its strays would be excused.
        project
            .count_call_in_visit(trace, run.visit.calls_before)
            .or_else(|error| if trace <= Trace::Write { Ok(()) } else { Err(error) })?;
        if !is_refused {
            // The call is judged whether or not this can be noted.
            project.note_authored(&ruling.authored).ok();
        }
        let records = match &ruling.decision {
            Decision::Deny(objection) => {
                vec![Record::Refused {
                    state: state(),
                    tool: name(),
                    reason: refusal::cause(objection),
                }]
            }
            Decision::Ask(objection) => {
                vec![Record::Asked {
                    state: state(),
                    tool: name(),
                    reason: refusal::cause(objection),
                }]
            }
            Decision::Pass => ruling
                .side_effects
                .into_iter()
                .map(|command| Record::SideEffect { state: state(), command })
                .collect(),
        };
        // The decision stands whether or not it can be logged.
        records.into_iter().try_for_each(|record| project.log(run, record)).ok();
    }
    Ok(reply(&ruling.decision, Some(&scope)))
}

fn hold_back(
    call: &Call,
    run: &Run,
    tool: &ToolCall,
    waiting: &Objection,
    shipping: &[GitStep],
) -> Result<Option<String>> {
    signal::catch();
    // What the checks write is theirs, also where this gate's findings are not kept.
    call.project.count_call(Trace::Check)?;
    let watch = Watch { deadline: Some(call.deadline), ..Watch::UNWATCHED };
    let refused = engine::hold_back(
        &call.project,
        &Waiting { objection: waiting, shipping, cwd: call.cwd },
        &watch,
    )?;
    if refused.is_some() {
        let reason = format!("{} The checks did not hold.", refusal::cause(waiting));
        let record =
            Record::Refused { state: run.current_state.clone(), tool: tool.name.clone(), reason };
        // The refusal stands whether or not it can be logged.
        call.project.log(run, record).ok();
    }
    Ok(refused)
}

/// The refusal for a session that does not own `run`. `ruling` is what its owner would get.
pub fn hold_back_outsider(
    call: &Call,
    workflow: &Workflow,
    run: &Run,
    ruling: &Ruling,
) -> Result<Option<Reply>> {
    let Some(objection) = &ruling.waiting else {
        return Ok(None);
    };
    if matches!(&ruling.decision, Decision::Deny(objection) if matches!(objection.rule, Rule::WaitsBehind(_)))
    {
        return Ok(Some(reply(&ruling.decision, None)));
    }
    signal::catch();
    let watch = Watch { deadline: Some(call.deadline), ..Watch::UNWATCHED };
    let waiting = Waiting { objection, shipping: &ruling.shipping, cwd: call.cwd };
    let refused = engine::hold_back_outsider(&call.project, workflow, run, &waiting, &watch)?;
    Ok(refused.map(|reason| Reply::act(Act::Deny(reason))))
}

/// No objection is silence: an `allow` would skip the user's own permission prompt.
pub fn reply(decision: &Decision, scope: Option<&Scope>) -> Reply {
    Reply::act(match decision {
        Decision::Pass => Act::Nothing,
        Decision::Ask(objection) => Act::Ask(refusal::message(objection, scope)),
        Decision::Deny(objection) => Act::Deny(refusal::message(objection, scope)),
    })
}

/// A lone `agnt claim …` only leaves a note, so it needs no permission prompt.
pub fn permission(tool: &ToolCall) -> Reply {
    let is_claim = matches!(&tool.action, Action::Shell { line, dialect }
        if line.trim_start().starts_with("agnt claim ") && shell::analyse(line, *dialect).is_ok_and(|line| line.is_simple));
    Reply::act(if is_claim { Act::Permit } else { Act::Nothing })
}
