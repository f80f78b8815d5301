//! Jest: the `Tests:` line, and the `●` headings of failures before it.

use std::mem::take;

use super::tally::{Tally, Total, raise};
use super::text::counted;

/// Headings that share the bullet with failed tests.
const NOTICES: [&str; 5] = [
    "Console",
    "Cannot log after tests are done",
    "process.exit called with",
    "Validation Warning",
    "Deprecation Warning",
];

#[derive(Default)]
pub struct Jest {
    run: Tally,
    /// A long run repeats its failures at the end.
    repeating: bool,
}

impl Jest {
    pub fn line(&mut self, indent: usize, text: &str, total: &mut Total) {
        if let Some(heading) = text.strip_prefix("● ") {
            let heading = heading.trim_ascii_start();
            if heading == "Test suite failed to run" {
                raise(&mut self.run.broken, u64::from(!self.repeating));
            } else if indent == 2 && !NOTICES.iter().any(|notice| heading.starts_with(notice)) {
                self.run.name(heading);
            }
        } else if indent > 0 {
            // Jest indents what tests print.
        } else if text == "Summary of all failing tests" {
            self.repeating = true;
        } else if text.starts_with("No tests found") {
            // Bun opens its own message with the same words.
            total.seen();
        } else if let Some(counts) = text.strip_prefix("Tests:")
            && counts.ends_with(" total")
        {
            let mut run = take(self).run;
            for (count, label) in counts.split(',').filter_map(counted) {
                match label {
                    "passed" => run.passed = count,
                    "failed" => run.failed = count,
                    "skipped" | "todo" => raise(&mut run.skipped, count),
                    _ => {}
                }
            }
            total.add_run(run);
        }
    }
}
