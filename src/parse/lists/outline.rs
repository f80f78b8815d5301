//! A text as a tree of headings, labels and items.

use super::line::{self, BOLD_LEVEL, Kind, Line};
use super::marker::Tick;
use super::topic::Topic;

/// A longer line is a paragraph, of which only the end can introduce a list.
const LONGEST_LABEL: usize = 200;
const DEEPEST_UNINDENTED_LIST: usize = 6;

pub struct Outline<'a> {
    pub text: &'a str,
    pub lines: Vec<Line<'a>>,
    /// One for each line.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub parent: Option<usize>,
    /// The first line that is not under this one.
    pub end: usize,
    pub is_in_item: bool,
    /// By the nearest heading or label that names one.
    pub topic: Topic,
    /// By the headings alone.
    pub section: Topic,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let mut outline = Self { text, lines: line::read(text), nodes: Vec::new() };
        outline.nest();
        outline.assign_topics();
        outline
    }

    pub fn indexes(&self) -> std::ops::Range<usize> {
        0..self.lines.len()
    }

    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let end = self.nodes[parent].end;
        let first = Some(parent + 1).filter(|first| *first < end);
        std::iter::successors(first, move |child| {
            Some(self.nodes[*child].end).filter(|next| *next < end)
        })
    }

    /// The lines that it stands under, from the nearest.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[index].parent, |parent| self.nodes[*parent].parent)
    }

    /// A document's title names its subject, and says nothing of each section.
    pub fn is_title(&self, index: usize) -> bool {
        self.lines[index].kind == Kind::Heading(1) && self.nodes[index].end == self.lines.len()
    }

    /// Those of `candidates`, which are in order, that lie under no other.
    pub fn outermost(&self, candidates: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut found: Vec<usize> = Vec::new();
        for index in candidates {
            if found.last().is_none_or(|last| self.nodes[*last].end <= index) {
                found.push(index);
            }
        }
        found
    }

    fn nest(&mut self) {
        let count = self.lines.len();
        let mut open: Vec<usize> = Vec::new();
        for index in 0..count {
            while let Some(&parent) = open.last()
                && !self.holds(parent, index)
            {
                self.nodes[parent].end = index;
                open.pop();
            }
            let parent = open.last().copied();
            let is_in_item = parent
                .is_some_and(|at| self.lines[at].kind == Kind::Item || self.nodes[at].is_in_item);
            let line = &mut self.lines[index];
            if is_in_item && line.kind == Kind::Heading(BOLD_LEVEL) {
                line.kind = Kind::Text;
            }
            let can_hold = line.is_heading()
                || line.kind == Kind::Item
                || (line.kind == Kind::Text && !is_in_item);
            let end = if can_hold { count } else { index + 1 };
            self.nodes.push(Node {
                parent,
                end,
                is_in_item,
                topic: Topic::Unknown,
                section: Topic::Unknown,
            });
            if can_hold {
                open.push(index);
            }
        }
    }

    fn holds(&self, parent: usize, index: usize) -> bool {
        let (outer, line) = (&self.lines[parent], &self.lines[index]);
        match (outer.kind, line.kind) {
            (Kind::Heading(outer_level), Kind::Heading(level)) => level > outer_level,
            (Kind::Heading(_), _) | (_, Kind::Blank) => true,
            (Kind::Item, _) => self.item_holds(parent, index),
            // A label's list follows it directly.
            _ => line.kind == Kind::Item,
        }
    }

    fn item_holds(&self, item: usize, index: usize) -> bool {
        let (outer, line) = (&self.lines[item], &self.lines[index]);
        if line.is_real_heading() || outer.successor.is_some_and(|next| next <= index) {
            return false;
        }
        let numbers = if line.kind == Kind::Item {
            outer.marker.number.zip(line.marker.number)
        } else {
            None
        };
        // A paste loses the indent of its first line.
        let is_unlinked = outer.successor.is_none() && !line.has_predecessor;
        if is_unlinked && numbers.is_some_and(|(first, second)| second.follows(first)) {
            return false;
        }
        if line.indent >= outer.indent + 2 {
            return true;
        }
        if line.indent < outer.indent && !matches!(line.kind, Kind::Hidden(_)) {
            return false;
        }
        if self.resumes_list_around(item, line) {
            return false;
        }
        let is_subnumber = numbers.is_some_and(|(first, second)| second.depth > first.depth);
        is_subnumber || self.holds_unindented(item, index)
    }

    /// Whether `line` is numbered like `item`, or like an item that holds it.
    fn resumes_list_around(&self, item: usize, line: &Line) -> bool {
        let around = std::iter::successors(Some(item), |at| self.nodes[*at].parent)
            .take(DEEPEST_UNINDENTED_LIST);
        let mut items = around.map(|at| &self.lines[at]).filter(|outer| outer.kind == Kind::Item);
        line.kind == Kind::Item
            && items.any(|outer| outer.indent + 1 >= line.indent && outer.is_numbered_like(line))
    }

    fn holds_unindented(&self, item: usize, index: usize) -> bool {
        let (outer, line) = (&self.lines[item], &self.lines[index]);
        let is_numbered = outer.marker.number.is_some() && !outer.marker.has_bullet;
        let touches = self.lines[index - 1].kind != Kind::Blank;
        match line.kind {
            Kind::Hidden(_) | Kind::Quote => true,
            Kind::Item if !is_numbered || (outer.marker.has_box() && line.marker.has_box()) => {
                false
            }
            Kind::Item if line.is_heading_like_item() && !outer.is_heading_like_item() => false,
            Kind::Item => {
                outer.successor.is_some()
                    || outer.is_heading_like_item()
                    || touches
                    || outer.ends_in_colon()
            }
            _ if is_numbered && outer.successor.is_some() => {
                !self.is_label_of(index, outer.successor)
            }
            Kind::Rule => false,
            _ if outer.is_heading_like_item() => {
                !self.is_label(index) || self.own_topic(index) == Topic::Unknown
            }
            _ => touches && super::step::is_wrapped(&self.lines[index - 1], line, false),
        }
    }

    fn is_label(&self, index: usize) -> bool {
        self.lines[index].is_heading() || self.lines[index].ends_in_colon()
    }

    fn is_label_of(&self, index: usize, item: Option<usize>) -> bool {
        self.is_label(index) && self.next_written(index) == item
    }

    fn next_written(&self, index: usize) -> Option<usize> {
        (index + 1..self.lines.len()).find(|next| self.lines[*next].kind != Kind::Blank)
    }

    fn assign_topics(&mut self) {
        for index in self.indexes() {
            let (mut topic, mut section) = self.inherited_topics(index);
            let own = self.own_topic(index);
            let number = self.lines[index].marker.number;
            let is_step_name =
                number.is_some_and(|number| number.is_group() || topic == Topic::Work);
            let applies = !is_step_name || matches!(own, Topic::Verification | Topic::Optional);
            if own != Topic::Unknown && topic != Topic::Optional && applies {
                topic = own;
                if self.lines[index].is_real_heading()
                    || !section.is_never_planned() && self.lines[index].is_heading()
                {
                    section = own;
                }
            }
            (self.nodes[index].topic, self.nodes[index].section) = (topic, section);
        }
    }

    fn inherited_topics(&self, index: usize) -> (Topic, Topic) {
        let Some(parent) = self.nodes[index].parent else {
            return (Topic::Unknown, Topic::Unknown);
        };
        let node = self.nodes[parent];
        if self.is_title(parent)
            && self.lines[index].is_heading()
            && self.lines[index].marker.number.is_none()
        {
            return (Topic::Unknown, Topic::Unknown);
        }
        (node.topic, node.section)
    }

    fn own_topic(&self, index: usize) -> Topic {
        let line = &self.lines[index];
        match line.kind {
            Kind::Heading(_) | Kind::Item if is_optional(line) => Topic::Optional,
            Kind::Heading(_) if is_named_step(line) => Topic::Unknown,
            Kind::Heading(_) if line.marker.number.is_some() => {
                Topic::of_title(&line.marker.title())
            }
            Kind::Heading(_) => Topic::of_label(ending(&line.marker.title())),
            Kind::Text if self.introduces_list(index) => topic_of_introduction(line),
            _ => Topic::Unknown,
        }
    }

    fn introduces_list(&self, index: usize) -> bool {
        self.next_written(index).is_some_and(|next| self.lines[next].kind == Kind::Item)
    }
}

/// Without a colon, only a few words can set a list aside: a sentence may end in `logs` by chance.
fn topic_of_introduction(line: &Line) -> Topic {
    let topic = Topic::of_label(ending(line.raw));
    let is_label = line.ends_in_colon() || line.raw.split_whitespace().nth(3).is_none();
    if is_label || topic == Topic::Work { topic } else { Topic::Unknown }
}

pub fn is_named_step(line: &Line) -> bool {
    !line.marker.has_bullet && line.marker.number.is_some_and(|number| number.is_step())
}

fn is_optional(line: &Line) -> bool {
    let title = line.marker.title().to_lowercase();
    let title = title.trim_matches(['*', '_', '.', ' ']);
    line.marker.tick == Some(Tick::Optional)
        || ["(optional)", "[optional]", "optional:"].iter().any(|mark| title.starts_with(mark))
        || ["(optional)", "[optional]"].iter().any(|mark| title.ends_with(mark))
}

fn ending(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_LABEL))..]
}
