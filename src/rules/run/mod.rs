//! What is known about one run. These types are also its stored form, so a field that is added
//! later needs a default, unless it is an `Option`. Any other change needs a step in
//! `store/upgrade.rs`.

mod classic;
mod diff;
mod evidence;
mod job;
mod long_lists;
mod memory;
mod off;
mod reading;
mod record;
mod status;
mod tours;
mod trials;
mod verification;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::classic::*;
pub use self::diff::*;
pub use self::evidence::*;
pub use self::job::*;
pub use self::memory::*;
pub use self::off::*;
pub use self::reading::*;
pub use self::record::*;
pub use self::status::*;
pub use self::tours::*;
pub use self::trials::*;
pub use self::verification::*;

use super::workflow::{
    Agent, Check, CheckId, Reader, Stage, State, StepsOptions, Unproven, Workflow,
};

/// The version of the state file, the witness and the event log.
pub const FORMAT: u32 = 1;
const TURNS_PER_STEP: u64 = 10;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub version: u32,
    pub rev: u64,
    pub id: String,
    pub workflow: Contract,
    pub current_state: String,
    pub status: Status,
    /// Why the run is halted, or why it ended other than in acceptance.
    pub halt: Option<Halt>,
    /// The owning session; none until one acts.
    pub session: Option<String>,
    pub owner: Option<Owner>,
    /// The beginning of the request; [`Run::request`] has all of it.
    pub task: Option<String>,
    /// Claims checked in the latest visit to each state.
    pub attempts: BTreeMap<String, u32>,
    pub history: Vec<Move>,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub visit: Visit,
    pub spent: Spent,
    pub turn: Turn,
    /// The claim that the gate is checking.
    pub claim: Option<Claim>,
    /// The latest gate, for as long as it says what is missing.
    pub verdict: Option<Verdict>,
    /// The latest result of each check that was tried.
    pub evidence: Vec<Evidence>,
    /// Checks that have passed and need not hold on the final tree.
    pub settled: BTreeSet<CheckId>,
    pub stall: Option<Stall>,
    pub approvals: Vec<Approval>,
    pub overrides: Vec<Override>,
    /// States that a classic state file says were passed; nothing was verified in them.
    pub unverified: Vec<String>,
    /// How `agnt run` was started, if it was.
    pub driver: Option<Driver>,
    pub memory: Memory,
    /// Pins the file in which the store keeps `job`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_digest: Option<String>,
    #[serde(skip)]
    pub job: Job,
}

/// The pinned workflow.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contract {
    pub name: String,
    pub version: u32,
    pub hash: String,
    pub file: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// None for `agnt run`.
    pub host: Option<Agent>,
    /// The one registration of the hook that this run listens to.
    pub via: String,
    pub pid: Option<u32>,
    pub presence: Presence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Here,
    /// Ended by `/clear`; the session that follows is the same person.
    Cleared,
    Gone,
}

/// A transition, with its receipt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    pub from: String,
    pub to: String,
    pub reason: String,
    /// Text, because classic state files hold anything here.
    pub time: String,
    pub tree: Option<String>,
    /// The checks that passed on that tree.
    #[serde(default)]
    pub passed: Vec<String>,
    /// The agent was spared the state that this leaves.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_skipped: bool,
}

/// One stay in a state.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Visit {
    /// Tool calls made in the run before this visit.
    pub calls_before: u64,
    pub retries: u32,
    /// Stops sent back for a breach or a missing claim, which `on_fail` must never answer.
    pub rebukes: u32,
    pub passes: u32,
    /// How many things the last failed gate lacked.
    pub missing: Option<u64>,
    /// The most checks that passed at one failed gate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most_passed: Option<usize>,
    pub undetermined: u32,
    pub from_last_look: bool,
    pub limits_waived: bool,
    /// A person's verb settled what was missing, so `agnt run` needs no agent before the gate.
    pub gate_first: bool,
    /// The state's lists have not been read yet, so an item could be dropped unseen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_unread_lists: bool,
}

/// What counts against the budget, since the start or the last `resume`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub stops: u32,
    pub calls_before: u64,
    /// Moved forward by the length of each halt, since waiting for a person costs nothing.
    pub since: Timestamp,
    pub halted_at: Option<Timestamp>,
    pub cost_usd: f64,
    pub model_turns: u64,
    /// Those of `model_turns` that were taken in a state with no limit on them.
    #[serde(default)]
    pub unlimited_turns: u64,
    /// Never renewed.
    pub total_cost_usd: f64,
}

/// Where the owner's conversation stands.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// Stops refused in a row, as the host counts them.
    pub blocks: u32,
    pub cap: Option<u32>,
    pub calls_at_block: u64,
    /// While the work still looks like this, a stop is talk and not a claim.
    pub hush: Option<Mark>,
    /// The work as the owner left it at the end of a turn, with nothing pending.
    pub parked: Option<Mark>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stall {
    pub mark: Mark,
    pub failing: Vec<String>,
    pub count: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub kind: ClaimKind,
    pub text: Option<String>,
    pub test: Option<String>,
    /// The concerns that the agent had been shown when it claimed, for which `text` is the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum ClaimKind {
    /// This state's work is finished
    Done,
    /// There are problems that belong to the state's `on_fail`
    Issues,
    /// Something outside your control is in the way
    Blocked,
    /// You need an answer from a person
    Question,
    /// A background command has to finish first
    Waiting,
}

/// Who used a person's verb, when, and what they said.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub by: String,
    pub note: Option<String>,
    pub time: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    pub check: CheckId,
    pub mark: Mark,
    #[serde(flatten)]
    pub signature: Signature,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Override {
    pub checks: Vec<CheckId>,
    /// The first of the things that those checks lacked. The job records them all, and only they
    /// are waived. With none on record, the checks are waived whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listed: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<usize>,
    /// The waived checks and breaches, in words.
    pub waived: Vec<String>,
    #[serde(flatten)]
    pub signature: Signature,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Driver {
    pub agent: Option<Agent>,
    pub agent_cmd: Option<String>,
    pub model: Option<String>,
    /// `--estimate`, under the name that it is stored by.
    pub steps: Option<u64>,
    pub allow: Vec<String>,
    pub allow_all: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<Worktree>,
}

/// A worktree that agnt made for one run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Worktree {
    pub branch: String,
    /// The top of the checkout that it was made from.
    pub checkout: camino::Utf8PathBuf,
    /// The key of its task in a batch.
    pub task: Option<String>,
}

impl Run {
    pub fn new(id: String, contract: Contract, workflow: &Workflow, now: Timestamp) -> Self {
        Self {
            version: FORMAT,
            id,
            workflow: contract,
            current_state: workflow[workflow.initial].name.clone(),
            started: now,
            spent: Spent { since: now, ..Spent::default() },
            ..Self::default()
        }
    }

    /// All that the person asked for. Loaded without its job, a run has only the beginning.
    pub fn request(&self) -> Option<String> {
        self.job.request_text().or_else(|| self.task.clone())
    }

    /// Where the agent can read all of the request.
    pub fn request_file(&self) -> String {
        format!("{}/request.md", self.folder())
    }

    /// What a reason for a concern earns. Scripts trust `agnt run`'s exit 0, so there it is never
    /// enough alone.
    pub fn unproven(&self, workflow: &Workflow) -> Unproven {
        let driver = self.driver.as_ref().filter(|_| self.is_driven());
        match (workflow.unproven.unwrap_or(Unproven::Show), driver) {
            (Unproven::Show, Some(Driver { agent_cmd: Some(_), .. })) => Unproven::Ask,
            (Unproven::Show, Some(_)) => Unproven::Judge,
            (unproven, _) => unproven,
        }
    }

    /// The reader of this check, unless that would be the session's own agent and a command stands
    /// for the agent.
    pub fn reader<'a>(&self, options: &'a StepsOptions) -> Option<&'a Reader> {
        let has_command = self.driver.as_ref().is_some_and(|driver| driver.agent_cmd.is_some());
        options.reader.as_ref().filter(|reader| reader.command.is_some() || !has_command)
    }

    /// Whether a reader will read the steps, so that the agent has no lines to write.
    pub fn expects_reader(&self, workflow: &Workflow) -> bool {
        self.job.no_reading.is_none()
            && workflow.proving_steps().any(|options| self.reader(options).is_some())
    }

    /// The store refuses a run whose state its pinned workflow lacks, so the fallback is never
    /// used.
    pub fn state<'a>(&self, workflow: &'a Workflow) -> &'a State {
        workflow.find(&self.current_state).unwrap_or(&workflow[workflow.initial])
    }

    /// Whether `agnt run` owns it.
    pub fn is_driven(&self) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.host.is_none())
    }

    /// Whether the tree is the one that the run began with.
    pub fn is_untouched(&self, mark: &Mark) -> bool {
        self.memory
            .origin
            .as_ref()
            .is_some_and(|origin| Some(&origin.start_tree) == mark.tree.as_ref())
    }

    /// Whether every check was skipped, as for a change to the docs alone.
    pub fn is_uncovered(&self) -> bool {
        !self.evidence.is_empty()
            && self.evidence.iter().all(|evidence| evidence.outcome == Outcome::Skipped)
    }

    pub fn has_visited(&self, state: &str) -> bool {
        self.current_state == state
            || self.history.iter().any(|step| step.from == state)
            || self.unverified.iter().any(|name| name == state)
    }

    pub fn latest(&self, check: &CheckId) -> Option<&Evidence> {
        self.evidence.iter().find(|evidence| evidence.check == *check)
    }

    pub fn waiver(&self, check: &CheckId) -> Option<&Override> {
        self.overrides.iter().find(|waiver| waiver.checks.contains(check))
    }

    pub fn whole_waiver(&self, check: &CheckId) -> Option<&Override> {
        self.overrides
            .iter()
            .find(|waiver| waiver.listed.is_none() && waiver.checks.contains(check))
    }

    pub fn approval(&self, check: &CheckId, mark: &Mark) -> Option<&Approval> {
        let fits =
            |approval: &&Approval| approval.check == *check && approval.mark.is_same_work(mark);
        self.approvals.iter().rfind(fits)
    }

    /// The checks that must hold on the final tree.
    pub fn due<'a>(&self, workflow: &'a Workflow) -> Vec<&'a Check> {
        let is_due = |check: &&Check| {
            self.has_visited(&check.id.state)
                && !self.settled.contains(&check.id)
                && self.whole_waiver(&check.id).is_none()
        };
        workflow.checks().filter(is_due).collect()
    }

    /// The checks that a command in `after_checks` waits for: those that are due, and are about the
    /// files.
    pub fn due_before_command<'a>(&self, workflow: &'a Workflow) -> Vec<&'a Check> {
        let is_about_files =
            |check: &Check| check.kind.stage() <= Stage::Steps && !check.kind.row().needs_commit;
        self.due(workflow)
            .into_iter()
            .filter(|check| is_about_files(check) && !check.only_warns)
            .collect()
    }

    pub fn worktree(&self) -> Option<&Worktree> {
        self.driver.as_ref()?.worktree.as_ref()
    }

    /// The end of its id, which is enough to name it.
    pub fn short_id(&self) -> &str {
        self.id.rsplit('-').next().unwrap_or(&self.id)
    }

    /// The model turns that `agnt run` allows, if they are limited in this state. Without an
    /// estimate the person's steps give one, which says nothing of the states that plan, review or
    /// ship.
    pub fn model_turns(&self, workflow: &Workflow) -> Option<u64> {
        let asked =
            self.job.required().filter(|step| step.source.is_listed_by_the_person()).count() as u64;
        let of_steps =
            (asked > 0 && self.is_driven() && self.state(workflow).proves_steps()).then_some(asked);
        self.driver.as_ref()?.steps.or(of_steps).map(|steps| steps.saturating_mul(TURNS_PER_STEP))
    }

    /// The folder of this run's logs and report, from the project's root.
    pub fn folder(&self) -> String {
        format!(".agnt/runs/{}", self.id)
    }
}

impl Spent {
    pub fn limited_turns(&self) -> u64 {
        self.model_turns.saturating_sub(self.unlimited_turns)
    }

    pub fn elapsed(&self, now: Timestamp) -> std::time::Duration {
        now.duration_since(self.since).try_into().unwrap_or_default()
    }

    pub fn pay(&mut self, usd: f64) {
        self.cost_usd += usd;
        self.total_cost_usd += usd;
    }
}
