//! pytest: its closing line, or under `-qq`, which prints none, its progress marks.

use std::mem::take;

use super::case::Outcome;
use super::tally::{Tally, Total, raise};
use super::text::{counted, is_duration};

#[derive(Default)]
pub struct Pytest {
    /// Names so far, and counts taken from progress marks.
    run: Tally,
    /// The progress marks reached 100%.
    complete: bool,
    section: Section,
    /// Errors in a test's fixtures. The closing line lumps them with files that did not import.
    test_errors: u64,
    /// The closing line counts these on top of the tests they belong to.
    failed_subtests: u64,
}

#[derive(Default, PartialEq)]
enum Section {
    #[default]
    Other,
    Failures,
    ShortSummary,
}

impl Pytest {
    pub fn is_replaying(&self) -> bool {
        self.section == Section::Failures
    }

    pub fn line(&mut self, line: &str, total: &mut Total) {
        if line.starts_with('=') {
            match line.trim_matches(['=', ' ']) {
                "FAILURES" | "ERRORS" if self.complete || line.len() >= 40 => {
                    self.section = Section::Failures;
                }
                "short test summary info" => self.section = Section::ShortSummary,
                "test session starts" if !self.is_replaying() => self.finish(total),
                title => self.closing_line(title, total),
            }
        } else if line.starts_with(|c: char| c.is_ascii_digit()) && !line.ends_with(']')
            || line.starts_with("no tests ")
        {
            self.closing_line(line, total);
        } else if self.is_replaying() {
            // Tracebacks and what the tests printed.
        } else if self.section == Section::Other
            && let Some((name, outcome)) = verbose_result(line)
        {
            self.verbose_line(line, name, outcome);
        } else if line.ends_with("%]") {
            self.progress(line, total);
        } else if line.starts_with("ImportError while loading conftest ") {
            total.add_broken();
        } else if self.section == Section::ShortSummary {
            self.short_summary(line);
        }
    }

    fn verbose_line(&mut self, line: &str, name: &str, outcome: Outcome) {
        self.run.cases.record(name, outcome);
        self.complete = line.contains("[100%]");
        match outcome {
            Outcome::Pass => raise(&mut self.run.passed, 1),
            Outcome::Fail => self.run.fail(name),
            Outcome::Skip => raise(&mut self.run.skipped, 1),
        }
    }

    fn progress(&mut self, line: &str, total: &mut Total) {
        let Some((marks, percent)) = line.rsplit_once(" [") else {
            return;
        };
        let marks = marks.trim_ascii_end();
        if !marks.is_empty() && marks.bytes().all(|mark| b".FEsxXuR,-".contains(&mark)) {
            if self.complete {
                self.finish(total);
            }
            for mark in marks.bytes() {
                match mark {
                    b'.' | b'X' => raise(&mut self.run.passed, 1),
                    b'F' | b'E' => raise(&mut self.run.failed, 1),
                    b's' | b'x' => raise(&mut self.run.skipped, 1),
                    _ => {}
                }
            }
            self.complete = percent == "100%]";
        }
    }

    fn short_summary(&mut self, line: &str) {
        if let Some(name) = line.strip_prefix("PASSED ") {
            self.run.cases.record(name, Outcome::Pass);
        } else if let Some(rest) = line.strip_prefix("FAILED ") {
            let name = node_id(rest);
            self.run.name(name);
            self.run.cases.fail(name, rest[name.len()..].trim_start_matches(" - "));
        } else if let Some(id) = line.strip_prefix("ERROR ").map(node_id) {
            if id.contains("::") {
                raise(&mut self.test_errors, 1);
                self.run.name(id);
                self.run.cases.record(id, Outcome::Fail);
            }
        } else if line.starts_with("SUBFAILED")
            && let Some(separator) = line.find("::")
            && let Some(space) = line[..separator].rfind(' ')
        {
            raise(&mut self.failed_subtests, 1);
            let name = node_id(&line[space + 1..]);
            self.run.name(name);
            self.run.cases.record(name, Outcome::Fail);
        }
    }

    fn closing_line(&mut self, text: &str, total: &mut Total) {
        let Some(mut run) = counts(text) else {
            return;
        };
        // A run that lists failures cannot close without any, so a test printed this line.
        if self.is_replaying() && run.failed == 0 && run.broken == 0 {
            return;
        }
        let state = take(self);
        (run.failing, run.cases) = (state.run.failing, state.run.cases);
        let test_errors = state.test_errors.min(run.broken);
        run.broken -= test_errors;
        raise(&mut run.failed, test_errors);
        if state.failed_subtests > 0 {
            let tests = run.failed.saturating_sub(state.failed_subtests);
            run.failed = tests.max(run.failing.len() as u64);
        }
        total.add_run(run);
    }

    pub fn finish(&mut self, total: &mut Total) {
        let state = take(self);
        if state.complete {
            total.add_run(state.run);
        }
    }
}

/// Reads `a.py::test_a PASSED [ 14%]`, and xdist's `[gw0] [ 14%] PASSED a.py::test_a`.
fn verbose_result(line: &str) -> Option<(&str, Outcome)> {
    let words = [
        ("PASSED", Outcome::Pass),
        ("XPASS", Outcome::Pass),
        ("FAILED", Outcome::Fail),
        ("ERROR", Outcome::Fail),
        ("SKIPPED", Outcome::Skip),
        ("XFAIL", Outcome::Skip),
    ];
    if !line.split(' ').take(5).any(|word| word.contains("::")) {
        return None;
    }
    words.into_iter().find_map(|(word, outcome)| {
        let (before, after) = line.rsplit_once(&format!(" {word}"))?;
        if line.starts_with("[gw") {
            return Some((after.trim_start(), outcome));
        }
        // With `-vv`, an inherited test is followed by the file that defines it.
        (after.is_empty() || after.ends_with("%]")).then(|| (before.split(" <- ").next().unwrap_or(before), outcome))
    })
}

/// Reads `1 failed, 2 passed in 0.04s`, with all errors as `broken`.
fn counts(text: &str) -> Option<Tally> {
    let (counts, time) = text.rsplit_once(" in ")?;
    if !is_duration(time.split(" (").next()?) {
        return None;
    }
    let mut run = Tally::default();
    let mut known = false;
    for part in counts.split([',', '(']) {
        let part = part.trim_end_matches([')', ' ']);
        match counted(part) {
            Some((count, "passed" | "xpassed")) => raise(&mut run.passed, count),
            Some((count, "failed")) => run.failed = count,
            Some((count, "skipped" | "xfailed")) => raise(&mut run.skipped, count),
            Some((count, "deselected")) => run.deselected = count,
            Some((count, "error" | "errors")) => run.broken = count,
            Some((_, "warning" | "warnings" | "test collected" | "tests collected")) => {}
            _ if matches!(part, "no tests ran" | "no tests collected") => {}
            _ => continue,
        }
        known = true;
    }
    // Type checkers close with `0 errors, 0 warnings in 1.2s`; pytest never prints a zero.
    (known && !text.starts_with("0 ")).then_some(run)
}

/// Cuts the message off `path::test[a - b] - AssertionError`; parameters may hold the separator.
fn node_id(text: &str) -> &str {
    let Some((id, _)) = text.split_once(" - ") else {
        return text;
    };
    if !id.contains('[') {
        return id;
    }
    text.find("] - ").map_or(text, |end| &text[..=end])
}
