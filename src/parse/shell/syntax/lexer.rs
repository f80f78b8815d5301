//! Operators, redirects and reserved words: source → tokens.

use super::grammar::Token;
use super::heredoc::Heredoc;
use super::{Expansion, Flow, Node, Part, Word, error, grammar, quoting};
use crate::parse::shell::limits::{Budget, Unreadable};
use crate::parse::shell::table::lists;

const COMPOUNDS: &str = "{ [[ if for select while until case";
const RESERVED: [&str; 20] = [
    "!", "[[", "case", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in",
    "select", "then", "time", "until", "while", "{", "}",
];

pub struct Lexer<'a> {
    pub source: &'a str,
    pub at: usize,
    pub budget: &'a mut Budget,
}

/// One script, or the inside of one substitution.
#[derive(Default)]
struct Level {
    tokens: Vec<Token>,
    heredocs: Vec<Heredoc>,
    /// For each open construct, whether it is a parenthesis.
    open: Vec<bool>,
    expects: Expects,
}

/// A word is reserved only in certain places.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Expects {
    #[default]
    Command,
    Argument,
    LoopName,
    LoopIn,
    CaseSubject,
    CaseIn,
    Pattern,
    FunctionName,
    FunctionBody,
}

impl Level {
    fn token(&mut self, mark: &'static str, then: Expects) {
        self.tokens.push(Token::Mark(mark));
        self.expects = then;
    }

    fn word(&mut self, word: Word, flow: Option<Flow>, then: Expects) {
        self.tokens.push(match flow {
            Some(flow) => Token::Redirect(word, flow),
            None => Token::Word(word),
        });
        self.expects = then;
    }
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str, budget: &'a mut Budget) -> Result<Self, Unreadable> {
        budget.spend(source.len())?;
        Ok(Self { source, at: 0, budget })
    }

    pub fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.source.as_bytes().get(self.at).copied()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    pub fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
    }

    pub fn skip_comment(&mut self) {
        self.at += self.rest().find('\n').unwrap_or(self.rest().len());
    }

    /// Reads to the end of the source or, in a substitution, past its closing parenthesis.
    pub fn script(&mut self, is_substitution: bool) -> Result<Node, Unreadable> {
        let mut level = Level::default();
        loop {
            self.skip_blanks();
            self.budget.count_token()?;
            match self.peek() {
                None if is_substitution => return error("a `$(` is never closed"),
                None => break,
                Some(b')') if is_substitution && level.open.is_empty() => {
                    if !level.heredocs.is_empty() {
                        return error("a heredoc starts in a substitution and ends outside it");
                    }
                    self.at += 1;
                    break;
                }
                Some(b'#') => self.skip_comment(),
                Some(b'\n') => self.newline(&mut level, is_substitution)?,
                Some(b'(') => self.open_parenthesis(&mut level)?,
                Some(b')') => self.close_parenthesis(&mut level)?,
                Some(_) => {
                    if !self.redirect(&mut level)? && !self.operator(&mut level) {
                        self.command_word(&mut level)?;
                    }
                }
            }
        }
        if !level.open.is_empty() {
            return error("a group, loop or `if` is never closed");
        }
        grammar::parse(level.tokens)
    }

    fn newline(&mut self, level: &mut Level, is_substitution: bool) -> Result<(), Unreadable> {
        self.at += 1;
        let then = match level.expects {
            Expects::LoopIn | Expects::CaseIn | Expects::Pattern | Expects::FunctionBody => {
                level.expects
            }
            _ => Expects::Command,
        };
        level.token("\n", then);
        for heredoc in std::mem::take(&mut level.heredocs) {
            let parts = self.heredoc(&heredoc, is_substitution)?;
            if let Token::Redirect(word, _) = &mut level.tokens[heredoc.slot] {
                word.parts = parts;
            }
        }
        Ok(())
    }

    fn open_parenthesis(&mut self, level: &mut Level) -> Result<(), Unreadable> {
        let start = self.at;
        if level.expects == Expects::FunctionBody {
            level.expects = Expects::Command;
        }
        if matches!(level.expects, Expects::Command | Expects::LoopName)
            && let Some(parts) = self.arithmetic()?
        {
            let sum = self.expansion(start, true, Expansion::Arithmetic(parts));
            let sum = Word { raw: self.raw_since(start), parts: vec![sum] };
            let name = Word { raw: String::new(), parts: vec![Part::Bare("((".into())] };
            let is_loop = level.expects == Expects::LoopName;
            level.word(name, None, Expects::Argument);
            if is_loop {
                level.token("in", Expects::Argument);
            }
            level.word(sum, None, Expects::Argument);
            self.skip_blanks();
            if is_loop || self.is_at_word("then do") {
                self.eat(";");
                level.token(";", Expects::Command);
            }
            return Ok(());
        }
        self.at += 1;
        self.skip_blanks();
        if level.expects == Expects::Pattern {
            return Ok(());
        }
        if self.eat(")") {
            level.token("()", Expects::FunctionBody);
            return Ok(());
        }
        if level.expects != Expects::Command {
            return error("a `(` stands among a command's arguments");
        }
        level.open.push(true);
        level.token("(", Expects::Command);
        self.budget.descend()
    }

    fn close_parenthesis(&mut self, level: &mut Level) -> Result<(), Unreadable> {
        self.at += 1;
        if level.expects != Expects::Pattern {
            self.close(level, true)?;
        }
        level.token(")", Expects::Command);
        Ok(())
    }

    fn close(&mut self, level: &mut Level, is_parenthesis: bool) -> Result<(), Unreadable> {
        if level.open.pop() != Some(is_parenthesis) {
            return error("something is closed that was not opened");
        }
        self.budget.ascend();
        Ok(())
    }

    fn operator(&mut self, level: &mut Level) -> bool {
        let mut operators = ";;& ;; ;& ; && & || |& |".split(' ');
        if !matches!(self.peek(), Some(b';' | b'&' | b'|')) {
            return false;
        }
        match operators.find(|operator| self.eat(operator)) {
            Some(operator @ (";;&" | ";;" | ";&")) => level.token(operator, Expects::Pattern),
            Some("|") if level.expects == Expects::Pattern => level.token("|", Expects::Pattern),
            Some("|&") => level.token("|", Expects::Command),
            Some(operator) => level.token(operator, Expects::Command),
            None => return false,
        }
        true
    }

    fn redirect(&mut self, level: &mut Level) -> Result<bool, Unreadable> {
        let start = self.at;
        let digits = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        let (descriptor, rest) = self.rest().split_at(digits);
        let is_redirect =
            matches!((digits, rest.as_bytes()), (_, [b'<' | b'>', ..]) | (0, [b'&', b'>', ..]));
        if !is_redirect || rest.starts_with("<(") || rest.starts_with(">(") {
            return Ok(false);
        }
        self.at += digits;
        let mut operators = "<<< <<- << <& <> < &>> &> >> >& >| >".split(' ');
        let operator = operators.find(|operator| self.eat(operator)).unwrap_or("");
        self.skip_blanks();
        let word_start = self.at;
        if self.peek() == Some(b'#') {
            return error("a redirect has no target");
        }
        let mut word = self.word()?;
        let is_input = descriptor.trim_start_matches('0').is_empty();
        let is_descriptor = word.bare().is_some_and(|text| {
            text.strip_suffix('-').unwrap_or(text).bytes().all(|byte| byte.is_ascii_digit())
        });
        let flow = match operator {
            "<<<" | "<<-" | "<<" if is_input => Flow::Text,
            "<" | "<&" if is_input => Flow::In,
            // `/dev/stdout` would reopen this file for writing.
            "<" if matches!(descriptor, "1" | "2") => Flow::Out,
            "<<<" | "<<-" | "<<" | "<" | "<&" => Flow::Other,
            ">&" if is_descriptor => Flow::Other,
            _ => Flow::Out,
        };
        if matches!(operator, "<<" | "<<-") {
            let written = &self.source[word_start..self.at];
            level.heredocs.push(Heredoc {
                slot: level.tokens.len(),
                delimiter: quoting::delimiter(&std::mem::take(&mut word.parts))?,
                is_quoted: written.replace("\\\n", "").contains(['\'', '"', '\\']),
                strips_tabs: operator == "<<-",
            });
        }
        word.raw = self.raw_since(start);
        level.word(word, Some(flow), Expects::Argument);
        Ok(true)
    }

    fn command_word(&mut self, level: &mut Level) -> Result<(), Unreadable> {
        let word = self.word()?;
        let text =
            RESERVED.into_iter().find(|reserved| word.bare() == Some(reserved)).unwrap_or("");
        if level.expects == Expects::FunctionBody {
            if !lists(COMPOUNDS, text) {
                return error("a function has no body");
            }
            level.expects = Expects::Command;
        }
        match (level.expects, text) {
            (Expects::Command, "if" | "while" | "until" | "{" | "for" | "select" | "case") => {
                let then = match text {
                    "for" | "select" => Expects::LoopName,
                    "case" => Expects::CaseSubject,
                    _ => Expects::Command,
                };
                level.open.push(false);
                level.token(text, then);
                self.budget.descend()?;
            }
            (Expects::Command, "fi" | "done" | "}")
            | (Expects::Command | Expects::Pattern, "esac") => {
                self.close(level, false)?;
                level.token(text, Expects::Command);
            }
            (Expects::Command, "then" | "elif" | "else" | "!")
            | (Expects::Command | Expects::LoopIn, "do") => {
                level.token(text, Expects::Command);
            }
            (Expects::Command, "function") => level.token(text, Expects::FunctionName),
            (Expects::Command, "[[") => self.condition(level, word)?,
            // Before a simple command, `time` is a wrapper like any other.
            (Expects::Command, "time") if self.is_at_compound() => {}
            (Expects::LoopIn, "in") => level.token(text, Expects::Argument),
            (Expects::CaseIn, "in") => level.token(text, Expects::Pattern),
            (Expects::LoopName, _) => level.word(word, None, Expects::LoopIn),
            (Expects::CaseSubject, _) => level.word(word, None, Expects::CaseIn),
            (Expects::Pattern, _) => level.word(word, None, Expects::Pattern),
            (Expects::FunctionName, _) => level.word(word, None, Expects::FunctionBody),
            _ => level.word(word, None, Expects::Argument),
        }
        Ok(())
    }

    /// `[[ … ]]` becomes a simple command. Its operators redirect and chain nothing.
    fn condition(&mut self, level: &mut Level, opening: Word) -> Result<(), Unreadable> {
        level.word(opening, None, Expects::Argument);
        let mut parentheses = 0_usize;
        loop {
            self.skip_blanks();
            self.budget.count_token()?;
            match self.peek() {
                None | Some(b';') => return error("a `[[` is never closed"),
                // It starts a comment in some places here, and belongs to a regex in others.
                Some(b'#') => return error("a `#` in `[[` is not quoted"),
                Some(b'<' | b'>') if self.rest()[1..].starts_with('(') => {}
                Some(byte @ (b'(' | b')' | b'<' | b'>' | b'&' | b'|' | b'\n')) => {
                    if byte == b'(' {
                        parentheses += 1;
                        self.budget.descend()?;
                    } else if byte == b')' && parentheses > 0 {
                        parentheses -= 1;
                        self.budget.ascend();
                    }
                    self.at += 1;
                    continue;
                }
                Some(_) => {}
            }
            let word = self.word()?;
            let is_last = word.bare() == Some("]]");
            level.word(word, None, Expects::Argument);
            if is_last && parentheses > 0 {
                return error("a `(` in `[[` is never closed");
            } else if is_last {
                self.skip_blanks();
                if self.is_at_word("then do") {
                    level.token(";", Expects::Command);
                }
                return Ok(());
            }
        }
    }

    fn is_at_compound(&mut self) -> bool {
        self.skip_blanks();
        self.peek() == Some(b'(') || self.is_at_word("!") || self.is_at_word(COMPOUNDS)
    }

    fn is_at_word(&self, words: &str) -> bool {
        let length = self.rest().bytes().take(8).position(|byte| byte.is_ascii_whitespace());
        length.is_some_and(|length| lists(words, &self.rest()[..length]))
    }
}
