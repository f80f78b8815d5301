//! PHPUnit: the numbered failures and the closing counts, and the JUnit report that its probe asks
//! for.

use super::*;

pub const RUNNER: Runner = Runner {
    prepare,
    probe_report: Some((".phpunit.xml", |xml, _| with_document(xml, read_report).ok())),
    ..Runner::read_by::<Phpunit>()
};

/// PHP reads every `.ini` file in the folders that it scans.
fn prepare(around: &Surroundings) -> Vec<Change> {
    let folder = around.probe_folder;
    vec![
        Change::Write("probe.php", include_str!("../probes/probe.php").into()),
        Change::Write("probe.ini", format!("auto_prepend_file = '{folder}/probe.php'\n")),
        Change::AppendFolder("PHP_INI_SCAN_DIR", folder.into()),
    ]
}

#[derive(Default)]
struct Phpunit {
    run: Tally,
    is_running: bool,
    /// The last line showed progress that had not reached the last test.
    is_midway: bool,
    /// Risky and skipped tests are listed in the same way, under other headings.
    under_failures: bool,
}

impl Output for Phpunit {
    fn line(&mut self, Printed { line, .. }: Printed, total: &mut Total) {
        if line.starts_with("PHPUnit ") && line.contains(" by Sebastian Bergmann") {
            self.is_running = true;
        } else if line == "An error occurred inside PHPUnit."
            || line.starts_with("Next PHPUnit\\TextUI\\")
        {
            *self = Self::default();
            total.add_broken();
        } else if let Some((passed, _)) = line.strip_prefix("OK (").and_then(counted)
            && line.contains(" assertion")
        {
            *self = Self::default();
            total.seen().count(Pass, passed);
        } else if line.starts_with("Tests: ") && line.contains(", Assertions: ") {
            let run = take(self).run.with_counts(line, &[("errors", Fail), ("incomplete", Skip)]);
            total.add_run(run.out_of(count_of(line, "Tests")));
        } else if line == "No tests executed!" {
            *self = Self::default();
            total.seen();
        } else if self.is_running {
            self.report_line(line, total);
        }
    }

    fn finish(&mut self, total: &mut Total) {
        if self.is_running {
            total.add_unfinished("PHPUnit");
        }
    }
}

impl Phpunit {
    fn report_line(&mut self, line: &str, total: &mut Total) {
        let was_midway = take(&mut self.is_midway);
        if line.starts_with("Time: ") && was_midway {
            total.stopped_early("PHPUnit");
        } else if pattern!(r"^There w(?:as|ere) \d+ ").is_match(line) {
            self.run.cases.close_failure();
            self.under_failures = pattern!(r"\d (?:error|failure)s?:$").is_match(line);
        } else if self.under_failures
            && let Some(test) = numbered(line)
        {
            self.run.open_failure(&case_name(test));
        } else if self.run.cases.has_open_failure() {
            self.run.cases.extend_failure(line);
        } else {
            self.is_midway =
                pattern!(r"^[.FESRIWDN]+(?: +\d+ / \d+ \( *\d\d?%\))?$").is_match(line);
        }
    }
}

/// `Shop.CartTest.testRows[#1]` for `Shop\CartTest::testRows with data set #1
/// (2)`, or for `…::testRows#1`.
fn case_name(printed: &str) -> String {
    let parts = pattern!(
        r#"^([\w\\]+)::(\w+)(?:(?: with data set )?(#\d+)| with data set "(.*?)"(?: \(|$)|@(.*?)(?: with data \(|$))?"#
    );
    let Some(found) = parts.captures(printed) else {
        return printed.to_owned();
    };
    let row = found
        .iter()
        .skip(3)
        .flatten()
        .next()
        .map_or(String::new(), |row| format!("[{}]", row.as_str()));
    format!("{}.{}{row}", found[1].replace('\\', "."), &found[2])
}

fn read_report(root: Node) -> Cases {
    let mut cases = Cases::default();
    for case in elements(root, "testcase") {
        let (Some(class), Some(test)) = (case.attribute("class"), case.attribute("name")) else {
            continue;
        };
        let name = case_name(&format!("{class}::{test}"));
        // PHPUnit 9 reports a risky test as an error, although it passes.
        let error = child(case, "error")
            .filter(|error| !error.attribute("type").unwrap_or_default().contains("Risky"));
        if let Some(problem) = child(case, "failure").or(error) {
            // The first line names the test.
            cases.fail(
                &name,
                problem.text().and_then(|text| text.split_once('\n')).unwrap_or_default().1,
            );
        } else {
            cases.record(&name, if child(case, "skipped").is_some() { Skip } else { Pass });
        }
    }
    cases
}
