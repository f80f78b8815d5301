//! Regular expressions that are written in the source.

use std::borrow::Cow;
use std::sync::OnceLock;

use regex::{CaptureMatches, Captures, Match, Matches, Regex, Replacer, Split, SplitN};

/// A longer text is not looked over, since a search may read only its beginning.
const LONGEST_LOOKED_OVER: usize = 64 << 10;

/// A regular expression that is compiled when first used.
macro_rules! pattern {
    ($($piece:literal),+ $(,)?) => {{
        static PATTERN: $crate::parse::patterns::Pattern =
            $crate::parse::patterns::Pattern::new(concat!($($piece),+));
        &PATTERN
    }};
}
pub(crate) use pattern;

/// Compiling takes a gate longer than searching, and mostly for the many ranges of Unicode's `\w`.
/// So ASCII text is searched with ASCII's classes, which find the same in it.
pub struct Pattern {
    source: &'static str,
    for_ascii: OnceLock<Box<Regex>>,
    for_any: OnceLock<Box<Regex>>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self { source, for_ascii: OnceLock::new(), for_any: OnceLock::new() }
    }

    /// For `text` and its parts alone.
    pub fn for_text(&self, text: &str) -> &Regex {
        if let Some(regex) = self.for_any.get() {
            return regex;
        }
        if text.len() <= LONGEST_LOOKED_OVER && text.is_ascii() {
            return self.for_ascii.get_or_init(|| compile(&with_ascii_classes(self.source)));
        }
        self.for_any.get_or_init(|| compile(self.source))
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.for_text(text).is_match(text)
    }

    pub fn find<'t>(&self, text: &'t str) -> Option<Match<'t>> {
        self.for_text(text).find(text)
    }

    pub fn find_iter<'t>(&self, text: &'t str) -> Matches<'_, 't> {
        self.for_text(text).find_iter(text)
    }

    pub fn captures<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.for_text(text).captures(text)
    }

    pub fn captures_iter<'t>(&self, text: &'t str) -> CaptureMatches<'_, 't> {
        self.for_text(text).captures_iter(text)
    }

    pub fn split<'t>(&self, text: &'t str) -> Split<'_, 't> {
        self.for_text(text).split(text)
    }

    pub fn splitn<'t>(&self, text: &'t str, most: usize) -> SplitN<'_, 't> {
        self.for_text(text).splitn(text, most)
    }

    pub fn replace<'t>(&self, text: &'t str, with: impl Replacer) -> Cow<'t, str> {
        self.for_text(text).replace(text, with)
    }

    pub fn replace_all<'t>(&self, text: &'t str, with: impl Replacer) -> Cow<'t, str> {
        self.for_text(text).replace_all(text, with)
    }
}

fn compile(source: &str) -> Box<Regex> {
    Box::new(Regex::new(source).expect("the pattern is a valid literal"))
}

fn with_ascii_classes(source: &str) -> String {
    let mut ascii = String::new();
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            ascii.push(character);
            continue;
        }
        match characters.next() {
            Some('w') => ascii += "[[:word:]]",
            Some('d') => ascii += "[[:digit:]]",
            Some('s') => ascii += "[[:space:]]",
            Some('W') => ascii += "[[:^word:]]",
            Some('D') => ascii += "[[:^digit:]]",
            Some('S') => ascii += "[[:^space:]]",
            other => ascii.extend(std::iter::once('\\').chain(other)),
        }
    }
    ascii
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_find_the_same_in_ascii() {
        let text: String = (0..128).map(char::from).chain(r"a\w".chars()).collect();
        for source in
            [r"\w+", r"\W", r"\d\D", r"\s", r"\S+", r"[^\W\d]", r"[\w.-]+", r"\\w", r"(?i)\w\b"]
        {
            let expected = Vec::from_iter(compile(source).find_iter(&text));
            assert!(!expected.is_empty(), "{source}");
            assert_eq!(Vec::from_iter(Pattern::new(source).find_iter(&text)), expected, "{source}");
        }
    }

    #[test]
    fn other_text_is_read_as_unicode_also_after_ascii() {
        let word = pattern!(r"^\w+$");
        assert!(word.is_match("size") && word.is_match("größe") && !word.is_match("a›b"));
    }
}
