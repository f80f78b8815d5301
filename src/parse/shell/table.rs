//! Reading the text tables that hold what is known about programs.
//!
//! A list is words parted by white space. A table has one row per line, with columns parted by `|`,
//! and the first column lists the programs that the row is for. Text needs no relocation when the
//! hook starts, as arrays of strings would.

/// Whether `word` is in `list`.
pub fn lists(list: &str, word: &str) -> bool {
    places(list, word).next().is_some()
}

/// Whether `word` is in `list`, where an entry may start or end with `*`.
pub fn covers(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| fits(entry.as_bytes(), word.as_bytes()))
}

fn fits(entry: &[u8], word: &[u8]) -> bool {
    match entry {
        [b'*', end @ ..] => word.ends_with(end),
        [start @ .., b'*'] => word.starts_with(start),
        _ => entry == word,
    }
}

/// The `N` columns after the first, for each row about `program`. Missing columns are empty.
pub fn rows<const N: usize>(
    table: &'static str,
    program: &str,
) -> impl Iterator<Item = [&'static str; N]> {
    places(table, program).filter_map(move |at| {
        let start = table[..at].rfind('\n').map_or(0, |newline| newline + 1);
        if table[start..at].contains('|') {
            return None;
        }
        let mut columns = table[at..].lines().next()?.split('|').skip(1);
        Some(std::array::from_fn(|_| columns.next().unwrap_or("").trim()))
    })
}

/// Whether the operands begin with one of the `verbs`, each a path such as `pr/view` or `*/list*`.
pub fn leads(verbs: &str, operands: &[&str]) -> bool {
    verbs.split_ascii_whitespace().any(|verb| {
        let mut operands = operands.iter();
        verb.as_bytes().split(|byte| *byte == b'/').all(|step| match operands.next() {
            // `.` stands for the end of the operands.
            Some(operand) => step != b"." && !step.is_empty() && fits(step, operand.as_bytes()),
            None => step == b".",
        })
    })
}

fn places<'a>(list: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_word = !word.is_empty() && word.len() < 64 && !word.contains([' ', '\n', '|']);
    let is_gap = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace);
    // `contains` is vectorised and `match_indices` is not, and most look-ups miss.
    (is_word && list.contains(word))
        .then(|| list.match_indices(word))
        .into_iter()
        .flatten()
        .map(|(at, _)| at)
        .filter(move |&at| {
            let bytes = list.as_bytes();
            is_gap(bytes[..at].last()) && is_gap(bytes.get(at + word.len()))
        })
}
