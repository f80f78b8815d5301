//! The commands that each ecosystem's projects usually have, for when CI has no fitting line.

use super::ecosystem::Ecosystem;
use super::packages::Package;
use super::{Finder, go, python};
use crate::parse::code::recipes;
use crate::parse::patterns::pattern;
use crate::parse::shell::{self, Job};

/// The best first.
pub fn tests(finder: &Finder, package: &Package) -> Vec<String> {
    let requires = |name: &str| package.data("composer.json")["require-dev"][name].is_string();
    let own: Vec<String> = match package.ecosystem {
        Ecosystem::JavaScript => return test_scripts(finder, package),
        Ecosystem::Tasks => return tasks(package, &["test", "check"]),
        // Cargo stops after the first test program that fails, and no old failure could then be
        // excused.
        Ecosystem::Rust => {
            vec![format!("cargo test{} --no-fail-fast", cargo_scope(package))]
        }
        Ecosystem::Python => python::tests(package),
        Ecosystem::Go => vec![go::command(package, "test -v ./...")],
        Ecosystem::Jvm => jvm(package),
        Ecosystem::Ruby => ruby(package).into_iter().collect(),
        Ecosystem::Php if package.has("artisan") => vec!["php artisan test".into()],
        Ecosystem::Php if requires("pestphp/pest") || package.has("tests/Pest.php") => {
            vec!["vendor/bin/pest".into()]
        }
        Ecosystem::Php if requires("phpunit/phpunit") => vec!["vendor/bin/phpunit".into()],
        Ecosystem::Php => vec!["vendor/bin/phpunit".into(), "phpunit".into()],
        Ecosystem::Elixir => vec!["mix test".into()],
        Ecosystem::Dotnet => vec![dotnet(package)],
        Ecosystem::Cmake => cmake(package).into_iter().collect(),
        Ecosystem::Dart => vec![format!("{} test", dart(package))],
        Ecosystem::Other(_, command) => vec![command.into()],
    };
    // A project's own task may set variables or build something first.
    let mut commands = tasks(package, &["test", "tests"]);
    commands.retain(|command| {
        let reach = finder.reach(command, &package.dir);
        reach.runs_tests(package.ecosystem) && reach.stays_local()
    });
    [commands, own].concat()
}

pub fn lints(finder: &Finder, package: &Package) -> Vec<String> {
    // A linter that the project's CI does not run is likely to be red.
    let may_guess = finder.ci.is_empty();
    let own = match package.ecosystem {
        Ecosystem::JavaScript if package.script("lint").is_some() => {
            vec![format!("{} run lint", manager(package))]
        }
        Ecosystem::Python => python::lints(package, may_guess),
        Ecosystem::Rust if may_guess => {
            vec![format!("cargo clippy{} --all-targets", cargo_scope(package))]
        }
        Ecosystem::Go if may_guess => vec![go::command(package, "vet ./...")],
        Ecosystem::Dart => vec![format!("{} analyze", dart(package))],
        _ => Vec::new(),
    };
    // A project's own task may run more tools than one.
    match package.ecosystem {
        Ecosystem::JavaScript => [own, tasks(package, &["lint"])].concat(),
        _ => [tasks(package, &["lint"]), own].concat(),
    }
}

pub fn types(finder: &Finder, package: &Package) -> Vec<String> {
    let checks_types = |command: &String| {
        finder.reach(command, &package.dir).linters().any(|tool| tool.job == Job::Types)
    };
    let mut commands = tasks(package, &["typecheck", "type-check", "types", "mypy"]);
    if package.ecosystem == Ecosystem::JavaScript {
        let manager = manager(package);
        let names = pattern!(
            r"^(?:\w+:)?(?:type[-:]?check|check[-:]types?|types?|tsc|ts[-:]?check|check)$"
        );
        let mut scripts = package.script_names(names);
        scripts.sort_by_key(|name| *name == "check");
        commands.splice(..0, scripts.into_iter().map(|name| format!("{manager} run {name}")));
    }
    commands.retain(checks_types);
    match package.ecosystem {
        Ecosystem::Python => commands.extend(python::types(package)),
        // Its build checks the types, at ten times the cost.
        Ecosystem::JavaScript if commands.is_empty() && is_typed_next_app(package) => {
            commands.push("npx tsc --noEmit --incremental false".into());
        }
        _ => {}
    }
    commands
}

fn is_typed_next_app(package: &Package) -> bool {
    let mut settings = ["js", "mjs", "ts"]
        .iter()
        .filter_map(|ending| package.read(&format!("next.config.{ending}")));
    package.script("build").is_some_and(|script| script.contains("next build"))
        && package.has("tsconfig.json")
        && !settings.any(|text| text.contains("ignoreBuildErrors"))
}

pub fn build(package: &Package) -> Option<String> {
    let has_one = package.ecosystem == Ecosystem::JavaScript && package.script("build").is_some();
    has_one.then(|| format!("{} run build", manager(package)))
}

/// As a new Next.js project's build does.
pub fn downloads_fonts(package: &Package) -> bool {
    let mut likely = package
        .files()
        .filter(|path| pattern!(r"(?:/layout|/_app|\bfonts?(?:/\w+)?)\.[jt]sx?$").is_match(path));
    likely.any(|path| {
        package.project.read(path).is_some_and(|text| text.contains("next/font/google"))
    })
}

fn dart(package: &Package) -> &'static str {
    if package.data("pubspec.yaml")["dependencies"]["flutter"].is_null() {
        "dart"
    } else {
        "flutter"
    }
}

/// The calls of those `names` that some task runner of the package defines.
fn tasks(package: &Package, names: &[&str]) -> Vec<String> {
    let runners = [
        "make",
        "just",
        "task",
        "mise run",
        "composer",
        "pdm run",
        "hatch run",
        "poe",
        "uv run poe",
        "poetry run poe",
    ];
    let calls = names.iter().flat_map(|name| runners.map(|runner| format!("{runner} {name}")));
    let read = |path: &str| package.read(path);
    let has_manager = |call: &String| {
        call.split_once(" run poe")
            .is_none_or(|(manager, _)| read(&format!("{manager}.lock")).is_some())
    };
    calls.filter(|call| recipes::is_defined(call, &read) && has_manager(call)).collect()
}

fn cargo_scope(package: &Package) -> &'static str {
    if package.is_workspace() { " --workspace" } else { "" }
}

pub fn manager(package: &Package) -> &'static str {
    let locks = [
        ("pnpm-lock.yaml", "pnpm"),
        ("yarn.lock", "yarn"),
        ("bun.lock", "bun"),
        ("bun.lockb", "bun"),
        ("package-lock.json", "npm"),
        ("pnpm-workspace.yaml", "pnpm"),
    ];
    let locked =
        locks.into_iter().filter_map(|(file, manager)| Some((package.nearest(file)?, manager)));
    let locked = locked.min_by_key(|(way, _)| way.matches('/').count()).map(|(_, manager)| manager);
    let manifest = package.package_json();
    let named = manifest["packageManager"].as_str().unwrap_or_default();
    locked
        .or(["pnpm", "yarn", "bun"].into_iter().find(|manager| named.starts_with(manager)))
        .unwrap_or("npm")
}

/// `test` is taken whatever it runs, unless another script is known to run the tests and it is not.
fn test_scripts(finder: &Finder, package: &Package) -> Vec<String> {
    let manager = manager(package);
    let is_whole_suite =
        pattern!(r"^(\w+:)?(tests?|unit|spec)([:-](unit|lib|ci|run|once|node|js|all))?$");
    let mut names = package.script_names(is_whole_suite);
    names.retain(|name| package.script(name).is_some());
    names.sort_by_key(|name| (*name != "test", !name.contains("unit"), name.len()));
    let mut fit = Vec::new();
    for name in names {
        let command = match (manager, name.as_str()) {
            ("npm" | "pnpm" | "yarn", "test") => format!("{manager} test"),
            _ => format!("{manager} run {name}"),
        };
        let reach = finder.reach(&command, &package.dir);
        match reach.runs_tests(Ecosystem::JavaScript) {
            true => fit.push((reach.leaves_to_chance(), command)),
            false if name == "test" => fit.push((true, command)),
            false => {}
        }
    }
    fit.sort_by_key(|(is_uncertain, _)| *is_uncertain);
    fit.into_iter().map(|(_, command)| command).collect()
}

fn jvm(package: &Package) -> Vec<String> {
    // Kotlin Multiplatform has a task for each target, and none called `test`.
    let task = if package.has_file(pattern!(r"(^|/)src/commonTest/")) { " check" } else { " test" };
    let tools = [("pom.xml", "mvnw", "mvn", " -B test"), (".gradle", "gradlew", "gradle", task)];
    let used = tools
        .into_iter()
        .filter(|(sign, ..)| package.manifests.iter().any(|name| name.contains(sign)));
    let mut commands = Vec::new();
    for (_, wrapper, program, arguments) in used {
        commands.extend(package.has(wrapper).then(|| format!("./{wrapper}{arguments}")));
        commands.push(format!("{program}{arguments}"));
    }
    commands
}

fn ruby(package: &Package) -> Option<String> {
    let bundler = if package.nearest("Gemfile").is_some() { "bundle exec " } else { "" };
    if package.has_file(pattern!(r"^spec/.*_spec\.rb$")) {
        return Some(format!("{bundler}rspec"));
    }
    if package.has("bin/rails") {
        return Some("bin/rails test".into());
    }
    let text = package.read("Rakefile")?;
    let has_only_spec = pattern!(r#"default["']?\s*(=>|:)\s*[:"'\[]*spec\b"#).is_match(&text)
        && !pattern!(r#"TestTask|task[ (]*[:"']?test\b"#).is_match(&text);
    Some(format!("{bundler}rake {}", if has_only_spec { "spec" } else { "test" }))
}

/// Libraries often build their tests only when asked to, or as a project of their own. None if
/// `ctest` would find none.
fn cmake(package: &Package) -> Option<String> {
    if !package.has_tests && package.has_file(pattern!(r"^tests?/.*\.c(c|pp|xx)?$")) {
        return None;
    }
    let lists = |dir: &str| package.read(&format!("{dir}/CMakeLists.txt")).unwrap_or_default();
    let is_apart = |dir: &&str| {
        pattern!(r"(?im)^\s*project\s*\(").is_match(&lists(dir))
            && !pattern!(r"(?im)^[^#\n]*(enable_testing|\bCTest\b|add_subdirectory\s*\(([^)]*\btests?\b|\$\{\w+\}\)))")
                .is_match(&lists("."))
    };
    let source = ["test", "tests"].into_iter().find(is_apart).unwrap_or(".");
    let switch = pattern!(
        r"(?i)option\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE|WITH)_?(?:UNIT_?)?TEST(?:S|ING)?|[a-z0-9]+_TESTS?)\s"
    );
    let option = switch
        .captures(&lists(source))
        .map_or(String::new(), |found| format!(" -D{}=ON", &found[1]));
    Some(format!(
        "cmake -S {source} -B build{option} && cmake --build build && ctest --test-dir build \
         --output-on-failure"
    ))
}

/// `dotnet` refuses to choose among several solutions and projects.
fn dotnet(package: &Package) -> String {
    let solutions = package.manifests.iter().filter(|name| name.contains(".sln"));
    match solutions.min_by_key(|name| name.len()) {
        Some(solution) => format!("dotnet test {}", shell::quote(solution)),
        None => "dotnet test".into(),
    }
}
