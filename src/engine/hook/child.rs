//! Events from an agent that agnt itself started. Its hooks only enforce limits: the parent runs
//! the gate, so nothing here starts a run or answers a stop.

use anyhow::Result;

use super::{Hook, tool};
use crate::hosts::{Act, EventKind, Reply};
use crate::project::store::Found;
use crate::project::system::environment;
use crate::rules::policy::{Decision, Seat};

// Inlined, its large frame would cost every tool call pages of stack.
#[inline(never)]
pub fn respond(hook: &Hook) -> Result<Reply> {
    let (EventKind::Tool(tool) | EventKind::Permission(tool)) = &hook.event.kind else {
        log::debug!("ignored: agnt started this agent, and runs its gate itself");
        return Ok(Reply::default());
    };
    let is_asking = matches!(hook.event.kind, EventKind::Permission(_));
    let is_reviewer = environment::is_reviewer();
    let own_run = environment::var(environment::RUN);
    let held = match hook.project.load_without_job()? {
        Found::Run(held) if !is_reviewer && Some(&held.run.id) == own_run.as_ref() => held,
        _ if is_asking => return Ok(Reply::default()),
        _ if is_reviewer => return Ok(hook.enforce(Seat::Reviewer, tool)),
        _ => return Ok(hook.enforce(Seat::Bystander, tool)),
    };
    if is_asking {
        // Nobody is there to ask, so what `agnt run` said that it grants is granted here.
        let is_granted =
            tool.kind().is_some() && tool::decide(hook, &held, tool).1.decision == Decision::Pass;
        return Ok(Reply::act(if is_granted { Act::Permit } else { Act::Nothing }));
    }
    let is_counted = environment::var(environment::VIA).is_none_or(|via| via == hook.via);
    tool::respond(hook, &held, tool, is_counted)
}
