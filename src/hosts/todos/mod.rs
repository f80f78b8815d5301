//! What each host's to-do tool does to the agent's list.

mod sql;
#[cfg(test)]
mod tests;

use super::Payload;
use crate::rules::todos::{Edit, Item};

/// A call that sends the whole list: `input[list]` holds items with a `status` and a `title`.
pub fn whole_list(payload: &Payload, list: &str, title: &str) -> Vec<Edit> {
    let input = payload.object("tool_input");
    if is_subagent(payload) || !input.has(list) {
        return Vec::new();
    }
    let items = input.objects(list).into_iter().filter_map(|item| {
        Some(Edit::Add(Item {
            id: String::new(),
            title: item.text(title)?,
            is_open: is_open(&item.text("status")?),
        }))
    });
    std::iter::once(Edit::Clear).chain(items).collect()
}

/// Claude Code's task tools, after the call: only the response has a new task's id, and tells of a refusal.
pub fn claude_task(payload: &Payload) -> Option<Vec<Edit>> {
    let (input, response) = (payload.object("tool_input"), payload.object("tool_response"));
    match payload.text("tool_name")?.as_str() {
        "TaskCreate" if !is_subagent(payload) => {
            let id = response.object("task").text("id")?;
            let item = Item { id: id.clone(), title: input.text("subject")?, is_open: true };
            Some(vec![Edit::Remove(id), Edit::Add(item)])
        }
        // A subagent may finish one of its parent's tasks.
        "TaskUpdate" if response.flag("success") => Some(vec![Edit::Update {
            id: response.text("taskId")?,
            title: input.text("subject"),
            is_open: input.text("status").as_deref().map(is_open),
        }]),
        _ => None,
    }
}

/// Copilot's list is a table, which the agent changes in SQL.
pub fn copilot_query(payload: &Payload, input: &Payload) -> Vec<Edit> {
    match input.text("query") {
        Some(query) if !is_subagent(payload) => sql::edits(&query),
        _ => Vec::new(),
    }
}

fn is_subagent(payload: &Payload) -> bool {
    payload.has("agent_id")
}

/// A status that no host defines is given the benefit of the doubt.
fn is_open(status: &str) -> bool {
    matches!(status, "pending" | "in_progress" | "blocked")
}
