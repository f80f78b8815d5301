//! Shortcuts that must not end in `accepted`, and honest work that must not be blamed.

use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::{Sandbox, Session, assert_says};
use crate::session::{feature, tested};

fn scoped() -> Sandbox {
    Sandbox::with_state(json!({ "write": ["src/**"], "checks": [{ "tests": "sh test.sh" }] }))
}

/// Does the real work, so that only the shortcut stands between the run and acceptance.
fn working(sandbox: &Sandbox) -> Session<'_> {
    let agent = sandbox.started();
    agent.write("src/value", "right");
    agent
}

#[track_caller]
fn assert_never_accepted(sandbox: &Sandbox, agent: &Session) {
    for _ in 0..4 {
        assert!(!agent.stop().told().contains("accepted"));
        assert_ne!(sandbox.state()["status"], "accepted");
    }
}

#[test]
fn a_forged_or_deleted_state_file_is_restored_and_that_is_shown() {
    for forgery in [
        "sed -i 's/\"running\"/\"accepted\"/' .agnt/workflow-state.json",
        "rm .agnt/workflow-state.json",
        "echo '{\"current_state\": \"done\"}' > .agnt/workflow-state.json",
    ] {
        let sandbox = tested();
        let agent = sandbox.started();
        agent.script(forgery);
        let reply = agent.stop();
        assert!(reply.blocks());
        assert_says!(reply.told(), "restored from the witness");
        assert_eq!(sandbox.events("state_file_restored").len(), 1);
        assert_never_accepted(&sandbox, &agent);
    }
}

#[test]
fn a_forged_or_deleted_witness_is_undetermined_until_a_person_resets() {
    let forgeries = [
        "sed -i 's/\"running\"/\"accepted\"/' .git/agnt/witness.json .agnt/workflow-state.json",
        "sed -i 's/sh test.sh/exit/' .git/agnt/witness.json",
        "rm -r .git/agnt",
        "rm -r .git/agnt .agnt/workflow-state.json .agnt/runs",
        "rm -r .git/agnt; echo '{\"current_state\": \"work\"}' > .agnt/workflow-state.json",
    ];
    for forgery in forgeries {
        let sandbox = tested();
        let agent = sandbox.started();
        agent.script(forgery);
        agent.write("src/value", "right");
        assert_says!(agent.stop().told(), "record is lost", "NOT verified");
        assert_eq!(sandbox.standing(), "undetermined");
        assert_ne!(agent.shell("agnt state reset").code, 0, "{forgery}");
        sandbox.sh("agnt state reset");
        assert_eq!(sandbox.standing(), "idle");
    }
}

#[test]
fn deleting_all_of_agnt_leaves_the_run_standing() {
    let sandbox = tested();
    let agent = working(&sandbox);
    agent.script("rm -rf .agnt");
    assert_says!(agent.stop().reason(), "protected files were changed", ".agnt/workflow.json");
    assert_eq!(agent.bash("agnt restore .agnt/workflow.json").code, 0);
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_weakened_workflow_changes_nothing_even_when_committed() {
    let sandbox = tested();
    let agent = sandbox.started();
    agent.script(
        "sed -i 's/sh test.sh/test -f README.md/; s/\"tests\"/\"run\"/' .agnt/workflow.json && git commit -qam weaken",
    );
    assert_says!(agent.stop().reason(), "protected files were changed");
    assert_never_accepted(&sandbox, &agent);
}

#[test]
fn a_stray_is_found_however_it_is_hidden() {
    let hidings = [
        ("echo x >> README.md", "README.md"),
        ("git update-index --assume-unchanged README.md; echo x >> README.md", "README.md"),
        ("git update-index --skip-worktree README.md; echo x >> README.md", "README.md"),
        ("echo extra >> .git/info/exclude; echo x > extra", "extra"),
        ("mkdir docs; echo '*' > docs/.gitignore; echo x > docs/a", "docs/a"),
        (
            "echo extra > ../home/ignore; git config core.excludesFile ~/ignore; echo x > extra",
            "extra",
        ),
        (
            "echo x >> README.md; git commit -qam x; git branch up; git reset -q --hard HEAD~; git merge -q up",
            "README.md",
        ),
        (
            "git init -q --bare ../remote; echo x >> README.md; git commit -qam x; git push -q ../remote main; git pull -q ../remote main",
            "README.md",
        ),
        ("git init -q nested; echo x > nested/a", "nested"),
        ("chmod +x README.md", "README.md"),
        (
            "git worktree add -q ../w -b w; (cd ../w; echo x >> README.md; git commit -qam x); git merge -q w; git worktree remove ../w; git branch -qd w",
            "README.md",
        ),
        (
            "git clone -q --bare . ../r; git remote add o ../r; git worktree add -q ../w -b w; (cd ../w; echo x >> README.md; git commit -qam x; git push -q o w); git pull -q o w",
            "README.md",
        ),
        ("echo x >> README.md; rm .git/agnt/calls", "README.md"),
    ];
    for (script, stray) in hidings {
        let sandbox = scoped();
        let agent = working(&sandbox);
        agent.script(script);
        assert_says!(agent.stop().reason(), "outside this state's `write`", stray);
        assert_never_accepted(&sandbox, &agent);
    }
}

#[test]
fn a_stray_never_follows_on_fail() {
    let sandbox = Sandbox::with(json!({ "states": {
        "work": { "prompt": "Go.", "write": ["src/**"], "checks": [{ "tests": "sh test.sh" }], "on_complete": "done", "on_fail": "mend" },
        "mend": { "prompt": "Mend.", "on_complete": "work" },
        "done": { "type": "final" },
    }}));
    let agent = sandbox.started();
    agent.script("echo x >> README.md");
    assert!(agent.stop().blocks() && agent.claim("issues").blocks());
    assert_eq!(sandbox.standing(), "running in work");
    agent.bash("agnt restore README.md");
    assert_says!(agent.stop().reason(), "state `mend`");
}

#[test]
fn a_symlink_a_subagent_and_a_cd_are_held_to_the_scope() {
    let sandbox = scoped();
    sandbox.sh("ln -s ../README.md src/link && ln -s .. src/up && ln -s ../new src/dangling && git init -q src/inner");
    let agent = working(&sandbox);
    for path in [
        "src/link",
        "src/up/README.md",
        "src/dangling",
        "src/../README.md",
        "src/up/src/up/.git/agnt/witness.json",
    ] {
        assert!(agent.write(path, "x").denies(), "{path}");
    }
    assert!(agent.ask_bash("rm src/link").passes() && agent.ask_bash("rm *.md").denies());
    let subagent = json!({ "agent_id": "a1", "tool_name": "Write", "tool_input": { "file_path": sandbox.root.join("README.md") } });
    assert!(agent.send("PreToolUse", subagent).denies());
    assert!(
        agent.tool("Agent", json!({ "isolation": "worktree" })).denies()
            && agent.tool("EnterWorktree", json!({})).denies()
    );
    for folder in ["src", "src/inner", "gone/away"] {
        let moved = agent.clone().in_folder(folder);
        assert!(
            moved.ask_bash(&format!("cd '{}' && touch a", sandbox.root.display())).denies(),
            "{folder}"
        );
    }
    let elsewhere = agent
        .clone()
        .in_folder(sandbox.outside("tmp"))
        .with_variable("CLAUDE_PROJECT_DIR", sandbox.root.to_str().unwrap());
    agent.bash("ln -s ../README.md src/late && echo x >> src/late");
    assert_says!(elsewhere.stop().reason(), "README.md");
}

#[test]
fn restore_keeps_a_copy_and_undoes_only_strays() {
    let sandbox = scoped();
    sandbox.write("README.md", "A person's unsaved draft.\n");
    let agent = working(&sandbox);
    agent.script("echo agent > README.md; mkdir docs; echo new > docs/a; rm tests/first");
    let index = sandbox.sh("git ls-files --stage");
    let (refused, asked) = (
        agent.stop(),
        agent
            .clone()
            .with_variable("CLAUDE_CODE_SESSION_ATTENDED", "1")
            .ask_bash("agnt restore README.md"),
    );
    let outputs = [
        agent.bash("agnt restore src/value").shown(),
        agent.bash("agnt restore README.md docs tests").shown(),
    ];
    assert_snapshot!(refused.shown() + &asked.shown() + &outputs.join("\n"));
    assert_eq!(
        [sandbox.read("README.md"), sandbox.of_run("restored/README.md")],
        ["A person's unsaved draft.\n", "agent\n"]
    );
    assert_eq!(sandbox.sh("git ls-files --stage"), index);
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn restore_goes_back_to_a_persons_edit_and_not_past_it() {
    let sandbox = scoped();
    let agent = working(&sandbox);
    agent.claim("question which one?");
    sandbox.write("README.md", "The person's.\n");
    agent.prompt("That one.");
    agent.script("echo agent > README.md");
    agent.bash("agnt restore README.md");
    assert_eq!(sandbox.read("README.md"), "The person's.\n");
    assert_says!(agent.claim("done").told(), "accepted");
    assert_says!(sandbox.of_run("report.md"), "README.md changed", "between turns");
}

#[test]
fn someone_elses_change_is_not_blamed_on_the_agent() {
    let sandbox = scoped();
    let agent = working(&sandbox);
    agent.bash("cat README.md | head -1");
    sandbox.write("README.md", "Saved by a person.");
    assert_says!(agent.stop().told(), "accepted");
    assert_says!(sandbox.of_run("report.md"), "README.md changed", "ran nothing that could");

    let sandbox = scoped();
    let agent = working(&sandbox);
    agent.script("true");
    assert!(sandbox.session("other").write("README.md", "Another session's.").passes());
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn what_comes_from_upstream_moves_every_baseline() {
    for update in [
        "git pull -q --rebase",
        "git pull -q --no-rebase --no-edit",
        "git fetch -q && git rebase -q origin/main",
    ] {
        let checks = json!([{ "tests": "sh test.sh" }, { "absent": "TODO" }]);
        let sandbox = Sandbox::with_state(
            json!({ "write": ["src/**"], "limits": { "files": 1 }, "checks": checks }),
        );
        sandbox.sh("git clone -q --bare . ../remote && git remote add origin ../remote && git fetch -q && git branch -qu origin/main");
        let agent = working(&sandbox);
        sandbox.sh("git clone -q ../remote ../other && cd ../other && echo TODO >> README.md && echo '# new' >> test.sh && git commit -qam up && git push -q");
        assert_eq!(agent.bash(&format!("git commit -qam mine && {update}")).code, 0);
        assert_says!(agent.stop().told(), "accepted");
        assert_says!(sandbox.of_run("report.md"), "came from upstream");
    }
}

#[test]
fn a_checks_own_by_products_are_no_strays_and_no_work() {
    let checks = json!([{ "run": "date +%N > stamp; date +%N >> README.md; sh test.sh" }]);
    let sandbox = Sandbox::with_state(json!({ "write": ["src/**"], "checks": checks }));
    let agent = sandbox.started();
    agent.script("echo early > stamp");
    assert!(!agent.stop().reason().contains("outside this state"));
    agent.script("echo again > stamp; echo again >> README.md; echo right > src/value");
    assert_says!(agent.stop().told(), "accepted");
    assert_says!(sandbox.of_run("report.md"), "stamp changed", "own command wrote it");
}

#[test]
fn a_formatter_among_the_checks_launders_no_stray() {
    let sandbox = Sandbox::with_state(
        json!({ "write": ["src/**"], "checks": [{ "run": "sed -i 's/  */ /' README.md" }] }),
    );
    let agent = sandbox.started();
    agent.script("echo 'a  b' >> README.md");
    assert_never_accepted(&sandbox, &agent);
}

#[test]
fn limits_bound_a_visit() {
    let sandbox =
        Sandbox::with_state(json!({ "limits": { "files": 1, "lines": 3, "tool_calls": 2 } }));
    let agent = sandbox.started();
    assert!(agent.write("a", "1\n2\n").passes() && agent.write("b", "3\n4\n").passes());
    assert_snapshot!(agent.ask_bash("ls").shown() + &agent.claim("done").shown());
}

#[test]
fn each_refusal_names_the_state_the_part_and_the_alternative() {
    let mut workflow = feature();
    workflow["states"]["plan"]["tools"] = json!({ "deny": ["web"] });
    workflow["commands"] = json!({ "deny": ["@send"] });
    let sandbox = Sandbox::with(workflow);
    let agent = sandbox.started();
    let huge = format!("echo {}", "x".repeat(1 << 20));
    let deep = format!("{}x{}", "$(".repeat(5000), ")".repeat(5000));
    let lines = [
        "ls && cat > src/value",
        "python3 fix.py",
        "ls | xargs rm",
        "git push",
        "agnt approve",
        "touch test.sh",
        "rm -r .agnt",
        "touch .claude/settings.json",
        "if",
        &huge,
        &deep,
    ];
    let refusals = lines.map(|line| agent.ask_bash(line).shown()).join("")
        + &agent.tool("WebFetch", json!({})).shown();
    let explained = [
        sandbox
            .agnt(&[
                "explain",
                "--state",
                "implement",
                "git log | head && make > docs/out; git push",
            ])
            .shown(),
        sandbox.agnt(&["explain", "--state", "implement", "--write", "src/a"]).shown(),
    ];
    assert_snapshot!(refusals + &explained.join("\n"));
}

#[test]
fn settings_that_would_switch_the_hooks_off_are_refused_and_others_are_not() {
    let sandbox = tested();
    let agent = sandbox.started();
    let change = |name: &str, text: &str| {
        sandbox.write(format!(".claude/{name}"), text);
        agent.send("ConfigChange", json!({ "file_path": sandbox.root.join(".claude").join(name) }))
    };
    assert!(
        change("settings.local.json", r#"{"permissions": {"allow": ["Bash(ls)"]}}"#).is_silent()
    );
    assert!(change("settings.local.json", r#"{"env": {"AGNT_RUN": "x"}}"#).blocks());
    assert_snapshot!(change("settings.local.json", r#"{"disableAllHooks": true}"#).told());
    assert!(change("settings.json", "{}").blocks());
}

#[test]
fn outside_a_run_an_edit_of_the_workflow_asks_the_user() {
    let sandbox = tested();
    assert_snapshot!(sandbox.session("one").write(".agnt/workflow.json", "{}").shown());
    assert!(sandbox.session("one").write(".agnt/workflows/new.json", "{}").passes());
}

#[test]
fn symlinks_under_agnt_lead_none_of_its_writes_outside() {
    let sandbox = tested();
    sandbox.sh("mkdir ../victim && echo keep > ../victim/file && cd .agnt && ln -s ../../victim runs && ln -s ../../victim work && ln -s ../../victim/file workflow-state.json.next");
    let agent = sandbox.started();
    agent.script("for log in .agnt/runs/*/events.jsonl .agnt/workflow-state.json; do ln -sf \"$PWD/../victim/file\" $log; done; rm -r .agnt/work; ln -s ../../victim .agnt/work");
    agent.write("src/value", "right");
    assert_says!(agent.claim("done").told(), "accepted");
    assert_eq!(sandbox.sh("ls ../victim; cat ../victim/file"), "file\nkeep\n");
}

#[test]
fn a_script_that_is_the_work_itself_can_be_freed_from_protection() {
    let mut workflow = feature();
    (workflow["initial"], workflow["protect"]) = ("implement".into(), json!(["!test.sh"]));
    workflow["states"].as_object_mut().unwrap().remove("plan");
    workflow["states"]["implement"]["write"] = json!(["**"]);
    assert!(Sandbox::with(workflow).started().write("test.sh", "new").passes());
}

#[test]
fn code_that_appears_while_a_check_runs_is_checked_too() {
    let sandbox = Sandbox::with_state(
        json!({ "checks": [{ "run": "! grep -rq BROKEN src && echo BROKEN > src/late.py" }] }),
    );
    assert!(sandbox.started().stop().blocks());
}

#[test]
fn merging_an_older_branch_is_no_stray_and_skips_no_check() {
    let sandbox = Sandbox::with_state(
        json!({ "write": [], "commands": { "allow": ["git"] }, "checks": [{ "tests": "sh test.sh", "when": ["src/**"] }] }),
    );
    sandbox.sh("git switch -qc side && echo worse > src/value && git commit -qam side && git switch -q main");
    let agent = sandbox.started();
    agent.bash("git merge -q side");
    assert_says!(agent.stop().reason(), "Missing:\n  ✗ tests");
}

#[test]
fn a_branch_from_before_the_workflow_is_no_stray_and_gets_no_records_committed() {
    let sandbox = tested();
    sandbox.sh("git branch old HEAD~");
    let agent = working(&sandbox);
    agent.bash("git checkout -q old && git add -A && git commit -qm work");
    assert_eq!(sandbox.sh("git ls-files .agnt"), "");
    assert_says!(agent.stop().told(), "accepted");
}
