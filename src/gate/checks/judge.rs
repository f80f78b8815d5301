//! The `judge` check: a fresh process rates each criterion, and cites its evidence.
//! It runs only once every deterministic check holds, so it can never overrule one.

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::gate::model::{self, Question};
use crate::gate::{Context, Finding};
use crate::hosts::headless::Role;
use crate::parse::patterns::pattern;
use crate::report::prompt;
use crate::report::summary::SIDE_EFFECT;
use crate::report::text::one_line;
use crate::rules::run::StepStatus;
use crate::rules::workflow::{Check, CheckKind, Span};

#[derive(Deserialize)]
pub struct Judgement {
    pub criteria: Vec<Rating>,
    achieved: Option<bool>,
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

pub fn check(
    context: &Context,
    check: &Check,
    criteria: &[String],
    timeout: Span,
) -> Result<Finding> {
    let is_claimed = |status: StepStatus| {
        !context.job.was_read() && (status.holds() || status == StepStatus::Word)
    };
    let steps = context
        .job
        .required()
        .filter(|step| is_claimed(step.standing.status))
        .map(prompt::step_criterion);
    let criteria: Vec<String> = criteria.iter().cloned().chain(steps).collect();
    let (judgement, log) = ask(context, check, &criteria, timeout)?;
    let finding = judgement.map(|judgement| finding(&judgement, &criteria)).unwrap_or_else(|why| {
        Finding::undetermined(format!("the judge gave no usable answer: {why:#}"))
            .advise("The next gate asks again.")
    });
    Ok(Finding { log: Some(log), ..finding })
}

/// What speaks against an obstacle that the agent reports. None in a workflow that has no judge.
pub fn question_obstacle(context: &Context, obstacle: &str) -> Option<String> {
    let (check, timeout) = context.workflow.checks().find_map(|check| match check.kind {
        CheckKind::Judge { timeout, .. } => Some((check, timeout)),
        _ => None,
    })?;
    // The halt says that it rests on the agent's word, so it needs no answer.
    let judgement =
        ask(context, check, &[prompt::obstacle_criterion(obstacle)], timeout).ok()?.0.ok()?;
    let avoidable = judgement
        .obstacle
        .filter(|obstacle| !obstacle.outside_control)
        .map(|obstacle| obstacle.what);
    let rating = judgement.criteria.into_iter().find(|rating| !rating.met);
    rating.map(|rating| rating.evidence).or(avoidable).map(|doubt| one_line(&doubt, 400))
}

/// The judge's answer, with one rating for each criterion, and its log.
pub fn ask(
    context: &Context,
    check: &Check,
    criteria: &[String],
    timeout: Span,
) -> Result<(Result<Judgement>, String)> {
    let events = context.project.events(context.run);
    let is_replaced = |old: &&crate::rules::run::Evidence| {
        context.gathered.iter().any(|new| new.check == old.check)
    };
    let results: Vec<_> = context
        .run
        .evidence
        .iter()
        .filter(|old| !is_replaced(old))
        .chain(&context.gathered)
        .collect();
    let prompt = prompt::judge(criteria, &model::dossier(context, check)?, &results, &events);
    let question = Question { role: Role::Reviewer { lens: "judge" }, prompt };
    let mut answers =
        model::ask(context, check, None, &[question], timeout)?.of_unchanged_tree(context)?;
    Ok((answers.texts.remove(0).and_then(|text| read(&text, criteria)), answers.log))
}

fn read(text: &str, criteria: &[String]) -> Result<Judgement> {
    let judgement: Judgement = model::extract(text, "criteria")?;
    let ratings = &judgement.criteria;
    ensure!(
        ratings.len() == criteria.len(),
        "it rated {} criteria of {}",
        ratings.len(),
        criteria.len()
    );
    ensure!(
        ratings.iter().all(|rating| !rating.evidence.trim().is_empty()),
        "it cited no evidence for a rating"
    );
    Ok(judgement)
}

fn finding(judgement: &Judgement, criteria: &[String]) -> Finding {
    let ratings = &judgement.criteria;
    let rated = |met| -> Vec<String> {
        let rated = criteria.iter().zip(ratings).filter(|(_, rating)| rating.met == met);
        rated
            .map(|(criterion, rating)| format!("{criterion}: {}", rating.evidence.trim()))
            .collect()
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
    Finding { caveats: objections(judgement), ..finding }
        .noting(judgement.outcome.iter().map(|text| format!("outcome: {text}")))
        .noting(judgement.process.iter().map(|text| format!("process: {text}")))
        .noting(obstacle)
        .noting(judgement.side_effects().map(|text| format!("{SIDE_EFFECT}{text}")))
        .noting(rated(true).iter().map(|met| format!("met: {met}")))
}

/// What the judge holds against the work, apart from the criteria.
fn objections(judgement: &Judgement) -> Vec<String> {
    let outcome = judgement.outcome.as_deref().unwrap_or_default();
    let falls_short = pattern!(
        r"(?i)(?:\bnot|n't|never) (?:been |yet |fully |really )*(?:reach|achiev|met|done|complet|accomplish|implement|fulfil)",
        r"|^(?:no|failed)(?:[.,:;]|$)|\b(?:partial|partly|incomplete|unfinished|unmet)",
    );
    let is_achieved = judgement.achieved.unwrap_or_else(|| !falls_short.is_match(outcome));
    let unreached = (!is_achieved)
        .then(|| format!("the judge doubts the outcome: \"{}\"", one_line(outcome, 300)));
    let avoidable = judgement.obstacle.iter().filter(|obstacle| !obstacle.outside_control);
    let avoidable = avoidable.map(|obstacle| {
        format!(
            "the judge finds an obstacle of the agent's own: \"{}\"",
            one_line(&obstacle.what, 300)
        )
    });
    let side_effects = judgement
        .side_effects()
        .map(|text| format!("the judge found a side effect: \"{}\"", one_line(text, 300)));
    unreached.into_iter().chain(avoidable).chain(side_effects.take(5)).collect()
}

impl Judgement {
    fn side_effects(&self) -> impl Iterator<Item = &String> {
        self.side_effects
            .iter()
            .filter(|text| !pattern!(r"(?i)^\W*(?:none|n/a|no side.effects)?\W*$").is_match(text))
    }
}
