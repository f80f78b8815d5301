mod files;
mod plans;
mod prompts;
mod questions;
mod ticked;

use proptest::prelude::*;
use serde::Deserialize;

use super::*;

fn titles(list: Option<List>) -> Vec<String> {
    list.into_iter().flat_map(|list| list.items).map(|item| item.text).collect()
}

fn in_named_file(text: &str) -> Option<List> {
    named::steps("docs/file.md", text, false)
}

fn in_task_file(text: &str) -> Option<List> {
    super::in_task_file("job.md", text)
}

/// The counts are model-labelled. Where there are two, either is right.
#[derive(Deserialize)]
struct Sample {
    shape: String,
    given_as: String,
    text: String,
    steps: Vec<usize>,
}

fn check_samples(respell: fn(&str) -> String) {
    for line in include_str!("../../../../tests/fixtures/lists/task-lists.jsonl").lines() {
        let sample: Sample = serde_json::from_str(line).unwrap();
        let readers: [fn(&str) -> Option<List>; 2] = match sample.given_as.as_str() {
            "prompt" => [in_prompt, in_prompt],
            "plan" => [in_plan, in_task_file],
            _ => [in_named_file, in_task_file],
        };
        for read in readers {
            let found = titles(read(&respell(&sample.text)));
            assert!(sample.steps.contains(&found.len()), "{}: {found:?}", sample.shape);
        }
    }
}

#[test]
fn every_sample_gives_its_count() {
    check_samples(str::to_owned);
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    check_samples(|text| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
}

#[test]
fn a_uniform_indent_changes_nothing() {
    check_samples(|text| text.lines().map(|line| format!("    {line}\n")).collect());
    check_samples(|text| text.lines().map(|line| format!("\t{line}\n")).collect());
}

#[test]
fn blank_lines_between_items_change_nothing() {
    check_samples(|text| text.replace("\n- ", "\n\n- ").replace("\n2.", "\n\n2."));
}

#[test]
fn a_hundred_thousand_items_are_all_found() {
    let text: String = (1..=100_000).map(|number| format!("{number}. Do it\n")).collect();
    assert_eq!(titles(in_prompt(&text)).len(), 100_000);
}

const PIECES: &str = "([ \t]{0,4}(#{1,3} |- |\\+ |> |[12]\\. |1\\.1 |a\\) |Step 1:|Phase 2|第一步|\\*\\*|\\[ \\]|\\[x\\]|☐|\
    ```|```md|~~~|<!--|-->|---|===|\\||<task>|<name>|</name>|Notes:|Changes|Tests|Plan|Rollout|todos:|é|x|\\PC){0,3}(\n|\r\n|\r)){0,14}";

proptest! {
    #[test]
    fn any_text_gives_titles_of_one_line(text in prop_oneof![PIECES, any::<String>()]) {
        let lists = [in_prompt(&text), in_plan(&text), in_named_file(&text), in_task_file(&text)];
        for list in lists.into_iter().flatten() {
            prop_assert!(!list.items.is_empty());
            prop_assert!(list.items.iter().all(|item| !item.text.is_empty() && !item.text.contains(['\n', '\r'])));
        }
        prop_assert_eq!(ticked_between(&text, &text), None);
        prop_assert!(super::questions::count(&text) <= text.len());
        prop_assert!(tasks::read(&text).iter().all(|task| !task.text.contains('\n')));
    }
}
