//! Takes a job's steps from text: a prompt, a plan or a task file.
//!
//! People do not type CommonMark. To its parsers an indented paste is code, `(1)` and `•` are
//! prose, and one wrongly nested fence hides the rest of a plan. So `document` reads lines, and the
//! other modules choose among them.

pub mod batch;
mod checklist;
mod document;
mod file;
mod hidden;
pub mod json;
mod line;
pub mod markdown;
mod marker;
pub mod named;
mod number;
mod plan;
mod prompt;
pub mod questions;
mod records;
mod step;
pub mod tasks;
#[cfg(test)]
mod tests;
mod topic;
mod verification;

use serde::{Deserialize, Serialize};

use self::document::Document;
pub use self::tasks::ticked_between;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    /// The title on one line, without its number, bullet or box.
    pub text: String,
    /// All that is nested under it, as written.
    pub detail: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct List {
    /// Never empty.
    pub items: Vec<Item>,
    /// Whether the steps are there to be ticked off, by a box or by a status.
    pub has_boxes: bool,
}

impl Item {
    pub fn titled(text: String) -> Self {
        Self { text, detail: String::new() }
    }
}

impl List {
    pub fn new(items: impl IntoIterator<Item = Item>, has_boxes: bool) -> Option<Self> {
        let items = Vec::from_iter(items);
        (!items.is_empty()).then_some(Self { items, has_boxes })
    }
}

/// The steps of a typed or pasted list.
pub fn in_prompt(text: &str) -> Option<List> {
    let text = prompt::with_first_item_on_its_own_line(prompt::without_paste_tags(text));
    records::steps_or(&Document::new(&text), prompt::steps)
}

/// The steps of an approved plan.
pub fn in_plan(text: &str) -> Option<List> {
    records::steps_or(&Document::new(text), plan::steps)
}

/// What a plan says to try, once its steps are done.
pub fn verification_in(text: &str) -> Vec<Item> {
    verification::items(&Document::new(text))
}

/// The steps of a file that was given as the job. `path` is empty if it has none.
pub fn in_task_file(path: &str, text: &str) -> Option<List> {
    let document = &Document::new(text);
    if !plan::is_plan(path, document)
        && !checklist::closes_plan(document)
        && let Some(list) = file::steps(document).filter(|list| list.has_boxes)
    {
        return Some(list);
    }
    let list = records::steps_or(document, |document| {
        plan::steps(document).or_else(|| file::steps(document)).or_else(|| prompt::steps(document))
    })?;
    if file::is_finished(document, &list) {
        log::debug!(
            "`{path}` gives no steps: its tasks are ticked off, and its other lists are notes"
        );
        return None;
    }
    Some(list)
}

/// A line's text, without its bullet, its box or its number, as a step would have it.
pub fn title_of(line: &str) -> String {
    line::classify(line, None).title
}

pub fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
