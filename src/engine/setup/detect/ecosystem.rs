//! What tells one language's projects and tests from another's.

use crate::parse::code::paths::{file_name, is_test_path};
use crate::parse::patterns::{Pattern, pattern};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ecosystem {
    Rust,
    Python,
    Go,
    Jvm,
    Ruby,
    Php,
    Elixir,
    Dotnet,
    JavaScript,
    Cmake,
    /// With Flutter.
    Dart,
    /// One whose results agnt does not read, with its name and its usual command.
    Other(&'static str, &'static str),
    /// Only a Makefile or the like.
    Tasks,
}

impl Ecosystem {
    pub fn of_manifest(path: &str) -> Option<Self> {
        Some(match file_name(path) {
            "Cargo.toml" => Self::Rust,
            "pyproject.toml" | "setup.py" | "setup.cfg" | "tox.ini" | "pytest.ini"
            | "manage.py" => Self::Python,
            "requirements.txt" | "requirements-dev.txt" | "Pipfile" => Self::Python,
            "go.mod" => Self::Go,
            "pom.xml"
            | "build.gradle"
            | "build.gradle.kts"
            | "settings.gradle"
            | "settings.gradle.kts" => Self::Jvm,
            "Gemfile" => Self::Ruby,
            "composer.json" => Self::Php,
            "mix.exs" => Self::Elixir,
            "package.json" => Self::JavaScript,
            "CMakeLists.txt" => Self::Cmake,
            "pubspec.yaml" => Self::Dart,
            "Package.swift" => Self::Other("Swift", "swift test"),
            "build.sbt" => Self::Other("Scala", "sbt test"),
            "build.zig" => Self::Other("Zig", "zig build test"),
            "deno.json" | "deno.jsonc" => Self::Other("Deno", "deno test"),
            name if name.ends_with(".gemspec") => Self::Ruby,
            name if pattern!(r"\.(slnx?|[cf]sproj)$").is_match(name) => Self::Dotnet,
            _ if pattern!(
                r"^(?i)(gnu)?makefile$|^\.?justfile$|^taskfile\.ya?ml$|^\.?mise\.toml$"
            )
            .is_match(path) =>
            {
                Self::Tasks
            }
            _ => return None,
        })
    }

    /// The table of tools names languages in the same way.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rust => "Rust",
            Self::Python => "Python",
            Self::Go => "Go",
            Self::Jvm => "JVM",
            Self::Ruby => "Ruby",
            Self::Php => "PHP",
            Self::Elixir => "Elixir",
            Self::Dotnet => ".NET",
            Self::JavaScript => "JavaScript",
            Self::Cmake => "CMake",
            Self::Dart => "Dart",
            Self::Other(name, _) => name,
            Self::Tasks => "tasks",
        }
    }

    pub fn is_test_file(self, path: &str, read: &dyn Fn(&str) -> Option<String>) -> bool {
        let holds = |sign: &Pattern| read(path).is_some_and(|text| sign.is_match(&text));
        let is_named = |ending: &Pattern| ending.is_match(path) && is_test_path(path);
        match self {
            Self::Rust => {
                path.ends_with(".rs") && holds(pattern!(r"test[\](]|#\[test|```|include_str!"))
            }
            Self::Python => is_named(pattern!(r"\.py$")) && holds(pattern!(r"def test|TestCase")),
            Self::Go => path.ends_with("_test.go"),
            Self::Jvm => is_named(pattern!(r"\.(java|kt|groovy|scala)$")),
            Self::Ruby => {
                pattern!(r"(_spec|_test|/test(_\w+)?|/spec_\w+)\.rb$").is_match(path)
                    && is_test_path(path)
            }
            Self::Php => is_named(pattern!(r"\.phpt?$")),
            Self::Elixir => path.ends_with("_test.exs"),
            Self::Dotnet => is_named(pattern!(r"\.[cf]s$")),
            Self::JavaScript => {
                pattern!(r"([._-](test|spec)|(^|/)__tests__/.*)\.[cm]?[jt]sx?$").is_match(path)
            }
            Self::Cmake => {
                pattern!(r"CMakeLists\.txt$|\.cmake$").is_match(path)
                    && holds(pattern!(
                        r"(?im)^[^#\n]*(enable_testing|\bCTest\b|add_test|discover_tests)"
                    ))
            }
            Self::Dart => path.ends_with("_test.dart"),
            Self::Other(..) => is_named(pattern!(r"\.(swift|scala|zig)$")),
            Self::Tasks => false,
        }
    }

    /// Endings of files that a package of another language in the same folder does not build from.
    pub fn own_endings(self) -> Option<&'static str> {
        match self {
            Self::Python => Some("py"),
            Self::Ruby => Some("rb"),
            Self::Php => Some("php"),
            Self::Elixir => Some("{ex,exs}"),
            Self::JavaScript => Some("{js,jsx,ts,tsx}"),
            _ => None,
        }
    }
}
