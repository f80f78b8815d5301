//! A fresh clone: trusted if its own hooks call agnt, and otherwise off in so many words.

use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::{Reply, Sandbox, Session, assert_says};

const EDIT: &str = "sed -i.old 's,/ran,/edited,' .agnt/workflow.json";

/// A clone, made by `way`, of a repository with a workflow and with the hooks of these hosts.
fn clone_by(way: &str, hosts: &str) -> Sandbox {
    let mut sandbox = Sandbox::with_state(json!({ "checks": [{ "run": "touch ../ran" }] }));
    if !hosts.is_empty() {
        sandbox.sh(&format!("agnt install {hosts} && git add -A && git commit -qm hooks"));
    }
    sandbox.sh("git clone -q --bare . ../origin && mkdir ../clone");
    sandbox.root = sandbox.outside("clone");
    sandbox.sh(way);
    sandbox
}

fn clone(hosts: &str) -> Sandbox {
    clone_by("git clone -q ../origin .", hosts)
}

/// A session that began in the clone, as the registration `via` hears it.
fn session<'a>(sandbox: &'a Sandbox, id: &str, via: &str) -> Session<'a> {
    let folder = sandbox.root.to_str().unwrap();
    sandbox.session(id).with_flag("--via", via).with_variable("CLAUDE_PROJECT_DIR", folder)
}

fn start(agent: &Session) -> Reply {
    agent.send("SessionStart", json!({ "source": "startup" }))
}

/// One turn, and what was said before the model began on it.
fn work(agent: &Session) -> String {
    let said = start(agent).shown() + &agent.prompt("Change the value").shown();
    agent.write("src/value", &said);
    agent.stop();
    said
}

#[track_caller]
fn assert_is_off(sandbox: &Sandbox, agent: &Session, case: &str) {
    assert_says!(format!("{case}\n{}", work(agent)), "agnt is OFF here", "verifies nothing");
    assert!(!sandbox.has("../ran") && !sandbox.has("../edited"), "{case}");
}

#[test]
fn a_clone_is_trusted_by_its_own_hook_however_it_was_made() {
    for way in [
        "git clone -q ../origin .",
        "git clone -q --depth 1 \"file://$PWD/../origin\" . && git switch -qc job",
        "git clone -q ../origin . && git remote remove origin && git commit -q --allow-empty -m job",
        "git init -q && git fetch -q ../origin main && git checkout -q FETCH_HEAD",
        "git clone -q -c core.autocrlf=true ../origin .",
    ] {
        let sandbox = clone_by(way, "claude");
        assert!(!work(&session(&sandbox, "one", "claude")).contains("trust"), "{way}");
        assert_eq!(sandbox.standing(), "accepted in done", "{way}");
        assert!(sandbox.has("../ran"));
    }
}

#[test]
fn a_binary_that_missed_the_start_takes_trust_at_the_prompt() {
    let sandbox = clone("codex");
    let agent = sandbox.session("one").with_flag("--via", "codex");
    agent.prompt("Change the value");
    agent.write("src/value", "x");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn without_its_own_hooks_the_model_and_the_person_are_told_once() {
    let sandbox = clone("");
    let agent = session(&sandbox, "one", "plugin");
    assert_snapshot!(start(&agent).shown());
    assert!(agent.prompt("Change the value").is_silent());
    agent.write("src/value", "x");
    assert_says!(agent.stop().told(), "verifies nothing");
    assert!(!sandbox.has("../ran"));
}

#[test]
fn hooks_that_the_host_did_not_load_from_the_clone_give_no_trust() {
    let copy = "mkdir ../home/.claude && cp .claude/settings.json ../home/.claude";
    let cases = [
        ("claude", "plugin", "true"),
        ("claude", "claude-user", "true"),
        ("claude", "claude", copy),
        ("codex", "claude", "true"),
        ("", "claude", "agnt install claude"),
        ("", "claude", "agnt install claude && git add -A && git commit -qm hooks && git push -q"),
    ];
    for (hosts, via, line) in cases {
        let sandbox = clone(hosts);
        sandbox.sh(line);
        assert_is_off(&sandbox, &session(&sandbox, "one", via), &format!("{hosts} {via} {line}"));
    }
}

#[test]
fn one_repositorys_hook_gives_no_trust_to_another_that_the_agent_enters() {
    let sandbox = clone("claude");
    sandbox.sh("git clone -q ../origin inner");
    assert_says!(work(&session(&sandbox, "one", "claude").in_folder("inner")), "agnt is OFF here");
    assert!(!sandbox.has("ran"));
}

#[test]
fn the_plugin_raises_no_alarm_beside_the_clones_own_hook() {
    let sandbox = clone("claude");
    let plugin = session(&sandbox, "one", "plugin");
    assert!(start(&plugin).is_silent());
    start(&session(&sandbox, "one", "claude"));
    assert!(plugin.prompt("Change the value").is_silent());
}

#[test]
fn an_agents_shell_cannot_pass_for_the_hook() {
    let sandbox = clone("claude codex");
    let agent = session(&sandbox, "one", "plugin");
    for via in ["claude", "codex"] {
        let event = json!({ "hook_event_name": "SessionStart", "session_id": "two" });
        let line = format!("echo '{event}' | agnt hook --via {via}");
        assert!(agent.ask_bash(&line).denies());
        agent.script(&line);
    }
    assert_is_off(&sandbox, &agent, "piped");
}

#[test]
fn a_new_session_gives_no_trust_to_an_edited_workflow() {
    let ways = [
        "true",
        "git update-index --assume-unchanged .agnt/workflow.json",
        "git commit -qam edit",
        "mkdir new && cd new && CLAUDECODE=1 agnt init --test 'sh test.sh'",
        "mkdir new && cd new && CLAUDECODE=1 agnt init --test 'test -d .' && cp .agnt/workflow.json ../.agnt",
        "git commit -qam edit --author 'Them <them@example.com>' && rm -r .git/logs",
        "git commit -qam edit && git push -q && git fetch -q",
    ];
    for way in ways {
        for has_had_a_session in [false, true] {
            let sandbox = clone("claude");
            if has_had_a_session {
                start(&session(&sandbox, "one", "claude"));
            }
            sandbox.sh(&format!("{EDIT} && {way}"));
            assert_is_off(&sandbox, &session(&sandbox, "two", "claude"), way);
        }
    }
}

#[test]
fn a_workflow_that_is_pulled_later_waits_for_a_person() {
    let sandbox = clone("claude");
    start(&session(&sandbox, "one", "claude"));
    sandbox.sh(&format!(
        "git clone -q ../origin ../theirs && (cd ../theirs && {EDIT} && git commit -qam edit && git push -q) && git pull -q"
    ));
    let agent = session(&sandbox, "two", "claude");
    assert_says!(work(&agent), "is not as it came with the clone");
    assert!(!sandbox.has("../edited"));
    sandbox.sh("agnt trust");
    work(&agent);
    assert!(sandbox.has("../edited"));
}
