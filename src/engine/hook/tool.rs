//! A tool call in a run. This is the hot path: it starts no process unless the command waits
//! or asks for the checks, and syncs a file only for a visit's first opaque command.

use anyhow::Result;

use super::{Hook, describe};
use crate::engine::check_ahead;
use crate::engine::waiting::Waiting;
use crate::gate::is_free_to_try;
use crate::hosts::{Act, Reply};
use crate::parse::shell;
use crate::project::store::{Held, Project};
use crate::project::system::{self, signal};
use crate::report::refusal;
use crate::rules::machine::is_paused;
use crate::rules::policy::{Action, Decision, Rule, Ruling, Scope, Seat, ToolCall, Trace};
use crate::rules::run::{Record, Run};
use crate::rules::workflow::Workflow;

/// For the run's owner. `is_counted` is false for a second registration of the hook, which enforces
/// and leaves no trace.
pub fn respond(hook: &Hook, held: &Held, tool: &ToolCall, is_counted: bool) -> Result<Reply> {
    let Held { run, workflow, .. } = held;
    if is_paused(run) {
        return Ok(hook.enforce(Seat::Unlimited, tool));
    }
    let (scope, mut ruling) = decide(hook, held, tool);
    let is_last_hook = ruling.refusal().is_some() && hook.event.host.refusal_skips_later_hooks;
    if !is_counted && !is_last_hook {
        return Ok(reply(&ruling, Some(&scope)));
    }
    // Once the run has halted, reading is part of talking to the user.
    let is_free = ruling.is_free || (run.status.is_halted() && ruling.trace == Trace::Read);
    if ruling.refusal().is_none()
        && !is_free
        && let Some(limit) = limit_reached(hook.project, workflow, run)
    {
        ruling.decision = Decision::deny(&tool.name, limit);
    }
    if ruling.refusal().is_none()
        && let Some(waiting) = &ruling.waiting
    {
        // What the checks write is theirs, also where this gate's findings are not kept.
        hook.project.count_call(Trace::Check)?;
        if let Some(refused) = wait_for_checks(hook, workflow, run, &ruling, true)? {
            let reason = format!("{} The checks did not hold.", refusal::cause(waiting));
            let state = run.current_state.clone();
            hook.project.log(run, Record::Refused { state, tool: tool.name.clone(), reason }).ok();
            return Ok(refused);
        }
    }
    record(hook.project, run, tool, &ruling)?;
    if ruling.asks_for_check && ruling.refusal().is_none() {
        signal::catch();
        check_ahead::for_hook(hook.project, run, hook.watch);
    }
    Ok(reply(&ruling, Some(&scope)))
}

/// By the state's rules. Only a call that would be refused pays for the look at git's conflicts.
pub fn decide<'a>(hook: &Hook, held: &'a Held, tool: &ToolCall) -> (Scope<'a>, Ruling) {
    let mut scope = Scope::of(&held.workflow, &held.run);
    let mut ruling = hook.would_decide(Seat::Owner(&scope), tool);
    if ruling.refusal() == Some(&Rule::OutsideScope) {
        scope.conflicts = hook.project.trees().map(|trees| trees.conflicts()).unwrap_or_default();
        if let Some(anchors) = held.run.memory.anchors() {
            scope.conflicts.extend(anchors.conflicts_in_visit.iter().cloned());
        }
        if !scope.conflicts.is_empty() {
            ruling = hook.would_decide(Seat::Owner(&scope), tool);
        }
    }
    log::debug!("{}", describe::ruling(Seat::Owner(&scope), &ruling));
    (scope, ruling)
}

fn limit_reached(project: &Project, workflow: &Workflow, run: &Run) -> Option<Rule> {
    let budget = workflow.budget;
    let calls = project.call_count();
    if calls.saturating_sub(run.spent.calls_before) >= budget.tool_calls {
        return Some(Rule::BudgetCalls(budget.tool_calls));
    }
    if let Some(time) = budget.time
        && run.status.is_live()
        && run.spent.elapsed(system::now()) >= time.0
    {
        return Some(Rule::BudgetTime(time));
    }
    let limit = run.state(workflow).limits.tool_calls?;
    let in_visit = calls.saturating_sub(run.visit.calls_before.max(run.spent.calls_before));
    (in_visit >= limit).then_some(Rule::VisitCalls(limit))
}

/// The decision stands whether or not it can be noted, with one exception.
fn record(project: &Project, run: &Run, tool: &ToolCall, ruling: &Ruling) -> Result<()> {
    let goes_ahead = ruling.refusal().is_none();
    let trace = if goes_ahead { ruling.trace } else { Trace::Read };
    let counted = project.count_call_in_visit(trace, run.visit.calls_before);
    // A call that could change the tree unseen must be on record, or its strays would be excused.
    if trace > Trace::Write {
        counted?;
    }
    if goes_ahead {
        project.note_authored(&ruling.authored).ok();
    }
    let state = run.current_state.clone();
    let tool = tool.name.clone();
    let logged = match &ruling.decision {
        Decision::Deny(why) => {
            project.log(run, Record::Refused { state, tool, reason: refusal::cause(why) })
        }
        Decision::Ask(why) => {
            project.log(run, Record::Asked { state, tool, reason: refusal::cause(why) })
        }
        Decision::Pass => ruling.side_effects.iter().cloned().try_for_each(|command| {
            project.log(run, Record::SideEffect { state: state.clone(), command })
        }),
    };
    logged.or(Ok(()))
}

/// The refusal, if the call waits for the checks and they do not hold. `ruling` is what the run's
/// owner gets.
pub fn wait_for_checks(
    hook: &Hook,
    workflow: &Workflow,
    run: &Run,
    ruling: &Ruling,
    is_owner: bool,
) -> Result<Option<Reply>> {
    let Some(objection) = &ruling.waiting else {
        return Ok(None);
    };
    if ruling.waits_behind_a_change() {
        return Ok(Some(reply(ruling, None)));
    }
    log::debug!("the checks must hold first: {}", refusal::cause(objection));
    signal::catch();
    let Hook { project, cwd, watch, .. } = *hook;
    let shipping = &ruling.shipping;
    let waiting = Waiting { project, workflow, run, is_owner, objection, shipping, cwd, watch };
    Ok(waiting.check()?.map(|reason| Reply::act(Act::Deny(reason))))
}

/// No objection is silence: an `allow` would skip the user's own permission prompt.
pub fn reply(ruling: &Ruling, scope: Option<&Scope>) -> Reply {
    Reply::act(match &ruling.decision {
        Decision::Pass => Act::Nothing,
        Decision::Ask(objection) => Act::Ask(refusal::message(objection, scope)),
        Decision::Deny(objection) => Act::Deny(refusal::message(objection, scope)),
    })
}

/// A lone `agnt claim …` only leaves a note, and a lone `agnt check` may run only checks that
/// have no side effects. Then neither needs a permission prompt.
pub fn permission(project: &Project, held: &Held, tool: &ToolCall) -> Reply {
    let Action::Shell { line, dialect } = &tool.action else {
        return Reply::default();
    };
    let is_claim = line.trim_start().starts_with("agnt claim ")
        && shell::analyse(line, *dialect).is_ok_and(|line| line.is_simple);
    let is_check = line.trim().trim_end_matches(" 2>&1") == "agnt check"
        && is_free_to_try(held.run.state(&held.workflow), project);
    Reply::act(if is_claim || is_check { Act::Permit } else { Act::Nothing })
}
