//! RSpec: its closing counts, and the commands after them that would run the failed examples again.

use super::*;

pub const RUNNER: Runner = Runner { prepare, ..Runner::read_by::<Rspec>() };

/// The probe serves Minitest too.
fn prepare(around: &Surroundings) -> Vec<Change> {
    // Ruby splits the variable at every space, quoted or not.
    if around.probe_folder.contains(char::is_whitespace) {
        return Vec::new();
    }
    vec![
        Change::Write("probe.rb", include_str!("../probes/probe.rb").into()),
        Change::Append("RUBYOPT", format!("-r{}/probe.rb", around.probe_folder)),
    ]
}

#[derive(Default)]
struct Rspec {
    under_failures: bool,
    /// The failures' messages, by descriptions that lack the file.
    described: Cases,
    /// How many failed examples are yet to be listed.
    unlisted: u64,
}

impl Output for Rspec {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
        if indent > 0 {
            return self.failure_line(indent, text);
        }
        self.described.close_failure();
        self.under_failures = text == "Failures:";
        if self.unlisted > 0
            && let Some(command) = text.strip_prefix("rspec ")
        {
            self.failed_example(command, total);
        } else if let Some((all, rest)) = counted(text)
            && (rest.starts_with("example, ") || rest.starts_with("examples, "))
            && rest.contains(" failure")
        {
            let mut run = Tally::default().with_counts(rest, &[("pending", Skip)]).out_of(all);
            run.broken = count_of(rest, "error");
            self.unlisted = run.failed;
            total.add_run(run);
        }
    }
}

impl Rspec {
    fn failure_line(&mut self, indent: usize, text: &str) {
        if self.under_failures
            && indent == 2
            && let Some(description) = numbered(text)
        {
            self.described.open_failure(description);
        } else if !text.starts_with("Failure/Error:") && !text.starts_with("# ") {
            self.described.extend_failure(text);
        }
    }

    /// Reads `./spec/cart_spec.rb:4 # Cart subtracts`. A shared example has `[1:2]` in place of its
    /// line.
    fn failed_example(&mut self, command: &str, total: &mut Total) {
        let Some(found) =
            pattern!(r"^'?(?:\./)?(.+?)(?::\d+|\[[\d:]+\])'? # (.*)").captures(command)
        else {
            return;
        };
        let (_, [file, description]) = found.extract();
        self.unlisted -= 1;
        total.seen().name(description);
        let message = self.described.message(description);
        total.seen().cases.fail(&format!("{file} > {description}"), message);
    }
}
