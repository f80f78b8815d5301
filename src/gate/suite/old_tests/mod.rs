//! What a change to the tests means. The gate runs the old tests; this says which those are, what
//! became of each, and what follows from their results.

mod additions;
mod fate;
mod reading;
mod restore;
#[cfg(test)]
mod tests;

pub use self::fate::fates;
pub use self::reading::{keeps_every_line, losses, never_run};
pub use self::restore::Restoration;

pub use crate::parse::code::paths::supports_tests;
pub use crate::parse::code::tool_settings::{Tool, is_setting};
pub use crate::rules::test_fates::{Fate, OnFinalCode, Severity, Start, rule};
