//! JUnit XML reports. Test cases are counted, since the totals in attributes are often wrong.

use roxmltree::{Document, Node};

use super::case::Outcome;
use super::results::is_script_path;
use super::tally::{Tally, raise};

/// The parser recurses, so a report nested without end would overflow the stack.
const MAX_DEPTH: usize = 64;

pub fn read_junit(xml: &str) -> Result<Tally, String> {
    if nests_too_deeply(xml) {
        return Err(format!("its elements nest more than {MAX_DEPTH} deep"));
    }
    let document = Document::parse(xml.trim_start_matches('\u{feff}').trim_start())
        .map_err(|error| format!("it is not well-formed XML: {error}"))?;
    let root = document.root_element();
    let root_name = root.tag_name().name();
    if !matches!(root_name, "testsuites" | "testsuite") {
        return Err(format!("its root is <{root_name}>, not <testsuites> or <testsuite>"));
    }
    let mut tally = Tally::default();
    for case in root.descendants().filter(|node| is(node, "testcase")) {
        count(case, &mut tally);
    }
    Ok(tally)
}

fn is(node: &Node, name: &str) -> bool {
    node.tag_name().name() == name
}

fn count(case: Node, tally: &mut Tally) {
    let child = |name| case.children().find(|node| is(node, name));
    let name = case.attribute("name").unwrap_or_default();
    let class = case.attribute("classname").unwrap_or_default();
    // Node and Vitest write a case for a file that has no tests or does not load.
    let is_file = is_script_path(name) && (class == name || class == "test");
    let problem = child("failure").or_else(|| child("error"));
    // A todo test that throws has both a failure and this mark.
    let is_todo = child("skipped").is_some_and(|mark| mark.attribute("type") == Some("todo"));
    let full_name = if class.is_empty() || class == name { name.to_owned() } else { format!("{class}.{name}") };

    if let Some(problem) = problem.filter(|_| !is_todo) {
        if is_file || problem.attribute("message") == Some("collection failure") {
            raise(&mut tally.broken, 1);
        } else {
            tally.fail(&full_name);
            tally.cases.fail(&full_name, problem.attribute("message").unwrap_or_default());
        }
    } else if child("skipped").is_some() || matches!(case.attribute("status"), Some("notrun" | "disabled" | "skipped"))
    {
        raise(&mut tally.skipped, 1);
        tally.cases.record(&full_name, Outcome::Skip);
    } else if !is_file {
        raise(&mut tally.passed, 1);
        tally.cases.record(&full_name, Outcome::Pass);
    }
}

fn nests_too_deeply(xml: &str) -> bool {
    let mut depth = 0_usize;
    let mut rest = xml;
    while let Some((_, tag)) = rest.split_once('<') {
        let opaque = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")]
            .into_iter()
            .find_map(|(start, end)| Some((tag.strip_prefix(start)?, end)));
        if let Some((content, end)) = opaque {
            rest = content.split_once(end).map_or("", |(_, after)| after);
            continue;
        }
        let Some(end) = end_of_tag(tag) else {
            return false;
        };
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag[..end].ends_with('/') {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            return true;
        }
        rest = &tag[end..];
    }
    false
}

fn end_of_tag(tag: &str) -> Option<usize> {
    let mut quote = None;
    tag.bytes().position(|byte| {
        match quote {
            None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
            Some(open) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && byte == b'>'
    })
}
