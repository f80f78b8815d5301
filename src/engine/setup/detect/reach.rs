//! What a command comes to, once its scripts and tasks are followed.

use super::ecosystem::Ecosystem;

use super::{Choice, Finder, Role, Surroundings};
use crate::parse::code::paths::join;
use crate::parse::code::recipes;
use crate::parse::patterns::pattern;
use crate::parse::shell::{self, Command, Job, Tool, Topic};

pub struct Reach<'a> {
    project: &'a dyn Surroundings,
    dir: String,
    /// The command itself comes first.
    lines: Vec<String>,
    /// The command itself, parsed.
    own: Vec<Command>,
    behind: Vec<Command>,
    /// Of both.
    tools: Vec<Tool>,
}

impl<'a> Reach<'a> {
    pub fn of(command: &str, dir: &str, finder: &Finder<'a>) -> Self {
        let project = finder.project;
        let members =
            finder.all.iter().filter(|package| package.ecosystem == Ecosystem::JavaScript);
        let members: Vec<&str> = members.map(|package| package.dir.as_str()).collect();
        let from_root = format!("cd ./{} && {command}", shell::quote(dir));
        let bodies = recipes::bodies(&from_root, &|path| project.read(path), &members);
        let lines = bodies.iter().flat_map(|body| body.lines()).map(str::trim);
        let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mut lines: Vec<String> = lines.map(str::to_owned).collect();
        let own = shell::commands_in(command);
        let behind: Vec<Command> = lines.iter().flat_map(|line| shell::commands_in(line)).collect();
        let tools = own.iter().chain(&behind).flat_map(Command::likely_tools).collect();
        lines.insert(0, command.to_owned());
        Self { project, dir: dir.into(), lines, own, behind, tools }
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
        self.tools.iter().any(|tool| tool.runs_tests() && tool.language == ecosystem.name())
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

    /// Its type-checkers, linters and formatters.
    pub fn linters(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().filter(|tool| tool.is_static())
    }

    pub fn has_linters(&self) -> bool {
        self.linters().next().is_some()
    }

    pub fn runs_any_tests(&self) -> bool {
        self.tools.iter().any(Tool::runs_tests)
    }

    /// Other languages are compiled by their tests.
    pub fn builds(&self) -> bool {
        let mut tools = self.own.iter().flat_map(Command::likely_tools);
        tools.any(|tool| tool.job == Job::Build && tool.language == Ecosystem::JavaScript.name())
    }

    pub fn only_formats(&self) -> bool {
        self.has_linters() && self.linters().all(|tool| tool.only_formats)
    }

    /// Whether the command itself is so, whatever it leads to.
    pub fn is(&self, question: impl Fn(&Command) -> bool) -> bool {
        self.own.iter().any(question)
    }

    pub fn mentions(&self, topic: Topic) -> bool {
        self.is(|command| command.mentions(topic))
    }

    /// What it is for, if it runs known tools, and neither tests nor builds.
    pub fn static_role(&self) -> Option<Role> {
        if self.runs_any_tests() || self.builds() || self.only_formats() {
            return None;
        }
        let roles =
            [(Job::Lint, Role::Lint), (Job::Types, Role::Types), (Job::Format, Role::Format)];
        let has = |job: Job| self.linters().any(|tool| tool.job == job);
        roles.into_iter().find(|(job, _)| has(*job)).map(|(_, role)| role)
    }

    pub fn writes(&self) -> bool {
        let settings = self.read("tsconfig.json");
        let only_checks_types = pattern!(r#""noEmit":\s*true|"references""#).is_match(&settings);
        let emits = |command: &Command| {
            command.resembles("tsc") && !command.words.iter().any(|word| word.contains("oEmit"))
        };
        // A script that is called `tsc` is known by what it runs.
        let commands = if self.has_followed() { &self.behind } else { &self.own };
        commands.iter().any(|command| command.rewrites() || emits(command) && !only_checks_types)
            || self.is(Command::rewrites) && self.lines[0].contains(" --")
    }

    pub fn stays_local(&self) -> bool {
        !self.own.iter().chain(&self.behind).any(Command::publishes_or_installs)
    }

    /// Whether it may do less than run every test here and now: it picks by git history, or acts
    /// elsewhere.
    pub fn leaves_to_chance(&self) -> bool {
        !self.stays_local()
            || self
                .lines
                .iter()
                .any(|line| pattern!(r"\baffected\b| --(changed|since)\b").is_match(line))
    }

    /// By themselves, tox and nox run every version of Python, the linters, and perhaps a server
    /// for the docs.
    pub fn runs_every_environment(&self) -> bool {
        let is_unselective = pattern!(
            r"(^|[ /])[tn]ox( (-[vqprR]+|--parallel|--(?:no|skip|error|force|reuse)-\S+))*( -- .*)?$"
        );
        let has_sessions = pattern!(r"(?m)^[^#\n]*options\.sessions[^\])]*test");
        let is_chosen = |line: &str| {
            pattern!(r"\b(TOXENV|NOXSESSION)=\S*(test|unit|py)").is_match(line)
                || line.contains("nox") && has_sessions.is_match(&self.read("noxfile.py"))
        };
        self.running().any(|line| is_unselective.is_match(line) && !is_chosen(line))
    }

    /// Such tests mostly need the whole application running.
    pub fn only_drives_a_browser(&self) -> bool {
        let has = |job: Job| self.tools.iter().any(|tool| tool.job == job);
        has(Job::Browser) && !has(Job::Tests)
    }

    pub fn choice(&self, source: Option<String>) -> Choice {
        // A TAP script is known by its plan.
        let other_signs = pattern!(r"\bmvnw?\b|1\.\.|not ok|--gtest_");
        Choice {
            command: self.lines[0].clone(),
            source,
            is_readable: self.lines.iter().any(|line| other_signs.is_match(line))
                || self.tools.iter().any(Tool::has_readable_results),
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

    /// Nothing, if its folder has no such file.
    fn read(&self, name: &str) -> String {
        join(&self.dir, name).and_then(|path| self.project.read(&path)).unwrap_or_default()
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
