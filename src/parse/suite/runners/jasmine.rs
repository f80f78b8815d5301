//! Jasmine: the numbered failures, and the counts after them.

use super::*;

pub const RUNNER: Runner = Runner {
    prepare: |_| vec![Change::Write("jasmine.cjs", include_str!("../probes/jasmine.cjs").into())],
    ..Runner::read_by::<Jasmine>()
};

#[derive(Default)]
struct Jasmine {
    run: Tally,
    under_failures: bool,
}

impl Output for Jasmine {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
        if indent > 0 {
            if text != "Message:" {
                self.run.cases.extend_failure(text);
            }
            return;
        }
        self.run.cases.close_failure();
        if self.under_failures
            && let Some(name) = numbered(text)
        {
            return self.run.open_failure(name);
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
            let mut run = take(self).run.with_counts(rest, &[("pending", Skip)]);
            // An error of a suite is counted as a failure, but not as a spec.
            run.failed = run.failed.saturating_sub(run.broken);
            total.add_run(run.out_of(all));
        }
    }
}
