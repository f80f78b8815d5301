//! `cargo test`: one `test result:` line per test binary, all of which are added up.

use super::tally::{Tally, Total};
use super::text::counted;

#[derive(Default)]
pub struct Cargo {
    run: Tally,
    binary: Binary,
    replaying: bool,
    /// Inside the indented list under `failures:`, which every output format prints.
    listing: bool,
}

#[derive(Default, PartialEq)]
enum Binary {
    #[default]
    None,
    /// Cargo started it. One with `harness = false` never gets further.
    Started,
    Testing,
}

impl Cargo {
    pub fn is_replaying(&self) -> bool {
        self.replaying
    }

    pub fn line(&mut self, indent: usize, text: &str, total: &mut Total) {
        if indent == 0 && matches!(text, "failures:" | "successes:") {
            self.replaying = false;
            self.listing = text == "failures:";
            self.run.failing.clear();
        } else if self.replaying {
            // What the test printed goes on until the list of names.
        } else if indent == 0 {
            self.listing = false;
            self.harness_line(text, total);
        } else if self.listing && indent == 4 {
            self.run.name(text);
        } else if text.starts_with("Running ") && text.ends_with(')') || text.starts_with("Doc-tests ") {
            self.finish(total);
            self.binary = Binary::Started;
        } else if text.starts_with("Executable ") && text.ends_with(')') {
            // `--no-run`
            total.seen();
        }
    }

    fn harness_line(&mut self, text: &str, total: &mut Total) {
        if let Some(result) = text.strip_prefix("test result: ") {
            self.result(result, total);
        } else if text.starts_with("---- ") && text.ends_with(" stdout ----") {
            self.replaying = true;
        } else if let Some(rest) = text.strip_prefix("running ") {
            if self.binary == Binary::Started && matches!(counted(rest), Some((_, "test" | "tests"))) {
                self.binary = Binary::Testing;
            }
        } else if text.starts_with("error: could not compile `")
            || text.starts_with("error: failed to run custom build command")
        {
            total.add_broken();
        }
    }

    fn result(&mut self, result: &str, total: &mut Total) {
        let Some((_, counts)) = result.split_once(". ") else {
            return;
        };
        let mut run = std::mem::take(&mut self.run);
        let mut known = false;
        for (count, label) in counts.split(';').filter_map(counted) {
            match label {
                "passed" => run.passed = count,
                "failed" => run.failed = count,
                "ignored" => run.skipped = count,
                "filtered out" => run.deselected = count,
                _ => continue,
            }
            known = true;
        }
        if known {
            self.binary = Binary::None;
            total.add_run(run);
        }
    }

    /// A binary that began testing and gave no result aborted, or a test called `exit(0)`.
    pub fn finish(&mut self, total: &mut Total) {
        if std::mem::take(&mut self.binary) == Binary::Testing {
            total.add_broken();
        }
    }
}
