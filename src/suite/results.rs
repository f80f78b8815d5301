//! Counts nested results that name a group after its members, as TAP and Node's reporters do.

use super::tally::{Tally, raise};

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Pass,
    Fail,
    Skip,
}

#[derive(Default)]
pub struct Results {
    /// Tests without members, and groups that failed although no member did.
    pub tests: Tally,
    /// Results that are named like a script. Only under Node do they stand for a whole file.
    pub files: Tally,
    last_indent: usize,
    /// The indent of the latest failure that no group has yet been blamed on.
    failed_indent: usize,
}

impl Results {
    pub fn record(&mut self, indent: usize, name: &str, outcome: Outcome) {
        let is_group = self.last_indent > indent;
        let member_failed = self.failed_indent > indent;
        self.last_indent = indent;
        if member_failed || outcome == Outcome::Fail {
            self.failed_indent = indent;
        }
        let tally = if indent == 0 && !is_group && is_script_path(name) { &mut self.files } else { &mut self.tests };
        match outcome {
            Outcome::Pass if !is_group => raise(&mut tally.passed, 1),
            Outcome::Skip if !is_group => raise(&mut tally.skipped, 1),
            Outcome::Fail if !member_failed => tally.fail(name),
            _ => {}
        }
    }

    /// Ends a group that was named before its members, so that the next result is not taken for it.
    pub fn close_group(&mut self) {
        self.last_indent = 0;
        self.failed_indent = 0;
    }
}

/// Tells `test/cart.test.js` from a title such as `loads index.js`.
pub fn is_script_path(name: &str) -> bool {
    let Some((stem, extension)) = name.rsplit_once('.') else {
        return false;
    };
    let is_absolute = name.starts_with('/') || name.get(1..3) == Some(":\\");
    matches!(extension, "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx")
        && (is_absolute || !name.contains(' ') || stem.ends_with(".test"))
}
