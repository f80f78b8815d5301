//! The steps of a task file.

use super::line::Line;
use super::marker::Tick;
use super::outline::{Outline, is_named_step};
use super::tasks::Record;
use super::topic::Topic;
use super::{List, elements, front_matter, json, plan, step, table};

pub fn steps(outline: &Outline) -> Option<List> {
    if let Some(records) = records(outline) {
        return open_records(records);
    }
    elements::steps(outline)
        .or_else(|| step::list(outline, &headings_and_boxes(outline)))
        .or_else(|| open_records(table::records(outline)))
}

/// Tasks that are kept as data, beside which no list counts.
pub fn records(outline: &Outline) -> Option<Vec<Record>> {
    json::records(outline.text).or_else(|| front_matter::records(outline))
}

/// Whether it keeps tasks by boxes or by status, open or not.
pub fn has_tasks(outline: &Outline) -> bool {
    records(outline).is_some()
        || step::boxes(outline, outline.indexes()).next().is_some()
        || !headings_and_boxes(outline).is_empty()
        || !table::records(outline).is_empty()
}

/// Where the ticked tasks are called the work, or are most of the file, that work is done and `list` is only notes.
pub fn is_finished(outline: &Outline, list: &List) -> bool {
    let mut ticked: Vec<usize> = step::boxes(outline, outline.indexes()).collect();
    ticked.retain(|at| {
        outline.lines[*at].marker.tick == Some(Tick::Done)
            && !outline.lines[*at].has_decorative_tick()
    });
    let were_the_work = ticked.len() > list.items.len()
        || ticked.iter().any(|at| plan::is_under_work_heading(outline, *at));
    were_the_work && outline.lines.iter().any(Line::is_real_heading) && steps(outline).is_none()
}

pub fn open_records(records: Vec<Record>) -> Option<List> {
    List::new(
        records.into_iter().filter(|record| !record.is_done).map(|record| record.item).collect(),
        true,
    )
}

/// Task and Step headings, and the open boxes outside them.
pub fn headings_and_boxes(outline: &Outline) -> Vec<usize> {
    let headings: Vec<usize> =
        outline.indexes().filter(|index| is_step_heading(outline, *index)).collect();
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
    let is_title =
        outline.is_title(index) && outline.lines[..index].iter().all(|line| !line.is_heading());
    is_heading && is_named_step(line) && !is_title && !node.topic.is_never_asked_for()
}
