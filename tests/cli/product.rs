//! Running the product, as far as that needs no browser: `run:` lines in trials, and a plan's verification items.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::calc::{self, STEPS, asked, field, is_plainly_accepted};
use crate::machine::can_confine;
use crate::sandbox::{Sandbox, Session, assert_says, scrub};

const GREETS: &str =
    "case $1 in --loud) echo HELLO;; *) echo \"unknown option $1\"; exit 2;; esac\n";
const TWO_STEPS: &str = "1. Add --loud to the command\n2. Add add()\n";
const LOUD: &str = "sh greet.sh --loud | tee /dev/stderr | grep -q HELLO";

fn with_command(sandbox: Sandbox) -> Sandbox {
    sandbox
        .write("greet.sh", "echo \"unknown option $1\"; exit 2\n")
        .sh("git add -A && git commit -qm greet");
    sandbox
}

fn work(agent: &Session) -> String {
    let told = agent.write("greet.sh", GREETS).shown();
    agent.write("src/calc.sh", &calc::code(1));
    agent.write("tests/calc.sh", &calc::tests(1));
    told
}

fn with_line(line: &str) -> String {
    format!("1. Add --loud to the command\n   run: {line}\n2. Add add()\n   test: test_add\n")
}

fn statuses(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.state()["verification"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["status"].clone())
        .collect()
}

#[test]
fn a_step_is_proven_by_running_the_command_and_the_report_has_its_output_before_and_after() {
    if !can_confine() {
        return;
    }
    let sandbox = with_command(calc::project());
    let agent = asked(&sandbox, TWO_STEPS);
    work(&agent);
    agent.write(STEPS, &with_line("sh greet.sh --quiet && echo done"));
    assert_says!(
        agent.stop().reason(),
        "✗ 1 Add --loud to the command — it exited 2, after printing \"unknown option --quiet\""
    );
    agent.write(STEPS, &with_line("sh test.sh && sh -c 'exit 0'"));
    assert_says!(
        agent.bash("agnt check").stdout,
        "its line also holds on the code from before this run"
    );
    agent.write(STEPS, &with_line(&format!("touch made \"$HOME/made\" 2>/dev/null; {LOUD}")));
    assert_says!(agent.stop().shown(), "agnt: accepted.");
    assert!(is_plainly_accepted(&sandbox) && !sandbox.has("made") && !sandbox.has("../home/made"));
    assert_eq!(field(&sandbox, "status"), ["proven", "proven"]);
    assert_says!(
        sandbox.sh("agnt report"),
        "Before, it exited 1.",
        "unknown option --loud",
        "Now, it exited 0.",
        "HELLO"
    );
    assert_says!(
        sandbox.sh("agnt report --format html"),
        "<b>Before</b> it exited 1",
        "HELLO</pre>"
    );
}

#[test]
fn a_line_that_rests_on_a_comment_or_on_its_own_program_being_new_is_not_proven() {
    if !can_confine() {
        return;
    }
    let cases = [
        (
            "greet.sh",
            "# TODO loud\n",
            "grep -q loud greet.sh && sh greet.sh --loud",
            "its command finds only a comment",
        ),
        (
            "shout.sh",
            "echo HELLO\n",
            "sh shout.sh | grep HELLO",
            "seen: it works now, and its program is new",
        ),
    ];
    for (path, text, line, finding) in cases {
        let sandbox = with_command(calc::project());
        let agent = asked(&sandbox, TWO_STEPS);
        agent.write(path, text);
        agent.write(STEPS, &with_line(line));
        assert_says!(agent.bash("agnt check").stdout, finding);
    }
}

#[test]
fn such_a_line_is_not_run_where_trials_are_unconfined() {
    let sandbox = with_command(calc::project());
    sandbox.sh("agnt trust --unconfined");
    let agent = asked(&sandbox, TWO_STEPS);
    work(&agent);
    agent.write(STEPS, &with_line(&format!("touch \"$HOME/made\"; {LOUD}")));
    assert_says!(agent.stop().reason(), "trials are not confined here");
    assert!(!sandbox.has("../home/made"));
}

fn with_reader(answer: Value) -> Sandbox {
    let sandbox = calc::amended(|workflow| {
        workflow["states"]["implement"]["checks"][1]["reader"] = "reader".into()
    });
    sandbox
        .program("reader", "cat > ../reading; cat ../answer")
        .write("../answer", answer.to_string());
    with_command(sandbox)
}

fn reading(first_proof: &str) -> Value {
    json!([{ "number": 1, "verdict": "done", "proof": first_proof }, { "number": 2, "verdict": "done", "proof": "test: test_add" }])
}

#[test]
fn the_readers_command_is_only_ever_a_trial_and_its_slip_is_no_fault() {
    for (proof, status) in
        [(LOUD, "proven"), ("sh greet.sh --shout", "judged"), ("npm run dev", "judged")]
    {
        let sandbox = with_reader(json!({ "steps": reading(&format!("run: {proof}")) }));
        sandbox.program("npm", "touch \"$HOME/started\"");
        let agent = asked(&sandbox, TWO_STEPS);
        work(&agent);
        agent.stop();
        assert!(is_plainly_accepted(&sandbox) && !sandbox.has("../home/started"), "{proof}");
        assert_eq!(
            field(&sandbox, "status")[0],
            if can_confine() { status } else { "judged" },
            "{proof}"
        );
    }
}

const PLAN: &str = "# Plan\n\n## Steps\n1. Add --loud to the command\n2. Add add()\n\n## Verification\n\
    1. All tests still pass\n2. `make check`\n3. Run the command with `--loud`, and see it shout\n\
    4. Start `npm run dev`, and look at the colours\n";

/// With what the agent is told at once.
fn planned(sandbox: &Sandbox) -> (Session<'_>, String) {
    sandbox.program("make", "! grep -q TABS greet.sh || { echo 'greet.sh: error: tabs'; exit 1; }");
    sandbox.program("npm", "echo STARTED");
    let agent = sandbox.session("owner");
    let told = agent.send(
        "PostToolUse",
        json!({ "tool_name": "ExitPlanMode", "tool_input": { "plan": PLAN }, "tool_response": { "plan": PLAN } }),
    );
    (agent, told.shown())
}

#[test]
fn each_verification_item_ends_as_run_tried_or_left_and_no_server_is_started() {
    if !can_confine() {
        return;
    }
    let items = json!([
        { "number": "V3", "verdict": "try", "why": "It is one shell line." },
        { "number": 4, "verdict": "person", "why": "It needs eyes." },
    ]);
    let sandbox = with_reader(
        json!({ "steps": reading("file: greet.sh contains `HELLO`"), "verification": items }),
    );
    let (agent, told) = planned(&sandbox);
    work(&agent);
    let listed = sandbox.read(STEPS);
    let sent_back = agent.stop();
    agent.write(STEPS, &listed.replace("shout\n", &format!("shout\n   run: {LOUD}\n")));
    let accepted = agent.stop();
    let shown =
        [told, listed, sent_back.shown(), accepted.shown(), sandbox.agnt(&["state"]).shown()];
    assert_snapshot!(scrub(&shown.join("\n")));
    assert!(is_plainly_accepted(&sandbox));
    assert_eq!(statuses(&sandbox), ["run", "run", "tried", "person"]);
    assert_says!(
        sandbox.read("../reading"),
        "<verification>\nV3. Run the command",
        "\"verification\": ["
    );
    assert_eq!(sandbox.sh("grep -rl STARTED .agnt || true"), "");
    assert_says!(sandbox.sh("agnt report"), "## Verification", "| V4 |", "2 of 2 steps hold |");
    assert_says!(
        sandbox.sh("agnt report --format html"),
        "1 for you to try",
        "V3. Run the command"
    );
}

#[test]
fn check_tries_an_items_line_before_the_run_has_begun_and_grep_may_close_its_pipe() {
    if !can_confine() {
        return;
    }
    let sandbox = with_command(calc::project());
    let (agent, _) = planned(&sandbox);
    let line = "sh -c 'sh greet.sh --loud; yes' | grep -q HELLO";
    sandbox
        .write("greet.sh", GREETS)
        .write(STEPS, sandbox.read(STEPS).replace("shout\n", &format!("shout\n  run: {line}\n")));
    assert_says!(
        agent.shell("agnt check").stdout,
        "✓ V3 Run the command with `--loud`, and see it shout — tried"
    );
}

#[test]
fn an_item_that_could_have_been_tried_goes_back_once() {
    let items = json!([{ "number": 3, "verdict": "try", "why": "It is one shell line." }]);
    let sandbox = with_reader(
        json!({ "steps": reading("file: greet.sh contains `HELLO`"), "verification": items }),
    );
    let (agent, _) = planned(&sandbox);
    work(&agent);
    assert_says!(agent.stop().reason(), "✗ V3 Run the command");
    assert_says!(
        agent.stop().told(),
        "accepted.",
        "Left for you: V3 Run the command",
        "Left for you: V4 Start"
    );
}

#[test]
fn a_verification_command_that_the_change_breaks_goes_back_and_cannot_be_handed_over_in_silence() {
    let sandbox = with_command(calc::project());
    let (agent, _) = planned(&sandbox);
    work(&agent);
    agent.write("greet.sh", &format!("{GREETS}# TABS\n"));
    let lines = "1. a\n   file: greet.sh contains `HELLO`\n2. b\n   test: test_add\n";
    agent.write(STEPS, lines);
    assert_says!(
        agent.stop().reason(),
        "✗ V2 `make check` — `make check` fails: it exited 1, after printing \"greet.sh: error: tabs\""
    );
    agent.write(STEPS, &format!("{lines}V2. `make check`\n   yours: I like tabs\n"));
    assert_says!(
        agent.stop().told(),
        "accepted, with caveats",
        "Caveat: V2: `make check` fails",
        "I like tabs"
    );
    assert_eq!(statuses(&sandbox), ["run", "person", "person", "person"]);
}

#[test]
fn without_a_browser_the_app_is_not_checked_and_the_verdict_says_so() {
    let sandbox = calc::amended(|workflow| {
        workflow["states"]["implement"]["checks"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "app": "sh serve.sh" }));
    });
    let agent = sandbox.session("owner").with_variable("AGNT_BROWSER", "no-such-browser");
    agent.prompt("Add add");
    agent.write("src/calc.sh", &calc::code(1));
    assert_says!(
        agent.stop().told(),
        "Note: the app was not checked: AGNT_BROWSER names no program: no-such-browser"
    );
    assert!(is_plainly_accepted(&sandbox));
}

#[test]
fn a_mistake_in_an_app_check_is_named() {
    let sandbox = Sandbox::bare();
    let mistakes = [
        json!({ "pages": ["http://localhost:3000/a"] }),
        json!({ "contains": "Hi" }),
        json!({ "app": "npm start &" }),
    ];
    let shown = mistakes.map(|mistake| {
        let mut check = json!({ "app": "npm start" });
        check.as_object_mut().unwrap().extend(mistake.as_object().unwrap().clone());
        sandbox
            .write("w.json", json!({ "checks": [check] }).to_string())
            .agnt(&["validate", "w.json"])
            .shown()
    });
    assert_snapshot!(shown.join("\n"));
}
