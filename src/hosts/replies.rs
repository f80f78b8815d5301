//! How a host wants to be answered, and the shapes that several share.

use serde_json::{Value, json};

use super::{Act, Event, EventKind, Reply};

/// A null says nothing.
#[derive(Clone, Copy)]
pub struct Replies {
    /// Null at an event where the host takes none.
    pub context: fn(&EventKind, &str) -> Value,
    pub deny: fn(&str) -> Value,
    pub block: fn(&str) -> Value,
    pub ask: Option<fn(&str) -> Value>,
    pub permit: fn() -> Value,
    /// What to print for the reply and its JSON, if anything.
    pub print: fn(Value, &Reply) -> Option<String>,
}

/// As Claude Code takes them. A host that has no `systemMessage` needs its own `print`.
pub const USUAL: Replies = Replies {
    context: |_, _| Value::Null,
    deny,
    block,
    ask: None,
    permit: || Value::Null,
    print: with_message,
};

pub fn render(event: &Event, reply: Reply) -> Option<String> {
    let host = &event.host.replies;
    let json = match (&reply.act, host.ask) {
        (Act::Nothing, _) => Value::Null,
        (Act::Context(text), _) => (host.context)(&event.kind, text),
        (Act::Deny(reason), _) => (host.deny)(reason),
        (Act::Block(reason), _) => (host.block)(reason),
        (Act::Permit, _) => (host.permit)(),
        (Act::Ask(reason), Some(ask)) => ask(reason),
        (Act::Ask(reason), None) => (host.deny)(&format!(
            "{reason}\nThis host cannot ask from a hook, so the call is refused. Ask the user to \
             do it."
        )),
    };
    (host.print)(json, &reply)
}

pub fn deny(reason: &str) -> Value {
    permission("deny", reason)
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

pub fn with_message(mut json: Value, reply: &Reply) -> Option<String> {
    if let Some(message) = &reply.to_user {
        json["systemMessage"] = message.as_str().into();
    }
    (!json.is_null()).then(|| json.to_string())
}

/// The reply to an event of which only the beginning is known, and so not its host: a tool call is
/// refused, and anything else passes with a word to the user.
pub fn refuse_unread(head: &str, reason: &str) -> String {
    let names = |event: &str| head.contains(&format!("\"{event}\""));
    let others =
        ["Stop", "AfterAgent", "AfterTool", "UserPromptSubmit", "BeforeAgent", "PostToolUse"];
    let reply = if others.into_iter().any(names) {
        json!({ "systemMessage": reason })
    } else if names("BeforeTool") {
        block(reason)
    } else {
        deny(reason)
    };
    reply.to_string()
}
