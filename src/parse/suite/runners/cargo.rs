//! `cargo test`: one `test result:` line per test binary, all of which are added up.

use super::*;

pub const RUNNER: Runner = Runner { programs: &["cargo"], launch, ..Runner::read_by::<Cargo>() };

const MAX_BINARIES: usize = 10_000;

#[derive(Default)]
struct Cargo {
    run: Tally,
    binary: Binary,
    /// The name of the binary that is running, and `::`.
    prefix: String,
    /// The test whose output is being replayed.
    replaying: Option<String>,
    /// What follows the line that says where that test panicked.
    panic: Option<Message>,
    /// Why the test failed if it did not panic: it returned an error, or is an example that does
    /// not compile.
    error: Option<String>,
    /// Inside the indented list under `failures:`, which every output format prints.
    listing: bool,
    /// The latest heading was `failures:`, and not the `successes:` of `--show-output`.
    under_failures: bool,
    /// The binary's results. Doc-tests come in several runs, and are named once all are through.
    cases: Cases,
    /// How often this call of Cargo ran a binary of each name. The packages of a workspace may
    /// share one.
    binaries: HashMap<String, usize>,
    has_failed_test: bool,
    /// A binary failed, and Cargo has not closed with the list that `--no-fail-fast` prints.
    has_stopped: bool,
}

#[derive(Default, PartialEq)]
enum Binary {
    #[default]
    None,
    /// Cargo started it. One with `harness = false` never gets further.
    Started,
    Testing,
}

impl Output for Cargo {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
        if indent == 0 && matches!(text, "failures:" | "successes:") {
            self.end_replay();
            self.listing = text == "failures:";
            self.under_failures = self.listing;
            self.run.failing.clear();
        } else if self.replaying.is_some() {
            // What the tests printed goes on until the list of names.
            if let Some(next) = replayed_test(text) {
                self.end_replay();
                self.replaying = Some(next.to_owned());
            } else if let Some(message) = &mut self.panic {
                message.push(text);
            } else if text.contains(" panicked at ") {
                self.panic = Some(Message::default());
            } else if ["Error: ", "error[", "note: test did not panic"]
                .iter()
                .any(|start| text.starts_with(start))
            {
                self.error.get_or_insert_with(|| text.to_owned());
            }
        } else if indent == 0 {
            self.listing = false;
            self.harness_line(text, total);
        } else if self.listing && indent == 4 {
            self.run.name(text);
            self.run.cases.record(text, Fail);
        } else if text.starts_with("Running ") && text.ends_with(')')
            || text.starts_with("Doc-tests ")
        {
            self.start_binary(text, total);
        } else if text.starts_with("Finished ") {
            self.finish(total);
        } else if text.starts_with("Executable ") && text.ends_with(')') {
            // `--no-run`
            total.seen();
        }
    }

    fn claims(&self, _: Printed) -> bool {
        self.replaying.is_some()
    }

    fn finish(&mut self, total: &mut Total) {
        self.end_binary(total);
        self.binaries.clear();
        if take(&mut self.has_stopped) {
            total.trouble("Cargo stopped for lack of `--no-fail-fast`");
        }
    }
}

impl Cargo {
    fn start_binary(&mut self, text: &str, total: &mut Total) {
        self.end_binary(total);
        self.binary = Binary::Started;
        if let Some(name) = binary_name(text)
            && self.binaries.len() < MAX_BINARIES
        {
            let times = self.binaries.entry(name.to_owned()).or_default();
            *times += 1;
            self.prefix =
                if *times == 1 { format!("{name}::") } else { format!("{name}#{times}::") };
        }
    }

    /// A test that passed may have panicked too, as it should or in a thread.
    fn end_replay(&mut self) {
        let message = self.panic.take().map(|panic| panic.text).or(self.error.take());
        if let (Some(test), Some(message)) = (self.replaying.take(), message)
            && self.under_failures
        {
            self.run.cases.fail(&test, &message);
        }
    }

    fn harness_line(&mut self, text: &str, total: &mut Total) {
        if let Some(result) = text.strip_prefix("test result: ")
            && let Some((_, counts)) = result.split_once(". ")
            && counts.contains(" passed")
        {
            self.summary(counts, total);
        } else if let Some((name, outcome)) = test_result(text) {
            self.run.cases.record(name, outcome);
        } else if let Some(test) = replayed_test(text) {
            self.replaying = Some(test.to_owned());
        } else if let Some(rest) = text.strip_prefix("running ") {
            if self.binary == Binary::Started
                && matches!(counted(rest), Some((_, "test" | "tests")))
            {
                self.binary = Binary::Testing;
            }
        } else if text.starts_with("error: could not compile `")
            || text.starts_with("error: failed to run custom build command")
        {
            total.add_broken();
        } else if text.starts_with("error: test failed, to rerun")
            || text.starts_with("error: doctest failed, to rerun")
        {
            self.has_stopped = true;
            if !self.has_failed_test && self.binary != Binary::Testing {
                total.trouble("a test program failed without naming a failed test");
            }
        } else if let Some((_, "target failed:" | "targets failed:")) =
            text.strip_prefix("error: ").and_then(counted)
        {
            self.has_stopped = false;
        }
    }

    fn summary(&mut self, counts: &str, total: &mut Total) {
        let mut run = take(&mut self.run).with_counts(counts, &[("ignored", Skip)]);
        run.deselected = count_of(counts, "filtered out");
        self.binary = Binary::None;
        self.has_failed_test |= run.failed > 0;
        self.cases.add("", take(&mut run.cases));
        total.add_run(run);
    }

    fn end_binary(&mut self, total: &mut Total) {
        // A binary that began testing and gave no result aborted, or a test called `exit(0)`.
        if take(&mut self.binary) == Binary::Testing {
            total.add_broken();
            self.cases.add("", take(&mut self.run).cases);
        }
        let prefix = take(&mut self.prefix);
        let cases = take(&mut self.cases);
        if !cases.is_empty() {
            total.seen().cases.add(&prefix, without_line_numbers(cases));
        }
        self.has_failed_test = false;
    }
}

/// A doc-test's line changes with every edit above it. Its place among the examples of its item
/// does not.
fn without_line_numbers(cases: Cases) -> Cases {
    let mut sorted = cases.to_vec();
    sorted.sort_by_key(|case| doc_test(&case.name).map(|(_, line)| line));
    let mut renamed = Cases::default();
    let mut examples = HashMap::<String, usize>::new();
    for Case { mut name, outcome, message } in sorted {
        if let Some((item, _)) = doc_test(&name) {
            let place = examples.entry(item.to_owned()).or_default();
            *place += 1;
            name = if *place == 1 {
                format!("{item} (example)")
            } else {
                format!("{item} (example {place})")
            };
        }
        renamed.report(&name, outcome, &message.unwrap_or_default());
    }
    renamed
}

/// Reads `src/lib.rs - total (line 7)`.
fn doc_test(name: &str) -> Option<(&str, u64)> {
    let (item, line) = name.strip_suffix(')')?.rsplit_once(" (line ")?;
    Some((item, number(line)?.0))
}

/// Reads `Running tests/api.rs (target/debug/deps/api-3aa0e2be4d4906ed)`.
fn binary_name(text: &str) -> Option<&str> {
    Some(text.strip_suffix(')')?.rsplit(['/', '\\']).next()?.rsplit_once('-')?.0)
}

fn replayed_test(text: &str) -> Option<&str> {
    text.strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

/// Reads `test tests::adds ... ok`.
fn test_result(text: &str) -> Option<(&str, Outcome)> {
    let (name, result) = text.strip_prefix("test ")?.split_once(" ... ")?;
    let outcome = match result.split([',', ' ']).next()? {
        "ok" => Pass,
        "FAILED" => Fail,
        "ignored" => Skip,
        _ => return None,
    };
    let modes = [" - should panic", " - compile fail", " - compile"];
    Some((modes.iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(name), outcome))
}

/// Any verb gets the plain environment, since a build script runs again when a variable that it
/// watches differs.
fn launch(launch: &mut Launch, around: &Surroundings) {
    nextest::launch(launch, around);
    if !matches!(launch.verbs().as_slice(), ["test" | "t", ..]) {
        return;
    }
    // They hide the names of the tests.
    launch.remove(&["-q", "--quiet"]);
    if around.is_copy() && !launch.has_option(&["--no-fail-fast"]) {
        launch.add_option("--no-fail-fast");
    }
    let functions = &around.settings.selection.functions;
    if functions.is_empty() {
        return;
    }
    for target in targets(&launch.arguments, around).unwrap_or_default() {
        launch.add_option(&target);
    }
    if !launch.arguments.iter().any(|word| word == "--") {
        launch.arguments.push("--".into());
    }
    launch.arguments.extend(functions.iter().cloned());
}

/// Cargo builds every test program unless it is told which. `None` where that is not certain.
fn targets(arguments: &[String], around: &Surroundings) -> Option<BTreeSet<String>> {
    const PLAIN: [&str; 7] = [
        "test",
        "--locked",
        "--offline",
        "--workspace",
        "--all",
        "--all-features",
        "--no-fail-fast",
    ];
    let is_plain = arguments
        .iter()
        .take_while(|word| *word != "--")
        .all(|word| PLAIN.contains(&word.as_str()));
    let own_layout =
        pattern!(r"(?m)^(?:auto(?:tests|bins|lib)|\[\[(?:test|bin)|\[lib|default-members)");
    if !is_plain || own_layout.is_match(&around.process.read("Cargo.toml")?) {
        return None;
    }
    let mut targets = BTreeSet::new();
    for path in &around.settings.selection.paths {
        around.process.read(path)?;
        let module = path.strip_suffix(".rs")?;
        if module.starts_with("src/") {
            targets.extend(around.process.read("src/lib.rs").map(|_| "--lib".to_owned()));
            targets.insert("--bins".to_owned());
            continue;
        }
        let program = module.strip_prefix("tests/").filter(|name| !name.contains('/'))?;
        targets.insert(format!("--test={program}"));
    }
    Some(targets)
}
