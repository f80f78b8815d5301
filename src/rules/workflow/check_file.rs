//! A check as it is written, and how it becomes a [`Check`].

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::diagnostic::{At, Problem, Valid};
use super::file::written;
use super::validate::globs;
use super::{
    Check, CheckId, CheckKind, Exec, Expect, GitGoal, Globs, HttpRequest, ItemSource, Launch,
    Reader, Span, StepsOptions, TestOptions,
};

pub const DEFAULT_TIMEOUT: Span = Span::minutes(20);
/// For an `app` and a `reader`.
const SHORT_TIMEOUT: Span = Span::minutes(5);
pub const DEFAULT_CI_WAIT: Span = Span::minutes(45);

/// One check. Exactly one key gives its kind; `each` and `each_from` also take `run`.
#[derive(Deserialize, JsonSchema)]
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

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum PrGoal {
    Open,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CiGoal {
    Green,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Jobs {
    Count(u32),
    Name(String),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`reader` is true, false or a command")]
enum ReaderFile {
    Own(bool),
    Command(String),
}

// These two tell the schema that one value may stand for a list of one.
#[derive(JsonSchema)]
#[schemars(extend("type" = ["integer", "string", "array"], "items" = { "type": "string" }))]
struct NumberOrTexts;

#[derive(JsonSchema)]
#[schemars(extend("type" = ["string", "array"], "items" = { "type": "string" }))]
struct Texts;

impl CheckFile {
    pub fn validate(self, id: CheckId, at: &At) -> Valid<Check> {
        let mut kinds = self.kinds(at).filter_map(|(key, kind)| Some((key, kind?)));
        let Some((_, kind)) = kinds.next() else {
            return Err(at
                .problem("this check does not say what to check")
                .hint("add a key such as `run`, `tests`, `file` or `changed`"));
        };
        let kind = kind?;
        let row = kind.row();
        let own = row.key;
        if let Some((key, _)) = kinds.find(|(key, _)| !row.options.contains(key)) {
            let problem = at.key(key).problem(format!("`{key}` and `{own}` are two checks"));
            return Err(problem.hint("give each its own `{ … }` in the list"));
        }
        if let Some(key) = written!(self, timeout dir env contains junit known_failures expect
            fails_without_change copy pages min runners reader jobs wait paths headers)
        .find(|key| !row.options.contains(key))
        {
            return Err(takes_no(key, own, at));
        }
        let only_warns = self.warn.unwrap_or(false);
        if only_warns && !row.may_only_warn {
            let problem =
                format!("the run rests on its `{own}` check, which therefore cannot only warn");
            return Err(at.key("warn").problem(problem).hint("remove `warn`"));
        }
        Ok(Check {
            id,
            name: self.name.clone(),
            when: optional_globs(&self.when, at, "when")?,
            once: self.once.unwrap_or(false),
            overridable: self.overridable.unwrap_or(true),
            only_warns,
            must_fail_before: own == "run" && self.fails_without_change.unwrap_or(false),
            runs_in_copy: self.copy.unwrap_or(false),
            kind,
        })
    }

    /// Each key that gives a kind, with the check that it makes if it is written.
    fn kinds(&self, at: &At) -> impl Iterator<Item = (&'static str, Option<Valid<CheckKind>>)> {
        use CheckKind::*;
        [
            (
                "each",
                self.each
                    .as_ref()
                    .map(|path| self.each(ItemSource::File(relative(path, at, "each")?), at)),
            ),
            (
                "each_from",
                self.each_from.clone().map(|line| self.each(ItemSource::Command(line), at)),
            ),
            (
                "tests",
                self.tests
                    .as_ref()
                    .map(|line| Ok(Tests(self.exec(line, at)?, self.test_options(at)?))),
            ),
            ("app", self.app.as_ref().map(|line| self.app(line, at))),
            ("run", self.run.as_ref().map(|line| self.exec(line, at).map(Run))),
            (
                "declared_tests",
                self.declared_tests.as_ref().map(|runners| {
                    Ok(DeclaredTests {
                        runners: filled(runners, at, "declared_tests")?,
                        launch: self.launch(DEFAULT_TIMEOUT, at)?,
                        options: self.test_options(at)?,
                        fails_without_change: self.fails_without_change.unwrap_or(false),
                    })
                }),
            ),
            (
                "file",
                self.file.as_ref().map(|path| {
                    Ok(File { path: relative(path, at, "file")?, contains: self.contains(at)? })
                }),
            ),
            (
                "changed",
                optional_globs(&self.changed, at, "changed")
                    .map(|globs| globs.map(Changed))
                    .transpose(),
            ),
            (
                "absent",
                self.absent.clone().map(|pattern| {
                    Ok(Absent { pattern, paths: optional_globs(&self.paths, at, "paths")? })
                }),
            ),
            ("steps", self.steps.as_ref().map(|path| self.steps(path, at).map(Steps))),
            (
                "checklist",
                self.checklist.as_ref().map(|path| relative(path, at, "checklist").map(Checklist)),
            ),
            (
                "receipt",
                self.receipt.as_ref().map(|path| relative(path, at, "receipt").map(Receipt)),
            ),
            ("git", self.git.map(|goal| Ok(Git(goal)))),
            ("pr", self.pr.as_ref().map(|_| Ok(Pr))),
            (
                "ci",
                self.ci.as_ref().map(|_| {
                    Ok(Ci { jobs: self.job_names(at)?, wait: self.wait.unwrap_or(DEFAULT_CI_WAIT) })
                }),
            ),
            (
                "http",
                self.http.as_ref().map(|url| {
                    Ok(Http(HttpRequest {
                        url: url.trim().to_owned(),
                        headers: self.headers.clone().unwrap_or_default(),
                        contains: self.contains(at)?,
                        wait: self.wait.unwrap_or(Span::minutes(0)),
                    }))
                }),
            ),
            ("approval", self.approval.clone().map(|what| Ok(Approval(what)))),
            (
                "reviewers",
                self.reviewers.as_ref().map(|lenses| {
                    Ok(Reviewers {
                        lenses: filled(lenses, at, "reviewers")?,
                        timeout: self.timeout(DEFAULT_TIMEOUT, at)?,
                    })
                }),
            ),
            (
                "judge",
                self.judge.as_ref().map(|criteria| {
                    Ok(Judge {
                        criteria: filled(criteria, at, "judge")?,
                        timeout: self.timeout(DEFAULT_TIMEOUT, at)?,
                    })
                }),
            ),
        ]
        .into_iter()
    }

    fn app(&self, line: &str, at: &At) -> Valid<CheckKind> {
        let pages = Vec::from_iter(self.pages.iter().flatten().map(|page| page.trim().to_owned()));
        if let Some(page) = pages.iter().find(|page| !page.starts_with('/')) {
            let problem = at.key("pages").problem(format!("`{page}` is no path of the app"));
            return Err(
                problem.hint("begin it with `/`, and leave out the host: the app gets a free port")
            );
        }
        let launch = self.launch(SHORT_TIMEOUT, at)?;
        Ok(CheckKind::App(Exec { command: line.trim().to_owned(), launch }, pages))
    }

    fn each(&self, source: ItemSource, at: &At) -> Valid<CheckKind> {
        let line = self.run.as_ref().ok_or_else(|| {
            at.problem("a list needs a command to try each item with")
                .hint("add `\"run\": CMD`; the item is in `$AGNT_ITEM`")
        })?;
        let exec = self.exec(line, at)?;
        let jobs = match self.jobs.as_deref() {
            None => Some(1),
            Some([Jobs::Count(count)]) => Some(*count),
            Some([Jobs::Name(count)]) => count.trim().parse().ok(),
            Some(_) => None,
        };
        let jobs = jobs.ok_or_else(|| {
            at.key("jobs").problem("here `jobs` is the number of items that are checked at once")
        })?;
        let min = self.min.unwrap_or(1).max(1) as usize;
        Ok(CheckKind::Each { source, exec, min, jobs: jobs.clamp(1, 64) as usize })
    }

    fn job_names(&self, at: &At) -> Valid<Vec<String>> {
        let Some(jobs) = &self.jobs else {
            return Ok(Vec::new());
        };
        let names = jobs.iter().map(|job| match job {
            Jobs::Name(name) => Ok(name.clone()),
            Jobs::Count(_) => {
                Err(at.key("jobs").problem("here `jobs` names the CI jobs, such as `[\"test\"]`"))
            }
        });
        filled(&names.collect::<Valid<Vec<_>>>()?, at, "jobs")
    }

    fn steps(&self, path: &str, at: &At) -> Valid<StepsOptions> {
        let file = relative(path, at, "steps")?;
        let name = file.strip_prefix(".agnt/work/").unwrap_or_default();
        if name.contains('/') || !name.ends_with(".md") {
            return Err(at
                .key("steps")
                .problem("agnt writes this file, so it must be a Markdown file in .agnt/work/")
                .hint(
                    "use `.agnt/work/steps.md`; a task file of your own is named in the prompt, or \
                     with `--task-file`",
                ));
        }
        Ok(StepsOptions {
            file,
            min: self.min.unwrap_or(0) as usize,
            runners: self.runners.clone().unwrap_or_default(),
            only_lists: false,
            reader: self.reader(at)?,
        })
    }

    fn reader(&self, at: &At) -> Valid<Option<Reader>> {
        let line = match &self.reader {
            Some(ReaderFile::Own(is_wanted)) => is_wanted.to_string(),
            Some(ReaderFile::Command(line)) => line.trim().to_owned(),
            None if self.timeout.is_some() => return Err(takes_no("timeout", "steps", at)),
            None => return Ok(None),
        };
        let timeout = self.timeout(SHORT_TIMEOUT, at)?;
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

    fn exec(&self, line: &str, at: &At) -> Valid<Exec> {
        Ok(Exec { command: line.trim().to_owned(), launch: self.launch(DEFAULT_TIMEOUT, at)? })
    }

    fn launch(&self, timeout: Span, at: &At) -> Valid<Launch> {
        Ok(Launch {
            timeout: self.timeout(timeout, at)?,
            dir: self.dir.as_ref().map(|dir| relative(dir, at, "dir")).transpose()?,
            env: self.env.clone().unwrap_or_default(),
            contains: self.contains(at)?,
        })
    }

    fn timeout(&self, default: Span, at: &At) -> Valid<Span> {
        match self.timeout.unwrap_or(default) {
            span if span.0.is_zero() => {
                Err(at.key("timeout").problem("`timeout` must be above zero"))
            }
            span => Ok(span),
        }
    }

    fn contains(&self, at: &At) -> Valid<Vec<String>> {
        self.contains.as_ref().map_or(Ok(Vec::new()), |texts| filled(texts, at, "contains"))
    }

    fn test_options(&self, at: &At) -> Valid<TestOptions> {
        Ok(TestOptions {
            junit: self.junit.as_ref().map(|path| relative(path, at, "junit")).transpose()?,
            known_failures: self.known_failures.clone().unwrap_or_default(),
            expect: self.expect.unwrap_or(Expect::Pass),
        })
    }
}

fn takes_no(option: &str, kind: &str, at: &At) -> Problem {
    let article = if kind.starts_with(['a', 'e']) { "an" } else { "a" };
    at.key(option)
        .problem(format!("{article} `{kind}` check takes no `{option}`"))
        .hint("remove it")
}

fn filled(list: &[String], at: &At, key: &str) -> Valid<Vec<String>> {
    if list.is_empty() || list.iter().any(|entry| entry.trim().is_empty()) {
        return Err(at
            .key(key)
            .problem(format!("`{key}` cannot be empty, or hold an empty entry")));
    }
    Ok(list.to_vec())
}

fn optional_globs(patterns: &Option<Vec<String>>, at: &At, key: &str) -> Valid<Option<Globs>> {
    patterns
        .as_ref()
        .map(|patterns| globs(&filled(patterns, at, key)?, &at.key(key), |_| false))
        .transpose()
}

fn relative(written: &str, at: &At, key: &str) -> Valid<String> {
    let path = written.trim().replace('\\', "/");
    if path.is_empty() || path.starts_with(['/', '~']) {
        return Err(at.key(key).problem(format!(
            "`{key}` must be a path relative to the folder that holds `.agnt/`"
        )));
    }
    Ok(path.trim_start_matches("./").to_owned())
}
