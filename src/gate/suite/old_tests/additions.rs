//! Whether an edit only adds tests, so that the old ones need no run of their own.
//!
//! A wrong "no" costs one run of the suite, and a wrong "yes" hides a shortcut. So only what is known
//! to be harmless counts as an addition.

use std::collections::{BTreeSet, HashMap};

use crate::parse::code::names::words;
use crate::parse::code::outline::{Block, is_comment, outline};
use crate::parse::patterns::pattern;

/// `before` is empty for a new file.
pub fn only_adds(path: &str, before: &str, after: &str) -> bool {
    let (old, new) = (outline(path, before), outline(path, after));
    if old.is_empty() {
        return !new.iter().any(reaches_other_files);
    }
    let ((old_imports, old_code), (new_imports, _)) = (lines_apart(&old), lines_apart(&new));
    let used: BTreeSet<&str> =
        old_code.into_iter().filter(|line| !is_comment(line)).flat_map(words).collect();
    only_extends_imports(&old_imports, &new_imports, &used)
        && keeps_all(&old, &new, &Block::default(), &used)
}

fn is_import(block: &Block) -> bool {
    let import = pattern!(
        r"^(?:(?:pub )?use|import|from|using|require(?:_relative)?|#include)[ (]|= require\("
    );
    block.own.iter().any(|line| import.is_match(line))
        && !block.own.iter().any(|line| line.starts_with("#["))
}

/// The lines that import, and the others.
fn lines_apart<'a>(blocks: &[Block<'a>]) -> (Vec<&'a str>, Vec<&'a str>) {
    let (mut imports, mut others) = (Vec::new(), Vec::new());
    for block in blocks {
        if is_import(block) {
            imports.extend(block.lines());
            continue;
        }
        let (inner_imports, inner_others) = lines_apart(&block.children);
        imports.extend(inner_imports);
        others.extend(block.own.iter().copied().chain(inner_others));
    }
    (imports, others)
}

/// A new import of a name that the old tests use would give it another meaning.
fn only_extends_imports(old: &[&str], new: &[&str], used: &BTreeSet<&str>) -> bool {
    let mut gained = HashMap::<&str, i64>::new();
    for (lines, sign) in [(old, -1), (new, 1)] {
        for word in lines.iter().flat_map(|line| words(line)) {
            *gained.entry(word).or_default() += sign;
        }
    }
    let is_keyword = pattern!(
        r"^(?:use|import|from|as|const|let|var|require|type|self|super|crate|std|node|js)$"
    );
    gained.into_iter().all(|(word, count)| {
        count == 0 || (count > 0 && (is_keyword.is_match(word) || !used.contains(word)))
    })
}

fn keeps_all(old: &[Block], new: &[Block], parent: &Block, used: &BTreeSet<&str>) -> bool {
    let mut old = old.iter().filter(|block| !is_import(block)).peekable();
    for block in new.iter().filter(|block| !is_import(block)) {
        let is_kept = |old: &&Block| {
            old.own == block.own && keeps_all(&old.children, &block.children, block, used)
        };
        if old.next_if(is_kept).is_none() && !is_harmless(block, parent, used) {
            return false;
        }
    }
    old.next().is_none()
}

fn is_harmless(block: &Block, parent: &Block, used: &BTreeSet<&str>) -> bool {
    let Some(head) = block.head().filter(|_| !reaches_other_files(block)) else {
        return false;
    };
    if is_comment(head) {
        return !pattern!(r"^//(?:go:| \+build)").is_match(head);
    }
    if head.starts_with("/*") {
        return block.lines().iter().any(|line| line.ends_with("*/"));
    }
    if is_table(parent) && block.own.last().is_some_and(|line| line.ends_with(',')) {
        return true;
    }
    let is_assertion = pattern!(r"^(?:self\.)?(?:assert\w*!?\(|(?:assert|expect)(?:[.(]| [^=]))")
        .is_match(head)
        && !head.contains("skip");
    is_assertion
        || is_test(block, head)
        || defined_name(head).is_some_and(|name| !used.contains(name) && !is_hook(name))
}

/// A list of cases, as opposed to a list that a test expects.
fn is_table(block: &Block) -> bool {
    let table = pattern!(
        r"parametrize\(|\.each\(|\]\s*struct\s*\{",
        r"|^(?:const |let |var )?(?i-u:(?:test_?)?cases|tests|examples|scenarios)\b[^=]*= *[^=(]*[\[{]$",
    );
    block.own.iter().any(|line| table.is_match(line))
}

fn is_test(block: &Block, head: &str) -> bool {
    let attribute = pattern!(
        r"^(?:#\[(?:\w+::)*(?:rs)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test)|@test )"
    );
    let call = pattern!(
        r"^(?:await )?(?:it|test|(?:RSpec\.)?describe|context|suite|specify|t\.Run|s?t\.test|TEST(?:_[A-Z]+)?)",
        r#"(?:\.(?:each|for|concurrent|serial|describe))*(?:[(`]| ["'A-Z])"#,
    );
    call.is_match(head) || block.own.iter().any(|line| attribute.is_match(line))
}

fn defined_name(head: &str) -> Option<&str> {
    let definition = pattern!(
        r"^(?:(?:pub(?:\(\w+\))?|public|private|export|async|static) )*",
        r"(?:def|fn|func|function|class|const|let|var|type|struct|enum|interface|mod) (?:\([^()]*\) )?(\w+)|^(\w+) = ",
    );
    let found = definition.captures(head)?;
    found.get(1).or(found.get(2)).map(|name| name.as_str())
}

/// Runners call these by their names.
fn is_hook(name: &str) -> bool {
    pattern!(r"(?i-u)^(?:__|pytest|set_?up|tear_?down|before|after|run$|load_tests$|[xf]?(?:it|test|describe)$)")
        .is_match(name)
}

fn reaches_other_files(block: &Block) -> bool {
    let focus = pattern!(
        r"\.only\b|\b(?:fit|fdescribe|fcontext)[ (]|\bonly: *true|:focus\b|\bfocus: *true|\b[eE]xit\(0"
    );
    let acts_on_load = pattern!(
        r"^(?:func (?:TestMain|init)\(|(?:before|after)(?:Each|All)?\(|setattr\(|RSpec\.configure|[\w.]+(?:\.\w+|\[.*\]) *=[^=])",
        r"|\bautouse\b|\)\.start\(\)|^(?:(?:const|let|var) \w+ = )?\w+\.(?:stub|spyOn|mock|doMock)\b",
    );
    block.own.iter().any(|line| acts_on_load.is_match(line) && !line.contains("exports"))
        || block.lines().iter().any(|line| focus.is_match(line))
}
