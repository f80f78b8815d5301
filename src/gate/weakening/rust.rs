//! What is special to Rust: tests live among the code, and a file only counts if a `mod` names it.

use std::collections::HashSet;
use std::ops::Range;

use super::markers::Condition;
use super::paths::{self, Language, file_name, is_test_path, parent};
use super::source::Source;
use super::suite::{File, Suite, cancel};
use super::{FileChange, Finding, pattern};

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
