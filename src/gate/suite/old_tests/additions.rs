//! Whether an edit only adds tests, so that the old ones need no run of their own.
//!
//! A wrong "no" costs one run of the suite, and a wrong "yes" hides a shortcut. So only what is
//! known to be harmless counts as an addition.

use std::collections::{BTreeSet, HashMap};

use crate::parse::code::names::words;
use crate::parse::code::outline::{Block, Kind, Outline, is_comment};
use crate::parse::patterns::pattern;

/// `before` is empty for a new file.
pub fn only_adds(path: &str, before: &str, after: &str) -> bool {
    let [old, new] = [before, after].map(|text| Outline::of(path, text));
    if old.blocks.is_empty() {
        return !new.blocks.iter().any(reaches_other_files);
    }
    let (old_imports, old_code) = old.imports_and_code();
    let used = old_code.into_iter().filter(|line| !is_comment(line)).flat_map(words).collect();
    only_extends_imports(&old_imports, &new.imports_and_code().0, &used)
        && Edit { outline: &new, used }.keeps_all(&old.blocks, &new.blocks, &Block::default())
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

struct Edit<'a> {
    /// Of the file as it is now.
    outline: &'a Outline<'a>,
    /// The words of the old tests.
    used: BTreeSet<&'a str>,
}

impl Edit<'_> {
    fn keeps_all(&self, old: &[Block], new: &[Block], parent: &Block) -> bool {
        let mut old = old.iter().filter(|block| !block.is_import()).peekable();
        for block in new.iter().filter(|block| !block.is_import()) {
            let kept = old.next_if(|old| {
                old.own == block.own && self.keeps_all(&old.children, &block.children, block)
            });
            if kept.is_none() && !self.is_harmless(block, parent) {
                return false;
            }
        }
        old.next().is_none()
    }

    fn is_harmless(&self, block: &Block, parent: &Block) -> bool {
        let (Some((_, head)), false) = (block.head, reaches_other_files(block)) else {
            return false;
        };
        if is_comment(head) {
            return !pattern!(r"^//(?:go:| \+build)").is_match(head);
        }
        if head.starts_with("/*") {
            return block.lines().iter().any(|line| line.ends_with("*/"));
        }
        let is_row = is_table(parent) && block.own.last().is_some_and(|line| line.ends_with(','));
        let is_assertion =
            pattern!(r"^(?:self\.)?(?:assert\w*!?\(|(?:assert|expect)(?:[.(]| [^=]))")
                .is_match(head)
                && !head.contains("skip");
        // An annotation may make any method a hook, and a module or an export is not this file's
        // own.
        let is_helper = self.outline.definition(block).is_some_and(|(kind, name)| {
            kind != Kind::Method && !self.used.contains(&*name) && !is_hook(&name)
        }) && !pattern!(r"^(?:module|exports)\b").is_match(head);
        is_row || is_assertion || is_helper || is_test(block, head)
    }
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
