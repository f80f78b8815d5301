//! What each known program does with its arguments.
//!
//! To teach it a program, add the name to a table: `readers` for what only prints, `files` for what
//! changes the files it is given, `verbs` for a program with verbs, or the table of tools.

mod archives;
mod awk;
mod files;
mod formatters;
mod git;
mod jj;
mod network;
mod perl;
mod readers;
mod sed;
mod shipping;
mod sql;
mod verbs;

pub use self::files::patch_paths;
pub use self::jj::{JjAction, JjSource};
pub(super) use self::readers::asks_about_itself;
pub use self::shipping::{GitAction, GitStep, Push, Refspec};
pub use self::verbs::{operands, valued_options};

use super::command::{Effect, Target};
use super::options::Options;
use super::place::Place;
use super::runners;
use super::table::lists;
use super::value::{HOLE, Kind, Value, base_name};

/// Where a program is the one that its name promises.
const SYSTEM_FOLDERS: &str =
    "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin ~/.cargo/bin ~/.local/bin";

pub struct Verdict {
    pub effect: Effect,
    pub writes: Vec<Target>,
    pub exposure: Exposure,
    /// How many leading arguments are global options, to be left out of the command's words.
    pub skipped: usize,
    /// Those options make the program run something else.
    pub is_altered: bool,
    pub git: Option<GitStep>,
}

/// How far a verdict rests on unknown values being mere data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    None,
    /// One of them could be an option that writes.
    Options,
    /// One of them is part of a script.
    Code,
}

impl Verdict {
    pub fn of(effect: Effect) -> Self {
        Self {
            effect,
            writes: Vec::new(),
            exposure: Exposure::None,
            skipped: 0,
            is_altered: false,
            git: None,
        }
    }

    /// For a program that would take an unknown argument for an option.
    pub fn given(effect: Effect, arguments: &[Value]) -> Self {
        let is_exposed = arguments.iter().any(Value::is_unknown);
        Self {
            exposure: if is_exposed { Exposure::Options } else { Exposure::None },
            ..Self::of(effect)
        }
    }
}

/// The program's base name.
pub fn name(program: &Value) -> &str {
    let name = base_name(&program.text);
    name.strip_suffix(".exe").unwrap_or(name)
}

/// Whether the word names a program on the `PATH` or in one of the system's folders.
pub fn is_trusted(program: &Value) -> bool {
    let folder = program.text.rsplit_once('/').map(|(folder, _)| folder);
    matches!(program.kind, Kind::Literal | Kind::Anchored { is_glob: false, .. })
        && folder.is_none_or(|folder| lists(SYSTEM_FOLDERS, folder))
}

/// One spelling for each program: the name if it is trusted, else the path.
pub fn identity(program: &Value) -> String {
    match program.text.strip_prefix("./") {
        _ if is_trusted(program) => name(program).to_owned(),
        Some(path) if path.contains('/') => path.to_owned(),
        _ => program.text.clone(),
    }
}

pub fn verdict(name: &str, arguments: &[Value], place: &Place, input: Option<&Value>) -> Verdict {
    if readers::only_prints(name) || asks_about_itself(name, arguments) {
        return Verdict::of(Effect::Reads);
    }
    let verdict = Verdict::given(Effect::Opaque, arguments);
    let mut call = Call { name, arguments, place: place.clone(), input, verdict };
    let effect = call.effect().unwrap_or(Effect::Opaque);
    let mut verdict = call.verdict;
    verdict.effect = match effect {
        Effect::Reads if !verdict.writes.is_empty() => Effect::WritesFiles,
        effect => effect,
    };
    if verdict.effect == Effect::WritesFiles && verdict.writes.is_empty() {
        verdict.writes.push(Target::Unknown(format!("the files that `{name}` changes")));
    }
    verdict
}

/// A program with its arguments. One that returns [`Effect::Reads`] but named outputs writes just
/// those.
struct Call<'a> {
    name: &'a str,
    arguments: &'a [Value],
    place: Place,
    input: Option<&'a Value>,
    verdict: Verdict,
}

impl<'a> Call<'a> {
    fn effect(&mut self) -> Option<Effect> {
        match self.name {
            "git" => Some(git::effect(self)),
            "jj" => Some(jj::effect(self)),
            "sed" | "gsed" => Some(sed::effect(self)),
            "awk" | "gawk" | "mawk" | "nawk" => Some(awk::effect(self)),
            "perl" => Some(perl::effect(self)),
            "sqlite3" => Some(sql::effect(self)),
            _ => readers::effect(self)
                .or_else(|| files::effect(self))
                .or_else(|| self.launched())
                .or_else(|| network::effect(self))
                .or_else(|| archives::effect(self))
                .or_else(|| formatters::effect(self))
                .or_else(|| verbs::effect(self)),
        }
    }

    /// A launched tool writes what it would write by itself, but is not vouched for as a reader.
    fn launched(&mut self) -> Option<Effect> {
        let command = runners::innermost(runners::launched(self.name, self.arguments)?);
        let tool = runners::tool_name(&command[0].text);
        let arguments = &command[1..];
        if runners::launched(tool, arguments).is_some() {
            return Some(Effect::Opaque);
        }
        let is_own_module =
            runners::is_python(self.name) && lists("json.tool pip black isort ruff", tool);
        let verdict = verdict(tool, arguments, &self.place, self.input);
        self.verdict.writes = verdict.writes;
        Some(match verdict.effect {
            Effect::Reads if !is_own_module => Effect::Opaque,
            Effect::WritesFiles if !is_own_module && !formatters::is_formatter(tool) => {
                Effect::Opaque
            }
            effect => effect,
        })
    }

    fn options(&self, valued: &str) -> Options<'a> {
        Options::parse(self.arguments, valued)
    }

    fn first_argument(&self) -> &'a str {
        self.arguments.first().map_or("", |word| &word.text)
    }

    /// Notes a file that receives output, unless it is a sink such as `/dev/null`.
    fn output(&mut self, path: &Value) {
        self.verdict.writes.extend(self.place.output(path));
    }

    /// Like [`Self::output`], for programs that take `-` for standard output.
    fn outputs<'v>(&mut self, paths: impl IntoIterator<Item = &'v Value>) {
        paths.into_iter().filter(|path| path.text != "-").for_each(|path| self.output(path));
    }

    fn changes<'v>(
        &mut self,
        paths: impl IntoIterator<Item = &'v Value>,
        form: fn(String) -> Target,
    ) {
        let targets = paths.into_iter().map(|path| self.place.target(path, form));
        self.verdict.writes.extend(targets);
    }

    /// Notes files that are edited in place, and their backups if there is a suffix for those.
    fn edits(&mut self, paths: &[&Value], suffix: Option<&Value>) {
        self.changes(paths.iter().copied(), Target::File);
        let Some(suffix) = suffix.filter(|suffix| !suffix.text.is_empty()) else {
            return;
        };
        if suffix.kind != Kind::Literal
            || suffix.text.len() > 64
            || suffix.text.contains(['*', '/'])
        {
            return self.unknown("its backups");
        }
        for path in paths {
            self.changes([&path.renamed(|path| format!("{path}{}", suffix.text))], Target::File);
        }
    }

    /// Notes that a folder is filled with files that the line does not name.
    fn fills(&mut self, folder: Option<&Value>) {
        match self.place.target(folder.unwrap_or(&Value::literal(".")), Target::Tree) {
            Target::Tree(path) if path == "." => {
                self.unknown(&format!("the files that `{}` makes", self.name))
            }
            target => self.verdict.writes.push(target),
        }
    }

    fn unknown(&mut self, what: &str) {
        self.verdict.writes.push(Target::Unknown(what.to_owned()));
    }

    /// A script's text with a digit for each unknown part, or `None` if too little of it is known.
    fn script(&mut self, script: &Value) -> Option<String> {
        let shape = script.shape();
        if !shape.contains(HOLE) {
            return Some(shape.to_owned());
        }
        self.verdict.exposure = Exposure::Code;
        shape.contains(|c: char| c != HOLE && !c.is_whitespace()).then(|| shape.replace(HOLE, "1"))
    }
}

fn reads_if(is_harmless: bool) -> Effect {
    if is_harmless { Effect::Reads } else { Effect::Opaque }
}
