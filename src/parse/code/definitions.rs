//! Finds the tests that a source file defines.

use std::collections::HashSet;
use std::ops::Range;

use super::outline::{Block, Kind, Outline};
use super::paths::{Language, language, may_be_collected};
use super::source::Source;
use crate::parse::patterns::{Pattern, pattern};
use crate::parse::suite::names;

/// A test in the source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Definition {
    pub path: String,
    /// With its class, where the language has that.
    pub name: String,
    /// From its first attribute or decorator to the end of its body.
    pub span: Range<usize>,
    pub lines: Range<usize>,
    /// Without comments.
    pub text: String,
    /// The rows of its table, where that is written out; otherwise one.
    pub cases: usize,
    /// A call of a macro, which may as well define something else.
    pub is_guess: bool,
}

impl Definition {
    /// Whether the file that a runner's name for a test gives, if it gives one, is this one's.
    pub fn is_in_file_of(&self, name: &str) -> bool {
        names::file_of(name).is_none_or(|file| self.is_in(file))
    }

    /// A runner may give the file from another folder.
    pub fn is_in(&self, file: &str) -> bool {
        self.path.ends_with(file) || file.ends_with(&self.path)
    }

    pub fn without_class(&self) -> &str {
        self.name.rsplit("::").next().unwrap_or_default()
    }

    fn new(source: &Source, name: &str, span: Range<usize>, cases: usize) -> Self {
        let text = source.bare[span.clone()].trim_start();
        let start = span.end - text.len();
        let span = start..start + text.trim_end().len();
        Self {
            path: String::new(),
            name: name.to_owned(),
            lines: source.line(span.start)..source.line(span.end) + 1,
            span,
            text: text.trim_end().to_owned(),
            cases: cases.max(1),
            is_guess: false,
        }
    }
}

/// The tests of a file that a runner may collect.
pub fn tests_in(path: &str, text: &str) -> Vec<Definition> {
    if may_be_collected(path) { definitions_in(path, text) } else { Vec::new() }
}

pub fn definitions_in(path: &str, text: &str) -> Vec<Definition> {
    let tests = language(path).map(|language| find(Source::new(text, language)));
    tests.into_iter().flatten().map(|test| Definition { path: path.to_owned(), ..test }).collect()
}

fn find(source: Source) -> Vec<Definition> {
    match source.language {
        Language::Rust => rust(&source),
        Language::Java => annotated(
            &source,
            pattern!(r"@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b"),
            pattern!(r"(?:^|\s)(\w+|`[^`\n]+`)\s*\("),
            pattern!(r"@Test\b"),
        ),
        Language::CSharp => annotated(
            &source,
            pattern!(r"[\[,]\s*(?:Fact|Theory|Test|TestCase|(?:Data)?TestMethod)\s*[\](,]"),
            pattern!(r"[\w>]\s+(\w+)\s*\("),
            pattern!(r"\[\s*(?:InlineData|TestCase|DataRow)\b"),
        ),
        Language::Python => python(&Outline::new(source)),
        Language::JavaScript => javascript(&source),
        Language::Go => go(&source),
        Language::Ruby => ruby(&source),
        Language::Shell => shell(&source),
    }
}

fn rust(source: &Source) -> Vec<Definition> {
    let mut tests = annotated(
        source,
        pattern!(
            r"#\[\s*(?:\w+::)*",
            r"(?:test|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)\s*[\](]",
        ),
        pattern!(r"\bfn\s+(?:r#)?(\$?\w+)"),
        pattern!(r"#\[\s*(?:case|test_case)\b"),
    );
    // `some_test!(name, …);` at the start of a line is how Rust projects write tables of tests.
    for call in pattern!(r"(?m)^( {4}|)(\w+)!\s*[({]\s*(\w+)\s*[,:]").captures_iter(&source.code) {
        if !call[2].contains("assert")
            && !call[2].starts_with("write")
            && let Some(span) = source.item_at(call.get_match().start() + call[1].len())
        {
            tests.push(Definition { is_guess: true, ..Definition::new(source, &call[3], span, 1) });
        }
    }
    tests
}

/// Functions marked by an attribute. Several attributes on one function make one test.
fn annotated(
    source: &Source,
    attribute: &Pattern,
    function: &Pattern,
    case: &Pattern,
) -> Vec<Definition> {
    let code = &source.code;
    let attribute = attribute.for_text(code);
    let function = function.for_text(code);
    let mut tests = Vec::new();
    let mut position = 0;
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
        let cases = case.find_iter(&code[start..name.start()]).count();
        tests.push(Definition::new(
            source,
            name.as_str().trim_matches('`'),
            start..position,
            cases,
        ));
    }
    tests
}

fn python(outline: &Outline) -> Vec<Definition> {
    let bases = pattern!(r"\bclass\s+\w+\s*\(([^)]*)").captures_iter(&outline.source.code);
    let bases = bases.flat_map(|list| list.extract::<1>().1[0].split(',').map(str::trim)).collect();
    let mut tests = python_in(outline, &outline.blocks, "", &bases);
    tests.retain(|test| !is_python_helper(&outline.source.code, test));
    // A second definition of a name replaces the first, which then never runs.
    let mut names = HashSet::new();
    tests.reverse();
    tests.retain(|test| names.insert(test.name.clone()));
    tests.reverse();
    tests
}

/// `prefix` names the classes around `blocks`, and `bases` are the classes that others inherit
/// from.
fn python_in(
    outline: &Outline,
    blocks: &[Block],
    prefix: &str,
    bases: &HashSet<&str>,
) -> Vec<Definition> {
    let source = &outline.source;
    let mut tests = Vec::new();
    for block in blocks {
        let start = block.span.start;
        let (decorators, code) =
            source.code[start..].split_at(block.head.map_or(0, |(at, _)| at - start));
        match outline.definition(block) {
            Some((Kind::Type, name)) => {
                let base = pattern!(r"^class\s+\w+\s*\(\s*(\w+)").captures(code);
                let inherits = base.is_some_and(|base| !base[1].ends_with("object"));
                let is_shared = bases.contains(&*name) || name.contains("Mixin");
                if name.starts_with("Test") || inherits || is_shared {
                    tests.extend(python_in(
                        outline,
                        &block.children,
                        &format!("{prefix}{name}::"),
                        bases,
                    ));
                }
            }
            Some((Kind::Function, name)) if name.starts_with("test") => {
                let tables =
                    pattern!(r"parametrize\(\s*(?:\([^()]*\)|\[[^\[\]]*\]|[^,]*),\s*[\[(]");
                let rows = tables
                    .find_iter(decorators)
                    .map(|table| source.entries(start + table.end() - 1).max(1));
                let cases = rows.fold(1, usize::saturating_mul);
                tests.push(Definition::new(
                    source,
                    &format!("{prefix}{name}"),
                    block.span.clone(),
                    cases,
                ));
            }
            Some(_) => {}
            None => tests.extend(python_in(outline, &block.children, prefix, bases)),
        }
    }
    tests
}

/// Tells what is only named like a test, such as a fake's `test_connection`: it is marked as none,
/// or it gives back a value and asserts nothing.
fn is_python_helper(code: &str, test: &Definition) -> bool {
    let text = &code[test.span.clone()];
    let is_marked = pattern!(r"@(?:\w+\.)*(?:nottest|fixture)\b").is_match(text)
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

fn javascript(source: &Source) -> Vec<Definition> {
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
        let mut open = whole.end() - 1;
        let mut cases = 1;
        // `test.each(table)(title, body)` takes its title in a second call.
        if code[open..].starts_with('`') {
            let table = code[whole.end()..].split('`').next().unwrap_or_default();
            cases = table.lines().count().saturating_sub(3);
            open = (whole.end() + table.len() + 1).min(code.len());
        } else if code[source.close(open)..].starts_with('(') {
            let table = code[whole.end()..].trim_ascii_start();
            if table.starts_with('[') {
                cases = source.entries(code.len() - table.len());
            }
            open = source.close(open);
        }
        if !code[open..].starts_with('(') {
            continue;
        }
        let arguments = open + 1;
        let title = source.level(arguments).find(|&(_, byte)| byte == b',');
        let end = source.close(open);
        let name = source.quote(arguments..title.map_or(end - 1, |(comma, _)| comma));
        let is_titled = name.starts_with(['"', '\'', '`']);
        // Without a title this may be a condition, `test.skip(onWindows, why)`, or `fit(x, y)`.
        let has_body = title.is_some() && found[1].trim() != ".skip" && &found[0] != "fit(";
        if is_titled || has_body {
            let name = name.trim_matches(['"', '\'', '`']);
            tests.push(Definition::new(source, name, whole.start()..end, cases));
        }
    }
    tests
}

fn go(source: &Source) -> Vec<Definition> {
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
            Some(open) => source.entries(open),
            None => body.matches("t.Run(").count(),
        };
        // A function with any other parameters is a helper.
        let parameters = &code[whole.end()..source.close(whole.end() - 1)];
        let is_runnable =
            pattern!(r"^\s*(?:(?:\w+\s+)?\*(?:\w+\.)?[TFC]\s*,?\s*)?\)$").is_match(parameters);
        if &found[1] != "TestMain" && is_runnable {
            tests.push(Definition::new(source, &found[1], span, cases));
        }
    }
    tests
}

fn ruby(source: &Source) -> Vec<Definition> {
    let definition = pattern!(
        r"(?m)^[ \t]*(?:def[ \t]+(test_\w+)|(?:[xf]?(?:it|specify|scenario|example)|test)",
        r#"[ \t(]+(?:["']([^"'\n]*)["']|(\{.*|do\b)))"#,
    );
    by_line(source, definition, &source.code)
}

/// Bats tests and shunit2 functions, or else the places where a script prints TAP results.
fn shell(source: &Source) -> Vec<Definition> {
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
    let mut helpers = HashSet::new();
    let mut bodies = Vec::new();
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
fn by_line(source: &Source, definition: &Pattern, view: &str) -> Vec<Definition> {
    let tests = definition.captures_iter(view).filter_map(|found| {
        let name = source.quote(found.iter().skip(1).flatten().next()?.range());
        Some(Definition::new(source, &name, found.get_match().range(), 1))
    });
    tests.collect()
}

#[cfg(test)]
mod tests {
    use super::{Language, Source};

    #[track_caller]
    fn check(language: Language, text: &str, expected: &[&str]) {
        let found = super::find(Source::new(text, language));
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
