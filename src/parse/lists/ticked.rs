//! The tasks that were ticked off between two versions of a file.

use std::collections::{HashMap, VecDeque};

use super::outline::Outline;
use super::tasks::{self, Task};
use super::{Item, List, file, step, table};

/// A task, with what it would be as a step.
struct Entry {
    task: Task,
    item: Item,
    /// The tasks that start on these lines are its details.
    lines: std::ops::Range<usize>,
}

/// The required tasks that are open in `before` and ticked in `after`, in the words of `before`.
pub fn ticked_between(before: &str, after: &str) -> Option<List> {
    let (before, after) = (entries(before), entries(after));
    let mut items = Vec::new();
    let mut covered_to = 0;
    for (entry, now) in before.iter().zip(counterparts(&before, &after)) {
        let was_open =
            entry.task.is_required && !entry.task.is_ticked && !entry.item.text.is_empty();
        if was_open && now.is_some_and(|task| task.is_ticked) && entry.lines.start >= covered_to {
            covered_to = entry.lines.end;
            items.push(entry.item.clone());
        }
    }
    List::new(items, true)
}

fn entries(text: &str) -> Vec<Entry> {
    let outline = Outline::new(text);
    let boxes: Vec<Entry> = step::boxes(&outline, outline.indexes())
        .filter_map(|index| boxed(&outline, index))
        .collect();
    let records = match file::records(&outline) {
        Some(records) => records,
        None if boxes.is_empty() => table::records(&outline),
        None => return boxes,
    };
    records
        .into_iter()
        .map(|record| Entry { task: record.task(true), item: record.item, lines: 0..0 })
        .collect()
}

/// A heading with boxes under it only groups them.
fn boxed(outline: &Outline, index: usize) -> Option<Entry> {
    let end = outline.nodes[index].end;
    if outline.lines[index].is_heading() && step::boxes(outline, index + 1..end).next().is_some() {
        return None;
    }
    Some(Entry {
        task: tasks::boxed(outline, index)?,
        item: step::item(outline, index),
        lines: index..end,
    })
}

/// For each of `before`, the task with its text. Equal texts pair off in order, and a note may have been added at the end.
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
