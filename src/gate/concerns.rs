//! A concern is sent back until the agent has been shown it and has given a reason. The workflow's
//! `unproven` says what that reason earns.

use anyhow::{Context, Result};
use indexmap::{IndexMap, IndexSet};

use super::checks::judge;
use super::suite::old_tests::Severity;
use super::{Bench, Finding, Lack, Purpose};
use crate::report::{concerns as wording, prompt};
use crate::rules::run::{Claim, ClaimKind, Concern, Evidence, Halt, Job, Outcome, Pass, Ruling};
use crate::rules::workflow::{Check, CheckId, CheckKind, DEFAULT_TIMEOUT, Unproven};

/// The kind of the concerns about open items.
pub const TO_DO: &str = "to do";
/// The kind of the concerns about a command that fails as it did at the start.
pub const FAILED_BEFORE: &str = "failed before";
const MOST_OF_A_KIND: usize = 3;

pub struct Raised {
    pub id: String,
    pub fact: String,
    /// Where the agent's own line gives it.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Settlement {
    Unexplained,
    AskedFor,
    Shown { reason: String },
    Judged { reason: String, ruling: Ruling },
    AwaitsJudge { reason: String },
    AwaitsPerson { reason: String },
}

/// What a check has found beside its command's own result.
#[derive(Default)]
pub struct Doubts {
    /// Each fails the check.
    pub lacks: Vec<Lack>,
    pub concerns: Vec<Raised>,
    pub notes: Vec<String>,
}

impl Raised {
    pub fn new(id: String, fact: String) -> Self {
        Self { id, fact, reason: None }
    }
}

impl Doubts {
    pub fn len(&self) -> usize {
        self.lacks.len() + self.concerns.len() + self.notes.len()
    }

    pub fn add(&mut self, severity: Severity, id: String, fact: String) {
        match severity {
            Severity::Nothing => {}
            Severity::Note => self.notes.push(fact),
            Severity::Concern => self.concerns.push(Raised::new(id, fact)),
            Severity::Fails => self.lacks.push(Lack::new(&id, fact)),
        }
    }

    /// Facts of one kind, each with its subject. Many concerns or notes would drown the rest, so they are summed up.
    pub fn add_all(&mut self, severity: Severity, kind: &str, mut facts: Vec<(String, String)>) {
        let is_summed_up = severity != Severity::Fails && facts.len() > MOST_OF_A_KIND + 1;
        let rest = facts.split_off(if is_summed_up { MOST_OF_A_KIND } else { facts.len() });
        for (subject, fact) in facts {
            self.add(severity, format!("{kind} {subject}"), fact);
        }
        if !rest.is_empty() {
            let subjects: Vec<String> = rest.into_iter().map(|(subject, _)| subject).collect();
            let id = format!("{kind} {}", Lack::unlisted(&subjects.join("\n")).key);
            self.add(severity, id, wording::likewise(&subjects));
        }
    }
}

/// What a concern is where no reason can be given.
pub fn concern_or(bench: &Bench, otherwise: Severity) -> Severity {
    if bench.takes_reasons() { Severity::Concern } else { otherwise }
}

fn claim(bench: &Bench) -> Option<Claim> {
    let claim = match bench.gate.purpose {
        Purpose::Trial | Purpose::Command => bench.gate.project.claim(bench.run),
        Purpose::Claim | Purpose::Verify => bench.run.claim.clone(),
    };
    claim.filter(|claim| claim.kind == ClaimKind::Done)
}

/// Gives the claim's reason to the concerns that it answers, since this gate may not get as far as raising them.
pub fn take_reasons(bench: &mut Bench) {
    let Some(Claim { text: Some(reason), answers, .. }) = claim(bench) else {
        return;
    };
    // A reason that was good enough stays: a later claim is mostly about something else.
    let is_open = |concern: &Concern| {
        !matches!(
            settlement(bench, concern),
            Settlement::Shown { .. }
                | Settlement::Judged { ruling: Ruling { is_convinced: true, .. }, .. }
        )
    };
    let open: Vec<bool> = bench.job.concerns.iter().map(is_open).collect();
    for (concern, is_open) in bench.job.concerns.iter_mut().zip(open) {
        if is_open && !concern.is_own_line && answers.contains(&concern.id) {
            concern.reason = Some(reason.clone());
        }
    }
}

/// Replaces the concerns of `owner` with these, keeping the reasons that stand. The steps have no owner.
pub fn raise(bench: &mut Bench, owner: Option<&CheckId>, raised: Vec<Raised>) {
    let claim = claim(bench);
    let earlier = bench.job.concerns.clone();
    bench.job.concerns.retain(|concern| concern.check.as_ref() != owner);
    for Raised { id, fact, reason } in raised {
        let old = earlier.iter().find(|old| old.id == id);
        let claimed = claim
            .as_ref()
            .filter(|claim| claim.answers.contains(&id))
            .and_then(|claim| claim.text.clone());
        let is_own_line = reason.is_some();
        let reason = reason.or_else(|| old.and_then(|old| old.reason.clone())).or(claimed);
        let ruling = old.and_then(|old| old.ruling.clone());
        let ruling = ruling.filter(|ruling| {
            bench.memory.are_alike(ruling.tree.as_ref(), bench.mark.tree.as_ref())
        });
        let asked_for = asked_for(&bench.job, &id);
        bench.job.concerns.push(Concern {
            id,
            check: owner.cloned(),
            fact,
            is_own_line,
            reason,
            ruling,
            asked_for,
        });
    }
}

fn asked_for(job: &Job, id: &str) -> Option<String> {
    job.reading.as_ref()?.asked_for.get(id).cloned()
}

/// The ids of those that a request can call for. A command that fails is never the reader's to pass.
pub fn for_reader(bench: &Bench) -> Vec<String> {
    let of_checks = bench.job.concerns.iter().filter(|concern| concern.check.is_some());
    let ids: IndexSet<&String> = of_checks.map(|concern| &concern.id).collect();
    ids.into_iter()
        .filter(|id| !id.starts_with(TO_DO) && !id.starts_with(FAILED_BEFORE))
        .cloned()
        .collect()
}

/// Weighs this gate's checks again, where a new reading has changed its mind on their concerns.
pub fn follow_reading(bench: &mut Bench) {
    let mut owners = Vec::new();
    for index in 0..bench.job.concerns.len() {
        let asked_for = asked_for(&bench.job, &bench.job.concerns[index].id);
        let concern = &mut bench.job.concerns[index];
        if concern.asked_for.is_some() != asked_for.is_some() {
            owners.extend(concern.check.clone());
        }
        concern.asked_for = asked_for;
    }
    for check in bench.gate.workflow.checks().filter(|check| owners.contains(&check.id)) {
        if let Some(index) = bench.gathered.iter().position(|found| found.check == check.id) {
            bench.gathered[index] = bench.try_check(check);
        }
    }
}

/// `finding` is what the check amounts to apart from its concerns.
pub fn settle(
    bench: &mut Bench,
    check: &Check,
    finding: Finding,
    raised: Vec<Raised>,
) -> Result<Finding> {
    let mut finding = finding.less_waived(&bench.job.failures_of(&check.id).waived);
    let (waived, raised): (Vec<Raised>, Vec<Raised>) = raised
        .into_iter()
        .partition(|concern| bench.is_waived(check, &Lack::unlisted(&concern.id)));
    if finding.is_passed() && !waived.is_empty() {
        finding.outcome = Outcome::Waived;
    }
    raise(bench, Some(&check.id), raised);
    // Only a command that failed has an excerpt, and its cause may be mended outside the tree.
    let is_green = finding.is_passed() && finding.excerpt.is_none();
    let pass = Pass {
        tree: bench.mark.tree.clone(),
        summary: finding.summary.clone(),
        caveats: finding.caveats.clone(),
    };
    bench.job.failures_of(&check.id).beside_concerns = is_green.then_some(pass);
    weigh_reasons(bench, check, finding)
}

/// The check's result without running it again, if the tree is the same and all that it lacked was reasons.
pub fn answered(bench: &mut Bench, check: &Check) -> Result<Option<Finding>> {
    let is_same_tree = |tree: &Option<String>| {
        tree.is_some() && bench.memory.are_alike(tree.as_ref(), bench.mark.tree.as_ref())
    };
    let of_this_gate = bench.gathered.iter().find(|found| found.check == check.id);
    let earlier = bench
        .run
        .latest(&check.id)
        .filter(|last| last.has_only_concerns && is_same_tree(&last.mark.tree));
    let last = of_this_gate.or(earlier);
    let is_declared = matches!(check.kind, CheckKind::DeclaredTests { .. });
    // The to-do list is no part of the tree.
    let is_answered = of_this_gate.is_some()
        || own(bench, check).all(|concern| concern.is_answered() && !concern.id.starts_with(TO_DO));
    let failures =
        bench.job.failures.get(&check.id.key()).filter(|failures| failures.waived.is_empty());
    let pass = failures.and_then(|failures| failures.beside_concerns.clone());
    let pass = pass.filter(|pass| is_answered && !is_declared && is_same_tree(&pass.tree));
    let Some((last, Pass { summary, caveats, .. })) = last.cloned().zip(pass) else {
        return Ok(None);
    };
    let Evidence { notes, excerpt, command, log, tests_passed, basis, .. } = last;
    let finding = Finding {
        caveats,
        notes,
        excerpt,
        command,
        log,
        tests_passed,
        basis: Some(basis),
        ..Finding::passed(summary)
    };
    weigh_reasons(bench, check, finding).map(Some)
}

fn weigh_reasons(bench: &mut Bench, check: &Check, finding: Finding) -> Result<Finding> {
    let others_hold =
        bench.gathered.iter().all(|found| found.outcome.holds() || found.check == check.id);
    let all_else_holds = finding.outcome.holds() && others_hold;
    if all_else_holds
        && bench.gate.purpose.asks_models()
        && own(bench, check).all(Concern::is_answered)
    {
        ask_judge(bench, check, Some(&check.id))?;
    }
    let settled: Vec<(&Concern, Settlement)> =
        own(bench, check).map(|concern| (concern, settlement(bench, concern))).collect();
    Ok(with_concerns(finding, &settled))
}

fn own<'a>(bench: &'a Bench, check: &'a Check) -> impl Iterator<Item = &'a Concern> {
    bench.job.concerns.iter().filter(|concern| concern.check.as_ref() == Some(&check.id))
}

fn with_concerns(mut finding: Finding, settled: &[(&Concern, Settlement)]) -> Finding {
    let (mut lacks, mut facts_by_reason) = (Vec::new(), IndexMap::<String, Vec<&str>>::new());
    let (mut is_agents_turn, mut awaits_judge) = (false, false);
    for (concern, settlement) in settled {
        let (id, fact) = (&concern.id, &concern.fact);
        match settlement {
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

pub fn settlement(bench: &Bench, concern: &Concern) -> Settlement {
    if concern.asked_for.is_some() {
        return Settlement::AskedFor;
    }
    let Some(reason) = concern.reason.clone() else {
        return Settlement::Unexplained;
    };
    match (bench.run.unproven(bench.gate.workflow), concern.ruling.clone()) {
        (Unproven::Show, _) => Settlement::Shown { reason },
        (Unproven::Ask, _) => Settlement::AwaitsPerson { reason },
        // Without git there is no diff to show a judge.
        (Unproven::Judge, _) if bench.memory.origin.is_none() => {
            Settlement::AwaitsPerson { reason }
        }
        (Unproven::Judge, Some(ruling)) => Settlement::Judged { reason, ruling },
        (Unproven::Judge, None) => Settlement::AwaitsJudge { reason },
    }
}

/// Has one fresh process weigh all of the owner's reasons that await it.
pub fn ask_judge(bench: &mut Bench, check: &Check, owner: Option<&CheckId>) -> Result<()> {
    let awaiting = |index: &usize| {
        let concern = &bench.job.concerns[*index];
        concern.check.as_ref() == owner
            && matches!(settlement(bench, concern), Settlement::AwaitsJudge { .. })
    };
    let open: Vec<usize> = (0..bench.job.concerns.len()).filter(awaiting).collect();
    if open.is_empty() {
        return Ok(());
    }
    let criteria: Vec<String> =
        open.iter().map(|index| prompt::concern_criterion(&bench.job.concerns[*index])).collect();
    let judgement = judge::ask(bench, check, &criteria, DEFAULT_TIMEOUT)?.0;
    let judgement = judgement.context("the judge of the agent's reasons gave no usable answer")?;
    for (index, rating) in open.into_iter().zip(judgement.criteria) {
        let ruling = Ruling {
            tree: bench.mark.tree.clone(),
            is_convinced: rating.met,
            why: rating.evidence,
        };
        bench.job.concerns[index].ruling = Some(ruling);
    }
    Ok(())
}
