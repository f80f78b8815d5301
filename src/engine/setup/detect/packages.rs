//! The packages of a repository.

use std::collections::BTreeMap;

use serde_json::Value;

use super::ecosystem::Ecosystem;
use super::reach::Reach;
use super::{Surroundings, go};
use crate::parse::code::paths::{directories, file_name, join, parent};
use crate::parse::code::recipes;
use crate::parse::patterns::{Pattern, pattern};

pub struct Package<'a> {
    pub project: &'a dyn Surroundings,
    pub dir: String,
    pub ecosystem: Ecosystem,
    /// File names.
    pub manifests: Vec<String>,
    /// Apart from those of the packages inside it.
    pub has_tests: bool,
    pub has_inner_tests: bool,
}

impl PartialEq for Package<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.dir == other.dir && self.ecosystem == other.ecosystem
    }
}

/// Outer ones come first.
pub fn find(project: &dyn Surroundings) -> Vec<Package<'_>> {
    let mut manifests = BTreeMap::<(&str, Ecosystem), Vec<String>>::new();
    for path in project.files() {
        if let Some(ecosystem) = Ecosystem::of_manifest(path)
            && is_product(path, ecosystem, project)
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
        project,
        dir: dir.into(),
        ecosystem,
        manifests,
        has_tests: false,
        has_inner_tests: false,
    };
    let mut packages: Vec<Package> = manifests.into_iter().map(package).collect();
    for index in (0..packages.len()).rev() {
        let package = &packages[index];
        let inner = &packages[index..];
        let has_inner_tests = inner.iter().any(|inner| package.holds(inner) && inner.has_tests);
        let has_tests = package.test_files(inner).next().is_some()
            || has_inner_tests
                && package.ecosystem != Ecosystem::JavaScript
                && package.is_workspace();
        packages[index].has_tests = has_tests;
        packages[index].has_inner_tests = has_inner_tests;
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

/// The folder itself, and each above it up to the project's root.
pub fn upwards(dir: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(dir), |dir| (!dir.is_empty()).then(|| parent(dir)))
}

pub fn lies_in(path: &str, dir: &str) -> bool {
    dir.is_empty() || path.strip_prefix(dir).is_some_and(|rest| rest.starts_with('/'))
}

impl Package<'_> {
    /// Without those of the packages among `all` that lie inside it.
    pub fn test_files<'a>(&'a self, all: &'a [Self]) -> impl Iterator<Item = &'a String> {
        let inner: Vec<&Self> = all.iter().filter(|inner| self.holds(inner)).collect();
        let own = self.files().filter(|path| !is_borrowed(path));
        let own = own.filter(move |path| !inner.iter().any(|inner| lies_in(path, &inner.dir)));
        own.filter(|path| self.ecosystem.is_test_file(path, &|path| self.project.read(path)))
    }

    /// All under its folder, from the project's root.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.project.files().iter().filter(|path| lies_in(path, &self.dir))
    }

    pub fn relative<'p>(&self, path: &'p str) -> &'p str {
        path[self.dir.len()..].trim_start_matches('/')
    }

    pub fn has(&self, name: &str) -> bool {
        self.read(name).is_some()
    }

    pub fn read(&self, name: &str) -> Option<String> {
        self.project.read(&join(&self.dir, name)?)
    }

    /// Null if there is no such file, or it cannot be read.
    pub fn data(&self, name: &str) -> Value {
        self.read(name).and_then(|text| recipes::data(name, &text)).unwrap_or_default()
    }

    pub fn package_json(&self) -> Value {
        self.data("package.json")
    }

    pub fn script_names(&self, fits: &Pattern) -> Vec<String> {
        let scripts = self.package_json()["scripts"].as_object().cloned().unwrap_or_default();
        scripts.into_iter().map(|(name, _)| name).filter(|name| fits.is_match(name)).collect()
    }

    /// The way from its folder to this file, there or above. Members share their workspace's lock
    /// file.
    pub fn nearest(&self, name: &str) -> Option<String> {
        let mut ways =
            (0..=self.dir.split_terminator('/').count()).map(|up| "../".repeat(up) + name);
        ways.find(|way| self.has(way))
    }

    pub fn has_file(&self, name: &Pattern) -> bool {
        self.files().any(|path| name.is_match(self.relative(path)))
    }

    /// `npm init` writes a test script that only fails.
    pub fn script(&self, name: &str) -> Option<String> {
        let script = self.package_json()["scripts"][name].as_str()?.to_owned();
        (!script.contains("no test specified") && crate::parse::shell::no_op(&script).is_none())
            .then_some(script)
    }

    pub fn has_test_script(&self) -> bool {
        let (Ecosystem::JavaScript, Some(script)) = (self.ecosystem, self.script("test")) else {
            return false;
        };
        // Generators give each package of a workspace a script, whether or not it has tests.
        self.dir.is_empty()
            || !script.contains("passWithNoTests") && self.has_file(pattern!(r"^(tests?|spec)\b"))
    }

    pub fn surely_has_no_tests(&self) -> bool {
        matches!(self.ecosystem, Ecosystem::Rust | Ecosystem::Go | Ecosystem::Python)
            && !self.has_tests
    }

    /// Whether the other is of the same kind, and lies inside this one.
    pub fn holds(&self, other: &Self) -> bool {
        self.ecosystem == other.ecosystem && self.dir != other.dir && lies_in(&other.dir, &self.dir)
    }

    pub fn is_workspace(&self) -> bool {
        match self.ecosystem {
            Ecosystem::Rust => !self.data("Cargo.toml")["workspace"].is_null(),
            Ecosystem::JavaScript => {
                !self.package_json()["workspaces"].is_null()
                    || self.has("pnpm-workspace.yaml")
                    || self.has("lerna.json")
            }
            Ecosystem::Elixir => {
                self.read("mix.exs").is_some_and(|text| text.contains("apps_path"))
            }
            Ecosystem::Jvm | Ecosystem::Dotnet | Ecosystem::Cmake => true,
            _ => false,
        }
    }

    /// For an inner package, given what this one's test command comes to.
    pub fn runs_tests_of(&self, inner: &Self, reach: &Reach) -> bool {
        match self.ecosystem {
            Ecosystem::Go => go::runs_tests_of(inner, reach),
            Ecosystem::Php => !inner.has_file(pattern!(r"^phpunit\.")),
            Ecosystem::JavaScript if self.has_tests => inner
                .script("test")
                .is_none_or(|script| self.is_workspace() && reach.has_line(&script)),
            Ecosystem::Rust => self.is_workspace() && !inner.is_workspace(),
            _ => self.is_workspace() || !self.has_tests && self.has_inner_tests,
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
