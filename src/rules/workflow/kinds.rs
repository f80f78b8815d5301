//! The kinds of check, and the table of what is true of each.
//!
//! docs/development.md says how to add one.

use std::fmt::Display;

use super::{
    Exec, Expect, GitGoal, Globs, HttpRequest, ItemSource, Launch, Span, StepsOptions, TestOptions,
};
use crate::rules::run::Basis;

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

pub struct KindRow<'a> {
    pub key: &'static str,
    /// The keys that it takes, beside those that every check does.
    pub options: &'static [&'static str],
    /// Follows the key in its label.
    pub subject: Option<&'a dyn Display>,
    /// Its command, and what a command of the agent's may start with. A person has to trust both.
    pub exec: Option<&'a Exec>,
    pub runners: &'a [String],
    pub tests: Option<&'a TestOptions>,
    /// Also decides when an earlier result is reused.
    pub stage: Stage,
    pub basis: Basis,
    /// Why it cannot be tried on a checkout alone, as by `agnt verify`.
    pub needs_run: Option<&'static str>,
    pub needs_commit: bool,
    pub may_only_warn: bool,
    pub is_settled_by_one_pass: bool,
    /// It holds the agent to a list that the agent could shorten.
    pub has_list: bool,
    /// The verdict of an accepted run shows its notes.
    pub shows_notes: bool,
}

impl CheckKind {
    pub fn row(&self) -> KindRow<'_> {
        match self {
            Self::Run(exec) => KindRow {
                options: &["timeout", "dir", "env", "contains", "fails_without_change", "copy"],
                ..KindRow::command("run", exec)
            },
            Self::Tests(exec, tests) => KindRow {
                options: &[
                    "timeout",
                    "dir",
                    "env",
                    "contains",
                    "junit",
                    "known_failures",
                    "expect",
                ],
                tests: Some(tests),
                ..KindRow::command("tests", exec)
            },
            Self::App(exec, _) => KindRow {
                options: &["timeout", "dir", "env", "pages"],
                ..KindRow::command("app", exec)
            },
            Self::DeclaredTests { runners, options, .. } => KindRow {
                options: &[
                    "timeout",
                    "dir",
                    "env",
                    "contains",
                    "junit",
                    "known_failures",
                    "expect",
                    "fails_without_change",
                ],
                runners,
                tests: Some(options),
                stage: Stage::Command,
                needs_run: Some("the command is declared during a run"),
                shows_notes: true,
                ..KindRow::new("declared_tests", None)
            },
            Self::File { path, .. } => {
                KindRow { options: &["contains"], ..KindRow::new("file", Some(path)) }
            }
            Self::Changed(globs) => KindRow::new("changed", Some(globs)),
            Self::Absent { pattern, .. } => {
                KindRow { options: &["paths"], ..KindRow::new("absent", Some(pattern)) }
            }
            Self::Each {
                source: ItemSource::File(list) | ItemSource::Command(list), exec, ..
            } => KindRow {
                options: &["run", "timeout", "dir", "env", "contains", "min", "jobs"],
                subject: Some(list),
                has_list: true,
                shows_notes: false,
                ..KindRow::command("each", exec)
            },
            Self::Steps(options) => KindRow {
                options: &["timeout", "min", "runners", "reader"],
                runners: &options.runners,
                stage: Stage::Steps,
                needs_run: Some("the request is known only to a run"),
                may_only_warn: false,
                is_settled_by_one_pass: options.only_lists,
                ..KindRow::new("steps", None)
            },
            Self::Checklist(path) => KindRow {
                basis: Basis::AgentsWord,
                has_list: true,
                ..KindRow::new("checklist", Some(path))
            },
            Self::Receipt(path) => KindRow {
                basis: Basis::AgentsWord,
                may_only_warn: false,
                is_settled_by_one_pass: true,
                ..KindRow::new("receipt", Some(path))
            },
            Self::Verification => KindRow {
                stage: Stage::Command,
                needs_run: Some("the receipt is approved during a run"),
                ..KindRow::new("verification", None)
            },
            Self::Git(GitGoal::Committed) => {
                KindRow { stage: Stage::Cheap, ..KindRow::remote("git", &"committed") }
            }
            Self::Git(GitGoal::Pushed) => KindRow::remote("git", &"pushed"),
            Self::Pr => KindRow::remote("pr", &"open"),
            Self::Ci { .. } => {
                KindRow { options: &["jobs", "wait"], ..KindRow::remote("ci", &"green") }
            }
            Self::Http(request) => KindRow {
                options: &["headers", "contains", "wait"],
                needs_commit: false,
                ..KindRow::remote("http", &request.url)
            },
            Self::Approval(what) => KindRow {
                stage: Stage::Approval,
                basis: Basis::Person,
                needs_run: Some("it is given during a run"),
                may_only_warn: false,
                is_settled_by_one_pass: true,
                ..KindRow::new("approval", Some(what))
            },
            Self::Reviewers { .. } => KindRow::model("reviewers"),
            Self::Judge { .. } => KindRow::model("judge"),
        }
    }

    pub fn key(&self) -> &'static str {
        self.row().key
    }

    pub fn stage(&self) -> Stage {
        self.row().stage
    }

    pub fn exec(&self) -> Option<&Exec> {
        self.row().exec
    }

    pub fn test_options(&self) -> Option<&TestOptions> {
        self.row().tests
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
}

impl<'a> KindRow<'a> {
    /// A check that only reads files.
    fn new(key: &'static str, subject: Option<&'a dyn Display>) -> Self {
        Self {
            key,
            options: &[],
            subject,
            exec: None,
            runners: &[],
            tests: None,
            stage: Stage::Cheap,
            basis: Basis::Proven,
            needs_run: None,
            needs_commit: false,
            may_only_warn: true,
            is_settled_by_one_pass: false,
            has_list: false,
            shows_notes: false,
        }
    }

    fn command(key: &'static str, exec: &'a Exec) -> Self {
        Self {
            exec: Some(exec),
            stage: Stage::Command,
            shows_notes: true,
            ..Self::new(key, Some(&exec.command))
        }
    }

    fn remote(key: &'static str, subject: &'a dyn Display) -> Self {
        Self {
            stage: Stage::Network,
            needs_run: Some("it is about the world outside the checkout"),
            needs_commit: true,
            ..Self::new(key, Some(subject))
        }
    }

    fn model(key: &'static str) -> Self {
        Self {
            options: &["timeout"],
            stage: Stage::Model,
            basis: Basis::Judgement,
            needs_run: Some("it is a model's judgement"),
            ..Self::new(key, None)
        }
    }
}
