//! The graph as a picture. The main path runs down one column and every other state stands in a
//! second. Edges keep to the gutter between the two and to the margins, so none crosses a state.

use super::graph::{Arrow, Graph, Node};
use super::html::markup;
use super::text::clip;
use crate::rules::workflow::EdgeKind;

const STYLE: &str = include_str!("templates/graph.css");
const HEIGHT: f64 = 48.0;
const PITCH: f64 = 76.0;
const GUTTER: f64 = 72.0;
const MARGIN: f64 = 14.0;
const LEGEND_LINE: f64 = 18.0;
const LONGEST_NAME: usize = 26;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Cell {
    is_beside: bool,
    row: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    /// To the state right below.
    Down,
    /// From one column to the other.
    Across,
    /// Within a column, through its outer margin.
    Around,
}

struct Layout<'a> {
    graph: &'a Graph,
    cells: Vec<Cell>,
    /// Of every state's box.
    width: f64,
    left: f64,
}

pub fn draw(graph: &Graph) -> String {
    let layout = Layout::new(graph);
    let last_column = layout.cells.iter().any(|cell| cell.is_beside);
    let width = layout.x(last_column) + layout.width + margin(graph, &layout.cells, true);
    let rows = layout.cells.iter().map(|cell| cell.row).max().unwrap_or(0);
    let bottom = top(rows) + HEIGHT + MARGIN;
    let legend = legend(graph, layout.left, bottom);
    let height =
        bottom + legend.len() as f64 * LEGEND_LINE + if legend.is_empty() { 0.0 } else { MARGIN };

    let run = if graph.shows_run { " run" } else { "" };
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" class="graph{run}" role="img" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}">"#
        ),
        format!("<title>The states of workflow {}</title>", markup(&graph.name)),
        format!("<style>\n{STYLE}</style>"),
        r#"<rect class="paper" width="100%" height="100%" rx="10"/>"#.to_owned(),
    ];
    // The path taken goes on top.
    let mut order: Vec<usize> = (0..graph.arrows.len()).collect();
    order.sort_by_key(|index| graph.arrows[*index].taken > 0);
    lines.extend(order.into_iter().map(|index| layout.arrow(index)));
    lines
        .extend(graph.nodes.iter().zip(&layout.cells).map(|(node, cell)| layout.node(node, *cell)));
    lines.extend(legend);
    lines.join("\n") + "\n</svg>\n"
}

/// A side state stands level with the states that lead to it, or in the nearest free row.
fn place(graph: &Graph) -> Vec<Cell> {
    let mut cells: Vec<Option<Cell>> = vec![None; graph.nodes.len()];
    for (row, index) in graph.main_path.iter().enumerate() {
        cells[*index] = Some(Cell { is_beside: false, row });
    }
    loop {
        let wishes = |index: usize| -> Vec<usize> {
            let leads_here = |arrow: &&Arrow| arrow.to == index && arrow.kind != EdgeKind::LastLook;
            let sources =
                graph.arrows.iter().filter(leads_here).filter_map(|arrow| cells[arrow.from]);
            sources.map(|cell| cell.row + usize::from(cell.is_beside)).collect()
        };
        let unplaced = (0..cells.len()).filter(|index| cells[*index].is_none());
        let Some(index) =
            unplaced.min_by_key(|index| wishes(*index).into_iter().min().unwrap_or(usize::MAX))
        else {
            return cells.into_iter().flatten().collect();
        };
        let wishes = wishes(index);
        let mut cell =
            Cell { is_beside: true, row: wishes.iter().sum::<usize>() / wishes.len().max(1) };
        while cells.contains(&Some(cell)) {
            cell.row += 1;
        }
        cells[index] = Some(cell);
    }
}

fn route(arrow: &Arrow, cells: &[Cell]) -> Route {
    let from = cells[arrow.from];
    let to = cells[arrow.to];
    match from.is_beside == to.is_beside {
        false => Route::Across,
        true if to.row == from.row + 1 && (arrow.kind == EdgeKind::Complete || from.is_beside) => {
            Route::Down
        }
        true => Route::Around,
    }
}

/// Longer arcs swing out further, so that they nest.
fn bulge(arrow: &Arrow, cells: &[Cell]) -> f64 {
    let span = cells[arrow.from].row.abs_diff(cells[arrow.to].row);
    26.0 + 14.0 * span.min(12) as f64
}

fn margin(graph: &Graph, cells: &[Cell], is_beside: bool) -> f64 {
    let is_here = |arrow: &&Arrow| {
        route(arrow, cells) == Route::Around && cells[arrow.from].is_beside == is_beside
    };
    // A curve reaches three quarters of the way to its control points.
    let reach = |arrow: &Arrow| {
        (bulge(arrow, cells) * 0.75).ceil() + if arrow.taken > 1 { 8.0 } else { 0.0 }
    };
    MARGIN + graph.arrows.iter().filter(is_here).map(reach).fold(0.0, f64::max)
}

fn top(row: usize) -> f64 {
    MARGIN + row as f64 * PITCH
}

/// No font is at hand to measure with, so this errs on the wide side.
fn text_width(text: &str, size: f64) -> f64 {
    let ems = |c: char| match c {
        'm' | 'w' | 'M' | 'W' | '@' | '%' | '\u{1100}'.. => 1.05,
        'A'..='Z' => 0.78,
        _ => 0.6,
    };
    text.chars().map(ems).sum::<f64>() * size
}

impl<'a> Layout<'a> {
    fn new(graph: &'a Graph) -> Self {
        let cells = place(graph);
        let needs = |node: &Node| {
            text_width(&clip(&node.name, LONGEST_NAME), 14.0).max(text_width(&node.note, 11.0))
        };
        let width = (graph.nodes.iter().map(needs).fold(116.0, f64::max) + 24.0).ceil();
        Self { graph, left: margin(graph, &cells, false), cells, width }
    }

    fn x(&self, is_beside: bool) -> f64 {
        self.left + if is_beside { self.width + GUTTER } else { 0.0 }
    }

    fn node(&self, node: &Node, cell: Cell) -> String {
        let x = self.x(cell.is_beside);
        let y = top(cell.row);
        let width = self.width;
        let middle = x + width / 2.0;
        let radius = if node.is_end { 18 } else { 7 };
        let tone = node.tone.map_or("ahead", |tone| tone.name());
        let here = if node.is_current { " here" } else { "" };
        format!(
            "<g class=\"state {tone}{here}\"><title>{}</title>\
             <rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{HEIGHT}\" rx=\"{radius}\"/>\
             <text x=\"{middle}\" y=\"{}\">{}</text>\
             <text class=\"note\" x=\"{middle}\" y=\"{}\">{}</text></g>",
            markup(&node.name),
            y + 21.0,
            markup(&clip(&node.name, LONGEST_NAME)),
            y + 37.0,
            markup(&node.note)
        )
    }

    /// Where one end of an arrow meets its state, and which way is outward there. The ends that
    /// share a side are spread along it, in the order that keeps them from crossing.
    fn port(&self, index: usize, is_head: bool) -> (f64, f64, f64) {
        let arrows = &self.graph.arrows;
        let ends = |index: usize, is_head: bool| match is_head {
            true => (arrows[index].to, arrows[index].from),
            false => (arrows[index].from, arrows[index].to),
        };
        let node = ends(index, is_head).0;
        let way = route(&arrows[index], &self.cells);
        let cell = self.cells[node];
        let mut sharing: Vec<(usize, bool)> = (0..arrows.len())
            .flat_map(|index| [(index, false), (index, true)])
            .filter(|(index, is_head)| {
                ends(*index, *is_head).0 == node && route(&arrows[*index], &self.cells) == way
            })
            .collect();
        sharing.sort_by_key(|(index, is_head)| {
            let drop =
                self.cells[ends(*index, *is_head).1].row.cast_signed() - cell.row.cast_signed();
            if way == Route::Around { (drop.signum(), -drop) } else { (0, drop) }
        });
        let place = sharing.iter().position(|end| *end == (index, is_head)).unwrap_or(0) as f64;
        let offset = (place - (sharing.len() - 1) as f64 / 2.0) * (32.0 / sharing.len() as f64);
        let x = self.x(cell.is_beside);
        let y = top(cell.row);
        match way {
            Route::Down => {
                let is_twin = sharing.iter().filter(|(_, head)| *head == is_head).count() > 1;
                let aside =
                    if is_twin && arrows[index].kind != EdgeKind::Complete { 30.0 } else { 0.0 };
                (x + self.width / 2.0 + aside, if is_head { y } else { y + HEIGHT }, 0.0)
            }
            _ if (way == Route::Across) == cell.is_beside => (x, y + HEIGHT / 2.0 + offset, -1.0),
            _ => (x + self.width, y + HEIGHT / 2.0 + offset, 1.0),
        }
    }

    fn arrow(&self, index: usize) -> String {
        let arrow = &self.graph.arrows[index];
        let ((x1, y1, out1), (x2, y2, out2)) = (self.port(index, false), self.port(index, true));
        // The line stops short of the state, to leave room for the head.
        let x3 = x2 + out2 * 8.0;
        let y3 = if out2 == 0.0 { y2 - 8.0 } else { y2 };
        let (line, head, (label_x, label_y)) = match route(arrow, &self.cells) {
            Route::Down => {
                (format!("V{y3:.1}"), "l-4.5 -8h9z".to_owned(), (x1 + 18.0, (y1 + y2) / 2.0))
            }
            way => {
                let reach =
                    if way == Route::Across { GUTTER * 0.6 } else { bulge(arrow, &self.cells) };
                let c1 = x1 + out1 * reach;
                let c2 = x2 + out2 * reach;
                (
                    format!("C{c1:.1} {y1:.1} {c2:.1} {y2:.1} {x3:.1} {y3:.1}"),
                    format!("l{} -4.5v9z", out2 * 8.0),
                    ((x1 + x3 + 3.0 * (c1 + c2)) / 8.0, (y1 + y2) / 2.0),
                )
            }
        };
        let times = match arrow.taken {
            0 | 1 => String::new(),
            times => format!(r#"<text x="{label_x:.1}" y="{:.1}">×{times}</text>"#, label_y + 4.0),
        };
        let class = class(arrow.kind);
        let taken = if arrow.taken > 0 { " taken" } else { "" };
        format!(
            r#"<g class="edge {class}{taken}"><path d="M{x1:.1} {y1:.1}{line}"/><path class="head" d="M{x2:.1} {y2:.1}{head}"/>{times}</g>"#
        )
    }
}

fn class(kind: EdgeKind) -> &'static str {
    match kind {
        EdgeKind::Complete => "completes",
        EdgeKind::Fail => "fails",
        EdgeKind::LastLook => "looks",
    }
}

fn legend(graph: &Graph, x: f64, top: f64) -> Vec<String> {
    let kinds = [(EdgeKind::Fail, "on failure"), (EdgeKind::LastLook, "last look")];
    let drawn =
        kinds.into_iter().filter(|(kind, _)| graph.arrows.iter().any(|arrow| arrow.kind == *kind));
    let entry = |(line, (kind, meaning)): (usize, (EdgeKind, &str))| {
        let y = top + (line as f64 + 0.5) * LEGEND_LINE;
        format!(
            r#"<g class="edge legend {}"><path d="M{x} {y}h26"/><text x="{}" y="{}">{meaning}</text></g>"#,
            class(kind),
            x + 34.0,
            y + 4.0
        )
    };
    drawn.enumerate().map(entry).collect()
}
