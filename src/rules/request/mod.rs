//! What the person asked for: their words in order, and the steps in them.
//!
//! Code takes a list's steps, so that they cannot be short from the start. A reader can only add to
//! them.

mod asks;
mod failures;
pub mod proofs;
mod talk;
#[cfg(test)]
mod tests;
pub mod verification;

pub use self::asks::{Asks, Kind, SHIPPING_CHECKS, shipping};
pub use self::failures::Demands;
pub use self::talk::{Talk, may_ask_for_work};

use serde::{Deserialize, Serialize};

use super::run::{Job, Part, PartKind, Run, Step, StepResult, StepSource, StepStatus};
use crate::parse::lists::{self, Item, List};
use crate::parse::patterns::pattern;

pub const MOST_STEPS: usize = 500;
/// Every tool call reads this much of the request.
const OPENING: usize = 1_000;
const LONGEST_STEP: usize = 1_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    pub source: StepSource,
    pub list: List,
    /// The file that the list was found in, where the prompt only names it.
    pub file: Option<Part>,
}

/// Makes the talk part of the job. `start_tree` is the tree at that talk, unless it is the run's
/// start.
pub fn take_up(job: &mut Job, talk: Talk, start_tree: Option<String>) {
    // The prompt that begins a run, or hands it to a session, also reaches it as an event.
    let last_said = job.request.iter().rfind(|part| !matches!(part.kind, PartKind::NamedFile(_)));
    if talk.parts.len() == 1 && last_said.is_some_and(|part| part.text == talk.last_said()) {
        return;
    }
    if job.request.is_empty() {
        job.lead_in = talk.lead_in();
    }
    let listed = talk.listed().cloned();
    let own_parts =
        talk.parts[talk.lead_in()..].iter().chain(listed.iter().flat_map(|listed| &listed.file));
    let own_parts: Vec<Part> = own_parts.cloned().collect();
    job.request.extend(talk.parts);
    if let Some(listed) = listed {
        add_steps(job, listed, start_tree);
    }
    for part in &own_parts {
        verification::add_items(job, part);
    }
}

/// How many prompts came after the steps and may have asked for more, which no proof covers.
pub fn follow_ups(job: &Job) -> usize {
    let later = job.request.iter().skip(job.lead_in).skip_while(|part| !part.has_steps);
    later
        .filter(|part| {
            part.kind == PartKind::Prompt && !part.has_steps && may_ask_for_work(&part.text)
        })
        .count()
}

/// The open steps that a command in `after_checks` waits for. One that ships is what the command is
/// for, and those after it cannot come first.
pub fn lacking_before_shipping(job: &Job) -> impl Iterator<Item = &Step> {
    let needs_a_push =
        |line: &String| pattern!(r"(?i)\bcheck: *`?(?:pushed|pr|ci)\b").is_match(line);
    let deploys = pattern!(r"(?i-u)(?:^|, |\b(?:and|then) )(?:deploy|publish|release|ship)\b");
    let ships = job.required().find(|step| {
        !step.standing.status.holds()
            && (step.standing.proof.iter().any(needs_a_push) || deploys.is_match(&step.text))
    });
    // The order in which a reader quoted the request is not the person's.
    let comes_first = move |step: &&Step| {
        ships.is_none_or(|ships| {
            step.number < ships.number || (step.source == StepSource::Reader && *step != ships)
        })
    };
    job.lacking().filter(comes_first)
}

/// Pins the list's steps, apart from those that the job has already.
pub fn add_steps(job: &mut Job, listed: Listed, start_tree: Option<String>) {
    let count = listed.list.items.len() + job.steps.len();
    if count > MOST_STEPS {
        job.oversized = Some(count);
        return;
    }
    let with_steps = job.request.iter().rposition(|part| part.has_steps);
    let part = if listed.source.is_listed_by_the_person() { with_steps } else { None };
    job.request.extend(listed.file.filter(|file| !job.request.contains(file)));
    let known = job.steps.len();
    let is_late = listed.source == StepSource::Agent && job.most_held.is_some();
    for Item { text, detail } in listed.list.items {
        let (text, detail) = match text.char_indices().nth(LONGEST_STEP) {
            Some((end, _)) => (format!("{}…", &text[..end]), format!("{text}\n{detail}")),
            None => (text, detail),
        };
        // The agent's numbers must stay what it wrote.
        let is_same = |step: &Step| {
            step.text == text
                && step.detail == detail
                && !matches!(step.standing.status, StepStatus::SetAside | StepStatus::Waived)
        };
        if listed.source != StepSource::Agent && job.steps[..known].iter().any(is_same) {
            continue;
        }
        job.steps.push(Step {
            number: job.steps.len() + 1,
            text,
            detail,
            source: listed.source,
            list: known + 1,
            has_box: listed.list.has_boxes,
            start_tree: start_tree.clone(),
            is_late,
            part,
            was_open: false,
            standing: StepResult::default(),
        });
    }
}

/// As much of the request as the run's own record holds.
pub fn opening(run: &Run) -> Option<String> {
    let request = run.job.text_from(run.job.lead_in)?;
    Some(match request.char_indices().nth(OPENING) {
        Some((end, _)) => {
            format!("{}…\n(The whole request is in {}.)", &request[..end], run.request_file())
        }
        None => request,
    })
}

/// The latest prompt in which the person typed these words, other than as part of a listed step.
pub fn prompt_with(job: &Job, quote: &str) -> Option<usize> {
    let listed = job.steps.iter().filter(|step| step.source != StepSource::Reader);
    let steps: Vec<String> =
        listed.map(|step| plain_words(&format!("{} {}", step.text, step.detail))).collect();
    let is_of_a_step = |line: &str| {
        let words = plain_words(&lists::title_of(line));
        steps.iter().any(|step| format!(" {step} ").contains(&format!(" {words} ")))
    };
    job.request.iter().rposition(|part| {
        let talk: Vec<&str> = part.text.lines().filter(|line| !is_of_a_step(line)).collect();
        part.kind == PartKind::Prompt
            && may_ask_for_work(&part.text)
            && has_words(&talk.join(" "), quote)
    })
}

/// Whatever their case and punctuation.
pub fn has_words(text: &str, quote: &str) -> bool {
    let text = plain_words(text);
    let quote = plain_words(quote);
    if quote.len() < 3 {
        return false;
    }
    if text.is_ascii() {
        return format!(" {text} ").contains(&format!(" {quote} "));
    }
    // Chinese and Japanese have no spaces at which a quote would have to begin, and people add them
    // at will.
    text.replace(' ', "").contains(&quote.replace(' ', ""))
}

fn plain_words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}
