//! Gradle, which prints only the tests that failed. The others are in its reports.

use std::mem::take;

use camino::Utf8Path;

use super::case::{Cases, Failure};
use super::probes::Variable;
use super::tally::{Tally, Total, raise};
use super::text::counted;

pub const BUILD_FILES: [&str; 4] =
    ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
/// It has a folder for each test task.
pub const REPORT_FOLDER: &str = "build/test-results";
const MAX_TASKS: usize = 10_000;

pub fn variables(is_copy: bool) -> Vec<Variable> {
    // The rich console does not name the tasks that are up to date.
    let mut options = "-Dorg.gradle.console=plain".to_owned();
    if is_copy {
        options += " -Dorg.gradle.continue=true";
    }
    vec![Variable::Append("GRADLE_OPTS", options)]
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Build {
    /// Test tasks such as `:app:test` that did not run, since neither their inputs nor their reports had changed.
    up_to_date: Vec<String>,
    /// What Gradle counted itself, as it does for a task that fails.
    passed: u64,
    failed: u64,
    skipped: u64,
    failing: Vec<String>,
    found_no_tests: bool,
}

impl Build {
    pub fn add(&mut self, other: Self) {
        self.up_to_date.extend(other.up_to_date);
        raise(&mut self.passed, other.passed);
        raise(&mut self.failed, other.failed);
        raise(&mut self.skipped, other.skipped);
        self.failing.extend(other.failing);
        self.found_no_tests |= other.found_no_tests;
    }

    pub fn has_task_up_to_date(&self) -> bool {
        !self.up_to_date.is_empty()
    }

    /// Whether an old report belongs to a task that is up to date.
    pub fn vouches_for(&self, report: &Utf8Path, exists: &dyn Fn(&Utf8Path) -> bool) -> bool {
        self.up_to_date.iter().any(|task| {
            let mut parts = task.rsplit(':');
            let (name, project) =
                (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
            let is_of_task = report
                .parent()
                .is_some_and(|folder| folder.ends_with(format!("{REPORT_FOLDER}/{name}")));
            is_of_task
                && report
                    .ancestors()
                    .nth(4)
                    .is_some_and(|module| is_project(module, project, exists))
        })
    }
}

pub fn is_moved(report: &Utf8Path) -> bool {
    !report.ancestors().any(|folder| folder.ends_with(REPORT_FOLDER))
}

/// The root project has no name in a task's path.
fn is_project(folder: &Utf8Path, name: &str, exists: &dyn Fn(&Utf8Path) -> bool) -> bool {
    if !name.is_empty() {
        return folder.file_name() == Some(name);
    }
    let has_settings =
        |folder: &Utf8Path| BUILD_FILES[..2].iter().any(|file| exists(&folder.join(file)));
    has_settings(folder) || !folder.ancestors().any(has_settings)
}

/// Puts what Gradle's reports say in the place of what it printed.
pub fn complete(tally: &mut Tally, mut reported: Tally) {
    let printed = take(&mut tally.gradle);
    // The reports of a task that failed may be somewhere else.
    if reported.failed >= printed.failed {
        tally.passed = tally.passed.saturating_sub(printed.passed);
        tally.failed = tally.failed.saturating_sub(printed.failed);
        tally.skipped = tally.skipped.saturating_sub(printed.skipped);
        tally.failing.retain(|name| !printed.failing.contains(name));
        tally.cases.remove(&printed.failing);
    }
    tally.cases.refine(take(&mut reported.cases));
    tally.add(reported);
}

/// Whether nothing is known but that Gradle had no need to run a task.
pub fn lacks_reports(tally: &Tally) -> bool {
    let others = Tally { gradle: tally.gradle.clone(), ..Tally::default() };
    tally.gradle.has_task_up_to_date() && !tally.gradle.found_no_tests && *tally == others
}

#[derive(Default)]
pub struct Gradle {
    run: Tally,
    failure: Option<Failure>,
    /// The task whose reason to fail is on the next line.
    failed_task: Option<String>,
}

impl Gradle {
    pub fn line(&mut self, indent: usize, text: &str, total: &mut Total) {
        match &mut self.failure {
            Some(failure) if indent > 0 => return failure.message.push(text),
            _ => self.run.cases.close(&mut self.failure),
        }
        if let Some(task) = self.failed_task.take() {
            return task_failure(&task, text, total);
        }
        if indent > 0 {
            // Gradle indents what tests print.
        } else if let Some(task) =
            text.strip_prefix("> Task ").or(text.starts_with(':').then_some(text))
        {
            task_line(task, total);
        } else if let Some(test) = text.strip_suffix(" FAILED").filter(|test| test.contains(" > "))
        {
            let name = test.replacen(" > ", ".", 1);
            self.run.name(name.trim_end_matches("()"));
            self.failure = Failure::of(name.trim_end_matches("()"));
        } else if let Some(task) = text.strip_prefix("Execution failed for task '") {
            self.failed_task = task.split('\'').next().map(str::to_owned);
        } else if let Some((all, rest)) = counted(text)
            && (rest.starts_with("tests completed, ") || rest.starts_with("test completed, "))
        {
            self.summary(all, rest, total);
        }
    }

    /// Reads what follows the number in `3 tests completed, 1 failed, 1 skipped`.
    fn summary(&mut self, all: u64, counts: &str, total: &mut Total) {
        let mut run = take(&mut self.run);
        for (count, label) in counts.split(',').filter_map(counted) {
            match label {
                "failed" => run.failed = count,
                "skipped" => run.skipped = count,
                _ => {}
            }
        }
        run.passed = all.saturating_sub(run.failed).saturating_sub(run.skipped);
        if run.failed == 0 {
            run.cases = Cases::default();
        }
        let failing = run.failing.clone();
        run.gradle = Build {
            passed: run.passed,
            failed: run.failed,
            skipped: run.skipped,
            failing,
            ..Build::default()
        };
        total.add_run(run);
    }
}

fn task_line(text: &str, total: &mut Total) {
    let Some((task, state)) = text.split_once(' ') else {
        return;
    };
    let name = task.rsplit(':').next().unwrap_or_default();
    if name != "test" && !name.ends_with("Test") && !name.ends_with("Tests") {
        return;
    }
    match state {
        "UP-TO-DATE" | "FROM-CACHE" if total.seen().gradle.up_to_date.len() < MAX_TASKS => {
            total.seen().gradle.up_to_date.push(task.to_owned());
        }
        "NO-SOURCE" => total.seen().gradle.found_no_tests = true,
        _ => {}
    }
}

fn task_failure(task: &str, reason: &str, total: &mut Total) {
    if task.contains(":compile") {
        total.add_broken();
    } else if reason.contains("'Gradle Test Executor ") {
        total.add_unfinished("Gradle's test process");
    } else if !reason.starts_with("> There were failing tests") {
        total.trouble(&format!("the Gradle task {task} failed"));
    }
}
