//! The witness: the true copy of the run and its pinned workflow.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use anyhow::Result;
use camino::Utf8Path;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::project::system::digest;
use crate::rules::run::{Entry, FORMAT, Run};

pub const NAME: &str = "witness.json";

#[derive(Deserialize)]
pub struct Witness<'a> {
    pub version: u32,
    pub project: String,
    pub ended: bool,
    seal: &'a str,
    pub workflow: String,
    /// The events of the last commit, in case it died before they were logged.
    #[serde(borrow)]
    pub events: &'a RawValue,
    /// The run with its secrets masked, if it has any.
    #[serde(borrow)]
    masked: Option<&'a RawValue>,
    #[serde(borrow)]
    pub run: &'a RawValue,
}

#[derive(Deserialize)]
pub struct Heading {
    project: String,
    ended: bool,
    pub rev: u64,
}

/// The first line holds what finding the run needs, so that it can be read alone.
pub fn text(
    project: &str,
    run: &Run,
    run_text: &str,
    masked: &str,
    workflow: &str,
    events: &[Entry],
) -> Result<String> {
    let ended = run.status.is_ended();
    let masked = if masked == run_text { String::new() } else { format!("\"masked\":{masked},\n") };
    Ok(format!(
        "{{\"version\":{FORMAT},\"project\":{},\"ended\":{ended},\"rev\":{},\n\"seal\":\"{}\",\n\"workflow\":{},\n\"events\":{},\n{masked}\"run\":{run_text}}}\n",
        json!(project),
        run.rev,
        seal(project, ended, workflow, run_text),
        json!(workflow),
        serde_json::to_string(events)?,
    ))
}

/// Shows an edit or damage. It is no secret, so it does not stop someone who sets out to forge it.
fn seal(project: &str, ended: bool, workflow: &str, run: &str) -> String {
    digest(&[project.as_bytes(), &[0, ended.into()], workflow.as_bytes(), &[0], run.as_bytes()])
}

impl Witness<'_> {
    /// Byte for byte what the state file holds, less its final newline.
    pub fn state_text(&self) -> &str {
        self.masked.unwrap_or(self.run).get()
    }

    pub fn is_sealed(&self) -> bool {
        self.seal == seal(&self.project, self.ended, &self.workflow, self.run.get())
    }
}

pub fn heading(vault: &Utf8Path) -> Option<Heading> {
    let mut line = String::new();
    let file = File::open(vault.join(NAME)).ok()?.take(8192);
    BufReader::with_capacity(256, file).read_line(&mut line).ok()?;
    serde_json::from_str(&format!("{}}}", line.trim_end().strip_suffix(',')?)).ok()
}

/// Where in its checkout the project lies whose run has not ended.
pub fn active_project(vault: &Utf8Path) -> Option<String> {
    let heading = heading(vault)?;
    let stays_inside =
        !heading.project.starts_with('/') && !heading.project.split('/').any(|part| part == "..");
    (!heading.ended && stays_inside).then_some(heading.project)
}
