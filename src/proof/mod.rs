//! What proofs are worth. The gate gathers the facts; this weighs them.

pub mod before;
pub mod command;
pub mod tests;
pub mod text;
mod work;

use std::collections::HashMap;

pub use work::{Work, candidates};

use crate::run::{Standing, Step, StepSource, StepStatus};

/// What one line amounts to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Weight {
    Holds(Held),
    /// It is true and shows nothing, so it does no harm beside a line that holds.
    Idle(String),
    Fails(String),
    AtLastLook,
    Word(String),
    Skip(String),
    Blocked(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Held {
    pub status: StepStatus,
    pub finding: String,
    /// The tests or the text that it rests on. A step needs one that no other has.
    pub grounds: Vec<String>,
    pub caveat: Option<String>,
    pub doubt: Option<Doubt>,
}

/// A concern about one step, before anything is known of the agent's reason.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Doubt {
    pub kind: &'static str,
    pub fact: String,
    /// The reason, where the line itself gives it.
    pub reason: Option<String>,
}

/// How a step stands if its doubt, if any, is explained.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ruled {
    pub standing: Standing,
    pub doubt: Option<Doubt>,
}

impl Held {
    pub fn new(status: StepStatus, finding: impl Into<String>, grounds: Vec<String>) -> Self {
        Self { status, finding: finding.into(), grounds, caveat: None, doubt: None }
    }
}

impl Doubt {
    pub fn new(kind: &'static str, fact: impl Into<String>) -> Self {
        Self { kind, fact: fact.into(), reason: None }
    }
}

/// Rules on every step, given the weights of its lines.
pub fn rule(steps: &[&Step], mut weights: Vec<Vec<Weight>>) -> Vec<Ruled> {
    doubt_shared_grounds(steps, &mut weights);
    weights.into_iter().map(rule_on_step).collect()
}

/// The narrowest proof keeps what it rests on, so that one which names a whole file cannot take it away.
fn doubt_shared_grounds(steps: &[&Step], weights: &mut [Vec<Weight>]) {
    let mut claims: Vec<(&Step, &mut Held)> = Vec::new();
    for (step, weights) in steps.iter().zip(weights) {
        claims.extend(weights.iter_mut().filter_map(|weight| match weight {
            Weight::Holds(held) if held.doubt.is_none() && !held.grounds.is_empty() => Some((*step, held)),
            _ => None,
        }));
    }
    claims.sort_by_key(|(step, held)| (held.grounds.len(), step.number));
    // A plan may say again what was asked before it.
    let last_plan = steps.iter().filter(|step| step.source == StepSource::Plan).map(|step| step.list).max();
    let mut owners: HashMap<(bool, String), usize> = HashMap::new();
    for (step, held) in claims {
        let keys: Vec<(bool, String)> =
            held.grounds.iter().map(|ground| (Some(step.list) >= last_plan, ground.clone())).collect();
        let others: Option<Vec<usize>> =
            keys.iter().map(|key| owners.get(key).copied().filter(|owner| *owner != step.number)).collect();
        match others {
            Some(others) => {
                held.doubt = Some(Doubt::new("shared", format!("it rests on the same proof as step {}", others[0])))
            }
            None => {
                for key in keys {
                    owners.entry(key).or_insert(step.number);
                }
            }
        }
    }
}

fn rule_on_step(weights: Vec<Weight>) -> Ruled {
    let rank = |weight: &Weight| match weight {
        Weight::Blocked(_) => 0,
        Weight::Skip(_) => 1,
        Weight::Fails(_) => 2,
        Weight::Word(_) => 3,
        Weight::AtLastLook => 4,
        Weight::Holds(Held { doubt: None, caveat: None, status: StepStatus::Proven, .. }) => 5,
        Weight::Holds(Held { doubt: None, caveat: None, .. }) => 6,
        Weight::Holds(Held { doubt: None, .. }) => 7,
        Weight::Holds(_) => 8,
        Weight::Idle(_) => 9,
    };
    let ruled = |status, finding: String, doubt| Ruled {
        standing: Standing { status, finding: Some(finding), ..Standing::default() },
        doubt,
    };
    let on_its_line = |status, kind, fact: &str, reason: String| {
        ruled(status, reason.clone(), Some(Doubt { reason: Some(reason), ..Doubt::new(kind, fact) }))
    };
    match weights.into_iter().min_by_key(rank) {
        None => ruled(StepStatus::Open, "no proof yet".into(), None),
        Some(Weight::Fails(why) | Weight::Idle(why)) => ruled(StepStatus::Open, why, None),
        Some(Weight::Blocked(why)) => on_its_line(StepStatus::Blocked, "blocked", "it is said to be blocked", why),
        Some(Weight::Skip(quote)) => on_its_line(StepStatus::Skipped, "skip", "it was skipped", quote),
        Some(Weight::Word(word)) => on_its_line(StepStatus::Word, "word", "it is only the agent's word", word),
        Some(Weight::AtLastLook) => {
            let mut ruled = ruled(StepStatus::Open, "checked just before acceptance".into(), None);
            ruled.standing.awaits_last_look = true;
            ruled
        }
        Some(Weight::Holds(Held { doubt: Some(doubt), .. })) => {
            ruled(StepStatus::Word, doubt.fact.clone(), Some(doubt))
        }
        Some(Weight::Holds(held)) => {
            let mut ruled = ruled(held.status, held.finding, None);
            ruled.standing.caveat = held.caveat;
            ruled
        }
    }
}
