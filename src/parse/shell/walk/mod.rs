//! Following a tree as the shell would: every branch, with the directory and the variables that
//! are certain at each point.

mod braces;
mod builtins;
mod draft;
mod environment;
mod expand;
mod find;
mod invoke;
mod scope;
mod suspicion;
mod wrappers;

use self::invoke::Surroundings;
use self::scope::Scope;
use self::suspicion::Suspicion;
use super::Line;
use super::command::{Command, Effect, excerpt};
use super::limits::{Budget, Unreadable};
use super::place::Place;
use super::syntax::{self, Link, Node, Redirect, Word};
use super::table::lists;
use super::value::{Kind, Value};

/// A `for` over more values than this is followed once, with its variable unknown.
const MAX_UNROLLED: usize = 24;
/// The work that any node costs, beyond the bytes of its words.
const NODE_WORK: usize = 320;

type Walked = Result<(), Unreadable>;

pub fn line(source: &str) -> Result<Line, Unreadable> {
    let mut walker = Walker::default();
    let tree = syntax::parse(source, &mut walker.budget)?;
    walker.node(&tree)?;
    walker.suspicion.settle(&mut walker.commands);
    let is_plain = matches!(&tree, Node::Simple(simple) if simple.assignments.is_empty() && simple.redirects.is_empty());
    let is_simple = is_plain && !walker.is_indirect && walker.commands.len() == 1;
    Ok(Line { commands: walker.commands, is_simple })
}

#[derive(Default)]
struct Walker {
    commands: Vec<Command>,
    scope: Scope,
    budget: Budget,
    suspicion: Suspicion,
    /// What the wrappers of an inner shell hand down to its commands.
    surroundings: Surroundings,
    /// Output goes to a pipe or a substitution, and so may come back as arguments.
    is_captured: bool,
    /// The text on the next simple command's input, and from the last one's output, if evident.
    input: Option<Value>,
    output: Option<Value>,
    /// Something ran through a substitution, an inner shell or the like.
    is_indirect: bool,
    /// Some function changes directory.
    functions_move: bool,
    /// Every function that may be defined; the scope has those that certainly are.
    functions: Vec<String>,
    /// After `declare -n` and the like, an assignment may not do what it says.
    has_odd_variables: bool,
    /// `IFS` was set, so that words may split anywhere.
    has_odd_separators: bool,
}

impl Walker {
    fn node(&mut self, node: &Node) -> Walked {
        self.budget.spend(NODE_WORK)?;
        // An inner shell is parsed apart, so only here do all the levels round it add up.
        let is_level = matches!(
            node,
            Node::Subshell(_)
                | Node::Group(_)
                | Node::If(..)
                | Node::Loop(..)
                | Node::For { .. }
                | Node::Case(..)
        );
        if is_level { self.nested(|walker| walker.contents(node)) } else { self.contents(node) }
    }

    fn nested<T>(
        &mut self,
        walk: impl FnOnce(&mut Self) -> Result<T, Unreadable>,
    ) -> Result<T, Unreadable> {
        self.budget.descend()?;
        let result = walk(self)?;
        self.budget.ascend();
        Ok(result)
    }

    fn contents(&mut self, node: &Node) -> Walked {
        match node {
            Node::Simple(simple) => self.simple(simple),
            Node::Sequence(nodes) => nodes.iter().try_for_each(|node| self.node(node)),
            Node::Chain(first, rest) => self.chain(first, rest),
            Node::Pipeline(stages) => self.pipeline(stages),
            Node::Background(body) | Node::Subshell(body) => self.apart(|walker| walker.node(body)),
            Node::Not(body) | Node::Group(body) => self.node(body),
            Node::If(branches, otherwise) => self.conditional(branches, otherwise.as_deref()),
            Node::Loop(condition, body) => self.repeatedly(|walker| {
                walker.node(condition)?;
                walker.perhaps(body)
            }),
            Node::For { name, list, body } => self.for_loop(name, list.as_deref(), body),
            Node::Case(words, bodies) => {
                words.iter().try_for_each(|word| self.expand_whole(word).map(drop))?;
                bodies.iter().try_for_each(|body| self.perhaps(body))
            }
            Node::Function { name, body } => self.function(name, body),
            Node::Redirected(body, redirects) => self.redirected(body, redirects),
        }
    }

    /// Walks in another process, whose `cd` and assignments do not come back.
    fn apart(&mut self, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        let scope = self.scope.clone();
        walk(self)?;
        self.scope = scope;
        Ok(())
    }

    /// Walks something that may or may not run.
    fn perhaps(&mut self, node: &Node) -> Walked {
        let before = self.scope.clone();
        self.node(node)?;
        if leaves(node) {
            self.scope = before;
        } else {
            self.scope.merge(&before);
        }
        Ok(())
    }

    /// Walks a loop's body, again if the first turn changed what the second can count on.
    fn repeatedly(&mut self, mut walk: impl FnMut(&mut Self) -> Walked) -> Walked {
        let count = self.commands.len();
        loop {
            let before = self.scope.clone();
            walk(self)?;
            self.scope.merge(&before);
            if self.scope == before {
                return Ok(());
            }
            self.commands.truncate(count);
            self.suspicion.forget_from(count);
        }
    }

    fn chain(&mut self, first: &Node, rest: &[(Link, Node)]) -> Walked {
        let mut before = self.scope.clone();
        self.node(first)?;
        let mut failed = may_fail(first).then(|| self.scope.clone());
        for (link, node) in rest {
            let succeeded = self.scope.clone();
            if *link == Link::Or {
                self.scope = failed.take().unwrap_or_else(|| before.clone());
                self.scope.merge(&before);
            }
            before = self.scope.clone();
            self.node(node)?;
            if may_fail(node) && !leaves(node) {
                failed.get_or_insert_with(|| self.scope.clone()).merge(&self.scope);
            }
            match link {
                Link::Or if leaves(node) => self.scope = succeeded,
                Link::Or => self.scope.merge(&succeeded),
                Link::And => {}
            }
        }
        if let Some(failed) = failed {
            self.scope.merge(&failed);
        }
        Ok(())
    }

    fn pipeline(&mut self, stages: &[Node]) -> Walked {
        let was_captured = self.is_captured;
        let mut piped = None;
        for (index, stage) in stages.iter().enumerate() {
            let is_simple = matches!(stage, Node::Simple(_));
            self.input = piped.filter(|_| is_simple);
            self.is_captured = was_captured || index + 1 < stages.len();
            self.apart(|walker| walker.node(stage))?;
            piped = self.output.take().filter(|_| is_simple);
        }
        self.is_captured = was_captured;
        Ok(())
    }

    fn conditional(&mut self, branches: &[(Node, Node)], otherwise: Option<&Node>) -> Walked {
        let mut ends = Vec::new();
        for (condition, body) in branches {
            self.node(condition)?;
            let tested = self.scope.clone();
            self.node(body)?;
            let end = std::mem::replace(&mut self.scope, tested);
            ends.extend((!leaves(body)).then_some(end));
        }
        otherwise.map_or(Ok(()), |otherwise| self.node(otherwise))?;
        ends.iter().for_each(|end| self.scope.merge(end));
        Ok(())
    }

    fn for_loop(&mut self, name: &str, list: Option<&[Word]>, body: &Node) -> Walked {
        let values = self.expand_all(list.unwrap_or(&[]))?;
        values.iter().for_each(|value| self.suspicion.plant(value.shape()));
        if values.iter().any(|value| suspicion::hides_command(value.shape())) {
            self.opaque(name);
        }
        let is_evident = |value: &Value| {
            matches!(value.kind, Kind::Literal | Kind::Glob | Kind::Anchored { .. })
        };
        let unrolls = (1..=MAX_UNROLLED).contains(&values.len())
            && values.iter().all(is_evident)
            && self.commands.len() < MAX_UNROLLED * MAX_UNROLLED;
        self.assign_aloud(name);
        self.repeatedly(|walker| {
            if !unrolls {
                return walker.perhaps(body);
            }
            for value in &values {
                walker.scope.set(name, Some(value.clone()));
                walker.perhaps(body)?;
            }
            Ok(())
        })
    }

    /// The body is walked where it is defined, knowing nothing of where it will be called.
    fn function(&mut self, name: &str, body: &Node) -> Walked {
        // The shell calls this one by itself, and with any words.
        if name.starts_with("command_not_found") {
            self.opaque(name);
        }
        let was_captured = std::mem::replace(&mut self.is_captured, true);
        let count = self.commands.len();
        self.apart(|walker| {
            walker.scope.forget_variables();
            walker.scope.place = Place::Unknown;
            walker.node(body)
        })?;
        self.is_captured = was_captured;
        self.functions_move |=
            self.commands[count..].iter().any(|command| lists("cd pushd popd", command.name()));
        self.budget.spend(self.functions.len() * 16)?;
        self.functions.push(name.to_owned());
        self.scope.define(name);
        Ok(())
    }

    fn redirected(&mut self, body: &Node, redirects: &[Redirect]) -> Walked {
        let (writes, input) = self.redirects(redirects)?;
        input.iter().for_each(|input| self.suspicion.plant(input.shape()));
        if !writes.is_empty() {
            let text = excerpt(redirects.iter().map(|redirect| redirect.word.raw.as_str()));
            self.commands.push(Command::bare(text, Effect::Reads, writes));
        }
        self.node(body)
    }

    /// Records that something other than a command may run code.
    fn opaque(&mut self, text: &str) {
        self.commands.push(Command::bare(excerpt([text]), Effect::Opaque, Vec::new()));
    }
}

fn first_word(node: &Node) -> Option<&str> {
    match node {
        Node::Simple(simple) => simple.words.first().map_or(Some(""), Word::bare),
        _ => None,
    }
}

/// Whether nothing after this node runs.
fn leaves(node: &Node) -> bool {
    match node {
        Node::Sequence(nodes) => nodes.last().is_some_and(leaves),
        Node::Group(body) => leaves(body),
        _ => first_word(node) == Some("exit"),
    }
}

/// Setting up is taken to succeed, or no path after `mkdir a && cd a` could be told.
fn may_fail(node: &Node) -> bool {
    !matches!(first_word(node), Some("" | "cd" | "pushd" | "mkdir" | "export" | "echo"))
}
