//! A verdict in words: what passed, and exactly what is missing.

use super::text::{clip, indent, listed, one_line, plain};
use crate::rules::run::{Basis, Breach, Evidence, Outcome, StrayKind, Verdict};

/// How much of each failure there is room for.
#[derive(Clone, Copy)]
pub struct Detail {
    pub names: usize,
    pub excerpts: bool,
}

impl Detail {
    pub const FULL: Self = Self { names: 40, excerpts: true };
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
    let mut lines: Vec<String> = evidence
        .missing
        .iter()
        .take(detail.names)
        .map(|name| format!("- {}", one_line(name, 400)))
        .collect();
    let unnamed = evidence.missing_count.saturating_sub(lines.len() as u64);
    if unnamed > 0 && !lines.is_empty() {
        lines.push(format!("- and {unnamed} more"));
    }
    if let Some(excerpt) = evidence.excerpt.as_ref().filter(|_| detail.excerpts) {
        lines.push(indent(&plain(excerpt), "| "));
    }
    lines.extend(evidence.log.iter().map(|log| format!("Full output: {log}")));
    lines.extend(evidence.advice.iter().map(|advice| one_line(advice, 900)));
    [line(evidence), indent(&lines.join("\n"), "    ")].join("\n").trim_end().to_owned()
}

pub fn breaches(breaches: &[Breach]) -> Vec<String> {
    let strays = |wanted| -> Vec<&str> {
        let paths = breaches.iter().filter_map(|breach| match breach {
            Breach::Stray { path, kind, .. } if *kind == wanted => Some(path.as_str()),
            _ => None,
        });
        paths.collect()
    };
    let kinds = [
        (StrayKind::Protected, "protected files were changed"),
        (StrayKind::OutsideScope, "files outside this state's `write` were changed"),
    ];
    let strays = kinds
        .into_iter()
        .map(|(kind, what)| (strays(kind), what))
        .filter(|(paths, _)| !paths.is_empty());
    let overruns = breaches.iter().filter_map(|breach| match breach {
        Breach::TooManyFiles { limit, found } => {
            Some(format!("{found} files were changed, and this state allows {limit}"))
        }
        Breach::TooManyLines { limit, found } => {
            Some(format!("{found} lines were changed, and this state allows {limit}"))
        }
        Breach::Stray { .. } => None,
    });
    strays.map(|(paths, what)| format!("{what}: {}", listed(paths))).chain(overruns).collect()
}

/// What stands in the way, one entry after another; empty if nothing does.
pub fn lacking(verdict: &Verdict, detail: Detail) -> String {
    let faults = verdict.fault.iter().map(|fault| format!("? {}", clip(&plain(fault), 1000)));
    let breaches = breaches(&verdict.breaches).into_iter().map(|breach| format!("✗ {breach}"));
    let unmet = verdict
        .evidence
        .iter()
        .filter(|evidence| !evidence.outcome.holds() && evidence.outcome != Outcome::NotRun);
    faults
        .chain(breaches)
        .chain(unmet.map(|evidence| failure(evidence, detail)))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The caveats and notes of its checks, each on one line.
pub fn remarks(verdict: &Verdict) -> Vec<String> {
    let remarks =
        verdict.evidence.iter().flat_map(|evidence| evidence.caveats.iter().chain(&evidence.notes));
    remarks
        .map(|remark| one_line(remark, 600))
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .collect()
}

/// The whole verdict, under headings.
pub fn verdict(verdict: &Verdict, detail: Detail) -> String {
    let held = verdict
        .evidence
        .iter()
        .filter(|evidence| matches!(evidence.outcome, Outcome::Passed | Outcome::Waived));
    let parts = [
        ("Missing", lacking(verdict, detail)),
        ("Passed", held.map(line).collect::<Vec<_>>().join("\n")),
        ("Skipped", verdict.with(Outcome::Skipped).map(line).collect::<Vec<_>>().join("\n")),
        (
            "Only a warning",
            verdict
                .with(Outcome::Warned)
                .map(|found| failure(found, Detail::BRIEF))
                .collect::<Vec<_>>()
                .join("\n"),
        ),
        (
            "Not tried yet",
            verdict
                .with(Outcome::NotRun)
                .map(|evidence| format!("- {}", one_line(&evidence.name, 160)))
                .collect::<Vec<_>>()
                .join("\n"),
        ),
    ];
    let parts = parts.into_iter().filter(|(_, body)| !body.is_empty());
    parts
        .map(|(heading, body)| format!("{heading}:\n{}", indent(&body, "  ")))
        .collect::<Vec<_>>()
        .join("\n")
}
