//! The `reviewers` check: one fresh process per lens, merged by code alone.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde::Deserialize;

use crate::gate::model::{self, Question};
use crate::gate::{Context, Finding};
use crate::hosts::headless::Role;
use crate::report::prompt;
use crate::report::text::count;
use crate::rules::workflow::{Check, Span};

#[derive(Deserialize)]
struct Review {
    findings: Vec<Written>,
}

#[derive(Deserialize)]
struct Written {
    file: String,
    line: Option<u64>,
    severity: String,
    text: String,
}

/// Ordered as it is shown.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Remark {
    severity: Severity,
    file: String,
    line: Option<u64>,
    text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Severity {
    Blocking,
    Minor,
}

pub fn check(
    context: &Context,
    check: &Check,
    lenses: &[String],
    timeout: Span,
) -> Result<Finding> {
    let dossier = model::dossier(context, check)?;
    let questions = lenses.iter().map(|lens| Question {
        role: Role::Reviewer { lens },
        prompt: prompt::reviewer(lens, &dossier),
    });
    let answers = model::ask(context, check, None, &Vec::from_iter(questions), timeout)?
        .of_unchanged_tree(context)?;
    let reviews =
        lenses.iter().map(String::as_str).zip(answers.texts.into_iter().map(|text| read(&text?)));
    Ok(Finding { log: Some(answers.log), ..merge(reviews.collect()) })
}

fn read(text: &str) -> Result<Vec<Remark>> {
    let remark = |written: Written| {
        let severity = match written.severity.trim().to_lowercase().as_str() {
            "blocking" | "blocker" | "critical" | "high" | "major" | "error" => Severity::Blocking,
            "minor" | "medium" | "low" | "nit" | "note" | "info" | "warning" | "suggestion"
            | "non-blocking" => Severity::Minor,
            other => bail!("it gave the unknown severity `{other}`"),
        };
        if written.text.trim().is_empty() {
            bail!("it gave a finding with no text");
        }
        Ok(Remark {
            severity,
            file: written.file.trim().trim_start_matches("./").to_owned(),
            line: written.line,
            text: written.text.trim().to_owned(),
        })
    };
    model::extract::<Review>(text, "findings")?.findings.into_iter().map(remark).collect()
}

fn merge(reviews: Vec<(&str, Result<Vec<Remark>>)>) -> Finding {
    let reviewers = count(reviews.len(), "reviewer");
    let mut merged = BTreeMap::<Remark, BTreeSet<&str>>::new();
    let mut unusable = BTreeSet::new();
    for (lens, review) in reviews {
        match review {
            Ok(remarks) => remarks
                .into_iter()
                .for_each(|remark| merged.entry(remark).or_default().extend([lens])),
            Err(why) => unusable.extend([format!("the reviewer for {lens}: {why:#}")]),
        }
    }
    let shown = |wanted| -> Vec<String> {
        let show = |(remark, lenses): (&Remark, &BTreeSet<&str>)| {
            let line = remark.line.map_or(String::new(), |line| format!(":{line}"));
            format!(
                "{}{line}: {} ({})",
                remark.file,
                remark.text,
                Vec::from_iter(lenses.iter().copied()).join(", ")
            )
        };
        merged.iter().filter(|(remark, _)| remark.severity == wanted).map(show).collect()
    };
    let blocking = shown(Severity::Blocking);
    let finding = if !blocking.is_empty() {
        Finding::failed(count(blocking.len(), "blocking finding"))
            .lacking(blocking)
            .advise(
                "Fix each. If one is mistaken, say why in .agnt/work/review.md, which the next \
                 round reads.",
            )
            .noting(unusable)
    } else if !unusable.is_empty() {
        Finding::undetermined("a reviewer gave no usable answer")
            .lacking(unusable)
            .advise("The next gate asks again.")
    } else {
        Finding::passed(format!("{reviewers} found nothing blocking"))
    };
    finding.noting(shown(Severity::Minor).into_iter().map(|remark| format!("minor: {remark}")))
}
