//! `run:` lines. They go round the host's permission prompts, so only some commands run in the
//! checkout.

use std::time::Duration;

use anyhow::Result;

use super::lines::{Author, Pending};
use super::product;
use super::proof::command::{self, Permitted};
use super::proof::text::Subject;
use super::proof::{self, Held, LineResult};
use super::suites::{self, Suites};
use crate::gate::Context;
use crate::gate::suite::test_run::{self, Place};
use crate::gate::trial::{Suite, Trial, Variant};
use crate::parse::code::overlay::Overlay;
use crate::parse::code::paths::{is_test_path, language};
use crate::parse::code::prose::is_documentation;
use crate::parse::code::stubs;
use crate::parse::suite::Outcome;
use crate::parse::suite::probes::Selection;
use crate::rules::changes::Change;
use crate::rules::concern::ConcernKind;
use crate::rules::request::{self, Asks};
use crate::rules::run::Concern;
use crate::rules::run::{Before, Shown, StepStatus, SuiteRun, View};
use crate::rules::workflow::{Check, Exec, TestOptions};

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    Reads,
    /// It has not run in the checkout.
    ReadsInTrials,
    /// With what it printed.
    Runs(View),
}

/// Runs the line on today's code.
pub fn now(
    context: &Context,
    check: &Check,
    line: &str,
    subject: &Subject,
    author: Author,
    suites: &mut Suites,
) -> Result<Pending> {
    let fails = |why: String| Ok(Pending::Settled(LineResult::Fails(why)));
    let asks = (author != Author::Reader).then_some(subject.asks);
    let Permitted { exec, only_reads, .. } =
        match command::permit(context.workflow, check, line, asks) {
            Ok(permitted) if permitted.may_run_in_checkout => permitted,
            Ok(Permitted { exec, only_reads: true, .. }) => {
                return Ok(Pending::Command(exec, Duration::ZERO, Kind::ReadsInTrials));
            }
            // Such a line may hold by a comment, whatever else it runs.
            Ok(Permitted { exec, reads, .. })
                if reads_the_change(&reads, subject) && !context.project.allows_unconfined() =>
            {
                return Ok(Pending::Command(exec, Duration::from_secs(10), Kind::ReadsInTrials));
            }
            Ok(permitted) => {
                return Ok(Pending::of_exercise(product::of_command(context, permitted)));
            }
            Err(why) => return Ok(Pending::Settled(LineResult::Idle(why))),
        };
    let mut log = context.log(check)?;
    let tested = test_run::run(
        context,
        &exec,
        &TestOptions::PLAIN,
        Place::Project,
        &Selection::default(),
        &mut log,
    )?;
    let cases = tested.cases();
    if !tested.ran.has_succeeded() {
        return fails(format!("`{line}` {} (see {})", tested.ran.ending, log.path));
    }
    let is_asked = subject.asks.gives_command(line)
        || (!only_reads && subject.asks.commands().all(|named| line.contains(named)));
    if subject.asks.kind == request::Kind::RunsChecks && is_asked {
        return Ok(Pending::Settled(LineResult::proven("it exits 0")));
    }
    if only_reads {
        return Ok(Pending::Command(exec, tested.took, Kind::Reads));
    }
    let has_names = cases.iter().any(|case| case.outcome == Outcome::Pass);
    if tested
        .tally
        .as_ref()
        .map_or(true, |tally| tally.passed > 0 && tally.failed == 0 && !has_names)
    {
        let view =
            View { caption: "it exited 0".into(), output: Some(tested.ran.excerpt), picture: None };
        return Ok(Pending::Command(exec, tested.took, Kind::Runs(view)));
    }
    let passed = match proof::tests::passing(cases.iter().collect()) {
        Ok(passed) => passed,
        Err(why) => return fails(why),
    };
    // The workflow's own suite has these tests too, mostly, and one trial then serves all such
    // lines.
    let suite = suites.with_passing(&passed)?.unwrap_or_else(|| {
        let millis = tested.took.as_millis() as u64;
        suites.add(
            exec,
            TestOptions::PLAIN,
            SuiteRun { tree: None, cases: Vec::new(), is_whole: true, has_passed: true, millis },
        )
    });
    Ok(suites::pending(suite, &passed, subject))
}

fn reads_the_change(operands: &[String], subject: &Subject) -> bool {
    let mut code = subject
        .work
        .changes
        .iter()
        .filter(|change| language(&change.path).is_some() && !is_test_path(&change.path));
    code.any(|change| {
        operands.iter().any(|operand| {
            format!("{}/", change.path).starts_with(&format!("{operand}/")) || operand == "."
        })
    })
}

/// The result of each pending command, in order.
pub fn try_before<'a>(
    trial: &mut Trial,
    pending: impl Iterator<Item = (&'a Asks<'a>, &'a Pending)>,
    task_files: &[&str],
) -> Result<Vec<LineResult>> {
    let commands: Vec<(&Asks, Suite, &Kind)> = pending
        .filter_map(|(asks, line)| match line {
            Pending::Command(exec, took, kind) => Some((asks, Suite::plain(exec, *took), kind)),
            _ => None,
        })
        .collect();
    let that_read = |reads: bool| {
        Vec::from_iter(
            commands
                .iter()
                .filter(|(.., kind)| matches!(kind, Kind::Runs(_)) != reads)
                .map(|(_, suite, _)| *suite),
        )
    };
    let mut runs = trial.commands(&that_read(false))?.into_iter();
    let mut reads = try_reads(trial, &that_read(true), task_files)?.into_iter();
    let mut results = Vec::new();
    for (asks, suite, kind) in commands {
        let Kind::Runs(after) = kind else {
            results.extend(
                reads.next().map(|exits| of_read(suite.exec, exits, asks, *kind == Kind::Reads)),
            );
            continue;
        };
        let mut result = runs.next().map(|before| of_run(suite.exec, before));
        if let Some(LineResult::Holds(held @ Held { caveat: None, .. })) = &mut result {
            held.shown = Some(Box::new(Shown {
                before: Some(trial.view_at_start(&suite)?),
                after: after.clone(),
            }));
        }
        results.extend(result);
    }
    Ok(results)
}

const ALSO_BEFORE: &str = "its command also exits 0 on the code from before this run";

fn of_run(exec: &Exec, before: Before) -> LineResult {
    let held = |finding| Held::new(StepStatus::Proven, finding, grounds(exec));
    match before {
        Before::Fails => {
            LineResult::Holds(held("it exits 0 now, and did not on the starting code"))
        }
        Before::Passes => LineResult::Idle(ALSO_BEFORE.into()),
        Before::Untried(why) => held("it exits 0").untried(&why),
    }
}

/// Whether a command that only reads exits 0 on three trees.
#[derive(Clone, Copy)]
struct Exits {
    at_start: bool,
    on_tree: bool,
    /// Today's code, without its comments and stubs, and with the tests and the documentation of
    /// the start.
    on_code: bool,
}

/// Or why that is not known.
fn try_reads(
    trial: &mut Trial,
    commands: &[Suite],
    task_files: &[&str],
) -> Result<Vec<Result<Exits, String>>> {
    if commands.is_empty() {
        return Ok(Vec::new());
    }
    let trees = trial.context.trees()?;
    let with = |is_kept: &dyn Fn(&str) -> bool| {
        let changes: Vec<Change> =
            trial.changes.iter().filter(|change| is_kept(&change.path)).cloned().collect();
        trees.edited(&trial.start, &changes)
    };
    let is_code =
        |path: &str| !task_files.contains(&path) && !is_documentation(path) && !is_test_path(path);
    let tree = with(&|path| !task_files.contains(&path))?;
    let code = with(&is_code)?;
    let bare = trial.work.changes.iter().filter(|change| is_code(&change.path));
    let bare = bare.filter_map(|change| {
        Some((change.path.clone(), stubs::working_code(&change.path, change.after.as_ref()?)))
    });
    let variants = [
        trial.starting_code(),
        Variant::of_tree(&tree, "today's files"),
        Variant::new(&code, Overlay(bare.collect()), "today's code without its comments"),
    ];
    let [at_start, on_tree, on_code] = variants.map(|variant| {
        Vec::from_iter(commands.iter().map(|command| trial.run_all(&variant, command).exit()))
    });
    let passes = |exit: &Before| match exit {
        Before::Untried(why) => Err(why.clone()),
        exit => Ok(*exit == Before::Passes),
    };
    let exits = |index: usize| {
        Ok(Exits {
            at_start: passes(&at_start[index])?,
            on_tree: passes(&on_tree[index])?,
            on_code: passes(&on_code[index])?,
        })
    };
    Ok((0..commands.len()).map(exits).collect())
}

/// `has_run` says that it exited 0 in the checkout.
fn of_read(exec: &Exec, exits: Result<Exits, String>, asks: &Asks, has_run: bool) -> LineResult {
    let exits = match exits {
        Ok(exits) => exits,
        Err(why) if !has_run => {
            return LineResult::Idle(format!("its line could not be tried: {why}"));
        }
        Err(why) => return of_run(exec, Before::Untried(why)),
    };
    if !has_run && !exits.on_tree {
        return LineResult::Misses("its command does not exit 0".into());
    }
    if exits.at_start {
        return LineResult::Idle(ALSO_BEFORE.into());
    }
    if !exits.on_tree {
        return LineResult::Idle(
            "its command rests on git, on .agnt/ or on the task file, and not on the work".into(),
        );
    }
    let is_unasked = !exits.on_code && asks.kind != request::Kind::Documentation;
    let concern = is_unasked.then(|| {
        Concern::new(
            ConcernKind::OnlyProse,
            "its command finds only a comment, a stub, documentation or a test's text",
        )
    });
    LineResult::Holds(Held {
        concern,
        ..Held::new(StepStatus::Seen, "it exits 0 now, and did not at the start", grounds(exec))
    })
}

/// Options and quotes do not make another proof.
fn grounds(exec: &Exec) -> Vec<String> {
    let operands = exec.command.split_whitespace().filter(|word| !word.starts_with('-'));
    vec![operands.flat_map(str::chars).filter(|c| c.is_alphanumeric()).collect()]
}
