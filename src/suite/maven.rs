//! Maven Surefire and Failsafe: one closing `Tests run:` line per module.

use std::mem::take;

use super::tally::{Tally, Total, raise};

#[derive(Default)]
pub struct Maven {
    run: Tally,
}

impl Maven {
    pub fn line(&mut self, line: &str, total: &mut Total) {
        // Old versions of Surefire print without a log level.
        let logged = ["[INFO] ", "[WARNING] ", "[ERROR] "].iter().find_map(|level| line.strip_prefix(level));
        let text = logged.unwrap_or(line);
        if let Some(counts) = text.strip_prefix("Tests run: ") {
            // A line with a time is about one class, and is part of the closing line.
            if !counts.contains("Time elapsed") {
                self.summary(counts, total);
            }
        } else if text.ends_with("<<< FAILURE!") || text.ends_with("<<< ERROR!") {
            if let Some((name, _)) = text.split_once(" Time elapsed") {
                self.run.name(name.trim_end_matches([' ', '-']));
            }
        } else if matches!(logged, Some("No tests to run." | "Tests are skipped.")) {
            total.seen();
        } else if logged == Some("COMPILATION ERROR :") {
            total.add_broken();
        }
    }

    /// Reads `4, Failures: 1, Errors: 1, Skipped: 1`. An error is a test that threw.
    fn summary(&mut self, text: &str, total: &mut Total) {
        let mut parts = text.split(", ");
        let Some(Ok(ran)) = parts.next().map(str::parse::<u64>) else {
            return;
        };
        let mut run = take(&mut self.run);
        for (label, count) in parts.filter_map(|part| part.split_once(": ")) {
            let count = count.parse().unwrap_or(0);
            match label {
                "Failures" | "Errors" => raise(&mut run.failed, count),
                "Skipped" => run.skipped = count,
                _ => {}
            }
        }
        run.passed = ran.saturating_sub(run.failed).saturating_sub(run.skipped);
        if text.contains("Failures: ") {
            total.add_run(run);
        }
    }
}
