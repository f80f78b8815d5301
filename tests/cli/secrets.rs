//! What agnt leaves in the work tree is masked, and the rest is its owner's alone.

use serde_json::json;

use crate::sandbox::{Sandbox, assert_says};

const KEY: &str = "k7Qx92LmZp41";

/// No file under `.agnt/`, and no form of any report, has one of `secrets`.
#[track_caller]
fn assert_masked(sandbox: &Sandbox, secrets: &[&str]) {
    sandbox.sh("(for f in md json html; do agnt report --format $f; done; agnt state; agnt state --json; agnt runs) > ../shown");
    for secret in secrets {
        assert_eq!(
            sandbox.try_sh(&format!("grep -rF -e '{secret}' .agnt ../shown")).stdout,
            "",
            "{secret}"
        );
    }
}

#[test]
fn a_key_in_a_prompt_is_nowhere_in_the_work_tree() {
    let sandbox = Sandbox::with_state(
        json!({ "checks": [{ "run": "cat src/value; grep -q right src/value" }, { "steps": ".agnt/work/steps.md" }] }),
    );
    let agent = sandbox.session("owner");
    agent.prompt(&format!(
        "The key is {KEY}.\n\n1. Send {KEY} with each call\n2. Make the value right"
    ));
    agent.write("src/value", KEY);
    assert_says!(sandbox.read(".agnt/work/steps.md"), "1. Send [masked] with each call");
    agent.bash(&format!("agnt claim done 'I sent {KEY}'"));
    assert_masked(&sandbox, &[KEY]);
    assert_says!(agent.stop().reason(), KEY);
    assert_masked(&sandbox, &[KEY]);
    assert_says!(sandbox.read(".agnt/workflow-state.json"), "\"task\": \"The key is [masked].");

    agent.write(".agnt/work/notes.md", &format!("Remember {KEY}.\n"));
    sandbox.sh("agnt cancel");
    assert_masked(&sandbox, &[KEY]);
    for (name, text) in [("request.md", "The key is"), ("work/notes.md", "Remember")] {
        let masked = sandbox.of_run(name);
        let original = masked.split_whitespace().find(|word| word.starts_with(".git/")).unwrap();
        assert_says!(sandbox.read(original), format!("{text} {KEY}."));
    }
    let holders = format!(
        "grep -rlF {KEY} .git/agnt | xargs ls -l | cut -c1-10 | sort -u; ls -ld .git/agnt | cut -c1-10"
    );
    assert_eq!(sandbox.sh(&holders), "-rw-------\ndrwx------\n");

    sandbox
        .sh("agnt start next && agnt cancel && rm -r .agnt/runs && agnt start last && agnt cancel");
    assert_eq!(sandbox.try_sh(&format!("grep -rlF {KEY} .git/agnt")).stdout, "");
}

#[test]
fn a_masked_state_file_is_no_edit_and_is_restored_masked() {
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "run": "sh test.sh" }] }));
    let agent = sandbox.session("owner");
    agent.slash("start", &format!("The key is {KEY}"));
    assert_says!(agent.send("SessionStart", json!({ "source": "compact" })).reason(), KEY);
    assert!(sandbox.events("state_file_restored").is_empty());
    let stored = sandbox.read(".agnt/workflow-state.json");
    sandbox.write(".agnt/workflow-state.json", stored.replace("[masked]", KEY));
    assert_eq!(sandbox.standing(), "running in work");
    assert_eq!(sandbox.read(".agnt/workflow-state.json"), stored);
    assert_masked(&sandbox, &[KEY]);

    sandbox.sh("echo damaged >> .git/agnt/witness.json && agnt state reset");
    assert_eq!(sandbox.try_sh(&format!("grep -rlF {KEY} .agnt")).stdout, "");
}

#[test]
fn values_from_files_for_secrets_are_masked_also_once_the_files_are_gone() {
    let check = "cut -d= -f2 .env apps/web/.env.local; grep -q right src/value";
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "run": check }] }));
    sandbox
        .write(".gitignore", ".env\n.env.local\n")
        .write(".env", "DB_PASS=swordfish\nNODE_ENV=development\n");
    sandbox
        .write("apps/web/.env.local", "MAIL=correct-horse-battery\n")
        .write("apps/web/index.js", "");
    sandbox.write("prod.env", "A=before-prod\n").sh("git add -A && git commit -qm settings");
    let agent = sandbox.started();
    agent.write("prod.env", "A=after-prod\n");
    agent.write(".envrc", "export B=in-envrc\n");
    agent.write("src/value", "swordfish\n");
    assert!(agent.stop().blocks());
    assert_eq!(sandbox.of_run("work.run.log"), "[masked]\ndevelopment\n[masked]\n");
    sandbox.sh("rm .env apps/web/.env.local && agnt pause");
    assert_masked(
        &sandbox,
        &["swordfish", "correct-horse", "before-prod", "after-prod", "in-envrc"],
    );
}

#[test]
fn a_password_that_is_one_of_agnts_own_words_breaks_no_record() {
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "run": "sh test.sh" }] }));
    sandbox.write(".env", "A_PASSWORD=claude\nB_PASSWORD=history\nC_PASSWORD=passed\n");
    let agent = sandbox.started();
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "accepted");
    let id = sandbox.state()["id"].as_str().unwrap().to_owned();
    sandbox.sh("agnt start next");
    assert_eq!(sandbox.agnt(&["report", &id, "--format", "json"]).json()["status"], "accepted");
}

#[test]
fn a_password_is_masked_wherever_a_long_command_is_cut() {
    let sandbox = Sandbox::with_state(
        json!({ "checks": [{ "run": "sh test.sh" }], "commands": { "deny": ["psql"] } }),
    );
    let agent = sandbox.started();
    for padding in (60..110).step_by(5) {
        let address = format!("{} https://app:zqzq-plain-words@db.test/shop", "x".repeat(padding));
        assert!(agent.ask_bash(&format!("psql {address}")).denies());
        assert!(agent.ask_bash(&format!("git push {address}")).passes());
    }
    assert_eq!((sandbox.events("refused").len(), sandbox.events("side_effect").len()), (10, 10));
    sandbox.sh("agnt cancel");
    assert_masked(&sandbox, &["zqzq"]);
}

#[test]
fn a_restored_file_keeps_its_secret_out_of_the_work_tree() {
    let sandbox =
        Sandbox::with_state(json!({ "write": ["src/**"], "checks": [{ "run": "sh test.sh" }] }));
    let agent = sandbox.started();
    agent.script("echo A=plain-words > prod.env");
    agent.stop();
    agent.bash("agnt restore prod.env");
    assert_masked(&sandbox, &["plain-words"]);
    assert_eq!(
        sandbox.read(sandbox.events("file_restored")[0]["copy"].as_str().unwrap()),
        "A=plain-words\n"
    );
}

/// The fixture was stored by the release ce250d0: a cancelled run, and a paused one.
#[test]
fn runs_that_were_stored_unmasked_open_whole_go_on_and_are_masked() {
    let sandbox = Sandbox::bare();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/unmasked");
    sandbox.write("value", "wrong\n").sh(&format!(
        "mkdir .agnt && cp '{fixture}/project/workflow.json' .agnt && git init -q && git add -A
         GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000' git commit -qm start
         cp -R '{fixture}/project/.' .agnt && cp -R '{fixture}/vault' .git/agnt && touch -t 202001010000 .agnt/runs/*b196/run.json"
    ));
    let first_report = "agnt report b196 --format json";
    let report = sandbox.sh(first_report);
    assert_says!(report, "First. The key is [masked]", "\"[masked]\"");
    assert_eq!(sandbox.standing(), "paused in work");

    let agent = sandbox.session("later");
    assert_says!(agent.slash("resume", "").reason(), "Second. The key is p3Vw58HnTc07");
    assert_masked(&sandbox, &[KEY, "p3Vw58HnTc07", "from-the-environment"]);
    agent.write("value", "right\n");
    assert_says!(agent.stop().told(), "accepted");
    assert!(sandbox.events("state_file_restored").is_empty());
    assert_masked(&sandbox, &[KEY, "p3Vw58HnTc07", "from-the-environment"]);
    assert_eq!(sandbox.sh(first_report), report);
    assert_eq!(
        sandbox.sh("cat .git/agnt/unmasked/.agnt/runs/*b196/work/notes.md"),
        format!("Use {KEY}.\n")
    );
    assert_eq!(sandbox.sh("find .agnt/runs -name run.json -mtime +1 | wc -l").trim(), "1");
}
