//! The one door to rable: a skeleton and its words → a tree.

use rable::{ListItem, ListOperator, NodeKind};

use super::{Flow, Link, Node, Redirect, Simple, Word, error};
use crate::shell::limits::Unreadable;

/// The word that `wN` stands for, with its flow if it is a redirect. Empty once it is in the tree.
pub type Slot = Option<(Word, Option<Flow>)>;

/// rable recurses once for each command of a list, and through large frames for each compound
/// command. Past these sizes it gets a stack of its own.
const LONG_SKELETON: usize = 1024;
const MANY_COMPOUNDS: usize = 8;
const LARGE_STACK: usize = 64 << 20;

pub fn parse(skeleton: &str, slots: Vec<Slot>, compounds: usize) -> Result<Node, Unreadable> {
    let build = move || Builder { slots }.script(skeleton);
    if skeleton.len() < LONG_SKELETON && compounds < MANY_COMPOUNDS {
        return build();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(LARGE_STACK).spawn_scoped(scope, build);
        thread.ok().and_then(|thread| thread.join().ok()).unwrap_or(Err(Unreadable::TooLong))
    })
}

struct Builder {
    slots: Vec<Slot>,
}

impl Builder {
    fn script(mut self, skeleton: &str) -> Result<Node, Unreadable> {
        // rable's message would speak of the skeleton, which the reader never wrote.
        let Ok(nodes) = rable::parse(skeleton, false) else {
            return error("an operator or a reserved word is out of place");
        };
        let mut nodes = self.nodes(&nodes)?;
        if self.slots.iter().any(Option::is_some) {
            return error("a word is out of place");
        }
        Ok(if nodes.len() == 1 { nodes.remove(0) } else { Node::Sequence(nodes) })
    }

    fn nodes(&mut self, nodes: &[rable::Node]) -> Result<Vec<Node>, Unreadable> {
        nodes.iter().map(|node| self.node(node)).collect()
    }

    fn boxed(&mut self, node: &rable::Node) -> Result<Box<Node>, Unreadable> {
        self.node(node).map(Box::new)
    }

    fn node(&mut self, node: &rable::Node) -> Result<Node, Unreadable> {
        match &node.kind {
            NodeKind::Command { assignments, words, redirects } if assignments.is_empty() => {
                self.simple(words, redirects)
            }
            NodeKind::List { items } => self.list(items),
            NodeKind::Pipeline { commands, .. } => self.nodes(commands).map(Node::Pipeline),
            NodeKind::Negation { pipeline } => self.boxed(pipeline).map(Node::Not),
            NodeKind::Empty => Ok(Node::Sequence(Vec::new())),
            kind => {
                let (node, redirects) = self.compound(kind)?;

                Ok(match self.redirects(redirects)? {
                    redirects if redirects.is_empty() => node,
                    redirects => Node::Redirected(Box::new(node), redirects),
                })
            }
        }
    }

    fn compound<'k>(&mut self, kind: &'k NodeKind) -> Result<(Node, &'k [rable::Node]), Unreadable> {
        Ok(match kind {
            NodeKind::Subshell { body, redirects } => (Node::Subshell(self.boxed(body)?), redirects),
            NodeKind::BraceGroup { body, redirects } => (Node::Group(self.boxed(body)?), redirects),
            NodeKind::If { redirects, .. } => (self.conditional(kind)?, redirects),
            NodeKind::While { condition, body, redirects } | NodeKind::Until { condition, body, redirects } => {
                (Node::Loop(self.boxed(condition)?, self.boxed(body)?), redirects)
            }
            NodeKind::For { var, words, body, redirects } | NodeKind::Select { var, words, body, redirects } => {
                (self.for_loop(var, words.as_deref(), body)?, redirects)
            }
            NodeKind::Case { word, patterns, redirects } => (self.case(word, patterns)?, redirects),
            NodeKind::Function { name, body } => {
                let name = self.take(name)?.0.raw;
                (Node::Function { name, body: self.boxed(body)? }, &[])
            }
            _ => return error("it uses syntax that is not supported"),
        })
    }

    fn simple(&mut self, words: &[rable::Node], redirects: &[rable::Node]) -> Result<Node, Unreadable> {
        let mut assignments = self.words(words)?;
        let count = assignments.iter().take_while(|word| word.assigned_name().is_some()).count();
        let words = assignments.split_off(count);
        Ok(Node::Simple(Simple { assignments, words, redirects: self.redirects(redirects)? }))
    }

    /// Flattens rable's lists, which lean left, one level for each operator.
    fn list(&mut self, items: &[ListItem]) -> Result<Node, Unreadable> {
        let mut pending: Vec<_> = items.iter().rev().map(|item| (&item.command, item.operator)).collect();
        let mut sequence = Vec::new();
        let mut chain: Option<(Node, Vec<(Link, Node)>)> = None;
        let mut link = Link::And;
        while let Some((node, operator)) = pending.pop() {
            if let NodeKind::List { items } = &node.kind {
                pending.extend(items.iter().rev().map(|item| (&item.command, item.operator.or(operator))));
                continue;
            }
            let node = self.node(node)?;
            let (first, rest) = match chain.take() {
                Some((first, mut rest)) => {
                    rest.push((link, node));
                    (first, rest)
                }
                None => (node, Vec::new()),
            };
            if let Some(operator @ (ListOperator::And | ListOperator::Or)) = operator {
                link = if operator == ListOperator::And { Link::And } else { Link::Or };
                chain = Some((first, rest));
                continue;
            }
            let node = if rest.is_empty() { first } else { Node::Chain(Box::new(first), rest) };
            sequence.push(match operator {
                Some(ListOperator::Background) => Node::Background(Box::new(node)),
                _ => node,
            });
        }
        Ok(if sequence.len() == 1 { sequence.remove(0) } else { Node::Sequence(sequence) })
    }

    fn conditional(&mut self, mut kind: &NodeKind) -> Result<Node, Unreadable> {
        let mut branches = Vec::new();
        while let NodeKind::If { condition, then_body, else_body, .. } = kind {
            branches.push((self.node(condition)?, self.node(then_body)?));
            let Some(otherwise) = else_body else { break };
            kind = &otherwise.kind;
            if !matches!(kind, NodeKind::If { redirects, .. } if redirects.is_empty()) {
                return Ok(Node::If(branches, Some(self.boxed(otherwise)?)));
            }
        }
        Ok(Node::If(branches, None))
    }

    fn for_loop(&mut self, name: &str, list: Option<&[rable::Node]>, body: &rable::Node) -> Result<Node, Unreadable> {
        // rable fills in a missing list with a `"$@"` of its own.
        let is_given = |list: &&[rable::Node]| list.iter().all(|word| text(word).starts_with('w'));
        Ok(Node::For {
            name: self.take(name)?.0.raw,
            list: list.filter(is_given).map(|list| self.words(list)).transpose()?,
            body: self.boxed(body)?,
        })
    }

    fn case(&mut self, subject: &rable::Node, arms: &[rable::CasePattern]) -> Result<Node, Unreadable> {
        let mut words = vec![self.take(text(subject))?.0];
        let mut bodies = Vec::new();
        for arm in arms {
            words.extend(self.words(&arm.patterns)?);
            bodies.extend(self.nodes(arm.body.as_slice())?);
        }
        Ok(Node::Case(words, bodies))
    }

    fn words(&mut self, words: &[rable::Node]) -> Result<Vec<Word>, Unreadable> {
        words
            .iter()
            .map(|word| match self.take(text(word))? {
                (word, None) => Ok(word),
                (_, Some(_)) => error("a redirect is out of place"),
            })
            .collect()
    }

    fn redirects(&mut self, redirects: &[rable::Node]) -> Result<Vec<Redirect>, Unreadable> {
        redirects
            .iter()
            .map(|redirect| match self.take(text(redirect))? {
                (word, Some(flow)) => Ok(Redirect { flow, word }),
                (_, None) => error("a redirect is out of place"),
            })
            .collect()
    }

    fn take(&mut self, token: &str) -> Result<(Word, Option<Flow>), Unreadable> {
        let index = token.strip_prefix('w').and_then(|index| index.parse::<usize>().ok());
        match index.and_then(|index| self.slots.get_mut(index)?.take()) {
            Some(slot) => Ok(slot),
            None => error("a reserved word is out of place"),
        }
    }
}

fn text(node: &rable::Node) -> &str {
    match &node.kind {
        NodeKind::Word { value, .. } => value,
        NodeKind::Redirect { target, .. } => text(target),
        _ => "",
    }
}
