//! The packages of a repository.

use std::collections::BTreeMap;

use serde_json::Value;

use super::ecosystem::Ecosystem;
use super::reach::Reach;
use super::{Surroundings, go};
use crate::parse::code::paths::{directories, file_name, join, parent};
use crate::parse::code::recipes;
use crate::parse::patterns::pattern;

#[derive(Debug, PartialEq, Eq)]
pub struct Package {
    pub dir: String,
    pub ecosystem: Ecosystem,
    /// File names.
    pub manifests: Vec<String>,
    /// Apart from those of the packages inside it.
    pub has_tests: bool,
    pub has_inner_tests: bool,
}

/// Outer ones come first.
pub fn find(project: &dyn Surroundings) -> Vec<Package> {
    let mut manifests = BTreeMap::<(&str, Ecosystem), Vec<String>>::new();
    for path in project.files() {
        if let Some(ecosystem) =
            Ecosystem::of_manifest(path).filter(|kind| is_product(path, *kind, project))
        {
            manifests.entry((parent(path), ecosystem)).or_default().push(file_name(path).into());
        }
    }
    // Python needs no manifest.
    let is_loose_test =
        |path: &String| pattern!(r"^(tests?/)?(test_[^/]*|[^/]*_test)\.py$").is_match(path);
    if project.files().iter().any(is_loose_test)
        && manifests.keys().all(|(dir, kind)| !dir.is_empty() || *kind == Ecosystem::Tasks)
    {
        manifests.entry(("", Ecosystem::Python)).or_default();
    }
    let package = |((dir, ecosystem), manifests): ((&str, Ecosystem), _)| Package {
        dir: dir.into(),
        ecosystem,
        manifests,
        has_tests: false,
        has_inner_tests: false,
    };
    let mut packages: Vec<Package> = manifests.into_iter().map(package).collect();
    for index in (0..packages.len()).rev() {
        let (package, inner) = (&packages[index], &packages[index..]);
        let has_inner_tests = inner.iter().any(|inner| package.holds(inner) && inner.has_tests);
        let has_tests = package.test_files(project, inner).next().is_some()
            || has_inner_tests
                && package.ecosystem != Ecosystem::JavaScript
                && package.is_workspace(project);
        (packages[index].has_tests, packages[index].has_inner_tests) = (has_tests, has_inner_tests);
    }
    packages
}

/// As opposed to an example, a fixture or a tool that serves the build.
fn is_product(manifest: &str, ecosystem: Ecosystem, project: &dyn Surroundings) -> bool {
    let aside = pattern!(
        r"^(?i)(\..*|_.*|docs?|website|site|templates?|bench(es|marks?)?|fuzz|xtask|test[-_].*|tools|scripts|playgrounds?",
        r"|(.*[-_])?(examples?|samples?|demos?|e2e|fixtures?|integration[-_]?tests?)([-_].*)?)$",
    );
    let may_be_the_suite = ecosystem == Ecosystem::Dotnet
        || ecosystem == Ecosystem::Go
            && go::is_in_workspace(project, parent(manifest)) == Some(true);
    let is_of_tests = |name: &str| !may_be_the_suite && matches!(name, "test" | "tests" | "spec");
    if manifest.ends_with("/manage.py")
        && !project.read(manifest).is_some_and(|text| text.contains("django"))
    {
        return false;
    }
    let shell = pattern!(r"^(.*?)\b(?:android|ios|macos|linux|windows)/").captures(manifest);
    let is_flutters =
        shell.is_some_and(|shell| project.read(&format!("{}pubspec.yaml", &shell[1])).is_some());
    !is_borrowed(manifest)
        && !is_flutters
        && !directories(manifest).any(|name| aside.is_match(name) || is_of_tests(name))
}

fn is_borrowed(path: &str) -> bool {
    pattern!(r"(^|/)(node_modules|vendor|third[-_]?party|extern(al)?|deps|testdata|fixtures|examples?|\.?venv)/")
        .is_match(path)
}

pub fn lies_in(path: &str, dir: &str) -> bool {
    dir.is_empty() || path.strip_prefix(dir).is_some_and(|rest| rest.starts_with('/'))
}

impl Package {
    /// Without those of the packages among `all` that lie inside it.
    pub fn test_files<'a>(
        &'a self,
        project: &'a dyn Surroundings,
        all: &'a [Self],
    ) -> impl Iterator<Item = &'a String> {
        let inner: Vec<&Self> = all.iter().filter(|inner| self.holds(inner)).collect();
        let own =
            project.files().iter().filter(|path| lies_in(path, &self.dir) && !is_borrowed(path));
        let own = own.filter(move |path| !inner.iter().any(|inner| lies_in(path, &inner.dir)));
        own.filter(|path| self.ecosystem.is_test_file(path, &|path| project.read(path)))
    }

    pub fn read(&self, project: &dyn Surroundings, name: &str) -> Option<String> {
        project.read(&join(&self.dir, name)?)
    }

    /// Null if there is no such file, or it cannot be read.
    pub fn data(&self, project: &dyn Surroundings, name: &str) -> Value {
        self.read(project, name).and_then(|text| recipes::data(name, &text)).unwrap_or_default()
    }

    /// The way from its folder to this file, there or above. Members share their workspace's lock file.
    pub fn nearest(&self, project: &dyn Surroundings, name: &str) -> Option<String> {
        let ways = (0..=self.dir.split_terminator('/').count()).map(|up| "../".repeat(up) + name);
        ways.into_iter().find(|way| self.read(project, way).is_some())
    }

    pub fn has_file(&self, project: &dyn Surroundings, name: &regex::Regex) -> bool {
        let inside = project.files().iter().filter(|path| lies_in(path, &self.dir));
        inside.into_iter().any(|path| name.is_match(path[self.dir.len()..].trim_start_matches('/')))
    }

    /// `npm init` writes a test script that only fails.
    pub fn script(&self, project: &dyn Surroundings, name: &str) -> Option<String> {
        let script = self.data(project, "package.json")["scripts"][name].as_str()?.to_owned();
        (!script.contains("no test specified") && crate::parse::shell::no_op(&script).is_none())
            .then_some(script)
    }

    pub fn has_test_script(&self, project: &dyn Surroundings) -> bool {
        let Some(script) =
            self.script(project, "test").filter(|_| self.ecosystem == Ecosystem::JavaScript)
        else {
            return false;
        };
        // Generators give each package of a workspace a script, whether or not it has tests.
        self.dir.is_empty()
            || !script.contains("passWithNoTests")
                && self.has_file(project, pattern!(r"^(tests?|spec)\b"))
    }

    pub fn surely_has_no_tests(&self) -> bool {
        matches!(self.ecosystem, Ecosystem::Rust | Ecosystem::Go | Ecosystem::Python)
            && !self.has_tests
    }

    /// Whether the other is of the same kind, and lies inside this one.
    pub fn holds(&self, other: &Self) -> bool {
        self.ecosystem == other.ecosystem && self.dir != other.dir && lies_in(&other.dir, &self.dir)
    }

    pub fn is_workspace(&self, project: &dyn Surroundings) -> bool {
        match self.ecosystem {
            Ecosystem::Rust => !self.data(project, "Cargo.toml")["workspace"].is_null(),
            Ecosystem::JavaScript => {
                !self.data(project, "package.json")["workspaces"].is_null()
                    || ["pnpm-workspace.yaml", "lerna.json"]
                        .iter()
                        .any(|name| self.read(project, name).is_some())
            }
            Ecosystem::Elixir => {
                self.read(project, "mix.exs").is_some_and(|text| text.contains("apps_path"))
            }
            Ecosystem::Jvm | Ecosystem::Dotnet | Ecosystem::Cmake => true,
            _ => false,
        }
    }

    /// For an inner package, given what this one's test command comes to.
    pub fn runs_tests_of(&self, inner: &Self, reach: &Reach, project: &dyn Surroundings) -> bool {
        match self.ecosystem {
            Ecosystem::Go => go::runs_tests_of(inner, reach, project),
            Ecosystem::Php => !inner.has_file(project, pattern!(r"^phpunit\.")),
            Ecosystem::JavaScript if self.has_tests => inner
                .script(project, "test")
                .is_none_or(|script| self.is_workspace(project) && reach.has_line(&script)),
            Ecosystem::Rust => self.is_workspace(project) && !inner.is_workspace(project),
            _ => self.is_workspace(project) || !self.has_tests && self.has_inner_tests,
        }
    }

    /// As short as still tells it from the others.
    pub fn label(&self, all: &[&Self]) -> String {
        let shares_folder = all.iter().any(|other| other.dir == self.dir && *other != self);
        match (self.dir.is_empty(), shares_folder) {
            (true, _) => self.ecosystem.name().into(),
            (false, false) => self.dir.clone(),
            (false, true) => format!("{}, {}", self.dir, self.ecosystem.name()),
        }
    }

    /// Globs of the files of the other `checked` packages.
    pub fn globs_of_others(&self, checked: &[&Self]) -> Vec<String> {
        let mut globs = Vec::new();
        for other in checked.iter().filter(|other| **other != self) {
            let folder = if other.dir.is_empty() {
                String::new()
            } else {
                globset::escape(&other.dir) + "/"
            };
            if other.dir == self.dir {
                globs.extend(
                    other.ecosystem.own_endings().map(|endings| format!("{folder}**/*.{endings}")),
                );
            } else if !lies_in(&self.dir, &other.dir) {
                globs.push(format!("{folder}**"));
            }
        }
        globs.dedup();
        globs
    }
}
