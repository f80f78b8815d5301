//! Source text with its comments and strings blanked out, so that patterns only match code.
//!
//! Blanking keeps every byte offset, so a match in one view can be read in another.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

use super::paths::Language;
use crate::parse::lists::one_line;
use crate::parse::patterns::pattern;

const MAX_QUOTED_BYTES: usize = 120;

#[derive(Clone)]
pub struct Source<'a> {
    pub text: &'a str,
    pub language: Language,
    /// Without comments.
    pub bare: String,
    /// Without comments, and with nothing between the quotes of strings.
    pub code: String,
    /// Where each bracket of `code` opens and where it ends, in order of opening.
    brackets: OnceCell<Vec<Range<usize>>>,
    line_breaks: OnceCell<Vec<usize>>,
    /// The comments and strings.
    tokens: Vec<Range<usize>>,
    /// What [`Self::items`] has given for the file and its modules, by their start.
    known_items: RefCell<HashMap<usize, Vec<Range<usize>>>>,
}

enum Token {
    Comment { end: usize },
    String { content: Range<usize>, end: usize },
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, language: Language) -> Self {
        let mut bare = String::new();
        let mut code = String::new();
        let mut tokens = Vec::new();
        while let Some(next) = text[code.len()..].chars().next() {
            let start = code.len();
            match token(text, start, &code, language) {
                Some(Token::Comment { end }) => {
                    code += &blank(&text[start..end]);
                    bare += &code[start..];
                    tokens.push(start..end);
                }
                Some(Token::String { content, end }) => {
                    code += &text[start..content.start];
                    code += &blank(&text[content.clone()]);
                    code += &text[content.end..end];
                    bare += &text[start..end];
                    tokens.push(start..end);
                }
                None => {
                    code += &text[start..next_opening(text, start + next.len_utf8())];
                    bare += &code[start..];
                }
            }
        }
        Self {
            text,
            language,
            tokens,
            known_items: RefCell::default(),
            brackets: OnceCell::new(),
            line_breaks: OnceCell::new(),
            bare,
            code,
        }
    }

    pub fn line(&self, offset: usize) -> usize {
        let find = || self.text.match_indices('\n').map(|(at, _)| at).collect();
        self.line_breaks.get_or_init(find).partition_point(|&at| at < offset) + 1
    }

    fn brackets(&self) -> &[Range<usize>] {
        self.brackets.get_or_init(|| brackets(&self.code))
    }

    /// Whether `offset` is in a comment or a string that began before it.
    pub fn continues_token(&self, offset: usize) -> bool {
        let next = self.tokens.partition_point(|token| token.end <= offset);
        self.tokens.get(next).is_some_and(|token| token.start < offset)
    }

    /// The offset after the bracket that closes the one at `open`.
    pub fn close(&self, open: usize) -> usize {
        self.brackets()
            .binary_search_by_key(&open, |pair| pair.start)
            .map_or(self.code.len(), |index| self.brackets()[index].end)
    }

    /// The bytes of `code` from `start` to the end of the enclosing bracket, leaving out what is
    /// inside further brackets: of those, only the opening one is given.
    pub fn level(&self, start: usize) -> impl Iterator<Item = (usize, u8)> {
        let mut position = start;
        std::iter::from_fn(move || {
            let at = position;
            let byte = *self.code.as_bytes().get(position)?;
            position = match byte {
                b'(' | b'[' | b'{' => self.close(at),
                b')' | b']' | b'}' => return None,
                _ => at + 1,
            };
            Some((at, byte))
        })
    }

    /// The items from `start` to the end of the enclosing bracket, each with the space and the
    /// attributes before it.
    pub fn items(&self, mut start: usize) -> impl Iterator<Item = Range<usize>> {
        self.level(start).filter_map(move |(at, byte)| {
            let end = match (byte, self.language) {
                (b'\n', Language::Go | Language::JavaScript) => at,
                (b';', _) => at + 1,
                (b'[', Language::Rust) if self.code[..at].ends_with("#!") => self.close(at),
                // The semicolon of `use a::{b};` belongs to the same item.
                (b'{', Language::Rust) if !self.code[self.close(at)..].starts_with(';') => {
                    self.close(at)
                }
                _ => return None,
            };
            Some(std::mem::replace(&mut start, end)..end)
        })
    }

    /// The item that holds `offset`, with its attributes. In Rust, that inside any `mod`.
    pub fn item_at(&self, offset: usize) -> Option<Range<usize>> {
        let mut item = self.item_reaching(0, offset)?;
        let module = pattern!(r"^[^{]*\bmod\s+\w+\s*\{");
        while let Some(opening) = module.find(&self.code[item.start..offset.max(item.start)]) {
            item = self.item_reaching(item.start + opening.end(), offset)?;
        }
        item.start = item.end - self.code[item.clone()].trim_start().len();
        item.contains(&offset).then_some(item)
    }

    /// The first of the items from `start` that ends after `offset`.
    fn item_reaching(&self, start: usize, offset: usize) -> Option<Range<usize>> {
        let mut known = self.known_items.borrow_mut();
        let items = known.entry(start).or_insert_with(|| self.items(start).collect());
        items.get(items.partition_point(|item| item.end <= offset)).cloned()
    }

    /// The end of the item at `start`: after its braces, or after its semicolon.
    pub fn item_end(&self, start: usize) -> usize {
        match self.level(start).find(|(_, byte)| b"{;".contains(byte)) {
            Some((at, b'{')) => self.close(at),
            Some((at, _)) => at + 1,
            None => start,
        }
    }

    /// How many comma-separated entries the bracket at `open` holds.
    pub fn entries(&self, open: usize) -> usize {
        let bytes: Vec<u8> = self.level(open + 1).map(|(_, byte)| byte).collect();
        bytes.split(|byte| *byte == b',').filter(|entry| !entry.trim_ascii().is_empty()).count()
    }

    /// The innermost bracket that is open at `offset`.
    pub fn enclosing(&self, offset: usize) -> Option<usize> {
        let earlier =
            &self.brackets()[..self.brackets().partition_point(|pair| pair.start < offset)];
        let pair = earlier.iter().rfind(|pair| pair.end > offset)?;
        Some(pair.start)
    }

    /// The text of `range` on one short line, for a message.
    pub fn quote(&self, range: Range<usize>) -> String {
        let text = self.bare.get(range).unwrap_or_default().trim_start();
        one_line(&text[..text.floor_char_boundary(MAX_QUOTED_BYTES)])
    }
}

/// As many bytes and lines, with nothing on them.
pub fn blank(text: &str) -> String {
    text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect()
}

pub fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |at| at + 1)
}

fn brackets(code: &str) -> Vec<Range<usize>> {
    let mut pairs = Vec::<Range<usize>>::new();
    let mut open = Vec::new();
    for (at, byte) in code.bytes().enumerate() {
        if matches!(byte, b'(' | b'[' | b'{') {
            open.push(pairs.len());
            pairs.push(at..code.len());
        } else if matches!(byte, b')' | b']' | b'}')
            && let Some(index) = open.pop()
        {
            pairs[index].end = at + 1;
        }
    }
    pairs
}

/// The first offset from `start` on at which [`token`] may find one.
fn next_opening(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    let mut at = start;
    while at < bytes.len() {
        match bytes[at] {
            b'#' | b'=' | b'/' | b'\\' | b'\'' | b'"' | b'@' | b'`' => break,
            b'r' if matches!(bytes.get(at + 1), Some(b'"' | b'#')) => break,
            _ => at += 1,
        }
    }
    at
}

/// The comment or string that starts at `at`. `code` is the blanked text before it.
fn token(text: &str, at: usize, code: &str, language: Language) -> Option<Token> {
    use Language::{CSharp, Go, Java, JavaScript, Python, Ruby, Rust, Shell};
    let rest = &text[at..];
    let until = |end: &str| rest.find(end).map_or(text.len(), |found| at + found);
    let comment = |end| Some(Token::Comment { end });
    let string = |open, close, escapes, lines| quoted(text, at + open, close, escapes, lines);
    let hashes = matches!(language, Python | Ruby | Shell);
    match (rest.as_bytes(), language) {
        ([b'#', ..], Shell) if code.ends_with(|c: char| !c.is_whitespace()) => None,
        ([b'#', ..], _) if hashes => comment(until("\n")),
        ([b'=', b'b', ..], Ruby) if rest.starts_with("=begin") => comment(until("\n=end")),
        ([b'/', b'/', ..], JavaScript) if code.ends_with("http:") || code.ends_with("https:") => {
            None
        }
        ([b'/', b'*', ..], JavaScript) if is_glob(code, rest) => None,
        ([b'/', b'/', ..], _) if !hashes => comment(until("\n")),
        ([b'/', b'*', ..], _) if !hashes => comment(at + block_comment(rest, language == Rust)),
        ([b'/', ..], JavaScript) if expects_value(code) => regex_literal(text, at),
        ([b'\\', b'"' | b'\'', ..], Shell) => {
            Some(Token::String { content: at..at + 2, end: at + 2 })
        }
        ([b'r', b'"' | b'#', ..], Rust) => {
            let fence = rest[1..].bytes().take_while(|&byte| byte == b'#').count();
            rest[1 + fence..].strip_prefix('"')?;
            let close = format!("\"{}", "#".repeat(fence));
            quoted(text, at + fence + 2, &close, false, true)
        }
        // Anything else after an apostrophe is a lifetime.
        ([b'\'', ..], Rust) if rest.starts_with("'\\") || rest.chars().nth(2) == Some('\'') => {
            string(1, "'", true, false)
        }
        ([b'\'', ..], Rust) => None,
        ([b'"', b'"', b'"', ..], Python | Java | CSharp) => {
            string(3, "\"\"\"", language == Python, true)
        }
        ([b'\'', b'\'', b'\'', ..], Python) => string(3, "'''", true, true),
        ([b'@', b'"', ..], CSharp) => string(2, "\"", false, true),
        ([b'"', ..], _) => string(1, "\"", true, language == Rust),
        ([b'\'', ..], _) => string(1, "'", language != Shell, false),
        ([b'`', ..], JavaScript | Go) => string(1, "`", language == JavaScript, true),
        _ => None,
    }
}

/// A quote that is not closed where it has to be, as in JSX text or a here-document, is no string.
fn quoted(text: &str, start: usize, close: &str, escapes: bool, lines: bool) -> Option<Token> {
    let bytes = text.as_bytes();
    let mut at = start;
    while let Some(&byte) = bytes.get(at) {
        if bytes[at..].starts_with(close.as_bytes()) {
            let content = start..at;
            let end = at + close.len();
            return Some(Token::String { content, end });
        }
        if byte == b'\n' && !lines {
            return None;
        }
        at += if byte == b'\\' && escapes { 2 } else { 1 };
    }
    let end = text.len();
    lines.then_some(Token::String { content: start..end, end })
}

/// JSX text has no quotes around it, so a pattern in it such as `src/*.js` looks like the start of
/// a comment.
fn is_glob(code: &str, rest: &str) -> bool {
    let inside = &rest[2..];
    let is_in_a_path =
        code.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | '*' | '_' | '-'));
    let closes_on_its_line = || inside.lines().next().is_some_and(|line| line.contains("*/"));
    (is_in_a_path || inside.starts_with(['.', '<'])) && !closes_on_its_line()
}

fn block_comment(text: &str, nests: bool) -> usize {
    let mut depth = 1;
    let mut at = 2;
    while depth > 0 && at < text.len() {
        match &text.as_bytes()[at..] {
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            [b'/', b'*', ..] if nests => (depth, at) = (depth + 1, at + 2),
            _ => at += 1,
        }
    }
    at
}

/// Whether a slash here opens a regular expression rather than divides.
fn expects_value(code: &str) -> bool {
    let code = code.trim_ascii_end();
    code.ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?', ';', '{'])
        || code.ends_with("=>")
        || code.ends_with("return")
}

fn regex_literal(text: &str, start: usize) -> Option<Token> {
    let mut at = start + 1;
    let mut in_class = false;
    loop {
        match text.as_bytes().get(at)? {
            b'\n' => return None,
            b'\\' => at += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => {
                let content = start + 1..at;
                let end = at + 1;
                return Some(Token::String { content, end });
            }
            _ => {}
        }
        at += 1;
    }
}
