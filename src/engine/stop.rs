//! A stop, from the claim to the last gate that it sets going.

use std::time::Duration;

use anyhow::{Result, bail};
use log::debug;

use super::owner::park;
use super::{Opened, lists, open, step, talk, trees, update, update_with};
use crate::gate::{self, Checked, Gate, Purpose, Task, Watch};
use crate::project::git::Trees;
use crate::project::store::{Held, Lock, Project};
use crate::project::system::{process, secrets};
use crate::report::notice;
use crate::report::text::clip;
use crate::rules::machine::{self, Cue, Input, Next, NoClaim, Stop};
use crate::rules::run::{Claim, ClaimKind, Mark, Record, Run, Status};

/// Characters of the agent's last message.
const MOST_WORDS: usize = 4000;

pub enum Stopped {
    /// The agent has more to do.
    Work(Held, Cue),
    /// The run has halted or ended.
    Rest(Held),
    NoClaim(Held, NoClaim),
    /// Another delivery of this stop has run the gate.
    AlreadyGated,
    /// A verb changed the run first. Any result was discarded.
    Superseded,
    /// The watch said stop.
    BrokenOff,
}

/// One stop, while it holds the gate's lock.
struct Stopping<'a> {
    project: &'a Project,
    trees: Option<&'a Trees>,
    watch: &'a Watch<'a>,
    /// No subagent or background command is still at work.
    is_turn_over: bool,
}

/// `stop` has what the host said; the claim and the state of the work are filled in here.
pub fn handle(project: &Project, seen: &Held, mut stop: Stop, watch: &Watch) -> Result<Stopped> {
    let run = &seen.run;
    let Some(_gate_lock) = wait_for_gate(project, watch)? else {
        return Ok(Stopped::BrokenOff);
    };
    let trees = trees(project, run);
    let is_turn_over = !stop.subagent_pending && !stop.shell_pending;
    let stopping = Stopping { project, trees: trees.as_ref(), watch, is_turn_over };
    let (mark, fault) = gate::mark(project, stopping.trees);
    stop.mark = mark.clone();
    stop.claim = project.claim(run);
    if let Some(why) = machine::no_claim(run, &stop) {
        return stopping.pass_unclaimed(run, why, &mark);
    }
    let checked = Checked::for_stop(project, run, &mark);
    project.drop_checked()?;
    match stopping.claim(seen, stop)? {
        Some((held, next)) => stopping.run_gates(held, next, mark, fault, checked),
        None if was_gated_since(project, run)? => Ok(Stopped::AlreadyGated),
        None => Ok(Stopped::Superseded),
    }
}

impl Stopping<'_> {
    fn pass_unclaimed(&self, seen: &Run, why: NoClaim, mark: &Mark) -> Result<Stopped> {
        // A claim made while a subagent works is still good when it has finished.
        if why != NoClaim::SubagentPending {
            self.project.drop_claim();
        }
        let passed = update(self.project, seen, |Held { run, .. }, records| {
            let state = run.current_state.clone();
            records.push(Record::NoClaim { state, why: notice::no_claim_cause(why).to_owned() });
            run.turn.blocks = 0;
            if self.is_turn_over {
                park(self.project, run, mark);
            } else {
                run.turn.parked = None;
            }
            Ok(true)
        })?;
        Ok(passed.map_or(Stopped::Superseded, |held| Stopped::NoClaim(held, why)))
    }

    /// Puts the stop on record as a claim.
    fn claim(&self, seen: &Held, mut stop: Stop) -> Result<Option<(Held, Next)>> {
        let run = &seen.run;
        let mark = stop.mark.clone();
        self.project.recall_secrets_of(run);
        let words = stop.words.as_deref().map(str::trim).filter(|words| !words.is_empty());
        stop.words =
            words.map(|words| clip(&secrets::mask(&clip(words, 4 * MOST_WORDS)), MOST_WORDS));
        if let Some(Claim { kind: ClaimKind::Blocked, text, .. }) = &stop.claim {
            let obstacle = text.as_deref().unwrap_or("(it gave no reason)");
            stop.objection = self.gate(seen).question_obstacle(run, mark.clone(), obstacle);
        }
        std::thread::scope(|scope| {
            // The gate will ask for these, and the claim has to wait for the disk anyway.
            scope.spawn(|| {
                let start = &run.memory.origin.as_ref()?.start_tree;
                let (trees, now) = (self.trees?, mark.tree.as_ref()?);
                trees.changes(start, now).and_then(|_| trees.line_counts(start, now)).ok()
            });
            self.advance(run, Input::Stop(stop), &mark)
        })
    }

    /// Runs each gate that the machine asks for, until the agent has work or the run rests.
    fn run_gates(
        &self,
        mut held: Held,
        mut next: Next,
        mut mark: Mark,
        mut fault: Option<String>,
        mut checked: Option<Checked>,
    ) -> Result<Stopped> {
        let Self { project, watch, .. } = *self;
        loop {
            if held.run.status.is_live() && next != Next::LastLook {
                held = lists::read(project, held, watch)?;
            }
            let task = match next {
                Next::Gate => Task::State,
                Next::GateBreachesOnly => Task::BreachesOnly,
                Next::LastLook => Task::LastLook,
                Next::Work(_) | Next::Rest => break,
            };
            let should_stop = || (watch.should_stop)() || project.has_moved_past(&held.run);
            let gate =
                Gate { watch: &Watch { should_stop: &should_stop, ..*watch }, ..self.gate(&held) };
            let (verdict, learned) =
                gate.run_after(checked.take(), &held.run, &task, mark, fault.take());
            if (watch.should_stop)() {
                debug!("the gate was interrupted");
                return Ok(Stopped::BrokenOff);
            }
            mark = verdict.mark.clone();
            let input = Input::Verdict(Box::new(verdict), Box::new(learned));
            let Some(advanced) = self.advance(&held.run, input, &mark)? else {
                return Ok(Stopped::Superseded);
            };
            (held, next) = advanced;
            project.forget_others();
        }
        // Kept until now, so that a gate that was killed is tried again with the same claim.
        project.drop_claim();
        let Next::Work(cue) = next else {
            return Ok(Stopped::Rest(held));
        };
        // The message points to that file. Its gate says so if it cannot be used.
        talk::complete_steps(project, &held.workflow, &held.run.job).ok();
        Ok(Stopped::Work(held, cue))
    }

    /// Stores one step of the machine. None if the run is no longer as it was `seen`.
    fn advance(&self, seen: &Run, input: Input, mark: &Mark) -> Result<Option<(Held, Next)>> {
        let mut next = None;
        let held = update_with(self.project, self.trees, seen, |held, records| {
            if held.run.rev != seen.rev {
                debug!("the stop is dropped: a verb or another stop has changed the run");
                return Ok(false);
            }
            next = Some(step(held, records, input));
            if next == Some(Next::Rest) && self.is_turn_over && !held.run.status.is_ended() {
                park(self.project, &mut held.run, mark);
            }
            Ok(true)
        })?;
        Ok(held.zip(next))
    }

    fn gate<'a>(&'a self, held: &'a Held) -> Gate<'a> {
        let Self { project, trees, watch, .. } = *self;
        Gate { project, workflow: &held.workflow, trees, purpose: Purpose::Claim, watch }
    }
}

fn was_gated_since(project: &Project, seen: &Run) -> Result<bool> {
    let has_gated = project.events(seen).iter().any(|event| {
        event.rev > Some(seen.rev)
            && matches!(event.record, Record::CompletionClaimed { .. } | Record::Gate { .. })
    });
    Ok(has_gated
        && !matches!(open(project)?, Opened::Active(held) if held.run.status == Status::Verifying))
}

/// None if the watch said stop.
pub fn wait_for_gate(project: &Project, watch: &Watch) -> Result<Option<Lock>> {
    loop {
        if let Some(lock) = project.try_lock_gate()? {
            return Ok(Some(lock));
        }
        if watch.is_past_deadline() {
            bail!("another gate held the lock until this hook's time was up");
        }
        if !process::pause(Duration::from_millis(20), watch.should_stop) {
            return Ok(None);
        }
    }
}
