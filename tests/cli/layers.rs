//! A room uses only those below it in `src/main.rs`. Rust has no way to say so in one crate.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// From the top down. Modules that stand together may not use each other.
fn layers() -> Vec<Vec<String>> {
    let main = fs::read_to_string(source().join("main.rs")).unwrap();
    let name = |line: &str| Some(line.strip_prefix("mod ")?.strip_suffix(';')?.to_owned());
    let groups = main.split("\n\n").map(|group| group.lines().filter_map(name).collect::<Vec<_>>());
    groups.filter(|group| !group.is_empty()).collect()
}

/// Each file of a module with its code, apart from tests and comments.
fn code(path: &Path) -> Vec<(PathBuf, String)> {
    if path.file_stem().is_some_and(|name| name == "tests") {
        return Vec::new();
    }
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .flat_map(|entry| code(&entry.unwrap().path()))
            .collect();
    }
    if path.extension().is_some_and(|ending| ending != "rs") {
        return Vec::new();
    }
    let text = fs::read_to_string(path.with_extension("rs")).unwrap();
    let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    vec![(
        path.to_owned(),
        lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"),
    )]
}

fn matches_in(module: &str, pattern: &Regex, is_wrong: impl Fn(&str) -> bool) -> Vec<String> {
    let files = code(&source().join(module));
    assert!(!files.is_empty(), "{module} has no code");
    let in_file = |(path, text): &(PathBuf, String)| -> Vec<String> {
        let found =
            pattern.find_iter(text).map(|found| found.as_str()).filter(|found| is_wrong(found));
        found.map(|found| format!("{}: {found}", path.display())).collect()
    };
    files.iter().flat_map(in_file).collect()
}

#[test]
fn a_module_uses_only_those_below_it() {
    let (layers, path) = (layers(), Regex::new(r"\bcrate::(\w+|\{)").unwrap());
    assert!(layers.len() == 8);
    for (depth, modules) in layers.iter().enumerate() {
        for module in modules {
            let may_use = |name: &str| {
                name == module || layers[depth + 1..].concat().iter().any(|lower| lower == name)
            };
            assert_eq!(
                matches_in(module, &path, |found| !may_use(&found["crate::".len()..])),
                [""; 0]
            );
        }
    }
}
