//! Jest: the `Tests:` line, and the `●` headings of failures before it.

use std::mem::take;

use super::tally::{Tally, Total, raise};
use super::text::counted;

/// Headings that share the bullet with failed tests.
const NOTICES: [&str; 4] =
    ["Console", "Cannot log after tests are done", "Validation Warning", "Deprecation Warning"];

#[derive(Default)]
pub struct Jest {
    run: Tally,
    /// A long run repeats its failures at the end.
    repeating: bool,
    has_exited: bool,
}

impl Jest {
    pub fn line(&mut self, indent: usize, text: &str, total: &mut Total) {
        if let Some(heading) = text.strip_prefix("● ") {
            let heading = heading.trim_ascii_start();
            if heading == "Test suite failed to run" {
                raise(&mut self.run.broken, u64::from(!self.repeating));
            } else if heading.starts_with("process.exit called with") {
                self.has_exited = true;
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
        } else if let Some(counts) = text.strip_prefix("Test Suites:") {
            if leaves_files_out(counts) {
                total.trouble("Jest stopped before its last file");
            }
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

    pub fn finish(&mut self, total: &mut Total) {
        if self.has_exited {
            total.add_unfinished("Jest");
        }
    }
}

/// Reads `1 failed, 1 skipped, 1 of 3 total`, where the skipped files are not among those that ran.
fn leaves_files_out(counts: &str) -> bool {
    let Some((all, _)) = counts.split_once(" of ").and_then(|(_, all)| counted(all)) else {
        return false;
    };
    let ended =
        counts.split(',').filter_map(counted).filter(|(_, label)| !label.ends_with("total"));
    ended.fold(0, |sum, (count, _)| count.saturating_add(sum)) < all
}
