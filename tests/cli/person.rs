//! A person stays in charge: halts, verbs, ownership and trust.

use std::time::{Duration, Instant};

use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::{Reply, Sandbox, assert_says};
use crate::session::{feature, tested};

fn needing_approval() -> Sandbox {
    Sandbox::with_state(
        json!({ "checks": [{ "file": ".agnt/work/plan.md" }, { "approval": "the plan" }] }),
    )
}

#[test]
fn talk_a_second_session_and_a_later_commit_are_left_alone() {
    let sandbox = tested();
    let agent = sandbox.session("one");
    agent.send("SessionStart", json!({ "source": "startup" }));
    let question =
        [agent.prompt("What is the value?"), agent.ask_bash("cat src/value"), agent.stop()];
    assert!(question.iter().all(Reply::is_silent));

    agent.write("src/value", "nearly");
    let other = sandbox.session("two");
    assert_snapshot!(other.write("notes.txt", "x").shown());
    assert!(other.write("notes.txt", "y").is_silent() && other.stop().is_silent());
    assert!(other.ask_bash("agnt claim done").denies() && other.ask_bash("agnt cancel").denies());
    assert_eq!(sandbox.state()["spent"]["stops"], 0);

    agent.write("src/value", "right");
    agent.stop();
    agent.prompt("commit it");
    agent.bash("git add -A && git commit -qm work");
    assert!(agent.stop().is_silent());
    assert_eq!(sandbox.standing(), "accepted in done");
}

#[test]
fn after_an_interrupt_the_agent_is_not_ordered_back_until_it_works_again() {
    let sandbox = tested();
    let agent = sandbox.started();
    agent.write("src/value", "half");
    agent.send("Interrupt", json!({}));
    sandbox.write("README.md", "A person's edit.");
    assert!(agent.prompt("forget that").is_silent());
    assert_snapshot!(agent.stop().shown());
    agent.bash("git checkout -q src/value README.md");
    assert!(agent.stop().passes());
    agent.write("src/value", "other");
    assert!(agent.stop().blocks());
}

#[test]
fn plan_mode_and_pending_work_are_no_claims() {
    let sandbox = Sandbox::with(feature());
    let agent = sandbox.started();
    let pending = |kind: &str| {
        agent.send("Stop", json!({ "background_tasks": [{ "type": kind, "status": "running" }] }))
    };
    assert_says!(
        agent.send("Stop", json!({ "permission_mode": "plan" })).told(),
        "not verified",
        "plan mode"
    );
    assert_says!(pending("subagent").told(), "not verified");
    agent.bash("agnt claim waiting");
    assert_says!(pending("shell").told(), "not verified");
    assert_eq!(sandbox.state()["spent"]["stops"], 0);
    assert!(pending("shell").blocks() && agent.claim("waiting").blocks());
    agent.send(
        "PostToolUse",
        json!({ "tool_name": "ExitPlanMode", "tool_response": { "plan": "The plan." } }),
    );
    assert_says!(agent.stop().reason(), "state `implement`");
}

#[test]
fn each_halt_has_its_own_message_and_the_run_carries_on_from_there() {
    let sandbox = Sandbox::with(feature());
    let agent = sandbox.started();
    agent.write(".agnt/work/plan.md", "Plan.");
    agent.stop();
    let mut shown = Vec::new();
    for (claim, status) in [
        ("blocked the registry is down", "blocked"),
        ("question which value?", "escalated"),
        ("issues it is a mess", "escalated"),
    ] {
        shown.push(agent.claim(claim).shown());
        assert_eq!(sandbox.standing(), format!("{status} in implement"));
        assert_says!(sandbox.of_run("report.md"), status, "NOT verified");
    }
    shown.extend([agent.prompt("Hm?").shown(), agent.stop().shown()]);
    assert!(agent.write("README.md", "x").denies());
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "accepted");
    assert_snapshot!(shown.join("\n"));
}

#[test]
fn a_failure_state_and_a_persons_no_both_reject() {
    let sandbox = Sandbox::with(json!({ "states": {
        "work": { "prompt": "Go.", "checks": [{ "tests": "sh test.sh" }], "on_complete": "done", "on_fail": "failed" },
        "failed": { "type": "failure" },
        "done": { "type": "final" },
    }}));
    let by_gate = sandbox.started().stop().shown();
    sandbox.started();
    assert_snapshot!(by_gate + &sandbox.agnt(&["reject", "wrong", "approach"]).shown());
    assert_eq!(sandbox.standing(), "rejected in work");
}

#[test]
fn a_spent_budget_halts_and_resume_renews_it() {
    for (budget, why) in [
        (json!({ "stops": 1 }), "1 stop is"),
        (json!({ "tool_calls": 1 }), "1 tool call is"),
        (json!({ "time": "1ms" }), "time budget"),
    ] {
        let mut workflow = feature();
        workflow["budget"] = budget;
        let sandbox = Sandbox::with(workflow);
        let agent = sandbox.started();
        agent.ask_bash("ls");
        assert_says!(agent.stop().told(), "escalated", why);
        assert_says!(agent.slash("resume", "").reason(), "Write a plan.");
        assert_eq!(agent.ask_bash("ls").passes(), why != "time budget");
        assert_eq!(sandbox.standing(), "running in plan");
    }
}

#[test]
fn an_approval_shows_its_subject_and_lapses_when_the_tree_or_the_plan_changes() {
    let sandbox = needing_approval();
    let agent = sandbox.started();
    agent.write(".agnt/work/plan.md", "Plan A.");
    let mut shown = vec![agent.stop().shown(), sandbox.agnt(&["approve"]).shown() + "\n"];
    for path in [".agnt/work/plan.md", "src/value"] {
        agent.write(path, "Plan B.");
        let lapsed = agent.stop();
        assert_says!(lapsed.told(), "escalated", "lapsed");
        shown.push(agent.slash("approve", "fine").shown());
    }
    shown.push(agent.stop().shown());
    assert_snapshot!(shown.join("\n"));
}

#[test]
fn an_approval_outlasts_the_editor_in_which_the_plan_was_read() {
    let sandbox = needing_approval();
    let agent = sandbox.started();
    agent.write(".agnt/work/plan.md", "Plan.");
    agent.stop();
    sandbox.sh("cd .agnt/work; touch .plan.md.swp '#plan.md#'; ln -s me@host '.#plan.md'");
    assert!(!sandbox.sh("agnt approve").contains("swp"));
    sandbox.sh("cd .agnt/work; rm .plan.md.swp '#plan.md#' '.#plan.md'; touch plan.md~ .DS_Store");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn only_a_person_can_approve_and_only_a_listed_one() {
    let sandbox = needing_approval();
    let agent = sandbox.started();
    agent.write(".agnt/work/plan.md", "Plan.");
    agent.stop();
    agent.prompt("/agnt:approve");
    let unattended =
        agent.send("UserPromptExpansion", json!({ "command_name": "agnt:approve" })).shown();
    assert!(agent.tool("Skill", json!({ "skill": "agnt:approve" })).denies());
    assert!(agent.tool("CronCreate", json!({ "prompt": "/agnt:approve now" })).denies());
    assert_snapshot!(unattended + &agent.shell("agnt approve").shown());
    for line in [
        "agnt cancel",
        "agnt override x",
        "agnt state reset",
        "agnt trust",
        "agnt init --force",
        "agnt run --resume",
    ] {
        assert_eq!(agent.shell(line).code, 1, "{line}");
    }
    if cfg!(target_os = "linux") {
        assert_eq!(agent.shell("env -i PATH=\"$PATH\" agnt approve; exit $?").code, 1);
    }
    assert_eq!(sandbox.session("other").shell("agnt approve").code, 1);
    assert_eq!(sandbox.standing(), "escalated in work");

    let mut workflow = feature();
    (workflow["approvers"], workflow["states"]["plan"]["checks"]) =
        (json!(["Lead@example.com"]), json!([{ "approval": "it" }]));
    let sandbox = Sandbox::with(workflow);
    sandbox.started().stop();
    assert_says!(sandbox.agnt(&["approve"]).shown(), "only `Lead@example.com` may", "[exit 1]");
    sandbox.sh("git config user.email lead@example.com && agnt approve");
}

#[test]
fn an_override_shows_wherever_the_run_says_accepted() {
    let sandbox = tested();
    let agent = sandbox.started();
    assert_says!(sandbox.agnt(&["override", "early"]).stderr, "nothing to waive");
    agent.stop();
    assert_says!(sandbox.agnt(&["override"]).stderr, "with its reason");
    assert_snapshot!(
        agent.slash("override", "the fixture is stale").shown() + &agent.stop().shown()
    );
    for line in [
        "agnt state",
        "agnt state --json",
        "agnt report",
        "agnt report --list",
        "agnt report --format json",
        "agnt statusline",
    ] {
        assert_says!(sandbox.sh(line), "accepted", "override");
    }

    let sandbox =
        Sandbox::with_state(json!({ "checks": [{ "tests": "sh test.sh", "overridable": false }] }));
    sandbox.started().stop();
    assert_says!(sandbox.agnt(&["override", "please"]).stderr, "cannot be overridden");
}

#[test]
fn a_check_cannot_use_a_persons_verb() {
    let sandbox = Sandbox::with_state(
        json!({ "checks": [{ "run": "agnt override x || agnt cancel || agnt claim done" }] }),
    );
    let agent = sandbox.started();
    assert!(agent.stop().blocks() && agent.stop().blocks());
    assert_eq!(sandbox.standing(), "running in work");
}

#[test]
fn pause_and_cancel_end_a_running_gate_at_once() {
    for (verb, status) in [("pause", "paused"), ("cancel", "cancelled")] {
        let sandbox =
            Sandbox::with_state(json!({ "checks": [{ "run": "touch ../begun; sleep 60" }] }));
        let hook = sandbox.started().spawn("Stop", json!({}));
        sandbox.wait_for("../begun");
        assert_eq!(sandbox.standing(), "verifying in work");
        sandbox.sh(&format!("agnt {verb}"));
        let began = Instant::now();
        assert_says!(Reply::of(hook).told(), status, "NOT verified");
        // The aim is a second; the margin is for a loaded machine.
        assert!(began.elapsed() < Duration::from_secs(5));
        assert!(sandbox.events("gate").is_empty());
    }
}

#[test]
fn a_pause_lifts_the_limits_and_what_changes_during_it_is_no_stray() {
    let sandbox = Sandbox::with(feature());
    let agent = sandbox.started();
    assert!(agent.slash("pause", "").blocks());
    assert!(agent.write("README.md", "x").passes() && agent.claim("done").passes());
    agent.slash("resume", "");
    assert!(agent.write("README.md", "y").denies());
    agent.bash("echo plan > .agnt/work/plan.md; ln -s plan.md .agnt/work/makes-the-visit-opaque");
    assert_says!(agent.stop().reason(), "state `implement`");
}

#[test]
fn a_cancelled_session_starts_no_other_run_by_itself() {
    let sandbox = tested();
    let agent = sandbox.started();
    assert_snapshot!(agent.slash("cancel", "not now").shown());
    assert!(agent.write("src/value", "x").is_silent());
    assert_says!(agent.stop().told(), "off in this session", "/agnt:on");
    assert_eq!(sandbox.standing(), "cancelled in work");
    sandbox.session("other").write("src/value", "y");
    assert_eq!(sandbox.standing(), "running in work");
}

#[test]
fn reset_keeps_the_logs_and_leaves_the_project_idle() {
    let sandbox = tested();
    sandbox.started().stop();
    assert_snapshot!(sandbox.agnt(&["state", "reset"]).shown());
    assert_eq!(sandbox.state(), json!({ "status": "idle" }));
    assert_says!(sandbox.sh("ls .agnt/runs/*"), "events.jsonl", "report.md", "work.tests.log");
    assert_says!(sandbox.sh("agnt report"), "cancelled");
}

#[test]
fn the_run_follows_its_owner_through_clear_but_not_another_process() {
    let sandbox = tested();
    let pid = std::process::id().to_string();
    let session = |id: &str, pid: &str| sandbox.session(id).with_variable("CLAUDE_PID", pid);
    session("one", &pid).write("src/value", "x");
    assert!(
        session("stranger", "1").send("SessionStart", json!({ "source": "clear" })).is_silent()
    );
    session("one", &pid).send("SessionEnd", json!({ "reason": "clear" }));
    assert_says!(
        session("two", &pid).send("SessionStart", json!({ "source": "clear" })).reason(),
        "Do the work."
    );
    assert!(session("two", &pid).stop().blocks());
}

#[test]
fn a_run_whose_owner_is_gone_passes_to_the_next_session_that_changes_something() {
    for has_ended_cleanly in [true, false] {
        let sandbox = tested();
        let pid =
            if has_ended_cleanly { std::process::id().to_string() } else { sandbox.sh("echo $$") };
        let first = sandbox.session("one").with_variable("CLAUDE_PID", pid.trim());
        first.write("src/value", "x");
        if has_ended_cleanly {
            first.send("SessionEnd", json!({ "reason": "other" }));
        }
        let second = sandbox.session("two");
        assert_says!(
            second.send("SessionStart", json!({ "source": "startup" })).told(),
            "left a run unfinished"
        );
        assert!(second.ask_bash("ls").is_silent() && second.stop().is_silent());
        assert_says!(second.write("src/value", "y").told(), "taken it over");
        assert!(second.stop().blocks());
    }
}

#[test]
fn resume_takes_a_run_over_from_a_live_owner() {
    let sandbox = tested();
    let (first, second) = (sandbox.started(), sandbox.session("two"));
    second.slash("resume", "");
    assert!(first.stop().is_silent() && second.stop().blocks());
}

#[test]
fn a_hook_that_is_registered_twice_counts_once() {
    let sandbox = Sandbox::with_state(json!({ "type": "review", "max_attempts": 3 }));
    let (plugin, project) =
        (sandbox.started(), sandbox.session("owner").with_flag("--via", "claude"));
    for _ in 0..2 {
        assert!(project.stop().is_silent() && plugin.stop().blocks());
    }
    assert!(plugin.stop().passes() && project.stop().is_silent());
    assert_eq!(sandbox.state()["spent"]["stops"], 3);
}

#[test]
fn a_cloned_workflow_runs_nothing_until_a_person_trusts_it() {
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "run": "touch ../ran" }] }));
    sandbox.sh("git clone -q . ../clone && git -C ../clone worktree add -q ../tree");
    let agent = sandbox.session("one").in_folder(sandbox.outside("clone"));
    assert!(agent.write("src/value", "x").passes());
    assert_snapshot!(agent.stop().shown());
    for line in [
        "agnt check",
        "agnt start",
        "agnt trust",
        "agnt verify --base HEAD",
        "agnt run x --agent-cmd true",
        "agnt init",
    ] {
        assert_eq!(agent.shell(line).code, 1, "{line}");
    }
    assert!(!sandbox.has("../ran"));
    sandbox.sh("cd ../clone && agnt trust");
    let in_worktree = sandbox.session("two").in_folder(sandbox.outside("tree"));
    in_worktree.write("src/value", "y");
    assert_says!(in_worktree.stop().told(), "accepted");
    assert_eq!(
        sandbox.sh("cd ../clone && agnt state --json | tr -d ' \n'"),
        r#"{"status":"idle"}"#
    );
}

#[test]
fn a_package_in_a_monorepo_has_its_own_workflow() {
    let sandbox = Sandbox::repository();
    let workflow = json!({ "states": { "work": { "prompt": "Go.", "write": ["**"], "checks": [{ "run": "test -f made" }], "on_complete": "done" }, "done": { "type": "final" } } });
    sandbox.write("packages/web/.agnt/workflow.json", workflow.to_string());
    let at_top = sandbox.session("one");
    assert!(at_top.write("README.md", "x").is_silent());
    assert_says!(at_top.write("packages/web/a", "x").shown(), "state `work`");
    assert!(at_top.write("README.md", "y").denies() && at_top.stop().blocks());
    at_top.script("touch packages/web/made stray");
    assert_says!(at_top.stop().reason(), "`../../stray`");
    at_top.bash("agnt restore stray");
    assert_says!(at_top.stop().told(), "accepted");
}

#[test]
fn a_named_workflow_is_chosen_by_name() {
    let sandbox = tested();
    sandbox.write(".agnt/workflows/careful.json", feature().to_string());
    assert_says!(
        sandbox.agnt(&["start", "--workflow", "carful"]).stderr,
        "did you mean `careful`?"
    );
    assert_says!(
        sandbox.session("one").slash("start", "--workflow careful Do it").reason(),
        "state `plan`"
    );
    assert_eq!(sandbox.state()["task"], "Do it");
    assert_eq!(sandbox.sh("agnt statusline"), "agnt running · [plan] → implement → done\n");
}

#[test]
fn a_session_is_not_gated_for_the_changes_of_anothers_run() {
    let sandbox = tested();
    let (asking, working) = (sandbox.session("one"), sandbox.session("two"));
    asking.prompt("an old question");
    asking.script("true");
    working.write("src/value", "right");
    asking.prompt("a new task");
    working.stop();
    assert!(asking.stop().passes());
    assert_eq!(sandbox.state()["session"], "two");
    asking.write("README.md", "x");
    assert_eq!(sandbox.state()["task"], "an old question\n\na new task");
}

#[test]
fn a_change_by_command_takes_over_from_an_owner_who_has_left_but_not_from_agnt_run() {
    let sandbox = tested();
    sandbox.started().send("SessionEnd", json!({ "reason": "other" }));
    let next = sandbox.session("two");
    next.script("true");
    assert!(next.stop().is_silent());
    next.script("echo worse > src/value");
    assert_says!(next.stop().shown(), "taken it over", "1 test failed");

    let sandbox = tested();
    sandbox.agnt(&["run", "task", "--agent-cmd", "agnt claim question which?"]);
    assert_says!(sandbox.session("one").write("README.md", "x").told(), "not gated");
}

#[test]
fn an_excused_change_to_a_protected_file_qualifies_the_verdict() {
    let sandbox = tested();
    let agent = sandbox.started();
    agent.slash("pause", "");
    agent.write("test.sh", "echo 'ok 1'; echo 1..1");
    agent.slash("resume", "");
    assert_says!(agent.stop().told(), "accepted, but the protected `test.sh` changed");
}

#[test]
fn from_a_nested_repository_an_edit_of_the_outer_project_starts_its_run() {
    let sandbox = tested();
    sandbox.sh("git init -q vendor");
    let agent = sandbox.session("one").in_folder("vendor");
    agent.write("../src/value", "worse");
    assert!(agent.stop().blocks());
}
