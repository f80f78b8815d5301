//! Reads what a line starts with: a bullet, a box, a number, or a label such as `Step 3:`.

use super::number::{Number, after_separator, read_id, read_named, read_number};

const BULLETS: [char; 19] = [
    '-', '*', '+', '–', '—', '•', '◦', '▪', '▫', '‣', '⁃', '∙', '·', '●', '○', '■', '・', '－',
    '\u{f0b7}',
];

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
        if let Some(rest) = after_bullet(marker.rest) {
            (marker.has_bullet, marker.rest) = (true, rest);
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

    pub fn has_box(&self) -> bool {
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
            (self.rest, self.is_in_bold) =
                (after_separator(rest).unwrap_or(rest).trim_start(), false);
        } else if rest.contains("**") && !rest.starts_with(['/', ' ', '*']) {
            (self.rest, self.is_in_bold) = (rest, true);
        }
    }

    fn take_box(&mut self) {
        if self.tick.is_some() {
            return;
        }
        let Some((tick, rest)) = read_box(self.rest, self.is_item()) else {
            return;
        };
        (self.tick, self.after_box) = (Some(tick), rest);
        if self.is_in_bold {
            self.after_box = rest.trim_matches('*').trim();
        }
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

fn after_bullet(text: &str) -> Option<&str> {
    let rest = text.strip_prefix(BULLETS)?;
    let is_tight_dash =
        text.starts_with('-') && rest.starts_with(|c: char| c.is_uppercase() || c.is_lowercase());
    // `-Add x` is an item, and `-v prints more` is a flag.
    let is_word = rest
        .split_once(' ')
        .is_some_and(|(word, _)| word.len() > 2 && word.chars().all(char::is_alphabetic));
    let is_bullet = rest.starts_with(char::is_whitespace)
        || (!text.starts_with(['-', '*', '+', '–', '—']) && !rest.starts_with(BULLETS))
        || read_box(rest, true).is_some()
        || (is_tight_dash && is_word);
    is_bullet.then(|| rest.trim_start())
}

fn read_box(text: &str, is_in_item: bool) -> Option<(Tick, &str)> {
    if let Some(rest) = text.strip_prefix(['☐', '□', '⬜', '◻', '🔲']) {
        return Some((Tick::Open, rest.trim_start_matches('\u{fe0f}').trim()));
    }
    if let Some(rest) = text.strip_prefix(['☒', '☑', '✅', '✔', '✓']) {
        return Some((Tick::Done, rest.trim_start_matches('\u{fe0f}').trim()));
    }
    let (is_ticked, rest) = super::markdown::after_box(text)?;
    let (inside, attached) = text[1..].split_once(']')?;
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
