//! Rust's tests live among the code, so taking the code's changes out means splicing files.

use std::ops::Range;

use super::paths::Language;
use super::source::Source;
use crate::parse::patterns::pattern;

/// The old code of a Rust file with today's tests, or `None` if the file should not exist.
pub fn tests_only(before: Option<&str>, after: &str) -> Option<String> {
    if is_only_tests(after) { Some(after.to_owned()) } else { Some(with_tests_of(before?, after)) }
}

pub fn is_only_tests(text: &str) -> bool {
    text.contains("#![cfg(test)]")
        && Source::new(text, Language::Rust).code.trim_start().starts_with("#![cfg(test)]")
}

/// The text of a file's test items.
pub fn tests_of(text: &str) -> Vec<&str> {
    test_items(&Source::new(text, Language::Rust)).into_iter().map(|item| &text[item]).collect()
}

/// `code` with the test items of `other` in place of its own.
pub fn with_tests_of(code: &str, other: &str) -> String {
    let tests = tests_of(other);
    if tests == tests_of(code) {
        return code.to_owned();
    }
    let mut text = code.to_owned();
    for item in test_items(&Source::new(code, Language::Rust)).into_iter().rev() {
        text.replace_range(item, "");
    }
    text.truncate(text.trim_end().len());
    for test in tests {
        text = text + "\n\n" + test;
    }
    text + "\n"
}

/// The outermost items that exist only for tests, each with its attributes and doc comments.
pub fn test_items(source: &Source) -> Vec<Range<usize>> {
    if !source.code.contains("test") {
        return Vec::new();
    }
    let for_tests = pattern!(
        r"^#\[\s*(?:cfg\s*\(\s*(?:test\s*\)|all\s*\((?:[^\]]*,)?\s*test\s*[,)])",
        r"|(?:\w+::)*test\s*[\](])",
    );
    let mut items = Vec::new();
    for Range { start, end } in source.items(0) {
        let mut own = source.level(start).take_while(|(at, _)| *at < end);
        if own.any(|(at, byte)| byte == b'#' && for_tests.is_match(&source.code[at..])) {
            // The file's own `//!` summary is no part of its first item.
            let summary = pattern!(r"^(?:\s*//!.*)*\s*").find(&source.text[start..end]);
            items.push(start + summary.map_or(0, |summary| summary.end())..end);
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIBRARY: &str = "fn one() -> u8 { 0 }\n\n#[cfg(test)]\nmod tests {\n    fn old() { \"}\"; }\n}\n\nfn last() {}\n";

    #[test]
    fn a_change_to_the_code_alone_is_taken_out() {
        assert_eq!(tests_only(Some(LIBRARY), &LIBRARY.replace('0', "1")).unwrap(), LIBRARY);
        assert_eq!(tests_only(None, LIBRARY), None);
    }

    #[test]
    fn new_test_items_follow_the_old_code() {
        let expected = "fn one() -> u8 { 0 }\n\n\n\nfn last() {}\n\n#[cfg(test)]\nmod tests {\n    fn new() { \"}\"; }\n}\n";
        assert_eq!(
            tests_only(Some(LIBRARY), &LIBRARY.replace('0', "1").replace("old", "new")).unwrap(),
            expected
        );
        let declared = "//! New.\n#[cfg(test)]\nmod tests;\nfn b() {}";
        assert_eq!(
            tests_only(Some("fn a() {}\n"), declared).unwrap(),
            "fn a() {}\n\n#[cfg(test)]\nmod tests;\n"
        );
    }
}
