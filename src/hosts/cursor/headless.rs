//! Cursor's CLI, headless, as its documentation describes it.

use std::process::Command;

use anyhow::{Context, Result};

use super::{Agent, INSTALLATION};
use crate::hosts::headless::{
    self, Assignment, Client, Harness, Output, Role, Turn, api_failure, text,
};
use crate::project::system::environment;

pub static CLIENT: Client = Client {
    prepare,
    read,
    caveats: |_, _| {
        vec!["Cursor's limits rest on the hooks of `agnt install cursor`, and are untested.".into()]
    },
    may_act_unseen: true,
    ..headless::USUAL
};

fn prepare(command: &mut Command, assignment: &Assignment) -> Result<Option<Harness>> {
    // Without `--trust`, a folder that Cursor has not seen before ends it with a question.
    command.args(["--print", "--trust", "--output-format", "json"]);
    command.args(assignment.model_arguments());
    match assignment.role {
        Role::Reviewer { .. } | Role::Reader => command.args(["--mode", "ask"]),
        Role::Worker(_) => {
            command.arg("--force").env(environment::VIA, installed_hook(assignment)?)
        }
    };
    Ok(None)
}

/// No flag gives Cursor a hook, and without one `--force` would let it do anything.
fn installed_hook(assignment: &Assignment) -> Result<String> {
    let survey = assignment.survey(Agent::Cursor);
    let hook = survey.hooks().into_iter().find(|hook| hook.event == INSTALLATION.events.tool);
    hook.map(|hook| hook.via.clone()).context(
        "Cursor is held to a state's limits only by installed hooks; run `agnt install cursor \
         --user` first",
    )
}

fn read(output: &Output) -> Turn {
    // On an error it prints no JSON.
    let Some(result) = output.last("result") else {
        let said = &output.captured.stderr;
        return if said.trim().is_empty() { output.no_result() } else { api_failure(None, said) }
            .into();
    };
    let said = text(&result["result"]);
    let failure = (result["is_error"] == true).then(|| api_failure(None, said));
    Turn { text: said.into(), failure, ..Turn::default() }
}
