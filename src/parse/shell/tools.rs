//! The table of tools: what each tests, lints, builds, serves or reaches.
//!
//! To teach agnt a tool, add a row. `purpose` has the questions that rest on it.

use super::command::{Command, Effect};

use super::programs::operands;
use super::table::{covers, leads, lists, rows};
use super::value::Value;
use super::{Dialect, analyse, runners};

/// programs | verbs, or none for all | kind | what it does to files | options that switch that |
/// options with a value
///
/// - The verbs after `any` may stand anywhere among the arguments.
/// - A kind is a [`Job`], a language, and a mark. `init` only takes tools that have a language, and
///   of those of one kind, one is enough. A runner whose results agnt cannot read is `unread`.
/// - `rewrites` is switched to reporting; `reports` and `runs` (project code, such as a
///   configuration in JavaScript) are switched to rewriting. With none of these, it is opaque.
pub(super) const TOOLS: &str = "
pytest py.test unittest | | tests Python
hatch django django-admin manage.py | test | tests Python
jest vitest mocha ava tape jasmine | | tests JavaScript
bun *-scripts tsdx craco | test | tests JavaScript
node tsx | any --test | tests JavaScript
tap karma uvu borp | | tests JavaScript unread
ng | test | tests JavaScript unread
cargo | test nextest/run llvm-cov/nextest | tests Rust
go | test | tests Go
gotestsum | | tests Go
mvn mvnw gradle gradlew | any test check verify build package *:test *:check *:build | tests JVM
rspec minitest | | tests Ruby
rake rails | test test:* | tests Ruby
phpunit | | tests PHP
artisan | test | tests PHP
pest paratest | | tests PHP unread
mix | test | tests Elixir
dotnet | test | tests .NET
dart flutter | test | tests Dart unread
swift deno | test | tests other unread
ctest bats | | tests
playwright | test | browser JavaScript
cypress wdio | | browser other unread

tsc tsgo vue-tsc svelte-check | | types JavaScript
astro flow deno | check | types JavaScript
nuxt nuxi | typecheck | types JavaScript
mypy | | types Python mypy
pyright basedpyright | | types Python pyright
ty pyrefly | check | types Python
phpstan psalm | | types PHP
srb steep | tc check | types Ruby
cargo | check | types
mix | dialyzer | types

eslint | | lint JavaScript | runs | --fix | -c -f -o --config --ext --format --max-warnings --rule --ignore-path --output-file
xo standard | | lint JavaScript
next ng expo deno | lint | lint JavaScript
oxlint | | lint JavaScript fast | runs | --fix | -c -f -o --config --format --max-warnings --ignore-path --output-file
biome | check lint | lint JavaScript fast | reports | --write --fix --apply --apply-unsafe | --config-path
biome ultracite vp | check lint ci | lint JavaScript fast
stylelint | | lint JavaScript styles | runs | --fix | -c -f -o --config --max-warnings --ignore-path --output-file
ruff | check | lint Python | reports | --fix --fix-only --add-noqa | -o --output-file --config --select --ignore --extend-select --exclude --output-format --line-length --target-version
flake8 | | lint Python | reports | | --output-file
pylint | | lint Python pylint
cargo | clippy | lint Rust
go | vet | lint Go vet
golangci-lint staticcheck | | lint Go
mvn mvnw gradle gradlew | any *spotlessCheck *ktlintCheck *detekt spotless:check checkstyle:check | lint JVM
rubocop standardrb | | lint Ruby | runs | -a -A -x --autocorrect --autocorrect-all --auto-correct --fix | -c -f --config --format --only --except
phpcs | | lint PHP
mix | credo | lint Elixir
dart flutter | analyze | lint Dart
markdownlint | | lint | runs | --fix | -c -f -o --config --ignore-path --output-file
pyflakes pycodestyle yamllint hadolint actionlint | | lint | reports | | --output-file
codespell typos | | lint | reports | -w --write-changes | -L -S -I

prettier | | format JavaScript | reports | -w --write | --config --ignore-path --parser --log-level --tab-width --print-width --trailing-comma
biome | format | format JavaScript | reports | --write --fix --apply --apply-unsafe | --config-path
oxfmt dprint | | format JavaScript
deno | fmt | format JavaScript | rewrites | --check
black | | format Python | rewrites | --check --diff | -l -t --line-length --target-version --config --exclude --extend-exclude --include
ruff | format | format Python | rewrites | --check --diff | --config --line-length --exclude --target-version
isort | | format Python imports | rewrites | -c --check --check-only --diff | -l -p -s --profile --line-length --skip --settings-path
rustfmt | | format Rust | rewrites | --check | --edition --config --config-path --emit --color
cargo | fmt | format Rust | rewrites | --check | -p --package --manifest-path
pint php-cs-fixer | | format PHP
mix | format | format Elixir
dart | format | format Dart | rewrites
dotnet | format | format .NET
autopep8 yapf autoflake clang-format | | format | reports | -i --in-place | --style --max-line-length
gofmt goimports gofumpt shfmt | | format | reports | -w --write | -r -i
go | fmt | format | rewrites
zig terraform tofu | fmt | format | rewrites | --check
taplo | fmt format | format | rewrites | --check | -c --config
stylua mdformat | | format | rewrites | --check

npm pnpm yarn bun npx turbo | any build build:* *:build | build JavaScript
cargo go make just dotnet swift | build | build
vite next astro | build | build

next nuxt nuxi astro remix wrangler fastapi vercel netlify ng hugo jekyll mkdocs artisan | dev start serve server run | serves
uvicorn gunicorn nodemon http.server storybook | | serves
manage.py django django-admin | runserver* | serves
flask streamlit | any run | serves
vite | . dev serve preview | serves
rails mix cypress | s server phx.server open | serves
docker podman docker-compose podman-compose | any up | serves

docker docker-compose podman apt-get brew twine codecov coveralls | | installs
pip pip3 cargo gem uv | install pip/install | installs
git | push commit checkout reset clean | installs
git gh curl wget docker kubectl psql | | asks
cat head tail test [ ls find wc | | prints
grep egrep fgrep rg sed awk | | searches
";

/// With one of these, a formatter fails on code that it would change.
const ONLY_LOOKING: &str = "--check* --diff --test --dry-run --list-different --verify-no-changes \
    --set-exit-if-changed --exit-non-zero-on-format -c -d -l -check check";
/// The word after one of these names a folder or a package, even if a tool has that name too.
const BEFORE_A_PLACE: &str = "cd workspace -C -F -pl --cwd --dir --directory --filter --package \
    --prefix --project --projects --workspace";
/// These end a runner also as a task's name, or behind a wrapper that is not known.
const RUNNER_WORDS: &str = "test --test pytest unittest jest vitest mocha";
/// Each of their operands is one more thing to do.
pub(super) const JVM_BUILDERS: &str = "mvn mvnw gradle gradlew";
/// How far into an unknown program's arguments a tool is looked for.
const MAX_STARTS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Tests,
    /// Tests that drive a browser.
    Browser,
    Types,
    Lint,
    Format,
    Build,
    /// It runs until it is stopped.
    Serves,
    /// It changes the machine or the repository, or uploads.
    Installs,
    /// It can ask git or a service.
    Asks,
    /// Its operands are files to read.
    Prints,
    /// So are its operands after the first.
    Searches,
}

/// A tool as one command uses it.
#[derive(Debug, Clone, Copy)]
pub struct Tool {
    pub job: Job,
    pub language: &'static str,
    kind: &'static str,
    /// An option of its own has it rewrite files.
    pub(super) is_switched_to_rewrite: bool,
    /// It formats, and so passes on any code.
    pub only_formats: bool,
}

impl Tool {
    pub fn runs_tests(&self) -> bool {
        matches!(self.job, Job::Tests | Job::Browser)
    }

    pub fn has_readable_results(&self) -> bool {
        self.runs_tests() && !self.kind.ends_with("unread")
    }

    /// Cypress and WebdriverIO are left out, as they may record to a service or run on one.
    pub(super) fn checks(&self) -> bool {
        matches!(self.job, Job::Tests | Job::Types | Job::Lint) || self.has_readable_results()
    }

    /// A type-checker, linter or formatter of a language that `init` knows.
    pub fn is_static(&self) -> bool {
        matches!(self.job, Job::Types | Job::Lint | Job::Format) && !self.language.is_empty()
    }

    pub fn stands_in_for(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl Command {
    /// The tools that it is known to run, itself or through launchers and containers.
    pub(super) fn tools(&self) -> Vec<Tool> {
        known_commands(&self.values()).flat_map(of_program).collect()
    }

    /// With those inside quotes, as in `concurrently "tsc -w"`. A script may keep a command in a
    /// variable, so an assignment has words too.
    pub(super) fn loose_words(&self) -> impl Iterator<Item = &str> {
        let words = if self.words.is_empty() { &self.origin.written } else { &self.words };
        words.iter().flat_map(|word| word.split_whitespace())
    }

    /// The loose words without the arguments of a tool that checks or formats. Those name files and
    /// tests, as in `pytest -m "not docker"`.
    pub(super) fn acting_words(&self) -> Vec<&str> {
        let words = self.values();
        // A variable stands for a launcher, as in `$(PYTHON) -m pytest`.
        let checker = if self.name().starts_with('$') && !self.name().contains('/') {
            (0..words.len().min(MAX_STARTS)).map(|at| &words[at..]).find(|rest| is_checker(rest))
        } else {
            runners::handed_on(&words).find(|layer| is_checker(layer))
        };
        let Some(checker) = checker else {
            return self.loose_words().collect();
        };
        let acting = &self.words[..=words.len() - checker.len()];
        acting.iter().flat_map(|word| word.split_whitespace()).collect()
    }

    /// Generous: a program that is not known may be a wrapper, as in `with-env jest`.
    pub fn likely_tools(&self) -> Vec<Tool> {
        let words = self.values();
        let layers = runners::handed_on(&words);
        let starts = layers.flat_map(|layer| runners::in_container(layer).chain([layer]));
        let known: Vec<Tool> = starts.flat_map(of_program).collect();
        let may_wrap = self.effect == Effect::Opaque && known.is_empty();
        if !may_wrap && !self.words.is_empty() {
            return known;
        }
        let words: Vec<Value> = self.loose_words().map(Value::literal).collect();
        let starts = (0..self.acting_words().len().min(MAX_STARTS))
            .filter(|&at| at == 0 || !lists(BEFORE_A_PLACE, &words[at - 1].text));
        let mut tools: Vec<Tool> = starts.flat_map(|at| of_program(&words[at..])).collect();
        // A tool that is being installed is not run.
        if self.words.iter().any(|word| lists("install add", word)) {
            tools.retain(|tool| tool.job == Job::Installs);
        }
        tools
    }
}

/// The command, and what its launchers and containers run.
pub(super) fn known_commands(command: &[Value]) -> impl Iterator<Item = &[Value]> {
    runners::handed_on(command).flat_map(|layer| {
        runners::handed_on(runners::container_command(layer).unwrap_or_default()).chain([layer])
    })
}

fn is_checker(command: &[Value]) -> bool {
    let name = table_name(&command[0].text);
    let takes_tasks = lists(JVM_BUILDERS, name) || lists("rake rails", name);
    !takes_tasks && of_program(command).iter().any(|tool| tool.checks() || tool.job == Job::Format)
}

/// The rows that fit a program and its arguments.
pub(super) fn of_program(command: &[Value]) -> Vec<Tool> {
    let Some((program, arguments)) = command.split_first() else {
        return Vec::new();
    };
    let name = table_name(&program.text);

    let has = |list: &str| arguments.iter().any(|word| covers(list, &word.text));
    let fitting = rows(TOOLS, name).filter(|[verbs, _, _, _]| match verbs.strip_prefix("any ") {
        Some(anywhere) => has(anywhere),
        None => verbs.is_empty() || leads(verbs, &operands(name, arguments)),
    });
    let tools = fitting.map(|[_, kind, default, switches]| {
        let mut parts = kind.split(' ');
        let job = job(parts.next().unwrap_or_default());
        let is_switched_to_rewrite = default != "rewrites" && has(switches);
        // Biome alone fails by default.
        let checks = has(ONLY_LOOKING) || (name == "biome" && !is_switched_to_rewrite);
        let language = parts.next().unwrap_or_default();
        let only_formats = job == Job::Format && !checks;
        Tool { job, language, kind, is_switched_to_rewrite, only_formats }
    });
    tools.collect()
}

/// `jest` for `node_modules/jest/bin/jest.js`, and `mocha` for `_mocha`.
pub(super) fn table_name(program: &str) -> &str {
    let name = runners::tool_name(program).trim_start_matches('_');
    match name.rsplit_once('.') {
        Some((stem, "js" | "mjs" | "cjs" | "phar" | "bat" | "cmd" | "exe")) => stem,
        _ if name.ends_with("-scripts") => "*-scripts",
        _ => name,
    }
}

fn job(name: &str) -> Job {
    match name {
        "tests" => Job::Tests,
        "browser" => Job::Browser,
        "types" => Job::Types,
        "lint" => Job::Lint,
        "format" => Job::Format,
        "build" => Job::Build,
        "serves" => Job::Serves,
        "installs" => Job::Installs,
        "asks" => Job::Asks,
        "prints" => Job::Prints,
        "searches" => Job::Searches,
        _ => unreachable!("a test reads every row"),
    }
}

/// A test command without the options and the tests that it names.
pub fn runner_of(command: &str) -> String {
    let words: Vec<&str> = command.split_whitespace().collect();
    let end = (1..words.len()).find(|&end| ends_with_a_runner(&words[..end]));
    words[..end.unwrap_or(words.len())].join(" ")
}

/// An agent may run whatever begins with a runner, so a folder or a service must not pass for one.
fn ends_with_a_runner(words: &[&str]) -> bool {
    let Some((last, before)) = words.split_last() else {
        return false;
    };
    let previous = before.last().copied().unwrap_or_default();
    let is_runner_word = lists(RUNNER_WORDS, last) || last.ends_with("/pytest");
    // `ctest` has no language, and needs its options to find the build.
    let is_runner = rows(TOOLS, table_name(last))
        .any(|[verbs, kind]| verbs.is_empty() && kind.starts_with("tests "));
    if !is_runner_word && !is_runner || lists(BEFORE_A_PLACE, previous) {
        return false;
    }
    let Ok(line) = analyse(&words.join(" "), Dialect::Bash) else {
        return false;
    };
    let command = line.commands.last().map(Command::values);
    let Some(innermost) = command.as_deref().and_then(|words| runners::handed_on(words).last())
    else {
        return false;
    };
    let names_a_container = runners::container_command(innermost).is_some_and(<[Value]>::is_empty);
    let may_be_a_value = previous.starts_with('-') && !lists("-m --", previous);
    let is_program = innermost.len() == 1 && !may_be_a_value;
    is_program || is_runner_word && !names_a_container
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_row_has_a_job() {
        for row in super::TOOLS.lines().filter(|row| !row.is_empty()) {
            super::job(row.split('|').nth(2).unwrap().split_whitespace().next().unwrap());
        }
    }
}
