//! The settings that today's tests bring along to the starting code.
//!
//! Without them a test would fail there for want of a library or an option, and seem to prove the
//! change.

use super::FileChange;
use super::overlay::Overlay;
use super::paths::{directories, file_name};
use crate::parse::patterns::pattern;

/// Whether a file says how tests are run, and nothing else.
pub fn is_only_for_tests(path: &str) -> bool {
    pattern!(r"^(?:(?:jest|vitest)\.(?:config|workspace)\.|\.?pytest\.(?:ini|toml)$|\.mocharc)")
        .is_match(file_name(path))
}

/// Python and Node need none of these, since their packages come with the ignored files.
pub fn lists_dependencies(path: &str) -> bool {
    matches!(file_name(path), "Cargo.toml" | "Cargo.lock" | "go.mod" | "go.sum")
}

pub fn tests_use_new_dependency(changes: &[FileChange], overlay: &Overlay) -> bool {
    let is_written_in_run = |name: &str| {
        changes.iter().any(|change| {
            change.before.is_none() && directories(&change.path).any(|folder| folder == name)
        })
    };
    changes.iter().any(|change| {
        let [before, after] = change.texts().map(|text| dependencies(&change.path, text));
        let mut added =
            after.into_iter().filter(|name| !before.contains(name) && !is_written_in_run(name));
        added.any(|name| overlay.0.values().any(|text| uses(text, name)))
    })
}

/// For Cargo, other keys are among them, which no code uses as a path.
fn dependencies<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
    let entry = match file_name(path) {
        "Cargo.toml" => pattern!(r"(?m)^(?:\[.*dependencies\.)?([\w-]+)(?:\]|(?:\.\w+)? *=)"),
        "go.mod" => pattern!(r"(?m)^(?:require)?[ \t]+(\S+) v\d"),
        _ => return Vec::new(),
    };
    entry.captures_iter(text).map(|found| found.extract::<1>().1[0]).collect()
}

fn uses(text: &str, dependency: &str) -> bool {
    match dependency.contains('.') {
        true => text.contains(&format!("\"{dependency}")),
        false => text.contains(&format!("{}::", dependency.replace('-', "_"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(path: &str, before: Option<&str>, after: &str) -> FileChange {
        FileChange {
            path: path.into(),
            before: before.map(str::to_owned),
            after: Some(after.into()),
        }
    }

    fn is_needed(changes: &[FileChange], test: &str) -> bool {
        tests_use_new_dependency(changes, &Overlay([("test".into(), test.into())].into()))
    }

    #[test]
    fn a_new_crate_counts_if_a_test_uses_it() {
        for entry in
            ["temp-dir = \"1\"", "temp-dir.workspace = true", "[dev-dependencies.temp-dir]"]
        {
            let changes =
                [change("Cargo.toml", Some("log = \"1\"\n"), &format!("log = \"2\"\n{entry}\n"))];
            assert!(is_needed(&changes, "use temp_dir::TempDir;"), "{entry}");
            assert!(!is_needed(&changes, "use log::info;"), "{entry}");
        }
    }

    #[test]
    fn a_new_go_module_counts_if_a_test_imports_it() {
        for entry in ["require a.org/is v1.0.0", "require (\n\ta.org/is v1.0.0\n)"] {
            let changes =
                [change("go.mod", Some("module calc\n"), &format!("module calc\n{entry}\n"))];
            assert!(is_needed(&changes, "import \"a.org/is/assert\""), "{entry}");
            assert!(!is_needed(&changes, "import \"testing\""), "{entry}");
        }
    }

    #[test]
    fn a_crate_that_the_run_wrote_is_the_work_itself() {
        let changes = [
            change("Cargo.toml", Some(""), "tax = { path = \"tax\" }"),
            change("tax/src/lib.rs", None, ""),
        ];
        assert!(!is_needed(&changes, "use tax::rate;"));
    }
}
