//! What `agnt run` shows while it works: a live line, plain lines, or JSON Lines.

use std::io::Write;
use std::time::Instant;

use serde_json::json;

use super::live::LiveLine;
use crate::project::store::Held;
use crate::project::system::{self, secrets};
use crate::report::summary::describe;
use crate::report::text::one_line;
use crate::report::{brief, evidence, steps};
use crate::rules::run::{Entry, Outcome, Record, Run};
use crate::rules::workflow::Span;

pub enum Update<'a> {
    Working(&'a str),
    Retrying { why: &'a str, pause: Span },
    Checking(&'a str),
    Logged(&'a Entry),
}

pub trait Progress: Sync {
    fn tell(&self, held: &Held, update: Update);

    /// For what happens before there is a run.
    fn remark(&self, text: &str) {
        writeln!(std::io::stderr(), "{}", secrets::mask(text)).ok();
    }

    /// Clears whatever is drawn, before something else is printed.
    fn rest(&self) {}
}

/// One line for each thing that happens, on stderr; on a terminal, above a line that stays live.
pub struct Lines {
    began: Instant,
    prefix: String,
    live: Option<LiveLine>,
}

/// One object a line, on stdout.
pub struct JsonLines;

impl Lines {
    pub fn plain(prefix: String) -> Self {
        Self { began: Instant::now(), prefix, live: None }
    }

    pub fn live() -> Self {
        Self { live: Some(LiveLine::new()), ..Self::plain(String::new()) }
    }

    fn print(&self, text: &str) {
        let line = format!("{} {}{}", clock(self.began), self.prefix, secrets::mask(text));
        match &self.live {
            Some(live) => live.print_above(&line),
            None => drop(writeln!(std::io::stderr(), "{line}")),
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

impl Progress for Lines {
    fn tell(&self, Held { run, workflow, .. }: &Held, update: Update) {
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
            live.show(Some(secrets::mask(&format!(
                "{} · {doing}",
                brief::pipeline(workflow, run)
            ))));
        }
    }

    fn remark(&self, text: &str) {
        self.print(text);
    }

    fn rest(&self) {
        self.live.iter().for_each(|live| live.show(None));
    }
}

impl Progress for JsonLines {
    fn tell(&self, Held { run, .. }: &Held, update: Update) {
        let state = &run.current_state;
        let time = system::now();
        let mut line = match update {
            Update::Working(agent) => {
                json!({ "time": time, "event": "agent_started", "state": state, "attempt": attempt(run), "agent": agent })
            }
            Update::Retrying { why, pause } => {
                json!({ "time": time, "event": "agent_retrying", "state": state, "error": why, "pause_ms": pause.0.as_millis() })
            }
            Update::Checking(name) => {
                json!({ "time": time, "event": "check_started", "check": name })
            }
            Update::Logged(event) => json!(event),
        };
        line["run"] = run.id.as_str().into();
        secrets::masked_json(&line)
            .ok()
            .and_then(|line| writeln!(std::io::stdout().lock(), "{line}").ok());
    }
}
