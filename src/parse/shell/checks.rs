//! What a workflow needs to know about a check's command: whether it can fail, and which scripts
//! it runs.

use indexmap::IndexSet;

use super::limits::{Budget, MAX_BYTES};
use super::syntax::{self, Link, Node, Part, Simple, Word};
use super::table::lists;
use super::{Dialect, analyse};

const ALWAYS_SUCCEEDS: &str = "true : echo printf pwd date whoami export set unset";

/// Why this line could never fail as a check, if it could not.
pub fn no_op(line: &str) -> Option<String> {
    if line.len() > MAX_BYTES {
        return None;
    }
    let mut status = ExitStatus::default();
    let tree = syntax::parse(line, &mut status.budget).ok()?;
    status.never_fails(&tree)
}

/// Whether a command of `statement` could fail and leave its exit status at 0, as one in a loop or
/// before `|| echo` can.
pub fn may_hide_a_failure(statement: &str) -> bool {
    let mut status = ExitStatus::default();
    syntax::parse(statement, &mut status.budget).is_ok_and(|tree| status.hides_a_failure(&tree))
}

/// Relative paths of the script files that the line runs.
pub fn scripts(line: &str) -> Vec<String> {
    let commands = analyse(line, Dialect::Bash).map_or_else(|_| Vec::new(), |line| line.commands);
    let paths: IndexSet<String> =
        commands.into_iter().filter_map(|command| command.origin.script).collect();
    paths.into_iter().collect()
}

#[derive(Default)]
struct ExitStatus {
    budget: Budget,
    /// `set -e` was seen.
    stops_on_error: bool,
}

impl ExitStatus {
    fn hides_a_failure(&mut self, node: &Node) -> bool {
        let (unheeded, inner): (&[Node], Vec<&Node>) = match node {
            Node::Sequence(nodes) => {
                (&nodes[..nodes.len().saturating_sub(1)], nodes.iter().collect())
            }
            Node::For { body, .. } | Node::Loop(_, body) => {
                (std::slice::from_ref(body), vec![body])
            }
            Node::Subshell(body)
            | Node::Group(body)
            | Node::Redirected(body, _)
            | Node::Function { body, .. } => (&[], vec![body]),
            Node::Chain(..) | Node::If(..) if self.never_fails(node).is_some() => return true,
            Node::Chain(first, rest) => {
                (&[], rest.iter().map(|(_, node)| node).chain([&**first]).collect())
            }
            Node::Pipeline(nodes) | Node::Case(_, nodes) => (&[], nodes.iter().collect()),
            Node::If(branches, last) => {
                (&[], branches.iter().map(|(_, body)| body).chain(last.as_deref()).collect())
            }
            Node::Background(body) => (std::slice::from_ref(body), Vec::new()),
            Node::Simple(_) | Node::Not(_) => return false,
        };
        let prepares = |node: &Node| matches!(node, Node::Simple(simple) if simple.words.is_empty() || program(simple) == "cd");
        unheeded
            .iter()
            .any(|node| !prepares(node) && !may_exit(node) && self.never_fails(node).is_none())
            || inner.into_iter().any(|node| self.hides_a_failure(node))
    }

    fn never_fails(&mut self, node: &Node) -> Option<String> {
        self.budget.descend().ok()?;
        let reason = self.reason(node);
        self.budget.ascend();
        reason
    }

    fn reason(&mut self, node: &Node) -> Option<String> {
        match node {
            Node::Simple(simple) => self.simple(simple),
            Node::Sequence(nodes) => self.sequence(nodes),
            Node::Chain(first, rest) => self.chain(first, rest),
            Node::Pipeline(stages) => {
                let reason = self.never_fails(stages.first()?)?;
                stages[1..]
                    .iter()
                    .all(|stage| {
                        runs(stage, "cat tee head tail") || self.never_fails(stage).is_some()
                    })
                    .then_some(reason)
            }
            Node::Background(_) => Some("`&` does not wait for the result".into()),
            Node::Subshell(body) | Node::Group(body) | Node::Redirected(body, _) => {
                self.never_fails(body)
            }
            Node::If(branches, otherwise) => {
                let mut bodies = branches.iter().map(|(_, body)| body).chain(otherwise.as_deref());
                let never_fails = bodies.all(|body| self.never_fails(body).is_some());
                (never_fails && !branches.iter().any(|(condition, _)| may_exit(condition)))
                    .then(|| "every branch of its `if` succeeds".into())
            }
            Node::For { body, .. } | Node::Loop(_, body) => self.never_fails(body),
            Node::Function { .. } => Some("it only defines a function".into()),
            Node::Not(body) => runs(body, "false").then(|| "`! false` always succeeds".into()),
            Node::Case(..) => None,
        }
    }

    fn sequence(&mut self, nodes: &[Node]) -> Option<String> {
        let mut reason = Some("it is empty".to_owned());
        for (index, node) in nodes.iter().enumerate() {
            reason = self.never_fails(node);
            let is_last = index + 1 == nodes.len() || runs(node, "exit");
            if is_last && index > 0 {
                return reason.map(|reason| format!("only its last command counts, and {reason}"));
            } else if is_last {
                break;
            }
            // A function may be called, and exit, from anywhere.
            let may_fail = reason.is_none() || matches!(node, Node::Function { .. });
            if may_fail && (self.stops_on_error || may_exit(node)) {
                return None;
            }
        }
        reason
    }

    fn chain(&mut self, first: &Node, rest: &[(Link, Node)]) -> Option<String> {
        let mut reason = self.never_fails(first);
        let mut exits = reason.is_none() && may_exit(first);
        for (link, node) in rest {
            if *link == Link::Or && reason.is_some() {
                continue;
            }
            let next = self.never_fails(node);
            exits |= next.is_none() && may_exit(node);
            reason = match link {
                Link::And => reason.and(next),
                Link::Or => next.map(|reason| format!("`||` hides a failure, since {reason}")),
            };
        }
        if exits { None } else { reason }
    }

    fn simple(&mut self, simple: &Simple) -> Option<String> {
        let words: Vec<Option<String>> = simple.words.iter().map(plain_text).collect();
        let words: Vec<&str> = words.iter().map(|word| word.as_deref().unwrap_or("$")).collect();
        match (program(simple), words.get(1..).unwrap_or(&[])) {
            _ if words.is_empty() => {
                let is_plain = simple.assignments.iter().all(|word| plain_text(word).is_some());
                (is_plain && simple.redirects.is_empty()).then(|| "it only sets a variable".into())
            }
            ("exit", ["0"]) => Some("`exit 0` always succeeds".into()),
            ("sh" | "bash", [flags, script]) if flags.starts_with('-') && flags.ends_with('c') => {
                self.stops_on_error |= flags.contains('e');
                let tree = syntax::parse(script, &mut self.budget).ok()?;
                self.never_fails(&tree)
            }
            (name, arguments) if lists(ALWAYS_SUCCEEDS, name) => {
                let stops = |word: &&str| {
                    *word == "errexit" || (word.starts_with('-') && word.contains('e'))
                };
                self.stops_on_error |= name == "set" && arguments.iter().any(stops);
                // `${X:?}` fails when the variable is not set.
                let insists = simple
                    .words
                    .iter()
                    .any(|word| word.raw.contains("${") && word.raw.contains('?'));
                (!insists).then(|| format!("`{name}` always succeeds"))
            }
            _ => None,
        }
    }
}

fn program(simple: &Simple) -> &str {
    let word = simple.words.first().and_then(Word::bare).unwrap_or("");
    word.strip_prefix("/bin/").or(word.strip_prefix("/usr/bin/")).unwrap_or(word)
}

fn plain_text(word: &Word) -> Option<String> {
    word.parts.iter().map(Part::text).collect()
}

fn runs(node: &Node, programs: &str) -> bool {
    matches!(node, Node::Simple(simple) if lists(programs, program(simple)))
}

/// Whether the shell may end inside this node, so that what follows does not decide.
fn may_exit(node: &Node) -> bool {
    match node {
        Node::Simple(_) => runs(node, "exit return exec source . eval trap"),
        Node::Sequence(nodes) | Node::Case(_, nodes) => nodes.iter().any(may_exit),
        Node::Chain(first, rest) => may_exit(first) || rest.iter().any(|(_, node)| may_exit(node)),
        Node::If(branches, otherwise) => {
            branches.iter().any(|(condition, body)| may_exit(condition) || may_exit(body))
                || otherwise.as_deref().is_some_and(may_exit)
        }
        Node::Loop(condition, body) => may_exit(condition) || may_exit(body),
        Node::Not(body)
        | Node::Group(body)
        | Node::Redirected(body, _)
        | Node::For { body, .. }
        | Node::Function { body, .. } => may_exit(body),
        Node::Pipeline(_) | Node::Background(_) | Node::Subshell(_) => false,
    }
}
