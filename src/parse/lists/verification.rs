//! The things to try with which a plan ends.

use super::Item;
use super::hidden::Hidden;
use super::line::Kind;
use super::outline::Outline;
use super::step::{self, one_line};
use super::topic::Topic;
use crate::parse::patterns::pattern;

/// Each list item, table row, paragraph and block of code of those sections, so that nothing in them is lost.
pub fn items(outline: &Outline) -> Vec<Item> {
    let mut items = Vec::new();
    let mut index = 0;
    while index < outline.lines.len() {
        if !is_for_verification(outline, index) {
            index += 1;
            continue;
        }
        let (item, end) = entry(outline, index);
        items.extend(item.filter(|item| item.text.contains(char::is_alphanumeric)));
        index = end;
    }
    items
}

fn is_for_verification(outline: &Outline, index: usize) -> bool {
    let topic = outline.nodes[index].topic;
    let is_in_section = || outline.ancestors(index).any(|above| names_verification(outline, above));
    topic == Topic::Verification || (topic != Topic::Optional && is_in_section())
}

fn names_verification(outline: &Outline, index: usize) -> bool {
    let title = pattern!(
        r"(?i)^\W*(?:(?:manual|end-to-end|e2e|automated) )?(?:testing|verification|validation|qa)",
        r"(?: (?:plan|steps|checklist|strategy|(?:and|&|/) \w+))?\W*(?:\(.*\))?$",
    );
    let line = &outline.lines[index];
    line.is_heading() && !outline.is_title(index) && title.is_match(&line.marker.title())
}

/// The item that begins at `index`, if one does, and the first line after it.
fn entry(outline: &Outline, index: usize) -> (Option<Item>, usize) {
    let line = &outline.lines[index];
    let stretch = |from: usize, kinds: &[Kind]| {
        (from..outline.lines.len())
            .find(|at| !kinds.contains(&outline.lines[*at].kind))
            .unwrap_or(outline.lines.len())
    };
    let raw = |from: usize, to: usize| {
        outline.lines[from..to].iter().map(|line| line.raw).collect::<Vec<_>>()
    };
    match line.kind {
        Kind::Item => (Some(step::item(outline, index)), outline.nodes[index].end),
        Kind::Text if line.raw.trim_start().starts_with('|') => (row(outline, index), index + 1),
        Kind::Text => {
            let end = stretch(index, &[Kind::Text]);
            let next = stretch(end, &[Kind::Blank]);
            let text = one_line(&raw(index, end).join(" "));
            match outline.lines.get(next).map(|line| line.kind) {
                Some(Kind::Item)
                    if outline.lines[end - 1].ends_in_colon() && !text.contains('`') =>
                {
                    (None, end)
                }
                Some(Kind::Hidden(Hidden::Code)) => {
                    let last = stretch(next, &[Kind::Hidden(Hidden::Code)]);
                    (Some(Item { text, detail: raw(next, last).join("\n") }), last)
                }
                _ => (Some(Item { text, detail: String::new() }), end),
            }
        }
        Kind::Hidden(Hidden::Code) => {
            let end = stretch(index, &[line.kind]);
            let lines = raw(index, end);
            let first = lines
                .iter()
                .map(|line| line.trim())
                .find(|line| !line.is_empty() && !line.starts_with(['`', '~']));
            let title = |first: &str| {
                first.strip_prefix("# ").map_or(
                    format!("`{}`", first.split(" #").next().unwrap_or(first)),
                    str::to_owned,
                )
            };
            (first.map(|first| Item { text: title(first), detail: lines.join("\n") }), end)
        }
        Kind::Quote => {
            let end = stretch(index, &[Kind::Quote]);
            let words: Vec<&str> = raw(index, end)
                .into_iter()
                .map(|line| line.trim_start_matches(['>', ' ']))
                .collect();
            (Some(Item { text: one_line(&words.join(" ")), detail: String::new() }), end)
        }
        // With nothing under it, it is no heading for other items.
        Kind::Heading(_)
            if stretch(index + 1, &[Kind::Blank, Kind::Rule]) >= outline.nodes[index].end =>
        {
            let is_inner = outline.nodes[index].parent.is_some_and(|parent| {
                is_for_verification(outline, parent) || names_verification(outline, parent)
            });
            (is_inner.then(|| step::item(outline, index)), index + 1)
        }
        _ => (None, index + 1),
    }
}

fn row(outline: &Outline, index: usize) -> Option<Item> {
    let is_rule = |at: usize| {
        outline
            .lines
            .get(at)
            .is_some_and(|line| pattern!(r"^[\s|:-]*-[\s|:-]*$").is_match(line.raw))
    };
    let cells = outline.lines[index].raw.split('|').map(str::trim).filter(|cell| !cell.is_empty());
    let is_heading = is_rule(index + 1) && outline.lines[index + 1].raw.contains('|');
    (!is_heading)
        .then(|| Item { text: cells.collect::<Vec<_>>().join(" — "), detail: String::new() })
}
