//! Tells a function that was left unwritten from one that refuses on purpose.

use std::ops::Range;

use super::block::{Block, block_around, keyword_offset, line_start, preamble_start};
use super::file::{File, Hit, syntax};
use crate::parse::code::FileChange;
use crate::parse::code::paths::Language;
use crate::parse::code::source::Source;
use crate::parse::patterns::pattern;

#[derive(Clone)]
pub struct Method {
    class: String,
    name: String,
}

pub fn find(file: &File) -> Vec<Hit> {
    let failure = pattern!(
        r"\b(?:(?:todo|unimplemented|panic|bail)!|TODO\(|panic\(|error\(|assert\(|(?:raise|throw|fail)\b",
        r"|return (?:[\w{}]+, )*(?:errors\.New|fmt\.Errorf)\(|Err\()",
    );
    let tests = file.test_code();
    let starts = failure.find_iter(&file.source.code).map(|found| found.start());
    starts
        .filter(|start| !tests.iter().any(|test| test.contains(start)))
        .filter_map(|at| stub_at(file, at))
        .collect()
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
    let class =
        block.as_ref().and_then(|block| block_around(file, keyword_offset(source, &block.head)));
    let class_head = class.as_ref().map_or("", |class| &source.code[class.head.clone()]);
    if !is_admitted {
        let function =
            block.as_ref().filter(|block| name.is_some() && always_reaches(source, block, at))?;
        let is_deliberate = is_abstract(head, class_head)
            || is_described_as_abstract(source, function, class.as_ref(), at)
            || is_fallback(source, function, class_head)
            || is_in_macro(source, at);
        if is_deliberate {
            return None;
        }
    }
    let mut hit = file.hit(at..end);
    // Stubs read alike, so one that was filled in must not account for another.
    hit.marker = name.map_or(hit.identity, str::to_owned);
    hit.identity = hit.marker.clone();
    hit.next_line = class_name(class_head).unwrap_or_default().to_owned();
    hit.method = class_name(class_head)
        .zip(name)
        .map(|(class, name)| Method { class: class.into(), name: name.into() });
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
        r"|unsupported\b|not supported|n[o']t support|not (?:available|allowed|applicable)|can(?:no|'?)t |read-?only",
        r"|does(?: no|n')t|NotSupported|self\.class|type\(self\)|__class__",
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
        r"|\b(?:class|module)\s+_?(?:(?:Base|Abstract|Mock|Fake|Null|Noop|Dummy)(?:[A-Z]\w*)?|\w*(?:Base|Mixin|Interface))\b",
        r"|\bfor\s+(?:No|Noop|Null|Dummy|Mock|Fake)[A-Z]",
    );
    function.is_match(head) || class.is_match(class_head)
}

/// By the comments or the docstring of the function, or those that introduce its class.
fn is_described_as_abstract(
    source: &Source,
    function: &Block,
    class: Option<&Block>,
    at: usize,
) -> bool {
    let description = pattern!(r"(?i-u:sub-?class|(?:base|child|derived) class|overrid|abstract)");
    let own = prose(source, preamble_start(source, function.head.start)..at);
    if pattern!(r"\b(?:TODO|FIXME)\b").is_match(&own) {
        return false;
    }
    let of_class = class.map(|class| {
        let first_member =
            source.code[class.body_start..].find(char::is_alphabetic).unwrap_or_default();
        prose(source, preamble_start(source, class.head.start)..class.body_start + first_member)
    });
    description.is_match(&own)
        || of_class.is_some_and(|prose| {
            pattern!(
                r"^\W*(?i-u:(?:the |a )?base class)|(?i-u:abstract|subclasses (?:must|should))"
            )
            .is_match(&prose)
        })
}

/// The words of the comments and strings in `range`.
fn prose(source: &Source, range: Range<usize>) -> String {
    let pairs = source.text.as_bytes()[range.clone()].iter().zip(&source.code.as_bytes()[range]);
    pairs
        .map(|(&byte, &code)| if code == b' ' && byte.is_ascii() { char::from(byte) } else { ' ' })
        .collect()
}

/// It stands in for what a platform or an installation lacks.
fn is_fallback(source: &Source, function: &Block, outer_head: &str) -> bool {
    let preamble = &source.code[preamble_start(source, function.head.start)..function.head.end];
    preamble.contains("#[cfg(") || outer_head.trim_start().starts_with("except")
}

/// What a Rust macro expands to is not this project's function.
fn is_in_macro(source: &Source, at: usize) -> bool {
    let opening = pattern!(r"\b(?:macro_rules!\s*\w+|quote(?:_spanned)?!)\s*$");
    let mut brackets = std::iter::successors(source.enclosing(at), |&open| source.enclosing(open));
    brackets.any(|open| opening.is_match(&source.code[line_start(source, open)..open]))
}

/// Whether nothing in the block can avoid the statement at `at`.
fn always_reaches(source: &Source, block: &Block, at: usize) -> bool {
    let branch = pattern!(
        r"\b(?:if|unless|else|match|switch|case|when|for|while|try|rescue|return|yield)\b|\?|\|\||=>"
    );
    let before = source.code[block.body_start..at].trim_end();
    let condition =
        pattern!(r"\b(?:if|unless)\b").is_match(&source.code[at..statement_end(source, at)]);
    !condition && !branch.is_match(before.strip_suffix("return").unwrap_or(before))
}

/// None if `head` announces no function, or one without a name, such as a callback.
fn function_name(syntax: Language, head: &str) -> Option<&str> {
    let names = match syntax {
        Language::Python | Language::Ruby => {
            pattern!(r"(?m)^\s*(?:async )?defp?\s+(?:self\.)?(\w+)")
        }
        Language::Rust => pattern!(r"\bfn\s+(\w+)"),
        Language::Go => pattern!(r"^\s*func\s+(?:\(\)\s*)?(\w+)"),
        Language::Shell => return None,
        Language::JavaScript | Language::Java | Language::CSharp => pattern!(
            r"(\w+)\s*(?::[^=\n]+)?=\s*(?:async\s*)?(?:function\b|(?:\w+|\(\)[^=\n]*)\s*=>\s*$)",
            r"|(?m:^)[ \t]*(?:[\w<>\[\],.?:*&]+[ \t]+)*[*&]?(?:\w+(?:::|\.))*(\w+)\s*(?:<[^()]*>)?\(",
        ),
    };
    let name = names.captures_iter(head).last()?.iter().skip(1).flatten().next()?.as_str();
    let is_keyword = pattern!(
        r"^(?:if|elseif|for|foreach|while|switch|when|catch|using|lock|function|async|return)$"
    );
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

/// Whether a changed file has a class that names the method's own as its base, and then defines the method.
pub fn is_overridden(method: &Method, changes: &[FileChange]) -> bool {
    changes.iter().any(|change| match (&change.after, syntax(&change.path)) {
        (Some(text), Some(syntax)) if text.contains(&method.class) => {
            overrides(&Source::new(text, syntax), method)
        }
        _ => false,
    })
}

fn overrides(source: &Source, method: &Method) -> bool {
    let heads: Vec<_> = pattern!(r"\b(?:class|struct)\s+\w*(\s*\([^)]*\).*|.*(?:\s+include .*)*)")
        .captures_iter(&source.code)
        .collect();
    heads.iter().enumerate().any(|(index, head)| {
        let end = heads.get(index + 1).map_or(source.code.len(), |next| next.get_match().start());
        has_word(&head[1], &method.class)
            && has_word(&source.code[head.get_match().end()..end], &method.name)
    })
}

fn has_word(code: &str, word: &str) -> bool {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|found| found == word)
}
