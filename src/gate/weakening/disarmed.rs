//! Edits after which a test still runs and counts as a pass, but can no longer fail as it did.

use std::collections::HashSet;
use std::ops::Range;

use super::definitions::Test;
use super::paths::{Language, file_name};
use super::suite::{File, Suite};
use super::{Finding, pattern};

pub fn findings(before: &Suite, after: &Suite) -> Vec<Finding> {
    let finding = |file: &File, place: Range<usize>| Finding::Disarmed {
        path: file.path.into(),
        line: file.source.line(place.start),
        marker: file.source.quote(place),
    };
    let mut findings = Vec::new();
    for find in [should_panic, early_return] {
        let had = before.tests().filter(|(file, test)| find(file, test).is_some());
        let had: HashSet<&str> = had.map(|(_, test)| &*test.name).collect();
        let marked = after.tests().filter_map(|(file, test)| Some((file, test, find(file, test)?)));
        // On a new test these say what it tests.
        let marked = marked.filter(|(_, test, _)| !had.contains(&*test.name) && before.has_all_named(after, test));
        findings.extend(marked.map(|(file, _, place)| finding(file, place)));
    }
    if !before.files.iter().any(|file| overruling_hook(file).is_some()) {
        findings.extend(after.files.iter().filter_map(|file| Some(finding(file, overruling_hook(file)?))));
    }
    findings
}

fn should_panic(file: &File, test: &Test) -> Option<Range<usize>> {
    let found = pattern!(r"#\[\s*should_panic\b[^\]]*\]").find(&file.source.code[test.span.clone()])?;
    Some(test.span.start + found.start()..test.span.start + found.end())
}

/// A `return` under no condition, with more of the test after it.
fn early_return(file: &File, test: &Test) -> Option<Range<usize>> {
    let (source, span) = (&file.source, &test.span);
    let code = &source.code[span.clone()];
    let returns = pattern!(r"(?m)\b(return)(?:[ \t]+(?:None|Ok\(\(\)\)))?[ \t]*(?:;|\r?$)");
    returns.captures_iter(code).find_map(|found| {
        let word = found.get(1)?.range();
        let (earlier, later) = (&code[..word.start], code[found.get_match().end()..].trim_start());
        let is_outermost = if file.language == Language::Python {
            let body = pattern!(r":[ \t]*\r?\n(?:[ \t]*\r?\n)*([ \t]+)").captures(code)?;
            earlier.rsplit('\n').next() == Some(&body[1])
        } else {
            let block = source.enclosing(span.start + word.start).filter(|open| span.contains(open))?;
            // A JavaScript test's body is an argument of its call.
            let outer = source.enclosing(block).filter(|open| span.contains(open));
            let is_guarded = pattern!(r"(?:\b(?:if|for|while)\s*\(.*\)|\belse|=>|:)\s*$").is_match(earlier);
            outer.is_none_or(|open| source.close(open) == span.end) && !is_guarded
        };
        let is_early = !later.is_empty() && !later.starts_with('}');
        (is_outermost && is_early).then(|| span.start + word.start..span.start + word.end)
    })
}

/// A pytest hook that swallows a test's exception or rewrites its result. One that only looks is fine.
fn overruling_hook(file: &File) -> Option<Range<usize>> {
    let hook = pattern!(
        r"def (pytest_(?:runtest_call|pyfunc_call))\b.*\n(?:[ \t].*\n|\r?\n)*?[ \t]+except\b",
        r"|def (pytest_\w+)\b.*\n(?:[ \t].*\n|\r?\n)*?[ \t].*\.(?:force_result\(|(?:outcome|exitstatus)\s*=[^=])",
    );
    let found = hook.captures(&file.source.code).filter(|_| file_name(file.path) == "conftest.py")?;
    let body = file.source.code[found.get_match().end()..].lines().skip(1);
    let mut body = body.take_while(|line| line.is_empty() || line.starts_with(char::is_whitespace));
    let raises_again = found.get(1).is_some() && body.any(|line| line.trim_start().starts_with("raise"));
    found.get(1).or(found.get(2)).filter(|_| !raises_again).map(|name| name.range())
}
