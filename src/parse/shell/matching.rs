//! Matching a command against the entries of allow and deny lists.

use super::command::{Command, Effect};
use super::options::is_option;
use super::table::lists;
use super::value::Value;
use super::{programs, runners};

/// Spellings of one option, so that `git push --force` also stands for `git push -f`.
const SYNONYMS: &str = "--force -f\n--recursive -r -R\n--delete -d\n--global -g\n--all -a -A";

impl Command {
    /// Strict, for allow lists: the command begins with exactly these words, and nothing in front
    /// of the program changes what it does.
    pub fn starts_with(&self, pattern: &str) -> bool {
        let pattern = split(pattern);
        let Some((program, arguments)) = pattern.split_first() else {
            return false;
        };
        let is_program = programs::identity(&Value::literal(program)) == self.origin.program;
        let follows = self.words.get(1..).is_some_and(|words| words.starts_with(arguments));
        // A pattern may spell out assignments and wrappers. Inside an altered shell it cannot.
        let is_spelled_out = self.origin.written.starts_with(&pattern)
            && !self.words.is_empty()
            && (!self.origin.is_altered || self.spells_out_prefix(pattern.len()));
        is_spelled_out || (is_program && follows && !self.origin.is_altered)
    }

    /// Generous, for deny lists: the command has these leading words, whatever options, wrappers
    /// and launchers stand between them, and these options anywhere.
    pub fn resembles(&self, pattern: &str) -> bool {
        let pattern = split(pattern);
        let wrappers =
            pattern.iter().take_while(|word| self.origin.wrappers.contains(word)).count();
        if pattern.is_empty() || self.only_rehearses(&pattern) {
            return false;
        } else if wrappers == pattern.len() || self.origin.written.starts_with(&pattern) {
            return true;
        }
        let words = self.values();
        let script = runners::script_and_arguments(runners::innermost(&words));
        let mut commands =
            runners::layers(&words).chain(script).chain(runners::package_binary(&words));
        commands.any(|command| resembles(command, &pattern[wrappers..]))
    }

    /// A rule against `git push` is not one against `git push --dry-run`, unless it says so.
    fn only_rehearses(&self, pattern: &[String]) -> bool {
        let is_push = |words: &[String]| words.windows(2).any(|pair| pair == ["git", "push"]);
        self.effect == Effect::Reads
            && is_push(&self.words)
            && is_push(pattern)
            && !pattern.iter().any(|word| lists("--dry-run -n", word))
    }

    /// Whether the first `length` written words hold everything that was taken off `words`.
    fn spells_out_prefix(&self, length: usize) -> bool {
        let taken_off = self.origin.written.len().saturating_sub(self.words.len());
        taken_off > 0 && length > taken_off
    }
}

fn resembles(command: &[Value], pattern: &[String]) -> bool {
    let (Some((program, arguments)), Some((wanted, pattern))) =
        (command.split_first(), pattern.split_first())
    else {
        return false;
    };
    let arguments: Vec<&str> = arguments.iter().map(|word| word.text.as_str()).collect();
    let (options, mut operands): (Vec<&str>, Vec<&str>) =
        pattern.iter().map(String::as_str).partition(|word| is_option(word));
    let given: Vec<&str> = arguments.iter().copied().take_while(|word| *word != "--").collect();
    // `jj git push` is a `git push`.
    let is_through_jj = wanted == "git" && family(&program.text) == "jj";
    if is_through_jj {
        operands.insert(0, "git");
    }
    (is_through_jj || family(&program.text) == family(wanted))
        && leads(&arguments, &operands)
        && options.iter().all(|option| *option == "--" || has_option(&given, option))
}

/// `pip3` is `pip`, and `python3.12` is `python`.
fn family(program: &str) -> &str {
    let name = runners::tool_name(program);
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        stem @ ("pip" | "python") => stem,
        _ => name,
    }
}

/// Whether the operands begin with `wanted`. A word after an option may be its value, or not.
fn leads(arguments: &[&str], wanted: &[&str]) -> bool {
    let mut wanted = wanted.iter().peekable();
    let mut may_be_value = false;
    for argument in arguments {
        let is_flag = is_option(argument) || argument.starts_with('+');
        if wanted.next_if(|word| *word == argument).is_none() && !is_flag && !may_be_value {
            break;
        }
        may_be_value = is_option(argument) && !argument.contains('=') && *argument != "--";
    }
    wanted.peek().is_none()
}

fn has_option(given: &[&str], wanted: &str) -> bool {
    let is_spelled = |wanted: &str| given.iter().any(|word| spells(word, wanted));
    let is_given = |wanted: &str| {
        let mut synonyms =
            SYNONYMS.lines().filter(|row| lists(row, wanted)).flat_map(|row| row.split(' '));
        is_spelled(wanted) || synonyms.any(is_spelled)
    };
    // Longer words with one dash are options of their own, such as `-delete`.
    let is_cluster = !wanted.starts_with("--") && wanted.len() <= 5;
    is_given(wanted)
        || (is_cluster && wanted.chars().skip(1).all(|letter| is_given(&format!("-{letter}"))))
}

fn spells(word: &str, wanted: &str) -> bool {
    if word.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with(['=', '-']))
    {
        return true;
    }
    match (word.strip_prefix("--"), wanted.strip_prefix("--")) {
        (Some(name), Some(wanted)) => name.len() > 2 && wanted.starts_with(name),
        (None, None) => {
            let letters = word
                .strip_prefix('-')
                .filter(|letters| letters.bytes().all(|byte| byte.is_ascii_alphanumeric()));
            wanted.len() == 2 && letters.is_some_and(|letters| letters.contains(&wanted[1..]))
        }
        _ => false,
    }
}

/// A pattern's words, without their quotes.
fn split(pattern: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    for c in pattern.chars() {
        match quote {
            Some(open) if c == open => quote = None,
            None if c.is_whitespace() => words.extend(word.take()),
            None if matches!(c, '\'' | '"') => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}
