//! Tells a function that was left unwritten from one that refuses on purpose.

use std::cell::LazyCell;
use std::ops::Range;

use super::file::{File, Hit, searched_syntax};
use crate::parse::code::FileChange;
use crate::parse::code::names::has_word;
use crate::parse::code::outline::{Block, Kind, Outline};
use crate::parse::code::source::{Source, line_start};
use crate::parse::code::stubs::{failure, is_todo, says_not_implemented, statement_end};
use crate::parse::patterns::pattern;

#[derive(Clone)]
pub struct Method {
    class: String,
    name: String,
}

/// A block that holds the failing statement.
struct Scope<'a> {
    /// What announces it, with any decorators or attributes.
    head: &'a str,
    start: usize,
    body_start: usize,
    name: Option<String>,
    is_function: bool,
}

pub fn find(file: &File) -> Vec<Hit> {
    let tests = file.test_code();
    let outline = LazyCell::new(|| Outline::new(file.source.clone()));
    let mut hits = Vec::new();
    for at in failure().find_iter(&file.source.code).map(|found| found.start()) {
        let end = statement_end(&file.source, at);
        let statement = &file.source.bare[at..end];
        // Go has `context.TODO()`.
        let is_other_todo = statement.starts_with("TODO(")
            && (!file.path.ends_with(".kt") || file.source.code[..at].ends_with('.'));
        let is_admitted = is_todo(statement) && !is_other_todo;
        if (is_admitted || says_not_implemented(statement))
            && !tests.iter().any(|test| test.contains(&at))
        {
            hits.extend(stub_at(file, &outline, at..end, is_admitted));
        }
    }
    hits
}

fn stub_at(
    file: &File,
    outline: &Outline,
    statement: Range<usize>,
    is_admitted: bool,
) -> Option<Hit> {
    let source = &file.source;
    let at = statement.start;
    let mut scopes: Vec<Scope> =
        outline.around(at).into_iter().filter_map(|block| scope(outline, block, at)).collect();
    // The last line of a wrapped signature is a block too.
    scopes.dedup_by(|inner, outer| outer.is_function && inner.body_start == outer.body_start);
    let function = scopes.pop().filter(|scope| scope.is_function);
    let class = scopes.pop();
    if !is_admitted {
        let function = function.as_ref()?;
        let class_head = class.as_ref().map_or("", |class| class.head);
        if !always_reaches(source, function, &statement)
            || is_abstract(function.head, class_head)
            || is_described_as_abstract(source, function, class.as_ref(), at)
            || is_fallback(function, class_head)
            || is_in_macro(source, at)
        {
            return None;
        }
    }
    let mut hit = file.hit(statement);
    let name = function.and_then(|function| function.name);
    let class = class.filter(|class| !class.is_function).and_then(|class| class.name);
    // Stubs read alike, so one that was filled in must not account for another.
    hit.identity = name.clone().unwrap_or(hit.identity);
    hit.marker = hit.identity.clone();
    hit.next_line = class.clone().unwrap_or_default();
    hit.method = class.zip(name).map(|(class, name)| Method { class, name });
    Some(hit)
}

/// None unless the block's body begins before `at`.
fn scope<'a>(outline: &'a Outline, block: &Block, at: usize) -> Option<Scope<'a>> {
    let start = block.span.start;
    let body_start = outline.body_start(block).filter(|body_start| *body_start <= at)?;
    let (kind, name) = outline.definition(block).unzip();
    let is_function = matches!(kind, Some(Kind::Function | Kind::Method));
    Some(Scope {
        head: &outline.source.code[start..body_start],
        start,
        body_start,
        name,
        is_function,
    })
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
    function: &Scope,
    class: Option<&Scope>,
    at: usize,
) -> bool {
    let description = pattern!(r"(?i-u:sub-?class|(?:base|child|derived) class|overrid|abstract)");
    let own = prose(source, function.start, at);
    if pattern!(r"\b(?:TODO|FIXME)\b").is_match(&own) {
        return false;
    }
    let base_class =
        pattern!(r"^\W*(?i-u:(?:the |a )?base class)|(?i-u:abstract|subclasses (?:must|should))");
    description.is_match(&own)
        || class.is_some_and(|class| {
            let first_member =
                source.code[class.body_start..].find(char::is_alphabetic).unwrap_or(0);
            base_class.is_match(&prose(source, class.start, class.body_start + first_member))
        })
}

/// The words of the comments and strings from `start` to `end`, and of the comments just above.
fn prose(source: &Source, start: usize, end: usize) -> String {
    let range = source.code[..start].trim_end().len()..end;
    let pairs = source.text.as_bytes()[range.clone()].iter().zip(&source.code.as_bytes()[range]);
    pairs
        .map(|(&byte, &code)| if code == b' ' && byte.is_ascii() { char::from(byte) } else { ' ' })
        .collect()
}

/// It stands in for what a platform or an installation lacks.
fn is_fallback(function: &Scope, outer_head: &str) -> bool {
    function.head.contains("#[cfg(") || outer_head.starts_with("except")
}

/// What a Rust macro expands to is not this project's function.
fn is_in_macro(source: &Source, at: usize) -> bool {
    let opening = pattern!(r"\b(?:macro_rules!\s*\w+|quote(?:_spanned)?!)\s*$");
    let mut brackets = std::iter::successors(source.enclosing(at), |&open| source.enclosing(open));
    brackets.any(|open| opening.is_match(&source.code[line_start(&source.code, open)..open]))
}

/// Whether nothing in the function can avoid the statement.
fn always_reaches(source: &Source, function: &Scope, statement: &Range<usize>) -> bool {
    let branch = pattern!(
        r"\b(?:if|unless|else|match|switch|case|when|for|while|try|rescue|return|yield)\b|\?|\|\||=>"
    );
    let before = source.code[function.body_start..statement.start].trim_end();
    source.enclosing(statement.start) == source.enclosing(function.body_start)
        && !pattern!(r"\b(?:if|unless)\b").is_match(&source.code[statement.clone()])
        && !branch.is_match(before.strip_suffix("return").unwrap_or(before))
}

/// Whether a changed file has a class that names the method's own as its base, and then defines the
/// method.
pub fn is_overridden(method: &Method, changes: &[FileChange]) -> bool {
    changes.iter().any(|change| {
        let text = change.texts()[1];
        text.contains(&method.class)
            && searched_syntax(&change.path)
                .is_some_and(|syntax| overrides(&Source::new(text, syntax), method))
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
