//! Brace expansion, on text in which a backslash marks each quoted character.

/// More words than this name no evident targets.
const MAX_WORDS: usize = 128;
const MAX_PATTERN: usize = 1024;

/// The words that `pattern` becomes, or `None` if there are too many to list.
pub fn expand(pattern: &str) -> Option<Vec<String>> {
    if pattern.len() > MAX_PATTERN || pattern.matches('{').count() > 16 {
        return None;
    }
    let mut done = Vec::new();
    let mut pending = vec![pattern.to_owned()];
    while let Some(word) = pending.pop() {
        let mut openings = unquoted(&word).filter(|(_, byte)| *byte == b'{');
        match openings.find_map(|(open, _)| Some((open, group(&word[open..])?))) {
            Some((open, (length, choices))) => {
                let before = &word[..open];
                let after = &word[open + length..];
                pending
                    .extend(choices.iter().rev().map(|choice| format!("{before}{choice}{after}")));
            }
            None => done.push(word.clone()),
        }
        if done.len() + pending.len() > MAX_WORDS {
            return None;
        }
    }
    Some(done)
}

/// The length and the choices of the group with which `text` starts, if it is one.
fn group(text: &str) -> Option<(usize, Vec<String>)> {
    let mut choices = Vec::new();
    let mut depth = 0;
    let mut start = 1;
    for (at, byte) in unquoted(text) {
        match byte {
            b'{' => depth += 1,
            b',' if depth == 1 => {
                choices.push(text[start..at].to_owned());
                start = at + 1;
            }
            b'}' if depth > 1 => depth -= 1,
            b'}' if choices.is_empty() => return Some((at + 1, range(&text[1..at])?)),
            b'}' => {
                choices.push(text[start..at].to_owned());
                return Some((at + 1, choices));
            }
            _ => {}
        }
    }
    None
}

/// `1..3`, `01..10..2` or `a..e`, cut off just past the most words that are listed.
fn range(text: &str) -> Option<Vec<String>> {
    let mut fields = text.splitn(3, "..");
    let first = fields.next()?;
    let last = fields.next()?;
    let step = fields.next().map_or(Ok(1), str::parse::<i32>).ok()?;
    let walk = |from: i64, to: i64| {
        let step = i64::from(step).abs().max(1) * if to < from { -1 } else { 1 };
        (0..=(to - from) / step).take(MAX_WORDS + 1).map(move |index| from + index * step)
    };
    if let ([from], [to]) = (first.as_bytes(), last.as_bytes())
        && from.is_ascii_alphabetic()
        && to.is_ascii_alphabetic()
    {
        let letters = walk((*from).into(), (*to).into()).filter_map(|code| u8::try_from(code).ok());
        return Some(letters.map(|code| format!("\\{}", char::from(code))).collect());
    }
    let is_padded = [first, last].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if is_padded { first.len().max(last.len()) } else { 0 };
    let numbers = walk(first.parse::<i32>().ok()?.into(), last.parse::<i32>().ok()?.into());
    Some(numbers.map(|number| format!("{number:0width$}")).collect())
}

/// The bytes that no backslash quotes, with their places.
pub fn unquoted(pattern: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut is_quoted = false;
    pattern.bytes().enumerate().filter(move |&(_, byte)| {
        let was_quoted = is_quoted;
        is_quoted = byte == b'\\' && !was_quoted;
        !was_quoted && !is_quoted
    })
}
