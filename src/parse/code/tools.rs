//! What a command is for, as far as its words tell.

use crate::parse::shell;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It tests, lints, checks types or builds, and then ends.
    Checks,
}

/// Of a whole line. A chain checks only if each of its commands does.
pub fn purpose_by_name(line: &str) -> Option<Purpose> {
    shell::is_a_check(line).then_some(Purpose::Checks)
}
