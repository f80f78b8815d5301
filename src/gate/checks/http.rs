//! The `http` check: a service answers, and with the new version.

use std::time::Duration;

use anyhow::Result;

use super::git;
use crate::gate::{Context, Finding};
use crate::parse::patterns::pattern;
use crate::project::system::environment;
use crate::project::system::http::{self, Answer};
use crate::report::text::{clip, listed};
use crate::rules::workflow::{HttpRequest, variables};

const TIMEOUT: Duration = Duration::from_secs(20);
const SHORTEST_ID: usize = 7;
const COMMIT: &str = "AGNT_COMMIT";

pub fn check(context: &Context, request: &HttpRequest) -> Result<Finding> {
    let names_commit = |text: &String| variables::named_in(text).any(|name| name == COMMIT);
    let is_about_commit = names_commit(&request.url) || request.contains.iter().any(names_commit);
    // While work is uncommitted, the commit is the old version.
    if is_about_commit && let Err(finding) = git::commit_with_all_work(context)? {
        let summary = format!("{}, so `$AGNT_COMMIT` is not this work", finding.summary);
        return Ok(Finding { summary, ..*finding }.advise("Then deploy that commit."));
    }
    let unset: Vec<&str> =
        request.variables().filter(|name| environment::var(name).is_none()).collect();
    if !unset.is_empty() {
        return Ok(Finding::undetermined(format!(
            "its headers need {}, which is not set",
            listed(unset)
        ))
        .advise("A person has to set it where agnt is started."));
    }
    let commit = |name: &str| context.mark.commit.clone().filter(|_| name == COMMIT);
    let url = variables::fill(&request.url, commit);
    let wanted: Vec<String> =
        request.contains.iter().map(|text| variables::fill(text, commit)).collect();
    let header =
        |value| variables::fill(value, |name| commit(name).or_else(|| environment::var(name)));
    let headers: Vec<_> =
        request.headers.iter().map(|(name, value)| (name.clone(), header(value))).collect();
    let mut finding = context.poll(request.wait.0, || {
        let finding = match get(context, &url, &headers) {
            Ok(answer) => verdict(
                answer,
                &url,
                &wanted,
                context.mark.commit.as_deref().filter(|_| is_about_commit),
            ),
            Err(why) => no_answer(&why),
        };
        let pause = (!finding.is_passed()).then_some(Duration::ZERO);
        Ok((finding, pause))
    })?;
    if finding.is_passed() && !is_about_commit && wanted.is_empty() {
        finding.summary += ", which does not show the version that it serves";
    }
    // An error page may quote the request.
    for value in request.variables().filter_map(environment::var) {
        finding.excerpt =
            finding.excerpt.map(|body| body.replace(&value, crate::report::secrets::MASK));
    }
    let excerpt =
        finding.excerpt.as_ref().map(|body| clip(body.trim(), 400)).filter(|body| !body.is_empty());
    Ok(Finding { command: Some(format!("GET {url}")), excerpt, ..finding })
}

fn no_answer(why: &str) -> Finding {
    Finding::undetermined(format!("there was no answer: {why}")).advise(
        match why.contains("certificate") {
            true => {
                "See that the service's certificate is for this name, and that this machine trusts \
                 its issuer."
            }
            false => "See that the service is up and can be reached from here.",
        },
    )
}

fn verdict(answer: Answer, asked: &str, wanted: &[String], commit: Option<&str>) -> Finding {
    let (url, status, body) = match answer {
        Answer::Page { url, status, body } => (url, status, body),
        Answer::Elsewhere(url) => {
            return Finding::failed(format!("it redirects to another origin, {}", clip(&url, 300)))
                .advise(
                    "That is often a login page. A person can give the check `headers`, or the \
                     service's own address.",
                );
        }
    };
    // Many services report the commit in short.
    let has_in_short = |text: &str| {
        let mut ids =
            body.split(|c: char| !c.is_ascii_hexdigit()).filter(|id| id.len() >= SHORTEST_ID);
        Some(text) == commit && ids.any(|id| text.starts_with(id))
    };
    let lacks: Vec<String> = wanted
        .iter()
        .filter(|text| !body.contains(*text) && !has_in_short(text))
        .cloned()
        .collect();
    // A service may lead every unknown address to its front page, and every stranger to its login.
    let has_lost_commit = commit.is_some_and(|commit| {
        !url.contains(commit) && wanted.iter().all(|text| !text.contains(commit))
    });
    let is_login = pattern!(r"(?i)/(?:log|sign)[_-]?in\b|/(?:sso|auth)\b").is_match(&url);
    let finding = match status {
        200..300 if url != asked && (has_lost_commit || is_login) => Finding::failed(format!(
            "it redirects to {}, which is not what was asked for",
            clip(&url, 300)
        )),
        200..300 if lacks.is_empty() && url != asked => {
            Finding::passed(format!("it answered {status} at {}", clip(&url, 300)))
        }
        200..300 if lacks.is_empty() => Finding::passed(format!("it answered {status}")),
        200..300 => {
            Finding::failed(format!("it answered {status}, but without what it must contain"))
                .lacking(lacks)
                .advise("It may still be serving the old version.")
        }
        _ => Finding::failed(format!("it answered {status}")),
    };
    Finding { excerpt: Some(body), ..finding }
}

/// The request has a thread of its own, so that a cancel need not wait for a slow server.
fn get(context: &Context, url: &str, headers: &[(String, String)]) -> Result<Answer, String> {
    let (sender, receiver) = std::sync::mpsc::channel();
    let url = url.to_owned();
    let headers = headers.to_vec();
    std::thread::spawn(move || sender.send(http::get(&url, &headers, TIMEOUT)).ok());
    loop {
        match receiver.recv_timeout(Duration::from_millis(100)) {
            Ok(answer) => return answer.map_err(|error| format!("{error:#}")),
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) if !(context.watch.should_stop)() => {}
            Err(_) => return Err("the request was given up".into()),
        }
    }
}
