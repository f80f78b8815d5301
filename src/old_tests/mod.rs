//! What a change to the tests means. The gate runs the old tests; this says which those are, what became
//! of each, and what follows from their results.

mod additions;
mod fate;
mod reading;
mod restore;
mod settings;
#[cfg(test)]
mod tests;

pub use fate::fates;
pub use reading::{never_run, read};
pub use restore::Restoration;
pub use settings::{Tool, is_setting};

pub use crate::code::paths::supports_tests;
pub use crate::test_fates::{Fate, OnFinalCode, Severity, Start, rule};
