//! `perl` one-liners. Perl cannot be parsed, so only a small, plain vocabulary is vouched for.

use super::Call;
use crate::parse::shell::command::Effect;
use crate::parse::shell::table::lists;
use crate::parse::shell::value::Value;

const VOCABULARY: &str = "print printf say sprintf if unless else elsif while until for foreach \
    and or not eq ne lt gt le ge cmp x my next last exit chomp chop length lc uc ucfirst lcfirst \
    substr index join split reverse sort keys values map grep push pop shift scalar defined exists \
    int abs ord chr hex eof localtime gmtime time BEGIN END STDIN STDOUT STDERR";
/// After these a `/` starts a pattern.
const BEFORE_PATTERNS: &str =
    "if unless elsif while until and or not split grep print say for foreach";

pub fn effect(call: &mut Call) -> Effect {
    let mut programs = Vec::new();
    let mut suffix = None;
    let mut is_plain = true;
    let mut rest = call.arguments;
    while let [word, tail @ ..] = rest
        && let Some(letters) = word.text.strip_prefix('-').filter(|letters| !letters.is_empty())
    {
        rest = tail;
        if letters == "-" {
            break;
        }
        let letters =
            letters.trim_start_matches(|c: char| c.is_ascii_digit() || "nplaw".contains(c));
        let attached = word.after(word.text.len() - letters.len() + 1);
        match letters.chars().next() {
            Some('e' | 'E') if letters.len() > 1 => programs.push(attached),
            Some('e' | 'E') => {
                programs.extend(rest.first().cloned());
                rest = rest.get(1..).unwrap_or(&[]);
            }
            Some('i') => suffix = Some(attached),
            // The pattern of `-F` is pasted into the program.
            Some('F') => is_plain &= !letters.contains(['(', '{', ';']) || letters.len() == 2,
            Some('C') => {
                is_plain &=
                    letters[1..].chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
            }
            Some(_) => is_plain = false,
            None => {}
        }
    }
    if suffix.is_some() {
        let files: Vec<&Value> = rest.iter().skip(usize::from(programs.is_empty())).collect();
        call.edits(&files, suffix.as_ref());
    }
    // `-n` and `-p` open their files in the way that takes `cmd|` and `>file` as orders.
    is_plain &= !rest.iter().any(|file| file.shape().contains(['|', '>']));
    let text: Option<Vec<String>> = programs.iter().map(|program| call.script(program)).collect();
    match text {
        Some(text) if is_plain && !text.is_empty() && only_prints(&text.join("\n")).is_some() => {
            if suffix.is_some() {
                Effect::WritesFiles
            } else {
                Effect::Reads
            }
        }
        _ => Effect::Opaque,
    }
}

fn only_prints(program: &str) -> Option<()> {
    // Each of these runs code from inside a string or a pattern, or redirects the input.
    if ["@{", "(?{", "(??{", "(*{", "${\\", "${ ", "ARGV[", "@ARGV", "$^", "${^"]
        .iter()
        .any(|mark| program.contains(mark))
    {
        return None;
    }
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut rest = program;
    let mut is_after_operand = false;
    while let Some(c) = rest.chars().next() {
        let word = &rest[..rest.find(|c| !is_word(c)).unwrap_or(rest.len())];
        let after = &rest[c.len_utf8()..];
        (rest, is_after_operand) = match c {
            ' ' | '\t' | '\n' => (after, is_after_operand),
            '\'' | '"' => (quoted(after, c)?, true),
            '/' if !is_after_operand => (flags(quoted(after, c)?)?, true),
            '$' | '@' | '%' if after.starts_with(is_word) => {
                let rest = after.trim_start_matches(is_word);
                (Some(rest).filter(|rest| !rest.starts_with('\''))?, true)
            }
            '$' if after.starts_with(['.', '&', '/', ',', '\\', '#']) => (&after[1..], true),
            '0'..='9' => (after.trim_start_matches(|c: char| c.is_ascii_digit()), true),
            _ if matches!(word, "s" | "tr" | "y" | "m") => {
                let delimiter =
                    rest[word.len()..].chars().next().filter(|c| "/|#!,:~@%{".contains(*c))?;
                let closing = if delimiter == '{' { '}' } else { delimiter };
                let mut rest = quoted(&rest[word.len() + 1..], closing)?;
                if word != "m" {
                    rest = quoted(
                        if delimiter == '{' { rest.strip_prefix('{')? } else { rest },
                        closing,
                    )?;
                }
                (flags(rest)?, true)
            }
            _ if lists(VOCABULARY, word) => (&rest[word.len()..], !lists(BEFORE_PATTERNS, word)),
            '&' if after.starts_with('&') => (&after[1..], false),
            '<' if after.starts_with('>') => (&after[1..], true),
            '<' if !is_after_operand => (after.strip_prefix("STDIN>")?, true),
            '-' if after.starts_with('>') => return None,
            '+' | '-' if after.starts_with(c) => (&after[1..], is_after_operand),
            // Whether a `/` after a brace divides or matches, only perl knows.
            '}' if after.trim_start().starts_with('/') => return None,
            ')' | ']' | '}' => (after, true),
            _ if "([{,;=!~+-*/%.<>?:|".contains(c) => (after, false),
            _ => return None,
        };
    }
    Some(())
}

/// What follows the closing delimiter. Subscripts inside are code, so they must be plain.
fn quoted(text: &str, closing: char) -> Option<&str> {
    let mut characters = text.char_indices();
    let mut is_in_variable = false;
    let mut depth = 0_usize;
    loop {
        let (at, c) = characters.next()?;
        match c {
            '\\' => drop(characters.next()),
            '{' if closing == '}' => depth += 1,
            '}' if depth > 0 => depth -= 1,
            _ if c == closing => return Some(&text[at + 1..]),
            _ => {}
        }
        if matches!(c, '[' | '{') && is_in_variable {
            let subscript = text[at + 1..]
                .trim_start_matches(|c: char| c.is_ascii_digit() || "$_-".contains(c));
            subscript.strip_prefix([']', '}'])?;
        }
        let continues = c.is_ascii_alphanumeric() || "_[]{}->:".contains(c);
        is_in_variable = matches!(c, '$' | '@') || (is_in_variable && continues);
    }
}

/// What follows a pattern's flags, unless `e` makes the replacement code.
fn flags(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| "gimsxrcd".contains(c));
    (!rest.starts_with(|c: char| c.is_ascii_alphabetic())).then_some(rest)
}
