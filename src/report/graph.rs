//! A workflow's transition table as a graph.

use super::text::one_line;
use crate::workflow::{Edge, EdgeKind, Workflow};

pub fn mermaid(workflow: &Workflow) -> String {
    let states = workflow.states();
    let number = |id| states.iter().position(|state| state.id == id).unwrap_or(0);
    let escape = |c: char| if c.is_alphanumeric() || c == ' ' { c.to_string() } else { format!("#{};", u32::from(c)) };
    let node = |(index, state): (usize, &crate::workflow::State)| {
        format!("  s{index}[\"{}\"]\n", one_line(&state.name, 80).chars().map(escape).collect::<String>())
    };
    let edge = |edge: Edge| {
        let arrow = match edge.kind {
            EdgeKind::Complete => "-->",
            EdgeKind::Fail => "-- fails -->",
            EdgeKind::LastLook => "-. last look .->",
        };
        format!("  s{} {arrow} s{}\n", number(edge.from), number(edge.to))
    };
    let lines = states.iter().enumerate().map(node).chain(workflow.table().into_iter().map(edge));
    format!("flowchart TD\n{}", lines.collect::<String>())
}
