//! Finds a project's checks from its files.

mod app;
mod ci;
mod ci_lines;
mod ecosystem;
mod gate;
mod go;
mod instructions;
mod packages;
mod pre_commit;
mod python;
mod reach;
pub mod setup;
#[cfg(test)]
mod tests;

mod usual;

use self::ecosystem::Ecosystem;
use self::packages::Package;
use self::reach::Reach;
use crate::rules::survey::{Cause, Choice, Found, Gap, LeftOut, MOST_PACKAGES, Role, Why};

/// A project's files, and the programs that are installed.
pub trait Surroundings {
    /// Those that git does not ignore.
    fn files(&self) -> &[String];
    fn read(&self, path: &str) -> Option<String>;
    /// On PATH, or in the project if the name starts with `./`.
    fn has_program(&self, name: &str) -> bool;
}

pub struct Survey {
    pub checks: Vec<Found>,
    pub gaps: Vec<Gap>,
    pub left_out: Vec<LeftOut>,
}

/// `given` is a test command that stands in for all that would be found.
pub fn survey(project: &dyn Surroundings, given: Option<&str>) -> Survey {
    let all = packages::find(project);
    let ci = Vec::from_iter(
        ci::lines(project).into_iter().map(|line| ci_lines::in_its_package(line, &all)),
    );
    let finder = Finder { project, all: &all, ci: &ci };
    let (chosen, gaps) = finder.tested_packages();
    let members: Vec<&Package> = chosen.iter().map(|(package, _)| *package).collect();
    let mut tests = Vec::new();
    for (package, choices) in chosen {
        let label = (members.len() > 1).then(|| package.label(&members));
        let further = ci_lines::further_suites(&finder, package, &choices[0].command);
        for choices in [choices].into_iter().chain(further.into_iter().map(|choice| vec![choice])) {
            let foreign = package.globs_of_others(&members);
            let placed =
                |found| Found { dir: package.dir.clone(), label: label.clone(), foreign, ..found };
            tests.extend(Found::new(Role::Tests, choices).map(placed));
        }
    }
    if let Some(command) = given {
        let choice = Choice { missing_program: None, ..finder.reach(command, "").choice(None) };
        tests = Vec::from_iter(Found::new(Role::Tests, vec![choice]));
    }
    let gate::Selection { checks, left_out, .. } =
        gate::Selection::around(merge_equal(tests), &finder);
    Survey { checks, left_out, gaps: if given.is_some() { Vec::new() } else { gaps } }
}

/// One `make test` may serve two languages.
fn merge_equal(checks: Vec<Found>) -> Vec<Found> {
    let mut merged: Vec<Found> = Vec::new();
    for check in checks {
        match merged
            .iter_mut()
            .find(|kept| (&kept.dir, &kept.choice.command) == (&check.dir, &check.choice.command))
        {
            Some(kept) => kept.foreign.retain(|glob| check.foreign.contains(glob)),
            None => merged.push(check),
        }
    }
    merged
}

struct Finder<'a> {
    project: &'a dyn Surroundings,
    all: &'a [Package<'a>],
    ci: &'a [ci::CiLine],
}

impl<'a> Finder<'a> {
    fn reach(&self, command: &str, dir: &str) -> Reach<'a> {
        Reach::of(command, dir, self)
    }

    fn choices(&self, commands: &[String], dir: &str) -> Vec<Choice> {
        available_first(
            commands.iter().map(|command| self.reach(command, dir).choice(None)).collect(),
        )
    }

    /// Each package that needs a check of its own, with its test commands, the best first.
    fn tested_packages(&self) -> (Vec<(&'a Package<'a>, Vec<Choice>)>, Vec<Gap>) {
        let mut chosen = Vec::<(&Package, Vec<Choice>)>::new();
        let mut gaps = Vec::new();
        for package in self.all.iter().filter(|package| package.ecosystem != Ecosystem::Tasks) {
            let outer = || chosen.iter().filter(|(outer, _)| outer.holds(package));
            let has_own_line = package.ecosystem == Ecosystem::JavaScript
                && !ci_lines::tests(self, package).is_empty();
            if !has_own_line
                && outer().any(|(outer, tests)| {
                    outer.runs_tests_of(package, &self.reach(&tests[0].command, &outer.dir))
                })
            {
                continue;
            }
            let is_inner = outer().next().is_some();
            match self.tests(package) {
                Ok(_) if chosen.len() == MOST_PACKAGES => gaps.push((package, Cause::TooMany)),
                Ok(choices) => chosen.push((package, choices)),
                // Such a manifest at the root mostly brings tools, and an inner one is tested from
                // outside.
                Err(Cause::NoTests) if is_inner || package.dir.is_empty() => {}
                Err(cause) => gaps.push((package, cause)),
            }
        }
        if chosen.is_empty() {
            chosen.extend(self.last_resort());
            gaps.retain(|(package, _)| chosen.iter().all(|(taken, _)| taken != package));
        }
        let named: Vec<&Package> =
            chosen.iter().map(|(inner, _)| *inner).chain(gaps.iter().map(|gap| gap.0)).collect();
        let is_only_a_frame = |package: &Package| named.iter().any(|inner| package.holds(inner));
        let everyone: Vec<&Package> = self.all.iter().collect();
        let gaps = gaps
            .into_iter()
            .filter(|(package, cause)| *cause == Cause::TooMany || !is_only_a_frame(package));
        let gaps =
            gaps.map(|(package, cause)| Gap { label: package.label(&everyone), cause }).collect();
        (chosen, gaps)
    }

    fn tests(&self, package: &Package) -> Result<Vec<Choice>, Cause> {
        let from_ci = ci_lines::tests(self, package);
        if !package.has_tests
            && (from_ci.is_empty() || !package.has_inner_tests)
            && !package.has_test_script()
        {
            return Err(Cause::NoTests);
        }
        let usual = usual::tests(self, package).into_iter().map(|command| (command, None));
        let reached = from_ci
            .into_iter()
            .chain(usual)
            .map(|(command, source)| (self.reach(&command, &package.dir), source));
        let (everywhere, here): (Vec<_>, Vec<_>) =
            reached.partition(|(reach, _)| reach.runs_every_environment());
        let reached = if here.is_empty() { everywhere } else { here }.into_iter();
        let (in_browser, rest): (Vec<_>, Vec<_>) =
            reached.partition(|(reach, _)| reach.only_drives_a_browser());
        let mut choices =
            available_first(rest.into_iter().map(|(reach, source)| reach.choice(source)).collect());
        python::prefer_own_environment(&mut choices);
        match (choices.is_empty(), in_browser.is_empty()) {
            (false, _) => Ok(choices),
            (true, true) => Err(Cause::NoCommand),
            (true, false) => Err(Cause::OnlyInBrowser),
        }
    }

    /// A project that has no tests yet, only browser tests, or tests that only a task runner knows
    /// of.
    fn last_resort(&self) -> Option<(&'a Package<'a>, Vec<Choice>)> {
        let at_root = || self.all.iter().filter(|package| package.dir.is_empty());
        let by_tasks = at_root().filter(|package| package.ecosystem == Ecosystem::Tasks);
        by_tasks.chain(at_root()).find_map(|package| {
            let mut choices = self.choices(&usual::tests(self, package), "");
            choices
                .iter_mut()
                .for_each(|choice| choice.has_no_tests = package.surely_has_no_tests());
            (!choices.is_empty()).then_some((package, choices))
        })
    }

    fn is_of_the_product(&self, dir: &str) -> bool {
        dir.is_empty() || self.all.iter().any(|package| package.dir == dir)
    }
}

fn available_first(all: Vec<Choice>) -> Vec<Choice> {
    let mut choices: Vec<Choice> = Vec::new();
    for choice in all {
        if choices.iter().all(|kept| kept.command != choice.command) {
            choices.push(choice);
        }
    }
    choices.sort_by_key(|choice| choice.missing_program.is_some());
    choices
}
