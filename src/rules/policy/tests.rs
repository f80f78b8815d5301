use serde_json::{Value, json};

use super::*;
use crate::parse::shell::Dialect;
use crate::rules::run::{Contract, Run};
use crate::rules::workflow::Workflow;

/// A project with no links, in which every path without a dot is a folder.
struct Flat;

impl Resolve for Flat {
    fn spots(&self, target: &Target, _: bool) -> Vec<Spot> {
        let (path, reach) = match target {
            Target::File(path) | Target::Glob(path) | Target::Into { path, .. } => {
                (path, Reach::File)
            }
            Target::Tree(path) => (
                path,
                if path.rsplit('/').next().is_some_and(|name| name.rfind('.') > Some(0)) {
                    Reach::File
                } else {
                    Reach::Tree
                },
            ),
            Target::Folder(path) => (path, Reach::Folder),
            Target::Scratch => return vec![Spot { place: Place::Scratch, reach: Reach::File }],
            Target::Unknown(text) => return vec![Spot::untold(text)],
        };
        let place = match path.as_str() {
            "." => Place::Project(String::new()),
            path if path.starts_with("/tmp/") => Place::Scratch,
            path if path.starts_with(['/', '~']) => Place::Outside(path.into()),
            path => Place::in_project(path.into(), true),
        };
        vec![Spot { place, reach }]
    }

    fn is_attended(&self) -> bool {
        true
    }
}

fn bash(line: &str) -> ToolCall {
    ToolCall {
        name: "Bash".into(),
        action: Action::Shell { line: line.into(), dialect: Dialect::Bash },
    }
}

fn word(decision: &Decision) -> &'static str {
    match decision {
        Decision::Pass => "pass",
        Decision::Ask(_) => "ask",
        Decision::Deny(_) => "deny",
    }
}

fn in_state(mut state: Value, call: &ToolCall) -> &'static str {
    state["on_complete"] = "done".into();
    let text = json!({ "protect": ["Makefile", "ci/run.sh"], "states": { "work": state, "done": { "type": "final" } } });
    let workflow = Workflow::parse(&text.to_string()).unwrap();
    let contract =
        Contract { name: String::new(), version: 1, hash: String::new(), file: String::new() };
    let run = Run::new(String::new(), contract, &workflow, jiff::Timestamp::UNIX_EPOCH);
    word(&decide(Seat::Owner(&Scope::of(&workflow, &run)), call, &Flat).decision)
}

#[track_caller]
fn check(state: &Value, expected: &str, lines: &[&str]) {
    for line in lines {
        assert_eq!(in_state(state.clone(), &bash(line)), expected, "{line}");
    }
}

#[test]
fn a_read_only_state_passes_every_read_of_the_corpus_and_nothing_else() {
    let corpus = [
        include_str!("../../../tests/fixtures/shell/everyday.jsonl"),
        include_str!("../../../tests/fixtures/shell/more.jsonl"),
    ];
    for line in corpus.iter().flat_map(|text| text.lines()) {
        let case: Value = serde_json::from_str(line).unwrap();
        let command = case["command"].as_str().unwrap();
        let is_scratch =
            ["/tmp/", "TMPDIR", "mktemp", ".agnt/work"].iter().any(|place| command.contains(place));
        if case["class"] == "read" || !is_scratch {
            check(
                &json!({ "write": [] }),
                if case["class"] == "read" { "pass" } else { "deny" },
                &[command],
            );
        }
    }
}

#[test]
fn some_things_are_possible_in_every_state() {
    let strictest = json!({ "write": [], "tools": { "allow": [] }, "commands": { "allow": [] }, "checks": [{ "run": "make lint > lint.txt" }] });
    let lines = [
        "agnt claim done",
        "agnt state",
        "echo x > .agnt/work/notes.md",
        "echo x > /tmp/x",
        "make lint > lint.txt",
    ];
    check(&strictest, "pass", &lines);
    check(
        &strictest,
        "deny",
        &[
            "ls",
            "make lint > src/a.rs",
            "make install",
            "agnt state > src/a.rs",
            "./agnt claim done",
        ],
    );
    assert_eq!(
        in_state(strictest, &ToolCall { name: "AskUserQuestion".into(), action: Action::Plumbing }),
        "pass"
    );
}

#[test]
fn writes_must_lie_inside_the_scope() {
    let scoped = json!({ "write": ["src/**"] });
    check(
        &scoped,
        "pass",
        &[
            "sed -i s/a/b/ src/a.rs",
            "mkdir -p src/new",
            "rm -r src/old",
            "cargo test",
            "git commit -am x",
            "git rebase main",
        ],
    );
    check(
        &scoped,
        "deny",
        &[
            "cat > README.md",
            "mv src/a.rs a.rs",
            "ls | xargs rm",
            "echo x >> ~/.bashrc",
            "git checkout main -- docs/a.md",
            "cargo test > log.txt",
        ],
    );
}

#[test]
fn deny_and_ask_see_through_wrappers_but_not_into_text() {
    let state = json!({ "commands": { "deny": ["git push", "@deploy"], "ask": ["@delete"] } });
    check(
        &state,
        "deny",
        &[
            "env X=1 git -C . push",
            "bash -c 'git push'",
            "rm a.txt && npm publish",
            "echo $(git push)",
        ],
    );
    check(&state, "ask", &["rm a.txt"]);
    check(
        &state,
        "pass",
        &[
            "git commit -m 'do not git push or rm -rf'",
            "cat > a.md <<'EOF'\ngit push\nEOF",
            "grep 'rm -rf' a",
        ],
    );
    let mcp =
        |name: &str| in_state(state.clone(), &ToolCall { name: name.into(), action: Action::Mcp });
    assert_eq!(
        ["mcp__x__deploy_site", "mcp__x__delete_row", "mcp__x__list_deployments"].map(mcp),
        ["deny", "ask", "pass"]
    );
}

#[test]
fn an_allow_list_leaves_reads_and_file_writes_alone() {
    let state = json!({ "commands": { "allow": ["cargo test"] } });
    check(
        &state,
        "pass",
        &["cd a && cargo test x 2>&1 | tail -5", "git show | head", "touch a.rs"],
    );
    check(&state, "deny", &["cargo build", "git add a", "cargo test; python3 x.py"]);
}

#[test]
fn searching_by_shell_survives_a_tool_list_that_allows_search() {
    check(&json!({ "tools": { "allow": ["read", "search"] } }), "pass", &["grep -r x ."]);
    check(&json!({ "tools": { "allow": ["read", "search"] } }), "deny", &["make", "touch a.rs"]);
    check(&json!({ "tools": { "deny": ["shell"] } }), "deny", &["ls"]);
    check(&json!({ "tools": { "deny": ["edit"] } }), "deny", &["echo x > a.rs"]);
    let fetch = ToolCall { name: "WebFetch".into(), action: Action::Web };
    assert_eq!(
        [json!(["Web*"]), json!(["mcp"])]
            .map(|deny| in_state(json!({ "tools": { "deny": deny } }), &fetch)),
        ["deny", "pass"]
    );
}

#[test]
fn even_a_state_without_limits_guards_the_run() {
    let lines = [
        "echo {} > .agnt/workflow-state.json",
        "rm -rf .agnt",
        "rm -rf .",
        "sed -i s/a/b/ .agnt/workflow.json",
        "tee .AGNT/Workflow.json",
        "echo {} > .claude/settings.local.json",
        "rm -r .claude",
        "touch Makefile",
        "rm -r ci",
        "git clean -fdx",
        "git clean -fdX -e .agnt",
        "agnt approve",
        "env -i /usr/local/bin/agnt override x",
        "sh -c 'agnt state reset'",
        "agnt init --force",
        "echo {} | agnt hook",
        "git update-ref -d refs/agnt/main/start",
        "claude plugin disable agnt@agnt",
    ];
    check(&json!({}), "deny", &lines);
    check(
        &json!({}),
        "pass",
        &[
            "cat .agnt/workflow-state.json",
            "agnt cancel --help",
            "echo agnt approve",
            "touch .claude/agents/a.md",
        ],
    );
    check(
        &json!({}),
        "pass",
        &["git clean -fd", "git clean -fdx -e .agnt", "git clean -fdx build", "git clean -ndx"],
    );
    check(&json!({ "write": [] }), "pass", &["rm -rf .pytest_cache tests/__pycache__"]);
    check(&json!({}), "ask", &["agnt restore Makefile"]);
}

#[test]
fn other_seats_have_their_own_few_rules() {
    let lines = [
        "touch a.rs",
        "make",
        "touch .agnt/work/a.md",
        "touch .agnt/workflow.json",
        "agnt cancel",
        "agnt claim done",
    ];
    let decisions =
        |seat| lines.map(|line| word(&decide(seat, &bash(line), &Flat).decision)).join(" ");
    assert_eq!(decisions(Seat::Bystander), "pass pass deny deny deny deny");
    assert_eq!(decisions(Seat::Unlimited), "pass pass pass deny deny pass");
    assert_eq!(decisions(Seat::Reviewer), "deny deny deny deny deny deny");
    assert_eq!(decisions(Seat::Idle), "pass pass pass ask pass pass");
    assert_eq!(decisions(Seat::InvalidWorkflow), "deny deny pass pass pass pass");
}
