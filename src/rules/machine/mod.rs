//! The state machine: what a stop, a verdict or a person's verb does to a run.

mod budget;
mod hear;
mod stop;
#[cfg(test)]
mod tests;
mod verb;
mod verdict;

use jiff::Timestamp;

pub use self::budget::exhausted;
pub use self::stop::{NoClaim, Stop, no_claim};
pub use self::verb::{Unfit, Verb, VerbKind, check_verb, is_paused};

use super::run::{Halt, Job, Learned, Mark, Move, Outcome, Record, Run, Status, Verdict, Visit};
use super::workflow::{State, StateId, StateKind, Workflow};

#[derive(Debug, Clone)]
pub enum Input {
    /// A stop that counts as a claim.
    Stop(Stop),
    /// The result of the gate or the last look that [`Next`] asked for.
    Verdict(Box<Verdict>, Box<Learned>),
    /// The checks held for a command that waited for them.
    HeldForCommand(Box<Verdict>, Box<Learned>),
    /// The job, with what the person has said since.
    Heard(Box<Job>),
    /// A verb that [`check_verb`] has let through.
    Verb(Verb),
    /// The user broke off the turn.
    Interrupt(Mark),
    /// The driver cannot go on.
    Halt(Halt, Mark),
}

/// What the driver must do now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Gate,
    /// Only look for breaches: the agent itself says that the work is not done.
    GateBreachesOnly,
    LastLook,
    Work(Cue),
    /// The run is halted or has ended, or the turn is over.
    Rest,
}

/// Why the agent has more to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cue {
    Entered,
    Failed,
    Undetermined,
    AnotherPass,
    ClaimNeeded,
    NothingDone,
}

pub struct Step {
    pub run: Run,
    pub records: Vec<Record>,
    pub next: Next,
}

pub fn step(workflow: &Workflow, run: &Run, input: Input, now: Timestamp) -> Step {
    let mut machine =
        Machine { workflow, run: run.clone(), records: Vec::new(), now, has_come_further: false };
    let next = match input {
        _ if run.status.is_ended() => Next::Rest,
        Input::Stop(stop) => machine.stop(stop),
        Input::Verdict(..) if run.status != Status::Verifying => Next::Rest,
        Input::Verdict(verdict, learned) => machine.apply(*verdict, *learned),
        Input::HeldForCommand(verdict, learned) => machine.note_pass(*verdict, *learned),
        Input::Heard(job) => machine.hear(*job),
        Input::Verb(verb) => machine.verb(verb),
        Input::Interrupt(mark) => machine.interrupt(mark),
        Input::Halt(halt, mark) => machine.halt(halt, &mark),
    };
    Step { run: machine.run, records: machine.records, next }
}

struct Machine<'a> {
    workflow: &'a Workflow,
    run: Run,
    records: Vec<Record>,
    now: Timestamp,
    /// More steps hold than at any earlier gate, or only new concerns are left.
    has_come_further: bool,
}

impl<'a> Machine<'a> {
    fn state(&self) -> &'a State {
        self.run.state(self.workflow)
    }

    fn state_name(&self) -> String {
        self.run.current_state.clone()
    }

    /// The only place where `current_state` changes.
    fn enter(&mut self, to: StateId, reason: String, verdict: &Verdict) -> Next {
        let from = self.state().id;
        assert!(
            self.workflow.table().iter().any(|edge| (edge.from, edge.to) == (from, to)),
            "a move outside the table"
        );
        let state = &self.workflow[to];
        let is_return = self.run.has_visited(&state.name);
        let passed = verdict.with(Outcome::Passed).map(|evidence| evidence.name.clone());
        let step = Move {
            from: self.state_name(),
            to: state.name.clone(),
            reason,
            time: self.now.to_string(),
            tree: verdict.mark.tree.clone(),
            passed: passed.collect(),
            was_skipped: self.why_skip(verdict).is_some(),
        };
        self.records.push(Record::Moved { step: step.clone() });
        self.run.history.push(step);
        self.run.current_state = state.name.clone();
        self.run.attempts.remove(&state.name);
        self.run.visit = Visit {
            calls_before: verdict.mark.calls,
            from_last_look: verdict.last_look,
            has_unread_lists: state.has_lists(),
            ..Visit::default()
        };
        if let (Some(origin), Some(tree)) = (&mut self.run.memory.origin, &verdict.mark.tree) {
            origin.begin_visit(tree);
        }
        match state.kind {
            StateKind::Final => self.accept(),
            StateKind::Failure => self.halt(Halt::FailureState, &verdict.mark),
            _ if self.why_skip(verdict).is_some() => self.leave(verdict),
            // The last look has just run this state's gate, so the agent comes first.
            _ if state.is_gated_at_once() && !verdict.last_look => {
                self.gate_at_once(is_return, &verdict.mark)
            }
            _ => self.send(Cue::Entered, &verdict.mark),
        }
    }

    /// A return costs a stop, or a ring of states without prompts could turn for ever.
    fn gate_at_once(&mut self, is_return: bool, mark: &Mark) -> Next {
        if is_return {
            if let Some(spent) = exhausted(self.workflow, &self.run, mark.calls, self.now) {
                return self.halt(Halt::Budget { spent }, mark);
            }
            self.run.spent.stops += 1;
        }
        self.run.claim = None;
        Next::Gate
    }

    /// Gives the agent another turn, unless the budget or the host would not allow one.
    fn send(&mut self, cue: Cue, mark: &Mark) -> Next {
        if let Some(spent) = exhausted(self.workflow, &self.run, mark.calls, self.now) {
            return self.halt(Halt::Budget { spent }, mark);
        }
        let blocks = self.run.turn.blocks;
        if self.run.turn.cap.is_some_and(|cap| blocks >= cap) {
            return self.halt(Halt::HostCap { blocks }, mark);
        }
        if cue != Cue::Entered {
            self.records.push(Record::SentBack { state: self.state_name() });
        }
        self.run.status = Status::Running;
        self.run.turn.blocks += 1;
        self.run.turn.calls_at_block = mark.calls;
        Next::Work(cue)
    }

    fn accept(&mut self) -> Next {
        self.records.push(Record::Accepted { state: self.state_name() });
        self.run.status = Status::Accepted;
        self.run.ended = Some(self.now);
        Next::Rest
    }

    fn halt(&mut self, halt: Halt, mark: &Mark) -> Next {
        let status = halt.status();
        self.records.push(Record::Halted { state: self.state_name(), status, halt: halt.clone() });
        self.run.status = status;
        self.run.halt = Some(halt);
        self.run.ended = status.is_ended().then_some(self.now);
        self.run.spent.halted_at.get_or_insert(self.now);
        self.run.turn.blocks = 0;
        self.run.turn.hush = Some(mark.clone());
        Next::Rest
    }

    fn wake(&mut self) {
        if let Some(halted_at) = self.run.spent.halted_at.take() {
            let since = &mut self.run.spent.since;
            *since = since.checked_add(self.now.duration_since(halted_at)).unwrap_or(self.now);
        }
        self.run.status = Status::Running;
        self.run.halt = None;
        self.run.turn.hush = None;
    }

    fn interrupt(&mut self, mark: Mark) -> Next {
        self.records.push(Record::Interrupted { state: self.state_name() });
        if self.run.status.is_live() {
            self.run.status = Status::Running;
        }
        self.run.turn.blocks = 0;
        if self.run.status != Status::Paused {
            self.run.turn.hush = Some(mark);
        }
        Next::Rest
    }
}
