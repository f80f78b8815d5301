//! `agnt uninstall --all` takes only what is agnt's, and only when nothing uses it.

use std::fs::File;

use insta::assert_snapshot;
use serde_json::json;

use crate::handing_off::with_keys;
use crate::sandbox::{Output, Sandbox, assert_says};
use crate::session::tested;

const COPY: &str = "../home/.cache/agnt/copies/0123456789abcdef";
const IN_HOME: &str = "cd && find . | sort";

fn with_another_tools_files() -> Sandbox {
    let sandbox = Sandbox::bare();
    for path in [
        ".agnt/config.toml",
        ".agnt/.gitignore",
        ".agnt/workflows/daily.json",
        ".agnt/runs/17/log",
        ".agnt/work/draft",
        ".cache/agnt/index.db",
        ".cache/agnt/copies/photos/lock",
        ".cache/agnt/copies/fedcba9876543210/data",
    ] {
        sandbox.write(format!("../home/{path}"), r#"{"nodes": []}"#);
    }
    sandbox
}

#[test]
fn another_tools_files_stay() {
    let sandbox = with_another_tools_files();
    sandbox.write("../home/.agnt/workflow.json", r#"{"nodes": []}"#);
    let before = sandbox.sh(IN_HOME);
    assert_says!(sandbox.sh("cd && agnt uninstall --all"), "left .agnt/ as it is");
    assert_eq!(sandbox.sh(IN_HOME), before);
}

#[test]
fn agnts_files_go_from_among_another_tools() {
    let sandbox = with_another_tools_files();
    let before = sandbox.sh(IN_HOME);
    sandbox.sh(
        "cd && agnt init --test 'sh test.sh' && agnt init --force && agnt init --workflow ship",
    );
    sandbox.write(format!("{COPY}/lock"), "").write(format!("{COPY}/tree/a"), "");
    sandbox.write("../home/.cache/agnt/copies/go-build/00/a", "");
    let said = sandbox.sh("cd && agnt uninstall --all");
    assert_eq!(sandbox.sh(IN_HOME), before);
    assert_says!(
        said,
        "files from .agnt/, and left the others (`.gitignore`, `config.toml`, `runs`, `work`, `workflows`)"
    );
}

#[test]
fn a_persons_script_stays_and_the_records_of_a_run_go() {
    let sandbox = tested();
    sandbox.write(".agnt/check.sh", "true").write(format!("{COPY}/lock"), "");
    sandbox.sh("agnt run task --agent-cmd 'echo right > src/value' && agnt uninstall --all");
    assert_eq!(sandbox.sh("find .agnt"), ".agnt\n.agnt/check.sh\n");
    assert!(!sandbox.has("../home/.cache/agnt"));
}

#[test]
fn it_refuses_during_work_in_any_worktree() {
    let wait = r#"touch "$TMPDIR/begun"; until [ -e "$TMPDIR/go" ]; do sleep 0.05; done"#;
    let mut refusals = Vec::new();
    for what in ["--tasks ../tasks.md", "--worktree One"] {
        for setup in [wait, "echo ready"] {
            let sandbox = with_keys(json!({ "setup": setup }));
            sandbox
                .write("../tasks.md", "One\n")
                .program("agent", &format!("{wait}; echo right > src/value"));
            let line = format!("agnt run {what} --agent-cmd agent");
            let job = sandbox.command("sh").args(["-c", &line]).spawn().unwrap();
            sandbox.wait_for("../tmp/begun");
            refusals.push(sandbox.try_sh("agnt uninstall --all").shown());
            sandbox.write("../tmp/go", "");
            assert_eq!(Output::of(job).code, 0);
            assert!(sandbox.has(".agnt/workflow.json"));
            assert_says!(sandbox.sh("agnt uninstall --all"), "removed .agnt/");
        }
    }
    assert_snapshot!(refusals.join("\n"));
}

#[test]
fn it_refuses_while_another_projects_gate_uses_a_copy() {
    let sandbox = tested();
    sandbox.write(format!("{COPY}/lock"), "").sh("agnt install claude");
    let lock = File::open(sandbox.root.join(COPY).join("lock")).unwrap();
    lock.lock().unwrap();
    assert_snapshot!(sandbox.try_sh("agnt uninstall --all").shown());
    assert!(sandbox.has(COPY) && sandbox.has(".agnt/workflow.json"));
    lock.unlock().unwrap();
    assert_says!(sandbox.sh("agnt uninstall --all"), "removed agnt's hooks");
    assert!(!sandbox.has(COPY));
}

#[test]
fn the_backup_has_the_original_of_restored_work() {
    let sandbox =
        Sandbox::with_state(json!({ "write": ["src/**"], "checks": [{ "run": "test -d src" }] }));
    let agent = sandbox.started();
    agent.script("echo A_TOKEN=theOnlyCopy99 > prod.env");
    sandbox.sh("agnt restore prod.env && agnt uninstall --all");
    assert_eq!(
        sandbox.sh("cat $(find ../tmp/agnt-removed-*/unmasked -name prod.env)"),
        "A_TOKEN=theOnlyCopy99\n"
    );
    assert_says!(sandbox.sh("ls -ld ../tmp/agnt-removed-*"), "drwx------");
}

#[test]
fn the_records_stay_if_no_copy_can_be_kept() {
    let sandbox = tested();
    sandbox.sh("agnt run task --agent-cmd 'echo right > src/value'");
    assert_says!(
        sandbox.try_sh("TMPDIR=/no/such/folder agnt uninstall --all").shown(),
        "no copy could be kept"
    );
    assert!(sandbox.has(".agnt/workflow.json") && sandbox.has(".git/agnt"));
}
