//! The shapes of replies that several hosts share.

use serde_json::{Value, json};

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

/// None if the reply is null and there is no message for the user.
pub fn with_message(mut reply: Value, message: Option<String>) -> Option<String> {
    if let Some(message) = message {
        reply["systemMessage"] = message.into();
    }
    (!reply.is_null()).then(|| reply.to_string())
}

/// A question that the host cannot put becomes a refusal.
pub fn unasked(reason: &str) -> String {
    format!(
        "{reason}\nThis host cannot ask from a hook, so the call is refused. Ask the user to do it."
    )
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
        permission("deny", reason)
    };
    reply.to_string()
}
