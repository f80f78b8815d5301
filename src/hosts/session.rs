//! What the environment says about the agent's session that this process belongs to.

use camino::Utf8PathBuf;

use super::{Agent, DIALECTS, Host, all, of};
use crate::project::system::environment::{self, var};
use crate::project::system::platform;

impl Host {
    /// The process of the client that fired this hook, if it can be told.
    pub fn process(&self) -> Option<u32> {
        match self.process_variable {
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
        || DIALECTS.iter().any(|host| var(host.shell_variable).or_else(|| id(host)).is_some())
}

/// The sessions whose shell this is, where the host says.
pub fn own_sessions() -> impl Iterator<Item = String> {
    all().filter_map(id)
}

fn id(host: &Host) -> Option<String> {
    var(host.session_variable?)
}

/// Whether this may be the shell of that very session.
pub fn is_shell_of(agent: Agent, session: &str) -> bool {
    let is_agents =
        DIALECTS.iter().any(|host| host.agent == agent && var(host.shell_variable).is_some());
    id(of(agent)).map_or(is_agents, |id| id == session) || descends_from_session(agent, session)
}

/// Clearing the environment hides the variables from this process, but not from its ancestors.
pub fn descends_from_session(agent: Agent, session: &str) -> bool {
    of(agent).session_variable.is_some_and(|name| {
        platform::ancestors()
            .any(|pid| platform::was_started_with(pid, &format!("{name}={session}")))
    })
}

pub fn starting_folder() -> Option<Utf8PathBuf> {
    all().find_map(|host| var(host.folder_variable?)).map(Into::into)
}

/// Where the host found the project's hooks. One that does not name the folder starts them in it.
/// None in an agent's shell, which is given no such name.
pub fn folder_of_hooks() -> Option<Utf8PathBuf> {
    match starting_folder() {
        None if !is_agents_shell() => environment::current_dir().ok(),
        named => named,
    }
}

/// The variables by which a child would take itself for part of the session that started agnt.
pub(super) fn markers() -> impl Iterator<Item = &'static str> {
    let names = DIALECTS.iter().flat_map(|host| {
        [
            Some(host.shell_variable),
            host.session_variable,
            host.process_variable,
            host.folder_variable,
            host.attended_variable,
        ]
    });
    names.flatten()
}
