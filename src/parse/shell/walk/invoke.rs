//! One simple command: its assignments and redirects, its wrappers, and the program inside them.

use super::environment::{Influence, influence};
use super::expand::VALUE_WORK;
use super::suspicion::hides_command;
use super::{NODE_WORK, Walked, Walker};
use crate::parse::shell::command::{Command, Effect, Origin, Target, excerpt};
use crate::parse::shell::groups::{self, Group};
use crate::parse::shell::limits::Unreadable;
use crate::parse::shell::place::{Place, is_socket};
use crate::parse::shell::programs::{self, Verdict};
use crate::parse::shell::runners;
use crate::parse::shell::syntax::{Flow, Part, Redirect, Simple, Word};
use crate::parse::shell::table::lists;
use crate::parse::shell::value::{Kind, Source, Value};

/// Builtins that take variable names or sums.
const EVALUATING: &str = "[ [[ test read unset let mapfile readarray getopts wait";

/// What stands in front of a program.
#[derive(Default, Clone)]
pub struct Surroundings {
    pub wrappers: Vec<String>,
    pub influence: Influence,
    /// It runs as another user.
    pub is_elevated: bool,
}

#[derive(Clone)]
pub struct Invocation {
    pub text: String,
    pub written: Vec<String>,
    pub surroundings: Surroundings,
    pub place: Place,
    pub input: Option<Value>,
    /// Files written by redirects and wrappers.
    pub writes: Vec<Target>,
    /// No other process stands between the shell and the program, so builtins take effect.
    pub is_in_shell: bool,
}

impl Walker {
    pub(super) fn simple(&mut self, simple: &Simple) -> Walked {
        let piped = self.input.take();
        self.budget.spend(piped.as_ref().map_or(0, |input| input.text.len()))?;
        let arguments = self.arguments(&simple.words)?;
        let (writes, input) = self.redirects(&simple.redirects)?;
        let has_input =
            simple.redirects.iter().any(|redirect| matches!(redirect.flow, Flow::Text | Flow::In));
        let redirects = simple.redirects.iter().map(|redirect| &redirect.word);
        let words = simple.assignments.iter().chain(&simple.words).chain(redirects);
        let mut invocation = Invocation {
            text: excerpt(words.map(|word| word.raw.as_str())),
            written: Vec::new(),
            surroundings: self.surroundings.clone(),
            place: self.scope.place.clone(),
            input: if has_input { input } else { piped },
            writes,
            is_in_shell: true,
        };
        for word in &simple.assignments {
            self.assignment(word, &mut invocation, arguments.is_empty())?;
        }
        invocation.written.extend(texts(&arguments));
        self.note_data(&arguments, &invocation);
        let output = self.is_captured.then(|| evident_output(&arguments, &invocation)).flatten();
        if !self.call_function(&arguments, &invocation)? {
            self.invoke(&arguments, invocation)?;
        }
        self.output = output;
        Ok(())
    }

    /// The files that redirects write, and the text that they put on standard input.
    pub(super) fn redirects(
        &mut self,
        redirects: &[Redirect],
    ) -> Result<(Vec<Target>, Option<Value>), Unreadable> {
        let mut writes = Vec::new();
        let mut input = None;
        for Redirect { flow, word } in redirects {
            if *flow == Flow::Out {
                let mut paths = Vec::new();
                self.expand(word, &mut paths)?;
                writes.extend(paths.iter().filter_map(|path| self.scope.place.output(path)));
                self.budget.spend(paths.len() * self.scope.place.length())?;
                continue;
            }
            let value = self.expand_whole(word)?;
            match flow {
                Flow::Text => input = Some(value),
                Flow::In => input = None,
                Flow::Out | Flow::Other => {}
            }
        }
        Ok((writes, input))
    }

    /// Runs `arguments`, which may begin with wrappers.
    pub(super) fn invoke(&mut self, arguments: &[Value], mut invocation: Invocation) -> Walked {
        let size: usize = arguments.iter().map(|argument| VALUE_WORK + argument.text.len()).sum();
        self.budget.spend(NODE_WORK + size + arguments.len() * invocation.place.length())?;
        let Some((program, rest)) = arguments.split_first() else {
            return self.record(arguments, invocation, Verdict::of(Effect::Reads));
        };
        let name = programs::name(program);
        if !programs::is_trusted(program) {
            invocation.surroundings.influence =
                invocation.surroundings.influence.max(Influence::Configures);
        }
        match name {
            "find" | "gfind" => self.find(arguments, invocation),
            "fd" | "fdfind" => self.fd(arguments, invocation),
            _ if super::wrappers::is_wrapper(name) => self.unwrap(name, arguments, invocation),
            _ => {
                let verdict = match self.builtin(name, rest, invocation.is_in_shell) {
                    Some(effect) => Verdict::of(effect),
                    None => {
                        programs::verdict(name, rest, &invocation.place, invocation.input.as_ref())
                    }
                };
                self.record(arguments, invocation, verdict)
            }
        }
    }

    pub(super) fn record(
        &mut self,
        arguments: &[Value],
        invocation: Invocation,
        verdict: Verdict,
    ) -> Walked {
        let Invocation { text, written, surroundings, place, mut writes, .. } = invocation;
        self.budget.spend(written.iter().map(|word| 8 + word.len()).sum())?;
        let mut words: Vec<String> =
            arguments.first().map(programs::name).into_iter().map(str::to_owned).collect();
        let rest = arguments.get(1 + verdict.skipped..).unwrap_or(&[]);
        words.extend(texts(rest));
        let mut groups =
            groups::of_command(words.first().map_or("", String::as_str), rest, &verdict);
        if writes.iter().any(|target| matches!(target, Target::Unknown(path) if is_socket(path))) {
            groups.push(Group::Send);
        }
        let is_influenced = surroundings.influence != Influence::None;
        let effect = match verdict.effect {
            Effect::Reads | Effect::WritesFiles if is_influenced => Effect::Opaque,
            effect => effect,
        };
        writes.extend(verdict.writes);
        writes.dedup();
        let origin = Origin {
            written,
            program: arguments.first().map(programs::identity).unwrap_or_default(),
            is_altered: verdict.is_altered
                || surroundings.is_elevated
                || surroundings.influence == Influence::Hijacks,
            wrappers: surroundings.wrappers,
            script: runners::script_path(runners::innermost(arguments), &place),
        };
        self.suspicion.expose(self.commands.len(), verdict.exposure);
        self.commands.push(Command {
            text,
            words,
            effect,
            writes,
            groups,
            git: verdict.git,
            origin,
        });
        Ok(())
    }

    /// Makes a variable unknown, and reports it if setting that variable can do harm.
    pub(super) fn assign_aloud(&mut self, name: &str) {
        if self.assign(name, None) != Influence::None {
            self.opaque(&format!("{name}=…"));
        }
    }

    pub(super) fn assign(&mut self, name: &str, value: Option<Value>) -> Influence {
        let influence = influence(name, value.as_ref().map(Value::shape));
        self.has_odd_separators |= name == "IFS";
        // These have a meaning of their own when the scope knows nothing of them.
        self.has_odd_variables |= lists("HOME PWD TMPDIR", name);
        // The shell sets these again behind the line's back.
        self.scope.set(name, value.filter(|_| !lists("_ REPLY OPTARG RANDOM BASH_REMATCH", name)));
        influence
    }

    fn assignment(&mut self, word: &Word, invocation: &mut Invocation, lasts: bool) -> Walked {
        let (name, value) = self.assigned(word)?;
        invocation.written.push(format!("{name}={}", value.text));
        let influence = if lasts {
            self.assign(name, Some(value))
        } else {
            influence(name, Some(value.shape()))
        };
        invocation.surroundings.influence = invocation.surroundings.influence.max(influence);
        Ok(())
    }

    fn assigned<'w>(&mut self, word: &'w Word) -> Result<(&'w str, Value), Unreadable> {
        let name = word.assigned_name().unwrap_or("");
        let is_plain = matches!(word.parts.first(), Some(Part::Bare(text)) if text[name.len()..].starts_with('='));
        let value = self.expand_after(word, name.len() + usize::from(is_plain))?;
        self.suspicion.plant(value.shape());
        if hides_command(value.shape()) {
            self.opaque(&word.raw);
        }
        Ok((name, if is_plain { value } else { Value::unknown(value.text, Source::Quoted) }))
    }

    /// Expands a command's words. The assignments of `export` and its kin are made here, since
    /// they are expanded as assignments and not as arguments.
    fn arguments(&mut self, words: &[Word]) -> Result<Vec<Value>, Unreadable> {
        if !words.first().and_then(Word::bare).is_some_and(super::builtins::declares) {
            return self.expand_all(words);
        }
        let mut values = Vec::new();
        for word in words {
            if word.assigned_name().is_none() {
                self.expand(word, &mut values)?;
                continue;
            }
            let (name, value) = self.assigned(word)?;
            values.push(Value::new(
                format!("{name}={}", value.text),
                Kind::Assignment(Box::new(value)),
            ));
        }
        Ok(values)
    }

    /// Notes the text that this command may turn into a variable's value or another's arguments.
    fn note_data(&mut self, arguments: &[Value], invocation: &Invocation) {
        let Some((program, rest)) = arguments.split_first() else {
            return;
        };
        let name = program.text.as_str();
        let is_function = self.functions.iter().any(|function| function == name);
        let data = match name {
            "echo" if self.is_captured => {
                &rest
                    [rest.iter().take_while(|word| lists("-n -e -E -ne -en", &word.text)).count()..]
            }
            "printf"
                if self.is_captured
                    || rest.first().is_some_and(|word| word.text.starts_with("-v")) =>
            {
                rest
            }
            "set" => rest
                .iter()
                .position(|word| word.text == "--" || !word.text.starts_with(['-', '+']))
                .map_or(&[][..], |at| &rest[at..]),
            _ if is_function => rest,
            _ => &[],
        };
        let is_kept =
            self.is_captured || is_function || lists("read mapfile readarray xargs", name);
        let input = invocation.input.iter().filter(|_| is_kept);
        data.iter().chain(input).for_each(|value| self.suspicion.plant(value.shape()));
        let evaluated = if lists(EVALUATING, name) { rest } else { data };
        let input = invocation.input.iter().filter(|_| name == "read");
        if evaluated.iter().chain(input).any(|value| hides_command(value.shape())) {
            self.opaque(&invocation.text);
        }
    }

    /// Returns whether this certainly called a function, whose body was walked at its definition.
    fn call_function(
        &mut self,
        arguments: &[Value],
        invocation: &Invocation,
    ) -> Result<bool, Unreadable> {
        self.budget.spend(self.functions.len() * 4)?;
        let Some(program) =
            arguments.first().filter(|program| self.functions.contains(&program.text))
        else {
            return Ok(false);
        };
        self.scope.forget_variables();
        if self.functions_move {
            self.scope.place = Place::Unknown;
        }
        if program.kind != Kind::Literal || !self.scope.defines(&program.text) {
            return Ok(false);
        }
        self.record(arguments, invocation.clone(), Verdict::of(Effect::Reads))?;
        Ok(true)
    }
}

/// The arguments as words. Those that `xargs` adds have no text.
fn texts(arguments: &[Value]) -> impl Iterator<Item = String> {
    let is_written = |value: &&Value| !(value.text.is_empty() && value.is_unknown());
    arguments.iter().filter(is_written).map(|value| value.text.clone())
}

/// What `echo TEXT` or `cat <<EOF` prints, so that a shell further down the pipe can be followed.
fn evident_output(arguments: &[Value], invocation: &Invocation) -> Option<Value> {
    let is_plain = |value: &Value| {
        value.kind == Kind::Literal && !value.text.starts_with('-') && !value.text.contains('\\')
    };
    match arguments {
        [program] if program.text == "cat" => invocation.input.clone(),
        [program, rest @ ..] if program.text == "echo" && rest.iter().all(is_plain) => {
            Some(Value::literal(texts(rest).collect::<Vec<_>>().join(" ")))
        }
        _ => None,
    }
}
