//! GoogleTest: a line for each test, then the counts, which list the failed and skipped tests
//! again.

use super::*;

pub const RUNNER: Runner = Runner { prepare, ..Runner::read_by::<Gtest>() };

fn prepare(around: &Surroundings) -> Vec<Change> {
    let mut changes = vec![Change::Remove("GTEST_BRIEF")];
    if around.is_copy() {
        changes.push(Change::Remove("GTEST_FAIL_FAST"));
    } else if around.process.variable("GTEST_FAIL_FAST").is_some_and(|value| value != "0") {
        changes.push(Change::Write(STOPS_EARLY, String::new()));
    }
    changes
}

#[derive(Default)]
struct Gtest {
    run: Tally,
    is_running: bool,
    /// The first assertion that failed in the running test.
    message: Option<Message>,
    /// How many tests the closing lists have yet to repeat.
    repeats: u64,
}

impl Output for Gtest {
    fn line(&mut self, Printed { text, .. }: Printed, total: &mut Total) {
        let Some((tag, rest)) = split_tag(text) else {
            return self.other_line(text, total);
        };
        match (tag, counted(rest)) {
            ("==========", None) => self.is_running = rest.starts_with("Running "),
            ("PASSED", Some((count, _))) => {
                total.add_run(Tally { passed: count, ..take(self).run })
            }
            ("SKIPPED" | "FAILED", Some((count, label))) => {
                if tag == "SKIPPED" {
                    total.seen().count(Skip, count);
                }
                self.repeats = if label.ends_with("listed below:") { count } else { 0 };
            }
            ("SKIPPED" | "FAILED", None) if self.repeats > 0 => self.repeats -= 1,
            ("FAILED", None) if rest.ends_with("SetUpTestSuite or TearDownTestSuite") => {
                total.add_broken()
            }
            ("FAILED", None) => {
                self.run.report(
                    test_name(rest),
                    Fail,
                    &self.message.take().unwrap_or_default().text,
                );
            }
            ("OK", _) => self.run.cases.record(test_name(rest), Pass),
            ("SKIPPED" | "DISABLED", _) => self.run.cases.record(test_name(rest), Skip),
            ("RUN", _) => self.message = None,
            _ => {}
        }
    }

    fn finish(&mut self, total: &mut Total) {
        if self.is_running {
            total.add_unfinished("GoogleTest");
            total.add_run(take(&mut self.run));
        }
    }
}

impl Gtest {
    fn other_line(&mut self, text: &str, total: &mut Total) {
        if let Some(message) = &mut self.message {
            extend_message(message, text);
        } else if text.ends_with(": Failure") {
            self.message = Some(Message::default());
        } else if let Some((count, "DISABLED TEST" | "DISABLED TESTS")) =
            text.strip_prefix("YOU HAVE ").and_then(counted)
        {
            total.seen().count(Skip, count);
        }
    }
}

/// A failure gives each expression and each value a line, so they are joined.
pub fn extend_message(message: &mut Message, text: &str) {
    match text.strip_prefix("Which is: ") {
        Some(value) => message.extend_line(&format!(" ({value})")),
        None if message.text.is_empty() || message.text.ends_with(":\n") => {
            message.extend_line(&format!(" {text}"))
        }
        None => message.extend_line(&format!("; {text}")),
    }
}

/// Reads `[       OK ] Cart.Adds (0 ms)`, before which a test may have left its own last line open.
fn split_tag(text: &str) -> Option<(&str, &str)> {
    let end = text.find(" ] ").or(text.find("=] "))? + 1;
    let tag = text.get(end.checked_sub(11)?..end)?.strip_prefix('[')?;
    Some((tag.trim(), &text[end + 2..]))
}

fn test_name(text: &str) -> &str {
    pattern!(r", where | \(\d+ ms\)$").split(text).next().unwrap_or(text)
}
