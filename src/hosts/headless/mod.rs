//! Agents as programs: installing hooks in one, and launching one headless.

mod caveats;
pub mod harness;
mod launch;
mod login;
pub mod output;
#[cfg(test)]
mod tests;

use std::process::Command;
use std::time::Instant;

use camino::Utf8Path;

pub use self::caveats::caveats;
pub use self::launch::launch_patiently;
pub use self::login::lacking_login;
use crate::project::system::environment;
use crate::rules::run::{Driver, Run};
use crate::rules::workflow::{Agent, State};

/// The name under which a launched agent's hooks are registered.
pub const VIA: &str = "run";
/// Takes the place of a client's system prompt, which is long, and is about changing code.
pub const READER_SYSTEM_PROMPT: &str = "You read the files of a software project, and change nothing. Answer in the form that is asked for.";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Program {
    Known(Agent),
    /// A shell command that reads its prompt on stdin.
    Command(String),
}

pub struct Assignment<'a> {
    pub program: &'a Program,
    pub role: Role<'a>,
    pub model: Option<&'a str>,
    pub prompt: &'a str,
    pub folder: &'a Utf8Path,
    pub run: &'a str,
    pub state: &'a str,
    pub deadline: Instant,
    /// Has the last word on the process's variables.
    pub redirect: &'a (dyn Fn(&mut Command) + Sync),
}

#[derive(Clone)]
pub enum Role<'a> {
    Worker(Rights),
    Reviewer {
        lens: &'a str,
    },
    /// The client itself keeps it from writing, so it needs no hook. Of the user's settings it keeps the login and
    /// the model, and as little else as the client allows.
    Reader,
}

/// What a worker may do beyond reading, editing and claiming, and how much it may spend.
#[derive(Clone)]
pub struct Rights {
    /// Leading words of commands; none means any command.
    pub commands: Option<Vec<String>>,
    /// Whether the state lists the web among its tools.
    pub web: bool,
    pub model_turns: Option<u64>,
    pub cost_usd: Option<f64>,
}

/// One process, from its start to its exit.
#[derive(Debug, Default)]
pub struct Turn {
    /// The agent's last words.
    pub text: String,
    /// All that it printed.
    pub transcript: String,
    pub cost_usd: Option<f64>,
    pub model_turns: Option<u64>,
    pub failure: Option<Failure>,
    /// How it ended, where that was badly but its work still gets a gate.
    pub crash: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failure {
    /// A rate limit, an overload or a lost connection.
    Passing(String),
    /// A missing program, a refused login, a bad flag.
    Lasting(String),
    TimedOut,
    Stopped,
}

impl Program {
    /// The program and model for a state. A command given on the command line outranks the
    /// workflow; a state's `agent` outranks `--agent`, which outranks the session's own host.
    pub fn for_state(run: &Run, state: &State) -> (Self, Option<String>) {
        let driver = run.driver.clone().unwrap_or_default();
        let Driver { agent, agent_cmd, model, .. } = driver;
        let usual =
            agent.or(run.owner.as_ref().and_then(|owner| owner.host)).unwrap_or(Agent::Claude);
        let chosen = state.agent.unwrap_or(usual);
        // One agent's model means nothing to another.
        let model = state.model.clone().or(model.filter(|_| chosen == usual));
        (agent_cmd.map_or(Self::Known(chosen), Self::Command), model)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Known(agent) => agent.name(),
            Self::Command(_) => "the agent command",
        }
    }
}

impl Role<'_> {
    fn needs_hook(&self) -> bool {
        !matches!(self, Self::Reader)
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::Passing(why) | Self::Lasting(why) => why,
            Self::TimedOut => "it ran out of time",
            Self::Stopped => "it was stopped",
        })
    }
}

/// On Windows, npm installs a client as a `.cmd` file, which a bare name does not find.
pub fn program(name: &str) -> Command {
    Command::new(environment::find_program(name).unwrap_or_else(|| name.into()))
}
