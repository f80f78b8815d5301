//! The checks beside the tests: types, lint, format, what the instructions require, the build and
//! the app.
//!
//! Lines are taken in the order of how sure their source is, each unless those before it do its
//! job.

use super::ci::CiLine;
use super::ecosystem::Ecosystem;
use super::packages::{Package, lies_in};
use super::reach::Reach;

use super::{
    Finder, Found, LeftOut, MOST_PACKAGES, Role, Why, app, ci_lines, instructions, pre_commit,
    python, usual,
};
use crate::parse::patterns::pattern;
use crate::parse::shell::{self, Command, Job, Tool, Topic};

const MOST_APPS: usize = 3;

pub struct Selection<'a> {
    finder: &'a Finder<'a>,
    /// With no tools at all, the machine is not set up yet, and says nothing about a linter.
    is_bare: bool,
    pub checks: Vec<Found>,
    pub left_out: Vec<LeftOut>,
}

struct Candidate<'a> {
    /// Spellings of one command, the best first.
    commands: Vec<String>,
    dir: &'a str,
    source: Option<&'a str>,
}

impl<'a> Selection<'a> {
    pub fn around(tests: Vec<Found>, finder: &'a Finder<'a>) -> Self {
        let is_bare = tests.iter().any(|tests| tests.choice.missing_program.is_some());
        let mut gate = Self { finder, is_bare, checks: tests, left_out: Vec::new() };
        let mut lines: Vec<&CiLine> =
            finder.ci.iter().filter(|line| finder.is_of_the_product(&line.dir)).collect();
        lines.sort_by_key(|line| ci_lines::is_side_job(line));
        lines.iter().for_each(|line| gate.take_from_ci(line));
        gate.take_hooks();
        for package in finder.all {
            gate.take_usual(package);
        }
        gate.take_required();
        for package in finder.all {
            gate.take_build(package);
        }
        gate.take_apps();
        lines.iter().for_each(|line| gate.name_if_left_out(line));
        gate.checks.sort_by_key(|check| check.role);
        gate
    }

    fn reach(&self, check: &Found) -> Reach<'a> {
        self.finder.reach(&check.choice.command, &check.dir)
    }

    /// The checks that run in this folder or above it.
    fn covering(&self, dir: &str) -> impl Iterator<Item = &Found> {
        self.checks.iter().filter(move |check| check.dir == dir || lies_in(dir, &check.dir))
    }

    fn has_tool(&self, dir: &str, is_wanted: impl Fn(&Tool) -> bool) -> bool {
        self.covering(dir).any(|check| self.reach(check).linters().any(&is_wanted))
    }

    fn has_linters_of(&self, reach: &Reach, dir: &str) -> bool {
        reach.linters().all(|tool| self.has_tool(dir, |known| known.stands_in_for(tool)))
    }

    fn has_line(&self, command: &str, dir: &str) -> bool {
        let reach = self.finder.reach(command, dir);
        self.checks.iter().filter(|check| check.dir == dir).any(|check| {
            let own = self.reach(check);
            own.has_line(command) || (!is_narrow(command) && reach.only_leads_to(&own))
        })
    }

    fn leave_out(&mut self, candidate: &Candidate, why: Why) {
        let command = candidate.commands[0].clone();
        if self.left_out.iter().all(|known| known.command != command || known.dir != candidate.dir)
        {
            let source = candidate.source.map(str::to_owned);
            self.left_out.push(LeftOut { command, dir: candidate.dir.to_owned(), source, why });
        }
    }

    /// The first spelling that can start here. One that writes files runs in a copy.
    fn add(&mut self, candidate: &Candidate, role: Role) {
        let spellings = candidate.commands.iter().map(|command| {
            let reach = self.finder.reach(command, candidate.dir);
            (reach.choice(candidate.source.map(str::to_owned)), reach)
        });
        let Some((choice, reach)) =
            spellings.min_by_key(|(choice, _)| choice.missing_program.is_some())
        else {
            return;
        };
        if !self.is_bare
            && let Some(program) = choice.missing_program
        {
            return self.leave_out(candidate, Why::NotInstalled(program));
        }
        if !reach.stays_local() {
            return self.leave_out(candidate, Why::ActsOutside);
        }
        if reach
            .running()
            .any(|line| pattern!(r"\b(?:pre-commit|prek) run\b.* -|lint-staged").is_match(line))
            && reach.has_followed()
        {
            return self.leave_out(candidate, Why::Rewrites);
        }
        if self.checks.iter().filter(|check| check.role == role).count() >= MOST_PACKAGES {
            return self.leave_out(candidate, Why::TooMany);
        }
        // A script's name does not say what it does to a database.
        let is_known = reach.has_linters() || (choice.source.is_none() && role != Role::Required);
        let is_hook = choice.command.starts_with("pre-commit run");
        let runs_in_copy = matches!(role, Role::Build | Role::Required)
            || reach.writes()
            || !(is_known || is_hook);
        log::debug!(
            "init takes `{}` as {}; in a copy: {runs_in_copy}",
            choice.command,
            role.name()
        );
        self.checks.push(
            Found { role, choice, runs_in_copy, ..Found::default() }.in_folder(candidate.dir),
        );
    }

    /// Takes a line that only lints or checks types, unless the gate has each of its tools for that
    /// folder.
    fn offer(&mut self, candidate: &Candidate) {
        let reach = self.finder.reach(&candidate.commands[0], candidate.dir);
        if let Some(role) = reach.static_role()
            && !self.has_linters_of(&reach, candidate.dir)
        {
            self.add(candidate, role);
        }
    }

    fn spellings(&self, command: &str, dir: &str, job: &str) -> Vec<String> {
        match self
            .finder
            .all
            .iter()
            .find(|package| package.ecosystem == Ecosystem::Python && package.dir == dir)
        {
            Some(package) => python::spellings(package, command, job),
            None => vec![command.to_owned()],
        }
    }

    fn take_from_ci(&mut self, line: &'a CiLine) {
        if ci_lines::needs_a_special_setup(line) {
            return;
        }
        let Some(command) = ci_lines::cleaned(&line.text) else {
            return;
        };
        let candidate = Candidate {
            commands: self.spellings(&command, &line.dir, &line.job),
            dir: &line.dir,
            source: Some(&line.file),
        };
        let reach = self.finder.reach(&command, &line.dir);
        if reach.leaves_to_chance() {
            log::debug!("init passes over `{command}`: it acts elsewhere, or picks by git history");
            return;
        }
        if candidate.commands.iter().any(|command| self.has_line(command, &line.dir)) {
            return;
        }
        // CI does not run one tool twice for nothing, unless on several systems or in a release
        // too.
        let repeats = ci_lines::is_side_job(line)
            || line.text.contains("$CI")
            || command.contains(" --target");
        match reach.static_role() {
            // A generator may lint what it has written.
            Some(_) if reach.writes() && !reach.mentions(Topic::Checking) => {}
            Some(_) if repeats => self.offer(&candidate),
            Some(role) => self.add(&candidate, role),
            None if !repeats && is_own_check(&command, &reach) => self.add(&candidate, Role::Lint),
            None => {}
        }
    }

    fn take_hooks(&mut self) {
        for hook in pre_commit::hooks(self.finder.project) {
            let (dir, line) = split_folder(&hook.line);
            let reach = self.finder.reach(line, dir);
            let Some(role) = reach.static_role() else { continue };
            let left_out =
                self.left_out.iter().map(|line| self.finder.reach(&line.command, &line.dir));
            let known: Vec<Reach> =
                self.checks.iter().map(|check| self.reach(check)).chain(left_out).collect();
            let is_known = |tool: &Tool| {
                known.iter().flat_map(Reach::linters).any(|known| known.stands_in_for(tool))
            };
            if reach.linters().all(is_known) {
                continue;
            }
            let mut commands = self.spellings(line, dir, "");
            // A tool that only pre-commit installs is pinned there, and another version may have
            // other complaints.
            let is_own = python::is_dependency(self.finder, line) || reach.has_followed();
            if !is_own && dir.is_empty() && self.finder.project.has_program("pre-commit") {
                commands.splice(..0, hook.through_pre_commit);
            }
            self.add(&Candidate { commands, dir, source: Some(pre_commit::FILE) }, role);
        }
    }

    fn take_usual(&mut self, package: &Package) {
        for (role, job, commands) in [
            (Role::Types, Job::Types, usual::types(self.finder, package)),
            (Role::Lint, Job::Lint, usual::lints(self.finder, package)),
        ] {
            let is_of_kind = |tool: &Tool| {
                tool.job == job
                    && (tool.language == package.ecosystem.name()
                        || package.ecosystem == Ecosystem::Tasks)
            };
            let has_own = self.checks.iter().any(|check| {
                check.role == role && check.dir == package.dir && !self.reach(check).has_linters()
            });
            if has_own || self.has_tool(&package.dir, is_of_kind) {
                continue;
            }
            let fits = |command: &String| {
                let reach = self.finder.reach(command, &package.dir);
                !reach.runs_any_tests()
                    && reach.stays_local()
                    && !reach.only_formats()
                    && !self.has_line(command, &package.dir)
            };
            let commands: Vec<String> = commands.into_iter().filter(fits).collect();
            if !commands.is_empty() {
                self.add(&Candidate { commands, dir: &package.dir, source: None }, role);
            }
        }
    }

    fn take_required(&mut self) {
        for (line, file) in instructions::required(self.finder.project) {
            let (dir, chain) = split_folder(&line);
            for command in chain.split("&&").map(str::trim) {
                self.take_demanded(&Candidate {
                    commands: self.spellings(command, dir, ""),
                    dir,
                    source: Some(file),
                });
            }
        }
    }

    fn take_demanded(&mut self, candidate: &Candidate) {
        let command = &candidate.commands[0];
        let reach = self.finder.reach(command, candidate.dir);
        let is_script = command.contains('/')
            && self
                .finder
                .project
                .has_program(&format!("./{}", command.split(' ').next().unwrap_or_default()));

        let is_command = shell::is_a_check(command)
            || reach.has_followed()
            || (is_script && !command.ends_with(".md"));
        let is_placeholder = pattern!(r"[<>{}\[\]]|path/to").is_match(command);
        if !is_command
            || is_placeholder
            || reach.is(Command::serves)
            || self.has_line(command, candidate.dir)
        {
            return;
        }
        let has_tests = self.checks.iter().any(|check| check.role == Role::Tests);
        let has_tools = self.has_linters_of(&reach, candidate.dir);
        match reach.static_role() {
            _ if reach.only_formats() => self.leave_out(candidate, Why::Rewrites),
            _ if reach.only_drives_a_browser() => self.leave_out(candidate, Why::DrivesABrowser),
            Some(_) => self.offer(candidate),
            None if is_named_as_an_action(&reach) => self.leave_out(candidate, Why::ActsOutside),
            None if reach.runs_any_tests() && has_tests && has_tools => {}
            None if reach.builds() => self.add(candidate, Role::Build),
            None => self.add(candidate, Role::Required),
        }
    }

    /// Tests compile what they test, and a type-check compiles all. Neither bundles a front end.
    fn take_build(&mut self, package: &Package) {
        let Some(command) = usual::build(package) else {
            return;
        };
        let is_built_in_ci = |line: &CiLine| {
            line.dir == package.dir && self.finder.reach(&line.text, &line.dir).builds()
        };
        if !package.dir.is_empty()
            && app::find(self.finder, package).commands.is_empty()
            && !self.finder.ci.iter().any(is_built_in_ci)
        {
            return;
        }
        let has = |role: Role| self.covering(&package.dir).any(|check| check.role == role);
        let has_types = self.has_tool(&package.dir, |tool| {
            tool.job == Job::Types && tool.language == package.ecosystem.name()
        });
        if has(Role::Build)
            || (has_types && has(Role::Tests))
            || package.is_workspace() && has_types
        {
            return;
        }
        let candidate = Candidate { commands: vec![command], dir: &package.dir, source: None };
        match usual::downloads_fonts(package) {
            true => self.leave_out(&candidate, Why::NeedsTheNetwork),
            false => self.add(&candidate, Role::Build),
        }
    }

    /// A front end comes first, since `page:` lines are tried in the first.
    fn take_apps(&mut self) {
        let mut apps: Vec<_> = self
            .finder
            .all
            .iter()
            .map(|package| (package, app::find(self.finder, package)))
            .collect();
        apps.sort_by_key(|(package, app)| {
            let is_root = package.ecosystem == Ecosystem::JavaScript && package.dir.is_empty();
            (!app.is_front_end, is_root || package.dir.contains("back"))
        });
        let found = apps.into_iter().filter_map(|(package, app)| {
            let choices = self.finder.choices(&app.commands, &package.dir);
            Some(Found::new(Role::App, choices)?.in_folder(&package.dir))
        });
        self.checks.extend(found.take(MOST_APPS));
    }

    fn name_if_left_out(&mut self, line: &CiLine) {
        let command = ci_lines::cleaned(&line.text).unwrap_or(line.text.clone());
        let reach = self.finder.reach(&command, &line.dir);
        let is_named = |known: &LeftOut| known.dir == line.dir && known.command.ends_with(&command);
        let is_in_gate = self.left_out.iter().any(is_named)
            || self
                .spellings(&command, &line.dir, &line.job)
                .iter()
                .any(|command| self.has_line(command, &line.dir));
        let runs_nothing = command.starts_with("echo ")
            || command.contains(" --no-run")
            || command.contains("--version");
        if is_in_gate || runs_nothing {
            return;
        }
        let why = if reach.only_drives_a_browser() {
            Why::DrivesABrowser
        } else if reach.runs_any_tests() {
            Why::OtherTests
        } else if reach.builds() && !ci_lines::is_side_job(line) {
            Why::OtherBuild
        } else if reach.builds() || self.has_linters_of(&reach, &line.dir) {
            return;
        } else if reach.only_formats() {
            Why::Rewrites
        } else if reach.stays_local() {
            Why::OnlyInCi
        } else {
            Why::ActsOutside
        };
        let candidate =
            Candidate { commands: vec![command], dir: &line.dir, source: Some(&line.file) };
        self.leave_out(&candidate, why);
    }
}

fn is_narrow(command: &str) -> bool {
    pattern!(r" (-p|-F|-w|--package|--filter|--workspace|--manifest-path|workspace)[ =]")
        .is_match(command)
}

/// The folder of a leading `cd DIR &&`, or none, and the rest.
fn split_folder(line: &str) -> (&str, &str) {
    match line.strip_prefix("cd ").and_then(|rest| rest.split_once(" && ")) {
        Some((dir, rest)) if !dir.contains(' ') => (dir.trim_end_matches('/'), rest),
        _ => ("", line),
    }
}

fn is_named_as_an_action(reach: &Reach) -> bool {
    reach.mentions(Topic::Shipping) || reach.mentions(Topic::Upkeep)
}

/// A script of the project's own whose name says that it checks the code, with no tool that is
/// known.
fn is_own_check(command: &str, reach: &Reach) -> bool {
    let is_the_projects =
        reach.has_followed() || pattern!(r"^(?:uv|poetry|pdm) run |manage\.py ").is_match(command);
    is_the_projects
        && reach.is(Command::only_checks)
        && !reach.mentions(Topic::MoreThanCode)
        && !is_named_as_an_action(reach)
        && !reach.runs_any_tests()
        && !reach.builds()
        && !reach.only_formats()
}
