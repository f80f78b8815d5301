//! A workflow's transition table as a graph, with the path that a run took; as Mermaid and as DOT.

use super::summary::Tone;
use super::text::{count, join, one_line};
use super::verdict;
use crate::rules::run::{Basis, Run};
use crate::rules::workflow::{EdgeKind, State, StateKind, Workflow};

pub struct Graph {
    pub name: String,
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
    /// The nodes of a run in which every gate passes, from the initial state on.
    pub main_path: Vec<usize>,
    pub shows_run: bool,
}

pub struct Node {
    pub name: String,
    /// What the state asks for, or how the run fared in it.
    pub note: String,
    pub is_end: bool,
    /// None where there is nothing to tell: the run has not been here, or there is no run.
    pub tone: Option<Tone>,
    pub is_current: bool,
}

pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub kind: EdgeKind,
    /// How often the run went this way.
    pub taken: usize,
}

impl Graph {
    pub fn new(workflow: &Workflow, run: Option<&Run>) -> Self {
        let states = workflow.states();
        let number = |id| states.iter().position(|state| state.id == id).unwrap_or(0);
        let mut arrows: Vec<Arrow> = workflow
            .table()
            .iter()
            .map(|edge| Arrow {
                from: number(edge.from),
                to: number(edge.to),
                kind: edge.kind,
                taken: 0,
            })
            .collect();
        for step in run.iter().flat_map(|run| &run.history) {
            // A move does not record its kind, so of two edges between the same states the first
            // gets it.
            let fits = |arrow: &&mut Arrow| {
                states[arrow.from].name == step.from && states[arrow.to].name == step.to
            };
            if let Some(arrow) = arrows.iter_mut().find(fits) {
                arrow.taken += 1;
            }
        }
        // There is one of these for each gated state, and they would bury the path.
        arrows.retain(|arrow| run.is_none() || arrow.taken > 0 || arrow.kind != EdgeKind::LastLook);
        Self {
            name: one_line(&workflow.name, 80),
            nodes: states.iter().map(|state| node(workflow, state, run)).collect(),
            arrows,
            main_path: workflow.main_path().into_iter().map(number).collect(),
            shows_run: run.is_some(),
        }
    }
}

fn node(workflow: &Workflow, state: &State, run: Option<&Run>) -> Node {
    let fared = run.and_then(|run| fared(workflow, state, run));
    let (tone, note) = match (fared, state.kind) {
        (Some((tone, note)), _) => (Some(tone), note),
        (None, StateKind::Final) => (run.is_none().then_some(Tone::Good), "final".into()),
        (None, StateKind::Failure) => (run.is_none().then_some(Tone::Bad), "failure".into()),
        (None, _) => (None, demand(state)),
    };
    Node {
        name: one_line(&state.name, 80),
        note,
        is_end: state.kind.is_end(),
        tone,
        is_current: run.is_some_and(|run| run.current_state == state.name),
    }
}

fn demand(state: &State) -> String {
    let checks = if state.checks.is_empty() {
        "no checks".into()
    } else {
        count(state.checks.len(), "check")
    };
    checks + if state.write.is_read_only() { ", read-only" } else { "" }
}

fn fared(workflow: &Workflow, state: &State, run: &Run) -> Option<(Tone, String)> {
    if run.current_state == state.name {
        return Some((verdict::tone(workflow, run), verdict::label(workflow, run)));
    }
    if run.unverified.contains(&state.name) {
        return Some((Tone::Qualified, "? unverified".into()));
    }
    let left = run.history.iter().rfind(|step| step.from == state.name)?;
    if state.checks.iter().any(|check| run.waiver(&check.id).is_some()) {
        return Some((Tone::Qualified, "! overridden".into()));
    }
    let led_to = |exit: Option<_>| exit.is_some_and(|to| workflow[to].name == left.to);
    // The last move's receipt also names what the last look found in other states.
    let passed =
        Vec::from_iter(state.checks.iter().filter(|check| left.passed.contains(&check.label())));
    let is_firm =
        passed.iter().any(|check| matches!(check.kind.row().basis, Basis::Proven | Basis::Person));
    Some(match led_to(state.on_complete) {
        false if led_to(state.on_fail) => (Tone::Bad, "✗ did not pass".into()),
        false => (Tone::Plain, "last look failed".into()),
        true if is_firm => (Tone::Good, format!("✓ {} passed", count(passed.len(), "check"))),
        true if passed.is_empty() => (Tone::Plain, "nothing checked".into()),
        true => (Tone::Qualified, "passed, not proven".into()),
    })
}

impl Arrow {
    fn label(&self) -> String {
        let kind = match self.kind {
            EdgeKind::Complete => "",
            EdgeKind::Fail => "fails",
            EdgeKind::LastLook => "last look",
        };
        let times = (self.taken > 1).then(|| format!("{} times", self.taken));
        join([Some(kind.into()), times], ", ")
    }
}

/// Fill and outline, for the formats that have no dark mode. The text on them is always black.
fn colours(tone: Tone) -> (&'static str, &'static str) {
    match tone {
        Tone::Good => ("#e3f6e8", "#17753a"),
        Tone::Bad => ("#fdeceb", "#c0262d"),
        Tone::Qualified => ("#fdf3d7", "#8a5a00"),
        Tone::Person => ("#e6f0fe", "#1a5fc8"),
        Tone::Plain => ("#eef0f3", "#57606c"),
    }
}

pub fn mermaid(graph: &Graph) -> String {
    // Mermaid has no way to quote, only entities.
    let entity = |c: char| match c.is_alphanumeric() || " ,-".contains(c) {
        true => c.to_string(),
        false => format!("#{};", u32::from(c)),
    };
    let escape = |text: &str| text.chars().map(entity).collect::<String>();
    let mut lines = vec!["flowchart TD".to_owned()];
    for (index, node) in graph.nodes.iter().enumerate() {
        let (open, close) = if node.is_end { ("([", "])") } else { ("[", "]") };
        lines.push(format!(
            "  s{index}{open}\"{}<br>{}\"{close}",
            escape(&node.name),
            escape(&node.note)
        ));
    }
    for arrow in &graph.arrows {
        let line = match arrow.kind {
            _ if arrow.taken > 0 => "==>",
            EdgeKind::LastLook => "-.->",
            EdgeKind::Complete | EdgeKind::Fail => "-->",
        };
        let label = arrow.label();
        let bar = if label.is_empty() { "" } else { "|" };
        lines.push(format!("  s{} {line}{bar}{label}{bar} s{}", arrow.from, arrow.to));
    }
    for (index, node) in graph.nodes.iter().enumerate() {
        if let Some((fill, stroke)) = node.tone.map(colours) {
            lines.push(format!("  style s{index} fill:{fill},stroke:{stroke},color:#000"));
        }
    }
    lines.join("\n") + "\n"
}

pub fn dot(graph: &Graph) -> String {
    // Graphviz reads entities and backslash codes even in a quoted label.
    let escape = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    let mut lines = vec![
        "digraph workflow {".to_owned(),
        "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica];"
            .to_owned(),
        "  edge [fontname=Helvetica, fontsize=10];".to_owned(),
    ];
    for (index, node) in graph.nodes.iter().enumerate() {
        let paint = |(fill, stroke)| format!("fillcolor=\"{fill}\", color=\"{stroke}\"");
        let attributes = [
            Some(format!("label=\"{}\\n{}\"", escape(&node.name), escape(&node.note))),
            graph.main_path.contains(&index).then(|| "group=main".to_owned()),
            node.is_end.then(|| "peripheries=2".to_owned()),
            node.tone.map(colours).map(paint),
        ];
        lines.push(format!("  s{index} [{}];", join(attributes, ", ")));
    }
    for arrow in &graph.arrows {
        let style = match arrow.kind {
            EdgeKind::Complete => "",
            EdgeKind::Fail => ", style=dashed",
            EdgeKind::LastLook => ", style=dotted, constraint=false",
        };
        let width = if arrow.taken > 0 { ", penwidth=2.5" } else { "" };
        lines.push(format!(
            "  s{} -> s{} [label=\"{}\"{style}{width}];",
            arrow.from,
            arrow.to,
            arrow.label()
        ));
    }
    lines.join("\n") + "\n}\n"
}
