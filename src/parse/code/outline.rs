//! A file as blocks that nest by their indentation, which serves for any language.

use super::paths::language;
use super::source::Source;
use crate::parse::patterns::pattern;

/// Deeper lines count as being this deep, which bounds the recursion.
const DEEPEST: usize = 120;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Block<'a> {
    /// The lines at its own depth: attributes or decorators, its first line, and those that close it.
    pub own: Vec<&'a str>,
    pub children: Vec<Block<'a>>,
}

pub fn outline<'a>(path: &str, text: &'a str) -> Vec<Block<'a>> {
    let source = language(path).map(|language| Source::new(text, language));
    let (mut lines, mut offset) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let indent = line.len() - line.trim_start().len();
        let is_in_string =
            source.as_ref().is_some_and(|source| continues_a_string(source, offset + indent));
        offset += line.len();
        if !line.trim().is_empty() {
            lines.push((if is_in_string { DEEPEST } else { indent.min(DEEPEST) }, line.trim()));
        }
    }
    blocks(&lines)
}

fn continues_a_string(source: &Source, at: usize) -> bool {
    let (Some(bare), Some(code)) = (source.bare.as_bytes().get(at), source.code.as_bytes().get(at))
    else {
        return false;
    };
    bare != code
        || (b"\"'`".contains(code) && source.code[..at].trim_end().ends_with(['"', '\'', '`']))
}

fn blocks<'a>(mut lines: &[(usize, &'a str)]) -> Vec<Block<'a>> {
    let mut found: Vec<Block> = Vec::new();
    while let [(indent, line), rest @ ..] = lines {
        let (inner, later) =
            rest.split_at(rest.iter().take_while(|(deeper, _)| deeper > indent).count());
        match found.last_mut().filter(|block| block.goes_on_with(line)) {
            Some(block) => {
                block.own.push(line);
                block.children.extend(blocks(inner));
            }
            None => found.push(Block { own: vec![line], children: blocks(inner) }),
        }
        lines = later;
    }
    found
}

fn is_attribute(line: &str) -> bool {
    pattern!(r"^(?:@|#\[|\[[A-Z]\w*[\](,])").is_match(line)
}

pub fn is_comment(line: &str) -> bool {
    pattern!(r"^(?://|#(?:$|[ #]))").is_match(line)
}

impl<'a> Block<'a> {
    fn goes_on_with(&self, line: &str) -> bool {
        let opens_body =
            line == "{" && !self.own.last().is_some_and(|last| last.ends_with([',', ';', '}']));
        self.head().is_none()
            || opens_body
            || pattern!(r"^(?:[)\]}]|(?:end|fi|done|where)\b)").is_match(line)
    }

    /// Its first line after any attributes.
    pub fn head(&self) -> Option<&'a str> {
        let is_whole = |line: &str| {
            line.starts_with("@test ") || (line.ends_with(['{', '}', ';']) && line.contains("] "))
        };
        let is_before_head =
            |line: &str| (is_attribute(line) && !is_whole(line)) || line.starts_with([')', ']']);
        self.own.iter().copied().find(|line| !is_before_head(line))
    }

    /// Its own lines, and then those within.
    pub fn lines(&self) -> Vec<&'a str> {
        self.own.iter().copied().chain(self.children.iter().flat_map(Self::lines)).collect()
    }

    /// This block and all that are within it.
    pub fn and_descendants(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::and_descendants)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heads<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
        outline(path, text).iter().filter_map(Block::head).collect()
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
    fn a_long_string_starts_no_block() {
        assert_eq!(
            heads("a.py", "def a():\n    b = \"\"\"\nc\n\"\"\"\n    d()\ne()\n"),
            ["def a():", "e()"]
        );
    }
}
