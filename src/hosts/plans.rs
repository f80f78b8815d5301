//! Where hosts keep an approved plan that is in no payload, and how their transcripts hold it.

use super::Payload;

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
