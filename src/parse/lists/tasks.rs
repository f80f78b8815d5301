//! Every task of a file that can be ticked off, and those that were between two versions of it.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::document::{Document, Node};
use super::hidden::Hidden;
use super::line::Kind;
use super::marker::Tick;
use super::topic::Topic;
use super::{Item, List, json, one_line, records, step};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// All that follows the box on its line. Stored runs know their tasks by this text.
    pub text: String,
    pub is_ticked: bool,
    /// An optional task, a legend or a box in a comment is not.
    pub is_required: bool,
}

pub fn read(text: &str) -> Vec<Task> {
    let document = Document::new(&anstream::adapter::strip_str(text).to_string());
    if let Some(records) = json::records(&document.text) {
        return records.iter().map(|record| record.task(true)).collect();
    }
    let mut tasks: Vec<Task> = document.nodes().filter_map(boxed).collect();
    // Beside boxes, a table only sums them up.
    let has_boxes = tasks.iter().any(|task| task.is_required);
    tasks.extend(records::in_tables(&document).iter().map(|record| record.task(!has_boxes)));
    tasks
}

fn boxed(line: Node) -> Option<Task> {
    let tick = line.tick?;
    let is_required = line.kind != Kind::Hidden(Hidden::Comment)
        && matches!(tick, Tick::Open | Tick::Done)
        && line.topic != Topic::Optional
        && !line.has_decorative_tick();
    Some(Task { text: one_line(&line.after_box), is_ticked: tick == Tick::Done, is_required })
}

/// A task, with what it would be as a step.
struct Entry {
    task: Task,
    item: Item,
    /// The tasks that start on these lines are its details.
    lines: std::ops::Range<usize>,
}

/// The required tasks that are open in `before` and ticked in `after`, in the words of `before`.
pub fn ticked_between(before: &str, after: &str) -> Option<List> {
    let [before, after] = [before, after].map(entries);
    let mut items = Vec::new();
    let mut covered_to = 0;
    for (now, Entry { task, item, lines }) in counterparts(&before, &after).into_iter().zip(before)
    {
        let was_open = task.is_required && !task.is_ticked && !item.text.is_empty();
        if was_open && now.is_some_and(|task| task.is_ticked) && lines.start >= covered_to {
            covered_to = lines.end;
            items.push(item);
        }
    }
    List::new(items, true)
}

fn entries(text: &str) -> Vec<Entry> {
    let document = Document::new(text);
    // A heading with boxes under it only groups them.
    let boxes = document
        .nodes()
        .filter(|node| node.is_task_box() && !(node.is_heading() && step::holds_boxes(*node)));
    let boxes = Vec::from_iter(boxes.filter_map(|node| {
        Some(Entry { task: boxed(node)?, item: step::item(node), lines: node.index..node.end })
    }));
    let records = match records::as_data(&document) {
        Some(records) => records,
        None if boxes.is_empty() => records::in_tables(&document),
        None => return boxes,
    };
    records
        .into_iter()
        .map(|record| Entry { task: record.task(true), item: record.item, lines: 0..0 })
        .collect()
}

/// For each of `before`, the task with its text. Equal texts pair off in order, and a note may have
/// been added at the end.
fn counterparts<'a>(before: &[Entry], after: &'a [Entry]) -> Vec<Option<&'a Task>> {
    let mut by_text: HashMap<&str, VecDeque<&Task>> = HashMap::new();
    for Entry { task, .. } in after {
        by_text.entry(&task.text).or_default().push_back(task);
    }
    let same: Vec<_> =
        before.iter().map(|entry| by_text.get_mut(entry.task.text.as_str())?.pop_front()).collect();
    let new: Vec<&Task> = after
        .iter()
        .map(|entry| &entry.task)
        .filter(|task| !by_text[task.text.as_str()].is_empty())
        .collect();
    let pairs = before.iter().zip(same);
    pairs
        .map(|(entry, same)| {
            same.or_else(|| new.iter().copied().find(|task| extends(task, &entry.task)))
        })
        .collect()
}

fn extends(task: &Task, earlier: &Task) -> bool {
    task.text
        .strip_prefix(&earlier.text)
        .is_some_and(|note| !note.starts_with(char::is_alphanumeric))
}
