//! Snapshots harm nothing: not the repository, not the disk, and not a person's files.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_says};

fn scoped() -> Sandbox {
    Sandbox::with_state(
        json!({ "write": ["src/**"], "checks": [{ "run": "grep -q right src/value" }] }),
    )
}

fn kilobytes(sandbox: &Sandbox, path: &str) -> u64 {
    sandbox.sh(&format!("du -sk {path} | cut -f1")).trim().parse().unwrap()
}

/// A stop by a user whom permissions bind. They do not bind root until it gives up the right to override them.
fn unprivileged_stop(sandbox: &Sandbox) -> Value {
    let rights = "-dac_override,-dac_read_search";
    let drop_rights = format!("setpriv --bounding-set={rights} --inh-caps={rights}");
    let event = json!({ "hook_event_name": "Stop", "session_id": "owner", "cwd": sandbox.root });
    let prefix = if sandbox.sh("id -u") == "0\n" { &drop_rights } else { "" };
    sandbox.try_sh(&format!("echo '{event}' | {prefix} agnt hook")).json()
}

#[test]
fn a_run_adds_no_ref_and_no_object_and_needs_none_of_gits_locks() {
    let sandbox = scoped();
    sandbox
        .write(".env", "SECRET=1\n")
        .sh("touch .git/index.lock .git/packed-refs.lock .git/HEAD.lock");
    let repository = || sandbox.sh("git for-each-ref; find .git/objects -type f | sort");
    let before = repository();
    let agent = sandbox.started();
    agent.write("src/value", "almost");
    assert!(agent.stop().blocks());
    assert_eq!(repository(), before);
    sandbox.write(".git/agnt/trees/spare-left-by-a-kill/index", "");
    sandbox.sh("agnt state reset");
    assert!(!sandbox.has(".git/agnt/trees") && !sandbox.has(".git/agnt-run"));
}

#[test]
fn checks_read_both_trees_inline_and_from_a_script() {
    let diff = "git diff \"$AGNT_BASE\" \"$AGNT_TREE\" | grep -q '^+right'";
    for command in [diff, "sh check.sh", "own-tool"] {
        let sandbox = Sandbox::with_state(json!({ "checks": [{ "run": command }] }));
        sandbox
            .program("own-tool", diff)
            .write("check.sh", diff)
            .write("untracked", "from before\n");
        let agent = sandbox.started();
        agent.write("src/value", "right\n");
        assert_eq!(agent.bash("agnt check").code, 0, "{command}");
        assert_says!(agent.stop().told(), "accepted");
    }
}

#[test]
fn a_check_that_commits_leaves_a_whole_repository() {
    let sandbox = Sandbox::with_state(
        json!({ "checks": [{ "run": "git commit -qam \"$AGNT_TREE\"", "once": true }] }),
    );
    let agent = sandbox.started();
    agent.write("src/value", "right\n");
    assert_says!(agent.stop().told(), "accepted");
    assert_eq!(sandbox.sh("git fsck --no-dangling && git show HEAD:src/value"), "right\n");
}

#[test]
fn what_editors_and_servers_leave_is_not_the_work() {
    let sandbox = scoped();
    let agent = sandbox.started();
    agent.script("echo right > src/value; mkdir .idea; touch .README.md.swp README.md~ .idea/workspace.xml server.log tests/sample.log");
    let reason = agent.stop().reason().to_owned();
    assert_eq!(sandbox.state()["verdict"]["breaches"].as_array().unwrap().len(), 1, "{reason}");
    assert_says!(reason, "tests/sample.log");
}

#[test]
fn a_file_that_cannot_be_read_is_a_note() {
    let sandbox = scoped();
    sandbox
        .started()
        .script("echo right > src/value; mkdir data; echo x > data/db; echo x > data.pid; chmod 0 data data.pid");
    let reply = unprivileged_stop(&sandbox);
    sandbox.sh("chmod 700 data");
    assert_says!(reply["systemMessage"], "accepted");
    assert_says!(sandbox.of_run("report.md"), "data.pid cannot be read");
}

#[test]
fn a_large_file_is_watched_and_not_copied() {
    let sandbox = scoped();
    sandbox.sh("head -c 9000000 /dev/urandom > tracked.bin && git add -A && git commit -qm large && cp tracked.bin dump.bin && echo >> dump.bin");
    let agent = sandbox.started();
    agent.script("echo right > src/value; echo more >> dump.bin; touch tracked.bin");
    let reason = agent.stop().reason().to_owned();
    assert!(reason.contains("dump.bin") && !reason.contains("tracked.bin"), "{reason}");
    assert!(kilobytes(&sandbox, ".git/agnt") < 1000);
    assert_snapshot!(sandbox.agnt(&["restore", "dump.bin"]).shown(), @"
    error: nothing was restored: `dump.bin` was too large to copy, or could not be read. Undo the change another way, or claim `blocked`
    [exit 1]
    ");
    sandbox.sh("agnt override 'It is a dump.'");
    assert_says!(agent.claim("done").told(), "accepted");
    assert_says!(sandbox.of_run("report.md"), "dump.bin is too large to copy");
}

#[test]
fn a_persons_version_outlives_gc() {
    let sandbox = scoped();
    let agent = sandbox.started();
    agent.claim("question 'Which?'");
    sandbox.write("README.md", "A person's.\n").sh("git add README.md");
    agent.prompt("That.");
    agent.script("echo mine > README.md; git add README.md; git gc -q --prune=now");
    sandbox.sh("agnt restore README.md");
    assert_eq!(sandbox.read("README.md"), "A person's.\n");
}

#[test]
fn a_restore_that_cannot_write_touches_nothing() {
    let sandbox = scoped();
    sandbox.write("long", "a line\n".repeat(100_000)).sh("git add -A && git commit -qm long");
    sandbox.started().script("echo mine > long; echo mine > README.md");
    let full = sandbox.try_sh("trap '' XFSZ; ulimit -f 100; agnt restore README.md long");
    assert_says!(full.stderr, "nothing was restored");
    assert_eq!(sandbox.read("long") + &sandbox.read("README.md"), "mine\nmine\n");
}

#[test]
fn restore_swaps_files_folders_and_links_back() {
    let sandbox = scoped();
    sandbox.started().script(
        "rm -r tests README.md; ln -s ../tmp tests; mkdir README.md; echo x > README.md/inner",
    );
    sandbox.sh("agnt restore tests README.md");
    assert_eq!(sandbox.sh("git status --porcelain; ls ../tmp"), "script.sh\n");
}

#[test]
fn a_worktree_that_is_made_again_starts_afresh() {
    let sandbox = scoped();
    let make = "git worktree add -q --detach ../second";
    sandbox.sh(&format!("{make} && cd ../second && agnt start && agnt pause"));
    sandbox.sh(&format!(
        "git worktree remove --force ../second && {make} && cd ../second && agnt start"
    ));
}

#[test]
fn a_state_whose_prompt_was_never_sent_gives_it_first() {
    let state = |prompt, next| json!({ "prompt": prompt, "checks": [{ "run": "grep -q right src/value" }], "on_complete": next });
    let states = json!({ "a": state("First.", "b"), "b": state("Second.", "done"), "done": { "type": "final" } });
    let sandbox = Sandbox::with(json!({ "states": states }));
    let agent = sandbox.started();
    agent.write("src/value", "right");
    let event = json!({ "hook_event_name": "Stop", "session_id": "owner", "cwd": sandbox.root });
    // Only a debug build can be made to die there.
    if sandbox
        .try_sh(&format!("echo '{event}' | AGNT_FAULT=abort:reply agnt hook"))
        .stdout
        .is_empty()
    {
        assert_eq!(sandbox.standing(), "running in b");
        assert_says!(agent.stop().reason(), "Second.");
    }
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_check_that_writes_many_files_leaves_a_tool_call_little_to_read() {
    let checks = json!([{ "run": "mkdir -p out; for n in $(seq 1000); do echo > out/$n; done; grep -q right src/value" }]);
    let sandbox = Sandbox::with_state(json!({ "write": ["src/**"], "checks": checks }));
    let agent = sandbox.started();
    agent.write("src/value", "almost");
    assert!(agent.stop().blocks());
    assert!(sandbox.read(".git/agnt/witness.json").len() < 10_000);
    sandbox.sh("rm .agnt/workflow-state.json");
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "accepted");
    assert_eq!(sandbox.events("state_file_restored").len(), 1);
    assert_says!(sandbox.of_run("report.md"), "out/1 changed");
}

#[test]
#[cfg(target_os = "linux")]
fn a_path_that_is_not_utf8_is_said() {
    let sandbox = scoped();
    let event = json!({ "hook_event_name": "Stop", "session_id": "owner", "cwd": sandbox.outside("caf\u{fffd}") });
    let reply = sandbox.try_sh(&format!(
        "to=../$(printf 'caf\\351'); cp -r . $to && cd $to && echo '{event}' | agnt hook"
    ));
    assert_says!(reply.json()["systemMessage"], "agnt is OFF here", "not UTF-8");
}

#[test]
fn only_the_latest_runs_keep_their_logs_and_all_their_reports() {
    let sandbox = scoped();
    sandbox.sh("for n in $(seq 10 31); do mkdir -p .agnt/runs/$n; cd .agnt/runs/$n; touch -t 2020010100$n run.json report.md work.run.log; cd ../../..; done");
    let agent = sandbox.started();
    agent.write("src/value", "right");
    agent.stop();
    assert_eq!(
        sandbox
            .sh("ls .agnt/runs/*/*.log | wc -l; ls .agnt/runs/*/report.md | wc -l")
            .replace(' ', ""),
        "20\n23\n"
    );
    assert!(
        !sandbox.has(".agnt/runs/12/work.run.log") && sandbox.has(".agnt/runs/13/work.run.log")
    );
}

#[test]
fn a_run_that_an_earlier_release_kept_under_refs_goes_on_and_drops_them() {
    let (sandbox, _) = crate::formats::with_stored_run();
    sandbox.sh("git update-ref refs/agnt/main/start HEAD^{tree}; echo '**/.agnt/work*' > .git/agnt/ignore; echo '**/.agnt/runs' >> .git/agnt/ignore
        echo '.agnt/.gitignore' >> .git/agnt/ignore; git rev-parse HEAD > .git/agnt/branches; mkdir .git/agnt/index-left");
    let agent = sandbox.session("later");
    agent.slash("resume", "");
    agent.write("value", "right\n");
    assert_says!(agent.stop().told(), "accepted");
    assert_eq!(
        sandbox
            .sh("git for-each-ref refs/agnt; ls .git/agnt | grep 'index\\|ignore\\|trees'; true"),
        ""
    );
}

#[test]
fn a_large_file_is_the_same_when_it_is_touched_stashed_or_added() {
    let sandbox = scoped();
    sandbox.sh("head -c 9000000 /dev/zero > dump.bin");
    let agent = sandbox.started();
    agent.script("git stash -qu; git stash pop -q; touch dump.bin");
    assert!(!agent.stop().reason().contains("dump.bin"));
    agent.script("echo right > src/value; git add -A");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn restore_leaves_an_ignored_file_that_was_only_added_to_git() {
    let sandbox = scoped();
    sandbox.write("debug.log", "From before.\n");
    let agent = sandbox.started();
    agent.script("echo right > src/value; git add -A");
    assert_says!(agent.stop().reason(), "debug.log");
    assert_snapshot!(sandbox.agnt(&["restore", "debug.log"]).shown(), @"
    error: nothing was restored: the only fault of `debug.log` is being added to git. Undo that with `git rm --cached PATH`, which keeps the file
    [exit 1]
    ");
    agent.script("git rm -q --cached debug.log");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_known_runner_gets_the_trees_if_a_test_names_them() {
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "run": "pytest" }] }));
    sandbox
        .program("pytest", "sh tests/diff")
        .write("tests/diff", "git diff $AGNT_BASE $AGNT_TREE | grep -q right");
    let agent = sandbox.started();
    agent.write("src/value", "right\n");
    assert_says!(agent.stop().told(), "accepted");
}

const IGNORE_OUT: &str = "echo out/ >> .gitignore && git add -A && git commit -qm ignore";

const SCAFFOLD: &str = "mkdir -p app/src app/out && cd app && git init -q && echo out/ > .gitignore
    echo TODO | tee src/page out/page";

#[test]
fn a_scaffolders_repository_is_a_folder_of_files() {
    let commit = "git add -A && git commit -qm initial";
    for then in ["true", commit, &format!("{commit} && cd .. && git add -A")] {
        let checks = json!([{ "changed": ["app/src/**"] }, { "absent": "TODO" }]);
        let sandbox = Sandbox::with_state(json!({ "write": ["app/**"], "checks": checks }));
        sandbox.sh(IGNORE_OUT);
        let agent = sandbox.started();
        agent.script(&format!("{SCAFFOLD}; {then}"));
        assert_says!(agent.stop().reason(), "found in 1 added line", "app/src/page:1");
        agent.write("app/src/page", "done\n");
        assert_says!(agent.stop().told(), "agnt: accepted.");
    }
}

#[test]
fn a_commit_lacks_a_scaffolders_files_until_its_repository_is_gone() {
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "git": "committed" }] }));
    sandbox.sh(IGNORE_OUT);
    let agent = sandbox.started();
    agent.script(&format!(
        "{SCAFFOLD}; git add -A; git commit -qm initial; cd ..; git add -A; git commit -qm app"
    ));
    assert_snapshot!(agent.stop().reason());
    agent.script("mv app/.git ../old; git rm -q --cached app; git add -A; git commit -qm files");
    assert_says!(agent.stop().told(), "agnt: accepted.");
}

#[test]
fn a_clone_is_one_change() {
    let sandbox = scoped();
    let agent = sandbox.started();
    agent.script("git clone -q . reference");
    assert_says!(agent.stop().reason(), "were changed: `reference`\n");
}

#[test]
fn the_projects_ignore_rules_hold_in_a_scaffolders_repository() {
    let sandbox = scoped();
    sandbox.write(".gitignore", "creds.json\n/app/dist/\n");
    let agent = sandbox.started();
    agent.script(
        "mkdir -p app/dist app/inner && cd app && git init -q && git init -q inner
        echo plainvalue | tee creds.json inner/creds.json dist/o.js && touch inner/page",
    );
    assert_says!(agent.stop().reason(), "were changed: `app/inner/page`\n");
}

#[test]
fn the_ignore_rules_of_the_agents_repository_hide_nothing() {
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "absent": "TODO" }] }));
    let agent = sandbox.started();
    agent.script(SCAFFOLD);
    assert_says!(agent.stop().reason(), "app/out/page:1");
    agent.script("rm -rf app/.git app/.gitignore app/src && echo TODO > app/out/later");
    assert_says!(agent.stop().reason(), "app/out/later:1");
}

#[test]
fn a_repository_from_before_the_run_keeps_its_ignore_rules() {
    let sandbox = scoped();
    sandbox.sh(SCAFFOLD);
    let agent = sandbox.started();
    agent.script("echo new | tee app/out/page app/out/new app/src/page");
    assert_says!(agent.stop().reason(), "were changed: `app/src/page`\n");
}
