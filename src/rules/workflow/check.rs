//! A validated check.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Globs, Span, variables};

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
pub enum CheckKind {
    Run(Exec),
    Tests(Exec, TestOptions),
    /// With the paths of the pages that it must load, beside those that it finds.
    App(Exec, Vec<String>),
    DeclaredTests {
        runners: Vec<String>,
        launch: Launch,
        options: TestOptions,
        fails_without_change: bool,
    },
    File {
        path: String,
        contains: Vec<String>,
    },
    Changed(Globs),
    Absent {
        pattern: String,
        paths: Option<Globs>,
    },
    Each {
        source: ItemSource,
        exec: Exec,
        min: usize,
        jobs: usize,
    },
    Steps(StepsOptions),
    Checklist(String),
    Receipt(String),
    /// The commands of an approved receipt. No workflow names it; it comes with the receipt.
    Verification,
    Git(GitGoal),
    Pr,
    Ci {
        jobs: Vec<String>,
        wait: Span,
    },
    Http(HttpRequest),
    Approval(String),
    Reviewers {
        lenses: Vec<String>,
        timeout: Span,
    },
    Judge {
        criteria: Vec<String>,
        timeout: Span,
    },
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

/// The order of a gate: what costs more, or bothers a person, waits for the rest to pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Cheap,
    Command,
    /// Tried whatever else has failed, since it says how far the job has come.
    Steps,
    Network,
    Model,
    Approval,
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
}

impl Check {
    pub fn label(&self) -> String {
        if let Some(name) = &self.name {
            return name.clone();
        }
        let subject = match &self.kind {
            CheckKind::Run(exec) | CheckKind::Tests(exec, _) | CheckKind::App(exec, _) => {
                exec.command.clone()
            }
            CheckKind::File { path: text, .. }
            | CheckKind::Absent { pattern: text, .. }
            | CheckKind::Checklist(text)
            | CheckKind::Receipt(text)
            | CheckKind::Http(HttpRequest { url: text, .. })
            | CheckKind::Approval(text)
            | CheckKind::Each {
                source: ItemSource::File(text) | ItemSource::Command(text), ..
            } => text.clone(),
            CheckKind::Changed(globs) => globs.patterns().join(", "),
            CheckKind::Git(GitGoal::Committed) => "committed".into(),
            CheckKind::Git(GitGoal::Pushed) => "pushed".into(),
            CheckKind::Pr => "open".into(),
            CheckKind::Ci { .. } => "green".into(),
            CheckKind::DeclaredTests { .. }
            | CheckKind::Steps(_)
            | CheckKind::Verification
            | CheckKind::Reviewers { .. }
            | CheckKind::Judge { .. } => {
                return self.kind.key().replace('_', " ");
            }
        };
        format!("{}: {subject}", self.kind.key())
    }

    /// Whether one pass settles it for the run, so that the last look leaves it alone.
    pub fn is_settled_by_one_pass(&self) -> bool {
        self.once
            || match &self.kind {
                CheckKind::Tests(_, options) | CheckKind::DeclaredTests { options, .. } => {
                    options.expect == Expect::Fail
                }
                CheckKind::Steps(options) => options.only_lists,
                kind => matches!(kind, CheckKind::Receipt(_) | CheckKind::Approval(_)),
            }
    }
}

impl CheckKind {
    pub fn key(&self) -> &'static str {
        match self {
            Self::Run(_) => "run",
            Self::Tests(..) => "tests",
            Self::App(..) => "app",
            Self::DeclaredTests { .. } => "declared_tests",
            Self::File { .. } => "file",
            Self::Changed(_) => "changed",
            Self::Absent { .. } => "absent",
            Self::Each { .. } => "each",
            Self::Steps(_) => "steps",
            Self::Checklist(_) => "checklist",
            Self::Receipt(_) => "receipt",
            Self::Verification => "verification",
            Self::Git(_) => "git",
            Self::Pr => "pr",
            Self::Ci { .. } => "ci",
            Self::Http(_) => "http",
            Self::Approval(_) => "approval",
            Self::Reviewers { .. } => "reviewers",
            Self::Judge { .. } => "judge",
        }
    }

    pub fn stage(&self) -> Stage {
        match self {
            Self::File { .. }
            | Self::Changed(_)
            | Self::Absent { .. }
            | Self::Checklist(_)
            | Self::Receipt(_)
            | Self::Git(GitGoal::Committed) => Stage::Cheap,
            Self::Run(_)
            | Self::Tests(..)
            | Self::App(..)
            | Self::DeclaredTests { .. }
            | Self::Each { .. }
            | Self::Verification => Stage::Command,
            Self::Steps(_) => Stage::Steps,
            Self::Git(GitGoal::Pushed) | Self::Pr | Self::Ci { .. } | Self::Http(_) => {
                Stage::Network
            }
            Self::Reviewers { .. } | Self::Judge { .. } => Stage::Model,
            Self::Approval(_) => Stage::Approval,
        }
    }

    /// Every line that this check runs: the one that makes its list, and its command.
    pub fn lines(&self) -> impl Iterator<Item = (&str, &Launch)> {
        let lister = match self {
            Self::Each { source: ItemSource::Command(line), exec, .. } => {
                Some((line.as_str(), &exec.launch))
            }
            _ => None,
        };
        lister.into_iter().chain(self.exec().map(|exec| (exec.command.as_str(), &exec.launch)))
    }

    pub fn steps(&self) -> Option<&StepsOptions> {
        match self {
            Self::Steps(options) => Some(options),
            _ => None,
        }
    }

    /// The command of a `tests` check whose tests have to pass.
    pub fn suite(&self) -> Option<&Exec> {
        match self {
            Self::Tests(exec, options) if options.expect == Expect::Pass => Some(exec),
            _ => None,
        }
    }

    pub fn test_options(&self) -> Option<&TestOptions> {
        match self {
            Self::Tests(_, options) | Self::DeclaredTests { options, .. } => Some(options),
            _ => None,
        }
    }

    /// The command that the workflow gives this check.
    pub fn exec(&self) -> Option<&Exec> {
        match self {
            Self::Run(exec)
            | Self::Tests(exec, _)
            | Self::App(exec, _)
            | Self::Each { exec, .. } => Some(exec),
            _ => None,
        }
    }
}
