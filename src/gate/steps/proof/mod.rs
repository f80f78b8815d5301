//! What proofs are worth. The gate gathers the facts; this says what they amount to.

pub mod before;
pub mod command;
pub mod product;
pub mod ruling;
pub mod tests;
pub mod text;
mod work;

use std::collections::HashMap;

pub use self::work::Work;

use crate::rules::concern::ConcernKind;
use crate::rules::run::Concern;
use crate::rules::run::{Shown, Step, StepResult, StepSource, StepStatus};

/// What one line amounts to.
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "most lines hold")]
pub enum LineResult {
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
    pub concern: Option<Concern>,
    pub shown: Option<Box<Shown>>,
}

/// How a step stands if its concern, if any, is explained.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ruled {
    pub standing: StepResult,
    pub concern: Option<Concern>,
    /// One of its lines is false.
    pub is_refuted: bool,
}

impl LineResult {
    /// By something that any number of steps may rest on.
    pub fn proven(finding: impl Into<String>) -> Self {
        Self::Holds(Held::new(StepStatus::Proven, finding, Vec::new()))
    }
}

impl Held {
    /// It holds now, and whether it did before is not known.
    pub fn untried(self, why: &str) -> LineResult {
        let caveat = Some(format!("could not be tried on the starting code ({why})"));
        LineResult::Holds(Self { status: StepStatus::Seen, caveat, ..self })
    }

    pub fn new(status: StepStatus, finding: impl Into<String>, grounds: Vec<String>) -> Self {
        Self { status, finding: finding.into(), grounds, caveat: None, concern: None, shown: None }
    }
}

impl From<StepResult> for Ruled {
    fn from(standing: StepResult) -> Self {
        Self { standing, concern: None, is_refuted: false }
    }
}

impl Ruled {
    pub fn new(status: StepStatus, finding: impl Into<String>) -> Self {
        Self::from(StepResult { status, finding: Some(finding.into()), ..StepResult::default() })
    }

    /// For a line that is its own reason.
    pub fn on_word(status: StepStatus, kind: ConcernKind, fact: &str, reason: String) -> Self {
        Self {
            concern: Some(Concern::new(kind, fact).with_reason(reason.clone())),
            ..Self::new(status, reason)
        }
    }
}

/// Rules on every step, given the results of its lines.
pub fn rule(steps: &[&Step], mut results: Vec<Vec<LineResult>>) -> Vec<Ruled> {
    note_shared_grounds(steps, &mut results);
    results.into_iter().map(rule_on_step).collect()
}

/// A narrower proof keeps what it rests on, so that one which names a whole file cannot take it
/// away. Of two equal ones neither does, since their order says nothing of which is honest.
fn note_shared_grounds(steps: &[&Step], results: &mut [Vec<LineResult>]) {
    // A plan may say again what was asked before it.
    let last_plan =
        steps.iter().filter(|step| step.source == StepSource::Plan).map(|step| step.list).max();
    let mut claims: Vec<(&Step, &mut Held)> = Vec::new();
    for (step, results) in steps.iter().zip(results) {
        claims.extend(results.iter_mut().filter_map(|result| match result {
            LineResult::Holds(held) if held.concern.is_none() => Some((*step, held)),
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
            held.concern = Some(Concern::new(
                ConcernKind::SharedProof,
                format!("it rests on the same proof as step {number}"),
            ));
        }
    }
}

pub fn rule_on_step(results: Vec<LineResult>) -> Ruled {
    let rank = |result: &LineResult| match result {
        LineResult::Blocked(_) => 0,
        LineResult::Skip { .. } => 1,
        LineResult::Fails(_) | LineResult::Misses(_) => 2,
        LineResult::AtLastLook => 3,
        LineResult::Word(_) | LineResult::Unknown(_) | LineResult::Yours { .. } => 4,
        LineResult::Holds(Held {
            concern: None, caveat: None, status: StepStatus::Proven, ..
        }) => 5,
        LineResult::Holds(Held { concern: None, caveat: None, .. }) => 6,
        LineResult::Holds(Held { concern: None, .. }) => 7,
        LineResult::Holds(_) => 8,
        LineResult::Idle(_) => 9,
    };
    // A test may prove the step, and the person still wants to see the page.
    let shown = results.iter().find_map(|result| match result {
        LineResult::Holds(held) => held.shown.clone(),
        _ => None,
    });
    let Some(result) = results.into_iter().min_by_key(rank) else {
        return Ruled::new(StepStatus::Open, "no proof yet");
    };
    match result {
        LineResult::Idle(why) => Ruled::new(StepStatus::Open, why),
        LineResult::Fails(why) | LineResult::Misses(why) => {
            Ruled { is_refuted: true, ..Ruled::new(StepStatus::Open, why) }
        }
        LineResult::Blocked(why) => Ruled::new(StepStatus::Blocked, why),
        LineResult::Word(word) => Ruled::on_word(
            StepStatus::Word,
            ConcernKind::AgentsWord,
            "it is only the agent's word",
            word,
        ),
        LineResult::Skip { quote, is_later: false } => {
            Ruled::on_word(StepStatus::Skipped, ConcernKind::Skipped, "it was skipped", quote)
        }
        LineResult::Skip { quote, is_later: true } => Ruled::from(StepResult {
            status: StepStatus::Skipped,
            note: Some(format!("you said \"{quote}\"")),
            ..StepResult::default()
        }),
        LineResult::Yours { what, is_late: false } => Ruled::new(StepStatus::Person, what),
        LineResult::Yours { what, is_late: true } => Ruled::on_word(
            StepStatus::Person,
            ConcernKind::HandedOver,
            "it was handed to you after a gate found it open",
            what,
        ),
        LineResult::AtLastLook => Ruled::from(StepResult {
            finding: Some("checked just before acceptance".into()),
            awaits_last_look: true,
            ..StepResult::default()
        }),
        LineResult::Unknown(why) => Ruled::from(StepResult {
            status: StepStatus::Word,
            caveat: Some(format!("it could not be checked: {why}")),
            ..StepResult::default()
        }),
        LineResult::Holds(Held { concern: Some(concern), .. }) => {
            Ruled { concern: Some(concern.clone()), ..Ruled::new(StepStatus::Word, concern.fact) }
        }
        LineResult::Holds(Held { status, finding, caveat, .. }) => Ruled::from(StepResult {
            status,
            finding: Some(finding),
            caveat,
            shown,
            ..StepResult::default()
        }),
    }
}
