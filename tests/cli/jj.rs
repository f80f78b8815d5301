//! Jujutsu in a repository that it shares with git. These replay what jj 0.40 does to git's side.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_says};
use crate::upstream::{behind, does, guarded};

/// jj commits under an identity of its own, and leaves one reflog entry for every move of `HEAD`.
const JJ: &str = r#"set -e
    export GIT_COMMITTER_EMAIL=jj@example.com
    move() { git update-ref --no-deref -m 'export from jj' HEAD "$1"; }
    go() { git read-tree -mu HEAD "$1"; move "$1"; }
    commit() { git add -A; move "$(git commit-tree -p HEAD -m work "$(git write-tree)")"; }
    fetch() {
        git fetch -q --no-write-fetch-head origin
        git update-ref -m 'export from jj' refs/heads/main origin/main
    }
    rebase() {
        git clone -q . ../rebased
        git -C ../rebased fetch -q origin main
        git -C ../rebased rebase -q FETCH_HEAD
        git -C ../rebased rev-list --objects HEAD | git -C ../rebased pack-objects -q --stdout | git unpack-objects -q
        go "$(git -C ../rebased rev-parse HEAD)"
    }
"#;

fn colocated(state: Value) -> Sandbox {
    let sandbox = behind(state);
    sandbox.write(".jj/.gitignore", "/*\n").sh("git checkout -q --detach");
    sandbox
}

#[test]
fn a_colleagues_files_are_upstreams_and_the_agents_commits_its_own() {
    for (work, is_stray) in [
        ("fetch; go main; echo right > src/value", false),
        ("echo right > src/value; commit; fetch; rebase", false),
        ("echo x > stray; commit; echo right > src/value; commit; fetch; rebase", true),
        ("echo x > stray; commit; git push -q origin HEAD:refs/heads/mine; fetch", true),
    ] {
        let sandbox = colocated(guarded());
        let agent = sandbox.started();
        does(&agent, &format!("{JJ} {work}"));
        let reply = agent.stop();
        match is_stray {
            true => assert_says!(reply.reason(), "were changed: `stray`\n"),
            false => assert!(reply.told().starts_with("agnt: accepted."), "{}", reply.shown()),
        }
    }
}

#[test]
fn going_to_an_older_branch_without_a_name_is_no_work() {
    let sandbox = colocated(guarded());
    sandbox.sh(&format!(
        "{JJ} echo TODO > older; GIT_COMMITTER_DATE='2020-01-01 00:00' commit
        git update-ref refs/jj/keep/older HEAD; go HEAD^"
    ));
    let agent = sandbox.started();
    does(&agent, &format!("{JJ} go refs/jj/keep/older; echo right > src/value"));
    assert_says!(agent.stop().told(), "agnt: accepted.");
}

#[test]
fn a_working_copy_may_be_a_merge() {
    let sandbox = colocated(guarded());
    let agent = sandbox.started();
    does(&agent, &format!("{JJ} fetch; git checkout main README.md docs; echo right > src/value"));
    sandbox.program("jj", "git rev-parse HEAD main");
    assert_says!(agent.stop().told(), "agnt: accepted.");
}

#[test]
fn a_read_only_state_lets_jj_read() {
    let sandbox = colocated(json!({ "write": [], "checks": [{ "file": ".agnt/work/plan.md" }] }));
    let agent = sandbox.started();
    assert!(agent.ask_bash("jj st && jj log -r 'main..@' | head").passes());
    assert!(agent.ask_bash("jj new main").denies());
}

#[test]
fn a_push_waits_for_the_checks_and_is_judged_by_what_it_sends() {
    let sandbox = colocated(json!({
        "commands": { "after_checks": ["git push"] },
        "checks": [{ "tests": "sh test.sh" }],
    }));
    let agent = sandbox.started();
    agent.write("src/value", "nearly");
    assert_says!(agent.ask_bash("jj git push -c @").reason(), "2 tests failed");
    agent.write("src/value", "right");
    assert_says!(agent.ask_bash("jj git push -b feature").reason(), "`src/value`");
    assert_says!(agent.ask_bash("jj rebase -d main && jj git push").reason(), "jj rebase");
    for line in [
        "jj describe -m fix && jj git push -c @",
        "jj commit -m fix && jj bookmark set feature -r @- && jj git push -b feature",
        "jj bookmark set feature && jj git push -b feature",
    ] {
        assert!(agent.ask_bash(line).passes(), "{line}");
    }
}

#[test]
fn a_pull_request_is_found_by_its_bookmark() {
    let sandbox = colocated(json!({ "checks": [{ "pr": "open" }] }));
    let gh = r#"case "$*" in
        *' feature') git log -1 --format='{"baseRefName":"main","headRefOid":"%H","number":7,"state":"OPEN","url":""}' ;;
        *) echo 'could not determine current branch' >&2; exit 1 ;;
    esac"#;
    sandbox.program("gh", gh);
    assert_says!(sandbox.started().stop().told(), "accepted");
}

#[test]
fn agnts_own_file_may_leave_with_the_working_copy_that_jj_put_it_in() {
    let sandbox = colocated(guarded());
    sandbox.sh(
        "git rm -q --cached --ignore-unmatch .agnt/.gitignore; git commit -qm less --allow-empty
        touch .agnt/.gitignore; git add --intent-to-add .agnt/.gitignore",
    );
    let agent = sandbox.started();
    does(&agent, "git rm -qf .agnt/.gitignore; echo right > src/value");
    assert_says!(agent.stop().told(), "agnt: accepted.");
}
