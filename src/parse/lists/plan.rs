//! The steps of a plan, among its other lists.

use indexmap::IndexMap;

use super::line::Kind;
use super::number::Number;
use super::outline::{Outline, is_named_step};
use super::topic::Topic;
use super::{List, checklist, elements, file, step, table};
use crate::parse::patterns::pattern;

pub fn steps(outline: &Outline) -> Option<List> {
    if let Some(records) = file::records(outline) {
        return file::open_records(records);
    }
    if let Some(list) = elements::steps(outline) {
        return Some(list);
    }
    let past_lead_in = without_lead_in(outline).map(|outline| work(&outline));
    let mut chosen =
        past_lead_in.filter(|chosen| chosen.len() > 1).unwrap_or_else(|| work(outline));
    let Some(&first) = chosen.first() else {
        return file::open_records(table::records(outline));
    };
    // Once the work is ticked off, so are its tests.
    step::list(outline, &chosen)?;
    chosen.extend(checklist::boxes_beside(outline, &chosen));
    chosen.extend(tests_after(outline, first));
    chosen.sort_unstable();
    step::list(outline, &outline.outermost(chosen))
}

/// Whether its name, its folder or its title calls it one.
pub fn is_plan(path: &str, outline: &Outline) -> bool {
    let mut parts = path.rsplit(['/', '\\']);
    parts.next().is_some_and(says_plan)
        || matches!(parts.next(), Some("plan" | "plans"))
        || has_plan_title(outline)
}

fn says_plan(name: &str) -> bool {
    pattern!(r"(?i:plan|план)(?:$|[^a-zа-я])|计划|計画").is_match(name)
}

pub fn has_plan_title(outline: &Outline) -> bool {
    let first = outline.lines.iter().find(|line| line.is_real_heading() || line.kind == Kind::Item);
    first.is_some_and(|line| line.kind == Kind::Heading(1) && says_plan(line.raw))
}

fn work(outline: &Outline) -> Vec<usize> {
    let sources =
        [leading_boxes, numbered_headings, boxes, main_list, described_work, checklist::open_boxes];
    sources
        .into_iter()
        .map(|source| source(outline))
        .find(|chosen| !chosen.is_empty())
        .unwrap_or_default()
}

/// What is numbered below such boxes is their detail, or their order.
fn leading_boxes(outline: &Outline) -> Vec<usize> {
    let boxes = checklist::boxes_of_work(outline);
    let (&[first_box, _, ..], Some(&heading)) = (&boxes[..], numbered_headings(outline).first())
    else {
        return Vec::new();
    };
    let is_in_numbered =
        outline.ancestors(first_box).any(|above| outline.lines[above].marker.number.is_some());
    let leads = first_box < heading && !is_in_numbered && is_under_work_heading(outline, first_box);
    if leads && !is_named_step(&outline.lines[heading]) { boxes } else { Vec::new() }
}

/// Where a heading such as Changes lists the work, what is numbered above it only says why.
fn without_lead_in<'a>(outline: &Outline<'a>) -> Option<Outline<'a>> {
    let start = work_sections(outline).find(|heading| parts(outline, *heading).len() > 1)?;
    if (0..start).any(|index| is_marked_as_work(outline, index)) {
        return None;
    }
    let mut trimmed = Outline::new(outline.text);
    for index in 0..start {
        if !is_under_work_heading(outline, index) {
            trimmed.nodes[index].section = Topic::Aside;
        }
    }
    Some(trimmed)
}

/// The items and subheadings of a section.
fn parts(outline: &Outline, heading: usize) -> Vec<usize> {
    let inside = heading + 1..outline.nodes[heading].end;
    outline.outermost(
        inside.filter(|at| {
            outline.lines[*at].kind == Kind::Item || outline.lines[*at].is_real_heading()
        }),
    )
}

fn is_marked_as_work(outline: &Outline, index: usize) -> bool {
    let line = &outline.lines[index];
    let is_named = line.marker.number.is_some_and(|number| number.is_step() || number.is_group());
    (is_named || (line.marker.has_box() && !line.has_decorative_tick()))
        && !is_aside(outline, index)
}

/// By a heading other than the title, which may say "Fix" of a list of faults.
pub fn is_under_work_heading(outline: &Outline, index: usize) -> bool {
    outline.nodes[index].section == Topic::Work
        && outline
            .ancestors(index)
            .any(|above| outline.lines[above].is_heading() && !outline.is_title(above))
}

/// What a Tests section lists, or else that section.
fn tests_after(outline: &Outline, first_step: usize) -> Vec<usize> {
    let mut tests = Vec::new();
    for heading in
        (first_step..outline.lines.len()).filter(|index| is_tests_heading(outline, *index))
    {
        let mut inside = heading + 1..outline.nodes[heading].end;
        let parts = parts(outline, heading);
        if parts.is_empty() && inside.any(|at| outline.lines[at].kind == Kind::Text) {
            tests.push(heading);
        }
        tests.extend(parts.into_iter().filter(|at| !is_aside(outline, *at)));
    }
    tests
}

/// Under `Testing`, most plans say how to try the result.
fn is_tests_heading(outline: &Outline, index: usize) -> bool {
    let line = &outline.lines[index];
    line.is_real_heading()
        && pattern!(r"(?i-u)^(?:unit |new )?tests\b").is_match(&line.marker.title())
        && !outline
            .ancestors(index)
            .any(|above| !outline.is_title(above) && is_aside(outline, above))
}

/// Those called Step, Task or Fix, else those under a heading such as Changes, else the longest series.
pub fn numbered_headings(outline: &Outline) -> Vec<usize> {
    let all = series(outline);
    let named = joined(&all, |index| is_named_step(&outline.lines[index]));
    if named.iter().any(|index| outline.nodes[*index].section == Topic::Work) {
        return named;
    }
    // Steps under a heading such as Workflow do not replace the phases under Implementation.
    if !named.is_empty() {
        return joined(&all, |index| {
            is_named_step(&outline.lines[index]) || is_phase_of_work(outline, index)
        });
    }
    let work = joined(&all, |index| outline.nodes[index].section == Topic::Work);
    if !work.is_empty() {
        return work;
    }
    longest(
        all.into_iter()
            .filter(|series| series.iter().any(|at| outline.nodes[*at].section == Topic::Unknown)),
    )
}

fn is_phase_of_work(outline: &Outline, index: usize) -> bool {
    outline.nodes[index].section == Topic::Work
        && outline.lines[index].marker.number.is_some_and(Number::is_group)
}

fn joined(all: &[Vec<usize>], is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    let wanted = all.iter().filter(|series| series.iter().any(|index| is_wanted(*index)));
    let mut joined: Vec<usize> = wanted.flatten().copied().collect();
    joined.sort_unstable();
    joined
}

fn longest(all: impl DoubleEndedIterator<Item = Vec<usize>>) -> Vec<usize> {
    all.rev().max_by_key(Vec::len).filter(|series| series.len() > 1).unwrap_or_default()
}

/// Numbered headings belong together if they are siblings, or if the count goes on.
fn series(outline: &Outline) -> Vec<Vec<usize>> {
    let mut all: IndexMap<Option<usize>, Vec<usize>> = IndexMap::new();
    let mut previous = None;
    for index in
        outline.outermost(outline.indexes().filter(|index| is_numbered_heading(outline, *index)))
    {
        let Some(number) = outline.lines[index].marker.number else {
            continue;
        };
        let key = match previous {
            Some((earlier, key)) if number.follows(earlier) => key,
            _ => outline.nodes[index].parent,
        };
        previous = Some((number, key));
        push_steps(outline, index, all.entry(key).or_default());
    }
    all.into_values().collect()
}

fn is_numbered_heading(outline: &Outline, index: usize) -> bool {
    let line = &outline.lines[index];
    let is_title = index == 0 && outline.is_title(index);
    (line.is_heading() || line.is_heading_like_item())
        && line.marker.number.is_some()
        && !is_title
        && (!is_aside(outline, index) || is_step_after_context(outline, index))
}

/// A plan may go straight from `## Context` to `### Step 1`, with no heading of its own for the steps.
fn is_step_after_context(outline: &Outline, index: usize) -> bool {
    let is_step = |index: usize| {
        outline.lines[index].is_real_heading() && is_named_step(&outline.lines[index])
    };
    let is_introduction = |parent: usize| {
        let title = outline.lines[parent].marker.title().to_lowercase();
        ["context", "goal", "overview", "summary", "background"]
            .iter()
            .any(|word| title.starts_with(word))
    };
    is_step(index) && outline.nodes[index].parent.is_some_and(is_introduction)
}

pub fn is_aside(outline: &Outline, index: usize) -> bool {
    outline.nodes[index].topic.is_never_planned() || outline.nodes[index].section.is_never_planned()
}

/// A phase, or a chapter such as `3. Changes`, gives way to the steps in it.
fn push_steps(outline: &Outline, index: usize, steps: &mut Vec<usize>) {
    let line = &outline.lines[index];
    let inside = index + 1..outline.nodes[index].end;
    let inner =
        outline.outermost(inside.clone().filter(|inner| is_numbered_heading(outline, *inner)));
    let is_chapter = Topic::of_title(&line.marker.title()) == Topic::Work;
    let is_group = is_chapter || line.marker.number.is_some_and(|number| number.is_group());
    let has_named_steps = inner
        .iter()
        .any(|at| outline.lines[*at].is_heading() && is_named_step(&outline.lines[*at]));
    if is_named_step(line) || !line.is_heading() || !(is_group || has_named_steps) {
        steps.push(index);
    } else if !inner.is_empty() {
        inner.into_iter().for_each(|inner| push_steps(outline, inner, steps));
    } else {
        let mut items = outline.outermost(step::boxes(outline, inside.clone()));
        if items.is_empty() && is_chapter {
            items.extend(inside.filter(|at| {
                outline.lines[*at].kind == Kind::Item && !outline.nodes[*at].is_in_item
            }));
        }
        steps.extend(if items.is_empty() { vec![index] } else { items });
    }
}

/// A box under a numbered item is that item's detail.
fn boxes(outline: &Outline) -> Vec<usize> {
    let boxes = checklist::boxes_of_work(outline);
    let numbered = main_list(outline);
    let are_details = boxes.iter().all(|index| outline.nodes[*index].is_in_item);
    if !numbered.is_empty() && (are_details || checklist::all_follow(outline, &numbered)) {
        return numbered;
    }
    let bullets: Vec<usize> =
        work_sections(outline).flat_map(|heading| parts(outline, heading)).collect();
    if !boxes.is_empty() && checklist::all_follow(outline, &bullets) { bullets } else { boxes }
}

fn items(outline: &Outline, section: Topic) -> impl Iterator<Item = usize> {
    outline.indexes().filter(move |index| {
        let node = outline.nodes[*index];
        let is_item = outline.lines[*index].kind == Kind::Item && !node.is_in_item;
        is_item && node.section == section && !is_aside(outline, *index)
    })
}

fn numbered_items(outline: &Outline, section: Topic) -> Vec<usize> {
    items(outline, section).filter(|index| outline.lines[*index].marker.number.is_some()).collect()
}

pub fn main_list(outline: &Outline) -> Vec<usize> {
    let work = numbered_items(outline, Topic::Work);
    let subheadings = subheadings_of_work(outline);
    // A numbered list under one of several subheadings is a part of the job.
    let is_covered = subheadings.iter().all(|heading| {
        work.get(work.partition_point(|item| item < heading))
            .is_some_and(|item| *item < outline.nodes[*heading].end)
    });
    let has_own_list =
        work.first().zip(subheadings.first()).is_some_and(|(item, heading)| item < heading);
    if subheadings.len() > 1 && !is_covered && !has_own_list {
        return subheadings;
    }
    if !work.is_empty() {
        return work;
    }
    let mut others = numbered_items(outline, Topic::Unknown);
    if others.iter().any(|index| outline.nodes[*index].topic != Topic::Description) {
        others.retain(|index| outline.nodes[*index].topic != Topic::Description);
    }
    others
}

/// Those that stand directly under the title. A deeper one may be the Fix of one among several faults.
pub fn work_sections(outline: &Outline) -> impl Iterator<Item = usize> {
    work_headings(outline)
        .filter(|heading| outline.ancestors(*heading).all(|above| outline.is_title(above)))
}

fn work_headings(outline: &Outline) -> impl Iterator<Item = usize> {
    outline.indexes().filter(|index| {
        let line = &outline.lines[*index];
        matches!(line.kind, Kind::Heading(2..))
            && Topic::of_title(&line.marker.title()) == Topic::Work
    })
}

fn subheadings_of_work(outline: &Outline) -> Vec<usize> {
    let children = outline
        .outermost(work_headings(outline))
        .into_iter()
        .flat_map(|section| outline.children(section));
    children
        .filter(|index| outline.lines[*index].is_real_heading() && names_a_step(outline, *index))
        .collect()
}

fn names_a_step(outline: &Outline, heading: usize) -> bool {
    let title = outline.lines[heading].marker.title();
    !is_aside(outline, heading)
        && (Topic::of_title(&title) == Topic::Unknown || title.eq_ignore_ascii_case("tests"))
}

/// With nothing better: the bullets under Changes, or the parts of a section such as Files to modify.
fn described_work(outline: &Outline) -> Vec<usize> {
    let candidates = [
        longest(series(outline).into_iter()),
        outline.indexes().filter(|index| is_file_heading(outline, *index)).collect(),
        items(outline, Topic::Work).collect(),
        numbered_items(outline, Topic::Description),
    ];
    candidates.into_iter().find(|chosen| chosen.len() > 1).unwrap_or_default()
}

fn is_file_heading(outline: &Outline, index: usize) -> bool {
    let line = &outline.lines[index];
    line.is_real_heading()
        && outline.nodes[index].section == Topic::Description
        && pattern!(r"^`[^` ]+\.[a-z]+`").is_match(&line.marker.title())
}
