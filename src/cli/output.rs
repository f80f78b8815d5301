//! Printing. Colour follows the terminal and `NO_COLOR`, and a closed pipe is no error.

use std::io::Write;

use anstyle::AnsiColor;
use anyhow::{Context, Result};
use camino::Utf8PathBuf;

use crate::project::system::secrets;
use crate::report::text::plain;

/// By the word or sign that a line starts with.
const COLOURS: [(AnsiColor, &[&str]); 4] = [
    (
        AnsiColor::Yellow,
        &[
            "agnt: accepted,",
            "agnt: escalated",
            "agnt: blocked",
            "agnt: undetermined",
            "agnt: paused",
            "warning:",
            "? ",
            "! ",
        ],
    ),
    (AnsiColor::Green, &["✓", "agnt: accepted"]),
    (AnsiColor::Red, &["✗", "error:", "agnt: rejected", "agnt: cancelled"]),
    (AnsiColor::Cyan, &["agent>", "user>"]),
];

/// Text for a person. Whatever it quotes cannot act on the terminal, and shows no secret.
pub fn say(text: &str) {
    say_unmasked(&secrets::mask(text));
}

/// For an agent, which needs the very values that a failed test shows.
pub fn say_unmasked(text: &str) {
    writeln!(anstream::stdout(), "{}", paint(text)).ok();
}

pub fn complain(text: &str) {
    writeln!(anstream::stderr(), "{}", paint(&secrets::mask(text))).ok();
}

pub fn warn(text: &str) {
    complain(&format!("warning: {text}"));
}

pub fn error(error: &anyhow::Error) {
    complain(&format!("error: {error:#}"));
}

/// Data for a program, exactly as it is.
pub fn emit(bytes: &[u8]) {
    std::io::stdout().lock().write_all(bytes).ok();
}

pub fn emit_json(value: &impl serde::Serialize) -> Result<()> {
    emit((serde_json::to_string_pretty(&secrets::masked_json(value)?)? + "\n").as_bytes());
    Ok(())
}

#[derive(clap::Args)]
pub struct Destination {
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<Utf8PathBuf>,
}

impl Destination {
    /// The format that the file's ending names.
    pub fn format<F: clap::ValueEnum>(&self) -> Option<F> {
        F::from_str(self.output.as_ref()?.extension()?, true).ok()
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let Some(file) = &self.output else {
            emit(text.as_bytes());
            return Ok(());
        };
        std::fs::write(file, text).with_context(|| format!("cannot write {file}"))
    }
}

fn paint(text: &str) -> String {
    plain(text).split('\n').map(paint_line).collect::<Vec<_>>().join("\n")
}

fn paint_line(line: &str) -> String {
    for (colour, signs) in COLOURS {
        if let Some(sign) = signs.iter().find(|sign| line.trim_start().starts_with(**sign)) {
            let style = colour.on_default().bold();
            return line.replacen(sign, &format!("{style}{sign}{style:#}"), 1);
        }
    }
    line.to_owned()
}
