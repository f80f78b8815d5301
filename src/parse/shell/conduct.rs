//! Which of the commands that only check may run at the same time.

use super::command::{Command, Effect, Target};
use super::table::lists;
use super::tools::{Job, Tool};

/// Their linters compile the project, in the folder that its tests use.
const BUILT_TO_LINT: &str = "JVM .NET Elixir";
const OPENING_NO_FILE: &str = ": true false sleep echo printf exit set cd export";

/// A line has the last of these that any of its commands has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conduct {
    /// It has a copy of the project to itself.
    InCopy,
    /// It needs only the sources, and leaves nothing that another could use.
    Apart,
    /// It may read a report of the tests.
    ReadsFiles,
    /// It may write compiled code.
    Emits,
    /// It runs the project's code, which may use a port, a database, or what was compiled.
    Tests,
    Alone,
}

impl Conduct {
    /// Whether it keeps its place behind a command that is written before it.
    pub fn waits_for(self, earlier: Self) -> bool {
        match (self, earlier) {
            (Self::Alone, _) | (_, Self::Alone) => true,
            (Self::InCopy, _) | (_, Self::InCopy) => false,
            // A type-checker or a linter reads the types of the packages that it imports.
            (_, Self::Emits) => true,
            (Self::Apart, _) | (_, Self::Apart) => false,
            (Self::ReadsFiles, Self::ReadsFiles) | (Self::Emits, Self::Tests) => false,
            _ => true,
        }
    }
}

impl Command {
    /// None if neither its effect nor its tools tell, as for a script.
    pub fn conduct(&self) -> Option<Conduct> {
        if self.writes.iter().any(|target| *target != Target::Scratch) {
            return Some(Conduct::Alone);
        }
        let of_tools = self.tools().iter().filter_map(|tool| self.conduct_of(tool)).max();
        of_tools.or(match self.effect {
            Effect::Reads if self.opens_no_file() => Some(Conduct::Apart),
            Effect::Reads => Some(Conduct::ReadsFiles),
            Effect::WritesFiles => Some(Conduct::Alone),
            _ => None,
        })
    }

    fn conduct_of(&self, tool: &Tool) -> Option<Conduct> {
        let may_emit = self.words.iter().any(|word| word.ends_with("tsc") || word == "tsgo")
            && !self.words.iter().any(|word| word == "--noEmit");
        Some(match tool.job {
            // It may take the app for its own server.
            Job::Browser => Conduct::Alone,
            Job::Tests => Conduct::Tests,
            _ if lists(BUILT_TO_LINT, tool.language) => Conduct::Tests,
            Job::Types if may_emit => Conduct::Emits,
            Job::Types | Job::Lint | Job::Format => Conduct::Apart,
            _ => return None,
        })
    }

    fn opens_no_file(&self) -> bool {
        let compares_text = lists("test [", self.name())
            && self.words.get(1).is_some_and(|first| lists("-z -n", first));
        self.words.is_empty() || lists(OPENING_NO_FILE, self.name()) || compares_text
    }
}
