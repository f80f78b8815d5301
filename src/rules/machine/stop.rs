//! A stop: whether it is a claim, and what a claim sets going.

use super::{Machine, Next};
use crate::rules::run::{Claim, ClaimKind, Halt, Mark, Record, Run, Spend, Status};

#[derive(Debug, Clone, Default)]
pub struct Stop {
    pub claim: Option<Claim>,
    /// What a judge holds against a claim of `blocked`.
    pub objection: Option<String>,
    /// The agent's last message, which decides nothing.
    pub words: Option<String>,
    pub mark: Mark,
    pub in_plan_mode: bool,
    pub subagent_pending: bool,
    pub shell_pending: bool,
    /// Whether this stop follows one that agnt refused.
    pub follows_block: bool,
    /// How many refusals in a row the host honours, and whether a tool call starts the count anew.
    pub cap: Option<u32>,
    pub calls_reset_cap: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoClaim {
    Paused,
    PlanMode,
    SubagentPending,
    Waiting,
    StillHalted,
    Interrupted,
}

/// Why this stop passes without a gate, if it does.
pub fn no_claim(run: &Run, stop: &Stop) -> Option<NoClaim> {
    let kind = stop.claim.as_ref().map(|claim| claim.kind);
    if run.status == Status::Paused {
        return Some(NoClaim::Paused);
    }
    if stop.in_plan_mode {
        return Some(NoClaim::PlanMode);
    }
    if stop.subagent_pending {
        return Some(NoClaim::SubagentPending);
    }
    if stop.shell_pending && kind == Some(ClaimKind::Waiting) {
        return Some(NoClaim::Waiting);
    }
    let hush = run.turn.hush.as_ref().filter(|_| kind.is_none())?;
    // "Forget that" often ends with the change taken back, which is no claim either.
    let undone = hush.handoff == stop.mark.handoff && run.is_untouched(&stop.mark);
    match run.status.is_halted() {
        true => hush.is_same_work(&stop.mark).then_some(NoClaim::StillHalted),
        false => (hush.is_same_work(&stop.mark) || undone).then_some(NoClaim::Interrupted),
    }
}

impl Machine<'_> {
    pub(super) fn stop(&mut self, stop: Stop) -> Next {
        if no_claim(&self.run, &stop).is_some() {
            return Next::Rest;
        }
        if self.run.status.is_halted() {
            self.records.push(Record::Woke { state: self.state_name() });
        }
        self.wake();
        let turn = &mut self.run.turn;
        if !stop.follows_block || (stop.calls_reset_cap && stop.mark.calls != turn.calls_at_block) {
            turn.blocks = 0;
        }
        turn.cap = stop.cap;
        turn.parked = None;
        self.records.push(Record::CompletionClaimed {
            state: self.state_name(),
            claim: stop.claim.clone(),
            words: stop.words,
        });
        self.run.claim = stop.claim.clone();
        self.run.visit.gate_first = false;
        let (kind, text, test) = match stop.claim {
            Some(claim) => (Some(claim.kind), claim.text, claim.test),
            None => (None, None, None),
        };
        if test.is_some() {
            self.run.memory.declared_test = test;
        }
        let next = match kind {
            Some(ClaimKind::Blocked) => {
                return self.halt(Halt::Obstacle { text, doubt: stop.objection }, &stop.mark);
            }
            Some(ClaimKind::Question) => return self.halt(Halt::Question { text }, &stop.mark),
            Some(ClaimKind::Issues) => Next::GateBreachesOnly,
            Some(ClaimKind::Done | ClaimKind::Waiting) | None => Next::Gate,
        };
        // Work that used up the other budgets may still be finished, so it gets its gate.
        if self.run.spent.stops >= self.workflow.budget.stops {
            return self.halt(Halt::Budget { spent: Spend::Stops }, &stop.mark);
        }
        self.run.spent.stops += 1;
        *self.run.attempts.entry(self.state_name()).or_default() += 1;
        self.run.status = Status::Verifying;
        next
    }
}
