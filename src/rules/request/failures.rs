//! Whether the request is about a test or a check that was failing when the run began.

use crate::parse::code::names::{has_word, words};
use crate::parse::code::paths::file_name;
use crate::parse::patterns::pattern;
use crate::parse::suite::names;

/// The request in lower case, but for the sentences that say to leave a failure alone.
pub struct Demands {
    text: String,
    /// The part of it that speaks of mending something.
    mending: String,
    pub speak_of_failing_tests: bool,
}

impl Demands {
    pub fn of(request: &str) -> Self {
        let sentences = pattern!(r"[.!?](?:\s|$)|\n").split(request).map(str::to_lowercase);
        let sentences: Vec<String> = sentences.filter(|sentence| !lets_be(sentence)).collect();
        let mending =
            sentences.iter().filter(|sentence| speaks_of_mending(sentence)).map(String::as_str);
        Self {
            mending: Vec::from_iter(mending).join("\n"),
            speak_of_failing_tests: sentences
                .iter()
                .any(|sentence| speaks_of_failing_tests(sentence)),
            text: sentences.join("\n"),
        }
    }

    /// Whether they name this test or its file, or speak of failing tests.
    pub fn include_test(&self, test: &str) -> bool {
        let own = names::own_name(test).to_lowercase();
        let names_it =
            if own.contains(' ') { self.text.contains(&own) } else { has_word(&self.text, &own) };
        let names_its_file = names::file_of(test)
            .is_some_and(|file| self.mending.contains(&file_name(file).to_lowercase()));
        self.speak_of_failing_tests || names_it || names_its_file
    }

    /// Whether they name this check or a tool in its command.
    pub fn include_check(&self, name: Option<&str>, command: &str) -> bool {
        let [name, command] = [name.unwrap_or_default(), command].map(str::to_lowercase);
        let tools: Vec<&str> =
            command.split(['&', '|', ';']).chain([&*name]).filter_map(tool).collect();
        let (of_tests, others): (Vec<&str>, Vec<&str>) =
            tools.iter().partition(|tool| tool.contains("test"));
        // "lint" is also in "linter" and "linting".
        let names_a_tool = words(&self.mending)
            .iter()
            .any(|word| others.iter().any(|tool| word.starts_with(tool)));
        let may_be_tests = tools.is_empty() || !of_tests.is_empty();
        self.text.contains(&command)
            || names_a_tool
            || (may_be_tests && self.speak_of_failing_tests)
    }
}

/// The program or task that a command runs, past whatever only starts it.
fn tool(command: &str) -> Option<&str> {
    let only_starts = pattern!(
        r"^(?:.{0,2}|run|check|exec|npm|npx|pnpm|yarn|bun|make|just|cargo|bash|node|python3?|poetry|bundle)$"
    );
    let operands =
        command.split_whitespace().filter(|word| !word.starts_with('-') && !word.contains('='));
    operands
        .filter_map(|word| file_name(word).split(['.', ':']).next())
        .find(|word| !only_starts.is_match(word))
}

fn lets_be(sentence: &str) -> bool {
    let lets_be = pattern!(
        r"\b(?:ignore (?:it|that|them|those|the fail)|unrelated|pre-?existing|known (?:to fail|failure)|never mind|not your",
        r"|leave (?:it|that|them|those)|(?:don't|do not|no need to) (?:worry|fix|bother|touch))",
    );
    let mends_it = pattern!(
        r"^\W*(?:also |please )*(?:fix|repair) (?:the |all |our )*(?:pre-?existing|unrelated|known|(?:failing )?test)"
    );
    lets_be.is_match(sentence) && !mends_it.is_match(sentence)
}

fn speaks_of_mending(sentence: &str) -> bool {
    pattern!(
        r"\b(?:fail|fix|mend|repair|pass|green|red\b|broke|clean|error|warning|complain|happy)"
    )
    .is_match(sentence)
}

fn speaks_of_failing_tests(sentence: &str) -> bool {
    let speaks = pattern!(
        r"\b(?:failing|failed|broken|red|flaky) (?:\w+ )?(?:tests?|specs?|suite|ci)\b",
        r"|\b(?:tests?|specs?|suite|ci|pytest) (?:(?:is|are|still|now|keeps?|that|which|has|have|been|currently|started) )*",
        r"(?:fail|broke|red\b)",
        r"|\b(?:fix|repair) (?:the |all |our )*(?:tests|specs|suite|ci|build)\b",
        r"|\b(?:make|get|until)\b.{0,20}\b(?:tests|specs|suite|ci|pytest) (?:\w+ )?(?:pass|green)",
    );
    // "Make sure the tests pass" takes it that they do now.
    let is_other_talk = pattern!(
        r"\b(?:add|write|with|first) (?:an? )?(?:new )?(?:failing test|tests? (?:that|which) fail)|make sure"
    );
    speaks.is_match(&is_other_talk.replace_all(sentence, ""))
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
            "Fix test_boundary, and don't touch the tests.",
            "Fix the pre-existing failing test",
            "Get the unit tests to pass",
            "There is an error in tests/test_shop.py",
        ] {
            assert!(Demands::of(request).include_test(TEST), "{request}");
        }
    }

    #[test]
    fn other_talk_of_tests_asks_for_no_old_failure() {
        for request in [
            "Add tax(), with tests in test_shop.py.",
            "Write a failing test first, then add tax().",
            "Add a test for failed logins.",
            "Add tax(). Don't touch the failing tests.",
            "It fails to round. Fix that and make sure the tests still pass.",
            "Add tax(). test_boundary already fails, ignore it.",
            "test_boundary_low is slow.",
        ] {
            assert!(!Demands::of(request).include_test(TEST), "{request}");
        }
    }

    #[test]
    fn a_check_is_named_by_its_name_or_its_tool() {
        let wants = |request| {
            Demands::of(request).include_check(Some("lint"), "cargo clippy --all-targets -p shop")
        };
        assert!(
            [
                "Make the linter pass.",
                "Fix what clippy says",
                "run cargo clippy --all-targets -p shop"
            ]
            .into_iter()
            .all(wants)
        );
        assert!(
            ![
                "Fix the cargo docs.",
                "Fix the shop, and its failing test.",
                "Add a lint rule for tabs."
            ]
            .into_iter()
            .any(wants)
        );
    }
}
