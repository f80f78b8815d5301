//! The commands in a receipt's Verification.

use crate::parse::lists::markdown;
use crate::parse::patterns::pattern;
use crate::parse::shell::{self, Dialect};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Found {
    pub commands: Vec<String>,
    pub unclear: Vec<String>,
}

enum Reading {
    Command,
    Unclear,
    Prose,
}

/// `is_program` says whether a word can be run.
pub fn read(lines: &[String], is_program: &dyn Fn(&str) -> bool) -> Found {
    let text = lines.join("\n").replace("\\\n", "");
    let mut found = Found::default();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if markdown::is_fence(line.trim()) {
            let indent = &line[..line.len() - line.trim_start().len()];
            let body = lines.by_ref().take_while(|line| !markdown::is_fence(line.trim()));
            let body: Vec<&str> =
                body.map(|line| line.strip_prefix(indent).unwrap_or(line)).collect();
            found.add_fence(line.trim().trim_start_matches(['`', '~', ' ']), &body, is_program);
            continue;
        }
        let bare = markdown::after_bullet(line).unwrap_or(line);
        if !bare.contains('`') {
            match (bare.strip_prefix("$ "), reading(bare, is_program)) {
                (Some(command), _) => found.commands.push(command.to_owned()),
                _ if bare.ends_with(['.', ':']) || (has_prose(bare) && !bare.contains(" -")) => {}
                (None, Reading::Command) => found.commands.push(bare.to_owned()),
                (None, Reading::Unclear) if bare.contains(" -") => {
                    found.unclear.push(bare.to_owned())
                }
                (None, _) => {}
            }
            continue;
        }
        // `grep` exits 1 when it rightly finds nothing.
        let may_fail = pattern!(
            r"(?i)`[^`]*\b(?:nothing|no (?:output|match\w*|results?|hits)|(?:be|is) empty|non-?zero|exits? (?:code |with )?[1-9]|(?:should|must) fail)\b[^`]*$"
        );
        for span in bare.split('`').skip(1).step_by(2).map(|span| span.trim_start_matches("$ ")) {
            match reading(span, is_program) {
                Reading::Command if !may_fail.is_match(bare) => {
                    found.commands.push(span.to_owned())
                }
                Reading::Command | Reading::Unclear => found.unclear.push(span.to_owned()),
                Reading::Prose => {}
            }
        }
    }
    found.commands.dedup();
    found
}

/// `script` such that it ends at the first of its statements that fails. `set -e` would let
/// `a && b` and `! a` pass, and would fail `n=$(grep -c x file); [ $n = 0 ]`.
pub fn strict(script: &str) -> String {
    statements(script).join("agnt_status=$?; [ $agnt_status = 0 ] || exit $agnt_status\n")
}

/// The statements whose exit status of 0 does not show that all in them went well.
pub fn lenient(script: &str) -> impl Iterator<Item = String> {
    statements(script).into_iter().filter(|text| shell::may_hide_a_failure(text))
}

/// Each is a line, or as many lines as it needs to be whole.
fn statements(script: &str) -> Vec<String> {
    let parses = |text: &str| shell::analyse(text, Dialect::Bash).is_ok();
    // Only a here-document that is still open swallows a stray parenthesis.
    let is_whole = |text: &str| parses(text) && !parses(&format!("{text})"));
    // A comment, or a line that weighs the status of the one before.
    let goes_on = pattern!(r#"^\s*(?:#|$|(?:(?:if +)?(?:\[\[?|test) +|\w+=)"?\$\?)"#);
    let mut statements: Vec<String> = Vec::new();
    for line in script.lines() {
        match statements.last_mut() {
            Some(last) if !is_whole(last) || goes_on.is_match(line) => {
                *last += &format!("{line}\n")
            }
            _ => statements.push(format!("{line}\n")),
        }
    }
    statements
}

impl Found {
    /// A fence is one script, since a line may count on the `cd` before it.
    fn add_fence(&mut self, language: &str, body: &[&str], is_program: &dyn Fn(&str) -> bool) {
        let prompted: Vec<&str> = body.iter().filter_map(|line| line.strip_prefix("$ ")).collect();
        let script = if prompted.is_empty() { body.join("\n") } else { prompted.join("\n") };
        let Some(first) =
            script.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'))
        else {
            return;
        };
        let is_shell = !prompted.is_empty() || ["sh", "bash", "zsh", "shell"].contains(&language);
        match reading(first, is_program) {
            Reading::Command if language.is_empty() => self.commands.push(script.trim().to_owned()),
            _ if is_shell => self.commands.push(script.trim().to_owned()),
            Reading::Command | Reading::Unclear => self.unclear.push(first.to_owned()),
            Reading::Prose => {}
        }
    }
}

fn reading(text: &str, is_program: &dyn Fn(&str) -> bool) -> Reading {
    let mut words = text
        .trim_start_matches('(')
        .split_whitespace()
        .skip_while(|word| pattern!(r"^[A-Z_]+=").is_match(word));
    let Some(program) = words.next() else {
        return Reading::Prose;
    };
    let is_alone = words.next().is_none();
    let has_option_or_path = text.contains(" -") || text.contains(['/', '&', '|', '"', '\'']);
    if has_prose(text) && !has_option_or_path {
        return Reading::Prose;
    }
    // Alone, `id` or `sum` is a name in the code.
    let needs_no_argument =
        pattern!(r"^(?:make|jest|mocha|rspec|tox|nox|mypy|tsc|phpunit)$|.test$|/");
    let is_runnable = is_program(program)
        || ["cd", "!", "[", "[[", ".", "source", "export", "set"].contains(&program);
    match (is_runnable, is_alone) {
        (true, true) if !needs_no_argument.is_match(program) => Reading::Prose,
        (true, _) => Reading::Command,
        (false, true)
            if program.ends_with(".sh")
                || (needs_no_argument.is_match(program) && !program.contains(['/', '_', '.'])) =>
        {
            Reading::Unclear
        }
        (false, false)
            if [
                "import", "from", "def", "class", "fn", "func", "return", "assert", "const", "let",
            ]
            .contains(&program) =>
        {
            Reading::Prose
        }
        (false, false) if pattern!(r"^[a-z][\w./-]* [^=<>+*]").is_match(text) => Reading::Unclear,
        (false, _) => Reading::Prose,
    }
}

/// "make sure that it builds" starts with a program too.
fn has_prose(text: &str) -> bool {
    let unquoted = pattern!(r#""[^"]*"|'[^']*'"#).replace_all(text, "_");
    pattern!(r" (?:the|that|sure|it|and|with|should|must|will|by|is|are|passes|manually)(?: |$)")
        .is_match(&unquoted)
}

#[cfg(test)]
mod tests {
    use super::Found;

    fn read(text: &str) -> Found {
        let lines: Vec<String> = text.lines().map(str::to_owned).collect();
        super::read(&lines, &|word| ["make", "pytest", "sh", "sum", "test", "grep"].contains(&word))
    }

    #[test]
    fn a_command_is_found_however_it_is_set_off() {
        for text in [
            "pytest -k total",
            "- Run `pytest -k total`; `test_total` and `sum` must pass.",
            "  ```sh\n  pytest -k total\n  ```",
            "```\n$ pytest -k total\n1 passed\n```",
            "```\n$ pytest -k \\\ntotal\n```",
            "1. `$ pytest -k total`",
        ] {
            assert_eq!(
                read(text),
                Found { commands: vec!["pytest -k total".into()], unclear: Vec::new() },
                "{text}"
            );
        }
    }

    #[test]
    fn a_command_need_not_start_with_a_program() {
        for line in [
            "source .venv/bin/activate && pytest",
            "(cd sub && make)",
            "grep -c is value",
            "CI=1 pytest",
        ] {
            assert_eq!(read(&format!("`{line}`")).commands, [line]);
        }
    }

    #[test]
    fn prose_is_no_command() {
        for text in [
            "make sure that it builds",
            "test it by hand",
            "Open `src/cart.py`; `total == 3`.",
            "`test the login`",
            "`import os`",
        ] {
            assert_eq!(read(text), Found::default(), "{text}");
        }
    }

    #[test]
    fn what_may_be_a_command_that_cannot_be_judged_is_kept_apart() {
        for text in [
            "`mytool verify --all`",
            "mytool verify --all",
            "`jest`",
            "`scripts/check.sh`",
            "`grep wrong value` should print nothing",
        ] {
            let found = read(text);
            assert_eq!((found.commands.len(), found.unclear.len()), (0, 1), "{text}");
        }
    }
}
