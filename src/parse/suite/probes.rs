//! Has runners name every test, and run only some, whatever script or task runner starts them.
//!
//! Nothing but the environment reaches through `npm test` or `make`. Some runners take options from it;
//! Python, Node, Ruby and PHP load a probe from it; the rest are reached by a launcher on `PATH`.
//! Whichever of them meets a runner takes all of this out of the environment again, before the first test starts.

use std::collections::BTreeSet;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::case::{Cases, Outcome};
use super::{
    Reader, ctest, dotnet, go, gotestsum, gradle, gtest, maven, phpunit, pytest, rspec,
    strip_colour,
};
use crate::parse::patterns::pattern;

/// A probe leaves an empty file of this name once it has a hand in a run.
pub const ENGAGED: &str = "engaged";
/// And of this name if the runner stops at a failure, which its output may not show.
pub const STOPS_EARLY: &str = "stops-early";

pub const FILES: [(&str, &str); 7] = [
    ("sitecustomize.py", include_str!("probes/sitecustomize.py")),
    ("preload.cjs", include_str!("probes/preload.cjs")),
    ("jasmine.cjs", include_str!("probes/jasmine.cjs")),
    ("playwright.cjs", include_str!("probes/playwright.cjs")),
    ("probe.rb", include_str!("probes/probe.rb")),
    ("probe.php", include_str!("probes/probe.php")),
    ("probe.exs", include_str!("probes/probe.exs")),
];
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

    pub fn is_copy(&self) -> bool {
        !self.copy.is_empty()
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
    /// `value` without it, or `None` if there is nothing else. A script may have changed the variable since.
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

/// A change to the environment of a test command.
pub enum Variable {
    /// Words to put after those that it holds.
    Append(&'static str, String),
    /// A folder to put before those that it lists.
    Prepend(&'static str, String),
    /// A folder to put after those that it lists. The list of PHP's then begins with an empty entry, for its default.
    AppendFolder(&'static str, String),
    /// A value for a variable that has none.
    Default(&'static str, String),
    Remove(&'static str),
}

/// PHP reads every `.ini` file in the folders that it scans.
pub fn php_settings(folder: &str) -> String {
    format!("auto_prepend_file = '{folder}/probe.php'\n")
}

/// `folder` holds the [`FILES`].
pub fn variables(folder: &str, selection: &Selection, is_copy: bool) -> Vec<Variable> {
    let preload = serde_json::Value::from(format!("{folder}/preload.cjs"));
    let mut variables = vec![
        Variable::Append("NODE_OPTIONS", format!("--require {preload}")),
        Variable::Prepend("PYTHONPATH", folder.into()),
        Variable::Default("NEXTEST_STATUS_LEVEL", "skip".into()),
        // A person's shell does not have it, and Bun hides its passes from what it takes for an agent.
        Variable::Remove("CLAUDECODE"),
    ];
    variables.extend(ctest::variables());
    variables.extend(gotestsum::variables(folder));
    variables.extend(gtest::variables(is_copy));
    variables.extend(phpunit::variables(folder));
    variables.extend(rspec::variables(folder));
    variables.extend(go::variables(selection, is_copy));
    variables.extend(gradle::variables(is_copy));
    variables.extend(maven::variables(is_copy));
    variables.extend(pytest::variables(selection, is_copy));
    variables
}

/// Whether a command line tells Go, GoogleTest or Gradle to stop at a failure. Their output would not show it.
pub fn asks_to_stop_early(line: &str) -> bool {
    let has_flag = |word: &str| {
        pattern!(r"^(?:-+(?:test\.|gtest_)?|GOFLAGS=-|GTEST_)(?i:fail[-_]?fast)(?:=(?:1|true))?$")
            .is_match(word)
    };
    line.to_lowercase().contains("fast") && line.split_whitespace().any(has_flag)
}

#[derive(Deserialize)]
struct Line {
    file: Option<String>,
    name: String,
    outcome: Outcome,
    message: Option<String>,
}

/// Jest's report, which Vitest writes too.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<FileReport>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileReport {
    name: String,
    assertion_results: Vec<Assertion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Assertion {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

/// The results in a file that a probe wrote, with paths from `root`. Any other file has none.
pub fn read(file_name: &str, text: &str, root: &str) -> Option<Cases> {
    if file_name.ends_with(".jsonl") {
        Some(cases_of(text.lines().filter_map(|line| serde_json::from_str(line).ok()), root))
    } else if file_name.ends_with(".report.json") {
        Some(cases_of(
            serde_json::from_str::<Report>(text).ok()?.test_results.into_iter().flat_map(lines_of),
            root,
        ))
    } else if file_name.ends_with(".go.json") {
        let mut reader = Reader::default();
        text.lines().for_each(|line| reader.line(line));
        Some(reader.finish()?.cases)
    } else if file_name.ends_with(".phpunit.xml") {
        phpunit::read_report(text).ok()
    } else if file_name.ends_with(".trx") {
        dotnet::read_trx(text).ok()
    } else {
        None
    }
}

fn cases_of(lines: impl Iterator<Item = Line>, root: &str) -> Cases {
    let mut cases = Cases::default();
    for Line { file, name, outcome, message } in lines {
        let name = match file {
            Some(file) => format!("{} > {name}", from_root(&file, root)),
            None => name,
        };
        match outcome {
            Outcome::Fail => cases.fail(&name, &strip_colour(&message.unwrap_or_default())),
            other => cases.record(&name, other),
        }
    }
    cases
}

fn from_root(file: &str, root: &str) -> String {
    let file = file.strip_prefix("file://").unwrap_or(file);
    let inside = Utf8Path::new(file).strip_prefix(root).map_or(file, Utf8Path::as_str);
    inside.replace('\\', "/")
}

fn lines_of(file: FileReport) -> impl Iterator<Item = Line> {
    file.assertion_results.into_iter().map(move |test| {
        let titles: Vec<String> = test
            .ancestor_titles
            .into_iter()
            .chain([test.title])
            .filter(|t| !t.is_empty())
            .collect();
        Line {
            file: Some(file.name.clone()),
            name: titles.join(" > "),
            outcome: match test.status.as_str() {
                "passed" => Outcome::Pass,
                "failed" => Outcome::Fail,
                _ => Outcome::Skip,
            },
            message: test.failure_messages.into_iter().flatten().next(),
        }
    })
}
