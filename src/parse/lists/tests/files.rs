use super::{in_named_file, in_task_file, titles};
use crate::parse::lists::json::{self, Syntax};
use crate::parse::lists::{named, tasks};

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
    assert_eq!(
        in_task_file("# Tasks\n- [x] a\n- [x] b\n- [x] c\n## Implementation strategy\n1. p\n2. q"),
        None
    );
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
        check(
            &format!("### Task 1: x\n```markdown\n{quoted}\n```\n### Task 2: y\n```sh\nls\n```"),
            &["x", "y"],
        );
    }
}

#[test]
fn an_unclosed_fence_hides_nothing_before_the_next_block() {
    for (first, second) in [("```", "```"), ("```sh", "```"), ("```sh", "```sh"), ("```", "```sh")]
    {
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
    check(
        r#"{"orders": [{"name": "Ann", "status": "pending"}], "features": [{"title": "Fast"}]}"#,
        &[],
    );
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
    let found: Vec<_> =
        tasks::read(text).into_iter().map(|task| (task.text, task.is_ticked)).collect();
    let expected = [("one", true), ("2. two", false), ("three", false), ("four", false)];
    assert_eq!(found, expected.map(|(text, is_ticked)| (text.to_owned(), is_ticked)));
}

#[test]
fn a_named_file_is_a_plan_by_its_name_its_title_or_the_order_to_do_it() {
    let list = "1. x\n2. y";
    for path in [
        "docs/plan.md",
        "IMPLEMENTATION_PLAN.MD",
        "docs/plans/cache.md",
        "a.plan.md",
        "实施计划.md",
    ] {
        assert_eq!(titles(named::steps(path, list, false)), ["x", "y"], "{path}");
    }
    check(&format!("# Cache: implementation plan\n{list}"), &["x", "y"]);
    assert_eq!(titles(named::steps("docs/cache.md", list, true)), ["x", "y"]);
}

#[test]
fn a_manual_is_not_the_job() {
    for manual in [
        "# Install\n## Steps\n1. a\n2. b",
        "## 1. a\n## 2. b",
        "# Install\n## Step 1: a\n## Step 2: b",
    ] {
        for path in ["docs/install.md", "docs/planets.md", "/home/plan/docs/pricing-plans.md"] {
            assert_eq!(named::steps(path, manual, false), None, "{path}: {manual}");
        }
    }
}

#[test]
fn a_prompt_names_files_in_any_script_and_orders_some() {
    let prompt = "按照a.md和b.MD执行. Implement @docs/c.md, ignore d.md, and fix the typo in `e f.md`. Not g.mdx";
    let found: Vec<_> =
        named::mentions(prompt).map(|mention| (mention.name, mention.is_order)).collect();
    assert_eq!(
        found,
        [("按照a.md", false), ("和b.MD", false), ("docs/c.md", true), ("e f.md", false)]
    );
}

#[test]
fn notes_above_a_backlog_do_not_replace_it() {
    check("## How to work\n1. Pick one\n2. Tick it\n## Open\n- [ ] x\n- [ ] y", &["x", "y"]);
    check("# TODO\n1. Pick one\n2. Tick it\n## Backlog\n- [ ] x\n- [ ] y", &["x", "y"]);
    check("## Approach\n1. p\n2. q\n## API\n- [ ] x\n## UI\n- [ ] y", &["x", "y"]);
    check("## 1. API\n- [ ] 1.1 x\n## 2. UI\n- [ ] 2.1 y\n## Last\n- [ ] z", &["x", "y", "z"]);
}

#[test]
fn json_may_have_comments_trailing_commas_and_a_fence() {
    check("```json\n{\"tasks\": [\"x\"]}\n```\n", &["x"]);
    check("{\"tasks\": [\n{\"title\": \"x\",},\n]}", &["x"]);
    check(
        "\u{feff}// Ours\n/* too */ [ // open\n{\"title\": \"x // y\", \"done\": false}]",
        &["x // y"],
    );
}

#[test]
fn broken_json_is_known_by_its_line() {
    for broken in [
        "{\"tasks\": [\n{\"title\": \"x\"} {\"title\": \"y\"}\n]}",
        "\n{\"tasks\": [{\"title\": \"x",
        "// Ours\n{'tasks': []}",
        "{\ntasks: []}",
        "{\"title\": \"x\"}\n{\"title\" \"y\"}",
        "{\"tasks\": []}\n}",
    ] {
        let syntax = json::parse(broken);
        assert!(
            matches!(&syntax, Syntax::Broken(why) if why.contains("line 2")),
            "{broken}: {syntax:?}"
        );
    }
    assert!(matches!(json::parse(&"[{\"a\":".repeat(100_000)), Syntax::Broken(_)));
}

#[test]
fn text_that_starts_with_a_bracket_is_not_broken_json() {
    for text in [
        "[ ] x\n[ ] y",
        "[] x",
        "[bug](url) x",
        "{{name}} is blank",
        "{\"a\": 1}\nReturn that.",
        "// x\ny",
    ] {
        assert_eq!(json::parse(text), Syntax::OtherText, "{text}");
    }
}
