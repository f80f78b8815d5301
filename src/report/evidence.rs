//! A verdict in words: what passed, and exactly what is missing.

use super::text::{clip, indent, join, listed, one_line, plain};
use crate::rules::run::{Basis, Breach, Evidence, Outcome, StrayKind, Verdict};

/// How much of each failure there is room for.
#[derive(Clone, Copy)]
pub struct Detail {
    pub names: usize,
    pub excerpts: bool,
}

impl Detail {
    pub const FULL: Self = Self { names: 40, excerpts: true };
    pub const MIDDLE: Self = Self { names: 15, excerpts: true };
    pub const BRIEF: Self = Self { names: 8, excerpts: false };
}

pub fn sign(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Passed => "✓",
        Outcome::Failed => "✗",
        Outcome::Undetermined | Outcome::AwaitingApproval => "?",
        Outcome::Waived | Outcome::Warned => "!",
        Outcome::Skipped | Outcome::NotRun => "-",
    }
}

pub fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Passed => "passed",
        Outcome::Failed => "failed",
        Outcome::Undetermined => "undetermined",
        Outcome::AwaitingApproval => "awaiting approval",
        Outcome::Skipped => "skipped",
        Outcome::Waived => "overridden",
        Outcome::Warned => "warned",
        Outcome::NotRun => "not run",
    }
}

pub fn basis(basis: Basis) -> &'static str {
    match basis {
        Basis::Proven => "proven",
        Basis::Judgement => "a model's judgement",
        Basis::AgentsWord => "the agent's word",
        Basis::Person => "a person's word",
    }
}

/// Follows a number of checks that passed.
pub fn resting_on(on: Basis) -> String {
    format!("{}{}", if on == Basis::Proven { "" } else { "on " }, basis(on))
}

pub fn line(evidence: &Evidence) -> String {
    let label = match (evidence.basis, evidence.outcome) {
        (_, Outcome::Waived) => " [overridden]".to_owned(),
        (Basis::Judgement, Outcome::Passed | Outcome::Failed)
        | (Basis::AgentsWord, Outcome::Passed) => {
            format!(" [{}]", basis(evidence.basis))
        }
        _ => String::new(),
    };
    format!(
        "{} {} — {}{label}",
        sign(evidence.outcome),
        one_line(&evidence.name, 160),
        one_line(&evidence.summary, 500)
    )
}

fn failure(evidence: &Evidence, detail: Detail) -> String {
    let named = evidence.missing.iter().take(detail.names);
    let mut lines = Vec::from_iter(named.map(|name| format!("- {}", one_line(name, 400))));
    let unnamed = evidence.missing_count.saturating_sub(lines.len() as u64);
    if unnamed > 0 && !lines.is_empty() {
        lines.push(format!("- and {unnamed} more"));
    }
    if detail.excerpts
        && let Some(excerpt) = &evidence.excerpt
    {
        lines.push(indent(&plain(excerpt), "| "));
    }
    lines.extend(evidence.log.iter().map(|log| format!("Full output: {log}")));
    lines.extend(evidence.advice.iter().map(|advice| one_line(advice, 900)));
    [line(evidence), indent(&lines.join("\n"), "    ")].join("\n").trim_end().to_owned()
}

pub fn breaches(breaches: &[Breach]) -> Vec<String> {
    let mut protected = Vec::new();
    let mut outside = Vec::new();
    let mut overruns = Vec::new();
    for breach in breaches {
        match breach {
            Breach::Stray { path, kind: StrayKind::Protected, .. } => protected.push(path),
            Breach::Stray { path, kind: StrayKind::OutsideScope, .. } => outside.push(path),
            Breach::TooManyFiles { limit, found } => overruns.push((found, "files", limit)),
            Breach::TooManyLines { limit, found } => overruns.push((found, "lines", limit)),
        }
    }
    let mut lines = Vec::new();
    for (what, paths) in
        [("protected files", protected), ("files outside this state's `write`", outside)]
    {
        if !paths.is_empty() {
            lines.push(format!("{what} were changed: {}", listed(paths)));
        }
    }
    for (found, what, limit) in overruns {
        lines.push(format!("{found} {what} were changed, and this state allows {limit}"));
    }
    lines
}

pub fn is_unmet(outcome: Outcome) -> bool {
    !outcome.holds() && outcome != Outcome::NotRun
}

/// What stands in the way, one entry after another; empty if nothing does.
pub fn lacking(verdict: &Verdict, detail: Detail) -> String {
    let faults = verdict.fault.iter().map(|fault| format!("? {}", clip(&plain(fault), 1000)));
    let breaches = breaches(&verdict.breaches).into_iter().map(|breach| format!("✗ {breach}"));
    let unmet = verdict.evidence.iter().filter(|found| is_unmet(found.outcome));
    join(faults.chain(breaches).chain(unmet.map(|found| failure(found, detail))), "\n")
}

/// The caveats and notes of its checks, each on one line.
pub fn remarks(verdict: &Verdict) -> indexmap::IndexSet<String> {
    let remarks =
        verdict.evidence.iter().flat_map(|found| found.caveats.iter().chain(&found.notes));
    remarks.map(|remark| one_line(remark, 600)).collect()
}

/// The whole verdict, under headings.
pub fn verdict(verdict: &Verdict, detail: Detail) -> String {
    let each = |outcomes: &[Outcome], describe: fn(&Evidence) -> String| {
        join(
            verdict.evidence.iter().filter(|found| outcomes.contains(&found.outcome)).map(describe),
            "\n",
        )
    };
    let parts = [
        ("Missing", lacking(verdict, detail)),
        ("Passed", each(&[Outcome::Passed, Outcome::Waived], line)),
        ("Skipped", each(&[Outcome::Skipped], line)),
        ("Only a warning", each(&[Outcome::Warned], |found| failure(found, Detail::BRIEF))),
        (
            "Not tried yet",
            each(&[Outcome::NotRun], |found| format!("- {}", one_line(&found.name, 160))),
        ),
    ];
    join(parts.map(|(heading, body)| headed(heading, &body)), "\n")
}

pub fn headed(heading: &str, body: &str) -> Option<String> {
    (!body.is_empty()).then(|| format!("{heading}:\n{}", indent(body, "  ")))
}
