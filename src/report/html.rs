//! The report as one HTML file, with no script and no request.

use askama::Template;
use askama::filters::Safe;
use jiff::Timestamp;

use super::checks::CheckRow;
use super::evidence::{basis, outcome, sign};
use super::graph::Graph;
use super::summary::{Moment, Report, Tone, capital, code_spans};
use super::svg;
use super::text::{one_line, plain, short};
use crate::run::{Outcome, Status};
use crate::workflow::Span;

/// A long run's timeline is cut from the front, since its end explains the verdict.
const MOST_MOMENTS: usize = 500;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report<'a>,
    graph: Safe<String>,
    moments: &'a [Moment],
}

pub fn report(report: &Report, graph: &Graph) -> askama::Result<String> {
    let moments = &report.timeline[report.timeline.len().saturating_sub(MOST_MOMENTS)..];
    let page = Page { report, graph: Safe(svg::draw(graph)), moments }.render()?;
    // The template escapes markup, but a character that turns text round needs no markup.
    Ok(plain(&page.replace("\r\n", "\n")) + "\n")
}

/// Text that stays text in HTML and XML, between tags or in a quoted attribute.
pub fn markup(text: &str) -> String {
    let mut escaped = String::new();
    for c in plain(text).chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            // XML forbids these two, even as entities.
            '\u{FFFE}' | '\u{FFFF}' => escaped.push('\u{FFFD}'),
            _ => escaped.push(c),
        }
    }
    escaped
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

    fn by_state(&self) -> impl Iterator<Item = &[CheckRow<'_>]> {
        self.report.checks.chunk_by(|one, other| one.state == other.state)
    }

    fn sections(&self) -> [(&'static str, &[String]); 3] {
        let report = self.report;
        [("Process", &report.process), ("Blockers", &report.blockers), ("Side effects", &report.side_effects)]
    }

    fn length(&self) -> Option<Span> {
        let end = self.report.ended.or(self.report.timeline.last().map(|moment| moment.time))?;
        end.duration_since(self.report.started).try_into().ok().map(Span)
    }

    /// The date too, once it is no longer the day on which the run began.
    fn clock(&self, time: &Timestamp) -> String {
        let day = |time: &Timestamp| time.strftime("%F").to_string();
        time.strftime(if day(time) == day(&self.report.started) { "%T" } else { "%F %T" }).to_string()
    }

    fn stored_clock(&self, time: &str) -> String {
        time.parse().map_or_else(|_| one_line(time, 40), |time| self.clock(&time))
    }
}

fn prose(text: &str) -> Safe<String> {
    let piece = |(piece, is_code)| if is_code { format!("<code>{}</code>", markup(piece)) } else { markup(piece) };
    Safe(code_spans(text).into_iter().map(piece).collect())
}

fn first_line(text: &str) -> Option<&str> {
    text.lines().next()
}

fn sentence(text: &str) -> Safe<String> {
    prose(&capital(text))
}

fn date(time: &Timestamp) -> String {
    time.strftime("%F %T UTC").to_string()
}

/// A passed check is known by what it rests on; "proven" must never stand beside any other.
fn badge(row: &CheckRow) -> &'static str {
    if row.outcome == Outcome::Passed { basis(row.basis) } else { outcome(row.outcome) }
}
