//! `agnt doctor`.

use anyhow::Result;
use serde_json::json;

use super::{ExitCode, FAILURE, SUCCESS, output};
use crate::engine::doctor;
use crate::hosts::doctor::{Finding, Level};
use crate::report::text::{count, indent};

/// Find out why agnt might not be enforcing anything here; exits 1 on a fault
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  agnt doctor\n  agnt doctor --json")]
pub struct Arguments {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        let findings = doctor::examine(&super::project_or_checkout()?)?;
        let is_sound = findings.iter().all(|finding| finding.level != Level::Fault);
        match self.json {
            true => output::emit_json(&json!({ "ok": is_sound, "findings": findings }))?,
            false => output::say(&describe(&findings)),
        }
        Ok(if is_sound { SUCCESS } else { FAILURE })
    }
}

fn describe(findings: &[Finding]) -> String {
    let total = |level| findings.iter().filter(|finding| finding.level == level).count();
    let verdict = match (total(Level::Fault), total(Level::Warning)) {
        (0, 0) => "Nothing is wrong.".to_owned(),
        (0, warnings) => format!("No faults, {}.", count(warnings, "warning")),
        (faults, warnings) => {
            format!("{}, {}.", count(faults, "fault"), count(warnings, "warning"))
        }
    };
    format!("{}\n{verdict}", findings.iter().map(line).collect::<String>())
}

fn line(Finding { level, subject, text, cure }: &Finding) -> String {
    let sign = match level {
        Level::Ok => '✓',
        Level::Warning => '!',
        Level::Fault => '✗',
    };
    let cure = cure.as_ref().map_or(String::new(), |cure| format!("\n    Cure: {cure}"));
    format!("{sign} {subject}: {}{cure}\n", indent(text, "    ").trim_start())
}
