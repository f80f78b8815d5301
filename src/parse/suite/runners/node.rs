//! `node --test`: its closing counters, and the spec reporter. Its TAP is read in `tap`.
//!
//! Node reports a file that has no tests, or does not load, as a test named after the file.
//! That is neither a pass nor a failed test, so such results are taken off the counters.

use super::*;

pub const RUNNER: Runner = Runner {
    prepare,
    programs: &["node"],
    launch: |launch, _| launch.role = Role::Interpreter("NODE_OPTIONS"),
    without_noise,
    ..Runner::read_by::<Spec>()
};

/// Each takes a search through all the tests.
const MOST_EXPLAINED: usize = 500;

/// The lines from `tests 3` to `duration_ms 52.1`.
#[derive(Default)]
pub struct Counters(Tally);

impl Counters {
    /// Takes a line without its `# ` or `ℹ `. Returns whether it was the last counter.
    pub fn read(&mut self, text: &str) -> bool {
        let Some((label, value)) = text.split_once(' ') else {
            return false;
        };
        match (label, value.parse()) {
            ("tests", Ok(_)) => self.0 = Tally::default(),
            ("pass", Ok(count)) => self.0.passed = count,
            ("fail" | "cancelled", Ok(count)) => self.0.count(Fail, count),
            ("skipped" | "todo", Ok(count)) => self.0.count(Skip, count),
            _ => {}
        }
        label == "duration_ms"
    }

    pub fn tally(self, mut results: Results) -> Tally {
        let mut run = self.0;
        run.passed = run.passed.saturating_sub(results.files.passed);
        run.failed = run.failed.saturating_sub(results.files.failed);
        run.broken = results.files.failed;
        // The counters also count each test above a failed subtest.
        if results.tests.failed > 0 {
            run.failed = run.failed.min(results.tests.failed);
        }
        run.cases = results.take_cases();
        run.failing = results.tests.failing;
        run
    }
}

#[derive(Default)]
struct Spec {
    results: Results,
    counters: Counters,
    /// The last line was `test at FILE`, which heads a failure repeated after the counters.
    repeating: bool,
    /// The title of that failure, and its lines so far.
    repeated: Option<(String, Message)>,
    explained: usize,
}

impl Output for Spec {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
        let repeating = take(&mut self.repeating);
        match &mut self.repeated {
            Some((_, message)) if indent > 0 => message.push(without_quotes(text)),
            _ => self.finish(total),
        }
        if text.starts_with("test at ") {
            self.repeating = true;
        } else if text.starts_with("Could not find '") {
            total.seen();
        } else if let Some(counter) = text.strip_prefix("ℹ ") {
            if indent == 0 && self.counters.read(counter) {
                let state = take(self);
                total.add_run(state.counters.tally(state.results));
            }
        } else if let Some(name) = skipped_test(text) {
            if !repeating {
                self.results.record(indent, name, Skip);
            }
        } else if let Some(name) = text.strip_prefix("✔ ").and_then(before_duration) {
            self.results.record(indent, name, Pass);
        } else if let Some(name) = text.strip_prefix("✖ ").and_then(before_duration) {
            if repeating {
                self.repeated = Some((name.to_owned(), Message::default()));
            } else {
                self.results.record(indent, name, Fail);
            }
        }
    }

    fn finish(&mut self, total: &mut Total) {
        if let Some((title, message)) = self.repeated.take()
            && total.is_recognised()
            && self.explained < MOST_EXPLAINED
        {
            self.explained += 1;
            total.seen().cases.explain(&title, &message.text);
        }
    }
}

/// Reads `﹣ slow (1.9ms) # SKIP`. A todo test has the mark of its result, and any reason may follow
/// the `#`.
fn skipped_test(text: &str) -> Option<&str> {
    if before_duration(text).is_some() {
        return None;
    }
    let (result, _) = text.strip_prefix(['﹣', '✔', '✖', '⚠'])?.rsplit_once(" # ")?;
    before_duration(result.trim_start())
}

/// The probe serves every runner that Node runs.
fn prepare(around: &Surroundings) -> Vec<Change> {
    let preload = serde_json::Value::from(format!("{}/preload.cjs", around.probe_folder));
    vec![
        Change::Write("preload.cjs", include_str!("../probes/preload.cjs").into()),
        Change::Append("NODE_OPTIONS", format!("--require {preload}")),
    ]
}

/// A failed run ends with stack frames of Node's own, and nine counters.
fn without_noise(output: String) -> String {
    if !pattern!(r"(?m)^(?:#|ℹ) duration_ms \d").is_match(&output)
        || !pattern!(r"(?m)^(?:#|ℹ) (?:fail|cancelled) [1-9]").is_match(&output)
    {
        return output;
    }
    let noise = pattern!(
        r"^\s*(?:(?:#|ℹ) (?:tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) [\d.]+$",
        r"|# Subtest: |ok \d+ |✔ |---$|\.\.\.$|1\.\.\d+$|TAP version |(?:duration_ms|type|failureType): ",
        r"|code: 'ERR_TEST_FAILURE'|(?:at )?(?:async )?(?:Promise\.all \(index|new Promise \()",
        r"|.*\bnode:(?:internal/|async_hooks))",
    );
    let lines = output.lines().filter(|line| !line.trim().is_empty() && !noise.is_match(line));
    Vec::from_iter(lines).join("\n")
}
