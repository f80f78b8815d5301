//! Tasks as the rows of a Markdown table that has a column for the task and one for its status.

use super::line::{Kind, Line};
use super::outline::Outline;
use super::tasks::{Record, is_done_status};
use super::{Item, step};

const TASK_COLUMNS: [&str; 5] = ["task", "tasks", "step", "todo", "task id"];
const TITLE_COLUMNS: [&str; 4] = ["description", "what", "title", "action"];
const STATUS_COLUMNS: [&str; 5] = ["status", "done", "completed", "complete", "state"];

pub fn records(outline: &Outline) -> Vec<Record> {
    outline
        .lines
        .chunk_by(|first, second| is_row(first) && is_row(second))
        .filter_map(table)
        .flatten()
        .collect()
}

fn is_row(line: &Line) -> bool {
    line.kind == Kind::Text && line.raw.trim_start().starts_with('|')
}

fn table(lines: &[Line]) -> Option<Vec<Record>> {
    let [header, _underline, rows @ ..] = lines else {
        return None;
    };
    let names = cells(header);
    let (task, status) = (column(&names, &TASK_COLUMNS)?, column(&names, &STATUS_COLUMNS)?);
    let title = column(&names, &TITLE_COLUMNS);
    Some(rows.iter().filter_map(|row| record(row, task, title, status)).collect())
}

fn cells<'a>(line: &Line<'a>) -> Vec<&'a str> {
    let row = &line.raw.trim()[1..];
    let mut cells = Vec::new();
    let mut start = 0;
    for (at, _) in row.match_indices('|').filter(|(at, _)| !row[..*at].ends_with('\\')) {
        cells.push(&row[start..at]);
        start = at + 1;
    }
    cells.push(&row[start..]);
    cells.into_iter().map(|cell| cell.trim().trim_matches('*')).collect()
}

fn column(names: &[&str], wanted: &[&str]) -> Option<usize> {
    names.iter().position(|name| wanted.contains(&name.to_lowercase().as_str()))
}

fn record(row: &Line, task: usize, title: Option<usize>, status: usize) -> Option<Record> {
    let cells = cells(row);
    let title = title.and_then(|title| cells.get(title)).unwrap_or(&"");
    let text = step::one_line(&format!("{} {title}", cells.get(task)?));
    if text.is_empty() {
        return None;
    }
    let is_done = cells.get(status).is_some_and(|status| is_done_status(status));
    Some(Record { item: Item { text, detail: row.raw.to_owned() }, number: None, is_done })
}
