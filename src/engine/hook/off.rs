//! Events while a person has switched agnt off.

use anyhow::Result;

use super::{Call, tool};
use crate::engine::{Standing, switch};
use crate::hosts::{EventKind, Reply};
use crate::project::system;
use crate::report::notice;
use crate::rules::policy::Seat;

/// None unless agnt is off. A run that a person has begun or resumed since then is held as always.
pub fn respond(call: &Call, standing: &Standing) -> Result<Option<Reply>> {
    if matches!(standing, Standing::Active(held) if held.run.status.is_live()) {
        return Ok(None);
    }
    let (Some(off), now) = (call.project.off_record(), system::now()) else {
        return Ok(None);
    };
    let opens_turn =
        matches!(call.event.kind, EventKind::Prompt(_) | EventKind::SessionStart { .. });
    // A turn that began unguarded ends so, or half of its work would be judged with no request.
    if opens_turn && off.is_over(now) {
        let told = switch::expire(&call.project)?;
        return Ok(Some(told.into_iter().fold(call.dispatch()?, Reply::and_tell)));
    }
    log::debug!("no run begins: a person has switched agnt off");
    Ok(Some(match &call.event.kind {
        EventKind::SessionStart { .. } | EventKind::Stop(_) => {
            Reply::tell(notice::off(&off, now, call.has_slash()))
        }
        // The workflow and a person's verbs stay out of the agent's reach.
        EventKind::Tool(tool) => tool::reply(&call.decide(Seat::Idle, tool).decision, None),
        _ => Reply::default(),
    }))
}
