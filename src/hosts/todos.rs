//! What the hosts' to-do tools have in common.

#[cfg(test)]
mod tests;

use super::Payload;
use crate::rules::todos::{Edit, Item};

/// A call that sends the whole list: `input[list]` holds items with a `status` and a `title`.
pub fn whole_list(payload: &Payload, list: &str, title: &str) -> Vec<Edit> {
    let input = payload.object("tool_input");
    if payload.is_subagents() || !input.has(list) {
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

/// A status that no host defines is given the benefit of the doubt.
pub fn is_open(status: &str) -> bool {
    matches!(status, "pending" | "in_progress" | "blocked")
}
