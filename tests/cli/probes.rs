//! The person's own tests behave as in their shell. The runners here are scripts; tests/clients has real ones.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, wait_until};

const PASS: &str = "echo 1..1; echo ok 1 - adds";

fn with_tests(command: &str) -> Sandbox {
    Sandbox::with_state(json!({ "checks": [{ "tests": command, "timeout": "30s" }] }))
}

fn evidence(sandbox: &Sandbox, line: &str) -> Value {
    sandbox.try_sh(line).json()["checks"][0].clone()
}

fn outside(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.outside(name)).unwrap()
}

#[test]
fn a_runner_gets_the_environment_of_the_shell() {
    let sandbox = with_tests("NODE_OPTIONS=\"$NODE_OPTIONS --own\" go test");
    let listing = "env | grep -vE '^(AGNT_(GATE|TREE|BASE|COMMIT)|CI|TURBO_.*|NX_.*|MOON_.*|WIREIT_.*|SHLVL|_)=' | sort";
    sandbox.program("go", &format!("[ \"$1\" = test ] || exit 0; {listing} > ../seen; {PASS}"));
    let given = "export AGENT=1 NODE_OPTIONS=--mine PYTHONPATH=lib;";
    sandbox.sh(&format!("{given} NODE_OPTIONS='--mine --own' bash -c 'go test'"));
    let in_shell = outside(&sandbox, "seen");
    assert_eq!(evidence(&sandbox, &format!("{given} agnt check --json"))["outcome"], "passed");
    assert_eq!(outside(&sandbox, "seen"), in_shell);
}

#[test]
fn a_shim_that_looks_along_the_path_finds_the_systems_program() {
    let sandbox = with_tests("python3 -m tests");
    // As pyenv does at `system`: it looks without its own folder, and passes on the whole PATH.
    sandbox.program(
        "python3",
        r#"exec "$(PATH=$(echo "$PATH" | sed "s|${0%/*}:||") command -v python3)" "$@""#,
    );
    sandbox.program("real", PASS).sh("mkdir ../system && mv ../bin/real ../system/python3");
    let line = "PATH=${PATH%%:*}:$PWD/../system:${PATH#*:} agnt check --json";
    assert_eq!(evidence(&sandbox, line)["summary"], "1 test passed");
}

#[test]
fn a_launcher_is_no_script_and_passes_on_every_word() {
    let sandbox = with_tests(
        "head -c2 \"$(command -v node)\" > ../start; node '' 'a b' \"$(printf '\\377')\"",
    );
    sandbox.program("node", &format!("printf '[%s]' \"$@\" > ../words; {PASS}"));
    assert_eq!(evidence(&sandbox, "agnt check --json")["outcome"], "passed");
    assert_ne!(fs::read(sandbox.outside("start")).unwrap(), b"#!");
    assert_eq!(fs::read(sandbox.outside("words")).unwrap(), b"[][a b][\xff]");
}

/// Its test fails whenever `condition` holds. It counts its runs.
fn runner(sandbox: &Sandbox, condition: &str) {
    let result = format!("if {condition}; then echo not ok 1 - adds; exit 1; fi; echo ok 1 - adds");
    sandbox.program("ctest", &format!("echo run >> \"$HOME/../runs\"; echo 1..1; {result}"));
}

#[test]
fn a_suite_that_passes_without_probes_has_passed() {
    let sandbox = with_tests("ctest");
    runner(&sandbox, "[ $# != 0 ]");
    let agent = sandbox.started();
    agent.write("src/value", "right");
    agent.stop();
    let state = sandbox.state();
    assert_eq!((&state["status"], &state["caveats"]), (&json!("accepted"), &json!([])));
}

#[test]
fn a_suite_takes_itself_for_ci_only_if_the_shell_does() {
    let sandbox = with_tests("ctest");
    runner(&sandbox, "[ -n \"$CI\" ]");
    assert_eq!(evidence(&sandbox, "agnt check --json")["outcome"], "passed");
    assert_eq!(outside(&sandbox, "runs").lines().count(), 1);
    assert_eq!(evidence(&sandbox, "CI=true agnt check --json")["outcome"], "failed");
}

#[test]
fn a_failure_by_chance_is_not_blamed_on_the_probes() {
    let sandbox = with_tests("ctest");
    runner(&sandbox, "[ $(wc -l < \"$HOME/../runs\") = 1 ]");
    let agent = sandbox.started();
    agent.write("src/value", "right");
    agent.stop();
    let caveats = sandbox.state()["caveats"].to_string();
    assert!(
        caveats.contains("`adds` failed, and then passed with no change to any file"),
        "{caveats}"
    );
}

#[test]
fn one_pass_by_chance_does_not_pass_the_suite() {
    let sandbox = with_tests("ctest");
    runner(&sandbox, "[ $(wc -l < \"$HOME/../runs\") != 2 ]");
    assert_eq!(evidence(&sandbox, "agnt check --json")["outcome"], "failed");
}

#[test]
fn a_test_that_fails_for_a_probe_does_not_outlast_a_real_failure() {
    let sandbox = with_tests("ctest");
    let real = "if grep -q broken src/value; then echo not ok 1 - adds; status=1; else echo ok 1 - adds; fi";
    let probed = "if [ $# != 0 ]; then echo not ok 2 - plain; status=1; else echo ok 2 - plain; fi";
    sandbox.program("ctest", &format!("echo 1..2; {real}; {probed}; exit $status"));
    let agent = sandbox.started();
    agent.write("src/value", "broken");
    assert!(agent.stop().blocks());
    agent.write("src/value", "right");
    agent.stop();
    assert_eq!(sandbox.state()["status"], "accepted");
}

#[test]
fn a_real_failure_is_confirmed_once_and_not_at_each_attempt() {
    let sandbox = with_tests("ctest");
    runner(&sandbox, "grep -q broken src/value && pwd >> \"$HOME/../failures\"");
    let agent = sandbox.started();
    for (code, failures) in [("broken", 2), ("still broken", 3)] {
        agent.write("src/value", code);
        assert!(agent.stop().blocks());
        assert_eq!(outside(&sandbox, "failures").lines().count(), failures);
    }
}

#[test]
fn a_known_failure_does_not_excuse_the_tests_that_it_kept_from_running() {
    let check = json!({ "tests": "sh run.sh", "known_failures": ["TestGuard"] });
    let sandbox = Sandbox::with_state(json!({ "checks": [check] }));
    let output =
        "--- PASS: TestAdds (0.00s)\\n--- FAIL: TestGuard (0.00s)\\nFAIL\\nFAIL\\tshop\\t0.1s\\n";
    sandbox.program("go", &format!("[ \"$1\" = test ] || exit 0; printf -- '{output}'; exit 1"));
    for (line, outcome) in [("go test", "passed"), ("go test -failfast", "failed")] {
        sandbox.write("run.sh", line).sh("git add -A && git commit -qm run");
        assert_eq!(evidence(&sandbox, "agnt check --json")["outcome"], outcome, "{line}");
    }
}

#[test]
fn the_probes_of_a_killed_gate_go_at_the_next_one() {
    let sandbox = with_tests("suite");
    sandbox
        .program("suite", &format!("[ -e ../killed ] || {{ touch ../began; sleep 20; }}; {PASS}"));
    let left = || sandbox.sh("find \"$TMPDIR\" -name preload.cjs").lines().count();
    let mut gate = sandbox.command("agnt").arg("check").spawn().unwrap();
    wait_until(|| sandbox.outside("began").exists());
    gate.kill().unwrap();
    gate.wait().unwrap();
    assert_eq!(left(), 1);
    sandbox.sh("touch ../killed && agnt check");
    assert_eq!(left(), 0);
}
