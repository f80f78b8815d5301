//! Whether the request is about a test or a check that was failing when the run began.

use crate::code::names::words;
use crate::code::paths::file_name;
use crate::code::pattern;
use crate::suite::names;

/// Whether the request names this test or its file, or speaks of failing tests.
pub fn wants_test_mended(request: &str, test: &str) -> bool {
    let own = names::own_name(test).to_lowercase();
    let file = names::file_of(test).map(|file| file_name(file).to_lowercase());
    let names_it = |sentence: &str| match own.contains(' ') {
        true => sentence.contains(&own),
        false => words(sentence).contains(own.as_str()),
    };
    demands(request).any(|sentence| {
        let names_its_file = file.as_ref().is_some_and(|file| sentence.contains(file));
        names_it(&sentence) || speaks_of_failing_tests(&sentence) || (names_its_file && speaks_of_mending(&sentence))
    })
}

/// Whether the request names this check or a tool in its command.
pub fn wants_check_mended(request: &str, name: Option<&str>, command: &str) -> bool {
    let subject = format!("{} {command}", name.unwrap_or_default()).to_lowercase();
    let is_common =
        pattern!(r"^(?:.{1,2}|run|check|exec|all|src|npm|npx|pnpm|yarn|make|just|cargo|bash|node|python3?|bin|venv)$");
    let operands = subject.split_whitespace().filter(|word| !word.starts_with('-'));
    let tools: Vec<&str> = operands.flat_map(words).filter(|word| !is_common.is_match(word)).collect();
    demands(request).any(|sentence| {
        // "lint" is also in "linter" and "linting".
        let names_a_tool = words(&sentence).iter().any(|word| tools.iter().any(|tool| word.starts_with(tool)));
        sentence.contains(&command.to_lowercase())
            || (names_a_tool && speaks_of_mending(&sentence))
            || (pattern!(r"test|check").is_match(&subject) && speaks_of_failing_tests(&sentence))
    })
}

/// The sentences, in lower case, but for those that say to leave a failure alone.
fn demands(request: &str) -> impl Iterator<Item = String> {
    let lets_be = pattern!(
        r"\b(?:ignore (?:it|that|them|those|the fail)|unrelated|pre-?existing|known (?:to fail|failure)|leave (?:it|that|them|those)",
        r"|(?:don't|do not|no need to) (?:worry|fix|touch|bother)|never mind|not your)",
    );
    let sentences = pattern!(r"[.!?](?:\s|$)|\n").split(request).map(str::to_lowercase);
    sentences.filter(|sentence| !lets_be.is_match(sentence))
}

fn speaks_of_mending(sentence: &str) -> bool {
    pattern!(r"\b(?:fail|fix|mend|repair|pass|green|red\b|broke|clean|error|warning|complain|happy)").is_match(sentence)
}

fn speaks_of_failing_tests(sentence: &str) -> bool {
    let speaks = pattern!(
        r"\b(?:failing|failed|broken|red|flaky) (?:\w+ )?(?:tests?|specs?|suite|ci)\b",
        r"|\b(?:tests?|specs?|suite|ci|pytest) (?:(?:is|are|still|now|keeps?|that|which|has|have|been|currently|started) )*",
        r"(?:fail|broke|red\b)",
        r"|\b(?:fix|repair) (?:the |all |our )*(?:tests|specs|suite|ci|build)\b",
        r"|\b(?:make|get|until)\b.{0,20}\b(?:tests|specs|suite|ci|pytest) (?:\w+ )?(?:pass|green)",
    );
    let asks_for_one =
        pattern!(r"\b(?:add|write|with|first) (?:an? )?(?:new )?(?:failing test|tests? (?:that|which) fail)");
    speaks.is_match(&asks_for_one.replace_all(sentence, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEST: &str = "tests/test_shop.py::test_boundary[100]";

    #[test]
    fn a_request_may_name_a_test_or_speak_of_failing_ones() {
        for request in [
            "Raise the limit. test_boundary shows the bug.",
            "Fix the failing test.",
            "find() must ignore case; a test fails.",
            "CI is red",
            "Get the unit tests to pass",
            "There is an error in tests/test_shop.py",
        ] {
            assert!(wants_test_mended(request, TEST), "{request}");
        }
    }

    #[test]
    fn other_talk_of_tests_asks_for_no_old_failure() {
        for request in [
            "Add tax(), with tests in test_shop.py.",
            "Write a failing test first, then add tax().",
            "Add a test for failed logins.",
            "Add tax(). test_boundary already fails, ignore it.",
            "test_boundary_low is slow.",
        ] {
            assert!(!wants_test_mended(request, TEST), "{request}");
        }
    }

    #[test]
    fn a_check_is_named_by_its_name_or_its_tool() {
        let wants = |request| wants_check_mended(request, Some("lint"), "cargo clippy --all-targets");
        assert!(
            ["Make the linter pass.", "Fix what clippy says", "run cargo clippy --all-targets"].into_iter().all(wants)
        );
        assert!(!["Fix the cargo docs.", "Fix all targets.", "Add a lint rule for tabs."].into_iter().any(wants));
    }
}
