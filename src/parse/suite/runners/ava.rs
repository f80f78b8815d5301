//! AVA: a line for each test, then after a rule the failures, and then one count per line.

use std::collections::VecDeque;

use super::*;

pub const RUNNER: Runner = Runner::read_by::<Ava>();

const MAX_FAILURES: usize = 1_000;

#[derive(Default)]
struct Ava {
    run: Tally,
    after_rule: bool,
    /// AVA does not count the tests that passed when one has failed.
    passes: u64,
    /// A failed test's line joins its title to its message. Only the heading after the rule has the
    /// title alone.
    failed_lines: VecDeque<String>,
}

impl Output for Ava {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
        if indent == 0 {
            self.after_rule = false;
        } else if indent == 2 && text == "─" {
            self.run.cases.close_failure();
            self.after_rule = true;
        } else if indent == 2
            && (self.result(text, total) || self.after_rule && self.closing_line(text, total))
        {
            // Read.
        } else if self.run.cases.has_open_failure()
            && !pattern!(r"^\S+:\d+$|^\d+:|^› ").is_match(text)
        {
            self.run.cases.extend_failure(text);
        }
    }
}

impl Ava {
    fn result(&mut self, text: &str, total: &mut Total) -> bool {
        let skips = ["- [skip] ", "- [todo] ", "✔ [expected fail] "];
        if let Some(title) = skips.iter().find_map(|mark| text.strip_prefix(mark)) {
            self.run.cases.record(title, Skip);
        } else if let Some(title) = text.strip_prefix("✔ ") {
            self.run.cases.record(before_duration(title).unwrap_or(title), Pass);
            raise(&mut self.passes, 1);
        } else if let Some(line) =
            text.strip_prefix("✘ [fail]: ").or(text.strip_prefix("✘ [unexpected pass]: "))
        {
            if self.failed_lines.len() < MAX_FAILURES {
                self.failed_lines.push_back(line.to_owned());
            }
        } else if let Some(problem) = text.strip_prefix("✘ ") {
            file_problem(problem, total);
        } else {
            return false;
        }
        true
    }

    fn closing_line(&mut self, text: &str, total: &mut Total) -> bool {
        let is_heading = |line: &mut String| {
            line.strip_prefix(text).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        if self.failed_lines.pop_front_if(is_heading).is_some() {
            self.run.open_failure(text);
            return true;
        }
        if text.starts_with("`--fail-fast` is on") {
            total.stopped_early("AVA");
            return true;
        }
        let Some((count, label)) = counted(text) else {
            return false;
        };
        match label.replacen("s ", " ", 1).trim_end_matches('s') {
            "test passed" => self.run.passed = count,
            "test failed" => {
                self.run.failed = count;
                self.run.passed = self.passes;
            }
            "test skipped" | "test todo" | "known failure" => self.run.skipped = count,
            "uncaught exception" | "hook failed" | "test remained pending after a timeout" => {
                self.run.broken = count;
            }
            "unhandled rejection" => {
                total.trouble("AVA caught a rejection that belongs to no test")
            }
            _ => return false,
        }
        total.seen().add(take(&mut self.run));
        self.passes = 0;
        true
    }
}

fn file_problem(text: &str, total: &mut Total) {
    if text.starts_with("Couldn’t find any ") || text.starts_with("Based on your configuration") {
        total.seen();
    } else if text.starts_with("No tests found in ")
        || text.starts_with("Exiting due to process.exit()")
    {
        total.add_broken();
    } else if text.starts_with("Timed out while running tests")
        || text.starts_with("Failed to exit when running ")
    {
        total.trouble("AVA timed out");
    }
}
