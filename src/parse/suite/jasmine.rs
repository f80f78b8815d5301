//! Jasmine: the numbered failures, and the counts after them.

use std::mem::take;

use super::case::Failure;
use super::tally::{Tally, Total, raise};
use super::text::{count_of, counted, numbered};

#[derive(Default)]
pub struct Jasmine {
    run: Tally,
    under_failures: bool,
    failure: Option<Failure>,
}

impl Jasmine {
    pub fn line(&mut self, indent: usize, text: &str, total: &mut Total) {
        if indent > 0 {
            if let Some(failure) = self.failure.as_mut().filter(|_| text != "Message:") {
                failure.message.push(text);
            }
            return;
        }
        self.run.cases.close(&mut self.failure);
        if let Some(name) = numbered(text).filter(|_| self.under_failures) {
            self.run.name(name);
            self.failure = Failure::of(name);
            return;
        }
        self.under_failures = text == "Failures:";
        if text.starts_with("Suite error: ") {
            raise(&mut self.run.broken, 1);
        } else if text == "No specs found" {
            total.add_run(take(self).run);
        } else if text.starts_with("Incomplete: fit() or fdescribe() was found") {
            total.trouble("Jasmine ran only the specs under `fit` or `fdescribe`");
        } else if let Some((all, rest)) = counted(text)
            && (rest.starts_with("spec, ") || rest.starts_with("specs, "))
            && rest.contains(" failure")
        {
            let mut run = take(self).run;
            // An error of a suite is counted as a failure, but not as a spec.
            run.failed = count_of(rest, "failure").saturating_sub(run.broken);
            run.skipped = count_of(rest, "pending");
            run.passed = all.saturating_sub(run.failed).saturating_sub(run.skipped);
            total.add_run(run);
        }
    }
}
