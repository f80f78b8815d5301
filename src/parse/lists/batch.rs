//! The open tasks of a file for a batch.

use super::document::{Document, Node, outermost};
use super::line::{Kind, Line};
use super::marker::Tick;
use super::{Item, file, json, one_line, step};

pub struct BatchTask {
    pub item: Item,
    /// The nearest one above it.
    pub heading: String,
    /// The prose at the top of the file and under that heading, which is meant for each task.
    pub notes: String,
}

/// None if the file has one task a line.
pub fn tasks(text: &str) -> Option<Vec<BatchTask>> {
    let document = Document::new(text);
    if has_one_task_a_line(&document) {
        return None;
    }
    let items = match file::steps(&document) {
        Some(list) => list.items,
        None if file::has_tasks(&document) => Vec::new(),
        None => step::list(&outermost(document.nodes().filter(|node| node.is_item())))?.items,
    };
    let prose =
        Vec::from_iter(document.nodes().filter(|node| node.kind == Kind::Text && !node.is_in_item));
    let second_heading = document.nodes().filter(|node| node.is_real_heading()).nth(1);
    let mut top = second_heading.map_or(usize::MAX, |heading| heading.index);
    let mut tasks = Vec::new();
    let mut next = 0;
    for item in items {
        let Some(own) = document.nodes().skip(next).find(|line| is_line_of(line, &item)) else {
            tasks.push(BatchTask { item, heading: String::new(), notes: String::new() });
            continue;
        };
        next = own.index + 1;
        top = top.min(own.index);
        let heading = own.ancestors().find(|above| above.is_real_heading());
        let section = match heading {
            Some(heading) if own.is_item() => heading.index..own.index,
            _ => 0..0,
        };
        let mut notes = prose.clone();
        notes.retain(|line| line.index < top || section.contains(&line.index));
        let heading = heading.map(|heading| heading.title.clone()).unwrap_or_default();
        tasks.push(BatchTask { item, heading, notes: step::raw_text(&notes) });
    }
    Some(tasks)
}

fn is_line_of(line: &Node, item: &Item) -> bool {
    let title = one_line(&line.title);
    line.kind != Kind::Text
        && line.tick != Some(Tick::Done)
        && !title.is_empty()
        && item.text.starts_with(&title)
}

/// Whether a task's details hold boxes or Step headings. A plain list in them only describes it.
pub fn has_steps(item: &Item) -> bool {
    file::steps(&Document::new(&item.detail)).is_some()
}

/// Lines that stand beside plain bullets, and that their writer may have meant as tasks too.
pub fn lines_beside_bullets(text: &str) -> Vec<String> {
    let document = Document::new(text);
    if file::has_tasks(&document) {
        return Vec::new();
    }
    let is_bare =
        |line: &Line| line.kind == Kind::Text && line.indent == 0 && !line.ends_in_colon();
    document.lines.into_iter().filter(is_bare).map(|line| line.raw).collect()
}

/// Among bare lines, one that happens to start with a dash, a box or "Task 1" is one more of them.
fn has_one_task_a_line(document: &Document) -> bool {
    let is_layout = |line: &Node| line.kind == Kind::Blank || line.is_real_heading();
    let mut lines: Vec<Node> = document.nodes().skip_while(is_layout).collect();
    while lines.pop_if(|line| line.kind == Kind::Blank).is_some() {}
    let is_data = document.text.trim_start().starts_with(['{', '<'])
        || json::records(&document.text).is_some();
    let has_step_heading =
        document.nodes().any(|line| line.is_real_heading() && line.is_named_step());
    // A document sets its parts off from one another.
    let is_one_block =
        lines.iter().all(|line| !is_layout(line) && line.indent == 0 && !line.raw.starts_with('|'));
    let is_marked = |line: &Line| line.is_item() && !line.is_named_step();
    let marked = lines.iter().filter(|line| is_marked(line)).count();
    let starts_bare = lines.first().is_some_and(|line| !is_marked(line) && !line.ends_in_colon());
    !is_data && !has_step_heading && is_one_block && starts_bare && marked * 2 <= lines.len()
}
