//! Programs that run another command: `env`, `timeout`, `xargs`, `bash -c`, `eval` and their kin.

use super::environment::{Influence, influence};
use super::invoke::Invocation;
use super::scope::Scope;
use super::suspicion::hides_command;
use super::{Walked, Walker};
use crate::parse::shell::command::Effect;
use crate::parse::shell::limits::Unreadable;
use crate::parse::shell::options::Options;
use crate::parse::shell::place::Place;
use crate::parse::shell::programs::{self, Exposure, Verdict};
use crate::parse::shell::syntax;
use crate::parse::shell::table::{lists, rows};
use crate::parse::shell::value::{HOLE, Kind, Source, Value};

/// wrapper | options with a value | other options | `1` if an operand precedes the command
///
/// With an option that is not listed, where the command starts is only a guess.
const WRAPPERS: &str = "
env | -u -C -S --unset --chdir --split-string | -i -0 -v --ignore-environment --null
timeout gtimeout | -s -k --signal --kill-after | -v --verbose --foreground --preserve-status | 1
sudo doas | -u -g -p -C -D --user --group --chdir | -n -E -H -S -k -b -A --non-interactive --preserve-env
command | | -p -v -V
builtin nohup noglob chronic unbuffer busybox |
exec | -a | -c -l
nice | -n --adjustment | -0 -1 -2 -3 -4 -5 -6 -7 -8 -9
ionice | -c -n --class --classdata | -t
stdbuf | -i -o -e --input --output --error
time | -f -o --format --output | -p -v -a -l -q --verbose --portability --append
setsid | | -f -w --fork --wait
caffeinate | -t -w | -d -i -m -s -u
taskset | | -c --cpu-list | 1
flock | -w -E --timeout --wait | -n -s -x -e -o --nonblock --shared --exclusive | 1
watch | -n --interval | -d -t -b -e -g -c -p -x --differences --no-title --color --exec
xargs gxargs | -a -d -E -I -J -L -n -P -s -i= -e= -l= --arg-file --delimiter --max-args --max-procs --max-chars | -i -e -l -0 -r -t -x -p -o --null --no-run-if-empty --verbose --replace --max-lines
";
const SHELLS: &str = "bash sh dash zsh ksh ash";

pub fn is_wrapper(name: &str) -> bool {
    matches!(name, "eval" | "trap")
        || lists(SHELLS, name)
        || rows::<0>(WRAPPERS, name).next().is_some()
}

impl Walker {
    pub(super) fn unwrap(
        &mut self,
        name: &str,
        arguments: &[Value],
        invocation: Invocation,
    ) -> Walked {
        if programs::asks_about_itself(name, &arguments[1..]) {
            return self.record(arguments, invocation, Verdict::of(Effect::Reads));
        }
        self.nested(|walker| match name {
            "eval" => walker.inner_script(&joined(&arguments[1..]), arguments, invocation, None),
            "trap" => walker.trap(arguments, invocation),
            _ if lists(SHELLS, name) => walker.shell(arguments, invocation),
            _ => walker.wrapper(name, arguments, invocation),
        })
    }

    fn wrapper(&mut self, name: &str, arguments: &[Value], mut invocation: Invocation) -> Walked {
        let [valued, plain, operands] = rows(WRAPPERS, name).next().unwrap_or(["", "", ""]);
        let (options, rest) = Options::leading(&arguments[1..], valued);
        let (operand, mut rest) = rest.split_at(usize::from(!operands.is_empty()).min(rest.len()));
        let surroundings = &mut invocation.surroundings;
        // What an unknown word splits into could be the real command.
        let is_guess = arguments[..arguments.len() - rest.len()].iter().any(Value::may_be_many);
        if !options.has_only(&format!("{valued} {plain}")) || (is_guess && !name.ends_with("xargs"))
        {
            surroundings.influence = Influence::Hijacks;
        }
        surroundings.is_elevated |= matches!(name, "sudo" | "doas");
        invocation.is_in_shell &= matches!(name, "command" | "builtin" | "time");
        if matches!(name, "env" | "sudo" | "time") {
            rest = self.wrapper_assignments(rest, &mut invocation);
        }
        let mut output = None;
        match name {
            "command" if options.has("-v -V") => rest = &[],
            "env" | "sudo" => {
                if let Some(folder) =
                    options.value(if name == "env" { "-C --chdir" } else { "-D --chdir" })
                {
                    invocation.place = invocation.place.enter(&folder);
                }
            }
            "time" => output = options.value("-o --output"),
            "flock" => output = operand.first().filter(|_| !rest.is_empty()).cloned(),
            _ => {}
        }
        invocation.writes.extend(output.and_then(|path| invocation.place.output(&path)));
        let script = match (name, rest) {
            ("env", _) => {
                options.value("-S --split-string").map(|start| joined(&[&[start], rest].concat()))
            }
            ("watch", [_, ..]) if !options.has("-x --exec") => Some(joined(rest)),
            ("flock", [flag, script]) if flag.text == "-c" => Some(script.clone()),
            _ => None,
        };
        if let Some(script) = script {
            return self.inner_script(&script, arguments, invocation, Some(&[]));
        }
        if rest.is_empty() {
            return self.record(arguments, invocation, Verdict::of(Effect::Reads));
        }
        invocation.surroundings.wrappers.push(name.to_owned());
        if name.ends_with("xargs") {
            self.is_indirect = true;
            invocation.input = None;
            return self.invoke(&fed(&options, rest), invocation);
        }
        self.invoke(rest, invocation)
    }

    fn wrapper_assignments<'v>(
        &mut self,
        mut rest: &'v [Value],
        invocation: &mut Invocation,
    ) -> &'v [Value] {
        while let Some((word, tail)) = rest.split_first()
            && let Some((name, value)) = word.shape().split_once('=')
            && !name.contains(HOLE)
        {
            self.is_indirect = true;
            self.suspicion.plant(value);
            let influence = if hides_command(value) || word.may_be_many() {
                Influence::Hijacks
            } else {
                influence(name, Some(value))
            };
            invocation.surroundings.influence = invocation.surroundings.influence.max(influence);
            rest = tail;
        }
        rest
    }

    fn shell(&mut self, arguments: &[Value], invocation: Invocation) -> Walked {
        let (options, operands) = Options::leading(&arguments[1..], "-o -O --rcfile --init-file");
        let is_plain = options
            .has_only("-c -l -e -u -x -v -f -n -s -o --login --norc --noprofile --posix")
            && options
                .values("-o")
                .iter()
                .all(|name| lists("pipefail errexit nounset xtrace", &name.text));
        let (script, parameters) = match (options.has("-c"), operands) {
            (true, [script, parameters @ ..]) => (Some(script.clone()), parameters),
            (false, []) => (invocation.input.clone(), operands),
            _ => (None, operands),
        };
        // `-n` only checks the syntax, unless a later `+n` takes it back.
        if is_plain && options.has("-n") && !operands.iter().any(|word| word.text.starts_with('+'))
        {
            return self.record(arguments, invocation, Verdict::of(Effect::Reads));
        }
        match script {
            Some(script) => {
                if !is_plain {
                    self.record(arguments, invocation.clone(), Verdict::of(Effect::Opaque))?;
                }
                self.inner_script(&script, arguments, invocation, Some(parameters))
            }
            None => self.record(arguments, invocation, Verdict::of(Effect::Opaque)),
        }
    }

    fn trap(&mut self, arguments: &[Value], invocation: Invocation) -> Walked {
        match Options::leading(&arguments[1..], "").1 {
            [action, _, ..] if action.text != "-" => self.apart(|walker| {
                // The action runs later, from wherever the line has got to by then.
                walker.scope.place = Place::Unknown;
                walker.inner_script(action, arguments, invocation, None)
            }),
            _ => self.record(arguments, invocation, Verdict::of(Effect::Reads)),
        }
    }

    /// Follows text that is run as a script: by a new shell if there are `parameters`.
    fn inner_script(
        &mut self,
        script: &Value,
        arguments: &[Value],
        invocation: Invocation,
        parameters: Option<&[Value]>,
    ) -> Walked {
        self.is_indirect = true;
        let tree = match syntax::parse(script.shape(), &mut self.budget) {
            Ok(tree) => tree,
            Err(Unreadable::Syntax(_)) => {
                return self.record(arguments, invocation, Verdict::of(Effect::Opaque));
            }
            Err(limit) => return Err(limit),
        };
        let mut surroundings = invocation.surroundings.clone();
        surroundings.wrappers.push(programs::name(&arguments[0]).to_owned());
        let place = invocation.place.clone();
        invocation
            .input
            .iter()
            .filter(|input| *input != script)
            .for_each(|input| self.suspicion.plant(input.shape()));
        match script.kind {
            Kind::Literal if invocation.writes.is_empty() => {}
            Kind::Literal => self.record(&[], invocation, Verdict::of(Effect::Reads))?,
            // A file's name pasted into a script is taken for a name, like any other argument.
            Kind::Unknown { source: Source::Placeholder, .. } => {
                self.record(
                    &[],
                    invocation,
                    Verdict { exposure: Exposure::Code, ..Verdict::of(Effect::Reads) },
                )?;
            }
            _ => self.record(arguments, invocation, Verdict::of(Effect::Opaque))?,
        }
        let outer = std::mem::replace(&mut self.surroundings, surroundings);
        let scope = parameters.map(|_| std::mem::replace(&mut self.scope, Scope::at(place)));
        for (index, parameter) in parameters.unwrap_or(&[]).iter().enumerate() {
            self.suspicion.plant(parameter.shape());
            if hides_command(parameter.shape()) {
                self.opaque(&parameter.text);
            }
            // `shift` and `set` would renumber them.
            if index == 1 && !script.text.contains("shift") && !script.text.contains("set ") {
                self.scope.set("1", Some(parameter.clone()));
            }
        }
        self.node(&tree)?;
        self.surroundings = outer;
        if let Some(scope) = scope {
            self.scope = scope;
        }
        Ok(())
    }
}

/// The command that `xargs` runs, with a hole for what it reads.
fn fed(options: &Options, command: &[Value]) -> Vec<Value> {
    let replaces = options.may_have("-I -J -i --replace");
    let mark = options.value("-I -J -i --replace").map_or_else(|| "{}".into(), |mark| mark.text);
    let mut command: Vec<Value> = command
        .iter()
        .map(|word| if replaces { filled(word, &mark) } else { word.clone() })
        .collect();
    if !replaces || options.may_have("-J -L -l -n") {
        command.push(Value::unknown("", Source::Split));
    }
    command
}

/// `word` with a hole wherever `mark` stands.
pub fn filled(word: &Value, mark: &str) -> Value {
    if mark.is_empty() || !word.shape().contains(mark) {
        return word.clone();
    }
    let source = if word.is_unknown() { Source::Split } else { Source::Placeholder };
    let shape = word.shape().replace(mark, "\0");
    Value::new(&word.text, Kind::Unknown { shape, source })
}

/// The arguments as one script, as `eval` and `watch` make it.
fn joined(arguments: &[Value]) -> Value {
    let join = |text: fn(&Value) -> &str| arguments.iter().map(text).collect::<Vec<_>>().join(" ");
    let shape = join(Value::shape);
    if shape.contains(HOLE) {
        Value::new(join(|value| &value.text), Kind::Unknown { shape, source: Source::Quoted })
    } else {
        Value::literal(shape)
    }
}
