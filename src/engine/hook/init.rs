//! `/agnt:init`.

use std::cell::RefCell;

use anyhow::{Result, bail};

use super::Hook;
use crate::engine::setup::{self as init, Caller, Request, Trying};

/// A hook can show nothing before it ends, so the results come together.
pub fn respond(hook: &Hook, arguments: &str, is_person: bool) -> Result<String> {
    let (request, switches) = parse(arguments)?;
    let is_given = |switch: &str| switches.contains(&switch);
    let results = RefCell::new(String::new());
    let trying = Trying {
        watch: hook.watch,
        on_result: &|result| results.borrow_mut().push_str(&format!("{result}\n")),
        excuses: &|_| is_given("--known-failures"),
    };
    let tries =
        !is_given("--no-try") && (is_person || is_given("--try") || is_given("--known-failures"));
    let caller = Caller { is_person, is_in_session: true, trying: tries.then_some(trying) };
    let written =
        init::init(hook.project, Request { force: is_given("--force"), ..request }, &caller)?;
    Ok(results.take() + &written)
}

const FLAGS: [&str; 6] =
    ["--template", "--workflow", "--force", "--try", "--no-try", "--known-failures"];

/// `[TEMPLATE] [--template NAME] [--test CMD] [--workflow NAME] [SWITCH]…`, where CMD may go
/// unquoted.
fn parse(arguments: &str) -> Result<(Request, Vec<&str>)> {
    let mut request = Request::default();
    let mut switches = Vec::new();
    let mut rest = arguments.trim();
    while !rest.is_empty() {
        let (word, after) = rest.split_once([' ', '=']).unwrap_or((rest, ""));
        rest = after.trim_start();
        match word {
            "--template" => request.template = Some(take_value(&mut rest, &[""])),
            "--workflow" => request.workflow = Some(take_value(&mut rest, &[""])),
            "--test" => request.test = Some(take_value(&mut rest, &FLAGS)),
            _ if FLAGS.contains(&word) => switches.push(word),
            _ if word.starts_with('-') => bail!(
                "`/agnt:init` takes `--template NAME`, `--test CMD`, `--workflow NAME`, `--force`, \
                 `--no-try` and `--known-failures`, not `{word}`"
            ),
            _ => request.template = Some(word.to_owned()),
        }
    }
    Ok((request, switches))
}

/// What is in quotes, or else all up to the first space that one of `ends` follows.
fn take_value(rest: &mut &str, ends: &[&str]) -> String {
    let quoted =
        ['"', '\''].into_iter().find_map(|quote| rest.strip_prefix(quote)?.split_once(quote));
    let end = ends.iter().filter_map(|end| rest.find(&format!(" {end}"))).min();
    let (value, after) = quoted.unwrap_or(rest.split_at(end.unwrap_or(rest.len())));
    *rest = after.trim_start();
    value.to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_test_command_may_go_unquoted() {
        let parse = |arguments| {
            let (request, switches) = super::parse(arguments).unwrap();
            let values = [request.template, request.test, request.workflow];
            format!("{}|{}", values.map(Option::unwrap_or_default).join("|"), switches.join(" "))
        };
        assert_eq!(parse("guard --test node --test --force"), "guard|node --test||--force");
        assert_eq!(parse("--test='a --try' --workflow=ship tdd"), "tdd|a --try|ship|");
        assert_eq!(parse(" --try  --template tdd --test make check"), "tdd|make check||--try");
        assert!(super::parse("--fast").is_err());
    }
}
