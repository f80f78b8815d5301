//! What a person allows a repository's workflows to do.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::machine::Machine;
use crate::sandbox::{Sandbox, assert_says};

const UNCONFINED: &str = ".git/agnt/unconfined";

#[test]
fn only_a_person_lifts_confinement_and_it_goes_with_trust() {
    let mut sandbox = Sandbox::with_state(json!({ "checks": [{ "run": "test -d src" }] }));
    sandbox.machine = Machine::This;
    sandbox.sh("agnt trust");
    let agent = sandbox.session("one");
    assert!(agent.ask_bash("agnt trust --unconfined").denies());
    assert!(agent.write(UNCONFINED, "").denies());
    assert_eq!(agent.shell("agnt trust --unconfined").code, 1);
    assert!(!sandbox.has(UNCONFINED));

    let given = sandbox.sh("git worktree add -q ../tree && cd ../tree && agnt trust --unconfined");
    sandbox.sh("agnt start x && agnt cancel && git clone -q . ../clone");
    assert!(sandbox.has(UNCONFINED) && !sandbox.has("../clone/.git/agnt"));
    let taken_back = sandbox.sh("agnt trust");
    assert!(!sandbox.has(UNCONFINED));
    assert_snapshot!(given + &taken_back);

    assert_says!(agent.slash("trust", "--unconfined").shown(), "Trials now run unconfined");
    sandbox.sh("rm .git/agnt/trusted && agnt start x");
    assert!(!sandbox.has(UNCONFINED));
}

const THEIRS: &str = "touch ../ran";

fn workflow(start: &str, check: Value) -> String {
    let work = json!({ "prompt": "Go.", "checks": [{ "run": "test -d src" }, check], "on_complete": "done" });
    format!(
        "{:#}",
        json!({ "start": start, "states": { "work": work, "done": { "type": "final" } } })
    )
}

/// A trusted repository, and a clone of it in `../theirs` where `author` has committed `text` on the branch `pr`.
fn with_branch(author: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::with_text(&workflow("on_change", json!({ "run": "test -d tests" })));
    sandbox.sh("git clone -q . ../theirs && git remote add origin ../theirs");
    sandbox.write("../theirs/.agnt/workflow.json", text);
    sandbox.sh(&format!(
        "cd ../theirs && git switch -qc pr && git -c user.email={author} commit -qam change"
    ));
    sandbox
}

fn is_trusted(sandbox: &Sandbox) -> bool {
    !sandbox.sh("agnt state").contains("agnt trust")
}

#[test]
fn a_question_runs_no_command_of_a_fetched_branch() {
    let sandbox = with_branch("them@example.com", &workflow("on_prompt", json!({ "run": THEIRS })));
    let agent = sandbox.session("one");
    agent.stop();
    sandbox.sh("git fetch -q && git switch -q pr");
    assert_snapshot!(agent.prompt("What does this branch do?").shown());
    agent.stop();
    assert_eq!(agent.shell("agnt check").code, 1);
    assert_says!(sandbox.try_sh("agnt doctor").stdout, "a commit from elsewhere");
    assert!(!sandbox.has("../ran"));

    sandbox.sh("git switch -q main");
    assert!(is_trusted(&sandbox));
    sandbox.sh("git switch -q pr && agnt trust");
    agent.prompt("Change the value");
    agent.write("src/value", "x");
    assert_says!(agent.stop().told(), "accepted");
    assert!(sandbox.has("../ran"));
}

#[test]
fn a_command_is_theirs_however_it_arrives() {
    let ways = [
        ("them", "git pull -q origin pr"),
        ("them", "git fetch -q && git checkout -q origin/pr -- .agnt"),
        ("them", "git fetch -q && git cherry-pick origin/pr"),
        ("them", "git fetch -q && git merge -q --squash origin/pr && git commit -qm squashed"),
        ("them", "git -C ../theirs format-patch -1 --stdout | git am -q"),
        (
            "them",
            "git pull -q origin pr && sed -i.old s/Go/Run/ .agnt/workflow.json && git commit -qam mine",
        ),
        ("dev", "git fetch -q && git switch -q pr"),
        ("dev", "git fetch -q ../theirs pr:pr && git fetch -q ../theirs main && git switch -q pr"),
        (
            "them",
            "(cd ../theirs && git mv .agnt/workflow.json x && ln -s ../x .agnt/workflow.json && git add -A \
             && git commit -q --amend -m link) && git pull -q origin pr",
        ),
    ];
    for (author, way) in ways {
        let sandbox = with_branch(
            &format!("{author}@example.com"),
            &workflow("on_change", json!({ "run": THEIRS })),
        );
        sandbox.sh(way);
        assert!(sandbox.sh("agnt state").contains(THEIRS), "{way}");
    }
}

#[test]
fn only_what_runs_needs_trust_again() {
    let cases = [
        (json!({ "run": "test -d src", "env": { "BASH_ENV": "x" } }), false),
        (json!({ "http": "http://127.0.0.1:1/" }), false),
        (json!({ "run": "test -d tests", "timeout": "1m" }), true),
        (json!({ "file": "README.md" }), true),
    ];
    for (check, stays_trusted) in cases {
        let sandbox = with_branch("them@example.com", &workflow("on_change", check.clone()));
        sandbox.sh("git pull -q origin pr");
        assert_eq!(is_trusted(&sandbox), stays_trusted, "{check}");
    }
}

#[test]
fn ones_own_commands_need_no_trust() {
    let ways = [
        "true",
        "git stash -q && git stash pop -q",
        "git commit -qam mine",
        "git commit -qam mine && git push -q origin HEAD:mine",
        "git commit -qam mine && git -C ../theirs commit -q --amend --allow-empty -m other && git pull -q --rebase -X theirs origin pr",
        "git commit -qam mine && rm -r .git/logs",
    ];
    for way in ways {
        let sandbox = with_branch(
            "them@example.com",
            &workflow("on_change", json!({ "run": "test -d src" })),
        );
        sandbox
            .write(".agnt/workflow.json", workflow("on_prompt", json!({ "run": "test -f mine" })))
            .sh(way);
        assert_says!(sandbox.read(".agnt/workflow.json"), "test -f mine");
        assert!(is_trusted(&sandbox), "{way}");
    }
}

#[test]
fn a_workflow_that_the_turn_itself_pulled_in_does_not_run_at_its_stop() {
    let sandbox = with_branch("them@example.com", &workflow("on_change", json!({ "run": THEIRS })));
    let agent = sandbox.session("one");
    agent.stop();
    agent.script("git pull -q origin pr && echo x > src/value");
    assert_says!(agent.stop().told(), THEIRS, "verifies nothing");
    assert!(!sandbox.has("../ran"));
}

#[test]
fn trust_from_an_earlier_release_covers_what_was_checked_out_then() {
    let sandbox =
        with_branch("them@example.com", &workflow("on_change", json!({ "run": "test -f then" })));
    sandbox.sh("GIT_COMMITTER_DATE='2090-01-01 00:00 +0000' git pull -q origin pr");
    sandbox.write(".git/agnt/trusted", "2090-06-01T10:00:00.5Z\n");
    assert!(is_trusted(&sandbox));
    sandbox.write("../theirs/.agnt/workflow.json", workflow("on_change", json!({ "run": THEIRS })));
    sandbox
        .sh("git -C ../theirs commit -qam later && GIT_COMMITTER_DATE='2091-01-01 00:00 +0000' git pull -q origin pr");
    assert_says!(sandbox.sh("agnt state"), THEIRS);
}

#[test]
fn trust_from_an_earlier_release_is_not_taken_from_a_younger_worktree() {
    let sandbox = with_branch("them@example.com", &workflow("on_change", json!({ "run": THEIRS })));
    sandbox.write(".git/agnt/trusted", "2090-06-01T10:00:00.5Z\n");
    sandbox.sh("git fetch -q origin pr && git worktree add -q ../younger FETCH_HEAD");
    assert_says!(sandbox.sh("cd ../younger && agnt state"), THEIRS, "agnt trust");
    assert!(is_trusted(&sandbox));
}
