//! What the person asked for: their words in order, and the steps in them.
//!
//! Code takes the steps and never a model, so that the list cannot be short from the start.

mod asks;
pub mod proofs;
#[cfg(test)]
mod tests;

pub use asks::{Asks, asks_to_ship, reads_as_order};

use serde::{Deserialize, Serialize};

use crate::code::paths::file_name;
use crate::code::pattern;
use crate::lists::{self, Item, List};
use crate::run::{Job, Part, PartKind, Run, Standing, Step, StepSource};

pub const MOST_STEPS: usize = 500;
/// Of the talk before the prompt that begins a run.
const MOST_EARLIER_PROMPTS: usize = 20;
const MOST_EARLIER_BYTES: usize = 100_000;
/// A prompt of this many characters, such as "yes, go ahead", rests on what came before it.
const SHORT_PROMPT: usize = 40;
/// Every tool call reads this much of the request.
const OPENING: usize = 1_000;
const LONGEST_STEP: usize = 1_000;

/// Gives the path and the text of the file that a prompt calls by this name.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<(String, String)>;

/// What the person has said that no run holds yet.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Talk {
    pub parts: Vec<Part>,
    /// Found as the last part was said, before the agent could edit a file that it names.
    pub listed: Option<Listed>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    pub source: StepSource,
    pub list: List,
    /// The file that the list was found in, where the prompt only names it.
    pub file: Option<Part>,
}

impl Talk {
    pub fn add(&mut self, part: Part, read_file: ReadFile) {
        if part.text.trim().is_empty() {
            return;
        }
        remember(&mut self.parts, part);
        self.listed = find_steps(&self.parts, read_file);
    }

    pub fn last_said(&self) -> &str {
        self.parts.last().map_or("", |part| &part.text)
    }

    pub fn without_steps(self) -> Self {
        Self { listed: None, ..self }
    }

    /// How many steps it lists, if that is more than a run can hold.
    pub fn oversized(&self) -> Option<usize> {
        self.listed.as_ref().map(|listed| listed.list.items.len()).filter(|steps| *steps > MOST_STEPS)
    }
}

/// Makes the talk part of the job. `start_tree` is the tree at that talk, unless it is the run's start.
pub fn take_up(job: &mut Job, talk: Talk, start_tree: Option<String>) {
    // The prompt that begins a run, or hands it to a session, also reaches it as an event.
    let last_said = job.request.iter().rfind(|part| !matches!(part.kind, PartKind::NamedFile(_)));
    if talk.parts.len() == 1 && last_said == talk.parts.last() {
        return;
    }
    job.request.extend(talk.parts);
    if let Some(listed) = talk.listed {
        add_steps(job, listed, start_tree);
    }
}

/// Drops the oldest talk past the limits.
fn remember(talk: &mut Vec<Part>, part: Part) {
    // A hook that is registered twice hears everything twice.
    if talk.last() == Some(&part) {
        return;
    }
    talk.push(part);
    // A short prompt rests on the one before, however long that is.
    let kept = talk.len().saturating_sub(2);
    let mut bytes = 0;
    let fitting = talk[..kept].iter().rev().take(MOST_EARLIER_PROMPTS - 1).take_while(|part| {
        bytes += part.text.len();
        bytes <= MOST_EARLIER_BYTES
    });
    let dropped = kept - fitting.count();
    if dropped > 0 {
        talk.splice(..dropped, [Part::new(PartKind::Gap, "(Earlier talk is left out.)")]);
    }
}

/// The steps of what was just said, from the first source that has any.
fn find_steps(said: &[Part], read_file: ReadFile) -> Option<Listed> {
    let listed = |source, list| Listed { source, list, file: None };
    for (age, part) in said.iter().rev().enumerate() {
        let found = match &part.kind {
            PartKind::TaskFile(_) => lists::in_task_file(&part.text).map(|list| listed(StepSource::TaskFile, list)),
            PartKind::Plan => lists::in_plan(&part.text).map(|list| listed(StepSource::Plan, list)),
            PartKind::Prompt => (lists::in_prompt(&part.text).map(|list| listed(StepSource::Prompt, list)))
                .or_else(|| in_named_files(&part.text, read_file)),
            PartKind::NamedFile(_) | PartKind::Gap => None,
        };
        let is_short = part.text.trim().chars().count() <= SHORT_PROMPT;
        let is_question_on_the_way = age > 0 && part.text.trim_end().ends_with('?');
        let leads_back = part.kind == PartKind::Plan || is_question_on_the_way || (is_short && age == 0);
        if found.is_some() || !(leads_back || is_go_ahead(&part.text)) {
            return found;
        }
    }
    None
}

fn is_go_ahead(prompt: &str) -> bool {
    let assent = pattern!(
        r"^(?:(?:yes|yep|yeah|ok|okay|sure|right|fine|good|great|thanks|please|now|and|then|so|that|that's|sounds|looks|lgtm",
        r"|go|ahead|on|do|it|them|those|these|all|of|the|plan|list|steps|proceed|continue|start|implement|let's|with|to|me)\b\W*)+$",
    );
    assent.is_match(prompt.trim().to_ascii_lowercase().as_str())
}

fn in_named_files(prompt: &str, read_file: ReadFile) -> Option<Listed> {
    let names =
        pattern!(r#"["'`]([^"'`\n]+\.(?:md|markdown|json|txt))["'`]|([^\s"'`@(\[<]+\.(?:md|markdown|json|txt))\b"#);
    let names = names.captures_iter(prompt).filter_map(|found| found.get(1).or(found.get(2)));
    names.take(20).filter(|name| may_hold_tasks(name.as_str(), prompt)).find_map(|name| {
        let (path, text) = read_file(name.as_str())?;
        let file = Part::new(PartKind::NamedFile(path), &text);
        Some(Listed { source: StepSource::NamedFile, list: lists::in_named_file(&file.text)?, file: Some(file) })
    })
}

/// A README may have a roadmap or a tutorial, and is mostly named for other reasons.
fn may_hold_tasks(path: &str, prompt: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let is_instructions =
        pattern!(r"^(?:claude|agents?|gemini|skill|contributing)\b|instructions\.md$|template\.md$").is_match(&name);
    let is_manual = name.starts_with("readme") || name.starts_with("changelog");
    let speaks_of_tasks = pattern!(r"(?i-u)\b(?:tasks|to-?dos?|boxes|checklist|roadmap)\b").is_match(prompt);
    !is_instructions && (!is_manual || speaks_of_tasks)
}

/// Pins the list's steps, apart from those that the job has already.
pub fn add_steps(job: &mut Job, listed: Listed, start_tree: Option<String>) {
    if listed.list.items.len() + job.steps.len() > MOST_STEPS {
        job.oversized = Some(listed.list.items.len() + job.steps.len());
        return;
    }
    job.request.extend(listed.file.filter(|file| !job.request.contains(file)));
    let (list, known) = (job.steps.len() + 1, job.steps.len());
    let is_late = listed.source == StepSource::Agent && job.most_held.is_some();
    for Item { text, detail } in listed.list.items {
        let (text, detail) = match text.char_indices().nth(LONGEST_STEP) {
            Some((end, _)) => (format!("{}…", &text[..end]), format!("{text}\n{detail}")),
            None => (text, detail),
        };
        // The agent's numbers must stay what it wrote.
        if listed.source != StepSource::Agent && job.steps[..known].iter().any(|step| step.text == text) {
            continue;
        }
        job.steps.push(Step {
            number: job.steps.len() + 1,
            text,
            detail,
            source: listed.source,
            list,
            has_box: listed.list.has_boxes,
            start_tree: start_tree.clone(),
            is_late,
            standing: Standing::default(),
        });
    }
}

/// As much of the request as the run's own record holds.
pub fn opening(run: &Run) -> Option<String> {
    let request = run.request()?;
    Some(match request.char_indices().nth(OPENING) {
        Some((end, _)) => format!("{}…\n(The whole request is in {}.)", &request[..end], run.request_file()),
        None => request,
    })
}

/// Whether the person typed these words, other than as part of a step.
pub fn is_quote(job: &Job, quote: &str) -> bool {
    let quote = plain_words(quote);
    let steps: Vec<String> =
        job.steps.iter().map(|step| plain_words(&format!("{} {}", step.text, step.detail))).collect();
    let is_of_a_step = |line: &str| {
        let words = plain_words(pattern!(r"^\W*(?:(?i-u:step|task) )?\d*\W*").replace(line, "").as_ref());
        steps.iter().any(|step| step.contains(&words))
    };
    let prompts = job.request.iter().filter(|part| part.kind == PartKind::Prompt);
    let mut talk =
        prompts.map(|part| part.text.lines().filter(|line| !is_of_a_step(line)).collect::<Vec<_>>().join(" "));
    quote.trim().chars().count() >= 3 && talk.any(|said| plain_words(&said).contains(&quote))
}

/// In lower case, with a space on each side of each word and no punctuation.
fn plain_words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join(" ").to_lowercase();
    // Chinese and Japanese have no spaces at which a quote would have to begin.
    if joined.is_ascii() { format!(" {joined} ") } else { joined }
}
