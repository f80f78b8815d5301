//! What is taken from the reader's answer.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde::de::value::StrDeserializer;
use serde_json::Value;

use super::{News, Questions};
use crate::parse::lists::one_line;
use crate::parse::patterns::pattern;
use crate::rules::request::proofs::{Proof, ProofLine};
use crate::rules::request::{self, has_words};
use crate::rules::run::{
    About, ItemOpinion, Job, Matter, Opinion, Reading, Step, StepSource, StepVerdict,
};

const MOST_QUOTES: usize = 100;
const MOST_DROPPED: usize = 3;
const MOST_PROOFS: usize = 5;
const LONGEST_QUOTE: usize = 300;
const LONGEST_WHY: usize = 600;

#[derive(Deserialize)]
pub struct Answer {
    steps: Vec<Entry>,
    concerns: Option<Vec<Entry>>,
    verification: Option<Vec<Entry>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    number: Value,
    quote: Option<String>,
    verdict: Option<String>,
    /// One line, or a list of them.
    proof: Value,
    asked_for: Value,
    why: Option<String>,
}

impl Answer {
    /// `request` is the text that the reader was given.
    pub fn into_reading(
        self,
        job: &Job,
        questions: &Questions,
        matter: Matter,
        request: &str,
    ) -> Result<Reading> {
        ensure!(
            self.steps.is_empty()
                || self.steps.iter().any(|entry| entry.verdict::<StepVerdict>().is_some()),
            "it gave no known verdict"
        );
        let mut opinions = Vec::<Opinion>::new();
        let mut dropped = Vec::new();
        for entry in &self.steps {
            let Some(opinion) = entry.opinion(job, request) else {
                let may_be_lack = entry
                    .verdict()
                    .is_none_or(|verdict: StepVerdict| verdict == StepVerdict::Missing);
                if may_be_lack && let Some(why) = &entry.why {
                    log::debug!(
                        "the reader's entry names no step or words of the request, so it is \
                         dropped: {why}"
                    );
                    dropped.push(shortened(why, LONGEST_QUOTE));
                }
                continue;
            };
            // Of two verdicts on one step, the lack must not get lost.
            match opinions.iter_mut().find(|known| known.about == opinion.about) {
                Some(known) if opinion.verdict == StepVerdict::Missing => *known = opinion,
                Some(_) => {}
                None => opinions.push(opinion),
            }
        }
        let is_asked = |opinion: &Opinion| {
            questions.steps.iter().any(|number| opinion.about.is(&job.steps[number - 1]))
        };
        ensure!(
            questions.steps.is_empty() || opinions.iter().any(is_asked),
            "it gave no verdict on any step"
        );
        let mut reading = Reading { matter, ..job.reading.clone().unwrap_or_default() };
        if questions.news == News::Nothing {
            opinions.retain(is_asked);
        } else {
            reading.asked_for.clear();
            reading.dropped = dropped.into_iter().take(MOST_DROPPED).collect();
        }
        opinions.truncate(job.steps.len() + MOST_QUOTES);
        reading.opinions.retain(|old| opinions.iter().all(|new| new.about != old.about));
        if questions.news != News::Nothing {
            // Silence on a step that was asked about mends nothing, and proves nothing.
            reading.opinions.retain(|old| old.verdict != StepVerdict::Missing || !is_asked(old));
            reading.opinions.iter_mut().for_each(|old| old.is_carried = true);
        }
        reading.opinions.extend(opinions);
        let on_concerns = self.concerns.into_iter().flatten();
        reading
            .asked_for
            .extend(on_concerns.filter_map(|concern| concern.if_asked_for(&questions.concerns)));
        reading.items.extend(self.verification.iter().flatten().filter_map(Entry::on_item));
        questions.note_in(&mut reading, job);
        Ok(reading)
    }
}

impl Entry {
    fn verdict<V: DeserializeOwned>(&self) -> Option<V> {
        let name = self.verdict.as_ref()?.trim().to_lowercase().replace([' ', '-'], "_");
        V::deserialize(StrDeserializer::<serde::de::value::Error>::new(&name)).ok()
    }

    fn on_item(&self) -> Option<(usize, ItemOpinion)> {
        Some((number(&self.number)?, ItemOpinion { verdict: self.verdict()?, why: self.why() }))
    }

    fn why(&self) -> String {
        shortened(self.why.as_deref().unwrap_or_default(), LONGEST_WHY)
    }

    /// None for an entry that is dropped.
    fn opinion(&self, job: &Job, request: &str) -> Option<Opinion> {
        let verdict = self.verdict()?;
        let quote = self.quote.as_deref().map(|quote| shortened(quote, LONGEST_QUOTE));
        let is_quoted = |step: &&Step| {
            quote
                .as_ref()
                .is_some_and(|quote| has_words(quote, &step.text) && has_words(&step.text, quote))
        };
        let numbered =
            number(&self.number).and_then(|number| job.steps.get(number.checked_sub(1)?));
        let about = match numbered.or_else(|| job.steps.iter().find(is_quoted)) {
            Some(step) if step.source == StepSource::Reader => About::Quote(step.text.clone()),
            Some(step) => About::Number(step.number),
            None => About::Quote(
                quote.filter(|quote| verdict != StepVerdict::NotWork && is_in(request, quote))?,
            ),
        };
        let why = self.why();
        if verdict == StepVerdict::Withdrawn && !quotes_the_person(&why, &about, job, request) {
            return None;
        }
        Some(Opinion { about, verdict, proof: proofs(&self.proof), why, is_carried: false })
    }

    fn if_asked_for(self, ids: &[String]) -> Option<(String, String)> {
        let id = ids.get(number(&self.number)?.checked_sub(1)?)?;
        let is_asked_for = self.asked_for == true || self.asked_for == "true";
        is_asked_for.then(|| (id.clone(), self.why()))
    }
}

fn number(value: &Value) -> Option<usize> {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
        .trim()
        .trim_start_matches('V')
        .trim_end_matches(".0")
        .parse()
        .ok()
}

fn shortened(text: &str, most: usize) -> String {
    let text = one_line(text);
    text.char_indices().nth(most).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

/// A quote may leave words out.
fn is_in(request: &str, quote: &str) -> bool {
    let mut pieces = pattern!(r"…|\.\.\.")
        .split(quote)
        .filter(|piece| piece.contains(char::is_alphanumeric))
        .peekable();
    // A quote that was cut to its length may end in the middle of a word.
    let was_cut = quote.chars().count() > LONGEST_QUOTE;
    pieces.peek().is_some()
        && pieces.all(|piece| match piece.rsplit_once(' ') {
            Some((whole_words, _)) if was_cut => has_words(request, whole_words),
            _ => has_words(request, piece),
        })
}

/// A step's own words do not take it back.
fn quotes_the_person(why: &str, about: &About, job: &Job, request: &str) -> bool {
    let listed =
        job.steps.iter().filter(|step| step.source != StepSource::Reader).map(|step| &step.text);
    let own = if let About::Quote(quote) = about { Some(quote) } else { None };
    let titles: Vec<&String> = listed.chain(own).collect();
    let quoted = pattern!(r#"["“„「«]([^"“”「」«»]+)["”“」»]"#)
        .captures_iter(why)
        .filter_map(|found| found.get(1));
    let mut quotes = quoted.map(|quote| quote.as_str()).chain([why]);
    quotes.any(|quote| is_in(request, quote) && !titles.iter().any(|title| has_words(title, quote)))
}

/// The reader has read text that the agent wrote, so nothing of its own runs outside a trial, or is
/// the agent's word.
fn proofs(given: &Value) -> Vec<String> {
    let texts = given
        .as_array()
        .map_or(std::slice::from_ref(given), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str);
    let lines =
        texts.flat_map(str::lines).filter_map(ProofLine::read).filter(|line| match &line.proof {
            Proof::Test(_)
            | Proof::File { .. }
            | Proof::Gone { .. }
            | Proof::Page(_)
            | Proof::Run(_) => true,
            Proof::Check(name) => request::SHIPPING_CHECKS.contains(&name.as_str()),
            _ => false,
        });
    lines.take(MOST_PROOFS).map(|line| line.written).collect()
}
