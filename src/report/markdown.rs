//! The report in Markdown, fit for the body of a pull request.

use super::checks::CheckRow;
use super::evidence::{basis, outcome, sign};
use super::steps::{StepRow, by_urgency};
use super::summary::{Report, file_remark, views};
use super::text::{and_more, capital, code_spans, cut, date, join, one_line, plain, short};
use super::verification::ItemRow;
use crate::rules::run::{Basis, ChangedFile, Move, Outcome};
use crate::rules::workflow::Span;

/// GitHub refuses a body of more than 65,536 characters.
const MOST_BULLETS: usize = 30;
const MOST_OUTPUTS: usize = 5;
const MOST_FILES: usize = 50;
const MOST_STEP_BYTES: usize = 30_000;

pub fn report(report: &Report) -> String {
    // The heading has said that much.
    let headline = ["accepted. ", "accepted, with caveats. "]
        .iter()
        .find_map(|said| report.headline.strip_prefix(said))
        .unwrap_or(&report.headline);
    let mut parts = vec![
        Some(format!("# agnt: {}\n\n**{}**", escape(&report.label), prose(&capital(headline)))),
        report.why.as_ref().map(|why| format!("**Why:** {}.", prose(why))),
        Some(bullets(&report.unmet)),
        report.next.as_ref().map(|next| format!("**Needed from you:** {}", prose(next))),
        section("Steps", steps(&report.steps)),
        section("Verification", verification(&report.verification)),
        Some(outputs(&report.steps)),
        section("Caveats", bullets(&report.caveats)),
        section("Notes", bullets(&report.notes)),
        section("Changed files", files(report.files.unwrap_or_default())),
        report.closing_words.as_ref().map(|words| {
            format!(
                "## The agent's closing words\n\nThese are its own, and nothing has checked \
                 them.\n\n{}",
                fenced(words)
            )
        }),
        report.task_within(2000).and_then(|task| match report.steps.is_empty() {
            true => section("Task", fenced(&task)),
            false => Some(folded("The task, as it was given", &fenced(&task))),
        }),
        section(
            "Outcome",
            format!("**Path:** {}\n\n{}", code(&report.pipeline), checks(&report.checks)),
        ),
        Some(evidence(&report.checks)),
    ];
    parts.extend(report.record().map(|(heading, lines)| section(heading, bullets(lines))));
    parts.push(section("Transitions", transitions(report.transitions)));
    let contract = report.contract;
    let cost = report.cost_usd.map_or(String::new(), |cost| format!(" Model cost: ${cost:.2}."));
    format!(
        "{}\n\n---\n\nRun {}, begun {}.{cost} Contract: {} version {}, SHA-256 {}.\n",
        join(parts, "\n\n"),
        code(report.id),
        date(&report.started),
        code(&contract.name),
        contract.version,
        code(&contract.hash)
    )
}

fn section(heading: &str, body: String) -> Option<String> {
    (!body.is_empty()).then(|| format!("## {heading}\n\n{body}"))
}

fn folded(title: &str, body: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{body}\n\n</details>")
}

/// Of a long list, the steps that need a reader's eye are the last to be left out.
fn steps(steps: &[StepRow]) -> String {
    let mut bytes = 0;
    let mut rows = Vec::new();
    for step in by_urgency(steps) {
        let details =
            step.details().into_iter().map(|line| format!("<br><sub>{}</sub>", prose(&line)));
        let cells = [
            step.number.to_string(),
            prose(&step.title()) + &details.collect::<String>(),
            codes(&step.proof, "<br>"),
            format!("{} {}", step.sign(), prose(&step.result())),
        ];
        bytes += cells.concat().len();
        if bytes > MOST_STEP_BYTES {
            break;
        }
        rows.push(cells);
    }
    let rest = match steps.len() - rows.len() {
        0 => String::new(),
        more => format!("\n\n{more} more are in the HTML and JSON reports."),
    };
    table(["No.", "Step", "Proof", "Result"], rows) + &rest
}

fn verification(items: &[ItemRow]) -> String {
    let rows = items.iter().map(|item| {
        let result = format!("{} {}", item.sign(), prose(&item.result()));
        [format!("V{}", item.number), prose(&item.title()), codes(&item.proof, "<br>"), result]
    });
    table(["No.", "Item", "Tried with", "Result"], rows)
}

/// What the steps' commands printed. Pictures are in the HTML report.
fn outputs(steps: &[StepRow]) -> String {
    let outputs = steps.iter().filter_map(|step| {
        let shown = step.shown.as_ref().filter(|shown| shown.after.output.is_some())?;
        let printed = views(shown).map(|(name, view)| {
            let output = view.output.as_deref().filter(|output| !output.is_empty());
            format!(
                "{name}, {}.\n\n{}",
                prose(&view.caption),
                output.map_or("It printed nothing.".into(), fenced)
            )
        });
        Some(folded(
            &format!("What the command of step {} printed", step.number),
            &join(printed, "\n\n"),
        ))
    });
    join(outputs.take(MOST_OUTPUTS), "\n\n")
}

fn files(files: &[ChangedFile]) -> String {
    let lines = files.iter().map(|file| {
        join(
            [code(&file.path), format!("+{} −{}", file.added, file.removed), file_remark(file)],
            " ",
        )
    });
    list(cut(lines, MOST_FILES, and_more))
}

fn checks(rows: &[CheckRow]) -> String {
    if rows.is_empty() {
        return "The run met no checks, so nothing was verified.".into();
    }
    let rows = rows.iter().map(|row| {
        let mut result = format!("{} {}", sign(row.outcome), outcome(row.outcome));
        if row.is_stale() {
            result += " on an earlier tree";
        }
        // What failed is said at the top.
        if !row.has_failed()
            && let Some(evidence) = row.evidence
        {
            result += &format!(": {}", prose(&evidence.summary));
        }
        // "Proven" must not stand beside a check that did not pass.
        let shows_basis = row.outcome == Outcome::Passed || row.basis != Basis::Proven;
        let rests_on = if shows_basis { basis(row.basis) } else { "" };
        [escape(row.state), code(&row.name), result, rests_on.into()]
    });
    table(["State", "Check", "Result", "Basis"], rows)
}

/// What needs a reader's eye stands open; the rest is folded away together.
fn evidence(rows: &[CheckRow]) -> String {
    let needs_eye = |row: &&CheckRow| {
        row.is_unmet() || row.evidence.is_some_and(|found| !found.notes.is_empty())
    };
    let open = join(rows.iter().filter(needs_eye).map(details), "\n\n");
    let rest = join(rows.iter().filter(|row| !needs_eye(row)).map(details), "\n\n");
    if rest.is_empty() {
        return open;
    }
    let title = if open.is_empty() { "Evidence" } else { "Evidence for the other checks" };
    join([open, folded(title, &rest)], "\n\n")
}

fn details(row: &CheckRow) -> Option<String> {
    let found = row.evidence.filter(|found| found.outcome != Outcome::Skipped)?;
    let mut lines =
        Vec::from_iter(row.missing().iter().map(|name| format!("missing: {}", code(name))));
    if row.unnamed() > 0 {
        lines.push(format!("and {} more", row.unnamed()));
    }
    lines.extend(found.notes.iter().map(|note| prose(note)));
    lines.push(format!("basis: {}", row.source()));
    lines.extend(found.command.iter().map(|command| format!("command: {}", code(command))));
    lines.extend(found.mark.tree.iter().map(|tree| format!("tree: {}", code(short(tree)))));
    lines.push(format!("time: {}, taking {}", date(&found.time), Span::millis(found.millis)));
    lines.extend(found.log.iter().map(|log| format!("log: {}", code(log))));
    let text = format!("#### {} {}\n\n{}", sign(row.outcome), code(&row.name), list(lines));
    Some(join([Some(text), found.excerpt.as_deref().map(fenced)], "\n\n"))
}

fn transitions(moves: &[Move]) -> String {
    let rows = moves.iter().map(|step| {
        [
            escape(&format!("{} → {}", step.from, step.to)),
            prose(&step.reason),
            codes(&step.passed, ", "),
            step.tree.as_ref().map_or(String::new(), |tree| code(short(tree))),
            step.time.parse().map_or_else(|_| escape(&step.time), |time| date(&time)),
        ]
    });
    table(["Move", "Reason", "Passed", "Tree", "Time"], rows)
}

/// Empty if it has no rows.
fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    let body = join(rows.into_iter().map(line), "\n");
    if body.is_empty() {
        return body;
    }
    format!("{}\n|{}\n{body}", line(headings.map(str::to_owned)), "---|".repeat(N))
}

fn bullets(lines: &[String]) -> String {
    list(cut(lines.iter().map(|line| prose(line)), MOST_BULLETS, |_| {
        "and more, in the HTML and JSON reports".into()
    }))
}

fn list(lines: Vec<String>) -> String {
    join(lines.iter().map(|line| format!("- {line}")), "\n")
}

fn codes(texts: &[String], between: &str) -> String {
    join(texts.iter().map(|text| code(text)), between)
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
    let ticks = ticks(&text, 1);
    let space = if text.contains('`') { " " } else { "" };
    format!("{ticks}{space}{text}{space}{ticks}")
}

fn fenced(text: &str) -> String {
    let fence = ticks(text, 3);
    format!("{fence}text\n{}\n{fence}", plain(&text.trim_end().replace("\r\n", "\n")))
}
