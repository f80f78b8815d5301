//! A concern is sent back until the agent has been shown it and has given a reason. The workflow's
//! `unproven` says what that reason earns.

use anyhow::{Context, Result};

use super::{Bench, Purpose, judge};
use crate::report::prompt;
use crate::run::{ClaimKind, Concern, Ruling};
use crate::workflow::{Check, DEFAULT_TIMEOUT, Unproven};

pub struct Raised {
    pub id: String,
    pub fact: String,
    /// Where the agent's own line gives it.
    pub reason: Option<String>,
    /// Whether the agent is asked once more for the work, although it gave a reason.
    pub is_sent_back: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Settlement {
    Unexplained,
    Shown { reason: String },
    Judged { reason: String, ruling: Ruling },
    AwaitsJudge { reason: String },
    AwaitsPerson { reason: String },
}

/// Replaces the job's concerns with these, keeping the reasons that stand.
pub fn raise(bench: &mut Bench, raised: Vec<Raised>) {
    let (project, run) = (bench.gate.project, bench.run);
    let claim = if bench.gate.purpose == Purpose::Trial { project.claim(run) } else { run.claim.clone() };
    let claim = claim.filter(|claim| claim.kind == ClaimKind::Done);
    let shown = project.shown(run);
    let earlier = std::mem::take(&mut bench.job.concerns);
    for Raised { id, fact, reason, is_sent_back } in raised {
        let old = earlier.iter().find(|old| old.id == id);
        let claimed = claim.as_ref().filter(|claim| claim.answers.contains(&id)).and_then(|claim| claim.text.clone());
        let is_own_line = reason.is_some();
        let reason = match reason {
            Some(own) => (!is_sent_back || shown.contains(&id)).then_some(own),
            None => claimed.or_else(|| old?.reason.clone()),
        };
        let ruling = old.and_then(|old| old.ruling.clone());
        let ruling = ruling.filter(|ruling| bench.memory.are_alike(ruling.tree.as_ref(), bench.mark.tree.as_ref()));
        bench.job.concerns.push(Concern { id, fact, is_own_line, reason, ruling });
    }
}

pub fn settlement(bench: &Bench, concern: &Concern) -> Settlement {
    let Some(reason) = concern.reason.clone() else {
        return Settlement::Unexplained;
    };
    match (bench.run.unproven(bench.gate.workflow), concern.ruling.clone()) {
        (Unproven::Show, _) => Settlement::Shown { reason },
        (Unproven::Ask, _) => Settlement::AwaitsPerson { reason },
        // Without git there is no diff to show a judge.
        (Unproven::Judge, _) if bench.memory.origin.is_none() => Settlement::AwaitsPerson { reason },
        (Unproven::Judge, Some(ruling)) => Settlement::Judged { reason, ruling },
        (Unproven::Judge, None) => Settlement::AwaitsJudge { reason },
    }
}

/// Has one fresh process weigh all the reasons that await it.
pub fn ask_judge(bench: &mut Bench, check: &Check) -> Result<()> {
    let awaiting =
        |index: &usize| matches!(settlement(bench, &bench.job.concerns[*index]), Settlement::AwaitsJudge { .. });
    let open: Vec<usize> = (0..bench.job.concerns.len()).filter(awaiting).collect();
    if open.is_empty() {
        return Ok(());
    }
    let criteria: Vec<String> =
        open.iter().map(|index| prompt::concern_criterion(&bench.job.concerns[*index])).collect();
    let judgement = judge::ask(bench, check, &criteria, DEFAULT_TIMEOUT)?.0;
    let judgement = judgement.context("the judge of the agent's reasons gave no usable answer")?;
    for (index, rating) in open.into_iter().zip(judgement.criteria) {
        let ruling = Ruling { tree: bench.mark.tree.clone(), is_convinced: rating.met, why: rating.evidence };
        bench.job.concerns[index].ruling = Some(ruling);
    }
    Ok(())
}
