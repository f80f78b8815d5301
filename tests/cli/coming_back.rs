//! What a report opens with, and what it must never show.

use serde_json::json;

use crate::handing_off::{STEP_BY_STEP, parts, with_keys};
use crate::sandbox::{Sandbox, assert_says};
use crate::session::tested;
use crate::templates::from_template;

fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest =
            rest.split_once(part).unwrap_or_else(|| panic!("`{part}` is not next in:\n{text}")).1;
    }
}

#[test]
fn a_report_opens_with_steps_caveats_files_and_the_agents_words() {
    let sandbox = from_template("default");
    let agent = sandbox.session("owner");
    agent.prompt(&parts(2));
    agent.write("src/value", "right\n");
    agent.write("src/part1.txt", "<b>one</b>\n");
    agent.write(
        ".agnt/work/steps.md",
        "1. Write src/part1.txt\n2. Write src/part2.txt\n   word: it is not needed\n",
    );
    agent.send("Stop", json!({ "last_assistant_message": "Both <i>done</i>." }));
    let order = [
        "## Steps",
        "## Caveats",
        "## Changed files",
        "`src/part1.txt` +1 −0 new",
        "## The agent's closing words",
    ];
    assert_in_order(
        &sandbox.of_run("report.md"),
        &[&order[..], &["Both <i>done</i>.", "## Outcome"]].concat(),
    );
    let order = [
        "<h2>Steps",
        "<h2>Caveats",
        "<h2>Changed files",
        "+&#60;b&#62;one",
        "-wrong",
        "closing words",
        "Both &#60;i",
    ];
    assert_in_order(&sandbox.sh("agnt report --format html"), &order);
}

#[test]
fn the_diff_outlasts_the_work_tree() {
    let sandbox = from_template("default");
    sandbox.write("../task.md", parts(2)).program("agent", STEP_BY_STEP);
    sandbox.sh("agnt run --task-file ../task.md --agent-cmd agent && git checkout -q . && git clean -qf src");
    let report = sandbox.agnt(&["report", "--format", "json"]).json();
    assert_eq!(report["size"], json!({ "files": 3, "added": 3, "removed": 1 }));
    assert_eq!(report["files"][2]["hunks"], "@@ -1 +1 @@\n-wrong\n+right\n");
}

#[test]
fn a_run_that_is_going_on_shows_what_has_changed_so_far() {
    let sandbox = tested();
    sandbox.started().write("src/value", "nearly\n");
    assert_says!(sandbox.sh("agnt report"), "`src/value` +1 −1");
}

#[test]
fn no_secret_is_printed_or_reported() {
    let secrets = [
        "bearer1secret",
        "url_password",
        "flagsecret",
        "k7Qx92LmZp41",
        "from-the-environment",
        "dotenv",
    ];
    let check = "echo \"Authorization: Bearer bearer1secret $DEPLOY_TOKEN\"; test -f done # --token flagsecret";
    let sandbox =
        with_keys(json!({ "notify": "cat >> \"$TMPDIR/told\"", "checks": [{ "run": check }] }));
    let agent = "echo 'url = postgres://app:url_password@db/shop k7Qx92LmZp41' > settings; echo A=dotenv > .env
        echo I used k7Qx92LmZp41.; agnt claim done 'with k7Qx92LmZp41'; [ ! -e ../../tmp/finish ] || touch done";
    let all = "export DEPLOY_TOKEN=from-the-environment; exec 2>&1
        look() { for format in md json html; do agnt report --format $format; done; agnt runs; agnt runs --json
            (cd ../*.agnt/*; agnt state; agnt state --json; agnt check; agnt graph --run; cat .agnt/runs/*/report*.md); }
        agnt run --worktree 'Key k7Qx92LmZp41 is ours' --agent-cmd agent; look
        touch ../tmp/finish; agnt run --json --resume agnt/key-masked-is-ours; unset DEPLOY_TOKEN; agnt report --format html; export DEPLOY_TOKEN=from-the-environment; look; git log --all; cat ../tmp/told";
    let shown = sandbox.program("agent", agent).sh(all);
    assert_says!(
        shown,
        "agnt: escalated",
        "agnt: accepted",
        "postgres://app:[masked]@db",
        "I used [masked]."
    );
    for secret in secrets {
        let lines: Vec<&str> = shown.lines().filter(|line| line.contains(secret)).collect();
        assert_eq!(lines, [""; 0]);
    }
}

#[test]
fn the_agent_is_given_the_request_unmasked() {
    let sandbox: Sandbox = tested();
    sandbox
        .program("agent", "cat > ../prompt; echo right > src/value")
        .sh("agnt run 'The key is k7Qx92LmZp41' --agent-cmd agent");
    assert_says!(sandbox.read("../prompt"), "k7Qx92LmZp41");
}
