//! The owner's stop.

use anyhow::Result;

use super::Hook;
use crate::engine::stop::{self, Stopped};
use crate::engine::{Opened, open, owner};
use crate::hosts::{Act, Reply, StopEvent};
use crate::project::store::Held;
use crate::project::system::signal;
use crate::report::{brief, notice, verdict};
use crate::rules::machine::{Cue, Input, Stop};
use crate::rules::run::Status;

pub fn respond(hook: &Hook, held: &Held, event: &StopEvent) -> Result<Reply> {
    signal::catch();
    hook.sign_in();
    let project = hook.project;
    let was_reply_lost = project.begin_reply(&held.run)?;
    if was_reply_lost
        && held.run.status == Status::Running
        && !held.run.state(&held.workflow).is_gated_at_once()
    {
        log::debug!("no gate runs: the agent never got the reply that began this state");
        project.drop_claim();
        return Ok(send_back(held, Cue::Entered));
    }
    let cap = (hook.event.host.block_cap)();
    let stop = Stop {
        words: event.words.clone(),
        in_plan_mode: event.in_plan_mode,
        subagent_pending: event.subagent_pending,
        shell_pending: event.shell_pending,
        follows_block: event.follows_block,
        cap: cap.as_ref().map(|cap| cap.blocks),
        calls_reset_cap: cap.is_some_and(|cap| cap.calls_reset_it),
        ..Stop::default()
    };
    let told = match stop::handle(project, held, stop, hook.watch)? {
        Stopped::Work(now, cue) => return Ok(send_back(&now, cue)),
        Stopped::Rest(now) => verdict::at_stop(&now.workflow, &now.run),
        Stopped::NoClaim(now, why) => notice::no_claim(&now.workflow, &now.run, why),
        Stopped::AlreadyGated => return Ok(Reply::default()),
        Stopped::Superseded => match open(project)? {
            Opened::Active(now) | Opened::Idle(Some(now)) if !now.run.status.is_live() => {
                verdict::outcome(&now.workflow, &now.run)
            }
            Opened::Idle(_) => {
                "agnt: the run was reset during its gate. The work is NOT verified.".into()
            }
            _ => return hook.dispatch(),
        },
        Stopped::BrokenOff => {
            owner::interrupt(project, &held.run, Input::Interrupt)?;
            "agnt: the gate was interrupted. The work is NOT verified.".into()
        }
    };
    Ok(Reply::tell(told))
}

fn send_back(Held { run, workflow, .. }: &Held, cue: Cue) -> Reply {
    Reply {
        act: Act::Block(brief::message(workflow, run, cue)),
        // The host shows every block as a problem, so a step forward gets a word of its own.
        to_user: (cue == Cue::Entered).then(|| notice::moved(workflow, run)),
    }
}
