//! A person's verbs.

use super::{Machine, Next};
use crate::rules::run::{
    Approval, Breach, Evidence, Excuse, Halt, Mark, Outcome, Override, Record, Run, Signature,
    Status, StepResult, StepStatus,
};
use crate::rules::workflow::{Check, CheckKind, Workflow};

const MOST_LISTED: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VerbKind {
    Pause,
    Resume,
    Cancel,
    Approve,
    Reject,
    Override,
}

#[derive(Debug, Clone)]
pub struct Verb {
    pub kind: VerbKind,
    /// The person's git e-mail address, or failing that their login name.
    pub by: String,
    pub note: Option<String>,
    /// The steps that an override names; with none, it waives what the last gate lacked.
    pub steps: Vec<usize>,
    pub mark: Mark,
}

/// Why a verb cannot be used now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unfit {
    AlreadyPaused,
    NotAnApprover { by: String, approvers: Vec<String> },
    NothingToApprove,
    NotAskedYet,
    NothingToOverride,
    NoSuchStep(usize),
    NotOverridable(String),
    ReasonNeeded,
}

impl VerbKind {
    pub const ALL: [Self; 6] =
        [Self::Pause, Self::Resume, Self::Cancel, Self::Approve, Self::Reject, Self::Override];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pause => "pause",
            Self::Resume => "resume",
            Self::Cancel => "cancel",
            Self::Approve => "approve",
            Self::Reject => "reject",
            Self::Override => "override",
        }
    }

    /// Whether it can stand in for evidence.
    pub fn vouches(self) -> bool {
        matches!(self, Self::Approve | Self::Override)
    }

    pub fn lets_run_go_on(self) -> bool {
        self.vouches() || self == Self::Resume
    }
}

/// By a person, which lifts the limits. An `agnt run` that was interrupted has the same status.
pub fn is_paused(run: &Run) -> bool {
    matches!(run.halt, Some(Halt::Paused { .. }))
}

pub fn check_verb(workflow: &Workflow, run: &Run, verb: &Verb) -> Result<(), Unfit> {
    let approvers = &workflow.approvers;
    let is_approver = approvers.iter().any(|email| email.trim().eq_ignore_ascii_case(&verb.by));
    if verb.kind.vouches() && !approvers.is_empty() && !is_approver {
        return Err(Unfit::NotAnApprover { by: verb.by.clone(), approvers: approvers.clone() });
    }
    match verb.kind {
        VerbKind::Pause if is_paused(run) => Err(Unfit::AlreadyPaused),
        VerbKind::Approve if next_approval(workflow, run, &verb.mark).is_none() => {
            Err(Unfit::NothingToApprove)
        }
        // Work that is still going on, or paused, is not what anyone was asked about.
        VerbKind::Approve
            if run.status == Status::Paused || (run.is_driven() && run.status.is_live()) =>
        {
            Err(Unfit::NotAskedYet)
        }
        VerbKind::Override if verb.note.is_none() => Err(Unfit::ReasonNeeded),
        VerbKind::Override if !verb.steps.is_empty() => {
            if let Some(check) =
                workflow.checks().find(|check| check.kind.steps().is_some() && !check.overridable)
            {
                return Err(Unfit::NotOverridable(check.label()));
            }
            match verb
                .steps
                .iter()
                .find(|number| run.job.required().all(|step| step.number != **number))
            {
                Some(number) => Err(Unfit::NoSuchStep(*number)),
                None => Ok(()),
            }
        }
        VerbKind::Override => {
            let is_fixed = |evidence: &&Evidence| {
                workflow.checks().any(|check| check.id == evidence.check && !check.overridable)
            };
            if let Some(evidence) = failing(run).find(is_fixed) {
                return Err(Unfit::NotOverridable(evidence.name.clone()));
            }
            let has_breach =
                run.verdict.as_ref().is_some_and(|verdict| !verdict.breaches.is_empty());
            match has_breach || failing(run).next().is_some() {
                true => Ok(()),
                false => Err(Unfit::NothingToOverride),
            }
        }
        _ => Ok(()),
    }
}

/// The first of the state's approvals that this work lacks; if it lacks none, the last one again.
fn next_approval<'a>(workflow: &'a Workflow, run: &Run, mark: &Mark) -> Option<&'a Check> {
    let checks = run.state(workflow).checks.iter();
    let approvals: Vec<&Check> =
        checks.filter(|check| matches!(check.kind, CheckKind::Approval(_))).collect();
    let is_open = |check: &&&Check| {
        let was_skipped =
            run.latest(&check.id).is_some_and(|evidence| evidence.outcome == Outcome::Skipped);
        !was_skipped && run.approval(&check.id, mark).is_none()
    };
    approvals.iter().find(is_open).or(approvals.last()).copied()
}

fn failing(run: &Run) -> impl Iterator<Item = &Evidence> {
    let evidence = run.verdict.iter().flat_map(|verdict| &verdict.evidence);
    evidence.filter(|evidence| matches!(evidence.outcome, Outcome::Failed | Outcome::Undetermined))
}

impl Machine<'_> {
    pub(super) fn verb(&mut self, verb: Verb) -> Next {
        if check_verb(self.workflow, &self.run, &verb).is_err() {
            return Next::Rest;
        }
        let Verb { kind, by, note, steps, mark } = verb;
        self.records.push(Record::Verb {
            verb: kind.name().to_owned(),
            by: by.clone(),
            note: note.clone(),
        });
        let signature = Signature { by: by.clone(), note: note.clone(), time: self.now };
        let was_paused = self.run.status == Status::Paused;
        match kind {
            VerbKind::Pause => return self.halt(Halt::Paused { by }, &mark),
            VerbKind::Cancel => return self.halt(Halt::Cancelled { by, note }, &mark),
            VerbKind::Reject => return self.halt(Halt::Refused { by, note }, &mark),
            VerbKind::Approve => self.approve(signature, mark),
            VerbKind::Override if steps.is_empty() => self.waive(signature),
            VerbKind::Override => self.waive_steps(Override {
                checks: Vec::new(),
                listed: None,
                steps,
                waived: Vec::new(),
                signature,
            }),
            VerbKind::Resume => self.renew(&mark),
        }
        self.wake();
        self.run.visit.gate_first |= kind.vouches() && !was_paused;
        self.run.visit.undetermined = 0;
        self.run.stall = None;
        self.run.turn.blocks = 0;
        Next::Rest
    }

    fn approve(&mut self, signature: Signature, mark: Mark) {
        if let Some(check) = next_approval(self.workflow, &self.run, &mark) {
            self.run.approvals.push(Approval { check: check.id.clone(), mark, signature });
        }
    }

    fn waive(&mut self, signature: Signature) {
        // The steps that hold must go on holding, so it is the others that are waived and not their
        // check.
        let shown = self.run.job.lacking().filter(|step| step.standing.finding.is_some());
        let lacking: Vec<usize> = shown.map(|step| step.number).collect();
        let (of_steps, others): (Vec<&Evidence>, Vec<&Evidence>) = failing(&self.run)
            .partition(|evidence| self.is_about_steps(evidence) && !evidence.missing.is_empty());
        let steps = if of_steps.is_empty() { Vec::new() } else { lacking };
        let mut listed: Vec<String> =
            others.iter().flat_map(|evidence| evidence.missing.clone()).take(MOST_LISTED).collect();
        let more = others
            .iter()
            .map(|evidence| evidence.missing_count)
            .sum::<u64>()
            .saturating_sub(listed.len() as u64);
        listed.extend((more > 0 && !listed.is_empty()).then(|| format!("and {more} more")));
        // A gate of the first release kept no record of what it lacked.
        let is_recorded =
            others.iter().all(|evidence| self.run.job.failures.contains_key(&evidence.check.key()));
        let tree = self.run.verdict.as_ref().and_then(|verdict| verdict.mark.tree.clone());
        let (checks, mut waived): (Vec<_>, Vec<_>) = others
            .into_iter()
            .map(|evidence| (evidence.check.clone(), evidence.name.clone()))
            .unzip();
        for check in self.workflow.checks().filter(|check| checks.contains(&check.id)) {
            let failures = self.run.job.failures_of(&check.id);
            failures.waived.extend(std::mem::take(&mut failures.latest));
            failures.waived_on = tree.clone();
            // A failed run of the tests may have been of only some, so the next gate runs them all.
            let is_partial = |evidence: &Evidence| {
                check.kind.test_options().is_some() && evidence.outcome == Outcome::Failed
            };
            if let Some(evidence) = self
                .run
                .evidence
                .iter_mut()
                .find(|evidence| evidence.check == check.id && !is_partial(evidence))
            {
                evidence.outcome = Outcome::Waived;
            }
        }
        for breach in self.run.verdict.take().into_iter().flat_map(|verdict| verdict.breaches) {
            match breach {
                Breach::Stray { path, content, .. } => {
                    self.run.memory.excuse(
                        &path,
                        content,
                        Excuse::Overridden,
                        self.run.history.len(),
                    );
                    waived.push(format!("the change to {path}"));
                }
                Breach::TooManyFiles { .. } | Breach::TooManyLines { .. } => {
                    self.run.visit.limits_waived = true;
                    waived.push(format!("the size limit of `{}`", self.run.current_state));
                }
            }
        }
        self.waive_steps(Override {
            checks,
            listed: is_recorded.then_some(listed),
            steps,
            waived,
            signature,
        });
    }

    fn waive_steps(&mut self, mut waiver: Override) {
        for step in self.run.job.steps.iter_mut().filter(|step| waiver.steps.contains(&step.number))
        {
            step.standing = StepResult { status: StepStatus::Waived, ..StepResult::default() };
            waiver.waived.push(format!("step {}", step.number));
        }
        self.run.overrides.push(waiver);
    }

    fn renew(&mut self, mark: &Mark) {
        let spent = &mut self.run.spent;
        let visit = &mut self.run.visit;
        (spent.stops, spent.cost_usd, spent.model_turns, spent.unlimited_turns) = (0, 0.0, 0, 0);
        (spent.since, spent.halted_at, spent.calls_before) = (self.now, None, mark.calls);
        (visit.retries, visit.rebukes) = (0, 0);
        visit.gate_first |= matches!(self.run.halt, Some(Halt::Approval { .. } | Halt::CannotTell))
            || self.run.status == Status::Verifying;
    }
}
