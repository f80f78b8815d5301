//! Tells the boxes of a plan that are work from a checklist that says when the work may ship.

use super::document::{Document, Node};
use super::marker::Tick;
use super::topic::Topic;
use super::{plan, step};

pub fn open_boxes(document: &Document) -> Vec<Node<'_>> {
    let mut boxes = step::open_boxes(document.nodes());
    boxes.retain(|node| !is_aside(node));
    boxes
}

/// The next task often follows the last bold field of the one before, such as `**Verification:**`
/// and its bullets.
fn is_aside(node: &Node) -> bool {
    let mut headings = node.ancestors().filter(|above| above.is_heading());
    let follows_field = headings.next().is_some_and(|nearest| {
        !nearest.is_real_heading() && !nearest.next_written().is_some_and(|first| first.has_box())
    });
    if !follows_field {
        return node.is_aside();
    }
    headings.next().is_some_and(|section| !section.is_title() && section.is_aside())
}

pub fn boxes_of_work(document: &Document) -> Vec<Node<'_>> {
    let mut boxes = open_boxes(document);
    boxes.retain(|node| !is_under(node, "rollout"));
    boxes
}

fn is_under(node: &Node, label: &str) -> bool {
    let mut unmarked = node
        .labels()
        .filter(|above| !above.has_bullet && above.number.is_none() && !above.has_box());
    unmarked.any(|above| above.title.to_lowercase().starts_with(label))
}

/// Whether `work` is given as the work, and all other boxes come after it, in sections that do not
/// claim to be.
pub fn all_follow(document: &Document, work: &[Node]) -> bool {
    let [first, .., last] = *work else {
        return false;
    };
    let is_at_top = !first.labels().any(|above| above.is_heading());
    (is_at_top || first.is_heading() || first.section == Topic::Work)
        && outer_boxes(document)
            .all(|node| node.topic != Topic::Work && section_after(last, node).is_some())
}

/// Open or ticked.
fn outer_boxes(document: &Document) -> impl Iterator<Item = Node<'_>> {
    document
        .nodes()
        .filter(|node| node.is_task_box() && !node.is_in_item)
        .filter(|node| !node.has_decorative_tick() && !is_aside(node) && !is_under(node, "rollout"))
}

/// The outermost heading or label above `node` that begins after the last step.
fn section_after(last_step: Node, node: Node) -> Option<usize> {
    node.ancestors().map(|above| above.index).take_while(|above| *above >= last_step.end).last()
}

/// A checklist is one section, in which nothing is ticked before the work begins.
fn are_one_checklist(document: &Document, last_step: Node) -> bool {
    let first = outer_boxes(document).next().and_then(|node| section_after(last_step, node));
    outer_boxes(document)
        .all(|node| section_after(last_step, node) == first && node.tick != Some(Tick::Done))
}

/// The boxes that may be work too. In doubt they are, since a step too many can be set aside.
pub fn boxes_beside<'a>(document: &'a Document, work: &[Node]) -> Vec<Node<'a>> {
    let mut boxes = boxes_of_work(document);
    if work.iter().all(|node| node.has_box()) {
        boxes.retain(|node| !is_under(node, "acceptance"));
    } else if let Some(heading) = work.iter().rfind(|node| node.is_heading()) {
        // Numbered chapters may only lead up to the tasks.
        let is_chapter = !heading.is_named_step() && !heading.is_under_work_heading();
        boxes.retain(|node| is_chapter && node.topic == Topic::Work);
    } else if let Some(&last) = work.last()
        // Plain bullets may only describe what the boxes ask for.
        && last.number.is_some()
        && are_one_checklist(document, last)
    {
        boxes.clear();
    }
    boxes
}

/// Whether a file's boxes are only a checklist after the work that a heading such as Changes lists.
pub fn closes_plan(document: &Document) -> bool {
    if outer_boxes(document).next().is_none()
        && open_boxes(document).iter().any(|node| is_under(node, "rollout"))
    {
        return true;
    }
    let mut work = plan::numbered_headings(document);
    if work.is_empty() && plan::work_sections(document).next().is_some() {
        work = plan::main_list(document);
        work.retain(|node| node.is_under_work_heading());
    }
    all_follow(document, &work) && are_one_checklist(document, work[work.len() - 1])
}
