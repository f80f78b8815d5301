//! What follows from an old test's results on the starting code and on the final code.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Unchanged,
    /// It runs yet, perhaps edited, renamed or moved, or with other data or settings.
    Changed,
    /// One case of a table, whose other cases run yet.
    RowRemoved,
    Skipped,
    Removed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Passes,
    Fails,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnFinalCode<'a> {
    Passes,
    /// With its message.
    Fails(Option<&'a str>),
    DoesNotBuild,
    /// Even with the old tests put back.
    NotRun,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Nothing,
    Note,
    Concern,
    Fails,
}

/// `takes_reasons` is whether the workflow has `unproven`, and there is an agent to give one.
pub fn rule(fate: Fate, start: Start, passes_on_final_code: bool, takes_reasons: bool) -> Severity {
    let (with_reasons, without) = match (fate, start, passes_on_final_code) {
        (Fate::Unchanged | Fate::Changed, _, true) => (Severity::Nothing, Severity::Nothing),
        (Fate::Unchanged, Start::Passes | Start::Unknown, false) => {
            (Severity::Fails, Severity::Fails)
        }
        (Fate::Unchanged | Fate::Changed, Start::Fails, false) => {
            (Severity::Concern, Severity::Fails)
        }
        (Fate::Removed | Fate::Skipped | Fate::RowRemoved, Start::Fails, false) => {
            (Severity::Fails, Severity::Fails)
        }
        (Fate::Changed | Fate::RowRemoved, Start::Passes | Start::Unknown, false) => {
            (Severity::Concern, Severity::Note)
        }
        (Fate::RowRemoved, _, true) => (Severity::Note, Severity::Note),
        (Fate::Removed | Fate::Skipped, _, true) => (Severity::Note, Severity::Fails),
        (Fate::Removed | Fate::Skipped, Start::Passes | Start::Unknown, false) => {
            (Severity::Concern, Severity::Fails)
        }
    };
    if takes_reasons { with_reasons } else { without }
}
