//! The `checklist` check: every task is ticked, and none has been dropped.

mod files;
mod matching;

use anyhow::Result;

use self::matching::Match;
use crate::gate::context::document;
use crate::gate::{Context, Finding, Update};
use crate::parse::lists::tasks::{self, Task};
use crate::project::store::Project;
use crate::report::text::count;
use crate::rules::policy::Scope;
use crate::rules::workflow::Check;

const HOW_TO_WRITE: &str = "Write it as Markdown tasks: `- [ ] what to do`.";
const HOW_TO_WRITE_JSON: &str =
    r#"Write it as a list of tasks: `[{"title": "what to do", "passes": false}]`."#;

/// The tasks of every file that a check names.
#[derive(Default)]
struct Checklist {
    tasks: Vec<Task>,
    /// For each task, the file that it is in.
    files: Vec<String>,
}

pub fn check(context: &Context, check: &Check, path: &str) -> Finding {
    let mut seen = context.seen(check);
    match read(context, path) {
        Ok(list) => compare(context, path, &list, &mut seen).updating([Update::Seen(seen)]),
        Err(finding) => *finding,
    }
}

/// The tasks that are required now, after those that were before.
pub fn required(context: &Context, check: &Check, path: &str) -> Result<Vec<String>, Box<Finding>> {
    let mut seen = context.seen(check);
    compare(context, path, &read(context, path)?, &mut seen);
    Ok(seen)
}

/// Adds the list's new tasks to `seen`.
fn compare(context: &Context, path: &str, list: &Checklist, seen: &mut Vec<String>) -> Finding {
    let matches = matching::find(seen, &list.tasks);
    // What was once required stays so, even if it is now marked as optional or commented out.
    let mut was_seen = vec![false; list.tasks.len()];
    let mut gone = Vec::new();
    let mut notes = Vec::new();
    for (text, found) in seen.iter().zip(matches) {
        let Some(Match { index, is_reworded }) = found else {
            gone.push(format!("{text} (removed from the list; put it back)"));
            continue;
        };
        was_seen[index] = true;
        if is_reworded {
            notes.push(format!("\"{text}\" was reworded as \"{}\"", list.tasks[index].text));
        }
    }
    let required: Vec<usize> =
        (0..list.tasks.len()).filter(|at| was_seen[*at] || list.tasks[*at].is_required).collect();
    seen.extend(
        required.iter().filter(|at| !was_seen[**at]).map(|at| list.tasks[*at].text.clone()),
    );

    let total = required.len() + gone.len();
    if total == 0 {
        let advice =
            if is_json(path) { HOW_TO_WRITE_JSON } else { "Write each as `- [ ] what to do`." };
        return Finding::failed(format!("{path} holds no tasks")).advise(advice);
    }
    let open: Vec<usize> = required.into_iter().filter(|at| !list.tasks[*at].is_ticked).collect();
    let progress =
        format!("{} of {} ticked", total - open.len() - gone.len(), count(total, "task"));
    if open.is_empty() && gone.is_empty() {
        return Finding::passed(progress).noting(notes);
    }
    let advice = how_to_tick(context, open.first().map_or(path, |at| &list.files[*at]));
    let lacking = open.iter().map(|at| list.name(*at, path)).chain(gone);
    Finding::failed(progress).lacking(lacking).advise(advice).noting(notes)
}

impl Checklist {
    /// With its file, if the check gives only a glob.
    fn name(&self, index: usize, path: &str) -> String {
        let text = &self.tasks[index].text;
        let file = &self.files[index];
        if file == path { text.clone() } else { format!("{file}: {text}") }
    }
}

fn read(context: &Context, path: &str) -> Result<Checklist, Box<Finding>> {
    let how_to_write = if is_json(path) { HOW_TO_WRITE_JSON } else { HOW_TO_WRITE };
    let files = files::named_by(&context.project.root, path)
        .map_err(|error| Finding::failed(format!("{path} cannot be read: {error:#}")))?;
    if files.is_empty() {
        return Err(Box::new(
            Finding::failed(format!("no file matches {path}")).advise(how_to_write),
        ));
    }
    let mut list = Checklist::default();
    for file in files {
        let text = context.document(&file).map_err(|finding| finding.advise(how_to_write))?;
        let tasks = tasks::read(&text);
        if tasks.is_empty()
            && is_json(&file)
            && let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(&text)
        {
            return Err(Box::new(
                Finding::failed(format!("{file} is not JSON: {error}")).advise(how_to_write),
            ));
        }
        list.tasks.extend(tasks);
        list.files.resize(list.tasks.len(), file);
    }
    Ok(list)
}

fn is_json(path: &str) -> bool {
    path.ends_with(".json")
}

fn how_to_tick(context: &Context, file: &str) -> String {
    if Scope::of(context.workflow, context.run).forbids(file).is_some() {
        return format!(
            "This state may not write {file}, so a person has to tick it. \
             Do each task, then say so with `agnt claim blocked \"REASON\"`."
        );
    }
    if is_json(file) {
        return r#"Do each task, then mark it in its own field: `"passes": true` or `"status": "done"`."#.to_owned();
    }
    "Do each task, then tick it: `- [x]`.".to_owned()
}

pub fn tasks(text: &str) -> Vec<String> {
    tasks::read(text).into_iter().filter(|task| task.is_required).map(|task| task.text).collect()
}

/// None if a file cannot be read.
pub fn checklist_tasks(project: &Project, pattern: &str) -> Option<Vec<Task>> {
    let read = |file: &String| document(project, file).ok();
    let texts: Option<Vec<String>> =
        files::named_by(&project.root, pattern).ok()?.iter().map(read).collect();
    Some(texts?.iter().flat_map(|text| tasks::read(text)).collect())
}

/// Drops from `seen` the tasks that a person took off the list, in changing it from `before` to
/// `after`.
pub fn forget_removed(seen: &mut Vec<String>, before: &[Task], after: &[Task]) {
    let texts: Vec<String> = before.iter().map(|task| task.text.clone()).collect();
    // Commenting a task out, or making it optional, also takes it off.
    let is_kept: Vec<bool> = matching::find(&texts, after)
        .into_iter()
        .zip(before)
        .map(|(found, task)| {
            found.is_some_and(|found| after[found.index].is_required || !task.is_required)
        })
        .collect();
    let mut matches = matching::find(seen, before).into_iter();
    seen.retain(|_| matches.next().flatten().is_none_or(|found| is_kept[found.index]));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_edit(seen: &[&str], before: &str, after: &str) -> Vec<String> {
        let mut seen = seen.iter().map(|text| (*text).to_owned()).collect();
        forget_removed(&mut seen, &tasks::read(before), &tasks::read(after));
        seen
    }

    #[test]
    fn a_task_that_a_person_deletes_is_forgotten() {
        assert_eq!(
            after_edit(&["one", "two"], "- [ ] one\n- [x] two (in a.rs)", "- [x] one"),
            ["one"]
        );
    }

    #[test]
    fn a_task_that_a_person_comments_out_is_forgotten() {
        assert_eq!(
            after_edit(&["one", "two"], "- [ ] one\n- [ ] two", "- [ ] one\n<!--\n- [ ] two\n-->"),
            ["one"]
        );
    }

    #[test]
    fn a_task_that_was_already_missing_stays_required() {
        assert_eq!(
            after_edit(&["one", "two", "three"], "- [ ] one\n- [ ] two", "- [ ] one"),
            ["one", "three"]
        );
    }

    #[test]
    fn deleting_one_of_two_equal_tasks_forgets_one() {
        assert_eq!(
            after_edit(&["commit", "commit"], "- [ ] commit\n- [ ] commit", "- [ ] commit"),
            ["commit"]
        );
    }
}
