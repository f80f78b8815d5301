//! Undoing the escapes of `$'…'`, backticks and heredoc delimiters.

use super::{Part, error};
use crate::parse::shell::limits::Unreadable;

/// Decodes what follows `$'`. Returns the text, and the bytes read with the closing quote.
pub fn ansi_c(source: &str) -> Result<(String, usize), Unreadable> {
    let Some(end) = closing(source, b'\'') else {
        return error("a `$'` is never closed");
    };
    let mut text = String::new();
    let mut rest = &source[..end];
    while let Some((before, escape)) = rest.split_once('\\') {
        text.push_str(before);
        let (character, length) = decode(escape);
        // Bash ends the string at a NUL.
        if character == '\0' {
            return Ok((text, end + 1));
        }
        text.push(character);
        rest = &escape[length..];
    }
    text.push_str(rest);
    Ok((text, end + 1))
}

/// The character that an escape stands for, and its length without the backslash.
fn decode(escape: &str) -> (char, usize) {
    let number = |skip: usize, radix: u32, most: usize| {
        let digits = escape[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let code = u32::from_str_radix(&escape[skip..skip + digits], radix).ok()?;
        let code = if radix == 8 { code % 256 } else { code };
        Some((char::from_u32(code)?, skip + digits))
    };
    let decoded = match escape.as_bytes() {
        [b'n', ..] => Some(('\n', 1)),
        [b't', ..] => Some(('\t', 1)),
        [b'r', ..] => Some(('\r', 1)),
        [b'e' | b'E', ..] => Some(('\x1b', 1)),
        [byte @ (b'\\' | b'\'' | b'"' | b'?'), ..] => Some((char::from(*byte), 1)),
        [b'c', byte, ..] if byte.is_ascii() => Some((char::from(byte & 0x1f), 2)),
        [b'x', ..] => number(1, 16, 2),
        [b'u', ..] => number(1, 16, 4),
        [b'U', ..] => number(1, 16, 8),
        _ => number(0, 8, 3),
    };
    decoded.unwrap_or(('\\', 0))
}

/// The script that follows a backtick, and the bytes read with the closing one.
pub fn backticks(source: &str, is_in_double_quotes: bool) -> Result<(String, usize), Unreadable> {
    let Some(end) = closing(source, b'`') else {
        return error("a backtick is never closed");
    };
    let is_escaped = |c: &char| matches!(c, '$' | '`' | '\\') || (*c == '"' && is_in_double_quotes);
    let mut script = String::new();
    let mut characters = source[..end].chars().peekable();
    while let Some(c) = characters.next() {
        let escaped = if c == '\\' { characters.next_if(is_escaped) } else { None };
        script.push(escaped.unwrap_or(c));
    }
    Ok((script, end + 1))
}

/// A heredoc's delimiter: the word without its quotes, and not expanded.
pub fn delimiter(parts: &[Part]) -> Result<String, Unreadable> {
    let text: Option<String> = parts.iter().map(Part::text).collect();
    text.map_or_else(|| error("a heredoc's delimiter holds an expansion"), Ok)
}

fn closing(source: &str, quote: u8) -> Option<usize> {
    let mut is_escaped = false;
    source.bytes().position(|byte| {
        let closes = byte == quote && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    })
}
