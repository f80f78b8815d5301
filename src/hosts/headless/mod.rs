//! Launching an agent headless, for one turn.

mod harness;
mod launch;
mod output;
#[cfg(test)]
mod tests;

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use camino::Utf8Path;

pub(super) use self::harness::{Harness, place, push};
pub use self::launch::launch_patiently;
pub(super) use self::output::{Output, api_failure, text};
use super::install::Survey;
use super::{DEFAULT_AGENT, Project, all, of};
use crate::project::system::process::{Ending, Job};
use crate::project::system::signal;
use crate::rules::run::{Driver, Run};
use crate::rules::workflow::{Agent, State, Workflow};

/// The name under which a launched agent's hooks are registered.
pub const VIA: &str = "run";
/// Takes the place of a client's system prompt, which is long, and is about changing code.
pub const READER_SYSTEM_PROMPT: &str = "You read the files of a software project, and change \
    nothing. Answer in the form that is asked for.";

/// How a host is run headless.
pub(super) struct Client {
    /// Gives the process its arguments and variables, and any files that it needs. The prompt goes on its stdin.
    pub prepare: fn(&mut Command, &Assignment) -> Result<Option<Harness>>,
    pub read: fn(&Output) -> Turn,
    pub reports_cost: bool,
    /// Nothing says that its hooks see all that it does.
    pub may_act_unseen: bool,
    /// The command that logs it in, if it says that it is not. No model is called.
    pub lacking_login: fn() -> Option<&'static str>,
    /// Where it differs from what `agnt run` says of all, for its states, with `--allow-all` or
    /// not.
    pub caveats: fn(&[&State], bool) -> Vec<String>,
    /// Follows "Commit the work."
    pub commit_advice: &'static str,
}

pub(super) const USUAL: Client = Client {
    prepare: |_, _| Ok(None),
    read: |output| output.no_result().into(),
    reports_cost: false,
    may_act_unseen: false,
    lacking_login: || None,
    caveats: |_, _| Vec::new(),
    commit_advice: "",
};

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
    /// The client itself keeps it from writing, so it needs no hook. Of the user's settings it
    /// keeps the login and the model, and as little else as the client allows.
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
        let Driver { agent, agent_cmd, model, .. } = run.driver.clone().unwrap_or_default();
        let usual =
            agent.or(run.owner.as_ref().and_then(|owner| owner.host)).unwrap_or(DEFAULT_AGENT);
        let chosen = state.agent.unwrap_or(usual);
        // One agent's model means nothing to another.
        let model = state.model.clone().or(if chosen == usual { model } else { None });
        (agent_cmd.map_or(Self::Known(chosen), Self::Command), model)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Known(agent) => agent.name(),
            Self::Command(_) => "the agent command",
        }
    }

    pub fn may_act_unseen(&self) -> bool {
        self.client().is_none_or(|client| client.may_act_unseen)
    }

    pub fn commit_advice(&self) -> &'static str {
        self.client().map_or("", |client| client.commit_advice)
    }

    fn client(&self) -> Option<&'static Client> {
        match self {
            Self::Known(agent) => Some(of(*agent).headless),
            Self::Command(_) => None,
        }
    }
}

impl Assignment<'_> {
    pub(super) fn model_arguments(&self) -> impl Iterator<Item = &str> {
        self.model.into_iter().flat_map(|model| ["--model", model])
    }

    pub(super) fn survey(&self, agent: Agent) -> Survey {
        Survey::of(agent, &Project::at(self.folder))
    }

    /// For a client that is started with every tool allowed, and whose settings no flag outranks.
    pub(super) fn require_hooks(&self, agent: Agent) -> Result<()> {
        if !matches!(self.role, Role::Reader)
            && let Some((file, setting)) = self.survey(agent).switched_off()
        {
            bail!(
                "{setting} in {}, so {} would run with no limits; remove that setting",
                file.path,
                agent.name()
            );
        }
        Ok(())
    }
}

impl From<Failure> for Turn {
    fn from(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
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

/// Each a sentence, for the agents that this run will launch.
pub fn caveats(workflow: &Workflow, driver: &Driver) -> Vec<String> {
    let mut lines = Vec::new();
    let mut unpriced = Vec::new();
    for host in all() {
        let states = workflow.states().iter().filter(|state| {
            !state.kind.is_end()
                && state.agent.or(driver.agent).unwrap_or(DEFAULT_AGENT) == host.agent
        });
        let states: Vec<&State> = states.collect();
        if states.is_empty() {
            continue;
        }
        lines.extend((host.headless.caveats)(&states, driver.allow_all));
        if workflow.budget.cost_usd.is_some() && !host.headless.reports_cost {
            let name = host.agent.name();
            unpriced.push(format!(
                "warning: {name} reports no cost, so `budget.cost_usd` does not limit it."
            ));
        }
    }
    [lines, unpriced].concat()
}

pub fn lacking_login(agent: Agent) -> Option<&'static str> {
    (of(agent).headless.lacking_login)()
}

pub(super) fn says_on_failure(agent: Agent, question: [&str; 2], words: &str) -> bool {
    let mut command = command(agent);
    command.args(question);
    let deadline = Instant::now() + Duration::from_secs(30);
    let answer =
        Job { command, stdin: None, deadline, should_stop: &signal::was_asked_to_end }.capture();
    answer.ending != Ending::Exited(0) && (answer.stdout + &answer.stderr).contains(words)
}

fn command(agent: Agent) -> Command {
    let host = of(agent);
    Command::new(host.program().unwrap_or_else(|| host.programs[0].into()))
}
