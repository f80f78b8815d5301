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

const SWITCHES: [&str; 4] = ["--force", "--try", "--no-try", "--known-failures"];

/// `[TEMPLATE] [--template NAME] [--test CMD] [--workflow NAME] [SWITCH]…`, where CMD may go unquoted.
fn parse(arguments: &str) -> Result<(Request, Vec<&str>)> {
    let (mut request, mut switches) = (Request::default(), Vec::new());
    let mut rest = arguments.trim();
    while !rest.is_empty() {
        let (word, after) = rest
            .split_once([' ', '='])
            .map_or((rest, ""), |(word, after)| (word, after.trim_start()));
        let quoted =
            ['"', '\''].into_iter().find_map(|quote| after.strip_prefix(quote)?.split_once(quote));
        let unquoted = match word {
            "--test" => after.split_at(
                SWITCHES
                    .iter()
                    .chain(&["--template", "--workflow"])
                    .filter_map(|flag| after.find(&format!(" {flag}")))
                    .min()
                    .unwrap_or(after.len()),
            ),
            _ => after.split_once(' ').unwrap_or((after, "")),
        };
        let (value, after_value) = quoted.unwrap_or(unquoted);
        let (slot, value, after) = match word {
            _ if SWITCHES.contains(&word) => {
                switches.push(word);
                rest = after;
                continue;
            }
            "--template" => (&mut request.template, value, after_value),
            "--test" => (&mut request.test, value, after_value),
            "--workflow" => (&mut request.workflow, value, after_value),
            _ if word.starts_with('-') => bail!(
                "`/agnt:init` takes `--template NAME`, `--test CMD`, `--workflow NAME`, `--force`, `--no-try` and `--known-failures`, not `{word}`"
            ),
            _ => (&mut request.template, word, after),
        };
        (*slot, rest) = (Some(value.to_owned()), after.trim_start());
    }
    Ok((request, switches))
}
