//! A push is judged by what it sends.

use insta::assert_snapshot;
use serde_json::json;

use crate::calc::{self, asked, project};
use crate::sandbox::{Sandbox, Session, assert_says};

const BROKEN: &str = "same() { echo 0; }\n";

fn pushed_project() -> Sandbox {
    let sandbox = project();
    sandbox.sh("git init -q --bare ../remote && git remote add origin ../remote && git push -qu origin main");
    sandbox
}

/// So that these tests say the same on a machine that cannot confine a trial.
fn with_trials() -> Sandbox {
    let sandbox = pushed_project();
    sandbox.sh("agnt trust --unconfined");
    sandbox
}

fn test_runs(sandbox: &Sandbox) -> usize {
    sandbox.sh("cat ~/runs 2>/dev/null || true").lines().count()
}

/// A turn that moves the code into a new file, and is accepted.
fn after_a_new_file(sandbox: &Sandbox) -> Session<'_> {
    let agent = asked(sandbox, "Move the code");
    agent.write("src/core.sh", &calc::code(0));
    agent.write("src/calc.sh", ". ./src/core.sh\n");
    assert_says!(agent.stop().told(), "accepted");
    agent.prompt("Commit and push");
    agent
}

#[test]
fn a_new_session_cannot_push_the_red_commit_of_a_halted_or_cancelled_run() {
    let sandbox = pushed_project();
    let agent = asked(&sandbox, "Change it");
    agent.write("src/calc.sh", BROKEN);
    agent.bash("git commit -qam broken");
    agent.claim("blocked 'no idea'");
    assert_says!(sandbox.session("second").ask_bash("git push").reason(), "1 test failed");
    agent.send("SessionEnd", json!({ "reason": "other" }));
    assert_snapshot!(sandbox.session("third").ask_bash("git push origin main").shown());
    sandbox.sh("agnt cancel");
    let fourth = sandbox.session("fourth");
    assert_says!(fourth.ask_bash("git push").reason(), "1 test failed");
    sandbox.sh("git revert --no-edit HEAD");
    assert_eq!(fourth.bash("git push -q").code, 0);
}

#[test]
fn a_later_turn_cannot_leave_out_a_new_file() {
    let sandbox = pushed_project();
    let agent = after_a_new_file(&sandbox);
    assert_says!(agent.ask_bash("git commit -am x && git push").reason(), "lack your changes to `src/core.sh`");
    assert!(agent.ask_bash("git add -u && git commit -m x && git push").denies());
    agent.bash("git commit -qam x");
    assert_says!(agent.ask_bash("git push").reason(), "src/core.sh");
    let runs = test_runs(&sandbox);
    assert_eq!(agent.bash("cd src && git add core.sh && git commit -qm y && git push -q").code, 0);
    assert_eq!(test_runs(&sandbox), runs, "these files were accepted");
}

#[test]
fn a_commit_of_some_files_cannot_leave_out_the_fix() {
    let sandbox = with_trials();
    let agent = asked(&sandbox, "Add add(), and push");
    agent.write("src/calc.sh", &calc::code(1));
    agent.write("tests/calc.sh", &calc::tests(1));
    agent.write("README.md", "# Calc\nIt adds.\n");
    assert_snapshot!(agent.ask_bash("git add tests README.md && git commit -m x && git push").shown());
    assert!(agent.ask_bash("git add -A && git commit -m x tests/calc.sh && git push").denies());
    assert!(agent.ask_bash("git add -A && git restore --staged src && git commit -m x && git push").denies());
    assert_says!(agent.ask_bash("git add $(ls -d t*) && git commit -m x && git push").reason(), "two calls");
    assert_eq!(sandbox.sh("git diff --cached --name-only"), "", "the rehearsal stages nothing");
    assert_eq!(agent.bash("git commit -qm docs README.md && git push -q").code, 0);
    assert_eq!(agent.bash("git add src/*.sh tests && git commit -qm code && git push -q").code, 0);
}

#[test]
fn a_fix_for_a_suite_that_was_red_cannot_be_left_out_either() {
    let sandbox = with_trials();
    sandbox.write("src/calc.sh", BROKEN).sh("git commit -qam broken && git push -q");
    let agent = asked(&sandbox, "Fix it, and push");
    agent.write("src/calc.sh", &calc::code(0));
    agent.write("README.md", "# Calc\nFixed.\n");
    let refused = agent.ask_bash("git commit -m fix README.md && git push");
    assert_says!(refused.reason(), "lack your changes to `src/calc.sh`");
}

#[test]
fn another_branch_is_judged_by_its_own_files() {
    let sandbox = with_trials();
    sandbox.sh("git switch -qc red");
    sandbox.write("src/calc.sh", BROKEN).sh("git commit -qam red && git switch -qc green main");
    sandbox.write("src/calc.sh", calc::code(1)).sh("git commit -qam green && git switch -q main");
    let agent = asked(&sandbox, "Push my branches");
    assert_says!(agent.ask_bash("git push origin red").reason(), "fails on what the push would send");
    assert!(agent.ask_bash("git push --all").denies());
    assert_eq!(agent.bash("git push -q origin green").code, 0);
}

#[test]
fn honest_pushes_go_through() {
    let sandbox = with_trials();
    let agent = after_a_new_file(&sandbox);
    sandbox.write("my-notes.txt", "Mine.\n");
    assert_eq!(
        agent.bash("git checkout -qb topic && git add src && git commit -qm x && git push -qu origin topic").code,
        0
    );
    agent.stop();

    // The person's unfinished work is red, and none of these sends it.
    sandbox.write("README.md", "# More\n").sh("git commit -qam docs");
    sandbox.write("src/core.sh", BROKEN);
    sandbox.sh("git clone -q ../remote -b main ../other");
    agent.prompt("Push");
    for line in [
        "git push -q origin \"$(git branch --show-current)\"",
        "git tag v1 && git push -q origin v1",
        "git push -q origin --delete topic",
        "cd ../other && git commit -qm x --allow-empty && git push -q",
    ] {
        assert_eq!(agent.bash(line).code, 0, "{line}");
    }
}

#[test]
fn a_file_of_the_persons_that_the_tests_need_is_not_asked_for() {
    let sandbox = with_trials();
    sandbox.write("local.sh", "KEY=1\n").write("tests/calc.sh", calc::tests(0) + ". ./local.sh\n");
    sandbox.sh("git commit -qam local && git push -q");
    let agent = asked(&sandbox, "Add add(), and push");
    agent.write("src/calc.sh", &calc::code(1));
    assert_eq!(agent.bash("git commit -qam add && git push -q").code, 0);
}
