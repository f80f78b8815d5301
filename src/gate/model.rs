//! Asks fresh, read-only model processes about the change: the reader, `reviewers` and `judge`.

use std::collections::HashSet;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;

use super::Context;
use crate::hosts::headless::{self as agent, Assignment, Program, Role};
use crate::parse::code::paths::is_lock_file;
use crate::project::system::secrets;
use crate::report::prompt::{self, Change, Dossier, Patch};
use crate::report::secrets::is_in_file as is_for_secrets;
use crate::report::text::{clip, listed};
use crate::rules::run::Run;
use crate::rules::workflow::{Check, Span, Workflow};

/// About 50,000 tokens.
const MOST_DIFF_BYTES: usize = 200_000;
/// More would make a command line too long.
const MOST_LEFT_OUT: usize = 300;

pub struct Question<'a> {
    pub role: Role<'a>,
    pub prompt: String,
}

pub struct Answers {
    /// In the order of the questions, whichever finished first.
    pub texts: Vec<Result<String>>,
    pub log: String,
    pub cost_usd: f64,
}

pub fn dossier(context: &Context, check: &Check) -> Result<Dossier> {
    Ok(Dossier {
        task: context.run.request(),
        change: change(context, check)?,
        notes: context.project.handoff_texts(),
    })
}

/// The run's work as a prompt shows it. A model's provider is sent no secret, and paid for no lock
/// file.
pub fn change(context: &Context, check: &Check) -> Result<String> {
    let (trees, start, now) = context.span()?;
    let work: HashSet<&String> = context.work().map(|change| &change.path).collect();
    let is_hidden = |path: &String| is_for_secrets(path) || is_lock_file(path);
    let mut left_out = Vec::from_iter(context.changes.iter().flatten());
    left_out.retain(|change| is_hidden(&change.path) || !work.contains(&change.path));
    left_out.sort_by_key(|change| !is_for_secrets(&change.path));
    let left_out: Vec<&[u8]> =
        left_out.iter().take(MOST_LEFT_OUT).map(|change| change.git_path.as_slice()).collect();
    let diff = trees.patch_without(start, now, &left_out)?;
    let mut files = trees.line_counts(start, now)?;
    files.retain(|(path, ..)| work.contains(path));
    context.project.recall_secrets_of(context.run);
    let patch = if diff.len() <= MOST_DIFF_BYTES {
        files.retain(|(path, ..)| is_hidden(path));
        Patch::Shown(secrets::mask(&String::from_utf8_lossy(&diff)))
    } else {
        let mut log = context.log_ending_in(check, "diff.log")?;
        log.write(&diff);
        Patch::InFile(log.path)
    };
    Ok(prompt::change(&Change {
        tree: now,
        patch,
        unshown: &files,
        ignored: &context.ignored_edits,
    }))
}

/// The agent of the check's state, and its model.
pub fn program(workflow: &Workflow, run: &Run, check: &Check) -> (Program, Option<String>) {
    Program::for_state(run, workflow.find(&check.id.state).unwrap_or(run.state(workflow)))
}

/// `other` takes the place of [`program`].
pub fn ask(
    context: &Context,
    check: &Check,
    other: Option<&Program>,
    questions: &[Question],
    timeout: Span,
) -> Result<Answers> {
    let Context { project, workflow, run, watch, .. } = *context;
    let (own, model) = program(workflow, run, check);
    let deadline = watch.deadline_after(timeout.0);
    let ask = |question: &Question| {
        let assignment = Assignment {
            program: other.unwrap_or(&own),
            role: question.role.clone(),
            model: model.as_deref(),
            prompt: &question.prompt,
            folder: &project.root,
            run: &run.id,
            state: &check.id.state,
            deadline,
            redirect: &|_| {},
        };
        agent::launch_patiently(&assignment, watch.should_stop, &|_, _| {})
    };
    let turns =
        crate::project::system::parallel(questions, questions.len(), |_, question| ask(question));
    let mut log = context.log(check)?;
    for (question, turn) in questions.iter().zip(&turns) {
        let name = if let Role::Reviewer { lens } = question.role { lens } else { "reader" };
        log.write(format!("[agnt] {name}:\n{}\n", turn.transcript).as_bytes());
    }
    let cost_usd = turns.iter().filter_map(|turn| turn.cost_usd).sum();
    context.pay(cost_usd);
    Ok(Answers { texts: turns.into_iter().map(text).collect(), log: log.path, cost_usd })
}

impl Answers {
    pub fn of_unchanged_tree(self, context: &Context) -> Result<Self> {
        let (trees, _, now) = context.span()?;
        let changed = trees.changes(now, &trees.snapshot()?)?;
        if !changed.is_empty() {
            let paths = listed(changed.iter().map(|change| &change.path));
            bail!("the tree changed while it was being reviewed, in {paths} (log: {})", self.log);
        }
        Ok(self)
    }
}

fn text(turn: agent::Turn) -> Result<String> {
    match (turn.failure, turn.crash) {
        (Some(failure), _) => Err(anyhow!("{failure}")),
        (None, Some(crash)) if turn.text.trim().is_empty() => Err(anyhow!("{crash}")),
        (None, _) => Ok(turn.text),
    }
}

/// The last JSON object in `text` that has `key`. Models put prose and fences round it.
pub fn extract<T: DeserializeOwned>(text: &str, key: &str) -> Result<T> {
    ensure!(!text.trim().is_empty(), "it gave no answer");
    let mut rest = text;
    let mut found = None;
    while let Some(start) = rest.find('{') {
        let mut values =
            serde_json::Deserializer::from_str(&rest[start..]).into_iter::<serde_json::Value>();
        rest = match values.next() {
            Some(Ok(value)) if value.get(key).is_some() => {
                found = Some(value);
                &rest[start + values.byte_offset()..]
            }
            _ => &rest[start + 1..],
        };
    }
    let value = found.with_context(|| {
        format!("it gave no JSON object with `{key}`, but: {}", clip(text.trim(), 200))
    })?;
    serde_json::from_value(value).context("its JSON is not in the form that was asked for")
}
