//! Whether an agent is logged in, for those that can say so without calling a model.

use std::time::{Duration, Instant};

use crate::project::system::process::{Ending, Job};
use crate::project::system::{environment, signal};
use crate::rules::workflow::Agent;

/// The command that logs it in, if it says that it is not.
pub fn lacking_login(agent: Agent) -> Option<&'static str> {
    let (question, denial, cure) = match agent {
        Agent::Claude => (["auth", "status"], "\"loggedIn\": false", "claude auth login"),
        // Its answer leaves out keys in the environment, and other providers.
        Agent::Codex if !may_have_other_login() => {
            (["login", "status"], "Not logged in", "codex login")
        }
        _ => return None,
    };
    let mut command = super::program(agent.name());
    command.args(question);
    let deadline = Instant::now() + Duration::from_secs(30);
    let answer =
        Job { command, stdin: None, deadline, should_stop: &signal::was_asked_to_end }.capture();
    (answer.ending != Ending::Exited(0) && (answer.stdout + &answer.stderr).contains(denial))
        .then_some(cure)
}

fn may_have_other_login() -> bool {
    let home = environment::var("CODEX_HOME")
        .map(Into::into)
        .or_else(|| Some(environment::home()?.join(".codex")));
    let settings = home.and_then(|home: camino::Utf8PathBuf| {
        std::fs::read_to_string(home.join("config.toml")).ok()
    });
    ["CODEX_API_KEY", "OPENAI_API_KEY"].iter().any(|name| environment::var(name).is_some())
        || settings.is_some_and(|settings| settings.contains("model_provider"))
}
