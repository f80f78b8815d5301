//! What a host tells agnt, and what agnt answers, in no host's dialect.

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::{Host, Payload};
use crate::project::store::{Project, files};
use crate::rules::policy::ToolCall;
use crate::rules::todos::Edit;

#[derive(Clone)]
pub struct Event {
    pub host: &'static Host,
    /// Never empty; a subagent's event carries its parent's.
    pub session: String,
    pub cwd: Option<String>,
    pub kind: EventKind,
    /// Whether this prompt is the host's way to approve the plan that the agent last made.
    pub approves_plan: bool,
    /// The file or transcript that may hold a plan approved with or before this event.
    pub plan_path: Option<String>,
    /// What this event does to the agent's own to-do list.
    pub todo_edits: Vec<Edit>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EventKind {
    SessionStart {
        follows_clear: bool,
    },
    /// Only what the person typed: empty if the host or another agent wrote it.
    Prompt(String),
    /// `/agnt:VERB ARGUMENTS`, as the host expands it.
    Slash {
        verb: String,
        arguments: String,
    },
    Tool(ToolCall),
    /// The host is about to ask the user whether this call may run.
    Permission(ToolCall),
    /// Empty only until the plan has been fetched.
    PlanApproved(String),
    /// A to-do tool has run. The event holds nothing but its `todo_edits`.
    TodosEdited,
    Stop(StopEvent),
    Interrupt,
    SessionEnd {
        by_clear: bool,
    },
    SettingsChanged(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StopEvent {
    /// The agent's last message, where the host gives it.
    pub words: Option<String>,
    pub follows_block: bool,
    pub in_plan_mode: bool,
    pub subagent_pending: bool,
    pub shell_pending: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    pub act: Act,
    pub to_user: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Act {
    #[default]
    Nothing,
    /// No objection, and something that the model should know.
    Context(String),
    Deny(String),
    Ask(String),
    /// Refuses a stop, a slash command's model turn, or a change of settings.
    Block(String),
    /// Answers a permission prompt with yes.
    Permit,
}

impl Event {
    /// `session` is the key that holds the session's id.
    pub(super) fn new(
        host: &'static Host,
        payload: &Payload,
        session: &str,
        kind: EventKind,
    ) -> Option<Self> {
        Some(Self {
            host,
            session: payload.text(session).filter(|id| !id.is_empty())?,
            cwd: payload.text("cwd"),
            kind,
            approves_plan: false,
            plan_path: None,
            todo_edits: Vec::new(),
        })
    }

    pub fn with_kind(&self, kind: EventKind) -> Self {
        Self { kind, approves_plan: false, plan_path: None, ..self.clone() }
    }

    /// An approved plan that the event only points to.
    pub fn fetch_plan(&self, project: &Project, via: &str) -> Result<Option<String>> {
        let Some(path) = &self.plan_path else {
            return Ok(None);
        };
        (self.host.fetch_plan)(self, path.as_ref(), project, via)
    }

    /// The event as it should be judged, if it writes what is or may be a plan not yet approved.
    pub fn as_plan_draft(&self, cwd: &Utf8Path, root: &Utf8Path) -> Option<Self> {
        let EventKind::Tool(call) = &self.kind else {
            return None;
        };
        let action = (self.host.plan_draft)(&call.action, cwd, root)?;
        log::debug!("{} may write the host's own plan, so it counts as {action:?}", call.name);
        Some(self.with_kind(EventKind::Tool(ToolCall { name: call.name.clone(), action })))
    }
}

pub fn plan_in_file(path: &Utf8Path) -> Result<Option<String>> {
    let plan =
        files::read_text(path, 1 << 20).and_then(|plan| plan.context("there is no such file"));
    plan.map(Some).with_context(|| format!("cannot read {path}"))
}

impl Reply {
    pub fn act(act: Act) -> Self {
        Self { act, to_user: None }
    }

    pub fn tell(message: String) -> Self {
        Self::default().and_tell(message)
    }

    pub fn and_tell(mut self, message: String) -> Self {
        self.to_user = Some(match self.to_user {
            Some(earlier) => format!("{earlier}\n{message}"),
            None => message,
        });
        self
    }
}
