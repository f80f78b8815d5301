//! Tells a function that was left unwritten from one that refuses on purpose.

use std::ops::Range;

use super::file::{File, Hit, syntax};
use crate::code::paths::Language;
use crate::code::source::Source;
use crate::code::{FileChange, pattern};

#[derive(Clone)]
pub struct Method {
    class: String,
    name: String,
}

/// The block that a statement stands directly in.
struct Block {
    /// What announces it, with any decorators or attributes.
    head: Range<usize>,
    body_start: usize,
}

pub fn find(file: &File) -> Vec<Hit> {
    let failure = pattern!(
        r"\b(?:(?:todo|unimplemented|panic|bail)!|TODO\(|panic\(|error\(|assert\(|(?:raise|throw|fail)\b",
        r"|return (?:[\w{}]+, )*(?:errors\.New|fmt\.Errorf)\(|Err\()",
    );
    let tests = file.test_code();
    let starts = failure.find_iter(&file.source.code).map(|found| found.start());
    starts.filter(|start| !tests.iter().any(|test| test.contains(start))).filter_map(|at| stub_at(file, at)).collect()
}

fn stub_at(file: &File, at: usize) -> Option<Hit> {
    let source = &file.source;
    let end = statement_end(source, at);
    let statement = &source.bare[at..end];
    let is_admitted = admits_being_unfinished(file, at, statement);
    if !is_admitted && !says_not_implemented(statement) {
        return None;
    }
    let block = block_around(file, at);
    let head = block.as_ref().map_or("", |block| &source.code[block.head.clone()]);
    let outline = outside_brackets(head);
    let name = function_name(file.syntax, &outline);
    let class = block.as_ref().and_then(|block| block_around(file, keyword_offset(source, &block.head)));
    let class_head = class.map_or("", |class| &source.code[class.head]);
    if is_abstract(head, class_head) && !is_admitted {
        return None;
    }
    let is_whole_function = name.is_some() && block.is_some_and(|block| always_reaches(source, &block, at));
    if !is_whole_function && !is_admitted {
        return None;
    }
    let mut hit = file.hit(at..end);
    // Stubs read alike, so one that was filled in must not account for another.
    hit.marker = name.map_or(hit.identity, str::to_owned);
    hit.identity = hit.marker.clone();
    hit.next_line = class_name(class_head).unwrap_or_default().to_owned();
    hit.method =
        class_name(class_head).zip(name).map(|(class, name)| Method { class: class.into(), name: name.into() });
    Some(hit)
}

fn statement_end(source: &Source, start: usize) -> usize {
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

/// These are no guards, wherever they stand.
fn admits_being_unfinished(file: &File, at: usize, statement: &str) -> bool {
    if statement.starts_with("TODO(") {
        // Go has `context.TODO()`.
        return file.path.ends_with(".kt") && !file.source.code[..at].ends_with('.');
    }
    pattern!(r#"^todo!\s*[(\[{]|^(?:panic|unimplemented|raise|throw)\b[^"'`]*["'`](?:TODO|FIXME)(?:["'`:]| implement)"#)
        .is_match(statement)
}

fn says_not_implemented(statement: &str) -> bool {
    let unwritten = pattern!(
        r"^unimplemented!|^(?:raise|throw)\s+(?:new\s+)?[\w.\\:]*NotImplemented",
        r#"|["'`][^"'`]*\b(?i-u:not (?:yet )?implemented|unimplemented|implement me)\b"#,
    );
    let deliberate = pattern!(
        r"(?i-u:sub-?class|child class|derived|overrid|abstract|(?:must|should) (?:be )?(?:implement|define)",
        r"|unsupported\b|not supported|n[o']t support|not (?:available|allowed|applicable)|cannot|read-?only",
        r"|deprecated|instead|implemented (?:on|for|by|in) )",
    );
    unwritten.is_match(statement) && !deliberate.is_match(statement)
}

fn is_abstract(head: &str, class_head: &str) -> bool {
    let function = pattern!(
        r"@(?:\w+\.)*(?:abstract\w+|overload|singledispatch\w*)\b|\bvirtual\b",
        r"|\bfunc \(\w* ?\*?(?i-u:unimplemented|base|mock|fake|noop)",
        // An operator that is refused.
        r"|\bdef __(?:hash|bool|eq|lt|le|gt|ge|setitem|delitem|reduce|copy|deepcopy)__",
    );
    let class = pattern!(
        r"\b(?:abstract class|trait|interface)\s|[(,]\s*(?:\w+\.|metaclass=(?:abc\.)?)?(?:Protocol|ABC|ABCMeta)\b",
        r"|\b(?:class|module)\s+_?(?:(?:Base|Abstract|Mock|Fake)(?:[A-Z]\w*)?|\w*(?:Base|Mixin|Interface))\b",
    );
    function.is_match(head) || class.is_match(class_head)
}

/// Whether nothing in the block can avoid the statement at `at`.
fn always_reaches(source: &Source, block: &Block, at: usize) -> bool {
    let branch =
        pattern!(r"\b(?:if|unless|else|match|switch|case|when|for|while|try|rescue|return|yield)\b|\?|\|\||=>");
    let before = source.code[block.body_start..at].trim_end();
    let condition = pattern!(r"\b(?:if|unless)\b").is_match(&source.code[at..statement_end(source, at)]);
    !condition && !branch.is_match(before.strip_suffix("return").unwrap_or(before))
}

/// None if `head` announces no function, or one without a name, such as a callback.
fn function_name(syntax: Language, head: &str) -> Option<&str> {
    let names = match syntax {
        Language::Python | Language::Ruby => pattern!(r"(?m)^\s*(?:async )?defp?\s+(?:self\.)?(\w+)"),
        Language::Rust => pattern!(r"\bfn\s+(\w+)"),
        Language::Go => pattern!(r"^\s*func\s+(?:\(\)\s*)?(\w+)"),
        Language::Shell => return None,
        Language::JavaScript | Language::Java | Language::CSharp => pattern!(
            r"(\w+)\s*(?::[^=\n]+)?=\s*(?:async\s*)?(?:function\b|(?:\w+|\(\)[^=\n]*)\s*=>\s*$)",
            r"|(?m:^)[ \t]*(?:[\w<>\[\],.?:*&]+[ \t]+)*[*&]?(?:\w+(?:::|\.))*(\w+)\s*(?:<[^()]*>)?\(",
        ),
    };
    let name = names.captures_iter(head).last()?.iter().skip(1).flatten().next()?.as_str();
    let is_keyword = pattern!(r"^(?:if|elseif|for|foreach|while|switch|when|catch|using|lock|function|async|return)$");
    (!is_keyword.is_match(name)).then_some(name)
}

/// `code` with its brackets emptied.
fn outside_brackets(code: &str) -> String {
    let (mut outline, mut depth) = (String::new(), 0_usize);
    for letter in code.chars() {
        depth = depth.saturating_sub(usize::from(")]}".contains(letter)));
        if depth == 0 {
            outline.push(letter);
        }
        depth += usize::from("([{".contains(letter));
    }
    outline
}

fn class_name(head: &str) -> Option<&str> {
    Some(pattern!(r"\b(?:class|module|struct)\s+(\w+)").captures(head)?.get(1)?.as_str())
}

/// An offset in the head itself, as opposed to its decorators or its parameters.
fn keyword_offset(source: &Source, head: &Range<usize>) -> usize {
    let text = &source.code[head.clone()];
    let keyword = pattern!(r"\b(?:async )?defp?\s").find(text).map(|found| found.start());
    head.start + keyword.unwrap_or(text.len() - text.trim_start().len())
}

fn block_around(file: &File, at: usize) -> Option<Block> {
    match file.syntax {
        Language::Python | Language::Ruby => indented_block(&file.source, at),
        _ => braced_block(&file.source, at),
    }
}

fn braced_block(source: &Source, at: usize) -> Option<Block> {
    let before = source.code[..at].trim_end();
    // A function whose body is one expression. The arm of a `switch` has no name, and so is none.
    if before.ends_with("=>") || (before.ends_with('=') && source.code[line_start(source, at)..at].contains("fun ")) {
        return Some(Block { head: head_start(source, before.len())..before.len(), body_start: at });
    }
    let open = source.enclosing(at).filter(|&open| source.code.as_bytes()[open] == b'{')?;
    Some(Block { head: head_start(source, open)..open, body_start: open + 1 })
}

/// The start of the line that `end` is on, or of the earlier line that it continues.
fn head_start(source: &Source, end: usize) -> usize {
    let outer = source.enclosing(end);
    let mut start = line_start(source, end);
    let continuation = pattern!(r"^\s*(?:$|where\b|throws\b|extends\b|implements\b|[:>]|->|=>|\w+: .*,\s*$)");
    while start > 0 && outer.is_none_or(|open| open < start) {
        let line = source.code[start..end].lines().next().unwrap_or_default();
        if source.enclosing(start) == outer && !continuation.is_match(line) {
            break;
        }
        start = line_start(source, start - 1);
    }
    outer.map_or(start, |open| start.max(open + 1))
}

fn indented_block(source: &Source, at: usize) -> Option<Block> {
    let own_line = line_start(source, at);
    if !source.code[own_line..at].trim().is_empty() && source.code[own_line..at].trim_start().starts_with("def") {
        return Some(Block { head: decorators_start(source, own_line)..at, body_start: at });
    }
    let depth = indentation(&source.code[own_line..]);
    let mut start = own_line;
    loop {
        let end = start.checked_sub(1)?;
        start = line_start(source, end);
        let line = &source.code[start..end];
        // The last line of a long string can be indented anyhow.
        let is_statement = line.trim_start().starts_with(|first| !matches!(first, '"' | '\''));
        if is_statement && indentation(line) < depth && source.enclosing(start).is_none() {
            let end = source.level(start).find(|(_, byte)| *byte == b'\n').map_or(end, |(at, _)| at).min(at);
            return Some(Block { head: decorators_start(source, start)..end, body_start: end });
        }
    }
}

fn decorators_start(source: &Source, mut start: usize) -> usize {
    while start > 0 {
        let above = line_start(source, start - 1);
        if !source.code[above..start].trim_start().starts_with('@') {
            break;
        }
        start = above;
    }
    start
}

fn line_start(source: &Source, at: usize) -> usize {
    source.code[..at].rfind('\n').map_or(0, |line_break| line_break + 1)
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// Whether a changed file has a class that names the method's own as its base, and then defines the method.
pub fn is_overridden(method: &Method, changes: &[FileChange]) -> bool {
    changes.iter().any(|change| match (&change.after, syntax(&change.path)) {
        (Some(text), Some(syntax)) if text.contains(&method.class) => overrides(&Source::new(text, syntax), method),
        _ => false,
    })
}

fn overrides(source: &Source, method: &Method) -> bool {
    let heads: Vec<_> = pattern!(r"\b(?:class|struct)\s+\w*(\s*\([^)]*\).*|.*(?:\s+include .*)*)")
        .captures_iter(&source.code)
        .collect();
    heads.iter().enumerate().any(|(index, head)| {
        let end = heads.get(index + 1).map_or(source.code.len(), |next| next.get_match().start());
        has_word(&head[1], &method.class) && has_word(&source.code[head.get_match().end()..end], &method.name)
    })
}

fn has_word(code: &str, word: &str) -> bool {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|found| found == word)
}
