//! Builtins that change the shell itself: its directory, variables and options.

use super::Walker;
use super::environment::Influence;
use super::suspicion::hides_command;
use crate::parse::shell::command::Effect;
use crate::parse::shell::options::Options;
use crate::parse::shell::place::Place;
use crate::parse::shell::syntax::name_length;
use crate::parse::shell::table::lists;
use crate::parse::shell::value::{Kind, Value};

/// Options of `shopt` that change how globs match, and not what a line means.
const GLOB_OPTIONS: &str = "globstar nullglob dotglob extglob failglob nocaseglob nocasematch";

pub fn declares(name: &str) -> bool {
    matches!(name, "export" | "local" | "declare" | "typeset" | "readonly")
}

impl Walker {
    /// The effect of `name` if it is such a builtin.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &[Value],
        is_in_shell: bool,
    ) -> Option<Effect> {
        let before = (!is_in_shell).then(|| self.scope.clone());
        let is_harmless = match name {
            "cd" | "pushd" | "popd" => {
                self.change_directory(name, arguments);
                true
            }
            _ if declares(name) => self.declare(name, arguments),
            "read" => {
                let options = Options::parse(arguments, "-a -d -i -n -N -p -t -u");
                self.forget(options.operands.iter().copied().chain(&options.values("-a")))
            }
            "mapfile" | "readarray" => {
                let options = Options::parse(arguments, "-d -n -O -s -u -C -c");
                self.forget(options.operands.iter().copied()) && !options.may_have("-C")
            }
            "getopts" => self.forget(arguments.get(1)),
            "printf" => self.forget(&Options::leading(arguments, "-v").0.values("-v")),
            "unset" => {
                self.scope.forget_functions();
                let names = Options::parse(arguments, "").operands;
                // With no `PATH`, bash looks for programs in the current directory.
                names.iter().fold(true, |is_harmless, name| {
                    (self.assign(&name.text, None) != Influence::Hijacks)
                        && is_harmless
                        && !name.is_unknown()
                })
            }
            "let" => arguments.iter().all(|sum| self.arithmetic(&sum.text).is_ok()),
            // `-k` turns any later argument into an assignment, and `-H` lets `!!` stand for
            // commands.
            "set" => {
                let (options, _) = Options::leading(arguments, "-o");
                !options.may_have("-k -H")
                    && !arguments.iter().any(|word| lists("keyword histexpand", &word.text))
            }
            "shopt" => {
                let options = Options::parse(arguments, "");
                !options.may_have("-s")
                    || options.operands.iter().all(|name| lists(GLOB_OPTIONS, &name.text))
            }
            "alias" => {
                arguments.iter().all(|word| word.kind == Kind::Literal && !word.text.contains('='))
            }
            "hash" => !Options::parse(arguments, "").may_have("-p"),
            "history" => Options::parse(arguments, "").has_only(""),
            "jobs" => !Options::parse(arguments, "").may_have("-x"),
            "source" | "." => {
                self.scope.forget_variables();
                false
            }
            _ => return None,
        };
        if let Some(before) = before {
            self.scope = before;
        }
        Some(if is_harmless { Effect::Reads } else { Effect::Opaque })
    }

    fn change_directory(&mut self, name: &str, arguments: &[Value]) {
        let scope = &mut self.scope;
        let (options, operands) = Options::leading(arguments, "");
        let place = match (name, operands) {
            _ if !options.has_only("-L -P -e") || self.has_odd_variables => Place::Unknown,
            ("popd", []) => std::mem::replace(&mut scope.pushed, Place::Unknown),
            ("cd", []) => Place::Known("~/".into()),
            ("cd", [path]) if path.text == "-" => scope.previous.clone(),
            ("cd" | "pushd", [path]) if !path.text.starts_with(['+', '-']) => {
                scope.place.enter(path)
            }
            _ => Place::Unknown,
        };
        scope.previous = std::mem::replace(&mut scope.place, place);
        if name == "pushd" {
            scope.pushed = scope.previous.clone();
        }
    }

    fn declare(&mut self, builtin: &str, arguments: &[Value]) -> bool {
        let (options, operands) = Options::leading(arguments, "");
        // A reference hides which variable a later assignment sets.
        let mut is_harmless = builtin == "export" || !options.may_have("-n");
        // Other attributes change the values, and a read-only variable keeps its old one.
        self.has_odd_variables |=
            !is_harmless || options.may_have("-i -l -u -c -r") || builtin == "readonly";
        for operand in operands {
            let (name, rest) = operand.text.split_at(name_length(&operand.text));
            is_harmless &= match &operand.kind {
                Kind::Assignment(value) => {
                    // `declare -a 'x=($(cmd))'` expands the text a second time.
                    let is_quoted_array = value.shape().starts_with('(');
                    self.assign(name, Some((**value).clone())) == Influence::None
                        && !is_quoted_array
                }
                Kind::Literal if rest.is_empty() => {
                    if builtin != "export" && !options.has("-p") {
                        self.scope.set(name, None);
                    }
                    true
                }
                Kind::Literal => {
                    self.suspicion.plant(rest);
                    self.assign(name, None) == Influence::None
                        && !hides_command(rest)
                        && !rest.contains("=(")
                }
                _ => {
                    self.scope.forget_variables();
                    false
                }
            };
        }
        is_harmless
    }

    /// Makes these variables unknown. Returns whether setting them is harmless.
    fn forget<'v>(&mut self, names: impl IntoIterator<Item = &'v Value>) -> bool {
        let mut is_harmless = true;
        for name in names {
            let is_name = name.kind == Kind::Literal && name_length(&name.text) == name.text.len();
            is_harmless &= self.assign(&name.text, None) == Influence::None && is_name;
        }
        is_harmless
    }
}
