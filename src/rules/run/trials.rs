//! What gates have learned by running tests and commands, kept so that nothing is run twice for it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::View;
use crate::parse::suite::{BuildErrors, Case, Complaints, Outcome};

/// The latest run of a test command in the project.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SuiteRun {
    pub tree: Option<String>,
    pub cases: Vec<Case>,
    /// Whether every test that there is got its turn.
    pub is_whole: bool,
    pub has_passed: bool,
    pub millis: u64,
}

/// What earlier gates saw of one test command.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SuiteHistory {
    /// All of this is forgotten when a pull moves the start.
    pub start_tree: Option<String>,
    /// The latest result of each test that ran and that the run did not write.
    pub old_tests: BTreeMap<String, Outcome>,
    /// Some of those may be the run's own after all, since it had changed the tests' files at some
    /// gate.
    pub has_changed_tests: bool,
    /// The tree on which each test that the run added last failed.
    pub own_failures: BTreeMap<String, String>,
    /// Tests that last failed with probes and passed without.
    pub failed_by_probes: BTreeSet<String>,
    /// Tests that failed and then passed on one tree.
    pub flaky: BTreeSet<String>,
}

/// One run of a command in a copy of the project.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrialRun {
    /// A digest of the command and the files.
    pub key: String,
    /// None for all of them.
    pub tests_asked: Option<BTreeSet<String>>,
    /// Why its ending says nothing.
    pub untried: Option<String>,
    /// A run of which either is so is never stored.
    #[serde(skip)]
    pub has_timed_out: bool,
    #[serde(skip)]
    pub lacks_program: bool,
    pub has_succeeded: bool,
    /// Its output could be read, and all tests built and loaded.
    pub is_whole: bool,
    pub lacks_coverage: bool,
    pub passed: u64,
    pub failed: u64,
    pub broken: u64,
    pub cases: Vec<Case>,
    pub complaints: Complaints,
    pub build_errors: BuildErrors,
    /// The servers that it was kept from.
    pub refusals: BTreeSet<String>,
    /// How it ended, and the end of what it printed.
    pub ending: String,
    pub output: String,
}

/// What a test or a command does on the starting code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Before {
    Fails,
    Passes,
    Untried(String),
}

impl TrialRun {
    /// By its exit code alone. A script that the tree lacks has failed.
    pub fn exit(&self) -> Before {
        match &self.untried {
            Some(why) if !self.lacks_program => Before::Untried(why.clone()),
            _ if self.has_succeeded => Before::Passes,
            _ => Before::Fails,
        }
    }

    pub fn view(&self) -> View {
        View {
            caption: format!("it {}", self.ending),
            output: Some(self.output.clone()),
            picture: None,
        }
    }

    pub fn passed_names(&self) -> BTreeSet<&str> {
        self.cases
            .iter()
            .filter(|case| case.outcome == Outcome::Pass)
            .map(|case| &*case.name)
            .collect()
    }

    /// `tests` is none for the whole command.
    pub fn has_passed(&self, tests: Option<&BTreeSet<&str>>) -> bool {
        tests.map_or(self.has_succeeded, |tests| tests.is_subset(&self.passed_names()))
    }

    pub fn by_name(&self) -> BTreeMap<&str, &Case> {
        self.cases.iter().map(|case| (&*case.name, case)).collect()
    }

    pub fn has_run_tests(&self) -> bool {
        self.untried.is_none() && (self.passed > 0 || self.failed > 0)
    }
}
