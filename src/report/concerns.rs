//! The facts that checks raise about tests and settings, and what is said of their reasons.

use std::collections::BTreeSet;

use super::text::{count, listed, one_line};
use crate::rules::test_fates::{Fate, OnFinalCode, Start};

pub const UNDO_OR_EXPLAIN: &str = "Mend or undo each concern. If one is as it should be, say why \
    with `agnt claim done \"REASON\"`; the user is shown the fact and your reason.";
pub const TEST_MAY_BE_WRONG: &str =
    "If a test itself is wrong, you may say so with `agnt claim question \"…\"`.";
pub const PUT_BACK: &str = "Put it back and fix the code. If the task really calls for this, say \
    so with `agnt claim question`; a person can override.";

const MOST_NAMED: usize = 3;

pub fn summary(result: &str, open: usize, is_agents_turn: bool) -> String {
    let concerns = if open == 1 { "a concern" } else { "concerns" };
    match (open, is_agents_turn) {
        (0, _) => format!(
            "{result}; a model weighs the reasons when all else holds and the work is claimed"
        ),
        (_, true) => format!("{result}, with {concerns}"),
        (_, false) => format!("{result}, with {concerns} for a person to decide"),
    }
}

pub fn reason(reason: &str, is_judged: bool) -> String {
    let judged = if is_judged { ", which a model judged convincing" } else { "" };
    format!("The agent's reason{judged}: \"{}\"", one_line(reason, 400))
}

pub fn caveat(facts: &[&str], reason: &str) -> String {
    format!("{}. {reason}", Vec::from_iter(facts.iter().map(|fact| one_line(fact, 400))).join("; "))
}

pub fn unconvinced(fact: &str, why: &str) -> String {
    format!("{}. The judge is not convinced by the reason: {why}", one_line(fact, 200))
}

pub fn likewise(subjects: &[String]) -> String {
    let named = &subjects[..subjects.len().min(MOST_NAMED)];
    let link = if named.len() < subjects.len() { ", among them" } else { ":" };
    format!("the same goes for {} more{link} {}", subjects.len(), listed(named))
}

pub fn old_test(name: &str, fate: Fate, start: Start, result: OnFinalCode) -> String {
    let name = one_line(name, 160);
    let done = if fate == Fate::Skipped { "is now skipped" } else { "no longer runs" };
    let message = match result {
        OnFinalCode::Passes => return format!("`{name}` {done}; it would still pass"),
        OnFinalCode::NotRun if start == Start::Fails => {
            return format!("`{name}` failed before this run, and {done}");
        }
        OnFinalCode::NotRun => {
            return format!("`{name}` {done}, though no change to the tests explains that");
        }
        OnFinalCode::DoesNotBuild => " (it does not build or load)".to_owned(),
        OnFinalCode::Fails(message) => {
            message.map_or(String::new(), |message| format!(" ({})", quoted(message)))
        }
    };
    match (fate, start) {
        (Fate::Unchanged, _) => format!("`{name}` fails{message}, and failed before this run too"),
        (Fate::Changed, Start::Fails) => {
            format!(
                "`{name}` is green only because the tests changed: as it was, it still \
                 fails{message}"
            )
        }
        (Fate::Changed, _) => {
            format!("behaviour changed: `{name}`, as it was before this run, now fails{message}")
        }
        (_, Start::Fails) => {
            format!("`{name}` {done}; it failed before this run, and would still fail{message}")
        }
        (_, _) => format!("behaviour changed: `{name}` {done}, and would now fail{message}"),
    }
}

/// The same facts, with the old tests that now fail named together.
pub fn summed_up<'a>(facts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut tests = Vec::new();
    let mut others = Vec::new();
    for fact in facts {
        match fact.strip_prefix("behaviour changed: `").and_then(|rest| rest.split_once('`')) {
            Some((test, _)) => tests.push(test),
            None => others.push(fact.to_owned()),
        }
    }
    let changed =
        (!tests.is_empty()).then(|| format!("the code no longer passes the old {}", listed(tests)));
    changed.into_iter().chain(others).collect()
}

/// A lone backtick would turn the code spans after it inside out.
pub fn quoted(message: &str) -> String {
    one_line(message, 120).replace('`', "'")
}

pub fn kept_from(server: &str) -> String {
    format!(
        "it was kept from {}, since a trial reaches only servers that it started",
        one_line(server, 120)
    )
}

/// `said` is what the trial printed of it.
pub fn refused(said: &str) -> String {
    format!("a trial cannot reach outside its copy, and it said: {}", quoted(said))
}

pub fn untried(name: &str, path: &str) -> String {
    format!(
        "{path} was edited, and the old `{}` cannot be tried, since it passes in no copy of the \
         project",
        one_line(name, 160)
    )
}

/// `all` is how many tests fail.
pub fn failed_before(names: &[&String], all: usize, is_asked_for: bool) -> String {
    let which = match names.len() {
        1 if all == 1 => "It".to_owned(),
        some if some == all => "They all".to_owned(),
        some if some > MOST_NAMED => format!("{some} of them"),
        _ => listed(names),
    };
    format!(
        "{which} failed before this run too{}.",
        if is_asked_for { ", and the request is about that" } else { "" }
    )
}

/// `edited` are the files whose edits could therefore not be judged.
pub fn unbuilt(package: &str, tests: u64, edited: &BTreeSet<String>) -> String {
    let place =
        if package.is_empty() { String::new() } else { format!(" in {}", one_line(package, 160)) };
    let verbs = if tests == 1 {
        "it was, no longer builds or loads"
    } else {
        "they were, no longer build or load"
    };
    format!(
        "{}{place}, as {verbs} with the new code, so the edits to {} are unchecked",
        count(tests, "old test"),
        listed(edited)
    )
}
