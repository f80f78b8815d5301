//! A run's report as data. The JSON report is this; the others are views of it.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

use super::checks::{self, CheckRow, Share};
use super::event::describe;
use super::runs::{self, Size};
use super::steps::{self, StepRow};
use super::text::{and_more, clip, count, cut, join};
use super::verification::{self, ItemRow};
use super::{acceptance, brief, event, evidence, halt, verdict};
use crate::rules::run::{
    Basis, ChangedFile, Contract, Diff, Entry, Excuse, FileChange, Halt, Move, OtherAuthor,
    Outcome, Override, Record, Run, Shown, Status, Uncopied, View,
};
use crate::rules::workflow::Workflow;

/// A report is for reading; the event log has the rest.
const MOST_LINES: usize = 200;
/// Begins a judge's note of one.
pub const SIDE_EFFECT: &str = "side effect: ";

#[derive(Serialize)]
pub struct Report<'a> {
    pub version: u32,
    pub id: &'a str,
    pub status: Status,
    /// The status with its main caveat, in a few words.
    pub label: String,
    pub tone: Tone,
    pub headline: String,
    pub why: Option<String>,
    /// What stands in the way of acceptance, one line each.
    pub unmet: Vec<String>,
    pub next: Option<String>,
    pub caveats: Vec<String>,
    /// The concerns that the request called for.
    pub notes: Vec<String>,
    pub halt: Option<&'a Halt>,
    pub state: &'a str,
    pub pipeline: String,
    pub task: Option<String>,
    pub steps: Vec<StepRow>,
    pub verification: Vec<ItemRow>,
    /// None where they are not on record, as without git.
    pub files: Option<&'a [ChangedFile]>,
    pub size: Option<Size>,
    pub branch: Option<&'a str>,
    pub commit: Option<&'a str>,
    /// The agent's last message, which nothing has checked.
    pub closing_words: Option<String>,
    /// For what the views show beside the JSON's fields.
    #[serde(skip)]
    pub run: &'a Run,
    pub contract: &'a Contract,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub cost_usd: Option<f64>,
    pub tally: Vec<Share>,
    pub checks: Vec<CheckRow<'a>>,
    pub transitions: &'a [Move],
    pub overrides: &'a [Override],
    pub process: Vec<String>,
    pub blockers: Vec<String>,
    pub side_effects: Vec<String>,
    pub timeline: Vec<Moment>,
}

#[derive(Serialize)]
pub struct Moment {
    pub time: Timestamp,
    pub tone: Tone,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Good,
    Bad,
    /// It went through, on less than proof.
    #[serde(rename = "doubt")]
    Qualified,
    Person,
    Plain,
}

impl Tone {
    pub fn name(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Qualified => "doubt",
            Self::Person => "person",
            Self::Plain => "plain",
        }
    }
}

impl<'a> Report<'a> {
    pub fn new(
        workflow: &'a Workflow,
        run: &'a Run,
        events: &[Entry],
        diff: Option<&'a Diff>,
    ) -> Self {
        let checks = checks::rows(workflow, run);
        let moment = |event: &Entry| Moment {
            time: event.time,
            tone: event::tone(&event.record),
            text: describe(&event.record),
        };
        let worth_telling =
            events.iter().filter(|event| !matches!(event.record, Record::SentBack { .. }));
        Self {
            version: crate::rules::run::FORMAT,
            id: &run.id,
            status: run.status,
            label: verdict::label(workflow, run),
            tone: verdict::tone(workflow, run),
            headline: verdict::headline(workflow, run),
            why: halt::why(workflow, run),
            unmet: checks::unmet(&checks, run),
            next: halt::next(run),
            caveats: verdict::caveats(workflow, run),
            notes: acceptance::asked_for(&run.job).collect(),
            halt: run.halt.as_ref(),
            state: &run.current_state,
            pipeline: brief::pipeline(workflow, run),
            task: run.request(),
            steps: steps::rows(&run.job),
            verification: verification::rows(&run.job),
            files: diff.map(|diff| diff.files.as_slice()),
            size: diff.map(Size::of),
            branch: diff.and_then(|diff| diff.branch.as_deref()),
            commit: diff.and_then(|diff| diff.commit.as_deref()),
            closing_words: events.iter().rev().find_map(|event| match &event.record {
                Record::CompletionClaimed { words, .. } => words.clone(),
                _ => None,
            }),
            run,
            contract: &run.workflow,
            started: run.started,
            ended: run.ended,
            cost_usd: Some(run.spent.total_cost_usd).filter(|cost| *cost > 0.0),
            tally: checks::tally(&checks),
            checks,
            transitions: &run.history,
            overrides: &run.overrides,
            process: readable(process(workflow, run, events)),
            blockers: readable(blockers(run, events)),
            side_effects: readable(side_effects(run, events)),
            timeline: worth_telling.map(moment).collect(),
        }
    }

    /// The sections that have something in them.
    pub fn record(&self) -> impl Iterator<Item = (&str, &Vec<String>)> {
        [
            ("Process", &self.process),
            ("Blockers", &self.blockers),
            ("Side effects", &self.side_effects),
        ]
        .into_iter()
        .filter(|(_, lines)| !lines.is_empty())
    }

    /// Without the talk that led to it, since the views get published.
    pub fn task_within(&self, most: usize) -> Option<String> {
        let task = runs::task(self.run)?;
        if task.chars().count() <= most && self.task.as_ref() == Some(&task) {
            return Some(task);
        }
        Some(format!(
            "{}\n(The whole request is in {}.)",
            clip(&task, most),
            self.run.request_file()
        ))
    }
}

pub(super) fn views(shown: &Shown) -> impl Iterator<Item = (&str, &View)> {
    shown.before.iter().map(|view| ("Before", view)).chain([("Now", &shown.after)])
}

/// What there is to say of a file beside its counts.
pub fn file_remark(file: &ChangedFile) -> String {
    let change = match file.change {
        FileChange::Added => Some("new"),
        FileChange::Removed => Some("removed"),
        FileChange::Changed => None,
    };
    let by = file.by.map(|by| match by {
        OtherAuthor::Person => "not by the agent",
        OtherAuthor::Check => "by a check",
    });
    change.into_iter().chain(by).collect::<Vec<_>>().join(", ")
}

/// Each line once, and no more than can be read.
fn readable(lines: Vec<String>) -> Vec<String> {
    let mut times: IndexMap<String, usize> = IndexMap::new();
    for line in lines {
        *times.entry(line).or_default() += 1;
    }
    let once = |(line, times)| if times > 1 { format!("{line} ({times} times)") } else { line };
    cut(times.into_iter().map(once), MOST_LINES, and_more)
}

fn process(workflow: &Workflow, run: &Run, events: &[Entry]) -> Vec<String> {
    let records = || events.iter().map(|event| &event.record);
    let number = |wanted: fn(&Record) -> bool| records().filter(|record| wanted(record)).count();
    let mut lines = vec![format!(
        "{} checked, {} sent back; {} refused",
        count(number(|record| matches!(record, Record::CompletionClaimed { .. })), "stop"),
        number(|record| matches!(record, Record::SentBack { .. })),
        count(number(|record| matches!(record, Record::Refused { .. })), "tool call"),
    )];
    if !records().any(|record| matches!(record, Record::Started { .. })) {
        lines.push("the start of the event log was deleted, so this section is incomplete".into());
    }
    for Override { signature, waived, .. } in &run.overrides {
        let note = signature.note.as_deref().unwrap_or_default();
        lines.push(format!("override by {}, waiving {}: {note}", signature.by, waived.join(", ")));
    }
    lines.extend(acceptance::lists_set_aside(&run.job, false));
    // A long list takes many gates, each of which lacks only the steps to come.
    let lacks_only_steps = |record: &Record| match record {
        Record::Gate { verdict, .. } => !steps::other_checks(workflow, verdict).has_failed(),
        _ => false,
    };
    let notable = Vec::from_iter(records().filter(|record| is_notable(record)));
    for stretch in notable.chunk_by(|one, next| lacks_only_steps(one) && lacks_only_steps(next)) {
        match stretch {
            [first, between @ .., last] if between.len() > 1 => lines.extend([
                describe(first),
                format!("{} more gates lacked only steps", between.len()),
                describe(last),
            ]),
            _ => lines.extend(stretch.iter().map(|record| describe(record))),
        }
    }
    lines
}

fn is_notable(record: &Record) -> bool {
    match record {
        Record::Gate { verdict, .. } => verdict.has_failed(),
        Record::Verb { verb, .. } => verb != "override",
        Record::Refused { .. }
        | Record::FileRestored { .. }
        | Record::StateFileRestored { .. }
        | Record::SettingsRefused { .. }
        | Record::Mishap { .. } => true,
        _ => false,
    }
}

fn blockers(run: &Run, events: &[Entry]) -> Vec<String> {
    let mut lines = Vec::new();
    for event in events {
        match &event.record {
            Record::Halted { state, halt: Halt::Obstacle { text, .. }, .. } => {
                let text = text.as_deref().unwrap_or("no reason was given");
                lines.push(format!("in {state}, on the agent's word: {text}"));
            }
            Record::Halted { state, halt: Halt::AgentUnavailable { error }, .. } => {
                lines.push(format!("in {state}, the agent could not be run: {error}"));
            }
            _ => {}
        }
    }
    if let Some(verdict) = &run.verdict {
        lines.extend(verdict.fault.clone());
        lines.extend(evidence::breaches(&verdict.breaches));
        for found in verdict.with(Outcome::Undetermined) {
            lines.push(format!("{}: {}", found.name, found.summary));
        }
    }
    lines
}

fn side_effects(run: &Run, events: &[Entry]) -> Vec<String> {
    let memory = &run.memory;
    let mut lines = Vec::new();
    for found in run.evidence.iter().filter(|found| found.basis == Basis::Judgement) {
        let effects = found.notes.iter().filter_map(|note| note.strip_prefix(SIDE_EFFECT));
        lines.extend(effects.map(|effect| format!("in a model's judgement: {effect}")));
    }
    let records = events.iter().map(|event| &event.record);
    lines
        .extend(records.filter(|record| matches!(record, Record::SideEffect { .. })).map(describe));
    let brought = memory.excused.iter().filter(|(_, excused)| excused.why == Excuse::Upstream);
    let brought = join(brought.map(|(path, _)| path.clone()), ", ");
    if !brought.is_empty() {
        lines.push(format!(
            "what came from upstream is not held against the agent; it includes {brought}"
        ));
    }
    for path in memory.anchors().iter().flat_map(|anchors| anchors.conflicts.keys()) {
        lines.push(format!("{path} had a conflict with what came from upstream"));
    }
    for (path, why) in &memory.uncopied {
        let why = match why {
            Uncopied::TooLarge => {
                "is too large to copy, so it was watched for changes, and its lines were not read"
            }
            Uncopied::Unreadable => "cannot be read, so its content was not looked at",
        };
        lines.push(format!("{path} {why}"));
    }
    for (path, excused) in &memory.excused {
        let why = match excused.why {
            Excuse::Upstream => continue,
            Excuse::ByProduct => "a check's own command wrote it",
            Excuse::BetweenTurns => "it changed between turns",
            Excuse::WhilePaused => "it changed while the run was paused",
            Excuse::OtherSession => "another session changed it",
            Excuse::OwnerRanNothing => "the agent ran nothing that could have changed it",
            Excuse::Overridden => "a person overrode it",
        };
        lines.push(format!("{path} changed, and is not held against the agent: {why}"));
    }
    lines
}
