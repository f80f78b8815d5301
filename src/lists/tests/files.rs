use super::titles;
use crate::lists::{in_named_file, in_task_file, tasks};

#[track_caller]
fn check(file: &str, expected: &[&str]) {
    assert_eq!(titles(in_named_file(file)), expected, "{file}");
}

#[test]
fn a_plain_list_counts_only_in_a_file_given_as_the_job() {
    check("1. x\n2. y", &[]);
    assert_eq!(titles(in_task_file("1. x\n2. y")), ["x", "y"]);
}

#[test]
fn a_finished_task_file_has_no_steps() {
    assert_eq!(in_task_file("# Tasks\n- [x] a\n- [x] b\n- [x] c\n## Implementation strategy\n1. p\n2. q"), None);
}

#[test]
fn a_title_keeps_its_id_and_loses_its_number() {
    check(
        "- [ ] T002 [P] Add `x`\n- [ ] 3. **Add y**\n- [ ] **Task 4:** Add z",
        &["T002 [P] Add `x`", "Add y", "Add z"],
    );
}

#[test]
fn numbered_subtasks_are_detail_even_without_an_indent() {
    check("- [ ] 1. x\n- [ ] 1.1 p\n- [ ] 1.2 q\n- [ ] 2. y", &["x", "y"]);
}

#[test]
fn an_open_box_under_a_ticked_one_is_a_step() {
    check("- [x] a\n  - [x] b\n  - [ ] x", &["x"]);
}

#[test]
fn boxes_under_a_heading_that_sounds_like_talk_are_still_steps() {
    check("## API\n- [ ] x\n## Logs\n- [ ] y\n## Questions\n- [ ] Why?", &["x", "y"]);
}

#[test]
fn optional_tasks_are_not_steps() {
    check("- [ ] x\n- [ ]* a\n  - [ ] b\n- [ ] c (optional)\n## Nice to have\n- [ ] d", &["x"]);
}

#[test]
fn wrongly_nested_fences_hide_only_what_they_quote() {
    for quoted in ["```sh\nls\n```\n### Task 9: no", "Say:\n\n```\ntext\n# Title\n```\n- [ ] no"] {
        check(&format!("### Task 1: x\n```markdown\n{quoted}\n```\n### Task 2: y\n```sh\nls\n```"), &["x", "y"]);
    }
}

#[test]
fn an_unclosed_fence_hides_nothing_before_the_next_block() {
    for (first, second) in [("```", "```"), ("```sh", "```"), ("```sh", "```sh"), ("```", "```sh")] {
        check(&format!("{first}\nls\n- [ ] x\n{second}\nls\n```\n- [ ] y"), &["x", "y"]);
    }
}

#[test]
fn json_tasks_come_in_many_shapes() {
    let files = [
        r#"{"main": {"tasks": [{"id": 1, "title": "a", "status": "done"}, {"id": 2, "title": "x", "status": "pending"}]}}"#,
        r#"[{"category": "ui", "description": "x", "steps": ["p"], "passes": false}]"#,
        r#"{"features": [{"name": "a", "done": true}, {"name": "x", "done": false}]}"#,
        r#"{"phases": [{"title": "p", "status": "pending", "tasks": [{"title": "x"}]}]}"#,
        r#"{"todos": [{"content": "x", "status": "in_progress"}]}"#,
        r#"{"tasks": ["x"]}"#,
        "{\"title\": \"a\", \"status\": \"closed\"}\n{\"title\": \"x\", \"status\": \"open\"}",
    ];
    for file in files {
        check(file, &["x"]);
    }
}

#[test]
fn other_json_holds_no_tasks() {
    check(r#"{"tasks": [{"label": "build", "description": "Build", "command": "make"}]}"#, &[]);
    check(r#"{"orders": [{"name": "Ann", "status": "pending"}], "features": [{"title": "Fast"}]}"#, &[]);
}

#[test]
fn a_table_gives_its_open_rows() {
    check("| Task | What | Done |\n|-|-|-|\n| T1 | a | ✅ |\n| T2 | x \\| y | |", &["T2 x \\| y"]);
}

#[test]
fn a_task_element_gives_its_name() {
    check("<task type=\"auto\">\n<name>Task 1: x</name>\n<verify>a && b</verify>\n</task>", &["x"]);
}

#[test]
fn checklist_tasks_are_found_under_any_bullet_but_not_in_code_or_links() {
    let text = "* [X] one\n  1. [ ] 2. two\n-[] three\n> - [-] four\n- [a](link)\n```\n- [ ] sample\n```\n";
    let found: Vec<_> = tasks::read(text).into_iter().map(|task| (task.text, task.is_ticked)).collect();
    let expected = [("one", true), ("2. two", false), ("three", false), ("four", false)];
    assert_eq!(found, expected.map(|(text, is_ticked)| (text.to_owned(), is_ticked)));
}
