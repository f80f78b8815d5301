//! The second reader: when it is asked, what is taken from its answer, and what that does to a
//! step. It only says what was asked and where to look. The gate verifies.

mod answer;

use std::collections::{BTreeMap, BTreeSet};

pub use self::answer::Answer;

use super::request::proofs::{Proof, ProofLine, Sheet};
use super::request::{self, Listed};
use super::run::{About, Job, Opinion, Reading, Size, Step, StepSource, StepStatus, StepVerdict};
use super::workflow::SmallChange;
use crate::parse::lists::{Item, List};
use crate::parse::patterns::pattern;

const SMALL_CHANGE: SmallChange = SmallChange { files: Some(10), lines: Some(150) };
pub const LAPSED: &str = "what showed it done at the last reading no longer does";
const SHORT_REQUEST_BYTES: usize = 80;

/// What has changed since the latest reading.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum News {
    Nothing,
    Tree,
    /// Also when there has been no reading.
    Request,
}

#[derive(PartialEq, Eq)]
pub struct Questions {
    pub news: News,
    /// The steps that need a verdict.
    pub steps: Vec<usize>,
    /// The agent's lines under the steps that the latest reading left open.
    pub answers: BTreeMap<usize, Vec<String>>,
    /// The steps whose answer is the agent's word, and no proof.
    pub words: BTreeSet<usize>,
    /// The ids of the concerns that need a verdict.
    pub concerns: Vec<String>,
}

impl Questions {
    /// Keeps them from being asked again while nothing changes.
    pub fn note_in(&self, reading: &mut Reading, job: &Job) {
        if self.news == News::Nothing {
            reading.heard.extend(&self.steps);
        } else {
            reading.heard = self.answers.keys().copied().collect();
            reading.heard_word.clear();
            reading.weighed.clear();
        }
        reading.heard_word.extend(&self.words);
        reading.weighed.extend(self.concerns.iter().cloned());
        reading.number += 1;
        reading.steps = job.steps.len();
    }
}

/// Whether the job is too small to be worth a reading.
pub fn is_small(job: &Job, size: Size) -> bool {
    let request = job.text_from(job.lead_in).unwrap_or_default();
    let prompts = || job.request.iter().skip(job.lead_in).map(|part| part.text.as_str());
    // A short question or a go-ahead beside the request adds no sentence to it.
    let has_second_sentence = prompts().filter(|prompt| request::may_ask_for_work(prompt)).count()
        > 1
        || prompts().any(|prompt| pattern!(r"(?:[.!?]\s|[。！？\n])\s*\S").is_match(prompt));
    job.steps.is_empty()
        && job.verification.is_empty()
        && job.reading.is_none()
        && job.concerns.is_empty()
        && !job.has_failed_a_gate
        && request.len() < SHORT_REQUEST_BYTES
        && !has_second_sentence
        && request::shipping(&request).is_empty()
        && size.is_under(SMALL_CHANGE)
}

/// None while the latest reading stands. On each step the agent's proof is heard once, and its word
/// once, or answering would be a new throw of the dice.
pub fn questions(
    job: &Job,
    sheet: &Sheet,
    mut concerns: Vec<String>,
    news: News,
) -> Option<Questions> {
    let reading = job.reading.clone().unwrap_or_default();
    concerns.retain(|id| news != News::Nothing || !reading.weighed.contains(id));
    let mut questions = Questions {
        news,
        steps: Vec::new(),
        answers: BTreeMap::new(),
        words: BTreeSet::new(),
        concerns,
    };
    for step in job.steps.iter().filter(|step| step.standing.status != StepStatus::Waived) {
        let number = step.number;
        let opinion = reading.opinion_on(step);
        let is_open = opinion.is_some_and(|opinion| leaves_open(opinion, step));
        let answer = if is_open { sheet.lines.get(&number) } else { None };
        let is_word = answer
            .into_iter()
            .flatten()
            .any(|line| matches!(line.proof, Proof::Word(_) | Proof::Skip(_) | Proof::Yours(_)));
        let is_due = match (news, opinion) {
            (News::Request, _) | (News::Tree, None) => true,
            (News::Tree, Some(opinion)) => {
                opinion.verdict == StepVerdict::Missing
                    || (opinion.verdict.is_done() && !step.standing.status.is_verified())
            }
            (News::Nothing, None) => number > reading.steps,
            (News::Nothing, Some(_)) if is_word => !reading.heard_word.contains(&number),
            (News::Nothing, Some(_)) => {
                (answer.is_some() || has_lapsed(step)) && !reading.heard.contains(&number)
            }
        };
        if is_due {
            questions.steps.push(number);
            questions.answers.extend(answer.map(|lines| (number, written(lines))));
            questions.words.extend(is_word.then_some(number));
        }
    }
    (news != News::Nothing || !questions.steps.is_empty() || !questions.concerns.is_empty())
        .then_some(questions)
}

/// Whether it held by an earlier reading's proof, which a change has undone.
pub fn has_lapsed(step: &Step) -> bool {
    step.standing.finding.as_deref() == Some(LAPSED)
}

fn written(lines: &[ProofLine]) -> Vec<String> {
    lines.iter().map(|line| line.written.clone()).collect()
}

fn leaves_open(opinion: &Opinion, step: &Step) -> bool {
    let may_fail =
        lines(opinion).any(|line| line.proof.is_sweep() || matches!(line.proof, Proof::Page(_)));
    opinion.verdict == StepVerdict::Missing || (may_fail && !step.standing.status.holds())
}

pub fn lines(opinion: &Opinion) -> impl Iterator<Item = ProofLine> {
    opinion.proof.iter().filter_map(|line| ProofLine::read(line))
}

/// Makes a step of each quote in the job's reading that is none yet.
pub fn add_quoted_steps(job: &mut Job) {
    let mut items = Vec::new();
    for opinion in job.reading.iter().flat_map(|reading| &reading.opinions) {
        let About::Quote(quote) = &opinion.about else {
            continue;
        };
        match job.steps.iter_mut().find(|step| step.text == *quote) {
            // A refused push listed it in the steps file, and stored nothing.
            Some(step) if step.source == StepSource::Agent => step.source = StepSource::Reader,
            Some(_) => {}
            None => items.push(Item::titled(quote.clone())),
        }
    }
    items.truncate(request::MOST_STEPS.saturating_sub(job.steps.len()));
    if let Some(list) = List::new(items, false) {
        request::add_steps(job, Listed { source: StepSource::Reader, list, file: None }, None);
    }
}
