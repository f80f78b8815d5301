//! JUnit XML reports. Test cases are counted, since the totals in attributes are often wrong.

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node};

use super::case::Outcome;
use super::results::is_script_path;
use super::runners::RUNNERS;
use super::tally::{Tally, raise};
use crate::parse::patterns::pattern;

/// The parser recurses, so a report nested without end would overflow the stack.
const MAX_DEPTH: usize = 64;

/// The reports that a build tool writes unasked.
pub struct BuildReports {
    /// One of these marks a module.
    pub build_files: &'static [&'static str],
    /// From a module.
    pub folders: &'static [&'static str],
    /// How many levels of folders lie in those.
    pub depth: usize,
    pub merge: Merge,
}

/// Makes one tally of what was printed and what was reported.
type Merge = fn(Option<Tally>, Result<Option<Tally>>) -> Result<Option<Tally>>;

pub fn build_reports() -> impl Iterator<Item = &'static BuildReports> {
    RUNNERS.iter().filter_map(|runner| runner.build_reports.as_ref())
}

/// Whether `xml` is meant as a JUnit report. A folder of them may hold others, such as
/// `failsafe-summary.xml`.
pub fn is_junit(xml: &str) -> bool {
    let root = pattern!(r"(?s)<!--.*?-->|<([A-Za-z][\w:.-]*)")
        .captures_iter(xml)
        .find_map(|found| found.get(1));
    root.is_none_or(|root| root.as_str().contains("testsuite"))
}

/// Runners copy what tests print into a report, with characters that XML forbids.
fn well_formed(xml: &str) -> Result<String> {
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
    ensure!(!nests_too_deeply(&xml), "its elements nest more than {MAX_DEPTH} deep");
    Ok(xml)
}

/// Hands the root of any XML report to `read`.
pub(super) fn with_document<T>(xml: &str, read: impl FnOnce(Node) -> T) -> Result<T> {
    let xml = well_formed(xml)?;
    let document = Document::parse(&xml).context("it is not well-formed XML")?;
    Ok(read(document.root_element()))
}

pub(super) fn elements<'a, 'input>(
    root: Node<'a, 'input>,
    name: &str,
) -> impl Iterator<Item = Node<'a, 'input>> {
    root.descendants().filter(move |node| node.has_tag_name(name))
}

pub fn read_junit(xml: &str) -> Result<Tally> {
    with_document(xml, count_all)?
}

fn count_all(root: Node) -> Result<Tally> {
    let root_name = root.tag_name().name();
    ensure!(is_suite(&root), "its root is <{root_name}>, not <testsuites> or <testsuite>");
    let mut tally = Tally::default();
    for case in elements(root, "testcase") {
        count(case, &mut tally);
    }
    let members = root.descendants().filter(is_suite).flat_map(|suite| suite.children());
    for problem in members.filter(|node| matches!(node.tag_name().name(), "error" | "failure")) {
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

fn is_suite(node: &Node) -> bool {
    matches!(node.tag_name().name(), "testsuite" | "testsuites")
}

pub(super) fn child<'a, 'input>(node: Node<'a, 'input>, name: &str) -> Option<Node<'a, 'input>> {
    node.children().find(|node| node.has_tag_name(name))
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

    if let Some(problem) = problem
        && !is_todo
    {
        if is_file || problem.attribute("message") == Some("collection failure") {
            raise(&mut tally.broken, 1);
        } else {
            tally.report(&full_name, Outcome::Fail, message(problem));
        }
    } else if child(case, "skipped").is_some()
        || matches!(case.attribute("status"), Some("notrun" | "disabled" | "skipped"))
    {
        tally.report(&full_name, Outcome::Skip, "");
    } else if !is_file {
        tally.report(&full_name, Outcome::Pass, "");
    }
}

fn nests_too_deeply(xml: &str) -> bool {
    let markup = pattern!(
        r"(?s)<!--.*?(?:-->|$)|<!\[CDATA\[.*?(?:\]\]>|$)|<\?.*?(?:\?>|$)",
        r#"|<(?:[^<>"']|"[^<"]*"|'[^<']*')*>"#,
    );
    let mut depth = 0_usize;
    markup.find_iter(xml).any(|tag| {
        match tag.as_str().as_bytes() {
            [_, b'/', ..] => depth = depth.saturating_sub(1),
            [_, b'!' | b'?', ..] | [.., b'/', _] => {}
            _ => depth += 1,
        }
        depth > MAX_DEPTH
    })
}
