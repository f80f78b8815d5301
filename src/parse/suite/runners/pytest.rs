//! pytest: its closing line, or under `-qq`, which prints none, its progress marks.

use super::*;
use crate::parse::shell::quote;

pub const RUNNER: Runner = Runner {
    prepare,
    programs: &["python", "python3", "pytest"],
    launch: |launch, _| launch.role = Role::Interpreter("PYTHONPATH"),
    without_noise,
    ..Runner::read_by::<Pytest>()
};

const RESULTS: [(&str, Outcome); 6] = [
    ("PASSED", Pass),
    ("XPASS", Pass),
    ("FAILED", Fail),
    ("ERROR", Fail),
    ("SKIPPED", Skip),
    ("XFAIL", Skip),
];

/// The options are for a Python that does not load the probe.
fn prepare(around: &Surroundings) -> Vec<Change> {
    let options = around.settings.pytest_options.iter().map(|option| quote(option));
    vec![
        Change::Write("sitecustomize.py", include_str!("../probes/sitecustomize.py").into()),
        Change::Prepend("PYTHONPATH", around.probe_folder.into()),
        Change::Append("PYTEST_ADDOPTS", Vec::from_iter(options).join(" ")),
        // tox clears the environment.
        Change::Default("TOX_OVERRIDE", "testenv.pass_env+=PYTEST_ADDOPTS".into()),
    ]
}

fn without_noise(output: String) -> String {
    let passes = pattern!(r"(?m)^(?:PASSED \S+::.*|\S+::.* PASSED +\[ *\d+%\])\n");
    passes.replace_all(&output, "").into()
}

pub fn options(selection: &Selection, is_copy: bool) -> Vec<String> {
    // `-r` is lost to one on the command line, and the other setting to a pytest before 8.1.
    let mut options = vec!["-rpfE".to_owned(), "--override-ini=verbosity_test_cases=1".to_owned()];
    if is_copy {
        options.extend(["--continue-on-collection-errors".to_owned(), "--maxfail=0".to_owned()]);
    }
    if !selection.functions.is_empty() {
        options.extend(["-k".to_owned(), selection.joined_functions(" or ")]);
    }
    options
}

#[derive(Default)]
struct Pytest {
    /// Sessions that began and have not closed.
    open_sessions: u64,
    /// The same for those that a test runs, whose lines are only that test's output.
    inner_sessions: u64,
    /// Names so far, and counts taken from progress marks.
    run: Tally,
    /// The progress marks reached 100%.
    complete: bool,
    section: Section,
    /// Errors in a test's fixtures. The closing line lumps them with files that did not import.
    test_errors: u64,
    /// The closing line counts these on top of the tests they belong to.
    failed_subtests: u64,
    /// The test whose line was broken by what it printed or logged. Its result begins a later line.
    interrupted: Option<String>,
}

#[derive(Default, PartialEq)]
enum Section {
    #[default]
    Other,
    Failures,
    Passes,
    ShortSummary,
}

impl Output for Pytest {
    fn line(&mut self, Printed { line, .. }: Printed, total: &mut Total) {
        if self.is_of_inner_session(line) {
            return;
        }
        if line.starts_with('=') {
            match line.trim_matches(['=', ' ']) {
                "FAILURES" | "ERRORS" if self.complete || line.len() >= 40 => {
                    self.section = Section::Failures;
                }
                "short test summary info" => self.section = Section::ShortSummary,
                "PASSES" => self.section = Section::Passes,
                "test session starts" => {
                    self.end_run(total);
                    raise(&mut self.open_sessions, 1);
                }
                title => self.closing_line(title, total),
            }
        } else if line.starts_with(|c: char| c.is_ascii_digit()) && !line.ends_with(']')
            || line.starts_with("no tests ")
        {
            self.closing_line(line, total);
        } else if line.starts_with("!!!") && line.ends_with("!!!") {
            self.interruption(line.trim_matches(['!', ' ']), total);
        } else if line.starts_with("INTERNALERROR> ") {
            total.trouble("pytest had an internal error");
        } else if self.is_replaying() {
            // Tracebacks and what the tests printed.
        } else if self.section == Section::Other
            && let Some((name, outcome)) = verbose_result(line)
        {
            self.verbose_line(line, name, outcome);
        } else if self.section == Section::Other && self.takes_broken_line(line) {
            // A part of one test's line.
        } else if line.ends_with("%]") {
            self.progress(line, total);
        } else if line.starts_with("ImportError while loading conftest ") {
            total.add_broken();
        } else if self.section == Section::ShortSummary {
            self.short_summary(line);
        }
    }

    fn claims(&self, _: Printed) -> bool {
        self.is_replaying()
    }

    fn finish(&mut self, total: &mut Total) {
        if !self.complete && !self.run.cases.is_empty() {
            total.trouble("pytest did not run to its end");
        }
        self.end_run(total);
        if self.open_sessions > 0 {
            total.add_unfinished("pytest");
        }
    }
}

impl Pytest {
    fn is_replaying(&self) -> bool {
        self.section == Section::Failures || self.inner_sessions > 0
    }

    fn is_of_inner_session(&mut self, line: &str) -> bool {
        let is_inside =
            self.open_sessions > 0 || self.is_replaying() || self.section == Section::Passes;
        if line.contains("= test session starts =") && (self.takes_broken_line(line) || is_inside) {
            raise(&mut self.inner_sessions, 1);
            return true;
        }
        if self.inner_sessions == 0 {
            return false;
        }
        if line.starts_with('=') && counts(line.trim_matches(['=', ' '])).is_some() {
            self.inner_sessions -= 1;
        }
        true
    }

    fn interruption(&mut self, reason: &str, total: &mut Total) {
        if reason.starts_with("stopping after ") || reason.contains("Interrupted: ") {
            self.complete = true;
            total.trouble(&format!("pytest did not run every test ({reason})"));
        } else if reason == "KeyboardInterrupt" || reason.starts_with("_pytest.outcomes.Exit") {
            total.add_unfinished("pytest");
        }
    }

    fn verbose_line(&mut self, line: &str, name: &str, outcome: Outcome) {
        self.interrupted = None;
        self.run.report(name, outcome, "");
        self.complete = line.contains("[100%]");
    }

    fn takes_broken_line(&mut self, line: &str) -> bool {
        if line.contains(".py::")
            && let Some(name) = pattern!(r"^(\S+\.py::[^\s\[]+(?:\[.*?\])?)(?: |$)").captures(line)
        {
            self.interrupted = Some(name[1].to_owned());
            return true;
        }
        let Some(name) = self.interrupted.clone() else {
            return false;
        };
        // What the test printed last may lack its line ending.
        let result =
            pattern!(r"(PASSED|XPASS|FAILED|ERROR|SKIPPED|XFAIL)(?: \(.*\))?(?: +\[ *\d+%\])?$")
                .captures(line);
        let Some((_, outcome)) =
            result.and_then(|found| RESULTS.into_iter().find(|(word, _)| *word == &found[1]))
        else {
            return false;
        };
        self.verbose_line(line, &name, outcome);
        true
    }

    fn progress(&mut self, line: &str, total: &mut Total) {
        let Some((marks, percent)) = line.rsplit_once(" [") else {
            return;
        };
        let marks = marks.trim_ascii_end();
        if !marks.is_empty() && marks.bytes().all(|mark| b".FEsxXuR,-".contains(&mark)) {
            if self.complete {
                self.end_run(total);
            }
            for mark in marks.bytes() {
                match mark {
                    b'.' | b'X' => self.run.count(Pass, 1),
                    b'F' | b'E' => self.run.count(Fail, 1),
                    b's' | b'x' => self.run.count(Skip, 1),
                    _ => {}
                }
            }
            self.complete = percent == "100%]";
        }
    }

    fn short_summary(&mut self, line: &str) {
        if let Some(name) = line.strip_prefix("PASSED ") {
            self.run.cases.record(name, Pass);
        } else if let Some(rest) = line.strip_prefix("FAILED ") {
            self.failed_test(rest);
        } else if let Some(rest) = line.strip_prefix("ERROR ") {
            if node_id(rest).contains("::") {
                raise(&mut self.test_errors, 1);
                self.failed_test(rest);
            } else {
                raise(&mut self.run.broken, 1);
            }
        } else if line.starts_with("SUBFAILED")
            && let Some(separator) = line.find("::")
            && let Some(space) = line[..separator].rfind(' ')
        {
            raise(&mut self.failed_subtests, 1);
            let name = node_id(&line[space + 1..]);
            self.run.name(name);
            self.run.cases.record(name, Fail);
        }
    }

    fn failed_test(&mut self, text: &str) {
        let name = node_id(text);
        self.run.name(name);
        self.run.cases.fail(name, text[name.len()..].trim_start_matches(" - "));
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
        self.open_sessions = state.open_sessions.saturating_sub(1);
        run.failing = state.run.failing;
        run.cases = state.run.cases;
        let test_errors = state.test_errors.min(run.broken);
        run.broken -= test_errors;
        raise(&mut run.failed, test_errors);
        if state.failed_subtests > 0 {
            let tests = run.failed.saturating_sub(state.failed_subtests);
            run.failed = tests.max(run.failing.len() as u64);
        }
        total.add_run(run);
    }

    fn end_run(&mut self, total: &mut Total) {
        let state = take(self);
        self.open_sessions = state.open_sessions.saturating_sub(u64::from(state.complete));
        if state.complete {
            total.add_run(state.run);
        }
    }
}

/// Reads `a.py::test_a PASSED [ 14%]`, and xdist's `[gw0] [ 14%] PASSED a.py::test_a`.
fn verbose_result(line: &str) -> Option<(&str, Outcome)> {
    // Cargo's names have `::` too, but no file before it.
    if !line
        .split(' ')
        .take(5)
        .any(|word| word.split_once("::").is_some_and(|(file, _)| file.contains('.')))
    {
        return None;
    }
    RESULTS.into_iter().find_map(|(word, outcome)| {
        let (before, after) = line.rsplit_once(&format!(" {word}"))?;
        if line.starts_with("[gw") {
            return Some((after.trim_start(), outcome));
        }
        // With `-vv`, an inherited test is followed by the file that defines it.
        (after.is_empty() || after.ends_with("%]") || after.starts_with(" ("))
            .then(|| (before.split(" <- ").next().unwrap_or(before), outcome))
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
