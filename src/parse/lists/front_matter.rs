//! The `todos:` in the front matter of a plan, as Cursor writes them.

use serde_json::Value;

use super::outline::Outline;
use super::tasks::Record;
use super::{hidden, json};

pub fn records(outline: &Outline) -> Option<Vec<Record>> {
    let lines: Vec<&str> = outline.lines.iter().map(|line| line.raw).collect();
    let (_closing_rule, fields) = lines[..hidden::front_matter_length(&lines)].split_last()?;
    // The other fields are prose, which is often not valid YAML.
    let below = &fields[fields.iter().position(|line| line.trim_end() == "todos:")? + 1..];
    let end =
        below.iter().position(|line| line.starts_with(char::is_alphabetic)).unwrap_or(below.len());
    let mut todos: Vec<Value> = serde_saphyr::from_str(&below[..end].join("\n")).ok()?;
    // The id is a slug of the title.
    for todo in todos.iter_mut().filter_map(Value::as_object_mut) {
        todo.shift_remove("id");
    }
    json::records_in(&serde_json::json!({ "todos": todos }))
}
