//! The checks of a report: how each stands, and what they add up to.

use serde::Serialize;

use super::evidence;
use super::summary::Tone;
use super::text::one_line;
use crate::rules::run::{Basis, Evidence, Outcome, Run};
use crate::rules::workflow::{Check, Workflow};

#[derive(Serialize)]
pub struct CheckRow<'a> {
    pub state: &'a str,
    pub name: String,
    pub basis: Basis,
    pub outcome: Outcome,
    /// Whether the result is about the tree on which the run last stood.
    pub is_current: bool,
    /// None for a check that was never tried.
    pub evidence: Option<&'a Evidence>,
    #[serde(skip)]
    is_of_steps: bool,
}

/// How many checks stand the same way.
#[derive(Serialize)]
pub struct Share {
    pub count: usize,
    pub what: String,
    pub tone: Tone,
}

/// The checks of the states that the run has visited, and of those that still lie before it.
pub fn rows<'a>(workflow: &'a Workflow, run: &'a Run) -> Vec<CheckRow<'a>> {
    let marks = [run.turn.hush.as_ref(), run.verdict.as_ref().map(|verdict| &verdict.mark)];
    let last_tree = marks.into_iter().flatten().find_map(|mark| mark.tree.as_ref());
    let last_tree = last_tree.or(run.history.last().and_then(|step| step.tree.as_ref()));
    let main_path = workflow.main_path();
    let row = |check: &'a Check| {
        let evidence = run.latest(&check.id);
        let outcome = match evidence.map_or(Outcome::NotRun, |evidence| evidence.outcome) {
            // An override reaches the evidence only at the next gate.
            outcome if !outcome.holds() && run.whole_waiver(&check.id).is_some() => Outcome::Waived,
            outcome => outcome,
        };
        CheckRow {
            state: &check.id.state,
            name: check.label(),
            basis: evidence.map_or(check.kind.row().basis, |evidence| evidence.basis),
            outcome,
            is_current: evidence.is_some_and(|evidence| {
                run.memory.are_alike(evidence.mark.tree.as_ref(), last_tree)
            }),
            evidence,
            is_of_steps: check.kind.steps().is_some(),
        }
    };
    let states = workflow.states().iter();
    let shown =
        states.filter(|state| run.has_visited(&state.name) || main_path.contains(&state.id));
    shown.flat_map(|state| &state.checks).map(row).collect()
}

pub fn tally(rows: &[CheckRow]) -> Vec<Share> {
    let mut rows: Vec<&CheckRow> = rows.iter().collect();
    rows.sort_by_key(|row| (row.outcome as u8, row.basis as u8));
    let what = |row: &CheckRow| match (row.outcome, row.basis) {
        (Outcome::Passed, basis) => evidence::resting_on(basis),
        (outcome, _) => evidence::outcome(outcome).to_owned(),
    };
    let share =
        |rows: &[&CheckRow]| Share { count: rows.len(), what: what(rows[0]), tone: rows[0].tone() };
    rows.chunk_by(|one, other| what(one) == what(other)).map(share).collect()
}

pub fn unmet(rows: &[CheckRow], run: &Run) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(verdict) = &run.verdict {
        lines.extend(verdict.fault.iter().map(|fault| format!("? {}", one_line(fault, 600))));
        lines.extend(
            evidence::breaches(&verdict.breaches).iter().map(|breach| format!("✗ {breach}")),
        );
    }
    // An approval that is awaited is the halt's own reason.
    lines.extend(
        rows.iter()
            .filter(|row| row.has_failed())
            .filter_map(|row| row.evidence)
            .map(evidence::line),
    );
    lines
}

impl CheckRow<'_> {
    pub fn tone(&self) -> Tone {
        match (self.outcome, self.basis) {
            (Outcome::Passed, Basis::Proven) => Tone::Good,
            (Outcome::Passed, Basis::Person) | (Outcome::AwaitingApproval, _) => Tone::Person,
            (Outcome::Passed | Outcome::Waived | Outcome::Warned | Outcome::Undetermined, _) => {
                Tone::Qualified
            }
            (Outcome::Failed, _) => Tone::Bad,
            (Outcome::Skipped | Outcome::NotRun, _) => Tone::Plain,
        }
    }

    pub fn is_unmet(&self) -> bool {
        evidence::is_unmet(self.outcome)
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.outcome, Outcome::Failed | Outcome::Undetermined)
    }

    pub fn is_stale(&self) -> bool {
        self.outcome == Outcome::Passed && !self.is_current
    }

    /// The basis in words that also fit a check that did not pass.
    pub fn source(&self) -> &'static str {
        match self.basis {
            Basis::Proven => "evidence that agnt gathered",
            basis => evidence::basis(basis),
        }
    }

    /// Missing steps are shown among the steps.
    pub fn missing(&self) -> &[String] {
        match self.evidence {
            Some(evidence) if !self.is_of_steps => &evidence.missing,
            _ => &[],
        }
    }

    /// How many missing things the evidence has no room to name.
    pub fn unnamed(&self) -> u64 {
        match (self.evidence, self.missing().len()) {
            (Some(evidence), named @ 1..) => evidence.missing_count.saturating_sub(named as u64),
            _ => 0,
        }
    }
}
