//! What a verdict does: a move, another try, or a halt.

use super::{Cue, Machine, Next};
use crate::rules::request;
use crate::rules::run::{
    Breach, ClaimKind, Concern, Evidence, Halt, Job, Learned, Memory, Outcome, Record, Stall,
    Verdict,
};
use crate::rules::workflow::{CheckId, CheckKind, SkipIf, StateId, StateKind};

const STALL_AT: u32 = 3;
const MOST_FREE_GATES: u32 = 3;
const LEAST_REBUKES: u32 = 5;

impl Machine<'_> {
    pub(super) fn apply(&mut self, verdict: Verdict, learned: Learned) -> Next {
        self.remember(&verdict, learned);
        let state = self.state();
        let claim = self.run.claim.as_ref().map(|claim| claim.kind);
        if !verdict.breaches.is_empty() {
            self.rebuke(Cue::Failed, &verdict)
        } else if verdict.fault.is_some() {
            self.cannot_tell(&verdict)
        } else if verdict.last_look {
            self.looked_back(&verdict)
        } else if claim == Some(ClaimKind::Issues) {
            self.issues(&verdict)
        } else if verdict.has(Outcome::Failed) {
            self.failed(&verdict)
        } else if let Some(what) = self.awaited(&verdict) {
            self.halt(Halt::Approval { what }, &verdict.mark)
        } else if !verdict.proves(&state.checks) {
            self.cannot_tell(&verdict)
        } else if state.needs_explicit_claim() && claim != Some(ClaimKind::Done) {
            self.rebuke(Cue::ClaimNeeded, &verdict)
        } else if self.has_done_nothing(&verdict) {
            self.rebuke(Cue::NothingDone, &verdict)
        } else {
            self.passed(&verdict)
        }
    }

    /// A job that was handed off cannot be finished by leaving the tree alone, which skips every
    /// `when`.
    fn has_done_nothing(&self, verdict: &Verdict) -> bool {
        let all_skipped = !verdict.evidence.is_empty()
            && self.run.evidence.iter().all(|evidence| evidence.outcome == Outcome::Skipped);
        self.run.is_driven()
            && self.run.is_untouched(&verdict.mark)
            && all_skipped
            && !self.state().write.is_read_only()
    }

    fn remember(&mut self, verdict: &Verdict, Learned { memory, job }: Learned) {
        let is_new = |concern: &Concern| {
            concern.check.is_some() && self.run.job.concerns.iter().all(|old| old.id != concern.id)
        };
        // Honest work must get the chance to give its reason, also on its last try.
        let is_free = job.free_gates < MOST_FREE_GATES
            && job.concerns.iter().any(is_new)
            && verdict.has(Outcome::Failed)
            && verdict.with(Outcome::Failed).all(|evidence| evidence.has_only_concerns);
        self.has_come_further =
            is_free || job.most_held.unwrap_or(0) > self.run.job.most_held.unwrap_or(0);
        self.run.job = Job { free_gates: job.free_gates + u32::from(is_free), ..job };
        self.run.job.has_failed_a_gate |= verdict.has_failed();
        self.records.push(Record::Gate { state: self.state_name(), verdict: verdict.clone() });
        self.run.spent.pay(memory.unbilled_usd);
        self.run.memory = Memory { unbilled_usd: 0.0, ..memory };
        self.run.verdict = Some(verdict.clone());
        for evidence in
            verdict.evidence.iter().filter(|evidence| evidence.outcome != Outcome::NotRun)
        {
            self.keep(evidence);
        }
        if verdict.fault.is_none() && verdict.has_failed() {
            self.run.visit.undetermined = 0;
        }
    }

    fn awaited(&self, verdict: &Verdict) -> Option<String> {
        let waiting = verdict.with(Outcome::AwaitingApproval).next()?;
        match &self.state().checks.get(waiting.check.index)?.kind {
            CheckKind::Approval(what) => Some(what.clone()),
            _ => None,
        }
    }

    fn passed(&mut self, verdict: &Verdict) -> Next {
        let state = self.state();
        // Only a gate that passed whole settles its checks: a red test counts with the rest in
        // order.
        let has_passed = |id: &CheckId| {
            verdict
                .with(Outcome::Passed)
                .chain(verdict.with(Outcome::Waived))
                .any(|evidence| evidence.check == *id)
        };
        let settled = state
            .checks
            .iter()
            .filter(|check| check.is_settled_by_one_pass() && has_passed(&check.id));
        self.run.settled.extend(settled.map(|check| check.id.clone()));
        self.run.visit.passes += 1;
        self.run.visit.missing = None;
        self.run.verdict = None;
        if self.run.visit.passes < state.passes {
            self.run.visit.undetermined = 0;
            return self.send(Cue::AnotherPass, &verdict.mark);
        }
        self.leave(verdict)
    }

    /// Where the run goes from here if nothing stands in the way, and the reason for the history.
    fn exit(&self, verdict: &Verdict) -> Option<(StateId, String)> {
        let state = self.state();
        if let Some(claim) = self.run.claim.as_ref().filter(|claim| claim.kind == ClaimKind::Issues)
        {
            let text = claim.text.as_ref().map_or(String::new(), |text| format!(": {text}"));
            return Some((state.on_fail?, format!("the agent reported issues{text}")));
        }
        if let Some(why) = self.why_skip(verdict) {
            return Some((state.on_complete?, why.to_owned()));
        }
        let is_waived = |id: &CheckId| self.run.waiver(id).is_some();
        let reason = match verdict
            .with(Outcome::Passed)
            .any(|evidence| evidence.check.state == state.name)
        {
            _ if state.checks.iter().any(|check| is_waived(&check.id)) => "the gate was overridden",
            true => "the gate passed",
            false if state.checks.is_empty() => "the agent's word; this state has no checks",
            false => "no check applied",
        };
        Some((state.on_complete?, reason.to_owned()))
    }

    /// Why the agent is spared the state that the run has just entered, if it is.
    pub(super) fn why_skip(&self, verdict: &Verdict) -> Option<&'static str> {
        let job = &self.run.job;
        let state = self.state();
        let moves =
            self.records.iter().filter(|record| matches!(record, Record::Moved { .. })).count();
        let has_arrived_in_order = verdict.proves([])
            && !self.run.attempts.contains_key(&state.name)
            && self.run.claim.as_ref().is_none_or(|claim| claim.kind != ClaimKind::Issues)
            // States that are all skipped may form a ring.
            && moves <= self.workflow.states().len();
        if !has_arrived_in_order {
            return None;
        }
        if state.skip_if.contains(&SkipIf::Steps) && job.was_read() {
            return Some("skipped, since a reader went through the request");
        }
        if state.skip_if.contains(&SkipIf::Steps)
            && job.held().any(|step| step.source.is_listed_by_the_person())
            && request::follow_ups(job) == 0
        {
            return Some("skipped, since the work was checked step by step");
        }
        let is_small =
            state.skip_under.zip(job.size).is_some_and(|(small, size)| size.is_under(small));
        is_small.then_some("skipped, since the change is small")
    }

    /// The checks held for a command that waited. What they found spares the stop a second run.
    pub(super) fn note_pass(&mut self, verdict: Verdict, Learned { memory, job }: Learned) -> Next {
        let old = std::mem::take(&mut self.run.job);
        // The steps may not all hold yet, and the agent has been shown nothing about them.
        let of_steps = old.concerns.into_iter().filter(|concern| concern.check.is_none());
        let concerns = job
            .concerns
            .iter()
            .filter(|concern| concern.check.is_some())
            .cloned()
            .chain(of_steps)
            .collect();
        self.run.job = Job {
            steps: old.steps,
            set_aside: old.set_aside,
            most_held: old.most_held,
            concerns,
            ..job
        };
        self.run.spent.pay(memory.unbilled_usd);
        self.run.memory = Memory { unbilled_usd: 0.0, ..memory };
        for evidence in verdict.with(Outcome::Passed) {
            if !self.is_about_steps(evidence) {
                self.keep(evidence);
            }
        }
        Next::Rest
    }

    fn keep(&mut self, evidence: &Evidence) {
        self.run.evidence.retain(|old| old.check != evidence.check);
        self.run.evidence.push(evidence.clone());
    }

    pub(super) fn leave(&mut self, verdict: &Verdict) -> Next {
        let Some((to, reason)) = self.exit(verdict) else {
            let text = self.run.claim.clone().and_then(|claim| claim.text);
            return self.halt(Halt::Issues { text }, &verdict.mark);
        };
        let is_final = self.workflow[to].kind == StateKind::Final;
        let is_owed = self.run.job.awaits_last_look() && !verdict.last_look;
        if is_final && (is_owed || !verdict.proves(self.run.due(self.workflow))) {
            return Next::LastLook;
        }
        self.enter(to, reason, verdict)
    }

    fn issues(&mut self, verdict: &Verdict) -> Next {
        self.run.verdict = None;
        self.leave(verdict)
    }

    fn looked_back(&mut self, verdict: &Verdict) -> Next {
        let unmet = |outcome| matches!(outcome, Outcome::Failed | Outcome::AwaitingApproval);
        let broken = verdict.evidence.iter().find(|evidence| unmet(evidence.outcome));
        match broken
            .and_then(|evidence| Some((evidence, self.workflow.find(&evidence.check.state)?)))
        {
            Some((_, state)) if state.id == self.state().id => self.failed(verdict),
            // The state that did the work may not be allowed to commit or push it.
            Some((evidence, _))
                if self.is_about_steps(evidence) && self.only_shipping_is_left() =>
            {
                self.failed(verdict)
            }
            Some(_) if self.has_stalled(verdict) => self.halt(Halt::Stalled, &verdict.mark),
            Some((evidence, state)) => {
                let reason = format!("`{}` does not hold on the final tree", evidence.name);
                self.enter(state.id, reason, verdict)
            }
            None if verdict.proves(self.run.due(self.workflow)) => {
                self.run.verdict = None;
                self.leave(verdict)
            }
            None => self.cannot_tell(verdict),
        }
    }

    pub(super) fn is_about_steps(&self, evidence: &Evidence) -> bool {
        self.workflow
            .checks()
            .any(|check| check.id == evidence.check && check.kind.steps().is_some())
    }

    fn only_shipping_is_left(&self) -> bool {
        let mut lacking = self.run.job.lacking();
        !self.state().write.is_read_only()
            && lacking.all(|step| step.standing.proof.iter().any(|line| line.starts_with("check:")))
    }

    fn failed(&mut self, verdict: &Verdict) -> Next {
        let halts: Option<Vec<&Halt>> =
            verdict.with(Outcome::Failed).map(|evidence| evidence.halt.as_ref()).collect();
        if let Some(halt) = halts.and_then(|halts| halts.first().copied()) {
            return self.halt(halt.clone(), &verdict.mark);
        }
        let state = self.state();
        let is_progress = self.note_progress(verdict);
        let has_stalled = self.has_stalled(verdict);
        let is_spent = !is_progress && self.run.visit.retries >= state.retries;
        match state.on_fail {
            // On a first visit, the way out that the workflow offers has not been tried yet.
            Some(to)
                if is_spent
                    && self.workflow[to].kind != StateKind::Final
                    && (!has_stalled || !self.run.has_visited(&self.workflow[to].name)) =>
            {
                let names: Vec<&str> =
                    verdict.with(Outcome::Failed).map(|e| e.name.as_str()).collect();
                self.enter(to, format!("the gate failed: {}", names.join(", ")), verdict)
            }
            _ if has_stalled => self.halt(Halt::Stalled, &verdict.mark),
            _ if is_spent => self.halt(Halt::Retries, &verdict.mark),
            _ => {
                self.run.visit.retries += u32::from(!is_progress);
                self.send(Cue::Failed, &verdict.mark)
            }
        }
    }

    /// Sends the agent back for something that no other state can mend, so `on_fail` is never
    /// taken.
    fn rebuke(&mut self, cue: Cue, verdict: &Verdict) -> Next {
        let is_progress = cue == Cue::Failed && self.note_progress(verdict);
        if self.has_stalled(verdict) {
            return self.halt(Halt::Stalled, &verdict.mark);
        }
        if !is_progress && self.run.visit.rebukes >= self.state().retries.max(LEAST_REBUKES) {
            return self.halt(Halt::Retries, &verdict.mark);
        }
        self.run.visit.rebukes += u32::from(!is_progress);
        let next = self.send(cue, &verdict.mark);
        // Mending a breach must not buy a failed check a retry that the state does not give.
        if self.state().retries == 0 && self.state().on_fail.is_some() {
            self.run.visit.missing = None;
        }
        next
    }

    fn cannot_tell(&mut self, verdict: &Verdict) -> Next {
        self.run.visit.undetermined += 1;
        match self.run.visit.undetermined {
            1 => self.send(Cue::Undetermined, &verdict.mark),
            _ => self.halt(Halt::CannotTell, &verdict.mark),
        }
    }

    fn note_progress(&mut self, verdict: &Verdict) -> bool {
        // Steps count by their record alone, or adding and dropping proofs would buy tries for
        // ever.
        let of_steps =
            verdict.with(Outcome::Failed).filter(|evidence| self.is_about_steps(evidence));
        let missing = verdict.missing_count()
            - of_steps.map(|evidence| evidence.missing_count.max(1)).sum::<u64>();
        let has_fewer_missing =
            self.run.visit.missing.replace(missing).is_some_and(|last| missing < last);
        let passed =
            verdict.with(Outcome::Passed).filter(|evidence| !self.is_about_steps(evidence)).count();
        let most_passed = self.run.visit.most_passed;
        self.run.visit.most_passed = most_passed.max(Some(passed));
        let is_progress = has_fewer_missing
            || most_passed.is_some_and(|most| passed > most)
            || self.has_come_further;
        if is_progress {
            self.run.stall = None;
        }
        is_progress
    }

    /// Counted across visits, so that a loop through `on_fail` that changes nothing is caught too.
    fn has_stalled(&mut self, verdict: &Verdict) -> bool {
        let checks = verdict.with(Outcome::Failed).map(|evidence| evidence.name.clone());
        let breaches = verdict.breaches.iter().map(|breach| match breach {
            Breach::Stray { path, .. } => path.clone(),
            Breach::TooManyFiles { .. } | Breach::TooManyLines { .. } => "limits".to_owned(),
        });
        let failing: Vec<String> =
            std::iter::once(self.state_name()).chain(checks).chain(breaches).take(20).collect();
        let is_same = |stall: &Stall| {
            stall.failing == failing
                && stall.mark.is_same_work(&verdict.mark)
                && stall.mark.commit == verdict.mark.commit
        };
        let count = self.run.stall.take().filter(is_same).map_or(1, |stall| stall.count + 1);
        self.run.stall = Some(Stall { mark: verdict.mark.clone(), failing, count });
        count >= STALL_AT
    }
}
