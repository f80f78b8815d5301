//! Minitest, also under Rails: the failures, and then one line of counts.

use super::*;

pub const RUNNER: Runner = Runner::read_by::<Minitest>();

#[derive(Default)]
struct Minitest {
    run: Tally,
    is_running: bool,
    /// The last line was `Failure:` or `Error:`, so this one names a test.
    after_heading: bool,
}

impl Output for Minitest {
    fn line(&mut self, Printed { text, .. }: Printed, total: &mut Total) {
        let heading = numbered(text).unwrap_or(text);
        if take(&mut self.after_heading) {
            // As in `CartTest#test_subtracts [test/cart_test.rb:4]:`.
            if let Some(found) = pattern!(r"^(.+#.+?)(?: \[.*:-?\d+\])?:$").captures(text) {
                self.run.open_failure(&case_name(&found[1]));
            }
        } else if text == "# Running:" {
            self.is_running = true;
        } else if text.starts_with("from ")
            && text.contains("/rake_test_loader.rb:")
            && text.ends_with("<main>'")
        {
            // Rake's loader is in the backtrace several times, and outside a block only once.
            if !self.is_running && !text.contains("block in") {
                total.add_broken();
            }
        } else if let Some((all, rest)) = counted(text)
            && (rest.starts_with("runs, ") || rest.starts_with("tests, "))
            && rest.contains(" assertions, ")
        {
            // test-unit closes with the same line, but has two other words for a skip.
            let own_words = [("error", Fail), ("pending", Skip), ("omission", Skip)];
            total.add_run(take(self).run.with_counts(rest, &own_words).out_of(all));
        } else if !self.is_running {
            // The other lines are too common to mean anything by themselves.
        } else if matches!(heading, "Failure:" | "Error:" | "Skipped:") {
            self.run.cases.close_failure();
            self.after_heading = heading != "Skipped:";
        } else if text == "Interrupted. Exiting..." {
            total.stopped_early("Minitest");
        } else if let Some(found) = pattern!(r"^(.+#test.*) = [\d.]+ s = ([.S])$").captures(text) {
            let outcome = if &found[2] == "." { Pass } else { Skip };
            self.run.cases.record(&case_name(&found[1]), outcome);
        } else {
            self.run.cases.extend_failure(text);
        }
    }

    fn finish(&mut self, total: &mut Total) {
        if self.is_running {
            total.add_unfinished("Minitest");
        }
    }
}

/// A spec's method is numbered, as in `Tax#test_0001_rounds up`, and the numbers shift as specs are
/// added.
fn case_name(printed: &str) -> String {
    match pattern!(r"^(.+)#test_\d{4}_(.*)").captures(printed) {
        Some(spec) => format!("{} > {}", &spec[1], &spec[2]),
        None => printed.replacen("#test", ".test", 1),
    }
}
