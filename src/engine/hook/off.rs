//! Events while a person has switched agnt off.

use anyhow::Result;

use super::{Hook, also_tell};
use crate::engine::{Opened, switch};
use crate::hosts::{EventKind, Reply};
use crate::project::system;
use crate::report::notice;
use crate::rules::policy::Seat;

/// None unless agnt is off. A run that a person has begun or resumed since then is held as always.
pub fn respond(hook: &Hook, opened: &Opened) -> Result<Option<Reply>> {
    if matches!(opened, Opened::Active(held) if held.run.status.is_live()) {
        return Ok(None);
    }
    let Some(off) = hook.project.off_record() else {
        return Ok(None);
    };
    let now = system::now();
    let opens_turn =
        matches!(hook.event.kind, EventKind::Prompt(_) | EventKind::SessionStart { .. });
    // A turn that began unguarded ends so, or half of its work would be judged with no request.
    if opens_turn && off.is_over(now) {
        let told = switch::expire(hook.project)?;
        return Ok(Some(also_tell(hook.dispatch()?, told)));
    }
    log::debug!("no run begins: a person has switched agnt off");
    Ok(Some(match &hook.event.kind {
        EventKind::SessionStart { .. } | EventKind::Stop(_) => {
            Reply::tell(notice::off(&off, now, hook.has_slash()))
        }
        // The workflow and a person's verbs stay out of the agent's reach.
        EventKind::Tool(tool) => hook.enforce(Seat::Idle, tool),
        _ => Reply::default(),
    }))
}
