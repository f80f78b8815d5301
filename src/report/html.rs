//! The report as one HTML file, with no script and no request.

use std::collections::BTreeMap;

use askama::Template;
use askama::filters::Safe;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;
use jiff::Timestamp;

use super::checks::CheckRow;
use super::evidence::{basis, outcome, sign};
use super::graph::Graph;
use super::runs::title_of;
use super::steps::{StepRow, by_urgency};
use super::summary::{Moment, Report, Tone, file_remark, views};
use super::text::{capital, code_spans, count, date, join, one_line, plain, short};
use super::{acceptance, svg};
use crate::rules::run::{ChangedFile, ItemStatus, Outcome, Status, View};
use crate::rules::workflow::Span;

/// A long run's timeline is cut from the front, since its end explains the verdict.
const MOST_MOMENTS: usize = 500;
/// More than this would push the caveats and the files out of sight.
const MOST_OPEN_STEPS: usize = 12;
const MOST_OPEN_FILES: usize = 12;
const MOST_FILES: usize = 1000;
/// A diff of up to this many changed lines stands open.
const SMALL_DIFF: u64 = 100;
const SHORT_TIMELINE: usize = 30;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report<'a>,
    graph: Safe<String>,
    moments: &'a [Moment],
    pictures: &'a Pictures,
}

/// JPEG files, by name.
pub type Pictures = BTreeMap<String, Vec<u8>>;

pub fn report(report: &Report, graph: &Graph, pictures: &Pictures) -> askama::Result<String> {
    let moments = &report.timeline[report.timeline.len().saturating_sub(MOST_MOMENTS)..];
    let page = Page { report, graph: Safe(svg::draw(graph)), moments, pictures }.render()?;
    // The template escapes markup, but a character that turns text round needs no markup.
    Ok(plain(&page.replace("\r\n", "\n")) + "\n")
}

/// Text that stays text in HTML and XML, between tags or in a quoted attribute.
pub fn markup(text: &str) -> String {
    let escaped = plain(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    // XML forbids the last two, even as entities.
    escaped.replace('"', "&quot;").replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}

impl Page<'_> {
    fn lead(&self) -> &'static str {
        match (self.report.status, self.report.tone) {
            (Status::Accepted, Tone::Good) => "Every check that was due holds on the final tree.",
            (Status::Accepted, _) => "The run reached its end, but the work is not fully proven.",
            (status, _) if status.is_live() => "The work is not verified yet.",
            _ => "The work is NOT verified.",
        }
    }

    /// The steps that stand open, and the rest. Those that need a reader's eye come first in that
    /// choice.
    fn steps(&self) -> (Vec<&StepRow>, Vec<&StepRow>) {
        let mut open = by_urgency(&self.report.steps);
        let urgent =
            open.iter().filter(|step| !matches!(step.tone(), Tone::Good | Tone::Plain)).count();
        let shown = match urgent {
            _ if open.len() <= MOST_OPEN_STEPS => open.len(),
            0 => MOST_OPEN_STEPS / 2,
            _ => urgent.min(MOST_OPEN_STEPS),
        };
        let rest = open.split_off(shown);
        (open, rest)
    }

    fn counts_steps(&self) -> bool {
        self.report.run.job.counted().next().is_some()
    }

    /// The badges beside the verdict: the section that each leads to, its tone and its text.
    fn links(&self) -> Vec<(&str, Tone, String)> {
        let Report { run, unmet, caveats, size, .. } = self.report;
        let job = &run.job;
        let mut links = Vec::new();
        let share = acceptance::share_of_steps(job);
        // A failed `steps` check gives the count just below.
        if self.counts_steps() && !unmet.iter().any(|line| line.contains(&format!("— {share}"))) {
            let tone = if job.held().count() == job.counted().count() {
                Tone::Good
            } else {
                Tone::Qualified
            };
            links.push(("steps", tone, share));
        }
        if let left @ 1.. = job.left_for_the_person().count() {
            links.push(("steps", Tone::Person, format!("{left} left for you")));
        }
        if let left @ 1.. =
            job.verification.iter().filter(|item| item.status == ItemStatus::Person).count()
        {
            links.push(("verification", Tone::Person, format!("{left} for you to try")));
        }
        if !caveats.is_empty() {
            links.push(("caveats", Tone::Qualified, count(caveats.len(), "caveat")));
        }
        links.extend(size.iter().map(|size| ("files", Tone::Plain, size.to_string())));
        links
    }

    fn title(&self) -> String {
        let task = self.report.task_within(60).unwrap_or_default();
        one_line(task.lines().next().unwrap_or(self.report.id), 60)
    }

    fn picture(&self, view: &View) -> Option<String> {
        Some(BASE64_STANDARD.encode(self.pictures.get(view.picture.as_ref()?)?))
    }

    fn files(&self) -> (&[ChangedFile], &[ChangedFile]) {
        let files = self.report.files.unwrap_or_default();
        files[..files.len().min(MOST_FILES)].split_at(MOST_OPEN_FILES.min(files.len()))
    }

    fn is_diff_small(&self) -> bool {
        self.report.size.as_ref().is_some_and(|size| size.added + size.removed <= SMALL_DIFF)
    }

    fn by_state(&self) -> impl Iterator<Item = &[CheckRow<'_>]> {
        self.report.checks.chunk_by(|one, other| one.state == other.state)
    }

    fn length(&self) -> Option<Span> {
        let end = self.report.ended.or(self.report.timeline.last().map(|moment| moment.time))?;
        end.duration_since(self.report.started).try_into().ok().map(Span)
    }

    /// The date too, once it is no longer the day on which the run began.
    fn clock(&self, time: &Timestamp) -> String {
        let day = |time: &Timestamp| time.strftime("%F").to_string();
        time.strftime(if day(time) == day(&self.report.started) { "%T" } else { "%F %T" })
            .to_string()
    }

    fn stored_clock(&self, time: &str) -> String {
        time.parse().map_or_else(|_| one_line(time, 40), |time| self.clock(&time))
    }
}

fn prose(text: &str) -> Safe<String> {
    let piece = |(piece, is_code)| {
        if is_code { format!("<code>{}</code>", markup(piece)) } else { markup(piece) }
    };
    Safe(code_spans(text).into_iter().map(piece).collect())
}

/// "78 more steps: 75 proven, 3 seen"
fn more_steps(steps: &[&StepRow]) -> String {
    let mut counts = IndexMap::<&str, usize>::new();
    for step in steps {
        *counts.entry(step.status.name()).or_default() += 1;
    }
    let counts = counts.iter().map(|(status, number)| format!("{number} {status}"));
    format!("{}: {}", count(steps.len(), "more step"), join(counts, ", "))
}

/// Beside `test: NAME`, the remark need not name the test again.
fn remark(remark: String, proof: &[String]) -> Safe<String> {
    let mut names = proof.iter().filter_map(|line| line.strip_prefix("test: "));
    prose(names.find_map(|name| remark.strip_prefix(name)?.strip_prefix(' ')).unwrap_or(&remark))
}

fn line_class(line: &str) -> &'static str {
    match line.as_bytes().first() {
        Some(b'+') => "added",
        Some(b'-') => "removed",
        Some(b'@') => "hunk",
        _ => "same",
    }
}

fn sentence(text: &str) -> Safe<String> {
    prose(&capital(text))
}

/// A passed check is known by what it rests on; "proven" must never stand beside any other.
fn badge(row: &CheckRow) -> &'static str {
    if row.outcome == Outcome::Passed { basis(row.basis) } else { outcome(row.outcome) }
}
