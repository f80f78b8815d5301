//! What follows from an old test's results on the starting code and on the final code.

use super::Fate;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Passes,
    Fails,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ruling {
    Nothing,
    Note,
    Concern,
    Fails,
}

/// `takes_reasons` is whether the workflow has `unproven`, and there is an agent to give one.
pub fn rule(fate: Fate, start: Start, passes_on_final_code: bool, takes_reasons: bool) -> Ruling {
    let (with_reasons, without) = match (fate, start, passes_on_final_code) {
        (Fate::Unchanged | Fate::Changed, _, true) => (Ruling::Nothing, Ruling::Nothing),
        (Fate::Unchanged, Start::Passes | Start::Unknown, false) => (Ruling::Fails, Ruling::Fails),
        (Fate::Unchanged | Fate::Changed, Start::Fails, false) => (Ruling::Concern, Ruling::Fails),
        (Fate::Removed | Fate::Skipped | Fate::RowRemoved, Start::Fails, false) => (Ruling::Fails, Ruling::Fails),
        (Fate::Changed | Fate::RowRemoved, Start::Passes | Start::Unknown, false) => (Ruling::Concern, Ruling::Note),
        (Fate::RowRemoved, _, true) => (Ruling::Note, Ruling::Note),
        (Fate::Removed | Fate::Skipped, _, true) => (Ruling::Note, Ruling::Fails),
        (Fate::Removed | Fate::Skipped, Start::Passes | Start::Unknown, false) => (Ruling::Concern, Ruling::Fails),
    };
    if takes_reasons { with_reasons } else { without }
}
