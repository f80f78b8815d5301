//! A plan's verification items in words.

use serde::Serialize;

use super::steps::details;
use super::summary::Tone;
use super::text::{count, join, one_line};
use crate::rules::request::verification::demand;
use crate::rules::run::{ItemStatus, Job, Shown, VerificationItem};
use crate::rules::workflow::Workflow;

const MOST_NAMED: usize = 20;

#[derive(Serialize)]
pub struct ItemRow {
    pub number: usize,
    pub text: String,
    pub detail: String,
    pub status: ItemStatus,
    pub proof: Vec<String>,
    pub finding: Option<String>,
    pub caveat: Option<String>,
    pub shown: Option<Shown>,
}

pub fn rows(job: &Job) -> Vec<ItemRow> {
    let row = |item: &VerificationItem| {
        let VerificationItem {
            number, text, detail, status, proof, finding, caveat, shown, ..
        } = item.clone();
        ItemRow { number, text, detail, status, proof, finding, caveat, shown }
    };
    job.verification.iter().map(row).collect()
}

impl ItemRow {
    pub fn tone(&self) -> Tone {
        match self.status {
            ItemStatus::Open => Tone::Plain,
            ItemStatus::Lacking => Tone::Bad,
            ItemStatus::Run | ItemStatus::Tried => Tone::Good,
            ItemStatus::Person => Tone::Person,
        }
    }

    pub fn sign(&self) -> &'static str {
        match self.status {
            ItemStatus::Open => "·",
            ItemStatus::Lacking => "✗",
            ItemStatus::Run | ItemStatus::Tried => "✓",
            ItemStatus::Person => "→",
        }
    }

    pub fn title(&self) -> String {
        one_line(&self.text, 200)
    }

    pub fn details(&self) -> Vec<String> {
        details(&self.detail)
    }

    pub fn remark(&self) -> String {
        one_line(self.finding.as_deref().unwrap_or_default(), 700)
    }

    pub fn result(&self) -> String {
        match (self.status, &self.finding) {
            (ItemStatus::Open, _) | (_, None) => self.status.name().to_owned(),
            (ItemStatus::Lacking, _) => self.remark(),
            (status, _) => format!("{}: {}", status.name(), self.remark()),
        }
    }
}

pub fn table(job: &Job) -> Vec<String> {
    let mut lines = Vec::new();
    for row in rows(job) {
        lines.push(format!("  {} V{} {} — {}", row.sign(), row.number, row.title(), row.result()));
        lines.extend(row.proof.iter().map(|proof| format!("      {proof}")));
    }
    lines
}

pub fn lacking(job: &Job) -> Vec<String> {
    let rows = rows(job).into_iter().filter(|row| row.status == ItemStatus::Lacking);
    rows.map(|row| format!("V{} {} — {}", row.number, row.title(), row.remark())).collect()
}

/// Once a run is accepted, an item that no gate has looked at is the person's too.
pub fn left_for_the_person(job: &Job) -> Vec<String> {
    let mut left = rows(job)
        .into_iter()
        .filter(|row| matches!(row.status, ItemStatus::Person | ItemStatus::Open));
    let mut lines = Vec::new();
    for row in left.by_ref().take(MOST_NAMED) {
        let mut line = format!("Left for you: V{} {}", row.number, row.title());
        if row.status == ItemStatus::Person && row.finding.is_some() {
            line += &format!(" — {}", one_line(&row.remark(), 300));
        }
        lines.push(line);
    }
    let others = join(left.map(|row| format!("V{}", row.number)), ", ");
    if !others.is_empty() {
        lines.push(format!("Left for you, and in the report: {others}"));
    }
    lines
}

/// "4 verification items: 2 run, 1 tried, 1 left for you"
pub fn sentence(job: &Job) -> Option<String> {
    let with = |status| job.verification.iter().filter(|item| item.status == status).count();
    let run = with(ItemStatus::Run);
    let tried = with(ItemStatus::Tried);
    let kinds =
        [(run, "run"), (tried, "tried"), (job.verification.len() - run - tried, "left for you")];
    let parts =
        join(kinds.map(|(items, what)| (items > 0).then(|| format!("{items} {what}"))), ", ");
    (!parts.is_empty())
        .then(|| format!("{}: {parts}", count(job.verification.len(), "verification item")))
}

pub fn caveats(job: &Job) -> impl Iterator<Item = String> {
    job.verification.iter().filter_map(|item| {
        Some(format!("V{}: {}", item.number, one_line(item.caveat.as_ref()?, 900)))
    })
}

fn legend(workflow: &Workflow) -> String {
    let in_app = "  page: /PATH, click \"LABEL\", type \"TEXT\" in \"LABEL\", shows \"TEXT\" — \
        agnt starts the app in a copy, and does this in a browser. Also: select \"OPTION\" in \
        \"LABEL\", press \"Enter\", reload, open /PATH, hides \"TEXT\"\n";
    let (in_app, url) = if workflow.app().is_some() {
        (in_app, ". With $AGNT_URL in it, the app is running")
    } else {
        ("", "")
    };
    format!(
        "{in_app}  run: COMMAND — any shell line that ends by itself, and exits 0 only if the \
         result is right. The user is shown what it prints. It runs in a copy, with no \
         network{url}\n  yours: WHY — only a person can try it"
    )
}

/// For an agent that is about to work; none if agnt runs all of them itself.
pub fn terms(workflow: &Workflow, job: &Job) -> Option<String> {
    let to_try =
        job.verification.iter().filter(|item| demand(item).has_more && item.proof.is_empty());
    let to_try: Vec<String> = to_try.map(|item| format!("V{}", item.number)).collect();
    if to_try.is_empty() {
        return None;
    }
    let file = workflow.steps_file()?;
    Some(format!(
        "The plan also names things to try, which are {} in {file}. Before you end your turn, put \
         a line under each there that tries it. `agnt check` runs the lines, and so does the \
         gate:\n{}",
        to_try.join(", "),
        legend(workflow)
    ))
}

pub fn how_to_mend(workflow: &Workflow, job: &Job) -> Option<String> {
    if !job.lacks_verification() {
        return None;
    }
    let file = workflow.steps_file()?;
    Some(format!(
        "Mend what fails among the plan's verification items. Under each that was not tried, put a \
         line in {file}:\n{}",
        legend(workflow)
    ))
}
