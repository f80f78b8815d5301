//! A stop, from the claim to the last gate that it sets going.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::owner::rest;
use super::{Standing, lists, open, step, talk, trees, update, update_with};
use crate::gate::{self, Gate, Purpose, Task, Watch};
use crate::project::store::{Held, Lock, Project};
use crate::project::system::process;
use crate::project::system::secrets;
use crate::report::notice;
use crate::report::text::clip;
use crate::rules::machine::{self, Cue, Input, Next, NoClaim, Stop};
use crate::rules::run::{Claim, ClaimKind, Mark, Record, Run};

/// Characters of the agent's last message.
const MOST_WORDS: usize = 4000;

pub enum Weighed {
    Work(Held, Cue),
    /// The run has halted or ended.
    Rest(Held),
    NoClaim(Held, NoClaim),
    /// A verb, or another delivery of this stop, changed the run first. Any result was discarded.
    Superseded {
        by_another_gate: bool,
    },
    /// The watch said stop.
    BrokenOff,
}

/// `stop` has what the host said; the claim and the state of the work are filled in here.
pub fn weigh(project: &Project, seen: &Run, mut stop: Stop, watch: &Watch) -> Result<Weighed> {
    let Some(_gate_lock) = wait_for_gate(project, watch)? else {
        return Ok(Weighed::BrokenOff);
    };
    let trees = trees(project, seen);
    let (mark, mut fault) = gate::mark(project, trees.as_ref());
    (stop.mark, stop.claim) = (mark.clone(), project.claim(seen));
    let is_pending = stop.subagent_pending || stop.shell_pending;
    if let Some(why) = machine::no_claim(seen, &stop) {
        return pass_unclaimed(project, seen, why, (!is_pending).then_some(mark));
    }
    project.recall_secrets_of(seen);
    let words = stop.words.take().filter(|words| !words.trim().is_empty());
    stop.words =
        words.map(|words| clip(&secrets::mask(&clip(words.trim(), 4 * MOST_WORDS)), MOST_WORDS));
    stop.doubt = doubt_obstacle(project, seen, &stop, watch)?;
    let advance = |seen: &Run, input, mark: &Mark| {
        update_with(project, trees.as_ref(), seen, |held, records| {
            let next = (held.run.rev == seen.rev).then(|| step(held, records, input));
            if next == Some(Next::Rest) && !is_pending && !held.run.status.is_ended() {
                rest(project, &mut held.run, mark);
                held.run.turn.parked = Some(mark.clone());
            }
            Ok(next)
        })
    };
    let outcome = std::thread::scope(|scope| {
        // The gate will ask for this first, and the claim has to wait for the disk anyway.
        scope.spawn(|| {
            trees
                .as_ref()?
                .changes(&seen.memory.origin.as_ref()?.start_tree, mark.tree.as_ref()?)
                .ok()
        });
        advance(seen, Input::Stop(stop), &mark)
    });
    let (mut mark, mut outcome) = (mark.clone(), outcome?);
    if outcome.is_none() {
        return Ok(Weighed::Superseded { by_another_gate: was_weighed_since(project, seen)? });
    }
    while let Some((mut held, next)) = outcome {
        if held.run.status.is_live() && next != Next::LastLook {
            held = lists::read(project, held, watch)?;
        }
        let task = match next {
            Next::Gate => Task::State,
            Next::GateBreachesOnly => Task::BreachesOnly,
            Next::LastLook => Task::LastLook,
            Next::Work(_) | Next::Rest => {
                // Kept until now, so that a gate that was killed is tried again with the same claim.
                project.drop_claim();
                if next != Next::Rest {
                    // The message points to that file. Its gate says so if it cannot be used.
                    talk::complete_steps(project, &held.workflow, &held.run.job).ok();
                }
                return Ok(if let Next::Work(cue) = next {
                    Weighed::Work(held, cue)
                } else {
                    Weighed::Rest(held)
                });
            }
        };

        let should_stop = || (watch.should_stop)() || project.has_moved_past(&held.run);
        let gate = Gate {
            project,
            workflow: &held.workflow,
            trees: trees.as_ref(),
            purpose: Purpose::Claim,
            watch: &Watch { should_stop: &should_stop, ..*watch },
        };
        let (verdict, learned) = gate.judge(&held.run, &task, mark, fault.take());
        if (watch.should_stop)() {
            return Ok(Weighed::BrokenOff);
        }
        mark = verdict.mark.clone();
        outcome = advance(&held.run, Input::Judged(Box::new(verdict), Box::new(learned)), &mark)?;
        if outcome.is_some() {
            project.forget_others();
        }
    }
    Ok(Weighed::Superseded { by_another_gate: false })
}

fn doubt_obstacle(
    project: &Project,
    seen: &Run,
    stop: &Stop,
    watch: &Watch,
) -> Result<Option<String>> {
    let Some(Claim { kind: ClaimKind::Blocked, text, .. }) = &stop.claim else {
        return Ok(None);
    };
    let Standing::Active(held) = open(project)? else {
        return Ok(None);
    };
    let trees = trees(project, seen);
    let gate = Gate {
        project,
        workflow: &held.workflow,
        trees: trees.as_ref(),
        purpose: Purpose::Claim,
        watch,
    };
    Ok(gate.doubt_obstacle(
        seen,
        stop.mark.clone(),
        text.as_deref().unwrap_or("(it gave no reason)"),
    ))
}

fn was_weighed_since(project: &Project, seen: &Run) -> Result<bool> {
    let is_gate =
        |record: &Record| matches!(record, Record::CompletionClaimed { .. } | Record::Gate { .. });
    let has_gated = project
        .events(seen)
        .iter()
        .any(|event| event.rev > Some(seen.rev) && is_gate(&event.record));
    Ok(has_gated
        && !matches!(open(project)?, Standing::Active(held) if held.run.status == crate::rules::run::Status::Verifying))
}

pub(super) fn wait_for_gate(project: &Project, watch: &Watch) -> Result<Option<Lock>> {
    loop {
        if let Some(lock) = project.try_lock_gate()? {
            return Ok(Some(lock));
        }
        if watch.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            bail!("another gate held the lock until this hook's time was up");
        }
        if !process::pause(Duration::from_millis(20), watch.should_stop) {
            return Ok(None);
        }
    }
}

fn pass_unclaimed(
    project: &Project,
    seen: &Run,
    why: NoClaim,
    parked: Option<Mark>,
) -> Result<Weighed> {
    // A claim made while a subagent works is still good when it has finished.
    if why != NoClaim::SubagentPending {
        project.drop_claim();
    }
    let passed = update(project, seen, |held, records| {
        records.push(Record::NoClaim {
            state: held.run.current_state.clone(),
            why: notice::no_claim_cause(why).to_owned(),
        });
        if let Some(now) = &parked {
            rest(project, &mut held.run, now);
        }
        (held.run.turn.parked, held.run.turn.blocks) = (parked, 0);
        Ok(Some(()))
    })?;
    Ok(passed.map_or(Weighed::Superseded { by_another_gate: false }, |(held, ())| {
        Weighed::NoClaim(held, why)
    }))
}
