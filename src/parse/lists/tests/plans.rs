use super::titles;
use crate::parse::lists::{in_plan, in_prompt, in_task_file, named};

#[track_caller]
fn check(plan: &str, expected: &[&str]) {
    assert_eq!(titles(in_plan(plan)), expected, "{plan}");
    if !expected.is_empty() {
        assert_eq!(named::steps("docs/plan.md", plan, false), in_plan(plan), "{plan}");
    }
}

/// Also when it is pasted, or given in a file that is not called a plan.
#[track_caller]
fn check_everywhere(sections: &str, expected: &[&str]) {
    let plan = format!("# Plan: cache it\n{sections}");
    check(&plan, expected);
    assert_eq!(titles(in_prompt(&format!("Implement this:\n\n{plan}"))), expected, "{plan}");
    assert_eq!(titles(in_task_file("job.md", sections)), expected, "{sections}");
}

#[test]
fn headings_called_fix_win_over_a_longer_series() {
    check(
        "## Found\n### 1. a\n### 2. b\n### 3. c\n## Then\n### Fix 1: x\n### Fix 2: y",
        &["x", "y"],
    );
}

#[test]
fn headings_under_changes_win_over_a_longer_series() {
    check("## Found\n### 1. a\n### 2. b\n### 3. c\n## Changes\n### 1. x\n### 2. y", &["x", "y"]);
}

#[test]
fn otherwise_the_longest_series_wins() {
    check("## A\n### 1. a\n### 2. b\n## B\n### 1. x\n### 2. y\n### 3. z", &["x", "y", "z"]);
}

#[test]
fn a_count_that_goes_on_under_another_heading_is_one_series() {
    check("## API\n### 1. x\n### 2. y\n## UI\n### 3. z", &["x", "y", "z"]);
}

#[test]
fn a_phase_gives_way_to_its_steps_if_it_has_any() {
    check("## Phase 1: a\n### Step 1: x\n### Step 2: y\n## Phase 2: z", &["x", "y", "z"]);
}

#[test]
fn numbered_chapters_are_not_steps() {
    check("## 1. Context\n## 2. Changes\n### 2.1 x\n### 2.2 y\n## 3. Verification", &["x", "y"]);
}

#[test]
fn a_step_may_be_named_like_a_chapter() {
    check("## Changes\n### 1. Context\n### 2. Tests", &["Context", "Tests"]);
}

#[test]
fn context_goal_and_verification_are_never_the_job() {
    check(
        "# P\n## Context\n1. a\n2. b\n## Goal\n1. c\n2. d\n## Verification\n### Step 1: e\n- [ ] f",
        &[],
    );
}

#[test]
fn a_title_does_not_set_the_plan_aside() {
    check("# Notes\n## Backend\n1. x\n2. y", &["x", "y"]);
}

#[test]
fn bold_lines_number_steps_and_hold_the_text_below() {
    let list =
        in_plan("## Changes\n**1. x**\n\nWhy.\n\n**2. y**\n\n1. How\n\n## Verification").unwrap();
    let found: Vec<_> =
        list.items.iter().map(|item| (item.text.as_str(), item.detail.as_str())).collect();
    assert_eq!(found, [("x", "Why."), ("y", "1. How")]);
}

#[test]
fn without_numbers_the_parts_of_changes_are_the_steps() {
    check("## Changes\n### `a.rs`\n1. p\n2. q\n### `b.rs`\nText.", &["`a.rs`", "`b.rs`"]);
    check("## Context\n- p\n- q\n## Changes\n- x\n- y", &["x", "y"]);
}

#[test]
fn steps_may_follow_the_context_with_no_heading_of_their_own() {
    let list = crate::parse::lists::in_plan(
        "## Context\nIt is slow.\n\n### Step 1: Cache it\n\n### Step 2: Time it\n\n## Verification\n### Step 1: Look\n",
    );
    assert_eq!(
        Vec::from_iter(list.unwrap().items.into_iter().map(|item| item.text)),
        ["Cache it", "Time it"]
    );
}

#[test]
fn a_checklist_after_the_work_is_not_the_work() {
    for work in
        ["## Steps\n1. x\n2. y", "## 1. x\n## 2. y", "## Changes\n### Step 1: x\n### Step 2: y"]
    {
        for heading in
            ["## Rollout checklist", "## Rollout plan", "## Before merging", "## 上线清单"]
        {
            check_everywhere(
                &format!("{work}\n\n{heading}\n- [ ] a\n- [ ] b\n- [ ] c"),
                &["x", "y"],
            );
        }
    }
    check("# Cache it\n1. x\n2. y\n\nBefore merging:\n- [ ] a", &["x", "y"]);
    check_everywhere("## Changes\n- x\n- y\n## Rollout checklist\n- [ ] a", &["x", "y"]);
    check("## Tasks\n- [ ] x\n- [ ] y\n### Rollout\n- [ ] a", &["x", "y"]);
}

#[test]
fn boxes_that_are_the_work_stay_steps() {
    check("## Approach\n1. p\n2. q\n## Tasks\n- [ ] x\n- [ ] y", &["x", "y"]);
    check("## Tasks\n- [ ] x\n- [ ] y\n## Delivery\n### Phase 1: a\n### Phase 2: b", &["x", "y"]);
    check("## Rollout\n- [ ] x\n- [ ] y", &["x", "y"]);
    check("## Phase 1: a\n- [ ] x\n## Phase 2: b\n- [ ] y\n## Polish\n- [ ] z", &["x", "y", "z"]);
    check(
        "## Phase 1: a\n- [ ] x\n## Phase 2: b\n- [ ] y\n## Acceptance criteria\n- [ ] c",
        &["x", "y"],
    );
}

#[test]
fn in_doubt_both_the_list_and_the_boxes_are_steps() {
    check("## Changes\n- p\n- q\n## Then\n- [ ] x", &["p", "q", "x"]);
    check("## Approach\n1. p\n2. q\n## Progress\n- [x] a\n- [ ] x", &["p", "q", "x"]);
    check("## 1. p\n## 2. q\n## Tasks\n- [ ] x", &["p", "q", "x"]);
    check("## Approach\n1. p\n2. q\n## API\n- [ ] x\n## UI\n- [ ] y", &["p", "q", "x", "y"]);
}

#[test]
fn problems_above_the_work_are_not_the_work() {
    let lists = [
        "## What is wrong\n1. a\n2. b\n3. c",
        "## Problems\n### 1. a\n### 2. b",
        "## Bugs\n### 1. a\n### 2. b",
    ];
    for problems in lists {
        for work in
            ["## Fix\n- x\n- y", "## Proposed changes\n1. x\n2. y", "## Solution\n### x\n### y"]
        {
            check_everywhere(&format!("{problems}\n{work}"), &["x", "y"]);
        }
    }
    check("# Fix login\nIt has two faults:\n1. a\n2. b\n## Changes\n1. x\n2. y", &["x", "y"]);
    check("## Step 1: x\n## Step 2: y\n## Approach\n- a\n- b", &["x", "y"]);
    check("## Bugs\n1. x\n2. y\n## Solution\nMend them.", &["x", "y"]);
}

#[test]
fn a_tests_section_after_the_steps_is_work() {
    let work = "## Changes\n### 1. x\n### 2. y";
    check_everywhere(
        &format!("{work}\n## Tests\n- p\n- q\n## Verification\n1. a"),
        &["x", "y", "p", "q"],
    );
    check_everywhere(&format!("{work}\n## Unit tests\nCover both."), &["x", "y", "Unit tests"]);
    check_everywhere(
        &format!("{work}\n## Testing\n1. a\n## Verification\n### Tests\n- b"),
        &["x", "y"],
    );
    check_everywhere("## Step 1: x\n## Step 2: y\n## Tests\n- p", &["x", "y", "p"]);
}

#[test]
fn the_files_that_a_plan_describes_come_before_its_reasons() {
    let plan = "## Approach: a worker\nWhy:\n- a\n- b\n## Files to Create\n### `x.ts`\n## Files to Modify\n### `y.ts`";
    check(plan, &["`x.ts`", "`y.ts`"]);
}

#[test]
fn cursors_todos_are_the_steps() {
    let todos = "todos:\n  - id: one\n    content: a\n    status: completed\n  - id: two\n    content: \"x: 1\"\n    \
        status: in_progress\n  - id: three\n    content: Add y\n    status: pending\n";
    for fields in
        [format!("name: Cache\noverview: Not: YAML\n{todos}isProject: false\n"), todos.to_owned()]
    {
        let plan = format!("---\n{fields}---\n\n# Cache\n1. p\n2. q");
        check(&plan, &["x: 1", "Add y"]);
        assert_eq!(named::steps("cache.md", &plan.replace('\n', "\r\n"), false), in_plan(&plan));
        let finished = plan.replace("pending", "completed").replace("in_progress", "cancelled");
        assert_eq!(named::steps("plan.md", &finished, true), None);
    }
    check("---\nname: Cache\ntodos: []\n---\n1. x\n2. y", &["x", "y"]);
}

#[test]
fn a_named_plan_that_is_ticked_off_has_no_steps() {
    let plan = "## Tasks\n- [x] a\n- [x] b\n- [x] c\n## Implementation strategy\n1. p\n2. q";
    assert_eq!(named::steps("plan.md", plan, true), None);
    check("## Steps\n1. x\n2. y\n## Benefits\n- ✅ a\n- ✅ b\n- ✅ c", &["x", "y"]);
}

#[test]
fn a_task_may_follow_the_last_field_of_the_one_before() {
    let plan = "## Implementation units\n- [ ] **x**\n\n**Verification:**\n- a\n\n- [ ] **y**\n\n**Verification:**\n- [ ] b";
    check(plan, &["x", "y"]);
    assert_eq!(
        named::steps(
            "plan.md",
            &format!("## Risky\n1. a\n2. b\n3. c\n4. d\n{}", plan.replace("[ ]", "[x]")),
            true
        ),
        None
    );
}

#[test]
fn an_id_numbers_a_heading() {
    check(
        "## Needs\n- R1. a\n- R2. b\n## Implementation units\n### U1. x\n- Goal: p\n### U2. y\n- Goal: q",
        &["x", "y"],
    );
}

#[test]
fn the_fix_of_one_fault_does_not_set_the_earlier_faults_aside() {
    check("## 1. x\n## 2. y\n### Fix\n- a\n- b\n## 3. z", &["x", "y", "z"]);
}
