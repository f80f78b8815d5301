//! One word: its quotes, variables and substitutions.

use super::lexer::Lexer;
use super::{Expansion, Part, Word, error, name_length, quoting};
use crate::parse::shell::limits::Unreadable;

/// Source is kept only for messages, and each level of nesting would copy all of it.
const MAX_RAW: usize = 256;

/// What ends a run of text, and which quotes count inside it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Word,
    DoubleQuotes,
    Braces,
    /// A heredoc or a sum: it runs to the end, and quotes are ordinary characters.
    Text,
}

impl Lexer<'_> {
    pub fn word(&mut self) -> Result<Word, Unreadable> {
        let start = self.at;
        let parts = self.parts(Context::Word)?;
        if self.at == start {
            return error("an operator stands where a word should");
        }
        Ok(Word { raw: self.raw_since(start), parts })
    }

    /// The parts of a heredoc's body, or of other text in which only `$` and backticks count.
    pub fn expansions_in(&mut self, text: &str) -> Result<Vec<Part>, Unreadable> {
        Lexer::new(text, self.budget)?.parts(Context::Text)
    }

    /// Reads `((…))`, unless these are two subshells, as in `((a); b)`.
    pub fn arithmetic(&mut self) -> Result<Option<Vec<Part>>, Unreadable> {
        let Some(inside) = self.rest().strip_prefix("((") else {
            return Ok(None);
        };
        let mut depth = 1_usize;
        let end = inside.bytes().position(|byte| {
            depth = depth + usize::from(byte == b'(') - usize::from(byte == b')');
            depth == 0
        });
        self.budget.spend(end.unwrap_or(inside.len()) / 4)?;
        let Some(end) = end.filter(|&end| inside[end..].starts_with("))")) else {
            return Ok(None);
        };
        let sum = &inside[..end];
        self.at += end + 4;
        let parts = self.nested(|lexer| lexer.expansions_in(sum))?;
        if !is_plain_sum(&parts) {
            return error("a `((` holds more than arithmetic");
        }
        Ok(Some(parts))
    }

    pub fn raw_since(&self, start: usize) -> String {
        let raw = &self.source[start..self.at];
        match raw.floor_char_boundary(MAX_RAW) {
            end if end < raw.len() => format!("{}…", &raw[..end]),
            _ => raw.to_owned(),
        }
    }

    pub fn expansion(&self, start: usize, is_quoted: bool, expansion: Expansion) -> Part {
        Part::Expansion { raw: self.raw_since(start), is_quoted, expansion }
    }

    fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Unreadable>,
    ) -> Result<T, Unreadable> {
        self.budget.descend()?;
        let result = read(self)?;
        self.budget.ascend();
        Ok(result)
    }

    fn parts(&mut self, context: Context) -> Result<Vec<Part>, Unreadable> {
        let mut parts = Vec::new();
        let is_quoted = matches!(context, Context::DoubleQuotes | Context::Text);
        loop {
            let start = self.at;
            let Some(byte) = self.peek() else {
                return match context {
                    Context::Word | Context::Text => Ok(parts),
                    Context::DoubleQuotes => error("a double quote is never closed"),
                    Context::Braces => error("a `${` is never closed"),
                };
            };
            match (byte, context) {
                (b'"', Context::DoubleQuotes) | (b'}', Context::Braces) => {
                    self.at += 1;
                    return Ok(parts);
                }
                (b'\\', _) => self.escape(context, &mut parts),
                (b'$', _) => self.dollar(is_quoted, &mut parts)?,
                (b'`', _) => parts.push(self.backticks(context)?),
                (b'"', Context::Word | Context::Braces) => {
                    self.at += 1;
                    let inner = self.parts(Context::DoubleQuotes)?;
                    if inner.is_empty() {
                        push_text(&mut parts, "", true);
                    }
                    parts.extend(inner);
                }
                (b'\'', Context::Word | Context::Braces) => {
                    self.single_quotes(context, &mut parts)?
                }
                (b'<' | b'>', Context::Word | Context::Braces)
                    if self.eat("<(") || self.eat(">(") =>
                {
                    let script = self.nested(|lexer| lexer.script(true))?;
                    parts.push(self.expansion(start, true, Expansion::Process(Box::new(script))));
                }
                (b'(', Context::Word) => match self.list(&parts)? {
                    Some(list) => parts.push(self.expansion(start, false, Expansion::List(list))),
                    None => return Ok(parts),
                },
                (b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b')', Context::Word) => {
                    return Ok(parts);
                }
                _ => {
                    let stops: &[u8] = if is_quoted { b"\\$`\"" } else { b"\\$`\"' \t\n;&|<>()}" };
                    let rest = &self.rest().as_bytes()[1..];
                    self.at +=
                        1 + rest.iter().position(|byte| stops.contains(byte)).unwrap_or(rest.len());
                    push_text(&mut parts, &self.source[start..self.at], is_quoted);
                }
            }
        }
    }

    fn escape(&mut self, context: Context, parts: &mut Vec<Part>) {
        self.at += 1;
        let next = self.rest().chars().next();
        let escapes = |c: char| match context {
            Context::Word | Context::Braces => true,
            Context::DoubleQuotes => "$`\\\"\n".contains(c),
            Context::Text => "$`\\\n".contains(c),
        };
        match next.filter(|&c| escapes(c)) {
            Some('\n') => self.at += 1,
            Some(c) => {
                push_text(parts, &self.rest()[..c.len_utf8()], true);
                self.at += c.len_utf8();
            }
            None => push_text(parts, "\\", true),
        }
    }

    fn single_quotes(&mut self, context: Context, parts: &mut Vec<Part>) -> Result<(), Unreadable> {
        let Some((text, _)) = self.rest()[1..].split_once('\'') else {
            return error("a single quote is never closed");
        };
        self.at += text.len() + 2;
        if context == Context::Braces {
            // In `"${x:-'$(cmd)'}"` the quotes do not keep the command from running.
            parts.extend(self.expansions_in(text)?);
        } else {
            push_text(parts, text, true);
        }
        Ok(())
    }

    fn dollar(&mut self, is_quoted: bool, parts: &mut Vec<Part>) -> Result<(), Unreadable> {
        let start = self.at;
        self.at += 1;
        while self.eat("\\\n") {}
        let name = parameter_length(self.rest());
        let expansion = match self.peek() {
            Some(b'(') => match self.arithmetic()? {
                Some(sum) => Expansion::Arithmetic(sum),
                None => {
                    self.at += 1;
                    Expansion::Output(Box::new(self.nested(|lexer| lexer.script(true))?))
                }
            },
            Some(b'{') => self.nested(Self::braces)?,
            Some(b'[') if !is_quoted => return error("`$[` is not supported"),
            Some(b'\'') if !is_quoted => {
                let (text, length) = quoting::ansi_c(&self.rest()[1..])?;
                self.at += length + 1;
                push_text(parts, &text, true);
                return Ok(());
            }
            // `$"…"` is a plain string wherever nothing is translated.
            Some(b'"') if !is_quoted => return Ok(()),
            _ if name > 0 => {
                self.at += name;
                Expansion::Variable(self.source[self.at - name..self.at].to_owned())
            }
            _ => {
                push_text(parts, "$", true);
                return Ok(());
            }
        };
        self.budget.spend(48)?;
        parts.push(self.expansion(start, is_quoted, expansion));
        Ok(())
    }

    fn braces(&mut self) -> Result<Expansion, Unreadable> {
        self.at += 1;
        let start = self.at;
        if self.rest().starts_with(['#', '!']) && parameter_length(&self.rest()[1..]) > 0 {
            self.at += 1;
        }
        let digits = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        self.at += parameter_length(self.rest()).max(digits);
        // `${ cmd; }` in newer bash and `${(e)x}` in zsh run code.
        if self.at == start {
            return error("a `${` names no variable");
        }
        let name = self.source[start..self.at].to_owned();
        let rest = self.parts(Context::Braces)?;
        Ok(if rest.is_empty() {
            Expansion::Variable(name)
        } else {
            Expansion::Parameter { name, rest }
        })
    }

    fn backticks(&mut self, context: Context) -> Result<Part, Unreadable> {
        let start = self.at;
        let (script, length) =
            quoting::backticks(&self.rest()[1..], context == Context::DoubleQuotes)?;
        self.at += length + 1;
        let script = self.nested(|lexer| Lexer::new(&script, lexer.budget)?.script(false))?;
        let is_quoted = matches!(context, Context::DoubleQuotes | Context::Text);
        Ok(self.expansion(start, is_quoted, Expansion::Output(Box::new(script))))
    }

    /// Reads the parenthesis of `name=(a b)` or `!(a|b)`, if that is what follows `before`.
    fn list(&mut self, before: &[Part]) -> Result<Option<Vec<Part>>, Unreadable> {
        let Some(Part::Bare(text)) = before.last() else {
            return Ok(None);
        };
        if before.len() == 1
            && matches!(&text[name_length(text)..], "=" | "+=")
            && name_length(text) > 0
        {
            return self.nested(Self::array).map(Some);
        }
        // Only plain alternatives: zsh runs code from other things in this place.
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-*?|/".contains(byte);
        let length = self.rest().bytes().skip(1).take_while(is_plain).count();
        let is_pattern = text.ends_with(['?', '*', '+', '@', '!']) && length > 0;
        if !is_pattern || !self.rest()[length + 1..].starts_with(')') {
            return Ok(None);
        }
        self.at += length + 2;
        Ok(Some(Vec::new()))
    }

    fn array(&mut self) -> Result<Vec<Part>, Unreadable> {
        self.at += 1;
        let mut parts = Vec::new();
        loop {
            self.skip_blanks();
            self.budget.count_token()?;
            if self.eat(")") {
                return Ok(parts);
            } else if self.peek() == Some(b'#') {
                self.skip_comment();
            } else if !self.eat("\n") {
                parts.extend(self.word()?.parts);
                push_text(&mut parts, " ", true);
            }
        }
    }
}

/// Bash does not count a parenthesis that is quoted, and could so find commands in place of a sum.
fn is_plain_sum(parts: &[Part]) -> bool {
    let text: String = parts.iter().filter_map(Part::text).collect();
    let count = |c: char| text.matches(c).count();
    let hides = text.contains(['\'', '\\'])
        || (text.contains('"') && text.contains('('))
        || (text.contains('#') && text.contains('\n'));
    !hides && count('(') == count(')') && count('"') % 2 == 0
}

/// The length of the name, digit or special character with which `text` starts.
fn parameter_length(text: &str) -> usize {
    let is_special = text.starts_with(|c: char| c.is_ascii_digit() || "@*#?-$!".contains(c));
    name_length(text).max(usize::from(is_special))
}

fn push_text(parts: &mut Vec<Part>, text: &str, is_quoted: bool) {
    match (parts.last_mut(), is_quoted) {
        (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => last.push_str(text),
        (_, true) => parts.push(Part::Quoted(text.to_owned())),
        (_, false) => parts.push(Part::Bare(text.to_owned())),
    }
}
