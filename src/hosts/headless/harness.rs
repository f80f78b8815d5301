//! The files of one launched process: its settings, agnt's pre-tool hook, and the proof that it
//! loaded that.

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use super::VIA;
use crate::hosts::install::{self, TIMEOUT_SECONDS};
use crate::parse::shell::quote;
use crate::project::system::environment;
use crate::project::system::scratch::Scratch;
use crate::rules::workflow::Agent;

/// A private folder that lasts as long as the process.
pub struct Harness {
    scratch: Scratch,
    /// Goes before the prompt.
    pub preamble: String,
}

impl Harness {
    pub fn new() -> Result<Self> {
        Ok(Self { scratch: Scratch::new()?, preamble: String::new() })
    }

    pub fn folder(&self) -> &Utf8Path {
        self.scratch.path()
    }

    /// Random, and made of letters, digits and hyphens.
    pub fn name(&self) -> &str {
        self.folder().file_name().unwrap_or_default()
    }

    pub fn write(&self, name: &str, text: &str) -> Result<Utf8PathBuf> {
        let path = self.folder().join(name);
        std::fs::write(&path, text).with_context(|| format!("cannot write {path}"))?;
        Ok(path)
    }

    /// Written as the session starts. Every host exits 0 when it has skipped its hooks.
    pub fn mark(&self) -> Utf8PathBuf {
        self.folder().join("hooks-loaded")
    }

    /// Each event with its command.
    pub fn commands(&self, host: Agent) -> Result<[(&'static str, String); 2]> {
        let events = &install::of(host).events;
        // PowerShell would take a quoted path for a string, and `PATH` leads to this binary too.
        let program =
            if cfg!(windows) { "agnt".into() } else { quote(environment::own_program()?.as_str()) };
        Ok([
            (events.start, format!("echo 1 > {}", quote(self.mark().as_str()))),
            (events.tool, format!("{program} hook --via {VIA}")),
        ])
    }

    /// Appends the hooks to a host's settings.
    pub fn add_hooks(&self, host: Agent, settings: &mut Value) -> Result<()> {
        for (event, command) in self.commands(host)? {
            push(
                settings,
                &format!("hooks.{event}"),
                install::of(host).entry(event, &command, TIMEOUT_SECONDS),
            );
        }
        Ok(())
    }
}

/// The place at these dotted keys, with anything in the way that is no object replaced.
pub fn place<'a>(settings: &'a mut Value, keys: &str) -> &'a mut Value {
    keys.split('.').fold(settings, |value, key| {
        if !value.is_object() {
            *value = json!({});
        }
        &mut value[key]
    })
}

pub fn push(settings: &mut Value, keys: &str, item: Value) {
    match place(settings, keys) {
        Value::Array(list) => list.push(item),
        other => *other = json!([item]),
    }
}
