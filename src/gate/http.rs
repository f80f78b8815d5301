//! The `http` check: a service answers, and with the new version.

use std::time::Duration;

use anyhow::{Context, Result};

use super::{Bench, Finding};
use crate::report::text::clip;
use crate::system::http::{self, Response};
use crate::workflow::Span;

const TIMEOUT: Duration = Duration::from_secs(20);

pub fn check(bench: &Bench, url: &str, contains: &[String], wait: Span) -> Result<Finding> {
    let url = with_commit(bench, url)?;
    let wanted: Vec<String> = contains.iter().map(|text| with_commit(bench, text)).collect::<Result<_>>()?;
    let finding = bench.poll(wait.0, || {
        let finding = match get(bench, &url) {
            Err(why) => no_answer(&why),
            Ok(response) => verdict(&response, &wanted),
        };
        let may_change = !finding.is_passed();
        Ok((finding, may_change))
    })?;
    Ok(Finding { command: Some(format!("GET {url}")), ..finding })
}

fn no_answer(why: &str) -> Finding {
    Finding::undetermined(format!("there was no answer: {why}")).advise(match why.contains("certificate") {
        true => "See that the service's certificate is for this name, and that this machine trusts its issuer.",
        false => "See that the service is up and can be reached from here.",
    })
}

fn verdict(response: &Response, wanted: &[String]) -> Finding {
    let lacks: Vec<String> = wanted.iter().filter(|text| !response.body.contains(*text)).cloned().collect();
    let finding = match response.status {
        200..300 if lacks.is_empty() => Finding::passed(format!("it answered {}", response.status)),
        200..300 => Finding::failed(format!("it answered {}, but without what it must contain", response.status))
            .lacking(lacks)
            .advise("It may still be serving the old version."),
        status => Finding::failed(format!("it answered {status}")),
    };
    Finding { excerpt: Some(clip(response.body.trim(), 400)).filter(|body| !body.is_empty()), ..finding }
}

/// The request has a thread of its own, so that a cancel need not wait for a slow server.
fn get(bench: &Bench, url: &str) -> Result<Response, String> {
    let (sender, receiver) = std::sync::mpsc::channel();
    let url = url.to_owned();
    std::thread::spawn(move || sender.send(http::get(&url, TIMEOUT)).ok());
    loop {
        match receiver.recv_timeout(Duration::from_millis(100)) {
            Ok(answer) => return answer,
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) if !(bench.gate.watch.should_stop)() => {}
            Err(_) => return Err("the request was given up".into()),
        }
    }
}

fn with_commit(bench: &Bench, text: &str) -> Result<String> {
    let text = text.replace("${AGNT_COMMIT}", "$AGNT_COMMIT");
    if !text.contains("$AGNT_COMMIT") {
        return Ok(text);
    }
    let commit = bench.mark.commit.as_ref().context("`$AGNT_COMMIT` has no value, since there is no commit")?;
    Ok(text.replace("$AGNT_COMMIT", commit))
}
