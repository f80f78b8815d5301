//! As much of TOML as Codex writes when it records trust: tables, and keys with a string or a boolean.

use serde_json::{Map, Value};

/// Whatever else the text holds is passed over.
pub fn scalars(text: &str) -> Value {
    let (mut root, mut table) = (Map::new(), Some(Vec::new()));
    for line in text.lines().map(str::trim) {
        if let Some(header) = line.strip_prefix('[') {
            table = keys(header, ']').map(|(keys, _)| keys);
        } else if let (Some(table), Some((keys, rest))) = (&table, keys(line, '=')) {
            scalar(rest).and_then(|value| insert(&mut root, &[&table[..], &keys].concat(), value));
        }
    }
    root.into()
}

fn insert(root: &mut Map<String, Value>, keys: &[String], value: Value) -> Option<Value> {
    const DEEPEST: usize = 8;
    let (last, tables) = keys.split_last().filter(|_| keys.len() <= DEEPEST)?;
    let table =
        tables.iter().try_fold(root, |table, key| table.entry(key).or_insert(Map::new().into()).as_object_mut());
    table?.insert(last.clone(), value)
}

/// A dotted key up to `end`, and what follows.
fn keys(mut rest: &str, end: char) -> Option<(Vec<String>, &str)> {
    let mut keys = Vec::new();
    loop {
        let (key, after) = word(rest.trim_start())?;
        keys.push(key);
        match after.trim_start().strip_prefix(end) {
            Some(after) => return Some((keys, after.trim_start())),
            None => rest = after.trim_start().strip_prefix('.')?,
        }
    }
}

fn scalar(text: &str) -> Option<Value> {
    let word = word(text)?.0;
    if text.starts_with(['"', '\'']) { Some(word.into()) } else { word.parse::<bool>().ok().map(Value::from) }
}

fn word(text: &str) -> Option<(String, &str)> {
    if let Some(literal) = text.strip_prefix('\'') {
        return literal.split_once('\'').map(|(word, rest)| (word.to_owned(), rest));
    }
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        return Some((strings.next()?.ok()?, &text[strings.byte_offset()..]));
    }
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
    (rest.len() < text.len()).then(|| (text[..text.len() - rest.len()].to_owned(), rest))
}
