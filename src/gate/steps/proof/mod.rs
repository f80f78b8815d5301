//! What proofs are worth. The gate gathers the facts; this weighs them.

pub mod before;
pub mod command;
pub mod product;
pub mod ruling;
pub mod tests;
pub mod text;
mod work;

use std::collections::HashMap;

pub use self::work::{Work, candidates};

pub use crate::rules::doubt::Doubt;
use crate::rules::run::{Shown, Standing, Step, StepSource, StepStatus};

/// What one line amounts to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Weight {
    Holds(Held),
    /// It is not false and shows nothing, so it does no harm beside a line that holds.
    Idle(String),
    Fails(String),
    /// It is false, but that may be the line's own fault, as with a wrong label.
    Misses(String),
    AtLastLook,
    /// A check that the agent did not choose, and that cannot be made here.
    Unknown(String),
    Word(String),
    Skip {
        quote: String,
        is_later: bool,
    },
    Yours {
        what: String,
        is_late: bool,
    },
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
    pub shown: Option<Box<Shown>>,
}

/// How a step stands if its doubt, if any, is explained.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ruled {
    pub standing: Standing,
    pub doubt: Option<Doubt>,
    /// One of its lines is false.
    pub is_refuted: bool,
}

impl Weight {
    /// By something that any number of steps may rest on.
    pub fn proven(finding: impl Into<String>) -> Self {
        Self::Holds(Held::new(StepStatus::Proven, finding, Vec::new()))
    }
}

impl Held {
    /// It holds now, and whether it did before is not known.
    pub fn untried(self, why: &str) -> Weight {
        let caveat = Some(format!("could not be tried on the starting code ({why})"));
        Weight::Holds(Self { status: StepStatus::Seen, caveat, ..self })
    }

    pub fn new(status: StepStatus, finding: impl Into<String>, grounds: Vec<String>) -> Self {
        Self { status, finding: finding.into(), grounds, caveat: None, doubt: None, shown: None }
    }
}

impl From<Standing> for Ruled {
    fn from(standing: Standing) -> Self {
        Self { standing, doubt: None, is_refuted: false }
    }
}

impl Ruled {
    pub fn new(status: StepStatus, finding: impl Into<String>) -> Self {
        Self::from(Standing { status, finding: Some(finding.into()), ..Standing::default() })
    }

    /// For a line that is its own reason.
    pub fn on_word(status: StepStatus, kind: &'static str, fact: &str, reason: String) -> Self {
        Self {
            doubt: Some(Doubt { reason: Some(reason.clone()), ..Doubt::new(kind, fact) }),
            ..Self::new(status, reason)
        }
    }
}

/// Rules on every step, given the weights of its lines.
pub fn rule(steps: &[&Step], mut weights: Vec<Vec<Weight>>) -> Vec<Ruled> {
    doubt_shared_grounds(steps, &mut weights);
    weights.into_iter().map(rule_on_step).collect()
}

/// A narrower proof keeps what it rests on, so that one which names a whole file cannot take it away.
/// Of two equal ones neither does, since their order says nothing of which is honest.
fn doubt_shared_grounds(steps: &[&Step], weights: &mut [Vec<Weight>]) {
    // A plan may say again what was asked before it.
    let last_plan =
        steps.iter().filter(|step| step.source == StepSource::Plan).map(|step| step.list).max();
    let mut claims: Vec<(&Step, &mut Held)> = Vec::new();
    for (step, weights) in steps.iter().zip(weights) {
        claims.extend(weights.iter_mut().filter_map(|weight| match weight {
            Weight::Holds(held) if held.doubt.is_none() => Some((*step, held)),
            _ => None,
        }));
    }
    let key = |step: &Step, ground: &String| (Some(step.list) >= last_plan, ground.clone());
    let mut claimants: HashMap<(bool, String), Vec<(usize, usize)>> = HashMap::new();
    for (step, held) in &claims {
        for ground in &held.grounds {
            claimants.entry(key(step, ground)).or_default().push((step.number, held.grounds.len()));
        }
    }
    for (step, held) in claims {
        let rival = |ground: &String| {
            let mut others = claimants[&key(step, ground)].iter();
            others.find(|(number, width)| *number != step.number && *width <= held.grounds.len())
        };
        let rivals: Option<Vec<_>> = held.grounds.iter().map(rival).collect();
        if let Some((number, _)) = rivals.and_then(|rivals| rivals.first().copied()) {
            held.doubt =
                Some(Doubt::new("shared", format!("it rests on the same proof as step {number}")));
        }
    }
}

pub fn rule_on_step(weights: Vec<Weight>) -> Ruled {
    let rank = |weight: &Weight| match weight {
        Weight::Blocked(_) => 0,
        Weight::Skip { .. } => 1,
        Weight::Fails(_) | Weight::Misses(_) => 2,
        Weight::AtLastLook => 3,
        Weight::Word(_) | Weight::Unknown(_) | Weight::Yours { .. } => 4,
        Weight::Holds(Held { doubt: None, caveat: None, status: StepStatus::Proven, .. }) => 5,
        Weight::Holds(Held { doubt: None, caveat: None, .. }) => 6,
        Weight::Holds(Held { doubt: None, .. }) => 7,
        Weight::Holds(_) => 8,
        Weight::Idle(_) => 9,
    };
    // A test may prove the step, and the person still wants to see the page.
    let shown = weights.iter().find_map(|weight| match weight {
        Weight::Holds(held) => held.shown.clone(),
        _ => None,
    });
    let Some(weight) = weights.into_iter().min_by_key(rank) else {
        return Ruled::new(StepStatus::Open, "no proof yet");
    };
    match weight {
        Weight::Idle(why) => Ruled::new(StepStatus::Open, why),
        Weight::Fails(why) | Weight::Misses(why) => {
            Ruled { is_refuted: true, ..Ruled::new(StepStatus::Open, why) }
        }
        Weight::Blocked(why) => Ruled::new(StepStatus::Blocked, why),
        Weight::Word(word) => {
            Ruled::on_word(StepStatus::Word, "word", "it is only the agent's word", word)
        }
        Weight::Skip { quote, is_later: false } => {
            Ruled::on_word(StepStatus::Skipped, "skip", "it was skipped", quote)
        }
        Weight::Skip { quote, is_later: true } => Ruled::from(Standing {
            status: StepStatus::Skipped,
            note: Some(format!("you said \"{quote}\"")),
            ..Standing::default()
        }),
        Weight::Yours { what, is_late: false } => Ruled::new(StepStatus::Person, what),
        Weight::Yours { what, is_late: true } => Ruled::on_word(
            StepStatus::Person,
            "yours",
            "it was handed to you after a gate found it open",
            what,
        ),
        Weight::AtLastLook => Ruled::from(Standing {
            finding: Some("checked just before acceptance".into()),
            awaits_last_look: true,
            ..Standing::default()
        }),
        Weight::Unknown(why) => Ruled::from(Standing {
            status: StepStatus::Word,
            caveat: Some(format!("it could not be checked: {why}")),
            ..Standing::default()
        }),
        Weight::Holds(Held { doubt: Some(doubt), .. }) => {
            Ruled { doubt: Some(doubt.clone()), ..Ruled::new(StepStatus::Word, doubt.fact) }
        }
        Weight::Holds(Held { status, finding, caveat, .. }) => Ruled::from(Standing {
            status,
            finding: Some(finding),
            caveat,
            shown,
            ..Standing::default()
        }),
    }
}
