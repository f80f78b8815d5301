//! Brings the agent's reasons to bear on the concerns about the proofs, and writes down how each
//! step stands.

use std::collections::BTreeMap;

use super::proof::Ruled;
use crate::gate::Context;
use crate::gate::concerns;
use crate::report::steps as wording;
use crate::rules::concern::ConcernKind;
use crate::rules::concern::Settlement;
use crate::rules::request::proofs::Sheet;
use crate::rules::run::{Concern, Halt, Job, SetAside, Step, StepResult, StepSource, StepStatus};
use crate::rules::workflow::StepsOptions;

pub struct ListSetAside {
    pub list: usize,
    pub set_aside: SetAside,
}

/// What is left when the agent has done all that it can.
pub struct Unsettled {
    pub awaits_judge: bool,
    pub halt: Option<Halt>,
}

/// A list for which the agent gives proofs is one of steps, whatever else it says.
pub fn set_aside(context: &Context, options: &StepsOptions, sheet: &Sheet) -> Vec<ListSetAside> {
    let job = &context.job;
    let mut lists: BTreeMap<usize, Vec<&Step>> = BTreeMap::new();
    for step in job
        .steps
        .iter()
        .filter(|step| matches!(step.source, StepSource::Prompt | StepSource::NamedFile))
    {
        lists.entry(step.list).or_default().push(step);
    }
    lists.retain(|_, steps| {
        steps.iter().all(|step| {
            !sheet.lines.contains_key(&step.number) && step.standing.status != StepStatus::Waived
        })
    });
    let mut found = Vec::new();
    for (under, reason) in &sheet.not_steps {
        let list = under
            .and_then(|number| job.steps.get(number - 1))
            .map(|step| step.list)
            .or(lists.keys().next().copied());
        let Some((list, steps)) = list.and_then(|list| lists.remove_entry(&list)) else {
            continue;
        };
        let was_noted =
            job.set_aside.iter().any(|earlier| !earlier.is_caveat && earlier.reason == *reason);
        let is_early = was_noted || is_before_first_change(context, &options.file);
        let is_work = |step: &&Step| {
            let was_given_before =
                job.steps[..list - 1].iter().any(|earlier| earlier.text == step.text);
            step.has_box || step.was_open || was_given_before
        };
        // Under `agnt run` nobody reads a note.
        let is_caveat = !is_early || steps.iter().any(is_work) || context.run.is_driven();
        found.push(ListSetAside {
            list,
            set_aside: SetAside { items: steps.len(), reason: reason.clone(), is_caveat },
        });
    }
    found
}

/// An agent that has done half of a list has a reason to call the rest talk. One that has not begun
/// has none.
fn is_before_first_change(context: &Context, file: &str) -> bool {
    let listed_at = context.written_at(file);
    context
        .work()
        .filter_map(|change| context.written_at(&change.path))
        .all(|changed_at| listed_at <= Some(changed_at))
}

/// Steps that stand as they do only if one concern is settled.
pub struct Case {
    numbers: Vec<usize>,
    standing: StepResult,
    concern: Option<Concern>,
}

pub fn cases(job: &Job, ruled: BTreeMap<usize, Ruled>, set_aside: &[ListSetAside]) -> Vec<Case> {
    ruled
        .into_iter()
        .map(of_step)
        .chain(set_aside.iter().map(|aside| of_list(job, aside)))
        .collect()
}

fn of_step((number, Ruled { standing, concern, .. }): (usize, Ruled)) -> Case {
    Case { numbers: vec![number], standing, concern }
}

fn of_list(job: &Job, ListSetAside { list, set_aside }: &ListSetAside) -> Case {
    let concern = Concern::new(ConcernKind::SetAside, "its list was set aside as not steps");
    Case {
        numbers: job
            .steps
            .iter()
            .filter(|step| step.list == *list)
            .map(|step| step.number)
            .collect(),
        standing: StepResult { status: StepStatus::SetAside, ..StepResult::default() },
        concern: set_aside.is_caveat.then(|| concern.with_reason(set_aside.reason.clone())),
    }
}

/// Each is named for its first step.
pub fn concerns(job: &Job, cases: &[Case]) -> Vec<Concern> {
    let of_case = |case: &Case| {
        let concern = case.concern.clone()?;
        let step = &job.steps[case.numbers[0] - 1];
        let fact = format!("step {} ({}): {}", step.number, step.text, concern.fact);
        Some(Concern { id: case.id()?, fact, ..concern })
    };
    cases.iter().filter_map(of_case).collect()
}

impl Case {
    fn id(&self) -> Option<String> {
        Some(format!("{} {}", self.numbers[0], self.concern.as_ref()?.id))
    }
}

/// The job's steps, with how each now stands.
pub fn steps(context: &Context, cases: &[Case]) -> (Vec<Step>, Unsettled) {
    let mut steps = context.job.steps.clone();
    let mut awaits_judge = false;
    let mut is_agents_turn = false;
    let mut obstacles = Vec::new();
    for case in cases {
        let id = case.id();
        let raised = context.job.concerns.iter().find(|raised| Some(&raised.id) == id.as_ref());
        let settlement = raised.map(|raised| concerns::settlement(context, raised));
        let standing = match (&case.concern, &settlement) {
            (Some(concern), Some(settlement)) => {
                settled(case.standing.clone(), concern, settlement)
            }
            _ => case.standing.clone(),
        };
        if standing.status == StepStatus::Blocked {
            obstacles.push(format!(
                "step {}: {}",
                case.numbers[0],
                standing.finding.as_deref().unwrap_or_default()
            ));
        }
        awaits_judge |= matches!(settlement, Some(Settlement::AwaitsJudge { .. }));
        is_agents_turn |= standing.status == StepStatus::Open
            && !standing.awaits_last_look
            && !matches!(settlement, Some(Settlement::AwaitsPerson { .. }));
        for number in &case.numbers {
            let step = &mut steps[number - 1];
            step.was_open |= standing.status == StepStatus::Open && !standing.awaits_last_look;
            step.standing = standing.clone();
        }
    }
    let halt = if obstacles.is_empty() {
        Halt::Unproven
    } else {
        Halt::Obstacle { text: Some(obstacles.join("; ")), doubt: None }
    };
    (steps, Unsettled { awaits_judge, halt: (!is_agents_turn).then_some(halt) })
}

fn settled(standing: StepResult, concern: &Concern, settlement: &Settlement) -> StepResult {
    let status = standing.status;
    let open = |finding: String| StepResult {
        status: StepStatus::Open,
        finding: Some(finding),
        ..standing.clone()
    };
    let passed = |status, caveat: String| StepResult {
        status,
        finding: None,
        caveat: Some(caveat),
        ..standing.clone()
    };
    let explained = |reason: &str| wording::explained(concern, reason);
    match settlement {
        Settlement::Unexplained => open(concern.fact.clone()),
        Settlement::AskedFor => standing.clone(),
        Settlement::Shown { reason } | Settlement::AwaitsJudge { reason } => {
            passed(status, explained(reason))
        }
        Settlement::AwaitsPerson { reason } => {
            open(format!("{}; a person has to decide", explained(reason)))
        }
        Settlement::Judged { ruling, .. } if !ruling.is_convinced => {
            open(format!("the judge is not convinced: {}", ruling.why))
        }
        Settlement::Judged { reason, .. } => {
            let status = if status == StepStatus::Word { StepStatus::Judged } else { status };
            passed(status, format!("{}; a model judged that convincing", explained(reason)))
        }
    }
}
