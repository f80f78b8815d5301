//! Time grows no faster than the input. `bench/scale.py` measures that for every verb and event.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::sandbox::{Sandbox, assert_says};

/// Quadratic time would be 100 times that of the small input.
#[track_caller]
fn assert_linear(large: usize, time: impl Fn(usize) -> Duration) {
    let limit = time(large / 10) * 20 + Duration::from_secs(1);
    let took = time(large);
    assert!(took < limit, "{took:?} is over {limit:?}");
}

fn numbered(text: &str, count: usize) -> String {
    (1..=count).map(|number| text.replace('§', &number.to_string())).collect()
}

#[test]
fn a_pasted_log_with_many_tokens_takes_linear_time() {
    assert_linear(32_000, |lines| {
        let sandbox = Sandbox::with_state(json!({ "checks": [{ "run": "test -f totals" }] }));
        let log: String = (1..=lines as u64)
            .map(|n| format!("GET /a token={:016x}\n", n.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
            .collect();
        let agent = sandbox.session("owner");
        agent.slash("start", &log);
        agent.write("totals", "");
        let began = Instant::now();
        assert_says!(agent.stop().told(), "agnt: accepted");
        assert_says!(sandbox.sh("agnt report"), "token=[masked]");
        assert_says!(sandbox.sh("agnt runs"), "token=[masked]");
        began.elapsed()
    });
}

/// `test` is the source of each, and `name` is what the runner calls it.
fn time_of_one_edit(path: &str, test: &str, name: &str, count: usize) -> Duration {
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "tests": "sh suite.sh" }] }));
    let tests = numbered(test, count);
    let results = numbered(&format!("ok § - {name}\n"), count) + &format!("1..{count}\n");
    sandbox.write("suite.sh", "cat results\n").write("results", results).write(path, &tests);
    sandbox.sh("git add -A && git commit -qm tests");
    let agent = sandbox.started();
    agent.write(path, &tests.replace("total(1)", "total(0 + 1)"));
    let began = Instant::now();
    assert_says!(agent.stop().told(), "agnt: accepted");
    let took = began.elapsed();
    assert_says!(sandbox.sh("agnt report"), &format!("{count} tests passed"));
    took
}

#[test]
fn one_edit_among_many_tests_takes_linear_time() {
    let test = "def test_§():\n    assert total(§)\n";
    assert_linear(10_000, |count| time_of_one_edit("test_a.py", test, "test_a.py::test_§", count));
}

#[test]
fn so_it_does_where_every_class_has_a_test_of_the_same_name() {
    let test = "class Test§:\n    def test_it(self):\n        assert total(§)\n";
    let name = "test_a.py::Test§::test_it";
    assert_linear(4000, |count| time_of_one_edit("test_a.py", test, name, count));
}

#[test]
fn so_it_does_where_a_macro_defines_each_test() {
    let test = "case!(case_§, total(§));\n";
    assert_linear(10_000, |count| time_of_one_edit("tests/a.rs", test, "a::case_§", count));
}
