//! The steps of a plan, among its other lists.

use indexmap::IndexMap;

use super::document::{Document, Node, outermost};
use super::line::Kind;
use super::topic::Topic;
use super::{List, checklist, records, step};
use crate::parse::patterns::pattern;

pub fn steps(document: &Document) -> Option<List> {
    let trimmed = without_lead_in(document);
    let mut chosen = match trimmed.as_ref().map(work) {
        Some(chosen) if chosen.len() > 1 => {
            chosen.iter().map(|node| document.node(node.index)).collect()
        }
        _ => work(document),
    };
    let Some(&first) = chosen.first() else {
        return records::open(records::in_tables(document));
    };
    // Once the work is ticked off, so are its tests.
    step::list(&chosen)?;
    chosen.extend(checklist::boxes_beside(document, &chosen));
    chosen.extend(document.nodes().skip(first.index).filter(is_tests_heading).flat_map(tests_in));
    step::list(&outermost(chosen))
}

/// Whether its name, its folder or its title calls it one.
pub fn is_plan(path: &str, document: &Document) -> bool {
    let mut parts = path.rsplit(['/', '\\']);
    parts.next().is_some_and(says_plan)
        || matches!(parts.next(), Some("plan" | "plans"))
        || has_plan_title(document)
}

fn says_plan(name: &str) -> bool {
    pattern!(r"(?i:plan|план)(?:$|[^a-zа-я])|计划|計画").is_match(name)
}

pub fn has_plan_title(document: &Document) -> bool {
    let first = document.nodes().find(is_part);
    first.is_some_and(|line| line.kind == Kind::Heading(1) && says_plan(&line.raw))
}

fn work(document: &Document) -> Vec<Node<'_>> {
    let sources =
        [leading_boxes, numbered_headings, boxes, main_list, described_work, checklist::open_boxes];
    let mut found = sources.into_iter().map(|source| source(document));
    found.find(|chosen| !chosen.is_empty()).unwrap_or_default()
}

/// What is numbered below such boxes is their detail, or their order.
fn leading_boxes(document: &Document) -> Vec<Node<'_>> {
    let boxes = checklist::boxes_of_work(document);
    let (&[first, _, ..], Some(&heading)) = (&boxes[..], numbered_headings(document).first())
    else {
        return Vec::new();
    };
    let leads = first.index < heading.index
        && first.is_under_work_heading()
        && first.ancestors().all(|above| above.number.is_none());
    if leads && !heading.is_named_step() { boxes } else { Vec::new() }
}

/// Where a heading such as Changes lists the work, what is numbered above it only says why.
fn without_lead_in(document: &Document) -> Option<Document> {
    let start = work_sections(document).find(|heading| parts(*heading).len() > 1)?;
    let mut trimmed = document.clone();
    for node in document.nodes().take(start.index) {
        let is_named = node.number.is_some_and(|number| number.is_step() || number.is_group());
        if (is_named || (node.has_box() && !node.has_decorative_tick())) && !node.is_aside() {
            return None;
        }
        if !node.is_under_work_heading() {
            trimmed.lines[node.index].section = Topic::Aside;
        }
    }
    Some(trimmed)
}

fn parts(section: Node) -> Vec<Node> {
    outermost(section.descendants().filter(is_part))
}

fn is_part(node: &Node) -> bool {
    node.is_item() || node.is_real_heading()
}

/// What a Tests section lists, or else that section.
fn tests_in(heading: Node) -> Vec<Node> {
    let parts = parts(heading);
    if parts.is_empty() && heading.descendants().any(|line| line.kind == Kind::Text) {
        return vec![heading];
    }
    parts.into_iter().filter(|part| !part.is_aside()).collect()
}

/// Under `Testing`, most plans say how to try the result.
fn is_tests_heading(node: &Node) -> bool {
    node.is_real_heading()
        && pattern!(r"(?i-u)^(?:unit |new )?tests\b").is_match(&node.title)
        && !node.labels().any(|above| above.is_aside())
}

/// Those called Step, Task or Fix, else those under a heading such as Changes, else the longest
/// series.
pub fn numbered_headings(document: &Document) -> Vec<Node<'_>> {
    let mut all = series(document);
    let named = joined(&all, |node| node.is_named_step());
    if named.iter().any(|node| node.section == Topic::Work) {
        return named;
    }
    // Steps under a heading such as Workflow do not replace the phases under Implementation.
    if !named.is_empty() {
        return joined(&all, |node| {
            node.is_named_step() || (node.section == Topic::Work && node.is_named_group())
        });
    }
    let work = joined(&all, |node| node.section == Topic::Work);
    if !work.is_empty() {
        return work;
    }
    all.retain(|series| series.iter().any(|node| node.section == Topic::Unknown));
    longest(all)
}

fn joined<'a>(all: &[Vec<Node<'a>>], is_wanted: fn(&Node) -> bool) -> Vec<Node<'a>> {
    outermost(all.iter().filter(|series| series.iter().any(is_wanted)).flatten().copied())
}

fn longest(all: Vec<Vec<Node>>) -> Vec<Node> {
    all.into_iter().rev().max_by_key(Vec::len).filter(|series| series.len() > 1).unwrap_or_default()
}

/// Numbered headings belong together if they are siblings, or if the count goes on.
fn series(document: &Document) -> Vec<Vec<Node<'_>>> {
    let mut all: IndexMap<Option<usize>, Vec<Node>> = IndexMap::new();
    let mut previous = None;
    let mut key = None;
    for heading in outermost(document.nodes().filter(is_numbered_heading)) {
        if !heading.number.zip(previous).is_some_and(|(own, earlier)| own.follows(earlier)) {
            key = heading.parent;
        }
        previous = heading.number;
        all.entry(key).or_default().extend(steps_of(heading));
    }
    all.into_values().collect()
}

fn is_numbered_heading(node: &Node) -> bool {
    node.is_heading_like()
        && node.number.is_some()
        && !(node.index == 0 && node.is_title())
        && (!node.is_aside() || is_step_after_context(node))
}

/// A plan may go straight from `## Context` to `### Step 1`, with no heading of its own for the
/// steps.
fn is_step_after_context(node: &Node) -> bool {
    node.is_real_heading()
        && node.is_named_step()
        && node.parent().is_some_and(|parent| {
            pattern!(r"(?i-u)^(?:context|goal|overview|summary|background)").is_match(&parent.title)
        })
}

/// A phase, or a chapter such as `3. Changes`, gives way to the steps in it.
fn steps_of(heading: Node) -> Vec<Node> {
    let inner = outermost(heading.descendants().filter(is_numbered_heading));
    let is_chapter = Topic::of_title(&heading.title) == Topic::Work;
    let is_group = is_chapter
        || heading.is_named_group()
        || inner.iter().any(|node| node.is_heading() && node.is_named_step());
    if heading.is_named_step() || !heading.is_heading() || !is_group {
        return vec![heading];
    }
    if !inner.is_empty() {
        return inner.into_iter().flat_map(steps_of).collect();
    }
    let mut items = outermost(heading.descendants().filter(|node| node.is_task_box()));
    if items.is_empty() && is_chapter {
        items.extend(heading.descendants().filter(|node| node.is_item() && !node.is_in_item));
    }
    if items.is_empty() { vec![heading] } else { items }
}

/// A box under a numbered item is that item's detail.
fn boxes(document: &Document) -> Vec<Node<'_>> {
    let boxes = checklist::boxes_of_work(document);
    let numbered = main_list(document);
    let are_details = boxes.iter().all(|node| node.is_in_item);
    if !numbered.is_empty() && (are_details || checklist::all_follow(document, &numbered)) {
        return numbered;
    }
    let bullets: Vec<Node> = work_sections(document).flat_map(parts).collect();
    if !boxes.is_empty() && checklist::all_follow(document, &bullets) { bullets } else { boxes }
}

fn items(document: &Document, section: Topic) -> impl Iterator<Item = Node<'_>> {
    document.nodes().filter(move |node| {
        node.is_item() && !node.is_in_item && node.section == section && !node.is_aside()
    })
}

fn numbered_items(document: &Document, section: Topic) -> Vec<Node<'_>> {
    items(document, section).filter(|item| item.number.is_some()).collect()
}

pub fn main_list(document: &Document) -> Vec<Node<'_>> {
    let work = numbered_items(document, Topic::Work);
    let sections = outermost(work_headings(document)).into_iter();
    let subheadings: Vec<Node> = sections.flat_map(Node::children).filter(names_a_step).collect();
    // A numbered list under one of several subheadings is a part of the job.
    let is_covered = subheadings.iter().all(|heading| {
        let next = work.get(work.partition_point(|item| item.index < heading.index));
        next.is_some_and(|item| item.index < heading.end)
    });
    if subheadings.len() > 1 && !is_covered {
        let has_own_list = work.first().is_some_and(|item| item.index < subheadings[0].index);
        return if has_own_list { work } else { subheadings };
    }
    if !work.is_empty() {
        return work;
    }
    let mut others = numbered_items(document, Topic::Unknown);
    if others.iter().any(|item| item.topic != Topic::Description) {
        others.retain(|item| item.topic != Topic::Description);
    }
    others
}

/// Those that stand directly under the title. A deeper one may be the Fix of one among several
/// faults.
pub fn work_sections(document: &Document) -> impl Iterator<Item = Node<'_>> {
    work_headings(document).filter(|heading| heading.labels().next().is_none())
}

fn work_headings(document: &Document) -> impl Iterator<Item = Node<'_>> {
    document.nodes().filter(|node| {
        matches!(node.kind, Kind::Heading(2..)) && Topic::of_title(&node.title) == Topic::Work
    })
}

fn names_a_step(node: &Node) -> bool {
    node.is_real_heading()
        && !node.is_aside()
        && (Topic::of_title(&node.title) == Topic::Unknown
            || node.title.eq_ignore_ascii_case("tests"))
}

/// With nothing better: the bullets under Changes, or the parts of a section such as Files to
/// modify.
fn described_work(document: &Document) -> Vec<Node<'_>> {
    let candidates = [
        longest(series(document)),
        document.nodes().filter(is_file_heading).collect(),
        items(document, Topic::Work).collect(),
        numbered_items(document, Topic::Description),
    ];
    candidates.into_iter().find(|chosen| chosen.len() > 1).unwrap_or_default()
}

fn is_file_heading(node: &Node) -> bool {
    node.is_real_heading()
        && node.section == Topic::Description
        && pattern!(r"^`[^` ]+\.[a-z]+`").is_match(&node.title)
}
