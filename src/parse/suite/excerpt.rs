//! Leaves out of a failure's excerpt the lines that would push its cause out of view.

use super::runners::RUNNERS;
use crate::parse::patterns::pattern;

pub fn telling(output: &str) -> String {
    let wrappers = pattern!(
        r"(?m)^(?:.*\bELIFECYCLE\b.*|\S+ cache (?:miss|hit|bypass),.*|(?:\S+ )?npm (?:error|ERR!) (?:code|path|location",
        r"|command|workspace|Lifecycle) .*|[\w@/.-]+:test: *| *(?:Tasks|Cached|Time): +\d.*)(?:\n|$)",
    );
    let output = wrappers.replace_all(output, "").into_owned();
    RUNNERS.iter().fold(output, |output, runner| (runner.without_noise)(output))
}

#[cfg(test)]
mod tests {
    use super::telling;
    use crate::report::text::ending;

    #[test]
    fn the_error_of_a_failed_node_test_stays_in_view() {
        let tap = include_str!("../../../tests/fixtures/output/node20/failing.txt");
        let passes =
            "# Subtest: later\nok 2 - later\n  ---\n  duration_ms: 0.1\n  ...\n".repeat(30);
        let excerpt = ending(&telling(&tap.replace("\n1..1\n", &format!("\n{passes}1..31\n"))));
        assert!(
            excerpt.contains("not ok 2 - subtracts") && excerpt.contains("error: 'no'"),
            "{excerpt}"
        );
        assert!(!excerpt.contains("node:"), "{excerpt}");
        assert_eq!(telling("ok 1 - a\n1..1"), "ok 1 - a\n1..1");
    }

    #[test]
    fn what_a_task_runner_adds_is_left_out() {
        let output = "a:test: cache miss, executing 1f\na:test: \na:test: 1 !== 2\na:test:  ELIFECYCLE  Test failed.\n Tasks:    0 successful";
        assert_eq!(telling(output), "a:test: 1 !== 2\n");
    }

    #[test]
    fn named_passes_are_left_out() {
        assert_eq!(
            telling("E  1 != 2\nPASSED a.py::test_a\nFAILED a.py::test_b"),
            "E  1 != 2\nFAILED a.py::test_b"
        );
    }
}
