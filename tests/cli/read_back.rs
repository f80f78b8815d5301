//! Evidence from outside the tree: a service, a judge, a receipt's verification, and a try as a user.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::handing_off::with_keys;
use crate::runner::{reviewed, run};
use crate::sandbox::{Sandbox, Session, assert_says};
use crate::templates::from_template;

/// Gives each answer once: a status with any headers, and a body. The requests come out of the receiver.
fn serve(answers: Vec<(String, Vec<u8>)>) -> (String, Receiver<String>) {
    let (listener, (sender, requests)) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (head, body) in answers {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty());
            sender.send(lines.collect::<Vec<_>>().join("\n")).ok();
            write!(
                stream,
                "HTTP/1.1 {head}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            )
            .unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    (address, requests)
}

fn page(body: &str) -> (String, Vec<u8>) {
    ("200 OK".into(), body.into())
}

fn redirect(to: &str) -> (String, Vec<u8>) {
    (format!("302 Found\r\nLocation: {to}"), Vec::new())
}

fn checking(check: Value) -> Sandbox {
    with_keys(json!({ "checks": [check] }))
}

#[test]
fn the_commit_does_not_stand_for_uncommitted_work() {
    let sandbox =
        checking(json!({ "http": "http://127.0.0.1:9/version", "contains": "$AGNT_COMMIT" }));
    let agent = sandbox.started();
    agent.write("src/value", "right");
    assert_says!(
        agent.stop().reason(),
        "so `$AGNT_COMMIT` is not this work",
        "src/value",
        "Then deploy that commit."
    );
}

#[test]
fn headers_come_from_the_environment_and_stay_with_their_origin() {
    let (elsewhere, strangers) = serve(vec![page("Log in")]);
    let (address, requests) =
        serve(vec![redirect("../v2?a=1"), redirect(&format!("{elsewhere}/login"))]);
    let sandbox = checking(
        json!({ "http": format!("{address}/app/version"), "headers": { "X-Pass": "is ${WORD}" } }),
    );
    assert_says!(sandbox.agnt(&["check"]).shown(), "`WORD`, which is not set", "[exit 13]");
    let output = sandbox.try_sh("WORD=sesame agnt check");
    assert_says!(output.shown(), "redirects to another origin, http://[ADDRESS]/login", "[exit 1]");
    assert_says!(requests.iter().nth(1).unwrap(), "GET /v2?a=1 ", "x-pass: is sesame");
    assert!(strangers.try_recv().is_err());
}

#[test]
fn a_front_page_does_not_answer_for_a_commits_address() {
    let (address, _) = serve(vec![redirect("/"), page("Welcome")]);
    let sandbox = checking(json!({ "http": format!("{address}/builds/$AGNT_COMMIT") }));
    assert_says!(sandbox.agnt(&["check"]).shown(), "not what was asked for", "[exit 1]");
}

#[test]
fn a_login_page_is_no_sign_of_health() {
    let (address, _) = serve(vec![redirect("/login?next=/health"), page("Log in")]);
    assert_eq!(checking(json!({ "http": format!("{address}/health") })).agnt(&["check"]).code, 1);
}

#[test]
fn a_service_may_give_the_commit_in_short() {
    let sandbox = Sandbox::repository();
    let (address, _) = serve(vec![page(&sandbox.sh("git log -1 --format='{\"sha\": \"%h\"}'"))]);
    let workflow = json!({ "checks": [{ "http": address, "contains": "$AGNT_COMMIT" }] });
    sandbox.write(".agnt/workflow.json", workflow.to_string()).sh("agnt check");
}

#[test]
fn proxy_variables_are_read_as_curl_reads_them() {
    let closed = "http://127.0.0.1:9";
    let cases = [
        (format!("HTTPS_PROXY={closed}"), 0),
        (format!("http_proxy={closed} NO_PROXY='a.test, 127.0.0.1'"), 0),
        (format!("http_proxy={closed}"), 13),
    ];
    for (variables, code) in cases {
        let sandbox = checking(json!({ "http": serve(vec![page("up")]).0 }));
        assert_eq!(sandbox.try_sh(&format!("{variables} agnt check")).code, code, "{variables}");
    }
}

#[test]
fn a_compressed_answer_is_read() {
    let version_two =
        b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x2b\x33\x02\x00\x0f\x9d\x6b\xf0\x02\x00\x00\x00"
            .to_vec();
    let (address, _) = serve(vec![("200 OK\r\nContent-Encoding: gzip".into(), version_two)]);
    assert_eq!(checking(json!({ "http": address, "contains": "v2" })).agnt(&["check"]).code, 0);
}

#[test]
fn an_answer_that_names_no_version_is_said_to_show_none() {
    let sandbox = checking(json!({ "http": serve(vec![page("up")]).0 }));
    assert_says!(sandbox.sh("agnt check"), "does not show the version");
}

fn judged(answer: &str) -> Sandbox {
    let answer =
        format!(r#"echo '{{"criteria": [{{"met": true, "evidence": "the diff"}}], {answer}}}'"#);
    reviewed(json!({ "judge": ["The value is right"] }), &answer).0
}

#[test]
fn the_doubts_of_the_judge_reach_the_verdict() {
    let sandbox = judged(
        r#""outcome": "not reached", "obstacle": {"what": "a typo", "outside_control": false}, "side_effects": ["a log"]"#,
    );
    assert_snapshot!(format!("{:#}", sandbox.state()["caveats"]));
    assert_says!(sandbox.of_run("report.md"), "## Side effects\n\n- in a model's judgement: a log");
    assert_eq!(
        judged(r#""achieved": false, "outcome": "Half of it.""#).state()["caveats"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_judge_with_no_doubts_leaves_a_plain_verdict() {
    let sandbox = judged(
        r#""achieved": true, "outcome": "Partial refunds work.", "side_effects": ["None."]"#,
    );
    assert_eq!(sandbox.state()["caveats"], json!([]));
}

#[test]
fn the_judge_weighs_a_claimed_obstacle() {
    let sandbox = checking(json!({ "judge": ["The value is right"] }));
    let answer = r#"{"criteria": [{"met": false, "evidence": "no step needs a database"}]}"#;
    let agent = format!(
        "if [ $AGNT_ROLE = worker ]; then agnt claim blocked 'no database'; else echo '{answer}'; fi"
    );
    assert_says!(
        run(&sandbox, &agent).shown(),
        "the judge doubts that: \"no step needs a database\"",
        "[exit 12]"
    );
}

fn with_receipt<'a>(sandbox: &'a Sandbox, verification: &str) -> Session<'a> {
    let agent = sandbox.started();
    agent.write(".agnt/work/findings.md", "The value is wrong.");
    agent.stop();
    let parts = "Evidence collected: a test fails\nScope: src/value\nRisk: low\nRollback: revert\nVerification gate:";
    agent.write(".agnt/work/receipt.md", &format!("{parts} {verification}\n"));
    assert_says!(agent.stop().told(), "needs your approval");
    agent
}

#[test]
fn the_approved_verification_is_run() {
    let sandbox = from_template("seatbelt");
    let agent = with_receipt(&sandbox, "run `grep -q exactly src/value`");
    assert_says!(sandbox.sh("agnt approve"), "each must exit 0:\n  $ grep -q exactly src/value");
    agent.stop();
    agent.write(
        ".agnt/work/receipt.md",
        &sandbox.read(".agnt/work/receipt.md").replace("exactly", "right"),
    );
    agent.write("src/value", "right");
    agent.stop();
    assert_says!(
        agent.stop().reason(),
        "state `recover`",
        "`grep -q exactly src/value`: it exited 1"
    );
    agent.write("src/value", "exactly right");
    agent.stop();
    assert_says!(agent.stop().told(), "agnt: accepted.");
}

#[test]
fn a_verification_that_does_more_than_check_is_left_out_with_a_caveat() {
    let sandbox = from_template("seatbelt");
    let agent = with_receipt(&sandbox, "`rm README.md`");
    sandbox.sh("agnt approve");
    agent.stop();
    agent.write("src/value", "right");
    agent.stop();
    assert_says!(agent.stop().told(), "accepted, with caveats", "did not run `rm README.md`");
    assert!(sandbox.has("README.md"));
}

#[test]
fn a_fence_of_verification_is_one_script() {
    for (test, verdict) in [
        ("if true\nthen grep -qf - value <<END\nright\nEND\nfi", "accepted"),
        ("! test -f value", "running"),
        ("false && true", "running"),
        ("echo 'cout << x'\n! test -f value", "running"),
        ("echo $((1<<N))\ngrep -q wrong value || true", "caveat"),
        ("n=$(grep -c wrong value); [ $n -eq 0 ]", "accepted"),
        ("grep -q wrong value; status=$?; [ $status -eq 1 ]", "caveat"),
        ("grep -q wrong value\n# No match.\n[ $? -eq 1 ]", "caveat"),
        ("grep -q wrong value; echo \"exit: $?\"", "caveat"),
        ("grep -q wrong value\nstatus=$?\necho $status", "caveat"),
        ("grep -q wrong value && echo PASS || echo FAIL", "caveat"),
        ("if grep -q wrong value; then echo PASS; else echo FAIL; fi", "caveat"),
        ("for word in wrong right; do grep -q $word value || echo MISSING; done", "caveat"),
        (
            "set -e\nfor file in missing value; do test -f $file && grep -q right $file; done",
            "caveat",
        ),
        (
            "# The value.\ngrep -q right value && echo ok\n\nif grep -q wrong value; then exit 1; fi",
            "accepted",
        ),
        ("grep -q wrong value\nif [ $? -ne 0 ]; then exit 1; fi", "running"),
        ("grep -q wrong value\ngrep -q other value || [ $? -eq 1 ]", "running"),
        ("for word in wrong right; do grep -q $word value || exit 1; done", "running"),
        ("for word in ri ght; do grep -q $word value || exit 1; done", "accepted"),
        ("set -e\nfor word in wrong right; do grep -q $word value; done", "running"),
        ("for word in wrong right; do grep -q $word value; done", "caveat"),
        ("for word in right other; do ! grep -q $word value; done", "caveat"),
        ("grep -q wrong value && echo ok; echo done", "caveat"),
        ("(\nfalse\ntrue\n)", "caveat"),
    ] {
        let sandbox = from_template("seatbelt");
        let agent = with_receipt(&sandbox, &format!("\n```sh\ncd src\n{test}\ntrue\n```"));
        sandbox.sh("agnt approve");
        agent.stop();
        agent.write("src/value", "right");
        agent.stop();
        agent.stop();
        let state = sandbox.state();
        let has_caveat = state["caveats"].to_string().contains("` could hide a failure");
        assert_eq!(
            if has_caveat { "caveat" } else { state["status"].as_str().unwrap() },
            verdict,
            "{test}"
        );
    }
}

#[test]
fn the_seatbelt_holds_databases_access_and_payments() {
    let sandbox = from_template("seatbelt");
    let agent = with_receipt(&sandbox, "By hand.");
    sandbox.sh("agnt approve");
    agent.stop();
    for line in [
        "alembic upgrade head",
        "psql -c 'delete from users'",
        "aws iam create-user",
        "stripe refunds create",
    ] {
        assert!(!agent.ask_bash(line).passes(), "{line}");
    }
    assert!(agent.ask_bash("psql -c 'select 1'").passes());
}

#[test]
fn a_try_must_fail_on_the_starting_code() {
    let workflow: Value = from_template("pipeline").read(".agnt/workflow.json").parse().unwrap();
    let sandbox =
        with_keys(json!({ "unproven": "show", "checks": workflow["states"]["try"]["checks"] }));
    let agent = sandbox.started();
    agent.write("src/value", "right");
    agent.write(".agnt/work/try.sh", "cat src/value");
    assert_says!(agent.stop().reason(), "does not show the change");
    agent.write(".agnt/work/try.sh", "grep right src/value");
    assert_says!(agent.stop().told(), "agnt: accepted.");
    assert_says!(sandbox.of_run("report.md"), "did not on the starting code");
}

#[test]
fn the_deploy_template_ends_only_when_the_service_has_the_commit() {
    let sandbox = from_template("deploy");
    assert_says!(run(&sandbox, "true").stderr, "its URL is the template's");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, live) = (listener.local_addr().unwrap(), sandbox.outside("live"));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(
                stream,
                "HTTP/1.0 200 OK\r\n\r\n{}",
                std::fs::read_to_string(&live).unwrap_or_default()
            )
            .unwrap();
        }
    });
    let workflow = sandbox
        .read(".agnt/workflow.json")
        .replace("https://app.example.com", &format!("http://{address}"));
    sandbox.write(".agnt/workflow.json", workflow.replace("10m", "0s")).sh("git commit -qam own");
    let agent =
        "case $AGNT_STATE in implement) echo right > src/value;; commit) git commit -qam right;;
        deploy) mkdir ../lazy || git rev-parse HEAD > ../live;; esac";
    sandbox.program("agent", agent).try_sh("STATUS_TOKEN=x agnt run task --agent-cmd agent");
    let output = sandbox.sh("agnt approve && STATUS_TOKEN=x agnt run --resume 2>&1");
    assert_says!(output, "but without what it must contain", "agnt: accepted.");
}

#[test]
fn ci_may_allow_a_failure_unless_the_agent_made_it_so() {
    let gh = r#"done='"status":"completed","conclusion"'
    case "$*" in
        pr*) git log -1 --format='{"baseRefName":"main","headRefOid":"%H","number":7,"state":"OPEN","url":"https://host.test/a/b"}' ;;
        *actions/runs*) echo "{\"workflow_runs\":[{\"id\":1,\"check_suite_id\":1,$done:\"success\"}]}" ;;
        *check-runs*) job() { echo "{\"name\":\"$1\",\"check_suite\":{\"id\":1},$done:\"$2\"}"; }
            echo "{\"check_runs\":[$(job test success),$(job nightly failure)]}" ;;
        *) echo '{}' ;;
    esac"#;
    for (line, verdict) in [
        ("name: CI", "agnt: accepted."),
        ("continue-on-error: false", "agnt: accepted."),
        ("continue-on-error: true", "No job may fail, since this run added `continue-on-error`."),
    ] {
        let sandbox = checking(json!({ "ci": "green" }));
        sandbox.program("gh", gh).write(".github/workflows/ci.yml", "on: push\n");
        let agent = sandbox.started();
        agent.script(&format!(
            "echo '{line}' >> .github/workflows/ci.yml; git add -A; git commit -qm ci"
        ));
        let reply = agent.stop();
        assert_says!(if line.ends_with("true") { reply.reason() } else { reply.told() }, verdict);
    }
}
