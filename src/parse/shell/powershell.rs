//! PowerShell: opaque apart from plain readers, but split into words so that deny lists work.

use super::Line;
use super::command::{Command, Effect, Origin, Target, excerpt};
use super::groups::{self, Group};
use super::limits::{Budget, Unreadable};
use super::place::Place;
use super::programs::{self, Verdict};
use super::table::lists;
use super::value::Value;

const READERS: &str = "get-content gc cat type get-childitem gci ls dir get-item gi \
    get-itemproperty get-location gl pwd set-location cd select-string sls test-path resolve-path \
    split-path join-path get-command gcm get-date get-filehash get-process get-service get-member \
    measure-object measure select-object select sort-object sort where-object group-object \
    compare-object format-table ft format-list fl out-string out-null convertfrom-json \
    convertto-json write-output write-host echo findstr whoami hostname";
/// Programs that are no alias of a cmdlet, and so behave as they do under bash.
const NATIVE: &str =
    "git jj gh rg jq agnt cargo npm pnpm yarn node python pip go dotnet docker kubectl";

pub fn line(source: &str) -> Result<Line, Unreadable> {
    let mut splitter = Splitter::default();
    let mut characters = source.chars().map(straightened).peekable();
    let mut quote = None;
    while let Some(c) = characters.next() {
        match (quote, c) {
            (Some(open), _) if c == open && characters.next_if_eq(&open).is_some() => {
                splitter.push(c)
            }
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => splitter.push(c),
            (_, '`') => {
                splitter.is_computed = true;
                characters
                    .next()
                    .filter(|c| !c.is_whitespace())
                    .into_iter()
                    .for_each(|c| splitter.push(c));
            }
            (Some(_), _) => {
                splitter.is_computed |= c == '$';
                splitter.push(c);
            }
            (None, '\'' | '"') => {
                quote = Some(c);
                splitter.word.get_or_insert_default();
            }
            (None, '#') if splitter.word.is_none() => {
                while characters.next_if(|c| !matches!(c, '\n' | '\r')).is_some() {}
            }
            (None, '&') if splitter.word.as_ref().is_some_and(|word| word.ends_with('>')) => {
                splitter.push(c)
            }
            (None, ';' | '|' | '&' | '\n' | '\r' | '(' | ')' | '{' | '}') => {
                splitter.is_computed |= "(){}".contains(c);
                splitter.is_compound |= !c.is_whitespace();
                splitter.end_command()?;
            }
            (None, _) if c.is_whitespace() => splitter.end_word()?,
            (None, _) => {
                splitter.is_computed |= "$@<".contains(c);
                splitter.is_redirect |= c == '>';
                splitter.push(c);
            }
        }
    }
    splitter.is_computed |= quote.is_some();
    splitter.end_command()?;
    let Splitter { mut commands, is_computed, is_compound, .. } = splitter;
    if is_computed && commands.iter().all(|command| command.effect == Effect::Reads) {
        commands.push(Command::bare(excerpt([source]), Effect::Opaque, Vec::new()));
    }
    let is_simple = commands.len() == 1 && !is_computed && !is_compound;
    Ok(Line { commands, is_simple })
}

#[derive(Default)]
struct Splitter {
    commands: Vec<Command>,
    words: Vec<Value>,
    word: Option<String>,
    budget: Budget,
    /// The present word has an unquoted `>`.
    is_redirect: bool,
    writes: Vec<Target>,
    /// The line has variables, blocks or expressions, any of which can run code.
    is_computed: bool,
    is_compound: bool,
}

impl Splitter {
    fn push(&mut self, c: char) {
        self.word.get_or_insert_default().push(c);
    }

    fn end_word(&mut self) -> Result<(), Unreadable> {
        let Some(word) = self.word.take() else {
            return Ok(());
        };
        if std::mem::take(&mut self.is_redirect) {
            self.is_compound = true;
            if word != "2>&1" {
                self.writes.push(Target::Unknown(excerpt([word.as_str()])));
            }
        } else {
            self.words.push(Value::literal(word));
        }
        self.budget.count_token()
    }

    fn end_command(&mut self) -> Result<(), Unreadable> {
        self.end_word()?;
        let mut words = std::mem::take(&mut self.words);
        let writes = std::mem::take(&mut self.writes);
        let text = excerpt(words.iter().map(|word| word.text.as_str()));
        if words.get(1).is_some_and(|word| word.text == "=") {
            words.drain(..2);
            self.is_computed = true;
        }
        let Some((program, arguments)) = words.split_first() else {
            self.commands
                .extend((!writes.is_empty()).then(|| Command::bare(text, Effect::Reads, writes)));
            return Ok(());
        };
        let path = program.text.replace('\\', "/");
        let written = path.rsplit('/').next().unwrap_or("");
        let lower = written.to_ascii_lowercase();
        let name = lower.strip_suffix(".exe").or(lower.strip_suffix(".cmd")).unwrap_or(&lower);
        let verdict = match name {
            _ if lists(READERS, &lower) => Verdict::of(Effect::Reads),
            _ if lists(NATIVE, name) => programs::verdict(name, arguments, &Place::Unknown, None),
            _ => Verdict::of(Effect::Opaque),
        };
        let arguments = &arguments[verdict.skipped..];
        let mut groups = groups::of_command(name, arguments, &verdict);
        groups.extend(cmdlet_group(name).filter(|group| !groups.contains(group)));
        // Cmdlets keep their case, since that is how a list would name them.
        let name = if name.contains('-') { written } else { name };
        let is_plain = verdict.effect == Effect::Reads && !path.contains('/');
        self.commands.push(Command {
            text,
            words: [name]
                .into_iter()
                .chain(arguments.iter().map(|word| word.text.as_str()))
                .map(str::to_owned)
                .collect(),
            effect: if is_plain { Effect::Reads } else { Effect::Opaque },
            writes,
            groups,
            git: verdict.git,
            origin: Origin {
                program: if path.contains('/') {
                    programs::identity(&Value::literal(&path))
                } else {
                    name.to_owned()
                },
                is_altered: verdict.is_altered,
                ..Origin::default()
            },
        });
        Ok(())
    }
}

fn cmdlet_group(name: &str) -> Option<Group> {
    match name {
        "remove-item" | "ri" | "del" | "erase" | "rd" => Some(Group::Delete),
        "send-mailmessage" => Some(Group::Send),
        "publish-module" | "publish-script" => Some(Group::Deploy),
        "restart-service" | "restart-computer" | "stop-service" | "stop-process"
        | "stop-computer" | "taskkill" => Some(Group::Restart),
        _ => None,
    }
}

/// PowerShell takes typographic quotes for plain ones.
fn straightened(c: char) -> char {
    match c {
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201e}' => '"',
        _ => c,
    }
}
