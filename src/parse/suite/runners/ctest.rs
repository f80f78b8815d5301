//! CTest: one line for each test. What a test prints is CTest's to judge, even if it is another
//! runner's output.

use std::collections::BTreeMap;

use super::*;

pub const RUNNER: Runner = Runner {
    prepare: |_| vec![Change::Default(SHOW_FAILURES, "1".into())],
    programs: &["ctest", "cmake", "meson"],
    launch,
    ..Runner::read_by::<Ctest>()
};

const MAX_TESTS: usize = 200_000;

const SHOW_FAILURES: &str = "CTEST_OUTPUT_ON_FAILURE";

fn launch(launch: &mut Launch, around: &Surroundings) {
    if launch.program != "ctest" {
        return launch.variables.push((SHOW_FAILURES, "1".into()));
    }
    if around.is_copy() {
        launch.remove(&["--stop-on-failure"]);
    }
    launch.arguments.insert(0, "--output-on-failure".into());
}

#[derive(Default)]
struct Ctest {
    has_project: bool,
    is_running: bool,
    /// By the test's number. With `--repeat`, its last result counts.
    tests: BTreeMap<u64, Test>,
    latest: u64,
    is_midway: bool,
}

struct Test {
    name: String,
    status: String,
    /// What it printed, from the first line that tells of a failure.
    output: Option<Message>,
    /// The output has come to the next heading of the test's own framework.
    is_explained: bool,
}

impl Output for Ctest {
    fn line(&mut self, Printed { text, .. }: Printed, total: &mut Total) {
        if !self.is_running {
            self.has_project |= text.starts_with("Test project ");
            self.is_running = self.has_project && pattern!(r"^Start +\d+: \S").is_match(text);
            if text == "No tests were found!!!" {
                total.seen();
            }
            return;
        }
        let result = pattern!(
            r"^(?:(\d+)/(\d+) +)?Test +#(\d+): (.+?) \.*(?:\*\*\*| +)(Passed|Failed|Skipped|Not Run|Timeout|Exception)(.*?) +[\d.]+ sec$"
        );
        if let Some(found) = result.captures(text)
            && self.tests.len() < MAX_TESTS
        {
            if let (Some(ended), Some(all)) = (found.get(1), found.get(2)) {
                self.is_midway = ended.as_str() != all.as_str();
            }
            self.latest = found[3].parse().unwrap_or_default();
            let status = format!("{}{}", &found[5], &found[6]);
            self.tests.insert(
                self.latest,
                Test { name: found[4].to_owned(), status, output: None, is_explained: false },
            );
        } else if pattern!(r"^\d+% tests passed").is_match(text) || text == "No tests were found!!!"
        {
            self.summary(total);
        } else if let Some(test) = self.tests.get_mut(&self.latest)
            && !text.starts_with("Start ")
        {
            test.printed(text);
        }
    }

    fn claims(&self, _: Printed) -> bool {
        self.is_running
    }

    fn finish(&mut self, total: &mut Total) {
        if !self.tests.is_empty() {
            total.add_unfinished("CTest");
        }
    }
}

impl Ctest {
    fn summary(&mut self, total: &mut Total) {
        let state = take(self);
        let mut run = Tally::default();
        if state.is_midway {
            total.stopped_early("CTest");
        }
        for Test { name, status, output, .. } in state.tests.into_values() {
            match status.as_str() {
                "Passed" => run.report(&name, Pass, ""),
                "Skipped" | "Not Run (Disabled)" => run.report(&name, Skip, ""),
                // Its program was not built, or its fixture failed.
                "Not Run" => raise(&mut run.broken, 1),
                _ => run.report(&name, Fail, &output.map_or(status, |output| output.text)),
            }
        }
        total.add_run(run);
    }
}

impl Test {
    fn printed(&mut self, text: &str) {
        match &mut self.output {
            Some(_) if self.is_explained || text.starts_with(['[', '=']) => {
                self.is_explained = true
            }
            Some(message) => gtest::extend_message(message, text),
            // GoogleTest and Catch2 give the place on a line of its own.
            None if text.ends_with(": Failure") || text.ends_with(": FAILED:") => {
                self.output = Some(Message::default())
            }
            None if text.contains("Assertion") || text.contains("ERROR: ") => {
                self.output.insert(Message::default()).push(text);
            }
            None => {}
        }
    }
}
