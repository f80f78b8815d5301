//! Tasks in JSON: Ralph's `prd.json`, task-master's `tasks.json`, feature lists and to-do lists.

use serde_json::{Map, Value};

use super::records::{Record, is_done_status};
use super::{Item, one_line};
use crate::parse::jsonc::JSON_WITH_COMMENTS;
use crate::parse::patterns::pattern;

const LIST_KEYS: [&str; 6] = ["tasks", "todos", "todo", "userstories", "user_stories", "stories"];
const TITLE_KEYS: [&str; 10] = [
    "title",
    "subject",
    "task",
    "name",
    "story",
    "feature",
    "summary",
    "description",
    "content",
    "text",
];
const FLAG_KEYS: [&str; 8] =
    ["passes", "passing", "passed", "done", "completed", "complete", "checked", "implemented"];
const OPEN_STATUSES: [&str; 9] = [
    "pending",
    "todo",
    "open",
    "not started",
    "in progress",
    "blocked",
    "review",
    "failing",
    "planned",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Syntax {
    Valid(Value),
    /// What is wrong, with its line.
    Broken(String),
    OtherText,
}

/// Allows comments and trailing commas. One object a line is read as an array of them.
pub fn parse(text: &str) -> Syntax {
    let text = text.trim_start_matches('\u{feff}');
    // A file that was saved from a chat keeps its fence.
    let text = text
        .trim_end()
        .strip_prefix("```json")
        .and_then(|rest| rest.strip_suffix("```"))
        .unwrap_or(text);
    if !opens_as_json(text) {
        return Syntax::OtherText;
    }
    let error = match jsonc_parser::parse_to_serde_value(text, &JSON_WITH_COMMENTS) {
        Ok(value) => return Syntax::Valid(value),
        Err(error) => error,
    };
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    match stream.by_ref().collect() {
        Ok(values) => Syntax::Valid(Value::Array(values)),
        Err(_) if text[..stream.byte_offset()].trim().is_empty() => {
            Syntax::Broken(error.to_string())
        }
        Err(error)
            if text[stream.byte_offset()..].trim_start().starts_with(['{', '}', ']', ',', '"']) =>
        {
            Syntax::Broken(error.to_string())
        }
        // A request may open with a sample of data.
        Err(_) => Syntax::OtherText,
    }
}

/// A box, a link and a `{{placeholder}}` also start with a bracket.
fn opens_as_json(text: &str) -> bool {
    let opening = pattern!(
        r"^(?:\s|//.*\n|/\*(?s:.*?)\*/)*",
        r#"(?:\[\s*(?:["{]|/[/*]|\]\s*$)|\{\s*(?:["'“}]|/[/*]|[a-zA-Z_]+\s*:))"#,
    );
    text.trim_start().starts_with(['{', '[', '/']) && opening.is_match(text)
}

/// None if the text is not JSON, or holds no tasks.
pub(super) fn records(text: &str) -> Option<Vec<Record>> {
    match parse(text) {
        Syntax::Valid(value) => records_in(&value),
        Syntax::Broken(_) | Syntax::OtherText => None,
    }
}

pub(super) fn records_in(value: &Value) -> Option<Vec<Record>> {
    let mut records = Vec::new();
    collect(value, false, &mut records);
    (!records.is_empty()).then_some(records)
}

fn collect(value: &Value, is_task_list: bool, records: &mut Vec<Record>) {
    match value {
        Value::Array(entries) => {
            entries.iter().for_each(|entry| collect_entry(entry, is_task_list, records))
        }
        Value::Object(fields) if is_task_list && fields.values().all(Value::is_object) => {
            fields.values().for_each(|entry| collect_entry(entry, true, records));
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| collect(value, is_list_key(key), records))
        }
        _ => {}
    }
}

fn collect_entry(entry: &Value, is_task_list: bool, records: &mut Vec<Record>) {
    match entry {
        Value::String(title) if is_task_list && !title.trim().is_empty() => {
            let item = Item::titled(one_line(title));
            records.push(Record { item, number: None, is_done: false });
        }
        Value::Object(fields) => match record(fields, is_task_list) {
            Some(record) => records.push(record),
            None => collect(entry, false, records),
        },
        _ => {}
    }
}

fn is_list_key(key: &str) -> bool {
    LIST_KEYS.contains(&key.to_lowercase().as_str())
}

fn record(fields: &Map<String, Value>, is_task_list: bool) -> Option<Record> {
    let has_flag = FLAG_KEYS.iter().any(|key| fields.get(*key).is_some_and(Value::is_boolean));
    let is_group = fields
        .iter()
        .any(|(key, value)| is_list_key(key) && value.get(0).is_some_and(Value::is_object));
    let status = is_done(fields);
    // An editor's `tasks.json` lists commands.
    let is_task = status.is_some() || (is_task_list && !fields.contains_key("command"));
    if !is_task || (is_group && !has_flag) {
        return None;
    }
    let (title_key, title) = TITLE_KEYS.iter().find_map(|key| {
        Some((*key, fields.get(*key)?.as_str().filter(|text| !text.trim().is_empty())?))
    })?;
    // Orders and users have a name and a status too.
    if title_key == "name" && !is_task_list && !has_flag && !fields.contains_key("description") {
        return None;
    }
    let id = fields.get("id").map(shown).unwrap_or_default();
    let is_number = !id.is_empty() && id.chars().all(|c| c.is_ascii_digit() || c == '.');
    let text = if is_number || title.starts_with(&id) { title } else { &format!("{id} {title}") };
    let others = fields.iter().filter(|(key, _)| ![title_key, "id"].contains(&key.as_str()));
    let detail = others
        .map(|(key, value)| format!("{key}: {}", shown(value)))
        .collect::<Vec<_>>()
        .join("\n");
    let item = Item { text: one_line(text), detail };
    Some(Record { item, number: is_number.then_some(id), is_done: status == Some(true) })
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(entries) => {
            entries.iter().map(|entry| format!("\n- {}", shown(entry))).collect()
        }
        other => other.to_string(),
    }
}

/// None if nothing says either way.
fn is_done(fields: &Map<String, Value>) -> Option<bool> {
    if let Some(flag) = FLAG_KEYS.iter().find_map(|key| fields.get(*key)?.as_bool()) {
        return Some(flag);
    }
    let status = ["status", "state"].iter().find_map(|key| fields.get(*key)?.as_str())?;
    if is_done_status(status) {
        return Some(true);
    }
    OPEN_STATUSES
        .contains(&status.to_lowercase().replace(['-', '_'], " ").as_str())
        .then_some(false)
}
