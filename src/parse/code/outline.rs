//! A file as blocks that nest by their indentation, which serves for any language, and what each
//! block is: an import, or the definition of a function, a type or a value.

use std::ops::Range;

use super::paths::{Language, syntax};
use super::source::{Source, line_start};
use crate::parse::patterns::pattern;

/// Deeper lines count as being this deep, which bounds the recursion.
const DEEPEST: usize = 120;
const LONGEST_SIGNATURE: usize = 300;

pub struct Outline<'a> {
    pub source: Source<'a>,
    pub blocks: Vec<Block<'a>>,
}

#[derive(Default)]
pub struct Block<'a> {
    pub span: Range<usize>,
    /// Where its first line after any attributes starts, and that line.
    pub head: Option<(usize, &'a str)>,
    /// The lines at its own depth: attributes or decorators, its head, and those that close it.
    pub own: Vec<&'a str>,
    pub children: Vec<Block<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Function,
    /// A function as Java, C or a JavaScript class writes it, which no keyword announces.
    Method,
    /// Also a module or a macro.
    Type,
    Constant,
    Variable,
}

struct TrimmedLine<'a> {
    start: usize,
    text: &'a str,
    depth: usize,
    is_comment: bool,
    /// Its column says nothing about what it belongs to.
    is_outdented: bool,
}

impl<'a> Outline<'a> {
    pub fn of(path: &str, text: &'a str) -> Self {
        Self::new(Source::new(text, syntax(path).unwrap_or(Language::Java)))
    }

    pub fn new(source: Source<'a>) -> Self {
        Self { blocks: blocks(&lines(&source)), source }
    }

    /// Every block that is no part of an import, each before those within it.
    pub fn all_blocks(&self) -> Vec<&Block<'a>> {
        let mut all = Vec::new();
        let mut waiting = Vec::from_iter(self.blocks.iter().rev());
        while let Some(block) = waiting.pop() {
            all.push(block);
            if !block.is_import() {
                waiting.extend(block.children.iter().rev());
            }
        }
        all
    }

    /// The lines that import, and the others.
    pub fn imports_and_code(&self) -> (Vec<&'a str>, Vec<&'a str>) {
        let (imports, code): (Vec<&Block>, Vec<&Block>) =
            self.all_blocks().into_iter().partition(|block| block.is_import());
        let code = code.into_iter().flat_map(|block| block.own.iter().copied());
        (imports.into_iter().flat_map(Block::lines).collect(), code.collect())
    }

    /// The blocks that hold `offset`, from the outermost.
    pub fn around(&self, offset: usize) -> Vec<&Block<'a>> {
        let mut found = Vec::new();
        let mut blocks = &self.blocks;
        while let Some(block) = blocks.iter().find(|block| block.span.contains(&offset)) {
            found.push(block);
            blocks = &block.children;
        }
        found
    }

    /// What the block defines, and under which name. A callback defines nothing.
    pub fn definition(&self, block: &Block) -> Option<(Kind, String)> {
        let signature = self.signature(block, block.span.end);
        // The groups are in the order of `kinds`.
        let announced = pattern!(
            r"^(?:(?:#\[|@\w+\(?|pub\(?|public|private|protected|internal|export|default",
            r"|async|static|abstract|final|sealed|partial|open|data",
            r#"|const|unsafe|extern(?: " *")?) )*?(?:"#,
            r"(?:defp?|fn|func(?: \()?|function\*?) +(?:self\.)?(\w+)",
            r"|(?:const |let |var |(?:override )?(?:readonly )?#?|(?:\w+\.)*)(\w+) *(?::[^=\n]+)?=",
            r"\s*(?:async *)?(?:function\b|(?:\w+|\([^=\n]*) *=>)",
            r"|(?:class|struct|enum(?: class)?|trait|interface|type|mod|module|macro_rules!) +(\w+)",
            r"|(?:const |static (?:mut )?|(?:module\.)?exports\.)(\w+) *(?::|=[^=])",
            r"|(?:(?:let|var) (?:mut )?(\w+)|(\w+) = ))",
        );
        let kinds = [
            Kind::Function,
            Kind::Function,
            Kind::Type,
            Kind::Constant,
            Kind::Variable,
            Kind::Variable,
        ];
        if let Some(found) = announced.captures(&signature) {
            let mut names = kinds.into_iter().zip(found.iter().skip(1));
            return names.find_map(|(kind, name)| Some((kind, name?.as_str().to_owned())));
        }
        let method = pattern!(
            r"^(?:[\w<>\[\],.?:*&@(]+\s+)*?[*&]?(?:\w+(?:::|\.))*(\w+) *(?:<[^(]*>)?\(",
            r"(?:\s*(?::|->|throws\b|where\b|const\b|override\b|noexcept\b|async\b)[^=]*)?\s*(?:\{|=[> ])",
        );
        let statement = pattern!(
            r"^(?:if|else|elseif|for|foreach|while|switch|case|when|try|catch|using|lock|synchronized|return|await|new)\b",
            r"|^[^(]*\b(?:function|async) *\(",
        );
        let has_methods = matches!(
            self.source.language,
            Language::JavaScript | Language::Java | Language::CSharp
        );
        if !has_methods || statement.is_match(&signature) {
            return None;
        }
        let name = method.captures(&signature)?.get(1)?;
        // What looks like a wrapped return type may be a label above a statement.
        let own_line = signature[line_start(&signature, name.start())..].trim_start();
        (!statement.is_match(own_line)).then(|| (Kind::Method, name.as_str().to_owned()))
    }

    /// The bytes from its head to the end of its first statement that are in none of its brackets.
    fn top_level(&self, block: &Block) -> impl Iterator<Item = (usize, u8)> {
        let bytes = block.head.into_iter().flat_map(|(start, _)| self.source.level(start));
        bytes.take_while(|&(at, byte)| at < block.span.end && byte != b';')
    }

    /// Its start up to `end`, with only the opening of each bracket: `fn add( -> u8 {`.
    fn signature(&self, block: &Block, end: usize) -> String {
        let bytes = self.top_level(block).take_while(|(at, _)| *at < end).take(LONGEST_SIGNATURE);
        String::from_utf8_lossy(&Vec::from_iter(bytes.map(|(_, byte)| byte))).into_owned()
    }

    /// The offset after the brace, the colon or the arrow that opens the block's body.
    pub fn body_start(&self, block: &Block) -> Option<usize> {
        let openers: &[u8] = match self.source.language {
            Language::Python => b":\n",
            Language::Ruby => b";\n",
            _ => match self.body_brace(block) {
                Some(brace) => return Some(brace + 1),
                None => b"=",
            },
        };
        let mut own = self.source.level(block.head?.0).take_while(|(at, _)| *at < block.span.end);
        let (at, _) = own.find(|(_, byte)| openers.contains(byte))?;
        Some(at + if self.source.code[at..].starts_with("=>") { 2 } else { 1 })
    }

    /// The last brace, since earlier ones belong to types. It too may open a type or a value.
    fn body_brace(&self, block: &Block) -> Option<usize> {
        let (brace, _) = self.top_level(block).filter(|(_, byte)| *byte == b'{').last()?;
        let before = self.signature(block, brace);
        let opens_type = pattern!(r"(?:\( *:|\binterface|\bstruct)\s*$").is_match(&before);
        // In TypeScript, an arrow that follows no assignment is part of a type.
        let value = match self.source.language {
            Language::JavaScript => {
                pattern!(r"=[^>]").find(&before).map_or("", |sign| &before[sign.end()..])
            }
            _ => &before,
        };
        let opens_value = value
            .split_once("=>")
            .is_some_and(|(_, result)| !pattern!(r"^(?:[^=?]*=>)*\s*$").is_match(result));
        (!opens_type && !opens_value).then_some(brace)
    }
}

pub fn is_import(line: &str) -> bool {
    let import = pattern!(
        r"^(?:(?:pub(?:\([^()]*\))? )?use [\w\\:{$]|import +[^=\s]|from [\w.]+ import\b",
        r"|(?:global )?using (?:static |namespace )?[\w.:]+(?: = .*)?;|require(?:_relative)?[ (]|#include\b)|= require\(",
    );
    import.is_match(line)
}

pub fn is_comment(line: &str) -> bool {
    pattern!(r"^(?://|#(?:$|[ #]))").is_match(line)
}

/// Those that are not blank. Where indentation means nothing, a line is put under what it belongs
/// to.
fn lines<'a>(source: &Source<'a>) -> Vec<TrimmedLine<'a>> {
    let mut lines = Vec::new();
    let mut end = 0;
    let mut statement_end = 0;
    let mut statement_depth = 0;
    for line in source.text.split_inclusive('\n') {
        let text = line.trim();
        let indent = line.len() - line.trim_start().len();
        let start = end + indent;
        end += line.len();
        if text.is_empty() {
            continue;
        }
        let mut depth = indent.min(DEEPEST);
        if source.continues_token(start) {
            depth = DEEPEST + 1;
        } else if start < statement_end {
            depth = depth.max(statement_depth + usize::from(!text.starts_with([')', ']', '}'])));
        } else if source.language == Language::Python {
            let line_break = source.level(start).find(|(_, byte)| *byte == b'\n');
            statement_end = line_break.map_or(0, |(at, _)| at);
            statement_depth = depth;
        }
        let is_comment = source.bare[start..end].trim().is_empty();
        // Code is often commented out in the first column.
        let is_outdented =
            is_comment || is_directive_or_label(source.language, &source.code[start - indent..end]);
        lines.push(TrimmedLine { start, text, depth, is_comment, is_outdented });
    }
    let mut depth_below = 0;
    for line in lines.iter_mut().rev() {
        if line.is_outdented {
            line.depth = line.depth.max(depth_below);
        } else {
            depth_below = line.depth;
        }
    }
    lines
}

/// `#region`, `public:` or the target of a `goto`. A long directive holds its further lines.
fn is_directive_or_label(language: Language, line: &str) -> bool {
    let outdented = pattern!(
        r"^\s*#[^\[](?:.*[^\\])?$|^(?:\w+|\s*(?:public|protected|private)(?: slots)?) *:$"
    );
    matches!(language, Language::Java | Language::CSharp | Language::Go)
        && outdented.is_match(line.trim_end())
}

fn blocks<'a>(mut lines: &[TrimmedLine<'a>]) -> Vec<Block<'a>> {
    let mut found: Vec<Block> = Vec::new();
    while let [line, rest @ ..] = lines {
        let (inner, later) =
            rest.split_at(rest.iter().take_while(|next| next.depth > line.depth).count());
        let mut block = found
            .pop_if(|block| block.goes_on_with(line.text))
            .unwrap_or(Block { span: line.start..line.start, ..Block::default() });
        let is_among_attributes = line.is_comment && !block.own.is_empty();
        if !is_among_attributes && !comes_before_head(line.text) {
            block.head.get_or_insert((line.start, line.text));
        }
        let last = inner.last().unwrap_or(line);
        block.span.end = last.start + last.text.len();
        block.own.push(line.text);
        block.children.extend(blocks(inner));
        found.push(block);
        lines = later;
    }
    found
}

/// An attribute that stands alone, or the end of a long one.
fn comes_before_head(line: &str) -> bool {
    let has_head = pattern!(
        r"^@test |^[^)\]].*\] .*[{};]$",
        r#"|^(?:@[A-Z]\w*(?:\((?:[^()"']|"[^"]*"|'[^']*')*\))? +)+[\w<]"#,
    );
    pattern!(r"^(?:[@)\]]|#\[|\[[A-Z]\w*[\](,])").is_match(line) && !has_head.is_match(line)
}

impl<'a> Block<'a> {
    fn goes_on_with(&self, line: &str) -> bool {
        let opens_body =
            line == "{" && !self.own.last().is_some_and(|last| last.ends_with([',', ';', '}']));
        self.head.is_none()
            || opens_body
            || pattern!(r"^(?:[)\]}]|=>|(?:end|fi|done|where)\b)").is_match(line)
    }

    /// One under an attribute is not, since that may switch it off.
    pub fn is_import(&self) -> bool {
        self.own.iter().any(|line| is_import(line))
            && !self.own.iter().any(|line| line.starts_with("#["))
    }

    /// Its own lines, and then those within.
    pub fn lines(&self) -> Vec<&'a str> {
        self.own.iter().copied().chain(self.children.iter().flat_map(Self::lines)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heads<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
        Outline::of(path, text).blocks.iter().filter_map(|block| Some(block.head?.1)).collect()
    }

    #[test]
    fn decorators_and_closing_lines_belong_to_their_block() {
        assert_eq!(
            heads("a.py", "@rows([\n  1,\n])\ndef a(\n  x,\n):\n  pass\ndef b():\n  pass\n"),
            ["def a(", "def b():"]
        );
        assert_eq!(
            heads("A.cs", "[Fact]\nvoid A()\n{\n  B();\n}\nvoid C()\n{\n}\n"),
            ["void A()", "void C()"]
        );
        assert_eq!(heads("a.exs", "test \"a\" do\n  b\nend\nc\n"), ["test \"a\" do", "c"]);
    }

    #[test]
    fn pythons_comments_and_brackets_may_stand_in_any_column() {
        let text = "@a\n# b\ndef c():\n    d = [\n1,\n]\n# e()\n    f()\ng()\n";
        assert_eq!(heads("a.py", text), ["def c():", "g()"]);
    }

    #[test]
    fn a_block_says_what_it_defines() {
        for (path, text, kind) in [
            ("a.rs", "pub(crate) const fn mul() {}", Some(Kind::Function)),
            ("a.go", "func (c *C) mul(\n\ta int,\n) {\n}", Some(Kind::Function)),
            ("a.ts", "const mul: F = async (\n  a,\n) => a;", Some(Kind::Function)),
            ("A.cs", "public int mul(int a)\n{\n}", Some(Kind::Method)),
            ("A.cs", "public mul(int a) : base(a)\n{\n}", Some(Kind::Method)),
            ("A.cs", "public (int, int) mul()\n{\n}", Some(Kind::Method)),
            ("A.java", "@A(\"b\") List<C>\n    mul() {\n}", Some(Kind::Method)),
            ("a.js", "default:\n  if (a) {\n  }", None),
            ("a.ts", "export interface mul {}", Some(Kind::Type)),
            ("a.ts", "export const mul: React.FC = memo(f);", Some(Kind::Constant)),
            ("a.py", "mul = 1", Some(Kind::Variable)),
            ("a.py", "from enum import mul", None),
            ("a.ts", "import { type mul } from 'a';", None),
            ("a.ts", "for (const def of mul) {}", None),
            ("a.ts", "mul: async (a) => {},", None),
            ("a.js", "mul('a', () => {});", None),
        ] {
            let outline = Outline::of(path, text);
            let expected = kind.map(|kind| (kind, "mul".to_owned()));
            assert_eq!(outline.definition(&outline.blocks[0]), expected, "{text}");
        }
    }

    #[test]
    fn an_import_is_more_than_its_first_word() {
        for line in ["pub(crate) use a::*;", "import (", "from . import a", "using A.B;"] {
            assert!(is_import(line), "{line}");
        }
        for line in ["from = 0;", "import('./a').then(f)", "use(fake);", "using (var a = B())"] {
            assert!(!is_import(line), "{line}");
        }
    }

    #[test]
    fn a_long_string_starts_no_block() {
        assert_eq!(
            heads("a.py", "def a():\n    b = \"\"\"\nc\n\"\"\"\n    d()\ne()\n"),
            ["def a():", "e()"]
        );
    }
}
