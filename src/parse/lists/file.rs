//! The steps of a task file.

use super::document::{Document, Node, outermost};
use super::marker::Tick;
use super::topic::Topic;
use super::{List, records, step};

pub fn steps(document: &Document) -> Option<List> {
    records::steps_or(document, |document| {
        step::list(&headings_and_boxes(document))
            .or_else(|| records::open(records::in_tables(document)))
    })
}

/// Whether it keeps tasks by boxes or by status, open or not.
pub fn has_tasks(document: &Document) -> bool {
    records::as_data(document).is_some()
        || document.nodes().any(|node| node.is_task_box() || is_step_heading(&node))
        || !records::in_tables(document).is_empty()
}

/// Where the ticked tasks are called the work, or are most of the file, that work is done and
/// `list` is only notes.
pub fn is_finished(document: &Document, list: &List) -> bool {
    let ticked = Vec::from_iter(document.nodes().filter(|node| {
        node.is_task_box() && node.tick == Some(Tick::Done) && !node.has_decorative_tick()
    }));
    (ticked.len() > list.items.len() || ticked.iter().any(|node| node.is_under_work_heading()))
        && document.nodes().any(|node| node.is_real_heading())
        && steps(document).is_none()
}

/// Task and Step headings, and the open boxes outside them.
pub fn headings_and_boxes(document: &Document) -> Vec<Node<'_>> {
    let mut chosen: Vec<Node> = document.nodes().filter(is_step_heading).collect();
    let boxes = step::open_boxes(document.nodes());
    // Among tasks, a box under Verification or Logs is one more. Alone, or beside Step headings, it
    // belongs to a plan.
    let takes_checks =
        chosen.is_empty() && boxes.iter().any(|node| !node.topic.is_never_asked_for());
    chosen.extend(boxes.into_iter().filter(|node| match node.topic {
        Topic::Verification => takes_checks,
        Topic::Aside => takes_checks && !node.raw.trim_end().ends_with('?'),
        _ => true,
    }));
    outermost(chosen)
}

fn is_step_heading(node: &Node) -> bool {
    let is_step = node.is_heading_like() && node.is_named_step();
    // `# Task 12: Add caching` is the title of a file about one task.
    is_step && !node.topic.is_never_asked_for() && !is_first_title(node)
}

fn is_first_title(node: &Node) -> bool {
    node.is_title() && !node.preceding().any(|above| above.is_heading())
}
