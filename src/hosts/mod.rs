//! Each agent's dialect: its payloads become an [`Event`], and a [`Reply`] becomes its JSON.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
pub mod headless;
pub mod install;
mod opencode;
mod payload;
pub mod plans;
#[cfg(test)]
mod tests;
mod todos;
mod wrappers;

use serde_json::{Map, Value, json};

use self::payload::Payload;
use self::plans::PlanSource;
use crate::rules::policy::ToolCall;
use crate::rules::todos::Edit;
use crate::rules::workflow::Agent;

pub const MAX_EVENT_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    pub host: Host,
    /// Never empty; a subagent's event carries its parent's.
    pub session: String,
    pub cwd: Option<String>,
    pub kind: EventKind,
    /// Where to look for a plan that the person approved with or before this event.
    pub plan_source: Option<PlanSource>,
    /// What this event does to the agent's own to-do list.
    pub todo_edits: Vec<Edit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Copilot(copilot::Spelling),
    Cursor,
    Opencode,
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
    /// Empty only until the plan has been fetched from the event's `plan_source`.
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

/// How many refused stops in a row a host honours.
pub struct Cap {
    pub blocks: u32,
    pub calls_reset_it: bool,
}

/// None for anything that is not a whole event of a kind that agnt acts on.
pub fn parse(bytes: &[u8]) -> Option<Event> {
    let text = String::from_utf8_lossy(bytes);
    let payload = Payload::parse(text.trim_start_matches('\u{feff}'))?;
    // Some hosts also run the hooks that were registered for Claude Code, so only the event tells.
    let readers = [opencode::read, cursor::read, gemini::read, copilot::read, codex::read];
    let mut event =
        readers.iter().find_map(|read| read(&payload)).unwrap_or_else(|| claude::read(&payload))?;
    if let EventKind::Prompt(text) = &mut event.kind {
        *text = wrappers::typed_words(event.host, text);
    }
    (!event.session.is_empty()).then_some(event)
}

/// What to print, if anything.
pub fn render(event: &Event, reply: Reply) -> Option<String> {
    let progress =
        copilot::progress_line(&reply).filter(|_| matches!(event.host, Host::Copilot(_)));
    let json = match event.host {
        Host::Claude => claude::write(&event.kind, reply),
        Host::Codex => codex::write(&event.kind, reply),
        Host::Gemini => gemini::write(&event.kind, reply),
        Host::Copilot(spelling) => copilot::write(spelling, &event.kind, reply),
        Host::Opencode => opencode::write(reply),
        // Cursor takes silence for a failure.
        Host::Cursor => return Some(cursor::write(&event.kind, reply).to_string()),
    };
    json.as_object()
        .is_some_and(|keys| !keys.is_empty())
        .then(|| format!("{}{json}", progress.unwrap_or_default()))
}

/// The reply to an event of which only the beginning is known: a tool call is refused, and
/// anything else passes with a word to the user.
pub fn refuse_unread(head: &str, reason: &str) -> String {
    let is_other = [
        "\"Stop\"",
        "\"AfterAgent\"",
        "\"AfterTool\"",
        "\"UserPromptSubmit\"",
        "\"BeforeAgent\"",
        "\"PostToolUse\"",
    ]
    .iter()
    .any(|name| head.contains(name));
    let reply = match () {
        () if is_other => shape::with_message(shape::nothing(), Some(reason.to_owned())),
        () if head.contains("\"BeforeTool\"") => shape::block(reason),
        () => shape::permission("deny", reason),
    };
    reply.to_string()
}

impl Host {
    pub fn agent(self) -> Agent {
        match self {
            Self::Claude => Agent::Claude,
            Self::Codex => Agent::Codex,
            Self::Gemini => Agent::Gemini,
            Self::Copilot(_) => Agent::Copilot,
            Self::Cursor => Agent::Cursor,
            Self::Opencode => Agent::Opencode,
        }
    }

    /// `claude_setting` is the value of `CLAUDE_CODE_STOP_HOOK_BLOCK_CAP`, where 0 lifts the cap.
    pub fn cap(self, claude_setting: Option<u32>) -> Option<Cap> {
        let (blocks, calls_reset_it) = match self {
            Self::Claude => (claude_setting.unwrap_or(8), true),
            Self::Copilot(_) => (8, false),
            Self::Codex | Self::Gemini | Self::Cursor | Self::Opencode => return None,
        };
        (blocks > 0).then_some(Cap { blocks, calls_reset_it })
    }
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

/// The shapes that several hosts share.
mod shape {
    use super::{Map, Value, json};

    pub fn nothing() -> Value {
        Value::Object(Map::new())
    }

    pub fn block(reason: &str) -> Value {
        json!({ "decision": "block", "reason": reason })
    }

    pub fn permission(decision: &str, reason: &str) -> Value {
        json!({ "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": decision,
            "permissionDecisionReason": reason,
        }})
    }

    pub fn context(event: &str, text: &str) -> Value {
        json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
    }

    pub fn with_message(mut reply: Value, message: Option<String>) -> Value {
        if let Some(message) = message {
            reply["systemMessage"] = message.into();
        }
        reply
    }

    /// A question that the host cannot put becomes a refusal.
    pub fn unasked(reason: &str) -> String {
        format!(
            "{reason}\nThis host cannot ask from a hook, so the call is refused. Ask the user to do it."
        )
    }
}
