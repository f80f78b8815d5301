//! Counts nested results that name a group after its members, as TAP and Node's reporters do.

use super::case::{Cases, Outcome};
use super::tally::Tally;

#[derive(Default)]
pub struct Results {
    /// Tests without members, and groups that failed although no member did.
    pub tests: Tally,
    /// Results that are named like a script. Only under Node do they stand for a whole file.
    pub files: Tally,
    last_indent: usize,
    /// The indent of the latest failure that no group has yet been blamed on.
    failed_indent: usize,
    /// The members of groups that are yet to be named, by their indent, which rises.
    members: Vec<(usize, Cases)>,
}

impl Results {
    pub fn record(&mut self, indent: usize, name: &str, outcome: Outcome) {
        let is_group = self.last_indent > indent;
        let member_failed = self.failed_indent > indent;
        self.last_indent = indent;
        if member_failed || outcome == Outcome::Fail {
            self.failed_indent = indent;
        }
        let is_file = indent == 0 && !is_group && is_script_path(name);
        let mut cases = Cases::default();
        while let Some((_, members)) = self.members.pop_if(|(deeper, _)| *deeper > indent) {
            cases.add(&format!("{name} > "), members);
        }
        let is_own_result = if outcome == Outcome::Fail { !member_failed } else { !is_group };
        if !is_file && (is_own_result || !is_group) {
            cases.record(name, outcome);
        }
        match self.members.last_mut() {
            Some((same, siblings)) if *same == indent => siblings.add("", cases),
            _ => self.members.push((indent, cases)),
        }
        let tally = if is_file { &mut self.files } else { &mut self.tests };
        if is_own_result {
            tally.count_test(name, outcome);
        }
    }

    /// Gives a message to the latest result, if that is a failure.
    pub fn explain_last(&mut self, message: &str) {
        if let Some((_, siblings)) = self.members.last_mut() {
            siblings.explain_last(message);
        }
    }

    /// Ends a group that was named before its members, so that the next result is not taken for it.
    pub fn close_group(&mut self) {
        self.last_indent = 0;
        self.failed_indent = 0;
        let cases = self.take_cases();
        self.members.push((0, cases));
    }

    pub fn take_cases(&mut self) -> Cases {
        let mut cases = Cases::default();
        for (_, members) in self.members.drain(..) {
            cases.add("", members);
        }
        cases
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
