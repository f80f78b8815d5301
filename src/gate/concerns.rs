//! A concern is sent back until the agent has been shown it and has given a reason. The workflow's
//! `unproven` says what that reason earns.

use anyhow::{Context as _, Result};
use indexmap::{IndexMap, IndexSet};

use super::checks::judge;
use super::suite::old_tests::Severity;
use super::{Context, Finding, Lack, Purpose, Update};
use crate::report::text::one_line;
use crate::report::{concerns as wording, prompt};
use crate::rules::concern::{ConcernKind, Settlement};
use crate::rules::run::{Claim, ClaimKind, Concern, Evidence, Halt, Outcome, Ruling};
use crate::rules::workflow::{Check, CheckId, CheckKind, DEFAULT_TIMEOUT};

const MOST_OF_A_KIND: usize = 3;

/// What a check has found beside its command's own result.
#[derive(Default)]
pub struct Remarks {
    /// Each fails the check.
    pub lacks: Vec<Lack>,
    pub concerns: Vec<Concern>,
    pub notes: Vec<String>,
    pub covers_todos: bool,
    pub updates: Vec<Update>,
}

impl Remarks {
    pub fn len(&self) -> usize {
        self.lacks.len() + self.concerns.len() + self.notes.len()
    }

    pub fn add(&mut self, severity: Severity, concern: Concern) {
        match severity {
            Severity::Nothing => {}
            Severity::Note => self.notes.push(concern.fact),
            Severity::Concern => self.concerns.push(concern),
            Severity::Fails => self.lacks.push(Lack::new(&concern.id, concern.fact)),
        }
    }

    /// Facts of one kind, each with its subject. Many concerns or notes would drown the rest, so
    /// they are summed up.
    pub fn add_all(
        &mut self,
        severity: Severity,
        kind: ConcernKind,
        mut facts: Vec<(String, String)>,
    ) {
        let is_summed_up = severity != Severity::Fails && facts.len() > MOST_OF_A_KIND + 1;
        let rest = facts.split_off(if is_summed_up { MOST_OF_A_KIND } else { facts.len() });
        for (subject, fact) in facts {
            self.add(severity, Concern::about(kind, &subject, fact));
        }
        if !rest.is_empty() {
            let subjects: Vec<String> = rest.into_iter().map(|(subject, _)| subject).collect();
            let subject = Lack::unlisted(&subjects.join("\n")).key;
            self.add(severity, Concern::about(kind, &subject, wording::likewise(&subjects)));
        }
    }
}

/// What a concern is where no reason can be given.
pub fn concern_or(context: &Context, otherwise: Severity) -> Severity {
    if context.takes_reasons() { Severity::Concern } else { otherwise }
}

/// Adds the agent's open to-do items to a finding that covers them.
pub fn with_todos(context: &Context, mut finding: Finding) -> Finding {
    // The command that waits may itself be on that list.
    if !finding.covers_todos || context.purpose == Purpose::Command {
        return finding;
    }
    let open = context.project.open_todos(context.run).into_iter().map(|item| {
        let fact =
            format!("the agent's own to-do list still has \"{}\" open", one_line(&item, 160));
        (item, fact)
    });
    let mut remarks = Remarks::default();
    remarks.add_all(concern_or(context, Severity::Note), ConcernKind::ToDo, open.collect());
    finding.concerns.get_or_insert_default().extend(remarks.concerns);
    finding.noting(remarks.notes)
}

fn claim(context: &Context) -> Option<Claim> {
    let claim = match context.purpose {
        Purpose::DryRun | Purpose::Command => context.project.claim(context.run),
        Purpose::Claim | Purpose::Verify => context.run.claim.clone(),
    };
    claim.filter(|claim| claim.kind == ClaimKind::Done)
}

/// The job's concerns, with the claim's reason given to those that it answers.
pub fn with_claimed_reasons(context: &Context) -> Vec<Concern> {
    let mut concerns = context.job.concerns.clone();
    let Some(Claim { text: Some(reason), answers, .. }) = claim(context) else {
        return concerns;
    };
    for concern in &mut concerns {
        // A reason that was good enough stays: a later claim is mostly about something else.
        let is_settled = matches!(
            settlement(context, concern),
            Settlement::Shown { .. }
                | Settlement::Judged { ruling: Ruling { is_convinced: true, .. }, .. }
        );
        if !is_settled && !concern.is_own_line && answers.contains(&concern.id) {
            concern.reason = Some(reason.clone());
        }
    }
    concerns
}

/// The job's concerns, with these in place of `owner`'s. Reasons that stand are kept. The steps
/// have no owner.
pub fn raise(context: &Context, owner: Option<&CheckId>, raised: Vec<Concern>) -> Vec<Concern> {
    let claim = claim(context);
    let job = &context.job;
    let mut concerns = job.concerns.clone();
    concerns.retain(|concern| concern.check.as_ref() != owner);
    for mut concern in raised {
        concern.check = owner.cloned();
        concern.is_own_line = concern.reason.is_some();
        if let Some(old) = job.concerns.iter().find(|old| old.id == concern.id) {
            concern.reason = concern.reason.or(old.reason.clone());
            concern.ruling = old.ruling.clone().filter(|it| context.is_current(it.tree.as_ref()));
        }
        if let Some(claim) = claim.as_ref().filter(|claim| claim.answers.contains(&concern.id)) {
            concern.reason = concern.reason.or(claim.text.clone());
        }
        concern.asked_for =
            job.reading.as_ref().and_then(|it| it.asked_for.get(&concern.id).cloned());
        let reason = concern.reason.as_deref().unwrap_or("none yet");
        log::debug!("concern: {}; the agent's reason: {reason}", concern.fact);
        concerns.push(concern);
    }
    concerns
}

/// The ids of those that a request can call for. A command that fails is never the reader's to
/// pass.
pub fn for_reader(context: &Context) -> Vec<String> {
    let concerns = context.job.concerns.iter().filter(|concern| {
        concern.check.is_some()
            && !concern.is(ConcernKind::ToDo)
            && !concern.is(ConcernKind::FailedBefore)
    });
    IndexSet::<_>::from_iter(concerns.map(|concern| concern.id.clone())).into_iter().collect()
}

/// The check's result without running it again, if the tree is the same and all that it lacked was
/// reasons.
pub fn answered(context: &Context, check: &Check) -> Option<Finding> {
    let is_current = |tree: &Option<String>| tree.is_some() && context.is_current(tree.as_ref());
    let failures = context.job.failures.get(&check.id.key())?;
    let pass = failures.beside_concerns.clone().filter(|pass| is_current(&pass.tree))?;
    if !failures.waived.is_empty() || matches!(check.kind, CheckKind::DeclaredTests { .. }) {
        return None;
    }
    let last = context.evidence(check).or_else(|| {
        // The to-do list is no part of the tree.
        let is_answered = of(context, check)
            .all(|concern| concern.is_answered() && !concern.is(ConcernKind::ToDo));
        context
            .run
            .latest(&check.id)
            .filter(|last| is_answered && last.has_only_concerns && is_current(&last.mark.tree))
    })?;
    let Evidence { notes, excerpt, command, log, tests_passed, basis, .. } = last.clone();
    Some(Finding {
        caveats: pass.caveats,
        notes,
        excerpt,
        command,
        log,
        tests_passed,
        basis: Some(basis),
        ..Finding::passed(pass.summary)
    })
}

pub fn of<'a>(context: &'a Context, check: &'a Check) -> impl Iterator<Item = &'a Concern> {
    context.job.concerns.iter().filter(|concern| concern.check.as_ref() == Some(&check.id))
}

/// What `finding` amounts to, given how the check's concerns stand.
pub fn add_to(mut finding: Finding, context: &Context, check: &Check) -> Finding {
    let mut lacks = Vec::new();
    let mut facts_by_reason = IndexMap::<String, Vec<&str>>::new();
    let mut is_agents_turn = false;
    let mut awaits_judge = false;
    for concern @ Concern { id, fact, .. } in of(context, check) {
        match &settlement(context, concern) {
            Settlement::Unexplained => {
                is_agents_turn = true;
                lacks.push(Lack::new(id, fact.clone()));
            }
            Settlement::Judged { ruling, .. } if !ruling.is_convinced => {
                is_agents_turn = true;
                lacks.push(Lack::new(id, wording::unconvinced(fact, &ruling.why)));
            }
            Settlement::AwaitsPerson { reason } => {
                lacks.push(Lack::new(id, wording::caveat(&[fact], &wording::reason(reason, false))))
            }
            Settlement::AskedFor => {}
            Settlement::AwaitsJudge { .. } => awaits_judge = true,
            Settlement::Shown { reason } => {
                facts_by_reason.entry(wording::reason(reason, false)).or_default().push(fact)
            }
            Settlement::Judged { reason, .. } => {
                facts_by_reason.entry(wording::reason(reason, true)).or_default().push(fact)
            }
        }
    }
    finding
        .caveats
        .extend(facts_by_reason.iter().map(|(reason, facts)| wording::caveat(facts, reason)));
    if finding.outcome.holds() && (awaits_judge || !lacks.is_empty()) {
        finding = Finding {
            outcome: if lacks.is_empty() { Outcome::NotRun } else { Outcome::Failed },
            summary: wording::summary(&finding.summary, lacks.len(), is_agents_turn),
            halt: (!is_agents_turn && !lacks.is_empty()).then_some(Halt::Unproven),
            has_only_concerns: true,
            missing: Vec::new(),
            missing_count: 0,
            ..finding
        };
    }
    if is_agents_turn {
        finding = finding.advise(wording::UNDO_OR_EXPLAIN);
    }
    finding.with(lacks)
}

pub fn settlement(context: &Context, concern: &Concern) -> Settlement {
    concern.settlement(context.run.unproven(context.workflow), context.memory.origin.is_some())
}

/// The job's concerns, after one fresh process has ruled on all of the owner's reasons that await
/// it.
pub fn ask_judge(
    context: &Context,
    check: &Check,
    owner: Option<&CheckId>,
) -> Result<Vec<Concern>> {
    let mut concerns = context.job.concerns.clone();
    let open = Vec::from_iter(concerns.iter_mut().filter(|concern| {
        concern.check.as_ref() == owner
            && matches!(settlement(context, concern), Settlement::AwaitsJudge { .. })
    }));
    if open.is_empty() {
        return Ok(concerns);
    }
    let criteria = Vec::from_iter(open.iter().map(|concern| prompt::concern_criterion(concern)));
    let judgement = judge::ask(context, check, &criteria, DEFAULT_TIMEOUT)?.0;
    let judgement = judgement.context("the judge of the agent's reasons gave no usable answer")?;
    for (concern, rating) in open.into_iter().zip(judgement.criteria) {
        let tree = context.mark.tree.clone();
        concern.ruling = Some(Ruling { tree, is_convinced: rating.met, why: rating.evidence });
    }
    Ok(concerns)
}
