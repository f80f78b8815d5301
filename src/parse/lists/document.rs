//! A text as a tree of headings, labels and items.

use super::line::{self, BOLD_LEVEL, Kind, Line};
use super::marker::Tick;
use super::topic::Topic;

/// A longer line is a paragraph, of which only the end can introduce a list.
const LONGEST_LABEL: usize = 200;
const DEEPEST_UNINDENTED_LIST: usize = 6;

#[derive(Clone)]
pub struct Document {
    pub text: String,
    pub lines: Vec<Line>,
}

/// A line, with the way to those around it.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document,
    pub index: usize,
}

impl Document {
    pub fn new(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let mut document = Self { text: text.to_owned(), lines: line::read(text) };
        document.nest();
        for index in 0..document.lines.len() {
            (document.lines[index].topic, document.lines[index].section) =
                topics(document.node(index));
        }
        document
    }

    pub fn node(&self, index: usize) -> Node<'_> {
        Node { document: self, index }
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.lines.len()).map(|index| self.node(index))
    }

    fn nest(&mut self) {
        let count = self.lines.len();
        let mut open: Vec<usize> = Vec::new();
        for index in 0..count {
            while let Some(outer) = open.pop_if(|at| !holds(self.node(*at), self.node(index))) {
                self.lines[outer].end = index;
            }
            let parent = open.last().copied();
            let is_in_item =
                parent.is_some_and(|at| self.lines[at].is_item() || self.lines[at].is_in_item);
            let line = &mut self.lines[index];
            if is_in_item && line.kind == Kind::Heading(BOLD_LEVEL) {
                line.kind = Kind::Text;
            }
            line.parent = parent;
            line.is_in_item = is_in_item;
            line.end = index + 1;
            if line.is_heading() || line.is_item() || (line.kind == Kind::Text && !is_in_item) {
                line.end = count;
                open.push(index);
            }
        }
    }
}

impl std::ops::Deref for Node<'_> {
    type Target = Line;

    fn deref(&self) -> &Line {
        &self.document.lines[self.index]
    }
}

impl Node<'_> {
    /// The lines that it stands under, from the nearest.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn parent(self) -> Option<Self> {
        self.parent.map(|index| self.document.node(index))
    }

    pub fn following(self) -> impl Iterator<Item = Self> {
        (self.index + 1..self.document.lines.len()).map(|index| self.document.node(index))
    }

    /// From the nearest.
    pub fn preceding(self) -> impl Iterator<Item = Self> {
        (0..self.index).rev().map(|index| self.document.node(index))
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.following().take(self.end - self.index - 1)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |node| node.parent == Some(self.index))
    }

    pub fn previous(self) -> Self {
        self.document.node(self.index - 1)
    }

    pub fn next_written(self) -> Option<Self> {
        self.following().find(|next| next.kind != Kind::Blank)
    }

    /// A document's title names its subject, and says nothing of each section.
    pub fn is_title(self) -> bool {
        self.kind == Kind::Heading(1) && self.end == self.document.lines.len()
    }

    /// Its ancestors other than the title.
    pub fn labels(self) -> impl Iterator<Item = Self> {
        self.ancestors().filter(|above| !above.is_title())
    }

    /// By a heading other than the title, which may say "Fix" of a list of faults.
    pub fn is_under_work_heading(self) -> bool {
        self.section == Topic::Work && self.labels().any(|above| above.is_heading())
    }
}

/// Those that lie under no other, in order.
pub fn outermost<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Vec<Node<'a>> {
    let mut nodes = Vec::from_iter(nodes);
    nodes.sort_by_key(|node| node.index);
    nodes.dedup_by(|node, outer| node.index < outer.end);
    nodes
}

fn holds(outer: Node, line: Node) -> bool {
    match (outer.kind, line.kind) {
        (Kind::Heading(outer_level), Kind::Heading(level)) => level > outer_level,
        (Kind::Heading(_), _) | (_, Kind::Blank) => true,
        (Kind::Item, _) => item_holds(outer, line),
        // A label's list follows it directly.
        _ => line.is_item(),
    }
}

fn item_holds(item: Node, line: Node) -> bool {
    if line.is_real_heading() || item.successor.is_some_and(|next| next <= line.index) {
        return false;
    }
    let numbers = if line.is_item() { item.number.zip(line.number) } else { None };
    // A paste loses the indent of its first line.
    let is_unlinked = item.successor.is_none() && !line.has_predecessor;
    if is_unlinked && numbers.is_some_and(|(first, second)| second.follows(first)) {
        return false;
    }
    if line.indent >= item.indent + 2 {
        return true;
    }
    let is_outdented = line.indent < item.indent && !matches!(line.kind, Kind::Hidden(_));
    if is_outdented || resumes_list_around(item, &line) {
        return false;
    }
    let is_subnumber = numbers.is_some_and(|(first, second)| second.depth > first.depth);
    is_subnumber || holds_unindented(&item, line)
}

/// Whether `line` is numbered like `item`, or like an item that holds it.
fn resumes_list_around(item: Node, line: &Line) -> bool {
    let mut around = [item].into_iter().chain(item.ancestors()).take(DEEPEST_UNINDENTED_LIST);
    line.is_item()
        && around.any(|outer| {
            outer.is_item() && outer.indent + 1 >= line.indent && outer.is_numbered_like(line)
        })
}

fn holds_unindented(item: &Line, line: Node) -> bool {
    let is_numbered = item.number.is_some() && !item.has_bullet;
    let touches = line.previous().kind != Kind::Blank;
    let is_label = line.is_heading() || line.ends_in_colon();
    match line.kind {
        Kind::Hidden(_) | Kind::Quote => true,
        Kind::Item if !is_numbered || (item.has_box() && line.has_box()) => false,
        Kind::Item if item.is_heading_like() => true,
        Kind::Item if line.is_heading_like() => false,
        Kind::Item => item.successor.is_some() || touches || item.ends_in_colon(),
        _ if is_numbered && item.successor.is_some() => {
            !is_label || line.next_written().map(|next| next.index) != item.successor
        }
        Kind::Rule => false,
        _ if item.is_heading_like() => !is_label || own_topic(line) == Topic::Unknown,
        _ => touches && line.goes_on_from(&line.previous(), false),
    }
}

/// Its topic and its section, given those of the lines above it.
fn topics(node: Node) -> (Topic, Topic) {
    let starts_afresh = node.is_heading() && node.number.is_none();
    let (topic, section) = match node.parent() {
        Some(parent) if !(starts_afresh && parent.is_title()) => (parent.topic, parent.section),
        _ => (Topic::Unknown, Topic::Unknown),
    };
    let own = own_topic(node);
    let is_step_name = node.is_named_group() || (node.number.is_some() && topic == Topic::Work);
    let applies = !is_step_name || matches!(own, Topic::Verification | Topic::Optional);
    if own == Topic::Unknown || topic == Topic::Optional || !applies {
        return (topic, section);
    }
    let opens_section =
        node.is_real_heading() || (node.is_heading() && !section.is_never_planned());
    (own, if opens_section { own } else { section })
}

fn own_topic(node: Node) -> Topic {
    match node.kind {
        Kind::Heading(_) | Kind::Item if is_optional(&node) => Topic::Optional,
        Kind::Heading(_) if node.is_named_step() => Topic::Unknown,
        Kind::Heading(_) if node.number.is_some() => Topic::of_title(&node.title),
        Kind::Heading(_) => Topic::of_label(ending(&node.title)),
        Kind::Text if node.next_written().is_some_and(|next| next.is_item()) => {
            topic_of_introduction(&node)
        }
        _ => Topic::Unknown,
    }
}

/// Without a colon, only a few words can set a list aside: a sentence may end in `logs` by chance.
fn topic_of_introduction(line: &Line) -> Topic {
    let topic = Topic::of_label(ending(&line.raw));
    let is_label = line.ends_in_colon() || line.raw.split_whitespace().nth(3).is_none();
    if is_label || topic == Topic::Work { topic } else { Topic::Unknown }
}

fn is_optional(line: &Line) -> bool {
    let title = line.title.to_lowercase();
    let title = title.trim_matches(['*', '_', '.', ' ']);
    line.tick == Some(Tick::Optional)
        || title.starts_with("optional:")
        || ["(optional)", "[optional]"]
            .iter()
            .any(|mark| title.starts_with(mark) || title.ends_with(mark))
}

fn ending(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_LABEL))..]
}
