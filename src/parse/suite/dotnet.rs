//! `dotnet test`: the summaries of VSTest and of Microsoft.Testing.Platform, and VSTest's TRX report.

use std::collections::HashMap;
use std::mem::take;

use super::case::{Cases, Failure, Outcome};
use super::junit::with_document;
use super::tally::{Tally, Total, raise};
use super::text::number;
use crate::parse::patterns::pattern;

#[derive(Default)]
pub struct Dotnet {
    run: Tally,
    failure: Option<Failure>,
    /// Inside a summary that has one count per line.
    is_counting: bool,
    has_build_error: bool,
}

impl Dotnet {
    pub fn line(&mut self, indent: usize, text: &str, total: &mut Total) {
        if self.is_counting && (indent > 0 || text.starts_with("Total tests: ")) {
            return self.count(text, total);
        }
        self.is_counting = false;
        if let Some((outcome, name)) = test_result(indent, text) {
            self.run.cases.close(&mut self.failure);
            self.run.cases.record(name, outcome);
            if outcome == Outcome::Fail {
                self.run.name(name);
                self.failure = Failure::of(name);
            }
        } else if let Some(counts) = one_line_summary(text) {
            self.close(total);
            counts.split(", ").for_each(|part| self.count(part, total));
        } else if matches!(text, "Test Run Successful." | "Test Run Failed.")
            || text.starts_with("Test run summary: ")
        {
            self.close(total);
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
        } else if let Some(failure) = self.failure.as_mut().filter(|_| text != "Error Message:") {
            failure.message.push(text);
        }
    }

    fn close(&mut self, total: &mut Total) {
        self.run.cases.close(&mut self.failure);
        total.seen().add(take(&mut self.run));
    }

    /// Reads `Failed:     1`.
    fn count(&self, text: &str, total: &mut Total) {
        let Some((label, (count, _))) = text
            .split_once(':')
            .and_then(|(label, rest)| Some((label, number(rest.trim_start())?)))
        else {
            return;
        };
        match label {
            "Passed" | "succeeded" => raise(&mut total.seen().passed, count),
            "Failed" | "failed" => raise(&mut total.seen().failed, count),
            "Skipped" | "skipped" => raise(&mut total.seen().skipped, count),
            "error" => raise(&mut total.seen().broken, count),
            _ => {}
        }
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
        (2, "Passed") | (0, "passed") => Outcome::Pass,
        (2, "Failed") | (0, "failed") => Outcome::Fail,
        (2, "Skipped") | (0, "skipped") => Outcome::Skip,
        _ => return None,
    };
    match pattern!(r" [\[(](?:< )?(?:\d+ ?(?:ms|s|m|h) ?)+[\])]$").find(rest) {
        Some(time) => Some((outcome, &rest[..time.start()])),
        // A result may lack a time, but so does a sentence such as `Failed to restore`.
        None => (indent == 2 && !rest.split('(').next()?.contains(' ')).then_some((outcome, rest)),
    }
}

pub fn read_trx(xml: &str) -> Result<Cases, String> {
    with_document(xml, |root| {
        let methods = root.descendants().filter(|node| node.has_tag_name("TestMethod"));
        let classes: HashMap<&str, &str> = methods
            .filter_map(|method| {
                Some((method.parent()?.attribute("id")?, method.attribute("className")?))
            })
            .collect();
        let mut cases = Cases::default();
        for result in root.descendants().filter(|node| node.has_tag_name("UnitTestResult")) {
            let test = result.attribute("testName").unwrap_or_default();
            // xUnit has the class in a test's name, unlike MSTest and NUnit.
            let name = match result.attribute("testId").and_then(|id| classes.get(id)) {
                Some(class) if !test.starts_with(class) => format!("{class}.{test}"),
                _ => test.to_owned(),
            };
            let message = result.descendants().find(|node| node.has_tag_name("Message"));
            match result.attribute("outcome") {
                Some("Passed") => cases.record(&name, Outcome::Pass),
                Some("Failed" | "Error" | "Timeout" | "Aborted") => {
                    cases.fail(&name, message.and_then(|node| node.text()).unwrap_or_default());
                }
                _ => cases.record(&name, Outcome::Skip),
            }
        }
        Ok(cases)
    })
}
