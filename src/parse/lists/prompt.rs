//! The steps of a typed or pasted list, apart from the talk around it.

use super::document::{Document, Node, outermost};
use super::line::Kind;
use super::marker::{Marker, Tick};
use super::topic::Topic;
use super::{List, file, plan, records, step};
use crate::parse::patterns::pattern;

/// A paste may begin and end in the middle of a line.
pub fn without_paste_tags(text: &str) -> String {
    let mut pieces =
        text.split("<pasted_content").flat_map(|piece| piece.split("</pasted_content"));
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        plain.push('\n');
        plain.push_str(piece.split_once('>').map_or(piece, |(_, after)| after));
    }
    plain
}

/// People start a list on the line that introduces it: `Do these: 1. …`.
pub fn with_first_item_on_its_own_line(mut text: String) -> String {
    let mut start = 0;
    let mut first_item = None;
    for line in text.split_inclusive('\n') {
        match Marker::read(line).number {
            Some(number) if number.value == 2 => break,
            Some(_) => return text,
            None => {
                first_item = line
                    .find(" 1. ")
                    .or_else(|| line.find(" 1) "))
                    .map(|at| start + at)
                    .or(first_item)
            }
        }
        start += line.len();
    }
    if let Some(space) = first_item
        && start < text.len()
    {
        text.replace_range(space..=space, "\n");
    }
    text
}

pub fn steps(document: &Document) -> Option<List> {
    let has_sections = document.nodes().filter(|node| node.is_real_heading()).count() > 1;
    if has_sections
        && plan::has_plan_title(document)
        && let Some(list) = plan::steps(document)
    {
        return Some(list);
    }
    let pasted = pasted_steps(document);
    if pasted.len() > 1 {
        return step::list(&pasted);
    }
    typed_lists(document).or_else(|| records::open(records::in_tables(document)))
}

/// The steps of a whole plan or task file, whose other lists are not steps.
fn pasted_steps(document: &Document) -> Vec<Node<'_>> {
    let mut chosen = plan::numbered_headings(document);
    if chosen.len() > 1
        && document.nodes().any(|node| node.is_real_heading() && node.number.is_some())
    {
        let boxes = step::open_boxes(document.nodes());
        chosen.extend(boxes.into_iter().filter(|node| !node.topic.is_never_asked_for()));
        return outermost(chosen);
    }
    let has_title = document.nodes().any(|node| node.kind == Kind::Heading(1));
    if has_title { file::headings_and_boxes(document) } else { Vec::new() }
}

fn typed_lists(document: &Document) -> Option<List> {
    let mut items: Vec<Node> = document.nodes().filter(is_top_item).collect();
    if items.iter().any(|item| item.section == Topic::Work) {
        items.retain(|item| !matches!(item.section, Topic::Description | Topic::Goal));
    }
    let lists = items.chunk_by(|first, second| first.parent == second.parent);
    let mut items: Vec<Node> = lists.filter(|list| !is_talk(list)).flatten().copied().collect();
    if !is_enough(&items) {
        items = items.into_iter().flat_map(ungrouped).collect();
    }
    if is_enough(&items) { step::list(&items) } else { None }
}

fn is_top_item(node: &Node) -> bool {
    let is_lone_box = node.is_task_box() && !step::holds_boxes(*node);
    (node.is_item() || is_lone_box) && !node.is_in_item && !node.topic.is_never_asked_for()
}

/// Questions that only ask for an answer, or a lone line that starts with a version.
fn is_talk(list: &[Node]) -> bool {
    let is_version = list[0].number.is_some_and(|number| number.is_ambiguous && number.depth > 1);
    (is_version && list.len() == 1)
        || list.iter().all(|item| is_question(&item.title) && !item.has_box())
}

/// One that asks for an answer, and not politely for work.
fn is_question(title: &str) -> bool {
    title.ends_with('?')
        && pattern!(r"(?i-u)^(?:what(?:'s)?|why|how|when|where|which|who|is|are|does|did|should)\s")
            .is_match(title)
        && !pattern!(r"(?i-u)(?:can|could|would|will) you|(?:can|could) we|please|let's")
            .is_match(title)
}

fn is_marked(item: &Node) -> bool {
    item.number.is_some() || item.has_box()
}

fn is_enough(items: &[Node]) -> bool {
    let (marked, bullets): (Vec<Node>, Vec<Node>) = items.iter().copied().partition(is_marked);
    let to_do = marked.iter().filter(|item| item.tick != Some(Tick::Done)).count();
    (marked.len() >= 2 && to_do > 0) || to_do + bullets.len() >= 3
}

/// The items under `- Backend:`, or under a bullet that only gathers boxes.
fn ungrouped(item: Node) -> Vec<Node> {
    let children: Vec<Node> = item.children().filter(|child| child.is_item()).collect();
    let is_group = children.iter().any(|child| item.ends_in_colon() || is_marked(child));
    if is_group { children } else { vec![item] }
}
