//! Changes that a gate could miss: in large, ignored or prose files, and behind a record that was lost.

use serde_json::json;

use crate::calc::{self, asked, is_plainly_accepted, project};
use crate::sandbox::{Sandbox, Session, assert_says};

#[test]
fn an_edit_in_the_middle_of_a_large_file_runs_the_tests_again() {
    let sandbox = Sandbox::with(json!({ "name": "test", "initial": "work", "states": {
        "work": { "prompt": "Work.", "checks": [{ "run": "! grep -q X data.bin" }], "on_complete": "review" },
        "review": { "prompt": "Look again.", "on_complete": "done" },
        "done": { "type": "final" },
    }}));
    let agent = sandbox.started();
    // An old time lets agnt keep the digest, and putting that time back must not hide the edit.
    agent.script("head -c 9000000 /dev/zero > data.bin; touch -t 202001010000 data.bin");
    assert_says!(agent.stop().reason(), "Look again.");
    agent.script(
        "printf X | dd of=data.bin bs=1 seek=4500000 conv=notrunc; touch -t 202001010000 data.bin",
    );
    assert_says!(agent.claim("done").reason(), "! grep -q X data.bin", "exited 1");
}

#[test]
fn a_file_that_looks_like_prose_runs_the_tests() {
    for path in ["src/mail.md", "docs/limits.sh", "LICENSE"] {
        let sandbox = project();
        sandbox
            .write(path, "Hello")
            .write("tests/calc.sh", format!("expect test_text \"$(cat {path})\" Hello\n"));
        sandbox.sh("git add -A && git commit -qm text");
        let agent = asked(&sandbox, "Reword it");
        agent.write(path, "Broken");
        assert_says!(agent.stop().reason(), "1 test failed");
    }
}

#[test]
fn a_stray_is_the_agents_when_the_record_of_its_calls_was_emptied() {
    for goes_on in [false, true] {
        let sandbox = Sandbox::with_state(
            json!({ "write": ["src/**"], "checks": [{ "tests": "sh test.sh" }] }),
        );
        let agent = sandbox.started();
        agent.script("echo right > src/value; echo stray >> README.md");
        sandbox.write(".git/agnt/calls", "");
        if goes_on {
            agent.write("src/value", "right!\n");
        }
        assert_says!(agent.stop().reason(), "README.md", "outside this state's `write`");
    }
}

/// The run has begun, and its hook was killed by the first command that made a list.
fn killed_at_first_list(sandbox: &Sandbox) -> Session<'_> {
    sandbox.program("list", "[ -e ~/listed ] || { touch ~/listed; while [ -e ~/listed ] && [ ! -e ~/killed ]; do sleep 0.1; done; }; grep -rl wrong src");
    let agent = sandbox.session("owner");
    let call = json!({ "tool_name": "Write", "tool_input": { "file_path": sandbox.root.join("src/value") } });
    let mut hook = agent.spawn("PreToolUse", call);
    sandbox.wait_for("../home/listed");
    hook.kill().unwrap();
    hook.wait().unwrap();
    sandbox.write("../home/killed", "");
    agent
}

fn listing(more: Option<serde_json::Value>) -> Sandbox {
    let each = json!({ "each_from": "list", "run": "grep -q right \"$AGNT_ITEM\"" });
    let checks: Vec<_> = [each].into_iter().chain(more).collect();
    let work =
        json!({ "prompt": "Work.", "write": ["src/**"], "checks": checks, "on_complete": "done" });
    Sandbox::with(
        json!({ "name": "test", "start": "on_change", "states": { "work": work, "done": { "type": "final" } } }),
    )
}

#[test]
fn a_list_that_a_killed_hook_did_not_read_is_read_before_the_next_call() {
    let sandbox = listing(None);
    let agent = killed_at_first_list(&sandbox);
    agent.write("src/value", "neither");
    assert_says!(agent.stop().reason(), "0 of 1 item done", "src/value");
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "accepted.");
}

#[test]
fn what_the_call_of_a_killed_hook_did_is_not_accepted() {
    let sandbox = listing(None);
    let agent = killed_at_first_list(&sandbox);
    agent.shell("echo neither > src/value; echo stray >> README.md");
    assert_says!(agent.stop().reason(), "README.md");
    agent.script("git checkout README.md");
    assert_says!(agent.stop().shown(), "the list may lack items");
    sandbox.sh("agnt override 'I have looked.'");
    assert_says!(agent.claim("done").told(), "accepted");
}

#[test]
fn a_list_file_that_a_killed_hook_did_not_read_is_taken_from_the_snapshot() {
    let sandbox = listing(Some(json!({ "checklist": "src/TODO.md" })));
    sandbox.write("src/TODO.md", "- [ ] Easy\n- [ ] Hard\n");
    let agent = killed_at_first_list(&sandbox);
    agent.shell("echo '- [x] Easy' > src/TODO.md");
    assert_says!(agent.stop().reason(), "Hard");
}

const PACKAGE: &str = "node_modules/pad/index.js";

fn with_ignored_files() -> Sandbox {
    let sandbox = project();
    sandbox
        .write(".gitignore", "node_modules/\nlib/\ndist/\ntmp/\n.env\n*.out\n")
        .sh("git add -A && git commit -qm ignore");
    sandbox
        .write(PACKAGE, "old\n")
        .write("dist/app.js", "old\n")
        .write(".env", "A=1\n")
        .write("tmp/try.sh", "old\n");
    sandbox
}

#[test]
fn the_verdict_names_what_the_agent_wrote_in_ignored_files() {
    let sandbox = with_ignored_files();
    sandbox.program("python3", "echo new > dist/app.js");
    let agent = asked(&sandbox, "Fix it");
    agent.bash("echo A=2 >> .env");
    agent.write("src/calc.sh", &(calc::code(1) + ". ./src/lib/help.sh\n"));
    agent.write("src/lib/help.sh", "help() { :; }\n");
    agent.bash(&format!("sed -i.bak s/old/new/ {PACKAGE} && rm {PACKAGE}.bak"));
    agent.bash(r#"python3 -c "open('dist/app.js', 'w').write('new')""#);
    insta::assert_snapshot!(agent.stop().shown());
    agent.prompt("Add subtract()");
    agent.write("src/calc.sh", &calc::code(2));
    agent.stop();
    assert!(is_plainly_accepted(&sandbox));
}

#[test]
fn a_file_that_git_no_longer_ignores_raises_no_alarm() {
    for mend in ["sed -i.out 's|^lib/|/lib/|' .gitignore", "git add -f src/lib/help.sh"] {
        let sandbox = with_ignored_files();
        let agent = asked(&sandbox, "Fix it");
        agent.write("src/calc.sh", &(calc::code(1) + ". ./src/lib/help.sh\n"));
        agent.write("src/lib/help.sh", "help() { :; }\n");
        agent.bash(mend);
        let verdict = agent.stop();
        assert!(is_plainly_accepted(&sandbox), "{mend}: {}", verdict.shown());
    }
}

#[test]
fn a_fix_that_lies_only_in_an_installed_package_gets_a_verdict() {
    let sandbox = with_ignored_files();
    let agent = asked(&sandbox, "Fix it");
    agent.write(PACKAGE, "new\n");
    assert_says!(agent.stop().told(), PACKAGE, "git ignores");
}

#[test]
fn an_edit_of_an_ignored_file_alone_runs_the_checks() {
    for path in [PACKAGE, "dist/app.js"] {
        let sandbox = with_ignored_files();
        sandbox
            .write("tests/calc.sh", format!("expect test_old \"$(cat {path})\" old\n"))
            .sh("git commit -qam test");
        let agent = asked(&sandbox, "Fix it");
        agent.write("tmp/try.sh", "new\n");
        assert_eq!(sandbox.state()["status"], "idle");
        agent.write(path, "new\n");
        assert_says!(agent.stop().reason(), "1 test failed");
    }
}

#[test]
fn a_pass_does_not_outlast_an_edit_of_an_ignored_file() {
    let sandbox = with_ignored_files();
    sandbox
        .write("tests/calc.sh", format!("expect test_old \"$(cat {PACKAGE})\" old\n"))
        .sh("git commit -qam test");
    let agent = asked(&sandbox, "Fix it");
    agent.write("src/calc.sh", &calc::code(1));
    assert!(agent.ask_bash("git commit -am add && git push").passes());
    agent.write(PACKAGE, "new\n");
    assert_says!(agent.stop().reason(), "1 test failed");
}

#[test]
fn builds_installs_scratch_files_and_undone_edits_raise_no_alarm() {
    let sandbox = with_ignored_files();
    sandbox.program(
        "npm",
        "mkdir -p node_modules/new; echo 1 > node_modules/new/index.js; echo built > dist/app.js",
    );
    let agent = asked(&sandbox, "Add add()");
    agent.write("src/calc.sh", &calc::code(1));
    agent.bash("npm install && npm run build > dist/build.js && sh test.sh | tee test.out");
    agent.write("tmp/try.sh", "same 1\n");
    agent.write("tmp/calc.sh", "same 2\n");
    agent.write("node_modules/.cache/x.js", "\n");
    agent.write(PACKAGE, "debug\n");
    agent.write(PACKAGE, "old\n");
    let verdict = agent.stop();
    assert!(is_plainly_accepted(&sandbox), "{}", verdict.shown());
}

#[test]
fn an_edit_of_a_package_that_is_kept_as_a_patch_raises_no_alarm() {
    let sandbox = with_ignored_files();
    let agent = asked(&sandbox, "Patch pad");
    agent.write(PACKAGE, "new\n");
    agent.write(
        "patches/pad.patch",
        &format!("--- a/{PACKAGE}\n+++ b/{PACKAGE}\n@@ -1 +1 @@\n-old\n+new\n"),
    );
    let verdict = agent.stop();
    assert!(is_plainly_accepted(&sandbox), "{}", verdict.shown());
}
