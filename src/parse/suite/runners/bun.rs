//! `bun test`: one count per line, closed by `Ran N tests across M files`.

use super::*;

pub const RUNNER: Runner = Runner { prepare, ..Runner::read_by::<Bun>() };

/// Bun loads no probe. It hides its passes from what it takes for an agent, and writes snapshots
/// outside CI.
fn prepare(around: &Surroundings) -> Vec<Change> {
    // A person's shell does not have it either.
    let mut changes = vec![Change::Remove("CLAUDECODE")];
    if !around.names_program("bun")
        && !around.has_any_file(&["bun.lock", "bun.lockb", "bunfig.toml"])
    {
        return changes;
    }
    if around.process.variable("AGENT").is_some_and(|value| value == "1") {
        changes.push(Change::Remove("AGENT"));
    }
    if around.process.variable("CI").is_none_or(|value| value.is_empty()) {
        changes.push(Change::Set("CI", "true"));
    }
    changes
}

#[derive(Default)]
struct Bun {
    run: Tally,
    file: String,
    /// Bun prints a failure's error before its name.
    error: Option<Message>,
    /// A long run repeats its failed and skipped tests at the end, without their files.
    is_repeating: bool,
    is_running: bool,
}

impl Output for Bun {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
        if let Some((count, label)) = counted(text) {
            match label {
                "pass" => self.run.passed = count,
                "fail" => self.run.failed = count,
                "skip" | "todo" => raise(&mut self.run.skipped, count),
                "filtered out" => self.run.deselected = count,
                "error" | "errors" => self.run.broken = count,
                "tests failed:" | "tests skipped:" | "tests todo:" => self.is_repeating = true,
                _ => {}
            }
        } else if indent > 0 {
            // Only the counts are indented.
        } else if text.starts_with("bun test v") {
            *self = Self { is_running: true, ..Self::default() };
        } else if text.starts_with("Bailed out after ") {
            total.stopped_early("Bun");
        } else if let Some(name) = text.strip_prefix("(fail) ").or(text.strip_prefix("✗ ")) {
            self.record(name, Fail);
        } else if let Some(name) = text.strip_prefix("(pass) ").or(text.strip_prefix("✓ ")) {
            self.record(name, Pass);
        } else if let Some(name) = text.strip_prefix("(skip) ").or(text.strip_prefix("(todo) ")) {
            self.record(name, Skip);
        } else if let Some(file) = text.strip_suffix(':').filter(|file| is_script_path(file)) {
            self.file = format!("{} > ", file.trim_start_matches("::group::"));
        } else if text.starts_with("error: regex \"") && text.contains(" matched 0 tests") {
            self.is_running = false;
            let (_, skipped) = text.rsplit_once("(skipping ").unwrap_or_default();
            raise(&mut total.seen().deselected, count_of(skipped, "test"));
        } else if let Some((_, rest)) = text.strip_prefix("Ran ").and_then(counted)
            && (rest.starts_with("test across ") || rest.starts_with("tests across "))
        {
            let mut run = take(self).run;
            // A file that does not load is counted both as an error and as a failure.
            let tests = run.failed.saturating_sub(run.broken);
            run.failed = tests.max(run.failed.min(run.failing.len() as u64));
            if run.passed == 0 && run.failed == 0 {
                // A run that bails out prints no counts.
                run.failed = run.failing.len() as u64;
            }
            total.add_run(run);
        } else if let Some(message) = &mut self.error {
            message.push(text);
        } else if self.is_running
            && text.split_once(": ").is_some_and(|(kind, _)| kind.ends_with("rror"))
        {
            self.error.insert(Message::default()).push(text.trim_start_matches("error: "));
        }
    }

    fn finish(&mut self, total: &mut Total) {
        if self.is_running && !self.file.is_empty() {
            total.add_unfinished("Bun");
        }
    }
}

impl Bun {
    fn record(&mut self, name: &str, outcome: Outcome) {
        let name = before_duration(name).unwrap_or(name);
        if outcome == Fail {
            self.run.name(name);
        }
        let error = self.error.take().unwrap_or_default();
        if !self.is_repeating {
            self.run.cases.report(&format!("{}{name}", self.file), outcome, &error.text);
        }
    }
}
