//! ExUnit: the numbered failures, and the counts after `Finished in`.

use std::mem::take;

use super::case::Failure;
use super::tally::{Tally, Total, raise};
use super::text::{count_of, counted, number, numbered};
use crate::parse::patterns::pattern;

#[derive(Default)]
pub struct Exunit {
    run: Tally,
    /// The module and title of the failure whose file is on the next line.
    heading: Option<(String, String)>,
    failure: Option<Failure>,
    has_finished: bool,
}

impl Exunit {
    pub fn line(&mut self, indent: usize, text: &str, total: &mut Total) {
        if let Some((module, title)) = self.heading.take() {
            if let Some(found) = pattern!(r"^(.+\.exs?):\d+$").captures(text) {
                self.run.name(&title);
                self.failure = Failure::of(&format!("{} > {module} > {title}", &found[1]));
            }
        } else if let Some(heading) =
            numbered(text).filter(|heading| indent <= 2 && heading.ends_with(')'))
        {
            self.run.cases.close(&mut self.failure);
            let parts = pattern!(r"^(?:test )?(.+?)(?: \(\d+\))? \(([\w.]+)\)$").captures(heading);
            self.heading = parts.map(|found| (found[2].to_owned(), found[1].to_owned()));
        } else if indent > 0 {
            if let Some(failure) = &mut self.failure {
                failure.message.push(text);
            }
        } else if take(&mut self.has_finished) {
            self.summary(text, total);
        } else if text.starts_with("Finished in ") && text.ends_with(" sync)") {
            self.run.cases.close(&mut self.failure);
            self.has_finished = true;
        } else if text.starts_with("== Compilation error in file ") {
            total.add_broken();
        } else if text.starts_with("--max-failures reached") {
            total.trouble("ExUnit stopped before its last test");
        } else if text == "There are no tests to run" {
            total.seen();
        }
    }

    /// Reads `1 doctest, 3 tests, 1 failure, 1 skipped`.
    fn summary(&mut self, text: &str, total: &mut Total) {
        if let Some(result) = text.strip_prefix("Result: ") {
            return self.result(result, total);
        }
        if !text.contains(" failure") {
            return;
        }
        let mut run = take(self).run;
        // Since Elixir 1.19, excluded tests stand in brackets and are no part of the total.
        let (counts, excluded) = text.split_once(" (").unwrap_or((text, ""));
        run.deselected = count_of(excluded, "excluded");
        let mut others = 0;
        for (count, label) in counts.split(',').filter_map(counted) {
            let kind = match label {
                "failure" | "failures" => &mut run.failed,
                "skipped" => &mut run.skipped,
                "excluded" => &mut run.deselected,
                "invalid" => &mut run.broken,
                _ => {
                    raise(&mut run.passed, count);
                    continue;
                }
            };
            raise(kind, count);
            raise(&mut others, count);
        }
        run.passed = run.passed.saturating_sub(others);
        total.add_run(run);
    }

    /// Reads `2/3 passed, 1 skipped` or `2 passed`, as Elixir has it since 1.20.
    fn result(&mut self, text: &str, total: &mut Total) {
        let Some((passed, rest)) = number(text) else {
            return;
        };
        let ran = rest.strip_prefix('/').and_then(number).map_or(passed, |(ran, _)| ran);
        total.add_run(Tally {
            passed,
            failed: ran.saturating_sub(passed),
            skipped: count_of(text, "skipped"),
            deselected: count_of(text, "excluded"),
            broken: count_of(text, "invalid"),
            ..take(self).run
        });
    }
}
