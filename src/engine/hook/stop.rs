//! The owner's stop.

use anyhow::Result;

use super::Call;
use crate::engine::{self, Standing, Weighed};
use crate::gate::Watch;
use crate::hosts::{Act, Reply, StopEvent};
use crate::project::store::Held;
use crate::project::system::{environment, signal};
use crate::report::{brief, notice};
use crate::rules::machine::{Cue, Input, Stop};
use crate::rules::run::Status;

pub fn respond(call: &Call, held: Held, event: &StopEvent) -> Result<Reply> {
    signal::catch();
    call.sign_in();
    let project = &call.project;
    let is_unprompted = held.run.status.is_live()
        && held.run.status != Status::Verifying
        && !held.run.state(&held.workflow).is_gated_at_once();
    if project.begin_reply(&held.run)? && is_unprompted {
        project.drop_claim();
        return Ok(entered(&held));
    }
    let setting =
        environment::var("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP").and_then(|cap| cap.trim().parse().ok());
    let cap = call.event.host.cap(setting);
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
    let watch = Watch { deadline: Some(call.deadline), ..Watch::UNWATCHED };
    Ok(match engine::weigh(project, &held.run, stop, &watch)? {
        Weighed::Work(now, Cue::Entered) => entered(&now),
        Weighed::Work(now, cue) => {
            Reply::act(Act::Block(brief::message(&now.workflow, &now.run, cue)))
        }
        Weighed::Rest(now) => Reply::tell(notice::at_stop(&now.workflow, &now.run)),
        Weighed::NoClaim(now, why) => Reply::tell(notice::no_claim(&now.workflow, &now.run, why)),
        Weighed::Superseded { by_another_gate: true } => Reply::default(),
        Weighed::Superseded { by_another_gate: false } => match engine::open(project)? {
            Standing::Active(now) | Standing::Idle(Some(now)) if !now.run.status.is_live() => {
                Reply::tell(notice::outcome(&now.workflow, &now.run))
            }
            Standing::Idle(_) => Reply::tell(
                "agnt: the run was reset during its gate. The work is NOT verified.".into(),
            ),
            _ => call.dispatch()?,
        },
        Weighed::BrokenOff => {
            engine::interrupt(project, &held.run, Input::Interrupt)?;
            Reply::tell("agnt: the gate was interrupted. The work is NOT verified.".into())
        }
    })
}

/// The host shows every block as a problem, so a step forward gets a word of its own.
fn entered(held: &Held) -> Reply {
    let (workflow, run) = (&held.workflow, &held.run);
    Reply::act(Act::Block(brief::message(workflow, run, Cue::Entered)))
        .and_tell(notice::moved(workflow, run))
}
