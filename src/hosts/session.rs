//! What the environment says about the agent's session that this process belongs to.

use camino::Utf8PathBuf;

use super::{Agent, Description, all, of};
use crate::project::system::environment::{self, var};
use crate::project::system::platform;

/// The names of those that a host sets.
#[derive(Clone, Copy)]
pub(super) struct Variables {
    /// Marks its agent's shell.
    pub shell: &'static str,
    pub session: Option<&'static str>,
    pub process: Option<&'static str>,
    pub starting_folder: Option<&'static str>,
    /// Says that a person sits at it.
    pub attended: Option<&'static str>,
}

pub(super) const USUAL: Variables =
    Variables { shell: "", session: None, process: None, starting_folder: None, attended: None };

impl Description {
    /// The process of the client that fired this hook, if it can be told.
    pub fn process(&self) -> Option<u32> {
        match self.variables.process {
            Some(name) => var(name)?.parse().ok(),
            None => {
                platform::ancestors().find(|pid| platform::runs_program(*pid, self.agent.name()))
            }
        }
    }
}

/// Whether this process was started by an agent, or by code that an agent could have written.
pub fn is_agents_shell() -> bool {
    environment::is_started_by_agnt()
        || all().any(|host| var(host.variables.shell).or_else(|| id(host)).is_some())
}

/// The sessions whose shell this is, where the host says.
pub fn own_sessions() -> impl Iterator<Item = String> {
    all().filter_map(id)
}

fn id(host: &Description) -> Option<String> {
    var(host.variables.session?)
}

/// Whether this may be the shell of that very session.
pub fn is_shell_of(agent: Agent, session: &str) -> bool {
    let host = of(agent);
    id(host).map_or(var(host.variables.shell).is_some(), |id| id == session)
        || descends_from_session(agent, session)
}

/// Clearing the environment hides the variables from this process, but not from its ancestors.
pub fn descends_from_session(agent: Agent, session: &str) -> bool {
    of(agent).variables.session.is_some_and(|name| {
        platform::ancestors()
            .any(|pid| platform::was_started_with(pid, &format!("{name}={session}")))
    })
}

pub fn starting_folder() -> Option<Utf8PathBuf> {
    all().find_map(|host| var(host.variables.starting_folder?)).map(Into::into)
}

/// The variables by which a child would take itself for part of the session that started agnt.
pub(super) fn markers() -> impl Iterator<Item = &'static str> {
    let names = all().map(|host| host.variables).flat_map(|set| {
        [Some(set.shell), set.session, set.process, set.starting_folder, set.attended]
    });
    names.flatten()
}
