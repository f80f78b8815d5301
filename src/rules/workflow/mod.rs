//! Text becomes a validated [`Workflow`], or diagnostics.

mod check;
mod check_file;
mod commands;
mod decode;
mod diagnostic;
pub mod encoding;
mod file;
mod globs;
mod kinds;
mod lint;
pub mod needs;
mod span;
mod table;
#[cfg(test)]
mod tests;
mod validate;
pub mod variables;

use std::ops::Index;

pub use self::check::{
    Check, CheckId, Exec, Expect, GitGoal, HttpRequest, ItemSource, Launch, Reader, StepsOptions,
    TestOptions,
};
pub use self::check_file::{DEFAULT_CI_WAIT, DEFAULT_TIMEOUT};
pub use self::diagnostic::{Diagnostics, closest};
pub use self::file::{Agent, Limits, SkipIf, SmallChange, StartMode, StateKind, Unproven, schema};
pub use self::globs::Globs;
pub use self::kinds::{CheckKind, Stage};
pub use self::span::Span;
pub use self::table::EdgeKind;

use crate::parse::shell::{self, Group};

pub const MAX_BYTES: usize = 1 << 20;
/// The state of a workflow that has only `checks`.
const ONLY_STATE: &str = "work";

/// A workflow whose every [`StateId`] names one of its own states.
#[derive(Debug)]
pub struct Workflow {
    pub name: String,
    pub version: u32,
    pub initial: StateId,
    pub start: StartMode,
    pub protect: Globs,
    pub budget: Budget,
    pub approvers: Vec<String>,
    pub unproven: Option<Unproven>,
    pub setup: Option<String>,
    pub notify: Option<String>,
    states: Vec<State>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StateId(usize);

#[derive(Debug)]
pub struct State {
    pub id: StateId,
    pub name: String,
    pub kind: StateKind,
    pub prompt: Option<String>,
    pub checks: Vec<Check>,
    /// Absent only in `final` and `failure` states.
    pub on_complete: Option<StateId>,
    pub on_fail: Option<StateId>,
    pub retries: u32,
    /// The least number of passed gates per visit; above 1 only in a `review` state.
    pub passes: u32,
    pub review_prompt: Option<String>,
    pub skip_if: Vec<SkipIf>,
    pub skip_under: Option<SmallChange>,
    pub write: WriteScope,
    pub tools: ToolRules,
    pub commands: CommandRules,
    pub limits: Limits,
    pub agent: Option<Agent>,
    pub model: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub stops: u32,
    pub tool_calls: u64,
    pub time: Option<Span>,
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Clone)]
pub enum WriteScope {
    Anywhere,
    Only { globs: Globs, receipt: bool },
}

#[derive(Debug, Clone, Default)]
pub struct ToolRules {
    pub allow: Option<Vec<ToolPattern>>,
    pub deny: Vec<ToolPattern>,
}

#[derive(Debug, Clone)]
pub enum ToolPattern {
    Kind(ToolKind),
    Name(Globs),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolKind {
    Read,
    Search,
    List,
    Edit,
    Shell,
    Web,
    Delegate,
    Mcp,
}

#[derive(Debug, Clone, Default)]
pub struct CommandRules {
    pub allow: Option<Vec<CommandPattern>>,
    pub deny: Vec<CommandPattern>,
    pub ask: Vec<CommandPattern>,
    pub after_checks: Vec<CommandPattern>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CommandPattern {
    Words(String),
    Group(Group),
}

impl Workflow {
    /// Reads a workflow as its author wrote it, with every rule applied.
    pub fn parse(text: &str) -> Result<Self, Diagnostics> {
        decode::read(text, |file| {
            let workflow = validate::workflow(file)?;
            lint::workflow(&workflow)?;
            Ok(workflow)
        })
    }

    /// Reads the copy that a run pinned. It passed the lints when the run began, and skipping them
    /// keeps tool calls cheap and keeps a newer, stricter lint from ending a run in progress.
    pub fn parse_pinned(text: &str) -> Result<Self, Diagnostics> {
        decode::read(text, validate::workflow)
    }

    pub fn states(&self) -> &[State] {
        &self.states
    }

    pub fn find(&self, name: &str) -> Option<&State> {
        self.states.iter().find(|state| state.name == name)
    }

    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.states.iter().flat_map(|state| &state.checks)
    }

    /// Whether a small change needs the agent in only one state.
    pub fn takes_one_stop(&self) -> bool {
        let needs_agent = |state: &State| !state.kind.is_end() && state.skip_under.is_none();
        self.main_path().into_iter().filter(|id| needs_agent(&self[*id])).count() <= 1
    }

    /// The `steps` checks that want the steps done, and not only listed.
    pub fn proving_steps(&self) -> impl Iterator<Item = &StepsOptions> {
        self.checks().filter_map(|check| check.kind.steps()).filter(|options| !options.only_lists)
    }

    /// The one that `page:` lines are tried in.
    pub fn app(&self) -> Option<&Exec> {
        self.checks().find(|check| matches!(check.kind, CheckKind::App(..)))?.kind.exec()
    }

    /// The file of steps and proofs, if runs are held to steps.
    pub fn steps_file(&self) -> Option<&str> {
        self.checks().find_map(|check| Some(check.kind.steps()?.file.as_str()))
    }
}

impl Index<StateId> for Workflow {
    type Output = State;

    fn index(&self, id: StateId) -> &State {
        &self.states[id.0]
    }
}

impl State {
    pub fn has_lists(&self) -> bool {
        self.checks.iter().any(|check| check.kind.row().has_list)
    }

    pub fn declares_tests(&self) -> bool {
        self.checks.iter().any(|check| matches!(check.kind, CheckKind::DeclaredTests { .. }))
    }

    pub fn is_gated_at_once(&self) -> bool {
        self.prompt.is_none() && !self.checks.is_empty()
    }

    /// The commands of its checks, and the runners with which a declared command may start.
    pub fn check_commands(&self) -> impl Iterator<Item = String> {
        let rows = self.checks.iter().map(|check| check.kind.row());
        rows.flat_map(|row| row.exec.map(|exec| &exec.command).into_iter().chain(row.runners))
            .cloned()
    }

    /// How the commands begin that `agnt run` lets an agent run: as a check does, so that it can
    /// name a single test.
    pub fn check_beginnings(&self) -> impl Iterator<Item = String> {
        self.check_commands().map(|line| {
            if self.is_lone_test_command(&line) { shell::runner_of(&line) } else { line }
        })
    }

    fn is_lone_test_command(&self, line: &str) -> bool {
        let mut rows = self.checks.iter().map(|check| check.kind.row());
        !line.contains(['&', ';', '|', '>', '\n'])
            && rows
                .any(|row| row.tests.is_some() && row.exec.is_some_and(|exec| exec.command == line))
    }

    pub fn proves_steps(&self) -> bool {
        self.checks
            .iter()
            .any(|check| check.kind.steps().is_some_and(|options| !options.only_lists))
    }

    pub fn needs_explicit_claim(&self) -> bool {
        self.kind == StateKind::Gate && self.checks.is_empty()
    }
}

impl WriteScope {
    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::Only { globs, receipt: false } if globs.is_empty())
    }
}

impl ToolKind {
    pub const ALL: [Self; 8] = [
        Self::Read,
        Self::Search,
        Self::List,
        Self::Edit,
        Self::Shell,
        Self::Web,
        Self::Delegate,
        Self::Mcp,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Search => "search",
            Self::List => "list",
            Self::Edit => "edit",
            Self::Shell => "shell",
            Self::Web => "web",
            Self::Delegate => "delegate",
            Self::Mcp => "mcp",
        }
    }
}

impl std::fmt::Display for ToolPattern {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Kind(kind) => out.write_str(kind.name()),
            Self::Name(glob) => glob.fmt(out),
        }
    }
}

impl std::fmt::Display for CommandPattern {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::Words(words) => words,
            Self::Group(group) => group.name(),
        })
    }
}
