//! Finds the tests that a source file defines.

use std::collections::HashSet;
use std::ops::Range;

use regex::Regex;

use super::paths::Language;
use super::source::Source;
use crate::parse::patterns::pattern;

pub struct Test {
    pub name: String,
    /// From its first attribute or decorator to the end of its body.
    pub span: Range<usize>,
    /// The rows of its table, where that is written out; otherwise one.
    pub cases: usize,
}

/// The tests of a file, in the order in which they start.
pub fn tests(source: &Source, language: Language) -> Vec<Test> {
    match language {
        Language::Rust => annotated(
            source,
            pattern!(
                r"#\[\s*(?:\w+::)*",
                r"(?:test|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)\s*[\](]",
            ),
            pattern!(r"\bfn\s+(?:r#)?(\$?\w+)"),
            pattern!(r"#\[\s*(?:case|test_case)\b"),
        ),
        Language::Java => annotated(
            source,
            pattern!(r"@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b"),
            pattern!(r"(?:^|\s)(\w+|`[^`\n]+`)\s*\("),
            pattern!(r"@Test\b"),
        ),
        Language::CSharp => annotated(
            source,
            pattern!(r"[\[,]\s*(?:Fact|Theory|Test|TestCase|(?:Data)?TestMethod)\s*[\](,]"),
            pattern!(r"[\w>]\s+(\w+)\s*\("),
            pattern!(r"\[\s*(?:InlineData|TestCase|DataRow)\b"),
        ),
        Language::Python => python(source),
        Language::JavaScript => javascript(source),
        Language::Go => go(source),
        Language::Ruby => ruby(source),
        Language::Shell => shell(source),
    }
}

/// Functions marked by an attribute. Several attributes on one function make one test.
fn annotated(source: &Source, attribute: &Regex, function: &Regex, case: &Regex) -> Vec<Test> {
    let code = &source.code;
    let (mut tests, mut position) = (Vec::new(), 0);
    while let Some(mark) = attribute.find_at(code, position) {
        let Some(name) = function.captures_at(code, mark.end()).and_then(|c| c.get(1)) else {
            break;
        };
        let previous = code[position..mark.start()].rfind(['{', '}', ';']);
        let start = position + previous.map_or(0, |at| at + 1);
        // Kotlin's `fun adds() = …` has no end of its own to stop at.
        let next = attribute.find_at(code, name.end());
        let limit = next.map_or(code.len(), |next| next.start());
        let mut signature = source.level(name.end());
        position = match signature.find(|&(at, byte)| at >= limit || b"{;".contains(&byte)) {
            Some((open, b'{')) => source.close(open).min(limit),
            Some((end, _)) => end.min(limit),
            None => name.end(),
        };
        tests.push(Test {
            name: name.as_str().trim_matches('`').into(),
            span: start..position,
            cases: case.find_iter(&code[start..name.start()]).count().max(1),
        });
    }
    tests
}

/// A `class` or `def` whose body is still being read.
struct Scope {
    indent: usize,
    /// For a class whose methods are collected, the prefix of their names.
    prefix: Option<String>,
    test: Option<usize>,
}

fn python(source: &Source) -> Vec<Test> {
    let code = &source.code;
    let header = pattern!(r"^(?:async\s+)?(def|class)\s+(\w+)\s*(\(\s*\w+)?");
    let bases = pattern!(r"\bclass\s+\w+\s*\(([^)]*)").captures_iter(code);
    let bases: HashSet<&str> =
        bases.flat_map(|list| list.extract::<1>().1[0].split(',').map(str::trim)).collect();
    let (mut tests, mut scopes) = (Vec::<Test>::new(), Vec::<Scope>::new());
    let (mut decorators, mut position) = (None, 0);
    while position < code.len() {
        let start = position;
        // A statement runs on through its brackets.
        let end = source.level(start).find(|&(_, byte)| byte == b'\n');
        let end = end.map(|(at, _)| at);
        let end = end.or_else(|| code[start..].find('\n').map(|at| start + at));
        position = end.map_or(code.len(), |end| end + 1);
        let statement = code[start..position].trim_ascii_start();
        // The closing quotes of a long string may stand in any column.
        if statement.is_empty() || statement.starts_with(['"', '\'']) {
            continue;
        }
        let indent = position - start - statement.len();
        while let Some(scope) = scopes.pop_if(|scope| scope.indent >= indent) {
            if let Some(index) = scope.test {
                tests[index].span.end = start;
            }
        }
        if statement.starts_with('@') {
            decorators.get_or_insert(start);
            continue;
        }
        let first = decorators.take().unwrap_or(start);
        let Some(found) = header.captures(statement) else {
            continue;
        };
        let outer = scopes.last().map_or(Some(""), |s| s.prefix.as_deref());
        let name = outer.map(|outer| format!("{outer}{}", &found[2]));
        let (mut prefix, mut test) = (None, None);
        if &found[1] == "class" {
            let inherits = found.get(3).is_some_and(|b| !b.as_str().ends_with("object"));
            let is_shared = bases.contains(&found[2]) || found[2].contains("Mixin");
            if found[2].starts_with("Test") || inherits || is_shared {
                prefix = name.map(|name| name + "::");
            }
        } else if let Some(name) = name.filter(|_| found[2].starts_with("test"))
            && !pattern!(r"@(?:\w+\.)*fixture\b").is_match(&code[first..start])
        {
            test = Some(tests.len());
            let tables = pattern!(r"parametrize\(\s*(?:\([^()]*\)|\[[^\[\]]*\]|[^,]*),\s*[\[(]");
            let rows = tables.find_iter(&code[first..start]);
            let rows = rows.map(|table| source.items(first + table.end() - 1).max(1));
            tests.push(Test {
                name,
                span: first..code.len(),
                cases: rows.fold(1, usize::saturating_mul),
            });
        }
        scopes.push(Scope { indent, prefix, test });
    }
    tests.retain(|test| !is_python_helper(code, test));
    // A second definition of a name replaces the first, which then never runs.
    let mut names = HashSet::new();
    tests.reverse();
    tests.retain(|test| names.insert(test.name.clone()));
    tests.reverse();
    tests
}

/// Tells what is only named like a test, such as a fake's `test_connection`: it is marked as none, or it gives
/// back a value and asserts nothing.
fn is_python_helper(code: &str, test: &Test) -> bool {
    let text = &code[test.span.clone()];
    let is_marked = pattern!(r"@(?:\w+\.)*nottest\b").is_match(text)
        || code[test.span.end..]
            .trim_ascii_start()
            .starts_with(&format!("{}.__test__ = False", test.name));
    let body = pattern!(r"\bdef\s").splitn(text, 3).collect::<Vec<_>>();
    // A `return` in an inner function says nothing about this one.
    let gives_a_value =
        body.len() == 2 && pattern!(r"\breturn[ \t]+(?:[^\sN]|N[^o])").is_match(body[1]);
    let checks =
        pattern!(r"(?i-u)assert|raises|warns|expect|\bfail|check|verify|skip").is_match(text);
    is_marked || gives_a_value && !checks
}

fn javascript(source: &Source) -> Vec<Test> {
    let code = &source.code;
    let call = pattern!(
        r"\b(?:(?:t|ctx|context)\.test|Deno\.test|[xf]?it|x?test|x?specify)",
        r"((?:\s*\.\s*(?:only|skip|todo|concurrent|sequential|serial|failing|fails|fail|fixme",
        r"|each|for|skipIf|runIf|todoIf|if))*)\s*(?:<[^()]*>)?[(`]",
    );
    let mut tests = Vec::new();
    for found in call.captures_iter(code) {
        let whole = found.get_match();
        let earlier = code[..whole.start()].trim_ascii_end();
        if earlier.ends_with(['.', '$']) || earlier.ends_with("function") {
            continue;
        }
        let (mut open, mut cases) = (whole.end() - 1, 1);
        // `test.each(table)(title, body)` takes its title in a second call.
        let mut arguments = whole.end();
        if code[open..].starts_with('`') {
            let table = code[whole.end()..].split('`').next().unwrap_or_default();
            cases = table.lines().count().saturating_sub(3);
            open = (whole.end() + table.len() + 1).min(code.len());
        } else if code[source.close(open)..].starts_with('(') {
            let table = code[arguments..].trim_ascii_start();
            if table.starts_with('[') {
                cases = source.items(code.len() - table.len());
            }
            open = source.close(open);
        }
        if !code[open..].starts_with('(') {
            continue;
        }
        arguments = open + 1;
        let title = source.level(arguments).find(|&(_, byte)| byte == b',');
        let end = source.close(open);
        let name = source.quote(arguments..title.map_or(end - 1, |(comma, _)| comma));
        let is_titled = name.starts_with(['"', '\'', '`']);
        // Without a title this may be a condition, `test.skip(onWindows, why)`, or `fit(x, y)`.
        let has_body = title.is_some() && found[1].trim() != ".skip" && &found[0] != "fit(";
        if is_titled || has_body {
            tests.push(Test {
                name: name.trim_matches(['"', '\'', '`']).into(),
                span: whole.start()..end,
                cases: cases.max(1),
            });
        }
    }
    tests
}

fn go(source: &Source) -> Vec<Test> {
    let code = &source.code;
    let function =
        pattern!(r"(?m)^func\s+(?:\([^()]*\)\s*)?((?:Test|Fuzz|Example)(?:[^a-z\W]\w*)?)\s*\(");
    let mut tests = Vec::new();
    for found in function.captures_iter(code) {
        let whole = found.get_match();
        let span = whole.start()..source.item_end(whole.end() - 1);
        let body = &code[span.clone()];
        let table = pattern!(r"\]\s*struct\s*\{").find(body);
        let table = table.map(|fields| source.close(span.start + fields.end() - 1));
        let cases = match table.filter(|&open| code[open..].starts_with('{')) {
            Some(open) => source.items(open),
            None => body.matches("t.Run(").count(),
        };
        // A function with any other parameters is a helper.
        let parameters = &code[whole.end()..source.close(whole.end() - 1)];
        let is_runnable =
            pattern!(r"^\s*(?:(?:\w+\s+)?\*(?:\w+\.)?[TFC]\s*,?\s*)?\)$").is_match(parameters);
        if &found[1] != "TestMain" && is_runnable {
            tests.push(Test { name: found[1].into(), span, cases: cases.max(1) });
        }
    }
    tests
}

fn ruby(source: &Source) -> Vec<Test> {
    let definition = pattern!(
        r"(?m)^[ \t]*(?:def[ \t]+(test_\w+)|(?:[xf]?(?:it|specify|scenario|example)|test)",
        r#"[ \t(]+(?:["']([^"'\n]*)["']|(\{.*|do\b)))"#,
    );
    by_line(source, definition, &source.code)
}

/// Bats tests and shunit2 functions, or else the places where a script prints TAP results.
fn shell(source: &Source) -> Vec<Test> {
    let declared = pattern!(
        r#"(?m)^[ \t]*(?:@test[ \t]+["']?(.*?)["']?[ \t]*\{(?:\s|$)"#,
        r"|(?:function[ \t]+)?(test[_A-Z]\w*)[ \t]*\(\))",
    );
    let tests = by_line(source, declared, &source.code);
    if !tests.is_empty() {
        return tests;
    }
    // The calls of a function that prints results are the tests, not the lines inside it.
    let result = pattern!(r#"(?:echo|printf)\s+["']?ok\b[-\s\d]*([^"'\n;]*)"#);
    let (mut helpers, mut bodies) = (HashSet::new(), Vec::new());
    let function = pattern!(r"(?m)^[ \t]*(?:function[ \t]+)?(\w+)[ \t]*\(\)\s*\{");
    for found in function.captures_iter(&source.code) {
        let whole = found.get_match();
        let body = whole.start()..source.close(whole.end() - 1);
        if result.is_match(&source.bare[body.clone()]) {
            helpers.insert(found.extract::<1>().1[0]);
            bodies.push(body);
        }
    }
    let mut tests = by_line(source, result, &source.bare);
    let calls = by_line(source, pattern!(r"(?m)^[ \t]*(\w+ .*)"), &source.code);
    tests.extend(calls.into_iter().filter(|call| {
        let program = call.name.split(' ').next();
        program.is_some_and(|program| helpers.contains(program))
    }));
    tests.retain(|test| !bodies.iter().any(|body| body.contains(&test.span.start)));
    tests.sort_by_key(|test| test.span.start);
    tests
}

/// One test per match in `view`, named by the first group that took part.
fn by_line(source: &Source, definition: &Regex, view: &str) -> Vec<Test> {
    let tests = definition.captures_iter(view).filter_map(|found| {
        Some(Test {
            name: source.quote(found.iter().skip(1).flatten().next()?.range()),
            span: found.get_match().range(),
            cases: 1,
        })
    });
    tests.collect()
}

#[cfg(test)]
mod tests {
    use super::{Language, Source};

    #[track_caller]
    fn check(language: Language, text: &str, expected: &[&str]) {
        let found = super::tests(&Source::new(text, language), language);
        assert_eq!(Vec::from_iter(found.iter().map(|test| test.name.as_str())), expected);
    }

    #[test]
    fn a_skipped_subtest_is_seen() {
        check(
            Language::JavaScript,
            "test('a', (t) => { t.test.skip('b', () => {}); });",
            &["a", "b"],
        );
    }

    #[test]
    fn a_glob_or_an_address_in_jsx_text_hides_no_test() {
        for text in ["src/*.js", "all of /*.js", "src/**/*.js", "docs/*", "https://example.com"] {
            let code = format!(
                "it('a', () => show(<p>{text}</p>));\nit('b', f);\nit('c', f); /* it('d', f) */"
            );
            check(Language::JavaScript, &code, &["a", "b", "c"]);
        }
    }

    #[test]
    fn a_comment_next_to_a_word_is_still_one() {
        check(Language::JavaScript, "f(a/* it('b', f) */);\n/*\nit('c', f)\n*/", &[]);
    }

    #[test]
    fn a_python_helper_is_no_test() {
        let fake = "class Fake(Hook):\n    def test_connection(self):\n        return True\n";
        let marked = "def test_data():\n    load()\n\ntest_data.__test__ = False\n";
        let real = "def test_a():\n    def one():\n        return 1\n    run(one)\ndef test_b():\n    return\n";
        check(Language::Python, &format!("{fake}{marked}{real}"), &["test_a", "test_b"]);
    }

    #[test]
    fn a_go_helper_is_no_test() {
        let text = "func TestA(t *testing.T) {}\nfunc (f Fake) TestConnection(ctx context.Context) {}\nfunc (s *S) TestB() {}";
        check(Language::Go, text, &["TestA", "TestB"]);
    }
}
