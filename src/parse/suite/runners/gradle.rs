//! Gradle, which prints only the tests that failed. The others are in its reports.

use camino::Utf8Path;

use super::*;

pub const RUNNER: Runner =
    Runner { prepare, build_reports: Some(REPORTS), ..Runner::read_by::<Gradle>() };

const BUILD_FILES: [&str; 4] =
    ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
/// It has a folder for each test task.
const REPORT_FOLDER: &str = "build/test-results";
const REPORTS: BuildReports =
    BuildReports { build_files: &BUILD_FILES, folders: &[REPORT_FOLDER], depth: 1, merge };
const MAX_TASKS: usize = 10_000;

fn prepare(around: &Surroundings) -> Vec<Change> {
    // The rich console does not name the tasks that are up to date.
    let mut options = "-Dorg.gradle.console=plain".to_owned();
    if around.is_copy() {
        options += " -Dorg.gradle.continue=true";
    }
    vec![Change::Append("GRADLE_OPTS", options)]
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Build {
    /// Test tasks such as `:app:test` that did not run, since neither their inputs nor their
    /// reports had changed.
    up_to_date: Vec<String>,
    /// What Gradle counted itself, as it does for a task that fails.
    printed: Option<Box<Tally>>,
    found_no_tests: bool,
}

impl Build {
    pub fn add(&mut self, other: Self) {
        self.up_to_date.extend(other.up_to_date);
        if let Some(printed) = other.printed {
            self.printed.get_or_insert_default().add(*printed);
        }
        self.found_no_tests |= other.found_no_tests;
    }
}

impl Tally {
    /// Whether an old report belongs to a task that is up to date.
    pub fn vouches_for(&self, report: &Utf8Path, exists: fn(&Utf8Path) -> bool) -> bool {
        let (Some(folder), Some(module)) = (report.parent(), report.ancestors().nth(4)) else {
            return false;
        };
        self.gradle.up_to_date.iter().any(|task| {
            let mut parts = task.rsplit(':');
            folder.ends_with(format!("{REPORT_FOLDER}/{}", parts.next().unwrap_or_default()))
                && is_project(module, parts.next().unwrap_or_default(), exists)
        })
    }

    /// A build may have moved its reports to where their task cannot be told.
    pub fn may_vouch_for(&self, report: &Utf8Path) -> bool {
        !self.gradle.up_to_date.is_empty()
            && !report.ancestors().any(|folder| folder.ends_with(REPORT_FOLDER))
    }
}

/// The root project has no name in a task's path.
fn is_project(folder: &Utf8Path, name: &str, exists: fn(&Utf8Path) -> bool) -> bool {
    if !name.is_empty() {
        return folder.file_name() == Some(name);
    }
    let has_settings =
        |folder: &Utf8Path| BUILD_FILES[..2].iter().any(|file| exists(&folder.join(file)));
    has_settings(folder) || !folder.ancestors().any(has_settings)
}

/// Puts what Gradle's reports say in the place of what it printed.
fn merge(tally: Option<Tally>, reported: Result<Option<Tally>>) -> Result<Option<Tally>> {
    let Some(mut reported) = reported? else {
        return Ok(tally.filter(|tally| !lacks_reports(tally)));
    };
    let mut tally = tally.unwrap_or_default();
    // The reports of a task that failed may be somewhere else.
    if let Some(printed) = take(&mut tally.gradle).printed
        && reported.failed >= printed.failed
    {
        tally.passed = tally.passed.saturating_sub(printed.passed);
        tally.failed = tally.failed.saturating_sub(printed.failed);
        tally.skipped = tally.skipped.saturating_sub(printed.skipped);
        tally.failing.retain(|name| !printed.failing.contains(name));
        tally.cases.remove(&printed.failing);
    }
    tally.cases.refine(take(&mut reported.cases));
    tally.add(reported);
    Ok(Some(tally))
}

/// Whether nothing is known but that Gradle had no need to run a task.
fn lacks_reports(tally: &Tally) -> bool {
    let others = Tally { gradle: tally.gradle.clone(), ..Tally::default() };
    !tally.gradle.up_to_date.is_empty() && !tally.gradle.found_no_tests && *tally == others
}

#[derive(Default)]
struct Gradle {
    run: Tally,
    /// The task whose reason to fail is on the next line.
    failed_task: Option<String>,
}

impl Output for Gradle {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
        if indent > 0 && self.run.cases.has_open_failure() {
            return self.run.cases.extend_failure(text);
        }
        self.run.cases.close_failure();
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
            self.run.open_failure(test.replacen(" > ", ".", 1).trim_end_matches("()"));
        } else if let Some(task) = text.strip_prefix("Execution failed for task '") {
            self.failed_task = task.split('\'').next().map(str::to_owned);
        } else if let Some((all, rest)) = counted(text)
            && (rest.starts_with("tests completed, ") || rest.starts_with("test completed, "))
        {
            self.summary(all, rest, total);
        }
    }
}

impl Gradle {
    /// Reads what follows the number in `3 tests completed, 1 failed, 1 skipped`.
    fn summary(&mut self, all: u64, counts: &str, total: &mut Total) {
        let mut run = take(&mut self.run).with_counts(counts, &[]).out_of(all);
        if run.failed == 0 {
            run.cases = Cases::default();
        }
        run.gradle.printed = Some(Box::new(run.clone()));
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
