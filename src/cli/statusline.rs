//! `agnt statusline`.

use std::io::{IsTerminal, Read};

use anyhow::Result;

use super::output;
use crate::engine::switch;
use crate::project::store::{self, Found};
use crate::project::system::environment;
use crate::report::status;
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
    let Some(project) = folder.and_then(|folder: camino::Utf8PathBuf| store::projects(&folder).0)
    else {
        return Ok(());
    };
    let is_cancelled =
        input["session_id"].as_str().is_some_and(|id| project.session(id).was_cancelled);
    let is_off = is_cancelled || switch::current(&project).is_some();
    output::say(&match project.load() {
        Ok(Found::Run(held))
            if is_off && (held.run.status.is_ended() || held.run.status == Status::Paused) =>
        {
            "agnt off".to_owned()
        }
        Ok(Found::Nothing) if is_off => "agnt off".to_owned(),
        Ok(Found::Run(held)) => {
            let is_foreign = input["session_id"]
                .as_str()
                .zip(held.run.session.as_ref())
                .is_some_and(|(asking, owner)| asking != owner);
            match (is_foreign, held.run.status.is_ended()) {
                (true, true) => "agnt idle".to_owned(),
                (true, false) => {
                    status::line(&held.workflow, &held.run) + " · another session's run"
                }
                (false, _) => status::line(&held.workflow, &held.run),
            }
        }
        Ok(Found::Nothing | Found::Classic(_)) if project.default_workflow().is_err() => {
            "agnt: the workflow is invalid".to_owned()
        }
        Ok(Found::Nothing | Found::Classic(_)) => "agnt idle".to_owned(),
        Ok(Found::Lost(_)) | Err(_) => "agnt undetermined · the run's record is lost".to_owned(),
    });
    Ok(())
}
