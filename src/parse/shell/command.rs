//! One simple command and what it does.

use super::groups::Group;
use super::programs::GitStep;
use super::runners;
use super::value::Value;

#[derive(Debug, Clone)]
pub struct Command {
    /// For messages: the command roughly as written, on one short line.
    pub text: String,
    /// The program's base name and its arguments, without quotes, wrappers or git's global
    /// options. Empty for a bare redirect or assignment.
    pub words: Vec<String>,
    /// What the program itself does, apart from redirects.
    pub effect: Effect,
    /// Files written, by redirects and by the program.
    pub writes: Vec<Target>,
    pub groups: Vec<Group>,
    /// Its part in a push.
    pub git: Option<GitStep>,
    pub(super) origin: Origin,
}

/// What `words` leaves out, and allow lists, deny lists and checks still need.
#[derive(Debug, Clone, Default)]
pub(super) struct Origin {
    /// Every word as it stood, from the assignments on.
    pub written: Vec<String>,
    /// The program with its folder, unless that is one of the system's.
    pub program: String,
    pub wrappers: Vec<String>,
    /// Something in front of the program (`sudo`, `PATH=`, `git -c`) changes what it would do.
    pub is_altered: bool,
    /// The script file that it runs, from the line's own directory.
    pub script: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Reads,
    Writes,
    Opaque,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Changes nothing but the command's targets.
    WritesFiles,
    /// A known tool that rewrites files of its own choosing.
    WritesProject,
    /// Changes `.git`, and no files but the command's targets.
    WritesRepository,
    WritesRemote,
    /// Runs code that cannot be judged from the line.
    Opaque,
}

/// Paths are absolute, start with `~/`, or are relative to the directory in which the line starts.
/// `..` is left in, since only the file system knows where it leads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    File(String),
    /// This path and whatever is or will be under it.
    Tree(String),
    /// Only an empty folder is made or removed.
    Folder(String),
    /// `path/name` if `path` is an existing folder, else `path` itself.
    Into {
        path: String,
        name: String,
    },
    /// An unquoted shell glob.
    Glob(String),
    /// Plainly a temporary place.
    Scratch,
    /// The text that could not be told.
    Unknown(String),
}

impl Command {
    pub fn class(&self) -> Class {
        match self.effect {
            Effect::Reads if self.writes.is_empty() => Class::Reads,
            Effect::Opaque if self.writes.is_empty() => Class::Opaque,
            _ => Class::Writes,
        }
    }

    /// The program's base name, or nothing.
    pub fn name(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// Its own words with the program's folder, and then those of each command that it starts.
    pub fn layers(&self) -> Vec<Vec<&str>> {
        let words = self.words.iter().skip(1).map(String::as_str);
        let words: Vec<&str> = [self.origin.program.as_str()].into_iter().chain(words).collect();
        let values = self.values();
        runners::handed_on(&values)
            .map(|layer| words[words.len() - layer.len()..].to_vec())
            .collect()
    }

    pub(super) fn values(&self) -> Vec<Value> {
        self.words.iter().map(Value::literal).collect()
    }

    /// A command with no program of its own, such as an assignment or a loop's redirect.
    pub(super) fn bare(text: String, effect: Effect, writes: Vec<Target>) -> Self {
        Self {
            text,
            words: Vec::new(),
            effect,
            writes,
            groups: Vec::new(),
            git: None,
            origin: Origin::default(),
        }
    }
}

/// Joins pieces of source into one line that is short enough for a message.
pub(super) fn excerpt<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    const WIDTH: usize = 120;
    let mut characters = pieces
        .into_iter()
        .flat_map(str::split_whitespace)
        .flat_map(|word| [' '].into_iter().chain(word.chars()))
        .skip(1)
        .map(|c| if c.is_control() { '?' } else { c });
    let mut text: String = characters.by_ref().take(WIDTH).collect();
    if characters.next().is_some() {
        text.pop();
        text.push('…');
    }
    text
}
