//! Asks fresh, read-only model processes about the change, for `reviewers` and `judge`.

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;

use super::Bench;
use crate::agent::{self, Assignment, Program, Role};
use crate::report::prompt::Dossier;
use crate::report::text::clip;
use crate::workflow::{Check, Span};

pub struct Question {
    /// Given to the process as `AGNT_LENS`.
    pub lens: String,
    pub prompt: String,
}

pub struct Answers {
    /// In the order of the questions, whichever finished first.
    pub texts: Vec<Result<String>>,
    pub log: String,
}

pub fn dossier(bench: &Bench) -> Result<Dossier> {
    let (trees, start, now) = bench.span()?;
    Ok(Dossier {
        task: bench.run.request(),
        diff: String::from_utf8_lossy(&trees.patch(start, now, &["-U3"])?).into_owned(),
        notes: bench.gate.project.handoff_texts(),
    })
}

pub fn ask(bench: &mut Bench, check: &Check, questions: &[Question], timeout: Span) -> Result<Answers> {
    let (gate, run) = (bench.gate, bench.run);
    let state = gate.workflow.find(&check.id.state).context("the check's state is unknown")?;
    let (program, model) = Program::for_state(run, state);
    let deadline = gate.watch.deadline_after(timeout.0);
    let ask = |question: &Question| {
        let assignment = Assignment {
            program: &program,
            role: Role::Reviewer { lens: &question.lens },
            model: model.as_deref(),
            prompt: &question.prompt,
            folder: &gate.project.root,
            run: &run.id,
            state: &state.name,
            deadline,
            redirect: &|_| {},
        };
        agent::launch_patiently(&assignment, gate.watch.should_stop, &|_, _| {})
    };
    let turns = crate::system::parallel(questions, questions.len(), |_, question| ask(question));
    let mut log = bench.log(check)?;
    for (question, turn) in questions.iter().zip(&turns) {
        log.write(format!("[agnt] {}:\n{}\n", question.lens, turn.transcript).as_bytes());
    }
    bench.memory.unbilled_usd += turns.iter().filter_map(|turn| turn.cost_usd).sum::<f64>();
    let (trees, _, now) = bench.span()?;
    if trees.snapshot()? != now {
        bail!(
            "the tree changed while it was being reviewed, so the review is of nothing that exists (log: {})",
            log.path
        );
    }
    let text = |turn: agent::Turn| turn.failure.map_or(Ok(turn.text), |failure| Err(anyhow::anyhow!("{failure}")));
    Ok(Answers { texts: turns.into_iter().map(text).collect(), log: log.path })
}

/// The last JSON object in `text` that has `key`. Models put prose and fences round it.
pub fn extract<T: DeserializeOwned>(text: &str, key: &str) -> Result<T> {
    let (mut rest, mut found) = (text, None);
    while let Some(start) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<serde_json::Value>();
        rest = match values.next() {
            Some(Ok(value)) if value.get(key).is_some() => {
                found = Some(value);
                &rest[start + values.byte_offset()..]
            }
            _ => &rest[start + 1..],
        };
    }
    let value =
        found.with_context(|| format!("it gave no JSON object with `{key}`, but: {}", clip(text.trim(), 200)))?;
    serde_json::from_value(value).context("its JSON is not in the form that was asked for")
}
