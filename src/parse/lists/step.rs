//! Turns chosen lines of an outline into steps.

use super::line::{Kind, Line};
use super::marker::Tick;
use super::outline::Outline;
use super::topic::Topic;
use super::{Item, List};

/// A line this long was broken for its length, whatever the next one starts with.
const FULL_LINE: usize = 68;
/// A terminal pane is not narrower than this.
const SHORTEST_WRAPPED_LINE: usize = 35;

/// The steps among `chosen` that are still to do. A ticked one gives way to the open boxes under it.
pub fn list(outline: &Outline, chosen: &[usize]) -> Option<List> {
    let mut open = Vec::new();
    for &index in chosen.iter().filter(|index| outline.nodes[**index].topic != Topic::Optional) {
        if is_done(outline, index) {
            open.extend(open_boxes(outline, index + 1..outline.nodes[index].end));
        } else {
            open.push(index);
        }
    }
    let has_boxes =
        open.iter().any(|index| boxes(outline, *index..outline.nodes[*index].end).next().is_some());
    let items = open.into_iter().map(|index| item(outline, index));
    List::new(items.filter(|item| !item.text.is_empty()).collect(), has_boxes)
}

pub fn boxes(outline: &Outline, lines: std::ops::Range<usize>) -> impl Iterator<Item = usize> {
    lines.filter(|index| {
        let line = &outline.lines[*index];
        line.marker.has_box() && (line.kind == Kind::Item || line.is_heading())
    })
}

/// The outermost ones. A heading with boxes under it only groups them.
pub fn open_boxes(outline: &Outline, lines: std::ops::Range<usize>) -> Vec<usize> {
    outline.outermost(boxes(outline, lines).filter(|index| {
        let (line, node) = (&outline.lines[*index], outline.nodes[*index]);
        let is_group = line.is_heading()
            && boxes(outline, index + 1..node.end).any(|inner| is_open(outline, inner));
        is_open(outline, *index) && !is_group
    }))
}

fn is_open(outline: &Outline, index: usize) -> bool {
    outline.lines[index].marker.tick == Some(Tick::Open)
        && outline.nodes[index].topic != Topic::Optional
        && !is_struck_out(&outline.lines[index].marker.title())
}

fn is_struck_out(title: &str) -> bool {
    title
        .strip_prefix("~~")
        .and_then(|rest| rest.strip_suffix("~~"))
        .is_some_and(|inner| !inner.contains("~~"))
}

fn is_done(outline: &Outline, index: usize) -> bool {
    let line = &outline.lines[index];
    let title = line.marker.title();
    if line.marker.has_box() || is_struck_out(&title) {
        return !is_open(outline, index);
    }
    if !line.is_heading() && !line.is_heading_like_item() {
        return false;
    }
    // Plans also use `✅` as a bullet for what should be true afterwards.
    let mut inner = boxes(outline, index + 1..outline.nodes[index].end).peekable();
    let is_ticked_off = inner.peek().is_some()
        && inner.all(|inner| !is_open(outline, inner) && outline.lines[inner].raw.contains('['));
    is_ticked_off
        || ["✅", "(done)", "[done]"].iter().any(|mark| title.to_lowercase().ends_with(mark))
}

pub fn item(outline: &Outline, index: usize) -> Item {
    let (line, end) = (&outline.lines[index], outline.nodes[index].end);
    let mut text = line.marker.title();
    let mut next = index + 1;
    while next < end && line.kind == Kind::Item {
        let is_nested = outline.lines[next].indent > line.indent || line.successor.is_some();
        if !is_wrapped(&outline.lines[next - 1], &outline.lines[next], is_nested) {
            break;
        }
        text.push(' ');
        text.push_str(outline.lines[next].raw);
        next += 1;
    }
    let body = &outline.lines[next..end];
    // `Step 1:` may stand alone, above its text.
    if text.trim().is_empty() {
        text = body
            .iter()
            .find(|line| is_written(line))
            .map(|line| line.marker.title())
            .unwrap_or_default();
    }
    Item { text: one_line(&text), detail: detail(body) }
}

fn is_written(line: &Line) -> bool {
    !matches!(line.kind, Kind::Blank | Kind::Rule)
}

fn detail(body: &[Line]) -> String {
    let (Some(first), Some(last)) =
        (body.iter().position(is_written), body.iter().rposition(is_written))
    else {
        return String::new();
    };
    body[first..=last].iter().map(|line| line.raw).collect::<Vec<_>>().join("\n")
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether `line` goes on with the sentence of the line above it.
pub fn is_wrapped(above: &Line, line: &Line, is_nested: bool) -> bool {
    let (before, text) = (above.raw.trim_end(), line.raw.trim_start());
    let is_field = text
        .split_whitespace()
        .next()
        .is_some_and(|word| word.trim_end_matches('*').ends_with(':'));
    if line.kind != Kind::Text
        || is_field
        || before.ends_with(['.', ':', '!', '?', '*', '。', '：'])
    {
        return false;
    }
    if text.starts_with(['|', '<', '*', '_', '$']) || !matches!(above.kind, Kind::Item | Kind::Text)
    {
        return false;
    }
    let width = before.chars().count();
    match (is_nested, text.starts_with(char::is_uppercase)) {
        (true, false) => true,
        (true, true) => width >= FULL_LINE || before.ends_with(','),
        (false, false) => width >= SHORTEST_WRAPPED_LINE && !line.ends_in_colon(),
        (false, true) => false,
    }
}
