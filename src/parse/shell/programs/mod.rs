//! What each known program does with its arguments.
//!
//! To teach it a program, add the name to a table: `readers` for what only prints, `files` for what
//! changes the files it is given, `verbs` for a program with verbs, or the table of tools.

mod archives;
mod awk;
mod files;
mod formatters;
mod git;
mod network;
mod perl;
mod readers;
mod sed;
mod shipping;
mod sql;
mod verbs;

pub use self::files::patch_paths;
pub use self::readers::asks_about_itself;
pub use self::shipping::{GitAction, GitStep, Push, Refspec};
pub use self::verbs::valued_options;

use super::command::{Effect, Target};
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
}

impl Exposure {
    pub fn of(arguments: &[Value]) -> Self {
        if arguments.iter().any(Value::is_unknown) { Self::Options } else { Self::None }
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

pub fn judge(name: &str, arguments: &[Value], place: &Place, input: Option<&Value>) -> Verdict {
    if readers::only_prints(name) || asks_about_itself(name, arguments) {
        return Verdict::of(Effect::Reads);
    }
    let mut call =
        Call { name, arguments, place: place.clone(), input, verdict: Verdict::of(Effect::Opaque) };
    call.verdict.exposure = Exposure::of(arguments);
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

/// A program being judged. One that returns [`Effect::Reads`] but named outputs writes just those.
struct Call<'a> {
    name: &'a str,
    arguments: &'a [Value],
    place: Place,
    input: Option<&'a Value>,
    verdict: Verdict,
}

impl Call<'_> {
    fn effect(&mut self) -> Option<Effect> {
        match self.name {
            "git" => Some(git::judge(self)),
            "sed" | "gsed" => Some(sed::judge(self)),
            "awk" | "gawk" | "mawk" | "nawk" => Some(awk::judge(self)),
            "perl" => Some(perl::judge(self)),
            "sqlite3" => Some(sql::judge(self)),
            _ => readers::judge(self)
                .or_else(|| files::judge(self))
                .or_else(|| self.launched())
                .or_else(|| network::judge(self))
                .or_else(|| archives::judge(self))
                .or_else(|| formatters::judge(self))
                .or_else(|| verbs::judge(self)),
        }
    }

    /// A launched tool writes what it would write by itself, but is not vouched for as a reader.
    fn launched(&mut self) -> Option<Effect> {
        let command = runners::innermost(runners::launched(self.name, self.arguments)?);
        let (tool, arguments) = (runners::tool_name(&command[0].text), &command[1..]);
        if runners::launched(tool, arguments).is_some() {
            return Some(Effect::Opaque);
        }
        let is_own_module =
            runners::is_python(self.name) && lists("json.tool pip black isort ruff", tool);
        let verdict = judge(tool, arguments, &self.place, self.input);
        self.verdict.writes = verdict.writes;
        Some(match verdict.effect {
            Effect::Reads if !is_own_module => Effect::Opaque,
            Effect::WritesFiles if !is_own_module && !formatters::is_formatter(tool) => {
                Effect::Opaque
            }
            effect => effect,
        })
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
        match suffix.filter(|suffix| !suffix.text.is_empty()) {
            Some(suffix)
                if suffix.kind != Kind::Literal
                    || suffix.text.len() > 64
                    || suffix.text.contains(['*', '/']) =>
            {
                self.unknown("its backups");
            }
            Some(suffix) => {
                for path in paths {
                    self.changes(
                        [&path.renamed(|path| format!("{path}{}", suffix.text))],
                        Target::File,
                    );
                }
            }
            None => {}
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
        if shape.contains(HOLE) {
            self.verdict.exposure = Exposure::Code;
            shape
                .contains(|c: char| c != HOLE && !c.is_whitespace())
                .then(|| shape.replace(HOLE, "1"))
        } else {
            Some(shape.to_owned())
        }
    }
}

fn reads_if(is_harmless: bool) -> Effect {
    if is_harmless { Effect::Reads } else { Effect::Opaque }
}
