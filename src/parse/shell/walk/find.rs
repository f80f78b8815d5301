//! `find` and `fd`, which only read until they are told to delete or to run something.

use super::invoke::Invocation;
use super::wrappers::filled;
use super::{Walked, Walker};
use crate::parse::shell::command::{Effect, Target, excerpt};
use crate::parse::shell::options::Options;
use crate::parse::shell::place::Place;
use crate::parse::shell::programs::Verdict;
use crate::parse::shell::table::lists;
use crate::parse::shell::value::{Kind, Source, Value};

/// Tests whose value may look like an action, as in `-name -delete`.
const VALUED: &str =
    "-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -printf";
const FD_VALUED: &str = "-e -t -E -d -S -c -j -o --extension --type --exclude --max-depth --size";

impl Walker {
    pub(super) fn find(&mut self, arguments: &[Value], invocation: Invocation) -> Walked {
        let rest = &arguments[1..];
        let rest =
            &rest[rest.iter().take_while(|word| lists("-H -L -P -E -x -s", &word.text)).count()..];
        let (roots, mut rest) = rest.split_at(
            rest.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count(),
        );
        let found = found(roots, &invocation.place, arguments);
        let mut verdict = Verdict::given(Effect::Reads, arguments);
        let mut commands = Vec::new();
        while let Some((word, tail)) = rest.split_first() {
            rest = tail;
            match word.text.as_str() {
                "-delete" => verdict.writes.push(invocation.place.target(&found, Target::Tree)),
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    verdict
                        .writes
                        .extend(rest.first().and_then(|path| invocation.place.output(path)));
                }
                action @ ("-exec" | "-ok" | "-execdir" | "-okdir") => {
                    let ends = |at: &usize| {
                        rest[*at].text == ";"
                            || (rest[*at].text == "+" && rest[at - 1].text == "{}")
                    };
                    let end = (1..rest.len()).find(ends).unwrap_or(rest.len());
                    commands.push((&rest[..end], action.ends_with("dir")));
                    rest = &rest[end..];
                }
                test if lists(VALUED, test) => rest = rest.get(1..).unwrap_or(&[]),
                _ => {}
            }
        }
        if !verdict.writes.is_empty() {
            verdict.effect = Effect::WritesFiles;
        }
        self.record(arguments, invocation.clone(), verdict)?;
        commands.into_iter().try_for_each(|(command, moves)| {
            let fill = |word: &Value| {
                if word.text == "{}" { found.clone() } else { filled(word, "{}") }
            };
            self.for_each_file(&command.iter().map(fill).collect::<Vec<_>>(), &invocation, moves)
        })
    }

    pub(super) fn fd(&mut self, arguments: &[Value], invocation: Invocation) -> Walked {
        let executes =
            |word: &[Value]| Options::parse(word, FD_VALUED).may_have("-x -X --exec --exec-batch");
        let mut verdict = Verdict::given(Effect::Reads, arguments);
        let Some(at) = arguments.chunks(1).position(executes) else {
            return self.record(arguments, invocation, verdict);
        };
        let command = &arguments[at + 1..];
        // The command may also be attached to the option, and more options may follow a `;`.
        let flag = &arguments[at].text;
        let end = command.iter().position(|word| word.text == ";").unwrap_or(command.len());
        let is_cluster = flag.find(['x', 'X']) == Some(flag.len() - 1);
        if !(is_cluster || lists("--exec --exec-batch", flag)) || end + 1 < command.len() {
            verdict.effect = Effect::Opaque;
        }
        self.record(arguments, invocation.clone(), verdict)?;
        let fill = |word: &Value| {
            let mark = "{} {.} {/} {//} {/.}".split(' ').find(|mark| word.text.contains(mark));
            filled(word, mark.unwrap_or(""))
        };
        let mut filled: Vec<Value> = command[..end].iter().map(fill).collect();
        if filled == command[..end] {
            filled.push(Value::unknown("", Source::Split));
        }
        let moves = arguments.iter().any(|word| word.text.starts_with("--base-directory"));
        self.for_each_file(&filled, &invocation, moves)
    }

    fn for_each_file(&mut self, command: &[Value], search: &Invocation, moves: bool) -> Walked {
        self.is_indirect = true;
        let mut surroundings = search.surroundings.clone();
        surroundings.wrappers.push("find".into());
        let invocation = Invocation {
            text: excerpt(command.iter().map(|word| word.text.as_str())),
            written: command.iter().map(|word| word.text.clone()).collect(),
            surroundings,
            place: if moves { Place::Unknown } else { search.place.clone() },
            input: None,
            writes: Vec::new(),
            is_in_shell: false,
        };
        self.nested(|walker| walker.invoke(command, invocation))
    }
}

/// What `{}` stands for. Saying "anything in the project" would be no more use than "unknown".
fn found(roots: &[Value], place: &Place, arguments: &[Value]) -> Value {
    let follows_links = arguments.iter().any(|word| lists("-L -follow", &word.text));
    match roots {
        [root] if root.kind == Kind::Scratch => Value::new("{}", Kind::Scratch),
        [root]
            if root.kind == Kind::Literal
                && place.enter(root) != Place::start()
                && !follows_links =>
        {
            Value::new("{}", Kind::Within(root.text.clone()))
        }
        _ => Value::unknown("{}", Source::Placeholder),
    }
}
