//! Adds agnt's hooks to the text of a settings file, and takes them out again.
//!
//! Only bytes are inserted and cut, so all else stays as its author laid it out. An entry that goes
//! into an empty `{}` or `[]` hugs the bracket, which is how removal tells a container that was
//! there before from one that agnt made.

use anyhow::{Result, anyhow, bail};

use jsonc_parser::ast::{ObjectProp, Value as Node};
use jsonc_parser::common::{Range, Ranged};
use serde_json::{Map, Value, json};

use crate::parse::jsonc::JSON_WITH_COMMENTS;
use crate::report::text::one_line;

/// Whether a hook's command is one that this installation wrote.
pub type IsOwn<'a> = &'a dyn Fn(&str) -> bool;

pub fn value(text: &str) -> Result<Value> {
    match split_mark(text).1 {
        body if body.trim().is_empty() => Ok(json!({})),
        body => parse(body)
            .and_then(|_| Ok(jsonc_parser::parse_to_serde_value(body, &JSON_WITH_COMMENTS)?)),
    }
}

/// The value of `hooks` that holds only these entries.
pub fn lists(entries: &Map<String, Value>) -> Value {
    entries.iter().map(|(event, entry)| (event, json!([entry]))).collect()
}

/// Appends one entry to the list of each event.
pub fn add(text: &str, entries: &Map<String, Value>) -> Result<String> {
    let (mark, body) = split_mark(text);
    let mut body = body.to_owned();
    if property(&parse(&body)?, "hooks").is_none() {
        return Ok(mark.to_owned() + &append(&body, &parse(&body)?, Some("hooks"), &lists(entries)));
    }
    for (event, entry) in entries {
        let root = parse(&body)?;
        let Some(hooks @ Node::Object(_)) = property(&root, "hooks").map(|hooks| &hooks.value)
        else {
            bail!("`hooks` is not an object");
        };
        body = match property(hooks, event).map(|list| &list.value) {
            None => append(&body, hooks, Some(event), &json!([entry])),
            Some(list @ Node::Array(_)) => append(&body, list, None, entry),
            Some(_) => bail!("`hooks.{event}` is not a list"),
        };
    }
    Ok(mark.to_owned() + &body)
}

/// None if the file holds nothing but what agnt wrote.
pub fn remove(text: &str, is_own: IsOwn) -> Result<Option<String>> {
    let (mark, body) = split_mark(text);
    let mut body = body.to_owned();
    loop {
        let root = parse(&body)?;
        let Some(hooks) = property(&root, "hooks") else {
            break;
        };
        let is_whole = is_all_own(&body, &hooks.value, is_own);
        let keys = root
            .as_object()
            .into_iter()
            .flat_map(|root| &root.properties)
            .map(|key| key.name.as_str());
        let is_alone = matches!(keys.collect::<Vec<_>>()[..], ["hooks"] | ["hooks", "version"]);
        if is_whole
            && is_alone
            && is_laid_out_by_agnt(&body, &root)
            && root.text(&body) == body.trim()
        {
            return Ok(None);
        }
        let found = if is_whole {
            Some((&root, hooks.range))
        } else {
            last_own(&body, &hooks.value, is_own)
        };
        match found {
            Some((container, member)) => body = cut(&body, container, member),
            None => break,
        }
    }
    Ok(Some(mark.to_owned() + &body))
}

fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches('\u{feff}').len())
}

fn parse(text: &str) -> Result<Node<'_>> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &JSON_WITH_COMMENTS);
    match parsed
        .map_err(|error| anyhow!("it is not valid JSON: {}", one_line(&error.to_string(), 200)))?
        .value
    {
        Some(root @ Node::Object(_)) => Ok(root),
        _ => bail!("it does not hold a JSON object"),
    }
}

/// Of a repeated key, hosts read the last.
fn property<'a>(object: &'a Node<'a>, name: &str) -> Option<&'a ObjectProp<'a>> {
    object.as_object()?.properties.iter().rfind(|property| property.name.as_str() == name)
}

fn members<'a>(container: &'a Node<'a>) -> Vec<(Range, &'a Node<'a>)> {
    match container {
        Node::Object(object) => {
            object.properties.iter().map(|property| (property.range, &property.value)).collect()
        }
        Node::Array(array) => {
            array.elements.iter().map(|element| (element.range(), element)).collect()
        }
        _ => Vec::new(),
    }
}

fn is_all_own(text: &str, node: &Node, is_own: IsOwn) -> bool {
    if let Some(Node::StringLit(command)) = property(node, "command").map(|command| &command.value)
    {
        return is_own(&command.value);
    }
    if let Some(handlers) = property(node, "hooks") {
        let handlers = members(&handlers.value);
        return !handlers.is_empty()
            && handlers.iter().all(|(_, handler)| is_all_own(text, handler, is_own));
    }
    is_laid_out_by_agnt(text, node)
        && members(node).iter().all(|(_, member)| is_all_own(text, member, is_own))
}

/// It has members, the first does not hug the bracket, and nobody has put a comment between them.
fn is_laid_out_by_agnt(text: &str, container: &Node) -> bool {
    let members = members(container);
    let ends = [container.start()].into_iter().chain(members.iter().map(|(range, _)| range.end));
    let starts = members.iter().map(|(range, _)| range.start).chain([container.end()]);
    members.first().is_some_and(|(first, _)| first.start > container.start() + 1)
        && !ends.zip(starts).any(|(end, start)| text[end..start].contains('/'))
}

/// The last goes first, so that each cut undoes one insertion.
fn last_own<'a>(
    text: &str,
    container: &'a Node<'a>,
    is_own: IsOwn,
) -> Option<(&'a Node<'a>, Range)> {
    members(container).into_iter().rev().find_map(|(range, member)| {
        match is_all_own(text, member, is_own) {
            true => Some((container, range)),
            false => last_own(text, member, is_own),
        }
    })
}

fn append(text: &str, container: &Node, key: Option<&str>, value: &Value) -> String {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let step = text.lines().map(indentation).find(|step| !step.is_empty()).unwrap_or("  ");
    let line_of = |at: usize| &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..];
    let outer = indentation(line_of(container.start()));
    let last = members(container).pop();
    let indent = match last {
        Some((last, _)) if text[container.start()..last.start].contains('\n') => {
            indentation(line_of(last.start)).to_owned()
        }
        Some(_) => format!("{outer}{step}"),
        None => outer.to_owned(),
    };
    let line = |line: &str| step.repeat(indentation(line).len() / 2) + line.trim_start();
    let lines: Vec<String> = format!("{value:#}").lines().map(line).collect();
    let member = key.map_or(String::new(), |key| format!("\"{key}\": "))
        + &lines.join(&format!("{newline}{indent}"));
    let mut text = text.to_owned();
    let Some((last, _)) = last else {
        text.insert_str(container.start() + 1, &member);
        return text;
    };
    // After any comment, which belongs to what it follows.
    let end = text[..container.end() - 1].trim_end().len();
    match comma_after(&text, last.end) {
        Some(_) => text.insert_str(end, &format!("{newline}{indent}{member},")),
        None => {
            text.insert_str(end, &format!("{newline}{indent}{member}"));
            text.insert(last.end, ',');
        }
    }
    text
}

fn cut(text: &str, container: &Node, member: Range) -> String {
    let previous = members(container)
        .into_iter()
        .map(|(range, _)| range.end)
        .rfind(|end| *end <= member.start);
    let comma = comma_after(text, member.end).or_else(|| comma_after(text, previous?));
    let gap = &text[previous.unwrap_or(container.start())..member.start];
    let rest_of_line =
        text[member.end..].lines().next().unwrap_or_default().trim_start_matches(',');
    // Joining the lines would comment out whatever follows on this one.
    let keeps_line = gap.trim_end().lines().last().is_some_and(|line| line.contains("//"))
        && !rest_of_line.trim().is_empty();
    let start = if keeps_line { member.start } else { text[..member.start].trim_end().len() };
    let is_kept = |at: &usize| !(start..member.end).contains(at) && Some(*at) != comma;
    text.char_indices().filter(|(at, _)| is_kept(at)).map(|(_, character)| character).collect()
}

fn comma_after(text: &str, at: usize) -> Option<usize> {
    let mut rest = text[at..].trim_start();
    while let Some(comment) = rest.strip_prefix('/') {
        let end = if comment.starts_with('*') { "*/" } else { "\n" };
        rest = comment[1..].split_once(end)?.1.trim_start();
    }
    rest.starts_with(',').then(|| text.len() - rest.len())
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
