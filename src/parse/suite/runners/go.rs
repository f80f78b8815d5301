//! `go test`, plain, with `-v` and with `-json`.
//!
//! A test with subtests counts through them: it passes even when every one of them is skipped.

use super::gotestsum::Gotestsum;
use super::*;

/// gotestsum's reader hands [`Go`] the lines that are not its own.
pub const RUNNER: Runner = Runner {
    prepare,
    stored_options,
    programs: &["go"],
    launch,
    probe_report: Some((".go.json", read_events)),
    without_noise,
    ..Runner::read_by::<Gotestsum>()
};

pub const PANICKED: &str = "a Go package panicked or exited before its last test";

const MAX_OPEN: usize = 10_000;
const MAX_DEPTH: usize = 32;
const MAX_NAME_BYTES: usize = 1_000;

#[derive(Default)]
pub struct Go {
    /// Tests with subtests that have yet to report, by package and name, and whether any test
    /// below them failed. The empty name stands for the package itself.
    parents: HashMap<(String, String), bool>,
    /// Text output names a test before its subtests, so it waits here until they are through.
    waiting: Vec<(String, Outcome)>,
    /// Text output names a package after its tests.
    unplaced: Cases,
    /// The test that text output last named, whose lines follow.
    speaker: Option<String>,
    /// What each test logged last. Go does not set a failure's line apart from the others.
    last_logged: HashMap<(String, String), String>,
    /// Packages whose test program printed its verdict, which one that panics or exits does not.
    concluded: HashSet<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: Option<String>,
    output: Option<String>,
}

impl Output for Go {
    fn line(&mut self, Printed { line, text, .. }: Printed, total: &mut Total) {
        if let Some(result) = text.strip_prefix("--- ") {
            self.text_result(result, total);
        } else if line.starts_with("{\"Time\":") || line.starts_with("{\"Action\":") {
            self.event(line, total);
        } else if let Some(package) = line.strip_prefix("ok  \t") {
            self.place(package, total);
            let reported = self.end_package("").is_some();
            let status = package.split('\t').nth(1).unwrap_or_default();
            let time = status.split(' ').next().unwrap_or_default();
            if is_duration(time) || time == "(cached)" {
                let tally = total.seen();
                if !reported && !package.contains("[no tests to run]") {
                    raise(&mut tally.passed, 1);
                    tally.note = Some("plain `go test` shows a skipped test as a pass; add `-v`");
                }
            }
        } else if let Some(package) = line.strip_prefix("FAIL\t") {
            self.place(package, total);
            self.fail_package("", total);
        } else if line.starts_with("?   \t") || line == "no packages to test" {
            total.seen();
        } else if let Some(announced) = line.strip_prefix("=== ") {
            self.speaker = announced.split_whitespace().nth(1).map(str::to_owned);
        } else if matches!(line, "PASS" | "FAIL") {
            self.concluded.insert(String::new());
        } else if (line.starts_with(' ') || line.starts_with("panic: "))
            && let Some(test) = self.speaker.clone()
        {
            self.logged("", &test, text);
        }
    }

    fn finish(&mut self, total: &mut Total) {
        self.place("", total);
        if self.parents.keys().any(|(package, _)| !self.concluded.contains(package)) {
            total.trouble("go test did not run to its end");
        }
    }
}

impl Go {
    fn logged(&mut self, package: &str, test: &str, text: &str) {
        // testify leaves the first line empty, and has a table follow.
        let message = match pattern!(r"^(?:\S+\.go:\d+:|Error:)\s+").find(text) {
            Some(head) => &text[head.end()..],
            None if text.starts_with("panic: ") => text,
            None => return,
        };
        if self.last_logged.len() < MAX_OPEN && package.len() + test.len() <= MAX_NAME_BYTES {
            let message = bounded(message, MAX_NAME_BYTES);
            self.last_logged.insert((package.into(), test.into()), message.into());
        }
    }

    fn text_result(&mut self, result: &str, total: &mut Total) {
        let (outcome, name) = match before_duration(result).and_then(|r| r.split_once(": ")) {
            Some(("PASS", name)) => (Pass, name),
            Some(("FAIL", name)) => (Fail, name),
            Some(("SKIP", name)) => (Skip, name),
            _ => return,
        };
        let is_above =
            |parent: &str| name.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'));
        while let Some((test, outcome)) = self.waiting.pop_if(|(test, _)| !is_above(test)) {
            self.record("", &test, outcome, total);
        }
        self.speaker = Some(name.to_owned());
        if self.waiting.len() < MAX_DEPTH && name.len() <= MAX_NAME_BYTES {
            self.waiting.push((name.into(), outcome));
        } else {
            self.record("", name, outcome, total);
        }
    }

    fn event(&mut self, line: &str, total: &mut Total) {
        // Most events only carry output, and are not worth parsing.
        let is_telling =
            [".go:", "Error:", "panic: ", "\"FAIL\\n"].iter().any(|mark| line.contains(mark));
        if line.contains("\"Action\":\"output\"") && !is_telling {
            return;
        }
        let Ok(event) = serde_json::from_str::<Event>(line) else {
            return;
        };
        let outcome = match event.action.as_str() {
            "pass" => Pass,
            "fail" => Fail,
            "skip" => Skip,
            "output" => return self.output(event),
            _ => return,
        };
        total.seen();
        match event.test {
            Some(test) => self.record(&event.package, &test, outcome, total),
            None if outcome == Fail => self.fail_package(&event.package, total),
            None => _ = self.end_package(&event.package),
        }
    }

    fn output(&mut self, event: Event) {
        let text = event.output.as_deref().unwrap_or_default().trim();
        match &event.test {
            Some(test) => self.logged(&event.package, test, text),
            None if text == "FAIL" && self.concluded.len() < MAX_OPEN => {
                _ = self.concluded.insert(event.package)
            }
            None => {}
        }
    }

    /// Takes a test's result, after those of its subtests.
    fn record(&mut self, package: &str, test: &str, outcome: Outcome, total: &mut Total) {
        let failed_below = self.parents.remove(&(package.into(), test.into()));
        let message = self.last_logged.remove(&(package.into(), test.into())).unwrap_or_default();
        let tally = total.seen();
        if failed_below.is_none() || (outcome, failed_below) == (Fail, Some(false)) {
            tally.count_test(test, outcome);
            match package {
                "" => self.unplaced.report(test, outcome, &message),
                _ => tally.cases.report(&format!("{package}::{test}"), outcome, &message),
            }
        }
        let ends = test.match_indices('/').map(|(end, _)| end).take(MAX_DEPTH);
        for end in std::iter::once(0).chain(ends) {
            let key = (package.to_owned(), test[..end].to_owned());
            let fits = self.parents.len() < MAX_OPEN && package.len() + end <= MAX_NAME_BYTES;
            if fits || self.parents.contains_key(&key) {
                *self.parents.entry(key).or_default() |= outcome == Fail;
            }
        }
    }

    /// Whether any test of the package failed, or `None` if none reported.
    fn end_package(&mut self, package: &str) -> Option<bool> {
        self.concluded.remove(package);
        let failed = self.parents.remove(&(package.into(), String::new()))?;
        self.parents.retain(|(owner, _), _| owner != package);
        Some(failed)
    }

    /// A package that fails without a failed test did not build, or crashed.
    fn fail_package(&mut self, package: &str, total: &mut Total) {
        let has_concluded = self.concluded.contains(package);
        if self.end_package(package) != Some(true) {
            total.add_broken();
        } else if !has_concluded {
            total.trouble(PANICKED);
        }
    }

    /// `line` is a package's closing line, from its name on.
    fn place(&mut self, line: &str, total: &mut Total) {
        while let Some((test, outcome)) = self.waiting.pop() {
            self.record("", &test, outcome, total);
        }
        if !self.unplaced.is_empty() {
            let prefix = line
                .split_whitespace()
                .next()
                .map_or(String::new(), |package| format!("{package}::"));
            total.seen().cases.add(&prefix, take(&mut self.unplaced));
        }
    }
}

fn prepare(around: &Surroundings) -> Vec<Change> {
    let mut changes = vec![
        // For a `go` that the launcher does not reach. With `test.` in their names, no other
        // command takes them.
        Change::Append("GOFLAGS", flags(around).join(" ")),
        Change::Default("GOTESTSUM_JSONFILE", format!("{}/gotestsum.go.json", around.probe_folder)),
    ];
    if stops_early(around) {
        changes.push(Change::Write(STOPS_EARLY, String::new()));
    }
    changes
}

fn stored_options(process: &dyn Process) -> Option<(&'static str, &'static str)> {
    let may_run = pattern!(r"\bgo test|gotestsum").is_match(&process.line())
        || process.read("go.mod").is_some();
    may_run.then_some(("GOFLAGS", "go env GOFLAGS"))
}

fn stops_early(around: &Surroundings) -> bool {
    !around.is_copy()
        && around.process.variable("GOFLAGS").is_some_and(|flags| asks_to_stop_early(&flags))
}

fn flags(around: &Surroundings) -> Vec<String> {
    // Without it, a package whose tests were all skipped prints the same line as one that passed.
    let mut flags = vec!["-test.v".to_owned()];
    if around.is_copy() {
        flags.push("-test.failfast=false".into());
    }
    let selection = &around.settings.selection;
    if !selection.functions.is_empty() {
        flags.push(format!("-test.run=^({})$", selection.joined_functions("|")));
        // Every compile error is wanted of a copy. In the project the flag would only cost a build.
        flags.extend(around.is_copy().then(|| "-gcflags=-e".into()));
    }
    flags
}

fn launch(launch: &mut Launch, around: &Surroundings) {
    if launch.argument(0) != "test" {
        launch.role = Role::Other;
        return;
    }
    let is_fail_fast = |word: &String| word.starts_with('-') && asks_to_stop_early(word);
    if around.is_copy() {
        launch.arguments.retain(|word| !is_fail_fast(word));
    }
    launch.stops_early = stops_early(around) || launch.arguments.iter().any(is_fail_fast);
    // `-C DIR` has to be the first option.
    let first = match launch.argument(1) {
        "-C" => launch.arguments.len().min(3),
        option if option.starts_with("-C=") => 2,
        _ => 1,
    };
    let mut flags = flags(around);
    if launch.has_option(&["-json", "--json"]) {
        flags.retain(|flag| flag != "-test.v");
    }
    launch.arguments.splice(first..first, flags);
}

fn read_events(text: &str, _root: &str) -> Option<Cases> {
    let mut reader = Reader::default();
    text.lines().for_each(|line| reader.line(line));
    Some(reader.finish()?.cases)
}

fn without_noise(output: String) -> String {
    pattern!(r"(?m)^(?:=== RUN .*|\s*--- PASS: .*)\n").replace_all(&output, "").into()
}
