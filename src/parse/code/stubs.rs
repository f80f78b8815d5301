//! Functions that do nothing, and statements that say that something is not written yet.

use std::ops::Range;

use super::outline::{Block, Kind, Outline};
use super::prose::without_comments;
use super::source::{Source, blank, line_start};
use crate::parse::patterns::{Pattern, pattern};

/// The functions that are empty, or that only say that they are not implemented, each from the
/// start of its head's line.
pub fn in_file(path: &str, text: &str) -> Vec<Range<usize>> {
    let code = without_comments(path, text);
    let outline = Outline::of(path, &code);
    let blocks = outline.all_blocks().into_iter().filter(|block| is_stub(&outline, block));
    blocks.filter_map(|block| Some(line_start(&code, block.head?.0)..block.span.end)).collect()
}

/// `text` with its comments and its stubs blanked out.
pub fn working_code(path: &str, text: &str) -> String {
    let mut code = without_comments(path, text);
    for span in in_file(path, text) {
        code.replace_range(span.clone(), &blank(&code[span]));
    }
    code
}

fn is_stub(outline: &Outline, block: &Block) -> bool {
    let source = &outline.source;
    let kind = outline.definition(block).map(|(kind, _)| kind);
    let start = match kind {
        Some(Kind::Function | Kind::Method) => outline.body_start(block),
        _ => handler_start(source, block),
    };
    let Some(body) = start.and_then(|start| source.code.get(start..block.span.end)) else {
        return false;
    };
    let body = body.trim_start();
    if failure().find(body).is_some_and(|found| found.start() == 0) {
        let start = block.span.end - body.len();
        let statement = &source.bare[start..statement_end(source, start)];
        return is_todo(statement) || says_not_implemented(statement);
    }
    // A constructor's parameters may be all that it needs.
    let may_be_constructor =
        kind == Some(Kind::Method) || block.own.concat().contains("__construct");
    // The braces are those of a value: `() => () => {}`, `, cache = {}`, Scala's `= Future {}`.
    let is_value = pattern!(r"(?:=>\s*(?:\([^()]*\)|\w+)\s*=>|= [\w.]+|,\s*\w+ *=)\s*\{\s*$")
        .is_match(&source.code[block.span.start..block.span.end - body.len()]);
    !may_be_constructor
        && !is_value
        && pattern!(r"^(?:\}|(?:pass|\.\.\.|return(?: None)?)$)").is_match(body)
}

/// Where the body starts of a function that is a field's value, or that is handed to a plain call.
fn handler_start(source: &Source, block: &Block) -> Option<usize> {
    let handler =
        pattern!(r"^(?:\w+:|[\w.]+\()[^(){}\n]*(?:(?:\([^()]*\)|\w+) *=>|func\w* *\([^()]*\)) *\{");
    let (start, _) = block.head?;
    Some(start + handler.find(&source.code[start..block.span.end])?.end())
}

/// The start of a statement that fails.
pub fn failure() -> &'static Pattern {
    pattern!(
        r"\b(?:(?:todo|unimplemented|panic|bail)!|TODO\(|panic\(|error\(|assert\(|(?:raise|throw|fail)\b",
        r"|return (?:[\w{}]+, )*(?:errors\.New|fmt\.Errorf)\(|Err\()",
    )
}

pub fn statement_end(source: &Source, start: usize) -> usize {
    let mut end = start;
    for (at, byte) in source.level(start) {
        end = match byte {
            b'\n' | b';' => break,
            b',' if source.code[..at].ends_with(')') => break,
            b'(' | b'[' | b'{' => source.close(at),
            _ => at + 1,
        };
    }
    end
}

/// Such a failure is no guard, wherever it stands.
pub fn is_todo(statement: &str) -> bool {
    pattern!(r#"^TODO\(|^todo!\s*[(\[{]|^(?:panic|unimplemented|raise|throw)\b[^"'`]*["'`](?:TODO|FIXME)(?:["'`:]| implement)"#)
        .is_match(statement)
}

pub fn says_not_implemented(statement: &str) -> bool {
    let unwritten = pattern!(
        r"^unimplemented!|^(?:raise|throw)\s+(?:new\s+)?[\w.\\:]*NotImplemented",
        r#"|["'`][^"'`]*\b(?i-u:not (?:yet )?implemented|unimplemented|implement me)\b"#,
        // In a program about to-dos, the word also starts messages and names what is missing.
        r#"|^(?:panic!?|(?:throw|raise)(?: new)? (?:Error|Exception|Runtime\w+)?)"#,
        r#"\(?["'`]todo["'`]\)?\s*$"#,
        r#"|["'`]todo:? implement\b"#,
    );
    let deliberate = pattern!(
        r"(?i-u:sub-?class|child class|derived|overrid|abstract|(?:must|should) (?:be )?(?:implement|define)",
        r"|unsupported\b|not supported|n[o']t support|not (?:available|allowed|applicable)|can(?:no|'?)t |read-?only",
        r"|does(?: no|n')t|NotSupported|self\.class|type\(self\)|__class__",
        r"|deprecated|instead|implemented (?:on|for|by|in) )",
    );
    unwritten.is_match(statement) && !deliberate.is_match(statement)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_with_nothing_in_it_is_a_stub() {
        for (path, text) in [
            ("a.py", "def f(\n    a,\n):\n    '''Later.'''\n    pass\n"),
            ("a.py", "def f(): raise NotImplementedError\n"),
            ("a.rs", "fn f(\n    a: u8,\n) {\n    todo!()\n}\n"),
            ("a.js", "const f = () => {\n  throw new Error('todo');\n};\n"),
            ("a.ts", "function f(): Promise<{ a: A }> {}\n"),
            ("a.go", "func F() map[string]interface{} {\n\tpanic(\"todo\")\n}\n"),
            ("a.js", "app.get('/', (request) => {});\n"),
            ("A.java", "int f() {\n  throw new NotImplementedException();\n}\n"),
        ] {
            assert_eq!(working_code(path, text).trim(), "", "{text}");
        }
    }

    #[test]
    fn other_empty_braces_are_none() {
        for (path, text) in [
            ("a.js", "function f(options = {}) {\n  g();\n}\n"),
            ("a.js", "function f(a) {\n  assert(a)\n  g('not implemented')\n}\n"),
            ("a.js", "export const f = (s) => s.user ?? {};\n"),
            ("a.js", "const f=s=>\n  s.user || {}\n"),
            ("a.js", "const f = (s) => s.on ? s.g : () => {};\n"),
            ("a.js", "const subscribe = () => () => {};\n"),
            ("a.js", "var f = function () {\n  g();\n}, cache = {};\n"),
            ("a.scala", "def f() = Future {}\n"),
            ("a.ts", "declare function f(): {};\nfunction g(): {};\n"),
            ("a.ts", "function f(): Promise<{}> {\n  return g();\n}\n"),
            ("a.go", "func F() map[string]interface{} {\n\treturn g()\n}\n"),
            ("a.go", "func F() chan struct{} { return g() }\n"),
            ("a.js", "function f(id) {\n  throw new Error('todo: no such item ' + id);\n}\n"),
            ("a.js", "save().catch(() => {});\n"),
            ("a.go", "func F(done chan struct{}) {\n\tg()\n}\n"),
            ("a.rs", "match a {\n    _ => {}\n}\n"),
            ("a.ts", "constructor(private a: A) {}\n"),
            ("a.php", "public function __construct(private A $a) {}\n"),
            ("a.py", "def f():\n    raise NotImplementedError('subclasses do this')\n"),
        ] {
            assert_eq!(working_code(path, text), text);
        }
    }
}
