//! The things to try with which a plan ends.

use super::document::{Document, Node};
use super::hidden::Hidden;
use super::line::Kind;
use super::step::{self, raw_text};
use super::topic::Topic;
use super::{Item, one_line};
use crate::parse::patterns::pattern;

/// Each list item, table row, paragraph and block of code of those sections, so that nothing in
/// them is lost.
pub fn items(document: &Document) -> Vec<Item> {
    let mut items = Vec::new();
    let mut next = 0;
    for node in document.nodes().filter(is_for_verification) {
        if node.index >= next {
            let (item, end) = entry(node);
            items.extend(item.filter(|item| item.text.contains(char::is_alphanumeric)));
            next = end;
        }
    }
    items
}

fn is_for_verification(node: &Node) -> bool {
    node.topic == Topic::Verification
        || (node.topic != Topic::Optional && node.ancestors().any(names_verification))
}

fn names_verification(node: Node) -> bool {
    let title = pattern!(
        r"(?i)^\W*(?:(?:manual|end-to-end|e2e|automated) )?(?:testing|verification|validation|qa)",
        r"(?: (?:plan|steps|checklist|strategy|(?:and|&|/) \w+))?\W*(?:\(.*\))?$",
    );
    node.is_heading() && !node.is_title() && title.is_match(&node.title)
}

/// The item that begins at `node`, if one does, and the first line after it.
fn entry(node: Node) -> (Option<Item>, usize) {
    match node.kind {
        Kind::Item => (Some(step::item(node)), node.end),
        Kind::Text if node.is_row() => (row(node), node.index + 1),
        Kind::Text => paragraph(node),
        Kind::Hidden(Hidden::Code) => {
            let (detail, last) = stretch(node);
            (code_title(&detail).map(|text| Item { text, detail }), last.index + 1)
        }
        Kind::Quote => {
            let (text, last) = stretch(node);
            let words = pattern!(r"(?m)^[> ]+").replace_all(&text, "");
            (Some(Item::titled(one_line(&words))), last.index + 1)
        }
        // With nothing under it, it is no heading for other items.
        Kind::Heading(_)
            if node.descendants().all(|line| matches!(line.kind, Kind::Blank | Kind::Rule)) =>
        {
            let is_inner = node
                .parent()
                .is_some_and(|parent| is_for_verification(&parent) || names_verification(parent));
            (is_inner.then(|| step::item(node)), node.index + 1)
        }
        _ => (None, node.index + 1),
    }
}

/// The text of the lines of one kind that begin with `first`, and the last of them.
fn stretch(first: Node) -> (String, Node) {
    let mut lines = vec![first];
    lines.extend(first.following().take_while(|line| line.kind == first.kind));
    (raw_text(&lines), lines[lines.len() - 1])
}

/// With the block of code after it. One that only introduces a list is no item.
fn paragraph(first: Node) -> (Option<Item>, usize) {
    let (text, last) = stretch(first);
    let text = one_line(&text);
    match last.next_written() {
        Some(next) if next.is_item() && last.ends_in_colon() && !text.contains('`') => {
            (None, last.index + 1)
        }
        Some(next) if next.kind == Kind::Hidden(Hidden::Code) => {
            let (detail, last) = stretch(next);
            (Some(Item { text, detail }), last.index + 1)
        }
        _ => (Some(Item::titled(text)), last.index + 1),
    }
}

/// Its first comment or command.
fn code_title(block: &str) -> Option<String> {
    let mut lines = block.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(['`', '~']))?;
    let command = format!("`{}`", first.split(" #").next()?);
    Some(first.strip_prefix("# ").map_or(command, str::to_owned))
}

fn row(node: Node) -> Option<Item> {
    let is_header = node.following().next().is_some_and(|below| {
        below.raw.contains('|') && pattern!(r"^[\s|:-]*-[\s|:-]*$").is_match(&below.raw)
    });
    let cells = node.raw.split('|').map(str::trim).filter(|cell| !cell.is_empty());
    (!is_header).then(|| Item::titled(Vec::from_iter(cells).join(" — ")))
}
