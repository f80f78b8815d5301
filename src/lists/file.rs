//! The steps of a task file.

use super::line::Kind;
use super::marker::Tick;
use super::outline::{Outline, is_named_step};
use super::tasks::Record;
use super::topic::Topic;
use super::{List, elements, json, step, table};

pub fn steps(outline: &Outline) -> Option<List> {
    if let Some(records) = json::records(outline.text) {
        return open_records(records);
    }
    elements::steps(outline)
        .or_else(|| step::list(outline, &headings_and_boxes(outline)))
        .or_else(|| open_records(table::records(outline)))
}

/// Whether it keeps tasks by boxes or by status, open or not.
pub fn has_tasks(outline: &Outline) -> bool {
    json::records(outline.text).is_some()
        || step::boxes(outline, outline.indexes()).next().is_some()
        || !headings_and_boxes(outline).is_empty()
        || !table::records(outline).is_empty()
}

/// How many tasks are ticked off.
pub fn ticked(outline: &Outline) -> usize {
    step::boxes(outline, outline.indexes())
        .filter(|index| outline.lines[*index].marker.tick == Some(Tick::Done))
        .count()
}

pub fn open_records(records: Vec<Record>) -> Option<List> {
    List::new(records.into_iter().filter(|record| !record.is_done).map(|record| record.item).collect(), true)
}

/// Task and Step headings, and the open boxes outside them.
pub fn headings_and_boxes(outline: &Outline) -> Vec<usize> {
    let headings: Vec<usize> = outline.indexes().filter(|index| is_step_heading(outline, *index)).collect();
    let boxes = step::open_boxes(outline, outline.indexes());
    let has_work = boxes.iter().any(|index| !outline.nodes[*index].topic.is_never_asked_for());
    // Among tasks, a box under Verification or Logs is one more. Alone, or beside Step headings, it belongs to a plan.
    let takes_checks = has_work && headings.is_empty();
    let mut chosen = headings;
    chosen.extend(boxes.into_iter().filter(|index| match outline.nodes[*index].topic {
        Topic::Verification => takes_checks,
        Topic::Aside => takes_checks && !outline.lines[*index].raw.trim_end().ends_with('?'),
        _ => true,
    }));
    chosen.sort_unstable();
    outline.outermost(chosen)
}

fn is_step_heading(outline: &Outline, index: usize) -> bool {
    let (line, node) = (&outline.lines[index], outline.nodes[index]);
    let is_heading = line.is_heading() || line.is_heading_like_item();
    // `# Task 12: Add caching` is the title of a file about one task.
    let is_title = line.kind == Kind::Heading(1)
        && node.end == outline.lines.len()
        && outline.lines[..index].iter().all(|line| !line.is_heading());
    is_heading && is_named_step(line) && !is_title && !node.topic.is_never_asked_for()
}
