//! The checks beside the tests: types, lint, format, what the instructions require, the build and the app.
//!
//! Lines are taken in the order of how sure their source is, each unless those before it do its job.

use super::ci::Line;
use super::ecosystem::Ecosystem;
use super::packages::{Package, lies_in};
use super::reach::Reach;
use super::tools::Tool;
use super::{
    Choice, Finder, Found, LeftOut, MOST_PACKAGES, Role, Why, app, ci_lines, instructions,
    pre_commit, python, usual,
};
use crate::parse::code::recipes;
use crate::parse::code::tools::{Purpose, purpose_by_name};
use crate::parse::patterns::pattern;

const MOST_APPS: usize = 3;

pub struct Gate<'a> {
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

impl<'a> Gate<'a> {
    pub fn around(tests: Vec<Found>, finder: &'a Finder<'a>) -> Self {
        let is_bare = tests.iter().any(|tests| tests.choice.missing_program.is_some());
        let mut gate = Self { finder, is_bare, checks: tests, left_out: Vec::new() };
        let mut lines: Vec<&Line> =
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

    fn has_tool(&self, dir: &str, is_wanted: impl Fn(&Tool) -> bool) -> bool {
        let mut around =
            self.checks.iter().filter(|check| check.dir == dir || lies_in(dir, &check.dir));
        around.any(|check| self.reach(check).tools().into_iter().any(&is_wanted))
    }

    fn has_line(&self, command: &str, dir: &str) -> bool {
        let reach = self.finder.reach(command, dir);
        self.checks.iter().filter(|check| check.dir == dir).any(|check| {
            let own = self.reach(check);
            own.has_line(command) || (!is_narrow(command) && reach.only_leads_to(&own))
        })
    }

    fn leave_out(&mut self, candidate: &Candidate, why: Why) {
        let (command, dir) = (candidate.commands[0].clone(), candidate.dir.to_owned());
        if self.left_out.iter().all(|known| known.command != command || known.dir != dir) {
            self.left_out.push(LeftOut {
                command,
                dir,
                source: candidate.source.map(str::to_owned),
                why,
            });
        }
    }

    /// The first spelling that can start here. One that writes files runs in a copy.
    fn add(&mut self, candidate: &Candidate, role: Role) {
        let reaches: Vec<Reach> = candidate
            .commands
            .iter()
            .map(|command| self.finder.reach(command, candidate.dir))
            .collect();
        let mut choices: Vec<Choice> =
            reaches.iter().map(|reach| reach.choice(candidate.source.map(str::to_owned))).collect();
        let index = choices.iter().position(|choice| choice.missing_program.is_none()).unwrap_or(0);
        let (choice, reach) = (choices.swap_remove(index), &reaches[index]);
        if let Some(program) = choice.missing_program.clone().filter(|_| !self.is_bare) {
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
        let is_known =
            !reach.tools().is_empty() || (choice.source.is_none() && role != Role::Required);
        let is_hook = choice.command.starts_with("pre-commit run");
        let runs_in_copy = matches!(role, Role::Build | Role::Required)
            || reach.writes(self.finder.project)
            || !(is_known || is_hook);
        let label = Some(candidate.dir.to_owned()).filter(|dir| !dir.is_empty());
        self.checks.push(Found {
            role,
            choice,
            dir: candidate.dir.to_owned(),
            label,
            runs_in_copy,
            ..Found::default()
        });
    }

    /// Takes a line that only lints or checks types, unless the gate has each of its tools for that folder.
    fn offer(&mut self, candidate: &Candidate) {
        let reach = self.finder.reach(&candidate.commands[0], candidate.dir);
        let is_new = |tool: &&Tool| !self.has_tool(candidate.dir, |known| known == *tool);
        if let Some(role) = reach.static_role().filter(|_| reach.tools().iter().any(is_new)) {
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
            Some(package) => python::spellings(self.finder.project, package, command, job),
            None => vec![command.to_owned()],
        }
    }

    fn take_from_ci(&mut self, line: &'a Line) {
        let Some(command) =
            ci_lines::cleaned(&line.text).filter(|_| !ci_lines::needs_a_special_setup(line))
        else {
            return;
        };
        let candidate = Candidate {
            commands: self.spellings(&command, &line.dir, &line.job),
            dir: &line.dir,
            source: Some(&line.file),
        };
        let reach = self.finder.reach(&command, &line.dir);
        if reach.leaves_to_chance()
            || candidate.commands.iter().any(|command| self.has_line(command, &line.dir))
        {
            return;
        }
        // CI does not run one tool twice for nothing, unless on several systems or in a release too.
        let repeats = ci_lines::is_side_job(line)
            || line.text.contains("$CI")
            || command.contains(" --target");
        match reach.static_role() {
            // A generator may lint what it has written.
            Some(_) if reach.writes(self.finder.project) && !is_named_as_a_check(&command) => {}
            Some(_) if repeats => self.offer(&candidate),
            Some(role) => self.add(&candidate, role),
            None if !repeats && is_own_check(&command, &reach) => self.add(&candidate, Role::Lint),
            None => {}
        }
    }

    fn take_hooks(&mut self) {
        for hook in pre_commit::hooks(self.finder.project) {
            let (dir, line) = match pattern!(r"^cd (\S+) && (.*)").captures(&hook.line) {
                Some(found) => (found[1].trim_end_matches('/').to_owned(), found[2].to_owned()),
                None => (String::new(), hook.line.clone()),
            };
            let mut commands = self.spellings(&line, &dir, "");
            // A tool that only pre-commit installs is pinned there, and another version may have other complaints.
            let is_own = python::is_dependency(self.finder, &line)
                || self.finder.reach(&line, &dir).has_followed();
            if let Some(call) = hook.through_pre_commit.filter(|_| {
                !is_own && dir.is_empty() && self.finder.project.has_program("pre-commit")
            }) {
                commands.insert(0, call);
            }
            let reach = self.finder.reach(&line, &dir);
            let left_out =
                self.left_out.iter().map(|line| self.finder.reach(&line.command, &line.dir));
            let known: Vec<Reach> =
                self.checks.iter().map(|check| self.reach(check)).chain(left_out).collect();
            let is_new = |tool: &&Tool| known.iter().all(|reach| !reach.tools().contains(tool));
            if let Some(role) = reach.static_role().filter(|_| reach.tools().iter().any(is_new)) {
                self.add(&Candidate { commands, dir: &dir, source: Some(pre_commit::FILE) }, role);
            }
        }
    }

    fn take_usual(&mut self, package: &'a Package) {
        for (role, commands) in [
            (Role::Types, usual::types(self.finder, package)),
            (Role::Lint, usual::lints(self.finder, package)),
        ] {
            let is_of_kind = |tool: &Tool| {
                tool.role == role
                    && (tool.ecosystem == package.ecosystem
                        || package.ecosystem == Ecosystem::Tasks)
            };
            let has_own = self.checks.iter().any(|check| {
                check.role == role
                    && check.dir == package.dir
                    && self.reach(check).tools().is_empty()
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
            let (dir, chain) = match pattern!(r"^cd (\S+) && (.*)").captures(&line) {
                Some(found) => (found[1].trim_end_matches('/').to_owned(), found[2].to_owned()),
                None => (String::new(), line.clone()),
            };
            for command in chain.split("&&").map(str::trim) {
                self.take_demanded(&Candidate {
                    commands: self.spellings(command, &dir, ""),
                    dir: &dir,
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
        let purpose = purpose_by_name(command);
        let is_command = purpose == Some(Purpose::Checks)
            || reach.has_followed()
            || (is_script && !command.ends_with(".md"));
        let is_placeholder = pattern!(r"[<>{}\[\]]|path/to").is_match(command);
        if !is_command
            || is_placeholder
            || purpose == Some(Purpose::Serves)
            || self.has_line(command, candidate.dir)
        {
            return;
        }
        let has_tests = self.checks.iter().any(|check| check.role == Role::Tests);
        let has_tools =
            reach.tools().iter().all(|tool| self.has_tool(candidate.dir, |known| known == *tool));
        match reach.static_role() {
            _ if reach.only_formats() => self.leave_out(candidate, Why::Rewrites),
            _ if reach.only_drives_a_browser() => self.leave_out(candidate, Why::DrivesABrowser),
            Some(_) => self.offer(candidate),
            None if is_named_as_an_action(command) => self.leave_out(candidate, Why::ActsOutside),
            None if reach.runs_any_tests() && has_tests && has_tools => {}
            None if reach.builds() => self.add(candidate, Role::Build),
            None => self.add(candidate, Role::Required),
        }
    }

    /// Tests compile what they test, and a type-check compiles all. Neither bundles a front end.
    fn take_build(&mut self, package: &'a Package) {
        let Some(command) = usual::build(self.finder, package) else {
            return;
        };
        let is_built_in_ci = |line: &Line| {
            line.dir == package.dir && self.finder.reach(&line.text, &line.dir).builds()
        };
        if !package.dir.is_empty()
            && app::commands(self.finder, package).is_empty()
            && !self.finder.ci.iter().any(is_built_in_ci)
        {
            return;
        }
        let is_around =
            |check: &&Found| check.dir == package.dir || lies_in(&package.dir, &check.dir);
        let has = |role: Role| self.checks.iter().filter(is_around).any(|check| check.role == role);
        let has_types = self.has_tool(&package.dir, |tool| {
            tool.role == Role::Types && tool.ecosystem == package.ecosystem
        });
        if has(Role::Build)
            || (has_types && has(Role::Tests))
            || package.is_workspace(self.finder.project) && has_types
        {
            return;
        }
        let candidate = Candidate { commands: vec![command], dir: &package.dir, source: None };
        match usual::downloads_fonts(self.finder.project, package) {
            true => self.leave_out(&candidate, Why::NeedsTheNetwork),
            false => self.add(&candidate, Role::Build),
        }
    }

    /// A front end comes first, since `page:` lines are tried in the first.
    fn take_apps(&mut self) {
        let mut packages: Vec<&Package> = self.finder.all.iter().collect();
        packages.sort_by_key(|package| {
            package.ecosystem == Ecosystem::JavaScript && package.dir.is_empty()
                || package.dir.contains("back")
        });
        let apps = packages.into_iter().filter_map(|package| {
            let choice = |command: &String| self.finder.reach(command, &package.dir).choice(None);
            let choices = app::commands(self.finder, package).iter().map(choice).collect();
            let label = Some(package.dir.clone()).filter(|dir| !dir.is_empty());
            Some(Found {
                dir: package.dir.clone(),
                label,
                ..Found::new(Role::App, super::available_first(choices))?
            })
        });
        let mut apps: Vec<Found> = apps.collect();
        apps.sort_by_key(|app| {
            !app.choice.command.ends_with("run dev -- --port $PORT")
                && !app.choice.command.ends_with("run dev --port $PORT")
        });
        self.checks.extend(apps.into_iter().take(MOST_APPS));
    }

    fn name_if_left_out(&mut self, line: &Line) {
        let cleaned = ci_lines::cleaned(&line.text);
        let command = cleaned.clone().unwrap_or(line.text.clone());
        let reach = self.finder.reach(&command, &line.dir);
        let is_named = |known: &LeftOut| known.dir == line.dir && known.command.ends_with(&command);
        let is_in_gate = self.left_out.iter().any(is_named)
            || self
                .spellings(&command, &line.dir, &line.job)
                .iter()
                .any(|command| self.has_line(command, &line.dir));
        let has_tools =
            reach.tools().iter().all(|tool| self.has_tool(&line.dir, |known| known == *tool));
        let why = match () {
            () if is_in_gate || command.contains(" --no-run") || command.contains("--version") => {
                return;
            }
            () if reach.only_drives_a_browser() => Why::DrivesABrowser,
            () if reach.runs_any_tests() => Why::OtherTests,
            () if reach.builds() && !ci_lines::is_side_job(line) => Why::OtherBuild,
            () if has_tools || reach.builds() => return,
            () if reach.only_formats() => Why::Rewrites,
            () if !reach.stays_local() => Why::ActsOutside,
            () => Why::OnlyInCi,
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

fn is_named_as_an_action(command: &str) -> bool {
    pattern!(
        r"(?i)\b(?:db|reset|push|seed|migrat\w*|deploy|release|bump|version|setup|install|clean|publish|prod|commit)\b"
    )
    .is_match(command)
}

fn is_named_as_a_check(command: &str) -> bool {
    pattern!(r"(?i)lint|check|type|tsc|valid|verif|\bci\b|rubocop|biome").is_match(command)
}

/// A script of the project's own whose name says that it checks the code, with no tool that is known.
fn is_own_check(command: &str, reach: &Reach) -> bool {
    let is_the_projects =
        reach.has_followed() || pattern!(r"^(?:uv|poetry|pdm) run |manage\.py ").is_match(command);
    let is_about_more = pattern!(
        r"(?i)audit|commit|secur|link|outdated|licen|changeset|title|docker|deploy|release|\btests?\b"
    );
    is_the_projects
        && recipes::only_checks(command)
        && !is_about_more.is_match(command)
        && !is_named_as_an_action(command)
        && !reach.runs_any_tests()
        && !reach.builds()
        && !reach.only_formats()
}
