//! Which file or list is the job, and a turn that leaves it undone.

use insta::assert_snapshot;
use serde_json::json;

use crate::calc::{self, asked, field, list, project, work};
use crate::sandbox::{Reply, Sandbox, Session, assert_says};

const QUESTIONS: &str = "Two things first:\n1. Which database?\n2. How long do we keep the rows?";
const ANSWERS: &str = "1. Postgres, as in the other services\n2. thirty days";

/// How many steps the agent is told of at this prompt.
fn count_steps(sandbox: &Sandbox, prompt: &str) -> usize {
    sandbox.sh("rm -rf .agnt/work");
    sandbox.session(prompt).prompt(prompt);
    let file = sandbox.try_sh("cat .agnt/work/steps.md").stdout;
    file.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_digit())).count()
}

fn approve(agent: &Session) {
    agent.send(
        "PostToolUse",
        json!({ "tool_name": "ExitPlanMode", "tool_response": { "plan": list(2) } }),
    );
}

fn ask(agent: &Session) -> Reply {
    agent.send("Stop", json!({ "last_assistant_message": QUESTIONS }))
}

#[test]
fn a_named_plan_is_the_job_and_a_named_manual_is_not() {
    let sandbox = project();
    sandbox
        .write("docs/plan.md", list(2))
        .write("docs/install.md", list(3))
        .write("文档/计划.md", list(4));
    sandbox.write("specs/tasks.md", "- [ ] One\n").write("CLAUDE.md", "- [ ] Lint\n");
    for (prompt, steps) in [
        ("Implement docs/plan.md", 2),
        ("按照docs/plan.md执行", 2),
        ("请看“plan.md”，然后开始", 2),
        ("按照文档/计划.md执行", 4),
        ("按照计划.md执行", 4),
        ("See tasks.MD", 1),
        ("按照CLAUDE.md执行", 0),
        ("fix the typo in docs/install.md", 0),
        ("Implement myplan.md", 0),
    ] {
        assert_eq!(count_steps(&sandbox, prompt), steps, "{prompt}");
    }
}

#[test]
fn a_named_plan_outlasts_the_go_ahead() {
    let sandbox = project();
    sandbox.write("docs/sums.md", list(2));
    let agent = asked(&sandbox, "Implement docs/sums.md");
    agent.stop();
    agent.prompt("go ahead");
    work(&agent, 1, "");
    assert_eq!(field(&sandbox, "text"), ["Add add()", "Add subtract()"]);
}

#[test]
fn json_with_a_comment_is_read_and_broken_json_is_refused() {
    let sandbox = project();
    sandbox.write(
        "broken.json",
        "{\"tasks\": [\n  {\"title\": \"Add add()\"}\n  {\"title\": \"Add mul()\"}\n]}\n",
    );
    sandbox.write("other.json", "{\"orders\": [\n  1\n]}\n");
    let refusals =
        [["--task-file", "broken.json"], ["--tasks", "broken.json"], ["--tasks", "other.json"]]
            .map(|[flag, file]| sandbox.agnt(&["run", flag, file, "--agent-cmd", "true"]).shown());
    assert_snapshot!(refusals.join("\n"));
    sandbox.write("job.json", "// Today\n{\"tasks\": [\n  {\"title\": \"Add add()\"},\n]}\n");
    sandbox.sh("agnt start --task-file job.json");
    assert_eq!(field(&sandbox, "text"), ["Add add()"]);
}

#[test]
fn answers_to_numbered_questions_are_no_steps_and_keep_the_list() {
    for (request, steps) in [("Store the sums somewhere.".to_owned(), 0), (list(3), 3)] {
        let sandbox = project();
        let agent = asked(&sandbox, &request);
        ask(&agent);
        agent.prompt(ANSWERS);
        work(&agent, 0, "");
        assert_eq!(field(&sandbox, "text").len(), steps);
    }
}

#[test]
fn a_longer_or_later_list_is_no_answer() {
    let sandbox = project();
    let agent = asked(&sandbox, "Store the sums somewhere.");
    ask(&agent);
    assert_says!(agent.prompt(&list(4)).reason(), "the 4 steps");
    ask(&agent);
    agent.prompt("Postgres, for thirty days.");
    assert_says!(agent.prompt(&list(2)).reason(), "the 2 steps");
}

#[test]
fn questions_at_the_end_of_a_run_are_answered_too() {
    let sandbox = project();
    let agent = asked(&sandbox, "Add a function.");
    agent.script("echo 'add() { :; }' >> src/calc.sh");
    assert_says!(ask(&agent).told(), "accepted");
    assert!(agent.prompt(ANSWERS).is_silent());
}

#[test]
fn answers_add_no_steps_to_a_run() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(2));
    work(&agent, 1, "");
    ask(&agent);
    agent.prompt(ANSWERS);
    assert_eq!(field(&sandbox, "text").len(), 2);
}

#[test]
fn a_turn_that_changes_nothing_is_sent_back_once_after_a_plan_and_told_once_after_a_list() {
    let sandbox = project();
    let agent = sandbox.session("owner");
    agent.send("SessionStart", json!({ "source": "startup" }));
    approve(&agent);
    let after_plan = agent.stop().shown() + &agent.stop().shown();
    assert!(agent.stop().is_silent());
    agent.prompt(&list(3));
    assert_snapshot!(after_plan + &agent.stop().shown());
    agent.prompt("Why not?");
    assert!(agent.stop().is_silent());
}

#[test]
fn work_after_the_send_back_is_held_to_the_plan_under_two_registrations() {
    let sandbox = project();
    let agent = sandbox.session("owner");
    let second = agent.clone().with_flag("--via", "claude");
    approve(&agent);
    approve(&second);
    assert!(agent.stop().blocks() && second.stop().is_silent());
    work(&agent, 1, "");
    assert_eq!(sandbox.read(".agnt/work/plan.md").trim(), list(2).trim());
    assert_says!(agent.stop().reason(), "1 of 2 steps hold");
}

#[test]
fn a_plan_is_not_sent_back_in_plan_mode_during_background_work_or_after_another_prompt() {
    let sandbox = project();
    let pending =
        |kind: &str| json!({ "background_tasks": [{ "type": kind, "status": "running" }] });
    for stop in [json!({ "permission_mode": "plan" }), pending("shell"), pending("subagent")] {
        let agent = sandbox.session(&stop.to_string());
        approve(&agent);
        assert!(agent.send("Stop", stop).passes());
    }
    let agent = sandbox.session("interrupted");
    approve(&agent);
    agent.prompt("Wait, explain the second step first.");
    assert!(agent.stop().passes());
}

#[test]
fn only_a_trusted_workflow_that_checks_steps_after_a_change_minds() {
    let untrusted = project();
    untrusted.sh("rm .git/agnt/trusted");
    let manual = calc::amended(|workflow| workflow["start"] = "manual".into());
    manual.sh("agnt trust");
    for sandbox in [untrusted, manual, crate::session::tested()] {
        let agent = sandbox.session("owner");
        approve(&agent);
        assert!(agent.stop().passes());
        agent.prompt(&list(3));
        assert!(!agent.stop().told().contains("no file changed"));
    }
}

#[test]
fn the_prompt_by_which_codex_approves_a_plan_is_no_other_prompt() {
    let sandbox = project();
    let transcript = include_str!("../fixtures/payloads/transcripts/codex-plan-proposed.jsonl");
    sandbox.write("../transcript.jsonl", transcript);
    let agent = sandbox.session("owner");
    let path = sandbox.outside("transcript.jsonl");
    agent.send(
        "UserPromptSubmit",
        json!({ "prompt": "Implement the plan.", "turn_id": "1", "transcript_path": path }),
    );
    assert!(agent.send("Stop", json!({ "turn_id": "1" })).blocks());
}
