//! `cargo test`: one `test result:` line per test binary, all of which are added up.

use super::case::{Message, Outcome};
use super::tally::{Tally, Total};
use super::text::counted;

#[derive(Default)]
pub struct Cargo {
    run: Tally,
    binary: Binary,
    /// The name of the binary that is running, and `::`.
    prefix: String,
    /// The test whose output is being replayed.
    replaying: Option<String>,
    /// What follows the line that says where that test panicked.
    panic: Option<Message>,
    /// Inside the indented list under `failures:`, which every output format prints.
    listing: bool,
    /// The latest heading was `failures:`, and not the `successes:` of `--show-output`.
    under_failures: bool,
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
        self.replaying.is_some()
    }

    pub fn line(&mut self, indent: usize, text: &str, total: &mut Total) {
        if indent == 0 && matches!(text, "failures:" | "successes:") {
            self.end_replay();
            self.listing = text == "failures:";
            self.under_failures = self.listing;
            self.run.failing.clear();
        } else if self.is_replaying() {
            // What the tests printed goes on until the list of names.
            if let Some(next) = replayed_test(text) {
                self.end_replay();
                self.replaying = Some(next.to_owned());
            } else if let Some(message) = &mut self.panic {
                message.push(text);
            } else if text.contains(" panicked at ") {
                self.panic = Some(Message::default());
            }
        } else if indent == 0 {
            self.listing = false;
            self.harness_line(text, total);
        } else if self.listing && indent == 4 {
            self.run.name(text);
            self.run.cases.record(text, Outcome::Fail);
        } else if text.starts_with("Running ") && text.ends_with(')') || text.starts_with("Doc-tests ") {
            self.finish(total);
            self.binary = Binary::Started;
            self.prefix = binary_name(text).map_or(String::new(), |name| format!("{name}::"));
        } else if text.starts_with("Executable ") && text.ends_with(')') {
            // `--no-run`
            total.seen();
        }
    }

    /// A test that passed may have panicked too, as it should or in a thread.
    fn end_replay(&mut self) {
        if let (Some(test), Some(message)) = (self.replaying.take(), self.panic.take())
            && self.under_failures
        {
            self.run.cases.fail(&test, &message.text);
        }
    }

    fn harness_line(&mut self, text: &str, total: &mut Total) {
        if let Some(result) = text.strip_prefix("test result: ") {
            self.result(result, total);
        } else if let Some((name, outcome)) = test_result(text) {
            self.run.cases.record(name, outcome);
        } else if let Some(test) = replayed_test(text) {
            self.replaying = Some(test.to_owned());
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
            total.seen().cases.add(&self.prefix, std::mem::take(&mut run.cases));
            total.add_run(run);
        }
    }

    /// A binary that began testing and gave no result aborted, or a test called `exit(0)`.
    pub fn finish(&mut self, total: &mut Total) {
        if std::mem::take(&mut self.binary) == Binary::Testing {
            total.add_broken();
            total.seen().cases.add(&self.prefix, std::mem::take(&mut self.run.cases));
        }
    }
}

/// Reads `Running tests/api.rs (target/debug/deps/api-3aa0e2be4d4906ed)`.
fn binary_name(text: &str) -> Option<&str> {
    Some(text.strip_suffix(')')?.rsplit(['/', '\\']).next()?.rsplit_once('-')?.0)
}

fn replayed_test(text: &str) -> Option<&str> {
    text.strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

/// Reads `test tests::adds ... ok`.
fn test_result(text: &str) -> Option<(&str, Outcome)> {
    let (name, result) = text.strip_prefix("test ")?.split_once(" ... ")?;
    let outcome = match result.split([',', ' ']).next()? {
        "ok" => Outcome::Pass,
        "FAILED" => Outcome::Fail,
        "ignored" => Outcome::Skip,
        _ => return None,
    };
    Some((name.trim_end_matches(" - should panic"), outcome))
}
