//! Rust's tests live among the code, so taking the code's changes out means splicing files.

use std::ops::Range;

use super::FileChange;
use super::paths::{self, Language, is_test_path};
use super::source::Source;
use crate::parse::patterns::pattern;

/// The file with its non-test changes taken out, or `None` if it should not exist.
///
/// A test path keeps `after`. A Rust source file gets `before`, with the test items of `after` in
/// place of its own. Anything else gets `before`.
pub fn tests_only(change: &FileChange) -> Option<String> {
    if is_test_path(&change.path) {
        return change.after.clone();
    }
    let after = change.after.as_deref();
    let Some(after) = after.filter(|_| paths::language(&change.path) == Some(Language::Rust))
    else {
        return change.before.clone();
    };
    if is_only_tests(after) {
        return change.after.clone();
    }
    Some(with_tests_of(change.before.as_deref()?, after))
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
    let (mut text, mut position) = (String::new(), 0);
    for item in test_items(&Source::new(code, Language::Rust)) {
        text.push_str(&code[position..item.start]);
        position = item.end;
    }
    text.push_str(&code[position..]);
    text.truncate(text.trim_end().len());
    for test in tests {
        text.push_str("\n\n");
        text.push_str(test);
    }
    text + "\n"
}

/// The outermost items that exist only for tests, each with its attributes and doc comments.
pub fn test_items(source: &Source) -> Vec<Range<usize>> {
    let for_tests = pattern!(
        r"^#\[\s*(?:cfg\s*\(\s*(?:test\s*\)|all\s*\((?:[^\]]*,)?\s*test\s*[,)])",
        r"|(?:\w+::)*test\s*[\](])",
    );
    let (mut items, mut start, mut is_test) = (Vec::new(), 0, false);
    let mut is_inner_attribute = false;
    for (at, byte) in source.level(0) {
        let end = match byte {
            b'#' => {
                is_inner_attribute = source.code[at..].starts_with("#![");
                is_test |= for_tests.is_match(&source.code[at..]);
                continue;
            }
            b'[' if is_inner_attribute => source.close(at),
            // The semicolon of `use a::{b};` belongs to the same item.
            b'{' if !source.code[source.close(at)..].starts_with(';') => source.close(at),
            b';' => at + 1,
            _ => continue,
        };
        if is_test {
            // The file's own `//!` summary is no part of its first item.
            let summary = pattern!(r"^(?:\s*//!.*)*\s*").find(&source.text[start..end]);
            items.push(start + summary.map_or(0, |summary| summary.end())..end);
        }
        (start, is_test, is_inner_attribute) = (end, false, false);
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIBRARY: &str = "fn one() -> u8 { 0 }\n\n#[cfg(test)]\nmod tests {\n    fn old() { \"}\"; }\n}\n\nfn last() {}\n";

    fn only(path: &str, before: &str, after: &str) -> Option<String> {
        tests_only(&FileChange::of(path, before, after))
    }

    #[test]
    fn a_test_file_is_new_and_any_other_is_old() {
        assert_eq!(only("tests/a.py", "old", "new").unwrap(), "new");
        assert_eq!(only("a.py", "old", "new").unwrap(), "old");
        assert_eq!(only("src/a.rs", LIBRARY, &LIBRARY.replace('0', "1")).unwrap(), LIBRARY);
        assert_eq!([only("tests/a.py", "old", ""), only("src/a.rs", "", LIBRARY)], [None, None]);
    }

    #[test]
    fn new_test_items_follow_the_old_code() {
        let expected = "fn one() -> u8 { 0 }\n\n\n\nfn last() {}\n\n#[cfg(test)]\nmod tests {\n    fn new() { \"}\"; }\n}\n";
        assert_eq!(
            only("src/a.rs", LIBRARY, &LIBRARY.replace('0', "1").replace("old", "new")).unwrap(),
            expected
        );
        let declared = "//! New.\n#[cfg(test)]\nmod tests;\nfn b() {}";
        assert_eq!(
            only("src/a.rs", "fn a() {}\n", declared).unwrap(),
            "fn a() {}\n\n#[cfg(test)]\nmod tests;\n"
        );
    }
}
