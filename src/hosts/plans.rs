//! Where hosts keep an approved plan that is in no payload, and how their transcripts hold it.

use super::{Agent, Cap, Description, Event, Payload, copilot};

/// What Codex sends when the person approves a plan and keeps the conversation.
pub const CODEX_APPROVAL: &str = "Implement the plan.";

/// Each holds a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PlanSource {
    File(String),
    CodexTranscript(String),
    /// It holds a plan only if the session began with "Yes, clear context", of which no event tells.
    ClaudeTranscript(String),
}

/// The plan that the session was opened with. Text that merely looks like that message has no such key.
pub fn in_claude_transcript(transcript: &str) -> Option<String> {
    entries_with(transcript, "\"planContent\"").find_map(|entry| entry.text("planContent"))
}

/// The lines about the session's settings come in a batch before it.
pub fn has_claudes_first_message(transcript: &str) -> bool {
    entries_with(transcript, "\"user\"").any(|entry| entry.is("type", "user"))
}

/// The latest plan, unless it has been approved before.
pub fn in_codex_transcript(transcript: &str) -> Option<String> {
    let items = entries_with(transcript, "\"item_completed\"")
        .map(|entry| entry.object("payload").object("item"));
    let latest = items.rev().find(|item| item.is("type", "Plan") || is_codex_approval(item))?;
    latest.text("text")
}

fn is_codex_approval(item: &Payload) -> bool {
    item.is("type", "UserMessage")
        && item.objects("content").iter().any(|part| part.is("text", CODEX_APPROVAL))
}

/// Searching first spares parsing most of a long transcript.
fn entries_with<'a>(
    transcript: &'a str,
    needle: &'a str,
) -> impl DoubleEndedIterator<Item = Payload<'a>> {
    transcript.lines().filter(move |line| line.contains(needle)).filter_map(Payload::parse)
}

pub fn source(event: &Event) -> Option<PlanSource> {
    let path = event.plan_path.clone()?;
    Some(match event.host {
        Host::Claude => PlanSource::ClaudeTranscript(path),
        _ if event.approves_plan => PlanSource::CodexTranscript(path),
        _ => PlanSource::File(path),
    })
}

/// Kept until the engine asks the description.
#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Copilot(bool),
    Other(Agent),
}

impl Host {
    pub fn shim(host: &'static Description) -> Self {
        match host.agent {
            Agent::Claude => Self::Claude,
            Agent::Codex => Self::Codex,
            Agent::Gemini => Self::Gemini,
            Agent::Copilot => Self::Copilot(std::ptr::eq(host, &copilot::IN_CAMEL_CASE)),
            other => Self::Other(other),
        }
    }

    pub fn agent(self) -> Agent {
        self.agent
    }

    pub fn cap(self, _: Option<u32>) -> Option<Cap> {
        (self.block_cap)()
    }
}

impl std::ops::Deref for Host {
    type Target = Description;

    fn deref(&self) -> &Description {
        super::of(match *self {
            Self::Claude => Agent::Claude,
            Self::Codex => Agent::Codex,
            Self::Gemini => Agent::Gemini,
            Self::Copilot(true) => return &copilot::IN_CAMEL_CASE,
            Self::Copilot(false) => Agent::Copilot,
            Self::Other(agent) => agent,
        })
    }
}
