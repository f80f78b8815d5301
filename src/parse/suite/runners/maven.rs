//! Maven Surefire and Failsafe, versions 2 and 3: one closing `Tests run:` line per module.

use super::*;

pub const RUNNER: Runner = Runner {
    prepare,
    programs: &["mvn"],
    launch,
    build_reports: Some(REPORTS),
    ..Runner::read_by::<Maven>()
};

/// Maven prints no test that passed, and always writes them here.
const REPORTS: BuildReports = BuildReports {
    build_files: &["pom.xml"],
    folders: &["target/surefire-reports", "target/failsafe-reports"],
    depth: 0,
    merge,
};

fn merge(printed: Option<Tally>, reported: Result<Option<Tally>>) -> Result<Option<Tally>> {
    // `mvn -q` prints nothing when all is well.
    let Some(mut tally) = printed else {
        return reported;
    };
    tally.cases.refine(reported.unwrap_or_default().unwrap_or_default().cases);
    Ok(Some(tally))
}

/// For the wrapper script, which the launcher does not reach. Maven reads the variable since 3.9.
fn prepare(around: &Surroundings) -> Vec<Change> {
    Vec::from_iter(around.is_copy().then(|| Change::Append("MAVEN_ARGS", "--fail-at-end".into())))
}

/// Of several ways to fail, `--fail-fast` wins.
fn launch(launch: &mut Launch, around: &Surroundings) {
    if around.is_copy() {
        launch.remove(&["-ff", "--fail-fast"]);
        if !launch.has_option(&["-fn", "--fail-never"]) {
            launch.arguments.insert(0, "--fail-at-end".into());
        }
    }
}

#[derive(Default)]
struct Maven {
    run: Tally,
    /// The class that last reported, while its module has not closed.
    class: Option<String>,
    /// The failed test whose exception is on the next line.
    failure: Option<String>,
}

impl Output for Maven {
    fn line(&mut self, Printed { line, .. }: Printed, total: &mut Total) {
        // Old versions of Surefire print without a log level.
        let logged =
            ["[INFO] ", "[WARNING] ", "[ERROR] "].iter().find_map(|level| line.strip_prefix(level));
        let text = logged.unwrap_or(line);
        if let Some(test) = self.failure.take() {
            self.run.cases.fail(&test, text);
        }
        if let Some(counts) = text.strip_prefix("Tests run: ") {
            // A line with a time is about one class, and is part of the closing line.
            match counts.split_once("Time elapsed") {
                Some((_, rest)) => {
                    self.class = Some(rest.split_once("- in ").unwrap_or_default().1.to_owned())
                }
                None => self.summary(counts, total),
            }
        } else if text.ends_with("<<< FAILURE!") || text.ends_with("<<< ERROR!") {
            if let Some((name, _)) = text.split_once(" Time elapsed") {
                self.failed_test(name.trim_end_matches([' ', '-']), total);
            }
        } else if let Some(message) = logged {
            build_message(message, total);
        }
    }

    fn finish(&mut self, total: &mut Total) {
        if self.class.is_some() {
            total.add_unfinished("Surefire");
        }
    }
}

impl Maven {
    fn failed_test(&mut self, printed: &str, total: &mut Total) {
        let class = self.class.as_deref().unwrap_or_default();
        if printed == class {
            total.trouble("a test class failed outside its tests");
        }
        // Surefire 2 prints `adds(CartTest)` for JUnit 4 and `adds` for JUnit 5; Surefire 3 prints
        // `CartTest.adds`.
        let name = match printed.strip_suffix(&format!("({class})")) {
            Some(method) => format!("{class}.{method}"),
            None if printed.starts_with(class) || printed.contains('.') => printed.to_owned(),
            None => format!("{class}.{printed}"),
        };
        self.run.name(&name);
        self.failure = Some(name);
    }

    /// Reads `4, Failures: 1, Errors: 1, Skipped: 1`. An error is a test that threw.
    fn summary(&mut self, text: &str, total: &mut Total) {
        let Some((all, counts)) = number(text) else {
            return;
        };
        let mut run = take(self).run.with_counts(counts, &[("errors", Fail)]).out_of(all);
        // The failed tries of a test that passed in the end are printed like any failure.
        if run.failed == 0 || text.contains("Flakes: ") {
            run.cases = Cases::default();
        }
        if text.contains("Failures: ") {
            total.add_run(run);
        }
    }
}

fn build_message(message: &str, total: &mut Total) {
    if matches!(message, "No tests to run." | "Tests are skipped.") {
        total.seen();
    } else if message == "COMPILATION ERROR :" {
        total.add_broken();
    } else if message.starts_with("Crashed tests:") || message.contains("The forked VM terminated")
    {
        if total.seen().broken == 0 {
            total.add_unfinished("Surefire");
        }
    } else if message.ends_with(". SKIPPED") {
        total.trouble("Maven left out a module");
    } else if let Some(goal) = message.strip_prefix("Failed to execute goal ")
        && !["-surefire-", "-failsafe-", "-compiler-"].iter().any(|plugin| goal.contains(plugin))
    {
        total.trouble("a Maven goal other than the tests failed");
    }
}
