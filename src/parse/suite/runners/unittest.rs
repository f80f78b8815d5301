//! Python's unittest: `Ran N tests`, then a verdict from which the passes are worked out.

use super::*;

pub const RUNNER: Runner = Runner::read_by::<Unittest>();

#[derive(Default)]
struct Unittest {
    run: Tally,
    ran: Option<u64>,
    /// A failure's heading follows a rule of `=`, which tells it from a logged `ERROR: …`.
    after_rule: bool,
    /// Modules that did not import. Each is part of `Ran N tests`, unlike a failed `setUpClass`.
    unloaded: u64,
    /// Further failures of a test already named: the verdict counts every subtest.
    repeats: u64,
    /// The failed test whose traceback is being read.
    failure: Option<String>,
    /// With `-v`, a test's docstring stands between its name and its result.
    announced: Option<String>,
}

impl Output for Unittest {
    fn line(&mut self, Printed { line, .. }: Printed, total: &mut Total) {
        let after_rule = take(&mut self.after_rule);
        let announced = self.announced.take();
        if line.len() == 70 && line.bytes().all(|byte| byte == b'=') {
            self.after_rule = true;
        } else if let Some(test) = self.failure.take_if(|_| is_exception(line)) {
            self.run.cases.fail(&test, line);
        } else if after_rule || line.starts_with("UNEXPECTED SUCCESS: ") {
            if let Some(("FAIL" | "ERROR" | "UNEXPECTED SUCCESS", test)) = line.split_once(": ") {
                self.heading(test);
            }
        } else if let Some((count, rest)) = line.strip_prefix("Ran ").and_then(counted) {
            if let Some(("test" | "tests", time)) = rest.split_once(" in ")
                && is_duration(time)
            {
                self.ran = Some(count);
            }
        } else if let Some((test, result)) = line.split_once(" ... ") {
            self.verbose_line(dotted_name(test).or(announced), result);
        } else if let Some(ran) = self.ran {
            let (verdict, details) = line.split_once(" (").unwrap_or((line, ""));
            if matches!(verdict, "OK" | "FAILED" | "NO TESTS RAN") {
                total.add_run(take(self).verdict(ran, details));
            }
        } else if line.starts_with("test") {
            self.announced = dotted_name(line);
        }
    }

    fn finish(&mut self, total: &mut Total) {
        if !self.run.cases.is_empty() {
            total.trouble("unittest did not run to its end");
        }
    }
}

impl Unittest {
    fn verbose_line(&mut self, test: Option<String>, result: &str) {
        let outcome = match result.split(' ').next() {
            Some("ok") => Pass,
            Some("skipped" | "expected") => Skip,
            _ => return,
        };
        if let Some(name) = test {
            self.run.cases.record(&name, outcome);
        }
    }

    fn heading(&mut self, test: &str) {
        let name = test.find(')').map_or(test, |end| &test[..=end]);
        let dotted = dotted_name(name).unwrap_or_else(|| name.to_owned());
        self.failure = None;
        let fixtures = ["setUpClass ", "setUpModule ", "tearDownClass ", "tearDownModule "];
        if name.contains("._FailedTest") {
            raise(&mut self.unloaded, 1);
            raise(&mut self.run.broken, 1);
        } else if fixtures.iter().any(|fixture| name.starts_with(fixture)) {
            raise(&mut self.run.broken, 1);
        } else if self.run.failing.contains(&dotted) {
            raise(&mut self.repeats, 1);
        } else {
            self.run.name(&dotted);
            self.run.cases.record(&dotted, Fail);
            self.failure = Some(dotted);
        }
    }

    fn verdict(self, ran: u64, details: &str) -> Tally {
        let own_words =
            [("errors", Fail), ("unexpected successes", Fail), ("expected failures", Skip)];
        let mut run = self.run.with_counts(details, &own_words);
        run.failed = run.failed.saturating_sub(run.broken).saturating_sub(self.repeats);
        run.out_of(ran.saturating_sub(self.unloaded))
    }
}

/// The line that ends a traceback, such as `AssertionError: 1 != 2`.
fn is_exception(line: &str) -> bool {
    let class = line.split(": ").next().unwrap_or(line);
    !matches!(class, "OK" | "FAILED")
        && class.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '_'))
}

/// `test_a (calc.Add.test_a)`, which before Python 3.11 was `test_a (calc.Add)`, as
/// `calc.Add.test_a`.
fn dotted_name(test: &str) -> Option<String> {
    let (method, place) =
        test.strip_suffix(')')?.split_once(" (").filter(|(method, _)| !method.contains(' '))?;
    Some(format!("{}.{method}", place.strip_suffix(&format!(".{method}")).unwrap_or(place)))
}
