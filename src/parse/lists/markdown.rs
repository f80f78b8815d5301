//! The little Markdown that lists, checklists and receipts are written in.

use super::number::read_number;

const DASHES: [char; 5] = ['-', '*', '+', '–', '—'];
const DOTS: [char; 14] =
    ['•', '◦', '▪', '▫', '‣', '⁃', '∙', '·', '●', '○', '■', '・', '－', '\u{f0b7}'];

/// What follows the bullet at the start of `text`, with any space between them.
pub fn bullet(text: &str) -> Option<&str> {
    if let Some(rest) = text.strip_prefix(DOTS) {
        return (!rest.starts_with(DOTS) && !rest.starts_with(DASHES)).then_some(rest);
    }
    let rest = text.strip_prefix(DASHES)?;
    // `-Add x` is an item, and `-v prints more` is a flag.
    let is_word = |word: &str| word.len() > 2 && word.chars().all(char::is_alphabetic);
    let is_tight_item = text.starts_with('-')
        && rest.starts_with(|c: char| c.is_uppercase() || c.is_lowercase())
        && rest.split_once(' ').is_some_and(|(word, _)| is_word(word));
    (rest.starts_with(char::is_whitespace) || after_box(rest).is_some() || is_tight_item)
        .then_some(rest)
}

/// The rest of a line that starts with a bullet or a number, and a space. The space tells these
/// from the start of a file's name or of a command.
pub fn after_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let rest = match read_number(line) {
        Some((number, rest)) if !number.is_ambiguous => rest,
        _ => bullet(line)?,
    };
    rest.starts_with(char::is_whitespace).then(|| rest.trim())
}

/// Whether the box at the start of `text` is ticked, and what follows it. A link is no box.
pub fn after_box(text: &str) -> Option<(bool, &str)> {
    let ticked = text.strip_prefix(['☒', '☑', '✅', '✔', '✓']);
    if let Some(rest) = ticked.or(text.strip_prefix(['☐', '□', '⬜', '◻', '🔲'])) {
        return Some((ticked.is_some(), rest.trim_start_matches('\u{fe0f}').trim()));
    }
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    let is_box = inside.trim().chars().count() <= 1
        && !inside.contains(|c: char| c.is_ascii_digit())
        && !rest.starts_with(['(', '/']);
    is_box.then(|| (matches!(inside.trim(), "x" | "X" | "✓" | "✔" | "✅" | "√"), rest.trim()))
}

/// A line without its bullet, and without the box after that.
pub fn item_text(line: &str) -> &str {
    after_bullet(line).map_or(line, |text| after_box(text).map_or(text, |(_, rest)| rest))
}

/// Whether a line starts with a ticked box, with or without a bullet. `✅` may be decoration.
pub fn is_ticked(line: &str) -> bool {
    let text = after_bullet(line).unwrap_or(line.trim_start());
    text.starts_with('[') && after_box(text).is_some_and(|(is_ticked, _)| is_ticked)
}

/// Code that is closed on its own line is none.
pub fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    (line.starts_with("```") || line.starts_with("~~~"))
        && !line.trim_start_matches(['`', '~']).contains('`')
}

/// `#123` is not one.
pub fn is_heading(line: &str) -> bool {
    let rest = line.trim_start_matches('#');
    rest.len() < line.len() && (rest.is_empty() || rest.starts_with(char::is_whitespace))
}

/// A heading's level. Any other line is deeper than every heading.
pub fn depth(line: &str) -> usize {
    if is_heading(line) { line.len() - line.trim_start_matches('#').len() } else { usize::MAX }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bullet_of_a_prompt_is_one_in_any_list() {
        for line in ["- a", "● a", "— a", "12) a", "(1) a", "2.1. a", "* [x] a", "- ☐ a"] {
            assert_eq!(item_text(line), "a", "{line}");
        }
    }

    #[test]
    fn a_mark_that_touches_a_name_is_part_of_it() {
        for line in ["-name a", "·a", "1.txt", "1、a.md", "a. b", "3.5 is slow", "[x] a"] {
            assert_eq!(item_text(line), line);
        }
    }
}
