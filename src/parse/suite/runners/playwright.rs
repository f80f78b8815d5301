//! Playwright Test: the numbered failures, and the closing counts, under which the failed tests are
//! listed.

use super::*;

pub const RUNNER: Runner = Runner {
    prepare: |_| {
        vec![Change::Write("playwright.cjs", include_str!("../probes/playwright.cjs").into())]
    },
    ..Runner::read_by::<Playwright>()
};

#[derive(Default)]
struct Playwright {
    phase: Phase,
    /// Every failed try. The closing list tells which tests failed for good.
    tries: Cases,
    under_failed: bool,
}

#[derive(Default, PartialEq)]
enum Phase {
    #[default]
    Idle,
    Running,
    Counting,
}

impl Output for Playwright {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
        if text.starts_with("Running ")
            && pattern!(r"^Running \d+ tests? using \d+ worker").is_match(text)
        {
            *self = Self { phase: Phase::Running, ..Self::default() };
        } else if text == "Error: No tests found" || text == "Error: No tests found." {
            total.seen();
        } else if self.phase == Phase::Idle {
            // Its counts look like those of other runners.
        } else if indent == 2 && self.count(text, total) {
            self.tries.close_failure();
            self.phase = Phase::Counting;
        } else if self.phase == Phase::Counting {
            self.listed(indent, text, total);
        } else if indent == 2
            && let Some(name) = numbered(text).and_then(case_name)
        {
            self.tries.open_failure(&name);
        } else {
            self.tries.extend_failure(text);
        }
    }

    fn finish(&mut self, total: &mut Total) {
        if self.phase == Phase::Running {
            total.add_unfinished("Playwright");
        }
    }
}

impl Playwright {
    /// Returns whether the line was one of the closing counts.
    fn count(&mut self, text: &str, total: &mut Total) -> bool {
        let Some((count, label)) = counted(text) else {
            return false;
        };
        match label.split(" (").next().unwrap_or(label) {
            "passed" | "flaky" => total.seen().count(Pass, count),
            "failed" => total.seen().count(Fail, count),
            "skipped" => total.seen().count(Skip, count),
            "did not run" | "interrupted" => {
                total.seen().trouble("Playwright did not run every test")
            }
            _ if label.contains(" not a part of any test") => {
                total.seen().trouble("Playwright had an error that belongs to no test")
            }
            _ => return false,
        }
        self.under_failed = label == "failed";
        true
    }

    fn listed(&mut self, indent: usize, text: &str, total: &mut Total) {
        if indent == 0 {
            *self = Self::default();
        } else if self.under_failed
            && let Some(name) = case_name(text)
        {
            total.seen().name(&name);
            total.seen().cases.fail(&name, self.tries.message(&name));
        }
    }
}

/// `cart.spec.js > [api] > cart > adds` for `[api] › cart.spec.js:4:3 › cart › adds ───`.
fn case_name(text: &str) -> Option<String> {
    let found = pattern!(r"^(?:(\[.*?\]) › )?(.+?):\d+:\d+ › (.+?)[ ─]*$").captures(text)?;
    let project = found.get(1).map_or(String::new(), |project| format!("{} > ", project.as_str()));
    Some(format!("{} > {project}{}", &found[2], found[3].replace(" › ", " > ")))
}
