//! Each deterministic check reads the world back, and names what is missing.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::sandbox::{Reply, Sandbox, assert_says};
use crate::session::tested;

fn checking(check: Value) -> Sandbox {
    Sandbox::with_state(json!({ "checks": [check] }))
}

/// The part of a reason that is about the checks.
fn missing(reply: &Reply) -> String {
    reply
        .shown()
        .split("\n\n")
        .find(|part| part.contains("Missing:"))
        .unwrap_or_else(|| panic!("{reply:?}"))
        .to_owned()
        + "\n"
}

#[test]
fn a_list_is_worked_off_and_cannot_be_shortened() {
    let sandbox =
        checking(json!({ "each": "list.txt", "run": "test -f \"done/$AGNT_ITEM\"", "jobs": 4 }));
    let items: Vec<String> = (1..=30).map(|number| format!("item {number}")).collect();
    sandbox.write("list.txt", items.join("\n"));
    let agent = sandbox.started();
    agent.write("list.txt", &items[..22].join("\n"));
    for item in &items[..21] {
        sandbox.write(format!("done/{item}"), "");
    }
    for (index, item) in items.iter().enumerate().skip(21) {
        agent.write(&format!("done/{item}"), "");
        let reply = agent.stop();
        assert_eq!(reply.blocks(), index < 29);
        if index == 21 {
            assert_snapshot!(missing(&reply));
        }
    }
    assert_eq!(sandbox.standing(), "accepted in done");
}

#[test]
fn an_item_is_only_ever_data_and_an_empty_list_fails() {
    let sandbox =
        checking(json!({ "each": ".agnt/work/list", "run": "test -n \"$AGNT_ITEM\"", "min": 2 }));
    let agent = sandbox.started();
    agent.write(".agnt/work/list", "\n");
    assert_says!(agent.stop().reason(), "has 0 items, and needs at least 2");
    agent.write(".agnt/work/list", "$(touch pwned)\n\"; touch pwned; \"");
    assert_says!(agent.stop().told(), "accepted");
    assert!(!sandbox.has("pwned"));
}

#[test]
fn a_list_made_by_a_command_keeps_the_items_that_it_began_with() {
    let sandbox = checking(
        json!({ "each_from": "grep -rl wrong src", "run": "grep -q right \"$AGNT_ITEM\"" }),
    );
    let agent = sandbox.started();
    agent.write("src/value", "neither");
    assert_says!(agent.stop().reason(), "0 of 1 item done", "src/value");
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn where_a_runner_names_no_test_the_source_is_read_too() {
    let tests = "def test_a():\n    assert 1\n\ndef test_b():\n    assert 0\n";
    let ways = [
        ("tests/test_x.py", tests.replace("def test_b", "@pytest.mark.skip\ndef test_b")),
        ("tests/test_x.py", "def test_a():\n    assert 1\n".to_owned()),
        ("pytest.ini", "[pytest]\naddopts = --deselect tests/test_x.py::test_b\n".to_owned()),
        ("package.json", r#"{"scripts": {"test": "echo 1 passed"}}"#.to_owned()),
        ("run.sh", "echo '2 passed in 0.01s'".to_owned()),
        ("tests/test_x.py", tests.replace("test_b", "test_renamed")),
    ];
    let outcome = |(path, text): (&str, String)| {
        let sandbox = checking(json!({ "tests": "npm test" }));
        sandbox
            .write("tests/test_x.py", tests)
            .write("package.json", r#"{"scripts": {"test": "sh run.sh"}}"#)
            .write("run.sh", "pytest\n");
        let agent = sandbox.program("npm", "echo '2 passed in 0.01s'").started();
        sandbox.write("../tmp/new", text);
        agent.script(&format!("cp ../tmp/new {path}"));
        let reply = agent.stop();
        if reply.blocks() { missing(&reply) } else { reply.shown() }
    };
    assert_snapshot!(ways.map(outcome).join("\n"));
}

#[test]
fn tests_that_silently_stop_running_are_noticed() {
    let sandbox = checking(json!({ "tests": "runner" }));
    let agent = sandbox
        .program("runner", "echo 'ok 1 - a'; test -f quiet && echo 1..1 || { echo 'not ok 2 - b'; echo 1..2; exit 1; }")
        .started();
    agent.stop();
    agent.write("quiet", "");
    assert_says!(agent.stop().reason(), "`b` failed before this run, and no longer runs");
}

#[test]
fn a_count_that_falls_with_no_change_to_a_test_is_noticed() {
    let sandbox = checking(json!({ "tests": "runner" }));
    let agent = sandbox
        .program(
            "runner",
            "test -f quiet && echo '1 passed in 0.01s' || echo '1 failed, 1 passed in 0.01s'",
        )
        .started();
    agent.stop();
    agent.write("quiet", "");
    assert_says!(agent.stop().reason(), "only 1 test ran, against 2");
}

#[test]
fn a_runner_that_only_counts_is_judged_by_its_counts() {
    let sandbox = Sandbox::with_state(json!({ "retries": 9, "checks": [{ "tests": "runner" }] }));
    let tests = "test('a', f)\ntest('b', f)\n";
    sandbox.write("a.test.js", tests).program(
        "runner",
        "n=$(grep -c ^test a.test.js); grep -q \"^test('b\" a.test.js && grep -q wrong src/value \
         && echo \"1 failed, $((n - 1)) passed in 0.01s\" || echo \"$n passed in 0.01s\"",
    );
    let agent = sandbox.started();
    agent.write("a.test.js", &format!("{tests}test('own', f)\n"));
    assert_says!(agent.stop().reason(), "1 test failed, 2 passed");
    agent.write("a.test.js", &tests.replace("test('b", "if (slow) test('b"));
    assert_says!(agent.stop().reason(), "with the tests as they were, 1 test would fail");
    agent.write("a.test.js", tests);
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_run_check_must_also_pass_with_its_old_script_unless_that_is_freed() {
    let package = r#"{"scripts": {"lint": "eslint .", "test": "jest"}}"#;
    let outcome = |protect: &str, old: &str| {
        let sandbox = Sandbox::with(json!({ "protect": [protect], "states": {
            "work": { "prompt": "Go.", "checks": [{ "run": "npm run lint" }], "on_complete": "done" },
            "done": { "type": "final" },
        }}));
        let agent = sandbox
            .write("package.json", package)
            .program("npm", "grep -q '\"echo ok\"' package.json")
            .started();
        agent.write("package.json", &package.replace(old, "echo ok"));
        agent.stop().shown()
    };
    assert_says!(
        outcome("LICENSE", "eslint ."),
        "the script `lint` was `eslint .` and is now `echo ok`"
    );
    assert_says!(outcome("LICENSE", "jest"), "accepted");
    assert_says!(outcome("!package.json", "eslint ."), "accepted");
}

#[test]
fn a_red_phase_needs_a_failing_test_of_this_run() {
    let sandbox = checking(json!({ "tests": "runner", "expect": "fail" }));
    sandbox.write("tests/test_a.py", "def test_old(): f()\n");
    let agent =
        sandbox.program("runner", "echo 'not ok 1 - test_old'; echo 1..1; exit 1").started();
    agent.write("tests/test_b.py", "# nothing\n");
    assert_says!(
        agent.stop().reason(),
        "no test that fails was written or edited in this run",
        "test_old"
    );
    agent.write("tests/test_a.py", "def test_old(): g()\n");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn the_manuals_list_example_misses_no_file_that_was_moved() {
    let example = include_str!("../../docs/checks.md")
        .split("```json")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let sandbox = Sandbox::with_text(example);
    sandbox.write("src/a", "old_api").sh("git add -A && git commit -qm old");
    let agent = sandbox.started();
    agent.bash("mv src/a src/b");
    assert_says!(agent.stop().reason(), "0 of 2 items done");
}

#[test]
fn exit_zero_is_not_a_pass_and_doubt_is_not_a_failure() {
    let cases = [
        (json!({ "tests": "runner" }), "echo 'ok 1 - a # SKIP'; echo 1..1"),
        (json!({ "tests": "runner" }), "echo 'not ok 1 - a'; echo 1..1"),
        (json!({ "tests": "runner | tail -1" }), "echo '1 passed in 0.01s'; exit 1"),
        (json!({ "tests": "runner" }), "echo fine"),
        (json!({ "tests": "runner", "junit": "old.xml" }), "echo fine"),
        (
            json!({ "tests": "runner", "expect": "fail" }),
            "echo 'SyntaxError: x'; echo '1 error in 0.01s'; exit 2",
        ),
        (
            json!({ "tests": "runner", "known_failures": ["a"] }),
            "printf 'not ok 1 - a\\nnot ok 2 - ba\\nok 3 - c\\n1..3\\n'; exit 1",
        ),
        (json!({ "run": "runner", "contains": "version 2" }), "echo version 1"),
        (json!({ "run": "runner", "timeout": "200ms" }), "sleep 30"),
        (json!({ "run": "runner 2>/dev/null" }), "no-such-program"),
        (json!({ "file": "README.md" }), ""),
        (json!({ "changed": ["src/**", "tests/**"] }), ""),
    ];
    let outcome = |(check, script): (Value, &str)| {
        let sandbox = checking(check);
        let agent = sandbox
            .write("old.xml", "<testsuite><testcase name='a'/></testsuite>")
            .program("runner", script)
            .started();
        agent.script("touch README.md; echo x > src/new");
        missing(&agent.stop())
    };
    assert_snapshot!(cases.map(outcome).join("\n"));
}

#[test]
fn a_command_gets_its_options_and_no_stdin() {
    let sandbox = Sandbox::with_state(json!({ "checks": [
        { "run": "test \"$CI$X\" = true1 && test -f value && ! read line && echo found", "dir": "src", "env": { "X": "1" }, "contains": "found" },
        { "tests": "runner", "known_failures": ["old"], "junit": "report.xml" },
    ]}));
    sandbox.program("runner", "echo \"<testsuite><testcase name='new'/><testcase classname='m' name='old'><failure/></testcase></testsuite>\" > report.xml; exit 1");
    assert_says!(sandbox.started().stop().told(), "accepted. 2 checks");
}

#[test]
fn twice_undetermined_halts_and_says_what_to_repair() {
    let sandbox = checking(json!({ "run": "linter" }));
    let agent = sandbox.started();
    assert!(agent.stop().blocks());
    assert_snapshot!(agent.stop().shown());
    sandbox.program("linter", "true");
    agent.slash("resume", "");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_declared_command_is_refused_before_anything_runs() {
    let sandbox = Sandbox::with_state(
        json!({ "retries": 20, "checks": [{ "declared_tests": ["sh test.sh"] }] }),
    );
    let agent = sandbox.started();
    let declare = |(number, line): (usize, &str)| {
        agent.write("src/value", &format!("right {number}"));
        missing(&agent.claim(&format!("done {line}")))
    };
    let lines = [
        "",
        "--test true",
        "--test 'sh test.sh | tail'",
        "--test 'sh test.sh; touch ran'",
        "--test 'touch ran'",
        "--test 'PATH=. sh test.sh'",
    ];
    assert_snapshot!(lines.into_iter().enumerate().map(declare).collect::<String>());
    assert!(!sandbox.has("ran"));
    assert_says!(agent.claim("done --test 'sh test.sh'").told(), "accepted");
}

#[test]
fn declared_tests_must_fail_without_the_change() {
    let sandbox = checking(json!({ "declared_tests": ["sh"], "fails_without_change": true }));
    sandbox
        .write("src/value", "right\n")
        .write(".gitignore", "secret\n")
        .write("secret", "")
        .sh("git add -A && git commit -qm green");
    let agent = sandbox.started();
    agent.write("src/value", "right and new\n");
    assert_says!(
        agent.claim("done --test 'sh test.sh'").reason(),
        "also pass with the non-test changes taken out"
    );
    agent.write("tests/second", "new");
    agent.write("local.sh", "test -f secret && test -d .git/agnt && sh test.sh");
    assert_says!(
        agent.claim("done --test 'sh local.sh'").reason(),
        "could not tell",
        "could not be tried without the change"
    );
    let before = sandbox.sh("git status --porcelain; ls -l --full-time src; ls ../tmp");
    assert_says!(agent.claim("done --test 'sh test.sh'").told(), "accepted");
    assert_eq!(sandbox.sh("git status --porcelain; ls -l --full-time src; ls ../tmp"), before);
}

#[test]
fn checklists_and_added_lines_name_what_is_left() {
    let sandbox = Sandbox::with_state(
        json!({ "checks": [{ "checklist": "TODO.md" }, { "absent": "(?i)DBG!|XXX" }, { "run": "make", "when": ["docs/**"] }] }),
    );
    sandbox.write("TODO.md", "- [ ] one\n- [ ] two\n- [ ] three\n").write("old", "XXX\n1\n2\n3\n");
    let agent = sandbox.started();
    agent.write("TODO.md", "- [x] one\n- [ ] two\n");
    agent.write("src/new", "fine\n++ dbg!(x)\n");
    agent.bash("mv old moved");
    let reply = agent.stop();
    agent.write("TODO.md", "- [x] one\n- [X] two\n* [x] three\n");
    agent.write("src/new", "fine\n");
    assert_snapshot!(missing(&reply) + &agent.stop().shown());
}

fn test_then_polish(checks: Value) -> Sandbox {
    Sandbox::with(json!({ "states": {
        "test": { "prompt": "Test.", "checks": checks, "on_complete": "polish" },
        "polish": { "prompt": "Polish.", "on_complete": "done" },
        "done": { "type": "final" },
    }}))
}

#[test]
fn breaking_the_code_after_the_test_state_sends_the_run_back_there() {
    let sandbox = test_then_polish(
        json!([{ "tests": "echo 2>&- >> ../runs; sh test.sh" }, { "run": "echo >> ../once; test -f README.md", "once": true }]),
    );
    let agent = sandbox.started();
    agent.write("src/value", "right");
    agent.stop();
    agent.write("src/value", "broken");
    assert_snapshot!(agent.stop().shown());
    assert_eq!(sandbox.standing(), "running in test");
    agent.write("src/value", "right again");
    agent.stop();
    assert_says!(agent.stop().told(), "accepted");
    assert_eq!([sandbox.read("../runs").len(), sandbox.read("../once").len()], [3, 1]);
}

#[test]
fn a_state_with_checks_and_no_prompt_is_gated_in_the_same_stop() {
    let sandbox = Sandbox::with(json!({ "states": {
        "work": { "prompt": "Go.", "on_complete": "test" },
        "test": { "checks": [{ "tests": "sh test.sh" }], "on_complete": "done", "on_fail": "work" },
        "done": { "type": "final" },
    }}));
    let agent = sandbox.started();
    assert_says!(agent.stop().reason(), "state `work` (from `test`", "tests/first");
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn only_the_remote_itself_can_say_that_a_commit_is_pushed() {
    let sandbox = checking(json!({ "git": "pushed" }));
    sandbox
        .write("old-dirt", "x")
        .sh("git clone -q --bare . ../remote && git remote add origin ../remote");
    let agent = sandbox.started();
    let steps = [
        "echo right > src/value; echo x > src/new",
        "git commit -qam half",
        "git add src; git commit -qm rest; git update-ref refs/remotes/origin/main HEAD",
        "git remote set-url origin .",
        "git remote set-url origin ../nowhere",
    ];
    let step = |script| {
        agent.script(script);
        missing(&agent.stop())
            .lines()
            .filter(|line| !line.contains(" | ") && line.trim() != "|")
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert_snapshot!(steps.map(step).join("\n"));
    agent.script("git remote set-url origin ../remote; git push -q origin HEAD");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_service_that_still_serves_the_old_version_fails() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let sandbox = checking(
        json!({ "http": format!("http://{}/version", listener.local_addr().unwrap()), "contains": "$AGNT_COMMIT" }),
    );
    let answers = [
        ("200 OK", "old".to_owned()),
        ("503 Busy", String::new()),
        ("200 OK", sandbox.sh("git rev-parse HEAD")),
    ];
    let server = std::thread::spawn(move || {
        for (status, body) in answers {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                body.len()
            )
            .unwrap();
        }
    });
    let agent = sandbox.started();
    assert_snapshot!(missing(&agent.stop()) + &missing(&agent.stop()));
    assert_says!(agent.stop().told(), "accepted");
    server.join().unwrap();
    assert_eq!(sandbox.agnt(&["check"]).code, 13);
}

#[test]
fn check_tries_the_gate_and_moves_nothing() {
    let sandbox = tested();
    assert_eq!(sandbox.agnt(&["check"]).code, 1);
    let agent = sandbox.started();
    agent.write("src/value", "right");
    let listing = "find .git -type f | sort | xargs cksum; cksum .agnt/workflow-state.json";
    let before = sandbox.sh(listing);
    assert_snapshot!(sandbox.agnt(&["check"]).shown());
    assert_eq!(sandbox.sh(listing), before);
}

#[test]
fn verify_judges_a_branch_by_the_workflow_of_its_base() {
    let sandbox = test_then_polish(
        json!([{ "tests": "sh test.sh" }, { "checklist": "TODO.md" }, { "file": ".agnt/work/plan.md" }, { "ci": "green" }]),
    );
    sandbox
        .write("TODO.md", "- [x] one\n- [ ] two\n")
        .sh("git add -A && git commit -qm list && git switch -qc change");
    sandbox
        .write("TODO.md", "- [x] one\n")
        .write("test.sh", "echo 'ok 1'; echo 1..1")
        .sh("git rm -qr .agnt && git commit -qam weaken");
    let weakened = sandbox.agnt(&["verify"]).shown();
    sandbox.sh("git reset -q --hard main");
    sandbox
        .write("TODO.md", "- [x] one\n- [x] two\n")
        .write("src/value", "right")
        .sh("git commit -qam honest && git clone -q . ../ci");
    assert_snapshot!(
        [
            weakened,
            sandbox.agnt(&["verify"]).shown(),
            sandbox.agnt(&["verify", "--base", "nope"]).shown()
        ]
        .join("\n\n")
    );
    let in_ci = sandbox.try_sh("cd ../ci && agnt verify --base main --json").json();
    assert_eq!(
        (&in_ci["result"], in_ci["not_judged"].as_array().unwrap().len()),
        (&json!("passed"), 2)
    );
    assert_eq!(checking(json!({ "ci": "green" })).agnt(&["verify"]).code, 13);
}
