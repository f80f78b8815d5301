//! A check as it is written, and how it becomes a [`Check`].

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::check::{
    Check, CheckId, CheckKind, Exec, Expect, GitGoal, HttpRequest, ItemSource, Launch, Reader,
    StepsOptions, TestOptions,
};
use super::diagnostic::{At, Problem};
use super::validate::globs;
use super::{Globs, Span};

pub const DEFAULT_TIMEOUT: Span = Span::minutes(20);
const DEFAULT_READER_TIMEOUT: Span = Span::minutes(5);
const DEFAULT_APP_TIMEOUT: Span = Span::minutes(5);
pub const DEFAULT_CI_WAIT: Span = Span::minutes(45);

/// One check. Exactly one key gives its kind; `each` and `each_from` also take `run`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckFile {
    /// A command that must exit 0.
    run: Option<String>,
    /// A test command: it exits 0, a test really passed, and the tests were not weakened.
    tests: Option<String>,
    /// A command that serves the app on `$PORT`. It runs in a confined copy, and its pages are loaded in a browser.
    app: Option<String>,
    /// Runners, one of which must start the agent's `agnt claim done --test CMD`.
    declared_tests: Option<Vec<String>>,
    /// A file that must hold something and be written during the run.
    file: Option<String>,
    /// Globs that must each match a file that differs from the run's start.
    changed: Option<Vec<String>>,
    /// A regular expression that no line added during the run may match.
    absent: Option<String>,
    /// A file of items, one a line. `run` must pass for each, given as `$AGNT_ITEM`.
    each: Option<String>,
    /// As `each`, with a command that prints the items.
    each_from: Option<String>,
    /// A file in .agnt/work/, which lists the steps that the person asked for. Each has to be shown done.
    steps: Option<String>,
    /// A Markdown file whose every task must be ticked.
    checklist: Option<String>,
    /// A Markdown file that states evidence, scope, risk, verification and rollback.
    receipt: Option<String>,
    /// The work is in a commit, or the remote itself reports that commit.
    git: Option<GitGoal>,
    /// An open or merged pull request has the local commit as its head.
    pr: Option<PrGoal>,
    /// CI passed for the local commit.
    ci: Option<CiGoal>,
    /// A URL that must answer 2xx.
    http: Option<String>,
    /// What a person must approve.
    approval: Option<String>,
    /// Lenses; a fresh model process reviews the change through each.
    reviewers: Option<Vec<String>>,
    /// Criteria that a fresh model process rates.
    judge: Option<Vec<String>>,

    /// Shown in messages and reports.
    name: Option<String>,
    /// A note for people.
    #[serde(rename = "description")]
    _description: Option<String>,
    /// Globs: the check is skipped unless the run changed a match.
    when: Option<Vec<String>>,
    /// One pass is enough: it is not repeated before acceptance.
    once: Option<bool>,
    /// `false` keeps `agnt override` from waiving it.
    overridable: Option<bool>,
    /// A failure is a caveat in the verdict, and does not send the agent back.
    warn: Option<bool>,
    /// Globs of the files in which `absent` looks. Default: all.
    paths: Option<Vec<String>>,
    /// For a command or a model. Default: 20m, and 5m for an `app` or a `reader`.
    timeout: Option<Span>,
    /// The folder in which the command runs.
    dir: Option<String>,
    /// More variables for the command.
    env: Option<BTreeMap<String, String>>,
    /// Text that the output, the file or the response must hold.
    #[schemars(with = "Option<Texts>")]
    contains: Option<Vec<String>>,
    /// A JUnit XML file, or a folder of them, that the test command writes.
    junit: Option<String>,
    /// Names of tests that may fail.
    known_failures: Option<Vec<String>>,
    /// `fail` for a red phase: a test must run and fail.
    expect: Option<Expect>,
    /// The declared tests, or the `run` command, must fail once the non-test changes are taken out.
    fails_without_change: Option<bool>,
    /// Run the `run` command in a confined copy of the project, so that a build leaves the checkout alone.
    copy: Option<bool>,
    /// Paths that an `app` check loads, beside those that it finds.
    pages: Option<Vec<String>>,
    /// The least number of items (default: 1) or of steps (default: 0).
    min: Option<u32>,
    /// What a step's `run:` proof may start with, beside the commands of the workflow's checks.
    runners: Option<Vec<String>>,
    /// A model reads the request and the change, and points at each step's proof. `true` starts the session's own
    /// agent; a command gets the prompt on its standard input.
    reader: Option<ReaderFile>,
    /// For `each`, the items checked at once (default: 1). For `ci`, the names of the jobs that must really pass.
    #[schemars(with = "Option<NumberOrTexts>")]
    jobs: Option<Vec<Jobs>>,
    /// Sent with an `http` request. `$NAME` in a value is taken from the environment.
    headers: Option<BTreeMap<String, String>>,
    /// How long to keep asking. Default: 45m for `ci`, 0s for `http`.
    wait: Option<Span>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum PrGoal {
    Open,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CiGoal {
    Green,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Jobs {
    Count(u32),
    Name(String),
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`reader` is true, false or a command")]
enum ReaderFile {
    Own(bool),
    Command(String),
}

struct NumberOrTexts;

impl JsonSchema for NumberOrTexts {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "NumberOrTexts".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": ["integer", "string", "array"], "items": { "type": "string" } })
    }
}

/// Tells the schema that one text may stand for a list of one.
struct Texts;

impl JsonSchema for Texts {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Texts".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": ["string", "array"], "items": { "type": "string" } })
    }
}

/// The first of the named fields that still holds a value.
macro_rules! first_left {
    ($file:expr, $($key:ident)*) => {
        [$((stringify!($key), $file.$key.is_some())),*]
            .into_iter()
            .find_map(|(key, left)| left.then_some(key))
    };
}

impl CheckFile {
    /// Each kind takes the keys that it understands, so whatever is left would be ignored.
    pub fn validate(mut self, id: CheckId, at: &At) -> Result<Check, Problem> {
        let kind = self.take_kind(at)?;
        let must_fail_before =
            matches!(kind, CheckKind::Run(_)) && self.fails_without_change.take().unwrap_or(false);
        let runs_in_copy = matches!(kind, CheckKind::Run(_)) && self.copy.take().unwrap_or(false);
        if let Some(key) = first_left!(self, run tests app declared_tests file changed absent each
            each_from steps checklist receipt git pr ci http approval reviewers judge)
        {
            return Err(at
                .key(key)
                .problem(format!("`{key}` and `{}` are two checks", kind.key()))
                .hint("give each its own `{ … }` in the list"));
        }
        if let Some(key) = first_left!(self, timeout dir env contains junit known_failures expect
            fails_without_change copy pages min runners reader jobs wait paths headers)
        {
            return Err(at
                .key(key)
                .problem(format!("{} `{}` check takes no `{key}`", article(kind.key()), kind.key()))
                .hint("remove it"));
        }
        let only_warns = self.warn.unwrap_or(false);
        if only_warns
            && matches!(kind, CheckKind::Steps(_) | CheckKind::Approval(_) | CheckKind::Receipt(_))
        {
            let problem = format!(
                "the run rests on its `{}` check, which therefore cannot only warn",
                kind.key()
            );
            return Err(at.key("warn").problem(problem).hint("remove `warn`"));
        }
        Ok(Check {
            id,
            name: self.name,
            when: optional_globs(self.when, at, "when")?,
            once: self.once.unwrap_or(false),
            overridable: self.overridable.unwrap_or(true),
            only_warns,
            must_fail_before,
            runs_in_copy,
            kind,
        })
    }

    fn take_kind(&mut self, at: &At) -> Result<CheckKind, Problem> {
        Ok(if let Some(path) = self.each.take() {
            self.take_each(ItemSource::File(relative(&path, at, "each")?), at)?
        } else if let Some(command) = self.each_from.take() {
            self.take_each(ItemSource::Command(command), at)?
        } else if let Some(command) = self.tests.take() {
            CheckKind::Tests(self.take_exec(command, at)?, self.take_test_options(at)?)
        } else if let Some(command) = self.app.take() {
            self.take_app(command, at)?
        } else if let Some(command) = self.run.take() {
            CheckKind::Run(self.take_exec(command, at)?)
        } else if let Some(runners) = self.declared_tests.take() {
            CheckKind::DeclaredTests {
                runners: filled(runners, at, "declared_tests")?,
                launch: self.take_launch(at)?,
                options: self.take_test_options(at)?,
                fails_without_change: self.fails_without_change.take().unwrap_or(false),
            }
        } else if let Some(path) = self.file.take() {
            CheckKind::File {
                path: relative(&path, at, "file")?,
                contains: self.take_contains(at)?,
            }
        } else if let Some(patterns) = self.changed.take() {
            CheckKind::Changed(globs(&filled(patterns, at, "changed")?, &at.key("changed"))?)
        } else if let Some(pattern) = self.absent.take() {
            CheckKind::Absent { pattern, paths: optional_globs(self.paths.take(), at, "paths")? }
        } else if let Some(path) = self.steps.take() {
            CheckKind::Steps(self.take_steps(&path, at)?)
        } else if let Some(path) = self.checklist.take() {
            CheckKind::Checklist(relative(&path, at, "checklist")?)
        } else if let Some(path) = self.receipt.take() {
            CheckKind::Receipt(relative(&path, at, "receipt")?)
        } else if let Some(goal) = self.git.take() {
            CheckKind::Git(goal)
        } else if let Some(PrGoal::Open) = self.pr.take() {
            CheckKind::Pr
        } else if let Some(CiGoal::Green) = self.ci.take() {
            CheckKind::Ci {
                jobs: self.take_job_names(at)?,
                wait: self.wait.take().unwrap_or(DEFAULT_CI_WAIT),
            }
        } else if let Some(url) = self.http.take() {
            CheckKind::Http(HttpRequest {
                url: url.trim().to_owned(),
                headers: self.headers.take().unwrap_or_default(),
                contains: self.take_contains(at)?,
                wait: self.wait.take().unwrap_or(Span::minutes(0)),
            })
        } else if let Some(what) = self.approval.take() {
            CheckKind::Approval(what)
        } else if let Some(lenses) = self.reviewers.take() {
            CheckKind::Reviewers {
                lenses: filled(lenses, at, "reviewers")?,
                timeout: self.take_timeout(at)?,
            }
        } else if let Some(criteria) = self.judge.take() {
            CheckKind::Judge {
                criteria: filled(criteria, at, "judge")?,
                timeout: self.take_timeout(at)?,
            }
        } else {
            return Err(at
                .problem("this check does not say what to check")
                .hint("add a key such as `run`, `tests`, `file` or `changed`"));
        })
    }

    fn take_app(&mut self, command: String, at: &At) -> Result<CheckKind, Problem> {
        let pages: Vec<String> = self
            .pages
            .take()
            .unwrap_or_default()
            .iter()
            .map(|page| page.trim().to_owned())
            .collect();
        if let Some(page) = pages.iter().find(|page| !page.starts_with('/')) {
            let problem = at.key("pages").problem(format!("`{page}` is no path of the app"));
            return Err(
                problem.hint("begin it with `/`, and leave out the host: the app gets a free port")
            );
        }
        self.timeout.get_or_insert(DEFAULT_APP_TIMEOUT);
        // It stays, to be refused.
        let contains = self.contains.take();
        let exec = self.take_exec(command, at)?;
        self.contains = contains;
        Ok(CheckKind::App(exec, pages))
    }

    fn take_each(&mut self, source: ItemSource, at: &At) -> Result<CheckKind, Problem> {
        let command = self.run.take().ok_or_else(|| {
            at.problem("a list needs a command to try each item with")
                .hint("add `\"run\": CMD`; the item is in `$AGNT_ITEM`")
        })?;
        Ok(CheckKind::Each {
            source,
            exec: self.take_exec(command, at)?,
            min: self.min.take().unwrap_or(1).max(1) as usize,
            jobs: self.take_job_count(at)?.clamp(1, 64) as usize,
        })
    }

    fn take_job_count(&mut self, at: &At) -> Result<u32, Problem> {
        let count = match self.jobs.take().as_deref() {
            None => Some(1),
            Some([Jobs::Count(count)]) => Some(*count),
            Some([Jobs::Name(count)]) => count.trim().parse().ok(),
            Some(_) => None,
        };
        count.ok_or_else(|| {
            at.key("jobs").problem("here `jobs` is the number of items that are checked at once")
        })
    }

    fn take_job_names(&mut self, at: &At) -> Result<Vec<String>, Problem> {
        let Some(jobs) = self.jobs.take() else {
            return Ok(Vec::new());
        };
        let names = jobs.into_iter().map(|job| match job {
            Jobs::Name(name) => Ok(name),
            Jobs::Count(_) => {
                Err(at.key("jobs").problem("here `jobs` names the CI jobs, such as `[\"test\"]`"))
            }
        });
        filled(names.collect::<Result<_, _>>()?, at, "jobs")
    }

    fn take_steps(&mut self, path: &str, at: &At) -> Result<StepsOptions, Problem> {
        let file = relative(path, at, "steps")?;
        let name = file.strip_prefix(".agnt/work/").unwrap_or_default();
        if name.contains('/') || !name.ends_with(".md") {
            return Err(at
                .key("steps")
                .problem("agnt writes this file, so it must be a Markdown file in .agnt/work/")
                .hint(
                    "use `.agnt/work/steps.md`; a task file of your own is named in the prompt, or with `--task-file`",
                ));
        }
        Ok(StepsOptions {
            file,
            min: self.min.take().unwrap_or(0) as usize,
            runners: self.runners.take().unwrap_or_default(),
            only_lists: false,
            reader: self.take_reader(at)?,
        })
    }

    fn take_reader(&mut self, at: &At) -> Result<Option<Reader>, Problem> {
        let Some(written) = self.reader.take() else {
            return Ok(None);
        };
        self.timeout.get_or_insert(DEFAULT_READER_TIMEOUT);
        let timeout = self.take_timeout(at)?;
        let line = match written {
            ReaderFile::Own(is_wanted) => is_wanted.to_string(),
            ReaderFile::Command(line) => line.trim().to_owned(),
        };
        // As everywhere in a workflow, a truth value may stand in quotes.
        match line.to_lowercase().as_str() {
            "" => {
                Err(at.key("reader").problem("`reader` is empty").hint("give a command, or `true`"))
            }
            "false" => Ok(None),
            "true" => Ok(Some(Reader { command: None, timeout })),
            _ => Ok(Some(Reader { command: Some(line), timeout })),
        }
    }

    fn take_exec(&mut self, command: String, at: &At) -> Result<Exec, Problem> {
        Ok(Exec { command: command.trim().to_owned(), launch: self.take_launch(at)? })
    }

    fn take_launch(&mut self, at: &At) -> Result<Launch, Problem> {
        Ok(Launch {
            timeout: self.take_timeout(at)?,
            dir: self.dir.take().map(|dir| relative(&dir, at, "dir")).transpose()?,
            env: self.env.take().unwrap_or_default(),
            contains: self.take_contains(at)?,
        })
    }

    fn take_timeout(&mut self, at: &At) -> Result<Span, Problem> {
        match self.timeout.take() {
            Some(span) if span.0.is_zero() => {
                Err(at.key("timeout").problem("`timeout` must be above zero"))
            }
            timeout => Ok(timeout.unwrap_or(DEFAULT_TIMEOUT)),
        }
    }

    fn take_contains(&mut self, at: &At) -> Result<Vec<String>, Problem> {
        self.contains.take().map_or(Ok(Vec::new()), |texts| filled(texts, at, "contains"))
    }

    fn take_test_options(&mut self, at: &At) -> Result<TestOptions, Problem> {
        Ok(TestOptions {
            junit: self.junit.take().map(|path| relative(&path, at, "junit")).transpose()?,
            known_failures: self.known_failures.take().unwrap_or_default(),
            expect: self.expect.take().unwrap_or(Expect::Pass),
        })
    }
}

fn article(word: &str) -> &'static str {
    if word.starts_with(['a', 'e']) { "an" } else { "a" }
}

fn filled(list: Vec<String>, at: &At, key: &str) -> Result<Vec<String>, Problem> {
    if list.is_empty() || list.iter().any(|entry| entry.trim().is_empty()) {
        return Err(at
            .key(key)
            .problem(format!("`{key}` cannot be empty, or hold an empty entry")));
    }
    Ok(list)
}

fn optional_globs(
    patterns: Option<Vec<String>>,
    at: &At,
    key: &str,
) -> Result<Option<Globs>, Problem> {
    patterns.map(|patterns| globs(&filled(patterns, at, key)?, &at.key(key))).transpose()
}

fn relative(written: &str, at: &At, key: &str) -> Result<String, Problem> {
    let path = written.trim().replace('\\', "/");
    if path.is_empty() || path.starts_with(['/', '~']) {
        return Err(at.key(key).problem(format!(
            "`{key}` must be a path relative to the folder that holds `.agnt/`"
        )));
    }
    Ok(path.trim_start_matches("./").to_owned())
}
