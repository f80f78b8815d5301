//! The `receipt` check: a plan that states its evidence, scope, risk, verification and rollback.

mod scope;

use anyhow::Result;

use super::{Bench, Finding};
use crate::lists::markdown;
use crate::workflow::{Check, Globs, WriteScope};

const SCOPE: usize = 1;
/// Each part, with the titles under which it is recognised.
const PARTS: [(&str, &[&str]); 5] = [
    ("Evidence", &["evidence"]),
    ("Scope", &["scope", "files", "files in scope", "in scope", "files to change"]),
    ("Risk", &["risk", "risks", "risk level"]),
    ("Verification", &["verification", "verification plan", "verify"]),
    ("Rollback", &["rollback", "rollback plan", "roll back"]),
];
const FORM: &str = "Write it in Markdown under the headings Evidence, Scope, Risk, Verification and Rollback, \
    with one path or glob a line under Scope, in backticks if it holds a space. \
    List files that will not change under a heading `Out of scope`.";

pub fn check(bench: &mut Bench, check: &Check, path: &str) -> Result<Finding> {
    let scope = match bench.document(path).and_then(|text| read(&text)) {
        Ok(scope) => scope,
        Err(finding) => return Ok(finding.advise(FORM)),
    };
    // A state that works within the scope cannot also be the one that widens it.
    let own_scope = bench.gate.workflow.find(&check.id.state).map(|state| &state.write);
    if bench.memory.receipt_scope.is_none() || !matches!(own_scope, Some(WriteScope::Only { receipt: true, .. })) {
        bench.memory.receipt_scope = Some(scope);
    }
    Ok(Finding::passed(format!(
        "complete; its scope is {}",
        bench.memory.receipt_scope.clone().unwrap_or_default().join(", ")
    )))
}

/// The scope of a complete receipt.
fn read(text: &str) -> Result<Vec<String>, Box<Finding>> {
    let parts = parts(&as_markdown(text));
    let is_stated = |lines: &Vec<String>| {
        let says_something = |line: &String| {
            let word = line.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
            !["", "todo", "tbd"].contains(&word.as_str()) || line.contains('*')
        };
        lines.iter().any(says_something)
    };
    let unstated = PARTS.iter().zip(&parts).filter(|(_, lines)| !is_stated(lines));
    let mut lacking: Vec<String> = unstated.map(|((name, _), _)| format!("{name} is not stated")).collect();
    let scope::Scope { paths: scope, unclear } = scope::read(&parts[SCOPE]);
    lacking.extend(unclear.iter().map(|line| format!("this line of Scope is not plainly a path to change: {line}")));
    if scope.is_empty() && unclear.is_empty() && is_stated(&parts[SCOPE]) {
        lacking.push("Scope names no file".into());
    }
    for path in &scope {
        match Globs::one(path) {
            Ok(globs) if globs.covers("") => lacking.push(format!("`{path}` is the whole project, which is no scope")),
            Ok(_) => {}
            Err(why) => lacking.push(why),
        }
    }
    match lacking.is_empty() {
        true => Ok(scope),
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
        let body: String = value.as_array().map_or_else(|| line(value), |values| values.iter().map(line).collect());
        format!("# {}\n{body}", key.replace('_', " "))
    };
    keys.iter().map(part).collect()
}

fn parts(text: &str) -> [Vec<String>; 5] {
    let (mut parts, mut current): ([Vec<String>; 5], _) = Default::default();
    let mut depth = usize::MAX;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !markdown::is_fence(line)) {
        let own_depth = markdown::depth(line);
        let bare = line.trim_start_matches(['#', ' ']);
        let bare = markdown::after_bullet(bare).unwrap_or(bare);
        let (title, rest) = bare.split_once(':').unwrap_or((bare, ""));
        let title = title.trim_matches(['*', '_', ' ', '#']).to_lowercase();
        let named = PARTS.iter().position(|(_, titles)| titles.contains(&title.as_str()));
        // Under a heading, a line such as "Files: a.rs" is that part's text and no new part.
        let is_inner = own_depth > depth && (own_depth == usize::MAX || title == "files" || current == named);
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
                (current, depth) = (None, if scope::is_out_of_scope(&title) { own_depth } else { usize::MAX });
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
    use super::read;

    #[test]
    fn a_receipt_is_read_however_it_is_laid_out() {
        for text in [
            "# Receipt\n## Evidence\nFiles: old.rs fails\n## Files in scope\n- `src/a.rs`: uses `x`\n* tests/** (new)\n## Risk\nlow\n## Verification\ntests\n## Rollback\nrevert",
            "**Evidence:** it fails\n**Scope:** src/a.rs, tests/**\n**RISK:** low\n**Verification:** tests\n**Rollback:** revert",
            "1. Evidence: it fails\n2. Files:\n   - src/a.rs\n   - tests/**\n3. Risks: none\n4. Verification: tests\n5. Rollback plan: revert",
            r#"{"evidence": "x", "files_in_scope": ["src/a.rs", "tests/**"], "risk": "low", "verification": "t", "rollback": "r"}"#,
        ] {
            assert_eq!(read(text), Ok(vec!["src/a.rs".to_owned(), "tests/**".to_owned()]), "{text}");
        }
    }

    #[test]
    fn files_under_another_heading_do_not_widen_the_scope() {
        let receipt =
            |more| format!("## Evidence\nx\n## Scope\n- a.py\n{more}\n## Risk\nx\n## Verify\nx\n## Rollback\nx");
        for more in ["### Out of scope\n- b.py", "## Out of scope\n### Files\n- b.py", "## Evidence\n### Files\n- b.py"]
        {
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
        let finding = read("# Evidence\nx\n# Scope\n- `**`\n# Risk\nTBD\n# Verification\nt").unwrap_err();
        assert_eq!(
            Vec::from_iter(finding.lines()),
            ["Risk is not stated", "Rollback is not stated", "`**` is the whole project, which is no scope"]
        );
    }
}
