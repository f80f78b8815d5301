//! Printing. Colour follows the terminal and `NO_COLOR`, and a closed pipe is no error.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use camino::Utf8Path;

use crate::project::system::secrets;
use crate::report::text::plain;

/// Text for a person. Whatever it quotes cannot act on the terminal, and shows no secret.
pub fn say(text: &str) {
    writeln!(anstream::stdout(), "{}", paint(&secrets::mask(text))).ok();
}

/// For an agent, which needs the very values that a failed test shows.
pub fn say_unmasked(text: &str) {
    writeln!(anstream::stdout(), "{}", paint(text)).ok();
}

pub fn complain(text: &str) {
    writeln!(anstream::stderr(), "{}", paint(&secrets::mask(text))).ok();
}

/// Data for a program, exactly as it is.
pub fn emit(bytes: &[u8]) {
    std::io::stdout().lock().write_all(bytes).ok();
}

pub fn emit_json(value: &impl serde::Serialize) -> Result<()> {
    emit((serde_json::to_string_pretty(&secrets::masked_json(value)?)? + "\n").as_bytes());
    Ok(())
}

pub fn emit_to(file: Option<&Utf8Path>, text: &str) -> Result<()> {
    match file {
        Some(file) => std::fs::write(file, text).with_context(|| format!("cannot write {file}")),
        None => {
            emit(text.as_bytes());
            Ok(())
        }
    }
}

/// Colours a line by the word or sign that it starts with.
fn paint(text: &str) -> String {
    let colours = [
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
            ][..],
        ),
        (AnsiColor::Green, &["✓", "agnt: accepted"]),
        (AnsiColor::Red, &["✗", "error:", "agnt: rejected", "agnt: cancelled"]),
        (AnsiColor::Cyan, &["agent>", "user>"]),
    ];
    let line = |line: &str| {
        let found = colours.iter().find_map(|(colour, signs)| {
            Some((*colour, *signs.iter().find(|sign| line.trim_start().starts_with(**sign))?))
        });
        found.map_or_else(
            || line.to_owned(),
            |(colour, sign)| {
                let style = Style::new().fg_color(Some(colour.into())).bold();
                line.replacen(sign, &format!("{style}{sign}{style:#}"), 1)
            },
        )
    };
    plain(text).split('\n').map(line).collect::<Vec<_>>().join("\n")
}
