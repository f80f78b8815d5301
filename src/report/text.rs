//! Small pieces of wording, and keeping other people's text from acting as anything but text.

use std::fmt::Display;

use crate::parse::patterns::pattern;

/// The parts that say something, with `between` between them.
pub fn join(parts: impl IntoIterator<Item = impl Into<Option<String>>>, between: &str) -> String {
    Vec::from_iter(parts.into_iter().filter_map(Into::into).filter(|part| !part.is_empty()))
        .join(between)
}

/// The first `most` lines, and what `rest` says of how many are left.
pub fn cut(
    lines: impl IntoIterator<Item = String>,
    most: usize,
    rest: fn(usize) -> String,
) -> Vec<String> {
    let mut lines = Vec::from_iter(lines);
    if lines.len() > most {
        lines.splice(most.., [rest(lines.len() - most)]);
    }
    lines
}

pub fn and_more(more: usize) -> String {
    format!("and {more} more")
}

/// At most `most` characters, with a mark where the rest was.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The last lines of some output, which is where tools say what went wrong.
pub fn ending(output: &str) -> String {
    const LINES: usize = 20;
    const BYTES: usize = 1400;
    let lines: Vec<String> = output
        .trim_end()
        .lines()
        .rev()
        .take(LINES)
        .map(|line| clip(line.trim_end(), 240))
        .collect();
    let mut size = 0;
    let fits = |line: &&String| {
        size += line.len() + 1;
        size <= BYTES
    };
    let mut kept: Vec<&str> = lines.iter().take_while(fits).map(String::as_str).collect();
    kept.reverse();
    plain(kept.join("\n").trim_start_matches('\n'))
}

/// Without the characters that move a terminal's cursor or turn its text round.
pub fn plain(text: &str) -> String {
    let is_unsafe = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(is_unsafe, "\u{FFFD}")
}

/// With each path into a trial's copy as it would be from the project's root.
pub fn without_copy(text: &str) -> String {
    pattern!(r#"[^\s"'(]*/(?:[0-9a-f]{16}|agnt-tmp-\w+)/tree/[^/\s]+/"#)
        .replace_all(text, "")
        .into_owned()
}

pub fn one_line(text: &str, most: usize) -> String {
    clip(&plain(&text.split_whitespace().collect::<Vec<_>>().join(" ")), most)
}

pub fn indent(text: &str, by: &str) -> String {
    Vec::from_iter(text.lines().map(|line| format!("{by}{line}").trim_end().to_owned())).join("\n")
}

pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

pub fn files_and_lines(files: impl Display, added: u64, removed: u64) -> String {
    format!("{}, +{added} −{removed}", count(files, "file"))
}

/// A commit or tree id as people quote it.
pub fn short(id: &str) -> &str {
    id.get(..10).unwrap_or(id)
}

/// `a`, `b`, with a long list cut.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    with_commas(
        items.into_iter().map(|item| format!("`{}`", one_line(&item.to_string(), 120))).collect(),
        12,
    )
}

pub fn with_commas(items: Vec<String>, most: usize) -> String {
    match items.len().saturating_sub(most) {
        0 => items.join(", "),
        more => format!("{} and {more} more", items[..most].join(", ")),
    }
}

pub fn date(time: &jiff::Timestamp) -> String {
    time.strftime("%F %T UTC").to_string()
}

pub fn capital(text: &str) -> String {
    let mut characters = text.chars();
    characters
        .next()
        .map_or(String::new(), |first| first.to_uppercase().chain(characters).collect())
}

/// A sentence in pieces, each with whether it stood in backticks. Where they do not pair up, none
/// is code.
pub fn code_spans(text: &str) -> Vec<(&str, bool)> {
    match text.matches('`').count() % 2 == 1 || text.contains("``") {
        true => vec![(text, false)],
        false => text.split('`').zip([false, true].into_iter().cycle()).collect(),
    }
}

/// Rows of cells, lined up.
pub fn columns<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
