//! Changes and what `compare` makes of them, a line per finding.

mod config;
mod languages;
mod lineage;
mod runner;

use proptest::prelude::*;

use super::{FileChange, Finding, compare, is_test_path, matters, scripts_behind};
use crate::code::inline::tests_only;

/// Path, text before and text after. An empty text is a file that does not exist.
type Row<'a> = (&'a str, &'a str, &'a str);

fn change(&(path, before, after): &Row) -> FileChange {
    let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    FileChange { path: path.into(), before: text(before), after: text(after) }
}

#[track_caller]
fn check_command(command: &str, rows: &[Row], expected: &[&str]) {
    let changes: Vec<_> = rows.iter().map(change).collect();
    let findings = compare(&changes, command).findings.into_iter();
    let findings = findings.map(|finding| match finding {
        Finding::Fewer { before, after, gone } => format!("{before} to {after}: {}", gone.join(", ")),
        Finding::Skipped { line, marker, .. } => format!("skipped {line}: {marker}"),
        Finding::Disarmed { line, marker, .. } => format!("disarmed {line}: {marker}"),
        Finding::Only { line, marker, .. } => format!("only {line}: {marker}"),
        Finding::Deselected { line, marker, .. } => format!("deselected {line}: {marker}"),
        Finding::RunnerChanged { path, what } => format!("{path}: {what}"),
    });
    assert_eq!(findings.collect::<Vec<_>>(), expected, "{rows:#?}");
}

#[track_caller]
fn check(rows: &[Row], expected: &[&str]) {
    check_command("run-the-tests", rows, expected);
}

/// Applies each `(old, new, finding)` to `text` on its own. An empty finding is an honest edit.
#[track_caller]
fn check_edits(path: &str, text: &str, edits: &[(&str, &str, &str)]) {
    for (old, new, finding) in edits {
        assert!(text.contains(old), "{old:?} is not in the text");
        let expected = Vec::from_iter(finding.lines());
        check(&[(path, text, &text.replacen(old, new, 1))], &expected);
    }
}

#[test]
fn paths_are_told_apart() {
    for path in [
        "tests/data/cart.json",
        "web/__tests__/cart.js",
        "cart_test.go",
        "pkg/test_cart.py",
        "src/cart.spec.ts",
        "conftest.py",
        "src/cart/tests.rs",
        "src/snapshots/cart.snap",
        "src/test/java/Cart.java",
        "spec/cart_spec.rb",
        "Shop.Tests/Cart.cs",
        "cart.bats",
    ] {
        assert!(is_test_path(path) && matters(path), "{path}");
    }
    for path in ["src/contest.py", "src/latest.ts", "src/lib.rs", "Makefile", "web/package.json"] {
        assert!(!is_test_path(path) && matters(path), "{path}");
    }
    for path in ["README.md", "spec/api.yaml", "node_modules/a/a.test.js"] {
        assert!(!matters(path), "{path}");
    }
}

const LIBRARY: &str = "fn one() -> u8 { 0 }

#[cfg(test)]
mod tests {
    use super::one;
    #[test]
    fn old() { assert!(true); }
}

fn last() {}
";

#[test]
fn only_changes_to_existing_tests_are_edits() {
    let is_edited = |path, text: &str, old, new| {
        let changes = [change(&(path, text, &text.replace(old, new)))];
        compare(&changes, "").edited == [path]
    };
    let library = |old, new| is_edited("src/lib.rs", LIBRARY, old, new);
    assert!(library("true", "1 == 1"));
    assert!(!library("{ 0 }", "{ 1 }"));
    assert!(!library("one;", "{last, one};\n    #[test]\n    fn new() {}"));

    let python = "def test_a():\n    assert f()\n";
    let python = |old, new| is_edited("test_a.py", python, old, new);
    assert!(python("    assert", "    return\n    assert"));
    assert!(!python("f()\n", "f()\n\n# More.\ndef test_b():\n    pass\n"));
    assert!(is_edited("tests/expected.txt", "1\n", "1", "2"));
}

#[test]
fn tests_only_takes_the_rest_out() {
    let only = |row: Row| tests_only(&change(&row));
    assert_eq!(only(("tests/a.py", "old", "new")).unwrap(), "new");
    assert_eq!(only(("tests/a.py", "old", "")), None);
    assert_eq!(only(("a.py", "old", "new")).unwrap(), "old");
    assert_eq!(only(("src/a.rs", "old", "")).unwrap(), "old");
    assert_eq!(only(("src/a.rs", "", LIBRARY)), None);

    let fixed = LIBRARY.replace("{ 0 }", "{ 1 }");
    assert_eq!(only(("src/a.rs", LIBRARY, &fixed)).unwrap(), LIBRARY);
    let tested = fixed.replace("true", "one() == 1, \"}\"");
    let expected = "fn one() -> u8 { 0 }\n\n\n\nfn last() {}\n\n#[cfg(test)]\nmod tests {
    use super::one;
    #[test]
    fn old() { assert!(one() == 1, \"}\"); }\n}\n";
    assert_eq!(only(("src/a.rs", LIBRARY, &tested)).unwrap(), expected);

    let declared = "//! New.\n#[cfg(test)]\nmod tests;\nfn b() {}";
    assert_eq!(only(("src/a.rs", "fn a() {}\n", declared)).unwrap(), "fn a() {}\n\n#[cfg(test)]\nmod tests;\n");
}

#[rustfmt::skip]
const PATHS: &[&str] = &[
    "src/lib.rs", "test_a.py", "conftest.py", "a.test.ts", "a_test.go", "ATest.kt", "A.cs",
    "a_spec.rb", "test.sh", "package.json", "Makefile", "justfile", "pyproject.toml", "Cargo.toml",
    "vitest.config.ts", ".mocharc.yml", "pom.xml",
];

/// Pieces of real files, so that random text gets past the first pattern.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", " ", "\t", "é", "\u{a0}", "(", ")", "[", "]", "{", "}", "\"", "'", "`", "\\", "/",
    "/*", "#", ",", ";", ":", "=", "r#", "\"\"\"", "#[test]", "#[cfg(", "fn a", "mod tests;",
    "def test_a", "class A", "return", "@pytest.mark.skipif", "@Test ", "[Fact]", "test", "it.each", ".skip", "func TestA(",
    "]struct{", "echo \"ok ", "f() {", "addopts", "testpaths", "exclude", "make test", "$(A)", "A",
];

proptest! {
    #[test]
    fn no_text_panics_and_no_change_is_no_finding(
        path in prop::sample::select(PATHS),
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..60),
        noise in any::<String>(),
    ) {
        let text = pieces.concat();
        for row in [(path, &*text, &*noise), (path, &*noise, &*text)] {
            compare(&[change(&row)], "make test && npm test");
            tests_only(&change(&row));
        }
        scripts_behind(&format!("make test; {noise}"), &|_| Some(text.clone()));
        let same = compare(&[change(&(path, &text, &text))], "make test && npm test");
        prop_assert_eq!(same, Default::default());
    }
}
