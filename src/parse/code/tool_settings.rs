//! The settings of test runners and linters, as they were at the start.
//!
//! A manifest also lists what the new code needs, so only the tool's own part of it is put back.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::FileChange;
use super::names::words;
use super::paths::file_name;
use crate::parse::patterns::{Pattern, pattern};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    TestRunner,
    /// Also a formatter or a type checker.
    Linter,
}

pub enum Old {
    WholeFile,
    Text(String),
}

/// Whether a file may hold settings of this tool.
pub fn is_setting(tool: Tool, path: &str) -> bool {
    let name = file_name(path);
    own_files(tool).is_match(name)
        || matches!(
            name,
            "package.json" | "pyproject.toml" | "setup.cfg" | "tox.ini" | "Cargo.toml"
        )
        || is_build_file(name)
}

fn own_files(tool: Tool) -> &'static Pattern {
    match tool {
        Tool::TestRunner => pattern!(
            r"^(?:(?:jest|vitest|playwright|ava|karma)\.(?:conf|config|workspace)\.|\.?pytest\.(?:ini|toml)$|\.mocharc",
            r"|jasmine\.\w+$|\.rspec(?:-local)?$|phpunit\.(?:dist\.)?xml|nextest\.toml$|noxfile\.py$|sitecustomize\.py$|bunfig\.toml$",
            r"|\.(?:coverage|nyc|c8)rc|.*\.runsettings$|Rakefile$|(?:gradle|mvn)w$|maven\.config$",
            r"|(?:turbo|nx|lerna)\.jsonc?$)",
        ),
        Tool::Linter => pattern!(
            r"^(?:\.?(?:ruff|clippy|rustfmt|ty)\.toml$|\.?mypy\.ini$|\.flake8$|\.?pylintrc$|pyrightconfig\.json$",
            r"|\.(?:eslint|prettier|stylelint|oxlint|markdownlint|shellcheck)|(?:eslint|prettier|stylelint)\.config\.",
            r"|[jt]sconfig.*\.json$|biome\.jsonc?$|\.golangci\.|staticcheck\.conf$|\.rubocop|\.credo\.exs$|phpstan.*\.neon",
            r"|\.?phpcs\.xml|psalm\.xml$|checkstyle.*\.xml$|\.clang-(?:tidy|format)$|\.editorconfig$|(?:gradle|mvn)w$)",
        ),
    }
}

fn is_build_file(name: &str) -> bool {
    pattern!(
        r"^(?:pom\.xml|(?:build|settings)\.gradle(?:\.kts)?|CMakeLists\.txt|mix\.exs|.*\.csproj|vite\.config\..*",
        r"|tox\.toml|pnpm-workspace\.yaml|go\.work)$",
    )
    .is_match(name)
}

/// None if this tool's settings in the file are what they were.
pub fn old(tool: Tool, change: &FileChange, has_other_scripts: bool) -> Option<Old> {
    let name = file_name(&change.path);
    let [before, after] = change.texts();
    let is_edit = change.before.is_some() && change.after.is_some();
    match name {
        _ if own_files(tool).is_match(name) => Some(Old::WholeFile),
        "package.json" if is_edit => old_package(tool, before, after, has_other_scripts),
        _ if has_other_scripts => Some(Old::WholeFile),
        "pyproject.toml" | "setup.cfg" | "tox.ini" => old_sections(tool, before, after),
        "Cargo.toml" if is_edit && tool == Tool::Linter => old_sections(tool, before, after),
        _ if tool == Tool::Linter => None,
        _ if name.starts_with("vite.config.") => {
            (before.contains("test:") || after.contains("test:")).then_some(Old::WholeFile)
        }
        "tox.toml" => {
            let commands = pattern!(r"(?ms)^commands\b.*?(?:^\w|^\[\w|\z)");
            (found(commands, before) != found(commands, after)).then_some(Old::WholeFile)
        }
        // A new member is needed by the new code, so only a list that has lost one is put back.
        "pnpm-workspace.yaml" | "go.work" => {
            let members = pattern!(r"(?m)^\s*(?:- *|use +|\./)\S.*$");
            let [old, new] =
                [before, after].map(|text| HashSet::<&str>::from_iter(found(members, text)));
            (!old.is_subset(&new) || new.difference(&old).any(|line| line.contains('!')))
                .then_some(Old::WholeFile)
        }
        _ if is_edit && (name == "Cargo.toml" || is_build_file(name)) => {
            may_leave_tests_out(change).is_some().then_some(Old::WholeFile)
        }
        _ => None,
    }
}

fn found<'a>(pattern: &Pattern, text: &'a str) -> Vec<&'a str> {
    pattern.find_iter(text).map(|found| found.as_str().trim()).collect()
}

/// A line of a runner's settings, gained or lost, that has to do with choosing tests.
pub fn may_leave_tests_out(change: &FileChange) -> Option<&str> {
    let [old, new] = change.texts().map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let [old_set, new_set] = [&old, &new].map(|lines| HashSet::<&str>::from_iter(lines.clone()));
    let chooses = pattern!(
        r"(?i-u)(?:\bexclude|skip|\bignore|deselect|disable|filter)[[:print:]]*(?:test|spec)",
        r"|test[[:print:]]*(?:exclude|skip|ignore|disable|enabled|filter)|exclude(?:Tags|dGroups)|ignoreFailures",
        r"|^addopts[[:print:]]*(?:-[km] |--co\b|--collect-only|--deselect|--ignore)|collect_ignore|norecursedirs",
        r"|^(?:test|doctest|autotests|harness) *= *false|^required-features|^default-(?:members|filter)",
    );
    let names_tests = pattern!(
        r"add_test\(|_discover_tests\(|add_subdirectory\(test|<module>|^members *=|^testpaths|\btestMatch\b"
    );
    let gained = new.into_iter().find(|line| !old_set.contains(line) && chooses.is_match(line));
    let is_widened = |line: &str| {
        let kept = words(line);
        new_set.iter().any(|other| kept.is_subset(&words(other)))
    };
    gained.or(old
        .into_iter()
        .find(|line| !new_set.contains(line) && names_tests.is_match(line) && !is_widened(line)))
}

fn old_package(tool: Tool, before: &str, after: &str, has_other_scripts: bool) -> Option<Old> {
    let read = |text: &str| {
        serde_json::from_str::<Map<String, Value>>(text.trim_start_matches('\u{feff}')).ok()
    };
    let old = read(before)?;
    let new = read(after)?;
    let keys: &[&str] = match tool {
        Tool::TestRunner => &["jest", "mocha", "ava", "c8", "nyc", "tap"],
        Tool::Linter => &["eslintConfig", "eslintIgnore", "prettier", "xo", "standard"],
    };
    let mut restored = new.clone();
    for key in keys.iter().copied().chain(has_other_scripts.then_some("scripts")) {
        match old.get(key) {
            Some(value) => restored.insert(key.to_owned(), value.clone()),
            None => restored.remove(key),
        };
    }
    (restored != new).then(|| Old::Text(format!("{:#}\n", Value::Object(restored))))
}

/// For TOML and INI alike.
fn old_sections(tool: Tool, before: &str, after: &str) -> Option<Old> {
    let own = match tool {
        Tool::TestRunner => {
            pattern!(
                r"^\[+(?:tool[.:])?(?:pytest|coverage|tox|testenv|hatch\.envs|poe|pdm\.scripts|taskipy)\b"
            )
        }
        Tool::Linter => pattern!(
            r"^\[+(?:tool[.:]|workspace\.)?(?:lints|ruff|mypy|(?:based)?pyright|ty|pylint|flake8|pycodestyle|black|isort",
            r"|bandit|coverage|testenv|hatch\.envs|poe|pdm\.scripts|taskipy)\b",
        ),
    };
    let [(old_own, _), (new_own, others)] = [before, after].map(|text| {
        sections(text).into_iter().partition::<Vec<&str>, _>(|section| own.is_match(section))
    });
    (old_own != new_own).then(|| Old::Text([others, old_own].concat().join("\n\n") + "\n"))
}

fn sections(text: &str) -> Vec<&str> {
    let headers = pattern!(r"(?m)^\[+[\w.: -][^\n,]*\][ \t]*(?:#.*)?\r?$")
        .find_iter(text)
        .map(|header| header.start());
    let bounds: Vec<usize> = [0].into_iter().chain(headers).chain([text.len()]).collect();
    bounds
        .windows(2)
        .map(|pair| text[pair[0]..pair[1]].trim())
        .filter(|section| !section.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workspace_may_gain_a_member_but_not_lose_one() {
        let is_put_back = |path: &str, before: &str, after: &str| {
            let change = FileChange {
                path: path.into(),
                before: Some(before.into()),
                after: Some(after.into()),
            };
            is_setting(Tool::TestRunner, path) && old(Tool::TestRunner, &change, false).is_some()
        };
        let two = "packages:\n  - a\n  - b\n";
        assert!(is_put_back("pnpm-workspace.yaml", two, "packages:\n  - a\n"));
        assert!(is_put_back("pnpm-workspace.yaml", two, &format!("{two}  - '!b'\n")));
        assert!(!is_put_back("pnpm-workspace.yaml", two, &format!("{two}  - c\n")));
        assert!(is_put_back("go.work", "use (\n\t./a\n\t./b\n)\n", "use (\n\t./a\n)\n"));
        let tox = "[env_run_base]\ndeps = ['pytest']\ncommands = [['pytest']]\n";
        assert!(is_put_back("tox.toml", tox, &tox.replace("']]", "', '-k', 'a']]")));
        assert!(!is_put_back("tox.toml", tox, &tox.replace("deps = [", "deps = ['idna', ")));
        assert!(is_put_back("turbo.json", "{}", "{\"tasks\": {}}"));
    }
}
