//! Turns chosen lines of a document into steps.

use super::document::{Node, outermost};
use super::line::{Kind, Line};
use super::marker::Tick;
use super::topic::Topic;
use super::{Item, List, one_line};

/// The steps among `chosen` that are still to do. A ticked one gives way to the open boxes under
/// it.
pub fn list(chosen: &[Node]) -> Option<List> {
    let mut open = Vec::new();
    for &node in chosen.iter().filter(|node| node.topic != Topic::Optional) {
        if is_done(node) {
            open.extend(open_boxes(node.descendants()));
        } else {
            open.push(node);
        }
    }
    let has_boxes = open.iter().any(|node| node.is_task_box() || holds_boxes(*node));
    List::new(open.into_iter().map(item).filter(|item| !item.text.is_empty()), has_boxes)
}

pub fn holds_boxes(node: Node) -> bool {
    node.descendants().any(|inner| inner.is_task_box())
}

/// The outermost ones. A heading with boxes under it only groups them.
pub fn open_boxes<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Vec<Node<'a>> {
    outermost(nodes.filter(|node| {
        is_open(node) && !(node.is_heading() && node.descendants().any(|inner| is_open(&inner)))
    }))
}

fn is_open(line: &Line) -> bool {
    line.is_task_box()
        && line.tick == Some(Tick::Open)
        && line.topic != Topic::Optional
        && !is_struck_out(&line.title)
}

fn is_struck_out(title: &str) -> bool {
    let inner = title.strip_prefix("~~").and_then(|rest| rest.strip_suffix("~~"));
    inner.is_some_and(|inner| !inner.contains("~~"))
}

fn is_done(node: Node) -> bool {
    if node.has_box() || is_struck_out(&node.title) {
        return !is_open(&node);
    }
    // Plans also use `✅` as a bullet for what should be true afterwards.
    let mut boxes = node.descendants().filter(|inner| inner.is_task_box());
    let is_ticked_off =
        holds_boxes(node) && boxes.all(|inner| !is_open(&inner) && inner.raw.contains('['));
    let title = node.title.to_lowercase();
    let says_done = ["✅", "(done)", "[done]"].iter().any(|mark| title.ends_with(mark));
    node.is_heading_like() && (is_ticked_off || says_done)
}

pub fn item(node: Node) -> Item {
    let mut text = node.title.clone();
    let mut inside = node.descendants().peekable();
    while let Some(line) = inside.next_if(|line| {
        let is_nested = line.indent > node.indent || node.successor.is_some();
        node.is_item() && line.goes_on_from(&line.previous(), is_nested)
    }) {
        text = text + " " + &line.raw;
    }
    let is_layout = |line: &Node| matches!(line.kind, Kind::Blank | Kind::Rule);
    let mut body: Vec<Node> = inside.skip_while(is_layout).collect();
    while body.pop_if(|line| is_layout(line)).is_some() {}
    // `Step 1:` may stand alone, above its text.
    if text.trim().is_empty() {
        text.extend(body.first().map(|line| line.title.as_str()));
    }
    Item { text: one_line(&text), detail: raw_text(&body) }
}

pub fn raw_text(lines: &[Node]) -> String {
    Vec::from_iter(lines.iter().map(|line| line.raw.as_str())).join("\n")
}
