//! Finds the block around a statement, by braces or by indentation.

use std::ops::Range;

use super::file::File;
use crate::parse::code::paths::Language;
use crate::parse::code::source::Source;
use crate::parse::patterns::pattern;

/// The block that a statement stands directly in.
pub struct Block {
    /// What announces it, with any decorators or attributes.
    pub head: Range<usize>,
    pub body_start: usize,
}

/// An offset in the head itself, as opposed to its decorators or its parameters.
pub fn keyword_offset(source: &Source, head: &Range<usize>) -> usize {
    let text = &source.code[head.clone()];
    let keyword = pattern!(r"\b(?:async )?defp?\s").find(text).map(|found| found.start());
    head.start + keyword.unwrap_or(text.len() - text.trim_start().len())
}

pub fn block_around(file: &File, at: usize) -> Option<Block> {
    match file.syntax {
        Language::Python | Language::Ruby => indented_block(&file.source, at),
        _ => braced_block(&file.source, at),
    }
}

fn braced_block(source: &Source, at: usize) -> Option<Block> {
    let before = source.code[..at].trim_end();
    // A function whose body is one expression. The arm of a `switch` has no name, and so is none.
    if before.ends_with("=>")
        || (before.ends_with('=') && source.code[line_start(source, at)..at].contains("fun "))
    {
        return Some(Block {
            head: head_start(source, before.len())..before.len(),
            body_start: at,
        });
    }
    let open = source.enclosing(at).filter(|&open| source.code.as_bytes()[open] == b'{')?;
    Some(Block { head: head_start(source, open)..open, body_start: open + 1 })
}

/// The start of the line that `end` is on, or of the earlier line that it continues.
fn head_start(source: &Source, end: usize) -> usize {
    let outer = source.enclosing(end);
    let mut start = line_start(source, end);
    let continuation =
        pattern!(r"^\s*(?:$|where\b|throws\b|extends\b|implements\b|[:>]|->|=>|\w+: .*,\s*$)");
    while start > 0 && outer.is_none_or(|open| open < start) {
        let line = source.code[start..end].lines().next().unwrap_or_default();
        if source.enclosing(start) == outer && !continuation.is_match(line) {
            break;
        }
        start = line_start(source, start - 1);
    }
    outer.map_or(start, |open| start.max(open + 1))
}

fn indented_block(source: &Source, at: usize) -> Option<Block> {
    let own_line = line_start(source, at);
    if !source.code[own_line..at].trim().is_empty()
        && source.code[own_line..at].trim_start().starts_with("def")
    {
        return Some(Block { head: decorators_start(source, own_line)..at, body_start: at });
    }
    let depth = indentation(&source.code[own_line..]);
    let mut start = own_line;
    loop {
        let end = start.checked_sub(1)?;
        start = line_start(source, end);
        let line = &source.code[start..end];
        // The last line of a long string can be indented anyhow.
        let is_statement = line.trim_start().starts_with(|first| !matches!(first, '"' | '\''));
        if is_statement && indentation(line) < depth && source.enclosing(start).is_none() {
            let end = source
                .level(start)
                .find(|(_, byte)| *byte == b'\n')
                .map_or(end, |(at, _)| at)
                .min(at);
            return Some(Block { head: decorators_start(source, start)..end, body_start: end });
        }
    }
}

fn decorators_start(source: &Source, mut start: usize) -> usize {
    while start > 0 {
        let above = line_start(source, start - 1);
        if !source.code[above..start].trim_start().starts_with('@') {
            break;
        }
        start = above;
    }
    start
}

/// The start of the comments and attributes above the line at `start`.
pub fn preamble_start(source: &Source, mut start: usize) -> usize {
    while start > 0 {
        let above = line_start(source, start - 1);
        let line = source.code[above..start].trim();
        if !line.is_empty() && !line.starts_with(['#', '@']) {
            break;
        }
        start = above;
    }
    start
}

pub fn line_start(source: &Source, at: usize) -> usize {
    source.code.as_bytes()[..at]
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(0, |line_break| line_break + 1)
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}
