use super::titles;
use crate::parse::lists::{Item, List, ticked_between};

#[track_caller]
fn check(before: &str, after: &str, expected: &[&str]) {
    assert_eq!(titles(ticked_between(before, after)), expected, "{after}");
}

#[test]
fn a_ticked_box_is_a_step_with_its_details() {
    let before = "- [x] T1 a\n- [ ] T2 x\n  - in a.rs\n- [ ] T3 b";
    let item = Item { text: "T2 x".into(), detail: "  - in a.rs".into() };
    assert_eq!(
        ticked_between(before, &before.replace("[ ] T2", "[X] T2")),
        Some(List { items: vec![item], has_boxes: true })
    );
}

#[test]
fn optional_new_removed_and_quoted_tasks_do_not_count() {
    let before = "- [ ]* a\n- [ ] b\n```\n- [ ] c\n```\n## Nice to have\n- [ ] d";
    check(before, "- [x] a\n- [x] e\n```\n- [x] c\n```\n## Nice to have\n- [x] d", &[]);
}

#[test]
fn a_subtask_is_a_step_only_if_its_task_is_not() {
    let before = "## [ ] Phase 1\n- [ ] x\n  - [ ] p\n  - [ ] q";
    check(before, &before.replace("[ ]", "[x]"), &["x"]);
    check(before, &before.replace("[ ] q", "[x] q"), &["q"]);
}

#[test]
fn equal_titles_pair_off_in_order() {
    let list =
        ticked_between("- [ ] Test\n  - a\n- [ ] Test\n  - b", "- [ ] Test\n- [x] Test").unwrap();
    assert_eq!(list.items, [Item { text: "Test".into(), detail: "  - b".into() }]);
}

#[test]
fn a_task_may_move_or_gain_a_note() {
    check("- [ ] x\n- [ ] y", "- [x] y (in b.rs)\n- [x] x", &["x", "y"]);
    check("- [ ] Add a\n- [ ] Add a b", "- [x] Add a b\n- [x] Add ab", &["Add a b"]);
}

#[test]
fn a_status_ticks_a_task_too() {
    let before = r#"[{"id": "US-1", "title": "x", "notes": "n", "passes": false}, {"title": "a", "passes": false}]"#;
    let list = ticked_between(before, &before.replacen("false", "true", 1)).unwrap();
    assert_eq!(
        list.items,
        [Item { text: "US-1 x".into(), detail: "notes: n\npasses: false".into() }]
    );
    check(
        "| Task | Status |\n|-|-|\n| x | open |",
        "| Task | Status |\n|-|-|\n| x | done |",
        &["x"],
    );
}
