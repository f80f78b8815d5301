//! `agnt run --tasks`, `agnt runs` and `agnt answer`.

use insta::assert_snapshot;
use serde_json::json;

use crate::handing_off::with_keys;
use crate::sandbox::{AGNT, Output, Sandbox, assert_says, scrub};
use crate::session::tested;

const BATCH: &str = "agnt run --tasks ../tasks.md --agent-cmd agent";
/// Notes the first line of its task.
const NOTING: &str = r#"cat > "$TMPDIR/prompt"; task=$(sed -n '/^<task>/{n;p;q}' "$TMPDIR/prompt"); echo "$task" >> "$TMPDIR/turns""#;

fn tasks_of(file: &str) -> String {
    let sandbox = tested();
    sandbox.write("../tasks.md", file).write("../tmp/turns", "");
    sandbox
        .program("agent", &format!("{NOTING}; echo right > src/value"))
        .sh(&format!("{BATCH} && {BATCH}"));
    sandbox.read("../tmp/turns").trim().replace('\n', " | ")
}

#[test]
fn only_the_open_tasks_of_a_file_are_run_and_only_once() {
    let cases = [
        (
            "# Backlog\n\n- [x] Old\n- [ ] Round totals\n  - half to even\n  - in the cart\n  See the issue.\n",
            "Round totals",
        ),
        ("- [x] Old\n- [x] Older\n", ""),
        ("# Backlog\nFrom the meeting.\n\n- One\n  - detail\n- Two\n", "One | Two"),
        ("## Task 1: One\nIts detail.\n\n## Task 2: Two\n", "One | Two"),
        (
            r#"{"tasks": [{"title": "One", "status": "done"}, {"title": "Two", "status": "pending"}]}"#,
            "Two",
        ),
        ("One\nTwo\nOne\n", "One | Two | One"),
        ("# Mine\nOne\nTwo\n- Three\n", "One | Two | Three"),
        ("One\nTwo\n[ ] Three\n", "One | Two | [ ] Three"),
        ("Task 1: One\nTwo\n", "Task 1: One | Two"),
        ("One.\nTwo.\n- Three.\n", "One. | Two. | Three."),
        ("One\nTwo\n[x] Three\n", "One | Two"),
        ("One\n\nTwo\n", "One | Two"),
        ("# TODO\n\n- [ ] One\n\n## Notes\nWe use pnpm\nLeave the API\n", "One"),
        ("# TODO\nUse pnpm\n\n- One\n  - half up\n", "One"),
        ("Things to do\n\n- [ ] One\n", "One"),
        ("One\n- Two\nThree\n", "One | Two | Three"),
        ("# Sprint\nTeam: web\nDue: Friday\nRepo: shop\n\n- One\n- Two\n", "One | Two"),
        ("- One\n\nNotes\nWe use pnpm\nLeave the API\n", "One"),
        ("One\n\"[x] done\" is shown twice\n", "One | \"[x] done\" is shown twice"),
        ("What is left\nof the work\nfor May.\n\n- One\n", "One"),
        ("\x1b[32m- [ ] One\x1b[0m\n- [ ] Two\n", "One | Two"),
    ];
    for (file, tasks) in cases {
        assert_eq!(tasks_of(file), tasks, "{file}");
    }
}

#[test]
fn lines_that_are_not_taken_as_tasks_are_named() {
    let said = |file: &str| {
        let sandbox = tested();
        sandbox.write("../tasks.md", file).program("agent", "echo right > src/value");
        let output = sandbox.sh(&format!("{BATCH} 2>&1"));
        output.lines().find(|line| line.contains("not run as")).unwrap_or_default().to_owned()
    };
    assert_snapshot!(said("One\nTwo.\n\n- Three\nFour\n"), @"warning: the file has bullets, so a line without one is not run as a task: `One`, `Two.`, `Four`");
    for plain in [
        "Some prose.\n\n- [ ] One\n",
        "Tasks:\n\n- One\n  Its detail.\n",
        "## Task 1: One\nIts detail.\n",
    ] {
        assert_eq!(said(plain), "", "{plain}");
    }
}

#[test]
fn a_task_keeps_its_details() {
    let sandbox = tested();
    sandbox.write("../tasks.md", "- [ ] Round totals\n  - half to even\n- [ ] Other\n");
    sandbox
        .program("agent", "grep -c 'half to even' >> \"$TMPDIR/found\"; echo right > src/value")
        .sh(BATCH);
    assert_eq!(sandbox.read("../tmp/found"), "1\n0\n");
}

#[test]
fn a_batch_that_is_killed_goes_on_where_it_stopped() {
    let sandbox = tested();
    sandbox.write(
        "../tasks.md",
        (1..=10).map(|number| format!("- [ ] Job {number}\n")).collect::<String>(),
    );
    let agent = r#"case $task in
        "Job 2") grep -q 'answers: Blue' "$TMPDIR/prompt" || { agnt claim question 'Which colour?'; exit; } ;;
        "Job 3") agnt claim blocked 'the vault is sealed'; exit ;;
        "Job 5") if mkdir "$TMPDIR/hanging"; then sleep 600; fi ;;
        "Job 8") echo nearly > src/value; exit ;;
    esac
    echo right > src/value"#;
    sandbox.program("agent", &format!("{NOTING}\n{agent}"));
    let batch = sandbox.command(AGNT).args(BATCH.split(' ').skip(1)).spawn().unwrap();
    sandbox.wait_for("../tmp/hanging");
    assert_says!(sandbox.try_sh(BATCH).stderr, "another `agnt run` is working on that list");
    sandbox.sh(&format!("kill -s KILL {}", batch.id()));
    Output::of(batch);
    let half_way = sandbox.sh("agnt runs");
    assert_says!(sandbox.try_sh(BATCH).shown(), "7 of 10 accepted", "[exit 11]");
    assert_eq!(
        sandbox.read("../tmp/turns").replace("Job ", "").replace('\n', " "),
        "1 2 3 4 5 5 6 7 8 8 8 9 10 "
    );
    assert_snapshot!(scrub(
        &[half_way, sandbox.sh("agnt runs"), sandbox.sh("agnt state")].join("\n---\n")
    ));

    let asking = sandbox.agnt(&["runs", "--json"]).json()[1].clone();
    assert_says!(asking["needs"]["why"], "Which colour?");
    assert_says!(
        sandbox.sh(&format!("agnt answer {} Blue", asking["id"].as_str().unwrap())),
        "agnt: accepted"
    );
    sandbox.sh("git merge -q agnt/job-2 && git worktree remove --force ../*.agnt/job-2 && git branch -qd agnt/job-2");
    sandbox.sh("agnt cancel --run agnt/job-3 && rm ../tmp/turns");
    assert_says!(sandbox.try_sh(BATCH).stdout, "8 of 10 accepted", ".git/agnt/worktree-runs/");
    assert!(!sandbox.has("../tmp/turns"));
}

const FIRST: &str = "../my projét.agnt/one";

/// A batch of the task "One" that was killed in a `setup` that had run `so_far`.
fn killed_in_setup(so_far: &str) -> Sandbox {
    let setup = format!(
        "if mkdir \"$TMPDIR/first\"; then {so_far}; touch \"$TMPDIR/hanging\"; sleep 600; fi; test ! -e half"
    );
    let sandbox = with_keys(json!({ "setup": setup }));
    sandbox
        .write("../tasks.md", "One\n")
        .write(".git/info/exclude", ".env\n")
        .program("agent", "echo right > src/value");
    let batch = sandbox.command(AGNT).args(BATCH.split(' ').skip(1)).spawn().unwrap();
    sandbox.wait_for("../tmp/hanging");
    assert!(!sandbox.sh("agnt runs").contains("cut off"));
    sandbox.sh(&format!("kill -s KILL {}", batch.id()));
    Output::of(batch);
    sandbox
}

fn branches(sandbox: &Sandbox) -> String {
    sandbox.sh("git branch --format='%(refname:short)'").trim().replace('\n', " ")
}

#[test]
fn a_worktree_that_was_cut_off_with_nothing_in_it_is_made_anew() {
    let sandbox = killed_in_setup("true");
    sandbox.sh(BATCH);
    assert_eq!(branches(&sandbox), "agnt/one main");
}

#[test]
fn a_worktree_that_setup_left_half_done_is_named_and_not_used() {
    let sandbox = killed_in_setup("touch half");
    let before = sandbox.sh("agnt runs");
    assert_says!(
        sandbox.try_sh(BATCH).shown(),
        "warning: `agnt run` was cut off",
        "1 of 1 accepted.",
        "[exit 0]"
    );
    assert_snapshot!(scrub(&[before, sandbox.sh("agnt runs")].join("---\n")));
}

#[test]
fn a_persons_work_in_a_worktree_that_was_cut_off_is_kept() {
    for (work, file) in [
        ("echo mine > notes", "notes"),
        ("echo mine > README.md", "README.md"),
        ("echo mine > .env", ".env"),
        ("echo mine > README.md; git commit -qam mine", "README.md"),
        ("git switch -q --detach; echo mine > README.md; git commit -qam mine", "README.md"),
    ] {
        for flag in ["", "--again"] {
            let sandbox = killed_in_setup("true");
            sandbox.sh(&format!("cd '{FIRST}'; {work}"));
            sandbox.sh(&format!("{BATCH} {flag}"));
            assert_eq!(sandbox.read(format!("{FIRST}/{file}")), "mine\n", "{work}");
        }
    }
}

fn killed_at(point: &str) -> Sandbox {
    let sandbox =
        with_keys(json!({ "setup": "echo installed > deps; echo once >> \"$TMPDIR/setups\"" }));
    sandbox.write("../tasks.md", "One\n").program("agent", "echo right > src/value");
    assert_eq!(sandbox.try_sh(&format!("AGNT_FAULT=abort:{point} {BATCH}")).code, 137);
    sandbox
}

#[test]
fn a_batch_that_is_killed_as_a_run_begins_has_one_worktree() {
    for point in [
        "commit-begun-1",
        "next-written-1",
        "witness-written-1",
        "witness-renamed-1",
        "events-appended-1",
    ] {
        let sandbox = killed_at(point);
        assert_says!(sandbox.sh("agnt runs"), "agnt/one");
        sandbox.sh(BATCH);
        assert_eq!(branches(&sandbox), "agnt/one main", "{point}");
        assert_eq!(sandbox.read("../tmp/setups"), "once\n");
        assert_eq!(sandbox.sh("git diff --name-only ..agnt/one"), "src/value\n");
        assert_eq!(sandbox.agnt(&["runs", "--json"]).json()[0]["status"], "accepted");
    }
}

#[test]
fn no_agent_is_started_on_what_a_person_has_written_since() {
    for file in ["src/value", "deps", "notes"] {
        let sandbox = killed_at("commit-begun-1");
        sandbox.write(format!("{FIRST}/{file}"), "mine").sh(BATCH);
        assert_eq!(sandbox.read(format!("{FIRST}/{file}")), "mine");
        assert_says!(sandbox.sh("agnt runs"), "agnt/one-2", "cut off before a run began");
    }
}

#[test]
fn a_report_outlasts_its_worktree() {
    let sandbox = tested();
    let key = format!("ghp_{}", "a1B2".repeat(9));
    sandbox
        .write("../tasks.md", format!("- One\n  - with {key}\n"))
        .program("agent", "echo right > src/value")
        .sh(BATCH);
    let shown = || {
        ["runs", "report", "report agnt/one --format json"]
            .map(|verb| sandbox.sh(&format!("agnt {verb}")))
    };
    let before = shown();
    sandbox.sh(&format!(
        "git merge -q agnt/one && git worktree remove --force '{FIRST}' && git branch -qd agnt/one"
    ));
    assert_eq!(shown(), before);
    assert_eq!(sandbox.try_sh(&format!("grep -rl {key} .git/agnt/worktree-runs")).code, 1);
    let finished = sandbox.try_sh(&format!("{BATCH} --json")).json();
    assert_says!(sandbox.read(finished["report"].as_str().unwrap()), "src/value");
    assert_says!(
        sandbox.sh(&format!("agnt report {}", finished["run"].as_str().unwrap())),
        "\nOne\n"
    );
}

#[test]
fn a_halted_run_whose_worktree_is_removed_needs_nobody() {
    let sandbox = tested();
    sandbox
        .write("../tasks.md", "One\n")
        .program("agent", "agnt claim question 'Which colour?'")
        .try_sh(BATCH);
    sandbox.sh(&format!("git worktree remove --force '{FIRST}'"));
    assert_says!(sandbox.sh("agnt report agnt/one"), "Which colour?");
    assert_snapshot!(
        scrub(&sandbox.sh("agnt runs")) + &sandbox.try_sh("agnt answer agnt/one Blue").shown()
    );
}

#[test]
fn a_sessions_report_outlasts_a_worktree_that_a_person_made() {
    let sandbox = tested();
    sandbox.sh("git worktree add -q ../side");
    let agent = sandbox.session("one").in_folder("../side");
    agent.slash("start", "Make the value right");
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "accepted");
    sandbox.sh("git worktree remove --force ../side");
    assert_says!(sandbox.sh("agnt report"), "Make the value right", "src/value");
}

#[test]
fn a_caveat_makes_a_batch_exit_15_and_hides_no_failure() {
    let sandbox = tested();
    let agent = "case $task in Two) echo right > src/value; exit 3;; Three) agnt claim blocked no;; *) echo right > src/value;; esac";
    sandbox.write("../tasks.md", "One\nTwo\n").program("agent", &format!("{NOTING}; {agent}"));
    assert_says!(sandbox.try_sh(BATCH).shown(), "2 of 2 accepted, 1 with caveats.", "[exit 15]");
    sandbox.sh("git worktree remove --force ../*.agnt/two");
    assert_says!(sandbox.try_sh(BATCH).shown(), "2 of 2 accepted, 1 with caveats.", "[exit 15]");
    // As an earlier release left it.
    sandbox.sh("rm -r .git/agnt/worktree-runs");
    assert_says!(sandbox.try_sh(BATCH).shown(), "its worktree has been removed", "[exit 15]");
    sandbox.write("../tasks.md", "One\nTwo\nThree\n");
    assert_says!(sandbox.try_sh(BATCH).shown(), "2 of 3 accepted, 1 with caveats.", "[exit 12]");
}

#[test]
fn again_runs_the_tasks_anew() {
    let sandbox = tested();
    sandbox.write("../tasks.md", "One\n").program("agent", "echo right > src/value").sh(BATCH);
    assert_says!(sandbox.sh(&format!("{BATCH} --again")), "agnt/one-2");
}

#[test]
fn a_report_is_found_from_the_checkout() {
    let sandbox = tested();
    sandbox.write("../tasks.md", "One\nTwo\n").program("agent", "echo right > src/value").sh(BATCH);
    assert_says!(sandbox.sh("agnt report"), "\nTwo\n");
    assert_says!(sandbox.sh("agnt report agnt/one"), "\nOne\n");
}

#[test]
fn only_a_person_answers_and_only_a_halted_run() {
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "approval": "the change" }] }));
    sandbox.try_sh("agnt run --worktree task --agent-cmd true");
    assert_says!(
        sandbox.session("other").shell("agnt answer agnt/task yes").stderr,
        "is for a person"
    );
    assert_says!(
        sandbox.session("other").shell("agnt cancel --run agnt/task").stderr,
        "is for a person"
    );
    assert_says!(
        sandbox.try_sh("agnt answer agnt/task yes").stderr,
        "waits for `agnt approve --run"
    );
    sandbox.sh("agnt approve --run agnt/task && agnt run --resume agnt/task");
    assert_says!(sandbox.try_sh("agnt answer agnt/task yes").stderr, "has ended as accepted");
}

#[test]
fn a_task_is_told_what_stands_above_it() {
    let sandbox = tested();
    let file = "# Backlog\nKeep it pure.\n\n## Parser\nIn C.\n\n- [x] Add tests\n\n## Printer\nIn Go.\n\n- [ ] Add tests\n";
    sandbox
        .write("../tasks.md", file)
        .program("agent", &format!("{NOTING}; echo right > src/value"))
        .sh(BATCH);
    let task = "<task>\nAdd tests\n\nThis task stands under \"Printer\".\n\nKeep it pure.\nIn Go.\n</task>";
    assert_says!(sandbox.read("../tmp/prompt"), task);
}

#[test]
fn another_task_of_the_same_title_is_a_new_one() {
    let sandbox = tested();
    sandbox.program("agent", &format!("{NOTING}; echo right > src/value"));
    for file in [
        "## A\n- [ ] Test\n",
        "## A\n- [x] Test\n## B\n- [ ] Test\n",
        "## B\n- [ ] Test\n  - the cart too\n",
    ] {
        sandbox.write("../tasks.md", file).sh(BATCH);
    }
    assert_eq!(sandbox.read("../tmp/turns").lines().count(), 3);
}

#[test]
fn one_nested_box_is_a_step() {
    let sandbox = crate::templates::from_template("default");
    sandbox
        .write("../tasks.md", "- [ ] Improve it\n  - [ ] Add solo()\n")
        .program("agent", "echo right > src/value");
    assert_says!(sandbox.try_sh(BATCH).shown(), "0 of 1 step holds", "[exit 11]");
}

#[test]
fn a_list_on_stdin_is_run_again_once_it_is_done() {
    let sandbox = tested();
    let line = "echo One | agnt run --tasks - --agent-cmd agent";
    sandbox
        .program("agent", &format!("{NOTING}; echo right > src/value"))
        .sh(&format!("{line} && {line}"));
    assert_eq!(sandbox.read("../tmp/turns"), "One\nOne\n");
}

#[test]
fn a_later_start_commits_only_what_was_accepted() {
    let sandbox = tested();
    sandbox.write("../tasks.md", "One\n");
    sandbox
        .program("agent", "echo right > src/value; touch \"$(git rev-parse --git-dir)/index.lock\"")
        .try_sh(BATCH);
    sandbox
        .write("../my projét.agnt/one/src/value", "unverified")
        .sh("rm .git/worktrees/one/index.lock");
    assert_says!(
        sandbox.try_sh(BATCH).shown(),
        "src/value has changed since it was accepted",
        "0 of 1 accepted"
    );
    sandbox
        .write("../my projét.agnt/one/src/value", "right\n")
        .sh(&format!("{BATCH} && git merge -q agnt/one && sh test.sh"));
}

#[test]
fn a_worktree_that_a_person_made_anew_is_left_alone() {
    let sandbox = tested();
    sandbox
        .write("../tasks.md", "One\n")
        .program("agent", "agnt claim question which")
        .try_sh(BATCH);
    sandbox.sh(
        "one='../my projét.agnt/one'; git worktree remove --force \"$one\" && git worktree add -q \"$one\" agnt/one",
    );
    sandbox.write("../my projét.agnt/one/mine", "work").try_sh(BATCH);
    assert!(sandbox.has("../my projét.agnt/one/mine"));
}
