//! The files that a prompt names, and whether one of them is the job.

use super::document::Document;
use super::{List, file, in_task_file, plan};
use crate::parse::patterns::pattern;

const MOST_NAMES: usize = 20;

pub struct Mention<'a> {
    /// In a script without spaces, the words before the name are part of it.
    pub name: &'a str,
    /// The prompt says to carry the file out.
    pub is_order: bool,
}

pub fn mentions(prompt: &str) -> impl Iterator<Item = Mention<'_>> {
    let names = pattern!(
        r#"["'`]([^"'`\n]+\.(?i-u:md|markdown|json[cl]?|txt))["'`]"#,
        r#"|([^\s"'`@(\[<]+?\.(?i-u:md|markdown|json[cl]?|txt))(?-u:\b)"#,
    );
    let forbids = pattern!(
        r"(?i-u:(?:don't|do not|never) (?:touch|edit|change|read|use|do|implement|execute)|ignore|leave) \W?$"
    );
    let orders = pattern!(r"(?i-u:\b(?:implement|execute|do|work through|plan (?:in|at)):? )\W?$");
    let names = names
        .captures_iter(prompt)
        .filter_map(|found| found.get(1).or(found.get(2)))
        .take(MOST_NAMES);
    names.filter(|name| !forbids.is_match(&prompt[..name.start()])).map(|name| Mention {
        name: name.as_str(),
        is_order: orders.is_match(&prompt[..name.start()]),
    })
}

/// A README may have a roadmap or a tutorial, and is mostly named for other reasons.
pub fn may_hold_tasks(path: &str, prompt: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_ascii_lowercase();
    let is_instructions = pattern!(
        r"^(?:claude|agents?|gemini|skill|contributing)\b|instructions\.md$|template\.md$"
    )
    .is_match(&name);
    let is_manual = name.starts_with("readme") || name.starts_with("changelog");
    let speaks_of_tasks =
        pattern!(r"(?i-u)\b(?:tasks|to-?dos?|boxes|checklist|roadmap)\b").is_match(prompt);
    !is_instructions && (!is_manual || speaks_of_tasks)
}

/// A file that is only named may be any document, so numbers alone do not make it the job.
pub fn steps(path: &str, text: &str, is_order: bool) -> Option<List> {
    let document = Document::new(text);
    if !is_order && !plan::is_plan(path, &document) && !has_open_tasks(&document) {
        log::debug!(
            "`{path}` gives no steps: it is only named, and is no plan and has no open tasks"
        );
        return None;
    }
    in_task_file(path, text)
}

/// A manual has Step headings too.
fn has_open_tasks(document: &Document) -> bool {
    let marked = file::headings_and_boxes(document);
    let mut numbers = marked.iter().filter_map(|node| node.number);
    file::steps(document).is_some_and(|list| {
        list.has_boxes || marked.is_empty() || numbers.any(|number| number.is_task())
    })
}
