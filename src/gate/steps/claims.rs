//! Brings the agent's lines and the reader's opinions together, step by step.

use std::collections::BTreeMap;

use anyhow::Result;

use super::HeldBy;
use super::checks;
use super::lines::{self, Author, Claim, Tried};
use super::proof::ruling::{self, Pointed};
use super::proof::{self, LineResult, Ruled};
use super::settle::ListSetAside;
use crate::gate::Context;
use crate::report::text::one_line;
use crate::rules::reading;
use crate::rules::request::proofs::{Proof, ProofLine, Sheet};
use crate::rules::request::{self, Asks, Kind};
use crate::rules::run::{About, Opinion, Reading, Step, StepStatus, StepVerdict};
use crate::rules::workflow::Check;

const MOST_LINES: usize = 20;

/// Rules on each step that is required, by its number.
pub fn rule(
    context: &Context,
    check: &Check,
    sheet: &Sheet,
    set_aside: &[ListSetAside],
    held_by: HeldBy,
) -> Result<(BTreeMap<usize, Ruled>, Tried)> {
    let steps = Vec::from_iter(context.job.steps.iter().filter(|step| {
        step.standing.status != StepStatus::Waived
            && set_aside.iter().all(|aside| aside.list != step.list)
    }));
    let earlier = context.job.reading.as_ref();
    let reading = if held_by == HeldBy::Reading { earlier } else { None };
    let opinions: Vec<Option<Opinion>> =
        steps.iter().map(|step| opinion_on(step, reading)).collect();

    let own = steps.iter().zip(&opinions).map(|(step, opinion)| Claim {
        asks: Asks::of(step),
        lines: sheet.lines.get(&step.number).cloned().unwrap_or_default(),
        author: if opinion.is_some() || earlier.is_some() {
            Author::AgentBesideReader
        } else {
            Author::Agent
        },
    });
    let pointed = steps.iter().zip(&opinions).flat_map(|(step, opinion)| {
        let lines = opinion.iter().flat_map(lines_in_files);
        lines.map(|line| Claim { asks: Asks::of(step), lines: vec![line], author: Author::Reader })
    });
    let claims: Vec<Claim> = own.chain(pointed).collect();
    let (mut results, tried) = lines::try_all(context, check, &claims)?;
    let mut in_files = BTreeMap::<usize, Vec<(String, LineResult)>>::new();
    for (claim, results) in claims[steps.len()..].iter().zip(results.split_off(steps.len())) {
        let line = written(&claim.lines).concat();
        log::debug!("the reader's `{line}`: {results:?}");
        in_files
            .entry(claim.asks.step.number)
            .or_default()
            .extend(results.into_iter().map(|result| (line.clone(), result)));
    }
    let by_lines = proof::rule(&steps, results);

    let mut all = BTreeMap::new();
    for (index, mut ruled) in by_lines.into_iter().enumerate() {
        let Claim { asks, lines, .. } = &claims[index];
        let step = asks.step;
        ruled.standing.proof = written(lines);
        match &opinions[index] {
            Some(opinion) => {
                let in_files = in_files.remove(&step.number).unwrap_or_default();
                let pointed = Pointed { in_files, checks: try_checks(context, check, opinion) };
                let is_heard =
                    reading.is_some_and(|reading| reading.heard_word.contains(&step.number));
                ruled = ruling::rule(opinion, pointed, ruled, is_heard);
            }
            None if held_by == HeldBy::LaterReading
                && !ruled.is_refuted
                && !ruled.standing.status.holds() =>
            {
                ruled = Ruled::new(StepStatus::Open, "left to the reader");
                ruled.standing.awaits_last_look = true;
            }
            None if lines.is_empty()
                && ruled.standing.status == StepStatus::Open
                && !ruled.is_refuted =>
            {
                ruled.standing.finding = Some(why_unproven(step, sheet, reading.is_some()));
            }
            None if ruled.standing.status.holds() && held_by == HeldBy::LinesInstead => {
                let opinion = earlier.and_then(|earlier| earlier.opinion_on(step));
                if let Some(lack) =
                    opinion.filter(|opinion| opinion.verdict == StepVerdict::Missing)
                {
                    ruled.standing.caveat =
                        Some(format!("the reader said \"{}\", and could not look again", lack.why));
                }
            }
            None => {}
        }
        if opinions[index].is_none() || asks.kind == Kind::Ships {
            ruled.standing.taken_as = asks.kind.name().map(str::to_owned);
        }
        all.insert(step.number, ruled);
    }
    Ok((all, tried))
}

/// A step that only ships is for its checks to decide, with or without a reader.
fn opinion_on(step: &Step, reading: Option<&Reading>) -> Option<Opinion> {
    let opinion = reading.and_then(|reading| reading.opinion_on(step)).cloned();
    let knows_better = |opinion: &Opinion| match opinion.verdict {
        StepVerdict::Withdrawn => true,
        StepVerdict::Missing => !step.detail.is_empty(),
        // A bare "push" may be a stack's.
        _ => !step.text.contains(' ') && lines_in_files(opinion).next().is_some(),
    };
    if Asks::of(step).kind != Kind::Ships || opinion.as_ref().is_some_and(knows_better) {
        return opinion;
    }
    let proof = request::shipping(&step.text).iter().map(|name| format!("check: {name}")).collect();
    let about = About::Number(step.number);
    Some(Opinion {
        about,
        verdict: StepVerdict::Done,
        proof,
        why: String::new(),
        is_carried: false,
    })
}

fn lines_in_files(opinion: &Opinion) -> impl Iterator<Item = ProofLine> {
    reading::lines(opinion).filter(|line| match opinion.verdict {
        StepVerdict::Done | StepVerdict::Differs => !matches!(line.proof, Proof::Check(_)),
        StepVerdict::Missing => line.proof.is_sweep(),
        _ => false,
    })
}

fn try_checks(context: &Context, check: &Check, opinion: &Opinion) -> Vec<(String, LineResult)> {
    if matches!(opinion.verdict, StepVerdict::Missing | StepVerdict::Withdrawn) {
        return Vec::new();
    }
    let is_given = |name: &&str| {
        reading::lines(opinion).any(|line| line.proof == Proof::Check((*name).into()))
    };
    let names = request::SHIPPING_CHECKS.into_iter().filter(is_given);
    names.map(|name| (format!("check: {name}"), checks::try_asked(context, check, name))).collect()
}

fn written(lines: &[ProofLine]) -> Vec<String> {
    lines.iter().take(MOST_LINES).map(|line| one_line(&line.written, 300)).collect()
}

fn why_unproven(step: &Step, sheet: &Sheet, was_read: bool) -> String {
    match sheet.remarks.get(&step.number) {
        Some(remark) => {
            format!(
                "\"{}\" is no proof; a line starts with `test:`, `file:` or the like",
                one_line(remark, 60)
            )
        }
        None if was_read => "the reader gave no verdict on it, so it needs a line".into(),
        None => "no proof yet".into(),
    }
}
