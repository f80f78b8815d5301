//! A word while it is being put together from text, variables and holes.

use super::braces;
use crate::parse::shell::value::{HOLE, Kind, Source, Value};

#[derive(Default)]
pub struct Draft {
    pub text: String,
    pub shape: String,
    /// Like `shape`, with a backslash before each character that quotes made ordinary.
    pub pattern: String,
    /// A value that is no plain text, with which the word starts. `shape` is then what follows it.
    pub anchor: Option<Value>,
    pub has_quotes: bool,
    pub splits: bool,
    /// Some hole may hold more than digits.
    pub is_vague: bool,
}

impl Draft {
    pub fn push(&mut self, text: &str, ordinary: &str) {
        self.shape.push_str(text);
        self.is_vague |= text.contains(HOLE);
        self.text.push_str(&text.replace(HOLE, "{}"));
        for c in text.chars() {
            if ordinary.contains(c) {
                self.pattern.push('\\');
            }
            self.pattern.push(c);
        }
    }

    pub fn push_quoted(&mut self, text: &str) {
        self.has_quotes = true;
        self.push(text, "\\{},*?[] \t\n");
    }

    pub fn push_hole(&mut self, raw: &str, is_quoted: bool, is_number: bool) {
        self.text.push_str(raw);
        self.shape.push(HOLE);
        self.splits |= !is_quoted && !is_number;
        self.is_vague |= !is_number;
    }

    pub fn has(&self, bytes: &[u8]) -> bool {
        braces::unquoted(&self.pattern).any(|(_, byte)| bytes.contains(&byte))
    }

    pub fn has_braces(&self) -> bool {
        self.has(b"{") && (self.has(b",") || self.pattern.contains(".."))
    }

    pub fn into_unknown(self, may_be_many: bool) -> Value {
        let source = if may_be_many { Source::Split } else { Source::Quoted };
        let shape =
            if self.anchor.is_some() { format!("{HOLE}{}", self.shape) } else { self.shape };
        Value::new(self.text, Kind::Unknown { shape, source })
    }

    /// Whether this is a name of the line's own making in `/tmp`, such as `/tmp/out.$$`.
    pub fn is_numbered_scratch(&self) -> bool {
        let name = self.shape.strip_prefix("/tmp/").and_then(|rest| rest.split('/').next());
        self.anchor.is_none() && !self.is_vague && name.is_some_and(|name| name.contains(HOLE))
    }

    /// The value of one finished word, whose text after the anchor is `rest`.
    pub fn value(&self, rest: String, is_glob: bool) -> Value {
        let Some(anchor) = &self.anchor else {
            return Value::new(rest, if is_glob { Kind::Glob } else { Kind::Literal });
        };
        let text = format!("{}{rest}", anchor.text);
        match &anchor.kind {
            kind if rest.is_empty() => Value::new(text, kind.clone()),
            Kind::Scratch => Value::new(text, Kind::Scratch),
            Kind::Anchored { path, is_glob: false } if rest.starts_with('/') => {
                Value::new(text, Kind::Anchored { path: format!("{path}{rest}"), is_glob })
            }
            _ => Value::unknown(text, if is_glob { Source::Split } else { Source::Quoted }),
        }
    }

    /// Adds a word's first piece of unquoted text, in which `~` counts.
    pub fn start(&mut self, text: &str, is_all: bool) {
        match text.strip_prefix('~') {
            Some(rest) if rest.starts_with('/') || (rest.is_empty() && is_all) => {
                self.text.push('~');
                self.anchor =
                    Some(Value::new("~", Kind::Anchored { path: "~".into(), is_glob: false }));
                self.push(rest, "");
            }
            Some(rest) => {
                self.push_hole("~", true, false);
                self.push(rest, "");
            }
            None => self.push(text, ""),
        }
    }

    /// The value of one piece of the pattern, once braces and splitting are done.
    pub fn field(&self, field: &str) -> Value {
        let count =
            |bytes: &[u8]| braces::unquoted(field).filter(|(_, byte)| bytes.contains(byte)).count();
        let is_glob = count(b"*?") > 0 || (count(b"[") > 0 && count(b"]") > 0);
        let mut text = String::with_capacity(field.len());
        let mut characters = field.chars();
        while let Some(c) = characters.next() {
            text.extend(if c == '\\' { characters.next() } else { Some(c) });
        }
        // A glob cannot say that one of its stars was quoted.
        if is_glob && text.matches(['*', '?', '[']).count() > count(b"*?[") {
            let shape = text.clone();
            return Value::new(text, Kind::Unknown { shape, source: Source::Split });
        }
        self.value(text, is_glob)
    }
}

/// Splits at the white space that an unquoted variable brought in.
pub fn fields(pattern: &str) -> impl Iterator<Item = &str> {
    let gaps = braces::unquoted(pattern).filter(|(_, byte)| b" \t\n".contains(byte));
    let mut start = 0;
    gaps.map(|(at, _)| at)
        .chain([pattern.len()])
        .map(move |end| &pattern[std::mem::replace(&mut start, end + 1)..end])
        .filter(|field| !field.is_empty())
}
