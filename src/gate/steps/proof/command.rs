//! Which commands a `run:` line may give.

use crate::parse::patterns::pattern;
use crate::parse::shell::{self, Command, Dialect, Group, runner_of};
use crate::rules::request::Asks;
use crate::rules::run::Run;
use crate::rules::workflow::{Check, CheckKind, CommandPattern, Exec, Launch, Span, Workflow};

/// For a line that is not known to end by itself.
const LONGEST_TRIAL: Span = Span::minutes(2);

pub struct Permitted {
    pub exec: Exec,
    pub only_reads: bool,
    /// What is given to those of its commands that search or print files.
    pub reads: Vec<String>,
    /// It only reads, starts as a check does, or is the person's own. Any other line is only ever a
    /// trial.
    pub may_run_in_checkout: bool,
}

/// The command as it will run, or why it will not. `asks` is given for a line of the agent's under
/// a step.
pub fn permit(
    workflow: &Workflow,
    check: &Check,
    line: &str,
    asks: Option<&Asks>,
) -> Result<Permitted, String> {
    if let Some(why) = shell::no_op(line) {
        return Err(format!("`{line}` could never fail: {why}"));
    }
    let parsed = shell::analyse(line, Dialect::Bash)
        .map_err(|why| format!("its command cannot be read: {why}"))?;
    let rules = workflow.find(&check.id.state).map(|state| &state.commands);
    let mut barred = rules.into_iter().flat_map(|rules| rules.deny.iter().chain(&rules.ask));
    if let Some(pattern) = barred.find(|pattern| fits_any(&parsed.commands, pattern)) {
        return Err(format!("the workflow does not let `{pattern}` run here"));
    }
    let is_for_app = line.contains("AGNT_URL");
    // A trial reaches no server but the app, and has its own files to delete.
    let leaves_trial = |command: &Command| {
        let only_calls_app =
            is_for_app && command.groups.iter().all(|group| *group == Group::Delete);
        command.changes_records() || command.acts_outside() && !only_calls_app
    };
    if parsed.commands.iter().any(leaves_trial) {
        return Err(format!(
            "agnt would run `{line}` again, and on the old code, so it cannot be a proof"
        ));
    }
    let runners = runners(workflow, check.kind.steps().map_or(&[], |options| &options.runners));
    let runner = runners
        .iter()
        .filter(|(start, _)| after(line, start).is_some())
        .max_by_key(|(start, _)| start.len());
    // A check's own line may set a variable first.
    let rest = runner
        .and_then(|(start, _)| after(line, start))
        .map_or(line.to_owned(), |rest| format!("runner {rest}"));
    let is_simple = shell::analyse(&rest, Dialect::Bash).is_ok_and(|rest| rest.is_simple);
    let only_reads = !is_for_app && parsed.only_reads();
    let serves = runner.is_none()
        && !only_reads
        && !is_for_app
        && parsed.commands.iter().any(Command::serves);
    if serves && is_simple {
        return Err(format!(
            "`{line}` starts a server, which would never end; try the app with `page:`, or `run:` \
             and $AGNT_URL"
        ));
    }
    let may_run_in_checkout = is_simple
        && !is_for_app
        && !parsed.commands.iter().any(Command::reaches_beyond_the_tree)
        && asks.is_some_and(|asks| only_reads || runner.is_some() || asks.gives_command(line));
    log::debug!("`{line}` may run in the checkout: {may_run_in_checkout}");
    let launch = match runner {
        Some((_, launch)) => Launch { contains: Vec::new(), ..launch.clone() },
        None if may_run_in_checkout => Launch::PLAIN,
        None => Launch { timeout: LONGEST_TRIAL, ..Launch::PLAIN },
    };
    // `grep -q` closes its pipe at the first match, and the program before it then fails or not by
    // chance.
    let ends_early = pattern!(r"\| *(?:grep(?: -\w+)* -\w*[qm]|head\b.*\|)").is_match(line);
    let command = if ends_early { format!("set +o pipefail; {line}") } else { line.to_owned() };
    Ok(Permitted {
        exec: Exec { command, launch },
        only_reads,
        reads: parsed.commands.iter().flat_map(Command::files_read).map(str::to_owned).collect(),
        may_run_in_checkout,
    })
}

pub fn runs_nothing(line: &str) -> bool {
    !line.contains("AGNT_URL") && shell::only_reads(line, Dialect::Bash)
}

/// Whether the agent, in the state that the run is in, may do what this check wants done.
pub fn may_ship(workflow: &Workflow, run: &Run, check: &str) -> bool {
    let line = match check {
        "committed" => "git commit",
        "pr" => "gh pr create",
        _ => "git push",
    };
    let commands = shell::commands_in(line);
    let is_among =
        |patterns: &[CommandPattern]| patterns.iter().any(|pattern| fits_any(&commands, pattern));
    let rules = &run.state(workflow).commands;
    let is_granted = match (&rules.allow, run.driver.as_ref().filter(|_| run.is_driven())) {
        (Some(allow), _) => is_among(allow),
        (None, Some(driver)) => {
            let is_allowed = driver
                .allow
                .iter()
                .any(|words| line.starts_with(words.as_str()) || words.starts_with(line));
            is_allowed || driver.allow_all || driver.agent_cmd.is_some()
        }
        (None, None) => true,
    };
    is_granted && !is_among(&rules.deny)
}

fn fits_any(commands: &[Command], pattern: &CommandPattern) -> bool {
    commands.iter().any(|command| match pattern {
        CommandPattern::Words(words) => command.resembles(words),
        CommandPattern::Group(group) => command.groups.contains(group),
    })
}

/// By its very text, since `./fake/pytest` is another program.
fn after<'a>(line: &'a str, start: &str) -> Option<&'a str> {
    line.strip_prefix(start).filter(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// How the workflow's own commands start, each with where and how it is run.
fn runners(workflow: &Workflow, others: &[String]) -> Vec<(String, Launch)> {
    let mut runners = Vec::new();
    for check in workflow.checks() {
        match &check.kind {
            CheckKind::Tests(exec, _) | CheckKind::Run(exec) => {
                runners.push((runner_of(&exec.command), exec.launch.clone()))
            }
            CheckKind::DeclaredTests { runners: own, launch, .. } => {
                runners.extend(own.iter().map(|runner| (runner.clone(), launch.clone())));
            }
            _ => {}
        }
    }
    runners.extend(others.iter().map(|runner| (runner.clone(), Launch::PLAIN)));
    runners.sort_by(|one, other| one.0.cmp(&other.0));
    runners.dedup_by(|later, earlier| later.0 == earlier.0);
    runners
}
