//! Finds the lines that only look like a list: code, comments and diffs.

use std::ops::Range;

use super::markdown;
use super::marker::Marker;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hidden {
    Code,
    Comment,
    Diff,
}

struct Fence {
    line: usize,
    indent: usize,
    mark: char,
    length: usize,
    has_language: bool,
    is_markdown: bool,
}

struct Block {
    lines: Range<usize>,
    has_language: bool,
}

/// What hides each line, if anything does. Whatever is never closed hides nothing.
pub fn find(lines: &[&str]) -> Vec<Option<Hidden>> {
    let mut hidden = vec![None; lines.len()];
    let mut covered_from = lines.len();
    for block in code_blocks(lines).into_iter().rev() {
        if block.lines.start < covered_from {
            covered_from = block.lines.start;
            hidden[block.lines].fill(Some(Hidden::Code));
        }
    }
    hidden[..front_matter_length(lines)].fill(Some(Hidden::Comment));
    hide_comments(lines, &mut hidden, "<!--", "-->");
    hide_comments(lines, &mut hidden, "/*", "*/");
    hide_diffs(lines, &mut hidden);
    hidden
}

/// In the order in which they close.
fn code_blocks(lines: &[&str]) -> Vec<Block> {
    let mut open: Vec<Fence> = Vec::new();
    let mut blocks = Vec::new();
    for fence in lines.iter().enumerate().filter_map(|(index, line)| fence(index, line)) {
        let Some(outer) = open.last() else {
            open.push(fence);
            continue;
        };
        if fence.mark != outer.mark || fence.length < outer.length {
            continue;
        }
        // Plans quote a fenced block inside a fence of the same length, and mean it as nested.
        if fence.has_language || (outer.is_markdown && starts_paragraph(lines, fence.line)) {
            open.push(fence);
        } else if fence.indent < outer.indent + 4 {
            blocks.push(Block {
                lines: outer.line..fence.line + 1,
                has_language: outer.has_language,
            });
            open.pop();
        }
    }
    match open.first() {
        Some(unpaired) if !unpaired.has_language => without_mispaired(blocks, unpaired.line),
        _ => blocks,
    }
}

/// A closing fence touches the text above it, and an opening one the text below.
fn starts_paragraph(lines: &[&str], index: usize) -> bool {
    let below = lines.get(index + 1).map_or("", |line| line.trim());
    let could_be_step = below.starts_with('#') || Marker::read(below).is_item();
    lines[index - 1].trim().is_empty() && !below.is_empty() && !could_be_step
}

/// A bare fence that is left over may close a block. Then each pair before it, back to a fence that
/// names its language, is off by one, and holds the text between two blocks.
fn without_mispaired(mut blocks: Vec<Block>, unpaired: usize) -> Vec<Block> {
    let mut mispaired_to = Some(unpaired);
    blocks.reverse();
    blocks.retain(|block| {
        if mispaired_to.is_none_or(|end| block.lines.end > end) {
            return true;
        }
        mispaired_to = (!block.has_language).then_some(block.lines.start);
        false
    });
    blocks.reverse();
    blocks
}

fn fence(index: usize, line: &str) -> Option<Fence> {
    let text = line.trim_start_matches(|c: char| c == '>' || c.is_whitespace());
    let text = markdown::after_bullet(text).unwrap_or(text);
    let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let after = text.trim_start_matches(mark);
    let length = text.len() - after.len();
    // Code on one line, or a traceback's underline.
    if length < 3 || after.contains([mark, '^']) {
        return None;
    }
    let has_language = !after.trim().is_empty();
    let is_markdown = matches!(after.trim(), "markdown" | "md");
    Some(Fence { line: index, indent: line.find(mark)?, mark, length, has_language, is_markdown })
}

pub fn front_matter_length(lines: &[&str]) -> usize {
    let ["---", first, rest @ ..] = lines else {
        return 0;
    };
    let key = first.split_once(": ").map(|(key, _)| key).or(first.strip_suffix(':'));
    let is_field = key.is_some_and(|key| key.chars().all(|c| c.is_lowercase() || c == '_'));
    match rest.iter().position(|line| *line == "---") {
        Some(end) if is_field => end + 3,
        _ => 0,
    }
}

fn hide_comments(lines: &[&str], hidden: &mut [Option<Hidden>], opener: &str, closer: &str) {
    let mut start = None;
    for (index, line) in lines.iter().enumerate() {
        if hidden[index].is_some() {
            continue;
        }
        if start.is_none() && line.trim_start().starts_with(opener) {
            start = Some(index);
        }
        if let Some(first) = start
            && line.contains(closer)
        {
            hidden[first..=index].fill(Some(Hidden::Comment));
            start = None;
        }
    }
}

fn hide_diffs(lines: &[&str], hidden: &mut [Option<Hidden>]) {
    let mut start = 0;
    for run in lines.chunk_by(|first, second| could_be_diff(first) && could_be_diff(second)) {
        if is_diff(run) {
            for line in &mut hidden[start..start + run.len()] {
                line.get_or_insert(Hidden::Diff);
            }
        }
        start += run.len();
    }
}

fn could_be_diff(line: &str) -> bool {
    line.starts_with(['+', '-', ' ', '\t', '\\']) || line.starts_with("@@")
}

/// Nobody mixes `+` and `-` at one level of a list, or indents the text after a `+`.
fn is_diff(run: &[&str]) -> bool {
    let signed = run
        .iter()
        .filter(|line| line.trim_start().starts_with(['+', '-']) && !line.ends_with("---"));
    let margin = signed.clone().map(|line| line.len() - line.trim_start().len()).min().unwrap_or(0);
    let changed: Vec<&str> = signed
        .filter_map(|line| line.get(margin..))
        .filter(|line| line.starts_with(['+', '-']))
        .collect();
    let has_header = run.iter().any(|line| line.trim_start().starts_with("@@ -"));
    let has_indented_code = changed.iter().any(|line| line.starts_with("+    "));
    let has_both_signs =
        ['+', '-'].iter().all(|sign| changed.iter().any(|line| line.starts_with(*sign)));
    let are_boxes = changed.iter().all(|line| line[1..].trim_start().starts_with('['));
    has_header || ((has_indented_code || has_both_signs) && !are_boxes)
}
