//! The steps in words: how each stands, and how the agent proves one.

use serde::Serialize;

use super::TAG;
use super::summary::Tone;
use super::text::{count, one_line};
use crate::request::MOST_STEPS;
use crate::run::{Job, Outcome, Step, StepSource, StepStatus, Verdict};
use crate::workflow::{Agent, Check, CheckId, Workflow};

const PROOFS: &str = "  test: NAME — a test for this step alone, which passes now and fails without the step
  run: COMMAND — it only reads or starts as one of the checks does, exits 0 now, and did not before
  file: PATH contains `TEXT`, or gone: `TEXT` from GLOB — for a step that no test could show, such as a refactor
  check: committed (or pushed, pr, ci)";

const NO_PROOFS: &str = "These prove nothing, and the user is told so: `word: WHY` (done or already so, but it cannot be shown), \
    `skip: \"THE USER'S WORDS\"` (they took it back), `blocked: WHY`.";

#[derive(Serialize)]
pub struct StepRow {
    pub number: usize,
    pub text: String,
    pub detail: String,
    pub source: StepSource,
    pub status: StepStatus,
    pub proof: Vec<String>,
    pub finding: Option<String>,
    pub caveat: Option<String>,
}

pub fn rows(job: &Job) -> Vec<StepRow> {
    job.required().map(StepRow::of).collect()
}

impl StepRow {
    fn of(step: &Step) -> Self {
        let Step { number, text, detail, source, standing, .. } = step.clone();
        let (status, mut proof, finding, caveat) = (standing.status, standing.proof, standing.finding, standing.caveat);
        proof.dedup();
        Self { number, text, detail, source, status, proof, finding, caveat }
    }

    pub fn sign(&self) -> &'static str {
        match self.status {
            status if status.holds() => "✓",
            StepStatus::Open if self.finding.is_none() => "·",
            StepStatus::Open | StepStatus::Blocked => "✗",
            _ => "!",
        }
    }

    pub fn tone(&self) -> Tone {
        match self.sign() {
            "✓" if self.caveat.is_none() => Tone::Good,
            "✗" => Tone::Bad,
            "·" => Tone::Plain,
            _ => Tone::Doubt,
        }
    }

    pub fn title(&self) -> String {
        let whose = if self.source == StepSource::Agent { " (the agent's own step)" } else { "" };
        format!("{}{whose}", one_line(&self.text, 200))
    }

    /// Its status with the remark, which for a doubtful step says the status too.
    pub fn result(&self) -> String {
        match self.remark() {
            remark if remark.is_empty() => self.status.name().to_owned(),
            remark if self.status.holds() || self.status == StepStatus::Blocked => {
                format!("{}: {remark}", self.status.name())
            }
            remark => remark,
        }
    }

    /// What agnt made of its lines.
    pub fn remark(&self) -> String {
        one_line(&[&self.finding, &self.caveat].into_iter().flatten().cloned().collect::<Vec<_>>().join("; "), 400)
    }
}

pub fn oversized(steps: usize) -> String {
    format!("the request lists {steps} steps, and a run can hold {MOST_STEPS}")
}

pub fn holding(job: &Job) -> String {
    let asked = job.required().filter(|step| step.source != StepSource::Agent).count();
    format!("agnt: holding this run to your {}.", count(asked as u64, "step"))
}

pub fn progress(job: &Job) -> String {
    let (held, all) = (job.held().count(), job.required().count());
    format!("{held} of {} {}", count(all as u64, "step"), if all == 1 { "holds" } else { "hold" })
}

/// A step that is lacking.
pub fn line(step: &Step) -> String {
    let finding = one_line(step.standing.finding.as_deref().unwrap_or("no proof yet"), 400);
    let blocked = if step.standing.status == StepStatus::Blocked { "blocked: " } else { "" };
    format!("{} {} — {blocked}{finding}", step.number, one_line(&step.text, 200))
}

/// The first `most` of the steps that are lacking, and the numbers of the others.
pub fn lacking(job: &Job, most: usize) -> String {
    let mut lines: Vec<String> = job.to_do().take(most).map(|step| format!("  ✗ {}", line(step))).collect();
    let others: Vec<usize> = job.to_do().skip(most).map(|step| step.number).collect();
    if !others.is_empty() {
        lines.push(format!("  ✗ and {} more: {}. `agnt state` shows them.", others.len(), numbers(&others)));
    }
    lines.join("\n")
}

/// Every step, with its proof under it.
pub fn table(job: &Job) -> String {
    let mut lines = vec![format!("{}:", progress(job))];
    for row in rows(job) {
        lines.push(format!("  {} {} {} — {}", row.sign(), row.number, row.title(), row.result()));
        lines.extend(row.proof.iter().map(|proof| format!("      {proof}")));
    }
    lines.join("\n")
}

/// "7, 8, 9, 10", with a longer stretch as "11–40".
pub fn numbers(numbers: &[usize]) -> String {
    let stretch = |stretch: &[usize]| match stretch {
        [first, .., last] if stretch.len() > 5 => format!("{first}–{last}"),
        _ => stretch.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
    };
    numbers.chunk_by(|one, next| one + 1 == *next).map(stretch).collect::<Vec<_>>().join(", ")
}

/// A concern that has its reason. `is_own_line` is for a `word:`, `skip:` or `not steps:`.
pub fn explained(status: StepStatus, fact: &str, is_own_line: bool, reason: &str) -> String {
    let reason = one_line(reason, 200);
    match status {
        StepStatus::Skipped => format!("skipped, because you said \"{reason}\""),
        _ if is_own_line => format!("only the agent's word: \"{reason}\""),
        _ => format!("{fact}; the agent says \"{reason}\""),
    }
}

pub fn unexplained(status: StepStatus, fact: &str, is_own_line: bool) -> String {
    match status {
        StepStatus::Skipped => "it is skipped; do it, unless those words really take it back".into(),
        StepStatus::Blocked => "it is said to be blocked; do it if there is any way".into(),
        _ if is_own_line => "`word:` is no proof; give one if there is any".into(),
        _ => fact.to_owned(),
    }
}

/// Whether this gate got as far as the steps' proofs.
pub fn were_weighed(workflow: &Workflow, verdict: &Verdict) -> bool {
    let weighs = |check: &&Check| check.kind.steps().is_some_and(|options| !options.only_lists);
    let mut results = workflow
        .checks()
        .filter(weighs)
        .flat_map(|check| verdict.evidence.iter().filter(|found| found.check == check.id));
    // Any other failure is about the file, and not about a step.
    results.any(|found| {
        found.outcome == Outcome::Passed || (found.outcome == Outcome::Failed && !found.missing.is_empty())
    })
}

/// The verdict without a `steps` check that is shown step by step, or that had nothing to do.
pub fn other_checks(workflow: &Workflow, verdict: &Verdict) -> Verdict {
    let is_shown = were_weighed(workflow, verdict);
    let is_of_steps = |id: &CheckId| workflow.checks().any(|check| check.id == *id && check.kind.steps().is_some());
    let others = verdict
        .evidence
        .iter()
        .filter(|found| !is_of_steps(&found.check) || !(is_shown || found.outcome == Outcome::Skipped));
    Verdict { evidence: others.cloned().collect(), ..verdict.clone() }
}

fn way_out_of_list(job: &Job) -> &'static str {
    let is_bare = |step: &Step| step.standing.proof.is_empty() && !step.standing.status.holds();
    let may_be_talk = |list: &[Step]| {
        matches!(list[0].source, StepSource::Prompt | StepSource::NamedFile)
            && list[0].standing.status != StepStatus::SetAside
            && list.iter().all(is_bare)
    };
    match job.steps.chunk_by(|one, other| one.list == other.list).any(may_be_talk) {
        true => "\nIf the list was never work to do (a log, some observations), write `not steps: WHY` there instead.",
        false => "",
    }
}

/// For an agent that is about to work; none if no step is open.
pub fn terms(workflow: &Workflow, job: &Job) -> Option<String> {
    let file = workflow.steps_file().filter(|_| job.lacking().next().is_some())?;
    let which = if job.portion.is_some() { "each of the open steps above" } else { "each one" };
    Some(format!(
        "agnt holds this work to the {} in {file}. Do {which}, and put a line under it there that shows it done:\n{PROOFS}\n{NO_PROOFS}{}",
        count(job.required().count() as u64, "step"),
        way_out_of_list(job)
    ))
}

/// For a job in prose, which has steps only if the agent lists them.
pub fn invitation(file: &str, job: &Job) -> String {
    format!(
        "If that asks for several things, list them in {file}, numbered from {}, each with a line under it that shows it done. \
         agnt then checks each one:\n{PROOFS}",
        job.steps.len() + 1
    )
}

pub fn forewarning(workflow: &Workflow, job: &Job, host: Agent) -> String {
    format!(
        "{TAG} This comes from agnt, the project's workflow gate. It applies only if you change files for this request.\n{}{}",
        terms(workflow, job).unwrap_or_default(),
        super::brief::how_to_read(host).map_or(String::new(), |how| format!("\n{how}"))
    )
}

/// For an agent that is sent back; none if no step is open.
pub fn how_to_mend(workflow: &Workflow, job: &Job) -> Option<String> {
    let file = workflow.steps_file().filter(|_| job.lacking().next().is_some())?;
    let open = || job.concerns.iter().filter(|concern| concern.check.is_none() && concern.reason.is_none());
    let again = match open().any(|concern| concern.is_own_line) {
        true => "\nSuch a line that you leave in place is not sent back again.",
        false => "",
    };
    let reason = match open().any(|concern| !concern.is_own_line) {
        true => {
            "\nIf a proof that is doubted above is the best there can be, say why with `agnt claim done \"REASON\"`. The user is told that too."
        }
        false => "",
    };
    Some(format!(
        "Do each of those steps that is not done, and put a line under it in {file}:\n{PROOFS}\n{NO_PROOFS}{again}{reason}{}",
        way_out_of_list(job)
    ))
}
