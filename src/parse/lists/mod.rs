//! Takes a job's steps from text: a prompt, a plan or a task file.
//!
//! People do not type CommonMark. To its parsers an indented paste is code, `(1)` and `•` are prose, and one
//! wrongly nested fence hides the rest of a plan. So `outline` reads lines, and the other modules choose among them.

pub mod batch;
mod checklist;
mod elements;
mod file;
mod front_matter;
mod hidden;
pub mod json;
mod line;
pub mod markdown;
mod marker;
pub mod named;
mod number;
mod outline;
mod plan;
mod prompt;
pub mod questions;
mod step;
mod table;
pub mod tasks;
#[cfg(test)]
mod tests;
mod ticked;
mod topic;
mod verification;

use serde::{Deserialize, Serialize};

use self::outline::Outline;
pub use self::ticked::ticked_between;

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

impl List {
    fn new(items: Vec<Item>, has_boxes: bool) -> Option<Self> {
        (!items.is_empty()).then_some(Self { items, has_boxes })
    }
}

/// The steps of a typed or pasted list.
pub fn in_prompt(text: &str) -> Option<List> {
    let text = prompt::with_first_item_on_its_own_line(prompt::without_paste_tags(text));
    prompt::steps(&Outline::new(&text))
}

/// The steps of an approved plan.
pub fn in_plan(text: &str) -> Option<List> {
    plan::steps(&Outline::new(text))
}

/// What a plan says to try, once its steps are done.
pub fn verification_in(text: &str) -> Vec<Item> {
    verification::items(&Outline::new(text))
}

/// The steps of a file that was given as the job. `path` is empty if it has none.
pub fn in_task_file(path: &str, text: &str) -> Option<List> {
    let outline = Outline::new(text);
    if file::records(&outline).is_some() {
        return file::steps(&outline);
    }
    if !plan::is_plan(path, &outline)
        && !checklist::closes_plan(&outline)
        && let Some(list) = file::steps(&outline).filter(|list| list.has_boxes)
    {
        return Some(list);
    }
    let list = plan::steps(&outline)
        .or_else(|| file::steps(&outline))
        .or_else(|| prompt::steps(&outline))?;
    (!file::is_finished(&outline, &list)).then_some(list)
}
