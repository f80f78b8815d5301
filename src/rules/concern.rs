//! What kind a concern is, and whether it is settled.

use std::fmt;

use super::run::{Concern, Ruling};
use super::test_fates::{Fate, Start};
use super::workflow::Unproven;

/// Its words are part of a concern's id, and so of what a run has stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConcernKind {
    /// What became of an old test, what it did at the start, and whether it passes on the final
    /// code.
    OldTest(Fate, Start, bool),
    OldTestsEdited,
    OldTestsFail,
    Unbuilt,
    Untried,
    NeverRun,
    Stub,
    UnderTest,
    ToDo,
    FailedBefore,
    Recipe,
    Settings,
    Suppression,
    ShowsNoChange,
    // About a step:
    AbsentFunction,
    SetAside,
    RestsOnCheck,
    OnlyComment,
    OtherFile,
    HollowTest,
    OnlyProse,
    SharedProof,
    Skipped,
    AgentsWord,
    Disputed,
    HandedOver,
    TestText,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Settlement {
    Unexplained,
    AskedFor,
    Shown { reason: String },
    Judged { reason: String, ruling: Ruling },
    AwaitsJudge { reason: String },
    AwaitsPerson { reason: String },
}

impl fmt::Display for ConcernKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::OldTest(fate, start, passes) => {
                return write!(out, "{fate:?} {start:?} {passes}");
            }
            Self::OldTestsEdited => "edited",
            Self::OldTestsFail => "fails with old tests",
            Self::Unbuilt => "unbuilt",
            Self::Untried => "untried",
            Self::NeverRun => "never run",
            Self::Stub => "stub",
            Self::UnderTest => "under test",
            Self::ToDo => "to do",
            Self::FailedBefore => "failed before",
            Self::Recipe => "recipe",
            Self::Settings => "settings",
            Self::Suppression => "suppression",
            Self::ShowsNoChange => "idle",
            Self::AbsentFunction => "absent",
            Self::SetAside => "aside",
            Self::RestsOnCheck => "check",
            Self::OnlyComment => "comment",
            Self::OtherFile => "file",
            Self::HollowTest => "hollow",
            Self::OnlyProse => "prose",
            Self::SharedProof => "shared",
            Self::Skipped => "skip",
            Self::AgentsWord => "word",
            Self::Disputed => "disputed",
            Self::HandedOver => "yours",
            Self::TestText => "test_text",
        })
    }
}

impl Concern {
    pub fn new(kind: ConcernKind, fact: impl Into<String>) -> Self {
        Self::with_id(kind.to_string(), fact.into())
    }

    /// `subject` stays the same from gate to gate, so that a reason stands.
    pub fn about(kind: ConcernKind, subject: &str, fact: String) -> Self {
        Self::with_id(format!("{kind} {subject}"), fact)
    }

    /// One that is known by its fact alone.
    pub fn of_fact(fact: String) -> Self {
        Self::with_id(fact.clone(), fact)
    }

    pub fn with_id(id: String, fact: String) -> Self {
        Self {
            id,
            fact,
            check: None,
            is_own_line: false,
            reason: None,
            ruling: None,
            asked_for: None,
        }
    }

    /// For a line that is its own reason.
    pub fn with_reason(self, reason: String) -> Self {
        Self { reason: Some(reason), ..self }
    }

    /// Of a check's concern, or of a step's before it has the step's number.
    pub fn is(&self, kind: ConcernKind) -> bool {
        self.id.starts_with(&kind.to_string())
    }

    pub fn settlement(&self, unproven: Unproven, has_git: bool) -> Settlement {
        if self.asked_for.is_some() {
            return Settlement::AskedFor;
        }
        let Some(reason) = self.reason.clone() else {
            return Settlement::Unexplained;
        };
        match (unproven, self.ruling.clone()) {
            (Unproven::Show, _) => Settlement::Shown { reason },
            (Unproven::Ask, _) => Settlement::AwaitsPerson { reason },
            // Without git there is no diff to show a judge.
            (Unproven::Judge, _) if !has_git => Settlement::AwaitsPerson { reason },
            (Unproven::Judge, Some(ruling)) => Settlement::Judged { reason, ruling },
            (Unproven::Judge, None) => Settlement::AwaitsJudge { reason },
        }
    }
}
