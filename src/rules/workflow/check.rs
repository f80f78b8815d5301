//! A validated check.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CheckKind, Globs, Span, variables};

#[derive(Debug, Clone)]
pub struct Check {
    pub id: CheckId,
    pub name: Option<String>,
    pub when: Option<Globs>,
    pub once: bool,
    pub overridable: bool,
    /// Its failure is told, and holds nothing up.
    pub only_warns: bool,
    /// For a `run` check, whose command then shows the change and not only that nothing broke.
    pub must_fail_before: bool,
    /// For a `run` check, whose command is then a trial of today's code.
    pub runs_in_copy: bool,
    pub kind: CheckKind,
}

/// A check by its place in the workflow, which cannot change while a run lasts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CheckId {
    pub state: String,
    pub index: usize,
}

#[derive(Debug, Clone)]
pub struct HttpRequest {
    pub url: String,
    pub headers: BTreeMap<String, String>,
    pub contains: Vec<String>,
    pub wait: Span,
}

#[derive(Debug, Clone)]
pub struct StepsOptions {
    pub file: String,
    pub min: usize,
    /// What else a `run:` proof may start with.
    pub runners: Vec<String>,
    /// A read-only state cannot do the steps, so it only has to list them for a later one.
    pub only_lists: bool,
    pub reader: Option<Reader>,
}

#[derive(Debug, Clone)]
pub struct Reader {
    /// None for a fresh process of the session's own agent.
    pub command: Option<String>,
    pub timeout: Span,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exec {
    pub command: String,
    pub launch: Launch,
}

/// How a check's command is run, and what its output must hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Launch {
    pub timeout: Span,
    pub dir: Option<String>,
    pub env: BTreeMap<String, String>,
    pub contains: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestOptions {
    pub junit: Option<String>,
    pub known_failures: Vec<String>,
    pub expect: Expect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Expect {
    Pass,
    Fail,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GitGoal {
    Committed,
    Pushed,
}

#[derive(Debug, Clone)]
pub enum ItemSource {
    File(String),
    Command(String),
}

impl CheckId {
    /// For maps that are stored as JSON.
    pub fn key(&self) -> String {
        format!("{}#{}", self.state, self.index)
    }
}

impl HttpRequest {
    /// The variables that its headers take from the environment.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.headers
            .values()
            .flat_map(|value| variables::named_in(value))
            .filter(|name| *name != "AGNT_COMMIT")
    }
}

impl Launch {
    pub const PLAIN: Self = Self {
        timeout: super::DEFAULT_TIMEOUT,
        dir: None,
        env: BTreeMap::new(),
        contains: Vec::new(),
    };
}

impl TestOptions {
    pub const PLAIN: Self = Self { junit: None, known_failures: Vec::new(), expect: Expect::Pass };

    pub fn must_fail(&self) -> bool {
        self.expect == Expect::Fail
    }
}

impl Check {
    /// With every option as it is when the workflow leaves it out.
    pub fn new(id: CheckId, kind: CheckKind) -> Self {
        Self {
            id,
            name: None,
            when: None,
            once: false,
            overridable: true,
            only_warns: false,
            must_fail_before: false,
            runs_in_copy: false,
            kind,
        }
    }

    pub fn label(&self) -> String {
        let row = self.kind.row();
        match (&self.name, row.subject) {
            (Some(name), _) => name.clone(),
            (None, Some(subject)) => format!("{}: {subject}", row.key),
            (None, None) => row.key.replace('_', " "),
        }
    }

    /// Whether one pass settles it for the run, so that the last look leaves it alone.
    pub fn is_settled_by_one_pass(&self) -> bool {
        let row = self.kind.row();
        self.once || row.is_settled_by_one_pass || row.tests.is_some_and(TestOptions::must_fail)
    }
}
