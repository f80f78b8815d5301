//! The open tasks of a file for a batch.

use super::line::{Kind, Line};
use super::marker::Tick;
use super::outline::{Outline, is_named_step};
use super::{Item, file, step};

pub struct BatchTask {
    pub item: Item,
    /// The nearest one above it.
    pub heading: String,
    /// The prose at the top of the file and under that heading, which is meant for each task.
    pub notes: String,
}

/// None if the file has one task a line.
pub fn tasks(text: &str) -> Option<Vec<BatchTask>> {
    let outline = Outline::new(text);
    let bullets = outline
        .outermost(outline.indexes().filter(|index| outline.lines[*index].kind == Kind::Item));
    let is_prose = |index: &usize| {
        outline.lines[*index].kind == Kind::Text
            && !bullets.iter().any(|item| (*item..outline.nodes[*item].end).contains(index))
    };
    let prose: Vec<usize> = outline.indexes().filter(is_prose).collect();
    if has_one_task_a_line(&outline) {
        return None;
    }
    let items = match file::steps(&outline) {
        Some(list) => list.items,
        None if file::has_tasks(&outline) => Vec::new(),
        None => step::list(&outline, &bullets)?.items,
    };
    let (mut next, mut first) = (0, None);
    let with_context = |item: Item| {
        let is_its_line = |line: &Line| {
            let title = step::one_line(&line.marker.title());
            line.kind != Kind::Text
                && line.marker.tick != Some(Tick::Done)
                && !title.is_empty()
                && item.text.starts_with(&title)
        };
        let Some(own) =
            (next..outline.lines.len()).find(|index| is_its_line(&outline.lines[*index]))
        else {
            return BatchTask { item, heading: String::new(), notes: String::new() };
        };
        next = own + 1;
        let first = *first.get_or_insert(own);
        let mut above = (0..own).rev().filter(|index| outline.lines[*index].is_real_heading());
        let heading = above.find(|index| outline.nodes[*index].end > own);
        let second_heading =
            outline.indexes().filter(|index| outline.lines[*index].is_real_heading()).nth(1);
        let top = first.min(second_heading.unwrap_or(first));
        let is_in_section = |index: usize| {
            outline.lines[own].kind == Kind::Item
                && heading.is_some_and(|heading| (heading..own).contains(&index))
        };
        let notes = prose.iter().filter(|index| **index < top || is_in_section(**index));
        BatchTask {
            item,
            heading: heading.map(|index| outline.lines[index].marker.title()).unwrap_or_default(),
            notes: notes.map(|index| outline.lines[*index].raw).collect::<Vec<_>>().join("\n"),
        }
    };
    Some(items.into_iter().map(with_context).collect())
}

/// Whether a task's details hold boxes or Step headings. A plain list in them only describes it.
pub fn has_steps(item: &Item) -> bool {
    file::steps(&Outline::new(&item.detail)).is_some()
}

/// Lines that stand beside plain bullets, and that their writer may have meant as tasks too.
pub fn lines_beside_bullets(text: &str) -> Vec<&str> {
    let outline = Outline::new(text);
    if file::has_tasks(&outline) {
        return Vec::new();
    }
    let is_bare =
        |line: &&Line| line.kind == Kind::Text && line.indent == 0 && !line.ends_in_colon();
    outline.lines.iter().filter(is_bare).map(|line| line.raw).collect()
}

/// Among bare lines, one that happens to start with a dash, a box or "Task 1" is one more of them.
fn has_one_task_a_line(outline: &Outline) -> bool {
    let is_layout = |line: &&Line| line.kind == Kind::Blank || line.is_real_heading();
    let mut lines: Vec<&Line> = outline.lines.iter().skip_while(is_layout).collect();
    while lines.pop_if(|line| line.kind == Kind::Blank).is_some() {}
    let is_data = outline.text.trim_start().starts_with(['{', '<'])
        || super::json::records(outline.text).is_some();
    let has_step_heading =
        outline.lines.iter().any(|line| line.is_real_heading() && is_named_step(line));
    // A document sets its parts off from one another.
    let is_one_block =
        lines.iter().all(|line| !is_layout(line) && line.indent == 0 && !line.raw.starts_with('|'));
    let is_marked = |line: &Line| line.kind == Kind::Item && !is_named_step(line);
    let marked = lines.iter().filter(|line| is_marked(line)).count();
    let starts_bare = lines.first().is_some_and(|line| !is_marked(line) && !line.ends_in_colon());
    !is_data && !has_step_heading && is_one_block && starts_bare && marked * 2 <= lines.len()
}
