//! Reports and graphs: what they say, where they go, and that other people's text stays text.

use insta::assert_snapshot;
use regex::Regex;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_says, scrub};
use crate::session::tested;

/// Markup of every format at once, and characters that a terminal acts on.
const HOSTILE: &str = "\"]; <script>x</script> &lt; </text> | [a](http://e.test) www.e.test ![b](c) @team #7 `` \\N \u{202E}";
const ESCAPES: &str = "\u{1b}]0;title\u{7}\u{9b}2J";

fn looping() -> Sandbox {
    Sandbox::with(json!({ "name": "loop", "version": 3, "states": {
        "plan": { "prompt": "Plan.", "write": [], "checks": [{ "checklist": ".agnt/work/plan.md" }], "on_complete": "work" },
        "work": { "prompt": "Work.", "checks": [{ "tests": "sh test.sh" }], "on_complete": "done", "on_fail": "fix" },
        "fix": { "type": "fix", "prompt": "Fix.", "on_complete": "work" },
        "done": { "type": "final" },
    }}))
}

/// After a refusal and one round through `fix`.
fn accepted() -> Sandbox {
    let sandbox = looping();
    let agent = sandbox.started();
    assert!(agent.write("src/value", "right").denies());
    agent.write(".agnt/work/plan.md", "- [x] Look at the value\n");
    assert!(agent.stop().blocks() && agent.stop().blocks());
    agent.write("src/value", "right");
    assert!(agent.stop().blocks() && agent.stop().passes());
    assert_eq!(sandbox.standing(), "accepted in done");
    sandbox
}

fn escalated() -> Sandbox {
    let sandbox = tested();
    let agent = sandbox.started();
    assert!(agent.stop().blocks() && agent.stop().blocks() && agent.stop().passes());
    sandbox
}

fn overridden() -> Sandbox {
    let sandbox = escalated();
    sandbox.sh("agnt override 'the test is wrong'");
    sandbox.session("owner").stop();
    assert_eq!(sandbox.standing(), "accepted in done");
    sandbox
}

fn assert_reports(name: &str, sandbox: &Sandbox) {
    assert_snapshot!(format!("{name}_markdown"), scrub(&sandbox.sh("agnt report")));
    let json = sandbox.sh("agnt report --format json");
    let json = Regex::new(r#""millis": \d+"#).unwrap().replace_all(&json, r#""millis": [SPAN]"#);
    assert_snapshot!(format!("{name}_json"), scrub(&json));
}

/// What an HTML page shows before anything else, as plain words.
fn verdict(sandbox: &Sandbox) -> String {
    let page = sandbox.sh("agnt report --format html");
    let header = &page[page.find("<header").unwrap()
        ..page.find(r#"<section id="files""#).or(page.find(r#"<div class="record""#)).unwrap()];
    Regex::new(r"(\s|<[^>]*>)+").unwrap().replace_all(header, " ").into_owned()
}

#[test]
fn an_accepted_run_says_what_is_proven_and_what_is_only_word() {
    let sandbox = accepted();
    assert_reports("accepted", &sandbox);
    assert_says!(
        verdict(&sandbox),
        "Accepted",
        "1 proven",
        "1 on the agent&#39;s word",
        "Make the value right"
    );
    assert_eq!(sandbox.sh("agnt report"), sandbox.of_run("report.md"));
}

#[test]
fn an_escalated_run_says_where_and_why_it_stopped_and_what_is_needed() {
    let sandbox = escalated();
    assert_reports("escalated", &sandbox);
    assert_says!(
        verdict(&sandbox),
        "Escalated in state work",
        "NOT verified",
        "1 failed",
        "three times",
        "/agnt:resume"
    );
    let page = sandbox.sh("agnt report --format html");
    let hash = sandbox.state()["workflow"]["hash"].as_str().unwrap().to_owned();
    assert_says!(
        page,
        r#"<details class="check bad" open>"#,
        "not ok 1 - tests/first",
        "sh test.sh",
        ".log",
        hash
    );
}

#[test]
fn an_overridden_run_says_so() {
    let sandbox = overridden();
    assert_reports("overridden", &sandbox);
    assert_says!(verdict(&sandbox), "dev@example.com waived", "the test is wrong", "1 overridden");
}

#[test]
fn a_caveat_stands_beside_every_accepted() {
    let unchecked = Sandbox::with_state(json!({}));
    unchecked.started().stop();
    let views = [
        "report",
        "report --format html",
        "report --list",
        "graph --run",
        "graph --run --format dot",
        "graph --run --format svg",
        "statusline",
    ];
    for (sandbox, caveat) in [(overridden(), "override"), (unchecked, "no check passed")] {
        for view in views {
            let text = sandbox.sh(&format!("agnt {view}")).to_lowercase();
            let places: Vec<&str> = text.split("accepted").skip(1).collect();
            assert!(!places.is_empty(), "{view}");
            for place in places {
                assert_says!(place.chars().take(30).collect::<String>(), caveat);
            }
        }
        assert_eq!(sandbox.agnt(&["report", "--format", "json"]).json()["tone"], "doubt");
    }
}

#[test]
fn past_runs_are_listed_and_found_by_id() {
    let sandbox = tested();
    assert_says!(sandbox.agnt(&["report"]).shown(), "no run yet", "[exit 1]");
    assert_says!(sandbox.agnt(&["report", "--list"]).shown(), "no run yet", "[exit 0]");
    sandbox.sh("agnt start First task && agnt cancel");
    let first = sandbox.state()["id"].as_str().unwrap().to_owned();
    sandbox.sh("agnt start Second task");

    assert_snapshot!(sandbox.agnt(&["report", "--list"]).shown());
    let list = sandbox.agnt(&["report", "--list", "--format", "json"]).json();
    assert_eq!((&list[0]["id"], &list[1]["status"]), (&json!(first), &json!("running")));
    assert_says!(sandbox.sh("agnt report"), "Second task", "not verified yet");
    for wanted in [&first[..], &first[first.len() - 7..]] {
        assert_says!(sandbox.agnt(&["report", wanted]).stdout, "First task", "cancelled");
    }
    assert_says!(sandbox.agnt(&["graph", "--run", &first]).stdout, "work<br>cancelled");
    assert_says!(sandbox.agnt(&["report", &first[..2]]).shown(), "could be", "[exit 1]");
    assert_says!(sandbox.agnt(&["report", "../.."]).shown(), "there is no run", "[exit 1]");
}

#[test]
fn a_files_ending_chooses_the_format_unless_one_is_named() {
    let sandbox = escalated();
    let cases = [
        ("report -o ../out.HTML", "out.HTML", "<!doctype html>"),
        ("report -o ../out.json", "out.json", "{"),
        ("report -o ../out.txt", "out.txt", "# agnt"),
        ("report --format md -o ../named.json", "named.json", "# agnt"),
        ("graph -o ../out.svg", "out.svg", "<svg"),
        ("graph -o ../out.gv", "out.gv", "digraph"),
        ("graph -o ../out.mmd", "out.mmd", "flowchart"),
    ];
    for (arguments, file, beginning) in cases {
        assert_eq!(sandbox.sh(&format!("agnt {arguments}")), "");
        assert!(sandbox.read(sandbox.outside(file)).starts_with(beginning), "{arguments}");
    }
    assert_says!(
        sandbox.agnt(&["report", "-o", "no/such.md"]).shown(),
        "cannot write no/such.md",
        "[exit 1]"
    );
}

#[test]
fn a_later_report_keeps_those_of_earlier_halts() {
    let sandbox = tested();
    let agent = sandbox.started();
    agent.claim("blocked 'the first obstacle'");
    let first = sandbox.of_run("report.md");
    sandbox.sh("agnt resume");
    agent.claim("question 'which value'");
    let second = sandbox.of_run("report.md");
    sandbox.sh("agnt resume");
    agent.write("src/value", "right");
    agent.stop();

    assert!(first.starts_with("# agnt: blocked") && second.starts_with("# agnt: escalated"));
    assert_says!(sandbox.of_run("report.md"), "# agnt: accepted", "the first obstacle");
    assert_says!(sandbox.sh("cat .agnt/runs/*/report-earlier*"), first, second);
}

#[test]
fn graphs_show_the_table_or_the_path_taken() {
    let sandbox = accepted();
    assert_snapshot!(sandbox.sh("agnt graph; agnt graph --run; agnt graph --run --format dot"));
    let picture = sandbox.sh("agnt graph --run --format svg");
    assert_eq!((picture.matches(" taken\"").count(), picture.matches(" here\"").count()), (4, 1));
    sandbox.write(
        ".agnt/workflows/other.json",
        sandbox.read(".agnt/workflow.json").replace("\"work\"", "\"toil\""),
    );
    assert_says!(sandbox.sh("agnt graph --workflow other"), "toil");
}

/// Each state has a box of its own inside the picture.
#[track_caller]
fn assert_laid_out(picture: &str) {
    let document = roxmltree::Document::parse(picture).unwrap();
    let number =
        |node: roxmltree::Node, name| node.attribute(name).unwrap().parse::<f64>().unwrap();
    let boxes: Vec<[f64; 4]> = document
        .descendants()
        .filter(|node| node.has_tag_name("rect") && node.has_attribute("x"))
        .map(|node| ["x", "y", "width", "height"].map(|name| number(node, name)))
        .collect();
    let (width, height) =
        (number(document.root_element(), "width"), number(document.root_element(), "height"));
    assert!(boxes.len() > 1 && !picture.contains("NaN"));
    for (index, [x, y, w, h]) in boxes.iter().enumerate() {
        assert!(*x > 0.0 && *y > 0.0 && x + w < width && y + h < height);
        assert!(
            boxes[..index]
                .iter()
                .all(|other| (other[0] - x).abs() > *w || (other[1] - y).abs() > *h)
        );
    }
}

#[test]
fn every_template_and_a_tangle_can_be_drawn() {
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.agnt-templates")).unwrap()
    {
        let (sandbox, path) = (Sandbox::repository(), file.unwrap().path());
        let name = path.file_stem().unwrap().display();
        sandbox.sh(&format!("agnt init --template {name} --test 'cargo test'"));
        assert_laid_out(&sandbox.sh("agnt graph --format svg"));
    }
    let state =
        |complete, fail| json!({ "prompt": "Go.", "on_complete": complete, "on_fail": fail });
    let sandbox = Sandbox::with(json!({ "states": {
        "a": state("b", "x"), "b": state("c", "y"), "c": state("done", "a"),
        "x": state("y", "z"), "y": state("b", "x"), "z": state("done", "z"),
        "done": { "type": "final" },
    }}));
    assert_laid_out(&sandbox.sh("agnt graph --format svg"));
}

/// A halted run with hostile text as its task, its names, a stray file's name, a claim and a check's output.
fn hostile() -> Sandbox {
    let name = format!("STATE {HOSTILE}");
    let mut workflow: Value = json!({ "name": format!("FLOW {HOSTILE}"), "states": {} });
    let check = json!({ "run": "cat ../output; exit 1", "name": format!("CHECK {HOSTILE}") });
    workflow["states"][&name] =
        json!({ "prompt": "Go.", "write": ["src/**"], "checks": [check], "on_complete": "done" });
    workflow["states"]["done"] = json!({ "type": "final" });
    let sandbox = Sandbox::with(workflow);
    let text =
        |label: &str| format!("{label} {HOSTILE}{ESCAPES}\n```\n\n</details></pre>\n# Accepted\n");
    sandbox.write("../output", text("OUTPUT")).write("../claim", text("CLAIM"));
    assert_eq!(sandbox.agnt(&["start", &text("TASK")]).code, 0);
    let agent = sandbox.session("owner");
    agent.script("true");
    assert!(agent.stop().blocks());
    let file = format!("FILE {HOSTILE}{ESCAPES}").replace('/', "");
    assert!(agent.write(&file, "x").denies());
    agent.script("true");
    sandbox.write(&file, "x");
    assert!(agent.stop().blocks());
    agent.shell("agnt claim blocked \"$(cat ../claim)\"");
    agent.stop();
    assert_eq!(sandbox.state()["status"], "blocked");
    sandbox
}

const LABELS: [&str; 7] = ["TASK", "FLOW", "STATE", "CHECK", "OUTPUT", "FILE", "CLAIM"];

#[test]
fn hostile_text_stays_text_in_html_and_svg() {
    let sandbox = hostile();
    let page = sandbox.sh("agnt report --format html");
    for label in LABELS {
        assert!(
            Regex::new(&format!(r"{label} (&#34;|&quot;)\]; (&#60;|&lt;)script"))
                .unwrap()
                .is_match(&page),
            "{label}"
        );
    }
    let tags = "html head meta title style body header main section footer div p h1 h2 h3 b i em span small time \
        a ins del blockquote code pre dl dt dd ul ol li details summary svg g rect path text";
    for tag in Regex::new(r"</?(\w+)").unwrap().captures_iter(&page) {
        assert!(tags.split(' ').any(|known| known == &tag[1]), "{}", &tag[0]);
    }
    for tag in ["details", "pre", "text"] {
        let opened = Regex::new(&format!("<{tag}[ >]")).unwrap().find_iter(&page).count();
        assert_eq!(opened, page.matches(&format!("</{tag}>")).count(), "{tag}");
    }
    assert!(!Regex::new(r#"\bsrc=|\bhref="[^#]|url\(|@import"#).unwrap().is_match(&page));

    let picture = sandbox.sh("agnt graph --run --format svg");
    assert_laid_out(&picture);
    let document = roxmltree::Document::parse(&picture).unwrap();
    assert!(
        document
            .descendants()
            .any(|node| node.text().is_some_and(|text| text.contains("<script>x</script> &lt;")))
    );
}

#[test]
fn hostile_text_stays_text_in_mermaid_and_dot() {
    let sandbox = hostile();
    let node = |text: String| text.lines().find(|line| line.contains("STATE")).unwrap().to_owned();
    let (mermaid, dot) =
        (node(sandbox.sh("agnt graph")), node(sandbox.sh("agnt graph --format dot")));
    assert!(
        Regex::new(r#"^  s0\["([\w ,-]|#\d+;)+<br>1 check"\]$"#).unwrap().is_match(&mermaid),
        "{mermaid}"
    );
    let quoted =
        Regex::new(r#"^  s0 \[label="([^"\\&]|\\["\\]|&amp;)+\\n1 check", group=main\];$"#)
            .unwrap();
    assert!(quoted.is_match(&dot), "{dot}");
}

/// What is left of Markdown without its code and its escaped characters: all that could be markup.
fn outside_code(markdown: &str) -> String {
    let (mut rest, mut outside) = (markdown, String::new());
    let next = Regex::new(r"\\.|`+").unwrap();
    let runs = Regex::new("`+").unwrap();
    while let Some(found) = next.find(rest) {
        outside.push_str(&rest[..found.start()]);
        rest = &rest[found.end()..];
        if found.as_str().starts_with('`') {
            rest = &rest[runs
                .find_iter(rest)
                .find(|run| run.len() == found.len())
                .expect("code is closed")
                .end()..];
        }
    }
    outside + rest
}

#[test]
fn hostile_text_stays_text_in_markdown() {
    let markdown = hostile().sh("agnt report");
    for label in LABELS {
        assert_says!(markdown, format!("{label} \""));
    }
    let outside = outside_code(&markdown);
    for markup in
        ["<script", "</text", "</pre", "[a]", "![b]", "://", "www.", "@team", "#7", "\n# Accepted"]
    {
        assert!(!outside.contains(markup), "`{markup}` is live in:\n{outside}");
    }
    let row = markdown.lines().find(|line| line.starts_with("| STATE")).unwrap();
    assert_eq!(row.replace("\\|", "").matches('|').count(), 5, "{row}");
}

#[test]
fn hostile_text_cannot_act_on_a_terminal() {
    let sandbox = hostile();
    let views = [
        "report",
        "report --format json",
        "report --format html",
        "report --list",
        "report --list --format json",
        "graph --format dot",
        "graph --format svg",
        "state",
        "statusline",
    ];
    for view in views {
        let text = sandbox.sh(&format!("agnt {view}"));
        assert_says!(text, "STATE");
        assert!(
            !text.contains(|c: char| c == '\u{202E}' || (c.is_control() && c != '\n')),
            "{view}"
        );
    }
    assert_eq!(
        sandbox.agnt(&["report", "--format", "json"]).json()["task"],
        sandbox.state()["task"]
    );
}
