//! Output written for the occasion: shell TAP, look-alikes and limits.

mod named;
mod recorded;

use proptest::prelude::*;

use super::junit::read_junit;
use super::{Reader, Tally, strip_colour};

fn read(output: &str) -> Option<Tally> {
    let mut reader = Reader::default();
    output.lines().for_each(|line| reader.line(line));
    reader.finish()
}

fn describe(tally: Option<Tally>) -> String {
    let Some(tally) = tally else {
        return "unknown".into();
    };
    let counts = [
        (tally.passed, "passed"),
        (tally.failed, "failed"),
        (tally.skipped, "skipped"),
        (tally.deselected, "deselected"),
        (tally.broken, "broken"),
    ];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let mut parts: Vec<_> = counts.map(|(n, label)| format!("{n} {label}")).collect();
    parts.extend(tally.note.map(|_| "hides skips".into()));
    parts.extend(tally.troubles.iter().map(|trouble| format!("[{trouble}]")));
    match (parts.join(", "), tally.failing.join("; ")) {
        (counts, _) if counts.is_empty() => "no tests".into(),
        (counts, names) if names.is_empty() => counts,
        (counts, names) => format!("{counts}: {names}"),
    }
}

#[track_caller]
fn check(output: &str, expected: &str) {
    assert_eq!(describe(read(output)), expected);
}

const CARGO_PASS: &str = "test result: ok. 1 passed; 0 failed; 0 ignored; 0 filtered out\n";

#[test]
fn shell_tap_is_read_with_the_plan_first_last_or_missing() {
    let results = "ok 1 - adds\nnot ok 2 - subtracts\n";
    for output in [format!("1..2\n{results}"), format!("{results}1..2"), results.into()] {
        check(&output, "1 passed, 1 failed: subtracts");
    }
    check("ok - adds\nok - index.js", "2 passed");
    check("1..2\r\nok\r\nnot ok\r\n", "1 passed, 1 failed: test 2");
    check("ok 1 - a\n1..1\nok 1 - b\n1..1\n1..1\nok 1 - c", "3 passed");
}

#[test]
fn tap_directives_are_not_passes() {
    check("1..2\nok 1 # SKIP no db\nnot ok 2 - b # todo", "2 skipped");
    check("1..1\nok 1 - reads \\# SKIP in a title", "1 passed");
    check("1..0 # SKIP no db", "no tests");
}

#[test]
fn tap_that_stops_early_is_broken() {
    check("1..3\nok 1 - adds", "1 passed, 1 broken");
    check("1..3", "1 broken");
    check("TAP version 13\nok 1 - adds", "1 passed, 1 broken");
    check("Bail out! no db", "1 broken");
    check("1..2\nok 1\n1..1\nok 1", "2 passed, 1 broken");
}

#[test]
fn prose_is_no_result() {
    for output in [
        "",
        "ok",
        "OK",
        "okay 1",
        "ok then",
        "All tests passed",
        "3 passed",
        "PASS",
        "Tests: all good",
        "built 3 targets in 0.2s",
        "3 files checked in 0.2s",
        "DEBUG:root: ok 1 - adds",
        "1..5 are the valid levels",
        "Total tests: 5",
        "Test summary: fine",
        "  3 passed",
        "  3 tests passed",
        "Failed to restore",
        "Downloading [100%]",
        "  [100%]",
        "....                [ 50%]",
    ] {
        assert_eq!(read(output), None, "{output:?}");
    }
}

#[test]
fn stray_tap_beside_another_runner_is_ignored() {
    check(&format!("ok 1 - noise\n{CARGO_PASS}"), "1 passed");
    check(&format!("1..9\n{CARGO_PASS}"), "1 passed");
}

#[test]
fn a_line_that_resembles_one_runner_hides_no_other() {
    for line in ["Start 1: warming up", "=== Errors", "Failures:", "1) a (B)", "Cart > adds FAILED"]
    {
        check(&format!("{line}\n{CARGO_PASS}"), "1 passed");
    }
}

#[test]
fn a_rust_test_that_exits_early_is_not_hidden_by_the_next_binary() {
    let start = "     Running tests/a.rs (target/debug/deps/a-1)\nrunning 1 test\n";
    check(&format!("{start}{start}{CARGO_PASS}"), "1 passed, 1 broken");
}

#[test]
fn long_pytest_runs_and_collection_are_read() {
    check("== 70 passed, 2 rerun in 65.20s (0:01:05) ==", "70 passed");
    check("1/3 tests collected (2 deselected) in 0.01s", "2 deselected");
}

#[test]
fn a_task_of_any_name_is_read_once_it_is_announced() {
    check("a check$ sh t.sh\na check: 1..1\na check: ok 1", "1 passed");
    check("a:ci: cache hit, replaying logs\na:ci: ok 1", "1 passed");
}

#[test]
fn names_are_bounded_and_counts_saturate() {
    let output: String = (1..=1500).map(|n| format!("not ok {n} - t{n}\n")).collect();
    let tally = read(&output).unwrap();
    assert_eq!((tally.failed, tally.failing.len()), (1500, 1000));

    let huge = format!("{} passed in 1s\n", u64::MAX);
    assert_eq!(read(&huge.repeat(2)).unwrap().passed, u64::MAX);
}

#[test]
fn escape_sequences_are_stripped() {
    assert_eq!(strip_colour("\x1b[1;32mok\x1b(B\x1b[m é\x1b[2K"), "ok é");
    assert_eq!(strip_colour("\x1b]8;;file:a\x1b\\a\x1b]8;;\x07b\x1b"), "ab");
}

#[test]
fn junit_counts_cases_and_not_attributes() {
    let report = "\u{feff}<testsuite tests='9'><testcase name='a'/></testsuite>";
    assert_eq!(describe(read_junit(report).ok()), "1 passed");
    assert_eq!(describe(read_junit("<testsuites/>").ok()), "no tests");
}

#[test]
fn junit_is_read_despite_a_doctype_or_control_characters() {
    let case =
        "<testcase name='a'><failure message='&#27;[31mno&#x0;'>\x1b[0m\x07</failure></testcase>";
    let report = format!(
        "<?xml version='1.0'?>\n<!DOCTYPE testsuite [<!ELEMENT a ANY>]><testsuite>{case}</testsuite>"
    );
    assert_eq!(read_junit(&report).unwrap().cases.message("a"), "no");
}

#[test]
fn an_error_of_a_junit_suite_is_broken() {
    let report = "<testsuite><testcase name='a'/><error message='no database'/></testsuite>";
    assert_eq!(
        describe(read_junit(report).ok()),
        "1 passed, 1 broken, [a suite failed outside its tests (no database)]"
    );
}

#[test]
fn doc_tests_keep_their_names_when_their_lines_move() {
    let names = |first: u32, second: u32| {
        let results = format!(
            "test a.rs - f (line {second}) - compile fail ... ok\ntest a.rs - f (line {first}) ... ok"
        );
        let cases =
            read(&format!("   Doc-tests cart\n{results}\n{CARGO_PASS}")).unwrap().cases.to_vec();
        Vec::from_iter(cases.into_iter().map(|case| case.name))
    };
    assert_eq!(names(1, 9), ["a.rs - f (example)", "a.rs - f (example 2)"]);
    assert_eq!(names(8, 16), names(1, 9));
}

#[test]
fn rust_test_programs_of_one_name_keep_their_tests_apart() {
    let run = format!(
        "     Running tests/api.rs (target/debug/deps/api-1)\ntest lists ... ok\n{CARGO_PASS}"
    );
    let cases = read(&run.repeat(2)).unwrap().cases.to_vec();
    assert_eq!(Vec::from_iter(cases.iter().map(|case| &case.name)), ["api::lists", "api#2::lists"]);
}

#[test]
fn only_open_elements_count_as_depth() {
    let case = "<testcase name='a>'/><testcase name='b'><!-- <a> --><![CDATA[<b>]]></testcase>";
    let report = format!("<testsuite>{}</testsuite>", case.repeat(100));
    assert_eq!(describe(read_junit(&report).ok()), "200 passed");
}

#[test]
fn junit_refuses_what_is_no_report() {
    assert!(read_junit("").is_err());
    assert!(read_junit("<testsuite><testcase>").is_err());
    assert!(read_junit("<html/>").unwrap_err().to_string().contains("<html>"));
    let deep = "<testsuite a='/>'><!-- </a> -->".repeat(100_000);
    assert!(read_junit(&deep).unwrap_err().to_string().contains("nest"));
}

/// Pieces of real lines, so that random text gets past the first comparison.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n", " ", "  ", "1", "0", "18446744073709551615", "é", "\x1b[", "ok ", "not ok ",
    "1..", "# ", "ℹ ", "pass ", "fail ", "duration_ms ", "test result: ok. ", " passed", " failed",
    ", ", "; ", " in 1s", "Ran ", " tests", "FAILED (", "errors=", ")", "--- FAIL: ", " (0.1s)",
    "/", "Tests: ", " total", "Tests run: ", "Failures: ", " passing", " failing", "a test: ",
    "<testsuite>", "</testsuite>", "<testcase", ">", "'", "[100%]", "::", " - ", "[",
    "[       OK ] ", "[  FAILED  ] ", "=] ", " ] ", "1) ", "Failures:", " examples, ", " specs, ", " failure", "─", "✘ [fail]: ",
    "Start 1: a", "Test #1: a ...***Failed 0.1 sec", "DONE ", "=== Failed", "=== FAIL: ", "> Task :test ", " FAILED", " > ",
    "<!DOCTYPE", "&#27;", "# Running:", "Failure:", "#", ":", "Running 1 test using 1 worker", " › ", "Failed ", "Result: ",
];

proptest! {
    #[test]
    fn no_text_panics(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..80),
        noise in any::<String>(),
    ) {
        for text in [pieces.concat(), pieces.join(&noise), noise] {
            let _ = (read(&text), read_junit(&text));
            prop_assert!(!strip_colour(&text).contains('\x1b'));
        }
    }
}

#[test]
fn a_rust_test_that_panics_as_it_should_is_no_failure() {
    let replayed = "successes:\n---- a stdout ----\nthread 'a' panicked at src/lib.rs:1:1:\nno\nsuccesses:\n    a\n";
    let cases = read(&format!("test a - should panic ... ok\n{replayed}{CARGO_PASS}"))
        .unwrap()
        .cases
        .to_vec();
    assert_eq!(cases[0].outcome, super::Outcome::Pass);
}
