//! The steps in words: how each stands, and how the agent proves one.

use serde::Serialize;

use super::summary::Tone;
use super::text::{clip, count, cut, indent, join, one_line, plain};
use super::{TAG, acceptance, verification};
use crate::rules::concern::ConcernKind;
use crate::rules::request::MOST_STEPS;
use crate::rules::request::proofs::LEGEND;
use crate::rules::run::Concern;
use crate::rules::run::{
    Job, Outcome, Run, Shown, Step, StepSource, StepStatus, StepVerdict, Verdict,
};
use crate::rules::workflow::{Agent, CheckId, Workflow};

pub const READ_LATER: &str =
    "a reader goes through the request when the work is claimed and the checks hold";
const MOST_DETAIL_LINES: usize = 8;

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
    pub note: Option<String>,
    pub taken_as: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown: Option<Box<Shown>>,
    #[serde(skip)]
    is_awaited: bool,
    #[serde(skip)]
    is_counted: bool,
}

pub fn rows(job: &Job) -> Vec<StepRow> {
    job.required().map(StepRow::of).collect()
}

/// What is missing, then what is left for the person, then what has a caveat, then the rest.
pub fn by_urgency(rows: &[StepRow]) -> Vec<&StepRow> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|row| match row.tone() {
        Tone::Bad => 0,
        Tone::Person => 1,
        Tone::Qualified => 2,
        Tone::Good | Tone::Plain => 3,
    });
    rows
}

impl StepRow {
    fn of(step: &Step) -> Self {
        let Step { number, text, detail, source, standing, .. } = step.clone();
        let mut proof = standing.proof;
        proof.dedup();
        Self {
            number,
            text,
            detail,
            source,
            status: standing.status,
            proof,
            finding: standing.finding,
            caveat: standing.caveat,
            note: standing.note,
            taken_as: standing.taken_as,
            shown: standing.shown,
            is_awaited: standing.awaits_last_look,
            is_counted: step.standing.is_counted(),
        }
    }

    pub fn sign(&self) -> &'static str {
        match self.tone() {
            _ if self.status.holds() => "✓",
            Tone::Bad => "✗",
            Tone::Person => "→",
            Tone::Plain => "·",
            Tone::Good | Tone::Qualified => "!",
        }
    }

    pub fn tone(&self) -> Tone {
        match self.status {
            StepStatus::Open if self.finding.is_none() || self.is_awaited => Tone::Plain,
            StepStatus::Open | StepStatus::Blocked => Tone::Bad,
            StepStatus::Person => Tone::Person,
            _ if !self.is_counted => Tone::Plain,
            status if status.holds() && self.caveat.is_none() => Tone::Good,
            _ => Tone::Qualified,
        }
    }

    pub fn title(&self) -> String {
        let whose = match self.source {
            StepSource::Agent => " (the agent's own step)",
            StepSource::Ticked => " (a box that the agent ticked)",
            _ => "",
        };
        format!("{}{whose}", title(&self.text, self.source))
    }

    /// The first lines of what is nested under it.
    pub fn details(&self) -> Vec<String> {
        details(&self.detail)
    }

    /// Its status with the remark.
    pub fn result(&self) -> String {
        match self.remark() {
            remark if remark.is_empty() => self.status.name().to_owned(),
            remark if self.status == StepStatus::Open => remark,
            remark => format!("{}: {remark}", self.status.name()),
        }
    }

    /// What agnt made of it. Its caveat stands with the others.
    pub fn remark(&self) -> String {
        let taken_as = self.taken_as.as_ref().map(|kind| format!("taken as {kind}"));
        let parts = [&self.finding, &self.note, &taken_as]
            .into_iter()
            .flatten()
            .filter(|part| !part.is_empty());
        one_line(&Vec::from_iter(parts.map(|part| part.trim_end_matches('.'))).join("; "), 700)
    }
}

fn title(text: &str, source: StepSource) -> String {
    let text = one_line(text, 200);
    if source == StepSource::Reader { format!("\"{text}\"") } else { text }
}

pub fn details(detail: &str) -> Vec<String> {
    let written = detail.lines().map(str::trim).filter(|line| !line.is_empty());
    cut(written.map(|line| clip(&plain(line), 200)), MOST_DETAIL_LINES, |_| "…".into())
}

/// `line`, with the step's details under it.
fn with_details(line: String, step: &Step) -> String {
    format!("{line}\n{}", indent(&details(&step.detail).join("\n"), "      ")).trim_end().to_owned()
}

pub fn no_reading(job: &Job) -> Option<String> {
    let what = if job.reading.is_some() {
        "the reader could not look again"
    } else {
        "no reader went through the request"
    };
    Some(format!("{what}: {}", job.no_reading.as_ref()?.why.trim_end_matches('.')))
}

pub fn dropped(job: &Job) -> Option<String> {
    let dropped = &job.reading.as_ref()?.dropped;
    (!dropped.is_empty()).then(|| {
        format!(
            "the reader also said, of nothing that agnt can find in your request: \"{}\"",
            dropped.join("; ")
        )
    })
}

pub fn left_for_the_person(job: &Job) -> Vec<String> {
    let line = |step: &Step| {
        let what = step.standing.proof.iter().find_map(|line| line.strip_prefix("yours: "));
        let what = what.map_or(String::new(), |what| format!(" — the agent says \"{what}\""));
        with_details(
            format!("Left for you: {} {}{what}", step.number, title(&step.text, step.source)),
            step,
        )
    };
    job.left_for_the_person().map(line).collect()
}

pub fn oversized(steps: usize) -> String {
    format!("the request lists {steps} steps, and a run can hold {MOST_STEPS}")
}

pub fn holding(job: &Job) -> String {
    let asked = job.required().filter(|step| step.source.is_listed_by_the_person()).count();
    format!("agnt: holding this run to your {}.", count(asked, "step"))
}

pub fn progress(job: &Job) -> String {
    let hold = if job.counted().count() == 1 { "holds" } else { "hold" };
    let items =
        if job.lacks_verification() { ", and the plan's verification is not complete" } else { "" };
    format!("{} {hold}{items}", acceptance::share_of_steps(job))
}

/// A step that is lacking.
pub fn line(step: &Step) -> String {
    let finding = one_line(step.standing.finding.as_deref().unwrap_or("no proof yet"), 700);
    let blocked = if step.standing.status == StepStatus::Blocked { "blocked: " } else { "" };
    format!("{} {} — {blocked}{finding}", step.number, title(&step.text, step.source))
}

/// The first `most` of the steps that are lacking, and the numbers of the others.
pub fn lacking(job: &Job, most: usize, shows_details: bool) -> String {
    let entry = |step: &Step| match format!("  ✗ {}", line(step)) {
        line if shows_details => with_details(line, step),
        line => line,
    };
    let mut lines: Vec<String> = job.to_do().take(most).map(entry).collect();
    let others: Vec<usize> = job.to_do().skip(most).map(|step| step.number).collect();
    if !others.is_empty() {
        lines.push(format!(
            "  ✗ and {} more: {}. `agnt state` shows them.",
            others.len(),
            numbers(&others)
        ));
    }
    lines.extend(verification::lacking(job).iter().take(most).map(|line| format!("  ✗ {line}")));
    lines.join("\n")
}

/// Every step, with its details and its proof under it.
pub fn table(job: &Job) -> String {
    let mut lines = Vec::new();
    for row in by_urgency(&rows(job)) {
        lines.push(format!("  {} {} {} — {}", row.sign(), row.number, row.title(), row.result()));
        lines.extend(row.details().iter().map(|detail| format!("      | {detail}")));
        lines.extend(row.proof.iter().map(|proof| format!("      {proof}")));
    }
    lines.extend(verification::table(job));
    lines.join("\n")
}

/// "7, 8, 9, 10", with a longer stretch as "11–40".
pub fn numbers(numbers: &[usize]) -> String {
    let stretches = numbers.chunk_by(|one, next| one + 1 == *next).map(|stretch| match stretch {
        [first, .., last] if stretch.len() > 5 => format!("{first}–{last}"),
        _ => join(stretch.iter().map(usize::to_string), ", "),
    });
    join(stretches, ", ")
}

/// A concern that has its reason.
pub fn explained(concern: &Concern, reason: &str) -> String {
    let reason = one_line(reason, 200);
    if concern.is(ConcernKind::Skipped) {
        return format!("skipped, because you said \"{reason}\"");
    }
    if concern.is(ConcernKind::AgentsWord) {
        return format!("only the agent's word: \"{reason}\"");
    }
    format!("{}; the agent says \"{reason}\"", concern.fact)
}

/// Whether this gate got as far as the steps' proofs.
pub fn were_tried(workflow: &Workflow, verdict: &Verdict) -> bool {
    let proving = workflow
        .checks()
        .filter(|check| check.kind.steps().is_some_and(|options| !options.only_lists));
    let mut results =
        proving.flat_map(|check| verdict.evidence.iter().filter(|found| found.check == check.id));
    // Any other failure is about the file, and not about a step.
    results.any(|found| {
        found.outcome == Outcome::Passed
            || (found.outcome == Outcome::Failed && !found.missing.is_empty())
    })
}

/// The verdict without a `steps` check that is shown step by step, or that had nothing to do.
pub fn other_checks(workflow: &Workflow, verdict: &Verdict) -> Verdict {
    let is_shown = were_tried(workflow, verdict);
    let is_of_steps = |id: &CheckId| {
        workflow.checks().any(|check| check.id == *id && check.kind.steps().is_some())
    };
    let others = verdict.evidence.iter().filter(|found| {
        !is_of_steps(&found.check) || !(is_shown || found.outcome == Outcome::Skipped)
    });
    Verdict { evidence: others.cloned().collect(), ..verdict.clone() }
}

fn way_out_of_list(job: &Job, when: &str) -> String {
    let is_bare = |step: &Step| step.standing.proof.is_empty() && !step.standing.status.holds();
    let may_be_talk = |list: &[Step]| {
        matches!(list[0].source, StepSource::Prompt | StepSource::NamedFile)
            && list[0].standing.status != StepStatus::SetAside
            && list.iter().all(is_bare)
    };
    if !job.steps.chunk_by(|one, other| one.list == other.list).any(may_be_talk) {
        return String::new();
    }
    format!(
        "\nIf the list is not work to do (a log, some observations), write `not steps: WHY` \
         there{when}."
    )
}

/// For an agent that is about to work; none if no step is open. The steps file has the legend of
/// lines too.
pub fn terms(
    workflow: &Workflow,
    job: &Job,
    expects_reader: bool,
    gives_legend: bool,
) -> Option<String> {
    let mut parts = vec![terms_of_steps(workflow, job, expects_reader, gives_legend)];
    if gives_legend || job.most_held.is_some() || !job.was_announced {
        parts.push(verification::terms(workflow, job));
    }
    lines_if_any(parts)
}

fn lines_if_any(parts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    Some(join(parts, "\n")).filter(|text| !text.is_empty())
}

fn terms_of_steps(
    workflow: &Workflow,
    job: &Job,
    expects_reader: bool,
    gives_legend: bool,
) -> Option<String> {
    job.lacking().next()?;
    let file = workflow.steps_file()?;
    let steps = count(job.required().count(), "step");
    if expects_reader {
        return Some(format!(
            "agnt holds this work to the request's {steps}. When you end your turn, a second \
             reader compares your change with the request. You do not have to write anything for \
             it."
        ));
    }
    let which = if job.portion.is_some() { "each of the open steps above" } else { "each one" };
    let legend = match gives_legend {
        true => format!(":\n{LEGEND}{}", way_out_of_list(job, " before you change anything")),
        false => ".".to_owned(),
    };
    Some(format!(
        "agnt holds this work to the {steps} in {file}. Do {which}, and put a line under it there \
         that shows it done{legend}"
    ))
}

/// For a job in prose, which without a reader has steps only if the agent lists them.
pub fn invitation(file: &str, job: &Job) -> String {
    format!(
        "If that asks for several things, list them in {file}, numbered from {}, each with a line \
         under it that shows it done. agnt then checks each one:\n{LEGEND}",
        job.steps.len() + 1
    )
}

pub fn forewarning(workflow: &Workflow, run: &Run, host: Agent) -> String {
    let expects_reader = run.expects_reader(workflow);
    let mut text = format!(
        "{TAG} This comes from agnt, the project's workflow gate. It applies only if you change \
         files for this request.\n{}",
        terms(workflow, &run.job, expects_reader, true).unwrap_or_default(),
    );
    if !expects_reader && let Some(how) = super::brief::how_to_read(host) {
        text += &format!("\n{how}");
    }
    text
}

/// For an agent that is sent back; none if no step and no verification item is open.
pub fn how_to_mend(workflow: &Workflow, job: &Job, is_fresh: bool) -> Option<String> {
    lines_if_any([
        how_to_mend_steps(workflow, job, is_fresh),
        verification::how_to_mend(workflow, job),
    ])
}

fn how_to_mend_steps(workflow: &Workflow, job: &Job, is_fresh: bool) -> Option<String> {
    job.lacking().next()?;
    let file = workflow.steps_file()?;
    let mut is_readers = false;
    let mut needs_lines = false;
    let mut needs_shipping = false;
    for step in job.lacking() {
        let proof = &step.standing.proof;
        let awaits_check = proof.last().is_some_and(|line| line.starts_with("check:"));
        needs_shipping |= awaits_check;
        match latest_opinion(job, step) {
            Some(verdict) if verdict == StepVerdict::Missing || proof.is_empty() => {
                is_readers = true
            }
            _ => needs_lines |= !awaits_check,
        }
    }
    let mut lines = Vec::new();
    if is_readers {
        lines.push(format!(
            "A second reader compared your change with the request. Do what is lacking. If it is \
             wrong about a step, put `word: WHY` under that step in {file}, and it looks again."
        ));
    }
    if needs_lines {
        lines.push(ask_for_lines(file, job, is_fresh));
    }
    if job.concerns.iter().any(|concern| concern.check.is_none() && concern.reason.is_none()) {
        lines.push(
            "If a proof that is doubted above is the best there can be, say why with `agnt claim \
             done \"REASON\"`. The user is told that too."
                .into(),
        );
    }
    if needs_shipping {
        lines.push(
            "If the user did not ask you to commit or push, do not: ask them with `agnt claim \
             question`."
                .into(),
        );
    }
    Some(lines.join("\n"))
}

fn latest_opinion(job: &Job, step: &Step) -> Option<StepVerdict> {
    let opinion = job.reading.as_ref()?.opinion_on(step)?;
    (job.was_read() && !opinion.is_carried).then_some(opinion.verdict)
}

fn ask_for_lines(file: &str, job: &Job, is_fresh: bool) -> String {
    let ask = format!("each of those steps that is not done, and put a line under it in {file}");
    let has_no_line = job
        .steps
        .iter()
        .flat_map(|step| &step.standing.proof)
        .all(|line| line.starts_with("check:"));
    let way_out = way_out_of_list(job, " instead");
    match job.no_reading.as_ref().filter(|failed| !failed.attempts.is_empty() && has_no_line) {
        Some(failed) => format!(
            "The reader that was to check your work gave no answer ({}), so each step needs a line \
             of yours. Do {ask}:\n{LEGEND}{way_out}",
            failed.why
        ),
        None if is_fresh => format!("Do {ask}:\n{LEGEND}{way_out}"),
        None => format!(
            "Do {ask} (`test: NAME`, or another kind that the top of that file lists).{way_out}"
        ),
    }
}
