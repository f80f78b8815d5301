//! The `receipt` check: a plan that states its evidence, scope, risk, verification and rollback.

mod scope;
mod verification;

use anyhow::Result;

use crate::gate::{Context, Finding, Update};
use crate::parse::lists::markdown;
use crate::parse::patterns::pattern;
use crate::parse::shell::{self};
use crate::project::system::{environment, platform};
use crate::report::text::{count, listed};
use crate::rules::run::{Outcome, Verification};
use crate::rules::workflow::{Check, CheckKind, Globs, Launch, WriteScope};

const SCOPE: usize = 1;
const VERIFICATION: usize = 3;
/// Each part, with the titles under which it is recognised.
const PARTS: [(&str, &[&str]); 5] = [
    ("Evidence", &["evidence"]),
    ("Scope", &["scope", "files", "files in scope", "in scope", "files to change"]),
    ("Risk", &["risk", "risks", "risk level"]),
    ("Verification", &["verification", "verification plan", "verify"]),
    ("Rollback", &["rollback", "rollback plan", "roll back"]),
];
const FORM: &str = "Write it in Markdown under the headings Evidence, Scope, Risk, Verification \
    and Rollback, with one path or glob a line under Scope, in backticks if it holds a space. List \
    files that will not change under a heading `Out of scope`.";

#[derive(Debug)]
struct Receipt {
    scope: Vec<String>,
    verification: Vec<String>,
}

pub fn check(context: &Context, check: &Check, path: &str) -> Finding {
    let Receipt { scope, verification } = match context.document(path).and_then(|text| read(&text))
    {
        Ok(receipt) => receipt,
        Err(finding) => return finding.advise(FORM),
    };
    let mut updates = Vec::new();
    let state = context.workflow.find(&check.id.state);
    let asks_approval = state
        .iter()
        .flat_map(|state| &state.checks)
        .any(|check| matches!(check.kind, CheckKind::Approval(_)));
    if asks_approval || approved(context).is_none() {
        let is_program = |word: &str| match word.contains('/') {
            true => {
                word.starts_with("./")
                    || platform::is_program(context.project.root.join(word).as_std_path())
            }
            false => environment::find_program(word).is_some(),
        };
        let verification::Found { commands, unclear } =
            verification::read(&verification, &is_program);
        let mark = context.mark.clone();
        updates.push(Update::Verification(Verification { commands, unclear, mark }));
    }
    // A state that works within the scope cannot also be the one that widens it.
    let is_within_scope =
        matches!(state.map(|state| &state.write), Some(WriteScope::Only { receipt: true, .. }));
    let scope = match &context.memory.receipt_scope {
        Some(earlier) if is_within_scope => earlier.clone(),
        _ => scope,
    };
    let finding = Finding::passed(format!("complete; its scope is {}", scope.join(", ")));
    finding.updating(updates).updating([Update::ReceiptScope(scope)])
}

/// These go round the host's permission prompts, so only those that a person has seen may run.
fn approved(context: &Context) -> Option<Verification> {
    let planned = context.memory.verification.as_ref()?;
    context
        .run
        .approvals
        .iter()
        .any(|approval| approval.mark.is_same_work(&planned.mark))
        .then(|| planned.clone())
}

pub fn verify(context: &Context, check: &Check) -> Result<Finding> {
    let Some(Verification { commands, unclear, .. }) = approved(context) else {
        return Ok(Finding::new(Outcome::Skipped, "no receipt was approved as it stood"));
    };
    let only_checks =
        |line: &String| shell::each_command(line, |command| !command.reaches_beyond_the_tree());
    let (commands, left): (Vec<String>, Vec<String>) = commands.into_iter().partition(only_checks);
    let left = [
        (left, "which may do more than check"),
        (unclear, "which is not plainly a command that has to exit 0"),
    ];
    let left = left.into_iter().filter(|(lines, _)| !lines.is_empty());
    let mut caveats: Vec<String> = left
        .map(|(lines, why)| {
            format!("of the receipt's verification, agnt did not run {}, {why}", listed(lines))
        })
        .collect();
    let lenient: Vec<String> =
        commands.iter().flat_map(|script| verification::lenient(script)).collect();
    if !lenient.is_empty() {
        caveats.push(format!(
            "in the receipt's verification, {} could hide a failure",
            listed(lenient)
        ));
    }
    if commands.is_empty() {
        return Ok(Finding {
            caveats,
            ..Finding::new(Outcome::Skipped, "it names no command to run")
        });
    }
    let mut log = context.log(check)?;
    for line in &commands {
        log.write(format!("[agnt] {line}\n").as_bytes());
        let ran =
            context.execute(&verification::strict(line), &Launch::PLAIN, &mut log, &mut |_| {});
        let finding = ran.verdict().sourced(line, &ran, &log);
        if !finding.is_passed() {
            let advice = "The user approved this command. If it is the command that is wrong, ask \
                with `agnt claim question`.";
            return Ok(Finding {
                summary: format!("{}: {}", listed([line]), finding.summary),
                ..finding.advise(advice)
            });
        }
    }
    let summary = format!("{} exited 0: {}", count(commands.len(), "command"), listed(&commands));
    Ok(Finding { caveats, log: Some(log.path), ..Finding::passed(summary) })
}

fn read(text: &str) -> Result<Receipt, Box<Finding>> {
    let parts = parts(&as_markdown(text));
    let is_stated = |lines: &Vec<String>| {
        let says_something = |line: &String| {
            let word = line.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
            !["", "todo", "tbd"].contains(&word.as_str()) || line.contains('*')
        };
        lines.iter().any(says_something)
    };
    let unstated = PARTS.iter().zip(&parts).filter(|(_, lines)| !is_stated(lines));
    let mut lacking: Vec<String> =
        unstated.map(|((name, _), _)| format!("{name} is not stated")).collect();
    let scope::Scope { paths: scope, unclear } = scope::read(&parts[SCOPE]);
    lacking.extend(
        unclear
            .iter()
            .map(|line| format!("this line of Scope is not plainly a path to change: {line}")),
    );
    if scope.is_empty() && unclear.is_empty() && is_stated(&parts[SCOPE]) {
        lacking.push("Scope names no file".into());
    }
    for path in &scope {
        match Globs::one(path) {
            Ok(globs) if globs.covers("") => {
                lacking.push(format!("`{path}` is the whole project, which is no scope"))
            }
            Ok(_) => {}
            Err(why) => lacking.push(why),
        }
    }
    match lacking.is_empty() {
        true => Ok(Receipt { scope, verification: parts[VERIFICATION].clone() }),
        false => Err(Box::new(Finding::failed("the receipt is not complete").lacking(lacking))),
    }
}

/// A receipt in JSON is read as the same parts.
fn as_markdown(text: &str) -> String {
    use serde_json::Value;
    let Ok(Value::Object(keys)) = serde_json::from_str(text) else {
        return text.to_owned();
    };
    let line = |value: &Value| match value {
        Value::String(text) => format!("- `{text}`\n"),
        Value::Null => String::new(),
        other => format!("{other}\n"),
    };
    let part = |(key, value): (&String, &Value)| {
        let body: String = value
            .as_array()
            .map_or_else(|| line(value), |values| values.iter().map(line).collect());
        format!("# {}\n{body}", key.replace('_', " "))
    };
    keys.iter().map(part).collect()
}

/// A short title that has a part's word in it, such as "Evidence collected" or "Verification gate".
fn part_called(title: &str) -> Option<usize> {
    let word =
        pattern!(r"\b(?:(evidence)|(scope)|(risks?)|(verification|validation)|(roll[ -]?back))\b");
    if title.split_whitespace().count() > 4
        || title.contains(['`', '.'])
        || scope::is_out_of_scope(title)
    {
        return None;
    }
    word.captures(title)?.iter().skip(1).position(|group| group.is_some())
}

fn parts(text: &str) -> [Vec<String>; 5] {
    let (mut parts, mut current): ([Vec<String>; 5], _) = Default::default();
    let mut depth = usize::MAX;
    let mut is_in_commands = false;
    for (whole, line) in
        text.lines().map(|line| (line, line.trim())).filter(|(_, line)| !line.is_empty())
    {
        // In a fence of commands, `# run the tests` is no heading.
        if is_in_commands || (current == Some(VERIFICATION) && markdown::is_fence(line)) {
            is_in_commands ^= markdown::is_fence(line);
            parts[VERIFICATION].push(whole.to_owned());
            continue;
        }
        if markdown::is_fence(line) {
            continue;
        }
        let own_depth = markdown::depth(line);
        let bare = line.trim_start_matches(['#', ' ']);
        let bare = markdown::after_bullet(bare).unwrap_or(bare);
        let (title, rest) = bare.split_once(':').unwrap_or((bare, ""));
        let title = title.trim_matches(['*', '_', ' ', '#']).to_lowercase();
        let is_title = own_depth < usize::MAX
            || bare.contains(':')
            || (bare.starts_with("**") && bare.ends_with("**"));
        let named = PARTS.iter().position(|(_, titles)| titles.contains(&title.as_str()));
        let named = named.or_else(|| part_called(&title).filter(|_| is_title));
        // Under a heading, a line such as "Files: a.rs" is that part's text and no new part.
        let is_inner =
            own_depth > depth && (own_depth == usize::MAX || title == "files" || current == named);
        match named.filter(|_| !is_inner) {
            Some(part) => {
                (current, depth) = (Some(part), own_depth);
                parts[part].push(
                    rest.strip_prefix("** ")
                        .or(rest.strip_prefix("__ "))
                        .unwrap_or(if rest == "**" { "" } else { rest })
                        .trim()
                        .to_owned(),
                );
            }
            None if own_depth < usize::MAX && own_depth <= depth => {
                (current, depth) =
                    (None, if scope::is_out_of_scope(&title) { own_depth } else { usize::MAX });
            }
            None if current == Some(SCOPE) => parts[SCOPE].push(line.to_owned()),
            None if own_depth < usize::MAX => {}
            None => current.into_iter().for_each(|part: usize| parts[part].push(line.to_owned())),
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    fn read(text: &str) -> Result<Vec<String>, Box<super::Finding>> {
        super::read(text).map(|receipt| receipt.scope)
    }

    #[test]
    fn a_receipt_is_read_however_it_is_laid_out() {
        for text in [
            "# Receipt\n## Evidence\nFiles: old.rs fails\n## Files in scope\n- `src/a.rs`: uses `x`\n* tests/** (new)\n## Risk\nlow\n## Verification\ntests\n## Rollback\nrevert",
            "**Evidence:** it fails\n**Scope:** src/a.rs, tests/**\n**RISK:** low\n**Verification:** tests\n**Rollback:** revert",
            "Evidence collected: it fails\nScope of change: src/a.rs, tests/**\nRisk assessment: low\nVerification gate: tests\nRollback steps: revert",
            "1. Evidence: it fails\n2. Files:\n   - src/a.rs\n   - tests/**\n3. Risks: none\n4. Verification: tests\n5. Rollback plan: revert",
            r#"{"evidence": "x", "files_in_scope": ["src/a.rs", "tests/**"], "risk": "low", "verification": "t", "rollback": "r"}"#,
        ] {
            assert_eq!(
                read(text),
                Ok(vec!["src/a.rs".to_owned(), "tests/**".to_owned()]),
                "{text}"
            );
        }
    }

    #[test]
    fn files_under_another_heading_do_not_widen_the_scope() {
        let receipt = |more| {
            format!(
                "## Evidence\nx\n## Scope\n- a.py\n{more}\n## Risk\nx\n## Verify\nx\n## Rollback\nx"
            )
        };
        for more in [
            "### Out of scope\n- b.py",
            "## Out of scope\n### Files\n- b.py",
            "## Evidence\n### Files\n- b.py",
        ] {
            assert_eq!(read(&receipt(more)), Ok(vec!["a.py".to_owned()]), "{more}");
        }
        let finding = read(&receipt("- docs/My File.md")).unwrap_err();
        assert_eq!(
            Vec::from_iter(finding.lines()),
            ["this line of Scope is not plainly a path to change: - docs/My File.md"]
        );
    }

    #[test]
    fn gaps_and_a_boundless_scope_are_named() {
        let finding =
            read("# Evidence\nx\n# Scope\n- `**`\n# Risk\nTBD\n# Verification\nt").unwrap_err();
        assert_eq!(
            Vec::from_iter(finding.lines()),
            [
                "Risk is not stated",
                "Rollback is not stated",
                "`**` is the whole project, which is no scope"
            ]
        );
    }
}
