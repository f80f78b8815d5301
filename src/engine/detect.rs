//! Finds a project's test and lint commands from its files.

use serde_json::Value;

use crate::code::{pattern, recipes};

/// A project's files, and the programs that are installed.
pub trait Surroundings {
    fn read(&self, path: &str) -> Option<String>;
    fn has_program(&self, name: &str) -> bool;
    fn has_python_tests(&self) -> bool;
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Commands {
    pub test: Option<String>,
    pub lint: Option<String>,
}

pub fn commands(project: &dyn Surroundings) -> Commands {
    let found = [cargo, node, python, go, java, make].map(|detect| detect(project).unwrap_or_default());
    let mut found = Vec::from(found);
    match found.iter().position(|commands| commands.test.is_some()) {
        Some(index) => {
            let own = found.remove(index);
            Commands { lint: own.lint.or(make(project).and_then(|make| make.lint)), ..own }
        }
        None => Commands { test: None, lint: found.into_iter().find_map(|commands| commands.lint) },
    }
}

fn both(test: &str, lint: Option<&str>) -> Option<Commands> {
    Some(Commands { test: Some(test.to_owned()), lint: lint.map(str::to_owned) })
}

fn cargo(project: &dyn Surroundings) -> Option<Commands> {
    let scope = if project.read("Cargo.toml")?.contains("[workspace]") { " --workspace" } else { "" };
    let lint = format!("cargo clippy{scope} --all-targets");
    both(&format!("cargo test{scope}"), project.has_program("cargo-clippy").then_some(&lint))
}

fn scripts(project: &dyn Surroundings) -> Option<Value> {
    serde_json::from_str(&project.read("package.json")?).ok()
}

fn node(project: &dyn Surroundings) -> Option<Commands> {
    let package = scripts(project)?;
    let locks = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("bun.lockb", "bun")];
    let locked = locks.into_iter().find(|(file, _)| project.read(file).is_some()).map(|(_, manager)| manager);
    let named = package["packageManager"].as_str().and_then(|name| name.split('@').next());
    let manager = locked.or(named.filter(|name| ["pnpm", "yarn", "bun"].contains(name))).unwrap_or("npm");
    // `npm init` writes a test script that only fails.
    let has =
        |name: &str| package["scripts"][name].as_str().is_some_and(|script| !script.contains("no test specified"));
    let test = if manager == "bun" { "bun run test".to_owned() } else { format!("{manager} test") };
    Some(Commands { test: has("test").then_some(test), lint: has("lint").then(|| format!("{manager} run lint")) })
}

fn python(project: &dyn Surroundings) -> Option<Commands> {
    let settings: String = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"]
        .iter()
        .filter_map(|file| project.read(file))
        .collect();
    let has_tests = settings.contains("pytest") || project.read("pytest.ini").is_some() || project.has_python_tests();
    let runner = match () {
        () if project.read("uv.lock").is_some() => "uv run ",
        () if project.read("poetry.lock").is_some() => "poetry run ",
        () if project.read(".venv/bin/pytest").is_some() => ".venv/bin/python -m ",
        () => "python3 -m ",
    };
    // `python -m` puts the project on the import path, but needs pytest in that very Python.
    let runner = if runner == "python3 -m " && project.has_program("pytest") { "" } else { runner };
    let has_ruff =
        settings.contains("[tool.ruff") || project.read("ruff.toml").is_some() || project.read(".ruff.toml").is_some();
    Some(Commands {
        test: has_tests.then(|| format!("{runner}pytest")),
        lint: has_ruff.then(|| format!("{runner}ruff check .")),
    })
}

fn go(project: &dyn Surroundings) -> Option<Commands> {
    project.read("go.mod")?;
    both("go test -v ./...", Some("go vet ./..."))
}

fn java(project: &dyn Surroundings) -> Option<Commands> {
    let has = |file| project.read(file).is_some();
    match () {
        () if has("pom.xml") => both(if has("mvnw") { "./mvnw -B test" } else { "mvn -B test" }, None),
        () if has("build.gradle") || has("build.gradle.kts") => {
            both(if has("gradlew") { "./gradlew test" } else { "gradle test" }, None)
        }
        () => None,
    }
}

fn makefile(project: &dyn Surroundings) -> Option<String> {
    ["Makefile", "makefile", "GNUmakefile"].iter().find_map(|file| project.read(file))
}

fn is_rule(line: &str, target: &str) -> bool {
    line.split_once(':').is_some_and(|(targets, rest)| {
        !line.starts_with('\t') && !rest.starts_with('=') && targets.split_whitespace().any(|name| name == target)
    })
}

fn make(project: &dyn Surroundings) -> Option<Commands> {
    let text = makefile(project)?;
    let target = |name: &str| text.lines().any(|line| is_rule(line, name)).then(|| format!("make {name}"));
    Some(Commands { test: target("test").or_else(|| target("check")), lint: target("lint") })
}

/// Whether the command can be expected to print a summary that agnt reads.
pub fn is_readable(command: &str, project: &dyn Surroundings) -> bool {
    let words: Vec<&str> = command.split_whitespace().collect();
    let behind = match words.as_slice() {
        ["npm" | "pnpm" | "yarn" | "bun", .., script] => {
            scripts(project).and_then(|package| Some(package["scripts"][script].as_str()?.to_owned()))
        }
        ["make", .., target] => makefile(project).map(|text| {
            let recipe = text
                .lines()
                .skip_while(|line| !is_rule(line, target))
                .skip(1)
                .take_while(|line| line.starts_with('\t'));
            recipe.map(|line| line.trim_start_matches(['\t', '@'])).collect::<Vec<_>>().join("\n")
        }),
        _ => None,
    };
    let text = format!("{command}\n{}", behind.unwrap_or_default());
    let scripts: String = crate::shell::scripts(&text).iter().filter_map(|script| project.read(script)).collect();
    // A TAP script is known by its plan.
    let other_signs = pattern!(r"\bmvnw?\b|1\.\.|not ok");
    [text, scripts].iter().any(|text| text.lines().any(recipes::names_a_runner) || other_signs.is_match(text))
}

/// Whether the command is sure to find no test among the project's `files`.
pub fn finds_no_tests(command: &str, files: &[String], project: &dyn Surroundings) -> bool {
    let named = |ending: &'static str| files.iter().filter(move |file| file.ends_with(ending));
    let holds = |ending, signs: &[&str]| {
        named(ending).filter_map(|file| project.read(file)).any(|text| signs.iter().any(|sign| text.contains(sign)))
    };
    match () {
        () if command.starts_with("cargo ") => !holds(".rs", &["test]", "test(", "#[test", "```", "include_str!"]),
        () if command.starts_with("go test") => named("_test.go").next().is_none(),
        () if command.ends_with("pytest") => !holds(".py", &["def test", ">>> "]),
        () => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl<const N: usize> Surroundings for [(&str, &str); N] {
        fn read(&self, path: &str) -> Option<String> {
            self.iter().find(|file| file.0 == path).map(|file| file.1.to_owned())
        }

        fn has_program(&self, _: &str) -> bool {
            true
        }

        fn has_python_tests(&self) -> bool {
            false
        }
    }

    #[track_caller]
    fn check(project: &dyn Surroundings, test: &str, lint: Option<&str>, readable: bool) {
        assert_eq!(Some(commands(project)), both(test, lint));
        assert_eq!(is_readable(test, project), readable);
    }

    #[test]
    fn each_kind_of_project_gets_its_commands() {
        let package = ("package.json", r#"{"scripts": {"test": "vitest run", "lint": "eslint ."}}"#);
        check(&[("Cargo.toml", "[package]")], "cargo test", Some("cargo clippy --all-targets"), true);
        check(&[package], "npm test", Some("npm run lint"), true);
        check(&[package, ("pnpm-lock.yaml", "")], "pnpm test", Some("pnpm run lint"), true);
        check(&[package, ("yarn.lock", "")], "yarn test", Some("yarn run lint"), true);
        check(&[package, ("bun.lock", "")], "bun run test", Some("bun run lint"), true);
        check(&[("package.json", r#"{"scripts": {"test": "karma start"}}"#)], "npm test", None, false);
        check(
            &[("pyproject.toml", "[tool.pytest]\n[tool.ruff]"), ("uv.lock", "")],
            "uv run pytest",
            Some("uv run ruff check ."),
            true,
        );
        check(&[("go.mod", "")], "go test -v ./...", Some("go vet ./..."), true);
        check(&[("pom.xml", "")], "mvn -B test", None, true);
        check(&[("build.gradle.kts", ""), ("gradlew", "")], "./gradlew test", None, true);
        check(&[("Makefile", "test: build\n\t@pytest -q\nlint:\n\tx")], "make test", Some("make lint"), true);
        check(&[("Makefile", "test:\n\t./a.out\nother:\n\tpytest")], "make test", None, false);
    }

    #[test]
    fn each_runner_that_agnt_reads_gets_a_tests_check() {
        let commands = [
            "bundle exec rspec",
            "rake test",
            "vendor/bin/phpunit",
            "dotnet test",
            "mix test",
            "ctest",
            "npx ava",
            "nyc _mocha",
            "tsx --test",
        ];
        assert!(commands.iter().all(|command| is_readable(command, &[("", "")])));
        assert!(!is_readable("java -jar check.jar", &[("", "")]));
    }

    #[test]
    fn npms_placeholder_is_no_test_command() {
        let package = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        assert_eq!(commands(&[("package.json", package)]), Commands::default());
    }
}
