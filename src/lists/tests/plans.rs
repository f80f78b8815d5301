use super::titles;
use crate::lists::in_plan;

#[track_caller]
fn check(plan: &str, expected: &[&str]) {
    assert_eq!(titles(in_plan(plan)), expected, "{plan}");
}

#[test]
fn headings_called_fix_win_over_a_longer_series() {
    check("## Found\n### 1. a\n### 2. b\n### 3. c\n## Then\n### Fix 1: x\n### Fix 2: y", &["x", "y"]);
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
    check("# P\n## Context\n1. a\n2. b\n## Goal\n1. c\n2. d\n## Verification\n### Step 1: e\n- [ ] f", &[]);
}

#[test]
fn a_title_does_not_set_the_plan_aside() {
    check("# Notes\n## Backend\n1. x\n2. y", &["x", "y"]);
}

#[test]
fn bold_lines_number_steps_and_hold_the_text_below() {
    let list = in_plan("## Changes\n**1. x**\n\nWhy.\n\n**2. y**\n\n1. How\n\n## Verification").unwrap();
    let found: Vec<_> = list.items.iter().map(|item| (item.text.as_str(), item.detail.as_str())).collect();
    assert_eq!(found, [("x", "Why."), ("y", "1. How")]);
}

#[test]
fn without_numbers_the_parts_of_changes_are_the_steps() {
    check("## Changes\n### `a.rs`\n1. p\n2. q\n### `b.rs`\nText.", &["`a.rs`", "`b.rs`"]);
    check("## Context\n- p\n- q\n## Changes\n- x\n- y", &["x", "y"]);
}

#[test]
fn steps_may_follow_the_context_with_no_heading_of_their_own() {
    let list = crate::lists::in_plan(
        "## Context\nIt is slow.\n\n### Step 1: Cache it\n\n### Step 2: Time it\n\n## Verification\n### Step 1: Look\n",
    );
    assert_eq!(Vec::from_iter(list.unwrap().items.into_iter().map(|item| item.text)), ["Cache it", "Time it"]);
}
