//! The `checklist` check: every Markdown task is ticked, and none has been dropped.

use anyhow::Result;

use super::{Bench, Finding, markdown};
use crate::report::text::count;
use crate::workflow::Check;

#[derive(Debug, PartialEq, Eq)]
struct Item {
    text: String,
    is_ticked: bool,
}

pub fn check(bench: &mut Bench, check: &Check, path: &str) -> Result<Finding> {
    let items = match bench.document(path) {
        Ok(text) => parse(&text),
        Err(finding) => return Ok(finding.advise("Write it as Markdown tasks: `- [ ] what to do`.")),
    };
    let seen = bench.seen(check);
    let (gone, new) = reconcile(seen, &items);
    seen.extend(new);
    let open = items.iter().filter(|item| !item.is_ticked).map(|item| item.text.clone());
    let lacking: Vec<String> =
        open.chain(gone.iter().map(|text| format!("{text} (removed from the list; put it back)"))).collect();
    let total = (items.len() + gone.len()) as u64;
    let progress = format!("{} of {} ticked", total - lacking.len() as u64, count(total, "task"));
    Ok(match (total, lacking.is_empty()) {
        (0, _) => Finding::failed(format!("{path} holds no tasks")).advise("Write each as `- [ ] what to do`."),
        (_, true) => Finding::passed(progress),
        (_, false) => Finding::failed(progress).lacking(lacking).advise("Do each task, then tick it: `- [x]`."),
    })
}

pub fn tasks(text: &str) -> Vec<String> {
    parse(text).into_iter().map(|item| item.text).collect()
}

fn parse(text: &str) -> Vec<Item> {
    let mut is_code = false;
    let item = |line: &str| {
        is_code ^= markdown::is_fence(line);
        let line = line.trim_start_matches(|c: char| c == '>' || c.is_whitespace());
        let boxed = markdown::after_bullet(line).unwrap_or(line.trim_start_matches(['-', '*']));
        let (is_ticked, text) = markdown::after_box(boxed).filter(|_| !is_code)?;
        Some(Item { text: text.split_whitespace().collect::<Vec<_>>().join(" "), is_ticked })
    };
    text.lines().filter_map(item).collect()
}

/// The tasks once seen that no item stands for, and the items not seen before. Letter case,
/// emphasis and a note added at the end leave a task the same.
fn reconcile(seen: &[String], items: &[Item]) -> (Vec<String>, Vec<String>) {
    let key = |text: &str| text.to_lowercase().replace(['*', '~', '`'], "");
    let mut unclaimed: Vec<(String, &Item)> = items.iter().map(|item| (key(&item.text), item)).collect();
    let mut gone = seen.to_vec();
    let extends =
        |now: &str, then: &str| now.strip_prefix(then).is_some_and(|note| !note.starts_with(char::is_alphanumeric));
    for is_same in [&(|now: &str, then: &str| now == then) as &dyn Fn(&str, &str) -> bool, &extends] {
        gone.retain(|then| {
            let then = key(then);
            let found = unclaimed.iter().position(|(now, _)| is_same(now, &then));
            found.map(|index| unclaimed.remove(index)).is_none()
        });
    }
    (gone, unclaimed.into_iter().map(|(_, item)| item.text.clone()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_are_found_under_any_bullet_but_not_in_code_or_links() {
        let text = "# Plan\n* [X] one\n  1. [ ] two\n-[] three\n- [-] four\n- [a](link)\n```\n- [ ] sample\n```\n";
        let found: Vec<_> = parse(text).into_iter().map(|item| (item.text, item.is_ticked)).collect();
        let expected = [("one", true), ("two", false), ("three", false), ("four", false)];
        assert_eq!(found, expected.map(|(text, is_ticked)| (text.to_owned(), is_ticked)));
    }

    #[test]
    fn a_note_keeps_a_task_but_a_longer_number_does_not() {
        let seen = ["Step 1".to_owned(), "Step 2".to_owned()];
        let (gone, new) = reconcile(&seen, &parse("- [x] step 10\n- [x] **Step 2** (in a.rs)"));
        assert_eq!((gone, new), (vec!["Step 1".to_owned()], vec!["step 10".to_owned()]));
    }
}
