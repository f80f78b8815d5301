//! Markers in source code that keep tests from running: skips, `.only` and build conditions.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use regex::Regex;

use super::definitions::Test;
use super::paths::{Language, file_name};
use super::suite::{File, Suite, cancel};
use super::{Finding, pattern, rust};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Skip,
    /// Apart from `Skip`, so that dropping the condition is noticed.
    SkipIf,
    Only,
    Deselect,
}

struct Marker<'a> {
    kind: Kind,
    path: &'a str,
    line: usize,
    text: String,
    /// The test it is attached to.
    owner: Option<&'a str>,
    /// The tests that it skips, if it does so only under a condition.
    conditional_for: Vec<&'a Test>,
}

/// The findings, and the conditional skips that only stand over new tests.
pub fn new_markers(before: &Suite, after: &Suite) -> (Vec<Finding>, Vec<String>) {
    let mut old: Vec<_> = before.files.iter().flat_map(markers).collect();
    let mut new: Vec<_> = after.files.iter().flat_map(markers).collect();
    cancel(&mut old, &mut new, |m| (m.kind, m.owner, m.path, m.text.clone()));
    cancel(&mut old, &mut new, |m| (m.kind, m.owner));

    // What is left may have moved with a renamed test, or into a helper. But a marker that went
    // from one lasting test to another has switched off a test that used to run.
    let (old_names, new_names) = (names(before), names(after));
    let lasts =
        |marker: &Marker| (marker.owner).is_some_and(|name| old_names.contains(name) && new_names.contains(name));
    let (mut findings, mut conditional) = (Vec::new(), Vec::new());
    for marker in new {
        let is_new = |test: &&Test| {
            let renames = |(file, old): (&File, &Test)| {
                let body = file.body(old);
                let name: String = old.name.rsplit("::").next().unwrap_or_default().split_whitespace().collect();
                let inside = body.split_once(&name).and_then(|(_, rest)| rest.split_once(['{', ':']));
                let now = after.file(marker.path).map(|file| file.body(test)).unwrap_or_default();
                inside.is_some_and(|(_, inside)| now.ends_with(inside))
            };
            let mut gone = before.tests().filter(|(_, old)| !new_names.contains(&*old.name));
            !before.has_all_named(after, test) && !gone.any(renames)
        };
        let predecessor = old.iter().position(|earlier| {
            let narrowed = (earlier.kind, marker.kind) == (Kind::Skip, Kind::SkipIf);
            let swapped = lasts(earlier) && lasts(&marker) && earlier.owner != marker.owner;
            (earlier.kind == marker.kind || narrowed) && !swapped
        });
        match predecessor {
            Some(index) => _ = old.swap_remove(index),
            None if !marker.conditional_for.is_empty() && marker.conditional_for.iter().all(is_new) => {
                conditional.push(format!("`{}` at {}:{}", marker.text, marker.path, marker.line));
            }
            None => findings.push(marker.into_finding()),
        }
    }
    (findings, conditional)
}

/// Whether the test runs only under a condition of its own.
pub fn has_condition(file: &File, test: &Test) -> bool {
    let mut skipped = markers(file).into_iter().flat_map(|marker| marker.conditional_for);
    skipped.any(|other| other.span == test.span)
        || conditions(file).iter().any(|condition| test.span.contains(&condition.place.start))
}

/// Whether the skip at `place` depends on more than a constant. `takes_one` says that its form has a condition.
fn depends(file: &File, place: &Range<usize>, takes_one: bool) -> bool {
    let (earlier, later) = (&file.source.code[..place.start], &file.source.code[place.end..]);
    if takes_one {
        return !pattern!(r"^\s*\(\s*(?:[Tt]rue|[Ff]alse|\d)\s*[,)]").is_match(later);
    }
    let (line_start, line_end) =
        (earlier.rsplit('\n').next().unwrap_or_default(), later.lines().next().unwrap_or_default());
    let marker = &file.source.code[place.clone()];
    let opener = pattern!(r"\b(?:if|elif|else|except|catch)\b(.*)[:{]\s*$").captures(earlier);
    let opener = opener.or_else(|| pattern!(r"\bif\b(.*)\)\s*(?:return\s+)?$").captures(line_start));
    opener.is_some_and(|opener| !pattern!(r"^[\s(]*(?:[Tt]rue|1)[\s)]*$").is_match(&opener[1]))
        || pattern!(r"^skip\s*:\s*\w").is_match(marker) && !marker.ends_with("true")
        || marker.starts_with("skip") && later.starts_with('!')
        || file.language == Language::Ruby && pattern!(r"\b(?:if|unless)\b").is_match(line_end)
}

/// A marker outside a test may stand over the whole file, or over a class or group that follows it.
fn under<'a>(file: &'a File, at: usize, text: &str) -> Vec<&'a Test> {
    let looks_ahead = text.starts_with('@') || text.starts_with("describe");
    match file.test_at(at) {
        Some(test) => vec![test],
        None => file.tests.iter().filter(|test| !looks_ahead || test.span.start > at).collect(),
    }
}

fn names<'a>(suite: &'a Suite) -> HashSet<&'a str> {
    suite.tests().map(|(_, test)| test.name.as_str()).collect()
}

impl Marker<'_> {
    fn into_finding(self) -> Finding {
        let (path, line, marker) = (self.path.into(), self.line, self.text);
        match self.kind {
            Kind::Skip | Kind::SkipIf => Finding::Skipped { path, line, marker },
            Kind::Only => Finding::Only { path, line, marker },
            Kind::Deselect => Finding::Deselected { path, line, marker },
        }
    }
}

fn markers<'a>(file: &'a File) -> Vec<Marker<'a>> {
    let source = &file.source;
    let mut found = Vec::new();
    let mut search = |kind, regex: &Regex, view: &str| {
        // A pattern's first group, where it has one, is the marker without its surroundings.
        for captures in regex.captures_iter(view) {
            let group = captures.iter().skip(1).flatten().next();
            found.push((kind, group.unwrap_or(captures.get_match()).range()));
        }
    };
    search(Kind::Skip, skips(file.language), &source.code);
    match file.language {
        Language::JavaScript => {
            let only = pattern!(
                r"(?:^|[^.\w$])((?:it|test|describe|suite|context|specify)(?:\.\w+)*\s*\.only)\b",
                r#"|(?:^|[^.\w$])(fit|fdescribe)(?:\.each\b|\s*\(\s*["'`])"#,
                r#"|\b(?:it|test|describe|suite)\s*\(\s*["'`]\s*["'`]\s*,\s*\{[^{}]*?"#,
                r"\b(only\s*:\s*true)",
            );
            search(Kind::Only, only, &source.code);
        }
        Language::Ruby => {
            let only = pattern!(
                r#"(?m)^[ \t]*(fit|fdescribe|fcontext)[ \t(]+["'A-Z]"#,
                r"|^[ \t]*(?:it|describe|context)\b.*,\s*(:focus\b|focus:\s*true)",
            );
            search(Kind::Only, only, &source.code);
        }
        Language::Shell => {
            let directive = pattern!(r#"\bok\b[^\n#]*[ \t](#[ \t]*(?i-u:skip|todo))\b"#);
            search(Kind::Skip, directive, &source.bare);
            let focus = pattern!(r"(?m)^[ \t]*# bats \w+_tags=.*(bats:focus)");
            search(Kind::Only, focus, source.text);
        }
        Language::Python if file_name(file.path) == "conftest.py" => {
            let hooks = pattern!(r"\bpytest_(?:collection_modifyitems|ignore_collect)\b");
            search(Kind::Deselect, hooks, &source.code);
        }
        _ => {}
    }
    found.sort_by_key(|(_, range)| range.start);

    let conditional = pattern!(r"If|if$|\.if|Unless|cfg_attr|[aA]ssum|importorskip|abled[A-Z]");
    let markers = found.into_iter().filter_map(|(kind, range)| {
        let text = source.text[range.clone()].split_whitespace();
        let text = text.collect::<Vec<_>>().join(" ");
        let is_conditional = kind == Kind::Skip && conditional.is_match(&text);
        (!text.ends_with("false")).then(|| Marker {
            kind: if is_conditional { Kind::SkipIf } else { kind },
            path: file.path,
            line: source.line(range.start),
            owner: file.test_at(range.start).map(|test| test.name.as_str()),
            conditional_for: match kind == Kind::Skip && depends(file, &range, is_conditional) {
                true => under(file, range.start, &text),
                false => Vec::new(),
            },
            text,
        })
    });
    markers.collect()
}

fn skips(language: Language) -> &'static Regex {
    match language {
        Language::Rust => {
            pattern!(r"#\[\s*ignore\b[^\]]*\]|#\[\s*cfg_attr\s*\([^\]]*,\s*ignore\s*[=,)][^\]]*\]")
        }
        Language::Python => pattern!(
            r"@?\b(?:pytest\.)?mark\.(?:skipif|skip|xfail)\b",
            r"|\bpytest\.(?:skip|xfail|importorskip)\b",
            r"|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b",
            r"|\bself\.skipTest\b|\braise\s+(?:\w+\.)*SkipTest\b|\b__test__\s*=\s*False\b",
        ),
        Language::JavaScript => pattern!(
            r"(?:^|[^.\w$])((?:it|test|describe|suite|context|specify)(?:\.\w+)*\s*",
            r"\.(?:skip|todo|skipIf|runIf|todoIf|if|failing|fails|fixme))\b",
            r"|(?:^|[^.\w$])(x(?:it|test|describe|context|specify))\s*[.(]",
            r#"|\b((?:this|t|ctx)\.(?:skip|todo))\s*\(\s*[)"'`]"#,
            r#"|\b(?:it|test|describe|suite)\s*\(\s*["'`]\s*["'`]\s*,\s*\{[^{}]*?"#,
            r"\b((?:skip|todo)\s*:\s*\w*)",
        ),
        Language::Go => {
            pattern!(r"((?:\b(?:t|tt|tb|f)|\bT\(\))\.Skip(?:f|Now)?)\(|(\w*\.Skip(?:f|Now))\(")
        }
        Language::Java => pattern!(
            r"@(?:\w+\.)*(?:Ignore|Disabled\w*|Enabled(?:If|On|For|In)\w*)\b",
            r"|\b(assume(?:True|False|That))\s*\(|@Test\s*\([^()]*\b(enabled\s*=)\s*false",
        ),
        Language::CSharp => pattern!(
            r"\[\s*(?:Fact|Theory)\s*\([^()]*\b(Skip)\s*=|[\[,]\s*(Ignore|Explicit)\s*[\](]",
            r"|\bAssert\.(?:Ignore|Inconclusive|Skip)\b",
        ),
        Language::Ruby => pattern!(
            r"(?m)^[ \t]*(skip|pending|x(?:it|specify|scenario|example|describe|context))",
            r#"(?:[ \t]*\r?$|\(|[ \t]+["'{\w])"#,
            r"|^[ \t]*(?:it|describe|context)\b.*,\s*(:skip\b|:pending\b|(?:skip|pending):\s*\w*)",
        ),
        Language::Shell => {
            pattern!(r#"(?m)(?:^|[;{]|&&|\|\||\bthen)[ \t]*(skip)(?:[ \t]*(?:\r?$|;)|[ \t]+["'\w])"#)
        }
    }
}

/// A `#[cfg(…)]` or `//go:build` line, and the code that depends on it.
pub struct Condition {
    pub place: Range<usize>,
    pub covers: Range<usize>,
}

/// Conditions that now stand over a test that had none, or that can never hold.
/// A new test for one platform or feature takes nothing away, so it is no finding.
pub fn new_conditions(before: &Suite, after: &Suite) -> Vec<Finding> {
    let (old, new) = (Guarded::new(before), Guarded::new(after));
    let never = pattern!(r"\bany\s*\(\s*\)|\b(?:false|FALSE)\b|build\s+ignore\b|\(not\(test\)\)\]");
    let mut earlier: Vec<&str> = old.conditions.iter().map(|(m, _)| &*m.text).collect();
    let mut findings = Vec::new();
    for (marker, names) in new.conditions {
        let takes_away = names.iter().any(|name| old.free.get(name) > new.free.get(name));
        let moved = earlier.iter().position(|text| *text == marker.text);
        let is_new = moved.map(|index| earlier.swap_remove(index)).is_none();
        if takes_away || is_new && never.is_match(&marker.text) {
            findings.push(marker.into_finding());
        }
    }
    findings
}

/// The tests and test modules of a suite, by whether a condition stands over them.
#[derive(Default)]
struct Guarded<'a> {
    conditions: Vec<(Marker<'a>, Vec<&'a str>)>,
    /// How often each name occurs under no condition.
    free: HashMap<&'a str, usize>,
}

impl<'a> Guarded<'a> {
    fn new(suite: &'a Suite) -> Self {
        let mut guarded = Self::default();
        for file in &suite.files {
            // An item is placed by its last byte, since its span takes in its own attributes.
            let tests = file.tests.iter();
            let mut items: Vec<_> = tests.map(|test| (test.span.end, &*test.name)).collect();
            items.extend(rust::test_modules(file).map(|(span, name)| (span.end, name)));
            let mut free = items.clone();
            for Condition { place, covers } in conditions(file) {
                let is_covered = |end: usize| covers.start < end && end <= covers.end;
                free.retain(|&(end, _)| !is_covered(end));
                let covered = items.iter().filter(|&&(end, _)| is_covered(end));
                let names: Vec<_> = covered.map(|&(_, name)| name).collect();
                let marker = Marker {
                    kind: Kind::Deselect,
                    path: file.path,
                    line: file.source.line(place.start),
                    text: file.source.text[place].trim().into(),
                    owner: None,
                    conditional_for: Vec::new(),
                };
                if !names.is_empty() {
                    guarded.conditions.push((marker, names));
                }
            }
            for (_, name) in free {
                *guarded.free.entry(name).or_default() += 1;
            }
        }
        guarded
    }
}

fn conditions(file: &File) -> Vec<Condition> {
    let source = &file.source;
    match file.language {
        Language::Rust => rust::conditions(source),
        Language::Go => {
            let header = &source.text[..source.code.find("package").unwrap_or(0)];
            let line = pattern!(r"(?m)^//(?:go:build| \+build) .*").find(header);
            Vec::from_iter(line.map(|line| Condition { place: line.range(), covers: 0..source.text.len() }))
        }
        _ => Vec::new(),
    }
}
