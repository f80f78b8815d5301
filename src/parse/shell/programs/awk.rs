//! `awk`: redirects, pipes and `system()` inside its program.

use super::Call;
use crate::parse::shell::command::Effect;
use crate::parse::shell::options::Options;
use crate::parse::shell::table::lists;
use crate::parse::shell::value::Value;

const PLAIN: &str = "-F -v -e -i -b -c -P -M --field-separator --assign --source --include --posix \
    --csv --traditional";

pub fn effect(call: &mut Call) -> Effect {
    let (options, mut operands) = Options::leading(
        call.arguments,
        "-F -v -f -e -i --field-separator --assign --source --include",
    );
    let mut programs = options.values("-e --source");
    if let [program, files @ ..] = operands
        && programs.is_empty()
    {
        programs.push(program.clone());
        operands = files;
    }
    let libraries = options.values("-i --include");
    if !options.has_only(PLAIN) || libraries.iter().any(|library| library.text != "inplace") {
        return Effect::Opaque;
    }
    if !libraries.is_empty() {
        call.edits(
            &operands.iter().filter(|word| !word.text.contains('=')).collect::<Vec<_>>(),
            None,
        );
    }
    for program in &programs {
        let Some(outputs) = call.script(program).as_deref().and_then(outputs) else {
            return Effect::Opaque;
        };
        for (index, output) in outputs.into_iter().enumerate() {
            match output {
                Some(path) if index < 64 && !program.is_unknown() => {
                    call.output(&Value::literal(path))
                }
                _ => call.unknown("the files that its program writes"),
            }
        }
    }
    if libraries.is_empty() { Effect::Reads } else { Effect::WritesFiles }
}

/// Where the program prints to, each `None` if it is computed. `None` in all if it runs commands.
fn outputs(program: &str) -> Option<Vec<Option<String>>> {
    let mut outputs = Vec::new();
    let mut rest = program;
    // For each open parenthesis, whether it is a condition, after which a statement starts.
    let mut open = Vec::new();
    // Within a `print`, how many parentheses were open at its start. Only there is `>` a redirect.
    let mut printing = None;
    let mut is_after_operand = false;
    let mut previous = "";
    while let Some(c) = rest.chars().next() {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let length = match c {
            '"' => literal_length(rest, '"')?,
            '/' if !is_after_operand => literal_length(rest, '/')?,
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '\\' if rest.starts_with("\\\n") => 2,
            '|' | '+' | '-' | '&' if rest[1..].starts_with(c) => 2,
            // Digits end at a letter: `1system("x")` is two operands.
            _ if c.is_ascii_digit() => 1,
            _ if is_word(c) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ => c.len_utf8(),
        };
        let (token, tail) = rest.split_at(length);
        rest = tail;
        if matches!(c, ' ' | '\t' | '#' | '\\') {
            continue;
        }
        let mut ends_condition = false;
        match token {
            "|" | "@" | "system" => return None,
            "print" | "printf" => printing = Some(open.len()),
            "\n" if lists(", && || ? :", previous) => continue,
            ";" | "}" | "\n" if printing.is_some_and(|depth| open.len() <= depth) => {
                printing = None
            }
            "(" => open.push(lists("if while for", previous)),
            ")" => ends_condition = open.pop()?,
            ">" if printing == Some(open.len()) => {
                rest = rest.trim_start_matches(['>', ' ']);
                outputs.push(lone_string(rest));
            }
            _ => {}
        }
        let is_keyword = lists("print printf return else do in case", token);
        let is_operand =
            is_word(c) || matches!(c, '"' | ')' | ']' | '.') || (length > 1 && "/+-".contains(c));
        is_after_operand = is_operand && !is_keyword && !ends_condition;
        previous = token;
    }
    Some(outputs)
}

/// The length of the string or regex with which `text` starts.
fn literal_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    let mut is_in_bracket = false;
    loop {
        match characters.next()? {
            (_, '\\') => drop(characters.next()),
            (_, '\n') => return None,
            (_, '[') if quote == '/' => is_in_bracket = true,
            (_, ']') => is_in_bracket = false,
            (at, c) if c == quote && !is_in_bracket => return Some(at + 1),
            _ => {}
        }
    }
}

/// The string with which `text` starts, if the statement ends after it.
fn lone_string(text: &str) -> Option<String> {
    let (path, rest) = text.strip_prefix('"')?.split_once('"')?;
    let is_alone = rest.trim_start_matches(' ').starts_with([';', '}', '\n']);
    (is_alone && !path.contains('\\')).then(|| path.to_owned())
}
