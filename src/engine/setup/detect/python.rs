//! Python's tools only start inside the project's environment, which CI sets up in steps of its own.

use serde_json::Value;

use super::ecosystem::Ecosystem;
use super::packages::Package;
use super::{Choice, Finder, Surroundings};
use crate::parse::patterns::pattern;
use crate::parse::shell;

pub fn tests(project: &dyn Surroundings, package: &Package) -> Vec<String> {
    let has = |name: &str| package.read(project, name).is_some();
    let uses_pytest = settings(project, package).contains("pytest")
        || has("pytest.ini")
        || package.has_file(project, pattern!(r"(^|/)conftest\.py$"));
    let first_test = project.files().iter().filter(|path| path.starts_with(&package.dir));
    let mut first_test = first_test
        .filter(|path| pattern!(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$").is_match(path));
    let has_test_cases =
        first_test.any(|path| project.read(path).is_some_and(|text| text.contains("TestCase")));
    let mut commands = match () {
        () if !uses_pytest && has("manage.py") => {
            launched(project, package, "python manage.py test", "")
        }
        () if !uses_pytest && has_test_cases => {
            let start =
                if has("tests/__init__.py") || !package.has_file(project, pattern!("^tests/")) {
                    ""
                } else {
                    " -s tests"
                };
            let standard =
                launched(project, package, &format!("python -m unittest discover{start}"), "");
            [standard, launched(project, package, "pytest", "")].concat()
        }
        () if uses_pytest || package.has_tests => launched(project, package, "pytest", ""),
        () => return Vec::new(),
    };
    if has("tox.ini") || has("tox.toml") {
        commands.push("tox -e py".into());
    }
    commands
}

pub fn lints(project: &dyn Surroundings, package: &Package, may_guess: bool) -> Vec<String> {
    let settings = settings(project, package);
    let is_set_up = settings.contains("[tool.ruff")
        || ["ruff.toml", ".ruff.toml"].iter().any(|name| package.read(project, name).is_some());
    let is_at_hand = requires(&settings, "ruff") || may_guess && project.has_program("ruff");
    if is_set_up && is_at_hand {
        launched(project, package, "ruff check .", "")
    } else {
        Vec::new()
    }
}

/// The type-checker that the project has set up, or else the one that it installs.
pub fn types(project: &dyn Surroundings, package: &Package) -> Vec<String> {
    let mut settings = settings(project, package);
    settings
        .extend(["mypy.ini", ".mypy.ini"].iter().filter_map(|name| package.read(project, name)));
    let of_mypy = pattern!(r"(?ms)^\[(?:tool\.)?mypy\](.*?)(?:^\[|\z)").captures(&settings);
    let has_pyright = settings.contains("[tool.pyright]")
        || package.read(project, "pyrightconfig.json").is_some();
    let line = match of_mypy {
        Some(own) if pattern!(r"(?m)^(?:files|packages|modules)\s*=").is_match(&own[1]) => "mypy",
        None if has_pyright => "pyright",
        None if !requires(&settings, "mypy") => return Vec::new(),
        _ if package.has_file(project, pattern!(r"^src/.*\.py$")) => "mypy src",
        _ => "mypy .",
    };
    launched(project, package, line, "")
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
        let settings = settings(finder.project, package);
        line.split(' ').take(3).any(|word| requires(&settings, word))
    })
}

/// A line of CI as it would be typed outside CI. `job` is the text of the job that has it.
pub fn spellings(
    project: &dyn Surroundings,
    package: &Package,
    command: &str,
    job: &str,
) -> Vec<String> {
    let direct = pattern!(
        r"^((?:\w+=\S* )*)(?:(?:uv|poetry|pdm|pipenv) run (?:\S+ )*?|uvx )?(?:\S*/)?(?:(?:python[\d.]*|coverage run) (?:\S+ )*?)?",
        r"(?:-I?m )?(py\.?test|ruff|flake8|pylint|mypy|pyright|black|isort|unittest|django|manage\.py|tox)( .*|$)",
    );
    let Some(found) = direct.captures(command) else {
        return vec![command.into()];
    };
    let (variables, arguments) = (&found[1], &found[3]);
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
    launched(project, package, &line, job).iter().map(|line| format!("{variables}{line}")).collect()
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

pub fn settings(project: &dyn Surroundings, package: &Package) -> String {
    package.manifests.iter().filter_map(|name| package.read(project, name)).collect()
}

/// Each way to start `line` that the project's files suggest, the best first.
pub fn launched(
    project: &dyn Surroundings,
    package: &Package,
    line: &str,
    job: &str,
) -> Vec<String> {
    let tool = line.split(' ').next().unwrap_or(line);
    let manifest = package.data(project, "pyproject.toml");
    let uses = |manager: &str| {
        package.nearest(project, &format!("{manager}.lock")).is_some()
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
        let way = package.nearest(project, &format!("{folder}/{sign}"));
        commands.extend(
            way.map(|way| format!("{}bin/python {arguments}", way.trim_end_matches(&sign))),
        );
    }
    // `python -m` puts the project on the import path, but needs the tool in that very Python.
    commands.extend((tool != "python" && project.has_program(tool)).then(|| line.to_owned()));
    commands.push(format!("python3 {arguments}"));
    commands
}

/// What `uv run` needs to be told to have `tool`, and whatever else the CI job installs with it.
fn uv_options(manifest: &Value, tool: &str, job: &str) -> String {
    let selection = pattern!(r"--all-(?:extras|groups|packages)\b|--(?:extra|group)[ =][\w-]+");
    let lines = pattern!(r#"uv (?:sync|run) [^"\\]*"#).find_iter(job);
    let mut options: Vec<String> = Vec::new();
    for option in lines
        .flat_map(|line| selection.find_iter(line.as_str()))
        .map(|option| option.as_str().replace('=', " "))
    {
        if !options.contains(&option) {
            options.push(option);
        }
    }
    let names_tool = |list: &Value| {
        let mut requirements = list.as_array().into_iter().flatten().filter_map(Value::as_str);
        requirements.any(|requirement| requirement.starts_with(tool))
    };
    let (groups, uv) = (&manifest["dependency-groups"], &manifest["tool"]["uv"]);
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
        options.push(ways.into_iter().next().unwrap_or(format!("--with {tool}")));
    }
    options.into_iter().map(|option| option + " ").collect()
}
