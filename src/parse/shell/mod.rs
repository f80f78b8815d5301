//! A shell line → its simple commands and their effects.
//!
//! `syntax` builds a tree, `walk` follows it as the shell would, and `programs` knows what each
//! program does with its arguments. Whatever none of them can vouch for is [`Effect::Opaque`].
//! `tools` is the table of runners, linters, builds and servers, and `purpose` asks it.
//! Nothing here touches files, processes or the clock.

mod checks;
mod command;
mod conduct;
mod databases;
mod groups;
mod limits;
mod matching;
mod mcp;
mod options;
mod place;
mod powershell;
mod programs;
mod purpose;
mod runners;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod tools;
mod value;
mod walk;

pub use self::checks::{may_hide_a_failure, no_op, scripts};
pub use self::command::{Class, Command, Effect, Target};
pub use self::conduct::Conduct;
pub use self::groups::Group;
#[cfg(test)]
use self::limits::MAX_DEPTH;
pub use self::limits::{MAX_BYTES, Unreadable};
pub use self::programs::{GitAction, GitStep, JjAction, JjSource, Push, Refspec, patch_paths};
pub use self::purpose::{Topic, is_a_check, starts_tests};
pub use self::tools::{Job, Tool, runner_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Bash,
    PowerShell,
}

#[derive(Debug, Clone)]
pub struct Line {
    /// Every simple command that may run, however deeply it is nested.
    pub commands: Vec<Command>,
    /// Exactly one simple command: no chain, pipe, redirect, substitution, background, `bash -c`
    /// or assignment prefix.
    pub is_simple: bool,
}

impl Line {
    pub fn only_reads(&self) -> bool {
        self.commands.iter().all(|command| command.class() == Class::Reads)
    }
}

/// Finds the commands of a line and what each of them does.
pub fn analyse(line: &str, dialect: Dialect) -> Result<Line, Unreadable> {
    if line.len() > MAX_BYTES {
        return Err(Unreadable::TooLong);
    }
    if line.contains(value::HOLE) {
        return Err(Unreadable::Syntax("it holds a NUL byte".into()));
    }
    match dialect {
        Dialect::Bash => walk::line(line),
        Dialect::PowerShell => powershell::line(line),
    }
}

/// Whether a line can be read, and each of its commands is so.
pub fn each_command(line: &str, holds: impl Fn(&Command) -> bool) -> bool {
    analyse(line, Dialect::Bash).is_ok_and(|line| line.commands.iter().all(holds))
}

/// Whether a line is known to change nothing.
pub fn only_reads(line: &str, dialect: Dialect) -> bool {
    analyse(line, dialect).is_ok_and(|line| line.only_reads())
}

/// Its `git merge` and `git pull` commands.
pub fn merges(line: &str, dialect: Dialect) -> Vec<Command> {
    // Every tool call asks this, and most need not be parsed for it.
    if !line.contains("merge") && !line.contains("pull") {
        return Vec::new();
    }
    let mut commands = analyse(line, dialect).map(|line| line.commands).unwrap_or_default();
    commands.retain(|command| command.resembles("git merge") || command.resembles("git pull"));
    commands
}

/// The commands of one line of a script or a recipe, which may be no whole statement, or have
/// make's own syntax. What cannot be read is left out, so this never shows that a line is harmless.
pub fn commands_in(line: &str) -> Vec<Command> {
    let read = |text: &str| analyse(text, Dialect::Bash).map(|line| line.commands);
    let read_piece = |piece: &str| {
        let words = piece.split_whitespace();
        let words = words.skip_while(|word| table::lists("if elif then else while do ! {", word));
        let piece = words.collect::<Vec<_>>().join(" ");
        read(&piece).or_else(|_| read(&piece.replace(['"', '\'', '`', '(', ')'], " ")))
    };
    read(line).unwrap_or_else(|_| {
        let pieces = line.split([';', '|']).flat_map(|piece| piece.split("&&"));
        pieces.flat_map(read_piece).flatten().collect()
    })
}

/// One word, quoted for sh only when it needs it.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:,+@%".contains(c);
    // `--key=value` is safe anywhere, but `key=value` in first place would be an assignment.
    let is_safe = |c: char| is_plain(c) || (c == '=' && word.starts_with('-'));
    if !word.is_empty() && word.chars().all(is_safe) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
