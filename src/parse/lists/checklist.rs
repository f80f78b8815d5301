//! Tells the boxes of a plan that are work from a checklist that says when the work may ship.

use super::line::Kind;
use super::marker::Tick;
use super::outline::{Outline, is_named_step};
use super::topic::Topic;
use super::{plan, step};

pub fn open_boxes(outline: &Outline) -> Vec<usize> {
    let mut boxes = step::open_boxes(outline, outline.indexes());
    boxes.retain(|index| !is_aside(outline, *index));
    boxes
}

/// The next task often follows the last bold field of the one before, such as `**Verification:**` and its bullets.
fn is_aside(outline: &Outline, index: usize) -> bool {
    let mut headings = outline.ancestors(index).filter(|above| outline.lines[*above].is_heading());
    let Some(field) = headings.next().filter(|nearest| !outline.lines[*nearest].is_real_heading())
    else {
        return plan::is_aside(outline, index);
    };
    let first = outline.lines[field + 1..].iter().find(|line| line.kind != Kind::Blank);
    if first.is_some_and(|line| line.marker.has_box()) {
        return plan::is_aside(outline, index);
    }
    headings
        .next()
        .is_some_and(|section| !outline.is_title(section) && plan::is_aside(outline, section))
}

pub fn boxes_of_work(outline: &Outline) -> Vec<usize> {
    let mut boxes = open_boxes(outline);
    boxes.retain(|index| !is_under(outline, *index, "rollout"));
    boxes
}

fn is_under(outline: &Outline, index: usize, label: &str) -> bool {
    let labels = outline.ancestors(index).filter(|above| !outline.is_title(*above));
    let mut unnumbered =
        labels.map(|above| outline.lines[above].marker).filter(|marker| !marker.is_item());
    unnumbered.any(|marker| marker.title().to_lowercase().starts_with(label))
}

/// Whether `work` is given as the work, and all other boxes come after it, in sections that do not claim to be.
pub fn all_follow(outline: &Outline, work: &[usize]) -> bool {
    let [first, .., last] = *work else {
        return false;
    };
    let is_at_top = outline
        .ancestors(first)
        .all(|above| outline.is_title(above) || !outline.lines[above].is_heading());
    if !is_at_top
        && !outline.lines[first].is_heading()
        && outline.nodes[first].section != Topic::Work
    {
        return false;
    }
    outer_boxes(outline).all(|index| {
        outline.nodes[index].topic != Topic::Work && section_after(outline, last, index).is_some()
    })
}

/// Open or ticked.
fn outer_boxes(outline: &Outline) -> impl Iterator<Item = usize> {
    step::boxes(outline, outline.indexes()).filter(|index| {
        let is_note = outline.lines[*index].has_decorative_tick() || is_aside(outline, *index);
        !is_note && !outline.nodes[*index].is_in_item && !is_under(outline, *index, "rollout")
    })
}

/// The outermost heading or label above `index` that begins after the step `last`.
fn section_after(outline: &Outline, last: usize, index: usize) -> Option<usize> {
    outline.ancestors(index).take_while(|above| *above >= outline.nodes[last].end).last()
}

/// A checklist is one section, in which nothing is ticked before the work begins.
fn are_one_checklist(outline: &Outline, last_step: usize) -> bool {
    let mut sections: Vec<_> =
        outer_boxes(outline).map(|index| section_after(outline, last_step, index)).collect();
    sections.dedup();
    sections.len() <= 1
        && outer_boxes(outline).all(|index| outline.lines[index].marker.tick != Some(Tick::Done))
}

/// The boxes that may be work too. In doubt they are, since a step too many can be set aside.
pub fn boxes_beside(outline: &Outline, work: &[usize]) -> Vec<usize> {
    let Some(&last) = work.last() else {
        return Vec::new();
    };
    let mut boxes = boxes_of_work(outline);
    if work.iter().all(|index| outline.lines[*index].marker.has_box()) {
        boxes.retain(|index| !is_under(outline, *index, "acceptance"));
        return boxes;
    }
    if let Some(&heading) = work.iter().rfind(|index| outline.lines[**index].is_heading()) {
        // Numbered chapters may only lead up to the tasks.
        let is_chapter = !is_named_step(&outline.lines[heading])
            && !plan::is_under_work_heading(outline, heading);
        boxes.retain(|index| is_chapter && outline.nodes[*index].topic == Topic::Work);
        return boxes;
    }
    // Plain bullets may only describe what the boxes ask for.
    if outline.lines[last].marker.number.is_some() && are_one_checklist(outline, last) {
        Vec::new()
    } else {
        boxes
    }
}

/// Whether a file's boxes are only a checklist after the work that a heading such as Changes lists.
pub fn closes_plan(outline: &Outline) -> bool {
    if outer_boxes(outline).next().is_none()
        && boxes_of_work(outline).len() < open_boxes(outline).len()
    {
        return true;
    }
    let mut work = plan::numbered_headings(outline);
    if work.is_empty() && plan::work_sections(outline).next().is_some() {
        work = plan::main_list(outline);
        work.retain(|index| plan::is_under_work_heading(outline, *index));
    }
    all_follow(outline, &work) && work.last().is_some_and(|last| are_one_checklist(outline, *last))
}
