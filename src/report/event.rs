//! The entries of a run's event log in words.

use super::evidence::{self, Detail};
use super::summary::Tone;
use super::text::{count, one_line};
use super::{halt, steps};
use crate::rules::run::{Outcome, Record, Verdict};
use crate::rules::workflow::Span;

/// One event on one line.
pub fn describe(record: &Record) -> String {
    const KEPT: &str = "; what stood there is kept as ";
    let text = match record {
        Record::Started { workflow, state, .. } => {
            format!("the run of {} began in {state}", workflow.name)
        }
        Record::OwnerChanged { session } => {
            format!("session {} took the run", one_line(session, 8))
        }
        Record::StepsAdded { first, last } => {
            format!("steps were added: {}", steps::numbers(&Vec::from_iter(*first..=*last)))
        }
        Record::CompletionClaimed { state, claim: None, .. } => {
            format!("the agent stopped in {state}")
        }
        Record::CompletionClaimed { state, claim: Some(claim), .. } => {
            format!(
                "the agent claimed {} in {state}{}",
                format!("{:?}", claim.kind).to_lowercase(),
                after(": ", &claim.text)
            )
        }
        Record::Gate { state, verdict } => gate(state, verdict),
        Record::Moved { step } => format!("{} → {}: {}", step.from, step.to, step.reason),
        Record::SentBack { state } => format!("the agent was sent back to {state}"),
        Record::Halted { state, status, .. } => format!("{} in {state}", status.name()),
        Record::Accepted { state } => format!("the run reached {state}, a final state"),
        Record::Woke { state } => format!("work went on in {state}"),
        Record::NoClaim { state, why } => {
            format!("a stop in {state} passed unverified, since {why}")
        }
        Record::Interrupted { state } => format!("the turn was interrupted in {state}"),
        Record::Refused { state, tool, reason } => {
            format!("{tool} was refused in {state}: {reason}")
        }
        Record::Asked { state, tool, reason } => {
            format!("{tool} needed consent in {state}: {reason}")
        }
        Record::SideEffect { state, command } => format!("let through in {state}: {command}"),
        Record::FileRestored { path, copy } => format!("{path} was restored{}", after(KEPT, copy)),
        Record::StateFileRestored { copy } => {
            format!(
                "the state file was edited, damaged or deleted, and was restored from the \
                 witness{}",
                after(KEPT, copy)
            )
        }
        Record::SettingsRefused { path } => {
            format!("a change to {path} that would switch the hooks off was refused")
        }
        Record::Verb { verb, by, note } => format!("{verb} by {by}{}", after(": ", note)),
        Record::Mishap { what } => what.clone(),
        Record::AgentRan { state, agent, millis, log, .. } => {
            format!("{agent} worked in {state} for {} ({log})", Span::millis(*millis))
        }
    };
    one_line(&text, 600)
}

fn gate(state: &str, verdict: &Verdict) -> String {
    let what = if verdict.last_look { "the last look" } else { &format!("the gate of {state}") };
    let lacking = evidence::lacking(verdict, Detail { names: 0, excerpts: false });
    if !lacking.is_empty() {
        let heads = lacking.lines().filter(|line| !line.starts_with(' '));
        let heads = Vec::from_iter(heads.map(|line| line.trim_start_matches(['✗', '?', ' '])));
        return format!("{what} did not pass: {}", heads.join("; "));
    }
    match (verdict.with(Outcome::Passed).count(), verdict.with(Outcome::Waived).count()) {
        (0, 0) => format!("{what} had nothing to check"),
        (passed, 0) => format!("{what} passed {}", count(passed, "check")),
        (passed, waived) => {
            format!("{what} passed {}, with {waived} overridden", count(passed, "check"))
        }
    }
}

/// Nothing, or `text` after `link`.
fn after(link: &str, text: &Option<String>) -> String {
    text.as_ref().map_or(String::new(), |text| format!("{link}{text}"))
}

pub(super) fn tone(record: &Record) -> Tone {
    match record {
        Record::Gate { verdict, .. } if verdict.has_failed() || verdict.fault.is_some() => {
            Tone::Bad
        }
        Record::Gate { verdict, .. } if verdict.has(Outcome::AwaitingApproval) => Tone::Person,
        Record::Gate { verdict, .. } if !verdict.proves([]) || verdict.has(Outcome::Waived) => {
            Tone::Qualified
        }
        Record::Gate { verdict, .. } if verdict.has(Outcome::Passed) => Tone::Good,
        Record::Halted { halt, .. } => halt::tone(halt),
        Record::Verb { .. } | Record::Interrupted { .. } | Record::Asked { .. } => Tone::Person,
        Record::Refused { .. }
        | Record::StateFileRestored { .. }
        | Record::SettingsRefused { .. } => Tone::Bad,
        _ => Tone::Plain,
    }
}
