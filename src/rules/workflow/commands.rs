//! What a workflow has agnt do on a person's machine, which is what they trust it with.

use std::collections::BTreeSet;

use super::{CheckKind, Exec, ItemSource, Launch, StartMode, Workflow};

impl Workflow {
    /// Each command, and each setting that decides what a command does or that a mere question runs it. They are
    /// listed apart, since a merge may join the command of one commit to the variables of another.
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
    match kind {
        CheckKind::Each { source: ItemSource::Command(list), exec, .. } => {
            [vec![list.clone()], of_exec(exec)].concat()
        }
        CheckKind::Run(exec)
        | CheckKind::Tests(exec, _)
        | CheckKind::App(exec, _)
        | CheckKind::Each { exec, .. } => of_exec(exec),
        CheckKind::DeclaredTests { runners, launch, .. } => {
            [runners.clone(), of_launch(launch)].concat()
        }
        CheckKind::Steps(options) => {
            let reader = options.reader.iter().flat_map(|reader| &reader.command);
            options.runners.iter().chain(reader).cloned().collect()
        }
        // A header can carry a variable of the person's to that address.
        CheckKind::Http(request) => {
            let headers = request.headers.iter().map(|(name, value)| format!("{name}: {value}"));
            headers.chain([format!("GET {}", request.url)]).collect()
        }
        CheckKind::File { .. }
        | CheckKind::Changed(_)
        | CheckKind::Absent { .. }
        | CheckKind::Checklist(_)
        | CheckKind::Receipt(_)
        | CheckKind::Verification
        | CheckKind::Git(_)
        | CheckKind::Pr
        | CheckKind::Ci { .. }
        | CheckKind::Approval(_)
        | CheckKind::Reviewers { .. }
        | CheckKind::Judge { .. } => Vec::new(),
    }
}

fn of_exec(exec: &Exec) -> Vec<String> {
    [vec![exec.command.clone()], of_launch(&exec.launch)].concat()
}

fn of_launch(launch: &Launch) -> Vec<String> {
    let variables = launch.env.iter().map(|(name, value)| format!("{name}={value}"));
    variables.chain(launch.dir.iter().map(|dir| format!("cd {dir}"))).collect()
}
