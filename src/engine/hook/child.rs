//! Events from an agent that agnt itself started. Its hooks only enforce limits: the parent runs
//! the gate, so nothing here starts a run or weighs a stop.

use anyhow::Result;

use super::{Call, tool};
use crate::hosts::{Act, EventKind, Reply};
use crate::project::store::Found;
use crate::project::system::environment;
use crate::rules::policy::{Decision, Seat};

pub fn respond(call: &Call) -> Result<Reply> {
    let (EventKind::Tool(tool) | EventKind::Permission(tool)) = &call.event.kind else {
        return Ok(Reply::default());
    };
    let is_asking = matches!(call.event.kind, EventKind::Permission(_));
    let is_reviewer = environment::is_reviewer();
    let held = match call.project.load_without_job()? {
        Found::Run(held)
            if !is_reviewer
                && Some(&held.run.id) == environment::var(environment::RUN).as_ref() =>
        {
            held
        }
        _ if is_asking => return Ok(Reply::default()),
        _ => {
            return Ok(tool::reply(
                &call
                    .decide(if is_reviewer { Seat::Reviewer } else { Seat::Bystander }, tool)
                    .decision,
                None,
            ));
        }
    };
    if is_asking {
        // Nobody is there to ask, so what `agnt run` said that it grants is granted here.
        let is_granted = tool::decide(call, &held, tool).1.decision == Decision::Pass;
        return Ok(Reply::act(if is_granted && tool.kind().is_some() {
            Act::Permit
        } else {
            Act::Nothing
        }));
    }
    let counts = environment::var(environment::VIA).is_none_or(|via| via == call.via);
    tool::owners(call, &held, tool, counts)
}
