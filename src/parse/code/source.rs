//! Source text with its comments and strings blanked out, so that patterns only match code.
//!
//! Blanking keeps every byte offset, so a match in one view can be read in another.

use std::ops::Range;

use super::paths::Language;

const MAX_QUOTED_BYTES: usize = 120;

pub struct Source<'a> {
    pub text: &'a str,
    /// Without comments.
    pub bare: String,
    /// Without comments, and with nothing between the quotes of strings.
    pub code: String,
    /// Where each bracket of `code` opens and where it ends, in order of opening.
    brackets: Vec<Range<usize>>,
    line_breaks: Vec<usize>,
}

enum Token {
    Comment { end: usize },
    String { content: Range<usize>, end: usize },
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, language: Language) -> Self {
        let (mut bare, mut code) = (String::new(), String::new());
        let mut position = 0;
        while let Some(next) = text[position..].chars().next() {
            let (hidden, end) = match token(text, position, &code, language) {
                Some(Token::Comment { end }) => {
                    blank(&mut bare, &text[position..end]);
                    (position..end, end)
                }
                Some(Token::String { content, end }) => {
                    bare.push_str(&text[position..end]);
                    (content, end)
                }
                None => {
                    let end = next_opening(text, position + next.len_utf8());
                    bare.push_str(&text[position..end]);
                    (position..position, end)
                }
            };
            code.push_str(&text[position..hidden.start]);
            blank(&mut code, &text[hidden.clone()]);
            code.push_str(&text[hidden.end..end]);
            position = end;
        }
        Self {
            text,
            brackets: brackets(&code),
            line_breaks: text.match_indices('\n').map(|(at, _)| at).collect(),
            bare,
            code,
        }
    }

    pub fn line(&self, offset: usize) -> usize {
        self.line_breaks.partition_point(|&at| at < offset) + 1
    }

    /// The offset after the bracket that closes the one at `open`.
    pub fn close(&self, open: usize) -> usize {
        self.brackets
            .binary_search_by_key(&open, |pair| pair.start)
            .map_or(self.code.len(), |index| self.brackets[index].end)
    }

    /// The bytes of `code` from `start` to the end of the enclosing bracket, leaving out what is
    /// inside further brackets: of those, only the opening one is given.
    pub fn level(&self, start: usize) -> impl Iterator<Item = (usize, u8)> {
        let mut position = start;
        std::iter::from_fn(move || {
            let (at, byte) = (position, *self.code.as_bytes().get(position)?);
            position = match byte {
                b'(' | b'[' | b'{' => self.close(at),
                b')' | b']' | b'}' => return None,
                _ => at + 1,
            };
            Some((at, byte))
        })
    }

    /// The end of the item at `start`: after its braces, or after its semicolon.
    pub fn item_end(&self, start: usize) -> usize {
        match self.level(start).find(|(_, byte)| b"{;".contains(byte)) {
            Some((at, b'{')) => self.close(at),
            Some((at, _)) => at + 1,
            None => start,
        }
    }

    /// How many comma-separated items the bracket at `open` holds.
    pub fn items(&self, open: usize) -> usize {
        let mut in_item = false;
        let starts = self.level(open + 1).filter(|&(_, byte)| {
            let starts = !in_item && byte != b',' && !byte.is_ascii_whitespace();
            in_item = byte != b',' && (in_item || starts);
            starts
        });
        starts.count()
    }

    /// The innermost bracket that is open at `offset`.
    pub fn enclosing(&self, offset: usize) -> Option<usize> {
        let earlier = &self.brackets[..self.brackets.partition_point(|pair| pair.start < offset)];
        let pair = earlier.iter().rfind(|pair| pair.end > offset)?;
        Some(pair.start)
    }

    /// The text of `range` on one short line, for a message.
    pub fn quote(&self, range: Range<usize>) -> String {
        let text = self.bare.get(range).unwrap_or_default().trim_start();
        let words = text[..text.floor_char_boundary(MAX_QUOTED_BYTES)].split_whitespace();
        words.collect::<Vec<_>>().join(" ")
    }
}

fn blank(view: &mut String, text: &str) {
    view.extend(text.bytes().map(|b| if b == b'\n' { '\n' } else { ' ' }));
}

fn brackets(code: &str) -> Vec<Range<usize>> {
    let (mut pairs, mut open) = (Vec::<Range<usize>>::new(), Vec::new());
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
    let (bytes, mut at) = (text.as_bytes(), start);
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
            let (content, end) = (start..at, at + close.len());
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

/// JSX text has no quotes around it, so a pattern in it such as `src/*.js` looks like the start of a comment.
fn is_glob(code: &str, rest: &str) -> bool {
    let inside = &rest[2..];
    let is_in_a_path =
        code.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | '*' | '_' | '-'));
    let closes_on_its_line = || inside.lines().next().is_some_and(|line| line.contains("*/"));
    (is_in_a_path || inside.starts_with(['.', '<'])) && !closes_on_its_line()
}

fn block_comment(text: &str, nests: bool) -> usize {
    let (mut depth, mut at) = (1, 2);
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
    let (mut at, mut in_class) = (start + 1, false);
    loop {
        match text.as_bytes().get(at)? {
            b'\n' => return None,
            b'\\' => at += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => {
                let (content, end) = (start + 1..at, at + 1);
                return Some(Token::String { content, end });
            }
            _ => {}
        }
        at += 1;
    }
}
