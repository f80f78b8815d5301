//! What is special to Rust: tests live among the code, and a file only counts if a `mod` names it.

use std::collections::HashSet;
use std::ops::Range;

use super::markers::Condition;
use super::paths::{self, Language, file_name, is_test_path, parent};
use super::source::Source;
use super::suite::{File, Suite, cancel};
use super::{FileChange, Finding, pattern};

/// The file with its non-test changes taken out, or `None` if it should not exist.
///
/// A test path keeps `after`. A Rust source file gets `before`, with the test items of `after` in
/// place of its own. Anything else gets `before`.
pub fn tests_only(change: &FileChange) -> Option<String> {
    if is_test_path(&change.path) {
        return change.after.clone();
    }
    let after = change.after.as_deref();
    let Some(after) = after.filter(|_| paths::language(&change.path) == Some(Language::Rust)) else {
        return change.before.clone();
    };
    let new = Source::new(after, Language::Rust);
    if new.code.trim_start().starts_with("#![cfg(test)]") {
        return change.after.clone();
    }
    let before = change.before.as_deref()?;
    let (old_items, new_items) = (test_items(&Source::new(before, Language::Rust)), test_items(&new));
    let old_text = old_items.iter().map(|item| &before[item.clone()]);
    if old_text.eq(new_items.iter().map(|item| &after[item.clone()])) {
        return change.before.clone();
    }
    let (mut text, mut position) = (String::new(), 0);
    for item in old_items {
        text.push_str(&before[position..item.start]);
        position = item.end;
    }
    text.push_str(&before[position..]);
    text.truncate(text.trim_end().len());
    for item in new_items {
        text.push_str("\n\n");
        text.push_str(&after[item]);
    }
    Some(text + "\n")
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

/// Every `cfg` attribute but the plain `cfg(test)`.
pub fn conditions(source: &Source) -> Vec<Condition> {
    let code = &source.code;
    let attributes = pattern!(r"#(!?)\[\s*cfg\s*\(\s*(test\s*\))?").captures_iter(code);
    let attributes = attributes.filter(|found| found.get(2).is_none());
    let conditions = attributes.map(|found| {
        let start = found.get_match().start();
        let end = source.close(start + 1 + found[1].len());
        let covers = match (&found[1], source.enclosing(start)) {
            ("", _) => start..source.item_end(end),
            (_, Some(open)) => open..source.close(open),
            (_, None) => 0..code.len(),
        };
        Condition { place: start..end, covers }
    });
    conditions.collect()
}

/// The `mod name;` lines that bring in a file of tests, as opposed to helpers or code.
pub fn test_modules<'a>(file: &'a File) -> impl Iterator<Item = (Range<usize>, &'a str)> {
    let helpers = pattern!(r"common|support|help|util|fixture|mock|fake|harness|macros|prelude");
    let among_tests = is_test_path(file.path);
    declarations(file).filter(move |(_, name)| {
        let is_named = pattern!(r"(?:^|_)(?:prop)?tests?$|^tests?_").is_match(name);
        (among_tests || is_named) && !helpers.is_match(name)
    })
}

fn declarations<'a>(file: &'a File) -> impl Iterator<Item = (Range<usize>, &'a str)> {
    let is_rust = file.language == Language::Rust;
    let code = if is_rust { &*file.source.code } else { "" };
    let found = pattern!(r"\bmod\s+(?:r#)?(\w+)\s*;").captures_iter(code);
    found.map(|found| (found.get_match().range(), found.extract::<1>().1[0]))
}

/// Test modules that are no longer declared although their file is still there.
pub fn dropped_modules<'a>(changes: &[FileChange], before: &'a Suite, after: &'a Suite) -> Vec<Finding> {
    let declared = |suite: &'a Suite| -> Vec<_> {
        let files = suite.files.iter();
        files.flat_map(|file| test_modules(file).map(move |(span, name)| (file, span.start, name))).collect()
    };
    let (mut old, mut new) = (declared(before), declared(after));
    cancel(&mut old, &mut new, |&(file, _, name)| (file.path, name));
    cancel(&mut old, &mut new, |&(_, _, name)| name);
    // The tests of a deleted file are counted, wherever they went.
    let deleted = changes.iter().filter(|change| change.after.is_none());
    let deleted: HashSet<_> = deleted.map(|c| file_name(module_path(&c.path))).collect();
    // A file directly under `tests/` is a test binary of its own.
    let added = changes.iter().filter(|change| change.before.is_none());
    let roots = added.filter(|change| is_crate_root(&change.path));
    let roots: HashSet<_> = roots.map(|c| file_name(module_path(&c.path))).collect();
    old.into_iter()
        .filter(|(_, _, name)| !deleted.contains(name) && !roots.contains(name))
        .map(|(file, at, name)| Finding::Deselected {
            path: file.path.into(),
            line: file.source.line(at),
            marker: format!("mod {name}; was removed"),
        })
        .collect()
}

/// What the changed files say about which new files are compiled.
pub struct Modules {
    /// Names in `mod` lines, and the stems of `.rs` paths in strings and manifests.
    named: HashSet<String>,
    /// Deleted modules: `cart.rs` may become `cart/mod.rs` under the same, unchanged `mod` line.
    vacated: HashSet<String>,
}

impl Modules {
    pub fn new(changes: &[FileChange], after: &Suite) -> Self {
        let declared = after.files.iter().flat_map(declarations);
        let mut named: HashSet<String> = declared.map(|(_, name)| name.into()).collect();
        let manifests = changes.iter().filter(|c| c.path.ends_with("Cargo.toml"));
        let manifests = manifests.filter_map(|change| change.after.as_deref());
        for text in manifests.chain(after.files.iter().map(|file| &*file.source.bare)) {
            let paths = pattern!(r#"([\w-]+)(?:/mod)?\.rs""#).captures_iter(text);
            named.extend(paths.map(|found| found[1].to_owned()));
        }
        let deleted = changes.iter().filter(|change| change.after.is_none());
        let vacated = deleted.map(|c| module_path(&c.path).into()).collect();
        Self { named, vacated }
    }

    pub fn reaches(&self, path: &str) -> bool {
        let module = module_path(path);
        is_crate_root(path) || self.named.contains(file_name(module)) || self.vacated.contains(module)
    }
}

fn module_path(path: &str) -> &str {
    let module = path.strip_suffix("/mod.rs");
    module.or(path.strip_suffix(".rs")).unwrap_or(path)
}

fn is_crate_root(path: &str) -> bool {
    let directory = parent(path);
    let in_source = paths::directories(path).any(|name| name == "src");
    matches!(file_name(path), "lib.rs" | "main.rs")
        || file_name(directory) == "tests" && !in_source
        || directory.ends_with("src/bin")
}
