//! The report in Markdown, fit for the body of a pull request.

use super::checks::CheckRow;
use super::evidence::{basis, outcome, sign};
use super::steps::{StepRow, by_urgency};
use super::summary::{Report, capital, code_spans, file_remark};
use super::text::{one_line, plain, short};
use crate::rules::run::{Basis, ChangedFile, Outcome, View};
use crate::rules::workflow::Span;

/// GitHub refuses a body of more than 65,536 characters.
const MOST_BULLETS: usize = 30;
const MOST_OUTPUTS: usize = 5;
const MOST_FILES: usize = 50;
const MOST_STEP_BYTES: usize = 30_000;

pub fn report(report: &Report) -> String {
    let mut parts = vec![format!("# agnt: {}", escape(&report.label))];
    // The heading has said that much.
    let rest = ["accepted. ", "accepted, with caveats. "]
        .iter()
        .find_map(|said| report.headline.strip_prefix(said));
    parts.push(format!("**{}**", prose(&capital(rest.unwrap_or(&report.headline)))));
    parts.extend(report.why.iter().map(|why| format!("**Why:** {}.", prose(why))));
    parts.extend((!report.unmet.is_empty()).then(|| bullets(&report.unmet)));
    parts.extend(report.next.iter().map(|next| format!("**Needed from you:** {}", prose(next))));
    parts.extend(
        (!report.steps.is_empty()).then(|| format!("## Steps\n\n{}", steps(&report.steps))),
    );
    parts.extend(
        (!report.verification.is_empty())
            .then(|| format!("## Verification\n\n{}", verification(report))),
    );
    parts.extend(outputs(report));
    parts.extend(
        (!report.caveats.is_empty()).then(|| format!("## Caveats\n\n{}", bullets(&report.caveats))),
    );
    parts.extend(
        (!report.notes.is_empty()).then(|| format!("## Notes\n\n{}", bullets(&report.notes))),
    );
    let changed = report.files.filter(|changed| !changed.is_empty());
    parts.extend(changed.map(|changed| format!("## Changed files\n\n{}", files(changed))));
    parts.extend(report.closing_words.iter().map(|words| {
        format!("## The agent's closing words\n\nThese are its own, and nothing has checked them.\n\n{}", fenced(words))
    }));
    parts.extend(report.task_within(2000).map(|task| match report.steps.is_empty() {
        true => format!("## Task\n\n{}", fenced(&task)),
        false => format!(
            "<details><summary>The task, as it was given</summary>\n\n{}\n\n</details>",
            fenced(&task)
        ),
    }));
    parts.push(format!("## Outcome\n\n**Path:** {}", code(&report.pipeline)));
    parts.push(checks(&report.checks));
    parts.extend(evidence(&report.checks));
    parts.extend(
        report
            .record()
            .into_iter()
            .map(|(heading, lines)| format!("## {heading}\n\n{}", bullets(lines))),
    );
    parts.extend(
        (!report.transitions.is_empty())
            .then(|| format!("## Transitions\n\n{}", transitions(report))),
    );
    let (contract, cost) = (
        report.contract,
        report.cost_usd.map_or(String::new(), |cost| format!(" Model cost: ${cost:.2}.")),
    );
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

/// Of a long list, the steps that need a reader's eye are the last to be left out.
fn steps(steps: &[StepRow]) -> String {
    let row = |step: &StepRow| {
        let proof: Vec<String> = step.proof.iter().map(|line| code(line)).collect();
        let status = format!("{} {}", step.sign(), prose(&step.result()));
        let details =
            step.details().into_iter().map(|line| format!("<br><sub>{}</sub>", prose(&line)));
        [
            step.number.to_string(),
            prose(&step.title()) + &details.collect::<String>(),
            proof.join("<br>"),
            status,
        ]
    };
    let mut bytes = 0;
    let fits = |cells: &[String; 4]| {
        bytes += cells.iter().map(String::len).sum::<usize>();
        bytes <= MOST_STEP_BYTES
    };
    let rows: Vec<[String; 4]> = by_urgency(steps).into_iter().map(row).take_while(fits).collect();
    let rest = match steps.len() - rows.len() {
        0 => String::new(),
        more => format!("\n\n{more} more are in the HTML and JSON reports."),
    };
    table(["No.", "Step", "Proof", "Result"], rows.into_iter()) + &rest
}

fn verification(report: &Report) -> String {
    let rows = report.verification.iter().map(|item| {
        let proof: Vec<String> = item.proof.iter().map(|line| code(line)).collect();
        let result = format!("{} {}", item.sign(), prose(&item.result()));
        [format!("V{}", item.number), prose(&item.title()), proof.join("<br>"), result]
    });
    table(["No.", "Item", "Tried with", "Result"], rows)
}

/// What the steps' commands printed. Pictures are in the HTML report.
fn outputs(report: &Report) -> impl Iterator<Item = String> {
    let printed = |name: &str, view: &View| {
        let output = view.output.as_deref().filter(|output| !output.is_empty()).map(fenced);
        format!(
            "{name}, {}.\n\n{}\n\n",
            prose(&view.caption),
            output.unwrap_or("It printed nothing.".into())
        )
    };
    let of_commands =
        report.steps.iter().filter_map(|step| Some((step.number, step.shown.as_ref()?)));
    of_commands.filter(|(_, shown)| shown.after.output.is_some()).take(MOST_OUTPUTS).map(move |(number, shown)| {
        let before = shown.before.as_ref().map_or(String::new(), |view| printed("Before", view));
        let after = printed("Now", &shown.after);
        format!("<details><summary>What the command of step {number} printed</summary>\n\n{before}{after}</details>")
    })
}

fn files(files: &[ChangedFile]) -> String {
    let line = |file: &ChangedFile| {
        format!("- {} +{} −{} {}", code(&file.path), file.added, file.removed, file_remark(file))
            .trim_end()
            .to_owned()
    };
    let mut lines: Vec<String> = files.iter().take(MOST_FILES).map(line).collect();
    lines.extend(
        (files.len() > MOST_FILES).then(|| format!("- and {} more", files.len() - MOST_FILES)),
    );
    lines.join("\n")
}

fn checks(rows: &[CheckRow]) -> String {
    if rows.is_empty() {
        return "The run met no checks, so nothing was verified.".into();
    }
    let row = |row: &CheckRow| {
        let aged = if row.is_stale() { " on an earlier tree" } else { "" };
        // What failed is said at the top.
        let said_here = row
            .evidence
            .filter(|_| !matches!(row.outcome, Outcome::Failed | Outcome::Undetermined));
        let found =
            said_here.map_or(String::new(), |evidence| format!(": {}", prose(&evidence.summary)));
        // "Proven" must not stand beside a check that did not pass.
        let rests_on = if row.outcome == Outcome::Passed || row.basis != Basis::Proven {
            basis(row.basis)
        } else {
            ""
        };
        [
            escape(row.state),
            code(&row.name),
            format!("{} {}{aged}{found}", sign(row.outcome), outcome(row.outcome)),
            rests_on.into(),
        ]
    };
    table(["State", "Check", "Result", "Basis"], rows.iter().map(row))
}

/// What needs a reader's eye stands open; the rest is folded away together.
fn evidence(rows: &[CheckRow]) -> Vec<String> {
    let needs_eye = |row: &&CheckRow| {
        row.is_unmet() || row.evidence.is_some_and(|found| !found.notes.is_empty())
    };
    let mut parts: Vec<String> = rows.iter().filter(needs_eye).filter_map(details).collect();
    let rest: Vec<String> = rows.iter().filter(|row| !needs_eye(row)).filter_map(details).collect();
    if !rest.is_empty() {
        let title = if parts.is_empty() { "Evidence" } else { "Evidence for the other checks" };
        parts.push(format!(
            "<details><summary>{title}</summary>\n\n{}\n\n</details>",
            rest.join("\n\n")
        ));
    }
    parts
}

fn details(row: &CheckRow) -> Option<String> {
    let evidence = row.evidence.filter(|evidence| evidence.outcome != Outcome::Skipped)?;
    let facts = [
        Some(format!("basis: {}", row.source())),
        evidence.command.as_ref().map(|command| format!("command: {}", code(command))),
        evidence.mark.tree.as_ref().map(|tree| format!("tree: {}", code(short(tree)))),
        Some(format!(
            "time: {}, taking {}",
            evidence.time.strftime("%F %T UTC"),
            Span::millis(evidence.millis)
        )),
        evidence.log.as_ref().map(|log| format!("log: {}", code(log))),
    ];
    let missing = row.missing().iter().map(|name| format!("missing: {}", code(name)));
    let missing = missing.chain((row.unnamed() > 0).then(|| format!("and {} more", row.unnamed())));
    let lines = missing
        .chain(evidence.notes.iter().map(|note| prose(note)))
        .chain(facts.into_iter().flatten());
    let body = lines.map(|line| format!("- {line}")).collect::<Vec<_>>().join("\n");
    let excerpt = evidence
        .excerpt
        .as_ref()
        .map_or(String::new(), |excerpt| format!("\n\n{}", fenced(excerpt)));
    Some(format!("#### {} {}\n\n{body}{excerpt}", sign(row.outcome), code(&row.name)))
}

fn transitions(report: &Report) -> String {
    let row = |step: &crate::rules::run::Move| {
        let passed: Vec<String> = step.passed.iter().map(|name| code(name)).collect();
        let tree = step.tree.as_ref().map_or(String::new(), |tree| code(short(tree)));
        [
            escape(&format!("{} → {}", step.from, step.to)),
            prose(&step.reason),
            passed.join(", "),
            tree,
            step.time.parse().map_or_else(
                |_| escape(&step.time),
                |time: jiff::Timestamp| time.strftime("%F %T UTC").to_string(),
            ),
        ]
    };
    table(["Move", "Reason", "Passed", "Tree", "Time"], report.transitions.iter().map(row))
}

fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    let head = [line(headings.map(str::to_owned)), format!("|{}", "---|".repeat(N))];
    head.into_iter().chain(rows.map(line)).collect::<Vec<_>>().join("\n")
}

fn bullets(lines: &[String]) -> String {
    let rest =
        (lines.len() > MOST_BULLETS).then(|| "- and more, in the HTML and JSON reports".to_owned());
    lines
        .iter()
        .take(MOST_BULLETS)
        .map(|line| format!("- {}", prose(line)))
        .chain(rest)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Keeps the spans in backticks as code, and lets nothing else be markup.
fn prose(text: &str) -> String {
    let text = one_line(text, 2000);
    let piece = |(piece, is_code)| if is_code { format!("`{piece}`") } else { escape(piece) };
    code_spans(&text).into_iter().map(piece).collect()
}

/// Also defuses what GitHub would turn into a link, a mention, or into "fixes #1".
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let text = plain(text).replace(['\n', '\t'], " ");
    for (index, c) in text.char_indices() {
        let (before, after) = text.split_at(index);
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' | '#' => escaped.extend(['\\', c, '\u{200B}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '$' => escaped.extend(['\\', c]),
            '-' | '+' if index == 0 => escaped.extend(['\\', c]),
            '.' | ')' if index > 0 && before.bytes().all(|byte| byte.is_ascii_digit()) => {
                escaped.extend(['\\', c])
            }
            '.' if before.ends_with("www") => escaped.extend(['\u{200B}', c]),
            ':' if after.starts_with("://") => escaped.extend([c, '\u{200B}']),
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
    let text = one_line(text, 600);
    let (ticks, space) = (ticks(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{space}{text}{space}{ticks}")
}

fn fenced(text: &str) -> String {
    let fence = ticks(text, 3);
    format!("{fence}text\n{}\n{fence}", plain(&text.trim_end().replace("\r\n", "\n")))
}
