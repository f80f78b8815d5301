//! No input may overflow the stack, panic or stall.

use std::time::{Duration, Instant};

use proptest::prelude::*;

use super::{assert_each, commands};
use crate::parse::shell::{
    Dialect, MAX_BYTES, MAX_DEPTH, Target, Unreadable, analyse, no_op, quote, scripts,
};

/// The main thread's stack on Windows, the smallest that the hook meets.
const STACK: usize = 1 << 20;
/// Far above what a release build needs, since tests run unoptimised and side by side.
const PATIENCE: Duration = Duration::from_secs(10);

const NESTINGS: &[(&str, &str)] = &[
    ("( ", " )"),
    ("{ ", "; }"),
    ("echo $(", ")"),
    ("echo \"$(", ")\""),
    ("cat <(", ")"),
    ("echo ${a:-", "}"),
    ("a=($(", "))"),
    ("if a; then ", "; fi"),
    ("while a && ! b | c; do ", "; done"),
    ("case a in a) ", ";; esac"),
    ("f() { ", "; }"),
    ("env ", ""),
    ("eval ", ""),
    ("find -exec ", ""),
];

fn outcome(line: &str) -> Result<(), Unreadable> {
    let started = Instant::now();
    let outcome = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || {
            no_op(line);
            analyse(line, Dialect::Bash).map(drop)
        });
        thread.unwrap().join().unwrap()
    });
    assert!(started.elapsed() < PATIENCE, "{:?} took {:?}", &line[..40], started.elapsed());
    outcome
}

fn nested((open, close): (&str, &str), depth: usize) -> String {
    format!("{}ls{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn a_line_past_the_size_limit_is_refused() {
    let line = format!("echo {}", "a".repeat(MAX_BYTES - 5));
    assert_eq!(outcome(&line), Ok(()));
    assert_eq!(outcome(&format!("{line}a")), Err(Unreadable::TooLong));
    assert_eq!(Unreadable::TooLong.to_string(), "it is longer than 1 MiB or 50000 words");
}

#[test]
fn nesting_is_followed_up_to_the_limit() {
    let fits = |nesting: &(&str, &str)| {
        if nesting.0 == "a=($(" { MAX_DEPTH / 2 } else { MAX_DEPTH }
    };
    assert_each(NESTINGS, |nesting| outcome(&nested(**nesting, fits(nesting))) == Ok(()));
    assert_each(NESTINGS, |nesting| {
        outcome(&nested(**nesting, MAX_DEPTH + 1)) == Err(Unreadable::TooDeep)
    });
}

#[test]
fn nesting_adds_up_across_inner_shells() {
    // Inside `${…}`, `eval` is only text.
    let nestings = NESTINGS.iter().filter(|(open, _)| !open.contains("${"));
    assert_each(nestings, |(open, close)| {
        let wrap = |inner: String| {
            format!("{}eval {}{}", open.repeat(20), quote(&inner), close.repeat(20))
        };
        outcome(&wrap(wrap(wrap("ls".into())))) == Err(Unreadable::TooDeep)
    });
}

#[test]
fn endless_nesting_is_refused() {
    let openings = ["${a:-", "$(", "\"$(", "( ", "{ ", "<(", "$((", "[[ ( ", "f() "];
    assert_each(openings, |open| outcome(&open.repeat(100_000)).is_err());
    assert_eq!(outcome(&format!("[[ {}", "( ".repeat(100_000))), Err(Unreadable::TooDeep));
    assert!(outcome(&nested(("f() ", ""), 400)).is_err());
}

#[test]
fn endless_chains_are_refused_and_long_ones_are_followed() {
    for link in ["a&&", "a|", "a;", "a&", "a\n", "a ", "! ", ">a "] {
        assert_eq!(
            outcome(&link.repeat(MAX_BYTES / link.len())),
            Err(Unreadable::TooLong),
            "{link}"
        );
    }
    assert_eq!(outcome(&format!("{}ls", "ls&&".repeat(10_000))), Ok(()));
}

#[test]
fn a_short_line_cannot_expand_without_end() {
    let lines = [
        nested(("for a in 1 2 3 4 5 6 7 8; do ", "; done"), 30),
        nested(("a=1; while b; do a=2; ", "; done"), 40),
        format!("a=b; {} echo $a", "a=$a$a; ".repeat(100)),
        format!("echo {}", "{a,b}".repeat(100)),
        "echo {1..2000000000}".into(),
        "a='eval $a; eval $a'; eval $a".into(),
    ];
    for line in lines {
        let _ = outcome(&line);
    }
}

#[test]
fn a_large_heredoc_is_honest_work() {
    let source = "fn f(a: [u8; 2]) { if (a[0] > 1) { g(((\"${x}\", '{' \n".repeat(10_000);
    for delimiter in ["'EOF'", "EOF"] {
        let commands = commands(&format!("cat > src/big.rs <<{delimiter}\n{source}EOF\nls"));
        assert_eq!(commands.len(), 2);
        assert_eq!(commands[0].writes, [Target::File("src/big.rs".into())]);
    }
}

#[test]
fn broken_syntax_is_refused() {
    let lines = [
        "echo 'a",
        "echo \"a",
        "echo $(a",
        "echo `a",
        "if a; then b",
        "a &&",
        "| a",
        "a )",
        "a >",
        "fi",
        "(a) b",
        "a\0",
    ];
    assert_each(lines, |line| matches!(analyse(line, Dialect::Bash), Err(Unreadable::Syntax(_))));
}

fn fragments() -> impl Strategy<Value = String> {
    let fragments = "$( ) ( { } ${ $(( )) ` ' \" \\ $' < > << <<< & | ; [[ ]] = * ~ # , .. é - -i -c -e a a= $a \
        if then fi for in do done case esac ;; sed awk perl git find -exec tar cp xargs bash eval cd";
    let fragments: Vec<&str> = fragments.split(' ').chain([" "; 24]).chain(["\n"; 3]).collect();
    prop::collection::vec(prop::sample::select(fragments), 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_panics(line in prop_oneof![fragments(), any::<String>()]) {
        for dialect in [Dialect::Bash, Dialect::PowerShell] {
            for command in analyse(&line, dialect).map_or_else(|_| Vec::new(), |line| line.commands) {
                command.starts_with(&line);
                command.resembles(&line);
            }
        }
        no_op(&line);
        scripts(&line);
    }

    #[test]
    fn a_quoted_word_comes_back_whole(word in prop_oneof![fragments(), any::<String>()]) {
        prop_assert_eq!(&commands(&format!("echo {}", quote(&word)))[0].words[1..], [word]);
    }
}
