//! What a launcher makes of the command line of the program for which it stands on `PATH`.
//!
//! A script may have replaced the variable by which an interpreter loads its probe, Cargo takes no
//! options from the environment, and the tests of a compiled language can load no probe that would
//! clean the environment for them.

use super::probes::Surroundings;
use super::runners::RUNNERS;

/// These have a launcher only in a copy, which has its packages already and could not download any.
const INSTALLERS: [&str; 8] = ["uv", "poetry", "pdm", "pipenv", "npm", "pnpm", "yarn", "bun"];
/// Their build systems remember where they found a program, and a launcher is gone after the gate.
const REMEMBERING_BUILDS: [&str; 3] = ["CMakeLists.txt", "meson.build", "configure"];

/// The arguments that make a package manager print the project's Python environment, if it names
/// that after the project's path. It would find none for a copy.
pub fn environment_query(program: &str) -> Option<&'static [&'static str]> {
    match program {
        "poetry" => Some(&["env", "info", "--path"]),
        "pipenv" => Some(&["--venv"]),
        _ => None,
    }
}

/// Every name under which agnt may stand for another program.
pub fn programs() -> impl Iterator<Item = &'static str> {
    RUNNERS.iter().flat_map(|runner| runner.programs).chain(&INSTALLERS).copied()
}

pub fn needs_launcher(program: &str, around: &Surroundings) -> bool {
    if INSTALLERS.contains(&program) {
        return around.is_copy();
    }
    // Such a build may be configured where no launcher sees it begin, as when `make` does that
    // again.
    around.names_program(program) || !around.has_any_file(&REMEMBERING_BUILDS)
}

pub struct Launch {
    pub program: &'static str,
    pub arguments: Vec<String>,
    pub role: Role,
    /// To set once the probes are out of the environment.
    pub variables: Vec<(&'static str, String)>,
    pub stops_early: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Role {
    /// It runs tests or builds, and gets the environment without the probes.
    Runner,
    /// It loads its probe by this variable.
    Interpreter(&'static str),
    /// It may start a runner.
    Other,
}

impl Launch {
    pub fn plan(program: &'static str, arguments: Vec<String>, around: &Surroundings) -> Self {
        let mut launch = Self {
            program,
            arguments,
            role: Role::Runner,
            variables: Vec::new(),
            stops_early: false,
        };
        match RUNNERS.iter().find(|runner| runner.programs.contains(&program)) {
            Some(runner) => (runner.launch)(&mut launch, around),
            None => launch.role = Role::Other,
        }
        launch
    }

    pub fn installs(&self) -> bool {
        match (self.program, self.verbs().as_slice()) {
            ("yarn", []) => !self.has_option(&["-v", "--version"]),
            ("uv", ["sync" | "venv", ..] | ["pip", "install" | "sync" | "uninstall", ..])
            | ("poetry" | "pdm" | "pipenv", ["install" | "sync", ..])
            | ("npm", ["ci", ..])
            | ("npm" | "pnpm", ["install" | "i", ..])
            | ("yarn" | "bun", ["install", ..]) => true,
            _ => false,
        }
    }

    pub(super) fn argument(&self, index: usize) -> &str {
        self.arguments.get(index).map_or("", String::as_str)
    }

    pub(super) fn verbs(&self) -> Vec<&str> {
        const WITH_A_VALUE: [&str; 8] =
            ["-C", "--prefix", "--dir", "--cwd", "--directory", "--project", "--filter", "-F"];
        let mut verbs = Vec::new();
        let mut words = self.arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if WITH_A_VALUE.contains(&word) {
                words.next();
            } else if !word.starts_with(['-', '+']) {
                verbs.push(word);
            }
        }
        verbs
    }

    pub(super) fn has_option(&self, options: &[&str]) -> bool {
        self.arguments.iter().any(|word| options.iter().any(|option| word.starts_with(option)))
    }

    /// Whatever follows `--` is for another program.
    pub(super) fn add_option(&mut self, option: &str) {
        let dashes = self.arguments.iter().take_while(|word| *word != "--").count();
        self.arguments.insert(dashes, option.to_owned());
    }

    pub(super) fn remove(&mut self, options: &[&str]) {
        self.arguments.retain(|word| !options.contains(&word.as_str()));
    }

    /// Takes out an option that has a value, in either spelling.
    pub(super) fn remove_with_value(&mut self, option: &str) {
        while let Some(at) = self.arguments.iter().position(|word| word == option) {
            self.arguments.drain(at..self.arguments.len().min(at + 2));
        }
        self.arguments.retain(|word| !word.starts_with(&format!("{option}=")));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::suite::probes::{Process, Selection, Settings};

    struct InProject;

    impl Process for InProject {
        fn line(&self) -> String {
            String::new()
        }

        fn variable(&self, _: &str) -> Option<String> {
            None
        }

        fn read(&self, path: &str) -> Option<String> {
            match path {
                "Cargo.toml" | "src/lib.rs" | "tests/cart.rs" => Some(String::new()),
                "apps/shop/test/test_helper.exs" => Some("formatters: [Own]".into()),
                _ => None,
            }
        }

        fn list(&self, folder: &str) -> Vec<String> {
            vec![format!("{folder}/shop")]
        }
    }

    fn launch(line: &'static str, copy: &str, selection: &Selection) -> Launch {
        let settings = &Settings::new(selection, "", copy);
        let around = Surroundings { settings, probe_folder: "/probe", process: &InProject };
        let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
        Launch::plan(program, arguments.split_whitespace().map(str::to_owned).collect(), &around)
    }

    #[test]
    fn a_runner_goes_on_after_a_failure_only_in_a_copy() {
        for (line, in_checkout, in_copy) in [
            (
                "cargo test -q -- --nocapture",
                "test -- --nocapture",
                "test --no-fail-fast -- --nocapture",
            ),
            (
                "cargo nextest run --max-fail 2",
                "nextest run --max-fail 2",
                "nextest run --no-fail-fast",
            ),
            (
                "go test -failfast ./...",
                "test -test.v -failfast ./...",
                "test -test.v -test.failfast=false ./...",
            ),
            ("go test -C api -json", "test -C api -json", "test -C api -test.failfast=false -json"),
            (
                "ctest --stop-on-failure",
                "--output-on-failure --stop-on-failure",
                "--output-on-failure",
            ),
            (
                "elixir /bin/mix test --max-failures 1",
                "/bin/mix test --max-failures 1",
                "/bin/mix test",
            ),
            ("mvn -ff test", "-ff test", "--fail-at-end test"),
            ("go run -failfast", "run -failfast", "run -failfast"),
        ] {
            let arguments = |copy| launch(line, copy, &Selection::default()).arguments.join(" ");
            assert_eq!([arguments(""), arguments("/copy")], [in_checkout, in_copy], "{line}");
        }
    }

    #[test]
    fn go_is_known_to_stop_early() {
        let stops = |line, copy| launch(line, copy, &Selection::default()).stops_early;
        assert!(stops("go test -failfast", ""));
        assert!(!stops("go test -failfast=false", ""));
        assert!(!stops("go test -failfast", "/copy"));
    }

    #[test]
    fn cargo_builds_only_the_programs_that_have_the_chosen_tests() {
        for (line, path, expected) in [
            ("cargo test", "tests/cart.rs", "test --test=cart -- adds"),
            ("cargo test", "src/lib.rs", "test --bins --lib -- adds"),
            ("cargo test", "tests/gone.rs", "test -- adds"),
            ("cargo test -p cart", "tests/cart.rs", "test -p cart -- adds"),
        ] {
            let selection = Selection {
                functions: ["adds".into()].into(),
                paths: [path.into()].into(),
                ..Selection::default()
            };
            assert_eq!(launch(line, "", &selection).arguments.join(" "), expected);
        }
    }

    #[test]
    fn nothing_is_installed_in_a_copy() {
        let launch = |line| launch(line, "/copy", &Selection::default());
        for line in
            ["npm ci", "yarn", "uv --offline pip install x", "poetry sync", "npm --prefix web ci"]
        {
            assert!(launch(line).installs(), "{line}");
        }
        for line in ["npm test", "yarn --version", "uv run pytest", "go install"] {
            assert!(!launch(line).installs() && launch(line).role == Role::Other, "{line}");
        }
    }
}
