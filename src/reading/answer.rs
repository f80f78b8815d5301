//! What is taken from the reader's answer.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{News, Questions};
use crate::patterns::pattern;
use crate::request::proofs::{Line, Proof};
use crate::request::{self, has_words};
use crate::run::{About, Job, Matter, Opinion, Reading, StepSource, StepVerdict};

const MOST_QUOTES: usize = 100;
const MOST_PROOFS: usize = 5;
const LONGEST_QUOTE: usize = 300;
const LONGEST_WHY: usize = 600;

#[derive(Deserialize)]
pub struct Answer {
    steps: Vec<Entry>,
    concerns: Option<Vec<OnConcern>>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    number: Value,
    quote: Option<String>,
    verdict: String,
    /// One line, or a list of them.
    #[serde(default)]
    proof: Value,
    why: Option<String>,
}

#[derive(Deserialize)]
struct OnConcern {
    number: Value,
    asked_for: bool,
    why: Option<String>,
}

impl Answer {
    /// `request` is the text, and `concerns` are the ids, that the reader was given.
    pub fn into_reading(
        self,
        job: &Job,
        questions: &Questions,
        matter: Matter,
        request: &str,
        concerns: &[&str],
    ) -> Result<Reading> {
        let mut opinions: Vec<Opinion> = Vec::new();
        for entry in self.steps {
            let Some(opinion) = entry.into_opinion(job, request)? else {
                continue;
            };
            // Of two verdicts on one step, the lack must not get lost.
            match opinions.iter_mut().find(|known| known.about == opinion.about) {
                Some(known) if opinion.verdict == StepVerdict::Missing => *known = opinion,
                Some(_) => {}
                None => opinions.push(opinion),
            }
        }
        let asked = || questions.steps.iter().map(|number| &job.steps[number - 1]);
        let is_asked = |opinion: &Opinion| asked().any(|step| opinion.about.is(step));
        ensure!(questions.steps.is_empty() || opinions.iter().any(is_asked), "it gave no verdict on any step");
        if questions.news == News::Nothing {
            opinions.retain(is_asked);
        }
        opinions.truncate(job.steps.len() + MOST_QUOTES);
        let earlier = job.reading.clone().unwrap_or_default();
        let mut reading = Reading { number: earlier.number + 1, matter, steps: job.steps.len(), ..earlier.clone() };
        reading.opinions = carried(earlier.opinions, &opinions, questions.news, &is_asked);
        reading.opinions.extend(opinions);
        if questions.news != News::Nothing {
            reading.heard.clear();
            let on_concerns = self.concerns.into_iter().flatten();
            reading.asked_for = on_concerns.filter_map(|concern| concern.if_asked_for(concerns)).collect();
        }
        reading.heard.extend(questions.answers.keys());
        Ok(reading)
    }
}

/// The earlier opinions that still stand. Silence on a step that was asked about mends nothing, and proves nothing.
fn carried(earlier: Vec<Opinion>, new: &[Opinion], news: News, is_asked: &dyn Fn(&Opinion) -> bool) -> Vec<Opinion> {
    let mut kept = Vec::new();
    for mut opinion in earlier {
        let is_replaced = new.iter().any(|new| new.about == opinion.about);
        if is_replaced || (news != News::Nothing && opinion.verdict == StepVerdict::Missing && is_asked(&opinion)) {
            continue;
        }
        opinion.is_carried |= news != News::Nothing;
        kept.push(opinion);
    }
    kept
}

impl Entry {
    /// None for an entry that is dropped.
    fn into_opinion(self, job: &Job, request: &str) -> Result<Option<Opinion>> {
        let name = self.verdict.trim().to_lowercase().replace([' ', '-'], "_");
        let mut verdict: StepVerdict = serde_json::from_value(name.into())
            .ok()
            .with_context(|| format!("it gave the verdict \"{}\", which is none", shortened(&self.verdict, 40)))?;
        let numbered = number(&self.number).and_then(|number| job.steps.get(number.checked_sub(1)?));
        let quote = self.quote.as_deref().map(|quote| shortened(quote, LONGEST_QUOTE));
        let step = numbered.or_else(|| job.steps.iter().find(|step| Some(&step.text) == quote.as_ref()));
        let (about, title) = match (step, quote) {
            (Some(step), _) if step.source == StepSource::Reader => {
                (About::Quote(step.text.clone()), step.text.clone())
            }
            (Some(step), _) => (About::Number(step.number), step.text.clone()),
            (None, Some(quote)) if verdict != StepVerdict::NotWork && is_in(request, &quote) => {
                (About::Quote(quote.clone()), quote)
            }
            (None, _) => return Ok(None),
        };
        let why = shortened(self.why.as_deref().unwrap_or_default(), LONGEST_WHY);
        if verdict == StepVerdict::Withdrawn && !quotes_the_person(&why, &title, job, request) {
            return Ok(None);
        }
        let proof = proofs(&self.proof);
        let only_ships = !proof.is_empty() && proof.iter().all(|line| matches!(line.proof, Proof::Check(_)));
        // The reader cannot see what has been shipped, or will be once the checks hold.
        if verdict == StepVerdict::Missing && only_ships && matches!(about, About::Quote(_)) {
            verdict = StepVerdict::Done;
        }
        let proof = proof.into_iter().map(|line| line.written).collect();
        Ok(Some(Opinion { about, verdict, proof, why, is_carried: false }))
    }
}

impl OnConcern {
    fn if_asked_for(self, ids: &[&str]) -> Option<(String, String)> {
        let id = ids.get(number(&self.number)?.checked_sub(1)?)?;
        self.asked_for.then(|| ((*id).to_owned(), shortened(&self.why.unwrap_or_default(), LONGEST_WHY)))
    }
}

fn number(value: &Value) -> Option<usize> {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned).trim().parse().ok()
}

fn shortened(text: &str, most: usize) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    text.char_indices().nth(most).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

/// A quote may leave words out.
fn is_in(request: &str, quote: &str) -> bool {
    let mut pieces =
        pattern!(r"…|\.\.\.").split(quote).filter(|piece| piece.contains(char::is_alphanumeric)).peekable();
    // A quote that was cut to its length may end in the middle of a word.
    let was_cut = quote.chars().count() > LONGEST_QUOTE;
    pieces.peek().is_some()
        && pieces.all(|piece| match piece.rsplit_once(' ') {
            Some((whole_words, _)) if was_cut => has_words(request, whole_words),
            _ => has_words(request, piece),
        })
}

fn quotes_the_person(why: &str, title: &str, job: &Job, request: &str) -> bool {
    let quoted = pattern!(r#"["“„「«]([^"“”「」«»]+)["”“」»]"#).captures_iter(why).filter_map(|found| found.get(1));
    let mut quotes = quoted.map(|quote| quote.as_str()).chain([why]);
    quotes
        .any(|quote| request::prompt_with(job, quote).is_some() || (is_in(request, quote) && !has_words(title, quote)))
}

/// The reader has read text that the agent wrote, so nothing of its own is run, or taken as the agent's word.
fn proofs(given: &Value) -> Vec<Line> {
    let texts = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice).iter().filter_map(Value::as_str);
    let lines = texts.flat_map(str::lines).filter_map(Line::read).filter(|line| match &line.proof {
        Proof::Test(_) | Proof::File { .. } | Proof::Gone { .. } => true,
        Proof::Check(name) => request::SHIPPING_CHECKS.contains(&name.as_str()),
        _ => false,
    });
    lines.take(MOST_PROOFS).collect()
}
