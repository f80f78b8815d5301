//! Has runners name every test, and run only some, whatever script or task runner starts them.
//!
//! Nothing but the environment reaches through `npm test` or `make`. Some runners take options from
//! it; Python, Node, Ruby and PHP load a probe from it; the rest are reached by a launcher on
//! `PATH`. Whichever of them meets a runner takes all of this out of the environment again, before
//! the first test starts.

use std::collections::BTreeSet;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::case::{Cases, Outcome};
use super::runners::{RUNNERS, pytest};
use super::strip_colour;
use crate::parse::patterns::pattern;

/// A probe leaves an empty file of this name once it has a hand in a run.
pub const ENGAGED: &str = "engaged";
/// And of this name if the runner stops at a failure, which its output may not show.
pub const STOPS_EARLY: &str = "stops-early";

/// The `sitecustomize.py` of a copy or a worktree.
pub const SITECUSTOMIZE: &str = include_str!("probes/redirect.py");
/// Holds it in a copy. Unlike a probe, it has to reach the programs that the tests start.
pub const REDIRECT_FOLDER: &str = "redirect";
pub const LAUNCHERS_FOLDER: &str = "launchers";
pub const SETTINGS: &str = "settings.json";

/// The tests to run. A runner that cannot choose by what is given here runs them all.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// File names, without their folders.
    pub files: BTreeSet<String>,
    pub functions: BTreeSet<String>,
    /// The files that define them, from the project's root.
    pub paths: BTreeSet<String>,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn joined_functions(&self, separator: &str) -> String {
        Vec::from_iter(self.functions.iter().map(String::as_str)).join(separator)
    }
}

/// What a probe reads from `settings.json` beside it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    #[serde(flatten)]
    pub selection: Selection,
    pub pytest_options: Vec<String>,
    /// Both are empty when the tests run in the checkout itself.
    pub checkout: String,
    pub copy: String,
    pub variables: Vec<Addition>,
}

impl Settings {
    pub fn new(selection: &Selection, checkout: &str, copy: &str) -> Self {
        Self {
            selection: selection.clone(),
            pytest_options: pytest::options(selection, !copy.is_empty()),
            checkout: checkout.to_owned(),
            copy: copy.to_owned(),
            variables: Vec::new(),
        }
    }
}

/// A command that is about to start. Paths begin at its working folder.
pub trait Process {
    /// What a shell is given to run.
    fn line(&self) -> String;
    fn variable(&self, name: &str) -> Option<String>;
    fn read(&self, path: &str) -> Option<String>;
    /// The paths of what a folder holds.
    fn list(&self, folder: &str) -> Vec<String>;
}

pub struct Surroundings<'a> {
    pub settings: &'a Settings,
    pub probe_folder: &'a str,
    pub process: &'a dyn Process,
}

impl Surroundings<'_> {
    pub fn is_copy(&self) -> bool {
        !self.settings.copy.is_empty()
    }

    pub(super) fn names_program(&self, name: &str) -> bool {
        self.process.line().split(|c: char| !c.is_alphanumeric()).any(|word| word == name)
    }

    pub(super) fn has_any_file(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.process.read(name).is_some())
    }
}

/// What agnt added to a variable that holds a list.
#[derive(Debug, Serialize, Deserialize)]
pub struct Addition {
    pub name: String,
    pub separator: char,
    pub added: String,
}

impl Addition {
    /// `value` without it, or `None` if there is nothing else. A script may have changed the
    /// variable since.
    pub fn taken_from(&self, value: &str) -> Option<String> {
        let Self { separator, added, .. } = self;
        if value == added {
            return None;
        }
        let padded = format!("{separator}{value}{separator}");
        let rest =
            padded.replacen(&format!("{separator}{added}{separator}"), &separator.to_string(), 1);
        rest.get(1..rest.len() - 1).map(str::to_owned)
    }

    pub fn is_in(&self, value: &str) -> bool {
        self.taken_from(value).as_deref() != Some(value)
    }
}

/// What is done before a test command starts, mostly to a variable of its environment.
pub enum Change {
    /// Words to put after those that it holds.
    Append(&'static str, String),
    /// A folder to put before those that it lists.
    Prepend(&'static str, String),
    /// A folder to put after those that it lists. The list of PHP's then begins with an empty
    /// entry, for its default.
    AppendFolder(&'static str, String),
    /// A value for a variable that has none.
    Default(&'static str, String),
    /// A value that the tests get too.
    Set(&'static str, &'static str),
    Remove(&'static str),
    /// A file to write among the probes.
    Write(&'static str, String),
}

pub fn changes(around: &Surroundings) -> Vec<Change> {
    let mut changes: Vec<_> = RUNNERS.iter().flat_map(|runner| (runner.prepare)(around)).collect();
    if !around.is_copy() && asks_to_stop_early(&around.process.line()) {
        changes.push(Change::Write(STOPS_EARLY, String::new()));
    }
    changes
}

/// The variables to set before the probes add to them, each with the command that prints its value.
pub fn stored_options(process: &dyn Process) -> Vec<(&'static str, &'static str)> {
    let stored = RUNNERS.iter().filter_map(|runner| (runner.stored_options)(process));
    stored.filter(|(name, _)| process.variable(name).is_none()).collect()
}

/// Whether a command line tells Go, GoogleTest or Gradle to stop at a failure. Their output would
/// not show it.
pub(super) fn asks_to_stop_early(line: &str) -> bool {
    let has_flag = |word: &str| {
        pattern!(r"^(?:-+(?:test\.|gtest_)?|GOFLAGS=-|GTEST_)(?i:fail[-_]?fast)(?:=(?:1|true))?$")
            .is_match(word)
    };
    line.to_lowercase().contains("fast") && line.split_whitespace().any(has_flag)
}

/// What a probe writes of one test.
#[derive(Deserialize)]
struct Entry {
    file: Option<String>,
    name: String,
    outcome: Outcome,
    message: Option<String>,
}

/// The results in a file that a probe wrote, with paths from `root`. Any other file has none.
pub fn read(file_name: &str, text: &str, root: &str) -> Option<Cases> {
    if !file_name.ends_with(".jsonl") {
        let mut reports = RUNNERS.iter().filter_map(|runner| runner.probe_report);
        let (_, read) = reports.find(|(ending, _)| file_name.ends_with(ending))?;
        return read(text, root);
    }
    let mut cases = Cases::default();
    for Entry { file, name, outcome, message } in text.lines().flat_map(serde_json::from_str) {
        let file = file.map(|file| file_prefix(&file, root)).unwrap_or_default();
        cases.report(&(file + &name), outcome, &strip_colour(&message.unwrap_or_default()));
    }
    Some(cases)
}

/// How the names of the tests in `file` begin.
pub(super) fn file_prefix(file: &str, root: &str) -> String {
    let file = file.strip_prefix("file://").unwrap_or(file);
    let inside = Utf8Path::new(file).strip_prefix(root).map_or(file, Utf8Path::as_str);
    inside.replace('\\', "/") + " > "
}
