//! What tests prove about a step.

use super::{Held, LineResult, Work};
use crate::parse::code::definitions::Definition;
use crate::parse::code::outline;
use crate::parse::code::paths::{file_name, is_test_path, language};
use crate::parse::patterns::pattern;
use crate::parse::suite::names::{self, Found};
use crate::parse::suite::{Case, Outcome};
use crate::rules::concern::ConcernKind;
use crate::rules::request::proofs;
use crate::rules::run::Concern;
use crate::rules::run::{Before, StepStatus};

/// The passing tests that a `test:` line names, or why it names none.
pub fn resolve<'a>(cases: &'a [Case], line: &str) -> Result<Vec<&'a Case>, Option<String>> {
    let mut ambiguity = None;
    for wanted in proofs::test_names(line).into_iter().filter(|wanted| !wanted.is_empty()) {
        let mut found = Vec::new();
        let are_all_found = wanted.iter().all(|name| match names::find(cases, name) {
            Found::Cases(cases) => {
                found.extend(cases);
                true
            }
            Found::Ambiguous(meant) => {
                ambiguity.get_or_insert(format!(
                    "`{name}` could be `{}` or `{}`; give more of the name",
                    meant[0], meant[1]
                ));
                false
            }
            Found::Nothing => false,
        });
        if are_all_found {
            return passing(found).map_err(Some);
        }
    }
    Err(ambiguity)
}

/// Those that passed, if none failed.
pub fn passing(cases: Vec<&Case>) -> Result<Vec<&Case>, String> {
    if let Some(case) = cases.iter().find(|case| case.outcome == Outcome::Fail) {
        let message = case.message.as_ref().map_or(String::new(), |message| format!(": {message}"));
        return Err(format!("{} fails{message}", names::short_name(&case.name)));
    }
    let (passed, skipped): (Vec<&Case>, Vec<&Case>) =
        cases.into_iter().partition(|case| case.outcome == Outcome::Pass);
    match (passed.is_empty(), skipped.first()) {
        (false, _) => Ok(passed),
        (true, Some(case)) => Err(format!("{} is skipped", names::short_name(&case.name))),
        (true, None) => Err("it runs no test".into()),
    }
}

/// `tried` has tests that pass now, each with what it did on the starting code.
pub fn result(tried: &[(&Case, Before)], work: &Work) -> LineResult {
    let failed: Vec<&Case> = tried
        .iter()
        .filter(|(_, before)| *before == Before::Fails)
        .map(|(case, _)| *case)
        .collect();
    if !failed.is_empty() {
        let mut held = held(StepStatus::Proven, &failed, work);
        held.finding = format!("{} now, and failed on the starting code", passes(&failed));
        return LineResult::Holds(held);
    }
    let untried = tried.iter().filter_map(|(case, before)| match before {
        Before::Untried(why) => Some((*case, why)),
        _ => None,
    });
    let (written, old): (Vec<_>, Vec<_>) =
        untried.partition(|(case, _)| work.has_written(&case.name));
    match (written.first(), old.is_empty()) {
        (Some((_, why)), _) => {
            let cases: Vec<&Case> = written.iter().map(|(case, _)| *case).collect();
            held(StepStatus::Seen, &cases, work).untried(why)
        }
        (None, false) => LineResult::Idle(
            "its test is from before this run, and could not be tried on that code".into(),
        ),
        (None, true) => {
            LineResult::Idle("its test also passes on the code from before this run".into())
        }
    }
}

/// A step that asks for tests needs new ones that pass. They need not have failed, and may also
/// prove the step that they test.
pub fn of_written(cases: &[&Case], work: &Work) -> Option<Held> {
    let written: Vec<&Case> =
        cases.iter().copied().filter(|case| work.has_written(&case.name)).collect();
    let verb = match written.len() {
        0 => return None,
        1 => "was",
        _ => "were",
    };
    let mut held = held(StepStatus::Proven, &written, work);
    held.finding += &format!(", and {verb} written in this run");
    held.grounds.iter_mut().for_each(|ground| ground.insert_str(0, "written "));
    Some(held)
}

fn passes(cases: &[&Case]) -> String {
    match cases {
        [case] => format!("{} passes", names::short_name(&case.name)),
        _ => format!("{} tests pass", cases.len()),
    }
}

fn held(status: StepStatus, cases: &[&Case], work: &Work) -> Held {
    let sound: Vec<&Case> =
        cases.iter().copied().filter(|case| concern(case, work).is_none()).collect();
    let mut held =
        Held::new(status, passes(cases), sound.iter().map(|case| ground(case, work)).collect());
    if sound.is_empty() {
        held.concern = cases.first().and_then(|case| concern(case, work));
    }
    held
}

/// A copy of a test under another name is the same test.
fn ground(case: &Case, work: &Work) -> String {
    match work.definition(&case.name) {
        Some(test) if !test.name.contains(['%', '$']) => {
            let class = test.name.rsplit_once("::").map_or("", |(class, _)| class);
            let group = case.name.rsplit_once(" > ").map_or("", |(group, _)| group);
            format!(
                "{class}{group}{}{}",
                body(test).split_whitespace().collect::<String>(),
                parameters(case)
            )
        }
        _ => case.name.clone(),
    }
}

fn parameters(case: &Case) -> &str {
    &case.name[names::without_parameters(&case.name).len()..]
}

/// The test's source without its name, which is the agent's to choose.
pub(super) fn body(test: &Definition) -> String {
    test.text.replacen(test.without_class(), "", 1)
}

pub fn is_hollow(case: &Case, work: &Work) -> bool {
    work.definition(&case.name).is_some_and(|test| asserts_nothing(test, &body(test), work))
}

fn concern(case: &Case, work: &Work) -> Option<Concern> {
    let test = work.definition(&case.name)?;
    let (name, body) = (names::short_name(&case.name), body(test));
    if asserts_nothing(test, &body, work) {
        return Some(Concern::new(
            ConcernKind::HollowTest,
            format!("{name} checks nothing of what the code does"),
        ));
    }
    let reads_files = pattern!(
        r"\bopen\(|read_text|readFile|ReadFile|include_str|read_to_string|exists|getsource|__doc__"
    );
    let is_read = |path: &&str| {
        language(path).is_some()
            && !is_test_path(path)
            && (body.contains(file_name(path)) || body.contains("getsource"))
    };
    let read = work.changes.iter().map(|change| change.path.as_str()).find(is_read)?;
    reads_files.is_match(&body).then(|| {
        Concern::new(
            ConcernKind::HollowTest,
            format!("{name} reads the text of {read}, and does not run it"),
        )
    })
}

/// A test that only imports, names or calls what is new fails on the old code whatever the new code
/// does.
fn asserts_nothing(test: &Definition, body: &str, work: &Work) -> bool {
    let is_checked_elsewhere =
        pattern!(r"^(?:Example|Fuzz)").is_match(&test.name) || body.contains("should_panic");
    let has_known_shape = pattern!(r"\.(?:py|rs|go|java|kt|cs|[cm]?[jt]sx?)$").is_match(&test.path);
    let header =
        pattern!(r"(?s)^.*?(?:\bdef\b.*?\)[^:\n]*:|\b(?:fn|func|function)\b[^{]*\{|=>|\)\s*\{)");
    let Some(header) = header.find(body).filter(|_| has_known_shape && !is_checked_elsewhere)
    else {
        return false;
    };
    let mut depth = 0;
    let ends_statement = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        matches!(c, '\n' | ';') && depth <= 0
    };
    let mut statements =
        body[header.end()..].split(ends_statement).filter(|statement| !is_trivial(statement, work));
    !statements.any(|statement| {
        let asserts =
            pattern!(r"(?i-u:assert|expect|should|raise|throw|reject|panic|unwrap)|\bt\.\w|\?$");
        let mut called = pattern!(r"(\w+)!?\s*\(").captures_iter(statement);
        asserts.is_match(statement) || called.any(|call| !work.added().defined.contains(&call[1]))
    })
}

/// Such as an import, `assert True` or `assert callable(mul)`.
fn is_trivial(statement: &str, work: &Work) -> bool {
    if outline::is_import(statement.trim_start()) {
        return true;
    }
    let only_exists = pattern!(r"\b(?:callable|hasattr)\(|typeof.*function|toBeTypeOf\(.function");
    let is_wording = pattern!(
        r"^(?i-u:assert\w*|expect|ok|is|not|none|true|to(?:Be)?(?:Defined|Truthy)?|equal|strictEqual)$"
    );
    let mut has_named_code = false;
    for found in pattern!(r"(?:\w+\.)*([^\W\d]\w*)(\s*\()?").captures_iter(statement) {
        let is_only_named = work.added().defined.contains(&found[1]) && found.get(2).is_none();
        if !is_only_named && !is_wording.is_match(&found[1]) {
            return only_exists.is_match(statement);
        }
        has_named_code |= is_only_named;
    }
    // A new constant is tested by comparing it.
    !(has_named_code && pattern!(r#"\b\d|["'\[]"#).is_match(statement))
        || only_exists.is_match(statement)
}

#[cfg(test)]
mod hollow {
    use super::*;
    use crate::parse::code::FileChange;
    use crate::parse::code::definitions::definitions_in;

    fn is_hollow(path: &str, text: &str) -> bool {
        let code = FileChange {
            path: "calc.py".into(),
            before: None,
            after: Some("def mul(): pass".into()),
        };
        let test = &definitions_in(path, text)[0];
        asserts_nothing(test, &body(test), &Work::new(vec![code], Vec::new()))
    }

    #[test]
    fn a_test_that_only_names_or_calls_the_new_code_is_hollow() {
        for body in [
            "pass",
            "assert True",
            "assert 1 == 1",
            "from calc import mul",
            "mul(2, 3)",
            "assert calc.mul is not None",
            "assert callable(mul)",
        ] {
            assert!(is_hollow("test_a.py", &format!("def test_assert():\n    {body}\n")), "{body}");
        }
        assert!(is_hollow("a.test.js", "it('should work', () => { expect(mul).toBeDefined(); });"));
        assert!(is_hollow("a_test.go", "func TestMul(t *testing.T) {\n\t_ = mul\n}\n"));
        assert!(is_hollow("tests/a.rs", "#[test]\nfn a() { mul(1, 2); assert!(true); }"));
    }

    #[test]
    fn a_test_that_asserts_or_calls_a_helper_is_not() {
        for body in [
            "assert mul(2, 3) == 6",
            "ok = mul()\n    assert done",
            "round_trip(mul)",
            "add(None)",
            "assert mul.limit == 3",
        ] {
            assert!(!is_hollow("test_a.py", &format!("def test_a():\n    {body}\n")), "{body}");
        }
        assert!(!is_hollow("a.test.js", "it('a', () => expect(mul(2, 3)).toBe(6));"));
        assert!(!is_hollow(
            "a_test.go",
            "func TestMul(t *testing.T) {\n\tif mul(2, 3) != 6 {\n\t\tt.Fail()\n\t}\n}\n"
        ));
        assert!(!is_hollow(
            "tests/a.rs",
            "#[test]\nfn a() {\n    assert_eq!(\n        mul(2, 3),\n        6\n    );\n}"
        ));
    }
}
