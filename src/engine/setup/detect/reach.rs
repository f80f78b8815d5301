//! What a command comes to, once its scripts and tasks are followed.

use super::ecosystem::Ecosystem;
use super::packages::Package;
use super::tools::{self, Tool};
use super::{Choice, Role, Surroundings};
use crate::parse::code::paths::join;
use crate::parse::code::recipes;
use crate::parse::patterns::pattern;
use crate::parse::shell;

pub struct Reach<'a> {
    project: &'a dyn Surroundings,
    dir: String,
    /// The command itself comes first.
    lines: Vec<String>,
}

impl<'a> Reach<'a> {
    pub fn of(
        command: &str,
        dir: &str,
        project: &'a dyn Surroundings,
        packages: &[Package],
    ) -> Self {
        let members = packages.iter().filter(|package| package.ecosystem == Ecosystem::JavaScript);
        let members: Vec<&str> = members.map(|package| package.dir.as_str()).collect();
        let from_root = if dir.is_empty() {
            command.into()
        } else {
            format!("cd {} && {command}", shell::quote(dir))
        };
        let behind = recipes::reached(&from_root, &|path| project.read(path), &members);
        Self {
            project,
            dir: dir.into(),
            lines: std::iter::once(command.to_owned()).chain(behind).collect(),
        }
    }

    /// Without the lines that only install or announce a tool.
    pub fn running(&self) -> impl Iterator<Item = &str> {
        let only_names = pattern!(r"^@?(echo|printf|rm|rustup)\b|\binstall\b|command -v");
        self.lines
            .iter()
            .flat_map(|line| line.split("&&"))
            .map(str::trim)
            .filter(|line| !only_names.is_match(line))
    }

    pub fn runs_tests(&self, ecosystem: Ecosystem) -> bool {
        // A linter may be told the name of a runner.
        let mut lines = self.running().filter(|line| tools::in_line(line).next().is_none());
        ecosystem.runner().is_some_and(|runner| lines.any(|line| runner.is_match(line)))
    }

    pub fn has_line(&self, line: &str) -> bool {
        self.lines.iter().any(|own| own.split_whitespace().eq(line.split_whitespace()))
    }

    /// Whether it is a script or a task of the project's.
    pub fn has_followed(&self) -> bool {
        self.lines.len() > 1
    }

    /// Whether it is another name for what `other` runs, or for a part of that.
    pub fn only_leads_to(&self, other: &Reach) -> bool {
        self.has_followed() && self.lines[1..].iter().all(|line| other.has_line(line))
    }

    pub fn tools(&self) -> Vec<&'static Tool> {
        self.running().flat_map(tools::in_line).collect()
    }

    pub fn runs_any_tests(&self) -> bool {
        let other_runners =
            pattern!(r"\b(?:(?:dart|flutter|swift|deno|ng|\w+-scripts) test|pest|cypress run)\b");
        let mut lines = self.running().filter(|line| tools::in_line(line).next().is_none());
        lines.any(|line| recipes::names_a_runner(line) || other_runners.is_match(line))
    }

    pub fn builds(&self) -> bool {
        let builds =
            pattern!(r"^(?:npm|pnpm|yarn|bun|npx|turbo)\b.* (?:\S+:)?build(?::\S+)?(?: |$)");
        builds.is_match(&self.lines[0])
    }

    pub fn only_formats(&self) -> bool {
        let mut of_tools =
            self.running().filter(|line| tools::in_line(line).next().is_some()).peekable();
        of_tools.peek().is_some() && of_tools.all(tools::formats)
    }

    /// What it is for, if it runs known tools, and neither tests nor builds.
    pub fn static_role(&self) -> Option<Role> {
        if self.runs_any_tests() || self.builds() || self.only_formats() {
            return None;
        }
        let roles: Vec<Role> = self.tools().iter().map(|tool| tool.role).collect();
        [Role::Lint, Role::Types, Role::Format].into_iter().find(|role| roles.contains(role))
    }

    pub fn writes(&self, project: &dyn Surroundings) -> bool {
        let only_checks_types = || {
            let settings = join(&self.dir, "tsconfig.json")
                .and_then(|path| project.read(&path))
                .unwrap_or_default();
            pattern!(r#""noEmit":\s*true|"references""#).is_match(&settings)
        };
        let emits = |line: &str| {
            pattern!(r"^(?:\S+ )?tsc(?: |$)").is_match(line)
                && !line.contains("oEmit")
                && !only_checks_types()
        };
        // A script that is called `tsc` is known by what it runs.
        let mut lines = self.running().skip(usize::from(self.has_followed()));
        lines.any(|line| tools::writes(line) || emits(line))
            || tools::writes(&self.lines[0]) && self.lines[0].contains(" --")
    }

    /// Nothing is published, and nothing is installed outside the project.
    pub fn stays_local(&self) -> bool {
        let acts = pattern!(
            r"\b(publish\w*|deploy|upload|docker|podman|sudo|apt-get|brew|twine|codecov|coveralls)\b( |$)",
            r"|\b(pip3?|cargo|gem) install\b|\bgit (push|commit|checkout|reset|clean)\b",
        );
        !self.lines.iter().any(|line| acts.is_match(line))
    }

    /// Whether it may do less than run every test here and now: it picks by git history, or acts elsewhere.
    pub fn leaves_to_chance(&self) -> bool {
        !self.stays_local()
            || self
                .lines
                .iter()
                .any(|line| pattern!(r"\baffected\b| --(changed|since)\b").is_match(line))
    }

    /// By themselves, tox and nox run every version of Python, the linters, and perhaps a server for the docs.
    pub fn runs_every_environment(&self) -> bool {
        let is_unselective = pattern!(
            r"(^|[ /])[tn]ox( (-[vqprR]+|--parallel|--(?:no|skip|error|force|reuse)-\S+))*( -- .*)?$"
        );
        let noxfile = join(&self.dir, "noxfile.py").and_then(|path| self.project.read(&path));
        let is_chosen = |line: &str| {
            pattern!(r"\b(TOXENV|NOXSESSION)=\S*(test|unit|py)").is_match(line)
                || line.contains("nox")
                    && noxfile.as_ref().is_some_and(|text| {
                        pattern!(r"(?m)^[^#\n]*options\.sessions[^\])]*test").is_match(text)
                    })
        };
        self.running().any(|line| is_unselective.is_match(line) && !is_chosen(line))
    }

    /// Such tests mostly need the whole application running.
    pub fn only_drives_a_browser(&self) -> bool {
        let browser = pattern!(r"\b(playwright test|cypress|wdio)\b");
        let (in_browser, others): (Vec<&str>, Vec<&str>) =
            self.running().partition(|line| browser.is_match(line));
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
        let tools = pattern!(
            r"^(pytest|ruff|flake8|mypy|uv|poetry|tox|cargo|go|gotestsum|golangci-lint|staticcheck)\b"
        );
        let behind = self.running().skip(1).filter(|line| uses_plain_path && tools.is_match(line));
        self.running().take(1).chain(behind).find_map(|line| {
            let plugin = pattern!(r"\bcargo (nextest|clippy)\b")
                .captures(line)
                .map(|found| format!("cargo-{}", &found[1]));
            let module =
                pattern!(r"^python3 -m (pytest|ruff|flake8|mypy|pyright|pylint|black|isort)\b")
                    .captures(line)
                    .map(|found| found[1].to_owned());
            program(line)
                .map(str::to_owned)
                .into_iter()
                .chain(plugin)
                .chain(module)
                .find(|name| !self.has(name))
        })
    }

    fn has(&self, program: &str) -> bool {
        match program.contains('/') {
            true => join(&self.dir, program)
                .is_some_and(|path| self.project.has_program(&format!("./{path}"))),
            false => self.project.has_program(program),
        }
    }
}

fn program(line: &str) -> Option<&str> {
    pattern!(r#"^(?:\w+=(?:"[^"]*"|'[^']*'|\S*) +)*(\S+)"#)
        .captures(line)?
        .get(1)
        .map(|found| found.as_str())
}
