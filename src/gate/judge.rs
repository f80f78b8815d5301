//! The `judge` check: a fresh process rates each criterion, and cites its evidence.
//! It runs only once every deterministic check holds, so it can never overrule one.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::model::{self, Question};
use super::{Bench, Finding};
use crate::report::prompt;
use crate::workflow::{Check, Span};

#[derive(Deserialize)]
pub struct Judgement {
    pub criteria: Vec<Rating>,
    outcome: Option<String>,
    process: Option<String>,
    obstacle: Option<Obstacle>,
    #[serde(default)]
    side_effects: Vec<String>,
}

#[derive(Deserialize)]
pub struct Rating {
    pub met: bool,
    pub evidence: String,
}

#[derive(Deserialize)]
struct Obstacle {
    what: String,
    outside_control: bool,
}

pub fn check(bench: &mut Bench, check: &Check, criteria: &[String], timeout: Span) -> Result<Finding> {
    let steps = bench.job.required().filter(|step| step.standing.status.holds()).map(prompt::step_criterion);
    let criteria: Vec<String> = criteria.iter().cloned().chain(steps).collect();
    let (judgement, log) = ask(bench, check, &criteria, timeout)?;
    let finding = judgement.map(|judgement| finding(&judgement, &criteria)).unwrap_or_else(|why| {
        Finding::undetermined(format!("the judge gave no usable answer: {why:#}")).advise("The next gate asks again.")
    });
    Ok(Finding { log: Some(log), ..finding })
}

/// The judge's answer, with one rating for each criterion, and its log.
pub fn ask(
    bench: &mut Bench,
    check: &Check,
    criteria: &[String],
    timeout: Span,
) -> Result<(Result<Judgement>, String)> {
    let events = bench.gate.project.events(bench.run);
    let is_replaced = |old: &&crate::run::Evidence| bench.gathered.iter().any(|new| new.check == old.check);
    let results: Vec<_> = bench.run.evidence.iter().filter(|old| !is_replaced(old)).chain(&bench.gathered).collect();
    let prompt = prompt::judge(criteria, &model::dossier(bench)?, &results, &events);
    let mut answers = model::ask(bench, check, &[Question { lens: "judge".into(), prompt }], timeout)?;
    Ok((answers.texts.remove(0).and_then(|text| read(&text, criteria)), answers.log))
}

fn read(text: &str, criteria: &[String]) -> Result<Judgement> {
    let judgement: Judgement = model::extract(text, "criteria")?;
    let ratings = &judgement.criteria;
    ensure!(ratings.len() == criteria.len(), "it rated {} criteria of {}", ratings.len(), criteria.len());
    ensure!(ratings.iter().all(|rating| !rating.evidence.trim().is_empty()), "it cited no evidence for a rating");
    Ok(judgement)
}

fn finding(judgement: &Judgement, criteria: &[String]) -> Finding {
    let ratings = &judgement.criteria;
    let rated = |met| -> Vec<String> {
        let rated = criteria.iter().zip(ratings).filter(|(_, rating)| rating.met == met);
        rated.map(|(criterion, rating)| format!("{criterion}: {}", rating.evidence.trim())).collect()
    };
    let summary = format!("{} of {} criteria met", rated(true).len(), criteria.len());
    let obstacle = judgement.obstacle.as_ref().map(|obstacle| {
        let whose = if obstacle.outside_control { "outside" } else { "within" };
        format!("obstacle, {whose} the agent's control: {}", obstacle.what)
    });
    let finding = match rated(false) {
        unmet if unmet.is_empty() => Finding::passed(summary),
        unmet => Finding::failed(summary).lacking(unmet),
    };
    finding
        .noting(rated(true).iter().map(|met| format!("met: {met}")))
        .noting(judgement.outcome.iter().map(|text| format!("outcome: {text}")))
        .noting(judgement.process.iter().map(|text| format!("process: {text}")))
        .noting(obstacle)
        .noting(judgement.side_effects.iter().map(|text| format!("side effect: {text}")))
}
