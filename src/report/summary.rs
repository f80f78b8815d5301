//! A run's report as data. The JSON report is this; the others are views of it.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

use super::checks::{self, CheckRow, Share};
use super::evidence::{self, Detail};
use super::runs::Size;
use super::steps::{self, StepRow};
use super::text::{clip, count, one_line};
use super::verification::{self, ItemRow};
use super::{brief, notice};
use crate::rules::changes::{Author, Sign};
use crate::rules::run::{
    Basis, ChangedFile, Contract, Diff, Entry, FileChange, Halt, Move, OtherAuthor, Outcome,
    Override, Record, Run, Status, Uncopied,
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
    /// Where a view that shortens the task says that the rest is.
    #[serde(skip)]
    pub task_file: Option<String>,
    /// The task without the talk that led to it, for the views that get published.
    #[serde(skip)]
    own_task: Option<String>,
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
    Doubt,
    Person,
    Plain,
}

impl Tone {
    pub fn name(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Doubt => "doubt",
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
            tone: tone(&event.record),
            text: describe(&event.record),
        };
        let worth_telling =
            events.iter().filter(|event| !matches!(event.record, Record::SentBack { .. }));
        Self {
            version: crate::rules::run::FORMAT,
            id: &run.id,
            status: run.status,
            label: notice::label(workflow, run),
            tone: verdict_tone(workflow, run),
            headline: notice::headline(workflow, run),
            why: notice::why(workflow, run),
            unmet: checks::unmet(&checks, run),
            next: notice::next(run),
            caveats: notice::caveats(workflow, run),
            notes: super::acceptance::asked_for(&run.job).collect(),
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
            own_task: run.job.text_from(run.job.lead_in).or_else(|| run.task.clone()),
            task_file: (!run.job.request.is_empty()).then(|| run.request_file()),
            contract: &run.workflow,
            started: run.started,
            ended: run.ended,
            cost_usd: Some(run.spent.total_cost_usd).filter(|cost| *cost > 0.0),
            tally: checks::tally(&checks),
            checks,
            transitions: &run.history,
            overrides: &run.overrides,
            process: cut(process(workflow, run, events)),
            blockers: cut(blockers(run, events)),
            side_effects: cut(side_effects(run, events)),
            timeline: worth_telling.map(moment).collect(),
        }
    }
}

/// Only an acceptance that has proof and no caveat looks like success.
pub fn verdict_tone(workflow: &Workflow, run: &Run) -> Tone {
    let has_proof = run
        .evidence
        .iter()
        .any(|found| found.outcome == Outcome::Passed && found.basis == Basis::Proven);
    match (run.status, &run.halt) {
        (Status::Accepted, _) if has_proof && notice::caveats(workflow, run).is_empty() => {
            Tone::Good
        }
        (Status::Accepted, _) => Tone::Doubt,
        (status, Some(halt)) if !status.is_live() => halt_tone(halt),
        _ => Tone::Plain,
    }
}

fn halt_tone(halt: &Halt) -> Tone {
    match halt {
        Halt::Approval { .. } | Halt::Question { .. } | Halt::Paused { .. } | Halt::Interrupted => {
            Tone::Person
        }
        _ => Tone::Bad,
    }
}

impl Report<'_> {
    /// Those that have something in them.
    pub fn record(&self) -> Vec<(&'static str, &[String])> {
        let sections = [
            ("Process", &self.process),
            ("Blockers", &self.blockers),
            ("Side effects", &self.side_effects),
        ];
        sections
            .into_iter()
            .filter(|(_, lines)| !lines.is_empty())
            .map(|(name, lines)| (name, &lines[..]))
            .collect()
    }

    pub fn task_within(&self, most: usize) -> Option<String> {
        let task = self.own_task.as_ref()?;
        Some(match &self.task_file {
            Some(file) if task.chars().count() > most || self.own_task != self.task => {
                format!("{}\n(The whole request is in {file}.)", clip(task, most))
            }
            _ => clip(task, most),
        })
    }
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

pub fn capital(text: &str) -> String {
    let mut characters = text.chars();
    characters
        .next()
        .map_or(String::new(), |first| first.to_uppercase().chain(characters).collect())
}

/// A sentence in pieces, each with whether it stood in backticks. Where they do not pair up, none is code.
pub fn code_spans(text: &str) -> Vec<(&str, bool)> {
    match text.matches('`').count() % 2 == 1 || text.contains("``") {
        true => vec![(text, false)],
        false => text.split('`').zip([false, true].into_iter().cycle()).collect(),
    }
}

/// Each line once, and no more than can be read.
fn cut(lines: Vec<String>) -> Vec<String> {
    let mut times: IndexMap<String, usize> = IndexMap::new();
    for line in lines {
        *times.entry(line).or_default() += 1;
    }
    let once = |(line, times)| if times > 1 { format!("{line} ({times} times)") } else { line };
    let mut lines: Vec<String> = times.into_iter().map(once).collect();
    if let Some(more) = lines.len().checked_sub(MOST_LINES).filter(|more| *more > 0) {
        lines.truncate(MOST_LINES);
        lines.push(format!("and {more} more"));
    }
    lines
}

fn process(workflow: &Workflow, run: &Run, events: &[Entry]) -> Vec<String> {
    let lacks_only_steps = |record: &Record| matches!(record, Record::Gate { verdict, .. } if !steps::other_checks(workflow, verdict).has_failed());
    let records = || events.iter().map(|event| &event.record);
    let number =
        |wanted: fn(&Record) -> bool| records().filter(|record| wanted(record)).count() as u64;
    let mut lines = vec![format!(
        "{} checked, {} sent back; {} refused",
        count(number(|record| matches!(record, Record::CompletionClaimed { .. })), "stop"),
        number(|record| matches!(record, Record::SentBack { .. })),
        count(number(|record| matches!(record, Record::Refused { .. })), "tool call"),
    )];
    if !records().any(|record| matches!(record, Record::Started { .. })) {
        lines.push("the start of the event log was deleted, so this section is incomplete".into());
    }
    let is_notable = |record: &&Record| match record {
        Record::Gate { verdict, .. } => verdict.has_failed(),
        Record::Verb { verb, .. } => verb != "override",
        other => matches!(
            other,
            Record::Refused { .. }
                | Record::FileRestored { .. }
                | Record::StateFileRestored { .. }
                | Record::SettingsRefused { .. }
                | Record::Mishap { .. }
        ),
    };
    let waiver = |waiver: &Override| {
        let note = waiver.signature.note.as_deref().unwrap_or_default();
        format!("override by {}, waiving {}: {note}", waiver.signature.by, waiver.waived.join(", "))
    };
    lines.extend(run.overrides.iter().map(waiver));
    lines.extend(super::acceptance::lists_set_aside(&run.job, false));
    // A long list takes many gates, each of which lacks only the steps to come.
    let notable: Vec<&Record> = records().filter(is_notable).collect();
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

fn blockers(run: &Run, events: &[Entry]) -> Vec<String> {
    let reported = |event: &Entry| match &event.record {
        Record::Halted { state, halt: Halt::Obstacle { text, .. }, .. } => Some(format!(
            "in {state}, on the agent's word: {}",
            text.as_deref().unwrap_or("no reason was given")
        )),
        Record::Halted { state, halt: Halt::AgentUnavailable { error }, .. } => {
            Some(format!("in {state}, the agent could not be run: {error}"))
        }
        _ => None,
    };
    let mut lines: Vec<String> = events.iter().filter_map(reported).collect();
    if let Some(verdict) = &run.verdict {
        lines.extend(verdict.fault.clone());
        lines.extend(evidence::breaches(&verdict.breaches));
        lines.extend(
            verdict
                .with(Outcome::Undetermined)
                .map(|evidence| format!("{}: {}", evidence.name, evidence.summary)),
        );
    }
    lines
}

fn side_effects(run: &Run, events: &[Entry]) -> Vec<String> {
    let commands = events
        .iter()
        .map(|event| &event.record)
        .filter(|record| matches!(record, Record::SideEffect { .. }))
        .map(describe);
    let excused = run.memory.excused.iter().filter_map(|(path, excused)| {
        let why = match excused.why.into() {
            Author::Agent | Author::Upstream => return None,
            Author::Check => "a check's own command wrote it",
            Author::Person(Sign::BetweenTurns) => "it changed between turns",
            Author::Person(Sign::WhilePaused) => "it changed while the run was paused",
            Author::Person(Sign::OtherSession) => "another session changed it",
            Author::Person(Sign::OwnerRanNothing) => {
                "the agent ran nothing that could have changed it"
            }
            Author::Person(Sign::Overridden) => "a person overrode it",
        };
        Some(format!("{path} changed, and is not held against the agent: {why}"))
    });
    let uncopied = run.memory.uncopied.iter().map(|(path, why)| match why {
        Uncopied::TooLarge => {
            format!("{path} is too large to copy, so it was watched for changes, and its lines were not read")
        }
        Uncopied::Unreadable => format!("{path} cannot be read, so its content was not looked at"),
    });
    let brought = run
        .memory
        .excused
        .iter()
        .filter(|(_, excused)| Author::from(excused.why) == Author::Upstream);
    let brought: Vec<&str> = brought.map(|(path, _)| path.as_str()).collect();
    let upstream = (!brought.is_empty()).then(|| {
        format!(
            "what came from upstream is not held against the agent; it includes {}",
            brought.join(", ")
        )
    });
    let anchors = run.memory.origin.iter().flat_map(|origin| &origin.anchors);
    let conflicts = anchors.flat_map(|anchors| anchors.conflicts.keys());
    let conflicts =
        conflicts.map(|path| format!("{path} had a conflict with what came from upstream"));
    let notes = run
        .evidence
        .iter()
        .filter(|found| found.basis == Basis::Judgement)
        .flat_map(|found| &found.notes);
    let judged = notes.filter_map(|note| {
        Some(format!("in a model's judgement: {}", note.strip_prefix(SIDE_EFFECT)?))
    });
    judged.chain(commands).chain(upstream).chain(conflicts).chain(uncopied).chain(excused).collect()
}

fn tone(record: &Record) -> Tone {
    match record {
        Record::Gate { verdict, .. } if verdict.has_failed() || verdict.fault.is_some() => {
            Tone::Bad
        }
        Record::Gate { verdict, .. } if verdict.has(Outcome::AwaitingApproval) => Tone::Person,
        Record::Gate { verdict, .. } if !verdict.proves([]) || verdict.has(Outcome::Waived) => {
            Tone::Doubt
        }
        Record::Gate { verdict, .. } if verdict.has(Outcome::Passed) => Tone::Good,
        Record::Halted { halt, .. } => halt_tone(halt),
        Record::Verb { .. } | Record::Interrupted { .. } | Record::Asked { .. } => Tone::Person,
        Record::Refused { .. }
        | Record::StateFileRestored { .. }
        | Record::SettingsRefused { .. } => Tone::Bad,
        _ => Tone::Plain,
    }
}

/// One event on one line.
pub fn describe(record: &Record) -> String {
    let colon =
        |text: &Option<String>| text.as_ref().map_or(String::new(), |text| format!(": {text}"));
    let kept = |copy: &Option<String>| {
        copy.as_ref().map_or(String::new(), |copy| format!("; what stood there is kept as {copy}"))
    };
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
                colon(&claim.text)
            )
        }
        Record::Gate { state, verdict } => {
            let what = if verdict.last_look {
                "the last look".to_owned()
            } else {
                format!("the gate of {state}")
            };
            let lacking = evidence::lacking(verdict, Detail { names: 0, excerpts: false });
            let lacking: Vec<&str> = lacking
                .lines()
                .filter(|line| !line.starts_with(' '))
                .map(|line| line.trim_start_matches(['✗', '?', ' ']))
                .collect();
            let waived = verdict.with(Outcome::Waived).count();
            match (lacking.is_empty(), verdict.with(Outcome::Passed).count() as u64) {
                (true, passed) if waived > 0 => {
                    format!("{what} passed {}, with {waived} overridden", count(passed, "check"))
                }
                (true, 0) => format!("{what} had nothing to check"),
                (true, passed) => format!("{what} passed {}", count(passed, "check")),
                (false, _) => format!("{what} did not pass: {}", lacking.join("; ")),
            }
        }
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
        Record::FileRestored { path, copy } => format!("{path} was restored{}", kept(copy)),
        Record::StateFileRestored { copy } => {
            format!(
                "the state file was edited, damaged or deleted, and was restored from the witness{}",
                kept(copy)
            )
        }
        Record::SettingsRefused { path } => {
            format!("a change to {path} that would switch the hooks off was refused")
        }
        Record::Verb { verb, by, note } => format!("{verb} by {by}{}", colon(note)),
        Record::Mishap { what } => what.clone(),
        Record::AgentRan { state, agent, millis, log, .. } => {
            format!(
                "{agent} worked in {state} for {} ({log})",
                crate::rules::workflow::Span::millis(*millis)
            )
        }
    };
    one_line(&text, 600)
}
