//! One thing that `agnt doctor` found.

use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub subject: &'static str,
    pub text: String,
    pub cure: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    Warning,
    /// Work can end unverified, or no run can be accepted.
    Fault,
}

impl Finding {
    pub fn ok(subject: &'static str, text: impl Into<String>) -> Self {
        Self { level: Level::Ok, subject, text: text.into(), cure: None }
    }

    pub fn warning(
        subject: &'static str,
        text: impl Into<String>,
        cure: impl Into<String>,
    ) -> Self {
        Self { level: Level::Warning, subject, text: text.into(), cure: Some(cure.into()) }
    }

    pub fn fault(subject: &'static str, text: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { level: Level::Fault, ..Self::warning(subject, text, cure) }
    }
}
