//! Python's tools only start inside the project's environment, which CI sets up in steps of its
//! own.

use indexmap::IndexSet;
use serde_json::Value;

use super::ecosystem::Ecosystem;
use super::packages::Package;
use super::{Choice, Finder};
use crate::parse::patterns::pattern;
use crate::parse::shell;

pub fn tests(package: &Package) -> Vec<String> {
    let uses_pytest = settings(package).contains("pytest")
        || package.has("pytest.ini")
        || package.has_file(pattern!(r"(^|/)conftest\.py$"));
    let is_test = pattern!(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$");
    let tests = package.files().filter(|path| is_test.is_match(path));
    let has_test_cases =
        tests.filter_map(|path| package.project.read(path)).any(|text| text.contains("TestCase"));
    let mut commands = if !uses_pytest && package.has("manage.py") {
        launched(package, "python manage.py test")
    } else if !uses_pytest && has_test_cases {
        let is_found = package.has("tests/__init__.py") || !package.has_file(pattern!("^tests/"));
        let start = if is_found { "" } else { " -s tests" };
        [
            launched(package, &format!("python -m unittest discover{start}")),
            launched(package, "pytest"),
        ]
        .concat()
    } else if uses_pytest || package.has_tests {
        launched(package, "pytest")
    } else {
        return Vec::new();
    };
    if package.has("tox.ini") || package.has("tox.toml") {
        commands.push("tox -e py".into());
    }
    commands
}

pub fn lints(package: &Package, may_guess: bool) -> Vec<String> {
    let settings = settings(package);
    let is_set_up =
        settings.contains("[tool.ruff") || package.has("ruff.toml") || package.has(".ruff.toml");
    let is_at_hand =
        requires(&settings, "ruff") || may_guess && package.project.has_program("ruff");
    if is_set_up && is_at_hand { launched(package, "ruff check .") } else { Vec::new() }
}

/// The type-checker that the project has set up, or else the one that it installs.
pub fn types(package: &Package) -> Vec<String> {
    let mut settings = settings(package);
    settings.extend(["mypy.ini", ".mypy.ini"].iter().filter_map(|name| package.read(name)));
    let of_mypy = pattern!(r"(?ms)^\[(?:tool\.)?mypy\](.*?)(?:^\[|\z)").captures(&settings);
    let has_pyright = settings.contains("[tool.pyright]") || package.has("pyrightconfig.json");
    let line = match of_mypy {
        Some(own) if pattern!(r"(?m)^(?:files|packages|modules)\s*=").is_match(&own[1]) => "mypy",
        None if has_pyright => "pyright",
        None if !requires(&settings, "mypy") => return Vec::new(),
        _ if package.has_file(pattern!(r"^src/.*\.py$")) => "mypy src",
        _ => "mypy .",
    };
    launched(package, line)
}

fn requires(settings: &str, tool: &str) -> bool {
    pattern!(r#"(?m)(?:^|["'])([\w-]+)\s*(?:[=<>~"'\[]|$)"#)
        .captures_iter(settings)
        .any(|found| &found[1] == tool)
}

/// Whether the project itself installs the tool of this line.
pub fn is_dependency(finder: &Finder, line: &str) -> bool {
    let mut packages = finder.all.iter().filter(|package| package.ecosystem == Ecosystem::Python);
    packages.any(|package| {
        let settings = settings(package);
        line.split(' ').take(3).any(|word| requires(&settings, word))
    })
}

/// A line of CI as it would be typed outside CI. `job` is the text of the job that has it.
pub fn spellings(package: &Package, command: &str, job: &str) -> Vec<String> {
    let direct = pattern!(
        r"^((?:\w+=\S* )*)(?:(?:uv|poetry|pdm|pipenv) run (?:\S+ )*?|uvx )?(?:\S*/)?(?:(?:python[\d.]*|coverage run) (?:\S+ )*?)?",
        r"(?:-I?m )?(py\.?test|ruff|flake8|pylint|mypy|pyright|black|isort|unittest|django|manage\.py|tox)( .*|$)",
    );
    let Some(found) = direct.captures(command) else {
        return vec![command.into()];
    };
    let variables = &found[1];
    let arguments = &found[3];
    let line = match &found[2] {
        // By itself, tox runs the tests on every version of Python, and the linters too.
        "tox" if command.starts_with("uv") => {
            return vec![format!("{} -e py", &command[..command.len() - arguments.len()])];
        }
        "tox" => return vec!["tox -e py".into()],
        module @ ("unittest" | "django") => format!("python -m {module}{arguments}"),
        "manage.py" => format!("python manage.py{arguments}"),
        tool => format!("{}{arguments}", tool.replace('.', "")),
    };
    launched_as_in(package, &line, job).iter().map(|line| format!("{variables}{line}")).collect()
}

/// tox and nox build an environment first, which is slow, and then hide the single tests' results.
pub fn prefer_own_environment(choices: &mut [Choice]) {
    let is_direct = |choice: &Choice| {
        pattern!(r"^(uv|poetry|pdm|pipenv) run .*pytest|^\.?venv/").is_match(&choice.command)
    };
    let builds_one =
        choices.first().is_some_and(|first| pattern!(r"\b[tn]ox\b").is_match(&first.command));
    if let Some(direct) = choices
        .iter()
        .position(|choice| builds_one && is_direct(choice) && choice.missing_program.is_none())
    {
        choices[..=direct].rotate_right(1);
    }
}

pub fn settings(package: &Package) -> String {
    package.manifests.iter().filter_map(|name| package.read(name)).collect()
}

/// Each way to start `line` that the project's files suggest, the best first.
pub fn launched(package: &Package, line: &str) -> Vec<String> {
    launched_as_in(package, line, "")
}

fn launched_as_in(package: &Package, line: &str, job: &str) -> Vec<String> {
    let tool = line.split(' ').next().unwrap_or(line);
    let manifest = package.data("pyproject.toml");
    let uses = |manager: &str| {
        package.nearest(&format!("{manager}.lock")).is_some()
            || manager != "pdm" && !manifest["tool"][manager].is_null()
    };
    let mut commands = Vec::new();
    if uses("uv") {
        commands.push(format!("uv run {}{line}", uv_options(&manifest, tool, job)));
    }
    let managers = [("poetry", "poetry"), ("pdm", "pdm"), ("Pipfile", "pipenv")].into_iter();
    commands.extend(
        managers.filter(|(lock, _)| uses(lock)).map(|(_, manager)| format!("{manager} run {line}")),
    );
    let arguments = line.strip_prefix("python ").map_or(format!("-m {line}"), str::to_owned);
    let sign = if tool == "python" { "pyvenv.cfg".into() } else { format!("bin/{tool}") };
    for folder in [".venv", "venv"] {
        let way = package.nearest(&format!("{folder}/{sign}"));
        commands.extend(
            way.map(|way| format!("{}bin/python {arguments}", way.trim_end_matches(&sign))),
        );
    }
    // `python -m` puts the project on the import path, but needs the tool in that very Python.
    commands
        .extend((tool != "python" && package.project.has_program(tool)).then(|| line.to_owned()));
    commands.push(format!("python3 {arguments}"));
    commands
}

/// What `uv run` needs to be told to have `tool`, and whatever else the CI job installs with it.
fn uv_options(manifest: &Value, tool: &str, job: &str) -> String {
    let selection = pattern!(r"--all-(?:extras|groups|packages)\b|--(?:extra|group)[ =][\w-]+");
    let lines = pattern!(r#"uv (?:sync|run) [^"\\]*"#).find_iter(job);
    let options = lines.flat_map(|line| selection.find_iter(line.as_str()));
    let mut options: IndexSet<String> =
        options.map(|option| option.as_str().replace('=', " ")).collect();
    let names_tool = |list: &Value| {
        let mut requirements = list.as_array().into_iter().flatten().filter_map(Value::as_str);
        requirements.any(|requirement| requirement.starts_with(tool))
    };
    let groups = &manifest["dependency-groups"];
    let uv = &manifest["tool"]["uv"];
    let is_default = |name: &str| match &uv["default-groups"] {
        Value::Null => {
            name == "dev"
                || groups["dev"].to_string().contains(&format!("\"include-group\":\"{name}\""))
        }
        Value::Array(names) => names.iter().any(|default| default == name),
        _ => true,
    };
    // Each place that has the tool, with the option that it takes.
    let places = |table: &Value, kind: &str| -> Vec<String> {
        let lists = table.as_object().into_iter().flatten().filter(|(_, list)| names_tool(list));
        let option = |name: &str| {
            if kind == "group" && is_default(name) {
                String::new()
            } else {
                format!("--{kind} {}", shell::quote(name))
            }
        };
        lists.map(|(name, _)| option(name)).collect()
    };
    let mut ways =
        [places(groups, "group"), places(&manifest["project"]["optional-dependencies"], "extra")]
            .concat();
    ways.sort_by_key(|way| !way.contains("test"));
    let is_selected = |way: &String| {
        let all =
            way.split(' ').next().map(|kind| format!("--all-{}s", kind.trim_start_matches('-')));
        way.is_empty() || options.contains(way) || all.is_some_and(|all| options.contains(&all))
    };
    let has_it = tool == "python"
        || [&manifest["project"]["dependencies"], &uv["dev-dependencies"]]
            .into_iter()
            .any(names_tool)
        || ways.iter().any(is_selected);
    if !has_it {
        options.insert(ways.into_iter().next().unwrap_or(format!("--with {tool}")));
    }
    options.into_iter().map(|option| option + " ").collect()
}
