//! One check's result, before it is tied to a tree and a time.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::suite::History;
use crate::parse::patterns::pattern;
use crate::project::system;
use crate::report::text::{clip, one_line};
use crate::rules::run::{Basis, Concern, Evidence, Halt, Mark, Outcome, Verification};
use crate::rules::workflow::Check;

/// More names than this help nobody, and every tool call has to read them.
const MOST_NAMES: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub outcome: Outcome,
    pub summary: String,
    pub missing: Vec<Lack>,
    /// More than there are lines, where some of the things have no name.
    pub missing_count: u64,
    pub advice: Option<String>,
    pub notes: Vec<String>,
    pub caveats: Vec<String>,
    pub has_only_concerns: bool,
    pub excerpt: Option<String>,
    pub command: Option<String>,
    pub log: Option<String>,
    pub tests_passed: Option<u64>,
    pub halt: Option<Halt>,
    /// Where it is not that of the check's kind.
    pub basis: Option<Basis>,
    /// None if the check did not get as far as looking for them. Its earlier ones then stand.
    pub concerns: Option<Vec<Concern>>,
    /// The agent's open to-do items are among its concerns. They are looked up when it is recorded,
    /// since they change without any file doing so.
    pub covers_todos: bool,
    pub updates: Vec<Update>,
}

/// What a check wants the run to remember.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Update {
    /// Every entry that its list has ever had.
    Seen(Vec<String>),
    ReceiptScope(Vec<String>),
    Verification(Verification),
    BrokenPages(Vec<String>),
    /// By the command's key.
    Failure {
        command: String,
    },
    Suite(Box<History>),
}

/// One thing that is missing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lack {
    /// The same from gate to gate, so that an override can waive just this.
    pub key: String,
    /// None for what only the command's output shows.
    pub line: Option<String>,
}

impl Lack {
    pub fn unlisted(subject: &str) -> Self {
        Self { key: system::digest(&[subject.as_bytes()])[..16].to_owned(), line: None }
    }

    pub fn new(subject: &str, line: String) -> Self {
        Self { line: Some(line), ..Self::unlisted(subject) }
    }
}

impl Finding {
    pub fn new(outcome: Outcome, summary: impl Into<String>) -> Self {
        Self {
            outcome,
            summary: summary.into(),
            missing: Vec::new(),
            missing_count: 0,
            advice: None,
            notes: Vec::new(),
            caveats: Vec::new(),
            has_only_concerns: false,
            excerpt: None,
            command: None,
            log: None,
            tests_passed: None,
            halt: None,
            basis: None,
            concerns: None,
            covers_todos: false,
            updates: Vec::new(),
        }
    }

    pub fn passed(summary: impl Into<String>) -> Self {
        Self::new(Outcome::Passed, summary)
    }

    pub fn failed(summary: impl Into<String>) -> Self {
        Self::new(Outcome::Failed, summary)
    }

    pub fn undetermined(summary: impl Into<String>) -> Self {
        Self::new(Outcome::Undetermined, summary)
    }

    pub fn of_error(error: anyhow::Error) -> Self {
        Self::undetermined(format!("{error:#}"))
    }

    pub fn updating(mut self, updates: impl IntoIterator<Item = Update>) -> Self {
        self.updates.extend(updates);
        self
    }

    pub fn awaiting(summary: &str) -> Self {
        Self::new(Outcome::AwaitingApproval, summary)
    }

    /// An override knows each by its text, apart from a line number. If the text holds anything else that changes from gate to gate, use [`Self::with`].
    pub fn lacking(self, lines: impl IntoIterator<Item = String>) -> Self {
        let mut seen = HashMap::<String, usize>::new();
        let outcome = self.outcome;
        self.with(lines.into_iter().map(|line| {
            let subject = pattern!(r":[0-9]+:").replace(&line, ":").into_owned();
            let nth = *seen.entry(subject.clone()).and_modify(|nth| *nth += 1).or_default();
            Lack::new(&format!("{outcome:?} {nth} {subject}"), line)
        }))
    }

    pub fn with(mut self, lacks: impl IntoIterator<Item = Lack>) -> Self {
        for lack in lacks {
            self.missing_count += u64::from(lack.line.is_some());
            self.missing.push(lack);
        }
        self
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.missing.iter().filter_map(|lack| lack.line.as_deref())
    }

    /// What an override would waive now. A failure that lists nothing is known by its summary.
    pub fn keys(&self) -> BTreeSet<String> {
        match self.outcome {
            Outcome::Failed | Outcome::Undetermined if self.missing.is_empty() => {
                [Lack::unlisted(&self.summary).key].into()
            }
            Outcome::Failed | Outcome::Undetermined => {
                self.missing.iter().map(|lack| lack.key.clone()).collect()
            }
            _ => BTreeSet::new(),
        }
    }

    pub fn holds_with(&self, waived: &BTreeSet<String>) -> bool {
        let keys = self.keys();
        self.outcome.holds() || (!keys.is_empty() && keys.is_subset(waived))
    }

    pub fn less_waived(mut self, waived: &BTreeSet<String>) -> Self {
        let keys = self.keys();
        if keys.is_disjoint(waived) {
            return self;
        }
        if keys.is_subset(waived) {
            return Self { outcome: Outcome::Waived, halt: None, advice: None, ..self };
        }
        let listed = self.lines().count();
        self.missing.retain(|lack| !waived.contains(&lack.key));
        self.missing_count =
            self.missing_count.saturating_sub((listed - self.lines().count()) as u64);
        Self { summary: format!("{}; the override covers only part of that", self.summary), ..self }
    }

    /// For a check that only warns.
    pub fn into_warning(mut self, name: &str) -> Self {
        if !matches!(self.outcome, Outcome::Failed | Outcome::Undetermined) {
            return self;
        }
        let first =
            self.lines().next().map_or(String::new(), |line| format!(" ({})", one_line(line, 160)));
        let warning =
            format!("`{}` warns: {}{first}", one_line(name, 80), one_line(&self.summary, 200));
        self.caveats.push(warning);
        Self {
            outcome: Outcome::Warned,
            halt: None,
            advice: None,
            has_only_concerns: false,
            ..self
        }
    }

    pub fn advise(mut self, advice: impl Into<String>) -> Self {
        let advice = advice.into();
        self.advice =
            Some(self.advice.map_or(advice.clone(), |earlier| format!("{earlier} {advice}")));
        self
    }

    pub fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        let room = MOST_NAMES.saturating_sub(self.notes.len());
        self.notes.extend(notes.into_iter().take(room).map(|note| clip(&note, 600)));
        self
    }

    /// Its summary and its advice.
    pub fn in_one_line(&self) -> String {
        match &self.advice {
            Some(advice) => format!("{}. {advice}", self.summary),
            None => self.summary.clone(),
        }
    }

    pub fn into_evidence(self, check: &Check, mark: &Mark, millis: u64) -> Evidence {
        let shows_output = !self.outcome.holds() || self.outcome == Outcome::Warned;
        Evidence {
            check: check.id.clone(),
            name: check.label(),
            missing: self.lines().take(MOST_NAMES).map(|line| clip(line, 400)).collect(),
            basis: self.basis.unwrap_or(check.kind.row().basis),
            outcome: self.outcome,
            summary: self.summary,
            missing_count: self.missing_count,
            advice: self.advice,
            notes: self.notes,
            caveats: self.caveats,
            has_only_concerns: self.has_only_concerns,
            excerpt: if shows_output { self.excerpt } else { None },
            command: self.command,
            log: self.log,
            tests_passed: self.tests_passed,
            halt: self.halt,
            mark: mark.clone(),
            time: system::now(),
            millis,
        }
    }

    pub fn is_passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }
}
