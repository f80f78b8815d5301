//! JUnit XML reports. Test cases are counted, since the totals in attributes are often wrong.

use quick_xml::events::Event;
use roxmltree::{Document, Node};

use super::case::Outcome;
use super::results::is_script_path;
use super::tally::{Tally, raise};
use crate::parse::patterns::pattern;

/// The parser recurses, so a report nested without end would overflow the stack.
const MAX_DEPTH: usize = 64;

/// Whether `xml` is meant as a JUnit report. A folder of them may hold others, such as `failsafe-summary.xml`.
pub fn is_junit(xml: &str) -> bool {
    let root = pattern!(r"(?s)<!--.*?-->|<([A-Za-z][\w:.-]*)")
        .captures_iter(xml)
        .find_map(|found| found.get(1));
    root.is_none_or(|root| root.as_str().contains("testsuite"))
}

/// Runners copy what tests print into a report, with characters that XML forbids.
fn well_formed(xml: &str) -> Result<String, String> {
    let escapes = pattern!(r"&#(?:0*27|x0*1[bB]);").replace_all(xml, "\x1b");
    let colourless = pattern!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(&escapes, "");
    let forbidden = pattern!(
        r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{feff}\x{fffe}\x{ffff}]",
        r"|&#0*(?:[0-8]|1[124-9]|2[0-9]|3[01]);|&#x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]);",
    );
    let plain = forbidden.replace_all(&colourless, "");
    // Without its DOCTYPE, a report has no entities that could expand without end.
    let doctype = pattern!(r"(?s)^((?:\s|<\?.*?\?>|<!--.*?-->)*)<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>");
    let xml = doctype.replace(&plain, "$1").trim_start().to_owned();
    if nests_too_deeply(&xml) {
        return Err(format!("its elements nest more than {MAX_DEPTH} deep"));
    }
    Ok(xml)
}

/// Hands the root of any XML report to `read`.
pub fn with_document<T>(
    xml: &str,
    read: impl FnOnce(Node) -> Result<T, String>,
) -> Result<T, String> {
    let xml = well_formed(xml)?;
    let document =
        Document::parse(&xml).map_err(|error| format!("it is not well-formed XML: {error}"))?;
    read(document.root_element())
}

pub fn read_junit(xml: &str) -> Result<Tally, String> {
    with_document(xml, count_all)
}

fn count_all(root: Node) -> Result<Tally, String> {
    let root_name = root.tag_name().name();
    if !matches!(root_name, "testsuites" | "testsuite") {
        return Err(format!("its root is <{root_name}>, not <testsuites> or <testsuite>"));
    }
    let mut tally = Tally::default();
    for case in root.descendants().filter(|node| is(node, "testcase")) {
        count(case, &mut tally);
    }
    let suites = root.descendants().filter(|node| is(node, "testsuite") || is(node, "testsuites"));
    for problem in suites
        .flat_map(|suite| suite.children())
        .filter(|node| is(node, "error") || is(node, "failure"))
    {
        raise(&mut tally.broken, 1);
        let reason = message(problem).lines().next().unwrap_or("no reason is given");
        tally.trouble(&format!("a suite failed outside its tests ({reason})"));
    }
    Ok(tally)
}

fn message<'a>(problem: Node<'a, '_>) -> &'a str {
    let places = [problem.attribute("message"), problem.text(), problem.attribute("type")];
    places.into_iter().flatten().map(str::trim).find(|text| !text.is_empty()).unwrap_or_default()
}

fn is(node: &Node, name: &str) -> bool {
    node.tag_name().name() == name
}

pub fn child<'a, 'input>(node: Node<'a, 'input>, name: &str) -> Option<Node<'a, 'input>> {
    node.children().find(|node| is(node, name))
}

fn count(case: Node, tally: &mut Tally) {
    // Gradle writes a JUnit 5 test as `adds()`.
    let name = case.attribute("name").unwrap_or_default();
    let name = name.strip_suffix("()").filter(|method| !method.contains(' ')).unwrap_or(name);
    let class = case.attribute("classname").unwrap_or_default();
    // Node and Vitest write a case for a file that has no tests or does not load.
    let is_file = is_script_path(name) && (class == name || class == "test");
    let problem = child(case, "failure").or_else(|| child(case, "error"));
    // A todo test that throws has both a failure and this mark.
    let is_todo = child(case, "skipped").is_some_and(|mark| mark.attribute("type") == Some("todo"));
    let full_name =
        if class.is_empty() || class == name { name.to_owned() } else { format!("{class}.{name}") };

    if let Some(problem) = problem.filter(|_| !is_todo) {
        if is_file || problem.attribute("message") == Some("collection failure") {
            raise(&mut tally.broken, 1);
        } else {
            tally.fail(&full_name);
            tally.cases.fail(&full_name, message(problem));
        }
    } else if child(case, "skipped").is_some()
        || matches!(case.attribute("status"), Some("notrun" | "disabled" | "skipped"))
    {
        raise(&mut tally.skipped, 1);
        tally.cases.record(&full_name, Outcome::Skip);
    } else if !is_file {
        raise(&mut tally.passed, 1);
        tally.cases.record(&full_name, Outcome::Pass);
    }
}

fn nests_too_deeply(xml: &str) -> bool {
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(xml), 0_usize);
    while depth <= MAX_DEPTH {
        match reader.read_event() {
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            Ok(Event::Eof) | Err(_) => return false,
            Ok(_) => {}
        }
    }
    true
}
