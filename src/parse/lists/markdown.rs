//! The little Markdown that lists, checklists and receipts are written in.

/// The rest of a line that starts with `-`, `*`, `+`, `•`, `1.` or `1)` and a space.
pub fn after_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match after_number.len() < line.len() {
        true => after_number.strip_prefix(['.', ')'])?,
        false => line.strip_prefix(['-', '*', '+', '•', '–'])?,
    };
    rest.starts_with(char::is_whitespace).then(|| rest.trim())
}

/// Whether the box at the start of `text` is ticked, and what follows it. A link is no box.
pub fn after_box(text: &str) -> Option<(bool, &str)> {
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    let is_box = inside.trim().chars().count() <= 1
        && !inside.contains(|c: char| c.is_ascii_digit())
        && !rest.starts_with(['(', '/']);
    is_box.then(|| (matches!(inside.trim(), "x" | "X" | "✓" | "✔" | "✅" | "√"), rest.trim()))
}

pub fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~")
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
