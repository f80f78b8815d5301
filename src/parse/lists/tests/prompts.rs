use super::titles;
use crate::parse::lists::in_prompt;

#[track_caller]
fn check(prompt: &str, expected: &[&str]) {
    assert_eq!(titles(in_prompt(prompt)), expected, "{prompt}");
}

#[test]
fn every_spelling_of_a_number_gives_the_same_steps() {
    let spellings = "N. T|N) T|(N) T|N: T|N - T|N- T|N.T|N)T|N.) T|[N] T|#N T|N/ T|N\\. T|N.\tT|N.\u{a0}T|**N.** T|\
        **N. T**|N. **T**|**N**. T|Step N: T|step N - T|**Step N:** T|**Step N**: T|**Step N: T**|Task #N. T|1. T|1)T|\
        - Step N: T|N. Step N: T|### N. T|## Step N: T|## 🔧 Step N — T|1.N T|N、T|（N）T|第N步：T|N. [ ] T|Step N:\nT|\
        N. T\n-----|• T|•T|-T|* T|+ T|– T|- [ ] T|[ ] T|☐ T|- **[ ] T**|### [ ] T";
    let expected = ["Add `mul`", "Add div", "Add pow"];
    for spelling in spellings.split('|') {
        let lines = expected.iter().zip(1..).map(|(title, number)| {
            spelling.replace('N', &number.to_string()).replace("Task", "task").replace('T', title)
        });
        let lines: Vec<String> = lines.collect();
        check(&format!("Do these:\n\n{}\n\nThanks.", lines.join("\n\n")), &expected);
        if !spelling.contains("--") {
            check(&lines.join("\n"), &expected);
        }
    }
}

#[test]
fn letters_and_other_numerals_number_steps() {
    for prompt in [
        "a) x\nb) y",
        "A. x\nB. y",
        "(i) x\n(ii) y",
        "１．x\n２．y",
        "一、x\n二、y",
        "① x\n② y",
        "1️⃣ x\n2️⃣ y",
    ] {
        check(prompt, &["x", "y"]);
    }
}

#[test]
fn too_few_items_are_no_list() {
    for prompt in ["1. x", "- [ ] x", "- x\n- y", "- [x] x\n- [x] y"] {
        check(prompt, &[]);
    }
}

#[test]
fn nested_lines_are_detail() {
    let list =
        in_prompt("1. Add x\n   - in a.rs\n\n   ```\n   2. no\n   ```\n2. Add y\nDo not push.")
            .unwrap();
    let details: Vec<&str> = list.items.iter().map(|item| item.detail.as_str()).collect();
    assert_eq!(details, ["   - in a.rs\n\n   ```\n   2. no\n   ```", ""]);
}

#[test]
fn unindented_lines_between_two_numbers_are_detail() {
    for between in [
        "- a\n- b",
        "\n- a\n- b\n",
        "a) p\nb) q",
        "1.1 p\n1.2 q",
        "\nNotes:\n- a\n",
        "```\nls\n```",
    ] {
        check(&format!("1. Add x\n{between}\n2. Add y"), &["Add x", "Add y"]);
    }
}

#[test]
fn a_nested_count_may_pass_the_number_of_the_last_step() {
    check("1. x\n2. y\n   1. p\n   2. q\n   3. r", &["x", "y"]);
}

#[test]
fn a_list_may_start_on_the_line_that_introduces_it() {
    check("Please do these: 1. x\n2. y\n3. z", &["x", "y", "z"]);
}

#[test]
fn a_wrapped_title_is_joined() {
    check("1. Rename the\n   old flag\n2. Add y\nthanks", &["Rename the old flag", "Add y"]);
}

#[test]
fn a_paste_may_lose_its_first_indent() {
    check("1. x\n    2. y\n    3. z", &["x", "y", "z"]);
}

#[test]
fn several_lists_are_all_steps() {
    for (first, second) in [
        ("## Backend", "## Frontend"),
        ("**API**", "**UI**"),
        ("API:", "UI:"),
        ("A\n===", "\nB\n==="),
    ] {
        check(&format!("{first}\n1. a\n2. b\n{second}\n1. c"), &["a", "b", "c"]);
        check(&format!("{first}\n- a\n- b\n{second}\n- c"), &["a", "b", "c"]);
    }
}

#[test]
fn a_list_under_a_label_for_talk_is_no_steps() {
    let labels = "Context:|## Constraints|**Notes**|Open questions:|Here are the steps to reproduce:|Repro|\
        Do not change:|What I tried:|Out of scope:|How to reproduce it:|Questions for you:|I did the following:|Some context:";
    for label in labels.split('|') {
        check(&format!("{label}\n- p\n- q\n- r\n\nPlease do these:\n1. x\n2. y"), &["x", "y"]);
        check(&format!("1. x\n2. y\n\n{label}\n1. p\n2. q"), &["x", "y"]);
    }
}

#[test]
fn a_request_that_ends_like_such_a_label_keeps_its_steps() {
    let labels = "Fix these review notes:|## Release notes|We need the following logs:|Context: it is slow. Do these:|\
        Don't forget:|Requirements:|Goals:|It shows in the logs";
    for label in labels.split('|') {
        check(&format!("{label}\n1. x\n2. y"), &["x", "y"]);
    }
}

#[test]
fn numbering_may_go_on_under_a_new_label() {
    check("Context:\n1. p\n2. q\nTasks:\n3. x\n4. y", &["x", "y"]);
}

#[test]
fn bullets_that_only_group_give_way_to_their_items() {
    check("- Backend:\n  - a\n  - b\n- Frontend:\n  - c", &["a", "b", "c"]);
}

#[test]
fn pasted_output_is_no_list() {
    let pastes = [
        "> 1. a\n> 2. b",
        "@@ -1,3 +0,0 @@\n- a\n- b\n- c",
        "- a\n- b\n+ c",
        "12: let a\n13: let b\n14: let c",
        "10:30 up\n10:31 down",
        "1.2.3 is out\n1.txt\n2.txt",
        "/**\n * a\n * b\n * c\n */",
        "-rw-r--r-- 1 dev a\n-rw-r--r-- 1 dev b\n-rw-r--r-- 1 dev c",
        "Fix 2 bugs\nFix 3 tests",
    ];
    for paste in pastes {
        check(paste, &[]);
    }
}

#[test]
fn questions_are_steps_only_if_they_ask_for_work() {
    check("1. Why is it slow?\n2. Is it cached?", &[]);
    check("1. Can you add x?\n2. Why not y?", &["Can you add x?", "Why not y?"]);
}

#[test]
fn a_pasted_plan_gives_only_its_steps() {
    check(
        "# Plan\n## Files\n- a\n- b\n- c\n## Step 1: x\n1. p\n## Step 2: y\n## Verification\n1. q",
        &["x", "y"],
    );
}

#[test]
fn only_a_list_with_boxes_says_so() {
    assert!(in_prompt("- [ ] x\n- [ ] y").unwrap().has_boxes);
    assert!(!in_prompt("1. x\n2. y").unwrap().has_boxes);
}
