//! Whether a tool call may go ahead, and which changes to the tree are strays.

mod call;
mod command;
mod guard;
mod place;
mod scope;
pub mod strays;
#[cfg(test)]
mod tests;

pub use self::call::{Action, ToolCall};
pub use self::place::{Place, Reach, Resolve, Spot, is_hook_settings};
pub use self::scope::{CACHES, Scope};

pub use super::changes::Trace;
use super::workflow::{CommandPattern, ToolKind, ToolPattern, ToolRules};
use crate::parse::shell::{Class, GitStep, Group, Target, Unreadable};

/// Whose call it is, and so which rules apply.
#[derive(Clone, Copy)]
pub enum Seat<'a> {
    Owner(&'a Scope<'a>),
    /// The owner of a paused run.
    Unlimited,
    /// Another session in the same checkout as a run.
    Bystander,
    /// A reviewer or judge that agnt started.
    Reviewer,
    Idle,
    /// There is no run, and the workflow does not load.
    InvalidWorkflow,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Decision {
    #[default]
    Pass,
    Ask(Objection),
    Deny(Objection),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Objection {
    /// The tool, path or command at fault.
    pub part: String,
    pub rule: Rule,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Rule {
    ToolDenied(String),
    ToolNotAllowed,
    CommandDenied(String),
    CommandAsks(String),
    CommandWaits(String),
    /// It waits for the checks, and this command before it in the line may change what they see.
    WaitsBehind(String),
    CommandNotAllowed,
    NotGranted,
    ReadOnly(Class),
    OutsideScope,
    UntoldTarget(String),
    Protected,
    AgntFiles,
    CleansRecords,
    HookSettings,
    PersonsVerb(String),
    RemovesEverything,
    OwnersVerb,
    Worktree,
    WorkflowEdit,
    Restore,
    Unreadable(Unreadable),
    InvalidWorkflow,
    ReviewersRead,
    VisitCalls(u64),
    BudgetCalls(u64),
    BudgetTime(crate::rules::workflow::Span),
}

#[derive(Debug, Default)]
pub struct Ruling {
    pub decision: Decision,
    pub trace: Trace,
    /// The project files that the call names as written.
    pub written: Vec<String>,
    /// The project files whose text the agent itself gives, as against a program's output.
    pub authored: Vec<String>,
    /// Whether it runs something that may change project files without naming them.
    pub may_change_project: bool,
    /// Whether it is always possible, and so counts against no limit.
    pub is_free: bool,
    /// Its commands that reach beyond the work tree.
    pub side_effects: Vec<String>,
    /// Its first command that may run only when the checks hold.
    pub waiting: Option<Objection>,
    /// What it does with git, up to its last push that waits. Empty if it has no such push.
    pub shipping: Vec<GitStep>,
    /// It has an `agnt check` of the run's own gate, and otherwise only reads.
    pub asks_for_check: bool,
    /// Each simple command of a shell line, for `agnt explain`.
    pub commands: Vec<CommandRuling>,
}

#[derive(Debug)]
pub struct CommandRuling {
    pub text: String,
    pub class: Class,
    pub ground: Result<Ground, Decision>,
}

/// Why a command passes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ground {
    Reads,
    AlwaysPossible,
    InsideScope,
    OwnCheck,
    Allowed(String),
    NoRule,
}

impl Decision {
    pub fn deny(part: impl Into<String>, rule: Rule) -> Self {
        Self::Deny(Objection { part: part.into(), rule })
    }

    fn ask(part: impl Into<String>, rule: Rule) -> Self {
        Self::Ask(Objection { part: part.into(), rule })
    }

    /// The stricter of the two; between equals, the first.
    fn and(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Deny(_), _) | (Self::Ask(_), Self::Ask(_)) | (_, Self::Pass) => self,
            _ => other,
        }
    }
}

impl Ruling {
    /// The rule by which the call is denied, if it is.
    pub fn refusal(&self) -> Option<&Rule> {
        match &self.decision {
            Decision::Deny(objection) => Some(&objection.rule),
            Decision::Ask(_) | Decision::Pass => None,
        }
    }

    pub fn waits_behind_a_change(&self) -> bool {
        matches!(self.refusal(), Some(Rule::WaitsBehind(_)))
    }

    pub fn is_harmless(&self) -> bool {
        self.trace == Trace::Read && self.decision == Decision::Pass
    }

    fn object(&mut self, decision: Decision) {
        self.decision = std::mem::take(&mut self.decision).and(decision);
    }
}

pub fn decide(seat: Seat, call: &ToolCall, resolve: &dyn Resolve) -> Ruling {
    let mut ruling = Ruling::default();
    match &call.action {
        Action::Shell { line, dialect } => {
            return command::decide_line(seat, call, line, *dialect, resolve);
        }
        Action::Edit(paths) => edit(seat, call, paths, resolve, &mut ruling),
        Action::Plumbing => ruling.is_free = true,
        Action::EndProcess => {
            ruling.is_free = true;
            // It changes no file, but the tests may have needed that server.
            ruling.trace = Trace::Write;
        }
        Action::Prompt(text) => ruling.object(guard::prompt(seat, text)),
        Action::ChangeWorktree if matches!(seat, Seat::Owner(_)) => {
            ruling.object(Decision::deny(&call.name, Rule::Worktree));
        }
        Action::Mcp | Action::Unknown => outside_tool(seat, call, &mut ruling),
        Action::Read
        | Action::Search
        | Action::List
        | Action::Web
        | Action::Delegate
        | Action::ChangeWorktree => {}
    }
    if let (Seat::Owner(scope), false) = (seat, ruling.is_free) {
        ruling.object(tool_rule(&scope.state.tools, call));
        let reaches_out = matches!(call.action, Action::Web | Action::Mcp);
        if reaches_out && scope.granted.is_some() && scope.state.tools.allow.is_none() {
            ruling.object(Decision::deny(&call.name, Rule::NotGranted));
        }
    }
    ruling
}

fn edit(seat: Seat, call: &ToolCall, paths: &[String], resolve: &dyn Resolve, ruling: &mut Ruling) {
    let targets = paths.iter().map(|path| Target::File(path.clone()));
    let mut spots: Vec<Spot> = targets.flat_map(|target| resolve.spots(&target, true)).collect();
    if paths.is_empty() {
        spots.push(Spot::untold(&call.name));
    }
    ruling.is_free = spots.iter().all(|spot| spot.place.is_always_writable());
    for spot in &spots {
        ruling.object(guard::write(seat, spot, false));
        note_write(spot, ruling);
        ruling.authored.extend(spot.project_file().cloned());
        if let Seat::Owner(scope) = seat {
            ruling.object(scope.write(spot, false, &call.name));
        }
    }
}

fn note_write(spot: &Spot, ruling: &mut Ruling) {
    let trace = match (&spot.place, spot.reach) {
        (Place::Project(_), Reach::Folder) => Trace::Write,
        (Place::Project(path), reach) => {
            ruling.written.push(path.clone());
            if reach == Reach::File { Trace::Write } else { Trace::Opaque }
        }
        (Place::Untold(_), _) => {
            ruling.may_change_project = true;
            Trace::Opaque
        }
        (Place::Scratch, _) => Trace::Read,
        _ => Trace::Write,
    };
    ruling.trace = ruling.trace.max(trace);
}

/// A tool whose work agnt can only guess from its name.
fn outside_tool(seat: Seat, call: &ToolCall, ruling: &mut Ruling) {
    if !call.is_named_as_reader() {
        ruling.trace = Trace::Opaque;
        ruling.may_change_project = true;
    }
    let groups = match call.action {
        Action::Mcp => Group::of_tool(&call.name),
        _ => Vec::new(),
    };
    if !groups.is_empty() {
        ruling.side_effects.push(call.name.clone());
    }
    match seat {
        Seat::Owner(scope) => {
            let matches = |pattern: &CommandPattern| matches!(pattern, CommandPattern::Group(group) if groups.contains(group));
            ruling.object(command::listed(&scope.state.commands, &call.name, matches));
            ruling.waiting = command::waiting(&scope.state.commands, &call.name, matches);
        }
        Seat::Reviewer if ruling.may_change_project => {
            ruling.object(Decision::deny(&call.name, Rule::ReviewersRead));
        }
        _ => {}
    }
}

fn tool_rule(rules: &ToolRules, call: &ToolCall) -> Decision {
    let matches = |pattern: &&ToolPattern| match pattern {
        ToolPattern::Kind(kind) => call.kind() == Some(*kind),
        ToolPattern::Name(glob) => glob.matches(&call.name),
    };
    if let Some(pattern) = rules.deny.iter().find(matches) {
        return Decision::deny(&call.name, Rule::ToolDenied(pattern.to_string()));
    }
    match &rules.allow {
        Some(allow) if !allow.iter().any(|pattern| matches(&pattern)) => {
            Decision::deny(&call.name, Rule::ToolNotAllowed)
        }
        _ => Decision::Pass,
    }
}

fn names_kind(patterns: &[ToolPattern], wanted: ToolKind) -> bool {
    patterns.iter().any(|pattern| matches!(pattern, ToolPattern::Kind(kind) if *kind == wanted))
}
