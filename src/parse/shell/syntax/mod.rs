//! Bash source → a tree of commands and words.
//!
//! The parsers on offer take quadratic time or worse on some words, recurse without limit on
//! others, or leave the substitutions in heredocs and `${…}` unparsed. So `lexer` reads the words
//! in one pass, counting depth as it goes, and a differential test holds the result against bash.

mod grammar;
mod heredoc;
mod lexer;
mod quoting;
mod word;

use super::limits::{Budget, Unreadable};

pub fn parse(source: &str, budget: &mut Budget) -> Result<Node, Unreadable> {
    budget.keeping_depth(|budget| lexer::Lexer::new(source, budget)?.script(false))
}

pub enum Node {
    Simple(Simple),
    Sequence(Vec<Node>),
    /// Commands joined by `&&` and `||`.
    Chain(Box<Node>, Vec<(Link, Node)>),
    Pipeline(Vec<Node>),
    Background(Box<Node>),
    Subshell(Box<Node>),
    Group(Box<Node>),
    Not(Box<Node>),
    /// Conditions with their bodies, then the `else`.
    If(Vec<(Node, Node)>, Option<Box<Node>>),
    /// The condition and the body of `while` or `until`.
    Loop(Box<Node>, Box<Node>),
    /// Without a list, it runs over values that the line does not give.
    For {
        name: String,
        list: Option<Vec<Word>>,
        body: Box<Node>,
    },
    /// The subject and all patterns, then the bodies.
    Case(Vec<Word>, Vec<Node>),
    Function {
        name: String,
        body: Box<Node>,
    },
    Redirected(Box<Node>, Vec<Redirect>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    And,
    Or,
}

pub struct Simple {
    pub assignments: Vec<Word>,
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

pub struct Redirect {
    pub flow: Flow,
    /// Its `raw` includes the operator.
    pub word: Word,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// Opens a file for writing.
    Out,
    /// A heredoc or here-string on standard input.
    Text,
    /// Standard input from anywhere else.
    In,
    /// Copies or closes a descriptor, or reads on another one.
    Other,
}

#[derive(Default)]
pub struct Word {
    /// The source, cut short if it is long.
    pub raw: String,
    pub parts: Vec<Part>,
}

pub enum Part {
    Bare(String),
    Quoted(String),
    Expansion { raw: String, is_quoted: bool, expansion: Expansion },
}

pub enum Expansion {
    Variable(String),
    /// `${name…}` with an operator, which is the start of `rest`.
    Parameter {
        name: String,
        rest: Vec<Part>,
    },
    Arithmetic(Vec<Part>),
    /// An array's elements or an extended glob.
    List(Vec<Part>),
    Output(Box<Node>),
    Process(Box<Node>),
}

impl Part {
    /// None for an expansion.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Bare(text) | Self::Quoted(text) => Some(text),
            Self::Expansion { .. } => None,
        }
    }
}

impl Word {
    /// The text of a word that has no quotes or expansions.
    pub fn bare(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Bare(text)] => Some(text),
            _ => None,
        }
    }

    /// The variable that `name=…`, `name+=…` or `name[i]=…` sets.
    pub fn assigned_name(&self) -> Option<&str> {
        let Some(Part::Bare(text)) = self.parts.first() else {
            return None;
        };
        let (name, rest) = text.split_at(name_length(text));
        let is_element =
            rest.starts_with('[') && (self.raw.contains("]=") || self.raw.contains("]+="));
        let assigns = rest.starts_with('=') || rest.starts_with("+=") || is_element;
        (!name.is_empty() && assigns).then_some(name)
    }
}

/// The length of the variable name with which `text` starts.
pub fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

fn error<T>(problem: &str) -> Result<T, Unreadable> {
    Err(Unreadable::Syntax(problem.into()))
}
