//! A plan's verification items: each is run, tried, or left for the person.

use anyhow::Result;

use super::product::{self, Exercise};
use super::proof::command::runs_nothing;
use super::proof::product::{Now, failure};
use crate::gate::command::from_root;
use crate::gate::trial::{Suite, Trial, hindrance};
use crate::gate::{Context, Purpose, effects};
use crate::report::text::one_line;
use crate::rules::request::proofs::{Proof, ProofLine, Sheet};
use crate::rules::request::verification::{Demand, demand};
use crate::rules::run::{ItemStatus, ItemVerdict, Outcome, Shown, VerificationItem};
use crate::rules::workflow::{Check, Exec, Launch, Stage};

/// What came of an item's own commands.
enum Commands {
    Pass(String),
    Fail(String),
    Untried(String),
}

/// The job's items, with how each now stands.
pub fn try_items(context: &Context, check: &Check, sheet: &Sheet) -> Result<Vec<VerificationItem>> {
    let earlier = context.job.verification.clone();
    // What a failed check lacks would only be said twice.
    if earlier.is_empty() || !context.only_concerns_stand() {
        return Ok(earlier);
    }
    let mut trial = Trial::of_run(context, check)?;
    let mut tries = try_lines(context, check, trial.as_mut(), sheet);
    let mut items = Vec::new();
    for earlier in earlier {
        let lines = sheet.verification.get(&earlier.number).map_or(&[][..], Vec::as_slice);
        let proof = lines.iter().map(|line| one_line(&line.written, 300)).collect();
        let item = VerificationItem { proof, finding: None, caveat: None, shown: None, ..earlier };
        let demand = demand(&item);
        let commands = run_commands(context, trial.as_mut(), &demand);
        let tried = tries
            .extract_if(.., |(number, _)| *number == item.number)
            .map(|(_, now)| now)
            .collect();
        items.push(settle(context, item, &demand, commands, tried, lines));
    }
    Ok(items)
}

/// The agent's `page:` and `run:` lines, each with its item's number. They have only to hold now.
fn try_lines(
    context: &Context,
    check: &Check,
    trial: Option<&mut Trial>,
    sheet: &Sheet,
) -> Vec<(usize, Now)> {
    let mut found = Vec::new();
    let mut exercises = Vec::<(usize, Exercise)>::new();
    for (number, line) in sheet
        .verification
        .iter()
        .flat_map(|(number, lines)| lines.iter().map(move |line| (*number, line)))
    {
        let item = number.checked_sub(1).and_then(|index| context.job.verification.get(index));
        let Some(item) = item else {
            continue;
        };
        if matches!(&line.proof, Proof::Run(line) if runs_nothing(line))
            && !demand(item).is_about_files
        {
            found.push((number, Now::Untried("it only looks at files, and runs nothing".into())));
            continue;
        }
        match (product::exercise(context, check, &line.proof), &trial) {
            (None, _) => {}
            (Some(Err(why)), _) => found.push((number, Now::Untried(why))),
            (Some(Ok(_)), None) => {
                found.push((number, Now::Untried("there is no git repository".into())))
            }
            (Some(Ok(exercise)), Some(_)) => exercises.push((number, exercise)),
        }
    }
    if let Some(trial) = trial {
        let results = product::try_now(
            trial,
            &Vec::from_iter(exercises.iter().map(|(_, exercise)| exercise)),
        );
        found.extend(exercises.iter().map(|(number, _)| *number).zip(results));
    }
    found
}

fn run_commands(
    context: &Context,
    mut trial: Option<&mut Trial>,
    demand: &Demand,
) -> Option<Commands> {
    if demand.is_for_the_checks {
        let has_tests = context.gathered.iter().any(|found| found.tests_passed.is_some());
        return has_tests.then(|| Commands::Pass("the gate's tests pass".into()));
    }
    let mut findings = Vec::new();
    for command in &demand.commands {
        if has_passed_in_the_gate(context, command) {
            findings.push(format!("`{command}` passed in the gate"));
            continue;
        }
        match trial
            .as_mut()
            .filter(|_| effects::stays_local(command))
            .map(|trial| run_command(trial, command))
        {
            Some(Commands::Pass(finding)) => findings.push(finding),
            Some(other) => return Some(other),
            None => {
                return Some(Commands::Untried(format!(
                    "`{command}` could not be tried in a copy"
                )));
            }
        }
    }
    (!findings.is_empty()).then(|| Commands::Pass(findings.join("; ")))
}

fn has_passed_in_the_gate(context: &Context, command: &str) -> bool {
    let words = |line: &str| {
        Vec::from_iter(line.split_whitespace().filter(|word| *word != "run").map(str::to_owned))
    };
    let mut checks = context.workflow.checks().filter(|check| check.kind.stage() == Stage::Command);
    checks.any(|check| {
        let has_passed =
            context.evidence(check).is_some_and(|found| found.outcome == Outcome::Passed);
        has_passed
            && check.kind.exec().is_some_and(|exec| {
                words(&from_root(&exec.command, &exec.launch)) == words(command)
            })
    })
}

fn run_command(trial: &mut Trial, command: &str) -> Commands {
    let exec = Exec {
        command: command.to_owned(),
        launch: Launch { timeout: crate::rules::workflow::Span::minutes(10), ..Launch::PLAIN },
    };
    let suite = Suite::untimed(&exec);
    let today = trial.today_as_a_whole(&suite);
    if today.has_succeeded {
        return Commands::Pass(format!("`{command}` passed in a copy"));
    }
    let untried = |why: &str| Commands::Untried(format!("`{command}` could not be tried ({why})"));
    if let Some(why) = &today.untried {
        return untried(why);
    }
    if let Some(why) = trial.hindrance_among(&hindrance::of_run(&today), &suite) {
        return untried(&why);
    }
    let start = trial.at_start(&suite, None);
    let failure = failure(&today.view());
    match !start.has_succeeded && today.complaints.are_among(&start.complaints) {
        true => Commands::Untried(format!(
            "`{command}` fails as it does on the starting code: {failure}"
        )),
        false => Commands::Fail(format!("`{command}` fails: {failure}")),
    }
}

fn settle(
    context: &Context,
    item: VerificationItem,
    demand: &Demand,
    commands: Option<Commands>,
    tried: Vec<Now>,
    lines: &[ProofLine],
) -> VerificationItem {
    let with = |status, finding: String| VerificationItem {
        status,
        finding: Some(finding),
        ..item.clone()
    };
    let handed_over = lines.iter().find_map(|line| match &line.proof {
        Proof::Yours(words) | Proof::Word(words) | Proof::Blocked(words) | Proof::Skip(words) => {
            Some(words)
        }
        _ => None,
    });
    let of_line = tried.iter().find_map(|now| match now {
        Now::Fails { why, .. } => Some(why.clone()),
        _ => None,
    });
    let of_command =
        if let Some(Commands::Fail(why)) = &commands { Some(why.clone()) } else { None };
    if let Some(why) = of_line.or(of_command) {
        return match handed_over.filter(|_| item.has_failed) {
            Some(words) => {
                let caveat = Some(format!("{why}; the agent says \"{words}\""));
                VerificationItem { caveat, ..with(ItemStatus::Person, "it failed".into()) }
            }
            None => VerificationItem { has_failed: true, ..with(ItemStatus::Lacking, why) },
        };
    }
    let untried =
        tried.iter().find_map(|now| if let Now::Untried(why) = now { Some(why) } else { None });
    let opinion = context.job.reading.as_ref().and_then(|reading| reading.items.get(&item.number));
    if let (Some(Now::Holds { view, .. }), None) = (tried.last(), untried) {
        let held = match opinion.filter(|opinion| opinion.verdict == ItemVerdict::Person) {
            Some(opinion) => with(
                ItemStatus::Person,
                format!("the agent's line holds, but the reader says: {}", opinion.why),
            ),
            None => with(ItemStatus::Tried, "agnt ran the agent's line, and it holds".into()),
        };
        return VerificationItem {
            shown: Some(Shown { before: None, after: view.clone() }),
            ..held
        };
    }
    let mut findings = Vec::new();
    match commands {
        Some(Commands::Pass(finding)) if !demand.has_more => return with(ItemStatus::Run, finding),
        Some(Commands::Pass(finding)) => {
            findings.push(format!("{finding}; the rest was not tried"))
        }
        Some(Commands::Untried(why)) => return with(ItemStatus::Person, why),
        Some(Commands::Fail(_)) | None => {}
    }
    findings.extend(untried.map(|why| format!("the agent's line could not be tried: {why}")));
    findings.extend(handed_over.map(|words| format!("the agent says \"{words}\"")));
    // This gate may weigh the items twice, and the agent hears of them only after it.
    let has_heard = context
        .run
        .job
        .verification
        .get(item.number - 1)
        .is_some_and(|stored| stored.was_sent_back);
    match opinion.map(|opinion| (opinion.verdict, opinion.why.trim_end_matches('.'))) {
        Some((ItemVerdict::Checked, why)) if !item.has_failed && lines.is_empty() => with(
            ItemStatus::Run,
            format!("the gate's checks cover it, in the reader's judgement: {why}"),
        ),
        Some((ItemVerdict::Try, why)) if !has_heard && context.purpose == Purpose::Claim => {
            findings.push(format!("it was not tried, and the reader thinks that it can be: {why}"));
            VerificationItem {
                was_sent_back: true,
                ..with(ItemStatus::Lacking, findings.join("; "))
            }
        }
        _ => {
            let caveat = item
                .has_failed
                .then(|| "it failed at an earlier gate, and was not tried again".to_owned());
            let finding = if findings.is_empty() {
                "it was not tried".to_owned()
            } else {
                findings.join("; ")
            };
            VerificationItem { caveat, ..with(ItemStatus::Person, finding) }
        }
    }
}
