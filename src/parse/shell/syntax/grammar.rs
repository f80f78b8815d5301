//! Tokens → a tree. The lexer has bounded the depth, so only nesting recurses here and no list
//! does.

use super::{Flow, Link, Node, Redirect, Simple, Word, error};
use crate::parse::shell::limits::Unreadable;
use crate::parse::shell::table::lists;

pub enum Token {
    /// An operator, a newline or a reserved word.
    Mark(&'static str),
    Word(Word),
    Redirect(Word, Flow),
}

type Parsed<T> = Result<T, Unreadable>;

const CLOSERS: &str = "then elif else fi do done esac } ) ;; ;& ;;&";

pub fn parse(tokens: Vec<Token>) -> Parsed<Node> {
    let mut parser = Parser(tokens.into_iter().peekable());
    let script = parser.list()?;
    if parser.0.next().is_some() { out_of_place() } else { Ok(script) }
}

fn out_of_place<T>() -> Parsed<T> {
    error("an operator or a reserved word is out of place")
}

struct Parser(std::iter::Peekable<std::vec::IntoIter<Token>>);

impl Parser {
    fn mark(&mut self) -> Option<&'static str> {
        match self.0.peek()? {
            Token::Mark(mark) => Some(mark),
            _ => None,
        }
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.0.next_if(|token| matches!(token, Token::Mark(found) if *found == mark)).is_some()
    }

    fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { out_of_place() }
    }

    fn skip_newlines(&mut self) {
        while self.eat("\n") {}
    }

    fn next_word(&mut self) -> Option<Word> {
        match self.0.next_if(|token| matches!(token, Token::Word(_)))? {
            Token::Word(word) => Some(word),
            _ => None,
        }
    }

    fn word(&mut self) -> Parsed<Word> {
        self.next_word().map_or_else(out_of_place, Ok)
    }

    fn next_redirect(&mut self) -> Option<Redirect> {
        match self.0.next_if(|token| matches!(token, Token::Redirect(..)))? {
            Token::Redirect(word, flow) => Some(Redirect { flow, word }),
            _ => None,
        }
    }

    fn is_at_end(&mut self) -> bool {
        self.0.peek().is_none() || self.mark().is_some_and(|mark| lists(CLOSERS, mark))
    }

    /// Commands up to whatever closes them; perhaps none.
    fn list(&mut self) -> Parsed<Node> {
        let mut commands = Vec::new();
        self.skip_newlines();
        while !self.is_at_end() {
            let chain = self.chain()?;
            let is_background = self.eat("&");
            commands.push(if is_background { Node::Background(Box::new(chain)) } else { chain });
            if !is_background && !self.eat(";") && !self.eat("\n") && !self.is_at_end() {
                return out_of_place();
            }
            self.skip_newlines();
        }
        Ok(if commands.len() == 1 { commands.remove(0) } else { Node::Sequence(commands) })
    }

    fn body(&mut self) -> Parsed<Node> {
        self.skip_newlines();
        if self.is_at_end() { out_of_place() } else { self.list() }
    }

    fn body_up_to(&mut self, closer: &str) -> Parsed<Box<Node>> {
        let body = self.body()?;
        self.expect(closer).map(|()| Box::new(body))
    }

    fn chain(&mut self) -> Parsed<Node> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        while let Some((_, link)) =
            [("&&", Link::And), ("||", Link::Or)].into_iter().find(|(mark, _)| self.eat(mark))
        {
            self.skip_newlines();
            rest.push((link, self.pipeline()?));
        }
        Ok(if rest.is_empty() { first } else { Node::Chain(Box::new(first), rest) })
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        let negations = std::iter::from_fn(|| self.eat("!").then_some(())).count();
        if negations > 0 && (self.0.peek().is_none() || matches!(self.mark(), Some(";" | "\n"))) {
            return Ok(Node::Sequence(Vec::new()));
        }
        let mut commands = vec![self.command()?];
        while self.eat("|") {
            self.skip_newlines();
            commands.push(self.command()?);
        }
        let pipeline =
            if commands.len() == 1 { commands.remove(0) } else { Node::Pipeline(commands) };
        Ok(if negations % 2 == 1 { Node::Not(Box::new(pipeline)) } else { pipeline })
    }

    fn command(&mut self) -> Parsed<Node> {
        if self.eat("function") {
            let name = self.word()?;
            self.eat("()");
            return self.function(name);
        }
        if self.mark().is_some() {
            return self.compound();
        }
        let mut simple = self.simple()?;
        if simple.words.len() == 1
            && simple.assignments.is_empty()
            && simple.redirects.is_empty()
            && self.eat("()")
        {
            return self.function(simple.words.remove(0));
        }
        Ok(Node::Simple(simple))
    }

    fn simple(&mut self) -> Parsed<Simple> {
        let mut assignments = Vec::new();
        let mut redirects = Vec::new();
        while self.0.peek().is_some() && self.mark().is_none() {
            assignments.extend(self.next_word());
            redirects.extend(self.next_redirect());
        }
        if assignments.is_empty() && redirects.is_empty() {
            return out_of_place();
        }
        let count = assignments.iter().take_while(|word| word.assigned_name().is_some()).count();
        let words = assignments.split_off(count);
        Ok(Simple { assignments, words, redirects })
    }

    fn function(&mut self, name: Word) -> Parsed<Node> {
        self.skip_newlines();
        // The lexer makes simple commands of `[[ … ]]` and `(( … ))`, and lets no other be a body.
        let body =
            if self.mark().is_some() { self.compound()? } else { Node::Simple(self.simple()?) };
        Ok(Node::Function { name: name.raw, body: Box::new(body) })
    }

    fn compound(&mut self) -> Parsed<Node> {
        let Some(Token::Mark(opener)) = self.0.next() else {
            return out_of_place();
        };
        let node = match opener {
            "(" => Node::Subshell(self.body_up_to(")")?),
            "{" => Node::Group(self.body_up_to("}")?),
            "if" => self.conditional()?,
            "while" | "until" => Node::Loop(self.body_up_to("do")?, self.body_up_to("done")?),
            "for" | "select" => self.for_loop()?,
            "case" => self.case()?,
            _ => return out_of_place(),
        };
        let redirects: Vec<Redirect> = std::iter::from_fn(|| self.next_redirect()).collect();
        Ok(if redirects.is_empty() { node } else { Node::Redirected(Box::new(node), redirects) })
    }

    fn conditional(&mut self) -> Parsed<Node> {
        let mut branches = vec![(*self.body_up_to("then")?, self.body()?)];
        while self.eat("elif") {
            branches.push((*self.body_up_to("then")?, self.body()?));
        }
        let otherwise = self.eat("else").then(|| self.body().map(Box::new)).transpose()?;
        self.expect("fi").map(|()| Node::If(branches, otherwise))
    }

    fn for_loop(&mut self) -> Parsed<Node> {
        let name = self.word()?.raw;
        self.skip_newlines();
        let list = self.eat("in").then(|| std::iter::from_fn(|| self.next_word()).collect());
        self.eat(";");
        self.skip_newlines();
        let closer = if self.eat("{") { "}" } else { self.expect("do").map(|()| "done")? };
        Ok(Node::For { name, list, body: self.body_up_to(closer)? })
    }

    fn case(&mut self) -> Parsed<Node> {
        let mut words = vec![self.word()?];
        let mut bodies = Vec::new();
        self.skip_newlines();
        self.expect("in")?;
        self.skip_newlines();
        while !self.eat("esac") {
            words.push(self.word()?);
            while self.eat("|") {
                words.push(self.word()?);
            }
            self.expect(")")?;
            bodies.push(self.list()?);
            if ![";;", ";&", ";;&"].into_iter().any(|mark| self.eat(mark))
                && self.mark() != Some("esac")
            {
                return out_of_place();
            }
            self.skip_newlines();
        }
        Ok(Node::Case(words, bodies))
    }
}
