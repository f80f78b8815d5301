//! An override waives what the last gate listed, and nothing else.

use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::assert_says;
use crate::shop::{CODE, NAME, TESTS, asked, code, missing, runs, shop, shop_checking, tests};

#[test]
fn after_a_removed_test_is_waived_the_suite_still_has_to_pass() {
    let sandbox = shop(10, json!({}));
    let agent = asked(&sandbox, "Drop the test of the price");
    agent.write(TESTS, NAME);
    assert!(agent.stop().blocks());
    let waived = agent.slash("override", "it is obsolete").shown();
    agent.write(CODE, &code(10).replace("shop", "store"));
    let broken = missing(&agent.stop());
    agent.write(CODE, &code(10));
    assert_snapshot!([waived, broken, agent.stop().shown()].concat());
}

#[test]
fn a_waived_failure_does_not_cover_the_next() {
    let sandbox = shop(9, json!({}));
    let agent = asked(&sandbox, "Add a test");
    agent.stop();
    agent.slash("override", "the price is known to be wrong");
    agent.write(TESTS, &(tests(10) + "expect test_new 1 2\n"));
    let told = missing(&agent.stop());
    assert_says!(told, "- test_new", "the override covers only part of that");
    assert!(!told.contains("  - test_price"));
    agent.write(TESTS, &(tests(10) + "expect test_new 1 1\n"));
    assert_says!(agent.stop().told(), "accepted, but with an override");
}

#[test]
fn a_waived_command_may_not_complain_of_anything_new() {
    let sandbox = shop_checking(10, json!({}), json!([{ "run": "! grep -n eval src/shop.sh" }]));
    let agent = asked(&sandbox, "Tidy the shop");
    agent.write(CODE, "eval a\n");
    agent.stop();
    agent.slash("override", "that one is needed");
    agent.write(CODE, "eval a\neval b\n");
    assert!(agent.stop().blocks());
    agent.write(CODE, "# Needed.\neval a\n");
    assert_says!(agent.stop().told(), "accepted, but with an override");
}

#[test]
fn a_waived_line_stays_waived_when_it_moves() {
    let sandbox = shop_checking(10, json!({}), json!([{ "absent": "TODO" }]));
    let agent = asked(&sandbox, "Tidy the shop");
    agent.write("notes", "TODO: one\n");
    agent.stop();
    agent.slash("override", "that one may stay");
    agent.write("notes", "TODO: two\nTODO: one\n");
    let told = missing(&agent.stop());
    assert!(told.contains("TODO: two") && !told.contains("TODO: one"), "{told}");
    agent.write("notes", "Notes\nTODO: one\n");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn what_was_waived_is_not_run_again_on_the_same_tree() {
    let sandbox = shop_checking(10, json!({}), json!([{ "run": "pwd >> ~/runs; exit 127" }]));
    let agent = asked(&sandbox, "Tidy the shop");
    agent.stop();
    agent.slash("override", "it is not installed here");
    assert_says!(agent.stop().told(), "accepted");
    assert_eq!(runs(&sandbox), 1);
}

#[test]
fn an_error_that_differs_on_every_run_can_be_waived() {
    let sandbox = shop_checking(
        10,
        json!({}),
        json!([{ "tests": "sh run.sh; echo error: cannot write $(mktemp); false" }]),
    );
    let agent = asked(&sandbox, "Tidy the shop");
    assert!(agent.stop().blocks());
    agent.slash("override", "the disk is read-only");
    assert_says!(agent.stop().told(), "accepted, but with an override");
}

#[test]
fn a_waived_test_does_not_waive_what_the_output_must_contain() {
    let sandbox =
        shop_checking(9, json!({}), json!([{ "tests": "sh run.sh", "contains": "test_tax" }]));
    let agent = asked(&sandbox, "Tidy the shop");
    agent.stop();
    agent.slash("override", "the price is known to be wrong");
    assert_says!(agent.stop().reason(), "its output lacks what it must contain");
}
