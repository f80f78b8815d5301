//! `dotnet test`: the summaries of VSTest and of Microsoft.Testing.Platform, and VSTest's TRX
//! report.

use super::*;

pub const RUNNER: Runner = Runner {
    programs: &["dotnet"],
    launch,
    probe_report: Some((".trx", |xml, _| with_document(xml, read_trx).ok())),
    ..Runner::read_by::<Dotnet>()
};

#[derive(Default)]
struct Dotnet {
    run: Tally,
    /// Inside a summary that has one count per line.
    is_counting: bool,
    has_build_error: bool,
}

impl Output for Dotnet {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
        if self.is_counting && (indent > 0 || text.starts_with("Total tests: ")) {
            return count(text, total);
        }
        self.is_counting = false;
        if let Some((outcome, name)) = test_result(indent, text) {
            self.run.cases.close_failure();
            self.run.cases.record(name, outcome);
            if outcome == Fail {
                self.run.open_failure(name);
            }
        } else if let Some(counts) = one_line_summary(text) {
            total.seen().add(take(&mut self.run));
            counts.split(", ").for_each(|part| count(part, total));
        } else if matches!(text, "Test Run Successful." | "Test Run Failed.")
            || text.starts_with("Test run summary: ")
        {
            total.seen().add(take(&mut self.run));
            self.is_counting = true;
        } else if text.starts_with("Test Run Aborted") {
            total.add_unfinished("dotnet test");
        } else if text.starts_with("No test is available in ")
            || text.starts_with("No test matches the given ")
        {
            total.seen();
        } else if text.ends_with("proj]") && text.contains(": error ") {
            if !std::mem::replace(&mut self.has_build_error, true) {
                total.add_broken();
            }
        } else if text != "Error Message:" {
            self.run.cases.extend_failure(text);
        }
    }
}

/// Reads `Failed:     1`.
fn count(text: &str, total: &mut Total) {
    match labelled(text) {
        Some((count, "Passed" | "succeeded")) => total.seen().count(Pass, count),
        Some((count, "Failed" | "failed")) => total.seen().count(Fail, count),
        Some((count, "Skipped" | "skipped")) => total.seen().count(Skip, count),
        Some((count, "error")) => raise(&mut total.seen().broken, count),
        _ => {}
    }
}

fn one_line_summary(text: &str) -> Option<&str> {
    let verdict =
        ["Passed!", "Failed!", "Skipped!"].iter().find_map(|verdict| text.strip_prefix(verdict));
    verdict
        .and_then(|rest| rest.trim_start().strip_prefix("- "))
        .or(text.strip_prefix("Test summary: total: "))
}

/// Reads VSTest's `  Failed Shop.CartTests.Adds [3 ms]`, and the platform's `failed Adds (3ms)`.
fn test_result(indent: usize, text: &str) -> Option<(Outcome, &str)> {
    let (word, rest) = text.split_once(' ')?;
    let outcome = match (indent, word) {
        (2, "Passed") | (0, "passed") => Pass,
        (2, "Failed") | (0, "failed") => Fail,
        (2, "Skipped") | (0, "skipped") => Skip,
        _ => return None,
    };
    match pattern!(r" [\[(](?:< )?(?:\d+ ?(?:ms|s|m|h) ?)+[\])]$").find(rest) {
        Some(time) => Some((outcome, &rest[..time.start()])),
        // A result may lack a time, but so does a sentence such as `Failed to restore`.
        None => (indent == 2 && !rest.split('(').next()?.contains(' ')).then_some((outcome, rest)),
    }
}

fn read_trx(root: Node) -> Cases {
    let classes: HashMap<&str, &str> = elements(root, "TestMethod")
        .filter_map(|method| {
            Some((method.parent()?.attribute("id")?, method.attribute("className")?))
        })
        .collect();
    let mut cases = Cases::default();
    for result in elements(root, "UnitTestResult") {
        let test = result.attribute("testName").unwrap_or_default();
        // xUnit has the class in a test's name, unlike MSTest and NUnit.
        let name = match result.attribute("testId").and_then(|id| classes.get(id)) {
            Some(class) if !test.starts_with(class) => format!("{class}.{test}"),
            _ => test.to_owned(),
        };
        let outcome = match result.attribute("outcome") {
            Some("Passed") => Pass,
            Some("Failed" | "Error" | "Timeout" | "Aborted") => Fail,
            _ => Skip,
        };
        let message = elements(result, "Message").next().and_then(|node| node.text());
        cases.report(&name, outcome, message.unwrap_or_default());
    }
    cases
}

/// MSBuild takes its properties from the environment. Whatever else the run is to write must stay
/// where it was.
fn launch(launch: &mut Launch, around: &Surroundings) {
    let own_report = ["--logger", "-l", "--collect", "--results-directory", "--settings", "-s"];
    let variables =
        [("VSTestLogger", "trx".into()), ("VSTestResultsDirectory", around.probe_folder.into())];
    if launch.argument(0) != "test" {
        launch.role = Role::Other;
    } else if !launch.has_option(&own_report)
        && variables.iter().all(|(name, _)| around.process.variable(name).is_none())
    {
        launch.variables.extend(variables);
    }
}
