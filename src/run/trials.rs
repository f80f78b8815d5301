//! What gates have learned by running tests and commands, kept so that nothing is run twice for it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::suite::{Case, Complaints, Outcome};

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
    /// Some of those may be the run's own after all, since it had changed the tests' files at some gate.
    pub has_changed_tests: bool,
    /// The tree on which each test that the run added last failed.
    pub own_failures: BTreeMap<String, String>,
    /// The tests that sent the agent back last time.
    pub to_run_first: Vec<String>,
    /// The tree on which those alone were last run.
    pub ran_first_on: Option<String>,
    pub cannot_select: bool,
    /// Tests that failed and then passed on one tree.
    pub flaky: BTreeSet<String>,
}

/// One run of a command in a copy of the project.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CopyRun {
    /// A digest of the command and the files.
    pub key: String,
    /// None for all of them.
    pub tests_asked: Option<BTreeSet<String>>,
    /// Why its ending says nothing.
    pub untried: Option<String>,
    pub has_succeeded: bool,
    /// Its output could be read, and all tests built and loaded.
    pub is_whole: bool,
    pub lacks_coverage: bool,
    pub passed: u64,
    pub failed: u64,
    pub broken: u64,
    pub cases: Vec<Case>,
    pub complaints: Complaints,
}

/// What a test or a command does on the starting code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Before {
    Fails,
    Passes,
    Untried(String),
}

impl CopyRun {
    pub fn by_name(&self) -> BTreeMap<&str, &Case> {
        self.cases.iter().map(|case| (&*case.name, case)).collect()
    }

    pub fn has_run_tests(&self) -> bool {
        self.untried.is_none() && (self.passed > 0 || self.failed > 0)
    }
}
