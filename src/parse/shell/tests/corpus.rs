//! Everyday lines, model-labelled as `read`, `write` or `opaque`, with the paths that they write.

use super::commands;
use crate::parse::shell::{Class, Target};

#[test]
fn everyday_lines_are_classed_as_labelled() {
    check(include_str!("../../../../tests/fixtures/shell/everyday.jsonl"));
}

#[test]
fn more_lines_are_classed_as_labelled() {
    check(include_str!("../../../../tests/fixtures/shell/more.jsonl"));
}

fn check(corpus: &str) {
    let mut failures = Vec::new();
    for row in corpus.lines() {
        let row: serde_json::Value = serde_json::from_str(row).unwrap();
        let line = row["command"].as_str().unwrap();
        let commands = commands(line);
        let has = |class| commands.iter().any(|command| command.class() == class);
        let label = match (has(Class::Writes), has(Class::Opaque)) {
            (true, _) => "write",
            (false, true) => "opaque",
            (false, false) => "read",
        };
        let targets: Vec<&Target> = commands.iter().flat_map(|command| &command.writes).collect();
        let mut paths = row["paths"].as_array().into_iter().flatten();
        let has_paths =
            paths.all(|path| targets.iter().any(|target| names(target, path.as_str().unwrap())));
        if row["class"] != label || !has_paths {
            failures.push(format!("{line:?} is {label} with {targets:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn names(target: &Target, wanted: &str) -> bool {
    match target {
        Target::File(path) | Target::Tree(path) | Target::Folder(path) => resolved(path) == wanted,
        Target::Into { path, name } => {
            resolved(path) == wanted || resolved(&format!("{path}/{name}")) == wanted
        }
        Target::Glob(_) | Target::Scratch | Target::Unknown(_) => false,
    }
}

fn resolved(path: &str) -> String {
    let mut steps = Vec::new();
    for step in path.split('/') {
        if step != ".." || steps.pop().is_none() {
            steps.push(step);
        }
    }
    steps.join("/")
}
