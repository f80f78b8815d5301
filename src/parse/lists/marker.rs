//! Reads what a line starts with: a bullet, a box, a number, or a label such as `Step 3:`.

use super::markdown;
use super::number::{Number, after_separator, read_id, read_named, read_number};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tick {
    Open,
    /// Kiro's `[ ]*`.
    Optional,
    Done,
    /// A line that explains a mark, such as `[P] means parallel`.
    Legend,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Marker<'a> {
    pub has_bullet: bool,
    pub number: Option<Number>,
    pub tick: Option<Tick>,
    /// The rest of the line after the box, with any number.
    pub after_box: &'a str,
    rest: &'a str,
    is_in_bold: bool,
}

impl<'a> Marker<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut marker = Self { rest: text.trim(), ..Self::default() };
        if let Some(rest) = markdown::bullet(marker.rest) {
            marker.has_bullet = true;
            marker.rest = rest.trim_start();
        }
        // Either may come first, and `1. Step 1: …` has two numbers.
        for _ in 0..2 {
            marker.take_bold();
            marker.take_box();
            marker.take_bold();
            marker.take_number();
        }
        marker.take_bold();
        marker
    }

    pub fn read_heading(text: &'a str) -> Self {
        match read_id(text) {
            Some((number, rest)) => {
                Self { number: Some(number), rest: rest.trim(), ..Self::default() }
            }
            None => Self::read(text),
        }
    }

    pub fn is_item(&self) -> bool {
        self.has_bullet || self.number.is_some() || self.has_box()
    }

    fn has_box(&self) -> bool {
        self.tick.is_some_and(|tick| tick != Tick::Legend)
    }

    pub fn title(&self) -> String {
        if self.is_in_bold { self.rest.replacen("**", "", 1) } else { self.rest.to_owned() }
    }

    fn take_bold(&mut self) {
        let Some(rest) = self.rest.strip_prefix("**") else {
            return;
        };
        if self.is_in_bold {
            self.rest = after_separator(rest).unwrap_or(rest).trim_start();
            self.is_in_bold = false;
        } else if rest.contains("**") && !rest.starts_with(['/', ' ', '*']) {
            self.rest = rest;
            self.is_in_bold = true;
        }
    }

    fn take_box(&mut self) {
        let (None, Some((tick, rest))) = (self.tick, read_box(self.rest, self.is_item())) else {
            return;
        };
        self.tick = Some(tick);
        self.after_box = if self.is_in_bold { rest.trim_matches('*').trim() } else { rest };
        if tick != Tick::Legend {
            self.rest = rest;
        }
    }

    fn take_number(&mut self) {
        let named = read_named(self.rest);
        let found =
            if self.number.is_some() { named } else { named.or_else(|| read_number(self.rest)) };
        let Some((number, rest)) = found else {
            return;
        };
        // After a bullet, `3.5 is too slow` is text. Kiro numbers its boxes that way.
        if number.is_ambiguous && self.has_bullet && !self.has_box() {
            return;
        }
        self.number.get_or_insert(number);
        if self.rest[..self.rest.len() - rest.len()].contains("**") {
            self.is_in_bold = false;
        }
        self.rest = rest.trim_start();
    }
}

fn read_box(text: &str, is_in_item: bool) -> Option<(Tick, &str)> {
    let (is_ticked, rest) = markdown::after_box(text)?;
    let Some((inside, attached)) = text.strip_prefix('[').and_then(|text| text.split_once(']'))
    else {
        return Some((if is_ticked { Tick::Done } else { Tick::Open }, rest));
    };
    // `[]string` and `[x]: url` start a line of their own.
    if !is_in_item && !attached.starts_with(char::is_whitespace) && inside != " " {
        return None;
    }
    let starred =
        attached.strip_prefix("* ").or_else(|| attached.strip_prefix("\\* ")).map(str::trim);
    let explains =
        ["= ", "means ", "indicates ", "denotes "].iter().any(|word| rest.starts_with(word));
    let tick = match () {
        () if is_ticked => Tick::Done,
        () if inside == "P" || explains => Tick::Legend,
        () if starred.is_some() => Tick::Optional,
        () => Tick::Open,
    };
    Some((tick, starred.unwrap_or(rest)))
}
