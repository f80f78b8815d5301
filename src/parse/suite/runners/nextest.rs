//! `cargo nextest run`: only its own summary counts, not the libtest output it echoes.

use super::*;

pub const RUNNER: Runner = Runner {
    prepare: |_| vec![Change::Default(STATUS_LEVEL, "skip".into())],
    ..Runner::read_by::<Nextest>()
};

const STATUS_LEVEL: &str = "NEXTEST_STATUS_LEVEL";

/// Its part in the launch of `cargo`.
pub fn launch(launch: &mut Launch, around: &Surroundings) {
    if launch.verbs().contains(&"nextest") {
        launch.variables.push((STATUS_LEVEL, "skip".into()));
    }
    let runs = matches!(launch.verbs().as_slice(), ["nextest", "run" | "r", ..]);
    if runs && around.is_copy() && !launch.has_option(&["--no-run"]) {
        launch.remove_with_value("--max-fail");
        launch.remove(&["--fail-fast", "--ff", "--no-fail-fast", "--nff"]);
        launch.add_option("--no-fail-fast");
    }
}

#[derive(Default)]
struct Nextest {
    phase: Phase,
    /// The output that is being replayed has come to its panic.
    has_panicked: bool,
    /// Every failed try. Only the recap tells which tests failed for good.
    tries: Cases,
}

#[derive(Default, PartialEq)]
enum Phase {
    #[default]
    Idle,
    Running,
    /// After the summary of a failed run, where the tests that failed for good are listed.
    Recap,
}

impl Output for Nextest {
    fn line(&mut self, Printed { text, .. }: Printed, total: &mut Total) {
        if text.starts_with("Starting ")
            && pattern!(r"^Starting \d+ tests? across .* binar").is_match(text)
        {
            self.phase = Phase::Running;
        } else if text.starts_with("Summary [")
            && let Some((ran, counts)) = text.split_once(" run: ")
        {
            let run =
                Tally::default().with_counts(counts, &[("exec failed", Fail), ("timed out", Fail)]);
            self.phase = if run.failed == 0 { Phase::Idle } else { Phase::Recap };
            self.tries.close_failure();
            // As in `1/3 tests run`.
            if ran.contains('/') {
                total.stopped_early("nextest");
            }
            total.add_run(run);
        } else if text.starts_with("error: test run failed") {
            self.phase = Phase::Idle;
        } else if self.phase == Phase::Recap
            && let Some(name) = failed_test(text)
        {
            total.seen().name(name);
            let name = case_name(name);
            total.seen().cases.fail(&name, self.tries.message(&name));
        } else if self.phase == Phase::Running {
            self.progress(text, total);
        }
    }

    fn claims(&self, _: Printed) -> bool {
        self.phase != Phase::Idle
    }

    fn finish(&mut self, total: &mut Total) {
        if self.phase == Phase::Running {
            total.add_unfinished("nextest");
        }
    }
}

impl Nextest {
    fn progress(&mut self, text: &str, total: &mut Total) {
        if let Some(name) = passed_test(text) {
            self.tries.close_failure();
            total.seen().cases.record(&case_name(name), Pass);
        } else if let Some(name) = text.strip_prefix("SKIP [").and_then(name_after_time) {
            total.seen().cases.record(&case_name(name), Skip);
        } else if let Some(name) = failed_test(text) {
            self.tries.open_failure(&case_name(name));
            self.has_panicked = false;
        } else {
            if self.has_panicked || text.starts_with("Error: ") {
                self.tries.extend_failure(text);
            }
            self.has_panicked |= text.contains(" panicked at ");
        }
    }
}

fn case_name(printed: &str) -> String {
    printed.replacen(' ', "::", 1)
}

/// Reads `TRY 2 FAIL [   0.010s] (2/3) cart tests::subtracts`.
fn failed_test(text: &str) -> Option<&str> {
    let (status, rest) = text.split_once(" [")?;
    let failed = status.split(' ').any(|word| {
        word.ends_with("FAIL")
            || word.starts_with("SIG")
            || matches!(word, "TIMEOUT" | "TMT" | "ABORT" | "ABRT" | "SEGV")
    });
    if failed { name_after_time(rest) } else { None }
}

fn passed_test(text: &str) -> Option<&str> {
    let (status, rest) = text.split_once(" [")?;
    if status.ends_with("PASS") || status == "LEAK" { name_after_time(rest) } else { None }
}

fn name_after_time(text: &str) -> Option<&str> {
    let (_, name) = text.split_once("s] ").or(text.split_once(" ] "))?;
    match name.strip_prefix('(') {
        Some(progress) => Some(progress.split_once(") ")?.1),
        None => Some(name),
    }
}
