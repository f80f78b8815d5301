//! Pieces of a line that several runners share: colour codes, counts and durations.

use std::borrow::Cow;

/// One line of output, which is not blank.
#[derive(Clone, Copy)]
pub struct Printed<'a> {
    pub line: &'a str,
    /// What follows the indent.
    pub text: &'a str,
    pub indent: usize,
}

/// Removes terminal escape sequences: colours, cursor movements and hyperlinks.
pub fn strip_colour(line: &str) -> Cow<'_, str> {
    if !line.contains('\x1b') {
        return Cow::Borrowed(line);
    }
    Cow::Owned(anstream::adapter::strip_str(line).to_string())
}

/// Splits the digits off the start of `text`.
pub fn number(text: &str) -> Option<(u64, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();

    Some((text[..digits].parse().ok()?, &text[digits..]))
}

/// Reads `3 filtered out` as `(3, "filtered out")`.
pub fn counted(text: &str) -> Option<(u64, &str)> {
    let (count, rest) = number(text.trim_ascii_start())?;
    Some((count, rest.strip_prefix(' ')?.trim_ascii()))
}

/// Whether `text` is a time such as `0.04s` or `12ms`.
pub fn is_duration(text: &str) -> bool {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    unit.len() < text.len() && matches!(unit, "ms" | "s" | "m" | " seconds")
}

/// Takes a closing ` (12ms)` or ` [12ms]` off `text`.
pub fn before_duration(text: &str) -> Option<&str> {
    let (name, time) = text.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?;
    is_duration(time).then(|| name.trim_ascii_end())
}

/// A string as Node prints it, in whichever quotes it does not hold.
pub fn without_quotes(text: &str) -> &str {
    ['\'', '"', '`']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(text)
}

/// The parts of `3 examples, 1 failure`, `Tests: 3, Errors: 1` or `errors=1`.
pub fn counts(text: &str) -> impl Iterator<Item = (u64, &str)> {
    text.split([',', ';', '|']).filter_map(|part| counted(part).or_else(|| labelled(part)))
}

/// Reads `Failed:  3` as `(3, "Failed")`.
pub fn labelled(text: &str) -> Option<(u64, &str)> {
    let (label, count) = text.split_once([':', '='])?;
    Some((number(count.trim_start())?.0, label.trim_start()))
}

/// The first of the [`counts`] whose label begins with `start`, or else zero.
pub fn count_of(text: &str, start: &str) -> u64 {
    counts(text).find(|(_, label)| label.starts_with(start)).map_or(0, |(count, _)| count)
}

/// `text` trimmed, and cut to at most so many bytes.
pub fn bounded(text: &str, most: usize) -> &str {
    let text = text.trim();
    &text[..text.floor_char_boundary(most)]
}

/// Takes the `2) ` off an entry of a list.
pub fn numbered(text: &str) -> Option<&str> {
    number(text)?.1.strip_prefix(") ")
}
