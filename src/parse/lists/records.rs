//! Tasks that are kept as data: in JSON, front matter, `<task>` elements or a table.

use serde_json::Value;

use super::document::{Document, Node};
use super::line::{Kind, Line};
use super::marker::Marker;
use super::tasks::Task;
use super::{Item, List, hidden, json, one_line, step};
use crate::parse::patterns::pattern;

const TASK_COLUMNS: [&str; 5] = ["task", "tasks", "step", "todo", "task id"];
const TITLE_COLUMNS: [&str; 4] = ["description", "what", "title", "action"];
const STATUS_COLUMNS: [&str; 5] = ["status", "done", "completed", "complete", "state"];

/// A task that has a status in place of a box.
pub struct Record {
    pub item: Item,
    pub number: Option<String>,
    pub is_done: bool,
}

impl Record {
    pub fn task(&self, is_required: bool) -> Task {
        let text = match &self.number {
            Some(number) => format!("{number}. {}", self.item.text),
            None => self.item.text.clone(),
        };
        Task { text, is_ticked: self.is_done, is_required }
    }
}

/// Whether a status leaves nothing to do.
pub fn is_done_status(status: &str) -> bool {
    let done = pattern!(
        r"[✅✔✓☑☒]|^[\W_]*(?i-u:done|completed?|pass(?:ed|ing)|closed|finished|implemented|yes|x|cancell?ed)(?:[\W_]|$)"
    );
    done.is_match(status)
}

pub fn open(records: Vec<Record>) -> Option<List> {
    List::new(records.into_iter().filter(|record| !record.is_done).map(|record| record.item), true)
}

/// The open tasks that are kept as data, beside which no list counts. With none, what `lists`
/// finds.
pub fn steps_or(document: &Document, lists: impl Fn(&Document) -> Option<List>) -> Option<List> {
    match as_data(document) {
        Some(records) => open(records),
        None => in_elements(document).or_else(|| lists(document)),
    }
}

pub fn as_data(document: &Document) -> Option<Vec<Record>> {
    json::records(&document.text).or_else(|| in_front_matter(document))
}

/// The `todos:` of a plan, as Cursor writes them.
fn in_front_matter(document: &Document) -> Option<Vec<Record>> {
    let lines: Vec<&str> = document.lines.iter().map(|line| line.raw.as_str()).collect();
    let (_closing_rule, fields) = lines[..hidden::front_matter_length(&lines)].split_last()?;
    // The other fields are prose, which is often not valid YAML.
    let below = &fields[fields.iter().position(|line| line.trim_end() == "todos:")? + 1..];
    let own = below.split(|line| line.starts_with(char::is_alphabetic)).next()?;
    let mut todos: Vec<Value> = serde_saphyr::from_str(&own.join("\n")).ok()?;
    // The id is a slug of the title.
    for todo in todos.iter_mut().filter_map(Value::as_object_mut) {
        todo.shift_remove("id");
    }
    json::records_in(&serde_json::json!({ "todos": todos }))
}

/// `<task>` elements with a `<name>`, as GSD writes them. They hold shell and Markdown, so they are
/// not XML.
fn in_elements(document: &Document) -> Option<List> {
    let nodes = Vec::from_iter(document.nodes().skip_while(|node| !opens_task(node)));
    List::new(nodes.chunk_by(|_, next| !opens_task(next)).filter_map(element), false)
}

fn opens_task(line: &Node) -> bool {
    line.kind == Kind::Text
        && ["<task>", "<task "].iter().any(|tag| line.raw.trim_start().starts_with(tag))
}

fn element(lines: &[Node]) -> Option<Item> {
    let text = step::raw_text(lines);
    let body = text.split_once('>')?.1.split("</task>").next()?;
    // A checkpoint for a person has no name.
    let name = ["name", "title", "what-built", "decision"].iter().find_map(|tag| {
        let (_, rest) = body.split_once(&format!("<{tag}>"))?;
        Some(rest.split_once(&format!("</{tag}>"))?.0)
    })?;
    let text = one_line(&Marker::read(name).title());
    (!text.is_empty()).then(|| Item { text, detail: body.trim_matches('\n').trim_end().to_owned() })
}

/// The rows of the tables that have a column for the task and one for its status.
pub fn in_tables(document: &Document) -> Vec<Record> {
    let tables = document.lines.chunk_by(|first, second| first.is_row() && second.is_row());
    tables.filter_map(table).flatten().collect()
}

fn table(lines: &[Line]) -> Option<Vec<Record>> {
    let [header, _underline, rows @ ..] = lines else {
        return None;
    };
    let names = cells(header);
    let task = column(&names, &TASK_COLUMNS)?;
    let status = column(&names, &STATUS_COLUMNS)?;
    let title = column(&names, &TITLE_COLUMNS);
    let records = rows.iter().filter_map(|row| {
        let cells = cells(row);
        let title = title.and_then(|title| cells.get(title)).unwrap_or(&"");
        let text = one_line(&format!("{} {title}", cells.get(task)?));
        let is_done = cells.get(status).is_some_and(|status| is_done_status(status));
        Some(Record { item: Item { text, detail: row.raw.clone() }, number: None, is_done })
    });
    Some(records.filter(|record| !record.item.text.is_empty()).collect())
}

fn cells(row: &Line) -> Vec<&str> {
    let cells = pattern!(r"\|((?:\\\||[^|])*)").captures_iter(&row.raw);
    cells.map(|cell| cell.extract::<1>().1[0].trim().trim_matches('*')).collect()
}

fn column(names: &[&str], wanted: &[&str]) -> Option<usize> {
    names.iter().position(|name| wanted.contains(&name.to_lowercase().as_str()))
}
