//! `agnt statusline`.

use std::io::{IsTerminal, Read};

use anyhow::Result;

use super::output;
use crate::engine::switch;
use crate::project::store::{self, Found, Project};
use crate::project::system::environment;
use crate::report::status;
use crate::report::text::join;
use crate::rules::run::Status;

/// Prints nothing where there is no workflow, and never fails: the host redraws this all the time.
pub fn run() -> Result<()> {
    let mut input = String::new();
    if !std::io::stdin().is_terminal() {
        std::io::stdin().take(1 << 20).read_to_string(&mut input).ok();
    }
    let input: serde_json::Value = serde_json::from_str(&input).unwrap_or_default();
    let named = input["cwd"].as_str().or(input["workspace"]["current_dir"].as_str());
    let folder = named.map(Into::into).or_else(|| environment::current_dir().ok());
    if let Some(project) = folder.and_then(|folder: camino::Utf8PathBuf| store::projects(&folder).0)
    {
        output::say(&line(&project, input["session_id"].as_str()));
    }
    Ok(())
}

fn line(project: &Project, session: Option<&str>) -> String {
    let is_off = session.is_some_and(|id| project.session(id).was_cancelled)
        || switch::current(project).is_some();
    let held = match project.load() {
        Ok(Found::Run(held)) => held,
        Ok(Found::Lost(_)) | Err(_) => {
            return "agnt undetermined · the run's record is lost".into();
        }
        Ok(Found::Nothing) if is_off => return "agnt off".into(),
        _ if project.default_workflow().is_err() => return "agnt: the workflow is invalid".into(),
        _ => return "agnt idle".into(),
    };
    let run = &held.run;
    if is_off && (run.status.is_ended() || run.status == Status::Paused) {
        return "agnt off".into();
    }
    match session.zip(run.session.as_ref()).is_some_and(|(asking, owner)| asking != owner) {
        true if run.status.is_ended() => "agnt idle".into(),
        true => status::line(&held.workflow, run) + " · another session's run",
        false => join(
            [Some(status::line(&held.workflow, run)), status::running(&project.running())],
            " · ",
        ),
    }
}
