//! The steps of a typed or pasted list, apart from the talk around it.

use super::line::Kind;
use super::marker::{Marker, Tick};
use super::outline::Outline;
use super::topic::Topic;
use super::{List, elements, file, plan, step, table};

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

pub fn steps(outline: &Outline) -> Option<List> {
    if let Some(records) = file::records(outline) {
        return file::open_records(records);
    }
    if let Some(list) = elements::steps(outline) {
        return Some(list);
    }
    let has_sections = outline.lines.iter().filter(|line| line.is_real_heading()).count() > 1;
    if has_sections
        && plan::has_plan_title(outline)
        && let Some(list) = plan::steps(outline)
    {
        return Some(list);
    }
    let pasted = pasted_document(outline);
    if pasted.len() > 1 {
        return step::list(outline, &pasted);
    }
    typed_lists(outline).or_else(|| file::open_records(table::records(outline)))
}

/// The steps of a whole plan or task file, whose other lists are not steps.
fn pasted_document(outline: &Outline) -> Vec<usize> {
    let headings = plan::numbered_headings(outline);
    if headings.len() > 1
        && outline.lines.iter().any(|line| line.is_real_heading() && line.marker.number.is_some())
    {
        return with_other_work(outline, headings);
    }
    let has_title = outline.lines.iter().any(|line| line.kind == Kind::Heading(1));
    if has_title { file::headings_and_boxes(outline) } else { Vec::new() }
}

/// Adds the open boxes that stand outside the headings.
fn with_other_work(outline: &Outline, mut chosen: Vec<usize>) -> Vec<usize> {
    let boxes = step::open_boxes(outline, outline.indexes());
    chosen.extend(
        boxes.into_iter().filter(|index| !outline.nodes[*index].topic.is_never_asked_for()),
    );
    chosen.sort_unstable();
    outline.outermost(chosen)
}

fn typed_lists(outline: &Outline) -> Option<List> {
    let mut items: Vec<usize> =
        outline.indexes().filter(|index| is_top_item(outline, *index)).collect();
    if items.iter().any(|index| outline.nodes[*index].section == Topic::Work) {
        items.retain(|index| {
            !matches!(outline.nodes[*index].section, Topic::Description | Topic::Goal)
        });
    }
    let lists = items
        .chunk_by(|first, second| outline.nodes[*first].parent == outline.nodes[*second].parent);
    let items: Vec<usize> =
        lists.filter(|list| !is_talk(outline, list)).flatten().copied().collect();
    if is_enough(outline, &items) {
        return step::list(outline, &items);
    }
    let inner: Vec<usize> = items.iter().flat_map(|index| ungrouped(outline, *index)).collect();
    if is_enough(outline, &inner) { step::list(outline, &inner) } else { None }
}

fn is_top_item(outline: &Outline, index: usize) -> bool {
    let (line, node) = (&outline.lines[index], outline.nodes[index]);
    let is_lone_box = line.is_heading()
        && line.marker.has_box()
        && step::boxes(outline, index + 1..node.end).next().is_none();
    (line.kind == Kind::Item || is_lone_box) && !node.is_in_item && !node.topic.is_never_asked_for()
}

/// Questions that only ask for an answer, or a lone line that starts with a version.
fn is_talk(outline: &Outline, list: &[usize]) -> bool {
    let mut markers = list.iter().map(|index| outline.lines[*index].marker);
    if let [only] = list
        && outline.lines[*only]
            .marker
            .number
            .is_some_and(|number| number.is_ambiguous && number.depth > 1)
    {
        return true;
    }
    markers.all(|marker| is_question(&marker.title()) && !marker.has_box())
}

fn is_question(title: &str) -> bool {
    let title = title.to_lowercase();
    let is_request =
        ["can you", "could you", "would you", "will you", "can we", "could we", "please", "let's"]
            .iter()
            .any(|words| title.contains(words));
    let opens_question = title.split_whitespace().next().is_some_and(|word| {
        [
            "what", "why", "how", "when", "where", "which", "who", "is", "are", "does", "did",
            "should", "what's",
        ]
        .contains(&word)
    });
    title.ends_with('?') && opens_question && !is_request
}

fn is_enough(outline: &Outline, items: &[usize]) -> bool {
    let markers = items.iter().map(|index| outline.lines[*index].marker);
    let (marked, bullets): (Vec<_>, Vec<_>) =
        markers.partition(|marker| marker.number.is_some() || marker.has_box());
    let to_do = marked.iter().filter(|marker| marker.tick != Some(Tick::Done)).count();
    (marked.len() >= 2 && to_do > 0) || to_do + bullets.len() >= 3
}

/// The items under `- Backend:`, or under a bullet that only gathers boxes.
fn ungrouped(outline: &Outline, index: usize) -> Vec<usize> {
    let children: Vec<usize> =
        outline.children(index).filter(|at| outline.lines[*at].kind == Kind::Item).collect();
    let has_marked = children.iter().any(|at| {
        outline.lines[*at].marker.has_box() || outline.lines[*at].marker.number.is_some()
    });
    let is_group = !children.is_empty() && (outline.lines[index].ends_in_colon() || has_marked);
    if is_group { children } else { vec![index] }
}
