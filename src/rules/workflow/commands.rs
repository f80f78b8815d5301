//! What a workflow has agnt do on a person's machine, which is what they trust it with.

use std::collections::BTreeSet;

use super::{CheckKind, Launch, StartMode, Workflow};

impl Workflow {
    /// Each command, and each setting that decides what a command does or that a mere question runs
    /// it. They are listed apart, since a merge may join the command of one commit to the variables
    /// of another.
    pub fn commands(&self) -> BTreeSet<String> {
        let mut commands: BTreeSet<String> =
            self.setup.iter().chain(&self.notify).cloned().collect();
        commands.extend(self.checks().flat_map(|check| of_check(&check.kind)));
        if self.start == StartMode::OnPrompt {
            commands.insert("start: on_prompt".to_owned());
        }
        commands
    }
}

fn of_check(kind: &CheckKind) -> Vec<String> {
    let mut commands = kind.row().runners.to_vec();
    for (line, launch) in kind.lines() {
        commands.push(line.to_owned());
        commands.extend(of_launch(launch));
    }
    match kind {
        CheckKind::DeclaredTests { launch, .. } => commands.extend(of_launch(launch)),
        CheckKind::Steps(options) => {
            commands.extend(options.reader.as_ref().and_then(|reader| reader.command.clone()))
        }
        // A header can carry a variable of the person's to that address.
        CheckKind::Http(request) => {
            commands.extend(request.headers.iter().map(|(name, value)| format!("{name}: {value}")));
            commands.push(format!("GET {}", request.url));
        }
        _ => {}
    }
    commands
}

fn of_launch(launch: &Launch) -> impl Iterator<Item = String> {
    let variables = launch.env.iter().map(|(name, value)| format!("{name}={value}"));
    variables.chain(launch.dir.iter().map(|dir| format!("cd {dir}")))
}
