//! The report in Markdown, fit for the body of a pull request.

use super::evidence::{basis, outcome, sign};
use super::summary::{CheckRow, Report};
use super::text::{clip, one_line, plain, short};
use crate::run::Outcome;
use crate::workflow::Span;

pub fn report(report: &Report) -> String {
    let mut parts =
        vec![format!("# agnt: {}", escape(&report.label)), format!("**{}**", prose(&capital(&report.headline)))];
    let facts = [("Why", &report.why), ("Needed from you", &report.next)];
    parts.extend(facts.iter().filter_map(|(label, text)| Some(format!("**{label}:** {}", prose(text.as_ref()?)))));
    parts.push(escape(&report.pipeline));
    parts.extend(report.task.map(|task| format!("Task:\n\n{}", fenced(&clip(task, 2000)))));
    parts.push("## Outcome".into());
    parts.push(checks(&report.checks));
    parts.extend(report.checks.iter().filter_map(details));
    for (heading, lines) in
        [("Process", &report.process), ("Blockers", &report.blockers), ("Side effects", &report.side_effects)]
    {
        parts.push(format!("## {heading}"));
        parts.push(if lines.is_empty() { "None on record.".into() } else { bullets(lines) });
    }
    parts.push("## Transitions".into());
    parts.push(transitions(report));
    let (contract, cost) =
        (report.contract, report.cost_usd.map_or(String::new(), |cost| format!(" Model cost: ${cost:.2}.")));
    parts.push(format!(
        "---\n\nRun {}, begun {}.{cost} Contract: {} version {}, SHA-256 {}.",
        code(report.id),
        report.started.strftime("%F %T UTC"),
        code(&contract.name),
        contract.version,
        code(&contract.hash)
    ));
    parts.join("\n\n") + "\n"
}

fn checks(rows: &[CheckRow]) -> String {
    if rows.is_empty() {
        return "This workflow has no checks, so nothing was verified.".into();
    }
    let row = |row: &CheckRow| {
        let aged = if row.is_current || row.outcome != Outcome::Passed { "" } else { " on an earlier tree" };
        let found = row.evidence.map_or(String::new(), |evidence| format!(": {}", prose(&evidence.summary)));
        let rests_on = if row.outcome == Outcome::Passed { basis(row.basis) } else { "" };
        [
            escape(row.state),
            code(&row.name),
            format!("{} {}{aged}{found}", sign(row.outcome), outcome(row.outcome)),
            rests_on.into(),
        ]
    };
    table(["State", "Check", "Result", "Basis"], rows.iter().map(row))
}

fn details(row: &CheckRow) -> Option<String> {
    let evidence = row.evidence.filter(|evidence| evidence.outcome != Outcome::Skipped)?;
    let facts = [
        Some(format!("kind of evidence: {}", basis(row.basis).replace("proven", "gathered by agnt"))),
        evidence.command.as_ref().map(|command| format!("command: {}", code(command))),
        evidence.mark.tree.as_ref().map(|tree| format!("tree: {}", code(short(tree)))),
        Some(format!("time: {}, taking {}", evidence.time.strftime("%F %T UTC"), Span::millis(evidence.millis))),
        evidence.log.as_ref().map(|log| format!("log: {}", code(log))),
    ];
    let missing = evidence.missing.iter().map(|name| format!("missing: {}", code(name)));
    let lines = missing.chain(evidence.notes.iter().map(|note| prose(note))).chain(facts.into_iter().flatten());
    let body = lines.map(|line| format!("- {line}")).collect::<Vec<_>>().join("\n");
    let excerpt = evidence.excerpt.as_ref().map_or(String::new(), |excerpt| format!("\n\n{}", fenced(excerpt)));
    let open = if row.outcome.holds() { "" } else { " open" };
    // Markdown is not read inside this tag, so its text is escaped as HTML.
    let title = one_line(&row.name, 160)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('@', "@&#8203;");
    Some(format!("<details{open}><summary>{} {title}</summary>\n\n{body}{excerpt}\n\n</details>", sign(row.outcome)))
}

fn transitions(report: &Report) -> String {
    if report.transitions.is_empty() {
        return "The run has not left its first state.".into();
    }
    let row = |step: &crate::run::Move| {
        let passed: Vec<String> = step.passed.iter().map(|name| code(name)).collect();
        let tree = step.tree.as_ref().map_or(String::new(), |tree| code(short(tree)));
        [
            escape(&format!("{} → {}", step.from, step.to)),
            prose(&step.reason),
            passed.join(", "),
            tree,
            escape(&step.time),
        ]
    };
    table(["Move", "Reason", "Passed", "Tree", "Time"], report.transitions.iter().map(row))
}

fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    let head = [line(headings.map(str::to_owned)), format!("|{}", "---|".repeat(N))];
    head.into_iter().chain(rows.map(line)).collect::<Vec<_>>().join("\n")
}

fn bullets(lines: &[String]) -> String {
    lines.iter().map(|line| format!("- {}", prose(line))).collect::<Vec<_>>().join("\n")
}

fn capital(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map_or(String::new(), |first| first.to_uppercase().chain(characters).collect())
}

/// Keeps the spans in backticks as code, and lets nothing else be markup.
fn prose(text: &str) -> String {
    let text = one_line(text, 2000);
    if text.matches('`').count() % 2 == 1 || text.contains("``") {
        return escape(&text);
    }
    let piece = |(index, piece): (usize, &str)| if index % 2 == 1 { format!("`{piece}`") } else { escape(piece) };
    text.split('`').enumerate().map(piece).collect()
}

/// Also defuses what GitHub would turn into a mention, or into "fixes #1".
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (index, c) in plain(text).replace(['\n', '\t'], " ").chars().enumerate() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' | '#' => escaped.extend(['\\', c, '\u{200B}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '$' => escaped.extend(['\\', c]),
            '-' | '+' if index == 0 => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

fn ticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(text: &str) -> String {
    let text = one_line(text, 400);
    let (ticks, space) = (ticks(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{space}{text}{space}{ticks}")
}

fn fenced(text: &str) -> String {
    let fence = ticks(text, 3);
    format!("{fence}text\n{}\n{fence}", plain(text.trim_end()))
}
