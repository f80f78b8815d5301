//! Asks GitHub through `gh`, and tells the failures that may pass from those that last.

use std::process::Command;
use std::time::Duration;

use camino::Utf8Path;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::gate::{Finding, Watch};
use crate::parse::patterns::pattern;
use crate::project::system;
use crate::project::system::process::{Captured, Ending};
use crate::report::text::ending;
use crate::rules::workflow::Span;

/// What GitHub asks for where it names no time.
const RATE_LIMIT_PAUSE: Duration = Duration::from_secs(60);

pub struct Gh<'a> {
    pub root: &'a Utf8Path,
    pub watch: &'a Watch<'a>,
}

#[derive(Clone)]
pub struct Repository {
    host: String,
    /// `OWNER/NAME`
    path: String,
}

pub struct Trouble {
    pub finding: Box<Finding>,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    NoPullRequest,
    NotFound,
    Forbidden,
    /// `gh`, its login or the remote is missing.
    NotSetUp,
    Unreadable,
    /// Asking again may help, after at least this pause.
    Passing(Duration),
}

#[derive(Deserialize)]
struct Located {
    url: String,
}

impl Repository {
    /// `url` is the repository's page, or one under it.
    pub fn at(url: &str) -> Option<Self> {
        let found = pattern!(r"^https?://([^/]+)/([^/]+/[^/]+)").captures(url)?;
        Some(Self { host: found[1].to_owned(), path: found[2].to_owned() })
    }
}

impl Gh<'_> {
    pub fn repository(&self) -> Result<Repository, Trouble> {
        let located: Located = self.view(&["repo", "view", "--json", "url"])?;
        Repository::at(&located.url).ok_or_else(unreadable)
    }

    pub fn view<T: DeserializeOwned>(&self, arguments: &[&str]) -> Result<T, Trouble> {
        serde_json::from_str(&self.run(arguments)?).map_err(|_| unreadable())
    }

    /// Every page of the answer. Without `--hostname`, `gh api` asks github.com whatever the remote
    /// is.
    pub fn api<T: DeserializeOwned>(
        &self,
        repository: &Repository,
        path: &str,
    ) -> Result<Vec<T>, Trouble> {
        let path = format!("repos/{}/{path}", repository.path);
        let answer =
            self.run(&["api", "--hostname", &repository.host, "--paginate", "--include", &path])?;
        let bodies = pattern!(r"(?m)^HTTP/.*\n(?:[\w-]+:.*\n)*").replace_all(&answer, "");
        serde_json::Deserializer::from_str(&bodies)
            .into_iter()
            .collect::<Result<_, _>>()
            .map_err(|_| unreadable())
    }

    fn run(&self, arguments: &[&str]) -> Result<String, Trouble> {
        let mut command = Command::new("gh");
        command
            .args(arguments)
            .current_dir(self.root)
            .envs([("NO_COLOR", "1"), ("GH_PROMPT_DISABLED", "1")]);
        // These put colour codes into the JSON, whatever `NO_COLOR` says.
        command.env_remove("CLICOLOR_FORCE").env_remove("GH_FORCE_TTY");
        let answer = self.watch.job(command, Span::minutes(2)).capture();
        if answer.ending == Ending::Exited(0) {
            return Ok(answer.stdout);
        }
        let (cause, finding) = explain(&answer);
        let excerpt = Some(ending(&answer.stderr)).filter(|text| !text.is_empty());
        Err(Trouble { finding: Box::new(Finding { excerpt, ..finding }), cause })
    }
}

fn unreadable() -> Trouble {
    let finding = Finding::undetermined("the answer from `gh` could not be read")
        .advise("Upgrade the GitHub CLI.");
    Trouble { finding: Box::new(finding), cause: Cause::Unreadable }
}

fn explain(answer: &Captured) -> (Cause, Finding) {
    let said = |text: &str| answer.stderr.to_lowercase().contains(text);
    if matches!(answer.ending, Ending::NotStarted(_)) {
        let advice = "Install the GitHub CLI and run `gh auth login`.";
        return (Cause::NotSetUp, Finding::undetermined("`gh` is not installed").advise(advice));
    }
    if said("no pull requests found") {
        let advice = "Push it and open one: `gh pr create`.";
        return (
            Cause::NoPullRequest,
            Finding::failed("this branch has no pull request").advise(advice),
        );
    }
    if said("could not determine current branch") {
        let advice = "Put the work on a branch, push it and open a pull request.";
        return (Cause::NoPullRequest, Finding::failed("HEAD is on no branch").advise(advice));
    }
    if said("no git remotes") || said("none of the git remotes") {
        let advice = "A person has to add one, or log `gh` in to its host.";
        return (
            Cause::NotSetUp,
            Finding::undetermined("the repository has no remote on GitHub").advise(advice),
        );
    }
    if answer.ending == Ending::Exited(4) || said("http 401") || said("gh auth login") {
        let finding = Finding::undetermined("`gh` is not logged in, or its token was refused");
        return (Cause::NotSetUp, finding.advise("A person has to run `gh auth login`."));
    }
    let asked_pause = asked_pause(&answer.stdout, system::now().as_second());
    if asked_pause.is_some() || said("rate limit") || said("http 429") {
        let finding = Finding::undetermined("GitHub asks for a pause, as at a rate limit");
        let advice = "Nothing needs repair; the next gate waits again.";
        return (Cause::Passing(asked_pause.unwrap_or(RATE_LIMIT_PAUSE)), finding.advise(advice));
    }
    if said("http 403") {
        let advice = "See that the token may read checks and commit statuses.";
        return (
            Cause::Forbidden,
            Finding::undetermined("GitHub refused the request").advise(advice),
        );
    }
    let finding =
        Finding::undetermined(format!("GitHub could not be asked: `gh` {}", answer.ending));
    let cause = if said("http 404") { Cause::NotFound } else { Cause::Passing(Duration::ZERO) };
    (cause, finding.advise("Check the network, and what `gh` said."))
}

/// The pause that the headers of an answer ask for. `now` is in seconds since 1970.
fn asked_pause(answer: &str, now: i64) -> Option<Duration> {
    let header = |name: &str| {
        let mut headers = answer.lines().rev().filter_map(|line| line.split_once(':'));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.trim().parse::<i64>().ok()
    };
    let until_reset = || header("x-ratelimit-reset").map(|reset| reset - now + 1);
    let seconds = match header("retry-after") {
        Some(seconds) => seconds,
        None if header("x-ratelimit-remaining") == Some(0) => until_reset()?,
        None => return None,
    };
    Some(Duration::from_secs(seconds.max(1).unsigned_abs()))
}

#[cfg(test)]
mod tests {
    use super::asked_pause;

    #[test]
    fn the_headers_name_the_pause() {
        let seconds = |headers: &str| asked_pause(headers, 1000).map(|pause| pause.as_secs());
        assert_eq!(seconds("HTTP/2.0 403 Forbidden\nRetry-After: 60\r\n\r\n{}"), Some(60));
        assert_eq!(seconds("X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 1099\r\n"), Some(100));
        assert_eq!(seconds("X-Ratelimit-Remaining: 7\r\nX-Ratelimit-Reset: 1099\r\n"), None);
    }
}
