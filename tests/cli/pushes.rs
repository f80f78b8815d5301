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
    assert_says!(
        agent.ask_bash("git commit -am x && git push").reason(),
        "lack your changes to `src/core.sh`"
    );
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
    assert_snapshot!(
        agent.ask_bash("git add tests README.md && git commit -m x && git push").shown()
    );
    assert!(agent.ask_bash("git add -A && git commit -m x tests/calc.sh && git push").denies());
    assert!(
        agent
            .ask_bash("git add -A && git restore --staged src && git commit -m x && git push")
            .denies()
    );
    assert_says!(
        agent.ask_bash("git add $(ls -d t*) && git commit -m x && git push").reason(),
        "two calls"
    );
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
    assert_says!(
        agent.ask_bash("git push origin red").reason(),
        "fails on what the push would send"
    );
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

/// The checks pass in a checkout and fail in any copy, as they do if they need a database.
fn without_a_copy() -> Sandbox {
    let sandbox = with_trials();
    let runner = format!("[ -z \"$AGNT_CHECKOUT\" ] || exit 1\n{}", sandbox.read("test.sh"));
    sandbox.write("test.sh", runner).sh("git commit -qam database && git push -q");
    sandbox
}

fn with_a_red_branch() -> Sandbox {
    let sandbox = with_trials();
    sandbox
        .write("src/calc.sh", BROKEN)
        .sh("git switch -qc red && git commit -qam red && git switch -q main");
    sandbox
}

fn assert_passes(agent: &Session, line: &str) {
    let reply = agent.ask_bash(line);
    assert!(reply.passes(), "{line}: {}", reply.shown());
}

#[test]
fn a_push_outside_a_run_has_no_strays_and_no_limits() {
    let sandbox = calc::amended(|workflow| {
        workflow["states"]["implement"]["write"] = json!(["src/**"]);
        workflow["states"]["implement"]["limits"] = json!({ "files": 1 });
    });
    sandbox.sh("git init -q --bare ../remote && git remote add origin ../remote");
    let agent = asked(&sandbox, "Push");
    assert_eq!(agent.bash("git push -qu origin HEAD").code, 0);
    sandbox
        .write(".claude/settings.json", "{}")
        .write("README.md", "More\n")
        .sh("echo >> .agnt/workflow.json");
    assert_passes(&agent, "git add -A && git commit -m mine && git push");
    sandbox.write("src/calc.sh", BROKEN);
    assert_says!(
        agent.ask_bash("git add -A && git commit -m mine && git push").reason(),
        "1 test failed"
    );
}

#[test]
fn logs_outside_a_run_are_masked_and_cleared_up() {
    let sandbox = pushed_project();
    sandbox
        .write(".gitignore", ".env\n")
        .write("api/.env", "DB_PASS=Zx9fooBar77\n")
        .write("api/keep", "");
    sandbox.write("src/calc.sh", format!("{BROKEN}. ./api/.env; echo \"# got $DB_PASS\"\n"));
    sandbox.sh("git add -A && git commit -qm red && mkdir -p .agnt/runs/push");
    sandbox.sh("for n in $(seq 2 30); do touch -t 202001010000 .agnt/runs/push/implement.tests-$n.log; done");
    assert!(asked(&sandbox, "Push").ask_bash("git push").denies());
    sandbox.try_sh("echo >> src/calc.sh; agnt check; agnt verify");
    let logged = sandbox.sh("grep -rh '# got' .agnt/runs");
    assert!(logged.lines().count() >= 3 && !logged.contains("Zx9foo"), "{logged}");
    assert!(sandbox.sh("ls .agnt/runs/push").lines().count() < 15);
    sandbox.sh("agnt uninstall --all");
    assert!(!sandbox.has(".agnt"));
}

#[test]
fn a_run_that_skipped_a_check_does_not_vouch_for_earlier_commits() {
    let sandbox = calc::amended(|workflow| {
        workflow["states"]["implement"]["checks"][0]["when"] = json!(["src/**"])
    });
    sandbox.sh("git init -q --bare ../remote && git remote add origin ../remote && git push -qu origin main");
    let first = asked(&sandbox, "Change it");
    first.write("src/calc.sh", BROKEN);
    first.bash("git commit -qam broken");
    sandbox.sh("agnt cancel && agnt start ship");
    let agent = sandbox.session("second");
    agent.prompt("Push");
    assert_says!(agent.ask_bash("git push").reason(), "1 test failed");
    agent.write("README.md", "# More\n");
    agent.bash("git commit -qam docs");
    assert_says!(agent.stop().told(), "accepted");
    assert_says!(agent.ask_bash("git push").reason(), "1 test failed");

    sandbox.sh("git push -q");
    agent.prompt("More docs");
    agent.write("README.md", "# Still more\n");
    assert_passes(&agent, "git commit -am docs && git push");
}

#[test]
fn without_a_copy_what_has_no_workflow_or_was_accepted_goes_through() {
    let sandbox = without_a_copy();
    sandbox.sh("git switch -q --orphan gh-pages && touch index.html && git add index.html && git commit -qm site");
    sandbox.sh("git switch -qc other main && echo >> src/calc.sh && git commit -qam other && git switch -q main");
    sandbox.sh(
        "git notes add -m note && agnt run --worktree job --agent-cmd 'echo \"#\" >> src/calc.sh'",
    );
    let agent = asked(&sandbox, "Push");
    for revision in ["gh-pages", "refs/notes/commits", "agnt/job"] {
        assert_passes(&agent, &format!("git push origin {revision}"));
    }
    assert_says!(agent.ask_bash("git push origin other").reason(), "not checked out");
    sandbox.sh("cd ../*.agnt/job && echo >> src/calc.sh && git commit -qam later");
    assert!(agent.ask_bash("git push origin agnt/job").denies());
}

#[test]
fn a_persons_later_edit_of_an_agents_file_is_not_asked_for() {
    let sandbox = without_a_copy();
    let agent = asked(&sandbox, "Write the docs");
    agent.write("README.md", "# By the agent\n");
    agent.write("src/calc.sh", &calc::code(1));
    agent.stop();
    agent.prompt("Push");
    sandbox.sh("git commit -qm code src");
    assert_says!(agent.ask_bash("git push").reason(), "lack your changes to `README.md`");
    sandbox.sh("git commit -qam docs");
    sandbox
        .write("README.md", "# By me\n")
        .write("src/calc.sh", calc::code(2))
        .sh("git commit -qm more src");
    assert_passes(&agent, "git push");
}

#[test]
fn a_push_from_another_worktree_is_judged_there() {
    let sandbox = with_a_red_branch();
    sandbox.sh("git worktree add -q ../job red");
    let agent = asked(&sandbox, "Push");
    assert_says!(
        agent.ask_bash("cd ../job && git push -u origin HEAD").reason(),
        "1 test failed",
        "/job"
    );
    agent.write("README.md", "# More\n");
    assert_says!(agent.ask_bash("git -C ../job push origin HEAD:main").reason(), "1 test failed");
    sandbox.write("../job/src/calc.sh", calc::code(1));
    assert_passes(&agent, "cd ../job && git commit -am fix && git push -u origin HEAD");
}

#[test]
fn code_that_only_another_remote_branch_has_is_new_to_its_destination() {
    let sandbox = with_a_red_branch();
    sandbox.sh("git push -q origin red");
    let agent = asked(&sandbox, "Ship");
    assert_passes(&agent, "git push origin red");
    assert!(agent.ask_bash("git push origin red:main").denies());
    assert!(agent.ask_bash("git push origin red:refs/heads/main").denies());
    sandbox.sh("git merge -q red");
    assert_says!(agent.ask_bash("git push").reason(), "1 test failed");
}

#[test]
fn tags_globs_and_names_that_the_line_makes_are_judged_by_their_own_files() {
    let sandbox = with_a_red_branch();
    let agent = asked(&sandbox, "Release");
    for line in [
        "git tag v2 red && git push origin v2",
        "git tag -a v2 -m second red && git push --tags",
        "git branch x red && git push origin x",
        "git push origin 'refs/heads/*:refs/heads/*'",
    ] {
        assert_says!(agent.ask_bash(line).reason(), "fails on what the push would send");
    }
    sandbox.sh("git tag -a old -m old red");
    assert!(agent.ask_bash("git push --tags").denies());
    sandbox.sh("git push -q --tags");
    sandbox.write("src/calc.sh", calc::code(1)).sh("git commit -qam green");
    assert_passes(&agent, "git tag v1 && git push --tags");
    sandbox.sh("git tag v1 && git push -q");
    sandbox.write("src/calc.sh", BROKEN).sh("git commit -qam unfinished");
    assert_passes(&agent, "git push --tags");
    assert!(agent.ask_bash("git tag v3 && git push --tags").denies());
}
