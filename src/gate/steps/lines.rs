//! Gathers the facts that the steps' lines rest on, and finds the result of each.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;

use super::product::{self, Exercise};
use super::proof::text::{self, Subject};
use super::proof::{self, LineResult};
use super::suites::Suites;
use super::{checks, commands};
use crate::gate::trial::Trial;
use crate::gate::{Context, Update};
use crate::parse::code::prose::is_documentation;
use crate::parse::suite::Case;
use crate::project::git;
use crate::rules::concern::ConcernKind;
use crate::rules::request::proofs::{Proof, ProofLine};
use crate::rules::request::{self, Asks, Kind};
use crate::rules::run::Concern;
use crate::rules::run::Step;
use crate::rules::workflow::{Check, Exec, Globs};

/// The lines that one author gives for one step.
pub struct Claim<'a> {
    pub asks: Asks<'a>,
    pub lines: Vec<ProofLine>,
    pub author: Author,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Agent,
    /// A reader has had its say, so nothing is guessed from the step's words.
    AgentBesideReader,
    Reader,
}

/// A line, as far as the code of today can settle it.
pub enum Pending {
    Settled(LineResult),
    /// Passing tests of one suite, which have yet to be tried on the starting code.
    Tests(usize, Vec<Case>),
    /// With the time that it took.
    Command(Exec, Duration, commands::Kind),
    Product(Exercise),
}

impl Pending {
    pub fn of_exercise(exercise: Result<Exercise, String>) -> Self {
        exercise.map_or_else(|why| Self::Settled(LineResult::Idle(why)), Self::Product)
    }
}

/// What trying the lines leaves behind.
pub struct Tried {
    /// Of the trials, if any ran.
    pub log: Option<String>,
    pub updates: Vec<Update>,
}

/// The results of each claim's lines.
pub fn try_all(
    context: &Context,
    check: &Check,
    claims: &[Claim],
) -> Result<(Vec<Vec<LineResult>>, Tried)> {
    let mut results = BTreeMap::new();
    let mut log = None;
    let mut suites = Suites::new(context, check);
    for start in claims.iter().map(|claim| &claim.asks.step.start_tree).collect::<BTreeSet<_>>() {
        let (indexes, group): (Vec<usize>, Vec<&Claim>) = claims
            .iter()
            .enumerate()
            .filter(|(_, claim)| claim.asks.step.start_tree == *start)
            .unzip();
        let Ok((trees, run_start, _)) = context.span() else {
            results.extend(
                indexes.into_iter().zip(group.iter().map(|claim| without_git(context, claim))),
            );
            continue;
        };
        let start = start
            .as_ref()
            .map(|tree| git::start_of_steps(trees, &context.memory, tree))
            .transpose()?;
        let mut trial = Trial::since(context, check, start.as_deref().unwrap_or(run_start))?;
        results.extend(indexes.into_iter().zip(try_group(check, &group, &mut suites, &mut trial)?));
        log = trial.log_path().or(log);
    }
    Ok((results.into_values().collect(), Tried { log, updates: suites.updates }))
}

fn without_git(context: &Context, claim: &Claim) -> Vec<LineResult> {
    let unchecked = |line: &ProofLine| {
        LineResult::Word(format!("{} (without git, agnt cannot check this)", line.written))
    };
    let result = |line: &ProofLine| {
        on_its_word(context, claim.asks.step, &line.proof).unwrap_or_else(|| unchecked(line))
    };
    claim.lines.iter().map(result).collect()
}

/// The lines that need no look at the work.
fn on_its_word(context: &Context, step: &Step, proof: &Proof) -> Option<LineResult> {
    Some(match proof {
        Proof::Word(word) => LineResult::Word(word.clone()),
        Proof::Blocked(why) => LineResult::Blocked(why.clone()),
        Proof::Yours(what) => LineResult::Yours { what: what.clone(), is_late: step.was_open },
        Proof::Skip(quote) => match request::prompt_with(&context.job, quote) {
            Some(part) => LineResult::Skip {
                quote: quote.clone(),
                is_later: step.part.is_some_and(|own| own < part),
            },
            None => LineResult::Idle(
                "the user did not type the words that its `skip:` quotes, so do the step".into(),
            ),
        },
        Proof::Unreadable(cure) => LineResult::Idle(format!("its line cannot be read; {cure}")),
        _ => return None,
    })
}

/// For the claims on the steps that share one starting tree.
fn try_group(
    check: &Check,
    group: &[&Claim],
    suites: &mut Suites,
    trial: &mut Trial,
) -> Result<Vec<Vec<LineResult>>> {
    let context = trial.context;
    let (trees, _, now) = context.span()?;
    let in_tree = trees.files(now)?;
    let ever = trial.changes.iter().map(|change| &change.path).chain(&in_tree).cloned();
    let ever = Vec::from_iter(BTreeSet::from_iter(ever));
    let task_files: Vec<&str> = context.job.task_files().collect();
    let prefix = context.project.prefix();
    let named = Vec::from_iter(group.iter().map(|claim| match claim.author {
        Author::Reader => Vec::new(),
        _ => text::named_files(&claim.asks, &ever, &prefix, &task_files),
    }));

    let mut pending = Vec::new();
    for (index, claim) in group.iter().enumerate() {
        let subject = Subject {
            asks: &claim.asks,
            files: &named[index],
            task_files: &task_files,
            work: &trial.work,
        };
        let mut lines = Vec::new();
        for ProofLine { proof, .. } in &claim.lines {
            let mut found = match proof {
                Proof::Test(name) => suites.named(name, &subject)?,
                Proof::Run(line) => {
                    vec![commands::now(context, check, line, &subject, claim.author, suites)?]
                }
                Proof::Page(_) => Vec::from_iter(
                    product::exercise(context, check, proof).map(Pending::of_exercise),
                ),
                _ => vec![Pending::Settled(in_place(context, check, proof, &subject, &in_tree)?)],
            };
            if claim.author == Author::Reader && !proof.is_sweep() {
                found.retain(|found| !matches!(found, Pending::Settled(LineResult::Fails(_))));
            }
            lines.extend(found);
        }
        if lines.is_empty() {
            let others = named[..index].iter().chain(&named[index + 1..]).flatten();
            let result = match (claim.author, claim.asks.kind) {
                (Author::Reader, _) => None,
                (_, Kind::RunsChecks) => suites.checks_hold(&subject)?,
                (Author::Agent, Kind::AnyTests) => suites.any_written(&subject)?,
                (Author::Agent, _) => subject.without_line(&Vec::from_iter(others)),
                (Author::AgentBesideReader, _) => None,
            };
            lines.extend(result.map(Pending::Settled));
        }
        pending.push(lines);
    }

    let mut results = try_before(group, suites, trial, &pending, &task_files)?;
    for (claim, results) in group.iter().zip(&mut results) {
        note_absent_function(trial, claim, results)?;
    }
    Ok(results)
}

/// Without a reader, nothing else shows that a proof is about other code than its step's.
fn note_absent_function(trial: &Trial, claim: &Claim, results: &mut [LineResult]) -> Result<()> {
    let names = claim.asks.functions();
    let may_hold = results.iter().any(|result| matches!(result, LineResult::Holds(_)));
    if claim.author != Author::Agent
        || claim.asks.kind != Kind::Code
        || names.is_empty()
        || !may_hold
    {
        return Ok(());
    }
    let (trees, _, now) = trial.context.span()?;
    let is_unchanged_code =
        |path: &String| !trial.work.has_changed(path) && !is_documentation(path);
    for name in &names {
        if trial.work.has_in_code(name)
            || trees.files_with(now, name)?.iter().any(is_unchanged_code)
        {
            return Ok(());
        }
    }
    let fact = format!("`{}` is nowhere in the code", names[0]);
    for result in results {
        if let LineResult::Holds(held) = result {
            held.concern.get_or_insert(Concern::new(ConcernKind::AbsentFunction, &fact));
        }
    }
    Ok(())
}

/// All the tests of a suite are tried together, and so are all the commands.
fn try_before(
    group: &[&Claim],
    suites: &Suites,
    trial: &mut Trial,
    pending: &[Vec<Pending>],
    task_files: &[&str],
) -> Result<Vec<Vec<LineResult>>> {
    let tests = suites.try_before(trial, pending.iter().flatten())?;
    let of_steps = group
        .iter()
        .zip(pending)
        .flat_map(|(claim, lines)| lines.iter().map(|line| (&claim.asks, line)));
    let mut commands = commands::try_before(trial, of_steps, task_files)?.into_iter();
    let exercises = pending.iter().flatten().filter_map(|line| match line {
        Pending::Product(exercise) => Some(exercise),
        _ => None,
    });
    let mut exercised = product::try_both(trial, &Vec::from_iter(exercises))?.into_iter();
    let mut results = Vec::new();
    for lines in pending {
        let mut own = Vec::new();
        let mut tried = Vec::new();
        for line in lines {
            match line {
                Pending::Settled(result) => own.push(result.clone()),
                Pending::Tests(suite, cases) => tried.extend(
                    cases.iter().map(|case| (case, tests[&(*suite, case.name.clone())].clone())),
                ),
                Pending::Command(..) => own.extend(commands.next()),
                Pending::Product(_) => own.extend(exercised.next()),
            }
        }
        if !tried.is_empty() {
            own.push(proof::tests::result(&tried, &trial.work));
        }
        results.push(own);
    }
    Ok(results)
}

/// The lines that need no copy.
fn in_place(
    context: &Context,
    check: &Check,
    proof: &Proof,
    subject: &Subject,
    in_tree: &[String],
) -> Result<LineResult> {
    let root = format!("{}/", context.project.root);
    let prefix = context.project.prefix();
    let own_path =
        |path: &str| text::in_project(path.trim_start_matches(&root), in_tree, &prefix).to_owned();
    let (glob, text) = match proof {
        Proof::File { path, text } if !proof.is_sweep() => {
            let path = own_path(path);
            return Ok(subject.file(&path, text.as_deref(), in_tree.binary_search(&path).is_ok()));
        }
        Proof::File { path: glob, text } | Proof::Gone { text, glob } => (glob, text),
        Proof::Check(name) => return Ok(checks::try_own(context, check, name, subject.asks)),
        other => {
            return Ok(on_its_word(context, subject.asks.step, other)
                .unwrap_or(LineResult::Idle("its line cannot be read".into())));
        }
    };
    let mut globs = Globs::default();
    for piece in glob.split(", ").map(|piece| piece.trim_matches(['`', ' '])) {
        let (sign, piece) = piece.strip_prefix('!').map_or(("", piece), |piece| ("!", piece));
        if let Err(why) = globs.push(&format!("{sign}{}", own_path(piece))) {
            return Ok(LineResult::Idle(why));
        }
    }
    let (trees, _, now) = context.span()?;
    let is_meant =
        |path: &String| globs.matches(path) && !subject.task_files.contains(&path.as_str());
    let mut with_text =
        text.as_ref().map_or_else(|| Ok(in_tree.to_vec()), |text| trees.files_with(now, text))?;
    with_text.retain(is_meant);
    if matches!(proof, Proof::Gone { .. }) {
        return Ok(subject.gone(text.as_deref(), &globs, &with_text));
    }
    let matches: Vec<String> = in_tree.iter().filter(|path| is_meant(path)).cloned().collect();
    let with_text: BTreeSet<String> = with_text.into_iter().collect();
    let lacking: Vec<String> =
        matches.iter().filter(|path| !with_text.contains(*path)).cloned().collect();
    Ok(subject.every_file(glob, text.as_deref().unwrap_or_default(), &matches, &lacking))
}
