//! `agnt run` with nobody there: logs, a closed terminal, worktrees, long lists and `notify`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::runner::{HONEST, run, spawn};
use crate::sandbox::{Output, Sandbox, assert_says, scrub};
use crate::session::{feature, tested};
use crate::templates::from_template;

const WORKTREE: &str = "../my projét.agnt/fix-it";

pub fn with_keys(keys: Value) -> Sandbox {
    let mut workflow = json!({ "checks": [{ "tests": "sh test.sh" }] });
    workflow.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    Sandbox::with(workflow)
}

fn in_worktree(sandbox: &Sandbox, script: &str) -> Output {
    sandbox.program("agent", script).agnt(&["run", "--worktree", "Fix it", "--agent-cmd", "agent"])
}

/// Does the open steps of "Write part N", each by a file and a line of proof.
pub const STEP_BY_STEP: &str = r#"sed -n '/^<open_steps>/,/^<\/open_steps>/s/^\([0-9]*\)\. .*/\1/p' > "$TMPDIR/open"
echo $(cat "$TMPDIR/open") >> "$TMPDIR/portions"
echo right > src/value
for n in $(grep -vx "$(cat "$TMPDIR/stuck" 2>/dev/null)" "$TMPDIR/open"); do echo "part $n" > src/part$n.txt; done"#;

pub fn parts(count: usize) -> String {
    (1..=count).map(|number| format!("- [ ] Write src/part{number}.txt\n")).collect()
}

#[test]
fn its_own_output_in_the_checkout_is_no_change_of_the_agent() {
    for line in [
        "@ > run.log 2>&1",
        "@ > 'my out[1].txt' 2> errors",
        "@ --json > run.jsonl",
        "mkdir out; ln -s \"$PWD/out/run.jsonl\" ../link; @ --json >> ../link",
        "@ 2>&1 | tee progress.txt",
        "@ --json | cat | tee run.jsonl",
    ] {
        let sandbox = Sandbox::with(feature());
        sandbox.program("agent", &format!("{HONEST}; git add -A"));
        sandbox.sh(&line.replace('@', "agnt run task --agent-cmd agent"));
        assert_eq!(sandbox.standing(), "accepted in done", "{line}");
        assert_eq!(sandbox.sh("git diff --cached --name-only"), "src/value\n", "{line}");
        assert_says!(sandbox.sh("git status --porcelain"), "?? ");
    }
}

#[test]
fn a_resumed_run_may_have_another_log() {
    let sandbox = Sandbox::with(feature());
    sandbox
        .program("agent", "agnt claim blocked later")
        .try_sh("agnt run task --agent-cmd agent > first.txt 2>&1");
    sandbox.program("agent", HONEST).sh("agnt run --resume > second.txt 2>&1");
}

#[test]
fn output_to_a_tracked_file_is_refused() {
    let output = tested().try_sh("agnt run task --agent-cmd true >> README.md");
    assert_says!(output.shown(), "README.md, which git tracks", "[exit 1]");
}

#[test]
fn a_hangup_does_not_stop_it() {
    let sandbox = tested();
    let driver = spawn(
        &sandbox,
        &format!("touch ../begun; until [ -e ../go ]; do sleep 0.05; done; {HONEST}"),
    );
    sandbox.wait_for("../begun");
    sandbox.sh(&format!("kill -s HUP {}; sleep 0.3; touch ../go", driver.id()));
    assert_eq!(Output::of(driver).code, 0);
}

#[test]
fn what_the_workflow_needs_is_looked_for_before_the_start() {
    let sandbox = with_keys(json!({ "notify": "no-such-pager", "checks": [
        { "run": "no-such-linter src" },
        { "run": "no-such-compiler", "when": ["web/**"] },
        { "git": "pushed" },
        { "http": "https://app.example.com/version", "headers": { "Authorization": "Bearer $STATUS_TOKEN" } },
    ]}));
    assert_snapshot!(run(&sandbox, "touch ../ran").shown());
    assert_eq!((sandbox.has("../ran"), sandbox.standing()), (false, "idle".to_owned()));
}

#[test]
fn a_job_may_bring_its_own_program() {
    let sandbox = with_keys(json!({ "checks": [{ "run": "new-linter" }] }));
    sandbox.program("agent", "ln -s $(command -v ls) ../bin/new-linter");
    sandbox.sh("agnt run --skip-preflight 'Install the linter' --agent-cmd agent");
}

#[test]
fn the_agent_of_a_later_state_must_be_logged_in() {
    let mut workflow = feature();
    workflow["states"]["implement"]["agent"] = "codex".into();
    let sandbox = Sandbox::with(workflow);
    sandbox.program("claude", "touch ../ran").program("codex", "echo 'Not logged in' >&2; exit 1");
    assert_says!(sandbox.agnt(&["run", "task"]).shown(), "codex is not logged in", "[exit 12]");
    assert!(!sandbox.has("../ran"));
}

#[test]
fn merging_the_branch_brings_the_work_and_nothing_else() {
    let sandbox = with_keys(json!({
        "setup": "echo installed > deps; cp \"$AGNT_CHECKOUT/local\" local",
        "checks": [{ "tests": "test -s deps && test -s local && echo ran > results.txt && sh test.sh" }],
    }));
    sandbox
        .write("local", "x")
        .write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1")
        .sh("chmod +x .git/hooks/pre-commit");
    let output =
        in_worktree(&sandbox, "echo right > src/value; echo new > 'src/néw [1]'; rm README.md");
    assert_snapshot!(
        output.shown() + "\n\n" + &scrub(&sandbox.sh("git log -1 --format=%B agnt/fix-it"))
    );
    sandbox.sh("git merge -q agnt/fix-it && sh test.sh");
    let changed = sandbox.sh("git -c core.quotePath=false diff --name-status HEAD^");
    assert_eq!(changed, "D\tREADME.md\nA\tsrc/néw [1]\nM\tsrc/value\n");
}

#[test]
fn what_the_agent_committed_gets_no_second_commit() {
    let sandbox = tested();
    assert_eq!(in_worktree(&sandbox, "echo right > src/value; git commit -qam own").code, 0);
    assert_eq!(sandbox.sh("git log --format=%s ..agnt/fix-it"), "own\n");
}

#[test]
fn work_that_is_not_accepted_is_not_committed() {
    let sandbox = tested();
    assert_says!(
        in_worktree(&sandbox, "echo nearly > src/value").shown(),
        "The work so far is in the worktree",
        "[exit 11]"
    );
    assert_eq!(sandbox.sh("git log ..agnt/fix-it"), "");
}

#[test]
fn a_commit_that_fails_is_no_success() {
    let sandbox = tested();
    let output = in_worktree(
        &sandbox,
        "echo right > src/value; touch \"$(git rev-parse --git-dir)/index.lock\"",
    );
    assert_says!(output.shown(), "could NOT be committed", "index.lock", "[exit 1]");
    assert_says!(sandbox.sh("agnt runs"), "the accepted work is not committed");
}

#[test]
fn a_setup_that_fails_leaves_no_worktree() {
    let sandbox = with_keys(json!({ "setup": "echo no registry; exit 3" }));
    assert_says!(
        in_worktree(&sandbox, HONEST).shown(),
        "`setup` exited 3",
        "| no registry",
        "[exit 1]"
    );
    assert_eq!(
        (sandbox.has(WORKTREE), sandbox.sh("git branch --list 'agnt/*'")),
        (false, String::new())
    );
}

#[test]
fn without_setup_a_worktree_gets_copies_of_the_installed_packages() {
    let sandbox = with_keys(
        json!({ "checks": [{ "tests": "test -f node_modules/left/index.js && sh test.sh" }] }),
    );
    sandbox.write("node_modules/left/index.js", "own");
    assert_eq!(
        in_worktree(&sandbox, "echo right > src/value; echo other > node_modules/left/index.js")
            .code,
        0
    );
    assert_eq!(sandbox.read("node_modules/left/index.js"), "own");
    assert_eq!(sandbox.sh("git diff --name-only ..agnt/fix-it"), "src/value\n");
}

#[test]
fn a_variable_that_leads_into_the_checkout_leads_into_the_worktree() {
    let sandbox = with_keys(json!({ "checks": [{ "run": "grep -q wrong \"$SOURCES/value\"" }] }));
    sandbox.program("agent", "echo broken > src/value");
    assert_eq!(
        sandbox.try_sh("SOURCES=\"$PWD/src\" agnt run --worktree task --agent-cmd agent").code,
        11
    );
}

#[test]
fn setup_also_prepares_the_copy_in_which_a_proof_is_tried() {
    let sandbox = with_keys(
        json!({ "setup": "mkdir -p out && cp src/value out/value", "unproven": "show", "checks": [
            { "tests": "sh test.sh" }, { "steps": ".agnt/work/steps.md" },
        ]}),
    );
    let suite = sandbox.read("test.sh").replace("src/value", "out/value");
    sandbox
        .write("test.sh", suite)
        .write(".gitignore", "out/\n")
        .sh("git add -A && git commit -qm built");
    let proof = "printf '1. Make it right\\n   test: tests/first\\n' > .agnt/work/steps.md";
    sandbox.write("../task.md", "- [ ] Make it right\n");
    sandbox.program(
        "agent",
        &format!("echo right > src/value; mkdir -p out; cp src/value out/value; {proof}"),
    );
    assert_says!(
        sandbox.sh("agnt run --task-file ../task.md --agent-cmd agent"),
        "1 of 1 step: 1 proven"
    );
}

#[test]
fn init_fills_in_setup() {
    let sandbox = Sandbox::repository();
    sandbox.write("package.json", "{}").write("pnpm-lock.yaml", "").write("uv.lock", "");
    assert_says!(
        sandbox.sh("agnt init --test 'sh test.sh'"),
        "setup: pnpm install --frozen-lockfile && uv sync"
    );
}

#[test]
fn ninety_steps_are_worked_five_at_a_time() {
    let sandbox = from_template("default");
    sandbox.write("../task.md", parts(90)).program("agent", STEP_BY_STEP);
    assert_says!(
        sandbox.sh("agnt run --task-file ../task.md --agent-cmd agent"),
        "accepted. 90 of 90 steps"
    );
    let portions = sandbox.read("../tmp/portions");
    assert_eq!((portions.lines().count(), portions.lines().nth(1)), (18, Some("6 7 8 9 10")));
}

#[test]
fn a_step_that_stays_open_does_not_hold_up_the_rest() {
    let sandbox = from_template("default");
    let agent = format!(
        "cat > ../prompt; mkdir ../second 2>/dev/null || cp -n ../prompt ../second; exec < ../prompt; {STEP_BY_STEP}"
    );
    sandbox
        .write("../task.md", parts(20))
        .write("../tmp/stuck", "1\n2\n3\n4")
        .program("agent", &agent);
    let output = sandbox.try_sh("agnt run --task-file ../task.md --agent-cmd agent");
    assert_says!(output.shown(), "16 of 20 steps hold", "[exit 11]");
    assert_snapshot!(scrub(
        sandbox.read("../second/prompt").split("</hand_off_files>").last().unwrap()
    ));
}

#[test]
fn known_steps_give_the_turn_budget_and_an_estimate_outranks_them() {
    for (flag, turns) in [("", 30), ("--estimate 5", 50), ("--steps 2", 20)] {
        let sandbox = from_template("default");
        let result = r#"{"subtype":"error_max_turns","is_error":true,"num_turns":50}"#;
        sandbox
            .write("../task.md", parts(3))
            .program("claude", &format!("echo \"$@\" >> ../flags; echo '{result}'"));
        let output = sandbox.try_sh(&format!("agnt run --task-file ../task.md {flag}"));
        assert_says!(output.shown(), format!("its {turns} model turns are spent"), "[exit 11]");
        assert_says!(sandbox.read("../flags"), format!("--max-turns {turns} "));
    }
}

#[test]
fn notify_is_told_of_each_halt_and_end() {
    let notify = "{ echo \"[$AGNT_STATUS]\"; cat; agnt state > /dev/null && test -s \"$AGNT_REPORT\" && echo; } >> \"$TMPDIR/told\"";
    let sandbox = with_keys(json!({ "notify": notify }));
    in_worktree(&sandbox, "agnt claim question 'Which value?'");
    sandbox.program("agent", HONEST).sh("agnt answer agnt/fix-it right");
    assert_snapshot!(scrub(&sandbox.read("../tmp/told")));
}

#[test]
fn notify_also_runs_in_a_session() {
    let sandbox = with_keys(json!({ "notify": "cat > ../told" }));
    let agent = sandbox.started();
    agent.write("src/value", "right");
    agent.stop();
    assert_says!(sandbox.read("../told"), "agnt: accepted");
}

#[test]
fn a_notify_that_fails_is_told_and_changes_no_verdict() {
    let output = run(&with_keys(json!({ "notify": "echo no pager >&2; exit 2" })), HONEST);
    assert_says!(output.shown(), "`notify` exited 2: no pager", "[exit 0]");
}

#[test]
fn what_the_agent_committed_and_took_back_is_not_on_the_branch() {
    for keeping in ["git add -A", "git add -A; git commit -qm wrong"] {
        let sandbox = tested();
        let first = format!("echo broken > README.md; touch debug.tmp; {keeping}");
        let second = "echo '# Scratch' > README.md; rm debug.tmp; echo right > src/value";
        assert_eq!(
            in_worktree(&sandbox, &format!("if mkdir ../tried; then {first}; else {second}; fi"))
                .code,
            0
        );
        assert_eq!(sandbox.sh("git diff --name-only ..agnt/fix-it"), "src/value\n", "{keeping}");
    }
}

#[test]
fn what_the_branch_will_not_bring_is_a_caveat() {
    let sandbox = with_keys(
        json!({ "setup": "git submodule update -q --init; echo a > local.cfg; echo b > made.cfg" }),
    );
    sandbox.write(".gitignore", "lib/\ndist/\n").write("../library/code", "old");
    sandbox.sh("cd ../library && git init -q && git add -A && git commit -qm start");
    sandbox.sh("git submodule add -q ../library inner && git add -A && git commit -qm more");
    let agent = "echo right > src/value; mkdir src/lib dist; touch src/lib/new.py dist/built.js; echo new > inner/code
        echo more >> local.cfg; git add made.cfg; git commit -qm own";
    assert_says!(in_worktree(&sandbox, agent).shown(), "agnt: accepted, but", "[exit 15]");
    assert_snapshot!(format!("{:#}", sandbox.agnt(&["runs", "--json"]).json()[0]["caveats"]));
    assert_eq!(sandbox.sh("git diff --name-only ..agnt/fix-it"), "made.cfg\nsrc/value\n");
}

#[test]
fn an_agent_command_that_ends_badly_is_a_caveat() {
    let output = run(&tested(), "echo right > src/value; echo out of memory >&2; exit 3");
    assert_says!(
        output.shown(),
        "accepted, but the agent command exited 3: out of memory",
        "[exit 15]"
    );
}

#[test]
fn a_warning_exits_0_and_hides_no_other_caveat() {
    let checks = json!({ "checks": [{ "tests": "sh test.sh" }, { "run": "test -f missing", "warn": true }] });
    assert_says!(run(&with_keys(checks.clone()), HONEST).shown(), "warns", "[exit 0]");
    let output = with_keys(checks)
        .try_sh("agnt run task --json --agent-cmd 'echo right > src/value; exit 3'");
    assert_says!(output.shown(), r#""status":"accepted""#, r#""exit_code":15"#, "[exit 15]");
}

#[test]
fn an_override_exits_0() {
    let sandbox =
        with_keys(json!({ "checks": [{ "tests": "sh test.sh" }, { "run": "test -f missing" }] }));
    assert_eq!(run(&sandbox, "echo right > src/value").code, 11);
    sandbox.sh("agnt override 'it is made later'");
    assert_says!(sandbox.try_sh("agnt run --resume").shown(), "with an override", "[exit 0]");
}

#[test]
fn an_override_or_a_warning_of_the_only_check_exits_0() {
    let sandbox = tested();
    assert_eq!(run(&sandbox, "echo nearly > src/value").code, 11);
    sandbox.sh("agnt override ok");
    assert_says!(sandbox.try_sh("agnt run --resume").shown(), "with an override", "[exit 0]");
    let sandbox = with_keys(json!({ "checks": [{ "run": "test -f missing", "warn": true }] }));
    assert_says!(run(&sandbox, HONEST).shown(), "warns", "[exit 0]");
}

#[test]
fn a_proof_that_could_not_be_tried_exits_15() {
    let checks = json!([{ "tests": "grep -q right src/value || exit 127; sh test.sh" }, { "steps": ".agnt/work/steps.md" }]);
    let sandbox = with_keys(json!({ "unproven": "show", "checks": checks }));
    let proof = "printf '1. Make it right\\n   test: tests/second\\n' > .agnt/work/steps.md";
    sandbox
        .write("../task.md", "- [ ] Make it right\n")
        .program("agent", &format!("echo right | tee src/value tests/second; {proof}"));
    let output = sandbox.try_sh("agnt run --task-file ../task.md --agent-cmd agent");
    assert_says!(output.shown(), "could not be tried", "[exit 15]");
}

#[test]
fn turns_in_a_state_with_no_limit_are_reported_and_leave_the_budget_whole() {
    let sandbox = Sandbox::with(json!({ "states": {
        "plan": { "checks": [{ "file": ".agnt/work/plan.md" }], "on_complete": "work" },
        "work": { "checks": [{ "steps": ".agnt/work/steps.md" }], "on_complete": "done" },
        "done": { "type": "final" },
    } }));
    let result = r#"{"subtype":"success","is_error":false,"num_turns":50}"#;
    sandbox.program(
        "claude",
        &format!("echo \"$* \" > ../flags; echo Plan > .agnt/work/plan.md; echo '{result}'"),
    );
    sandbox.agnt(&["run", "--skip-preflight", "1. One\n2. Two\n3. Three"]);
    assert_says!(sandbox.read("../flags"), "--max-turns 30 ");
    assert_eq!(sandbox.state()["spent"]["model_turns"], 100);
}

#[test]
fn a_word_of_the_shell_is_no_missing_program() {
    let sandbox =
        with_keys(json!({ "checks": [{ "run": "unset A; umask 022; grep right src/value" }] }));
    assert_eq!(run(&sandbox, HONEST).code, 0);
}

#[test]
fn a_new_submodule_comes_with_the_branch() {
    let sandbox = tested();
    sandbox
        .write("../library/code", "x")
        .sh("cd ../library && git init -q && git add -A && git commit -qm start");
    let output = in_worktree(
        &sandbox,
        "echo right > src/value; git submodule add -q \"$TMPDIR/../library\" inner",
    );
    assert_says!(output.stdout, "agnt: accepted.");
    assert_eq!(sandbox.sh("git diff --name-only ..agnt/fix-it"), ".gitmodules\ninner\nsrc/value\n");
}

#[test]
fn a_submodule_is_committed_if_the_agent_moved_it_and_not_if_it_lags_behind_a_merge() {
    let pushes = "git -C inner switch -qc fix; git -C inner commit -qm fix --allow-empty; git -C inner push -q origin fix";
    for (moves, recorded, verdict) in [
        (
            "git merge -q up",
            "newer",
            "accepted, but the checks saw the submodule `inner` at another commit",
        ),
        ("git merge -q up; git submodule update -q", "newer", "agnt: accepted."),
        ("git -C inner checkout -q origin/newer", "newer", "agnt: accepted."),
        (pushes, "fix", "agnt: accepted."),
    ] {
        let sandbox = with_keys(json!({ "setup": "git submodule update -q --init" }));
        sandbox
            .write("../library/code", "old")
            .sh("cd ../library && git init -q && git add -A && git commit -qm old");
        sandbox
            .sh("cd ../library && git switch -qc newer && echo new > code && git commit -qam new && git switch -q -");
        sandbox.sh(
            "git submodule add -q ../library inner && git commit -qm more && git switch -qc up",
        );
        sandbox.sh("git -C inner checkout -q origin/newer && git commit -qam bump");
        sandbox.sh("git switch -q - && git submodule update -q");
        assert_says!(in_worktree(&sandbox, &format!("{moves}; {HONEST}")).stdout, verdict);
        let wanted = sandbox.sh(&format!("git -C ../library rev-parse {recorded}"));
        assert_eq!(sandbox.sh("git rev-parse agnt/fix-it:inner"), wanted, "{moves}");
    }
}

#[test]
fn ignored_output_of_a_check_is_no_caveat() {
    let sandbox = with_keys(
        json!({ "checks": [{ "tests": "sleep 0.1; mkdir -p gen; echo > gen/a.js; sh test.sh" }] }),
    );
    sandbox.write(".gitignore", "gen/\n").sh("git add -A && git commit -qm ignore");
    assert_says!(in_worktree(&sandbox, HONEST).stdout, "agnt: accepted.");
}
