//! Tasks as `<task>` elements with a `<name>`, as GSD writes them. They hold shell and Markdown, so they are not XML.

use super::line::{Kind, Line};
use super::marker::Marker;
use super::outline::Outline;
use super::{Item, List, step};

pub fn steps(outline: &Outline) -> Option<List> {
    let elements =
        outline.lines.chunk_by(|_, next| !opens_task(next)).filter(|lines| opens_task(&lines[0]));
    List::new(elements.filter_map(item).collect(), false)
}

fn opens_task(line: &Line) -> bool {
    line.kind == Kind::Text
        && ["<task>", "<task "].iter().any(|tag| line.raw.trim_start().starts_with(tag))
}

fn item(lines: &[Line]) -> Option<Item> {
    let text = lines.iter().map(|line| line.raw).collect::<Vec<_>>().join("\n");
    let (_, rest) = text.split_once('>')?;
    let body = rest.split_once("</task>").map_or(rest, |(body, _)| body);
    // A checkpoint for a person has no name.
    let name =
        ["name", "title", "what-built", "decision"].iter().find_map(|tag| inside(body, tag))?;
    let text = step::one_line(&Marker::read(name).title());
    (!text.is_empty()).then(|| Item { text, detail: body.trim_matches('\n').trim_end().to_owned() })
}

fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0)
}
