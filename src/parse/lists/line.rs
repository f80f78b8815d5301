//! Says what each line of a text is.

use std::collections::HashMap;

use super::hidden::{self, Hidden};
use super::markdown;
use super::marker::{Marker, Tick};
use super::number::{self, Number, Numbering};
use super::topic::Topic;

/// A line that is all bold ranks below every real heading.
pub const BOLD_LEVEL: usize = 7;
/// A line this long was broken for its length, whatever the next one starts with.
const FULL_LINE: usize = 68;
/// A terminal pane is not narrower than this.
const SHORTEST_WRAPPED_LINE: usize = 35;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Blank,
    Hidden(Hidden),
    Quote,
    /// A rule, or a heading's underline.
    Rule,
    Heading(usize),
    Item,
    Text,
}

#[derive(Clone, Default)]
pub struct Line {
    pub raw: String,
    pub indent: usize,
    pub kind: Kind,
    pub has_bullet: bool,
    pub number: Option<Number>,
    pub tick: Option<Tick>,
    pub after_box: String,
    pub title: String,
    /// The next item of the same numbered list.
    pub successor: Option<usize>,
    pub has_predecessor: bool,
    pub parent: Option<usize>,
    /// The first line that is not under this one.
    pub end: usize,
    pub is_in_item: bool,
    /// By the nearest heading or label that names one.
    pub topic: Topic,
    /// By the headings alone.
    pub section: Topic,
}

impl Line {
    pub fn is_item(&self) -> bool {
        self.kind == Kind::Item
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.kind, Kind::Heading(_))
    }

    pub fn is_real_heading(&self) -> bool {
        matches!(self.kind, Kind::Heading(..BOLD_LEVEL))
    }

    /// A heading, or `**1. Add x**` or `Step 1: add x`, whose text follows without an indent.
    pub fn is_heading_like(&self) -> bool {
        let is_named = matches!(self.number, Some(Number { numbering: Numbering::Named(_), .. }));
        self.is_heading()
            || (self.is_item() && !self.has_bullet && (is_named || is_all_bold(self.raw.trim())))
    }

    pub fn is_named_step(&self) -> bool {
        !self.has_bullet && self.number.is_some_and(Number::is_step)
    }

    pub fn is_named_group(&self) -> bool {
        self.number.is_some_and(Number::is_group)
    }

    pub fn is_numbered_like(&self, other: &Line) -> bool {
        self.number.zip(other.number).is_some_and(|(own, others)| {
            own.numbering == others.numbering && own.depth >= others.depth
        }) && (other.is_heading_like() || !self.is_heading_like())
    }

    pub fn has_box(&self) -> bool {
        self.tick.is_some_and(|tick| tick != Tick::Legend)
    }

    /// A box that is not in a quote or a comment.
    pub fn is_task_box(&self) -> bool {
        self.has_box() && (self.is_item() || self.is_heading())
    }

    /// `✅` also decorates notes, which may come and go.
    pub fn has_decorative_tick(&self) -> bool {
        self.tick == Some(Tick::Done) && !self.raw.contains(['[', '☒', '☑'])
    }

    pub fn is_row(&self) -> bool {
        self.kind == Kind::Text && self.raw.trim_start().starts_with('|')
    }

    pub fn is_aside(&self) -> bool {
        self.topic.is_never_planned() || self.section.is_never_planned()
    }

    pub fn ends_in_colon(&self) -> bool {
        self.raw.trim_end().trim_end_matches(['*', '_']).ends_with([':', '：'])
    }

    /// Whether it goes on with the sentence of the line above it.
    pub fn goes_on_from(&self, above: &Line, is_nested: bool) -> bool {
        let before = above.raw.trim_end();
        let word = self.raw.split_whitespace().next().unwrap_or_default();
        if self.kind != Kind::Text
            || !matches!(above.kind, Kind::Item | Kind::Text)
            || before.ends_with(['.', ':', '!', '?', '*', '。', '：'])
            || word.starts_with(['|', '<', '*', '_', '$'])
            || word.trim_end_matches('*').ends_with(':')
        {
            return false;
        }
        let width = before.chars().count();
        match (is_nested, word.starts_with(char::is_uppercase)) {
            (true, false) => true,
            (true, true) => width >= FULL_LINE || before.ends_with(','),
            (false, false) => width >= SHORTEST_WRAPPED_LINE && !self.ends_in_colon(),
            (false, true) => false,
        }
    }
}

pub fn read(text: &str) -> Vec<Line> {
    let raw: Vec<&str> =
        text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')).collect();
    let mut lines: Vec<Line> =
        raw.iter().zip(hidden::find(&raw)).map(|(raw, hidden)| classify(raw, hidden)).collect();
    find_underlined_headings(&mut lines);
    link_numbers(&mut lines);
    lines
}

pub fn classify(raw: &str, hidden: Option<Hidden>) -> Line {
    let text = raw.trim_start_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}' | '⎿')
    });
    let indent = raw[..raw.len() - text.len()].chars().fold(0, advance);
    let is_quote = text.starts_with('>');
    let text = text.trim_start_matches(|c: char| c == '>' || c.is_whitespace()).trim_end();
    let is_heading = markdown::is_heading(text);
    let marker = match hidden {
        Some(Hidden::Code) => Marker::default(),
        _ if is_heading => Marker::read_heading(heading_text(text)),
        _ => Marker::read(text),
    };
    let kind = match hidden {
        Some(hidden) => Kind::Hidden(hidden),
        None if is_quote => Kind::Quote,
        None if text.is_empty() => Kind::Blank,
        None if is_rule(text) => Kind::Rule,
        None if is_heading => Kind::Heading(markdown::depth(text).min(BOLD_LEVEL - 1)),
        None if marker.is_item() => Kind::Item,
        None if is_all_bold(text) => Kind::Heading(BOLD_LEVEL),
        None => Kind::Text,
    };
    Line {
        raw: raw.to_owned(),
        indent,
        kind,
        has_bullet: marker.has_bullet,
        number: marker.number,
        tick: marker.tick,
        after_box: marker.after_box.to_owned(),
        title: marker.title(),
        ..Line::default()
    }
}

fn advance(column: usize, character: char) -> usize {
    match character {
        '\t' => column / 4 * 4 + 4,
        '\u{3000}' => column + 2,
        '\u{200b}' | '\u{feff}' => column,
        _ => column + 1,
    }
}

/// Without the hashes, and without an emoji that stands before a number.
fn heading_text(line: &str) -> &str {
    let text = line.trim_start_matches('#').trim();
    let unclosed = text.trim_end_matches('#');
    let text = if unclosed.ends_with(' ') { unclosed } else { text };
    if Marker::read(text).is_item() {
        return text;
    }
    text.trim_start_matches(|c: char| {
        c.is_whitespace() || (c >= '\u{2190}' && !c.is_alphanumeric())
    })
}

fn is_rule(text: &str) -> bool {
    text.len() >= 3
        && ['-', '=', '*', '_', '─'].iter().any(|mark| text.chars().all(|c| c == *mark || c == ' '))
}

fn is_all_bold(text: &str) -> bool {
    let inner =
        text.trim_end_matches(':').strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    inner.is_some_and(|inner| !inner.contains("**"))
}

fn find_underlined_headings(lines: &mut [Line]) {
    for index in 1..lines.len() {
        let above = &lines[index - 1];
        let underline = lines[index].raw.trim();
        let stands_alone = index == 1 || !matches!(lines[index - 2].kind, Kind::Item | Kind::Text);
        let is_title = above.kind == Kind::Text || (above.is_item() && !above.has_bullet);
        if lines[index].kind != Kind::Rule || !stands_alone || !is_title {
            continue;
        }
        // Under an item, a short row of dashes only separates it from the next.
        let fits = above.kind == Kind::Text || underline.len() > 3 || above.is_heading_like();
        if underline.starts_with('=') {
            lines[index - 1].kind = Kind::Heading(1);
        } else if underline.starts_with("--") && fits {
            lines[index - 1].kind = Kind::Heading(2);
        }
    }
}

/// Finds each item's successor. An ambiguous number counts only in a list that counts from 1.
fn link_numbers(lines: &mut [Line]) {
    let mut latest: HashMap<_, (usize, Number)> = HashMap::new();
    let mut latest_anywhere: HashMap<Numbering, Number> = HashMap::new();
    let mut section_start = 0;
    for index in 0..lines.len() {
        let line = &mut lines[index];
        if line.is_real_heading() {
            section_start = index;
        }
        let (Kind::Item, Some(mut number)) = (line.kind, line.number) else {
            continue;
        };
        if !continues(&latest_anywhere, number) {
            number = number::as_roman(number).unwrap_or(number);
        }
        let key = (number.numbering, number.depth, line.indent, line.is_heading_like());
        let predecessor =
            latest.get(&key).filter(|(_, earlier)| number.follows(*earlier)).map(|(at, _)| *at);
        let is_counted =
            number.value == 1 || predecessor.is_some() || continues(&latest_anywhere, number);
        let is_sure = !number.is_ambiguous || line.has_box() || is_near(&latest_anywhere, number);
        if !is_counted && !is_sure {
            line.kind = Kind::Text;
            continue;
        }
        line.number = Some(number);
        latest.insert(key, (index, number));
        latest_anywhere.insert(number.numbering, number);
        if let Some(earlier) = predecessor.filter(|earlier| *earlier >= section_start) {
            lines[earlier].successor = Some(index);
            lines[index].has_predecessor = true;
        }
    }
}

fn continues(latest: &HashMap<Numbering, Number>, number: Number) -> bool {
    latest.get(&number.numbering).is_some_and(|earlier| number.follows(*earlier))
}

/// People repeat a number, or skip one.
fn is_near(latest: &HashMap<Numbering, Number>, number: Number) -> bool {
    latest.get(&number.numbering).is_some_and(|earlier| {
        earlier.depth == number.depth && (earlier.value..=earlier.value + 3).contains(&number.value)
    })
}
