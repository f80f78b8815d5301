//! What `agnt run` shows while it works: a live line, plain lines, or JSON Lines.

use std::io::{IsTerminal, Write};
use std::time::Instant;

use serde_json::json;

use super::live::LiveLine;
use crate::project::store::Held;
use crate::project::system::{self, secrets};
use crate::report::event::describe;
use crate::report::text::one_line;
use crate::report::{brief, evidence, steps};
use crate::rules::run::{Entry, Outcome, Record, Run};
use crate::rules::workflow::Span;

pub(super) enum Update<'a> {
    Working(&'a str),
    Retrying { why: &'a str, pause: Span },
    Checking(&'a str),
    Logged(&'a Entry),
}

/// One line for each thing that happens: on stderr, or as a JSON object on stdout.
pub struct Progress {
    is_json: bool,
    began: Instant,
    prefix: String,
    /// On a terminal, the lines are printed above this.
    live: Option<LiveLine>,
}

impl Progress {
    pub fn new(is_json: bool) -> Self {
        let live = (!is_json && std::io::stderr().is_terminal()).then(LiveLine::new);
        Self { is_json, began: Instant::now(), prefix: String::new(), live }
    }

    /// For one of several tasks that run side by side.
    pub(super) fn of_task(is_json: bool, number: usize) -> Self {
        Self { is_json, began: Instant::now(), prefix: format!("#{number} "), live: None }
    }

    /// Clears whatever is drawn, before something else is printed.
    pub fn rest(&self) {
        self.live.iter().for_each(|live| live.show(None));
    }

    pub(super) fn print(&self, text: &str) {
        let mut line = secrets::mask(text);
        if !self.is_json {
            line = format!("{} {}{line}", clock(self.began), self.prefix);
        }
        match &self.live {
            Some(live) => live.print_above(&line),
            None => drop(writeln!(std::io::stderr(), "{line}")),
        }
    }

    pub(super) fn tell(&self, Held { run, workflow, .. }: &Held, update: Update) {
        if self.is_json {
            return print_json(run, update);
        }
        let state = one_line(&run.current_state, 60);
        let mut doing = match update {
            Update::Working(agent) => match &run.job.portion {
                Some(portion) => {
                    format!("{state}: {agent} is working on steps {}", steps::numbers(portion))
                }
                None => format!("{state}, attempt {}: {agent} is working", attempt(run)),
            },
            Update::Retrying { why, pause } => {
                format!("{state}: {}; trying again in {pause}", one_line(why, 200))
            }
            Update::Checking(name) => format!("checking {}", one_line(name, 200)),
            Update::Logged(event) => return self.print_record(&event.record),
        };
        if run.spent.total_cost_usd > 0.0 {
            doing += &format!(" (${:.2} so far)", run.spent.total_cost_usd);
        }
        if self.live.is_none() || !matches!(update, Update::Checking(_)) {
            self.print(&doing);
        }
        if let Some(live) = &self.live {
            let line = format!("{} · {doing}", brief::pipeline(workflow, run));
            live.show(Some(secrets::mask(&line)));
        }
    }

    fn print_record(&self, record: &Record) {
        match record {
            Record::Gate { verdict, .. } if !(verdict.last_look && verdict.proves([])) => {
                for tried in verdict.evidence.iter().filter(|it| it.outcome != Outcome::NotRun) {
                    self.print(&format!("  {}", evidence::line(tried)));
                }
                for breach in evidence::breaches(&verdict.breaches) {
                    self.print(&format!("  ✗ {breach}"));
                }
            }
            Record::Gate { .. }
            | Record::Moved { .. }
            | Record::Verb { .. }
            | Record::FileRestored { .. }
            | Record::Mishap { .. } => self.print(&describe(record)),
            _ => {}
        }
    }
}

pub(super) fn clock(began: Instant) -> String {
    let seconds = began.elapsed().as_secs();
    format!("{:02}:{:02}", seconds / 60, seconds % 60)
}

fn attempt(run: &Run) -> u32 {
    run.attempts.get(&run.current_state).copied().unwrap_or(0) + 1
}

fn print_json(run: &Run, update: Update) {
    let state = &run.current_state;
    let time = system::now();
    let mut line = match update {
        Update::Working(agent) => {
            json!({ "time": time, "event": "agent_started", "state": state, "attempt": attempt(run), "agent": agent })
        }
        Update::Retrying { why, pause } => {
            json!({ "time": time, "event": "agent_retrying", "state": state, "error": why, "pause_ms": pause.0.as_millis() })
        }
        Update::Checking(name) => json!({ "time": time, "event": "check_started", "check": name }),
        Update::Logged(event) => json!(event),
    };
    line["run"] = run.id.as_str().into();
    if let Ok(line) = secrets::masked_json(&line) {
        writeln!(std::io::stdout(), "{line}").ok();
    }
}
