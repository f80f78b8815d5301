//! PHPUnit: the numbered failures and the closing counts, and the JUnit report that its probe asks for.

use std::mem::take;

use super::case::{Cases, Failure, Outcome};
use super::junit::{child, with_document};
use super::probes::Variable;
use super::tally::{Tally, Total, raise};
use super::text::{counted, number, numbered};
use crate::parse::patterns::pattern;

pub fn variables(folder: &str) -> Vec<Variable> {
    vec![Variable::AppendFolder("PHP_INI_SCAN_DIR", folder.into())]
}

#[derive(Default)]
pub struct Phpunit {
    run: Tally,
    is_running: bool,
    /// The last line showed progress that had not reached the last test.
    is_midway: bool,
    /// Risky and skipped tests are listed in the same way, under other headings.
    under_failures: bool,
    failure: Option<Failure>,
}

impl Phpunit {
    pub fn line(&mut self, line: &str, total: &mut Total) {
        if line.starts_with("PHPUnit ") && line.contains(" by Sebastian Bergmann") {
            self.is_running = true;
        } else if line == "An error occurred inside PHPUnit."
            || line.starts_with("Next PHPUnit\\TextUI\\")
        {
            *self = Self::default();
            total.add_broken();
        } else if let Some((passed, _)) =
            line.strip_prefix("OK (").and_then(counted).filter(|_| line.contains(" assertion"))
        {
            *self = Self::default();
            raise(&mut total.seen().passed, passed);
        } else if line.starts_with("Tests: ") && line.contains(", Assertions: ") {
            self.summary(line, total);
        } else if line == "No tests executed!" {
            *self = Self::default();
            total.seen();
        } else if self.is_running {
            self.report_line(line, total);
        }
    }

    fn report_line(&mut self, line: &str, total: &mut Total) {
        let was_midway = take(&mut self.is_midway);
        if line.starts_with("Time: ") && was_midway {
            total.trouble("PHPUnit stopped before its last test");
        } else if pattern!(r"^There w(?:as|ere) \d+ ").is_match(line) {
            self.run.cases.close(&mut self.failure);
            self.under_failures = pattern!(r"\d (?:error|failure)s?:$").is_match(line);
        } else if let Some(test) = numbered(line).filter(|_| self.under_failures) {
            self.run.cases.close(&mut self.failure);
            let name = case_name(test);
            self.run.name(&name);
            self.failure = Failure::of(&name);
        } else if let Some(failure) = &mut self.failure {
            failure.message.push(line);
        } else {
            self.is_midway =
                pattern!(r"^[.FESRIWDN]+(?: +\d+ / \d+ \( *\d\d?%\))?$").is_match(line);
        }
    }

    /// Reads `Tests: 8, Assertions: 5, Errors: 1, Failures: 3, Skipped: 1, Risky: 1.`
    fn summary(&mut self, line: &str, total: &mut Total) {
        self.run.cases.close(&mut self.failure);
        let mut run = take(self).run;
        for (label, count) in line.split(", ").filter_map(|part| part.split_once(": ")) {
            let count = number(count).map_or(0, |(count, _)| count);
            match label {
                "Tests" => run.passed = count,
                "Errors" | "Failures" => raise(&mut run.failed, count),
                "Skipped" | "Incomplete" => raise(&mut run.skipped, count),
                _ => {}
            }
        }
        run.passed = run.passed.saturating_sub(run.failed).saturating_sub(run.skipped);
        total.add_run(run);
    }

    pub fn finish(&mut self, total: &mut Total) {
        if self.is_running {
            total.add_unfinished("PHPUnit");
        }
    }
}

/// `Shop.CartTest.testRows[#1]` for `Shop\CartTest::testRows with data set #1 (2)`, or for `…::testRows#1`.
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

pub fn read_report(xml: &str) -> Result<Cases, String> {
    with_document(xml, |root| {
        let mut cases = Cases::default();
        for case in root.descendants().filter(|node| node.has_tag_name("testcase")) {
            let (Some(class), Some(test)) = (case.attribute("class"), case.attribute("name"))
            else {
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
                cases.record(
                    &name,
                    if child(case, "skipped").is_some() { Outcome::Skip } else { Outcome::Pass },
                );
            }
        }
        Ok(cases)
    })
}
