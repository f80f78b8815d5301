//! RSpec: its closing counts, and the commands after them that would run the failed examples again.

use super::case::{Cases, Failure};
use super::probes::Variable;
use super::tally::{Total, raise};
use super::text::{count_of, counted, numbered};
use crate::parse::patterns::pattern;

/// The probe serves Minitest too.
pub fn variables(folder: &str) -> Vec<Variable> {
    // Ruby splits the variable at every space, quoted or not.
    if folder.contains(char::is_whitespace) {
        return Vec::new();
    }
    vec![Variable::Append("RUBYOPT", format!("-r{folder}/probe.rb"))]
}

#[derive(Default)]
pub struct Rspec {
    under_failures: bool,
    failure: Option<Failure>,
    /// The failures' messages, by descriptions that lack the file.
    described: Cases,
    /// How many failed examples are yet to be listed.
    unlisted: u64,
}

impl Rspec {
    pub fn line(&mut self, indent: usize, text: &str, total: &mut Total) {
        if indent > 0 {
            return self.failure_line(indent, text);
        }
        self.described.close(&mut self.failure);
        self.under_failures = text == "Failures:";
        if let Some(command) = text.strip_prefix("rspec ").filter(|_| self.unlisted > 0) {
            self.failed_example(command, total);
        } else if let Some((all, rest)) = counted(text)
            && (rest.starts_with("example, ") || rest.starts_with("examples, "))
            && rest.contains(" failure")
        {
            let (failed, skipped) = (count_of(rest, "failure"), count_of(rest, "pending"));
            let tally = total.seen();
            raise(&mut tally.passed, all.saturating_sub(failed).saturating_sub(skipped));
            raise(&mut tally.failed, failed);
            raise(&mut tally.skipped, skipped);
            raise(&mut tally.broken, count_of(rest, "error"));
            self.unlisted = failed;
        }
    }

    fn failure_line(&mut self, indent: usize, text: &str) {
        if let Some(description) = numbered(text).filter(|_| self.under_failures && indent == 2) {
            self.described.close(&mut self.failure);
            self.failure = Failure::of(description);
        } else if let Some(failure) = &mut self.failure
            && !text.starts_with("Failure/Error:")
            && !text.starts_with("# ")
        {
            failure.message.push(text);
        }
    }

    /// Reads `./spec/cart_spec.rb:4 # Cart subtracts`. A shared example has `[1:2]` in place of its line.
    fn failed_example(&mut self, command: &str, total: &mut Total) {
        let Some(found) =
            pattern!(r"^'?(?:\./)?(.+?)(?::\d+|\[[\d:]+\])'? # (.*)").captures(command)
        else {
            return;
        };
        let (_, [file, description]) = found.extract();
        self.unlisted -= 1;
        total.seen().name(description);
        let message = self.described.message(description).unwrap_or_default();
        total.seen().cases.fail(&format!("{file} > {description}"), message);
    }
}
