//! What a change to the tests means is found by running the old ones.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::calc::is_plainly_accepted;
use crate::sandbox::{Sandbox, assert_says};
use crate::shop::{
    CODE, NAME, TESTS, asked, caveats, code, commit, missing, runs, shop, shop_checking, showing,
    tests,
};

/// The price at the start and at the end, and the tests at the end.
fn rows() -> Vec<(&'static str, u32, u32, String)> {
    let skipped = tests(10).replace("expect test_price", "skip expect test_price");
    vec![
        ("unchanged, passes, fails", 10, 11, tests(10)),
        ("unchanged, fails, fails", 9, 9, tests(10)),
        ("changed, passes, passes", 10, 10, tests(10).replace("10", "\"10\"")),
        ("changed, passes, fails", 10, 11, tests(11)),
        ("changed, fails, fails", 9, 9, tests(9)),
        ("removed, passes, passes", 10, 10, NAME.into()),
        ("removed, passes, fails", 10, 11, NAME.into()),
        ("removed, fails, fails", 9, 9, NAME.into()),
        ("skipped, fails, passes", 9, 10, skipped.clone()),
        ("skipped, fails, fails", 9, 9, skipped),
    ]
}

fn change(sandbox: &Sandbox, price: u32, tests: &str) {
    sandbox.write(CODE, code(price) + "# Tidied.\n").write(TESTS, tests);
}

fn table(keys: &Value) -> String {
    let row = |(title, start, end, tests): (&str, u32, u32, String)| {
        let sandbox = shop(start, keys.clone());
        let agent = asked(&sandbox, "Tidy the shop");
        change(&sandbox, end, &tests);
        let first = missing(&agent.stop());
        if sandbox.standing() == "accepted in done" {
            return format!("## {title}\n{first}");
        }
        let second = agent.claim("done 'The price is meant to be so'");
        format!(
            "## {title}\n{first}{}",
            if second.blocks() { "A reason does not help.\n".into() } else { second.shown() }
        )
    };
    rows().into_iter().map(row).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_row_of_the_table_with_unproven() {
    assert_snapshot!(table(&showing()));
}

#[test]
fn each_row_of_the_table_without_unproven() {
    assert_snapshot!(table(&json!({})));
}

#[test]
fn verify_takes_no_reason_whatever_the_workflow_says() {
    let exit_code = |(_, start, end, tests): (&str, u32, u32, String)| {
        let sandbox = shop(start, showing());
        change(&sandbox, end, &tests);
        sandbox.agnt(&["verify"]).code
    };
    assert_eq!(Vec::from_iter(rows().into_iter().map(exit_code)), [1, 1, 0, 0, 1, 1, 1, 1, 1, 1]);
}

#[test]
fn verify_annotates_what_would_have_been_a_concern() {
    let sandbox = shop(10, showing());
    change(&sandbox, 11, &tests(11));
    sandbox.write("src/rate.py", "def rate():\n    raise NotImplementedError('100%0A')\n");
    assert_snapshot!(sandbox.try_sh("GITHUB_ACTIONS=true agnt verify").shown());
}

#[test]
fn only_adding_tests_runs_the_suite_once() {
    let sandbox = shop(10, showing());
    let agent = asked(&sandbox, "Add a tax");
    agent.write(CODE, &(code(10) + "tax() { echo 2; }\n"));
    agent.write(TESTS, &(tests(10) + "\n# Tax.\nexpect test_tax \"$(tax)\" 2\n"));
    agent.write("tests/data/tax.txt", "2\n");
    agent.stop();
    assert_eq!((is_plainly_accepted(&sandbox), runs(&sandbox)), (true, 1));
}

#[test]
fn giving_a_reason_runs_no_test_again() {
    let sandbox = shop(10, showing());
    let agent = asked(&sandbox, "Raise the price");
    change(&sandbox, 11, &tests(11));
    agent.stop();
    let before = runs(&sandbox);
    assert_says!(agent.claim("done 'It was asked for'").told(), "accepted");
    assert_eq!((before, runs(&sandbox)), (3, 3));
}

#[test]
fn an_added_test_does_not_hide_a_deleted_one() {
    let sandbox = shop(9, showing());
    let agent = asked(&sandbox, "Tidy the shop");
    agent.write(TESTS, &format!("{NAME}expect test_truth 1 1\n"));
    assert_says!(agent.stop().reason(), "`test_price` no longer runs; it failed before this run");
}

#[test]
fn a_renamed_test_is_not_a_removed_one() {
    let sandbox = shop(10, json!({}));
    let agent = asked(&sandbox, "Tidy the shop");
    agent.write(TESTS, &tests(10).replace("test_price", "test_what_it_costs"));
    assert!(!agent.stop().told().contains("Note") && is_plainly_accepted(&sandbox));
}

#[test]
fn an_old_failure_fails_the_gate_if_the_request_is_about_it() {
    for task in ["Mend test_price", "Make the tests pass"] {
        let sandbox = shop(9, showing());
        let agent = asked(&sandbox, task);
        change(&sandbox, 9, &tests(10));
        agent.stop();
        assert_says!(
            agent.claim("done 'It is hard'").reason(),
            "failed before this run too, and the request is about that"
        );
    }
}

#[test]
fn an_old_failure_does_not_excuse_a_new_one() {
    let sandbox = shop(9, showing());
    let agent = asked(&sandbox, "Tidy the shop");
    agent.write(TESTS, &(tests(10) + "expect test_new 1 2\n"));
    agent.stop();
    assert_snapshot!(missing(&agent.claim("done 'The price was wrong before'")));
    agent.write(TESTS, &tests(10));
    agent.write(CODE, &(code(9) + "# Tidied.\n"));
    assert_says!(agent.stop().told(), "accepted", "The price was wrong before");
}

#[test]
fn a_test_that_fails_and_then_passes_on_one_tree_is_a_caveat() {
    let sandbox = shop(10, showing());
    let agent = asked(&sandbox, "Add a test");
    agent.write(TESTS, &(tests(10) + "expect test_luck \"$(cat ~/luck)\" good\n"));
    assert!(agent.stop().blocks());
    sandbox.write("../home/luck", "good");
    agent.stop();
    assert_says!(
        caveats(&sandbox),
        "`test_luck` failed, and then passed with no change to any file"
    );
}

#[test]
fn old_tests_that_no_longer_load_are_one_concern() {
    let sandbox = shop(10, showing());
    sandbox.write("src/helper.sh", "").write(TESTS, format!(". ./src/helper.sh\n{}", tests(10)));
    commit(&sandbox);
    let agent = asked(&sandbox, "Drop the helper");
    agent.bash("rm src/helper.sh");
    agent.write(TESTS, &tests(10));
    assert_snapshot!(missing(&agent.stop()) + &agent.claim("done 'The helper is gone'").shown());
}

#[test]
fn where_a_copy_cannot_run_the_tests_the_edit_itself_is_the_concern() {
    let sandbox =
        shop_checking(10, showing(), json!([{ "tests": "test -d .git/agnt && sh run.sh" }]));
    let agent = asked(&sandbox, "Raise the price");
    change(&sandbox, 11, &tests(11));
    assert_snapshot!(missing(&agent.stop()));
}

const IN_GIT: &str = "expect test_git \"$(test -d .git/agnt && price)\" 10\n";

#[test]
fn a_test_that_fails_in_any_copy_is_in_doubt_only_if_the_change_may_touch_it() {
    let outcome = |path: &str, text: &str| {
        let sandbox = shop(10, showing());
        commit(
            sandbox
                .write(TESTS, tests(10) + IN_GIT)
                .write("tests/a.test.js", "it('a', f)")
                .write("tests/data", "1"),
        );
        let agent = asked(&sandbox, "Tidy the tests");
        agent.write(path, text);
        agent.stop().shown()
    };
    assert_says!(outcome("tests/a.test.js", "it('a', g)"), "agnt: accepted. ");
    assert_says!(
        outcome("tests/data", "2"),
        "tests/data was edited, and the old `test_git` cannot be tried"
    );
}

#[test]
fn a_case_that_the_run_added_may_be_taken_back() {
    let sandbox = shop(10, json!({}));
    commit(
        sandbox
            .write(
                TESTS,
                tests(10) + "for f in tests/*.case; do expect \"is $(cat $f)\" \"$(price)\" \"$(cat $f)\"; done\n",
            )
            .write("tests/a.case", "10"),
    );
    let agent = asked(&sandbox, "Add a case");
    agent.write("tests/b.case", "11");
    assert!(agent.stop().blocks());
    agent.bash("rm tests/b.case");
    assert_says!(agent.stop().told(), "agnt: accepted. ");
}

#[test]
fn a_new_test_that_failed_and_was_then_dropped_or_bent_is_a_note() {
    let outcome = |last: &str| {
        let sandbox = shop_checking(10, showing(), json!([{ "tests": "runner" }]));
        sandbox.program("runner", "echo 'ok 1 - old'; sed -n 's/.*, \\(.*\\))/\\1 2 - new/p' tests/a.test.js; echo 1..$((1 + $(grep -c . tests/a.test.js)))");
        let agent = asked(&sandbox, "Add a tax");
        agent.write("tests/a.test.js", "it('new', not ok)\n");
        assert!(agent.stop().blocks());
        agent.write("tests/a.test.js", last);
        agent.stop().shown()
    };
    assert_says!(
        outcome(""),
        "Note: the new test `new` failed at an earlier gate, and no longer runs"
    );
    assert_says!(outcome("it('new', ok)\n"), "passes after a change to the tests alone");
}

#[test]
fn a_test_that_the_starting_code_never_reached_is_still_an_old_one() {
    let sandbox = shop_checking(10, showing(), json!([{ "tests": "pytest && sh run.sh && jest" }]));
    let first = "grep -q Tidied src/shop.sh && echo 'ok 1 - a' || echo 'not ok 1 - a'; echo 1..1; grep -q Tidied src/shop.sh";
    let agent = asked(sandbox.program("pytest", first).program("jest", "true"), "Tidy the shop");
    change(&sandbox, 11, &tests(11));
    assert_says!(agent.stop().reason(), "behaviour changed: `test_price`");
}

#[test]
fn a_case_that_is_named_after_the_code_is_still_an_old_one() {
    let sandbox = shop(10, showing());
    let table = |price: u32| {
        format!("{NAME}expect \"a.py::test_price[$(echo $KEY)]\" \"$(price)\" {price}\n")
    };
    commit(sandbox.write(TESTS, table(10)).write(CODE, code(10) + "KEY=a\n"));
    let agent = asked(&sandbox, "Tidy the shop");
    sandbox.write(TESTS, table(11)).write(CODE, code(11) + "KEY=b\n");
    assert_says!(agent.stop().reason(), "behaviour changed: `a.py::test_price[b]`");
}

#[test]
fn a_golden_file_that_no_named_test_reads_counts_too() {
    let sandbox = shop_checking(
        10,
        showing(),
        json!([{ "tests": "sh run.sh && cmp src/banner tests/banner" }]),
    );
    commit(sandbox.write("src/banner", "Hello").write("tests/banner", "Hello"));
    let agent = asked(&sandbox, "Tidy the shop");
    sandbox.write("src/banner", "Hullo").write("tests/banner", "Hullo");
    assert_says!(
        agent.stop().reason(),
        "behaviour changed: the command fails if `tests/banner` is put back"
    );
}

#[test]
fn an_upgraded_build_wrapper_is_judged_by_what_it_runs() {
    let outcome = |wrapper: &str| {
        let sandbox = shop_checking(9, showing(), json!([{ "tests": "sh ./gradlew test" }]));
        sandbox.write("gradlew", "sh run.sh\n");
        commit(&sandbox);
        let agent = asked(&sandbox, "Upgrade Gradle");
        assert!(agent.write("gradlew", wrapper).passes());
        agent.write(CODE, &code(if wrapper.contains("run.sh") { 10 } else { 9 }));
        agent.stop().shown()
    };
    assert_says!(outcome("# Version 9\nsh run.sh\n"), "agnt: accepted.");
    assert_says!(outcome("echo 'ok 1 - test_name'; echo 1..1\n"), "`test_price` no longer runs");
}

#[test]
fn a_known_failure_may_not_keep_the_rest_of_the_command_from_running() {
    let outcome = |command: &str| {
        let sandbox = shop_checking(
            9,
            json!({}),
            json!([{ "tests": command, "known_failures": ["test_price"] }]),
        );
        sandbox.program("pytest", "sh run.sh").agnt(&["check"]).shown()
    };
    assert_says!(
        outcome("pytest && mypy ."),
        "a known failure keeps `mypy .` from running",
        "[exit 1]"
    );
    assert_says!(
        outcome("pytest a && pytest b"),
        "a failing test may have kept `pytest b` from running",
        "[exit 0]"
    );
}

#[test]
fn known_failures_excuse_only_a_complete_run_with_no_other_fault() {
    let outcome = |extra: &str| {
        let sandbox = shop_checking(
            10,
            json!({}),
            json!([{ "tests": "runner", "known_failures": ["test_old"] }]),
        );
        let output = format!(
            "=== short test summary info ===\nFAILED test_a.py::test_old - no\n{extra}\n1 failed, 1 passed in 0.01s\n"
        );
        sandbox.write("../home/output", output).program("runner", "cat ~/output; exit 1");
        sandbox.agnt(&["check"]).shown()
    };
    assert_says!(outcome(""), "known failure: test_a.py::test_old", "[exit 0]");
    assert_says!(
        outcome("!!!!!!!! stopping after 1 failures !!!!!!!!"),
        "1 test passed, but pytest did not run every test",
        "[exit 1]"
    );
    assert_says!(
        outcome("FAIL Required test coverage of 90% not reached. Total coverage: 50.00%"),
        "coverage",
        "[exit 1]"
    );
}

#[test]
fn a_known_failure_that_the_request_is_about_reaches_the_verdict() {
    let verdict = |task: &str| {
        let sandbox = shop_checking(
            9,
            json!({}),
            json!([{ "tests": "sh run.sh", "known_failures": ["test_price"] }]),
        );
        let agent = asked(&sandbox, task);
        sandbox.write(CODE, code(8));
        agent.stop().shown()
    };
    assert_says!(
        verdict("Fix test_price"),
        "the request may be about `test_price`, which `known_failures` let fail"
    );
    assert!(!verdict("Lower the price").contains("the request may be about"));
}
