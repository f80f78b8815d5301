//! How a step stands, given the reader's opinion and the agent's own lines.

use super::{Held, LineResult, Ruled};
use crate::gate::steps::proof;
use crate::rules::concern::ConcernKind;
use crate::rules::run::{Opinion, StepStatus, StepVerdict};

/// What the gate found where the reader pointed.
#[derive(Default)]
pub struct Pointed {
    /// Each line as it was written, with its result. Only a sweep can fail, and a click that does
    /// nothing or raises an error. Any other proof that is wrong is the reader's slip, and shows
    /// nothing.
    pub in_files: Vec<(String, LineResult)>,
    pub checks: Vec<(String, LineResult)>,
}

/// `own` is how the step stands by the agent's lines. `is_heard` says that the reader has seen its
/// word.
pub fn rule(opinion: &Opinion, pointed: Pointed, own: Ruled, is_heard: bool) -> Ruled {
    let lack = lack(opinion, &pointed);
    if own.is_refuted || own.standing.status == StepStatus::Blocked {
        return with_lack(own, lack);
    }
    let own_lines = own.standing.proof.clone();
    let mut ruled = match (lack, set_aside(opinion, &pointed)) {
        (Some(lack), _) => lacking(lack, &own, is_heard),
        (None, Some(status)) => Ruled::new(status, opinion.why.clone()),
        (None, None) => done(opinion, pointed, own),
    };
    ruled.standing.proof.retain(|line| !own_lines.contains(line));
    ruled.standing.proof.splice(..0, own_lines);
    ruled
}

fn lack(opinion: &Opinion, pointed: &Pointed) -> Option<String> {
    let left = pointed.in_files.iter().find_map(|(line, result)| match result {
        LineResult::Fails(left) if line.starts_with("page:") => {
            Some(format!("{left} (agnt tried {line})"))
        }
        LineResult::Fails(left) => Some(left.clone()),
        _ => None,
    });
    let why = opinion.why.trim_end_matches('.');
    match (opinion.verdict, left) {
        (StepVerdict::Missing, None) if why.is_empty() => {
            Some("the reader finds it missing".into())
        }
        (StepVerdict::Missing, None) => Some(why.to_owned()),
        (StepVerdict::Missing, Some(left)) if !why.is_empty() => Some(format!("{why}; {left}")),
        (StepVerdict::Missing | StepVerdict::Done | StepVerdict::Differs, left) => left,
        _ => None,
    }
}

fn with_lack(mut own: Ruled, lack: Option<String>) -> Ruled {
    if let (true, Some(finding), Some(lack)) = (own.is_refuted, &mut own.standing.finding, lack) {
        *finding = format!("{lack}; also, {finding}");
    }
    own
}

/// Only the person's words can set aside what a check decides.
fn set_aside(opinion: &Opinion, pointed: &Pointed) -> Option<StepStatus> {
    match opinion.verdict {
        StepVerdict::Withdrawn => Some(StepStatus::Skipped),
        _ if !pointed.checks.is_empty() => None,
        StepVerdict::Already => Some(StepStatus::Already),
        StepVerdict::NotWork => Some(StepStatus::NotWork),
        StepVerdict::Person => Some(StepStatus::Person),
        StepVerdict::Done | StepVerdict::Differs | StepVerdict::Missing => None,
    }
}

/// A test of the agent's may pass with half of the step done, so only its word is set against the
/// reader's.
fn lacking(lack: String, own: &Ruled, is_heard: bool) -> Ruled {
    let word = match (&own.concern, own.standing.status) {
        (Some(concern), _) => concern.reason.clone(),
        (None, StepStatus::Skipped | StepStatus::Person) => own.standing.proof.first().cloned(),
        (None, _) => None,
    };
    match word {
        Some(word) if is_heard => Ruled::on_word(
            StepStatus::Word,
            ConcernKind::Disputed,
            &format!("the reader says \"{lack}\""),
            word,
        ),
        _ => Ruled::new(StepStatus::Open, lack),
    }
}

fn done(opinion: &Opinion, pointed: Pointed, own: Ruled) -> Ruled {
    let status = own.standing.status;
    let is_handed_over =
        status == StepStatus::Person && own.concern.is_none() && pointed.checks.is_empty();
    // The agent says itself that it has not done it.
    if status == StepStatus::Skipped || is_handed_over {
        return own;
    }
    let own_shown = own.standing.shown.clone();
    let is_sound = |result: &LineResult| {
        matches!(result, LineResult::Holds(Held { concern: None, caveat: None, .. }))
    };
    let (lines, results): (Vec<String>, Vec<LineResult>) = pointed
        .in_files
        .into_iter()
        .filter(|(_, result)| is_sound(result))
        .chain(pointed.checks)
        .unzip();
    let is_better =
        own.standing.awaits_last_look || (status == StepStatus::Proven && own_shown.is_some());
    let mut ruled = if is_better && own.concern.is_none() && results.iter().all(is_sound) {
        own
    } else if !results.is_empty() {
        let mut ruled = proof::rule_on_step(results);
        ruled.standing.proof = lines;
        ruled
    } else if status.is_verified() && own.standing.caveat.is_none() {
        own
    } else if !opinion.is_carried {
        Ruled::new(StepStatus::Judged, opinion.why.clone())
    } else if own.standing.proof.is_empty() {
        Ruled::new(StepStatus::Open, crate::rules::reading::LAPSED)
    } else {
        own
    };
    if ruled.standing.status.is_verified() {
        ruled.standing.shown = ruled.standing.shown.or(own_shown);
    }
    if opinion.verdict == StepVerdict::Differs {
        ruled.standing.finding.take_if(|finding| *finding == opinion.why);
        ruled.standing.note =
            Some(opinion.why.trim_end_matches('.').to_owned()).filter(|why| !why.is_empty());
    }
    ruled
}
