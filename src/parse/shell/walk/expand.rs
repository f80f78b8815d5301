//! Words → values, walking every substitution on the way.

use super::draft::{Draft, fields};
use super::suspicion::hides_command;
use super::{NODE_WORK, Walked, Walker, braces};
use crate::parse::shell::command::Target;
use crate::parse::shell::limits::Unreadable;
use crate::parse::shell::place::Place;
use crate::parse::shell::syntax::{Expansion, Node, Part, Word, name_length};
use crate::parse::shell::table::lists;
use crate::parse::shell::value::{HOLE, Kind, Value};

/// The work that any argument costs, beyond its bytes.
pub const VALUE_WORK: usize = 48;

impl Walker {
    pub(super) fn expand_all(&mut self, words: &[Word]) -> Result<Vec<Value>, Unreadable> {
        let mut values = Vec::with_capacity(words.len());
        for word in words {
            self.expand(word, &mut values)?;
        }
        Ok(values)
    }

    /// Expands a word that is neither split nor globbed, such as a heredoc or an assignment.
    pub(super) fn expand_whole(&mut self, word: &Word) -> Result<Value, Unreadable> {
        self.expand_after(word, 0)
    }

    /// Like [`Self::expand_whole`], leaving out the first bytes: the `name=` of an assignment.
    pub(super) fn expand_after(
        &mut self,
        word: &Word,
        skipped: usize,
    ) -> Result<Value, Unreadable> {
        let mut draft = self.draft(&word.parts, skipped, true)?;
        Ok(if draft.is_numbered_scratch() {
            Value::new(draft.text, Kind::Scratch)
        } else if draft.shape.contains(HOLE) {
            draft.into_unknown(false)
        } else {
            let rest = std::mem::take(&mut draft.shape);
            draft.value(rest, false)
        })
    }

    pub(super) fn expand(&mut self, word: &Word, values: &mut Vec<Value>) -> Walked {
        let evident = match word.parts.as_slice() {
            [Part::Bare(text)] if !text.contains(['*', '?', '[', '{', '~', HOLE]) => Some(text),
            [Part::Quoted(text)] if !text.contains(HOLE) => Some(text),
            _ => None,
        };
        if let Some(text) = evident {
            values.push(Value::literal(text));
            return self.budget.spend(VALUE_WORK + text.len());
        }
        let draft = self.draft(&word.parts, 0, false)?;
        self.finish(draft, values)
    }

    fn finish(&mut self, mut draft: Draft, values: &mut Vec<Value>) -> Walked {
        let has_holes = draft.shape.contains(HOLE);
        let is_in_scratch =
            draft.anchor.as_ref().is_some_and(|anchor| anchor.kind == Kind::Scratch);
        if draft.is_numbered_scratch() || (is_in_scratch && has_holes && !draft.is_vague) {
            values.push(Value::new(draft.text, Kind::Scratch));
            return Ok(());
        }
        let patterns = match (has_holes, draft.has_braces()) {
            (false, false) => Some(vec![draft.pattern.clone()]),
            (false, true) => {
                self.budget.spend(draft.pattern.len() * 64)?;
                braces::expand(&draft.pattern)
            }
            (true, _) => None,
        };
        let Some(patterns) = patterns else {
            if draft.has_braces() {
                self.suspicion.plant(&draft.shape);
                draft.shape = HOLE.into();
            }
            let may_be_many = draft.splits || draft.has(b"*?[{ \t\n");
            values.push(draft.into_unknown(may_be_many));
            return Ok(());
        };
        for pattern in &patterns {
            if pattern.is_empty() && (draft.has_quotes || draft.anchor.is_some()) {
                values.push(draft.value(String::new(), false));
            }
            for field in fields(pattern) {
                let value = draft.field(field);
                self.budget.spend(VALUE_WORK + value.text.len())?;
                values.push(value);
            }
        }
        Ok(())
    }

    fn draft(
        &mut self,
        parts: &[Part],
        skipped: usize,
        is_whole: bool,
    ) -> Result<Draft, Unreadable> {
        let mut draft = Draft::default();
        for (index, part) in parts.iter().enumerate() {
            let length = draft.text.len();
            match part {
                Part::Bare(text) if index == 0 => draft.start(&text[skipped..], parts.len() == 1),
                Part::Bare(text) => draft.push(text, ""),
                Part::Quoted(text) => draft.push_quoted(text),
                Part::Expansion { raw, is_quoted, expansion } => {
                    let value = match expansion {
                        Expansion::Variable(_) => self.evaluate(raw, expansion),
                        _ => self.nested(|walker| walker.evaluate(raw, expansion)),
                    }?;
                    self.append(
                        &mut draft,
                        value,
                        raw,
                        *is_quoted || is_whole,
                        is_number(expansion),
                    );
                }
            }
            self.budget.spend(16 + 2 * (draft.text.len() - length))?;
        }
        Ok(draft)
    }

    fn append(
        &self,
        draft: &mut Draft,
        value: Option<Value>,
        raw: &str,
        is_quoted: bool,
        is_number: bool,
    ) {
        match value {
            Some(Value { text, kind: Kind::Literal }) if is_quoted => draft.push_quoted(&text),
            Some(Value { text, kind: Kind::Literal }) if !self.has_odd_separators => {
                draft.push(&text, "\\{},")
            }
            Some(value) if value.kind != Kind::Literal && draft.text.is_empty() => {
                draft.text.push_str(&value.text);
                draft.anchor = Some(value);
            }
            _ => draft.push_hole(raw, is_quoted, is_number),
        }
    }

    /// Walks what an expansion runs, and returns its value if that is evident.
    fn evaluate(&mut self, raw: &str, expansion: &Expansion) -> Result<Option<Value>, Unreadable> {
        match expansion {
            Expansion::Variable(name) => return Ok(self.variable(name, raw)),
            Expansion::Parameter { name, rest } => {
                let rest = self.inner_text(rest)?;
                // In `"${x:-$'…'}"` and `"${x:-"$\(…)"}"`, bash unquotes and then expands.
                if rest.replace('\\', "").contains("$(") || rest.contains('`') {
                    self.opaque(raw);
                }
                return Ok(self.parameter(name, &rest, raw));
            }
            Expansion::Arithmetic(parts) => {
                let sum = self.inner_text(parts)?;
                self.arithmetic(&sum)?;
            }
            Expansion::List(parts) => {
                let elements = self.inner_text(parts)?;
                self.suspicion.plant(&elements);
            }
            Expansion::Output(script) => return self.substitution(script, raw),
            Expansion::Process(script) => {
                self.substitution(script, raw)?;
                return Ok(Some(Value::new(raw, Kind::Pipe)));
            }
        }
        Ok(None)
    }

    fn inner_text(&mut self, parts: &[Part]) -> Result<String, Unreadable> {
        let text = self.draft(parts, 0, true)?.shape;
        if hides_command(&text) {
            self.opaque(&text);
        }
        Ok(text)
    }

    fn variable(&self, name: &str, raw: &str) -> Option<Value> {
        if self.has_odd_variables {
            return None;
        }
        let anchored = |text: &str, path: &str| {
            Value::new(text, Kind::Anchored { path: path.into(), is_glob: false })
        };
        self.scope.get(name).cloned().or_else(|| match (name, &self.scope.place) {
            ("HOME", _) => Some(anchored("~", "~")),
            ("PWD", Place::Known(path)) => Some(anchored(raw, path)),
            ("TMPDIR", _) | ("PWD", Place::Scratch) => Some(Value::new(raw, Kind::Scratch)),
            _ => None,
        })
    }

    fn parameter(&mut self, name: &str, rest: &str, raw: &str) -> Option<Value> {
        let operation = rest.rsplit_once(']').map_or(rest, |(_, operation)| operation);
        let operation = operation.strip_prefix(':').unwrap_or(operation);
        if operation.starts_with("@P") {
            // Prompt expansion runs the substitutions in the value.
            self.opaque(raw);
        } else if operation.starts_with('=') {
            self.assign_aloud(name);
        }
        let operand = rest.strip_prefix(':').unwrap_or(rest).get(1..).unwrap_or("");
        self.suspicion.plant(operand);
        self.suspicion.plant(operand.rsplit('/').next().unwrap_or(""));
        let has_default = operation.starts_with(['-', '?']) && !rest.starts_with('[');
        let is_fallback_sound =
            name != "TMPDIR" || operand.starts_with("/tmp") || operation.starts_with('?');
        self.variable(name, raw)
            .filter(|value| has_default && is_fallback_sound && !value.text.is_empty())
    }

    /// Forgets the variables that a sum may assign.
    pub(super) fn arithmetic(&mut self, sum: &str) -> Walked {
        if sum.contains('=') || sum.contains("++") || sum.contains("--") {
            let names = sum.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            for name in names.filter(|name| name_length(name) > 0) {
                self.budget.spend(NODE_WORK)?;
                self.assign_aloud(name);
            }
        }
        Ok(())
    }

    fn substitution(&mut self, script: &Node, raw: &str) -> Result<Option<Value>, Unreadable> {
        self.is_indirect = true;
        let was_captured = std::mem::replace(&mut self.is_captured, true);
        self.apart(|walker| walker.node(script))?;
        self.is_captured = was_captured;
        let (Node::Simple(_), Some(command)) = (script, self.commands.last()) else {
            return Ok(None);
        };
        Ok(match command.origin.written.as_slice() {
            [name, ..] if self.functions.contains(name) => None,
            [name, ..] if name == "mktemp" && command.writes == [Target::Scratch] => {
                Some(Value::new(raw, Kind::Scratch))
            }
            [name] if name == "pwd" => self.variable("PWD", raw),
            _ => None,
        })
    }
}

fn is_number(expansion: &Expansion) -> bool {
    match expansion {
        Expansion::Variable(name) => lists("$ ? # ! RANDOM BASHPID", name),
        other => matches!(other, Expansion::Arithmetic(_)),
    }
}
