//! What a file's path says about it: its language, and whether a runner would collect it.

use crate::parse::patterns::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Rust,
    Python,
    JavaScript,
    Go,
    Java,
    CSharp,
    Ruby,
    Shell,
}

/// Whether this is a test file, or supports one: a helper, a fixture or a snapshot.
pub fn is_test_path(path: &str) -> bool {
    let support = pattern!(
        r"^(conftest\.py|.*\.(snap|ambr)|(tests?|.*_tests?|test_(utils?|helpers?|support))\.rs",
        r"|(setupTests|(jest|vitest)[.-]setup)\.\w+|(spec|test|rails)_helper\.(rb|exs))$",
    );
    // `spec/` also holds API specifications, which are no tests.
    let is_code =
        language(path).is_some() || pattern!(r"\.(php|exs?|lua|cr|scala|groovy)$").is_match(path);
    let is_spec = is_code && directories(path).any(|name| name == "spec");
    directories(path).any(is_test_directory)
        || is_spec
        || has_test_name(path)
        || support.is_match(file_name(path))
}

fn is_test_directory(name: &str) -> bool {
    pattern!(
        r"^([Tt]ests?|e2e|testdata|__(tests?|mocks|snapshots|fixtures)__",
        r"|(unit|integration|e2e|functional)[-_]?[Tt]ests?|(android|common|jvm)Test|testFixtures|.+\.\w*Tests?)$",
    )
    .is_match(name)
}

fn has_test_name(path: &str) -> bool {
    let names = match language(path) {
        Some(Language::Python) => pattern!(r"^(test_.*|.*_tests?|tests?)\.py$"),
        Some(Language::JavaScript) => {
            pattern!(r"^(.*[._-](test|spec)|.*\.cy|tests?|test-.*)\.\w+$")
        }
        Some(Language::Go) => pattern!(r"_test\.go$"),
        Some(Language::Java | Language::CSharp) => pattern!(r"(Tests?|TestCase|[a-z]IT)\.\w+$"),
        Some(Language::Ruby) => pattern!(r"^(test_.*|.*_(test|spec))\.rb$"),
        Some(Language::Shell) => pattern!(r"\.bats$|^(tests?|test[-_].*|.*[._-]test)\.\w+$"),
        Some(Language::Rust) => return false,
        None => pattern!(
            r"^(.+(Test|Cest)\.php|.+\.phpt|.+_test\.exs|.+(Tests?|Spec)\.(fs|vb|scala|groovy)",
            r"|(.+[_-](unit)?tests?|tests?|test_.+|.+[a-z]Tests?)\.(c|cc|cpp|cxx))$",
        ),
    };
    names.is_match(file_name(path))
}

pub fn language(path: &str) -> Option<Language> {
    Some(match file_name(path).rsplit_once('.')?.1 {
        "rs" => Language::Rust,
        "py" => Language::Python,
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Language::JavaScript,
        "go" => Language::Go,
        "java" | "kt" => Language::Java,
        "cs" => Language::CSharp,
        "rb" => Language::Ruby,
        "sh" | "bash" | "bats" => Language::Shell,
        _ => return None,
    })
}

/// The file's own language, or one whose comments and strings are written alike.
pub fn syntax(path: &str) -> Option<Language> {
    Some(match file_name(path).rsplit_once('.')?.1 {
        "c" | "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "m" | "swift" | "php" | "scala"
        | "dart" | "groovy" | "gradle" | "kts" | "zig" | "proto" | "scss" | "jsonc" => {
            Language::Java
        }
        "pyi" | "pyx" | "ex" | "exs" => Language::Python,
        "vue" | "svelte" => Language::JavaScript,
        "rake" => Language::Ruby,
        "yml" | "yaml" | "toml" | "pl" | "r" | "jl" | "tf" => Language::Shell,
        _ => return language(path),
    })
}

/// Whether a runner may collect tests from this file.
pub fn may_be_collected(path: &str) -> bool {
    let is_data = directories(path).any(|name| matches!(name, "testdata" | "__fixtures__"))
        || directories(path)
            .skip_while(|name| !is_test_directory(name))
            .any(|name| name == "fixtures");
    let may_hold_tests = match language(path) {
        None => false,
        Some(Language::Rust | Language::CSharp) => true,
        Some(Language::Go) => {
            has_test_name(path) && !path.split('/').any(|part| part.starts_with('_'))
        }
        Some(Language::Java) if file_name(path).starts_with("Test") => true,
        Some(_) => is_test_path(path),
    };
    may_hold_tests && !is_data
}

pub fn is_lock_file(path: &str) -> bool {
    let endings = [
        ".lock",
        ".lockb",
        ".lockfile",
        "-lock.json",
        "-lock.yaml",
        ".lock.json",
        "go.sum",
        "shrinkwrap.json",
    ];
    endings.iter().any(|ending| path.ends_with(ending))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn directories(path: &str) -> impl Iterator<Item = &str> {
    parent(path).split('/')
}

/// `relative` as seen from `directory`, or `None` if that lies outside the project.
pub fn join(directory: &str, relative: &str) -> Option<String> {
    if relative.starts_with(['/', '~']) {
        return None;
    }
    let mut parts = Vec::new();
    for part in directory.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

pub fn is_source(path: &str) -> bool {
    language(path).is_some()
        || pattern!(r"\.(?:php|exs?|c|cc|cpp|cxx|swift|scala|dart)$").is_match(path)
}

/// Whether tests read this file, and the product does not.
pub fn supports_tests(path: &str) -> bool {
    let is_data = !is_source(path)
        && (directories(path)
            .any(|name| matches!(name, "fixtures" | "snapshots" | "golden" | "expected"))
            || pattern!(r"\.(?:golden|expected|approved|verified)\b").is_match(file_name(path)));
    let name = file_name(path);
    let is_litter = pattern!(r"^README|\.(?:pyc|log)$").is_match(name)
        || directories(path).any(|name| name == "node_modules");
    !is_litter && (is_test_path(path) || is_data)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_test_files_of_every_runner_are_known() {
        for path in [
            "src/CartTest.php",
            "spec/CartSpec.php",
            "lib/cart_test.exs",
            "src/cart_test.cc",
            "base/cart_unittest.cpp",
            "src/test_cart.c",
            "src/CartTest.cpp",
            "spec/models/cart_spec.rb",
            "spec/cartSpec.js",
            "Shop.Tests/Cart.fs",
            "src/commonTest/kotlin/Cart.kt",
        ] {
            assert!(is_test_path(path), "{path}");
        }
    }

    #[test]
    fn a_name_that_only_resembles_a_test_is_none() {
        for path in [
            "src/Contest.php",
            "src/latest.cc",
            "lib/attest.exs",
            "spec/openapi.yaml",
            "src/apiSpec.js",
        ] {
            assert!(!is_test_path(path), "{path}");
        }
    }
}
