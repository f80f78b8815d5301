//! Today's tests, as they are laid over the starting code.
//!
//! One test that does not build there keeps a whole package from running, and one that crashes
//! hides those after it. So tests are taken out as their results become known, and the rest are
//! tried again.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::FileChange;

use super::definitions::{Definition, definitions_in};
use super::imports::loosen;
use super::inline::{test_items, tests_only};
use super::names::{AddedNames, has_any_word};
use super::outline::is_import;
use super::paths::{Language, is_test_path, language};
use super::source::{Source, blank};
use crate::parse::patterns::pattern;

/// Source files by path, with the text that they get.
#[derive(Debug, Clone, Default)]
pub struct Overlay(pub BTreeMap<String, String>);

/// Up to the package clause, so that the file's build constraints stay.
fn empty_go_file(text: &str) -> Option<String> {
    let end = pattern!(r"(?m)^package\s+\w+").find(&Source::new(text, Language::Go).code)?.end();
    Some(format!("{}\n", &text[..end]))
}

impl Overlay {
    /// Test files that are no source code, such as fixtures, are left to the tree underneath.
    pub fn new(changes: &[FileChange], is_test: &dyn Fn(&str) -> bool, added: &AddedNames) -> Self {
        let mut files = BTreeMap::new();
        for change in changes {
            let (Some(language), Some(after)) = (language(&change.path), &change.after) else {
                continue;
            };
            let text = match language {
                _ if is_test(&change.path) => Some(loosen(after, language, &added.used)),
                Language::Rust => tests_only(change.before.as_deref(), after)
                    .filter(|text| change.before.as_ref() != Some(text)),
                // An import of a file that is not there could not be loosened.
                Language::JavaScript if change.before.is_none() => Some(String::new()),
                Language::Go if change.before.is_none() => empty_go_file(after),
                _ => None,
            };
            files.extend(text.map(|text| (change.path.clone(), text)));
        }
        Self(files)
    }

    pub fn definitions(&self) -> Vec<Definition> {
        self.0.iter().flat_map(|(path, text)| definitions_in(path, text)).collect()
    }

    /// Takes out `tests`, and the items at the `errors` (path and line). Returns whether there were
    /// any.
    pub fn peel(
        &mut self,
        tests: &[&Definition],
        errors: &[(&str, usize)],
        unknown: &BTreeSet<String>,
    ) -> bool {
        let mut has_peeled = false;
        for (path, text) in &mut self.0 {
            let Some(language) = language(path) else {
                continue;
            };
            let source = Source::new(text, language);
            let mut spans: Vec<Range<usize>> = tests
                .iter()
                .filter(|test| test.path == *path)
                .map(|test| test.span.clone())
                .collect();
            for (_, line) in errors.iter().filter(|(place, _)| place == path) {
                spans.extend(blamed_spans(path, &source, *line, unknown));
            }
            has_peeled |= take_out(text, spans, language);
        }
        has_peeled
    }

    /// Takes out values that the tests share and that are made from an `unknown` name, which keep
    /// their file from loading. Then only the tests that use such a value fail. Returns whether
    /// there were any.
    pub fn peel_shared_values(&mut self, unknown: &BTreeSet<String>) -> bool {
        let mut has_peeled = false;
        for (path, text) in &mut self.0 {
            let Some(language) = language(path) else {
                continue;
            };
            let spans = shared_values(path, &Source::new(text, language), unknown);
            has_peeled |= take_out(text, spans, language);
        }
        has_peeled
    }
}

fn shared_values(path: &str, source: &Source, unknown: &BTreeSet<String>) -> Vec<Range<usize>> {
    let assignment = match source.language {
        Language::Python => pattern!(r"(?m)^()\w+(?::[^=\n]+)? *="),
        Language::JavaScript => pattern!(r"(?m)^([ \t]*)(?:const|let|var) [^=;]+="),
        _ => return Vec::new(),
    };
    let tests = definitions_in(path, source.text);
    let mut spans: Vec<Range<usize>> = Vec::new();
    for found in assignment.captures_iter(&source.code) {
        let start = found.get_match().start() + found[1].len();
        let value_start = found.get_match().end();
        let end = source
            .level(value_start)
            .find(|(_, byte)| b";\n".contains(byte))
            .map_or(value_start, |(at, _)| at);
        let value = &source.code[value_start..end];
        // A function is not run yet, and a loosened import does not fail.
        let is_harmless = pattern!(r"=>|\b(?:function|lambda)\b|^ agnt\d+\.").is_match(value);
        let is_shared =
            !tests.iter().map(|test| &test.span).chain(&spans).any(|span| span.contains(&start));
        if is_shared && !is_harmless && has_any_word(value, unknown) {
            spans.push(start..end);
        }
    }
    spans
}

/// Every offset stays what it was. Of spans that overlap, the longest goes.
fn take_out(text: &mut String, mut spans: Vec<Range<usize>>, language: Language) -> bool {
    let original = text.clone();
    // These need something where a statement or an expression is due.
    let filler = if matches!(language, Language::Python | Language::JavaScript) { "0" } else { "" };
    spans.sort_by_key(|span| std::cmp::Reverse(span.len()));
    let mut ends_by_start = BTreeMap::new();
    for span in spans.into_iter().filter(|span| !span.is_empty()) {
        if ends_by_start.range(..span.end).next_back().is_none_or(|(_, end)| *end <= span.start) {
            text.replace_range(
                span.clone(),
                &format!("{filler}{}", &blank(&text[span.clone()])[filler.len()..]),
            );
            ends_by_start.insert(span.start, span.end);
        }
    }
    *text != original
}

fn blamed_spans(
    path: &str,
    source: &Source,
    line: usize,
    unknown: &BTreeSet<String>,
) -> Vec<Range<usize>> {
    let language = source.language;
    let start: usize =
        source.code.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let text = source.code[start..].lines().next().unwrap_or_default();
    let offset = start + text.len() - text.trim_start().len();
    // The code under test stays as it was, also where it does not build.
    let is_inline =
        language == Language::Rust && !is_test_path(path) && !source.code.contains("#![cfg(test)]");
    if is_inline && !test_items(source).iter().any(|item| item.contains(&offset)) {
        return Vec::new();
    }
    let Some(item) = source.item_at(offset) else {
        return Vec::new();
    };
    let code = &source.code[item.clone()];
    let is_import = code.lines().any(|line| is_import(line.trim_start()));
    match language {
        // A whole `describe` would take other tests along.
        Language::JavaScript if code.contains("describe") => return Vec::new(),
        Language::Go if is_import => return Vec::from_iter(Some(start..start + text.len())),
        Language::Rust if is_import && code.ends_with("};") => {}
        _ => return vec![item],
    }
    // Other tests need the rest of what this imports.
    let entries = pattern!(r"(\w+)(?:::(?:\w+|\*|\{[^{}]*\}))*(?:\s+as\s+\w+)?\s*,?");
    let open = code.find('{').map_or(0, |open| open + 1);
    let names: Vec<Range<usize>> = entries
        .find_iter(&code[open..])
        .filter(|entry| has_any_word(entry.as_str(), unknown))
        .map(|entry| item.start + open + entry.start()..item.start + open + entry.end())
        .collect();
    if names.is_empty() { vec![item] } else { names }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is left when the compiler blames the lines that are marked.
    fn peeled(path: &str, text: &str) -> String {
        let mut overlay = Overlay([(path.to_owned(), text.to_owned())].into());
        let marked = text.lines().enumerate().filter(|(_, line)| line.contains("/*x*/"));
        let errors: Vec<(&str, usize)> = marked.map(|(index, _)| (path, index + 1)).collect();
        overlay.peel(&[], &errors, &["mul".to_owned()].into());
        overlay.0[path].replace("/*x*/", "").split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_go_error_takes_out_its_function_or_its_import() {
        let text = "package a\nimport (\n\t\"os\" /*x*/\n\t\"testing\"\n)\n\
            func TestA(t *testing.T) {\n\tMul() /*x*/\n}\nfunc TestB(t *testing.T) {}\n";
        assert_eq!(
            peeled("a_test.go", text),
            "package a import ( \"testing\" ) func TestB(t *testing.T) {}"
        );
    }

    #[test]
    fn a_rust_error_takes_out_its_item_or_the_unknown_import() {
        let text = "#[cfg(test)]\nmod tests {\n    use super::{add, mul}; /*x*/\n\
            #[test]\n    fn a() {\n        mul(); /*x*/\n    }\n    #[test]\n    fn b() {}\n}\n";
        assert_eq!(
            peeled("src/lib.rs", text),
            "#[cfg(test)] mod tests { use super::{add, }; #[test] fn b() {} }"
        );
    }

    #[test]
    fn an_error_in_the_code_under_test_takes_nothing_out() {
        assert_eq!(peeled("src/lib.rs", "fn add() { x } /*x*/\n"), "fn add() { x }");
    }

    #[test]
    fn only_a_shared_value_that_is_made_from_an_unknown_name_is_taken_out() {
        for (path, kept, value) in [
            (
                "test_a.py",
                "A = add(1)\nf = lambda: Cart()\ndef test_a():\n    b = Cart()\n",
                "B = [\n  Cart(),\n]",
            ),
            (
                "a.test.js",
                "const Cart = agnt0.Cart;\nit('a', () => {\n  let b = Cart();\n});\n",
                "let b = new Cart()",
            ),
        ] {
            let mut overlay = Overlay([(path.to_owned(), format!("{kept}{value}\n"))].into());
            assert!(overlay.peel_shared_values(&["Cart".to_owned()].into()));
            assert_eq!(overlay.0[path].trim_end(), format!("{kept}0"));
        }
    }

    #[test]
    fn a_new_go_file_keeps_its_constraints_and_its_package() {
        let text = "//go:build linux\n\n/*\npackage old\n*/\npackage rates";
        assert_eq!(
            empty_go_file(&format!("{text}\n\nfunc Tax() {{}}\n")),
            Some(format!("{text}\n"))
        );
    }

    #[test]
    fn a_python_class_stays_valid_without_its_only_test() {
        let mut overlay = Overlay(
            [("test_a.py".into(), "class TestA:\n    def test_a(self):\n        f()\n".into())]
                .into(),
        );
        let tests = overlay.definitions();
        assert!(overlay.peel(&[&tests[0]], &[], &BTreeSet::new()));
        assert_eq!(overlay.0["test_a.py"].trim_end(), "class TestA:\n    0");
    }
}
