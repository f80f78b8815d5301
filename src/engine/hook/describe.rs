//! Events, rulings and replies, in the words of the debug log.

use crate::engine::logging;
use crate::hosts::{Act, Event, EventKind};
use crate::project::store::Project;
use crate::report::refusal;
use crate::rules::policy::{Action, Decision, Ruling, Seat, ToolCall};

/// Without what the person or the agent said.
pub fn log_event(event: &Event, via: &str, project: Option<&Project>) {
    if !logging::prepare(project) {
        return;
    }
    let what = match &event.kind {
        EventKind::Tool(call) => &format!("a call of {}", tool(call)),
        EventKind::Permission(call) => &format!("a permission prompt for {}", tool(call)),
        EventKind::Prompt(_) => "a prompt",
        EventKind::PlanApproved(_) => "an approved plan",
        EventKind::Slash { verb, .. } => &format!("/agnt:{verb}"),
        EventKind::Stop(_) => "a stop",
        other => &format!("{other:?}"),
    };
    log::debug!("{} session {} sent, via {via}, {what}", event.host.agent.name(), event.session);
}

fn tool(call: &ToolCall) -> String {
    match &call.action {
        Action::Shell { line, .. } => format!("{}: {line}", call.name),
        Action::Edit(paths) => format!("{}: {}", call.name, paths.join(", ")),
        _ => call.name.clone(),
    }
}

pub fn ruling(seat: Seat, ruling: &Ruling) -> String {
    let rules = match seat {
        Seat::Owner(scope) => &format!("state `{}`", scope.state.name),
        Seat::Unlimited => "a paused or lost run",
        Seat::Bystander => "a session that does not own the run",
        Seat::Reviewer => "a reviewer",
        Seat::Idle => "a project with no run",
        Seat::InvalidWorkflow => "an invalid workflow",
    };
    let grounds: Vec<String> = (ruling.commands.iter())
        .filter_map(|it| {
            Some(format!("`{}`: {}", it.text, refusal::ground(it.ground.as_ref().ok()?)))
        })
        .collect();
    let decision = match &ruling.decision {
        Decision::Deny(objection) => format!("refused: {}", refusal::cause(objection)),
        Decision::Ask(objection) => format!("put to the user: {}", refusal::cause(objection)),
        Decision::Pass if grounds.is_empty() => "allowed: no rule forbids it".into(),
        Decision::Pass => format!("allowed: {}", grounds.join("; ")),
    };
    format!("by the rules for {rules}, the call is {decision}")
}

pub fn act(act: &Act) -> String {
    match act {
        Act::Nothing | Act::Context(_) => "no objection".into(),
        Act::Permit => "permit".into(),
        Act::Deny(reason) => format!("deny: {reason}"),
        Act::Ask(reason) => format!("ask: {reason}"),
        Act::Block(reason) => format!("block: {reason}"),
    }
}
