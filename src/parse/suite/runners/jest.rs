//! Jest: the `Tests:` line, and the `●` headings of failures before it.

use super::*;

pub const RUNNER: Runner =
    Runner { probe_report: Some((".report.json", read_report)), ..Runner::read_by::<Jest>() };

/// Headings that share the bullet with failed tests.
const NOTICES: [&str; 4] =
    ["Console", "Cannot log after tests are done", "Validation Warning", "Deprecation Warning"];

#[derive(Default)]
struct Jest {
    run: Tally,
    /// A long run repeats its failures at the end.
    repeating: bool,
    has_exited: bool,
}

impl Output for Jest {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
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
            total.add_run(take(self).run.with_counts(counts, &[("todo", Skip)]));
        }
    }

    fn finish(&mut self, total: &mut Total) {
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
    Tally::default().with_counts(counts, &[]).ended() < all
}

/// Vitest writes the same.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<FileReport>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileReport {
    name: String,
    assertion_results: Vec<Assertion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Assertion {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

fn read_report(json: &str, root: &str) -> Option<Cases> {
    let mut cases = Cases::default();
    for file in serde_json::from_str::<Report>(json).ok()?.test_results {
        for test in file.assertion_results {
            let mut titles = test.ancestor_titles;
            titles.push(test.title);
            titles.retain(|title| !title.is_empty());
            let name = file_prefix(&file.name, root) + &titles.join(" > ");
            let outcome = match test.status.as_str() {
                "passed" => Pass,
                "failed" => Fail,
                _ => Skip,
            };
            let message = test.failure_messages.into_iter().flatten().next().unwrap_or_default();
            cases.report(&name, outcome, &strip_colour(&message));
        }
    }
    Some(cases)
}
