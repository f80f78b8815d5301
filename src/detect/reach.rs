//! What a command comes to, once its scripts and tasks are followed.

use super::ecosystem::Ecosystem;
use super::packages::Package;
use super::{Choice, Surroundings};
use crate::code::paths::join;
use crate::code::recipes;
use crate::patterns::pattern;
use crate::shell;

pub struct Reach<'a> {
    project: &'a dyn Surroundings,
    dir: String,
    /// The command itself comes first.
    lines: Vec<String>,
}

impl<'a> Reach<'a> {
    pub fn of(command: &str, dir: &str, project: &'a dyn Surroundings, packages: &[Package]) -> Self {
        let members = packages.iter().filter(|package| package.ecosystem == Ecosystem::JavaScript);
        let members: Vec<&str> = members.map(|package| package.dir.as_str()).collect();
        let from_root = if dir.is_empty() { command.into() } else { format!("cd {} && {command}", shell::quote(dir)) };
        let behind = recipes::reached(&from_root, &|path| project.read(path), &members);
        Self { project, dir: dir.into(), lines: std::iter::once(command.to_owned()).chain(behind).collect() }
    }

    /// Without the lines that only install or announce a tool.
    pub fn running(&self) -> impl Iterator<Item = &str> {
        let only_names = pattern!(r"^@?(echo|printf|rm)\b|\binstall\b|command -v");
        self.lines.iter().flat_map(|line| line.split("&&")).map(str::trim).filter(|line| !only_names.is_match(line))
    }

    pub fn runs_tests(&self, ecosystem: Ecosystem) -> bool {
        // A linter may be told the name of a runner.
        let mut lines = self.running().filter(|line| !ecosystem.linter().is_some_and(|linter| linter.is_match(line)));
        ecosystem.runner().is_some_and(|runner| lines.any(|line| runner.is_match(line)))
    }

    pub fn has_line(&self, line: &str) -> bool {
        self.lines.iter().any(|own| own.split_whitespace().eq(line.split_whitespace()))
    }

    pub fn lints(&self, ecosystem: Ecosystem) -> bool {
        ecosystem.linter().is_some_and(|linter| self.running().any(|line| linter.is_match(line)))
    }

    /// Nothing is published, and nothing is installed outside the project.
    pub fn stays_local(&self) -> bool {
        let acts = pattern!(
            r"\b(publish\w*|deploy|upload|docker|podman|sudo|apt-get|brew|twine|codecov|coveralls)\b( |$)",
            r"|\b(pip3?|cargo|gem) install\b|\bgit (push|commit|checkout|reset|clean)\b",
        );
        !self.lines.iter().any(|line| acts.is_match(line))
    }

    /// Fit for a lint check: it neither rewrites files nor runs the tests a second time.
    pub fn only_complains(&self) -> bool {
        let rewrites =
            pattern!(r" --(fix|write|apply|auto-?correct\S*)( |$)|\b(rubocop|standardrb) -[aA]\b|\bpre-commit\b");
        let is_too_much = |line: &str| rewrites.is_match(line) || recipes::names_a_runner(line);
        self.stays_local() && !self.running().any(is_too_much)
    }

    /// Whether it may do less than run every test here and now: it picks by git history, or acts elsewhere.
    pub fn leaves_to_chance(&self) -> bool {
        !self.stays_local()
            || self.lines.iter().any(|line| pattern!(r"\baffected\b| --(changed|since)\b").is_match(line))
    }

    /// By themselves, tox and nox run every version of Python, the linters, and perhaps a server for the docs.
    pub fn runs_every_environment(&self) -> bool {
        let is_unselective =
            pattern!(r"(^|[ /])[tn]ox( (-[vqprR]+|--parallel|--(?:no|skip|error|force|reuse)-\S+))*( -- .*)?$");
        let noxfile = join(&self.dir, "noxfile.py").and_then(|path| self.project.read(&path));
        let is_chosen = |line: &str| {
            pattern!(r"\b(TOXENV|NOXSESSION)=\S*(test|unit|py)").is_match(line)
                || line.contains("nox")
                    && noxfile
                        .as_ref()
                        .is_some_and(|text| pattern!(r"(?m)^[^#\n]*options\.sessions[^\])]*test").is_match(text))
        };
        self.running().any(|line| is_unselective.is_match(line) && !is_chosen(line))
    }

    /// Such tests mostly need the whole application running.
    pub fn only_drives_a_browser(&self) -> bool {
        let browser = pattern!(r"\b(playwright test|cypress|wdio)\b");
        let (in_browser, others): (Vec<&str>, Vec<&str>) = self.running().partition(|line| browser.is_match(line));
        !in_browser.is_empty() && !others.into_iter().any(recipes::names_a_runner)
    }

    pub fn choice(&self, source: Option<String>) -> Choice {
        // A TAP script is known by its plan.
        let other_signs = pattern!(r"\bmvnw?\b|1\.\.|not ok|\b(\w+-scripts|tsdx|craco) test\b");
        Choice {
            command: self.lines[0].clone(),
            source,
            is_readable: self.lines.iter().any(|line| other_signs.is_match(line))
                || self.running().any(recipes::names_a_runner),
            missing_program: self.missing_program(),
            has_no_tests: false,
        }
    }

    fn missing_program(&self) -> Option<String> {
        // Other task runners put the project's own tools on PATH.
        let uses_plain_path = matches!(program(&self.lines[0]), Some("make" | "just" | "task"));
        let tools = pattern!(r"^(pytest|ruff|flake8|uv|poetry|tox|cargo|go|gotestsum|golangci-lint|staticcheck)\b");
        let behind = self.running().skip(1).filter(|line| uses_plain_path && tools.is_match(line));
        self.running().take(1).chain(behind).find_map(|line| {
            let plugin =
                pattern!(r"\bcargo (nextest|clippy)\b").captures(line).map(|found| format!("cargo-{}", &found[1]));
            let module =
                pattern!(r"^python3 -m (pytest|ruff|flake8)\b").captures(line).map(|found| found[1].to_owned());
            program(line).map(str::to_owned).into_iter().chain(plugin).chain(module).find(|name| !self.has(name))
        })
    }

    fn has(&self, program: &str) -> bool {
        match program.contains('/') {
            true => join(&self.dir, program).is_some_and(|path| self.project.has_program(&format!("./{path}"))),
            false => self.project.has_program(program),
        }
    }
}

fn program(line: &str) -> Option<&str> {
    pattern!(r#"^(?:\w+=(?:"[^"]*"|'[^']*'|\S*) +)*(\S+)"#).captures(line)?.get(1).map(|found| found.as_str())
}
