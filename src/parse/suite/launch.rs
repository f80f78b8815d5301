//! What a launcher makes of the command line of the program for which it stands on `PATH`.
//!
//! A script may have replaced the variable by which an interpreter loads its probe, Cargo takes no options from
//! the environment, and the tests of a compiled language can load no probe that would clean the environment for them.

use super::go;
use super::probes::{Selection, Settings};
use crate::parse::patterns::pattern;

pub const PROGRAMS: [&str; 12] = [
    "python", "python3", "pytest", "node", "cargo", "go", "elixir", "ctest", "dotnet", "mvn",
    "cmake", "meson",
];
/// These have a launcher only in a copy, which has its packages already and could not download any.
pub const INSTALLERS: [&str; 8] = ["uv", "poetry", "pdm", "pipenv", "npm", "pnpm", "yarn", "bun"];
/// Their build systems remember where they found a program, and a launcher is gone after the gate.
pub const REMEMBERING_BUILDS: [&str; 3] = ["CMakeLists.txt", "meson.build", "configure"];

/// The arguments that make a package manager print the project's Python environment, if it names that after the
/// project's path. It would find none for a copy.
pub fn environment_query(program: &str) -> Option<&'static [&'static str]> {
    match program {
        "poetry" => Some(&["env", "info", "--path"]),
        "pipenv" => Some(&["--venv"]),
        _ => None,
    }
}

/// What a launcher can see. Paths start at its working folder.
pub struct Surroundings<'a> {
    pub settings: &'a Settings,
    pub probe_folder: &'a str,
    pub is_in_copy: bool,
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    pub read: &'a dyn Fn(&str) -> Option<String>,
    /// The texts of the files that configure ExUnit.
    pub exunit_settings: &'a dyn Fn() -> String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Launch {
    pub arguments: Vec<String>,
    pub role: Role,
    /// To set once the probes are out of the environment.
    pub variables: Vec<(&'static str, String)>,
    pub stops_early: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Role {
    /// It runs tests or builds, and gets the environment without the probes.
    Runner,
    /// It loads its probe by this variable.
    Interpreter(&'static str),
    /// It may start a runner.
    Other,
    /// It is not started.
    Installation,
}

impl Launch {
    fn new(role: Role, arguments: Vec<String>) -> Self {
        Self { arguments, role, variables: Vec::new(), stops_early: false }
    }
}

pub fn plan(program: &str, arguments: Vec<String>, around: &Surroundings) -> Launch {
    let is_copy = around.settings.is_copy();
    let is_test = arguments.first().is_some_and(|verb| verb == "test");
    match program {
        "python" | "python3" | "pytest" => Launch::new(Role::Interpreter("PYTHONPATH"), arguments),
        "node" => Launch::new(Role::Interpreter("NODE_OPTIONS"), arguments),
        "cargo" => cargo(arguments, around),
        "go" if is_test => go_test(arguments, around),
        "elixir" => elixir(arguments, around),
        "ctest" => ctest(arguments, is_copy),
        "dotnet" if is_test => dotnet_test(arguments, around),
        "mvn" => maven(arguments, is_copy),
        "cmake" | "meson" => {
            let mut launch = Launch::new(Role::Runner, arguments);
            launch.variables.push(("CTEST_OUTPUT_ON_FAILURE", "1".into()));
            launch
        }
        _ if around.is_in_copy && installs(program, &arguments) => {
            Launch::new(Role::Installation, arguments)
        }
        _ => Launch::new(Role::Other, arguments),
    }
}

fn verbs(arguments: &[String]) -> Vec<&str> {
    const WITH_A_VALUE: [&str; 8] =
        ["-C", "--prefix", "--dir", "--cwd", "--directory", "--project", "--filter", "-F"];
    let mut verbs = Vec::new();
    let mut words = arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if WITH_A_VALUE.contains(&word) {
            words.next();
        } else if !word.starts_with(['-', '+']) {
            verbs.push(word);
        }
    }
    verbs
}

fn has_option(arguments: &[String], options: &[&str]) -> bool {
    arguments.iter().any(|word| options.iter().any(|option| word.starts_with(option)))
}

/// Takes out an option that has a value, in either spelling.
fn remove_with_value(arguments: &mut Vec<String>, option: &str) {
    while let Some(at) = arguments.iter().position(|word| word == option) {
        arguments.drain(at..arguments.len().min(at + 2));
    }
    arguments.retain(|word| !word.starts_with(&format!("{option}=")));
}

/// Whatever follows `--` is for another program.
fn add_option(arguments: &mut Vec<String>, option: &str) {
    let dashes = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    arguments.insert(dashes, option.to_owned());
}

fn installs(program: &str, arguments: &[String]) -> bool {
    match (program, verbs(arguments).as_slice()) {
        ("yarn", []) => !has_option(arguments, &["-v", "--version"]),
        ("uv", ["sync" | "venv", ..] | ["pip", "install" | "sync" | "uninstall", ..])
        | ("poetry" | "pdm" | "pipenv", ["install" | "sync", ..])
        | ("npm", ["ci", ..])
        | ("npm" | "pnpm", ["install" | "i", ..])
        | ("yarn" | "bun", ["install", ..]) => true,
        _ => false,
    }
}

/// Any verb gets the plain environment, since a build script runs again when a variable that it watches differs.
fn cargo(mut arguments: Vec<String>, around: &Surroundings) -> Launch {
    let verbs = verbs(&arguments);
    let is_test = matches!(verbs.as_slice(), ["test" | "t", ..]);
    let has_nextest = verbs.contains(&"nextest");
    let runs_nextest = matches!(verbs.as_slice(), ["nextest", "run" | "r", ..])
        && !has_option(&arguments, &["--no-run"]);
    if is_test {
        cargo_test(&mut arguments, around);
    } else if runs_nextest && around.settings.is_copy() {
        remove_with_value(&mut arguments, "--max-fail");
        arguments.retain(|word| {
            !matches!(word.as_str(), "--fail-fast" | "--ff" | "--no-fail-fast" | "--nff")
        });
        add_option(&mut arguments, "--no-fail-fast");
    }
    let mut launch = Launch::new(Role::Runner, arguments);
    if has_nextest {
        launch.variables.push(("NEXTEST_STATUS_LEVEL", "skip".into()));
    }
    launch
}

fn cargo_test(arguments: &mut Vec<String>, around: &Surroundings) {
    let selection = &around.settings.selection;
    // They hide the names of the tests.
    arguments.retain(|word| word != "-q" && word != "--quiet");
    if around.settings.is_copy() && !has_option(arguments, &["--no-fail-fast"]) {
        add_option(arguments, "--no-fail-fast");
    }
    if selection.functions.is_empty() {
        return;
    }
    for target in cargo_targets(arguments, selection, around.read).unwrap_or_default() {
        add_option(arguments, &target);
    }
    if !arguments.iter().any(|word| word == "--") {
        arguments.push("--".into());
    }
    arguments.extend(selection.functions.iter().cloned());
}

/// Cargo builds every test program unless it is told which. `None` where that is not certain.
fn cargo_targets(
    arguments: &[String],
    selection: &Selection,
    read: &dyn Fn(&str) -> Option<String>,
) -> Option<Vec<String>> {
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
    if !is_plain || own_layout.is_match(&read("Cargo.toml")?) {
        return None;
    }
    let mut targets = Vec::new();
    for path in &selection.paths {
        read(path)?;
        let module = path.strip_suffix(".rs")?;
        if module.starts_with("src/") {
            targets.extend(read("src/lib.rs").map(|_| "--lib".to_owned()));
            targets.push("--bins".to_owned());
            continue;
        }
        let program = module.strip_prefix("tests/").filter(|name| !name.contains('/'))?;
        targets.push(format!("--test={program}"));
    }
    targets.sort();
    targets.dedup();
    Some(targets)
}

fn go_test(mut arguments: Vec<String>, around: &Surroundings) -> Launch {
    let settings = around.settings;
    let is_fail_fast =
        |word: &str| word.starts_with('-') && super::probes::asks_to_stop_early(word);
    if settings.is_copy() {
        arguments.retain(|word| !is_fail_fast(word));
    }
    let stored = (around.variable)("GOFLAGS").unwrap_or_default();
    let is_asked =
        arguments.iter().map(String::as_str).chain(stored.split_whitespace()).any(is_fail_fast);
    // `-C DIR` has to be the first option.
    let first = match arguments.get(1).map(String::as_str) {
        Some("-C") => arguments.len().min(3),
        Some(option) if option.starts_with("-C=") => 2,
        _ => 1,
    };
    let mut flags = go::flags(&settings.selection, settings.is_copy());
    if has_option(&arguments, &["-json", "--json"]) {
        flags.retain(|flag| flag != "-test.v");
    }
    arguments.splice(first..first, flags);
    Launch { stops_early: is_asked && !settings.is_copy(), ..Launch::new(Role::Runner, arguments) }
}

fn elixir(mut arguments: Vec<String>, around: &Surroundings) -> Launch {
    if !matches!(arguments.as_slice(), [script, verb, ..] if script.rsplit('/').next() == Some("mix") && verb == "test")
    {
        return Launch::new(Role::Other, arguments);
    }
    if around.settings.is_copy() {
        remove_with_value(&mut arguments, "--max-failures");
    }
    // Formatters on the command line replace the configured ones, whose report the check may be reading.
    if !(around.exunit_settings)().contains("formatters") {
        if !has_option(&arguments, &["--formatter"]) {
            arguments.extend(["--formatter".into(), "ExUnit.CLIFormatter".into()]);
        }
        arguments.extend(["--formatter".into(), "AgntProbe".into()]);
        arguments.splice(0..0, ["-r".into(), format!("{}/probe.exs", around.probe_folder)]);
    }
    Launch::new(Role::Runner, arguments)
}

fn ctest(mut arguments: Vec<String>, is_copy: bool) -> Launch {
    if is_copy {
        arguments.retain(|word| word != "--stop-on-failure");
    }
    arguments.insert(0, "--output-on-failure".into());
    Launch::new(Role::Runner, arguments)
}

/// MSBuild takes its properties from the environment. Whatever else the run is to write must stay where it was.
fn dotnet_test(arguments: Vec<String>, around: &Surroundings) -> Launch {
    let has_own_report = has_option(
        &arguments,
        &["--logger", "-l", "--collect", "--results-directory", "--settings", "-s"],
    ) || ["VSTestLogger", "VSTestResultsDirectory"]
        .into_iter()
        .any(|name| (around.variable)(name).is_some());
    let mut launch = Launch::new(Role::Runner, arguments);
    if !has_own_report {
        launch.variables = vec![
            ("VSTestLogger", "trx".into()),
            ("VSTestResultsDirectory", around.probe_folder.into()),
        ];
    }
    launch
}

/// Maven before 3.9 takes no options from the environment. Of several ways to fail, `--fail-fast` wins.
fn maven(mut arguments: Vec<String>, is_copy: bool) -> Launch {
    if is_copy {
        arguments.retain(|word| word != "-ff" && word != "--fail-fast");
        if !has_option(&arguments, &["-fn", "--fail-never"]) {
            arguments.insert(0, "--fail-at-end".into());
        }
    }
    Launch::new(Role::Runner, arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(line: &str, copy: &str, selection: &Selection) -> Launch {
        let around = Surroundings {
            settings: &Settings::new(selection, "", copy),
            probe_folder: "/probe",
            is_in_copy: !copy.is_empty(),
            variable: &|_| None,
            read: &|path| {
                ["Cargo.toml", "src/lib.rs", "tests/cart.rs"].contains(&path).then(String::new)
            },
            exunit_settings: &|| "formatters: [Own]".into(),
        };
        let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
        plan(program, arguments.split_whitespace().map(str::to_owned).collect(), &around)
    }

    #[test]
    fn a_runner_goes_on_after_a_failure_only_in_a_copy() {
        for (line, in_checkout, in_copy) in [
            (
                "cargo test -q -- --nocapture",
                "test -- --nocapture",
                "test --no-fail-fast -- --nocapture",
            ),
            (
                "cargo nextest run --max-fail 2",
                "nextest run --max-fail 2",
                "nextest run --no-fail-fast",
            ),
            (
                "go test -failfast ./...",
                "test -test.v -failfast ./...",
                "test -test.v -test.failfast=false ./...",
            ),
            ("go test -C api -json", "test -C api -json", "test -C api -test.failfast=false -json"),
            (
                "ctest --stop-on-failure",
                "--output-on-failure --stop-on-failure",
                "--output-on-failure",
            ),
            (
                "elixir /bin/mix test --max-failures 1",
                "/bin/mix test --max-failures 1",
                "/bin/mix test",
            ),
            ("mvn -ff test", "-ff test", "--fail-at-end test"),
            ("go run -failfast", "run -failfast", "run -failfast"),
        ] {
            let arguments = |copy| launch(line, copy, &Selection::default()).arguments.join(" ");
            assert_eq!([arguments(""), arguments("/copy")], [in_checkout, in_copy], "{line}");
        }
    }

    #[test]
    fn go_is_known_to_stop_early() {
        let stops = |line, copy| launch(line, copy, &Selection::default()).stops_early;
        assert!(stops("go test -failfast", ""));
        assert!(!stops("go test -failfast=false", ""));
        assert!(!stops("go test -failfast", "/copy"));
    }

    #[test]
    fn cargo_builds_only_the_programs_that_have_the_chosen_tests() {
        for (line, path, expected) in [
            ("cargo test", "tests/cart.rs", "test --test=cart -- adds"),
            ("cargo test", "src/lib.rs", "test --bins --lib -- adds"),
            ("cargo test", "tests/gone.rs", "test -- adds"),
            ("cargo test -p cart", "tests/cart.rs", "test -p cart -- adds"),
        ] {
            let selection = Selection {
                functions: ["adds".into()].into(),
                paths: [path.into()].into(),
                ..Selection::default()
            };
            assert_eq!(launch(line, "", &selection).arguments.join(" "), expected);
        }
    }

    #[test]
    fn nothing_is_installed_in_a_copy() {
        let role = |line| launch(line, "/copy", &Selection::default()).role;
        for line in
            ["npm ci", "yarn", "uv --offline pip install x", "poetry sync", "npm --prefix web ci"]
        {
            assert_eq!(role(line), Role::Installation, "{line}");
        }
        for line in ["npm test", "yarn --version", "uv run pytest", "go install"] {
            assert_eq!(role(line), Role::Other, "{line}");
        }
    }
}
