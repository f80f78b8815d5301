//! What commands are for. A tool's name in an argument or a message makes no command that tool.

use super::assert_each;
use crate::parse::shell::{Command, Topic, commands_in, is_a_check, runner_of, starts_tests};

#[track_caller]
fn check(question: fn(&Command) -> bool, yes: &[&str], no: &[&str]) {
    assert_each(yes, |line| commands_in(line).iter().any(question));
    assert_each(no, |line| !commands_in(line).iter().any(question));
}

#[test]
#[rustfmt::skip]
fn a_check_is_known_by_its_program_or_its_task() {
    check(Command::only_checks, &[
        "uv run coverage run -m pytest", "flutter test", "vue-tsc --noEmit", "pnpm -F web run typecheck",
        "dotenv -c test -- turbo run test", "docker compose exec web pytest", "cargo +nightly clippy",
        "python scripts/check_links.py", "prettier --check .", "node node_modules/jest/bin/jest.js",
    ], &[
        "pnpm add -D vitest", "sed -i s/a/pytest/ a.py", "./ship.sh pytest", "deploy --env test",
        "mvn deploy test", "ssh host pytest", "npm run lint:fix", "jest -u", "rubocop -x", "black .",
    ]);
}

#[test]
#[rustfmt::skip]
fn runners_are_found_behind_unknown_wrappers_and_in_half_statements() {
    assert_each(["with-env jest", "$(UV) run pytest", "if ! go test ./... 2>&1; then", "composer test", "CMD=\"$RUN pytest\""],
        |line| starts_tests(line));
    assert_each(["echo pytest", "pip install pytest", "tsc -p tsconfig.vitest.json", "test -f a"],
        |line| !starts_tests(line));
    assert_eq!(runner_of("bundle exec rspec spec/a_spec.rb"), "bundle exec rspec");
    assert_eq!(runner_of("ctest --test-dir build"), "ctest --test-dir build");
}

#[test]
#[rustfmt::skip]
fn builds_servers_and_uploads() {
    assert_each(["A=1 vite build", "cd web && npm run build && npm test", "go build ./..."],
        |line| is_a_check(line));
    assert_each(["npm run build:ios", "jest --watch", "tests/a.py -x", "eslint", "pytest ..."],
        |line| !is_a_check(line));
    check(Command::serves, &["bun run --filter web dev", "python manage.py runserver"],
        &["gh run watch 1", "grep -r uvicorn .", "vite build"]);
    check(Command::publishes_or_installs, &["gh release create v1", "sudo make x", "docker-compose build",
        "parallel 'snapcraft upload {}' ::: a"],
        &["echo skipping publish now", "rg 'git push' docs"]);
}

#[test]
#[rustfmt::skip]
fn an_installer_is_found_behind_a_variable() {
    check(Command::publishes_or_installs, &[
        "$(PYTHON) -m pip install -U ruff", "${PYTHON} -m pip install pytest",
        "$(SUDO) apt-get install -y x", "$(POETRY) run pip install x", "$(VENV)/bin/pip install x",
    ], &["$(NPM) install", "$(POETRY) install"]);
    assert!(!starts_tests("$(PYTHON) -m pip install pytest"));
}

#[test]
#[rustfmt::skip]
fn a_check_beside_something_unknown_does_not_only_check() {
    check(Command::only_checks, &[
        "mvn -B -pl server clean verify", "./gradlew :server:test --tests a.B -x lint",
        "gradle detekt integrationTest", "mvn spotless:check test", "npx playwright test",
        "docker compose run --rm -e A=1 web bundle exec rspec",
    ], &[
        "mvn package docker:push", "gradle detekt dockerPush", "gradle build s3upload",
        "mvn test jib:build", "./gradlew test jib", "npx cypress run --record", "npx wdio run a.js",
        "docker compose run --rm phpunit ./send.sh", "docker compose exec web ./send.sh pytest",
    ]);
    check(|command| command.mentions(Topic::Shipping),
        &["mvn verify -Dautomigrate", "gradle s3upload", "AUTODEPLOYS=1 make test", "make ship"],
        &["cargo test --release", "rspec --seed 1", "pytest tests/membership"]);
}

#[test]
#[rustfmt::skip]
fn a_folder_or_a_service_is_no_runner() {
    assert_each([
        "make -C test/unittest check", "make -C test check", "npm --prefix packages/jest test",
        "npm --prefix jest test", "docker compose run --rm phpunit vendor/bin/phpunit",
        "docker compose run --rm test ./check.sh", "cd packages/jest && npm test",
        "uv run --env-dir a/rspec pytest", "./check.sh rspec fast",
        "docker run --name jest web ./check.sh", "sh -c 'cd a && rspec spec'",
    ], |line| runner_of(line) == *line);
    assert_each([
        "pytest", "A=1 .venv/bin/pytest", "uv run --frozen pytest", "python -m unittest", "npx ava",
        "cd web && npx jest", "vendor/bin/phpunit", "docker compose run --rm web pytest", "go test",
        "timeout 60 rspec", "node --test", "mvn -q test", "with-env jest",
    ], |runner| runner_of(&format!("{runner} a -x")) == *runner);
    assert!(!starts_tests("make -C test/unittest all"));
}

#[test]
#[rustfmt::skip]
fn a_module_or_an_argument_starts_no_server() {
    check(Command::serves, &["npm start", "make serve", "pnpm -F web dev", "turbo run dev"], &[
        "./gradlew :server:test", "mvn -pl server test", "cargo run -- start timer",
        "cargo run --bin server -- --version", "npm --prefix packages/storybook test",
    ]);
}

#[test]
#[rustfmt::skip]
fn the_arguments_of_a_check_name_no_upload() {
    check(Command::publishes_or_installs, &[
        "gradle test upload", "rake test upload", "run-s jest upload",
        "docker compose run a pytest", "concurrently jest 'npm run deploy'",
    ], &[
        "pytest -m \"not docker\"", "pytest --ignore=tests/deploy/", "mypy deploy/",
        "mypy src/publisher/", "uv run ruff format --check deploy/",
        "$(PYTHON) -m pytest -m \"not docker\"", "$(VENV)/bin/mypy deploy/",
    ]);
}

#[test]
fn a_merge_is_known_by_its_command_and_not_by_its_words() {
    use crate::parse::shell::{Dialect, merges};
    for line in ["git merge --squash x", "git -C . pull", "git fetch && git  merge -q origin/main"]
    {
        assert_eq!(merges(line, Dialect::Bash).len(), 1, "{line}");
    }
    for line in ["git merge-base main HEAD", "echo git pull", "git commit -m 'git merge --squash'"]
    {
        assert_eq!(merges(line, Dialect::Bash).len(), 0, "{line}");
    }
}
