//! What a command is for, and how far it reaches: by its effect, its tools and its task's name.

use super::command::{Command, Effect};
use super::groups::{Group, TASK_RUNNERS, name_words};

use super::table::{covers, lists};
use super::tools::{self, JVM_BUILDERS, Job, Tool};
use super::value::Value;
use super::{commands_in, programs, runners};

/// Beside [`TASK_RUNNERS`], programs whose first operand says what they do.
const OTHER_TASK_RUNNERS: &str = "poe mise composer cargo deno node";
/// How the name of a task or a script that checks begins.
const CHECKING: &str = "*lint *check *checks test tests verify validate audit tox nox clippy vet";
const SERVING: &str = "dev start serve server preview up";
/// For other task runners, [`SERVING`] words name modules, binaries and arguments.
const SERVING_RUNNERS: &str = "npm pnpm yarn bun make just task turbo";
/// These speak of shipping even inside a word, as in `s3upload`.
const SHIPPING_STEMS: [&str; 4] = ["deploy", "publish", "upload", "migrat"];
/// Goals of Maven and tasks of Gradle that only build or check.
const LOCAL_GOALS: &str = "clean compile* *-compile *Classes classes assemble* build package \
    validate verify test *Test *Tests *-test *:test check *Check *:check checkstyle* lint* detekt* \
    jacoco:report jacocoTestReport";
/// Options of Maven and Gradle with a value.
const GOAL_OPTIONS: &str = "-D -P -T -f -p -pl -rf -x --console --exclude-task --file \
    --max-workers --project-dir --projects --settings --tests --threads --warning-mode";
/// Alone in backticks, any other word is more likely a name than a command.
const RUN_ALONE: &str = "pytest tsc mypy pyright flake8 jest vitest rspec phpunit rubocop tox nox";

/// What the words of a command may speak of. That is a guess, for where no tool tells.
#[derive(Clone, Copy)]
pub enum Topic {
    /// Sending code or data somewhere.
    Shipping,
    /// Setting up, cleaning up and versions.
    Upkeep,
    Checking,
    /// What may be checked beside the code as it stands.
    MoreThanCode,
}

impl Topic {
    fn words(self) -> &'static str {
        match self {
            Self::Shipping => "release ship seed",
            Self::Upkeep => "db reset push bump version setup install clean prod commit",
            Self::Checking => "lint* *lint check* *check type* tsc valid* verif* ci rubocop biome",
            Self::MoreThanCode => {
                "audit* commit* secur* link* outdated licen* changeset* title* docker* test tests"
            }
        }
    }
}

impl Command {
    /// It changes something other than this machine's files.
    pub fn acts_outside(&self) -> bool {
        self.effect == Effect::WritesRemote
            || self.groups.iter().any(|group| *group != Group::Delete)
    }

    /// It changes git's records, or may change agnt's.
    pub fn changes_records(&self) -> bool {
        self.effect == Effect::WritesRepository || self.name() == "agnt"
    }

    /// Running it a second time, in the checkout, could do harm.
    pub fn reaches_beyond_the_tree(&self) -> bool {
        self.acts_outside() || self.changes_records() || self.groups.contains(&Group::Delete)
    }

    /// It acts outside or commits, or has a name that suggests so.
    pub fn may_ship(&self) -> bool {
        self.acts_outside() || self.changes_records() || self.mentions(Topic::Shipping)
    }

    /// It publishes, or installs something outside the project.
    pub fn publishes_or_installs(&self) -> bool {
        let names_an_upload = |word: &str| {
            name_words(word)
                .last()
                .is_some_and(|last| covers("publish* deploy upload docker", last))
        };
        self.groups.contains(&Group::Deploy)
            || self.origin.wrappers.iter().any(|wrapper| wrapper == "sudo")
            || self.likely_tools().iter().any(|tool| tool.job == Job::Installs)
            || self.effect != Effect::Reads && self.acting_words().into_iter().any(names_an_upload)
    }

    pub fn asks_git_or_a_service(&self) -> bool {
        self.tools().iter().any(|tool| tool.job == Job::Asks)
    }

    /// It is known to test or lint, and is not told to mend what it finds.
    pub fn only_checks(&self) -> bool {
        if tools::known_commands(&self.values()).any(has_unknown_goal) {
            return false;
        }
        let is_known = self.tools().iter().any(Tool::checks)
            || is_name_of_a_check(&self.called())
            || self.has("--check --gtest_*");
        let may_mend = self.words.iter().skip(1).any(|word| hints_at_mending(word));
        is_known && self.name() != "git" && !may_mend && !self.rewrites() && !self.acts_outside()
    }

    /// A linter that is told to mend, or a formatter that is not told to only look.
    pub fn rewrites(&self) -> bool {
        let rewrites = |tool: &Tool| tool.is_switched_to_rewrite || tool.only_formats;
        self.loose_words()
            .any(|word| covers("--fix --write --apply --autocorrect* --auto-correct*", word))
            || self.likely_tools().iter().any(rewrites)
    }

    pub fn starts_tests(&self) -> bool {
        self.likely_tools().iter().any(Tool::runs_tests)
            || self.words.len() > 1 && self.name() != "test" && self.called().starts_with("test")
    }

    /// It runs until it is stopped.
    pub fn serves(&self) -> bool {
        self.likely_tools().iter().any(|tool| tool.job == Job::Serves)
            || self
                .task(|name| lists(SERVING_RUNNERS, name))
                .is_some_and(|task| has_part(&task, SERVING))
            || self.effect != Effect::Reads && self.has("watch *:watch --watch --watchAll --ui")
    }

    pub fn mentions(&self, topic: Topic) -> bool {
        let has_stem = |word: &String| {
            let word = word.to_ascii_lowercase();
            SHIPPING_STEMS.iter().any(|stem| word.contains(stem))
        };
        if matches!(topic, Topic::Shipping) && self.origin.written.iter().any(has_stem) {
            return true;
        }
        // `--release` is a kind of build, and `--seed` an order of tests.
        let written = self.origin.written.iter().filter(|word| !covers("--release* --seed*", word));
        written.flat_map(|word| name_words(word)).any(|word| covers(topic.words(), &word))
    }

    /// What it is given, if it is a program that searches or prints files.
    pub fn files_read(&self) -> impl Iterator<Item = &str> {
        let skipped = match tools::of_program(&self.values()).first().map(|tool| tool.job) {
            Some(Job::Prints) => 1,
            Some(Job::Searches) => 2,
            _ => self.words.len(),
        };
        let operands = self.words.iter().filter(|word| !word.starts_with('-')).skip(skipped);
        operands.map(|word| word.trim_start_matches("./").trim_end_matches('/'))
    }

    fn has(&self, arguments: &str) -> bool {
        self.words.iter().skip(1).any(|word| covers(arguments, word))
    }

    /// The first task that it gives to a task runner.
    fn task(&self, is_task_runner: fn(&str) -> bool) -> Option<String> {
        let words = self.values();
        let tasks = runners::handed_on(&words).filter_map(|layer| {
            let name = runners::tool_name(&layer[0].text);
            if !is_task_runner(name) {
                return None;
            }
            let operands = programs::operands(name, &layer[1..]);
            operands
                .into_iter()
                .find(|word| !lists("run run-script exec", word) && !word.contains('='))
        });
        tasks.last().map(str::to_owned)
    }

    /// Its task, or else the innermost program or script.
    fn called(&self) -> String {
        self.task(|name| lists(TASK_RUNNERS, name) || lists(OTHER_TASK_RUNNERS, name))
            .or_else(|| Some(self.layers().pop()?[0].to_owned()))
            .unwrap_or_default()
    }
}

/// Maven and Gradle run every goal that they are given, so one check among them says nothing.
fn has_unknown_goal(command: &[Value]) -> bool {
    let name = tools::table_name(&command[0].text);
    if !lists(JVM_BUILDERS, name) {
        return false;
    }
    let mut goals = command
        .windows(2)
        .filter(|pair| !lists(GOAL_OPTIONS, &pair[0].text) && !pair[1].text.starts_with('-'))
        .map(|pair| pair[1].text.as_str());
    goals.any(|goal| {
        // Before a colon stands a project in Gradle, and a plugin in Maven.
        let goal = match goal.rsplit_once(':') {
            Some((_, task)) if name.starts_with("gradle") => task,
            _ => goal,
        };
        let ships = |word: &String| lists("push deploy publish upload release", word);
        !covers(LOCAL_GOALS, goal) || name_words(goal).iter().any(ships)
    })
}

/// An argument says nothing, as in `deploy --env test`, so this is asked of a program or a task.
fn is_name_of_a_check(name: &str) -> bool {
    let name = runners::tool_name(name).to_ascii_lowercase();
    let name = ["run-", "run_", "type-"]
        .iter()
        .find_map(|start| name.strip_prefix(start))
        .unwrap_or(&name);
    let first = name.split([':', '.', '-']).next().unwrap_or(name);
    first.split('_').next().is_some_and(|word| covers(CHECKING, word) || lists(RUN_ALONE, word))
        || covers("*lint *check *checks", first)
}

fn hints_at_mending(word: &str) -> bool {
    lists("-u -a -A install", word)
        || word.starts_with("--") && (word.contains("update") || word.contains("correct"))
        || has_part(word, "fix write apply")
}

/// Whether a part of a name such as `web:dev-local` begins with one of `words`.
fn has_part(name: &str, words: &str) -> bool {
    name.split(':').any(|part| name_words(part).first().is_some_and(|first| lists(words, first)))
}

/// Whether text from a plan or from instructions is a chain of commands that test, lint, check
/// types or build, and then end.
pub fn is_a_check(text: &str) -> bool {
    let has_gaps =
        text.split_whitespace().any(|word| word.ends_with("...") && !word.ends_with("./..."));
    if has_gaps || text.contains(['|', ';', '<', '>', '`', '$', '\n']) {
        return false;
    }
    let Ok(mut line) = super::analyse(text, super::Dialect::Bash) else {
        return false;
    };
    line.commands.retain(|command| command.name() != "cd");
    let checks = |command: &Command| {
        let builds =
            command.has("build") && command.tools().iter().any(|tool| tool.job == Job::Build);
        (builds && !command.acts_outside() || command.only_checks() && is_a_call(command))
            && !command.serves()
    };
    !line.commands.is_empty() && line.commands.iter().all(checks)
}

/// `test_parse` and `tests/api.py` name a test, and `check` may be anything.
fn is_a_call(command: &Command) -> bool {
    let first = command.origin.written.iter().find(|word| !word.contains('='));
    let first = first.map_or("", String::as_str);
    match command.origin.written.len() {
        1 => lists(RUN_ALONE, first),
        _ => !lists(
            "test tests check checks verify validate",
            first.split(['/', '.', '-', ':']).next().unwrap_or(""),
        ),
    }
}

/// Whether a line of a script or a recipe runs tests.
pub fn starts_tests(line: &str) -> bool {
    commands_in(line).iter().any(Command::starts_tests)
}
