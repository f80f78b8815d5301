//! What `agnt init` says.

use std::time::Duration;

use camino::Utf8Path;

use super::text::{count, indent, listed, one_line};
use crate::rules::survey::{Cause, Found, Gap, LeftOut, MOST_PACKAGES, Role, Showing, Why};
use crate::rules::workflow::needs::{self, Need};
use crate::rules::workflow::{Span, StartMode, Workflow};

pub fn written(file: &str, workflow: &Workflow, checks: &[Found]) -> Vec<String> {
    let path: Vec<&str> =
        workflow.main_path().into_iter().map(|id| workflow[id].name.as_str()).collect();
    let mut lines =
        vec![format!("Wrote {file} (template `{}`): {}", workflow.name, path.join(" → "))];
    lines.extend(checks.iter().map(check));
    lines.extend(
        workflow.setup.iter().map(|setup| format!("  setup: {setup} (for a new worktree)")),
    );
    if workflow.proving_steps().any(|options| options.reader.is_some()) {
        lines.push(format!(
            "  reader: at a stop, a second process of your agent compares the change with your \
             request.\n\
             \x20         That is one more model session on your account: about 1,000 tokens, plus \
             the request, the\n\
             \x20         diff and any file it opens. Small jobs skip it. To do without, delete \
             \"reader\" in {file}."
        ));
    }
    if needs::of(workflow, false).iter().any(|needed| needed.need == Need::OwnAddress) {
        lines.push(format!(
            "warning: put your service's URL and your deploy command in {file} before the first \
             run."
        ));
    }
    let tests = || checks.iter().filter(|check| check.role == Role::Tests);
    if tests().next().is_none() {
        lines.push(
            "warning: no test command was found, so NO TESTS WILL BE RUN before work is accepted.\n\
             \x20        Give one: agnt init --force --test 'COMMAND'"
                .into(),
        );
    }
    for Found { choice, .. } in
        tests().filter(|check| check.choice.has_no_tests && check.choice.is_readable)
    {
        lines.push(format!(
            "warning: `{}` has no test to run yet, so no change to the code is accepted until one \
             is added.\n\
             \x20        To go by its exit code instead, change \"tests\" to \"run\" in {file}.",
            choice.command
        ));
    }
    let missing: indexmap::IndexSet<_> =
        checks.iter().filter_map(|check| check.choice.missing_program.as_ref()).collect();
    if !missing.is_empty() {
        lines.push(format!(
            "warning: not installed here: {}. No change is accepted while a check cannot start.",
            listed(missing)
        ));
    }
    lines
}

fn check(found: &Found) -> String {
    let is_tests = found.role == Role::Tests;
    let remarks = [
        (!found.dir.is_empty()).then(|| format!("in {}/", found.dir)),
        found.choice.source.as_ref().map(|file| format!("from {file}")),
        found.runs_in_copy.then(|| "in a copy".into()),
        (is_tests && !found.choice.is_readable)
            .then(|| "by exit code only, since agnt may not be able to read its output".into()),
    ];
    let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join("; ");
    let remarks = if remarks.is_empty() { remarks } else { format!(" ({remarks})") };
    format!("  {:6} {}{remarks}", format!("{}:", found.role.name()), found.choice.command)
}

pub fn gaps(gaps: &[Gap], file: &str) -> Vec<String> {
    let causes: std::collections::BTreeSet<Cause> = gaps.iter().map(|gap| gap.cause).collect();
    let line = |cause: Cause| {
        let why = match cause {
            Cause::NoCommand => {
                format!("there are tests, but no command for them was found. Add it to {file}")
            }
            Cause::OnlyInBrowser => {
                format!("the only tests drive a browser. If they run here, add them to {file}")
            }
            Cause::NoTests => "no tests were found there".into(),
            Cause::TooMany => {
                format!(
                    "`init` stops at {MOST_PACKAGES} packages. Give one command for all with \
                     `--test`"
                )
            }
        };
        format!(
            "warning: no check for {}: {why}.",
            listed(gaps.iter().filter(|gap| gap.cause == cause).map(|gap| &gap.label))
        )
    };
    causes.into_iter().map(line).collect()
}

pub fn left_out(lines: &[LeftOut], file: &str) -> Vec<String> {
    let why = |line: &LeftOut| match &line.why {
        Why::NotInstalled(program) => format!("`{program}` is not installed here"),
        Why::ActsOutside => "it may install, publish, change data or need Docker".into(),
        Why::Rewrites => "it rewrites files".into(),
        Why::DrivesABrowser => "it drives a browser, and mostly needs the app running".into(),
        Why::OtherTests => "it may repeat the gate's tests, or need a service".into(),
        Why::OtherBuild => "the other checks show that the code compiles".into(),
        Why::NeedsTheNetwork => "it downloads fonts, and a copy has no network".into(),
        Why::OnlyInCi => "it rests on CI's own variables or steps".into(),
        Why::TooMany => format!("`init` stops at {MOST_PACKAGES} of a kind"),
        Why::NoTrials(why) => format!("it needs a copy, and {why}"),
        Why::NotTried => "it may start your app, which only `--try` can tell".into(),
    };
    let entry = |line: &LeftOut| {
        let source = line.source.as_ref().map_or(String::new(), |file| format!(" ({file})"));
        format!("  {}{source}: {}", placed(&one_line(&line.command, 120), &line.dir), why(line))
    };
    let heading = (!lines.is_empty())
        .then(|| format!("Not in the gate. Add to {file} any that you want there:"));
    heading.into_iter().chain(lines.iter().map(entry)).collect()
}

pub fn cost_of_app(took: Duration) -> String {
    format!(
        "The app check took {}, and a stop after a change to the code waits for it. It starts the \
         app in a copy with\n\
         no network, and loads its pages in a headless browser. Your own server and data are not \
         touched.",
        rounded(took)
    )
}

pub fn next_steps(file: &str, start: StartMode, name: Option<&str>, has_hook: bool) -> String {
    let begin = match (name, start) {
        (Some(name), _) => {
            format!(
                "Begin a run: `agnt start --workflow {name} TASK`, or `agnt run --workflow {name} \
                 TASK`."
            )
        }
        (None, StartMode::Manual) => {
            "Begin a run: `agnt run TASK`, or `/agnt:start TASK` in a session.".to_owned()
        }
        (None, _) => {
            "Work as usual: a run begins at the agent's first change. `agnt state` shows it."
                .to_owned()
        }
    };
    let register = (!has_hook)
        .then(|| "Register the hook, unless the plugin is installed: `agnt install`.".to_owned());
    let steps = [format!("Read {file}, and commit it.")].into_iter().chain(register).chain([begin]);
    steps
        .enumerate()
        .fold("\nNext:".into(), |text, (index, step)| format!("{text}\n  {}. {step}", index + 1))
}

/// What is left for the person to do after `uninstall --all`. Each installer has folders of its
/// own.
pub fn after_removal(program: &Utf8Path) -> String {
    const PACKAGE: &str = env!("CARGO_PKG_NAME");
    let is_under = |folder: &str| program.iter().any(|name| name == folder);
    let npm_package = program.iter().skip_while(|name| *name != "node_modules").nth(1);
    let last = match npm_package {
        Some(_) if is_under("plugins") => {
            "The program came with the plugin, and goes with it.".to_owned()
        }
        Some(package) => format!("Last, remove the program: `npm uninstall -g {package}`."),
        None if is_under("pipx") => {
            format!("Last, remove the program: `pipx uninstall {PACKAGE}`.")
        }
        None if is_under("uv") => {
            format!("Last, remove the program: `uv tool uninstall {PACKAGE}`.")
        }
        None if is_under(".cargo") => {
            format!("Last, remove the program: `cargo uninstall {PACKAGE}`.")
        }
        None => format!("Last, remove the program, {program}, in the way that you installed it."),
    };
    format!(
        "If .agnt/ was committed, commit its removal. Sessions that are open keep their hooks \
         until they end.\n\
         Run this in each other project or worktree that has .agnt/.\n{last}"
    )
}

pub fn untried(invocation: &str) -> String {
    format!(
        "Nothing was run. `{invocation} --force --try` runs these, and shows what is red already."
    )
}

fn placed(command: &str, dir: &str) -> String {
    if dir.is_empty() { format!("`{command}`") } else { format!("`{command}` in {dir}/") }
}

fn named(check: &Found) -> String {
    placed(&check.choice.command, &check.dir)
}

pub fn trying(command: &str, dir: &str) -> String {
    format!("Trying {}", placed(command, dir))
}

fn rounded(took: Duration) -> Span {
    Span(Duration::from_secs(took.as_secs().max(1)))
}

pub fn tried(command: &str, dir: &str, showing: &Showing, took: Duration) -> String {
    let (sign, what, detail) = match showing {
        Showing::Green { passed } => {
            ("✓", format!("{} passed", count(*passed, "test")), String::new())
        }
        Showing::ExitedZero => ("✓", "it exited 0".into(), String::new()),
        Showing::Works { summary } => ("✓", one_line(summary, 300), String::new()),
        Showing::NoTests => ("!", "no test ran".into(), String::new()),
        Showing::Red { passed, failed, names, .. } => {
            ("✗", format!("{} failed, {passed} passed", count(*failed, "test")), listed(names))
        }
        Showing::Broken { why, output } => {
            let lines: Vec<String> = output
                .lines()
                .filter(|line| !line.trim().is_empty())
                .map(|line| one_line(line, 200))
                .collect();
            ("✗", why.clone(), lines[lines.len().saturating_sub(6)..].join("\n"))
        }
    };
    format!(
        "{sign} {} ({}): {what}\n{}",
        placed(command, dir),
        rounded(took),
        indent(&detail, "    ")
    )
    .trim_end()
    .into()
}

pub fn offer(names: &[String]) -> String {
    let these = if names.len() == 1 { "this test" } else { "these tests" };
    format!("Let {these} fail without holding up a run (`known_failures`)?")
}

/// `invocation` is given where the failures can be excused.
pub fn already_red(check: &Found, invocation: Option<&str>) -> String {
    let command = named(check);
    match (check.known_failures.len() as u64, invocation) {
        (0, Some(init)) => format!(
            "warning: {command} is red already, so every run will ask about that.\n\
             \x20        `{init} --force --known-failures` lets these very tests fail."
        ),
        (0, None) => format!(
            "warning: {command} is red already, so every run will ask about that. Mend it first."
        ),
        (known, _) => format!("`known_failures` lets {} of {command} fail.", count(known, "test")),
    }
}

pub fn tests_broken(check: &Found) -> String {
    format!(
        "warning: {} does not work here yet, and no change to the code is accepted until it does.\n\
         \x20        Mend what its output shows, or give another command with `--force --test \
         'COMMAND'`.",
        named(check)
    )
}

pub fn does_not_pass(check: &Found) -> String {
    let why = if check.role == Role::App {
        "it shows no page in a copy with no network"
    } else {
        "it does not pass as things are"
    };
    format!("Left out {}, since {why}.", named(check))
}

pub fn lint_rewrites(check: &Found, paths: &[String]) -> String {
    let command = named(check);
    format!(
        "Left out {command}, since it rewrote {}. A check must leave the work as it is.",
        listed(paths)
    )
}

pub fn put_back(paths: &[String], replaced_in: Option<&Utf8Path>) -> Option<String> {
    if paths.is_empty() {
        return None;
    }
    let kept =
        replaced_in.map_or(String::new(), |folder| format!(" What was replaced is in {folder}."));
    Some(format!("Put back as before the lint: {}.{kept}", listed(paths)))
}

pub fn not_tried(check: &Found) -> String {
    format!("warning: {} was not tried to its end.", named(check))
}

pub fn slow(total: Duration) -> Option<String> {
    let advice = "A stop after a change to the code waits for them; a first run is often slower \
        than later ones.";
    (total >= Duration::from_secs(60))
        .then(|| format!("The checks took {}. {advice}", rounded(total)))
}

pub fn left_behind(paths: &[String]) -> Option<String> {
    let line = format!(
        "warning: the checks wrote {}. Have git ignore what is only their output.",
        listed(paths)
    );
    (!paths.is_empty()).then_some(line)
}
