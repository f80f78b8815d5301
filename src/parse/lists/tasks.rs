//! Every task of a file that can be ticked off, for the `checklist` check.

use serde::{Deserialize, Serialize};

use super::hidden::Hidden;
use super::line::Kind;
use super::marker::Tick;
use super::outline::Outline;
use super::topic::Topic;
use super::{Item, json, step, table};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// All that follows the box on its line. Stored runs know their tasks by this text.
    pub text: String,
    pub is_ticked: bool,
    /// An optional task, a legend or a box in a comment is not.
    pub is_required: bool,
}

/// A task that has a status in place of a box.
pub(super) struct Record {
    pub item: Item,
    pub number: Option<String>,
    pub is_done: bool,
}

pub fn read(text: &str) -> Vec<Task> {
    let text = anstream::adapter::strip_str(text).to_string();
    let outline = Outline::new(&text);
    if let Some(records) = json::records(outline.text) {
        return records.iter().map(|record| record.task(true)).collect();
    }
    let mut tasks: Vec<Task> =
        outline.indexes().filter_map(|index| boxed(&outline, index)).collect();
    // Beside boxes, a table only sums them up.
    let has_boxes = tasks.iter().any(|task| task.is_required);
    tasks.extend(table::records(&outline).iter().map(|record| record.task(!has_boxes)));
    tasks
}

pub(super) fn boxed(outline: &Outline, index: usize) -> Option<Task> {
    let line = &outline.lines[index];
    let tick = line.marker.tick?;
    let is_required = line.kind != Kind::Hidden(Hidden::Comment)
        && matches!(tick, Tick::Open | Tick::Done)
        && outline.nodes[index].topic != Topic::Optional
        && !line.has_decorative_tick();
    Some(Task {
        text: step::one_line(line.marker.after_box),
        is_ticked: tick == Tick::Done,
        is_required,
    })
}

impl Record {
    pub fn task(&self, is_required: bool) -> Task {
        let text = match &self.number {
            Some(number) => format!("{number}. {}", self.item.text),
            None => self.item.text.clone(),
        };
        Task { text, is_ticked: self.is_done, is_required }
    }
}

/// Whether a status leaves nothing to do.
pub(super) fn is_done_status(status: &str) -> bool {
    const DONE: [&str; 12] = [
        "done",
        "complete",
        "completed",
        "passed",
        "passing",
        "closed",
        "finished",
        "implemented",
        "yes",
        "x",
        "cancelled",
        "canceled",
    ];
    let status = status.to_lowercase();
    let first_word = status.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
    status.contains(['✅', '✔', '✓', '☑', '☒'])
        || first_word.is_some_and(|word| DONE.contains(&word))
}
