//! What was asked for, and how each step of it stands. No tool call needs any of this, so the store
//! keeps it apart from the rest of the run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    ItemStatus, NoReading, Reading, Shown, SuiteHistory, SuiteRun, Tour, TrialRun, VerificationItem,
};
use crate::parse::lists::tasks::Task;
use crate::parse::suite::strip_colour;
use crate::rules::workflow::{CheckId, SmallChange};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    pub request: Vec<Part>,
    /// How many of those parts are earlier talk, which may be about anything, so that reports leave
    /// it out.
    pub lead_in: usize,
    /// The time of the halt whose question has had its answer.
    pub answered: Option<jiff::Timestamp>,
    /// Numbered from 1. None is ever removed or reworded.
    pub steps: Vec<Step>,
    /// Numbered from 1, and never removed either.
    pub verification: Vec<VerificationItem>,
    /// How many steps a list had that was too long to take.
    pub oversized: Option<usize>,
    /// The most steps that ever held at one gate; none before the first.
    pub most_held: Option<usize>,
    /// Those of the latest gate, which the agent has been shown.
    pub concerns: Vec<Concern>,
    /// The lists that the agent says are no steps.
    pub set_aside: Vec<SetAside>,
    /// The files whose boxes became steps when the run ticked them.
    pub ticked_files: BTreeSet<String>,
    /// The agent was told of the steps before the run began.
    pub was_announced: bool,
    /// The latest one.
    pub reading: Option<Reading>,
    /// While this is set, the steps are held by the agent's lines.
    pub no_reading: Option<NoReading>,
    pub has_failed_a_gate: bool,
    /// The latest run of each test command.
    pub suites: BTreeMap<String, SuiteRun>,
    pub histories: BTreeMap<String, SuiteHistory>,
    /// The latest trials.
    pub copy_runs: Vec<TrialRun>,
    pub tours: Vec<Tour>,
    /// The paths that each `app` check has found broken at some gate, by the check's key.
    pub broken_pages: BTreeMap<String, indexmap::IndexSet<String>>,
    /// By the check's key.
    pub failures: BTreeMap<String, Failures>,
    /// The tree on which each command first failed.
    pub first_failures: BTreeMap<String, String>,
    /// The gates that spent no retry, since they only showed new concerns.
    pub free_gates: u32,
    pub size: Option<Size>,
    /// The tasks of each checklist as the agent last left it, by the check's path.
    pub lists_at_rest: BTreeMap<String, Vec<Task>>,
    /// The steps that the next process is to do, where it does not get them all.
    #[serde(skip)]
    pub portion: Option<Vec<usize>>,
    /// Only in the stored form.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long_lists: Option<super::long_lists::LongLists>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub kind: PartKind,
    pub text: String,
    pub has_steps: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PartKind {
    Prompt,
    Plan,
    /// Given with `--task-file`, and its path if it lies in the project.
    TaskFile(Option<String>),
    NamedFile(String),
    /// Stands where talk was left out.
    Gap,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub number: usize,
    pub text: String,
    pub detail: String,
    pub source: StepSource,
    /// The number of the first step of its list.
    pub list: usize,
    pub has_box: bool,
    /// The tree when it was asked for, unless that is the run's start.
    pub start_tree: Option<String>,
    /// The agent added it after the first gate.
    pub is_late: bool,
    /// The part of the request that listed it.
    pub part: Option<usize>,
    /// A gate has found it open.
    #[serde(default)]
    pub was_open: bool,
    #[serde(flatten)]
    pub standing: StepResult,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepSource {
    TaskFile,
    Plan,
    Prompt,
    NamedFile,
    Agent,
    /// Words of the request that the reader quoted.
    Reader,
    /// A box that the run ticked in a file which no prompt named.
    Ticked,
}

/// What the latest gate found of a step.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepResult {
    pub status: StepStatus,
    /// The agent's lines, and those of the reader that count.
    pub proof: Vec<String>,
    /// What agnt found, or what is lacking.
    pub finding: Option<String>,
    /// It holds, on less than was asked of its proof.
    pub caveat: Option<String>,
    /// For the verdict, and no caveat.
    pub note: Option<String>,
    /// What agnt took the step's words for, where that counted.
    pub taken_as: Option<String>,
    /// Open only because its `check:` is tried at the last look, or because no reader is asked in
    /// `agnt check`.
    pub awaits_last_look: bool,
    /// What the product did, where its proof ran it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown: Option<Box<Shown>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    #[default]
    Open,
    Proven,
    Seen,
    Word,
    Skipped,
    Blocked,
    Judged,
    Waived,
    Already,
    NotWork,
    Person,
    /// Its list was no list of steps, so it is shown nowhere.
    SetAside,
}

/// A fact that is sometimes honest and sometimes a shortcut.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Concern {
    /// Stays the same from gate to gate, so that a reason stands.
    pub id: String,
    /// None for a concern about a step.
    pub check: Option<CheckId>,
    pub fact: String,
    /// Its reason stands on the line that raised it, as with `word:`.
    pub is_own_line: bool,
    pub reason: Option<String>,
    pub ruling: Option<Ruling>,
    /// The reader's words, if it finds that the request asks for this.
    pub asked_for: Option<String>,
}

/// What one check has lacked. Each thing is known by a digest.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failures {
    /// At its latest failure.
    pub latest: BTreeSet<String>,
    pub waived: BTreeSet<String>,
    /// What the check amounted to apart from its concerns, when only those stood in its way.
    pub beside_concerns: Option<Pass>,
    /// The tree that the person was looking at.
    pub waived_on: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pass {
    pub tree: Option<String>,
    pub summary: String,
    pub caveats: Vec<String>,
}

/// What a judge made of a reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ruling {
    pub tree: Option<String>,
    pub is_convinced: bool,
    pub why: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetAside {
    pub items: usize,
    pub reason: String,
    pub is_caveat: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub files: u64,
    pub added: u64,
    pub removed: u64,
    pub may_have_changed_tests: bool,
    /// How many of those files and lines a package manager wrote.
    #[serde(default)]
    pub lock_files: u64,
    #[serde(default)]
    pub lock_lines: u64,
}

impl Size {
    pub fn is_under(&self, small: SmallChange) -> bool {
        small.files.is_none_or(|files| self.files - self.lock_files < files)
            && small.lines.is_none_or(|lines| self.added + self.removed - self.lock_lines < lines)
    }
}

impl Job {
    pub fn failures_of(&mut self, check: &CheckId) -> &mut Failures {
        self.failures.entry(check.key()).or_default()
    }

    /// The steps that the run is held to.
    pub fn required(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.standing.status != StepStatus::SetAside)
    }

    /// Those that "5 of 6" counts.
    pub fn counted(&self) -> impl Iterator<Item = &Step> {
        self.required().filter(|step| step.standing.is_counted())
    }

    pub fn left_for_the_person(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.standing.status == StepStatus::Person)
    }

    /// Whether a reader has gone through all of the request.
    pub fn was_read(&self) -> bool {
        self.no_reading.is_none()
            && self
                .reading
                .as_ref()
                .is_some_and(|reading| reading.matter.parts == self.request.len())
    }

    pub fn has_steps(&self) -> bool {
        self.required().next().is_some()
    }

    pub fn held(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.standing.status.holds())
    }

    /// The steps that keep the gate from passing.
    pub fn lacking(&self) -> impl Iterator<Item = &Step> {
        let is_lacking = |standing: &StepResult| {
            matches!(standing.status, StepStatus::Open | StepStatus::Blocked)
        };
        self.steps
            .iter()
            .filter(move |step| is_lacking(&step.standing) && !step.standing.awaits_last_look)
    }

    pub fn lacks_verification(&self) -> bool {
        self.verification.iter().any(|item| item.status == ItemStatus::Lacking)
    }

    /// The names of those that its steps and items show.
    pub fn pictures(&self) -> impl Iterator<Item = &str> {
        let of_steps = self.steps.iter().filter_map(|step| step.standing.shown.as_deref());
        let shown = of_steps.chain(self.verification.iter().filter_map(|item| item.shown.as_ref()));
        shown
            .flat_map(|shown| shown.before.iter().chain([&shown.after]))
            .filter_map(|view| view.picture.as_deref())
    }

    /// Those of the steps that are lacking which are for the process at hand.
    pub fn to_do(&self) -> impl Iterator<Item = &Step> {
        self.lacking().filter(|step| {
            self.portion.as_ref().is_none_or(|portion| portion.contains(&step.number))
        })
    }

    pub fn awaits_last_look(&self) -> bool {
        self.steps.iter().any(|step| step.standing.awaits_last_look)
    }

    pub fn has_steps_of_the_person(&self) -> bool {
        self.required().any(|step| !matches!(step.source, StepSource::Agent | StepSource::Ticked))
    }

    /// All that the person asked for, in order.
    pub fn request_text(&self) -> Option<String> {
        self.text_from(0)
    }

    pub fn text_from(&self, first_part: usize) -> Option<String> {
        let is_alone = self.request.len() == first_part + 1;
        let shown = |part: &Part| match &part.kind {
            PartKind::Plan if !is_alone => {
                format!("(The plan that the user approved:)\n{}", part.text)
            }
            PartKind::NamedFile(path) => {
                format!("({path}, as it was when the user named it:)\n{}", part.text)
            }
            _ => part.text.clone(),
        };
        let parts: Vec<String> = self.request.iter().skip(first_part).map(shown).collect();
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }

    /// The project files that steps were taken from.
    pub fn task_files(&self) -> impl Iterator<Item = &str> {
        let given = self.request.iter().filter_map(|part| match &part.kind {
            PartKind::TaskFile(Some(path)) | PartKind::NamedFile(path) => Some(path),
            _ => None,
        });
        given.chain(&self.ticked_files).map(String::as_str)
    }
}

impl Part {
    pub fn new(kind: PartKind, text: &str) -> Self {
        // A list that was saved from a terminal may have colours, which would hide its markers.
        Self {
            kind,
            text: strip_colour(text).trim_end().trim_start_matches(['\n', '\r']).to_owned(),
            has_steps: false,
        }
    }
}

impl Concern {
    pub fn is_answered(&self) -> bool {
        self.reason.is_some() || self.asked_for.is_some()
    }
}

impl StepSource {
    pub fn is_listed_by_the_person(self) -> bool {
        matches!(self, Self::TaskFile | Self::Plan | Self::Prompt | Self::NamedFile)
    }
}

impl StepResult {
    /// What was no work for the agent is left out of the count, unless only the agent says so.
    pub fn is_counted(&self) -> bool {
        use StepStatus::{Already, NotWork, Person, Skipped};
        !matches!(self.status, Already | NotWork | Person | Skipped) || self.caveat.is_some()
    }
}

impl StepStatus {
    pub fn holds(self) -> bool {
        self.is_verified() || self == Self::Judged
    }

    pub fn is_verified(self) -> bool {
        matches!(self, Self::Proven | Self::Seen)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Proven => "proven",
            Self::Seen => "seen",
            Self::Word => "agent's word",
            Self::Skipped => "skipped",
            Self::Blocked => "blocked",
            Self::Judged => "judged",
            Self::Waived => "waived",
            Self::Already => "already so",
            Self::NotWork => "not work",
            Self::Person => "left for you",
            Self::SetAside => "set aside",
        }
    }
}
