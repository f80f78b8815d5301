//! Small projects, and the checks that they get.

use super::{Role, Surroundings, survey};

struct Files<'a> {
    paths: Vec<String>,
    texts: &'a [(&'a str, &'a str)],
    lacks: &'a [&'a str],
}

impl Surroundings for Files<'_> {
    fn files(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<String> {
        self.texts.iter().find(|file| file.0 == path).map(|file| file.1.to_owned())
    }

    fn has_program(&self, name: &str) -> bool {
        let is_in_project =
            |path: &str| self.read(&path.replace("bin/python", "bin/pytest")).is_some();
        name.strip_prefix("./").map_or(!self.lacks.contains(&name), is_in_project)
    }
}

/// One entry for each check and gap. `run` is a test command whose results cannot be read.
fn found_without(lacks: &[&str], texts: &[(&str, &str)]) -> Vec<String> {
    let found = survey(
        &Files { paths: texts.iter().map(|file| file.0.into()).collect(), texts, lacks },
        None,
    );
    let checks = found.checks.iter().map(|check| {
        let kind = match (check.role, check.choice.is_readable) {
            (Role::Tests, false) => "run",
            (role, _) => role.name(),
        };
        let dir = if check.dir.is_empty() { String::new() } else { format!(" in {}", check.dir) };
        format!(
            "{kind}: {}{dir}{}",
            check.choice.command,
            if check.runs_in_copy { " (copy)" } else { "" }
        )
    });
    checks.chain(found.gaps.iter().map(|gap| format!("{:?}: {}", gap.cause, gap.label))).collect()
}

#[track_caller]
fn check(files: &[(&str, &str)], expected: &[&str]) {
    assert_eq!(found_without(&[], files), expected);
}

const PYTEST: (&str, &str) = ("tests/test_a.py", "def test_a(): pass");
const RUST: [(&str, &str); 2] = [("Cargo.toml", "[package]"), ("src/lib.rs", "#[test] fn a() {}")];
const JEST: &str = r#"{"scripts": {"test": "jest"}}"#;

#[test]
#[rustfmt::skip]
fn each_ecosystem_has_its_usual_command() {
    let package = ("package.json", r#"{"scripts": {"test": "vitest run", "lint": "eslint ."}}"#);
    check(&RUST, &["tests: cargo test --no-fail-fast", "lint: cargo clippy --all-targets"]);
    check(&[package], &["tests: npm test", "lint: npm run lint"]);
    check(&[package, ("pnpm-lock.yaml", "")], &["tests: pnpm test", "lint: pnpm run lint"]);
    check(&[package, ("yarn.lock", "")], &["tests: yarn test", "lint: yarn run lint"]);
    check(&[package, ("bun.lock", "")], &["tests: bun run test", "lint: bun run lint"]);
    check(&[("package.json", r#"{"scripts": {"test": "karma start", "lint": "eslint --fix ."}}"#)], &["run: npm test", "lint: npm run lint (copy)"]);
    check(&[("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#)], &[]);
    check(&[PYTEST], &["tests: pytest"]);
    check(&[("manage.py", ""), ("shop/tests.py", "class A(TestCase): ...")], &["tests: python3 manage.py test"]);
    check(&[("setup.py", ""), ("tests/test_a.py", "class A(TestCase): ...")], &["tests: python3 -m unittest discover -s tests"]);
    check(&[("go.mod", "")], &["tests: go test -v ./...", "lint: go vet ./..."]);
    check(&[("pom.xml", ""), ("a/pom.xml", ""), ("a/src/test/ATest.java", "")], &["tests: mvn -B test"]);
    check(&[("build.gradle.kts", ""), ("gradlew", "")], &["tests: ./gradlew test"]);
    check(&[("build.gradle.kts", ""), ("src/commonTest/A.kt", "")], &["tests: gradle check"]);
    check(&[("package.json", r#"{"scripts": {"test": "react-scripts test"}}"#)], &["tests: npm test"]);
    check(&[("Gemfile", ""), ("spec/a_spec.rb", "")], &["tests: bundle exec rspec"]);
    check(&[("Gemfile", ""), ("bin/rails", ""), ("test/a_test.rb", "")], &["tests: bin/rails test"]);
    check(&[("a.gemspec", ""), ("Rakefile", ""), ("test/test_a.rb", "")], &["tests: rake test"]);
    check(&[("composer.json", "{}"), ("vendor/bin/phpunit", ""), ("tests/ATest.php", "")], &["tests: vendor/bin/phpunit"]);
    check(&[("mix.exs", ""), ("test/a_test.exs", "")], &["tests: mix test"]);
    check(&[("A b.sln", ""), ("test/A.Tests/A.csproj", ""), ("test/A.Tests/A.cs", "")], &["tests: dotnet test 'A b.sln'"]);
    check(&[("CMakeLists.txt", "option(A_BUILD_TESTS \"\" OFF)\nenable_testing()")],
        &["tests: cmake -S . -B build -DA_BUILD_TESTS=ON && cmake --build build && ctest --test-dir build --output-on-failure"]);
    check(&[("Package.swift", "")], &["run: swift test"]);
    check(&[("Makefile", "test:\n\t./a.out\nlint:\n\tx\nother:\n\tpytest")], &["run: make test", "lint: make lint"]);
}

#[test]
#[rustfmt::skip]
fn scripts_and_task_runners_are_followed_to_the_runner() {
    let behind = |script: &str, files: &[(&str, &str)]| {
        let package = serde_json::json!({ "scripts": { "test": script, "test:unit": "vitest" } }).to_string();
        let package = if script.contains("test:") { package } else { package.replace("test:unit", "other") };
        found_without(&[], &[&[("package.json", package.as_str())], files].concat())
    };
    let workspace = [("pnpm-workspace.yaml", ""), ("packages/a/package.json", JEST), ("packages/a/a.test.js", "")];
    for script in ["turbo run test", "pnpm -r test", "lerna run test", "nx run-many -t test", "pnpm exec turbo test"] {
        assert_eq!(behind(script, &workspace), ["tests: pnpm test"], "{script}");
    }
    let cases = [
        ("npm run test:unit", ("a", "")),
        ("pnpm run '/^test:/'", ("a", "")),
        ("./run", ("run", "#!/bin/sh\npytest")),
        ("just check", ("justfile", "check: unit\nunit:\n    pytest")),
        ("uv run --group dev tox -e unit", ("tox.ini", "[testenv]\ncommands =\n  pytest {posargs}\n")),
        ("tox", ("pyproject.toml", "[tool.tox.env_run_base]\ncommands = [['pytest', '-q']]")),
        ("nox -s unit", ("noxfile.py", "import nox\ndef unit(session):\n    session.run(\n'pytest')")),
        ("hatch run qa:all", ("pyproject.toml", "[tool.hatch.envs.qa.scripts]\nall = ['unit']\nunit = 'pytest'")),
        ("pdm run unit", ("pyproject.toml", "[tool.pdm.scripts]\nunit = { cmd = 'pytest' }")),
        ("poe unit", ("pyproject.toml", "[tool.poe.tasks]\nunit = 'pytest'")),
        ("mise run all", ("mise.toml", "[tasks.all]\ndepends = ['unit']\n[tasks.unit]\nrun = 'go test ./...'")),
        ("task all", ("Taskfile.yml", "tasks:\n  all:\n    cmds:\n      - task: unit\n  unit:\n    cmds: [cargo test]")),
        ("composer all", ("composer.json", r#"{"scripts": {"all": ["@unit"], "unit": "phpunit"}}"#)),
        ("bundle exec rake", ("Rakefile", "Rake::TestTask.new")),
    ];
    for (script, file) in cases {
        assert!(behind(script, &[file]).contains(&"tests: npm test".into()), "{script}");
        assert!(script.contains("test:") || behind(script, &[]).contains(&"run: npm test".into()), "{script}");
    }
    assert_eq!(behind("nox -s lint", &[("noxfile.py", "\ndef lint(s):\n    s.install('pytest')")]), ["run: npm test"]);
}

#[test]
#[rustfmt::skip]
fn pytest_starts_in_the_projects_environment() {
    let with = |manifest: &str, lock: &str| found_without(&[], &[("pyproject.toml", manifest), (lock, ""), PYTEST]).join("; ");
    assert_eq!(with("[dependency-groups]\ndev = ['pytest>=8']", "uv.lock"), "tests: uv run pytest");
    assert_eq!(with("[dependency-groups]\ndev = [{include-group = 'qa'}]\nqa = ['pytest']", "uv.lock"), "tests: uv run pytest");
    assert_eq!(with("[dependency-groups]\nqa = ['pytest']", "uv.lock"), "tests: uv run --group qa pytest");
    assert_eq!(with("[project.optional-dependencies]\nall = ['pytest']\ntest = ['pytest']", "uv.lock"), "tests: uv run --extra test pytest");
    assert_eq!(with("[tool.ruff]", "uv.lock"), "tests: uv run --with pytest pytest; lint: uv run --with ruff ruff check .");
    assert_eq!(with("", "poetry.lock"), "tests: poetry run pytest");
    assert_eq!(with("", ".venv/bin/pytest"), "tests: .venv/bin/python -m pytest");
    assert_eq!(found_without(&["pytest"], &[PYTEST]), ["tests: python3 -m pytest"]);
}

fn ci_file(steps: &[&str]) -> String {
    let steps: Vec<_> = steps.iter().map(|line| serde_json::json!({ "run": line })).collect();
    format!("on: [push]\njobs:\n  test:\n    steps: {}", serde_json::Value::from(steps))
}

fn with_ci(steps: &[&str], files: &[(&str, &str)]) -> Vec<String> {
    let ci = ci_file(steps);
    found_without(&[], &[files, &[(".github/workflows/ci.yml", ci.as_str())]].concat())
}

#[test]
#[rustfmt::skip]
fn the_lines_of_ci_come_first_where_they_would_do_at_home() {
    assert_eq!(with_ci(&["cargo test --all-features", "cargo clippy -- -D warnings"], &RUST),
        ["tests: cargo test --all-features", "lint: cargo clippy -- -D warnings"]);
    assert_eq!(with_ci(&["cargo test --features ${{ matrix.set }} 2>&1 | tee log"], &RUST), ["tests: cargo test"]);
    for line in ["cargo test --doc", "cargo +nightly test",
        "cargo test -p one", "cargo test slow", "cargo ${{ matrix.verb }}", "cargo test --all-features || true", "cd other && cargo test -v"]
    {
        assert_eq!(with_ci(&[line], &RUST), ["tests: cargo test --no-fail-fast"], "{line}");
    }
    let python = [("pyproject.toml", "[project.optional-dependencies]\nqa = ['pytest']"), ("uv.lock", ""), PYTEST];
    assert_eq!(with_ci(&["uv sync --all-extras", "uv run coverage run -m pytest --cov-report xml -m 'not slow' tests"], &python),
        ["tests: uv run --all-extras pytest -m 'not slow' tests"]);
    let tox = ("tox.ini", "[testenv]\ncommands = pytest");
    assert_eq!(with_ci(&["tox -e ${{ matrix.env }}"], &[tox, PYTEST]), ["tests: tox -e py"]);
    assert_eq!(with_ci(&["tox"], &[&python[..], &[tox]].concat()), ["tests: uv run --extra qa pytest"]);
    let make = ("Makefile", "ci:\n\tgo test ./...\n\tdocker push a\nunit:\n\tgo test ./...");
    assert_eq!(with_ci(&["make ci", "make unit"], &[("go.mod", ""), ("a_test.go", ""), make]), ["tests: make unit"]);
    assert_eq!(with_ci(&["mix test.setup"], &[("mix.exs", ""), ("test/a_test.exs", "")]), ["tests: mix test"]);
    let gitlab = (".gitlab-ci.yml", "unit:\n  script:\n    - cargo nextest run\n");
    check(&[&RUST[..], &[gitlab]].concat(), &["tests: cargo nextest run"]);
    assert_eq!(found_without(&["cargo-nextest"], &[&RUST[..], &[gitlab]].concat()), ["tests: cargo test --no-fail-fast"]);
    check(&[&RUST[..], &[(".travis.yml", "script: [")]].concat(), &["tests: cargo test --no-fail-fast", "lint: cargo clippy --all-targets"]);
}

#[test]
#[rustfmt::skip]
fn each_language_and_package_gets_a_check() {
    check(&[("package.json", JEST), ("pyproject.toml", ""), PYTEST],
        &["tests: pytest", "tests: npm test"]);
    check(&[
        ("api/go.mod", ""), ("api/a_test.go", ""),
        ("ui/package.json", r#"{"name": "@a/kit", "scripts": {"test": "jest"}}"#), ("ui/a.test.js", ""),
        ("web/package.json", r#"{"dependencies": {"@a/kit": "*"}, "scripts": {"test": "jest"}}"#), ("web/a.test.js", ""),
        ("examples/one/package.json", JEST), ("examples/one/a.test.js", ""),
        ("admin/package.json", r#"{"scripts": {"test": "playwright test"}}"#), ("admin/a.spec.js", ""),
        ("cli/package.json", "{}"), ("cli/a.test.js", ""),
        ("worker/pyproject.toml", ""),
    ], &[
        "tests: go test -v ./... in api", "tests: npm test in ui", "tests: npm test in web",
        "lint: go vet ./... in api",
        "OnlyInBrowser: admin", "NoCommand: cli", "NoTests: worker",
    ]);
    check(&[("Cargo.toml", "[workspace]"), ("a/Cargo.toml", ""), ("a/src/lib.rs", "#[test]")],
        &["tests: cargo test --workspace --no-fail-fast", "lint: cargo clippy --workspace --all-targets"]);
}

#[test]
#[rustfmt::skip]
fn no_tests_are_left_without_a_check_and_none_get_two() {
    let two = [("tests/unit/test_a.py", "def test_a(): ..."), ("tests/api/test_b.py", "def test_b(): ..."), ("setup.py", "")];
    assert_eq!(with_ci(&["pytest tests/unit", "pytest tests/api"], &two), ["tests: pytest"]);
    assert_eq!(with_ci(&["pytest -x tests"], &two), ["tests: pytest -x tests"]);
    check(&[("package.json", r#"{"workspaces": ["a"], "scripts": {"test": "mocha test/"}}"#), ("test/a.test.js", ""),
        ("a/package.json", JEST), ("a/a.test.js", "")], &["tests: npm test", "tests: npm test in a"]);
    check(&[("api/pyproject.toml", "dependencies = ['my-core']"), ("api/test_a.py", "def test_a(): ..."),
        ("lib/pyproject.toml", "name = \"My_core\""), ("lib/test_a.py", "def test_a(): ...")],
        &["tests: pytest in api", "tests: pytest in lib"]);
    check(&[("package.json", JEST), ("native/Cargo.toml", ""), ("native/src/lib.rs", "#[test]"), (".travis.yml", "script: x")],
        &["tests: npm test", "tests: cargo test --no-fail-fast in native"]);
    check(&[("composer.json", r#"{"require-dev": {"phpunit/phpunit": "*"}}"#), ("src/ATest.php", ""),
        ("src/B/composer.json", "{}"), ("src/B/BTest.php", "")], &["tests: vendor/bin/phpunit"]);
    assert_eq!(with_ci(&["rubocop --require rubocop-minitest"], &[("Gemfile", ""), ("spec/a_spec.rb", "")])[0], "tests: bundle exec rspec");
}

#[test]
#[rustfmt::skip]
fn a_go_workspace_is_tested_whole() {
    let modules = [
        ("go.mod", "module example.com/m/v2"), ("go.work", "go 1.24\n\nuse (\n\t.\n\t./a // old\n)\nuse ./tests\n"),
        ("a/go.mod", "module example.com/m/a"), ("a/a_test.go", ""), ("b/go.mod", "module example.com/m/b"), ("b/b_test.go", ""),
        ("tests/go.mod", "module example.com/m/tests"), ("tests/all_test.go", ""),
    ];
    let commands = |line: &str| with_ci(&[line], &modules);
    assert_eq!(commands("go test -v example.com/m..."),
        ["tests: go test -v example.com/m...", "tests: GOWORK=off go test -v ./... in b"]);
    assert_eq!(commands("go test example.com/m/v2/...").len(), 4);
    assert_eq!(commands("go test example.com/m/v2/internal/..."),
        ["tests: go test -v ./... in a", "tests: GOWORK=off go test -v ./... in b", "tests: go test -v ./... in tests"]);
}

#[test]
#[rustfmt::skip]
fn a_command_that_would_not_run_the_suite_is_not_written() {
    let nox = ("noxfile.py", "\ndef test(session):\n    session.run('pytest')");
    assert_eq!(with_ci(&["nox -s test-${{ matrix.python }}"], &[nox, PYTEST]), ["tests: pytest"]);
    assert_eq!(with_ci(&["nox -s test"], &[nox, PYTEST]), ["tests: nox -s test"]);
    let chosen = format!("nox.options.sessions = ['test']{}", nox.1);
    assert_eq!(with_ci(&["nox"], &[("noxfile.py", &chosen), PYTEST]), ["tests: nox"]);
    assert_eq!(with_ci(&["nox"], &[("noxfile.py", &chosen.replace("['test']", "['lint']")), PYTEST]), ["tests: pytest"]);
    check(&[("a.gemspec", ""), ("Rakefile", "task default: :build"), ("test/test.rb", "")], &["tests: rake test"]);
    assert_eq!(with_ci(&["cargo clippy --config='a | cs2pr'"], &RUST), ["tests: cargo test --no-fail-fast"]);
    check(&[("a.gemspec", ""), ("Rakefile", "task 'spec'\ntask :default => :spec"), ("test/test.rb", "")], &["run: rake spec"]);
    check(&[("Makefile", "test:\n\t$(VENV)/bin/tox"), ("tox.ini", "[testenv]\ncommands = pytest"), PYTEST], &["tests: pytest"]);
    check(&[("composer.json", r#"{"require-dev": {"pestphp/pest": "*"}}"#), ("tests/ATest.php", "")], &["run: vendor/bin/pest"]);
    let library = |lists| [("CMakeLists.txt", "add_subdirectory(${TOP}/src) # no ctest"), ("test/a.cpp", ""), ("test/CMakeLists.txt", lists)];
    check(&library("project(t)\nadd_executable(t a.cpp doctest/main.cpp) # no CTest"), &[]);
    check(&[("CMakeLists.txt", "enable_testing()"), ("test/CMakeLists.txt", "project(user)")],
        &["tests: cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure"]);
    check(&library("project(t)\nenable_testing()"),
        &["tests: cmake -S test -B build && cmake --build build && ctest --test-dir build --output-on-failure"]);
}

fn package(scripts: serde_json::Value) -> String {
    serde_json::json!({ "scripts": scripts }).to_string()
}

/// Each line that is left out, with why.
fn left_out(steps: &[&str], files: &[(&str, &str)]) -> Vec<String> {
    let ci = ci_file(steps);
    let texts = &[files, &[(".github/workflows/ci.yml", ci.as_str())]].concat();
    let found = survey(
        &Files { paths: texts.iter().map(|file| file.0.into()).collect(), texts, lacks: &["mypy"] },
        None,
    );
    found.left_out.iter().map(|line| format!("{}: {:?}", line.command, line.why)).collect()
}

#[test]
#[rustfmt::skip]
fn types_are_checked_with_or_without_ci() {
    for name in ["typecheck", "test:typecheck", "check-types"] {
        let manifest = package(serde_json::json!({ "test": "jest", name: "tsc --noEmit", "build": "vite build" }));
        let expected = ["tests: npm test".to_owned(), format!("types: npm run {name}")];
        assert_eq!(found_without(&[], &[("package.json", &manifest)]), expected);
        assert_eq!(with_ci(&["npm test", &format!("npm run {name}"), "npm run build"], &[("package.json", &manifest)]), expected);
    }
    let only_a_build = package(serde_json::json!({ "test": "jest", "build": "tsc -b && vite build" }));
    check(&[("package.json", &only_a_build)], &["tests: npm test", "build: npm run build (copy)"]);
    let emits = package(serde_json::json!({ "test": "jest", "typecheck": "tsc" }));
    check(&[("package.json", &emits)], &["tests: npm test", "types: npm run typecheck (copy)"]);
    check(&[("pyproject.toml", "dev = ['ruff', 'mypy']\n[tool.ruff]\n[tool.mypy]\nstrict = true"), PYTEST],
        &["tests: pytest", "types: mypy .", "lint: ruff check ."]);
}

#[test]
#[rustfmt::skip]
fn the_checks_behind_pre_commit_only_look() {
    let hooks = "repos:\n- repo: a\n  hooks:\n  - {id: ruff, args: [--fix]}\n  - id: ruff-format\n  - id: mypy\n  - id: end-of-file-fixer\n";
    let files = [("pyproject.toml", "dev = ['ruff']"), (".pre-commit-config.yaml", hooks), PYTEST];
    assert_eq!(with_ci(&["pre-commit run --all-files", "pytest"], &files),
        ["tests: pytest", "types: pre-commit run mypy --all-files", "lint: ruff check .", "format: ruff format --check ."]);
}

#[test]
fn npm_ci_installs_whatever_scripts_there_are() {
    let manifest = package(serde_json::json!({ "ci": "eslint . && jest", "test": "jest" }));
    assert_eq!(
        with_ci(&["npm ci", "npm test"], &[("package.json", &manifest)]),
        ["tests: npm test"]
    );
}

#[test]
#[rustfmt::skip]
fn a_front_end_without_tests_gets_its_types_build_and_app() {
    let manifest = package(serde_json::json!({ "dev": "vite", "typecheck": "tsc --noEmit", "build": "vite build" }));
    check(&[("package.json", &manifest)],
        &["types: npm run typecheck", "build: npm run build (copy)", "app: npm run dev -- --port $PORT"]);
    let next = package(serde_json::json!({ "dev": "next dev -p 3000", "build": "next build" }));
    check(&[("package.json", &next), ("pnpm-lock.yaml", ""), ("tsconfig.json", ""), ("app/layout.tsx", "'next/font/google'")],
        &["types: npx tsc --noEmit --incremental false", "app: pnpm run dev --port $PORT"]);
}

#[test]
#[rustfmt::skip]
fn each_kind_of_server_gets_its_port() {
    let app = |files: &[(&str, &str)]| found_without(&[], files).into_iter().find(|line| line.starts_with("app:")).unwrap_or_default();
    let express = r#"{"dependencies": {"express": "5"}, "scripts": {"dev": "nodemon a.js", "start": "node a.js"}}"#;
    assert_eq!(app(&[("package.json", express)]), "app: npm run start");
    assert_eq!(app(&[("manage.py", "import django")]), "app: python3 manage.py migrate --noinput && python3 manage.py runserver --noreload $PORT");
    assert_eq!(app(&[("requirements.txt", ""), ("app.py", "app = Flask(__name__)")]), "app: python3 -m flask --app app run --port $PORT");
    assert_eq!(app(&[("pyproject.toml", ""), ("uv.lock", ""), ("src/shop/main.py", "api = FastAPI()")]),
        "app: uv run python -m uvicorn shop.main:api --app-dir src --port $PORT");
    assert_eq!(app(&[("package.json", r#"{"scripts": {"dev": "tsup --watch", "start": "node cli.js"}}"#)]), "");
}

#[test]
#[rustfmt::skip]
fn what_the_instructions_require_before_finishing_is_in_the_gate() {
    let manifest = package(serde_json::json!({
        "test": "jest", "i18n": "node a.js", "check:links": "node b.js", "dev": "node c.js", "seed": "node d.js", "fmt": "prettier -w ."
    }));
    let with = |text: &str| found_without(&[], &[("package.json", &manifest), ("AGENTS.md", text)])[1..].join("; ");
    assert_eq!(with("Before you finish, run `npm test` and `npm run check:links`."), "required: npm run check:links (copy)");
    assert_eq!(with("Before committing, run `npm run seed`. After merging changes, run `npm run i18n`."), "");
    assert_eq!(with("## Before committing\n\n```sh\nnpm run i18n # always\nnpm run fmt\nnpm run dev\n```\n## Data\n`npm run seed`"),
        "required: npm run i18n (copy)");
    assert_eq!(with("Always run:\n- `npm run i18n`\n- `npm run seed` if the data changed\n\nSee `npm run check:links`."),
        "required: npm run i18n (copy)");
    assert_eq!(with("## Commands\n- `npm run seed`\n\nNever run `npm run i18n` before committing."), "");
}

#[test]
#[rustfmt::skip]
fn dart_and_flutter_are_known() {
    check(&[("pubspec.yaml", "name: a"), ("test/a_test.dart", "")], &["run: dart test", "lint: dart analyze"]);
    check(&[("pubspec.yaml", "dependencies:\n  flutter: {sdk: flutter}"), ("test/a_test.dart", ""), ("android/app/build.gradle", "")],
        &["run: flutter test", "lint: flutter analyze"]);
}

#[test]
#[rustfmt::skip]
fn a_line_for_one_member_or_from_a_matrix_is_followed() {
    let web = r#"{"name": "@a/web", "scripts": {"test": "jest", "lint": "eslint ."}}"#;
    let files = [("package.json", "{}"), ("pnpm-workspace.yaml", ""), ("web/package.json", web), ("web/a.test.js", "")];
    assert_eq!(with_ci(&["pnpm --filter @a/web test", "pnpm -F ./web lint"], &files), ["tests: pnpm test in web", "lint: pnpm lint in web"]);
    let manifest = package(serde_json::json!({ "test": "jest", "style": "prettier --check ." }));
    let ci = "on: push\njobs:\n  a:\n    strategy: {matrix: {task: [test, style]}}\n    steps:\n    - run: npm run ${{ matrix.task }}";
    check(&[("package.json", &manifest), (".github/workflows/a.yml", ci)], &["tests: npm run test", "format: npm run style"]);
}

#[test]
#[rustfmt::skip]
fn each_check_of_ci_that_is_left_out_is_named() {
    let manifest = package(serde_json::json!({ "test": "jest", "e2e": "playwright test", "fmt": "prettier --write ." }));
    assert_eq!(left_out(&["npm test", "npm run e2e", "npm run fmt", "mypy .", "npx eslint $(git diff --name-only)"], &[("package.json", &manifest)]),
        ["mypy .: NotInstalled(\"mypy\")", "npm run e2e: DrivesABrowser", "npm run fmt: Rewrites", "npx eslint $(git diff --name-only): OnlyInCi"]);
}
