//! `sed`: its `-i`, and the `w` and `e` commands inside its script.

use super::Call;
use crate::parse::shell::command::Effect;

use crate::parse::shell::value::{Kind, Value};

pub fn effect(call: &mut Call) -> Effect {
    let options = call.options("-e -f -l -i= -I= --expression --file --line-length");
    let mut operands = options.operands.as_slice();
    let is_in_place = options.may_have("-i -I --in-place");
    let mut suffix = options.value("-i -I --in-place");
    // BSD sed takes the suffix as the next argument, as in `sed -i '' …` and `sed -i .bak …`.
    let is_suffix = |word: &Value| {
        word.text.is_empty() || (word.text.starts_with('.') && !word.text.contains('/'))
    };
    if let Some([_, next]) = call
        .arguments
        .windows(2)
        .find(|pair| pair[0].text.starts_with('-') && pair[0].text.ends_with('i'))
        && let [first, rest @ ..] = operands
        && std::ptr::eq(*first, next)
        && is_in_place
        && first.kind == Kind::Literal
        && is_suffix(first)
        && (first.text.is_empty() || rest.len() > 1)
    {
        suffix = Some(next.clone());
        operands = rest;
    }
    let mut scripts = options.values("-e --expression");
    let has_script_file = options.may_have("-f --file");
    if let [script, files @ ..] = operands
        && scripts.is_empty()
        && !has_script_file
    {
        scripts.push((*script).clone());
        operands = files;
    }
    if is_in_place {
        call.edits(operands, suffix.as_ref());
    }
    let text: Option<Vec<String>> = scripts.iter().map(|script| call.script(script)).collect();
    let outputs = text.and_then(|text| Script { rest: &text.join("\n") }.outputs());
    let (Some(outputs), false) = (outputs, has_script_file) else {
        return Effect::Opaque;
    };
    if outputs.len() > 64 || (!outputs.is_empty() && scripts.iter().any(Value::is_unknown)) {
        call.unknown("the files that its script writes");
    } else {
        outputs.into_iter().for_each(|path| call.output(&Value::literal(path)));
    }
    if is_in_place { Effect::WritesFiles } else { Effect::Reads }
}

struct Script<'a> {
    rest: &'a str,
}

impl<'a> Script<'a> {
    /// The files that the script writes, or `None` if it runs a command or is not understood.
    fn outputs(mut self) -> Option<Vec<String>> {
        let mut outputs = Vec::new();
        while let Some(command) = self.next() {
            match command {
                // Addresses and what joins or modifies them.
                '0'..='9' | '$' | ',' | '~' | '+' | '!' | 'I' | 'M' | ' ' | '\t' | '\n' | ';' => {}
                '/' => self.delimited('/', true)?,
                '\\' => self.next().and_then(|delimiter| self.delimited(delimiter, true))?,
                's' | 'y' => {
                    let delimiter = self.next()?;
                    self.delimited(delimiter, command == 's')?;
                    self.delimited(delimiter, false)?;
                    // A `w` or `e` among the flags is then read as the command of that name.
                    self.rest = self.rest.trim_start_matches(|c: char| {
                        c.is_ascii_digit() || "gpiImM \t".contains(c)
                    });
                }
                'w' | 'W' => outputs.push(self.until(&['\n']).trim_start().to_owned()),
                'a' | 'i' | 'c' => self.text(),
                '#' | 'r' | 'R' => drop(self.until(&['\n'])),
                ':' | 'b' | 't' | 'T' => {
                    self.rest = self.rest.trim_start_matches([' ', '\t']);
                    self.until(&['\n', ';', ' ', '\t', '}']);
                }
                _ if "{}=dDgGhHlnNpPqQxzF".contains(command) => {}
                _ => return None,
            }
        }
        Some(outputs)
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn until(&mut self, ends: &[char]) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Skips the text of `a`, `i` or `c`: up to a newline that no backslash escapes.
    fn text(&mut self) {
        while let Some(c) = self.next().filter(|c| *c != '\n') {
            if c == '\\' {
                self.next();
            }
        }
    }

    fn delimited(&mut self, delimiter: char, is_regex: bool) -> Option<()> {
        loop {
            match self.next()? {
                c if c == delimiter => return Some(()),
                '\\' => drop(self.next()?),
                '[' if is_regex => self.bracket()?,
                _ => {}
            }
        }
    }

    /// Skips a bracket expression, in which the delimiter is an ordinary character.
    fn bracket(&mut self) -> Option<()> {
        self.rest = self.rest.strip_prefix('^').unwrap_or(self.rest);
        self.rest = self.rest.strip_prefix(']').unwrap_or(self.rest);
        loop {
            match self.next()? {
                ']' => return Some(()),
                '[' if self.rest.starts_with([':', '.', '=']) => {
                    let end = [self.next()?, ']'].iter().collect::<String>();
                    self.rest = self.rest.split_once(&end)?.1;
                }
                _ => {}
            }
        }
    }
}
