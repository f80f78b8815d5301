//! What commands are for. A tool's name in an argument or a message makes no command that tool.

use super::assert_each;
use crate::parse::shell::{Command, commands_in, is_a_check, runner_of, starts_tests};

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
    check(Command::serves, &["bun run --filter web dev", "python manage.py runserver", "composer run dev"],
        &["gh run watch 1", "grep -r uvicorn .", "vite build"]);
    check(Command::publishes_or_installs, &["gh release create v1", "sudo make x", "docker-compose build",
        "parallel 'snapcraft upload {}' ::: a"],
        &["echo skipping publish now", "rg 'git push' docs"]);
}
