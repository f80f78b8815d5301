//! The `each` check: one command must pass for every item of a list.

use anyhow::Result;
use indexmap::IndexSet;

use crate::gate::command::Ran;
use crate::gate::{Context, Finding, Update};
use crate::parse::lists::markdown;
use crate::parse::suite::strip_colour;
use crate::project::system::process::Ending;
use crate::report::text::{count, ending};
use crate::rules::run::Outcome;
use crate::rules::workflow::{Check, Exec, ItemSource, Launch};

const MOST_ITEMS: usize = 10_000;

pub fn check(
    context: &Context,
    check: &Check,
    source: &ItemSource,
    exec: &Exec,
    min: usize,
    jobs: usize,
) -> Finding {
    match items(context, check, source, &exec.launch) {
        Ok(items) => check_items(context, check, &items, exec, min, jobs)
            .unwrap_or_else(Finding::of_error)
            .updating([Update::Seen(items)]),
        Err(finding) => *finding,
    }
}

fn check_items(
    context: &Context,
    check: &Check,
    items: &[String],
    exec: &Exec,
    min: usize,
    jobs: usize,
) -> Result<Finding> {
    let may_lack_items = context.memory.late_lists.contains(&check.id.key());
    let listed = count(items.len(), "item");
    if items.len() < min && !may_lack_items {
        return Ok(Finding::failed(format!("the list has {listed}, and needs at least {min}")));
    }
    let mut log = context.log(check)?;
    let results = try_all(context, items, exec, jobs);
    let outcome = |index: usize| {
        results[index].as_ref().map_or(Outcome::Undetermined, |ran| ran.verdict().outcome)
    };
    for (item, ran) in
        items.iter().zip(&results).filter_map(|(item, ran)| Some((item, ran.as_ref()?)))
    {
        log.write(format!("[agnt] {item}: {}\n{}\n", ran.ending, ran.excerpt).as_bytes());
    }
    let open: Vec<usize> =
        (0..items.len()).filter(|index| outcome(*index) != Outcome::Passed).collect();
    let progress = format!("{} of {listed} done", items.len() - open.len());
    let first_failed = open.iter().find(|index| outcome(**index) == Outcome::Failed);
    let finding = match (first_failed, open.first()) {
        (_, None) if may_lack_items => Finding::undetermined(format!(
            "{progress}, but the list may lack items: agnt was stopped before it had read it, and \
             files changed meanwhile"
        ))
        .advise("A person has to see that nothing is left out, and then run `agnt override WHY`."),
        (_, None) => Finding::passed(progress),
        (Some(_), _) => Finding::failed(format!("{progress}; {} to go", open.len())),
        (None, Some(first)) => {
            let why = results[*first].as_ref().and_then(Ran::inconclusive);
            let why = why.unwrap_or_else(|| Finding::undetermined("the gate ran out of time"));
            Finding { summary: format!("{progress}; for the rest, {}", why.summary), ..why }
        }
    };
    let shown = first_failed
        .or(open.first())
        .and_then(|index| Some((&items[*index], results[*index].as_ref()?)));
    Ok(Finding {
        command: Some(exec.command.clone()),
        excerpt: shown
            .filter(|(_, ran)| !ran.excerpt.is_empty())
            .map(|(item, ran)| format!("({item})\n{}", ran.excerpt)),
        log: Some(log.path),
        ..finding.lacking(open.iter().map(|index| items[*index].clone()))
    })
}

/// The items listed now, after every item that was listed before.
pub fn items(
    context: &Context,
    check: &Check,
    source: &ItemSource,
    launch: &Launch,
) -> Result<Vec<String>, Box<Finding>> {
    let listed = match source {
        ItemSource::File(path) => match context.document(path) {
            Ok(text) => parse(&text).into_iter().map(unquoted).collect(),
            Err(_)
                if !context.seen(check).is_empty() && !context.project.root.join(path).exists() =>
            {
                Vec::new()
            }
            Err(finding) => {
                return Err(Box::new(finding.advise("Write the list there, one item a line.")));
            }
        },
        ItemSource::Command(line) => list_by_command(context, line, launch)?,
    };
    // A stored run may hold names as git quoted them.
    let items =
        IndexSet::<_>::from_iter(context.seen(check).into_iter().map(unquoted).chain(listed));
    if items.len() > MOST_ITEMS {
        return Err(Box::new(
            Finding::undetermined(format!("the list has more than {MOST_ITEMS} items"))
                .advise("Split the job into smaller runs."),
        ));
    }
    Ok(items.into_iter().collect())
}

fn list_by_command(
    context: &Context,
    line: &str,
    launch: &Launch,
) -> Result<Vec<String>, Box<Finding>> {
    let listed = context
        .watch
        .job(context.command(line, launch, &context.project.root), launch.timeout)
        .capture();
    match listed.ending {
        Ending::Exited(0) => Ok(listed
            .stdout
            .split(['\n', '\0'])
            .map(|item| unquoted(strip_colour(item).trim().to_owned()))
            .filter(|item| !item.is_empty())
            .collect()),
        // This is how grep says that nothing is left.
        Ending::Exited(1) if listed.stdout.is_empty() && listed.stderr.is_empty() => Ok(Vec::new()),
        other => Err(Box::new(Finding {
            command: Some(line.to_owned()),
            excerpt: Some(ending(&listed.stderr)),
            ..Finding::undetermined(format!("the command that makes the list {other}"))
                .advise("Mend what its output names.")
        })),
    }
}

/// Git prints `café.py` as `"caf\303\251.py"`, which names no file. Without an escape, the quotes
/// are the item's own.
fn unquoted(item: String) -> String {
    let quoted = item
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|text| text.contains('\\'));
    match quoted.and_then(unescaped).map(String::from_utf8) {
        Some(Ok(name)) => name,
        Some(Err(_)) | None => item,
    }
}

/// None if git would not have written this.
fn unescaped(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'), 4)
            }
            [b'\\', escape, ..] => {
                let index = b"abtnvfr\"\\".iter().position(|known| *known == escape)?;
                (b"\x07\x08\t\n\x0b\x0c\r\"\\"[index], 2)
            }
            [b'"' | b'\\', ..] => return None,
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    (!bytes.contains(&0)).then_some(bytes)
}

/// One item a line. Headings, fences and bullets are layout, and so is a first line that ends in a
/// colon.
pub fn parse(text: &str) -> Vec<String> {
    let mut lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !markdown::is_heading(line) && !markdown::is_fence(line))
        .peekable();
    lines.next_if(|title| title.ends_with(':') && markdown::after_bullet(title).is_none());
    let item = |line: &str| {
        let text = markdown::item_text(line);
        let code = text
            .strip_prefix('`')
            .and_then(|rest| rest.strip_suffix('`'))
            .filter(|code| !code.contains('`'));
        code.unwrap_or(text).to_owned()
    };
    lines.map(item).filter(|item| !item.is_empty()).collect()
}

/// An item reaches its command only through the environment, so it is never read as shell.
fn try_all(context: &Context, items: &[String], exec: &Exec, jobs: usize) -> Vec<Option<Ran>> {
    let watch = context.watch;
    let is_over = || (watch.should_stop)() || watch.is_past_deadline();
    crate::project::system::parallel(items, jobs, |_, item| {
        let mut command = context.command(&exec.command, &exec.launch, &context.project.root);
        command.env("AGNT_ITEM", item);
        (!is_over()).then(|| context.watch.execute(command, &exec.launch, None, &mut |_| {}))
    })
}

#[cfg(test)]
mod tests {
    use super::{parse, unquoted};

    #[test]
    fn a_name_that_git_quoted_is_unquoted() {
        assert_eq!(unquoted(r#""caf\303\251 \"a\"\t\\.py""#.to_owned()), "café \"a\"\t\\.py");
    }

    #[test]
    fn other_quotes_belong_to_the_item() {
        for item in [r#""plain""#, r#""C:\dir""#, r#""a\n" or "b""#, r#""\377""#, "\""] {
            assert_eq!(unquoted(item.to_owned()), item);
        }
    }

    #[test]
    fn layout_is_not_part_of_an_item() {
        for list in [
            "a.py\nb c.py\n#12",
            "# Files\n\n- a.py\n- b c.py\n- #12\n",
            "Files to move:\n1. `a.py`\n2) b c.py  \n\n* [x] #12",
            "```\na.py\n\tb c.py\n#12\n```",
        ] {
            assert_eq!(parse(list), ["a.py", "b c.py", "#12"], "{list}");
        }
    }

    #[test]
    fn odd_names_stay_whole() {
        assert_eq!(
            parse("-rf\n[id].tsx\n1.txt\n$(touch x)"),
            ["-rf", "[id].tsx", "1.txt", "$(touch x)"]
        );
    }
}
